"""How often each finding comes back when the method sees only a random half of the data.

A half drawn without replacement strays from the full sample as far as a classical bootstrap sample does. But it has
no repeated rows, which a method would take for real evidence, and its rows stay in order, so that autocorrelation
still shows. The price is half the power: a true but faint finding has a low stability.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from unobserved.core.arrays import Ints
from unobserved.core.controls import Controls
from unobserved.core.errors import InputError
from unobserved.core.sample import Sample
from unobserved.core.structure import Structure
from unobserved.inference.matching import Family, match
from unobserved.inference.reruns import run_all
from unobserved.inference.source import as_searched
from unobserved.methods.registry import graph_method
from unobserved.results.findings import Edge, Hidden, Resampling
from unobserved.results.graph import GraphResult
from unobserved.results.labelling import label
from unobserved.stats.autocorrelation import autocorrelation_of

_FEWEST_ROWS = 20
_FEWEST_UNITS = 8  # which can be halved in 70 ways
_BLOCK_LENGTH = 10  # in autocorrelation times


@dataclass(frozen=True)
class Units:
    """The stretches of rows that are kept or dropped whole."""

    name: str
    of_row: Ints  # counted from 0


def with_stability(
    result: GraphResult,
    sample: Sample,
    method: str,
    controls: Controls,
    thresholds: Mapping[str, Any],
    resamples: int,
    client: Any = None,
) -> GraphResult:
    """The result with a stability on each link, arrow and hidden variable.

    Each resample has its own seed, so the answer is the same at any worker count, and on a Dask `client`.
    """
    if len(sample.values) < _FEWEST_ROWS:
        raise InputError(f"bootstrap needs at least {_FEWEST_ROWS} rows, and this table has {len(sample.values)}.")
    sample = as_searched(sample, result)
    units = choose_units(sample)
    rerun = partial(_rerun, sample, units, method, dict(thresholds))
    tally, refusals, finished = Counter[tuple](), [], 0
    for outcome in run_all(rerun, range(resamples), "Resampling", controls, client):
        if isinstance(outcome, InputError):
            refusals.append(outcome)
        else:
            tally.update(_repeated(result, label(outcome, result.variables)))
            finished += 1
    if refusals:
        note = f"The method refused {len(refusals)} of {resamples} half samples: {refusals[0]}"
        result = replace(result, notes=(*result.notes, note))
    if finished + len(refusals) < resamples:
        note = f"Time ran out after {finished} of {resamples} resamples."
        result = replace(result, partial=True, notes=(*result.notes, note))
    if not finished:
        return result
    return _annotated(result, {key: count / finished for key, count in tally.items()}, Resampling(finished, units.name))


def choose_units(sample: Sample) -> Units:
    """Groups if there are enough and none dominates; else blocks if rows resemble their neighbours; else rows."""
    rows = len(sample.values)
    if sample.groups is not None:
        sizes = np.bincount(sample.groups)
        if len(sizes) >= _FEWEST_UNITS and sizes.max() <= rows / 4:
            return Units("groups", sample.groups)
    autocorrelation = autocorrelation_of(sample)
    lags = (sample.timing and sample.timing.longest) or 0
    if not (autocorrelation.size or lags):
        return Units("rows", np.arange(rows))
    autocorrelation_time = 1 + (autocorrelation**2).sum(axis=1).max() + lags
    length = min(math.ceil(_BLOCK_LENGTH * autocorrelation_time), rows // (_FEWEST_UNITS + 2))
    return Units(f"blocks of {length} consecutive rows", np.arange(rows) // length)


def half_sample(sample: Sample, units: Units, seed: int, number: int) -> Sample:
    """Resamples 0 and 1 are the two halves of one split, and so on, which uses every row equally."""
    rng = np.random.default_rng([seed, number // 2])
    count = units.of_row[-1] + 1
    kept = np.flatnonzero((rng.permutation(count) % 2 == number % 2)[units.of_row])
    values = np.asfortranarray(sample.values[kept])
    gaps = np.isnan(values)
    # A rare flag can be constant in a half. As pure noise it is linked to nothing, which is what that half shows.
    for column in np.flatnonzero(~(np.fmax.reduce(values) - np.fmin.reduce(values) > 1e-12)):
        values[:, column], gaps[:, column] = np.random.default_rng([seed, number]).normal(size=len(kept)), False
    present = ~gaps if gaps.any() else True
    values -= values.mean(axis=0, where=present)
    values /= np.sqrt((values**2).mean(axis=0, where=present))
    groups = None if sample.groups is None else np.unique(sample.groups[kept], return_inverse=True)[1]
    timing = sample.timing and sample.timing.of_rows(kept, _apart(sample.timing.steps, kept, sample.groups))
    unadjusted = None if sample.unadjusted is None else sample.unadjusted[kept]
    dof_used = math.ceil(sample.dof_used / 2)
    return replace(
        sample, values=values, groups=groups, timing=timing, dof_used=dof_used, census=None, unadjusted=unadjusted
    )


def _apart(steps: Ints, kept: Ints, groups: Ints | None) -> Ints:
    """The steps of the kept rows, with a long hole wherever some were dropped, so that no lag reaches across."""
    holes = np.diff(kept, prepend=kept[0]) > 1
    if groups is not None:
        holes &= np.diff(groups[kept], prepend=-1) == 0
    return steps[kept] + len(steps) * np.cumsum(holes)


def _rerun(
    sample: Sample, units: Units, method: str, thresholds: dict[str, Any], number: int, controls: Controls
) -> Structure | InputError | None:
    """A refusal is returned, not raised: it must not cost the user the result from the whole table."""
    half = half_sample(sample, units, controls.seed, number)
    try:
        found = graph_method(method)(half, controls, **thresholds)
    except InputError as refusal:
        return refusal
    return None if found.partial else replace(found, stages={})


def _repeated(result: GraphResult, rerun: GraphResult) -> list[tuple]:
    """A key for each finding of `rerun`, with its hidden variables under their names in `result`."""
    # A claim must come back as a claim. A candidate may come back as either.
    found = _counterparts(result, result.hidden, rerun, rerun.hidden)
    names = {other.name: name for name, other in found.items()}
    found |= _counterparts(
        result, result.candidates, rerun, [node for node in rerun.hidden + rerun.candidates if node.name not in names]
    )
    keys: list[tuple] = [("node", name) for name in found]
    keys += [("child", name, child) for name, other in found.items() for child in other.children]
    hidden_links = [
        edge._replace(source=names[edge.source], target=names[edge.target])
        for edge in rerun.hidden_links
        if edge.source in names and edge.target in names
    ]
    keys += [("lagged", *edge[:3]) for edge in rerun.lagged_edges]
    for edge in (*rerun.edges, *hidden_links):
        keys.append(("link", frozenset(edge[:2])))
        if edge.directed:
            keys.append(("arrow", *edge[:2]))
    return keys


def _counterparts(
    result: GraphResult, nodes: Sequence[Hidden], rerun: GraphResult, others: Sequence[Hidden]
) -> dict[str, Hidden]:
    pairs = match([Family.of(node, result) for node in nodes], [Family.of(node, rerun) for node in others])
    return {nodes[mine].name: others[theirs] for mine, theirs in pairs.items()}


def _annotated(result: GraphResult, shares: Mapping[tuple, float], resampling: Resampling) -> GraphResult:
    def links(edges: Iterable[Edge]) -> tuple[Edge, ...]:
        return tuple(
            edge._replace(
                stability=shares.get(("link", frozenset(edge[:2])), 0.0),
                direction_stability=shares.get(("arrow", *edge[:2]), 0.0) if edge.directed else None,
            )
            for edge in edges
        )

    def nodes(hidden: Iterable[Hidden]) -> tuple[Hidden, ...]:
        return tuple(
            replace(
                node,
                stability=shares.get(("node", node.name), 0.0),
                child_stability=tuple(shares.get(("child", node.name, child), 0.0) for child in node.children),
            )
            for node in hidden
        )

    return replace(
        result,
        edges=links(result.edges),
        lagged_edges=tuple(
            edge._replace(stability=shares.get(("lagged", *edge[:3]), 0.0)) for edge in result.lagged_edges
        ),
        hidden_links=links(result.hidden_links),
        hidden=nodes(result.hidden),
        candidates=nodes(result.candidates),
        resampling=resampling,
    )
