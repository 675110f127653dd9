"""What a graph, and what is known of the order of its variables, say to adjust for.

If any set of measured variables blocks every non-causal path, then so do the ancestors of cause and effect that do
not descend from a step between them; and blocking is separation in the moral graph of those ancestors. An undirected
edge is entered as two arrows and a candidate beside the edges it would replace, so a set that passes is valid however
these turn out. The path from the cause to the effect is always entered, since the question puts it there.

Reference: van der Zander, Liskiewicz and Textor (2014), Constructing separators and adjustment sets in ancestral
graphs.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass

import networkx as nx

from unobserved.results.covariates import removed_categories
from unobserved.results.diagram import Arc, arcs, established, node_kinds
from unobserved.results.graph import GraphResult
from unobserved.results.specification import Specification, groupings, was_searched

_MOST_ANCESTORS = 30  # beyond which only the cause's parents are added to the smallest set


@dataclass(frozen=True)
class Precedence:
    """The columns that prior knowledge puts before the cause and after it, and each column's tier."""

    before: frozenset[str]
    after: frozenset[str]
    tiers: Mapping[str, int]

    @classmethod
    def of(cls, result: GraphResult, cause: str) -> Precedence:
        knowledge = result.knowledge or {}
        tiers = {name: number for number, tier in enumerate(knowledge.get("tiers", ())) for name in tier}
        required = nx.DiGraph(list(knowledge.get("required", ())))
        required.add_node(cause)
        before, after = nx.ancestors(required, cause), nx.descendants(required, cause)
        if cause in tiers:
            before |= {name for name, tier in tiers.items() if tier < tiers[cause]}
            after |= {name for name, tier in tiers.items() if tier > tiers[cause]}
        roots, outcomes = (
            {*knowledge.get("exogenous", ()), *knowledge.get("randomized", ())},
            {*knowledge.get("outcomes", ())},
        )
        others = {*result.variables, *removed_categories(result)} - {cause}
        before |= (others - outcomes if cause in outcomes else roots) - {cause} - after
        after |= (set() if cause in outcomes else outcomes) - before
        if cause in roots and not tiers:
            tiers = {name: int(name not in roots) for name in (cause, *others)}
        return cls(frozenset(before), frozenset(after), tiers)


@dataclass(frozen=True)
class Reading:
    """`verdict` is as in `Adjustment`, or "backwards" where the graph has the effect before the cause."""

    verdict: str
    variables: tuple[str, ...] = ()  # all that is to be adjusted for; with candidates in the way, if they are not real
    smallest: tuple[str, ...] = ()
    obstacles: tuple[str, ...] = ()
    candidates: bool = False  # the obstacles are candidates, not edges


@dataclass(frozen=True)
class _Attempt:
    variables: frozenset[str] | None
    open_nodes: frozenset[str]  # without a set: the nodes that cannot be adjusted for, on paths that stay open
    allowed: frozenset[str] = frozenset()  # with one: those that may be added to it


def possible_arrows(result: GraphResult, links: Iterable[Arc]) -> nx.DiGraph:
    """A correlation of two hidden causes becomes a further cause of both, named by a tuple."""
    graph = nx.DiGraph()
    graph.add_nodes_from(node_kinds(result))
    for arc in links:
        if arc.directed or arc.kind == "observed":
            graph.add_edges_from([arc[:2]] if arc.directed else [arc[:2], (arc.target, arc.source)])
        else:
            graph.add_edges_from((arc[:2], end) for end in arc[:2])
    return graph


def latent_dag(specification: Specification) -> nx.DiGraph:
    """A covariance of two errors becomes a cause of both, named by the pair."""
    graph = nx.DiGraph(pair for pair, fixed in specification.paths.items() if fixed != 0)
    graph.add_nodes_from(specification.names)
    pairs = [pair for pair, fixed in specification.covariances.items() if fixed != 0 and pair[0] != pair[1]]
    graph.add_edges_from((pair, end) for pair in pairs for end in pair)
    graph.add_edges_from((("predictors",), name) for name in specification.exogenous)
    return graph


def _arcs(result: GraphResult) -> list[Arc]:
    """In a fitted model an undirected edge joins two predictors: a correlation, as between hidden causes."""
    return [arc._replace(kind="hidden") if result.parameters and not arc.directed else arc for arc in arcs(result)]


def claimed_arcs(result: GraphResult) -> list[Arc]:
    doubtful = {node.name for node in result.candidates} - {node.name for node in established(result)}
    return [arc for arc in _arcs(result) if doubtful.isdisjoint(arc[:2])]


def settled_arrows(result: GraphResult) -> nx.DiGraph:
    return possible_arrows(result, (arc for arc in claimed_arcs(result) if _is_settled(arc)))


def _is_settled(arc: Arc) -> bool:
    return (arc.directed or arc.kind != "observed") and not arc.replaced_by


