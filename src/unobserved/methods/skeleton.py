"""The order-independent PC skeleton: the pairs that no set of neighbours makes independent."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral, Real
from statistics import NormalDist

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.core.controls import Controls
from unobserved.core.errors import InputError
from unobserved.core.threads import map_threads
from unobserved.methods.edges import Edges
from unobserved.methods.meek import cells
from unobserved.methods.separation import LINKED, Levels, Tests, separate
from unobserved.stats.correlation import Correlations

ALPHA = 0.01
MAX_DEPTH = 12
_COLUMN_TESTS, _TABLE_TESTS = 1_000_000, 1_000_000_000  # the default budget for each size of set
_CALL_TESTS = 20_000_000  # a fraction of a second, during which Ctrl-C and the deadline wait
_THREAD_TESTS = 300_000  # less is not worth starting a thread for
_KEPT_LINKS = 50
_BLOCK_CELLS = 1 << 18


@dataclass(frozen=True)
class Skeleton:
    """The edges, and how they were found."""

    edges: Edges
    tests: Tests
    settings: dict[str, float | int]
    notes: tuple[str, ...]
    partial: bool


def check_range(name: str, value: object, low: float, high: float = math.inf, *, whole: bool = False) -> None:
    """Refuse a threshold that is not a number from `low` to `high`."""
    if not isinstance(value, Integral if whole else Real) or not low <= float(value) <= high:  # type: ignore[arg-type]
        span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a {'whole ' * whole}number {span}, not {value!r}.")


def find_skeleton(
    correlations: Correlations,
    controls: Controls,
    alpha: float = ALPHA,
    max_depth: int = MAX_DEPTH,
    max_tests: int | None = None,
) -> Skeleton:
    """Remove edges by conditioning sets of growing size.

    Required edges are tested but stay. Forbidden ones are tested like any other, since they may be confounded.
    """
    columns = len(correlations.matrix)
    max_tests = min(_COLUMN_TESTS, _TABLE_TESTS // columns) if max_tests is None else max_tests
    check_range("alpha", alpha, 1e-300, 0.999)
    check_range("max_depth", max_depth, 0, 100, whole=True)
    check_range("max_tests", max_tests, 1, whole=True)
    tests = _tests(correlations, alpha, max_tests)
    levels = _screen(tests)
    required = np.zeros((0, 0), bool) if controls.constraints is None else controls.constraints.required
    tails, heads = cells(required)
    doubted = np.zeros(len(tails), bool)
    bounded = partial = False
    degrees = _degrees(levels)
    for size in range(max_depth + 1):
        if size and degrees.max() <= size:
            break
        if size or not correlations.plain or tests.rows * tests.kept < 4:
            cut, partial = _separate_all(tests, levels, degrees, size, controls)
            bounded |= cut
        doubted |= levels[tails, heads] != LINKED
        levels[tails, heads] = levels[heads, tails] = LINKED
        degrees = _degrees(levels)
        if partial:
            break

    notes = _notes(correlations)
    if partial:
        notes.append(f"Time ran out while sets of {size} were tried, so some edges may be indirect.")
    elif degrees.max() > max_depth + 1:
        notes.append(f"Sets of more than {max_depth} columns were not tried (max_depth), so edges may be indirect.")
    if bounded:
        notes.append(
            f"Where a column had too many neighbours for {max_tests:,} tests at one size of set (max_tests), only"
            " those most correlated with it were conditioned on, so some of its edges may be indirect."
        )
    if degrees.mean() > 2 * _KEPT_LINKS:
        _keep_strongest(levels, tests.matrix)
        levels[tails, heads] = levels[heads, tails] = LINKED
        notes.append(f"The graph is dense: only the {_KEPT_LINKS} strongest edges of each column are reported.")
    first, second = cells(levels == LINKED)
    first, second = first[first < second], second[first < second]
    doubts = np.minimum(tails, heads)[doubted] * columns + np.maximum(tails, heads)[doubted]
    settings = {"alpha": float(alpha), "max_depth": int(max_depth), "max_tests": int(max_tests)}
    edges = Edges.under(controls.constraints, first, second, np.isin(first * columns + second, doubts))
    return Skeleton(edges, tests, settings, tuple(notes), partial)


def in_short_calls[Outcome](
    call: Callable[[int, int], Outcome], work: Floats, stage: str, controls: Controls, *, stoppable: bool = True
) -> tuple[list[Outcome], bool]:
    """`call(start, stop)` over runs of items that need `work` tests each, on threads. Also, whether time ran out."""
    done = np.cumsum(work + 1)
    total = work.sum() + len(work)
    calls = math.ceil(max(total / _CALL_TESTS, min(total / _THREAD_TESTS, 2 * controls.workers), 1))
    borders = sorted({0, *np.searchsorted(done, total * np.arange(1, calls) / calls).tolist(), len(work)})
    runs = list(pairwise(borders))
    outcomes: list[Outcome] = []
    for start in range(0, len(runs), 2 * controls.workers):
        if stoppable and controls.out_of_time():
            return outcomes, True
        wave = runs[start : start + 2 * controls.workers]
        outcomes += map_threads(lambda run: call(*run), wave, min(controls.workers, len(wave)))
        controls.progress(stage, wave[-1][1], len(work))
    return outcomes, False


def _separate_all(tests: Tests, levels: Levels, degrees: Ints, size: int, controls: Controls) -> tuple[bool, bool]:
    subsets = np.prod([np.maximum(degrees - k, 0) / (k + 1) for k in range(size)], axis=0)
    work = np.minimum(subsets * degrees, tests.budget) + (size + 20) * degrees + len(levels) / 4
    outcomes, late = in_short_calls(
        lambda start, stop: separate(tests, levels, degrees, start, stop, size),
        work.astype(float, copy=False),
        f"Testing sets of {size}",
        controls,
        stoppable=size > 0,
    )
    return any(outcomes), late


def _tests(correlations: Correlations, alpha: float, max_tests: int) -> Tests:
    rows, counts = correlations.rows, correlations.counts
    return Tests(
        np.ascontiguousarray(correlations.matrix),
        np.zeros((0, 0), np.int32) if counts is None else counts,
        correlations.autocorrelation,
        np.ones(len(correlations.matrix)) if counts is None else counts.diagonal() / rows,
        float(rows),
        (rows - correlations.dof_used) / rows,
        -NormalDist().inv_cdf(alpha / 2),
        float(max_tests),
    )


def _blocks(columns: int) -> list[slice]:
    step = max(_BLOCK_CELLS // columns, 1)
    return [slice(start, start + step) for start in range(0, columns, step)]


def _screen(tests: Tests) -> Levels:
    """Link the pairs that would be correlated if every row counted in full."""
    bound = math.tanh(tests.critical / math.sqrt(max(tests.rows * tests.kept - 3, 1)))
    levels = np.empty(tests.matrix.shape, np.uint8)
    for block in _blocks(len(levels)):
        np.multiply(np.abs(tests.matrix[block]) > bound, np.uint8(LINKED), out=levels[block])
    np.fill_diagonal(levels, 0)
    return levels


def _degrees(levels: Levels) -> Ints:
    counts = (np.bitwise_count(np.packbits(levels[block] == LINKED, axis=1)) for block in _blocks(len(levels)))
    return np.concatenate([count.sum(axis=1, dtype=np.int64) for count in counts])


def _keep_strongest(levels: Levels, matrix: Floats) -> None:
    """Unlink the pairs that are not among the strongest of either end."""
    floors = np.empty(len(levels))
    for block in _blocks(len(levels)):
        strengths = np.abs(matrix[block]) * (levels[block] == LINKED)
        floors[block] = np.partition(strengths, -_KEPT_LINKS, axis=1)[:, -_KEPT_LINKS] * (1 - 1e-12)
    for block in _blocks(len(levels)):
        levels[block] *= np.abs(matrix[block]) >= np.minimum(floors[block, None], floors)


def _notes(correlations: Correlations) -> list[str]:
    notes = []
    if correlations.counts is not None:
        notes.append("Each pair is judged on the rows in which both have a value.")
        if correlations.counts.min() < 4:
            notes.append("Some pairs share almost no rows. They cannot be tested, and have no edge for that reason.")
    if correlations.autocorrelated:
        notes.append("Neighbouring rows resemble each other, so the tests count fewer independent rows.")
    if len(correlations.matrix) > correlations.rows:
        notes.append("There are more columns than rows: weak edges are missed, and some edges are there by chance.")
    return notes
