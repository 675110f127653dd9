"""The keywords that say how to read and prepare a table."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral
from pathlib import Path
from typing import Any

from unobserved.core.arguments import check_flag, is_real, whole_number
from unobserved.core.errors import InputError
from unobserved.core.preparation import Preparation
from unobserved.core.wording import unknown
from unobserved.io import Format, is_path
from unobserved.io.table import plain_name
from unobserved.prepare.naming import names_plots
from unobserved.prepare.schema import read_schema

SCALES = ("auto", "raw", "log")
ROW_ORDERS = ("auto", "independent", "ordered")


@dataclass(frozen=True)
class Options:
    """See `unobserved.inspect` for the meaning of each."""

    group: Any = None
    time: Any = None
    period: float | None = None
    lags: int | str = "auto"
    adjust: Any = None
    samples: Any = None
    exclude: Any = None
    keep: Any = None
    numeric: Any = None
    categorical: Any = None
    levels: Any = None
    schema: Any = None
    scale: str = "auto"
    rows: str = "auto"
    knowledge: Any = None
    exogenous: Any = None
    outcomes: Any = None
    randomized: Any = None
    interventions: str | None = None
    transpose: bool | None = None
    sheet: str | None = None
    header: int | None = None
    missing: Any = None
    decimal: str | None = None
    dayfirst: bool | None = None
    encoding: str = "utf-8"
    observations: int | None = None
    recorded: Preparation | None = None  # no keyword: the saved result whose choices a follow-up call repeats

    def __post_init__(self) -> None:
        for name in ("transpose", "dayfirst"):
            check_flag(name, getattr(self, name))
        if self.header is not None:
            whole_number("header", self.header)
        for name, value in (("sheet", "" if self.sheet is None else self.sheet), ("encoding", self.encoding)):
            if not isinstance(value, str):
                raise InputError(f"{name} is a name, not {value!r:.60}.")
        if not isinstance(self.interventions, str | None):
            raise InputError(f"interventions is the name of a column, not {self.interventions!r:.60}.")
        if not isinstance(self.scale, str) or self.scale not in SCALES:
            raise InputError(f"Unknown scale {self.scale!r}. Choose one of: {', '.join(SCALES)}.")
        if not isinstance(self.rows, str) or self.rows not in ROW_ORDERS:
            raise InputError(f"rows is one of {', '.join(ROW_ORDERS)}, not {self.rows!r:.60}.")
        if not isinstance(self.decimal, str | None) or self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
        counted = isinstance(self.lags, Integral) and not isinstance(self.lags, bool) and int(self.lags) >= 0
        if not (counted or (isinstance(self.lags, str) and self.lags == "auto")):
            raise InputError(f'lags is "auto", or the longest lag in steps, or 0 for none, not {self.lags!r:.60}.')
        sound = is_real(self.period) and 0 <= (self.period or 0) < float("inf")
        timed = self.time is not None or self.declared_as("time") or (counted and self.lags)
        if self.period is not None and not (timed and sound):
            raise InputError(
                "A period needs a time column or a number as lags, and is a positive number, or 0 for no season."
            )

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Options:
        for name in keywords.keys() - OPTION_NAMES:
            raise unknown("option", name, OPTION_NAMES)
        schema = None if keywords.get("schema") is None else read_schema(keywords["schema"])
        return cls(**{**keywords, "schema": schema})

    def declared_as(self, *roles: str) -> list[str]:
        """The columns to which the schema gives one of these roles."""
        return [name for name, declared in (self.schema or {}).items() if declared.role in roles]

    @property
    def format(self) -> Format:
        labels = {
            *texts_in(self.group),
            *texts_in(self.categorical),
            *texts_in(self.interventions),
            *self.declared_as("group"),
        }
        labels |= set(filter(names_plots, texts_in(self.adjust)))
        labels |= {name for name, declared in (self.schema or {}).items() if declared.type == "nominal"}
        return Format(self.sheet, self.header, self.encoding, self.decimal, self.transpose, frozenset(labels))


OPTION_NAMES = frozenset(field.name for field in fields(Options)) - {"recorded"}


def texts_in(value: Any) -> list[str]:
    """What may be names of columns in an option, before the table is there to settle it."""
    items = list(value) if isinstance(value, list | tuple | set) else [value]
    return [name for item in items[:1000] if isinstance(item, str) for name in (item, *map(str.strip, item.split(",")))]


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not is_path(value) else [value]


def names_in(value: Any, known: Collection[str], encoding: str = "utf-8") -> list[str]:
    """The names in a name, a list, "a,b", or a file with one name a line. They need not all be `known`."""
    names = []
    for item in as_list(value):
        if not is_path(item) or (isinstance(item, str) and item in known):
            names.append(str(item))
        elif is_file(item):
            from unobserved.io.text import read_names

            names += read_names(Path(item).expanduser(), encoding)
        elif not isinstance(item, str):
            raise InputError(f"Cannot read {item}: there is no such file.")
        else:
            names += [plain_name(name) for name in item.split(",") if name.strip()]
    return names


def columns_in(value: Any, known: Collection[str], encoding: str = "utf-8") -> list[str]:
    """The same, where each name must be a column."""
    names = names_in(value, known, encoding)
    for name in names:
        if name not in known:
            raise unknown("column", name, known)
    return names


def is_file(item: Any) -> bool:
    return is_path(item) and os.path.isfile(os.path.expanduser(item))  # noqa: PTH111, PTH113 (Path raises on odd names)
