"""The sample as the search reads it: in an order of its own, no longer than is useful, and free of gross errors."""

from dataclasses import dataclass

import numpy as np

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.core.sample import Sample
from unobserved.methods.search import censoring, outliers
from unobserved.methods.search.shape import MEASUREMENT_ERROR

_COARSE = 0.08  # the chance that two values of a column are equal, above which it has no usable shape
_GLANCE = 1000  # rows from which a column's spread and ties are judged
_MOST_CELLS = 20_000_000
_ALWAYS_READ = 4000


@dataclass(frozen=True)
class Columns:
    values: Floats  # (columns, rows), standardized
    source: Ints  # the sample's column for each of these
    rows: Ints  # and its rows
    sample: Sample  # the same values, with their groups
    ties: Floats  # the chance that two values of a column are equal
    few_levels: Flags
    counting_error: Floats  # see `Sample`; 0 for other columns
    coarse: Flags  # has no usable shape
    censored: int  # columns with a floor or a ceiling
    repaired: int  # cells


def useful_rows(columns: int, tolerance: float) -> int:
    """The rows beyond which sampling error is under a quarter of the tolerance, or memory runs short."""
    return int(max(min(16 / max(tolerance, 1e-6) ** 2, _MOST_CELLS / columns), _ALWAYS_READ))


def read_columns(sample: Sample, tolerance: float, seed: int, repair: bool = True) -> Columns:
    """Without `repair`, gross errors, floors and ceilings stay."""
    most = useful_rows(sample.values.shape[1], tolerance)
    rows = _canonical_rows(sample.values) if sample.independent else np.arange(len(sample.values))
    if len(rows) > most:
        rows = rows[np.sort(np.random.default_rng(seed).choice(len(rows), most, replace=False))]
    ungrouped = sample.groups is None or sample.independent
    groups = None if sample.groups is None or ungrouped else np.unique(sample.groups[rows], return_inverse=True)[1]
    values = sample.values.T.take(rows, axis=1)
    glance = _glance(values)
    source = _canonical_order(values.T, glance)
    values, glance = values[source], glance[source]
    recorded = values if sample.unadjusted is None else sample.unadjusted.T[source].take(rows, axis=1)
    ties, piled = _read_ties(recorded, glance if recorded is values else _glance(recorded), repair)
    few_levels = ties > _COARSE
    stuck = [column for column, _ in piled if not censoring.is_redrawable(values[column], recorded[column])]
    piled = {key: own for key, own in piled.items() if key[0] not in stuck}
    repaired = outliers.repair(values, glance, few_levels) if repair else 0
    if piled:
        censoring.redraw(values, piled)
    # Centring groups of two or three mixes each row's noise with its mates', and leaves no shape to read.
    coarse = few_levels | (sample.dof_used > len(sample.values) / 4)
    counting = np.array([sample.counting_error.get(column, 0.0) for column in source.tolist()])
    coarse[stuck] = coarse[counting > MEASUREMENT_ERROR] = True
    if repaired or piled or len(sample.values) > most:
        standardize(values)
    dof_used = round(sample.dof_used * len(rows) / len(sample.values))
    read = Sample(values.T, groups, dof_used, independent=sample.independent)
    censored = len({column for column, _ in piled})
    return Columns(values, source, rows, read, ties, few_levels, counting, coarse, censored, repaired)


def _glance(values: Floats) -> Floats:
    return np.sort(values[:, :: max(values.shape[1] // _GLANCE, 1)], axis=1)


def _read_ties(recorded: Floats, glance: Floats, with_piles: bool) -> tuple[Floats, censoring.Piles]:
    """The chance of a tie in each column, apart from its piles at a floor or a ceiling."""
    seen = np.count_nonzero(glance == glance, axis=1)
    ties, piled = np.zeros(len(glance)), censoring.Piles()
    for column in np.flatnonzero((glance[:, 1:] == glance[:, :-1]).any(axis=1)).tolist():
        counts = np.unique(glance[column, : seen[column]], return_counts=True)[1]
        if with_piles and (ends := censoring.piles(glance[column, : seen[column]])):
            own, counts = recorded[column], counts[1:-1]
            piled |= {(column, side): side * own == np.nanmax(side * own) for side in ends}
        ties[column] = counts @ (counts - 1) / (seen[column] * (seen[column] - 1))
    return ties, piled


def standardize(values: Floats) -> Floats:
    """Give each row of `values` mean 0 and variance 1, in place. Returns the standard deviations that they had."""
    means = values.mean(axis=1)
    gappy = np.flatnonzero(np.isnan(means))
    values -= np.nan_to_num(means)[:, None]
    squares = np.einsum("ij,ij->i", values, values) / values.shape[1]
    for row in gappy:
        seen = values[row, values[row] == values[row]]
        values[row] -= seen.mean() if len(seen) else 0
        squares[row] = seen.var() if len(seen) else 1
    spread = np.sqrt(np.maximum(squares, 1e-300))
    values /= spread[:, None]
    return spread


def _canonical_order(table: Floats, glance: Floats) -> Ints:
    """An order that depends on the values alone, so that the user's order cannot steer the search."""
    first = np.nan_to_num(table[:_GLANCE])
    fingerprint = np.sin(np.arange(len(first)) ** 2.0) @ first
    sizes = np.nansum(np.abs(glance), axis=1).round(7)
    # Columns of the same values, as after a median split, differ in how much they share with each other.
    _, kinds, counts = np.unique(sizes, return_inverse=True, return_counts=True)
    alike, shared = np.nan_to_num(table[:, counts[kinds] > 1]), np.zeros(len(sizes))
    shared[counts[kinds] > 1] = ((alike.T @ alike / len(table)) ** 2).sum(axis=1)
    return np.lexsort((fingerprint.round(7), shared.round(7), sizes))


def _canonical_rows(table: Floats) -> Ints:
    """A shuffle that depends on the values alone, so that sorting the rows cannot steer the search."""
    sizes = sum(np.fmax(np.abs(column + 0.3), 0) for column in table.T)
    keys = np.sin(1000 * sizes).round(7)
    if len(np.unique(keys)) == len(keys):
        return np.argsort(keys)
    # Different rows tie where columns hold the same few values. Those columns still differ in their sums of the keys.
    details = sum(column * (column @ keys) for column in map(np.nan_to_num, table.T))
    return np.lexsort((np.round(-details / len(table), 7), keys))
