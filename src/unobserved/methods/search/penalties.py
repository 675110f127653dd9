"""What an edge must earn."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from unobserved.core.arrays import Floats, Ints
from unobserved.core.controls import Constraints
from unobserved.stats.correlation import Correlations

REQUIRED = -50.0  # outweighs any gain in fit
_LEAST_BIC = 5.0  # in few rows, log(rows) would admit one chance correlation in ten
_FEWEST_ROWS, _UNAFFORDABLE = 4, 30.0
_FALSE_ALARMS = 0.02
_EDGES_A_COLUMN = 1.5


@dataclass(frozen=True)
class Scoring:
    """Penalties are in the log of residual variance: an edge is kept if its squared partial correlation exceeds one."""

    rows: float  # the independent rows of a typical pair
    trusted_rows: float  # the same, less what the tolerance for model error takes away
    tolerance: float
    independence: Floats  # for each column, the share of its values that count as independent
    penalty: float  # of a typical edge
    penalties: NDArray[np.float32]  # [child, parent]
    loading_penalties: NDArray[np.float32]  # of an edge between a column and a hidden variable
    randomized: tuple[int, ...] = ()  # the columns that can have no hidden parent

    @property
    def nats(self) -> float:
        """The penalty of a typical edge in log-likelihood."""
        return self.penalty * self.trusted_rows / 2

    def discount(self, odds: float) -> float:
        """The penalty of an edge with these prior odds against it, over that of a typical edge."""
        return self.threshold(odds) / (2 * self.nats)

    def threshold(self, odds: float) -> float:
        """The chi-square that an edge with these prior odds against it must earn."""
        return threshold(self.trusted_rows, odds)

    def is_known(self, tail: int, head: int) -> bool:
        """Whether prior knowledge requires an arrow between two columns, or forbids its reverse."""
        return bool(self.penalties[head, tail] < 0 or np.isinf(self.penalties[tail, head]))

    def weight(self, tails: Ints, heads: Ints) -> float:
        """How many typical edges these cost. One counts for more where its ends have fewer rows."""
        columns, low, high = len(self.penalties), np.minimum(tails, heads), np.maximum(tails, heads)
        links = self.penalties[heads[high < columns], tails[high < columns]]
        own = np.r_[links[links > 0], self.loading_penalties[low[(low < columns) & (high >= columns)]]]
        return float(own.sum(dtype=float) / self.penalty + len(tails) - len(own))


def set_penalties(
    correlations: Correlations, efficiency: Floats, tolerance: float, constraints: Constraints | None, odds: float = 0.0
) -> Scoring:
    """BIC plus the prior odds against an edge, with every correlation off by about `tolerance` at any sample size.

    `efficiency` is what a row is worth in each column. The odds are at least `odds`.
    """
    columns = len(correlations.matrix)
    plain = np.full((1, 1), float(correlations.rows - correlations.dof_used))
    rows = plain if correlations.plain else correlations.effective_rows()
    rows = np.maximum((rows * efficiency * efficiency[:, None] if (efficiency < 1).any() else rows) - 3, 1)
    typical = float(np.median(rows))
    trusted = 1 / (1 / typical + tolerance**2)
    chi_square = threshold(trusted, max(_odds_against_an_edge(correlations.matrix, rows), odds))
    penalties = np.empty((columns, columns), np.float32)
    penalties[:] = np.where(rows < _FEWEST_ROWS, _UNAFFORDABLE, chi_square * (1 / rows + tolerance**2))
    # A hidden variable stands in for edges to related columns, and must not be cheaper than those.
    closest = np.abs(correlations.matrix - np.eye(columns)).argmax(axis=1)
    loading_penalties = np.maximum(penalties[np.arange(columns), closest], np.float32(chi_square / trusted))
    if constraints is not None:
        penalties[constraints.forbidden.T | constraints.unlinked] = np.inf
        penalties[constraints.required.T] = REQUIRED
    independence = 1 / (1 + (correlations.autocorrelation**2).sum(axis=1))
    randomized = constraints.randomized if constraints else ()
    return Scoring(
        typical, trusted, tolerance, independence, chi_square / trusted, penalties, loading_penalties, randomized
    )


def _odds_against_an_edge(matrix: Floats, rows: Floats) -> float:
    """Judged by how many columns are surely correlated with another, so a table with no structure keeps none."""
    pairs = len(matrix) * (len(matrix) - 1) / 2
    sure = np.tanh(-NormalDist().inv_cdf(_FALSE_ALARMS / (2 * max(pairs, 1))) / np.sqrt(rows))
    related = np.count_nonzero(np.count_nonzero(np.abs(matrix) > sure, axis=1) > 1)
    edges = _EDGES_A_COLUMN * related
    return (pairs - edges) / (edges + 1)


def threshold(rows: float, odds: float) -> float:
    """The chi-square that a path must earn: BIC, and these prior odds against it."""
    return float(max(np.log(rows), _LEAST_BIC) + 2 * np.log(max(odds, 1.0)))
