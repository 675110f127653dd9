"""Which part of a graph is drawn, and the caption that says what is left out."""

import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from unobserved.core.errors import InputError
from unobserved.core.wording import printable
from unobserved.report.links import Link, links_of
from unobserved.results.diagram import node_kinds
from unobserved.results.excerpts import strongest_children
from unobserved.results.names import known
from unobserved.results.summary import counted, series
from unobserved.results.sureness import grade, percent

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult

MOST_NODES, MOST_LINKS = 400, 1000
_MOST_DELAYS = 80  # labels on arrows; more would bury them
_MOST_UNLINKED = 30
_NODES_AT_A_GLANCE, _LINKS_AT_A_GLANCE = 36, 45
_STRONGEST = 25
_MOST_FAMILIES, _LISTED = 40, 3


class Node(NamedTuple):
    label: str
    look: str  # a key of `style.BOXES`


class View(NamedTuple):
    title: str
    nodes: dict[str, Node]  # by name, so that the picture does not depend on the order of the columns
    links: list[Link]
    caption: str


def nodes_of(result: GraphResult) -> dict[str, Node]:
    nodes = {name: Node(_folded(name), kind) for name, kind in node_kinds(result).items()}
    for node in result.hidden + result.candidates:
        label, look = nodes[node.name]
        label += f" (tracks {_folded(node.tracks)})" if node.tracks else "?" * (look == "candidate")
        label += f"\n{node.classes} classes" if node.classes else ""
        if node.probability is not None and grade(node):
            label += f"\n{percent(node.probability)} likely"
            look = "weak" if look == "hidden" and grade(node) != "very likely" else look
        nodes[node.name] = Node(label, look)
    return nodes


def overviews(result: GraphResult) -> list[View]:
    """Views that can be taken in at a glance; none if the whole graph can."""
    nodes, links = nodes_of(result), links_of(result)
    crossing = [link for link in links if link.arc.source != link.arc.target]
    if len(nodes) <= _NODES_AT_A_GLANCE and len(crossing) <= _LINKS_AT_A_GLANCE:
        return []
    views = [_hidden_variables(result, nodes, links)] if result.hidden else []
    if measured := [link for link in links if link.joins_two_columns]:
        shown = measured[:_STRONGEST]
        caption = f"The {len(shown)} strongest of {len(measured):,}" if shown != measured else "All the"
        caption += " links from one measured variable to another. Nothing else is drawn."
        ends = {name for link in shown for name in link.arc[:2]}
        views.append(_view(result, "Strongest links", nodes, ends, shown, [caption]))
    return views


def whole_graph(result: GraphResult) -> View:
    nodes, links = nodes_of(result), links_of(result)
    neighbours, captions = _neighbours(links), []
    ranked = sorted(neighbours, key=lambda name: (-len(neighbours[name]), name))
    unmeasured = [name for look in ("hidden", "weak", "candidate") for name in ranked if nodes[name].look == look]
    chosen = list(dict.fromkeys(name for seed in unmeasured + ranked for name in (seed, *sorted(neighbours[seed]))))
    unlinked = sorted(nodes.keys() - neighbours.keys())
    if (len(unlinked) <= _MOST_UNLINKED and len(nodes) <= MOST_NODES) or not chosen:
        chosen += unlinked
    elif unlinked:
        captions.append(f"Not drawn: {counted(len(unlinked), 'variable')} with no link.")
    if len(chosen) > MOST_NODES:
        captions.append(f"{MOST_NODES} of {len(chosen):,} nodes are drawn, hidden variables and hubs first.")
    return _view(result, "Whole graph", nodes, chosen[:MOST_NODES], links, captions)


def neighbourhood(result: GraphResult, around: str | Iterable[str], steps: int) -> View:
    nodes, links = nodes_of(result), links_of(result)
    seeds = [known(name, nodes) for name in ([around] if isinstance(around, str) else around)]
    if not seeds or steps < 0:
        raise InputError("A neighbourhood needs at least one variable, and steps of 0 or more.")
    neighbours, reached = _neighbours(links), dict.fromkeys(seeds)
    for _ in range(min(steps, len(neighbours))):
        ring = sorted({other for name in reached for other in neighbours.get(name, ())} - reached.keys())
        if not ring:
            break
        reached |= dict.fromkeys(ring)
    captions = [f"Within {counted(steps, 'link')} of {series(seeds)}."]
    if len(reached) > MOST_NODES:
        captions.append(f"{MOST_NODES} of {len(reached):,} nodes are drawn, the nearest.")
    return _view(result, "Neighbours", nodes, list(reached)[:MOST_NODES], links, captions)


def _hidden_variables(result: GraphResult, nodes: dict[str, Node], links: list[Link]) -> View:
    shown, listed = result.hidden[:_MOST_FAMILIES], {}
    for node in shown:
        label, look = nodes[node.name]
        children = strongest_children(node)
        more = f"and {len(children) - _LISTED:,} more" if len(children) > _LISTED else ""
        lines = [label.replace("\n", ", "), _folded(", ".join(children[:_LISTED])), more]
        listed[node.name] = Node("\n".join(filter(None, lines)), look)
    which = (
        "the hidden variables" if shown == result.hidden else f"{len(shown)} of {len(result.hidden)} hidden variables"
    )
    caption = f"Only {which} are drawn, each listing the measured variables that it drives most."
    return _view(result, "Hidden variables", listed, listed, links, [caption])


def _view(
    result: GraphResult,
    title: str,
    nodes: dict[str, Node],
    chosen: Collection[str],
    links: list[Link],
    captions: list[str],
) -> View:
    kept = {name: nodes[name] for name in sorted(chosen, key=lambda name: (len(name), name))}
    links = [link for link in links if link.arc.source in kept and link.arc.target in kept]
    if len(links) > MOST_LINKS:
        captions = [*captions, f"The {MOST_LINKS:,} strongest of their {len(links):,} links are drawn."]
    links = links[:MOST_LINKS]
    if sum(bool(link.arc.lag) and link.arc.source != link.arc.target for link in links) > _MOST_DELAYS:
        links = [link._replace(delay="") for link in links]
        captions = [*captions, "Links with a delay are too many to label; the table of links gives each delay."]
    caption = " ".join(["Partial result."] * result.partial + captions)
    return View(title, kept, links, printable(caption))


def _neighbours(links: list[Link]) -> dict[str, list[str]]:
    neighbours = defaultdict(list)
    for link in links:
        neighbours[link.arc.source].append(link.arc.target)
        neighbours[link.arc.target].append(link.arc.source)
    return dict(neighbours)


def _folded(text: str) -> str:
    text = printable(text)
    return text if len(text) <= 22 else textwrap.fill(text, 22)
