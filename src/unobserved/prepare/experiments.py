"""Rows in which a variable was perturbed.

Each condition joins the search as a yes-or-no column that nothing causes, with a required arrow to its target. That
needs no assumption about what a perturbation does to the target's own equation. If the target moves, whatever else
moves must do so through it, which tells a direct effect from a hidden cause. If it hardly does, as when an inhibitor
blocks a protein's activity and not its amount, the condition may act on any column.

Reference: Mooij, Magliacane and Claassen 2020, JMLR 21(99) (joint causal inference).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.core.controls import Constraints
from unobserved.core.errors import InputError
from unobserved.core.sample import Sample
from unobserved.core.wording import listing
from unobserved.io.limits import MIN_ROWS
from unobserved.io.tokens import fold
from unobserved.prepare.cells import Column
from unobserved.prepare.ledger import Ledger

_CONTROLS = {"none", "control", "ctrl", "nt", "non-targeting", "wt", "observational"}
_MOVED = 0.5  # standard deviations
_MOST_CONDITIONS = 500


@dataclass(frozen=True)
class Experiment:
    conditions: Ints  # of each row, as a place in `targets`; -1 for a control
    targets: tuple[str, ...]  # the variable perturbed, or a label that names none

    @classmethod
    def read(cls, name: str, column: Column, variables: Sequence[str], ledger: Ledger) -> Experiment:
        spelled = {fold(variable): variable for variable in variables} | {variable: variable for variable in variables}
        labels = [spelled.get(level) or spelled.get(fold(level), level) for level in column.levels]
        codes = np.nan_to_num(column.values, nan=-1).astype(np.int64)
        present = {labels[code] for code in np.unique(codes[codes >= 0])}
        targets = sorted(label for label in present if label in variables or fold(label) not in _CONTROLS)
        others = [label for label in targets if label not in variables]
        if len(others) == len(targets):
            raise InputError(
                f"No value of {name!r} is the name of a variable. It holds {listing(targets) or 'only controls'}. "
                "It must name the variable perturbed in each row, and be empty for controls."
            )
        if len(targets) > _MOST_CONDITIONS:
            raise InputError(f"{name!r} has {len(targets):,} different values; the limit is {_MOST_CONDITIONS}.")
        conditions = np.array([*(targets.index(label) if label in targets else -1 for label in labels), -1])[codes]
        if (controls := np.count_nonzero(conditions < 0)) < MIN_ROWS:
            raise InputError(f"{name!r} leaves {controls} control row(s), where it is empty; {MIN_ROWS} are needed.")
        hit = [label for label in targets if label in variables]
        ledger.steps.append(f"Compared {controls:,} control rows with rows that perturb {listing(hit)}.")
        ledger.steps += [f"Took for conditions with no measured target: {listing(others)}."] * bool(others)
        return cls(conditions, tuple(targets))

    @property
    def controls(self) -> Flags:
        return self.conditions < 0

    def shift(self, condition: int, values: Floats) -> tuple[float, float]:
        """How far a standardized column's mean lies from that of the controls, and the standard error."""
        own, usual = (values[rows & np.isfinite(values)] for rows in (self.conditions == condition, self.controls))
        if not (len(own) and len(usual)):
            return 0.0, np.inf
        return float(abs(own.mean() - usual.mean())), float(np.sqrt(1 / len(own) + 1 / len(usual)))

    def join(
        self, sample: Sample, constraints: Constraints | None, names: Sequence[str]
    ) -> tuple[Sample, Constraints, tuple[str, ...]]:
        """With a column for each condition, after the variables."""
        count, added = len(names), len(self.targets)
        flags: Floats = (self.conditions[:, None] == np.arange(added)).astype(float)
        values = np.asfortranarray(np.hstack([sample.values, (flags - flags.mean(axis=0)) / flags.std(axis=0)]))
        unadjusted = None if sample.unadjusted is None else np.hstack([sample.unadjusted, flags])
        known = constraints or Constraints(*np.zeros((3, count, count), bool))
        forbidden, unlinked, required = (
            np.pad(own, (0, added)) for own in (known.forbidden, known.unlinked, known.required)
        )
        forbidden[:, count:] = unlinked[count:, count:] = True
        required[count:, :count] = np.array(self.targets)[:, None] == np.array(names)
        for condition, column in np.argwhere(required[count:, :count]).tolist():
            if self.shift(condition, sample.values[:, column])[0] > _MOVED:
                forbidden[count + condition] = ~required[count + condition]
        joined = Constraints(forbidden, unlinked, required, (*known.randomized, *range(count, count + added)))
        return (
            replace(sample, values=values, census=None, unadjusted=unadjusted),
            joined,
            (*names, *(f"\0{target}" for target in self.targets)),
        )
