"""The search's graph, unrolled in time.

Its nodes are the columns now, their values at each lag, curves of those, and each hidden driver at each delay. Only
the first kind has parents, so the order search, the penalties and the score are those of any other table. This is a
structural vector autoregression (Hyvarinen et al. 2010, JMLR 11:1709) with dynamic factors.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.core.controls import Constraints, Controls
from unobserved.methods.search import network as kernels
from unobserved.methods.search.lags.grid import Grid
from unobserved.methods.search.model import Model
from unobserved.methods.search.penalties import REQUIRED, Scoring
from unobserved.methods.search.score import Count

_MOST_DRIVERS, _MOST_CURVES = 30, 100
_SHAKES = 4
_FEW_ROWS = 100


@dataclass(frozen=True)
class Driver:
    mean: Floats  # its estimate on the padded grid
    variance: Floats
    memory: float
    divergence: float  # of its posterior from its prior, times 2


class Curve(NamedTuple):
    """The part of an effect that is no straight line."""

    source: int  # a node
    target: int


class Snapshot(NamedTuple):
    score: float
    parents: Ints
    rank: Ints
    cost: Floats
    drivers: dict[int, Driver]
    offers: kernels.PenaltyMatrix  # the penalties of the drivers' nodes


class Unrolled:
    """Node `lag * columns + column` is a column at a lag. `table` has one row a node, and one column a step in use."""

    def __init__(self, grid: Grid, filled: Floats, lags: int, tolerance: float, worth: float, controls: Controls):
        self.grid, self.lags, self.controls = grid, lags, controls
        self.columns = columns = len(filled)
        self.steps = steps = grid.with_past(lags)
        self.rows, self.present = len(steps), list(range(columns))
        self.first_curve = columns * (lags + 1)
        self.first_driver = self.first_curve + min(2 * columns, _MOST_CURVES)
        self.slots, self.width = min(columns // 3 + 1, _MOST_DRIVERS), 2 * lags + 1
        self.size = size = self.first_driver + self.slots * self.width
        self.drivers: dict[int, Driver] = {}
        self.curves: dict[int, Curve] = {}
        self.randomized: tuple[int, ...] = ()  # the columns that can have no driver
        # Each run is padded, so that a driver can be read early or late at both its ends.
        self.places = steps + lags * grid.runs[steps]
        self.follows = np.ones(len(grid.runs) + lags * (grid.runs[-1] + 1), bool)
        self.follows[np.flatnonzero(grid.ages == 0) + lags * np.arange(grid.runs[-1] + 1)] = False

        self.table, self.weights = np.zeros((size, self.rows)), grid.weights[steps]
        free = max(self.rows * worth - 3, 1)
        barred, unused = np.full((size, size), np.inf, np.float32), np.ones(size, np.float32)
        scoring = Scoring(free, free, 0.0, np.ones(size), 1.0, barred, unused)
        self.model = Model(np.eye(size), scoring, controls.seed)
        self.net = net = self.model.network
        net.penalty[:] = np.inf
        net.rank[:] = np.roll(np.arange(len(net.rank)), columns)
        self.model.rescore(range(size))
        self.refill(filled)
        seen = (~np.isnan(grid.values[:, grid.ages >= lags])).sum(axis=1) / self.rows
        self.seen = np.clip(seen, 0.02, 1)
        self.unevenness = np.ones((columns, self.first_curve))
        # The tolerance is for correlations as recorded. Among what broad drivers leave of two columns, its square is
        # larger by this factor for each: the variance of its innovations over that of the remainder's.
        self.magnification = np.ones(columns)
        self.set_tolerance(tolerance, None)

    def refill(self, filled: Floats) -> None:
        """Carry on from the same graph, which has no curve or driver yet, with other values."""
        self.filled, window, weights = filled, self.table[: self.first_curve], self.weights
        for lag in range(self.lags + 1):
            window[lag * self.columns : (lag + 1) * self.columns] = filled[:, self.steps - lag]
        self.means = window @ weights**2 / (weights @ weights)
        window -= self.means[:, None]
        window *= weights
        self.net.covariance[: self.first_curve, : self.first_curve] = window @ window.T / self.rows
        self.model.rescore(self.present)

    def whitening(self) -> Floats:
        """[lag, child, column]: the weights that turn the columns into each child's noise, in standard deviations."""
        weights = np.zeros((self.columns, self.first_curve))
        for child in self.present:
            parents = self.measured_parents(child)
            fit = self.model.regression(child, parents)[-1]
            weights[child, [*parents, child]] = np.append(-fit[:-1], 1) / np.sqrt(fit[-1])
        by_lag = weights.reshape(self.columns, self.lags + 1, self.columns).transpose(1, 0, 2)
        return np.ascontiguousarray(by_lag[: np.flatnonzero(by_lag.any(axis=(1, 2))).max(initial=1) + 1])

    @property
    def scoring(self) -> Scoring:
        return self.model.scoring

    def score(self) -> float:
        """The penalized log-likelihood in nats: a lower bound where drivers share children, and else exact."""
        divergence = sum(driver.divergence for driver in self.drivers.values()) / self.rows
        memories = len(self.drivers) * self.scoring.threshold(1.0)
        return -float((self.net.cost[: self.columns].sum() + divergence) * self.scoring.trusted_rows + memories) / 2

    def whole_score(self) -> float:
        """To compare graphs that are far apart: with the prior itself in place of its slope, and without curves."""
        scoring, total = self.scoring, self.score()
        for child in self.present:
            kept = [node for node in self.model.parents(child) if node not in self.curves]
            penalties = self.net.penalty[child, kept]
            paid = np.where(penalties < 0, scoring.penalty, penalties).sum()
            cost = np.log(self.model.regression(child, kept)[-1, -1]) + paid
            total += (self.net.cost[child] - cost) * scoring.trusted_rows / 2
        for counts, odds in zip(self._counts(), self._odds(counted=True), strict=True):
            for count, own in zip(counts, odds, strict=True):
                total += count.present * np.log(max(own, 1)) + count.log_prior
        return float(total)

    def _odds(self, counted: bool) -> list[tuple[float, float]]:
        """Against one more of each of `_counts`.

        Few rows cannot tell whether a quick effect has a lag of 0 or 1, so there the two share their odds.
        """
        counts, few = self._counts(), min(self.columns, self.rows // 10)
        quick = counts[1][0]._replace(present=counts[0][0].present + counts[1][0].present if counted else few)
        odds = []
        for lag, (others, selves) in enumerate(counts):
            if not counted:
                others, selves = (
                    others._replace(present=few // (lag + 1)),
                    Count(self.columns * (lag == 1), self.columns),
                )
            pooled = min(_FEW_ROWS / self.rows, 1) * (lag < 2)
            odds.append((max(quick.odds, 1) ** pooled * max(others.odds, 1) ** (1 - pooled), selves.odds))
        return odds

    def _counts(self) -> list[tuple[Count, Count]]:
        """For each lag, the links between columns, and those from a column to itself."""
        columns, parents = self.columns, self.net.parents[: self.columns]
        children, places = np.nonzero((parents >= 0) & (parents < self.first_curve))
        lags, sources = np.divmod(parents[children, places], columns)
        others, selves = (np.bincount(lags[(sources == children) == own], minlength=self.lags + 1) for own in (0, 1))
        return [
            (Count(int(others[lag]), columns * (columns - 1) // (1 if lag else 2)), Count(int(selves[lag]), columns))
            for lag in range(self.lags + 1)
        ]

    def set_penalties(self, constraints: Constraints | None, counted: bool) -> None:
        """Each lag has its own beta-binomial prior, as has a column's own past. Until `counted`, links are few."""
        columns, lags = self.columns, self.lags
        own = np.eye(columns, dtype=bool)
        thresholds = np.empty((columns, self.first_curve))
        for lag, (others, selves) in enumerate(self._odds(counted)):
            costs = np.where(own, self.scoring.threshold(selves), self.scoring.threshold(others))
            if constraints is not None:
                costs[(constraints.forbidden.T | constraints.unlinked) & ~own] = np.inf
            thresholds[:, lag * columns : (lag + 1) * columns] = costs
        shared = self.seen[:, None] * np.tile(self.seen, lags + 1)
        off = self.scoring.tolerance**2 * np.where(own, 1, np.outer(self.magnification, self.magnification))
        penalties = thresholds * (self.unevenness / shared / self.scoring.rows + np.tile(off, lags + 1))
        penalties[self.present, self.present] = np.inf
        insisted = self.net.penalty[:columns, : self.first_curve] == REQUIRED
        self.net.penalty[:columns, : self.first_curve] = np.where(insisted, REQUIRED, penalties)
        self.model.rescore(self.present)

    def set_tolerance(self, tolerance: float, constraints: Constraints | None) -> None:
        """Carry on from the same graph, with every correlation taken to be off by so much."""
        scoring = replace(self.scoring, tolerance=tolerance, trusted_rows=1 / (1 / self.scoring.rows + tolerance**2))
        penalty = scoring.threshold(self.columns * self.lags / 2) / scoring.trusted_rows
        self.model.scoring = replace(scoring, penalty=penalty)
        for child in self.present:
            offers = self.net.penalty[child, self.first_driver :]
            offers[offers < np.inf] = self.loading_penalty(child)
        self.set_penalties(constraints, counted=True)

    def loading_penalty(self, child: int) -> float:
        """Odds for the choice of a child, and of its delay."""
        if child in self.randomized:
            return np.inf
        scoring = self.scoring
        odds = max(self.columns / 4 - 1, 1) * (self.lags + 1)
        off = 1 / scoring.rows + (scoring.tolerance * self.magnification[child]) ** 2
        return float(scoring.threshold(odds) * off / self.seen[child])

    def measured_parents(self, child: int) -> list[int]:
        return [node for node in self.model.parents(child) if node < self.first_curve]

    def set_parents(self, child: int, parents: Sequence[int]) -> None:
        """They must come before it in the order."""
        self.net.parents[child] = -1
        self.net.parents[child, : len(parents)] = parents
        self.model.acquaint([child], list(parents))
        self.model.rescore([child])

    def reselect(self, child: int, start: Sequence[int] | None = None) -> None:
        """Choose its parents among all earlier nodes, going on from `start` if that ends better."""
        net, pool = self.net, self.pool(child)
        best = net.parents[child].copy()
        cost = kernels.select(net, child, best, pool)
        if start is not None:
            row = np.full(len(best), -1)
            row[: len(start)] = start
            if kernels.select(net, child, row, pool) < cost - 1e-9:
                best = row
        if best.tolist() == net.parents[child].tolist():
            net.cost[child] = cost
        else:
            self.set_parents(child, best[best >= 0].tolist())

    def pool(self, child: int) -> Ints:
        net = self.net
        return ((net.penalty[child] < np.inf) & (net.rank < net.rank[child])).nonzero()[0]

    def search(self, children: Iterable[int], shake: bool = False) -> None:
        """The order search around some columns, with the past always first."""
        model, net, children = self.model, self.net, list(children)
        for child in children:
            self.reselect(child)
        model.widen(children)
        # A node that has no parents of its own need not be passed in the order.
        for _ in range(3):
            model.improve(children)
            if shake:
                for done, child in enumerate(children):
                    if self.controls.out_of_time():
                        break
                    self.controls.progress("Searching for lagged links", done, len(children))
                    if len(around := [node for node in model.around([child]) if node < self.columns]) > 2:
                        model.shake(around, _SHAKES)
            self.past_first()
            before = net.cost[: self.columns].sum()
            for child in children:
                self.reselect(child)
            if net.cost[: self.columns].sum() > before - 1e-9 or self.controls.out_of_time():
                return
            shake = False

    def past_first(self) -> None:
        bent = [node for node, curve in self.curves.items() if curve.source < self.columns]
        self.model.rank_first(np.setdiff1d(np.arange(self.columns, len(self.net.rank)), bent).tolist())

    def residual(self, child: int, parents: Sequence[int] | None = None) -> Floats:
        parents = self.model.parents(child) if parents is None else list(parents)
        return self.table[child] - self.model.regression(child, parents)[-1, :-1] @ self.table[parents]

    def own_past(self, child: int) -> list[int]:
        return [node for node in self.measured_parents(child) if node % self.columns == child]

    def write(self, first: int, values: Floats, extra_variance: Floats | float = 0.0) -> None:
        """Give consecutive nodes these values, of shape (nodes, rows)."""
        nodes = np.arange(first, first + len(values))
        self.table[nodes] = values
        cross = np.zeros((len(values), self.size))
        last = max(self.first_curve - 1, first * (first < self.first_driver), *self.curves)
        for used in (slice(last + 1), slice(self.first_driver, self.driver_nodes(max(self.drivers, default=0)).stop)):
            cross[:, used] = values @ self.table[used].T / self.rows
        cross[np.arange(len(nodes)), nodes] += extra_variance
        self.net.covariance[nodes, : self.size], self.net.covariance[: self.size, nodes] = cross, cross.T

    def snapshot(self) -> Snapshot:
        net = self.net
        state = net.parents.copy(), net.rank.copy(), net.cost.copy(), self.drivers.copy()
        return Snapshot(self.score(), *state, net.penalty[: self.columns, self.first_driver :].copy())

    def restore(self, saved: Snapshot) -> None:
        net = self.net
        for slot, driver in saved.drivers.items():
            if self.drivers.get(slot) is not driver:
                self.set_driver(slot, driver)
        self.drivers = saved.drivers.copy()
        net.parents[:], net.rank[:], net.cost[:] = saved.parents, saved.rank, saved.cost
        net.penalty[: self.columns, self.first_driver :] = saved.offers

    def driver_nodes(self, slot: int) -> range:
        """A driver at each delay, from `lags` steps early to as many late."""
        return range(self.first_driver + slot * self.width, self.first_driver + (slot + 1) * self.width)

    def on_grid(self, values: Floats) -> Floats:
        """Values of shape (any, rows), from the first of `places` to the last, with 0 at the steps between them."""
        if (span := self.places[-1] - self.places[0] + 1) == self.rows:
            return values
        laid = np.zeros((len(values), span))
        laid[:, self.places - self.places[0]] = values
        return laid

    def set_driver(self, slot: int, driver: Driver) -> None:
        self.drivers[slot] = driver
        places = self.places - np.arange(-self.lags, self.lags + 1)[:, None]
        self.write(self.driver_nodes(slot)[0], driver.mean[places], driver.variance[places].mean(axis=1))

    def delays(self, slot: int) -> dict[int, int]:
        """A driver's children, each with its delay."""
        nodes, parents = self.driver_nodes(slot), self.net.parents[: self.columns]
        found = ((parents >= nodes.start) & (parents < nodes.stop)).ravel().nonzero()[0].tolist()
        return {cell // parents.shape[1]: parents.item(cell) - nodes[self.lags] for cell in found}

    def apart_from(self, child: int, slot: int) -> list[int]:
        """A column's parents, less one driver."""
        nodes = self.driver_nodes(slot)
        return [node for node in self.model.parents(child) if node not in nodes]