def read_graph(
    result: GraphResult, cause: str, effect: str, precedence: Precedence, as_measured: Iterable[str] = ()
) -> Reading:
    """Hidden classes count as measured, and so do the hidden variables in `as_measured`."""
    measured = {*result.variables, *(node.name for node in groupings(result)), *as_measured}
    claimed, settled = claimed_arcs(result), settled_arrows(result)
    if nx.has_path(settled, effect, cause):
        return Reading("backwards", obstacles=(" -> ".join(nx.shortest_path(settled, effect, cause)),))
    settled.add_edge(cause, effect)
    later = nx.descendants(settled, cause) | precedence.after

    def attempt(links: Iterable[Arc]) -> _Attempt:
        graph = possible_arrows(result, (_ordered(arc, precedence, later, cause) for arc in links))
        graph.add_edge(cause, effect)
        graph.remove_edges_from([(effect, cause)])
        early = _attempt(graph, cause, effect, measured - precedence.after)
        return early if early.variables is not None else _attempt(graph, cause, effect, measured)

    def whole_set(found: _Attempt) -> tuple[tuple[str, ...], tuple[str, ...]]:
        smallest = found.variables or frozenset()
        earlier = nx.ancestors(settled, cause) & found.allowed
        earlier = earlier if len(earlier) <= _MOST_ANCESTORS else earlier & set(settled.predecessors(cause))
        known = precedence.before & measured - {effect}
        # The user's own graph may show that an early variable is a collider. A searched one is not trusted so far.
        known = known if was_searched(result) else known & found.allowed
        return tuple(sorted(smallest | earlier | known)), tuple(sorted(smallest))

    if (every_way := attempt(_arcs(result))).variables is not None:
        return Reading("adjust", *whole_set(every_way))
    if (surely := attempt(filter(_is_settled, claimed))).variables is None:
        hidden = {node.name for node in established(result)} - measured
        return Reading("not identifiable", obstacles=tuple(sorted(surely.open_nodes & hidden)))
    if (as_claimed := attempt(claimed)).variables is not None:
        doubtful = [node.name for node in result.candidates if not node.tracks]
        culprits = sorted(every_way.open_nodes.intersection(doubtful)) or doubtful
        return Reading("cannot tell", *whole_set(as_claimed), tuple(culprits), candidates=True)
    return Reading("cannot tell", obstacles=_doubts(claimed, cause, effect, as_claimed.open_nodes | {cause, effect}))


def _ordered(arc: Arc, precedence: Precedence, later: Collection[str], cause: str) -> Arc:
    """An undirected edge as an arrow, where the knowledge or the question settles it."""
    if arc.directed or arc.kind != "observed":
        return arc
    one, other = (
        -1 if end in precedence.before else 0 if end == cause else 1 if end in later else None for end in arc[:2]
    )
    if one is None or other is None or one == other:
        return arc
    source, target = arc[:2] if one < other else (arc.target, arc.source)
    return arc._replace(source=source, target=target, directed=True)


def _attempt(graph: nx.DiGraph, cause: str, effect: str, measured: set[str]) -> _Attempt:
    onward = nx.restricted_view(graph, [], graph.in_edges(cause))
    on_paths = nx.descendants(onward, cause) & (nx.ancestors(onward, effect) | {effect})
    forbidden = {cause, effect}.union(*nx.bfs_layers(onward, on_paths))
    ancestors = {cause, effect} | nx.ancestors(graph, cause) | nx.ancestors(graph, effect)
    back_doors = graph.subgraph(ancestors).copy()
    back_doors.remove_edges_from((cause, step) for step in on_paths)
    moral = nx.moral_graph(back_doors)

    def side(start: str, closed: Collection[Hashable]) -> set[str]:
        return nx.node_connected_component(nx.restricted_view(moral, closed, []), start)

    blockers = allowed = frozenset((ancestors & measured) - forbidden)
    if cause in side(effect, blockers):
        between: set[str] = set()
        while cause in side(effect, blockers | between):
            path = nx.shortest_path(nx.restricted_view(moral, blockers | between, []), cause, effect)
            if len(path) == 2:
                break
            between.update(path[1:-1])
        return _Attempt(None, frozenset(between))
    # Keeping those next to the effect first gives the set that explains most of its variance.
    for end in (effect, cause):
        blockers &= nx.node_boundary(moral, side(end, blockers))
    return _Attempt(blockers, frozenset(), allowed)


def _doubts(links: list[Arc], cause: str, effect: str, involved: frozenset[str]) -> tuple[str, ...]:
    """The unsettled edges on the open paths; failing that, all of them. Those at the cause come first."""
    unsettled = [arc for arc in links if not _is_settled(arc) and (arc.directed or set(arc[:2]) != {cause, effect})]
    near = [arc for arc in unsettled if involved.issuperset(arc[:2])]
    near = near or [arc for arc in unsettled if involved.intersection(arc[:2])] or unsettled
    return tuple(f"{arc.source} -- {arc.target}" for arc in sorted(near, key=lambda arc: cause not in arc[:2]))
