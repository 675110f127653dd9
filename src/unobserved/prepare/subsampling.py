"""The rows that stand for a long table. They depend on its contents alone, never on how it is split into files.

The files of a folder are in the order of their names as text, and a folder name such as site=north becomes a column.
A row could not be centred without its fellows, so where groups are many and small, they are drawn whole.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from unobserved.core.arrays import Flags, Ints
from unobserved.core.errors import InputError
from unobserved.core.schema import COVARIATE_ROLES
from unobserved.io import Table
from unobserved.io.columnar import plain_frame
from unobserved.io.limits import rows_to_draw
from unobserved.io.partitions import Chunks, LongTable
from unobserved.io.table import named
from unobserved.prepare.cells import DATA_ROW, Style, interpret
from unobserved.prepare.naming import has_code_name
from unobserved.prepare.options import Options, as_list, columns_in, is_file, names_in
from unobserved.prepare.transposition import refuse_if_transposed

_WELL_SEEN = 20  # drawn rows of a group that are enough to centre it
_ROWS_A_GROUP = 200  # of a group that is drawn; more would leave room for too few groups


@dataclass(frozen=True)
class Drawn:
    table: Table  # its index holds each row's position in the long table
    labels: pd.Index  # the long table's own labels for these rows, or else their positions


def can_subsample(long: LongTable, options: Options) -> bool:
    """Not if values from outside the table have to be lined up with its rows."""
    covariates = _covariates(options)
    by_name = all(isinstance(item, str) and (item in long.names or not is_file(item)) for item in covariates)
    if options.sheet is not None or options.header is not None:
        return False  # the ordinary reader refuses them
    return by_name and len(covariates) <= len(long.names) and options.samples is None and not options.transpose


def _covariates(options: Options) -> list[object]:
    given = [value for value in (options.group, options.time, options.adjust) if value is not None]
    return [item for value in given for item in (value if isinstance(value, list | tuple | set) else [value])]


def few_columns(long: LongTable, options: Options) -> pd.DataFrame:
    """All rows of the columns to keep, and of those that the other options name."""
    names = [*options.keep, *_covariates(options), *as_list(options.categorical), *as_list(options.numeric)]
    names += [name for name in options.schema or () if name in long.names]
    parts = long.visit("Reading columns", partial(_select, set(columns_in(names, long.names))))
    return _joined(list(parts)).to_pandas(date_as_object=False)


def _select(names: set[str], chunks: Chunks) -> pa.Table:
    tables = []
    for _, table in chunks:
        labels = (table.schema.pandas_metadata or {}).get("index_columns", [])
        tables.append(table.select([name for name in table.column_names if name in names or name in labels]))
    return _joined(tables)


def subsample(long: LongTable, options: Options) -> Drawn:
    """Rows at random. Small groups are drawn whole, since a row without its fellows cannot be centred."""
    count = rows_to_draw(len(long.names))
    wanted = np.sort(np.random.default_rng(0).choice(long.rows, count, replace=False))
    positions, cells = _collect(long, "Drawing rows", partial(_at_positions, wanted))
    how = "at random"
    if keys := _small_groups(cells, options, count / long.rows):
        prints, sizes = np.unique(_fingerprints(cells, keys), return_counts=True)
        del cells
        share = count / long.rows
        within = _ROWS_A_GROUP / max(_fellows(sizes, share), _ROWS_A_GROUP)
        rule = partial(_in_groups, wanted, keys, prints[sizes >= _WELL_SEEN], share / within, within)
        positions, cells = _collect(long, "Drawing groups", rule)
        how = f"at random, keeping the rows of each small {' and '.join(keys)} together"

    frame = cells.to_pandas(date_as_object=False, self_destruct=True)
    del cells
    table = named(Table(plain_frame(frame)), frame.columns)
    if options.transpose is None:
        refuse_if_transposed(table, ())
    labels = pd.Index(positions) if isinstance(frame.index, pd.RangeIndex) else frame.index
    covariates = [*names_in(_covariates(options), long.names), *options.declared_as(*COVARIATE_ROLES)]
    frame = table.frame.reset_index([name for name in frame.index.names if name in covariates])
    notes = [f"Streamed the table. Roles, and the steps below, come from {len(frame):,} rows drawn {how}."]
    groups = None
    if len(long.file_rows) > 1:
        groups = np.searchsorted(np.cumsum(long.file_rows), positions, side="right")
        notes.append(f"Stacked {len(long.file_rows):,} tables as groups.")
    return Drawn(Table(frame.set_axis(pd.Index(positions, name=DATA_ROW)), (*notes, *table.notes), groups), labels)


def _collect(long: LongTable, stage: str, rule: Callable[[int, pa.Table], Flags]) -> tuple[Ints, pa.Table]:
    positions, tables = zip(*long.visit(stage, partial(_pick, rule)), strict=True)
    return np.concatenate(positions), _joined(tables)


def _pick(rule: Callable[[int, pa.Table], Flags], chunks: Chunks) -> tuple[Ints, pa.Table]:
    positions, tables = [], []
    for start, table in chunks:
        rows = np.flatnonzero(rule(start, table))
        positions.append(start + rows)
        tables.append(table.take(rows))
    return np.concatenate(positions), _joined(tables).combine_chunks()


def _joined(tables: Sequence[pa.Table]) -> pa.Table:
    try:
        return pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"The parts of the table disagree on what a column holds: {error}") from None


def _at_positions(wanted: Ints, start: int, table: pa.Table) -> Flags:
    first, last = np.searchsorted(wanted, [start, start + len(table)])
    chosen = np.zeros(len(table), bool)
    chosen[wanted[first:last] - start] = True
    return chosen


def _in_groups(
    wanted: Ints, keys: list[str], large: NDArray[np.uint64], share: float, within: float, start: int, table: pa.Table
) -> Flags:
    """Single rows of the `large` groups. Of the others, this `share` of the groups and that `within` each."""
    prints = _fingerprints(table, keys)
    lots = pd.util.hash_array(np.arange(start, start + len(table)))
    together = (prints < share * 2.0**64) & (lots <= within * 2.0**64)
    return np.where(np.isin(prints, large), _at_positions(wanted, start, table), together)


def _fellows(sizes: Ints, share: float) -> float:
    """How many others in the whole table share the group of a typical row, among groups that the draw saw little of."""
    small = sizes[sizes < _WELL_SEEN]
    return float(small @ (small - 1) / max(int(small.sum()), 1) / share)


def _fingerprints(table: pa.Table, keys: list[str]) -> NDArray[np.uint64]:
    """Of the cells as text, so that the type that a file gives them does not matter."""
    cells = pd.DataFrame({name: table[name].cast(pa.string()).to_pandas().str.strip().str.lower() for name in keys})
    return pd.util.hash_pandas_object(cells, index=False).to_numpy()


def _small_groups(cells: pa.Table, options: Options, share: float) -> list[str]:
    """The columns that define groups which drawing single rows has torn apart: those named, or else a category."""
    known = cells.column_names
    named_keys = [name for name in known if name in (*names_in(options.group, known), *options.declared_as("group"))]
    unwanted = {*names_in(options.exclude, known, options.encoding), *names_in(options.numeric, known)}
    unwanted.update(() if options.recorded else options.declared_as("variable", "excluded"))
    categorical = names_in(options.categorical, known)
    others = [[name] for name in known if name not in unwanted and (name in categorical or _is_label(name, cells))]
    torn = []
    for keys in [named_keys] * bool(named_keys) + others:
        sizes = np.unique(_fingerprints(cells, keys), return_counts=True)[1]
        if sizes[sizes < _WELL_SEEN].sum() > 0.05 * len(cells) and (keys is named_keys or _fellows(sizes, share) > 1):
            torn.append((keys is named_keys, len(sizes), keys))
    return max(torn)[2] if torn else []


def _is_label(name: str, cells: pa.Table) -> bool:
    kind = cells.schema.field(name).type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return has_code_name(name) and not (cells[name][:1000].to_pandas() % 1 > 0).any()
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_dictionary(kind):
        with suppress(InputError):  # its faults are reported later, if the column is used
            return has_code_name(name) or interpret(name, cells[name][:1000].to_pandas(), Style()).kind == "label"
    return False
