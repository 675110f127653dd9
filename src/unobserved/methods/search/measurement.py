"""From the columns as they were recorded to the quantities behind them.

Rounding a quantity to a few levels, or adding error to it, weakens its correlations. Holding such a column fixed no
longer holds the quantity fixed, so its neighbours stay related, and the quantity passes for a hidden cause.
"""

from dataclasses import dataclass

import numpy as np

from unobserved.core.arrays import Flags, Floats
from unobserved.core.controls import Constraints
from unobserved.core.sample import Sample
from unobserved.methods.search.columns import Columns
from unobserved.stats.correlation import make_definite
from unobserved.stats.polychoric import TERMS, hermite_coefficients, latent_correlations, recorded_correlations

_RAREST = 10  # rows off a column's commonest level; fewer say too little about a quantity behind it
_ROWS_A_COLUMN = 2  # with fewer, the corrected correlations contradict each other


@dataclass(frozen=True)
class Measurement:
    """`coefficients` are those of `stats.polychoric`. `error` is the share of a column's variance that is error.

    That is the same in all, unless `counting` gives each its own.
    """

    coefficients: Floats
    error: float = 0.0
    counting: Floats | None = None

    @classmethod
    def exact(cls, columns: int) -> Measurement:
        return cls(np.tile(np.eye(1, TERMS), (columns, 1)))

    @property
    def rounded(self) -> Flags:
        return self.coefficients[:, 0] < 1

    @property
    def lost(self) -> Floats:
        """The share of each quantity's variance that its column does not show."""
        return 1 - self.coefficients[:, 0] ** 2 * self._reliability

    @property
    def _reliability(self) -> Floats:
        return np.full(len(self.coefficients), 1 - self.error) if self.counting is None else 1 - self.counting

    @property
    def _attenuation(self) -> Floats:
        return np.sqrt(np.outer(self._reliability, self._reliability))

    def correct(self, recorded: Floats) -> Floats:
        """The covariance of the quantities, from that of the columns."""
        if not self.lost.any():
            return recorded
        scales = np.sqrt(np.outer(recorded.diagonal(), recorded.diagonal()))
        matrix = latent_correlations(recorded / scales, self.coefficients) / self._attenuation
        np.fill_diagonal(matrix, 1)
        return make_definite(matrix) * scales

    def record(self, behind: Floats) -> Floats:
        """The reverse of `correct`."""
        scales = np.sqrt(np.outer(behind.diagonal(), behind.diagonal()))
        return recorded_correlations(behind / scales * self._attenuation, self.coefficients) * scales

    def efficiency(self, recorded: Floats) -> Floats:
        """For each column, what a row is worth beside one of the quantity itself, in a test of a partial correlation.

        What recording adds is set against the part of the quantity that its closest neighbour leaves.
        """
        kept = 1 - self.lost
        if (kept == 1).all():
            return kept
        explained = np.partition(recorded**2 / kept / kept[:, None], -2, axis=1)[:, -2]
        return 1 / (1 + (1 / kept - 1) / np.maximum(1 - explained, 0.5))


def as_rounded(sample: Sample, table: Columns, constraints: Constraints | None) -> Measurement:
    """With a quantity behind every column that has few levels."""
    coefficients = Measurement.exact(len(table.values)).coefficients
    randomized = constraints.randomized if constraints else ()  # their levels are the thing itself
    correctable = table.few_levels & (len(table.rows) >= _ROWS_A_COLUMN * len(coefficients))
    for column in np.setdiff1d(np.flatnonzero(correctable), np.array(randomized, int)):
        own = sample.recorded[table.rows, table.source[column]]
        levels, counts = np.unique(own[own == own].round(9), return_counts=True)
        if counts.sum() - counts.max() >= _RAREST:
            coefficients[column] = hermite_coefficients(levels, counts.astype(float))
    return Measurement(coefficients)
