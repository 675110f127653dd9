"""The best graph of series with nothing hidden, and how far back it has to look."""

from dataclasses import dataclass

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.core.controls import Constraints, Controls
from unobserved.methods.search import network as kernels
from unobserved.methods.search.lags import gaps
from unobserved.methods.search.lags.curves import add_curves
from unobserved.methods.search.lags.grid import Grid
from unobserved.methods.search.lags.unrolled import Unrolled
from unobserved.methods.search.penalties import REQUIRED
from unobserved.methods.search.rows import Singles

FURTHEST = 30  # steps, up to which longer lags are looked for
MOST_NODES = 4000  # columns times lags
_FIRST_LAGS = 3
_STEPS_A_LAG = 12
_SHORT_RUN_BIAS = 0.4  # centring a run of T steps shifts its lagged correlations by about this over T (Nickell 1981)
_MEDIAN_CHI2, _MEDIAN_ERROR = 0.455, 4.0  # and nearly twice the median's relative error, times the root of the count
_ABSORBED = 1.25  # the links that were drawn hide the worst of a misfit
_NOTABLY, _LOOSEST = 1.05, 0.07
SPARSE, _THICKET = 1.5, 3  # links into a typical column
_RETURNS = 25  # rows times (1 - memory), below which a detrended series cannot be told from a random walk
_STRICTER = 1.5  # times a link's penalty, for a lag that would widen the whole search


