"""What every reader returns."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from unobserved.core.arrays import Floats, Ints
from unobserved.core.errors import InputError
from unobserved.core.wording import listing

REPEAT_MARK = " #"  # the second column called TP53 becomes "TP53 #2"


@dataclass(frozen=True)
class Format:
    """What a file does not say about itself."""

    sheet: str | None = None
    header: int | None = None
    encoding: str = "utf-8"
    decimal: str | None = None
    transpose: bool | None = None
    labels: frozenset[str] = frozenset()  # columns to keep as they are written, since 2.1 and 2.10 are two plots


@dataclass(frozen=True)
class Table:
    """Cells as they were read. Text is not yet interpreted, so a column that nobody uses cannot stop a run."""

    frame: pd.DataFrame
    notes: tuple[str, ...] = ()
    groups: Ints | None = None  # the file, array or subject that each row came from
    annotations: pd.DataFrame | None = None  # what the file itself says about each row
    totals: Floats | None = None  # of each row, where the reader left columns unread
    decimal: str | None = None  # the decimal mark that the file's first lines show
    column_annotations: pd.DataFrame | None = None  # what it says about each column, where those are the samples
    oriented: bool = False  # the reader has settled which way round the table is

    def noting(self, *notes: str) -> Table:
        return replace(self, notes=(*self.notes, *notes))


def numbered(count: int) -> list[str]:
    return [f"X{position + 1}" for position in range(count)]


def choose(names: Sequence[str], wanted: str | None, tables: Sequence[str], what: str) -> str:
    """The `wanted` one of a file's parts, or else the only one of its `tables`."""
    if wanted is None and len(tables) == 1:
        return tables[0]
    if wanted is None or wanted not in names:
        raise InputError(f"choose the {what} with --sheet. It holds: {listing(tables or names, 30) or 'none'}.")
    return wanted


def real_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Those that hold numbers, but not complex ones, which a cast would cut short."""
    return frame.select_dtypes("number", exclude=np.complexfloating)


def plain_name(label: object) -> str:
    text = " ".join(map(str, label)) if isinstance(label, tuple) else str(label)
    return unicodedata.normalize("NFC", text.strip())


def named(table: Table, labels: Iterable[object]) -> Table:
    """The table under distinct names. Columns that share a name, as genes do, are all kept."""
    names = list(map(str, labels))
    if "" in names:
        names = [name or f"column {position + 1}" for position, name in enumerate(names)]
    taken = set(names)
    if len(taken) < len(names):
        seen: Counter[str] = Counter()
        for position, name in enumerate(names):
            seen[name] += 1
            if seen[name] > 1:
                while (fresh := f"{name}{REPEAT_MARK}{seen[name]}") in taken:
                    seen[name] += 1
                names[position] = fresh
        repeated = [name for name, count in seen.items() if count > 1]
        table = table.noting(f"Numbered the repeats of {len(repeated):,} name(s), as in {repeated[0]}{REPEAT_MARK}2.")
    return replace(table, frame=table.frame.set_axis(pd.Index(names, dtype=object), axis=1))
