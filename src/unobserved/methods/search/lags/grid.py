"""Series on one even grid of steps, with their runs laid end to end."""

from dataclasses import dataclass, replace

import numpy as np

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.core.sample import Timing

_BRIDGED = 3  # absent steps in a row that count as gaps; a longer hole starts a new run
_BLOCKS = 20


@dataclass(frozen=True)
class Grid:
    values: Floats  # (columns, steps), NaN for a gap
    runs: Ints  # the run of each step, counted from 0. No lag crosses from one to the next.
    rows: Ints  # the sample's row at each step, or -1
    weights: Floats  # of each step's equations. They are not in the values, where they would distort the lags.

    @classmethod
    def of(cls, values: Floats, groups: Ints | None, timing: Timing) -> Grid:
        """From weighted rows of shape (rows, columns), sorted by group and step."""
        steps, weights = timing.steps, timing.adjustment.weights if timing.adjustment else np.ones(len(values))
        strides = np.diff(steps, prepend=steps[0])
        fresh = (strides < 1) | (strides > _BRIDGED + 1)
        if groups is not None:
            fresh |= np.diff(groups, prepend=-1) != 0
        places = np.cumsum(np.where(fresh, 1, strides)) - 1
        laid, rows = np.full((values.shape[1], places[-1] + 1), np.nan), np.full(places[-1] + 1, -1)
        laid[:, places], rows[places] = values.T / weights, np.arange(len(values))
        starts = np.zeros(len(rows), np.int64)
        starts[places[fresh]] = 1
        return cls(laid, np.cumsum(starts) - 1, rows, np.interp(np.arange(len(rows)), places, weights))

    @property
    def ages(self) -> Ints:
        """How many steps of its own run come before each step."""
        return np.arange(len(self.runs)) - np.searchsorted(self.runs, self.runs)

    @property
    def run_length(self) -> int:
        """That of the run in which a typical step lies."""
        return int(np.median(np.bincount(self.runs)[self.runs]))

    def with_past(self, lags: int) -> Ints:
        """The recorded steps that have so many before them."""
        return np.flatnonzero((self.ages >= lags) & (self.rows >= 0))

    def columns(self, order: Ints) -> Grid:
        return replace(self, values=self.values[order])

    def thinned(self, most: int) -> Grid:
        """At most so many steps, in evenly spaced blocks."""
        if len(self.runs) <= most:
            return self
        stride = -(-len(self.runs) // _BLOCKS)
        block, within = np.divmod(np.arange(len(self.runs)), stride)
        kept: Flags = within < most // _BLOCKS
        runs = np.unique((self.runs + block)[kept], return_inverse=True)[1]
        return Grid(self.values[:, kept], runs, self.rows[kept], self.weights[kept])
