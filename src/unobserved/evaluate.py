"""Scoring a result against a known graph."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from unobserved.core.errors import InputError
from unobserved.results.graph import GraphResult

__all__ = ["Comparison", "Score", "compare"]


class Score(NamedTuple):
    """Precision is 1 when nothing was found, and recall is 1 when there was nothing to find."""

    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Comparison:
    """How well a result matches the truth.

    Attributes
    ----------
    arrows : Score
        Over all arrows, those of hidden variables included, as in the RLCI paper. An undirected edge counts as found
        and not as right.
    adjacencies : Score
        Over the edges between observed variables, whatever their direction.
    confounded_pairs : Score
        Over the pairs of observed variables that share a hidden parent.
    matches : mapping
        The true name of each hidden variable of the result that has a match.
    """

    arrows: Score
    adjacencies: Score
    confounded_pairs: Score
    matches: Mapping[str, str]


def compare(result: GraphResult, truth: Any, *, candidates: bool = False) -> Comparison:
    """Score a result against the true graph. Hidden variables are matched one to one, by the children they share.

    Parameters
    ----------
    result : GraphResult
    truth : simulate.System, networkx.DiGraph, data frame of causes and effects, or iterable of (cause, effect)
        Any name in it that is not a variable of the result is a hidden variable.
    candidates : bool
        Accept the result's candidates, and drop the edges that they replace.

    Returns
    -------
    Comparison
    """
    observed, true = set(result.variables), _arrows(truth)
    named = {name for arrow in true for name in arrow}
    if named and named.isdisjoint(observed):
        raise InputError(f"The true graph names none of the result's variables, such as {result.variables[0]!r}.")
    nodes = result.hidden + result.candidates if candidates else result.hidden
    replaced = {frozenset(pair) for node in nodes for pair in node.replaces}
    edges = [edge for edge in result.edges if frozenset((edge.source, edge.target)) not in replaced]
    found_children = {node.name: observed.intersection(node.children) for node in nodes}
    true_children: dict[str, set[str]] = {name: set() for name in sorted(named - observed)}
    for cause, effect in true:
        if cause not in observed and effect in observed:
            true_children[cause].add(effect)
    matches = _match(found_children, true_children)

    found = [(edge.source, edge.target, edge.directed) for edge in (*edges, *result.hidden_links)]
    found += [(node.name, child, True) for node in nodes for child in node.children]
    found += [(parent, node.name, True) for node in nodes for parent in node.parents]
    true_name = {name: name for name in observed} | matches
    hits = sum(directed and (true_name.get(tail), true_name.get(head)) in true for tail, head, directed in found)
    return Comparison(
        _score(hits, len(found), len(true)),
        _score_sets(
            {frozenset((edge.source, edge.target)) for edge in edges},
            {frozenset(arrow) for arrow in true if observed.issuperset(arrow)},
        ),
        _score_sets(_siblings(found_children.values()), _siblings(true_children.values())),
        matches,
    )


def _arrows(truth: Any) -> set[tuple[str, str]]:
    if hasattr(truth, "columns"):
        truth = np.asarray(truth)
    elif hasattr(truth, "out_edges"):
        truth = truth.out_edges()
    try:
        arrows = {(str(cause), str(effect)) for cause, effect in getattr(truth, "arrows", truth)}
    except TypeError, ValueError:
        raise InputError("The true graph must be a System, a DiGraph, or pairs of a cause and an effect.") from None
    return {(cause, effect) for cause, effect in arrows if cause != effect}


def _match(found: dict[str, set[str]], true: dict[str, set[str]]) -> dict[str, str]:
    from scipy.optimize import linear_sum_assignment

    shared = np.array([len(ours & theirs) for ours in found.values() for theirs in true.values()], float)
    shared = shared.reshape(len(found), len(true))
    ours, theirs = list(found), list(true)
    pairs = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
    return {ours[row]: theirs[column] for row, column in pairs if shared[row, column]}


def _siblings(families: Iterable[set[str]]) -> set[frozenset[str]]:
    return {frozenset(pair) for family in families for pair in combinations(family, 2)}


def _score_sets(found: Set[frozenset[str]], true: Set[frozenset[str]]) -> Score:
    return _score(len(found & true), len(found), len(true))


def _score(hits: int, found: int, true: int) -> Score:
    return Score(
        hits / found if found else 1.0, hits / true if true else 1.0, 2 * hits / (found + true) if found + true else 1.0
    )
