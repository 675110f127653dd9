"""How much of the dependence among a hidden variable's children is left once an outside column is held fixed.

Given their true common cause and their other parents, the children are independent. A correlate of the cause, or
another of its children, is only a noisy stand-in and leaves some dependence behind.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from unobserved.core.arrays import Flags, Floats, Ints

_ROWS_FOR_CURVES = 200


@dataclass(frozen=True)
class Siblings:
    """The children of one hidden variable, on the rows where they and their other parents all have values."""

    rows: Ints  # positions in the sample
    values: Floats  # (rows, columns): the children, then their other parents
    parents: list[list[int]]  # for each child, columns of `values`
    pairs: tuple[Ints, Ints]  # the children that nothing else connects
    effective_share: float  # the share of the rows that count as independent

    @cached_property
    def products(self) -> Floats:
        return self.values.T @ self.values


@dataclass(frozen=True)
class Dependence:
    """The correlations of the pairs, of shape (outside columns, pairs), and the independent rows behind them."""

    rows: Floats
    before: Floats
    after: Floats

    def beyond(self, floor: Floats | float) -> Dependence:
        """Less the correlations that no column could be expected to remove."""
        return Dependence(self.rows, self.before - floor, self.after - floor)


def curve_terms(columns: Floats) -> Floats:
    """Regressors of shape (columns, terms, rows) that let each column act along any smooth curve, on any scale.

    `columns` has shape (columns, rows). The first term is 1 where the column has a value. In a gap, every term is 0.
    """
    present = ~np.isnan(columns)
    counts = present.sum(axis=1, keepdims=True)
    shares = rankdata(np.where(present, columns, np.inf), axis=1) / (counts + 1)
    scores = ndtri(np.where(present, shares, 0.5))
    centred = np.nan_to_num(columns - np.nansum(columns, axis=1, keepdims=True) / counts)
    centred /= abs(centred).max(axis=1, keepdims=True)  # so that squares cannot overflow
    standard = centred / centred.std(axis=1, keepdims=True)
    bent = [scores * scores, scores * scores * scores] if columns.shape[1] >= _ROWS_FOR_CURVES else []
    return np.stack([present, standard, scores, *bent], axis=1)


def level_terms(codes: Ints) -> Floats:
    """The same for one categorical column, coded from 0, with -1 for a gap."""
    return np.vstack([codes >= 0, codes == np.arange(1, codes.max() + 1)[:, None]]).astype(float)[None]


def dependence_given(siblings: Siblings, terms: Floats) -> Dependence:
    """The children's dependence before and after conditioning on each column, on the rows that the column has."""
    values = siblings.values
    terms = terms.take(siblings.rows, axis=2) if len(values) < terms.shape[2] else terms
    present: Flags = terms[:, 0] > 0
    counts = present.sum(axis=1)
    products = np.repeat(siblings.products[None], len(terms), axis=0)
    for column in np.flatnonzero(counts < len(values)):
        own = values[present[column]]
        products[column] = own.T @ own
    gram = np.vecdot(terms[:, :, None], terms[:, None]) if len(terms) > 1 else terms @ terms.mT
    cross = (terms.reshape(len(terms) * terms.shape[1], len(values)) @ values).reshape(*terms.shape[:2], -1)
    centred = products - cross[:, :1].mT @ cross[:, :1] / np.maximum(counts, 1)[:, None, None]
    inverse = np.linalg.pinv(gram, 1e-10, hermitian=True)
    dof_used = np.einsum("kij,kji->k", inverse, gram) + max(map(len, siblings.parents)) + 2
    after = _residual_correlations(products - cross.mT @ inverse @ cross, siblings, centred)
    return Dependence(
        counts * siblings.effective_share - dof_used, _residual_correlations(centred, siblings, centred), after
    )


def _residual_correlations(products: Floats, siblings: Siblings, unconditioned: Floats) -> Floats:
    """NaN where next to nothing is left of a child: the column is then a copy of it, and no cause."""
    to_residuals = np.zeros((len(products), len(siblings.parents), products.shape[1]))
    for child, parents in enumerate(siblings.parents):
        among = products[:, parents][:, :, parents] + 1e-8 * np.eye(len(parents))
        to_residuals[:, child, parents] = -np.linalg.solve(among, products[:, parents, child, None])[..., 0]
        to_residuals[:, child, child] = 1
    residual = to_residuals @ products @ to_residuals.mT
    variances = np.einsum("kii->ki", residual)
    whole = np.einsum("kii->ki", unconditioned)[:, : len(siblings.parents)]
    variances = np.where(variances > 1e-3 * whole + 1e-9, variances, np.nan)
    first, second = siblings.pairs
    return residual[:, first, second] / np.sqrt(variances[:, first] * variances[:, second])
