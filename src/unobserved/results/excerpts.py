"""The few numbers from the table that a result keeps, so that its evidence can be drawn without the table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.core.sample import Sample
from unobserved.results.findings import Hidden

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult

_MOST_CORRELATED = 120
_MOST_EXCERPTS = 8
_MOST_ROWS, _MOST_STEPS = 500, 200  # a longer course is a blur at the width of a chart
_CHILDREN_OF_A_DRIVER, _CHILDREN_COMPARED = 4, 6


class CorrelationExcerpt(NamedTuple):
    """Correlations below the diagonal, row by row, to two decimals."""

    variables: tuple[str, ...]  # the children of one hidden variable stand together
    observed: tuple[float, ...]
    implied: tuple[float, ...]  # by the graph as a linear model


class RowExcerpt(NamedTuple):
    """Some rows of a hidden variable and its strongest children, which are standardized, to two decimals."""

    hidden: str
    kind: str  # "classes": rows from all over the table; "course": the start of its longest run, in order
    children: tuple[str, ...]
    rows: tuple[tuple[float | None, ...], ...]  # the hidden variable's value first; None for a gap


def strongest_children(node: Hidden) -> list[str]:
    return [child for _, child in sorted(zip((-abs(size) for size in node.loadings), node.children, strict=True))]


def families(result: GraphResult) -> dict[str, list[str]]:
    """Each child under the hidden variable on which it loads most, strongest first."""
    entries = [
        (-abs(loading), node.name, child)
        for node in result.hidden
        if not node.classes
        for child, loading in zip(node.children, node.loadings, strict=True)
    ]
    members: dict[str, list[str]] = {node.name: [] for node in result.hidden}
    placed = set()
    for _, name, child in sorted(entries):
        if child not in placed:
            placed.add(child)
            members[name].append(child)
    return {name: children for name, children in members.items() if children}


def correlation_excerpt(
    result: GraphResult, names: Sequence[str], observed: Floats, implied: Floats
) -> CorrelationExcerpt:
    """From two covariance matrices of the named variables. Of many, those with a hidden cause or many links stay."""
    links = Counter(name for edge in result.edges for name in edge[:2])
    ranked = [child for children in families(result).values() for child in children]
    ranked += sorted(set(names) - set(ranked), key=lambda name: (-links[name], name))
    position = {name: number for number, name in enumerate(names)}
    chosen = [name for name in ranked if name in position][:_MOST_CORRELATED]
    columns = [position[name] for name in chosen]

    def below_diagonal(covariance: Floats) -> tuple[float, ...]:
        part = covariance[np.ix_(columns, columns)]
        correlations = part / np.sqrt(np.outer(part.diagonal(), part.diagonal()))
        return tuple((np.nan_to_num(correlations[np.tri(len(part), k=-1, dtype=bool)]).round(2) + 0.0).tolist())

    return CorrelationExcerpt(tuple(chosen), below_diagonal(observed), below_diagonal(implied))


def row_excerpts(result: GraphResult, sample: Sample) -> tuple[RowExcerpt, ...]:
    timed = result.preparation is not None and "time" in result.preparation.roles.values()
    shown = [
        node
        for node in result.hidden
        if node.values is not None and len(node.children) > 1 and (node.classes or timed or node.memory is not None)
    ]
    return tuple(_excerpts(shown[:_MOST_EXCERPTS], result.variables, sample))


def _overlap(table: Floats, pair: tuple[int, int]) -> float:
    """Wilks's lambda: how much of two columns' spread is left within the classes of column 0."""
    values = table[:, pair]
    complete = np.isfinite(values).all(axis=1)
    values, classes = values[complete], table[complete, 0]
    if len(values) < 3:
        return np.inf
    within = np.vstack([(own := values[classes == level]) - own.mean(axis=0) for level in np.unique(classes)])
    within, total = (np.linalg.det(part.T @ part) for part in (within, values - values.mean(axis=0)))
    return round(within / total, 9) if total > 0 else np.inf


def _excerpts(nodes: list[Hidden], variables: tuple[str, ...], sample: Sample) -> Iterator[RowExcerpt]:
    for node in nodes:
        children = strongest_children(node)[: _CHILDREN_COMPARED if node.classes else _CHILDREN_OF_A_DRIVER]
        table = np.column_stack([np.asarray(node.values), sample.values[:, list(map(variables.index, children))]])
        table = table.round(2) + 0.0
        if node.classes:
            pair = min(combinations(range(1, len(children) + 1), 2), key=partial(_overlap, table))
            children, table = [children[column - 1] for column in pair], table[:, [0, *pair]]
            table = table[np.isfinite(table).all(axis=1)]
            table = table[np.lexsort(table.T[::-1])]  # so that the order of the table does not show
            table = table[np.linspace(0, len(table) - 1, min(len(table), _MOST_ROWS)).astype(int)]
        else:
            run = slice(None) if sample.groups is None else sample.groups == np.bincount(sample.groups).argmax()
            table = table[run][:_MOST_STEPS]
        rows = tuple(map(tuple, np.where(np.isfinite(table), table, np.array(None)).tolist()))
        yield RowExcerpt(node.name, "classes" if node.classes else "course", tuple(children), rows)
