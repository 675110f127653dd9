"""Hidden classes: a grouping that nobody recorded, such as species, sex, tissue or batch.

A grouping is proposed where the joint density of the continuous columns has valleys that the columns with few levels
do not explain. It is claimed if classes, with a graph within them, beat a graph with nothing hidden in which effects
may curve and interact, and noise may be uneven and have several humps. Both get the same freedom and the same score.
Each row's class is charged for in full, which is a lower bound on the mixture's likelihood.

Reference: Biernacki, Celeux and Govaert 2000, IEEE PAMI 22:719 (the integrated completed likelihood).
"""

from dataclasses import dataclass, replace

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.core.sample import Sample
from unobserved.core.structure import Evidence, Latent
from unobserved.core.threads import map_threads
from unobserved.methods.search import settings
from unobserved.methods.search.columns import standardize
from unobserved.methods.search.findings import UNIT
from unobserved.methods.search.flexible import FlexibleGraph
from unobserved.methods.search.problem import Problem
from unobserved.methods.search.score import Count
from unobserved.prepare.regression import Design, regress_out
from unobserved.stats.mixtures import Mixture
from unobserved.stats.modes import FEWEST_ROWS, principal_axes, split_at_valleys

_MOST_ROWS, _MOST_COLUMNS = 2000, 200  # in which classes are sought
_COMPARED = 20  # columns, those that differ most between the classes, on which the two models are scored
_PRIOR_STEPS = 4
_CLEAR_CHILD = 0.2  # its correlation ratio
_MOST_GAPS = 0.3
_ASSUMPTION = "Within a class, the rows form one hump. Effects among the columns are smooth."
_RIVAL = "Direct effects that curve and interact, with uneven noise of any shape."


@dataclass(frozen=True)
class Classes:
    latent: Latent
    within: Sample | None  # the table less each class's means; None for a candidate, which its rival fits as well


def find_classes(problem: Problem) -> Classes | None:
    posterior, sample, worth = _propose(problem), problem.sample, _worth(problem)
    if posterior is None or problem.controls.out_of_time():
        return None
    problem.controls.progress("Weighing hidden classes", 0, 1)
    posterior, evidence = _weigh(problem, posterior, worth)
    posterior = posterior[:, np.argsort(-posterior.sum(axis=0).round(6), kind="stable")]
    labels, shares = posterior.argmax(axis=1), posterior.mean(axis=0)
    within, ratios = _remove(sample.values, labels, worth)
    randomized = list(known.randomized) if (known := problem.controls.constraints) else []
    within[:, randomized], ratios[randomized] = sample.values[:, randomized], 0
    children = np.flatnonzero(ratios)
    # Two columns can form any pattern through one curve.
    if (
        np.count_nonzero(ratios > _CLEAR_CHILD) < 3
        or evidence < -settings.CLASS_MARGIN[0]
        or problem.controls.out_of_time()
    ):
        return None
    latent = Latent(
        "confounder",
        tuple(children.tolist()),
        tuple(ratios[children].tolist()),
        Evidence("separate groups of rows", evidence, UNIT, _ASSUMPTION, _RIVAL),
        values=(labels + 1).astype(float),
        reliability=float(posterior.var(axis=0).sum() / (shares @ (1 - shares))),
        classes=int(labels.max()) + 1,
    )
    if evidence < _margin(problem, worth):
        return Classes(latent, None) if evidence < 2 * settings.CLASS_MARGIN[0] else None
    dof_used = sample.dof_used + int(labels.max())
    return Classes(latent, replace(sample, values=within, dof_used=dof_used, census=None, unadjusted=sample.recorded))


def _worth(problem: Problem) -> float:
    """The share of the rows that count as independent, in the columns that drift most."""
    return float(1 / (1 + np.quantile((problem.correlations.autocorrelation**2).sum(axis=1), 0.9)))


def _margin(problem: Problem, worth: float) -> float:
    least, each = settings.CLASS_MARGIN
    return least + each * min(worth * len(problem.table.rows), _MOST_ROWS)


