"""Directions for undirected edges, where a calculation needs one whole DAG."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from itertools import compress

import numpy as np

from unobserved.methods.meek import cycle_breakers
from unobserved.results.diagram import Arc
from unobserved.results.findings import Edge, NamePair

LEANING = 0.65  # the confidence from which an undirected edge has a likelier direction


def likeliest(arrows: Sequence[NamePair], undirected: Sequence[Edge | Arc]) -> list[NamePair]:
    """The undirected edges as arrows: the way that they lean unless that closes a cycle, or else by `complete`."""
    leaning = {
        pair: chance
        for edge in undirected
        if edge.confidence is not None
        for pair, chance in (((edge.source, edge.target), edge.confidence), (edge[1::-1], 1 - edge.confidence))
        if chance >= LEANING
    }
    chosen = list(leaning)
    if leaning:
        ends = np.unique([*chosen, *arrows], return_inverse=True)[1].reshape(-1, 2)
        dropped = cycle_breakers(ends[:, 0], ends[:, 1], np.array([*leaning.values(), *[2.0] * len(arrows)]))
        chosen = list(compress(chosen, ~dropped))
    settled = set(map(frozenset, chosen))
    return chosen + complete([*arrows, *chosen], [e[:2] for e in undirected if frozenset(e[:2]) not in settled])


def as_fitted(arrows: Sequence[NamePair], undirected: Sequence[Edge]) -> list[NamePair]:
    """The same, but as the search's best graph has them. Each lean is judged alone, and together they need not fit."""
    return likeliest(
        arrows,
        [e if e.fitted_forwards is None else e._replace(confidence=float(e.fitted_forwards)) for e in undirected],
    )


def complete(arrows: Iterable[NamePair], undirected: Iterable[NamePair]) -> list[NamePair]:
    """The undirected edges as arrows that close no cycle and, if that can be done, add no collider.

    This is Dor and Tarsi's extension: take off, one by one, a node that can be a sink. `arrows` must be acyclic.
    """
    children, loose, adjacent = (defaultdict[str, set[str]](set) for _ in range(3))
    for source, target in arrows:
        children[source].add(target)
        adjacent[source].add(target)
        adjacent[target].add(source)
    for first, second in undirected:
        for sets in (loose, adjacent):
            sets[first].add(second)
            sets[second].add(first)

    def adds_collider(node: str) -> bool:
        return node in loose and any(len(adjacent[node] - adjacent[neighbour]) > 1 for neighbour in loose[node])

    oriented = []
    sinks = sorted((adds_collider(node), node) for node in adjacent if not children[node])
    while sinks:
        node = heappop(sinks)[1]
        oriented += [(neighbour, node) for neighbour in sorted(loose.pop(node, ()))]
        neighbours = adjacent.pop(node, set())  # none if the node was queued twice
        for neighbour in neighbours:
            children[neighbour].discard(node)
            adjacent[neighbour].discard(node)
            if neighbour in loose:
                loose[neighbour].discard(node)
        for neighbour in neighbours:
            if not children[neighbour]:
                heappush(sinks, (adds_collider(neighbour), neighbour))
    return oriented
