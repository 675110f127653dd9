"""Whether a column with few levels is a rounded quantity, or the thing itself.

An answer on a scale stands for an attitude behind it. A dose or a treatment does not: its effects respond to the
levels, and correcting for rounding would link them. A column counts as rounded unless a graph scores clearly better
without that.
"""

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.methods.search import settings
from unobserved.methods.search.measurement import Measurement
from unobserved.methods.search.problem import Problem
from unobserved.methods.search.whole_models import WholeModels
from unobserved.stats.polychoric import latent_correlations

_NEIGHBOURS = 5
_LINK = 9.0  # the chi-square at which a partial correlation is better called a link than chance
_HINT = 4.0  # chi-square
_MOST_TRIALS = 8


def read_levels(whole: WholeModels) -> Measurement:
    problem, table = whole.problem, whole.problem.table
    exact = Measurement.exact(len(table.values)).coefficients
    best = problem.rounded
    coefficients = best.coefficients
    hints = {column: _hint(problem, coefficients, column) for column in np.flatnonzero(best.rounded).tolist()}
    suspects = sorted(
        (column for column in hints if hints[column] > _HINT), key=lambda column: -round(hints[column], 6)
    )
    if not suspects:
        return best
    score = whole.bare(best).score(-np.inf) if whole.measurable else 0.0
    for group in [*([column] for column in suspects[:_MOST_TRIALS]), list(hints)]:
        trial = Measurement(np.where(np.isin(np.arange(len(exact)), group)[:, None], exact, best.coefficients))
        if not whole.measurable:  # the neighbours are all there is to go by
            best = trial if min(hints[column] for column in group) > _LINK else best
        elif (gained := whole.bare(trial).score(score)) > score + settings.AS_RECORDED:
            best, score = trial, gained
    return best


def _hint(problem: Problem, coefficients: Floats, column: int) -> float:
    """The chi-square by which the column's own levels explain its neighbours' correlations better."""
    matrix = problem.correlations.matrix
    near = np.argsort(-np.abs(matrix[column]).round(9), kind="stable")[: _NEIGHBOURS + 1]
    block, own = matrix[np.ix_(near, near)], coefficients[near]
    rows = min(problem.correlations.rows, 5000) * np.outer(own[:, 0], own[:, 0]) ** 2
    rounded = _links_needed(latent_correlations(block, own), rows)
    own[near == column] = Measurement.exact(1).coefficients
    return rounded - _links_needed(latent_correlations(block, own), rows)


def _links_needed(matrix: Floats, rows: Floats) -> float:
    """In chi-square, what the partial correlations among all but the first column cost to explain or to ignore."""
    if np.linalg.eigvalsh(matrix)[0] < 1e-3:
        return _LINK * len(matrix) ** 2
    precision = np.linalg.inv(matrix)
    squares = rows * precision**2 / precision.diagonal() / precision.diagonal()[:, None]
    return float(np.triu(np.minimum(squares, _LINK)[1:, 1:], 1).sum())