def _propose(problem: Problem) -> Floats | None:
    """The probability of each class in each row of the sample."""
    table = problem.table
    gaps = np.isnan(table.values[:, :_MOST_ROWS]).mean(axis=1)
    continuous = np.flatnonzero(~table.coarse & (gaps < _MOST_GAPS))
    if len(continuous) < 3 or len(table.rows) < 4 * FEWEST_ROWS:
        return None
    step = -(-len(table.rows) // _MOST_ROWS)
    if len(continuous) > _MOST_COLUMNS:  # a column that tells classes apart is flatter than the rest
        flatness = np.nanmean(np.square(np.square(table.values[continuous, ::step])), axis=1)
        continuous = continuous[np.argsort(flatness.round(9), kind="stable")[:_MOST_COLUMNS]]
    matrix = problem.correlations.matrix[np.ix_(continuous, continuous)]
    values = _filled(table.values[continuous, ::step].T, matrix)
    levels = table.source[table.few_levels]
    covariates = _contrasts(problem.sample.values[np.ix_(table.rows[::step], levels)])
    if 4 * covariates.shape[1] > len(values):
        return None
    left = values - covariates @ np.linalg.lstsq(covariates, values)[0]
    labels = split_at_valleys(left, min(_worth(problem) * step, 1))
    if not labels.any():
        return None
    left -= left.mean(axis=0)
    axes = principal_axes(left)
    if len(axes) > axes.shape[1]:  # the components must be those of the columns that tell the classes apart
        telling = _remove(left, labels, 1.0)[1][:, None]
        axes = telling * principal_axes(left * telling.T) if telling.any() else axes
    mixture = Mixture.fit(values @ axes, covariates, labels)
    everything = problem.sample.values[:, table.source[continuous]]
    if len(table.rows) == len(everything):
        everything[table.rows] = table.values[continuous].T
    posterior = mixture.posterior(_filled(everything, matrix) @ axes, _contrasts(problem.sample.values[:, levels]))
    sizes = np.bincount(posterior.argmax(axis=1), minlength=posterior.shape[1])
    posterior = posterior[:, sizes >= FEWEST_ROWS] + 1e-300
    return posterior / posterior.sum(axis=1, keepdims=True) if posterior.shape[1] > 1 else None


def _filled(values: Floats, matrix: Floats) -> Floats:
    """With each gap set to what the rest of its row predicts."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    filled, precision = np.nan_to_num(values), np.linalg.inv(matrix + 0.02 * np.eye(len(matrix)))
    for column in np.tile(np.flatnonzero(gaps.any(axis=0)), 5):
        rows = gaps[:, column]
        filled[rows, column] -= filled[rows] @ precision[column] / precision[column, column]
    return filled


def _contrasts(levels: Floats) -> Floats:
    """Enough powers of standardized columns with few levels to give each of up to four levels its own mean."""
    filled = np.nan_to_num(levels).clip(-4, 4)
    return np.hstack([filled, filled**2 - 1, filled**3])


def _remove(values: Floats, labels: Ints, worth: float) -> tuple[Floats, Floats]:
    """Standardized columns less their class means, and their correlation ratios; 0 where BIC sees no difference."""
    residuals, counts = regress_out(values, Design(factors=[labels]))[0], (~np.isnan(values)).sum(axis=0)
    shares = np.clip(1 - np.nansum(residuals**2, axis=0) / np.nansum(values**2, axis=0), 0, 1 - 1e-6)
    gains = -worth * counts * np.log1p(-shares) - labels.max() * np.log(len(values) * worth)
    differs = gains > 0
    for _ in range(_PRIOR_STEPS):  # where few columns differ, each must be the clearer
        differs = gains > 2 * np.log(max(Count(int(differs.sum()), len(gains)).odds, 1))
    within = np.asfortranarray(np.where(differs, residuals, values))
    standardize(within.T)
    return within, np.sqrt(shares) * differs


def _weigh(problem: Problem, posterior: Floats, worth: float) -> tuple[Floats, float]:
    """Merge the closest classes while the score allows. Also returns the margin over the best rival."""
    table = problem.table
    rows = slice(_MOST_ROWS if problem.sample.independent else None)
    labels = posterior[table.rows[rows]].argmax(axis=1)
    ratios = _remove(table.values[:, rows].T, labels, worth)[1]
    values = table.values[np.argsort(-ratios.round(9), kind="stable")[:_COMPARED], rows]

    def scored(labels: Ints | None) -> tuple[FlexibleGraph, float]:
        return (graph := FlexibleGraph(problem, values, labels, worth)), graph.score()

    (classed, score), (bare, bare_score) = map_threads(scored, [labels, None], min(problem.controls.workers, 2))
    while posterior.shape[1] > 2 and not problem.controls.out_of_time():
        overlap = np.sqrt(posterior.T) @ np.sqrt(posterior)
        overlap /= np.sqrt(np.outer(overlap.diagonal(), overlap.diagonal()))
        first, second = np.unravel_index(np.triu(overlap + 1, 1).argmax(), overlap.shape)
        fewer = np.column_stack(
            [np.delete(posterior, [first, second], axis=1), posterior[:, first] + posterior[:, second]]
        )
        merged, merged_score = scored(fewer[table.rows[rows]].argmax(axis=1))
        if merged_score < score:
            break
        posterior, classed, score = fewer, merged, merged_score
    labels = posterior[table.rows[rows]].argmax(axis=1)
    evidence = score - max(bare_score, bare.score(like=classed))
    if evidence < _margin(problem, worth):
        return posterior, evidence
    # Any grouping helps where a curve is too sharp for the graph. Slices through the classes help as much, then.
    within = np.nan_to_num(_remove(values.T, labels, worth)[0])
    along = within @ principal_axes(within)[:, 0]
    along *= np.sign((along**3).sum())
    slices = np.searchsorted(np.quantile(along, np.linspace(0, 1, max(int(labels.max()), 2) + 2)[1:-1]), along)
    return posterior, min(evidence, score - scored(slices)[1])
