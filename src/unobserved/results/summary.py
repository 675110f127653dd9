"""A graph result in plain language. The report uses the same sentences."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from typing import TYPE_CHECKING

import numpy as np

from unobserved.core.structure import CURVED
from unobserved.core.wording import CAUTION, SHOWN, listing, printable
from unobserved.results.excerpts import strongest_children
from unobserved.results.findings import Edge, Hidden, NamePair, TimeStep
from unobserved.results.lags import delays, duration, feedback_pairs
from unobserved.results.methods_text import run_line
from unobserved.results.model_summary import fit_sentence
from unobserved.results.orientation import LEANING
from unobserved.results.paragraphs import wrap
from unobserved.results.questions import best_question
from unobserved.results.sureness import (
    HYPOTHESES,
    NATS,
    SIGNS,
    cautions,
    deciding_test,
    evidence_sentence,
    fit_verdict,
    grade,
    in_nats,
    other_notes,
    verdict,
)

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult

_EDGES_SHOWN = 25
_HIDDEN_SHOWN = 10
CANDIDATE_MEANING = "A candidate fits the data, but so does an explanation with nothing hidden."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def series(names: Sequence[str], shown: int = 8) -> str:
    """A, B and C."""
    if len(names) < 2 or len(names) > shown:
        return listing(names, shown)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def findings(result: GraphResult) -> list[str]:
    """The whole result in a few sentences. The first is the answer."""
    trackers = [node for node in result.candidates if node.tracks]
    sentences = [_answer(result), *(f"{node.name} merely tracks {node.tracks}." for node in trackers[:3])]
    if doubts := len(result.candidates) - len(trackers):
        sentences.append(f"{counted(doubts, 'candidate')} for a hidden cause can be neither confirmed nor ruled out.")
    links = f"{counted(len(result.edges), 'link')} among {counted(len(result.variables), 'measured variable')}"
    links += " within a step" if result.lagged_edges else ""
    if open_ended := sum(not edge.directed for edge in result.edges):
        links += f", {f'{open_ended:,} of them ' * (open_ended < len(result.edges))}with no settled direction"
    sentences.append(f"{links}.")
    if result.lagged_edges:
        own = sum(edge.source == edge.target for edge in result.lagged_edges)
        crossing = f"{counted(len(result.lagged_edges) - own, 'lagged link')} from one variable to another"
        sentences.append(crossing + f", and {own:,} from a variable to its own future" * bool(own) + ".")
    others = {
        "between hidden and measured variables": sum(len(node.children + node.parents) for node in result.hidden),
        "among the hidden ones": len(result.hidden_links),
        "of candidates": sum(len(node.children + node.parents) for node in result.candidates),
    }
    if more := [f"{counted(count, 'link')} {kind}" for kind, count in others.items() if count]:
        sentences.append(f"Also {series(more)}.")
    if loops := feedback_pairs(result):
        sentences.append(f"Feedback: {listing([f'{one} and {other}' for one, other in loops], 4)}.")
    return sentences


def _answer(result: GraphResult) -> str:
    if result.parameters:
        return f"Your model, with {counted(len(result.hidden), 'hidden variable')}, {fit_verdict(result.fit or {})}."
    so_far = " so far" * result.partial
    if not result.hidden:
        return (
            "This method does not look for hidden variables."
            if result.method == "pc"
            else f"No hidden variable found{so_far}."
        )
    grades = Counter(map(grade, sorted(result.hidden, key=lambda node: -(node.probability or 0))))
    if "" in grades:
        sure = ""
    elif len(result.hidden) == 1:
        sure = f", which is {verdict(result.hidden[0])}"
    elif len(grades) == 1:
        sure = f", each {next(iter(grades))}"
    else:
        sure = f": {series([f'{count:,} {word}' for word, count in grades.items()])}"
    return f"Found {counted(len(result.hidden), 'hidden variable')}{so_far}{sure}."


def statement(node: Hidden, claimed: bool, result: GraphResult) -> str:
    """What is said of one hidden variable, in a sentence."""
    children = series(node.children if len(node.children) <= SHOWN else strongest_children(node))
    if node.tracks:
        return f"{node.name}, behind {children}, merely tracks {node.tracks}. It is no discovery."
    subject = f"{node.name} {'is taken to be' if result.parameters else 'is' if claimed else 'could be'}"
    if node.role == "mediator":
        return f"{subject} a hidden step on the way from {series(node.parents)} to {children}."
    arrows = [link for link in result.hidden_links if link.directed]
    parents = [*node.parents, *(link.source for link in arrows if link.target == node.name)]
    driven = f", itself driven by {series(parents)}" if parents else ""
    facets = sorted(link.target for link in arrows if link.source == node.name)
    if node.classes and node.values is not None:
        sizes = series([f"{size:,}" for size in np.unique(node.values, return_counts=True)[1]], 16)
        return f"{subject} a hidden grouping into {node.classes} classes, of {sizes} rows, behind {children}{driven}."
    if not node.children:
        return f"{subject} a broad hidden cause, with the facets {series(facets)}{driven}."
    also = f" It also drives {series(facets)}." if facets else ""
    return f"{subject} a hidden common cause of {children}{driven}.{also}"


def details(node: Hidden, step: TimeStep | None = None, shown: int = 6) -> dict[str, str]:
    """What there is to know about one hidden variable, under headings. At most `shown` of a rival's links are named."""
    strongest = sorted(zip(node.children, node.loadings, strict=True), key=lambda child: -abs(child[1]))
    loadings = [f"{child} {f'{size:.2f}' if node.classes else _signed(size)}" for child, size in strongest]
    needs = f" It needs {counted(len(node.rival_links), 'link')}: {_pairs(node.rival_links, shown)}."
    captured = "Each row has a class, which captures" if node.classes else "Each row has an estimate, which captures"
    found = {
        "Exists?": verdict(node).capitalize(),
        "Stability": "" if node.stability is None else f"Found again in {node.stability:.0%} of resamples.",
        "Evidence": evidence_sentence(node),
        "Assumes": node.evidence.assumption,
        "Rival": node.evidence.rival + needs * bool(node.rival_links),
        "Replaces": "" if set(node.replaces) == set(node.rival_links) else _pairs(node.replaces, shown),
        "To decide": deciding_test(node),
        "Loadings": listing(loadings, 12),
        "Reaches": delays(node, step),
        "Memory": "" if node.memory is None else f"It correlates {node.memory:+.2f} with its own value a step before.",
        "Values": "" if node.reliability is None else f"{captured} {node.reliability:.0%} of its variance.",
        "Omega": "" if node.omega is None else f"{node.omega:.2f}, the share of its children's sum that it explains.",
    }
    return {heading: text for heading, text in found.items() if text}


