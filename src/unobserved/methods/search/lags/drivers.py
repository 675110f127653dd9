"""Fitting one hidden driver of series, and choosing its children (structural EM; Friedman 1998)."""

from collections.abc import Mapping

import numpy as np

from unobserved.methods.search import network as kernels
from unobserved.methods.search.lags.smoothing import Children, fit_driver
from unobserved.methods.search.lags.unrolled import Driver, Unrolled
from unobserved.methods.search.network import MOST_PARENTS

_EM_STEPS = 60
_CONVERGED = 0.1  # the rise in twice the score at which EM stops


def refit(graph: Unrolled, slot: int, anchor: int | None = None) -> None:
    """Fit a driver's equations and estimate its course afresh, from the residual of `anchor` if it has none yet."""
    delays, covariance, first = graph.delays(slot), graph.net.covariance, graph.places[0]
    others = [graph.apart_from(child, slot) for child in delays]
    bounds, squares = np.cumsum([0, *map(len, others)]), np.empty(len(delays))
    left, bases = np.empty((len(delays), graph.rows)), np.empty((bounds[-1], graph.rows))
    for k, (child, parents) in enumerate(zip(delays, others, strict=True)):
        root = np.linalg.inv(np.linalg.cholesky(covariance[parents][:, parents] + 1e-9 * np.eye(len(parents))))
        along, basis = root @ covariance[parents, child], bases[bounds[k] : bounds[k + 1]]
        np.matmul(root / np.sqrt(graph.rows), graph.table[parents], out=basis)
        left[k] = graph.table[child] - np.sqrt(graph.rows) * along @ basis
        squares[k] = max(covariance[child, child] - along @ along, 1e-9) * graph.rows
    used, starts = graph.on_grid(np.ones((1, graph.rows)))[0], first - np.array(list(delays.values()))
    children = Children(used, graph.on_grid(left), squares, graph.on_grid(bases), bounds, starts)
    if anchor is None:
        start = graph.drivers[slot]
    else:
        own, mean = left[list(delays).index(anchor)], np.zeros(len(graph.follows))
        mean[graph.places - delays[anchor]] = 0.7 * own / max(own.std(), 1e-9)
        start = Driver(mean, np.full(len(mean), 0.5), 0.4, 0.0)
    precision = _CONVERGED * graph.rows / graph.scoring.trusted_rows
    fitted = fit_driver(children, graph.follows, start.mean, start.variance, start.memory, _EM_STEPS, precision)
    graph.set_driver(slot, Driver(*fitted))
    graph.model.rescore(delays)


def attach(graph: Unrolled, slot: int, child: int, delay: int, others: list[int]) -> None:
    """Give a column this driver, at this delay alone, beside `others`."""
    graph.set_parents(child, [*others[: MOST_PARENTS - 1], offer(graph, slot, child, delay)])


def offer(graph: Unrolled, slot: int, child: int, delay: int) -> int:
    nodes = graph.driver_nodes(slot)
    graph.net.penalty[child, nodes] = np.inf
    graph.net.penalty[child, nodes[delay + graph.lags]] = graph.loading_penalty(child)
    return nodes[delay + graph.lags]


def detach(graph: Unrolled, slot: int, child: int) -> None:
    graph.set_parents(child, graph.apart_from(child, slot))
    graph.net.penalty[child, graph.driver_nodes(slot)] = np.inf


def remove(graph: Unrolled, slot: int) -> None:
    for child in graph.delays(slot):
        detach(graph, slot, child)
    graph.net.penalty[:, graph.driver_nodes(slot)] = np.inf
    del graph.drivers[slot]


def outside(graph: Unrolled, child: int, slot: int | None, family: Mapping[int, int]) -> list[int]:
    """A column's parents, less the driver and the links from its children, which may stand in for it."""

    def stays(node: int) -> bool:
        required = graph.net.penalty[child, node] < 0
        own = node == graph.columns + child
        return required or own or node >= graph.first_curve or node % graph.columns not in {*family, child}

    return list(filter(stays, graph.model.parents(child) if slot is None else graph.apart_from(child, slot)))


def best_delay(
    graph: Unrolled, slot: int, child: int, others: list[int], family: Mapping[int, int]
) -> tuple[int, float]:
    """The delay at which a driver adds most to `others`, and its squared partial correlation there."""
    lags, rest = graph.lags, [delay for member, delay in family.items() if member != child] or [0]
    delays = np.arange(max(max(rest) - lags, -lags), min(min(rest) + lags, lags) + 1)
    row = graph.net.parents[child].copy()
    graph.net.parents[child] = -1
    graph.net.parents[child, : len(others)] = others
    shares = kernels.gains(graph.net, child, graph.driver_nodes(slot)[lags] + delays)
    graph.net.parents[child] = row
    return int(delays[shares.argmax()]), float(shares.max())


def related(graph: Unrolled, slot: int) -> list[int]:
    """The columns that follow a driver at some delay."""
    squares = graph.net.covariance[graph.driver_nodes(slot), : graph.columns] ** 2
    return np.flatnonzero(squares.max(axis=0) > graph.scoring.penalty).tolist()


def choose_children(graph: Unrolled, slot: int) -> None:
    """Let each related column choose its parents anew, from the driver in place of its siblings."""
    family = graph.delays(slot)
    for child in sorted({*related(graph, slot), *family}):
        others = outside(graph, child, slot, family)[: MOST_PARENTS - 1]
        delay, share = best_delay(graph, slot, child, others, family)
        worthy = share > graph.loading_penalty(child)
        if child in family:
            graph.reselect(child, [*others, offer(graph, slot, child, family[child])])
        if worthy and delay != family.get(child):
            parents, cost = graph.model.parents(child), graph.net.cost[child]
            graph.set_parents(child, graph.apart_from(child, slot))
            graph.reselect(child, [*others, offer(graph, slot, child, delay)])
            if child in family and graph.net.cost[child] > cost:
                offer(graph, slot, child, family[child])
                graph.set_parents(child, parents)
        if worthy or child in family:
            family = graph.delays(slot)


def settle(graph: Unrolled, slot: int, rounds: int = 5) -> bool:
    """Alternate between choosing parents and refitting. False if the driver has lost its children, and is gone."""
    for _ in range(rounds):
        before = np.sort(graph.net.parents[: graph.columns])
        choose_children(graph, slot)
        if len(graph.delays(slot)) < 2:
            remove(graph, slot)
            return False
        if (before == np.sort(graph.net.parents[: graph.columns])).all():
            break
        refit(graph, slot)
    return True
