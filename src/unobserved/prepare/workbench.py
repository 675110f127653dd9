"""The variables as measured and as standardized, kept in step while columns are left out and reshaped."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pandas as pd

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.core.errors import InputError
from unobserved.core.wording import listing
from unobserved.io.limits import MIN_ROWS
from unobserved.prepare.cells import Style
from unobserved.prepare.cleaning import even_weights, refuse_infinite, residuals
from unobserved.prepare.depth import jitter_zeros
from unobserved.prepare.ledger import Ledger
from unobserved.prepare.options import Options
from unobserved.prepare.redundancy import are_shares, find_redundant
from unobserved.prepare.regression import Design
from unobserved.prepare.scale import choose_scale, log_shifts, refuse_negative
from unobserved.prepare.totals import FEWEST_PARTS, count_slopes, restore_amounts
from unobserved.prepare.units import Unit, shrunk, units_of
from unobserved.prepare.variables import ORDINAL_LEVELS, Variables, distinct, standardize, take_columns, z_scores

_UNDERDISPERSED = 1.3
_RARE = 3  # a count or flag that leaves its lowest value in fewer rows would be linked by coincidence


@dataclass
class Workbench:
    variables: Variables
    standard: Floats
    units: dict[str, Unit]
    ledger: Ledger
    pinned: bool  # a saved result has settled which columns stay
    totals: dict[str, str] = field(default_factory=dict)  # for each share, the name of its total
    closed: set[str] = field(default_factory=set)  # the columns that a fixed total may still link
    dof_used: int = 0
    weights: Floats | None = None

    @classmethod
    def screening(
        cls,
        variables: Variables,
        ledger: Ledger,
        index: pd.Index,
        rows: Ints,
        options: Options,
        style: Style,
        rest: Floats | None,
    ) -> Workbench:
        """Standardize, find the shares, and leave out the columns that say nothing, or nothing new.

        `rest` is each row's sum over the columns that the user left out, which may complete a whole.
        """
        standard, means, spreads = z_scores(variables.values, variables.gaps)
        refuse_infinite(variables, np.isnan(spreads), index, rows)
        work = cls(variables, standard, units_of(variables.names, means, spreads), ledger, bool(options.recorded))
        reasons: dict[int, str] = {}
        closed: list[set[str]] = []
        if work.pinned:
            whys = {column: style.declared(name).why for column, name in enumerate(variables.names)}
            work.drop({column: why or "constant" for column, why in whys.items() if why or not spreads[column] > 0})
        else:
            whole_table = are_shares(variables) or (rest is not None and are_shares(variables, rest))
            work.drop(_uninformative(variables, spreads))
            reasons, closed = find_redundant(work.standard, variables.names, variables.gaps)
            repeats = {variables.names[column] for column, why in reasons.items() if why.startswith("duplicate")}
            closed = [set(variables.names) - repeats] if whole_table and len(closed) < 2 else closed
        if options.scale == "auto":
            work.totals = _totals(variables, closed, style)
        work.closed = set().union(*closed) - work.totals.keys()
        work.drop({column: why for column, why in reasons.items() if variables.names[column] not in work.totals})
        return work

    def drop(self, reasons: dict[int, str]) -> None:
        kept = self.variables.drop(reasons, self.ledger)
        if reasons:
            self.standard = take_columns(self.standard, kept)
        require_two(self.variables, self.ledger)

    def drop_redundant(self) -> None:
        if not self.pinned:
            reasons, closed = find_redundant(self.standard, self.variables.names, self.variables.gaps, self.dof_used)
            self.closed.update(*closed)
            self.drop(reasons)

    def among(self, names: Collection[str]) -> Flags:
        return np.array([name in names for name in self.variables.names])

    def rescale(self, wanted: str, style: Style, genome: bool) -> set[str]:
        """Take logarithms, and return the names of the counts."""
        variables = self.variables
        scale = choose_scale(variables, self.standard, wanted, style, genome)
        shares = self.among(self.totals)
        refuse_negative(variables, shares)
        counts = scale.counts & ~shares
        for columns, what in (
            (counts, "log(1 + x) of the counts"),
            (scale.logged & ~counts & ~shares, "logarithms of the amounts"),
        ):
            if columns.any():
                names = self.take_logs(columns, columns is counts)
                self.ledger.steps.append(f"Took {what} (--scale raw does not): {listing(names)}.")
        if shares.any():
            self.take_logs(shares, counts=False)
        return set(compress(variables.names, counts))

    def take_logs(self, columns: Flags, counts: bool) -> list[str]:
        names, amounts = list(compress(self.variables.names, columns)), take_columns(self.variables.values, columns)
        shifts = np.ones(len(names)) if counts else log_shifts(amounts)
        logs, means, spreads = z_scores(np.log(amounts + shifts), self.variables.gaps[columns])
        self.standard.T[columns] = logs.T
        for name, mean, spread, shift in zip(names, means.tolist(), spreads.tolist(), shifts.tolist(), strict=True):
            self.units[name] = Unit(mean, spread, "log1p") if counts else Unit(mean, spread, "log", shift)
        return names

    def counting_error(self, counts: Collection[str]) -> dict[int, float]:
        """Given its rate, f(X) of a Poisson count varies by nearly the mean of X (f(X) - f(X - 1)) squared.

        A column that varies clearly less than that in all is no such count.
        """
        shares, left = {}, 1 - self.dof_used / len(self.standard)  # adjustments take their share of the noise too
        for column in np.flatnonzero(self.among(counts)).tolist():
            own, unit = self.variables.values[:, column], self.units[self.variables.names[column]]
            shares[column] = float(left * np.nanmean(own * np.log1p(1 / np.maximum(own, 1)) ** 2) / unit.scale**2)
        return {column: share for column, share in shares.items() if share < _UNDERDISPERSED}

    def levelled(self, names: Collection[str]) -> tuple[Floats, Floats]:
        """These logged columns in the unit of a factor that multiplies them all, and the size of that unit in each."""
        columns = self.among(names)
        units = [self.units[name] for name in compress(self.variables.names, columns)]
        values = take_columns(self.variables.values, columns)
        if units[0].transform == "log1p":
            slopes = count_slopes(values)
        else:
            slopes = np.nanmean(values / (values + [unit.shift for unit in units]), axis=0)
        sizes = np.array([unit.scale for unit in units]) / slopes
        return take_columns(self.standard, columns) * sizes, sizes

    def undo_total(self, names: Collection[str], depth: bool) -> None:
        columns = self.among(names)
        logs, sizes = self.levelled(names)
        amounts = restore_amounts(logs, take_columns(self.standard, ~columns), depth) / sizes
        standard, spreads = standardize(amounts, self.variables.gaps[columns])
        self.standard.T[columns] = standard.T
        self.units |= shrunk(self.units, list(compress(self.variables.names, columns)), spreads)

    def take_out_with_depth(self, design: Design, counts: Collection[str], depth: Floats) -> None:
        before = {name: self.units[name].scale for name in counts}
        self.take_out(design)
        names, values = self.variables.names, self.variables.values
        zeros = {column: (name, values[:, column] == 0) for column, name in enumerate(names) if name in counts}
        if sparse := {column: entry for column, entry in zeros.items() if entry[1].mean() > 0.5}:
            left = np.array([self.units[name].scale / before.get(name, np.inf) for name in names])
            jitter_zeros(self.standard, sparse, np.sqrt(np.maximum(1 - left**2, 0)), depth)
            self.standard, spreads = standardize(self.standard, self.variables.gaps)
            self.units = shrunk(self.units, names, spreads)
            self.ledger.steps.append(f"Added a little noise to the zeros of {len(sparse):,} sparse column(s).")

    def take_out(self, design: Design) -> None:
        self.standard, self.dof_used, spreads = residuals(self.standard, self.variables.gaps, design)
        self.units = shrunk(self.units, self.variables.names, spreads)
        self.drop(dict.fromkeys(np.flatnonzero(spreads == 0).tolist(), "fixed by the group, time or adjustments"))
        self.weights = even_weights(self.standard, design)
        if self.weights is not None:
            self.standard, spreads = standardize(self.standard * self.weights[:, None], self.variables.gaps)
            self.units = shrunk(self.units, self.variables.names, spreads)
            self.ledger.steps.append("Scaled whole rows to even out the spread between groups, seasons or adjustments.")


def require_two(variables: Variables, ledger: Ledger) -> None:
    if len(variables.names) < 2:
        others = [f"{name} ({why})" for name, why in (ledger.roles | ledger.left_out).items()]
        rest = f" The other columns: {listing(others)}." if others else ""
        rest += "".join(f" {hint}" for hint in ledger.hints)
        raise InputError(f"A graph needs two variables or more, but the table has {len(variables.names)}.{rest}")


def _totals(variables: Variables, closed: list[set[str]], style: Style) -> dict[str, str]:
    """The total of each share: as declared, or else for each `closed` set of amounts. Dummies and ranks are none."""
    totals = {name: total for name in variables.names if (total := style.declared(name).total)}
    for total, parts in Counter(totals.values()).items():
        if parts < FEWEST_PARTS:
            raise InputError(f"In the schema, the total {total!r} has {parts} share(s), and needs {FEWEST_PARTS}.")
    position = {name: column for column, name in enumerate(variables.names)} if closed else {}
    for names in sorted(map(sorted, closed)):
        columns = [position[name] for name in names]
        declared = list(map(style.declared, names))
        undecided = not any(
            name in totals or own.scale or own.type not in (None, "continuous")
            for name, own in zip(names, declared, strict=True)
        )
        if undecided and len(names) >= FEWEST_PARTS and (variables.lowest[columns] >= 0).all():
            parts_of_it = take_columns(variables.values, np.array(columns))
            if len(distinct(parts_of_it[:1000].ravel())) > max(ORDINAL_LEVELS, min(len(names) + 1, 50)):
                totals |= dict.fromkeys(names, f"total of {names[0]}")
    return totals


def _uninformative(variables: Variables, spreads: Floats) -> dict[int, str]:
    rows, reasons = len(variables.values), {}
    for column in np.flatnonzero(variables.whole & (rows >= 10 * _RARE)).tolist():
        if np.count_nonzero(variables.values[:, column] > variables.lowest[column]) < _RARE:
            reasons[column] = f"constant but for fewer than {_RARE} rows"
    reasons |= dict.fromkeys(np.flatnonzero(spreads == 0).tolist(), "constant")
    reasons |= dict.fromkeys(np.flatnonzero(rows - variables.gaps < MIN_ROWS).tolist(), f"fewer than {MIN_ROWS} values")
    return reasons | dict.fromkeys(np.flatnonzero(variables.gaps == rows).tolist(), "empty")
