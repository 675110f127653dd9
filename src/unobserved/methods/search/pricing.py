"""What an edge must earn."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unobserved.arrays import Floats
from unobserved.methods.controls import Constraints
from unobserved.stats.correlation import Correlations

REQUIRED = -50.0  # outweighs any gain in fit


@dataclass(frozen=True)
class Pricing:
    """Prices are in the log of residual variance: an edge is kept if its squared partial correlation exceeds one."""

    rows: float  # the independent rows of a typical pair
    trusted_rows: float  # the same, less what the tolerance for model error takes away
    tolerance: float
    independence: Floats  # for each column, the share of its values that count as independent
    price: float  # of a typical edge
    prices: NDArray[np.float32]  # [child, parent]
    column_prices: NDArray[np.float32]  # of an edge between a column and a hidden variable

    @property
    def nats(self) -> float:
        """The price of a typical edge in log-likelihood."""
        return self.price * self.trusted_rows / 2

    @property
    def weakest(self) -> float:
        """The partial correlation that just earns a typical edge."""
        return float(np.sqrt(-np.expm1(-self.price)))


def set_prices(correlations: Correlations, tolerance: float, constraints: Constraints | None) -> Pricing:
    """BIC, raised for wide tables, with every correlation taken to be off by about `tolerance` at any sample size."""
    columns = len(correlations.matrix)
    plain = np.full((1, 1), float(correlations.rows - correlations.spent))
    rows = np.maximum(plain if correlations.plain else correlations.effective_rows(), 1)
    typical = float(np.median(rows))
    trusted = 1 / (1 / typical + tolerance**2)
    threshold = max(np.log(trusted), 2 * np.log(columns * (columns - 1) / 2), 4.0)
    prices = np.empty((columns, columns), np.float32)
    prices[:] = threshold * (1 / rows + tolerance**2)
    column_prices = np.maximum(prices.diagonal(), np.float32(threshold / trusted))
    if constraints is not None:
        prices[constraints.forbidden.T | constraints.unlinked] = np.inf
        prices[constraints.required.T] = REQUIRED
    independence = 1 / (1 + (correlations.memory**2).sum(axis=1))
    return Pricing(typical, trusted, tolerance, independence, threshold / trusted, prices, column_prices)