@dataclass(frozen=True)
class Series:
    """What every graph of one set of series starts from."""

    grid: Grid
    order: Ints  # the sample's column for each of the grid's
    constraints: Constraints | None
    tolerance: float
    dof_share: float  # of the rows, used up by centring and adjustments
    controls: Controls
    design_effect: float  # the rows of a panel that are worth one
    level_bends: dict[int, Singles]
    lost: Floats  # the share of the quantity behind each column that rounding takes
    magnification: Floats | None = None  # see `Unrolled`

    @property
    def furthest(self) -> int:
        return max(min(FURTHEST, self.grid.run_length // 5), 1)

    @property
    def least_tolerance(self) -> float:
        centred = self.grid.runs[-1] > 0 and self.dof_share > 0
        return max(self.tolerance, _SHORT_RUN_BIAS / self.grid.run_length * centred)

    def unlinked(self, lags: int, filled: Floats, tolerance: float = 0.0) -> Unrolled:
        graph = Unrolled(
            self.grid,
            filled,
            lags,
            max(tolerance, self.least_tolerance),
            (1 - self.dof_share) / self.design_effect,
            self.controls,
        )
        graph.randomized = self.constraints.randomized if self.constraints else ()
        graph.magnification = graph.magnification if self.magnification is None else self.magnification
        graph.set_penalties(self.constraints, counted=False)
        return graph

    def fit(self, lags: int, filled: Floats, tolerance: float = 0.0) -> Unrolled:
        graph = self.unlinked(lags, filled, tolerance)
        for child in graph.present:
            graph.reselect(child, [graph.columns + child])
        _allow_for_uneven_noise(graph)
        _allow_for_wandering(graph)
        graph.set_penalties(self.constraints, counted=False)
        graph.search(graph.present, shake=True)
        graph.set_penalties(self.constraints, counted=True)
        graph.search(graph.present)
        return graph


def bare_graph(series: Series, longest: int | None) -> tuple[Unrolled, int]:
    """The graph, and a lag beyond its limit at which the series still predict each other, or 0."""
    grid = series.grid
    limit = longest or max(min(series.furthest, MOST_NODES // len(grid.values) - 1), 1)
    lags = longest or max(min(_FIRST_LAGS, grid.run_length // _STEPS_A_LAG, limit), 1)
    graph = series.fit(lags, gaps.interpolated(grid))
    for _ in range(3 * np.isnan(grid.values).any()):
        if series.controls.out_of_time():
            break
        graph = series.fit(lags, gaps.redrawn(graph))
    loosen(graph, series)
    further = _further_lags(graph, series.furthest)
    while (within := [lag for lag in further if lag <= limit]) and not series.controls.out_of_time():
        graph = series.fit(max(within), graph.filled, graph.scoring.tolerance)
        further = _further_lags(graph, series.furthest)
    _require(graph, series.constraints)
    for _ in range(3):
        if series.controls.out_of_time() or not add_curves(graph, series.level_bends):
            break
        graph.search(graph.present)
    return graph, max(further, default=0)


def loosen(graph: Unrolled, series: Series) -> None:
    """Raise the tolerance for model error to what the graph turns out to leave.

    It stops at a sparse graph: beyond that, the misfit is that of the links which the tolerance itself has removed.
    """
    while density(graph) > SPARSE and (off := _misfit(graph)) > _NOTABLY * graph.scoring.tolerance:
        if series.controls.out_of_time():
            return
        graph.set_tolerance(min(off, max(2 * graph.scoring.tolerance, _LOOSEST / 4)), series.constraints)
        graph.search(graph.present)


def is_outline(graph: Unrolled, series: Series) -> bool:
    return graph.scoring.tolerance > series.least_tolerance


def is_thicket(graph: Unrolled, series: Series) -> bool:
    """Whether a graph that misfits also has so many links that they hide how badly."""
    return is_outline(graph, series) and density(graph) > _THICKET


def density(graph: Unrolled) -> float:
    return float(np.mean([len(graph.measured_parents(child)) - len(graph.own_past(child)) for child in graph.present]))


def thin_out(graph: Unrolled, series: Series) -> None:
    while is_thicket(graph, series) and graph.scoring.tolerance < _LOOSEST and not series.controls.out_of_time():
        graph.set_tolerance(min(_ABSORBED * graph.scoring.tolerance, _LOOSEST), series.constraints)
        graph.search(graph.present)


def _misfit(graph: Unrolled) -> float:
    """How far a typical absent link's partial correlation is from 0, beyond chance (an empirical null; Efron 2004).

    Where the model is only an outline, everything predicts everything a little, and a link must stand out from that.
    """
    recent, shares = np.arange(graph.columns, graph.columns * min(graph.lags + 1, 3)), []
    for child in graph.present:
        allowed = recent[graph.net.penalty[child, recent] < np.inf]
        shares += kernels.gains(graph.net, child, np.setdiff1d(allowed, graph.model.parents(child))).tolist()
    if not shares:
        return 0.0
    chance = (1 + _MEDIAN_ERROR / np.sqrt(len(shares))) / graph.scoring.rows / np.median(graph.seen) ** 2
    return min(_ABSORBED * float(np.sqrt(max(np.median(shares) / _MEDIAN_CHI2 - chance, 0))), _LOOSEST)


def _surprises(graph: Unrolled) -> Floats:
    """Each column's residual at each step of the grid, with variance 1; 0 where it has none."""
    surprises = np.zeros(graph.filled.shape)
    for child in graph.present:
        residual = graph.residual(child)
        surprises[child, graph.steps] = residual / max(residual.std(), 1e-9)
    return surprises


def _allow_for_uneven_noise(graph: Unrolled) -> None:
    """Series that are wild at the same times correlate by chance more often, as White's (1980) variance shows."""
    squares, size = _surprises(graph) ** 2, graph.filled.shape[1]
    ratios = np.hstack([squares[:, lag:] @ squares[:, : size - lag].T for lag in range(graph.lags + 1)]) / graph.rows
    graph.unevenness = np.maximum(ratios - 2 * np.sqrt(8 / graph.rows), 1)
    graph.unevenness[graph.present, graph.columns + np.array(graph.present)] = 1


def _allow_for_wandering(graph: Unrolled) -> None:
    """Between series near a unit root, chance gives about twice the usual chi-square (Toda and Phillips 1993)."""
    now, before = graph.table[: graph.columns], graph.table[graph.columns : 2 * graph.columns]
    memories = (now * before).sum(axis=1) / np.maximum((before**2).sum(axis=1), 1e-9)
    nearness = 1 / (1 + (graph.rows * np.maximum(1 - memories, 0) / _RETURNS) ** 4)
    factors = 1 + np.outer(nearness, nearness) * ~np.eye(graph.columns, dtype=bool)
    graph.unevenness *= np.tile(factors, graph.lags + 1)


def _further_lags(graph: Unrolled, furthest: int) -> list[int]:
    """The lags beyond the graph's at which one residual clearly predicts another."""
    surprises, scoring, found = _surprises(graph), graph.scoring, []
    needed = _STRICTER * scoring.threshold(graph.columns**2) * scoring.rows / scoring.trusted_rows
    for lag in range(graph.lags + 1, furthest + 1):
        later, earlier = surprises[:, lag:] * (graph.grid.ages[lag:] >= lag), surprises[:, :-lag]
        if ((later @ earlier.T) ** 2 > needed * np.maximum(later**2 @ earlier.T**2, graph.rows)).any():
            found.append(lag)
    return found


def _require(graph: Unrolled, constraints: Constraints | None) -> None:
    """A required arrow holds at the lag that suits it best."""
    model = graph.model
    for source, child in [] if constraints is None else np.argwhere(constraints.required).tolist():
        nodes, parents = list(range(source, graph.first_curve, graph.columns)), model.parents(child)
        drawn = [node for node in nodes if node in parents]
        for node in drawn or sorted(nodes, key=lambda node: model.regression(child, [*parents, node])[-1, -1]):
            before, graph.net.penalty[child, node] = graph.net.penalty[child, node], REQUIRED
            if drawn or model.try_rewire({child: [*parents, node]}):
                break
            graph.net.penalty[child, node] = before
        model.rescore([child])
