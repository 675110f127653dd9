"""Curved and U-shaped effects among series. Each curve is a node of its own, which its target alone may use."""

from collections.abc import Mapping

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.core.sample import Sample
from unobserved.methods.search.lags.grid import Grid
from unobserved.methods.search.lags.unrolled import Curve, Unrolled
from unobserved.methods.search.network import MOST_PARENTS
from unobserved.methods.search.penalties import REQUIRED
from unobserved.methods.search.rows import FEWEST_ROWS, TERMS, Singles, fill_curves, negentropy

_BENDS = TERMS - 1
_FIRM = 2.0  # penalties
_MOSTLY_LEFT = 0.9  # of a column's variance, above which the adjustments hardly change its curves


def bends(values: Floats) -> Singles:
    """Orthonormal curves of a column, of shape (terms, rows), with no part of the straight line."""
    basis = np.empty((TERMS, len(values)), np.float32)
    basis[0] = values / max(values.std(), 1e-9)
    fill_curves(basis, np.ones(len(values), np.float32))
    return basis[1:]


def level_bends(sample: Sample, grid: Grid, order: Ints) -> dict[int, Singles]:
    """Curves, by step, of the columns that lost much to trend and season, as they were before; then adjusted alike.

    Demand rises on hot days and on cold ones, which no curve of the departure from the season can show.
    """
    if not (made := sample.timing and sample.timing.adjustment):
        return {}
    steps = np.flatnonzero(grid.rows >= 0)
    rows, found = grid.rows[steps], {}
    groups = np.zeros(len(rows), np.int64) if sample.groups is None else sample.groups[rows]

    def centred(values: Floats) -> Floats:
        means = np.array([np.bincount(groups, own) for own in values]) / np.maximum(np.bincount(groups), 1)
        return values - means[:, groups]

    terms = centred(np.vstack([made.terms[rows].T, np.ones(len(rows))]))
    inverse = np.linalg.pinv(terms @ terms.T, 1e-10, hermitian=True)
    for column, source in enumerate(order.tolist()):
        level, left = sample.recorded[rows, source], grid.values[column, steps]
        seen = ~np.isnan(level + left)
        level, left = level[seen], left[seen]
        if len(level) > FEWEST_ROWS and (level @ left) ** 2 < _MOSTLY_LEFT * (level @ level) * (left @ left):
            basis = centred(bends(np.interp(steps, steps[seen], level - level.mean())).astype(float))
            basis = (basis - basis @ terms.T @ inverse @ terms) * seen
            basis -= np.outer(basis[:, seen] @ left / (left @ left), np.nan_to_num(grid.values[column, steps]))
            levels, vectors = np.linalg.eigh(basis @ basis.T / len(rows))
            found[column] = np.zeros((_BENDS, len(grid.rows)), np.float32)
            found[column][:, steps] = (vectors / np.sqrt(np.where(levels > 1e-4, levels, np.inf))).T @ basis
    return found


