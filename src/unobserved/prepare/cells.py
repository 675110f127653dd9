"""What a column of text holds: numbers, dates or labels."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from numbers import Real

import numpy as np
import pandas as pd

from unobserved.core.arrays import Floats, Ints
from unobserved.core.errors import InputError
from unobserved.io.tokens import GAPS, decimal_mark, fold, is_no_answer, is_number, to_number
from unobserved.prepare.dates import UnreadableDates, days_since_epoch, looks_like_date, parse_dates
from unobserved.prepare.labels import NO, YES, has_no_order, label_of, read_labels
from unobserved.prepare.ordinal import MOST_LEVELS, order_of
from unobserved.prepare.schema import OPEN, Declared

DATA_ROW = "<data row>"  # the name of an index that holds positions in a longer table
_PROBED = 200  # cells that are enough to tell what a column holds
_QUANTITY = re.compile(r"([-+<>]?\d[\d.,]*)( ?)((?:°|[^\W\d_]){1,8}(?:/[^\W\d_]{1,4})?[23]?)")
_FEW_LEVELS = 12  # so few quantities, such as doses, are categories


@dataclass(frozen=True)
class Style:
    """How cells are written."""

    decimal: str | None = None  # as the user gave it
    likely_decimal: str | None = None  # as the rest of the table shows it
    dayfirst: bool | None = None
    missing: frozenset[str] = frozenset()  # marks of a gap in every column
    schema: Mapping[str, Declared] = field(default_factory=dict)
    orders: tuple[tuple[str, ...], ...] = ()  # of levels, for any column that they fit

    def declared(self, name: str) -> Declared:
        return self.schema.get(name, OPEN)

    def marks(self, name: str) -> frozenset[str]:
        """The marks of a gap that the user gave for this column."""
        return self.missing.union(self.declared(name).missing)

    def with_gaps(self, names: list[str], values: Floats) -> Floats:
        """The columns of numbers with NaN for their marks. `values` stays as it is."""
        own = (
            [position for position, name in enumerate(names) if self.marks(name)] if self.missing or self.schema else []
        )
        values = np.array(values, order="F") if own else values
        for position in own:
            codes = [number for token in self.marks(names[position]) if (number := to_number(token)) is not None]
            # A code such as -999.9 that passed through single precision is no longer equal to itself.
            column = values[:, position]
            column[np.isin(column, [*codes, *np.array(codes, np.float32).tolist()])] = np.nan
        return values


@dataclass(frozen=True)
class Column:
    kind: str  # "number", "date" (in days), "ordered" or "label" (both as codes from 0)
    values: Floats  # NaN marks a gap
    levels: tuple[str, ...] = ()
    censored: int = 0  # values given as beyond a detection limit
    unanswered: int = 0  # cells of a scale such as "Don't know", which became gaps

    def take(self, rows: Ints) -> Column:
        return replace(self, values=self.values[rows])


def place(name: str, index: pd.Index, row: int) -> str:
    if index.name == DATA_ROW:
        return f"Column {name!r}, data row {index[row] + 1},"
    label = "" if isinstance(index, pd.RangeIndex) else f" ({index[row]})"
    return f"Column {name!r}, data row {row + 1}{label},"


def interpret(name: str, series: pd.Series, style: Style, *, labels: bool = False) -> Column:
    """The column as numbers. With `labels` it is read as categories, whatever it looks like."""
    dtype, declared = series.dtype, style.declared(name)
    ordered = bool(declared.levels) and not labels
    if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and not labels and not ordered:
        return _from_ordered(name, series, style)
    if dtype.kind in "Mm" and not labels:
        return Column("date", days_since_epoch(series))
    if dtype.kind == "c" or (dtype == np.dtype(object) and pd.api.types.infer_dtype(series) == "complex"):
        raise InputError(f"Column {name!r} holds complex numbers. Give their size or their real part.")
    if dtype.kind in "fiub" and not labels and not ordered:
        return Column("number", style.with_gaps([name], series.to_numpy(float)[:, None])[:, 0])

    try:
        codes, distinct = pd.factorize(series)
    except TypeError, NotImplementedError:  # cells that are lists
        codes, distinct = pd.factorize(series.astype(object).map(str))
    cells = distinct.tolist()
    gaps = GAPS | style.marks(name)
    kind = "label" if labels or ordered or isinstance(dtype, pd.CategoricalDtype) else _kind(cells, codes, gaps)
    if (
        kind == "number"
        and len(cells) <= MOST_LEVELS
        and order_of(set(filterfalse(is_no_answer, map(fold, cells))) - gaps)
    ):
        kind = "label"  # a scale whose ends are named
    if (
        kind == "label"
        and not (labels or ordered)
        and len(cells) > _FEW_LEVELS
        and (bare := _without_unit(name, cells, gaps))
    ):
        kind, cells = "number", bare
    if kind == "label" and len(cells) > max(10_000, len(codes) / 2):  # IDs: their spelling does not matter
        absent = (codes < 0) | np.isin(codes, np.flatnonzero(distinct.isin(["NA", "NaN", "nan"])))
        return Column("label", np.where(absent, np.nan, codes), tuple(map(str, cells)))
    tokens = [fold(cell) for cell in cells]
    if kind == "number":
        return _numbers(name, series.index, codes, cells, tokens, style)
    present = np.array([token not in gaps for token in tokens] + [False])  # the last stands for code -1
    if kind == "date":
        days = np.append(parse_dates(name, pd.Series(tokens).where(present[:-1]), style.dayfirst), np.nan)
        _refuse_strays(name, series.index, codes, cells, np.isnan(days) & present, "a date")
        return Column("date", days[codes])
    odd = present & np.array([label_of(token) not in YES | NO for token in tokens] + [False])
    if not (labels or ordered) and YES & set(tokens) and NO & set(tokens) and odd[codes].sum() == 1:
        _refuse_strays(name, series.index, codes, cells, odd, "yes or no")
    return _labels(name, codes, cells, style, labels)


def _labels(name: str, codes: Ints, cells: list, style: Style, nominal: bool) -> Column:
    found = read_labels(name, cells, style.marks(name), style.declared(name), style.orders, nominal)
    position: dict[str | None, float] = {label: code for code, label in enumerate(found.levels)}
    values = np.array([position.get(label, np.nan) for label in [*found.labels, None]], dtype=float)
    unanswered = np.array([label is not None and label not in position for label in found.labels] + [False])
    return Column("ordered" if found.ordered else "label", values[codes], found.levels, 0, int(unanswered[codes].sum()))


def _from_ordered(name: str, series: pd.Series, style: Style) -> Column:
    """An ordered categorical keeps its order, unless that is plainly only the order of its codes."""
    categories, codes = series.cat.categories.tolist(), series.cat.codes.to_numpy().astype(np.int64)
    tokens, gaps = [fold(category) for category in categories], GAPS | style.marks(name)
    kept = [token not in gaps and token.removesuffix(".0") not in gaps and not is_no_answer(token) for token in tokens]
    levels = [token for token, stays in zip(tokens, kept, strict=True) if stays]
    if not style.declared(name).is_variable and has_no_order(name, levels):
        return _labels(name, codes, categories, style, nominal=False)
    values = np.append(np.where(kept, np.cumsum(kept) - 1, np.nan), np.nan)[codes]
    shown = tuple(str(category) for category, stays in zip(categories, kept, strict=True) if stays)
    return Column("ordered", values, shown, 0, int((np.isnan(values) & (codes >= 0)).sum()))


def _kind(cells: list, codes: Ints, gaps: frozenset[str]) -> str:
    """What most of the cells hold or, since one word may fill half a column of numbers, most of the distinct ones."""
    seen = codes[codes >= 0]
    common, distinct = (
        [token for code in among[:: max(1, len(among) // _PROBED)] if (token := fold(cells[code])) not in gaps]
        for among in (seen, range(len(cells)))
    )
    for kind, test in (("number", is_number), ("date", looks_like_date)):
        if 2 * sum(map(test, common)) > len(common) or sum(map(test, distinct)) >= 0.75 * len(distinct):
            return kind
    return "label"


def _without_unit(name: str, cells: list, gaps: frozenset[str]) -> list | None:
    """The cells less their unit, if they are like "70.3 kg". Without a space or decimals, "12b" may be a label."""

    def quantities(some: list) -> list[re.Match[str] | None]:
        return [_QUANTITY.fullmatch(str(cell).strip()) for cell in some]

    probed = [cell for cell in cells[:_PROBED] if fold(cell) not in gaps]
    found = [match for match in quantities(probed) if match]
    if len(found) <= 0.75 * len(probed) or not any(match[2] or not match[1].isdigit() for match in found):
        return None
    matches = quantities(cells)
    units = sorted({match[3] for match in matches if match})
    if len(units) > 3:  # such as addresses
        return None
    if len(units) > 1:
        raise InputError(
            f"Column {name!r} mixes the units {', '.join(units)}. Convert it to one, or name it in --exclude."
        )
    return [match[1] if match else cell for match, cell in zip(matches, cells, strict=True)]


def _numbers(name: str, index: pd.Index, codes: Ints, cells: list, tokens: list[str], style: Style) -> Column:
    texts = [token for cell, token in zip(cells, tokens, strict=True) if isinstance(cell, str)]
    mark = style.decimal or decimal_mark(texts[:_PROBED]) or style.likely_decimal or decimal_mark(texts)
    if mark is None and (open_ended := next((text for text in texts if "," in text and is_number(text)), None)):
        raise InputError(
            f"Column {name!r} holds {open_ended!r}, where the comma may mark decimals or thousands. "
            "Give the decimal mark with --decimal , or --decimal ."
        )
    gaps = GAPS | style.marks(name)
    parsed = [
        np.nan if token in gaps else cell if isinstance(cell, Real) else to_number(token, mark or ".")
        for cell, token in zip(cells, tokens, strict=True)
    ]
    _refuse_strays(name, index, codes, cells, np.array([value is None for value in parsed] + [False]), "a number")
    values = style.with_gaps([name], np.array([*parsed, np.nan], dtype=float)[:, None])[:, 0]
    censored = np.array([token.startswith(("<", ">", "≤", "≥")) for token in tokens] + [False]) & ~np.isnan(values)
    return Column("number", values[codes], censored=int(censored[codes].sum()))


def _refuse_strays(name: str, index: pd.Index, codes: Ints, cells: list, stray: np.ndarray, wanted: str) -> None:
    rows = np.flatnonzero(stray[codes])
    if len(rows):
        others = f" Nor are {len(rows) - 1:,} more of its cells." if len(rows) > 1 else ""
        raise (UnreadableDates if wanted == "a date" else InputError)(
            f"{place(name, index, rows[0])} holds {str(cells[codes[rows[0]]])[:60]!r}, which is not {wanted}.{others} "
            "Correct it, mark it as a gap with --missing, or name the column in --categorical or --exclude."
        )


def table_decimal(frame: pd.DataFrame) -> str | None:
    """The decimal mark that the first cells of the text columns show."""
    cells = frame.iloc[:20, :_PROBED].to_numpy(object).ravel()
    return decimal_mark(fold(cell) for cell in cells if isinstance(cell, str))
