"""How much each row repeats the rows before it.

Two unrelated series that both drift look correlated. By Bartlett's formula the variance of their correlation is that
of independent rows times 1 + 2 sum(a(lag) b(lag)), where a and b are their autocorrelations. Each column is summed up
by a short vector, its profile, such that this factor is 1 plus the dot product of two profiles.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.core.sample import Sample

SCREENING_LAGS = np.array([1, 2])
FALSE_ALARMS = 0.001  # the share of tables of independent rows that are taken for series
_BREADTH = 2.8  # a sum over its root sum of squares; it takes at least 8 terms to get this high
_NOISE = 2.0  # autocorrelations within this many standard errors of chance count as 0


@dataclass(frozen=True)
class LagMoments:
    """Sums over rows of one group that lie a given lag apart. Chunks of rows add up, less the pairs that they cut."""

    lags: Ints
    products: Floats  # (lags, columns)
    pairs: Floats  # (lags, columns): how many products were summed
    squares: Floats  # (columns,)
    counts: Floats  # (columns,)

    def __add__(self, other: LagMoments) -> LagMoments:
        return LagMoments(
            self.lags,
            self.products + other.products,
            self.pairs + other.pairs,
            self.squares + other.squares,
            self.counts + other.counts,
        )

    def autocorrelations(self) -> Floats:
        variances = np.maximum(self.squares / np.maximum(self.counts, 1), 1e-12)
        return np.clip(self.products / np.maximum(self.pairs, 1) / variances, -1, 1)

    def z_scores(self, group_count: int) -> Floats:
        """Distance from chance, which is slightly negative because each group was centred."""
        chance = -group_count / np.maximum(self.counts - group_count, 1)
        return np.abs(self.autocorrelations() - chance) * np.sqrt(self.pairs)

    def significant(self, group_count: int) -> Flags:
        """The columns that are autocorrelated beyond doubt, allowing for the number of columns looked at."""
        scores = self.z_scores(group_count)[: len(SCREENING_LAGS)]
        return scores.max(axis=0) > -NormalDist().inv_cdf(FALSE_ALARMS / scores.size / 2)

    def profiles(self, group_count: int) -> Floats:
        """The profiles, of shape (columns, lags). Each lag stands for those skipped around it."""
        clear = self.z_scores(group_count) > _NOISE
        clear &= clear[: len(SCREENING_LAGS)].any(axis=0)
        weights = 2 * np.gradient(self.lags)[:, None] * self.pairs / np.maximum(self.counts, 1)
        return np.ascontiguousarray((clear * self.autocorrelations() * np.sqrt(weights)).T)


def lag_ladder(rows: int) -> Ints:
    """Every short lag, then six for each doubling, up to a quarter of the rows."""
    steps = np.arange(6 * np.log2(max(rows / 4, 2)) + 1)
    return np.unique(np.round(2 ** (steps / 6)).astype(np.int64))


def lag_moments(values: Floats, groups: Ints | None, lags: Ints) -> LagMoments:
    """The lagged sums of centred columns, with NaN for gaps."""
    squares = np.einsum("ij,ij->j", values, values)
    seen = np.ones((len(values), 1))
    if np.isnan(squares).any():
        seen, values = 1.0 - np.isnan(values), np.nan_to_num(values)
        squares = np.einsum("ij,ij->j", values, values)
    products, pairs = np.zeros((2, len(lags), values.shape[1]))
    for step, lag in enumerate(lags):
        same_group = None if groups is None else (groups[lag:] == groups[:-lag]).astype(float)
        for sums, source in ((products, values), (pairs, seen)):
            if same_group is None:
                sums[step] = np.einsum("ij,ij->j", source[lag:], source[:-lag])
            elif same_group.any():
                sums[step] = np.einsum("i,ij,ij->j", same_group, source[lag:], source[:-lag])
    return LagMoments(lags, products, pairs, squares, np.broadcast_to(seen.sum(axis=0), squares.shape))


def autocorrelation_of(sample: Sample) -> Floats:
    """Each column's profile, of shape (columns, lags); no lags where the rows are or look independent."""
    values, groups = sample.values, sample.groups
    if sample.independent or not resemble_neighbours(values, groups):
        return np.zeros((values.shape[1], 0))
    return lag_moments(values, groups, lag_ladder(len(values))).profiles(_count(groups))


def _count(groups: Ints | None) -> int:
    return 1 if groups is None else int(groups[-1]) + 1


def resemble_neighbours(values: Floats, groups: Ints | None) -> bool:
    """Whether any column is autocorrelated, other than by a few large values which happen to be neighbours."""
    screening = lag_moments(values, groups, SCREENING_LAGS)
    suspects = screening.significant(_count(groups))
    if suspects.any():
        spreads = np.sqrt(lag_moments(values[:, suspects] ** 2, groups, SCREENING_LAGS).products)
        suspects[suspects] = (np.abs(screening.products[:, suspects]) > _BREADTH * spreads).any(axis=0)
    return bool(suspects.any())
