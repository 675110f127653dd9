"""The lags of a result: its equations, and its delays in words."""

from typing import TYPE_CHECKING, NamedTuple

from unobserved.core.errors import InputError
from unobserved.core.structure import CURVED
from unobserved.results.findings import Hidden, TimeStep

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult


def is_lagged(result: GraphResult) -> bool:
    """Whether the result says anything that a graph of one row cannot hold."""
    return bool(result.lagged_edges) or any(node.memory is not None for node in result.hidden + result.candidates)


def refuse_lags(result: GraphResult, what: str) -> None:
    if is_lagged(result):
        raise InputError(
            f"{what} cannot hold lags, and this result has some. Save it as .json, .csv or .graphml, "
            "or search with lags=0 for a graph of single rows."
        )


class Term(NamedTuple):
    source: str
    lag: int
    strength: float
    curved: bool = False


def terms_of(result: GraphResult, name: str) -> list[Term]:
    """What acts on a variable. An edge without a direction is taken as it is written."""
    terms = [Term(edge.source, 0, edge.strength, edge.reason == CURVED) for edge in result.edges if edge.target == name]
    terms += [Term(e.source, e.lag, e.strength, e.curved) for e in result.lagged_edges if e.target == name]
    for node in (*result.hidden, *(node for node in result.candidates if node.tracks)):
        if name in node.children:
            place = node.children.index(name)
            terms.append(Term(node.name, node.child_lags[place] if node.child_lags else 0, node.loadings[place]))
    return terms


def duration(lag: int, step: TimeStep | None) -> str:
    """Such as "3 days", "100 in Time" or "2 steps"."""
    if step and step.unit:
        amount, unit = lag * step.size, step.unit
    elif step and step.size != 1:
        return f"{lag * step.size:g} in {step.column}"
    else:
        amount, unit = lag, "step"
    return f"{amount:g} {unit}{'' if amount == 1 else 's'}"


def delays(node: Hidden, step: TimeStep | None) -> str:
    """When a hidden driver reaches each child, or "" if it reaches them all at once."""
    if not node.child_lags or not any(node.child_lags):
        return ""
    reached: dict[int, list[str]] = {}
    for lag, child in sorted(zip(node.child_lags, node.children, strict=True)):
        reached.setdefault(lag, []).append(child)
    return "; ".join(
        f"{', '.join(children)} {f'after {duration(lag, step)}' if lag else 'first'}"
        for lag, children in reached.items()
    )


def feedback_pairs(result: GraphResult) -> list[tuple[str, str]]:
    """The pairs of variables that drive each other."""
    arrows = {edge[:2] for edge in result.lagged_edges} | {edge[:2] for edge in result.edges if edge.directed}
    return sorted((one, other) for one, other in arrows if one < other and (other, one) in arrows)
