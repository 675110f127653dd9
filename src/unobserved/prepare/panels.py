"""Noticing a panel: units such as stores or patients, each followed over time, with their rows mixed together.

Taken for independent rows, or for one series, a panel gives false links. A column names the units if no time comes
twice within one of its values, and the rows of each value then follow on from each other.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from unobserved.core.arrays import Floats, Ints
from unobserved.core.errors import InputError
from unobserved.io.table import real_columns
from unobserved.prepare.cells import Style, interpret
from unobserved.prepare.dates import looks_like_date
from unobserved.prepare.naming import words
from unobserved.prepare.options import Options, texts_in
from unobserved.prepare.sheets import Sources
from unobserved.stats.autocorrelation import resemble_neighbours

_CLOCKS = {"t", "time", "timestamp", "date", "datetime", "day", "week", "month", "quarter", "year", "wave", "period"}
_LOOKED_AT = 30  # columns, from each end of the table
_FEWEST_STEPS = 4
_FEWEST_NUMBERED = 5  # units; a number with fewer values is more likely a dose
_CLEARLY = 0.2  # the autocorrelation that sorting by unit must reveal


def with_panel(sources: Sources, stacked: Ints | None, options: Options, style: Style) -> Options:
    """The options, with the `group` and `time` of a panel that the user did not name."""
    frame = sources.frame
    named = options.group is not None or stacked is not None or options.declared_as("group", "time")
    if named or options.recorded or options.rows == "independent" or options.observations:
        return options
    if options.time is not None and not (isinstance(options.time, str) and options.time in frame.columns):
        return options
    names, kinds = frame.columns.tolist(), [dtype.kind for dtype in frame.dtypes.tolist()]
    kind_of = dict(zip(names, kinds, strict=True))
    ends = dict.fromkeys([*names[:_LOOKED_AT], *names[-_LOOKED_AT:]])
    free = [name for name in ends if name != options.time and style.declared(name).role not in ("excluded", "unused")]
    clocks = [options.time] if options.time else [name for name in free if _is_clock(name, frame, kind_of[name])]
    for clock in clocks if options.time else [*clocks, None]:
        times = np.arange(len(frame), dtype=float) if clock is None else _times(clock, frame[clock], style)
        if times is None or (clock and not pd.Series(times).duplicated().any()):
            continue
        others = [name for name in free if name not in clocks]
        labels = [name for name in others if clock is not None or kind_of[name] not in "iuf"]
        for unit, codes in _units(frame, labels, times, style, numbered=clock is not None):
            numbers = real_columns(frame[[name for name in others if name != unit]])
            if _follow_on(numbers.to_numpy(float, na_value=np.nan), codes, times, clock is not None):
                return _adopt(options, unit, clock, sources)
    return options


def _adopt(options: Options, unit: str, clock: str | None, sources: Sources) -> Options:
    adjust = options.adjust
    if unit in texts_in(adjust):  # a group is adjusted for anyway
        adjust = [name for name in dict.fromkeys(texts_in(adjust)) if name != unit and "," not in name] or None
    advice = "" if options.time else f" To look for lags, give --group {unit} and --time{f' {clock}' if clock else ''}."
    sources.ledger.steps.append(
        f"The table is a panel, with a series for each {unit}, which was taken as the group.{advice}"
    )
    lags = 0 if options.time is None and options.lags == "auto" else options.lags
    return replace(options, group=unit, time=clock, adjust=adjust, lags=lags)


def _is_clock(name: str, frame: pd.DataFrame, kind: str) -> bool:
    first = None if kind in "iufb" else frame[name].iloc[0]
    return kind == "M" or words(name)[-1] in _CLOCKS or (isinstance(first, str) and looks_like_date(first))


def _times(name: str, cells: pd.Series, style: Style) -> Floats | None:
    try:
        column = interpret(name, cells, style)
    except InputError:  # the column's own turn comes later
        return None
    return None if column.kind == "label" else column.values


def _units(
    frame: pd.DataFrame, names: list[str], times: Floats, style: Style, numbered: bool
) -> Iterator[tuple[str, Ints]]:
    """The columns that could name the units, those with the fewest first."""
    found = []
    for name in names:
        cells = frame[name]
        is_number = cells.dtype.kind in "iuf"
        if style.declared(name).is_variable or (is_number and not (cells.iloc[:50] % 1 == 0).all()):
            continue
        codes, levels = pd.factorize(cells)
        if codes.min() >= 0 and (_FEWEST_NUMBERED if is_number else 2) <= len(levels) <= len(cells) / _FEWEST_STEPS:
            known = ~np.isnan(times)
            if not (numbered and pd.MultiIndex.from_arrays([codes[known], times[known]]).has_duplicates):
                found.append((len(levels), name, codes))
    return ((name, codes) for _, name, codes in sorted(found, key=lambda entry: entry[:2]))


def _follow_on(values: Floats, codes: Ints, times: Floats, dated: bool) -> bool:
    """Whether a unit's rows resemble each other in time, beyond what neighbouring rows of any unit do."""
    table = pd.DataFrame(np.where(np.isfinite(values), values, np.nan))
    table -= table.groupby(codes).transform("mean")
    if dated:
        table -= table.groupby(times).transform("mean")
    table = (table / table.std()).loc[:, table.std() > 1e-9].fillna(0).clip(-4, 4)
    centred, order = table.to_numpy(), np.lexsort((times, codes))
    together = np.diff(codes[order]) == 0
    within = (centred[order][1:] * centred[order][:-1])[together].mean(axis=0)
    anyhow = 0 if dated else np.abs((centred[1:] * centred[:-1]).mean(axis=0))
    chance = -(codes.max() + 1) / len(codes)  # what centring each unit leaves
    return bool((within - chance > anyhow + _CLEARLY).any()) and resemble_neighbours(centred[order], codes[order])
