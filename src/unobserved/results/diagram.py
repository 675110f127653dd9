"""A graph result as one flat list of nodes and one of arcs, for whatever draws or exports it."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from unobserved.results.findings import Edge, Hidden

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult


class Arc(NamedTuple):
    source: str
    target: str
    kind: str  # "observed", or that of the unmeasured end: "hidden" or "candidate"
    directed: bool
    strength: float  # NaN from a parent to a hidden variable, where it is not estimated
    disputed: bool = False
    stability: float | None = None
    direction_stability: float | None = None
    replaced_by: str | None = None  # the candidate that would take this edge's place
    confidence: float | None = None  # that it points from source to target
    lag: int = 0

    @property
    def relation(self) -> str:
        """One word that says all that must not be lost: causes, undirected, hidden_causes, candidate_causes..."""
        verb = "causes" if self.directed else "undirected"
        verb += f"_lag{self.lag}" if self.lag else ""
        return verb if self.kind == "observed" else f"{self.kind}_{verb}"


_SHARED_FIELDS = [name for name in Edge._fields if name in Arc._fields]


def node_kinds(result: GraphResult) -> dict[str, str]:
    """Every node with its kind: "observed", "hidden" or "candidate"."""
    return (
        dict.fromkeys(result.variables, "observed")
        | {node.name: "hidden" for node in result.hidden}
        | {node.name: "candidate" for node in result.candidates}
    )


def established(result: GraphResult) -> list[Hidden]:
    """The unmeasured nodes that the graph cannot do without: the claims, and those that track something known."""
    return [*result.hidden, *(node for node in result.candidates if node.tracks)]


def marked_names(result: GraphResult) -> dict[str, str]:
    """Node names for formats with no other way to tell a candidate from a claim."""
    names = {name: name for name in node_kinds(result)}
    for node in result.candidates:
        marked = f"{node.name} (candidate)"
        while marked in names:
            marked += "?"
        names[node.name] = marked
    return names


def arcs(result: GraphResult) -> list[Arc]:
    rivals = {frozenset(pair): node.name for node in result.candidates for pair in node.replaces}
    return [
        *(_from_edge(edge, "observed", rivals.get(frozenset(edge[:2]))) for edge in result.edges),
        *(arc for node in result.hidden for arc in _from_hidden(node, "hidden")),
        *(_from_edge(edge, "hidden", None) for edge in result.hidden_links),
        *(arc for node in result.candidates for arc in _from_hidden(node, "candidate")),
    ]


def arcs_with_lags(result: GraphResult) -> list[Arc]:
    """The lagged edges too. A pair may then have several arcs, and a variable one to itself."""
    rivals = {frozenset(pair): node.name for node in result.candidates for pair in node.replaces}
    return arcs(result) + [
        Arc(*edge[:2], "observed", True, edge.strength, stability=edge.stability, lag=edge.lag)._replace(
            replaced_by=rivals.get(frozenset(edge[:2])), disputed=edge.disputed
        )
        for edge in result.lagged_edges
    ]


def _from_edge(edge: Edge, kind: str, replaced_by: str | None) -> Arc:
    shared = {name: getattr(edge, name) for name in _SHARED_FIELDS}
    return Arc(kind=kind, replaced_by=replaced_by, **shared)


def _from_hidden(node: Hidden, kind: str) -> Iterator[Arc]:
    for parent in node.parents:
        yield Arc(parent, node.name, kind, True, math.nan)
    stabilities = node.child_stability or [None] * len(node.children)
    lags = node.child_lags or [0] * len(node.children)
    for child, loading, stability, lag in zip(node.children, node.loadings, stabilities, lags, strict=True):
        yield Arc(node.name, child, kind, True, loading, stability=stability, lag=lag)
