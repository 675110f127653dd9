"""The columns under analysis, as one matrix that is worked on whole."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.prepare.ledger import Ledger

ORDINAL_LEVELS = 12  # whole numbers with no more distinct values than this are a scale, not a measurement


@dataclass
class Variables:
    names: list[str]
    values: Floats  # as measured, column by column. May be the caller's own memory, so it is never written to.
    lowest: Floats
    gaps: Ints
    whole: Flags  # whole numbers only

    @classmethod
    def of(cls, names: list[str], values: Floats) -> Variables:
        lowest = values.min(axis=0, initial=np.inf)
        gappy = np.flatnonzero(np.isnan(lowest))
        gaps = np.zeros(len(names), np.int64)
        if len(gappy):
            absent = np.isnan(values)
            # R's NA is a signalling NaN, which NumPy's fmin and fmax do not skip.
            values, gaps = np.asfortranarray(np.where(absent, np.nan, values)), absent.sum(axis=0)
            lowest = np.fmin.reduce(values, axis=0)
        whole = np.count_nonzero(values[:16] > np.floor(values[:16]), axis=0) == 0
        for column in np.flatnonzero(whole):
            whole[column] = not (values[:, column] > np.floor(values[:, column])).any()
        return cls(names, values, lowest, gaps, whole)

    def drop(self, reasons: Mapping[int, str], ledger: Ledger) -> Flags:
        """Leave out the columns at these positions, and return the mask of those that stay."""
        kept = np.ones(len(self.names), bool)
        if reasons:
            kept[list(reasons)] = False
            ledger.left_out.update({self.names[column]: reasons[column] for column in sorted(reasons)})
            self.names = [name for name, stays in zip(self.names, kept, strict=True) if stays]
            self.values = take_columns(self.values, kept)
            self.lowest, self.gaps, self.whole = self.lowest[kept], self.gaps[kept], self.whole[kept]
        return kept

    def kinds(self, counts: Flags | bool = False) -> list[str]:
        kinds = np.where(np.zeros_like(self.whole) | counts, "count", "continuous").tolist()
        for column in np.flatnonzero(self.whole & np.logical_not(counts)):
            levels = len(distinct(self.values[:, column]))
            few = levels <= min(ORDINAL_LEVELS, len(self.values) / 3)
            kinds[column] = "binary" if levels == 2 else "ordinal" if few else "continuous"
        return kinds


def distinct(values: Floats) -> Floats:
    found = pd.unique(values)
    return found[~np.isnan(found)]


def take_columns(values: Floats, columns: Flags | Ints) -> Floats:
    return values.T[columns].T


def take_rows(values: Floats, rows: Ints) -> Floats:
    return values.T.take(rows, axis=1).T


def standardize(values: Floats, gaps: Ints) -> tuple[Floats, Floats]:
    """`z_scores` without the means."""
    standard, _, spreads = z_scores(values, gaps)
    return standard, spreads


def z_scores(values: Floats, gaps: Ints) -> tuple[Floats, Floats, Floats]:
    """A copy with mean 0 and variance 1 in each column, the means, and the standard deviations.

    The deviation is 0 for a constant column, and NaN for one that is empty or holds an infinite value.
    """
    with np.errstate(all="ignore"):
        counts = len(values) - gaps
        gappy = np.flatnonzero(gaps)
        means = np.einsum("ij->j", values)
        for column in gappy:
            means[column] = np.nansum(values[:, column])
        means /= counts
        standard = np.subtract(values, means, order="F")
        spreads = np.sqrt(np.einsum("ij,ij->j", standard, standard) / counts)
        for column in np.flatnonzero(~((spreads > 1e-100) & (spreads < 1e100))):  # gaps, or squares out of range
            size = np.fmax.reduce(np.abs(standard[:, column]))
            spreads[column] = size and size * np.sqrt(np.nansum((standard[:, column] / size) ** 2) / counts[column])
        spreads[spreads <= 1e-13 * np.abs(means)] = 0
        spreads[~np.isfinite(means)] = np.nan
        standard *= 1 / spreads
    return standard, means, spreads
