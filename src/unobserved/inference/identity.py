"""What could a hidden variable be? Outside columns, ranked by how well they do its job."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from unobserved.core.arguments import check_flag
from unobserved.core.arrays import Floats
from unobserved.core.errors import InputError
from unobserved.core.sample import Sample
from unobserved.core.wording import listing
from unobserved.inference.explaining_away import Dependence, Siblings, dependence_given, level_terms
from unobserved.inference.follow_up import prepare_for
from unobserved.inference.outside import Outside, read_outside
from unobserved.inference.series.siblings import aligned_siblings
from unobserved.inference.source import caveats, check_same_rows
from unobserved.results.answer import Answer
from unobserved.results.covariates import within_categories
from unobserved.results.diagram import established
from unobserved.results.excerpts import strongest_children
from unobserved.results.findings import Hidden
from unobserved.results.graph import GraphResult, check_graph
from unobserved.results.lags import is_lagged
from unobserved.results.names import known
from unobserved.results.specification import parent_lists
from unobserved.results.summary import counted, series
from unobserved.stats.autocorrelation import autocorrelation_of

_MOST_CHILDREN = 20  # the strongest say all there is to say
_LEVEL = 0.01
_MUCH = 0.5  # of the dependence
_SHOWN = 5


def identify(
    result: GraphResult,
    table: Any,
    among: Any = None,
    *,
    hidden: str | Iterable[str] | None = None,
    transpose_among: bool = False,
    **options: Any,
) -> Answer:
    """Rank outside columns as the possible identity of each hidden variable.

    A true match explains away the dependence among the children. A mere correlate, or another child, does not.

    Parameters
    ----------
    result : GraphResult
    table : data frame, array or path
        The data that `result` came from.
    among : data frame, array, path or list of column names, optional
        The outside columns, numeric or categorical. They are joined like a sample sheet: by ID, row label or
        position. By default, every column of the table and its sample sheet that the search left out.
    hidden : str or list of str, optional
        The hidden variables or candidates to identify. By default all that are common causes.
    transpose_among : bool
        `among` has one column a row, as an expression matrix has.
    **options
        The options about the table that `discover` was given, such as `group` and `exclude`.

    Returns
    -------
    Answer
        Its table has a row for each `hidden` variable and `column`, best first: its `rank`, the share of the
        dependence `explained`, the `p_value` of what is left, the `correlation` with the estimated values, and a
        `verdict` of "fits", "partly", "no" or "untestable".
    """
    check_graph(result)
    result = within_categories(result)
    check_flag("transpose_among", transpose_among)
    if transpose_among and among is None:
        raise InputError("transpose_among applies to the table given as among, and there is none.")
    if result.preparation and result.preparation.settings.get("observations"):
        raise InputError("identify compares columns row by row, and this result came from a matrix, which has no rows.")
    prepared = prepare_for(result, table, options)
    check_same_rows(result, prepared)
    nodes = _chosen(result, hidden)
    if not nodes:
        return Answer((*caveats(result), "The result has no hidden common cause to identify."), pd.DataFrame(), ())
    outside = read_outside(prepared, table, among, transpose_among, options)
    if not outside.columns:
        reasons = listing([f"{name} ({reason})" for name, reason in outside.skipped.items()], 3)
        raise InputError(
            f"There is no usable outside column{': ' + reasons if reasons else ''}. Give some with --among."
        )

    parents = parent_lists(result)
    families = [
        aligned_siblings(result, node, prepared.sample)
        if is_lagged(result)
        else _siblings(result, node, parents, prepared.sample)
        for node in nodes
    ]
    floors = [_within_classes(node, family) for node, family in zip(nodes, families, strict=True)]
    batches = [
        (names, [dependence_given(family, terms).beyond(floor) for family, floor in zip(families, floors, strict=True)])
        for names, terms in outside.batches()
    ]
    names = [name for batch, _ in batches for name in batch]
    rankings = [
        _ranking(node, names, [found[number] for _, found in batches], outside) for number, node in enumerate(nodes)
    ]
    sentences = [_conclusion(node, ranking) for node, ranking in zip(nodes, rankings, strict=True)]
    if unusable := [f"{name} ({why})" for name, why in outside.skipped.items() if name not in result.variables]:
        sentences.append(f"Not ranked: {listing(unusable, 5)}.")
    whole = pd.concat(rankings, ignore_index=True)
    return Answer((*caveats(result), *sentences), whole, tuple(np.flatnonzero(whole["rank"] <= _SHOWN).tolist()))


def _chosen(result: GraphResult, wanted: str | Iterable[str] | None) -> list[Hidden]:
    nodes = (_through_facets(result, node) for node in result.hidden + result.candidates)
    causes = {node.name: node for node in nodes if len(node.children) > 1}
    if wanted is None:
        return list(causes.values())
    return [
        causes[known(name, causes, "hidden common cause")] for name in ([wanted] if isinstance(wanted, str) else wanted)
    ]


def _through_facets(result: GraphResult, node: Hidden) -> Hidden:
    """A factor of factors with the best indicators of each facet as its children. It alone ties those together."""
    names = {link.target for link in result.hidden_links if link.directed and link.source == node.name}
    facets = [facet for facet in established(result) if facet.name in names]
    if node.children or len(facets) < 2:
        return node
    loadings: dict[str, float] = {}
    for facet in facets:
        own = dict(zip(facet.children, facet.loadings, strict=True))
        loadings |= {child: own[child] for child in strongest_children(facet)[: max(_MOST_CHILDREN // len(facets), 1)]}
    return replace(node, children=tuple(sorted(loadings)), loadings=tuple(map(loadings.__getitem__, sorted(loadings))))


def _siblings(result: GraphResult, node: Hidden, parents: dict[str, list[str]], sample: Sample) -> Siblings:
    position = {name: column for column, name in enumerate(result.variables)}
    replaced = set(map(frozenset, node.replaces))
    own = {
        child: [name for name in parents[child] if name in position and frozenset((name, child)) not in replaced]
        for child in node.children
    }
    children: list[str] = []
    complete = np.ones(len(sample.values), bool)
    for child in strongest_children(node):
        present = complete & ~np.isnan(sample.values[:, [position[name] for name in (child, *own[child])]]).any(axis=1)
        if len(children) < 2 or (len(children) < _MOST_CHILDREN and present.mean() > 0.25):
            children.append(child)
            complete = present

    columns = list(dict.fromkeys([*children, *(name for child in children for name in own[child])]))
    values = sample.values[:, [position[name] for name in columns]]
    autocorrelation = autocorrelation_of(replace(sample, values=values[:, : len(children)]))
    effective_share = min(1 - sample.dof_used / len(values), 1 / (1 + (autocorrelation**2).sum(axis=1).mean()))
    values = values[complete]

    # Another hidden cause keeps its children dependent whatever this one is. Leave such pairs out or, if it is
    # behind them all, hold its estimate fixed: it then has enough children for that to be a good one.
    others = [other for other in established(result) if other.name != node.name and other.role == "confounder"]
    unlinked = _pairs(children, [{child, parent} for child in children for parent in own[child]])
    separate = sorted(set(unlinked) & set(_pairs(children, [set(other.children) for other in others])))
    wider = (
        []
        if separate
        else [
            other.values[complete]
            for other in others
            if other.values is not None and set(children) < set(other.children)
        ]
    )
    fixed = list(range(len(columns), len(columns) + len(wider)))
    first, second = np.array(separate or unlinked or _pairs(children, [])).T
    return Siblings(
        np.flatnonzero(complete),
        np.column_stack([values, *map(np.nan_to_num, wider)]),
        [[*map(columns.index, own[child]), *fixed] for child in children],
        (first, second),
        effective_share,
    )


def _within_classes(node: Hidden, family: Siblings) -> Floats | float:
    """The dependence that a grouping leaves among its children. Its true identity would leave that too."""
    if not node.classes or node.values is None:
        return 0.0
    return np.nan_to_num(dependence_given(family, level_terms(np.nan_to_num(node.values).astype(int) - 1)).after)


def _pairs(children: list[str], joined: list[set[str]]) -> list[tuple[int, int]]:
    """The positions of the children that are together in none of the `joined` sets."""
    return [
        (first, second)
        for first, second in combinations(range(len(children)), 2)
        if not any({children[first], children[second]} <= group for group in joined)
    ]


def _ranking(node: Hidden, names: list[str], parts: Sequence[Dependence], outside: Outside) -> pd.DataFrame:
    rows, before, after = (
        np.concatenate([getattr(part, field) for part in parts]) for field in ("rows", "before", "after")
    )
    rows = np.where(rows >= 5, rows, np.nan)
    p_before, p_after = (
        chdtrc(pairs.shape[1], rows * (np.arctanh(pairs.clip(-0.999999, 0.999999)) ** 2).sum(axis=1))
        for pairs in (before, after)
    )
    # Sizes are averaged, not squared, so that one direct link which the graph missed cannot decide the ranking.
    before, after = np.maximum(abs(before).mean(axis=1), 1e-12), abs(after).mean(axis=1)
    explained = np.where(np.isnan(rows), np.nan, 1 - after / before)
    # A column with few rows can remove a dependence by chance, so the ranking adds a margin of sampling error.
    assured = np.nan_to_num(1 - np.hypot(after, 2 / np.sqrt(rows)) / before, nan=-1e100)
    testable = (p_before < _LEVEL) & ~np.isnan(explained)
    verdicts = np.select([~testable, explained < _MUCH, p_after < _LEVEL], ["untestable", "no", "partly"], "fits")
    ranking = pd.DataFrame(
        {
            "hidden": node.name,
            "rank": 0,
            "column": names,
            "explained": explained,
            "p_value": p_after,
            "correlation": [_correlation(node.values, outside, name) for name in names],
            "verdict": verdicts,
        }
    )
    ranking = ranking.iloc[np.lexsort((np.array(names), -assured.round(10)))]
    return ranking.assign(rank=np.arange(len(names)) + 1)


def _correlation(estimate: Floats | None, outside: Outside, name: str) -> float:
    column = outside.columns[name]
    if estimate is None or (len(column.levels) > 2 and column.kind == "label"):
        return np.nan
    left, right, both = estimate, column.values, ~np.isnan(estimate + column.values)
    if np.count_nonzero(both) < 3:
        return np.nan
    if not both.all():
        left, right = left[both], right[both]
    left, right = left - left.mean(), right - right.mean()
    return float(left @ right / (np.sqrt((left @ left) * (right @ right)) or np.nan))


def _conclusion(node: Hidden, ranking: pd.DataFrame) -> str:
    children, best = series(node.children, 5), ranking.iloc[0]
    fitting = ranking.column[ranking.verdict == "fits"].tolist()
    if len(fitting) > 1:
        rivals = series(fitting, 5)
        return (
            f"{node.name}: the data cannot choose among {rivals}. Each explains away the dependence among {children}."
        )
    if fitting:
        caveat = " With only two children, a close copy of either would do that too." if len(node.children) == 2 else ""
        return f"{node.name} could be {fitting[0]}, which explains away the dependence among {children}.{caveat}"
    if (ranking.verdict == "untestable").all():
        return f"{node.name}: cannot tell. In the rows that the columns have, {children} are not clearly dependent."
    text = f"{node.name}: none of {counted(len(ranking), 'column')} explains away the dependence among {children}."
    if best.verdict == "partly":
        text += (
            f" {best.column} comes closest, at {best.explained:.0%}: it may be a noisy measure of {node.name},"
            " or another of its effects."
        )
    return text
