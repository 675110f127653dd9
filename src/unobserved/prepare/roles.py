"""Which columns are variables, which are adjustments, and which are left out."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from unobserved.core.arrays import Floats, Ints
from unobserved.core.errors import InputError
from unobserved.core.wording import listing
from unobserved.io.tokens import LONG_ID, fold
from unobserved.prepare.cells import Column, Style, interpret
from unobserved.prepare.dates import UnreadableDates
from unobserved.prepare.labels import label_of
from unobserved.prepare.ledger import Ledger
from unobserved.prepare.naming import ID_WORDS, has_code_name, has_id_name, words
from unobserved.prepare.variables import Variables, distinct

COUNTER, DATES = "row counter", "dates (--time removes trend and season)"
IDENTIFIER = "identifier or free text"
_FEWEST_STEPS = 20
_ROWS_A_LEVEL = 3  # with fewer, adjusting for a category would use up the data
_MOST_LEVELS = 500  # in all but the largest category, which centring takes out
_RECORDS = re.compile(
    r"(acct|account|case|client|customer|employee|invoice|order|patient|phone|record|row|sample|serial|subject|user)"
    r"(id|no|nr|num|number)?"
)
# The rows in which HTSeq and STAR count the reads that they gave to no gene.
_UNASSIGNED = re.compile(
    r"_*(no_feature|too_low_aQual|not_aligned|alignment_not_unique)|__ambiguous|N_(unmapped|multimapping|noFeature|ambiguous)"
)
_CLOCK_NAMES = {"t", "time", "timestamp", "date", "datetime", "day", "days", "year", "frame", "seconds"}


def sort_columns(
    frame: pd.DataFrame, style: Style, groups: Ints | None, ledger: Ledger, drawn_from: int | None = None
) -> tuple[Variables, dict[str, Column]]:
    """The variables, and the categories to adjust for. What the schema declares overrides appearances.

    If the frame was `drawn_from` so many rows, its index holds their positions.
    """
    names = frame.columns.tolist()
    dtypes = frame.dtypes.tolist()
    plain = {dtype for dtype in set(dtypes) if dtype.kind in "fiub"}
    labelled = {name for name, own in style.schema.items() if own.levels or own.type in ("nominal", "date")}
    categories: dict[str, Column] = {}
    parsed: dict[str, Column] = {}
    if len(plain) == len(set(dtypes)) and labelled.isdisjoint(names):
        values = _matrix(frame, style)
    else:
        numbers = [name for name, dtype in zip(names, dtypes, strict=True) if dtype in plain and name not in labelled]
        for name in sorted(set(names) - set(numbers), key=frame.columns.get_loc):
            _sort_text(name, frame[name], style, parsed, categories, ledger)
        block = dict(zip(numbers, _matrix(frame[numbers], style).T, strict=True))
        block |= {name: column.values for name, column in parsed.items()}
        names = [name for name in names if name in block]
        values = np.array([block[name] for name in names]).reshape(len(names), len(frame)).T
        note_parsing(parsed, ledger)

    variables = Variables.of(names, values)
    with np.errstate(invalid="ignore"):  # infinite values are refused later, by row and column
        settled = {name for name, own in style.schema.items() if own.is_variable}
        settled |= {name for name, column in parsed.items() if column.levels}
        strides = np.diff(frame.index) if drawn_from else 1
        reasons = _not_measurements(variables, groups, settled, strides, drawn_from or len(frame))
    for position in [position for position, reason in reasons.items() if reason == "codes"]:
        name = names[position]
        exact = frame[name].dtype.kind in "iu"  # long IDs, which floating point would merge
        categories[name] = interpret(name, frame[name] if exact else pd.Series(values[:, position]), style, labels=True)
    variables.drop(reasons, ledger)
    _notice_unknown_scale(categories, ledger)
    return variables, _affordable(categories, len(frame), ledger)


def refuse_unused_orders(style: Style, ledger: Ledger, covariates: dict[str, Column]) -> None:
    orders = [*ledger.levels.values(), *(column.levels for column in covariates.values() if column.kind == "ordered")]
    used = {tuple(map(fold, levels)) for levels in orders}
    for order in style.orders:
        if tuple(label_of(fold(level)) for level in order) not in used:
            raise InputError(f"No column has the levels {listing(order)}. Name one, as in --levels NAME=low,high.")


def _notice_unknown_scale(categories: dict[str, Column], ledger: Ledger) -> None:
    shared = Counter(column.levels for column in categories.values())
    for levels in (levels for levels, count in shared.items() if count >= 3):
        ledger.hints.append(
            f"{shared[levels]} columns have the labels {listing(levels)}. "
            "If those are a scale, give them in order with --levels."
        )


def _affordable(categories: dict[str, Column], rows: int, ledger: Ledger) -> dict[str, Column]:
    """The categories, smallest first, that can be adjusted for without using up the data."""
    chosen: set[str] = set()
    dof_used = 0
    for name in sorted(categories, key=lambda name: (len(categories[name].levels), name)):
        levels = len(categories[name].levels)
        ledger.left_out.pop(name, None)
        if dof_used <= _MOST_LEVELS and dof_used + levels <= rows / _ROWS_A_LEVEL:
            chosen.add(name)
            dof_used += levels
        else:
            ledger.left_out[name] = IDENTIFIER if levels > rows / 2 else "too many categories to adjust for"
    return {name: column for name, column in categories.items() if name in chosen}


def _matrix(frame: pd.DataFrame, style: Style) -> Floats:
    with np.errstate(invalid="ignore"):  # R's NA
        return style.with_gaps(frame.columns.tolist(), np.asfortranarray(frame.to_numpy(float)))


def _sort_text(
    name: str, series: pd.Series, style: Style, parsed: dict[str, Column], categories: dict[str, Column], ledger: Ledger
) -> None:
    declared = style.declared(name)
    variable, nominal = declared.is_variable, declared.type == "nominal"
    if not (variable or nominal or declared.levels) and series.dtype.kind == "O":
        first = series.iloc[:100].dropna().astype(str)
        if words(name)[-1] in ID_WORDS:
            nominal = not pd.to_numeric(first, errors="coerce").mod(1).gt(0).any()
        nominal = nominal or (len(first) > 0 and first.str.fullmatch(LONG_ID).mean() > 0.9)
    if variable and isinstance(series.dtype, pd.CategoricalDtype) and not series.dtype.ordered:
        series = series.astype(object)
    try:
        column = interpret(name, series, style, labels=nominal)
    except UnreadableDates:  # which matters only if they are the time
        if variable:
            raise
        ledger.left_out[name] = DATES
        return
    if "date" in (column.kind, declared.type) and not variable:
        ledger.left_out[name] = DATES
    elif column.kind != "label" or len(column.levels) <= 2:
        parsed[name] = column
    elif variable:
        raise no_order(name, column)
    else:
        categories[name] = column


def no_order(name: str, column: Column) -> InputError:
    return InputError(
        f"Column {name!r} holds text ({listing(column.levels, 3)}), not numbers, so it cannot be a numeric variable. "
        f"If its labels have an order, give it as --levels {name}=LOWEST,...,HIGHEST."
    )


def note_parsing(parsed: dict[str, Column], ledger: Ledger) -> None:
    coded = [f"{name} ({' < '.join(column.levels)})" for name, column in parsed.items() if len(column.levels) > 1]
    if coded:
        ledger.steps.append(f"Coded as 0, 1...: {listing(coded)}.")
    ledger.levels |= {name: column.levels for name, column in parsed.items() if len(column.levels) > 1}
    if unanswered := [f"{name} {column.unanswered:,}" for name, column in parsed.items() if column.unanswered]:
        ledger.steps.append(f'Read answers such as "don\'t know" as gaps: {listing(unanswered)}.')
    censored = [f"{name} {column.censored:,}" for name, column in parsed.items() if column.censored]
    if censored:
        ledger.steps.append(f"Read '<x' as half of x, and '>x' as x: {listing(censored)}.")


def _not_measurements(
    variables: Variables, groups: Ints | None, settled: Collection[str], strides: Ints | int, rows: int
) -> dict[int, str]:
    """The numeric columns that count rows, tell the time or stand for labels."""
    reasons = {}
    names, values = variables.names, variables.values
    inside = np.diff(groups) == 0 if groups is not None else slice(None)
    enough = np.clip(len(values) // 2, 1, _FEWEST_STEPS)  # the rows of small groups may be neighbours only by chance
    clocks = [position for position, name in enumerate(names) if name.lower() in _CLOCK_NAMES]
    for position in {*np.flatnonzero(variables.whole).tolist(), *clocks}:
        name, column, whole = names[position], values[:, position], variables.whole[position]
        if name in settled:
            continue
        steps = (np.diff(column) / strides)[inside]
        if _UNASSIGNED.fullmatch(name):
            reasons[position] = "counter of reads that match no gene"
        elif whole and len(steps) >= enough and abs(steps[0]) == 1 and (steps == steps[0]).all():
            reasons[position] = COUNTER
        elif position in clocks and (_keeps_time(steps) or (whole and name.lower() in ("date", "timestamp"))):
            reasons[position] = DATES
        elif (
            whole
            and variables.lowest[position] > 2**53
            and np.ptp(distinct(column)) < 1e-6 * variables.lowest[position]
        ):
            reasons[position] = "codes"
        elif whole and _numbers_the_rows(name, column, rows):
            reasons[position] = IDENTIFIER
        elif whole and has_code_name(name):
            levels = len(distinct(column))
            if levels > 2 and (has_id_name(name) or levels <= len(column) / _ROWS_A_LEVEL):
                reasons[position] = "codes"
    return reasons


def _numbers_the_rows(name: str, column: Floats, rows: int) -> bool:
    """All different, and either named like a record's number or a shuffled run such as 1001, 1002... Ranks are not."""
    unseen = 20 * (rows / len(column) - 1)  # drawn rows miss the two ends of a run by less
    run = column.min() > rows and 0 <= rows - 1 - np.ptp(column) <= unseen
    return bool(run or _RECORDS.fullmatch("".join(words(name)))) and len(distinct(column)) == len(column)


def _keeps_time(steps: Floats) -> bool:
    """Rising by regular steps, which a measurement that the table was merely sorted by does not."""
    rises = (steps[steps > 0] / max(steps.max(initial=0), 1e-300)).round(6)
    return bool((steps >= 0).all()) and len(distinct(rises)) < len(rises) / 2