def has_margins(result: GraphResult) -> bool:
    return any(in_nats(node) and node.evidence.strength for node in result.hidden + result.candidates)


def summarize(result: GraphResult) -> str:
    sections = [
        wrap(" ".join(findings(result))),
        [line for caution in cautions(result) for line in wrap(caution, CAUTION)],
        list(_hidden_section("Hidden variables", result.hidden, True, result)),
        _edge_section("Links between hidden variables", result.hidden_links),
        list(_hidden_section(f"Candidates. {CANDIDATE_MEANING}", result.candidates, False, result)),
        _edge_section("Links, strongest first (-- has no settled direction)", result.edges, _categories(result)),
        wrap(best_question(result) or ""),
        _lagged_section("Lagged links, strongest first", result, own=False),
        _lagged_section("Each variable's effect on its own future", result, own=True),
        [line for note in (fit_sentence(result), *other_notes(result), run_line(result)) for line in wrap(note)],
        wrap(" ".join([HYPOTHESES, *[SIGNS] * bool(result.hidden), *[NATS] * has_margins(result)])),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _hidden_section(title: str, nodes: Sequence[Hidden], claimed: bool, result: GraphResult) -> Iterator[str]:
    if nodes:
        yield title
    said: dict[str, str] = {}
    for node in nodes[:_HIDDEN_SHOWN]:
        yield from wrap(statement(node, claimed, result), "  ")
        for heading, text in details(node, result.time_step).items():
            if heading in ("Assumes", "To decide") and (first := said.setdefault(text, node.name)) != node.name:
                text = f"As for {first}."
            yield from wrap(text, f"    {heading:<10}")
    yield from _omitted(len(nodes) - _HIDDEN_SHOWN)


def _categories(result: GraphResult) -> set[str]:
    roles = result.preparation.roles if result.preparation else {}
    return {name for name in roles if roles[name] == "nominal"}


def _edge_section(title: str, edges: Sequence[Edge], categories: Set[str] = frozenset()) -> list[str]:
    shown = sorted(edges, key=lambda edge: -abs(edge.strength))[:_EDGES_SHOWN]
    links = [printable(f"{edge.source} {'->' if edge.directed else '--'} {edge.target}") for edge in shown]
    width = min(max(map(len, links), default=0), 60)
    lines = [
        f"  {link:<{width}}  {_signed(edge.strength)}{_remarks(edge)}"
        + "  its sign means nothing for a category" * (not categories.isdisjoint(edge[:2]))
        for link, edge in zip(links, shown, strict=True)
    ]
    return [title, *lines, *_omitted(len(edges) - _EDGES_SHOWN)] if edges else []


def _lagged_section(title: str, result: GraphResult, own: bool) -> list[str]:
    edges = [edge for edge in result.lagged_edges if (edge.source == edge.target) == own]
    shown = sorted(edges, key=lambda edge: -abs(edge.strength))[:_EDGES_SHOWN]
    links = [
        printable(f"{edge.source}{'' if own else f' -> {edge.target}'} after {duration(edge.lag, result.time_step)}")
        for edge in shown
    ]
    width = min(max(map(len, links), default=0), 70)
    lines = [
        f"  {link:<{width}}  {_signed(edge.strength)}"
        + _remarks(Edge(*edge[:2], True, edge.strength, edge.disputed, edge.stability, interval=edge.interval))
        + "  curved" * edge.curved
        for link, edge in zip(links, shown, strict=True)
    ]
    return [title, *lines, *_omitted(len(edges) - _EDGES_SHOWN)] if edges else []


def _remarks(edge: Edge) -> str:
    text = "" if edge.interval is None else "  ({:+.2f} to {:+.2f})".format(*edge.interval)
    if edge.confidence is not None and edge.directed:
        text += f"  confidence {edge.confidence:.2f}"
    elif edge.confidence is not None and (chance := max(edge.confidence, 1 - edge.confidence)) >= LEANING:
        text += f"  leans {'->' if edge.confidence > 0.5 else '<-'} {chance:.2f}"
    text += "" if edge.stability is None else f"  stability {edge.stability:.2f}"
    text += "" if edge.direction_stability is None else f", direction {edge.direction_stability:.2f}"
    text += "  U-shaped, so its slope says little" if edge.u_shaped else "  curved" * (edge.reason == CURVED)
    return text + ("  required, but the data dispute it" if edge.disputed else "")


def _omitted(count: int) -> list[str]:
    return [f"  and {count:,} more, which the JSON, CSV and HTML outputs list"] if count > 0 else []


def _pairs(links: Sequence[NamePair], shown: int) -> str:
    return listing([f"{first} -- {second}" for first, second in links], shown)


def _signed(value: float) -> str:
    return f"{value:+.2f}" if math.isfinite(value) else "?"
