"""A plain DAG for DoWhy, which has no notation for doubt and drops bidirected edges without a word."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import networkx as nx

from unobserved.core.errors import InputError
from unobserved.core.wording import listing
from unobserved.results.covariates import with_covariates
from unobserved.results.diagram import arcs, established, node_kinds
from unobserved.results.orientation import likeliest

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult


def to_dowhy(
    result: GraphResult, arrows: Iterable[tuple[str, str]], orient_rest: bool, candidates: str | None
) -> nx.DiGraph:
    result = with_covariates(result)
    kinds = node_kinds(result) | {node.name: "hidden" for node in established(result)}
    doubtful = [name for name, kind in kinds.items() if kind == "candidate"]
    if candidates not in ("accept", "reject", "both") and (doubtful or candidates is not None):
        names = listing(doubtful) or "none"
        raise InputError(f'Say what to do with the candidates ({names}): candidates="accept", "reject" or "both".')

    graph = nx.DiGraph(partial=result.partial)
    for name, kind in kinds.items():
        if kind != "candidate" or candidates != "reject":
            graph.add_node(name, kind=kind, observed="yes" if kind == "observed" else "no")
    links = [arc for arc in arcs(result) if arc.source in graph and arc.target in graph]
    links = [arc for arc in links if not (candidates == "accept" and arc.replaced_by)]
    graph.add_edges_from((*arc[:2], {"assumed": arc.kind == "candidate"}) for arc in links if arc.directed)

    unsettled = {frozenset(arc[:2]): arc for arc in links if not arc.directed}
    for cause, effect in arrows:
        if not unsettled.pop(frozenset((cause, effect)), None):
            raise InputError(f"{cause!r} -> {effect!r} settles nothing: no undirected edge is left between the two.")
        graph.add_edge(cause, effect, assumed=True)
    if unsettled and not orient_rest:
        edges = listing([" -- ".join(arc[:2]) for arc in unsettled.values()])
        raise InputError(
            f"DoWhy needs a direction for {edges}. Pass arrows=[(cause, effect), ...], "
            "or orient_rest=True for the likelier ones."
        )
    if not nx.is_directed_acyclic_graph(graph):
        raise InputError(f"These arrows form a cycle: {' -> '.join(source for source, _ in nx.find_cycle(graph))}.")
    graph.add_edges_from(likeliest(list(graph.edges), list(unsettled.values())), assumed=True)
    return graph
