"""A table that has passed the validation boundary."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from unobserved.core.arrays import Floats, Ints
from unobserved.core.controls import Constraints
from unobserved.core.preparation import Preparation
from unobserved.core.sample import Sample
from unobserved.prepare.categories import Removed
from unobserved.prepare.cells import Column
from unobserved.prepare.experiments import Experiment
from unobserved.prepare.regression import Design
from unobserved.prepare.units import Unit


@dataclass(frozen=True)
class Prepared:
    sample: Sample  # its values are stored column by column (Fortran order)
    names: tuple[str, ...]
    index: pd.Index  # the input's label for each row of the sample
    rows: Ints  # and its position in the table
    constraints: Constraints | None
    preparation: Preparation
    ignored: Callable[[], Iterator[tuple[str, Column]]]  # the columns not in use, read only if someone asks
    units: Mapping[str, Unit]  # of each variable
    # Any column in its own units, on the sample's rows: a variable, a group, the time, an adjustment, or one left out.
    measured: Callable[[str], Column]
    log_depth: Floats | None = None  # of each row of a table of counts, if it is still in the values
    design: Design = field(default_factory=Design)  # what was regressed out
    row_weights: Floats | None = None  # what each row was multiplied by after that
    shares: frozenset[str] = frozenset()  # the columns that a fixed total may still link
    restored: frozenset[str] = frozenset()  # shares and counts whose amounts only the sample holds, not `measured`
    notes: tuple[str, ...] = ()  # what the result must say about the way that its table was treated
    removed: Mapping[str, Removed] = field(default_factory=dict)  # the categories that are linked after the search
    experiment: Experiment | None = None

    @property
    def logged(self) -> bool:
        """Whether some variables are logarithms of their columns."""
        return any(unit.transform != "none" for unit in self.units.values())

    def observed(self) -> Prepared:
        """With gaps in the place of perturbed rows, which follow other equations."""
        if self.experiment is None:
            return self
        values = np.asfortranarray(np.where(self.experiment.controls[:, None], self.sample.values, np.nan))
        return replace(self, sample=replace(self.sample, values=values, census=None))

    def without_table(self) -> Prepared:
        """Light enough to travel to another process: only the sample's own numbers remain."""
        columns: dict[str, Column] = {}
        return replace(self, ignored=partial(iter, ()), measured=columns.__getitem__, removed={})