def add_curves(graph: Unrolled, of_levels: Mapping[int, Singles]) -> bool:
    """Give each column the one further curve that it needs most, best first. True if any did."""
    rows, net, scoring = graph.rows, graph.net, graph.scoring
    if rows < FEWEST_ROWS + 2 * TERMS:
        return False
    firm = [_firm_parents(graph, child) for child in graph.present]
    residuals = np.array([graph.residual(child, firm[child]) for child in graph.present], np.float32)
    bases = [(column, bends(series)) for column, series in enumerate(graph.filled)] + list(of_levels.items())
    stacked, weighted = np.concatenate([basis for _, basis in bases]).T, residuals * graph.weights.astype(np.float32)
    statistics, chosen = np.zeros((graph.columns, graph.first_curve)), np.zeros((graph.columns, graph.first_curve), int)
    for lag in range(graph.lags + 1):
        terms = stacked[graph.steps - lag]
        # Each term is judged by its own spread, which a few wild rows or uneven noise cannot flatter.
        sizes = (weighted @ terms) ** 2 / np.maximum(weighted**2 @ terms**2, 1e-9)
        for number, own in enumerate(sizes.reshape(graph.columns, -1, _BENDS).sum(axis=2).T):
            node = lag * graph.columns + bases[number][0]
            chosen[own > statistics[:, node], node] = number
            statistics[:, node] = np.maximum(own, statistics[:, node])
    extra = scoring.threshold(1.0) + 2 * _BENDS
    needed = np.maximum(net.penalty[: graph.columns, : graph.first_curve], scoring.penalty) * scoring.rows + extra
    for child in graph.present:
        linked = [node for node in firm[child] if node < graph.first_curve]
        needed[child, linked] = scoring.penalty * scoring.rows + _BENDS
    for curve in graph.curves.values():
        needed[curve.target, curve.source] = np.inf
    margins, added = statistics - needed, False
    for child in np.argsort(-margins.max(axis=1)).tolist():
        source, node = int(margins[child].argmax()), graph.first_curve + len(graph.curves)
        own = np.arange(graph.columns + child, graph.first_curve, graph.columns)
        if source >= graph.columns and margins[child, own].max() > 0:
            source = int(own[margins[child, own].argmax()])  # its own past comes first, as in Granger's test
        mirrored = any((curve.source, curve.target) == (child, source) for curve in graph.curves.values())
        room = node < graph.first_driver and len(graph.model.parents(child)) < MOST_PARENTS - 2
        if margins[child, source] > 0 and room and not mirrored:
            basis = bases[chosen[child, source]][1][:, graph.steps - source // graph.columns] * graph.weights
            added |= _add(graph, node, source, child, basis)
    return added


def _firm_parents(graph: Unrolled, child: int) -> list[int]:
    """A link that barely pays for itself may only stand in for a curve, and must not hide it."""
    penalties = graph.net.penalty[child]
    return [node for node, worth in graph.model.worth(child).items() if worth > _FIRM * penalties[node]]


def _add(graph: Unrolled, node: int, source: int, child: int, basis: Floats) -> bool:
    model, net = graph.model, graph.net
    basis = basis - np.outer(basis @ graph.weights / (graph.weights @ graph.weights), graph.weights)
    if source < graph.columns and _straight_in_reverse(graph, source, child, basis):
        return False
    parents = [*model.parents(child), *([] if source in model.parents(child) else [source])]
    design = np.vstack([basis, graph.table[parents]])
    weights = np.linalg.lstsq(design @ design.T, design @ graph.table[child])[0][:_BENDS]
    graph.write(node, (weights @ basis)[None] / max(float(np.linalg.norm(weights)), 1e-9))
    before = net.penalty[child, source]
    net.penalty[child, [source, node]], plan = REQUIRED, {child: [*parents, node]}
    if source < graph.columns:  # within a step, the curve must come after its source
        net.penalty[node, source] = REQUIRED
        plan |= {node: [source], source: [parent for parent in model.parents(source) if parent != child]}
    if net.penalty[source, child] >= 0 and model.try_rewire(plan):
        graph.curves[node] = Curve(source, child)
        return True
    net.penalty[child, source], net.penalty[child, node], net.penalty[node, source] = before, np.inf, np.inf
    model.rescore([child, source, node])
    return False


def _straight_in_reverse(graph: Unrolled, source: int, child: int, basis: Floats) -> bool:
    """Unless the noise is Gaussian, a straight effect looks curved from its wrong end. Entropy tells which it is."""
    if np.isinf(graph.net.penalty[source, child]) or graph.net.penalty[child, source] < 0:
        return False
    given = graph.table[sorted({*graph.model.parents(source), *graph.model.parents(child)} - {source, child})]
    cause, effect = graph.table[source], graph.table[child]
    curved = _entropy(cause, given) + _entropy(effect, np.vstack([given, cause, basis]))
    return _entropy(effect, given) + _entropy(cause, np.vstack([given, effect])) < curved


def _entropy(values: Floats, design: Floats) -> float:
    """That of the residual, less a constant."""
    left = values - np.linalg.lstsq(design @ design.T, design @ values)[0] @ design
    spread, seen = max(float(left.std()), 1e-9), np.ones(len(left), np.float32)
    return float(np.log(spread)) - negentropy((left / spread).astype(np.float32), seen, float(len(left)), 0.0)


def drop_idle_curves(graph: Unrolled) -> None:
    """Some curves only stood in for a driver that has been found since."""
    for node, curve in list(graph.curves.items()):
        if graph.model.worth(curve.target)[node] < graph.scoring.penalty + _BENDS / graph.scoring.rows:
            graph.set_parents(curve.target, [parent for parent in graph.model.parents(curve.target) if parent != node])
            graph.set_parents(node, [])
            graph.net.penalty[curve.target, node] = np.inf
            graph.net.penalty[curve.target, curve.source] = graph.scoring.penalty
            del graph.curves[node]
            graph.reselect(curve.target)
