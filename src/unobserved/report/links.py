"""Every link of a result, with all that a figure or a table says of it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple

from unobserved.core.wording import printable
from unobserved.results.diagram import Arc, arcs_with_lags
from unobserved.results.findings import Interval
from unobserved.results.lags import duration
from unobserved.results.orientation import LEANING

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult

_U_SHAPED = "U-shaped: the strength is only its overall slope. "


class Link(NamedTuple):
    arc: Arc
    signed: bool  # false where the strength is unknown, or an end is a set of classes
    interval: Interval | None = None
    delay: str = ""  # the lag in words
    note: str = ""

    @property
    def size(self) -> float:
        return abs(self.arc.strength) if math.isfinite(self.arc.strength) else 0.0

    @property
    def joins_two_columns(self) -> bool:
        return self.arc.kind == "observed" and self.arc.source != self.arc.target


def links_of(result: GraphResult) -> list[Link]:
    """Strongest first, but those of candidates last."""

    def rank(link: Link) -> tuple:
        return link.arc.kind == "candidate", -round(link.size, 6), *link.arc[:2], link.arc.lag

    return sorted(_links(result), key=rank)


def bundles(links: Iterable[Link]) -> list[list[Link]]:
    """The links that share one line: a pair's lags in one direction. Each bundle keeps the order of `links`."""
    lines = defaultdict(list)
    for link in links:
        lines[link.arc.source, link.arc.target, link.arc.lag > 0].append(link)
    return [lines[ends] for ends in sorted(lines)]


def delay_label(bundle: list[Link]) -> str:
    """With signs, where one colour cannot give them. A loop has none."""
    if bundle[0].arc.source == bundle[0].arc.target or not bundle[0].delay:
        return ""
    mixed = len({link.arc.strength > 0 for link in bundle}) > 1
    ordered = sorted(bundle, key=lambda link: link.arc.lag)
    return "\n".join(link.delay + (" (+)" if link.arc.strength > 0 else " (-)") * mixed for link in ordered)


def _links(result: GraphResult) -> Iterator[Link]:
    edges, nodes = result.edges + result.hidden_links, result.hidden + result.candidates
    intervals = {(*edge[:2], 0): edge.interval for edge in edges}
    intervals |= {edge[:3]: edge.interval for edge in result.lagged_edges}
    for node in nodes:
        children = zip(node.children, node.child_lags or repeat(0), node.intervals or (), strict=False)
        intervals |= {(node.name, child, lag): interval for child, lag, interval in children}
    remarks = {(*edge[:2], 0): _U_SHAPED * edge.u_shaped + (edge.reason or "") for edge in edges}
    remarks |= {
        edge[:3]: "Curved: the strength is only its overall slope." for edge in result.lagged_edges if edge.curved
    }
    roles = result.preparation.roles if result.preparation else {}
    groupings = {node.name for node in nodes if node.classes} | {name for name in roles if roles[name] == "nominal"}
    for arc in arcs_with_lags(result):
        which, grouped = (arc.source, arc.target, arc.lag), not groupings.isdisjoint(arc[:2])
        notes = [*_notes(arc), remarks.get(which), "One end is a set of classes, so the sign means nothing." * grouped]
        delay = printable(duration(arc.lag, result.time_step)) if arc.lag else ""
        yield Link(
            arc, not grouped and abs(arc.strength) > 0, intervals.get(which), delay, " ".join(filter(None, notes))
        )


def _notes(arc: Arc) -> Iterator[str]:
    if arc.kind == "candidate":
        yield "Of a candidate, which is not confirmed."
    if not arc.directed:
        forwards = 0.5 if arc.confidence is None else arc.confidence
        cause, effect = (arc.source, arc.target) if forwards > 0.5 else (arc.target, arc.source)
        leans = max(forwards, 1 - forwards) >= LEANING
        yield f"Direction unknown; it leans to {cause} → {effect}." if leans else "Direction unknown."
    if arc.disputed:
        yield "Required by prior knowledge, but the data dispute it."
    if arc.replaced_by:
        yield f"Could be due to {arc.replaced_by} instead."
