"""The columns behind one question about an effect, in the table's units, less what the search regressed out."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.core.errors import InputError
from unobserved.core.sample import Sample
from unobserved.core.wording import unknown
from unobserved.inference.linear_fit import class_design
from unobserved.io.limits import MIN_ROWS
from unobserved.prepare import Prepared
from unobserved.prepare.cells import Column
from unobserved.prepare.regression import Design, codes_of, regress_out
from unobserved.prepare.units import Unit
from unobserved.prepare.variables import standardize
from unobserved.results.graph import GraphResult
from unobserved.sem.rows import Rows
from unobserved.stats.autocorrelation import autocorrelation_of

INTERNAL = "\0"  # starts the name of a column that we made, such as another arm
_MOST_ARMS = 20
_FEWEST_CLUSTERS = 30  # with fewer, the spread between groups is itself too uncertain


@dataclass(frozen=True)
class Contrast:
    """One arm of the cause against the reference, or one unit of it."""

    words: str
    level: str | None = None
    values: Floats | None = field(default=None, repr=False)  # 1 in the arm's rows, 0 in the others


def contrasts(cause: str, column: Column, reference: Any) -> list[Contrast]:
    present = np.unique(column.values[~np.isnan(column.values)])
    if column.kind != "label" and reference is None and not (column.levels and len(present) == 2):
        step = f"{cause} = {present[1]:g} against {present[0]:g}" if len(present) == 2 and np.ptp(present) == 1 else ""
        return [Contrast(step or f"one {'step' if column.levels else 'unit'} more of {cause}")]
    if len(present) > _MOST_ARMS:
        raise InputError(f"{cause!r} has {len(present):,} levels; at most {_MOST_ARMS} are compared as arms.")
    levels = {column.levels[int(code)] if column.levels else f"{code:g}": code for code in present}
    base = next(iter(levels)) if reference is None else _level(reference, levels)
    return [
        Contrast(
            f"{cause} = {level} against {base}", level, np.where(np.isnan(column.values), np.nan, column.values == code)
        )
        for level, code in levels.items()
        if level != base
    ]


def _level(given: Any, levels: Collection[str]) -> str:
    text = f"{given:g}" if isinstance(given, float) else str(given)
    for level in levels:
        if level.casefold() == text.strip().casefold():
            return level
    raise unknown("level", text, levels)


class Study:
    """Columns by name, with the design taken out, and the standard error of anything made from their covariance."""

    def __init__(self, prepared: Prepared, design: Design, clustered: bool) -> None:
        self.prepared, self.design = prepared, design
        self.groups: Ints | None = prepared.sample.groups if clustered else None
        self.replaced: dict[str, Floats] = {}  # arms, and columns that are wanted on another scale than the search's
        self.dof_used = 0

    def without_design(self) -> Study:
        study = Study(self.prepared, Design(), self.groups is not None)
        study.replaced = self.replaced
        return study

    def unit(self, name: str) -> Unit:
        return Unit(0, 1) if name in self.replaced else self.prepared.units.get(name, Unit(0, 1))

    def raw(self, name: str) -> Floats:
        """On the scale of the analysis, before the design is taken out."""
        if name in self.replaced:
            return self.replaced[name]
        # As measured, an amount would still share its row's total with the others, and a category has no scores.
        scored = self.prepared.preparation.roles.get(name) == "nominal" and name in self.prepared.names
        if scored or name in self.prepared.restored:
            unit, weights = self.unit(name), self.prepared.row_weights
            standard = self.prepared.sample.values[:, self.prepared.names.index(name)]
            return unit.mean + unit.scale * (standard if weights is None else standard / weights)
        values = self.unit(name).transformed(self.prepared.measured(name).values)
        if np.isinf(values).any():
            raise InputError(f"Column {name!r} has an infinite value.")
        experiment = self.prepared.experiment
        return values if experiment is None else np.where(experiment.controls, values, np.nan)

    def residuals(self, values: Floats) -> Floats:
        if not self.design:
            return values - np.nanmean(values, axis=0)
        residuals, self.dof_used = regress_out(values, self.design)
        return residuals

    def varies(self, name: str) -> bool:
        values = self.raw(name)
        enough = (~np.isnan(values)).sum() >= MIN_ROWS
        return bool(enough and np.nanstd(self.residuals(values[:, None])) > 1e-7 * np.nanstd(values) > 0)

    def moments(self, names: Iterable[str], extra: Mapping[str, Floats] | None = None) -> Moments:
        names, extra = list(dict.fromkeys(names)), extra or {}
        values = self.residuals(np.column_stack([*map(self.raw, names), *extra.values()]))
        if len(values) - self.dof_used < values.shape[1] + 3:
            raise InputError(f"{len(values):,} rows are too few to adjust for {values.shape[1] - 2:,} variables.")
        return Moments([*names, *extra], values, self._variance_estimator(values), self.dof_used)

    def _variance_estimator(self, values: Floats) -> tuple[Callable[[Floats], Floats], int | None]:
        """From (rows, estimates) of influences to the covariance of their sums; and its degrees of freedom, if few."""
        groups, sample = self.groups, self.prepared.sample
        if groups is not None and (count := int(groups.max()) + 1) >= _FEWEST_CLUSTERS:
            starts = np.flatnonzero(np.diff(groups, prepend=-1))

            def clustered(terms: Floats) -> Floats:
                sums = np.add.reduceat(terms, starts)
                return sums.T @ sums * count / (count - 1) * (1 - self.dof_used / len(terms))

            return clustered, count - 1
        pair = standardize(values[:, :2], np.isnan(values[:, :2]).sum(axis=0))[0]
        if not autocorrelation_of(Sample(pair, sample.groups, independent=sample.independent)).size:
            return (lambda terms: terms.T @ terms), None
        # Newey and West's estimate, with the window and degrees of freedom of Lazarus et al. (2018).
        window = int(1.3 * np.sqrt(len(values)))

        def serial(terms: Floats) -> Floats:
            padded = np.cumsum(np.pad(terms, [(window, window - 1), (0, 0)]), axis=0)
            sums = padded[window:] - padded[:-window]
            return sums.T @ sums / window

        return serial, int(1.5 * len(values) / window)


class Moments:
    """Some of a study's columns. The cause and the outcome come first."""

    def __init__(
        self,
        names: list[str],
        values: Floats,
        variance_estimator: tuple[Callable[[Floats], Floats], int | None],
        dof_used: int,
    ) -> None:
        self._filled = ~np.isnan(values).all(axis=1)  # an empty row says nothing, and would slow EM down
        self.names, self.values, self.rows = names, values, Rows(values[self._filled])
        self.position = {name: column for column, name in enumerate(names)}
        self.covariance = self.rows.covariance
        self._covariance_of_sums, self._most_dof = variance_estimator
        self._dof_used = dof_used

    def columns(self, names: Iterable[str]) -> list[int]:
        return [self.position[name] for name in names]

    def count(self, names: Sequence[str] = ()) -> int:
        """The rows that have the cause, the outcome and these, less the degrees of freedom that the design used."""
        return int(self.rows.seen[:, [0, 1, *self.columns(names)]].all(axis=1).sum()) - self._dof_used

    def dof(self, terms: int) -> int:
        residual = max(self.count() - terms - 1, 1)
        return min(residual, self._most_dof or residual)

    def sampling_covariance(self, gradients: Sequence[Floats], terms: int) -> Floats:
        """The covariance of estimates with these gradients, each of which used up so many terms."""
        own = np.column_stack([self.rows.influence(gradient) for gradient in gradients])
        influences = np.zeros((len(self.values), len(gradients)))
        influences[self._filled] = own - own.mean(axis=0)
        correction = (self.count() + self._dof_used) / max(self.count() - terms - 1, 1)
        return self._covariance_of_sums(influences) * correction / self.rows.count**2


def design_for(
    result: GraphResult, prepared: Prepared, freed: Iterable[str], added: Iterable[str]
) -> tuple[Design, bool]:
    """What the search regressed out and any hidden classes, less some categories and plus others.

    Also, whether the groups are still in it.
    """
    unwanted = [codes_of(prepared.measured(name).values) for name in freed]

    def kept(codes: Ints) -> bool:
        return not any(
            len(np.unique(codes * (other.max() + 1) + other)) == codes.max() + 1 == other.max() + 1
            for other in unwanted
        )

    factors = [*filter(kept, prepared.design.factors), *(codes_of(prepared.measured(name).values) for name in added)]
    groups = prepared.sample.groups
    return Design(prepared.design.curves, factors) + class_design(result), groups is not None and kept(groups)
