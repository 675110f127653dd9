"""A linear structural equation model by name, and the one that a result stands for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

from unobserved.results.diagram import established
from unobserved.results.findings import Hidden, NamePair
from unobserved.results.lags import refuse_lags
from unobserved.results.orientation import as_fitted
from unobserved.sem.model import Model

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult

PLAIN_NAME = r"(?:[^\W\d_]|\.(?!\d))[\w.]*"  # needs no quotes in lavaan's syntax
Terms = Mapping[NamePair, float | None]  # a fixed value, or None for a free one


@dataclass(frozen=True)
class Specification:
    """What is not listed is 0, but for the error variances: a measured node's is free, and a hidden node's is 1."""

    measured: tuple[str, ...]
    hidden: tuple[str, ...]
    paths: Terms  # by (source, target)
    covariances: Terms = field(default_factory=dict)
    regressions: frozenset[NamePair] = frozenset()  # the paths out of hidden nodes that were not written as loadings
    exogenous: tuple[str, ...] = ()  # predictors, whose covariances are free without being listed

    @property
    def names(self) -> tuple[str, ...]:
        return self.measured + self.hidden

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def is_loading(self, pair: NamePair) -> bool:
        return self.position[pair[0]] >= len(self.measured) and pair not in self.regressions

    def model(self, start: Mapping[NamePair, float] | None = None) -> Model:
        """In column numbers, with starting values for some of the paths and covariances."""
        at, start = self.position, start or {}
        paths, covariances = (
            {(at[a], at[b]): start.get((a, b), math.nan) for (a, b), fixed in terms.items() if fixed is None}
            for terms in (self.paths, self.covariances)
        )
        covariances |= {(at[a], at[b]): math.nan for a, b in combinations(self.exogenous, 2)}
        fixed_paths, fixed_covariances = (
            {(at[a], at[b]): fixed for (a, b), fixed in terms.items() if fixed or (fixed == 0 and a == b)}
            for terms in (self.paths, self.covariances)
        )
        return Model.build(len(self.measured), len(self.hidden), paths, covariances, fixed_paths, fixed_covariances)


def default_covariances(model: Specification) -> list[NamePair]:
    """The pairs that lavaan's `sem` lets covary unasked: factors without a cause, and outcomes that cause nothing."""
    targets = {target for _, target in model.paths}
    indicators = {pair[1] for pair in model.paths if model.is_loading(pair)}
    predictors = {pair[0] for pair in model.paths if not model.is_loading(pair)}
    free_factors = [name for name in model.hidden if name not in targets]
    outcomes = [name for name in model.names if name in targets and name not in indicators and name not in predictors]
    return [
        (one, other)
        for names in (free_factors, outcomes)
        for number, one in enumerate(names)
        for other in names[number + 1 :]
    ]


def was_searched(result: GraphResult) -> bool:
    """Whether the graph came from a search, even if it was refitted since, and not from the user."""
    return bool(result.settings.get("searched")) if result.parameters else result.preparation is not None


def groupings(result: GraphResult) -> list[Hidden]:
    """The hidden classes. The rest of the graph holds within them."""
    return [node for node in established(result) if node.classes]


def parent_lists(result: GraphResult) -> dict[str, list[str]]:
    """The parents of each measured variable, then of each hidden common cause, in one DAG that the result allows.

    A hidden mediator becomes the edge that it stands for. Hidden causes that are merely correlated get no arrow.
    """
    causes = [node for node in established(result) if node.role != "mediator"]
    parents: dict[str, list[str]] = {name: [] for name in (*result.variables, *(node.name for node in causes))}
    links = [edge for edge in result.hidden_links if edge.source in parents and edge.target in parents]
    arrows = [edge[:2] for edge in (*result.edges, *links) if edge.directed]
    for node in established(result):
        if node.role == "mediator":
            arrows += [(parent, child) for parent in node.parents for child in node.children]
        else:
            arrows += [(parent, node.name) for parent in node.parents] + [(node.name, child) for child in node.children]
    undirected = [edge for edge in result.edges if not edge.directed]
    for source, target in dict.fromkeys(arrows + (as_fitted(arrows, undirected) if undirected else [])):
        parents[target].append(source)
    return parents


def specification_of(result: GraphResult) -> Specification:
    """The model that was fitted; or the graph without its candidates and groupings, with every parameter free."""
    refuse_lags(result, "A model of single rows, as in lavaan's syntax or for fit,")
    if result.parameters:
        return _as_fitted(result)
    classes = {node.name for node in groupings(result)}
    parents = {name: its for name, its in parent_lists(result).items() if name not in classes}
    links = [edge[:2] for edge in result.hidden_links if not edge.directed and parents.keys() >= set(edge[:2])]
    paths = [(parent, name) for name, its in parents.items() for parent in its if parent not in classes]
    hidden = tuple(parents)[len(result.variables) :]
    measured_by = {node.name for node in established(result) if node.children}
    regressions = frozenset(edge[:2] for edge in result.hidden_links if edge.source in measured_by)
    return Specification(result.variables, hidden, dict.fromkeys(paths), dict.fromkeys(links), regressions)


def _as_fitted(result: GraphResult) -> Specification:
    paths: dict[NamePair, float | None] = {}
    covariances: dict[NamePair, float | None] = {}
    for left, operator, right, free, estimate, *_ in result.parameters:
        terms = covariances if operator == "~~" else paths
        terms[(right, left) if operator == "~" else (left, right)] = None if free else estimate
    measured = set(result.variables)
    hidden = tuple(one for one, other in covariances if one == other and one not in measured)
    regressions = frozenset((row.right, row.left) for row in result.parameters if row.operator == "~")
    exogenous = tuple(name for name in result.variables if (name, name) not in covariances)
    return Specification(result.variables, hidden, paths, covariances, regressions, exogenous)
