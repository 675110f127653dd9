"""The data that a model is fitted to: a covariance matrix, and the rows behind each of its entries."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.stats.correlation import Correlations


@dataclass(frozen=True, eq=False)
class Observed:
    """A covariance or correlation matrix, with divisor n.

    Attributes
    ----------
    covariance : array of shape (measured, measured)
    rows : float, or array of that shape
        The independent rows that each entry is worth.
    coverage : array of that shape, optional
        With gaps, the share of the table's rows that each pair has. `rows` already allows for that.
    """

    covariance: Floats
    rows: float | Floats
    coverage: Floats | None = None

    @classmethod
    def from_correlations(cls, correlations: Correlations) -> Observed:
        if correlations.plain:
            return cls(correlations.matrix, correlations.rows - correlations.dof_used)
        coverage = None if correlations.counts is None else correlations.counts / correlations.rows
        return cls(correlations.matrix, correlations.effective_rows(), coverage)

    def take(self, columns: Ints) -> Observed:
        cells = np.ix_(columns, columns)
        rows = self.rows[cells] if isinstance(self.rows, np.ndarray) else self.rows
        return Observed(self.covariance[cells], rows, None if self.coverage is None else self.coverage[cells])

    @cached_property
    def effective_rows(self) -> float:
        """The size of a complete, independent sample that would leave as much noise in the likelihood.

        With gaps, the entries rest on different rows, so their errors no longer cancel as those of one sample do.
        That part of the noise is magnified by the inverse correlation matrix.
        """
        if not isinstance(self.rows, np.ndarray):
            return float(self.rows)
        size = len(self.rows)
        pairs = np.triu_indices(size, int(size > 1))
        rows, noise = self.rows[pairs], np.ones(len(pairs[0]))
        if self.coverage is not None and size > 1:
            scales = np.sqrt(self.covariance.diagonal())
            correlation = self.covariance / np.outer(scales, scales)
            precision = np.linalg.inv(correlation + 1e-3 * np.eye(size))
            gain = (np.outer(precision.diagonal(), precision.diagonal()) + precision**2) * (1 - correlation**2) ** 2
            noise += (1 - self.coverage[pairs]) * (gain[pairs] - 1)
        met = rows >= min(3, rows.max())  # the entry of a pair that never meets was inferred from the others
        return float(1 / np.mean(noise[met] / np.maximum(rows[met], 1)))

    @cached_property
    def saturated_deviance(self) -> float:
        """The deviance of a model that fits exactly; minus infinity if the matrix is singular."""
        from scipy.linalg.lapack import dpotrf

        root, failed = dpotrf(self.covariance.T, lower=True, clean=False)
        roots = root.diagonal()
        singular = failed or (roots**2 < 1e-10 * self.covariance.diagonal()).any()
        return -np.inf if singular else float(2 * np.log(roots).sum() + len(roots))

    def log_likelihood(self, deviance: float) -> float:
        """The Gaussian log-likelihood at a deviance, which is log det Sigma + trace(S / Sigma)."""
        return -self.effective_rows / 2 * (deviance + len(self.covariance) * np.log(2 * np.pi))

    def log_likelihood_of(self, implied: Floats) -> float:
        """The Gaussian log-likelihood of an implied covariance."""
        trace = np.trace(np.linalg.solve(implied, self.covariance))
        return self.log_likelihood(float(np.linalg.slogdet(implied)[1] + trace))
