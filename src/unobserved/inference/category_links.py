"""The links of a category that was regressed out: one to each column whose own equation it shifts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.methods.pair.calibration import calibrated
from unobserved.methods.pair.cues import measure_cues
from unobserved.methods.search.confidence import DRAWN, KNOWN, LEVELS, probability
from unobserved.methods.search.settings import SUREST, TOLERANCE
from unobserved.prepare import Prepared
from unobserved.prepare.knowledge import as_knowledge
from unobserved.prepare.regression import codes_of
from unobserved.results.findings import Edge
from unobserved.results.graph import GraphResult
from unobserved.stats.contrasts import contrasts_of, equivalent_chi_square
from unobserved.stats.correlation import correlate

_CUED_ROWS = 1000
_OPEN = "The category was taken for a cause, but the data do not rule out that it is an effect."
_TWO = "Nothing tells which of two categories comes first."


def with_categories(result: GraphResult, prepared: Prepared) -> GraphResult:
    """The result with those categories among its variables, and their links among its edges."""
    if not prepared.removed:
        return result
    names = (*result.variables, *prepared.removed)
    scores = np.column_stack([own.scores for own in prepared.removed.values()])
    scores = np.nan_to_num((scores - np.nanmean(scores, axis=0)) / (np.nanstd(scores, axis=0) + 1e-12))
    values = np.asfortranarray(np.hstack([prepared.sample.values, scores]))
    correlations = correlate(replace(prepared.sample, values=values, census=None, unadjusted=None))
    rows = 1 / (1 / np.maximum(correlations.effective_rows(), 1) + TOLERANCE**2)
    known = as_knowledge(result.knowledge or {}).constraints(names, None)
    bar = max(np.log(np.median(rows)), 5) + 2 * np.log(max(len(names) / 3, 2))
    edges = []
    for source, target, strength, chi_square in _candidates(result, prepared, correlations.matrix, rows):
        there, back = (source, target), (target, source)
        if known.required[back] or (known.forbidden[there] and not known.forbidden[back]):
            there, back = back, there
        if known.unlinked[there] or not (chi_square > bar or known.required[there]):
            continue
        if known.required[there] or known.forbidden[back]:
            confidence, reason = 1.0, KNOWN
        elif target >= len(result.variables):
            confidence, reason = 0.5, _TWO
        else:
            own = prepared.removed[names[source]]
            confidence = _confidence(own.scores, own.recorded[:, target])
            reason = f"Rests on {LEVELS}." if confidence >= DRAWN else _OPEN
        ends = names[there[0]], names[there[1]]
        if confidence < DRAWN and ends[1] < ends[0]:
            ends, confidence = ends[::-1], round(1 - confidence, 3)
        edge = Edge(*ends, reason not in (_OPEN, _TWO), strength, bool(chi_square <= bar))
        edges.append(edge._replace(confidence=confidence, reason=reason))
    return replace(result, variables=names, edges=(*result.edges, *edges))


def _candidates(
    result: GraphResult, prepared: Prepared, matrix: Floats, rows: Floats
) -> Iterator[tuple[int, int, float, float]]:
    """Each category and possible neighbour by number, with a correlation ratio and a chi-square of one degree."""
    position, count = {name: k for k, name in enumerate(result.variables)}, len(result.variables)
    sure, possible = ([set[int]() for _ in position] for _ in range(2))
    for edge in result.edges:
        source, target = position[edge.source], position[edge.target]
        (sure if edge.directed else possible)[target].add(source)
        possible[source].update([] if edge.directed else [target])
    for target in range(count):
        # A link must be needed whichever way the undirected edges point.
        choices = {
            frozenset(sure[target] | some) for some in (set(), possible[target], *({one} for one in possible[target]))
        }
        for source, own in enumerate(prepared.removed.values(), count):
            size, ratio = min(_direct_shift(own.shifts, matrix, target, sorted(parents)) for parents in choices)
            yield (
                source,
                target,
                ratio,
                float(equivalent_chi_square(rows[source, target] * size, max(len(own.shifts), 1))),
            )
    contrasts = [contrasts_of(codes_of(own.scores)) for own in prepared.removed.values()]
    for (source, one), (target, other) in combinations(enumerate(contrasts, count), 2):
        shared = one.T @ other / len(one)
        size, terms = (shared**2).sum(), max(shared.size, 1)
        cramer = float(np.sqrt(size / max(min(shared.shape), 1)))
        yield source, target, cramer, float(equivalent_chi_square(rows[source, target] * size, terms))


def _direct_shift(shifts: Floats, matrix: Floats, target: int, parents: list[int]) -> tuple[float, float]:
    """What a column's parents do not pass on of its differences between levels: chi-square a row, and its size."""
    inverse, passed = np.linalg.pinv(matrix[np.ix_(parents, parents)]), shifts[:, parents]
    slopes = inverse @ matrix[parents, target]
    noise, direct = max(float(1 - slopes @ matrix[parents, target]), 1e-6), shifts[:, target] - passed @ slopes
    spread = noise * (np.eye(len(shifts)) + passed @ inverse @ passed.T)
    ratio = np.sqrt(direct @ direct / (1 + shifts[:, target] @ shifts[:, target]))
    return float(direct @ np.linalg.solve(spread, direct)), float(ratio)


def _confidence(scores: Floats, values: Floats) -> float:
    """By the cues of `direction`. The graph was found with the category first, so the reverse is never drawn."""
    pair = np.column_stack([scores, values])
    pair = pair[~np.isnan(pair).any(axis=1)].round(9)
    pair = pair[np.lexsort(pair.T)][:: -(-len(pair) // _CUED_ROWS)]
    log_odds = sum(calibrated({}, measure_cues(*pair.T), 1.0).values())
    return round(float(np.clip(probability(np.array(log_odds)), 0.5, SUREST)), 3)
