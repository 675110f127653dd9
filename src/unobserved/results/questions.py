"""The one question to the user whose answer would settle most undirected edges."""

from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult

_MANY = 2


def best_question(result: GraphResult) -> str | None:
    """That nothing causes a column, or that it is an outcome, settles all its edges. No arrow may contradict it."""
    exogenous = set((result.knowledge or {}).get("exogenous", ()))
    undirected = (edge[:2] for edge in result.edges if not edge.directed and not exogenous.issuperset(edge[:2]))
    open_ends = Counter(end for ends in undirected for end in ends)
    arrows = [edge for edge in result.edges if edge.directed]
    causes = {edge.source for edge in arrows}.union(*(node.parents for node in result.hidden))
    effects = {edge.target for edge in arrows}
    indicators = {child for node in result.hidden if not node.classes for child in node.children}
    askable = [name for name in open_ends if name not in (causes & effects) | indicators and open_ends[name] >= _MANY]
    if not askable:
        return None
    name = min(askable, key=lambda name: (-open_ends[name], name))
    answers = ["nothing here causes it (exogenous)"] * (name not in effects)
    answers += ["it is an outcome (outcomes)"] * (name not in causes)
    return f"One answer about {name} would settle {open_ends[name]:,} links: that {', or that '.join(answers)}."
