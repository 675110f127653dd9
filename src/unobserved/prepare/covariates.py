"""Groups, time and adjustments: the order that they put the rows in, and what they take out of the columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.core.errors import InputError
from unobserved.core.schema import COVARIATE_ROLES
from unobserved.core.wording import listing
from unobserved.io.tokens import fold
from unobserved.prepare.cells import Column, Style, interpret, place
from unobserved.prepare.dates import looks_like_date, numbers_as_days
from unobserved.prepare.gap_codes import refuse_codes
from unobserved.prepare.ledger import Ledger
from unobserved.prepare.naming import has_code_name, names_plots, words
from unobserved.prepare.options import Options, names_in
from unobserved.prepare.regression import Design, codes_of, curve, curve_terms
from unobserved.prepare.roles import no_order
from unobserved.prepare.schema import Declared
from unobserved.prepare.seasons import YEAR, calendar_periods, find_periods, harmonics
from unobserved.prepare.sheets import Sources
from unobserved.prepare.variables import ORDINAL_LEVELS, Variables, distinct


@dataclass
class Covariates:
    groups: Ints | None  # a code for each row
    time: Column | None
    adjust: dict[str, Column]
    complete: Flags  # the rows that have all of them
    named: dict[str, Column]  # the columns behind the groups and the time
    required: frozenset[str]  # the adjustments without which a row is dropped
    dynamic: bool = False  # lags are looked for, so a wandering course is theirs to explain, not the trend's
    positions: Ints | None = None  # of the rows in the table, where each row is one step and no column gives the time

    def arrange(self, usable: Flags) -> Ints:
        """The usable rows, group by group in order of appearance, and by time within each."""
        rows = np.flatnonzero(usable & self.complete)
        keys: list[np.ndarray] = [self.time.values[rows]] if self.time else []
        if self.groups is not None:
            _, first, codes = np.unique(self.groups[rows], return_index=True, return_inverse=True)
            keys.append(first[codes])
        return rows[np.lexsort(keys)] if keys else rows

    def take(self, rows: Ints) -> Covariates:
        groups = (
            None if self.groups is None else np.cumsum(np.diff(self.groups[rows], prepend=self.groups[rows[0]]) != 0)
        )
        adjust = {name: column.take(rows) for name, column in self.adjust.items()}
        named = {name: column.take(rows) for name, column in self.named.items()}
        time, positions = self.time and self.time.take(rows), None if self.positions is None else self.positions[rows]
        return Covariates(groups, time, adjust, self.complete[rows], named, self.required, self.dynamic, positions)

    @property
    def times(self) -> Floats | None:
        """Those of the time column, or else the steps that the rows stand for, counted within each group."""
        if self.time or self.positions is None:
            return self.time.values if self.time else None
        if self.groups is None:
            return self.positions.astype(float)
        return np.arange(len(self.groups), dtype=float) - np.searchsorted(self.groups, self.groups)


def gather(sources: Sources, groups: Ints | None, options: Options, style: Style) -> Covariates:
    """The columns that the keywords or the schema name, on top of the groups that the files make."""
    ledger, complete = sources.ledger, np.ones(len(sources.frame), bool)
    keywords = {"group": options.group, "time": options.time, "adjust": options.adjust}
    given = dict(zip(COVARIATE_ROLES, map(sources.resolve, keywords.values(), keywords, strict=True), strict=True))
    by_keyword = {name for names in given.values() for name in names}
    for name, declared in style.schema.items():
        # Of a recorded column that is absent, the follow-up call says more.
        if declared.role in given and name not in by_keyword and (not options.recorded or name in sources.names()):
            given[declared.role] += (
                [] if declared.role == "time" and options.time is not None else sources.resolve(name, name)
            )
    numeric = names_in(options.numeric, by_keyword, options.encoding)
    required = {name for name in given["adjustment"] if name in by_keyword or style.declared(name).required}

    def read(name: str, role: str, labels: bool) -> Column:
        if ledger.roles.setdefault(name, role) != role:
            raise InputError(f"Column {name!r} is given both as {ledger.roles[name]} and as {role}.")
        column = interpret(name, sources[name], style, labels=labels)
        if column.kind == "label" and len(column.levels) > 2 and not labels and name in numeric:
            raise no_order(name, column)
        if np.isinf(column.values).any():
            raise InputError(f"{place(name, sources.frame.index, int(np.isinf(column.values).argmax()))} is infinite.")
        if role == "adjustment" and not column.levels:
            required.add(name)
        if (absent := int(np.isnan(column.values).sum())) and (role != "adjustment" or name in required):
            ledger.steps.append(f"Dropped {absent:,} row(s) that have no {name}.")
            complete[np.isnan(column.values)] = False
        return column

    named = {name: read(name, "group", labels=True) for name in given["group"]}
    for column in named.values():
        codes = codes_of(column.values)
        groups = codes if groups is None else codes_of(groups * (codes.max() + 1) + codes)
    clocks = given["time"]
    if len(clocks) > 1:
        raise InputError(f"Time is one column, not {listing(clocks)}. Give the file as --samples, and name the column.")
    time = read(clocks[0], "time", labels=False) if clocks else None
    if time and time.kind == "label":
        raise InputError(f"Time must be numbers or dates, but {clocks[0]!r} holds {listing(time.levels, 3)}.")
    if time and time.kind == "number" and ("date" in words(clocks[0]) or style.declared(clocks[0]).type == "date"):
        days = numbers_as_days(time.values)
        time = time if days is None else Column("date", days)
    adjust = {
        name: read(name, "adjustment", _is_nominal(name, sources[name], style.declared(name), name in by_keyword))
        for name in given["adjustment"]
    }
    named |= {clocks[0]: time} if time else {}
    numbers = {name: column.values for name, column in (adjust | named).items() if column.kind == "number"}
    if numbers:
        refuse_codes(Variables.of(list(numbers), np.array(list(numbers.values())).T), sources.frame.index, style)
    ledger.steps += unused_dayfirst(sources, options)
    dynamic = options.recorded.settings.get("dynamic", False) if options.recorded else options.lags != 0
    stepped = options.recorded.settings.get("stepped") if options.recorded else options.lags not in ("auto", 0)
    positions = np.arange(len(complete)) if stepped and not time else None
    return Covariates(groups, time, adjust, complete, named, frozenset(required), dynamic, positions)


def unused_dayfirst(sources: Sources, options: Options) -> list[str]:
    """A note, if the option was given for a table without dates."""

    def holds_dates(cells: pd.Series) -> bool:
        return cells.dtype.kind == "M" or any(looks_like_date(fold(cell)) for cell in cells.dropna().iloc[:20])

    if options.dayfirst is None:
        return []
    columns = [*(cells for _, cells in sources.frame.select_dtypes(exclude="number").items()), *sources.extra.values()]
    return [] if any(map(holds_dates, columns)) else ["dayfirst changed nothing, since no column holds dates."]


def _is_nominal(name: str, cells: pd.Series, declared: Declared, by_keyword: bool) -> bool:
    if not (declared.type or declared.genuine) and cells.dtype.kind == "O" and names_plots(name):
        written = cells.dropna().astype(str).drop_duplicates()
        if pd.to_numeric(written, errors="coerce").dropna().duplicated().any():
            return True  # two labels that would be one number
    if declared.type or by_keyword or declared.required:
        return declared.type == "nominal"
    return has_code_name(name) and cells.dtype.kind in "iuf" and not (cells % 1 > 0).any()


def design_of(
    covariates: Covariates, values: Floats, period: float | None, logs: bool, style: Style, ledger: Ledger
) -> Design:
    """What to regress out of `values`. If they are `logs`, positive covariates enter as logarithms too."""
    design, rows = Design(), len(values)
    if covariates.groups is not None:
        design.factors.append(covariates.groups)
        ledger.steps.append(f"Centred each variable within {covariates.groups[-1] + 1:,} groups.")
    for name, column in covariates.adjust.items():
        declared = style.declared(name)
        kind = declared.type or ("continuous" if declared.genuine else None)
        own = column_design(name, column, curve_terms(rows, len(covariates.adjust) + 2), kind)
        ledger.types[name] = "nominal" if column.kind == "label" else "ordinal" if own.factors else "continuous"
        if logs and own.curves and column.values.min() > 0:
            own.curves.append(curve(np.log(column.values), 1))
        design += own
    nodes = [name for name in covariates.adjust if ledger.roles.get(name) == "nominal"]
    if others := [name for name in covariates.adjust if name not in nodes]:
        ledger.steps.append(f"Regressed out: {listing(others)}.")
    if nodes:
        ledger.steps.append(f"Searched within the levels of {listing(nodes)}, whose own links were added after that.")
    if (times := covariates.times) is None:
        return design

    dated = bool(covariates.time and covariates.time.kind == "date")
    if not np.ptp(times):
        raise InputError("The time is the same in every row.")
    periods = [period] if period else calendar_periods(times) if dated and period is None else []
    # A supple trend would take the dynamics out of a short series. Samples taken side by side have none.
    stiff = covariates.dynamic and np.diff(times).all()
    terms = curve_terms(rows // 10 if stiff else rows)
    design = design.plus([curve(times, terms), *(harmonics(times, length) for length in periods)])
    found = find_periods(values, times, design) if period is None else []
    lengths = ["a year" if length == YEAR else f"{length:.4g}" + " day(s)" * dated for length in periods + found]
    seasons = f"and the season of period {', '.join(lengths)}" if lengths else "but no season"
    order = "Sorted the rows by time" if covariates.time else "Took each row as one step in time"
    ledger.steps.append(f"{order}, and removed a {'smooth' if terms > 1 else 'straight'} trend {seasons}.")
    return design.plus([harmonics(times, length) for length in found])


def column_design(name: str, column: Column, terms: int, declared_type: str | None = None) -> Design:
    """A mean for each level of a category or a short scale; a smooth curve for anything else."""
    if column.kind in ("label", "ordered") or declared_type in ("ordinal", "binary"):
        return Design(factors=[codes_of(column.values)])
    if declared_type:
        return Design(curves=[curve(column.values, terms)])
    levels = distinct(column.values)
    coded = has_code_name(name) and (levels == np.rint(levels)).all()
    if len(levels) <= min(np.inf if coded else ORDINAL_LEVELS, len(column.values) / 3):
        return Design(factors=[codes_of(column.values)])
    return Design(curves=[curve(column.values, terms)])
