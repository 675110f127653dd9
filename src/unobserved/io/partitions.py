"""Tables too long to hold: Parquet files and Dask frames, worked through one chunk of rows at a time."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import pyarrow as pa

from unobserved.core.cluster import Readers
from unobserved.core.errors import InputError
from unobserved.io import is_path, limits
from unobserved.io.columnar import open_parquet

Chunks = Iterator[tuple[int, pa.Table]]  # each with the position of its first row in the whole table

_PARQUET = (".parquet", ".pq")
_CHUNK_CELLS = 2_000_000
_PART_CELLS = 20_000_000  # smaller row groups are joined, since each job has a fixed cost


@dataclass(frozen=True)
class _RowGroups:
    """Consecutive row groups of one Parquet file."""

    path: str
    numbers: tuple[int, ...]
    schema: pa.Schema  # of the whole folder
    keys: dict[str, Any]  # the values that the names of its folders give

    def tables(self, rows: int) -> Iterator[pa.Table]:
        from pyarrow.parquet import ParquetFile

        try:
            # Page by page. A dataset's scanner would read whole row groups ahead of us.
            with ParquetFile(self.path, buffer_size=1 << 16, pre_buffer=False) as file:
                for batch in file.iter_batches(rows, self.numbers, use_threads=False):
                    yield pa.table([self._column(batch, field) for field in self.schema], schema=self.schema)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"Cannot read {self.path}: {error}") from None

    def _column(self, batch: pa.RecordBatch, field: pa.Field) -> pa.Array:
        if batch.schema.get_field_index(field.name) >= 0:
            return batch[field.name].cast(field.type)
        return pa.repeat(pa.scalar(self.keys.get(field.name), field.type), len(batch))


@dataclass(frozen=True)
class LongTable:
    names: list[str]  # of the columns, with those of the row labels
    parts: list[Any]  # row groups, or the delayed partitions of a Dask frame
    lengths: list[int]
    file_rows: list[int]  # of each table that the user listed
    readers: Readers

    @property
    def rows(self) -> int:
        return sum(self.lengths)

    def visit[Outcome](self, stage: str, function: Callable[[Chunks], Outcome]) -> Iterator[Outcome]:
        """`function` of the chunks of each part that has rows, in the table's order."""
        starts = accumulate(self.lengths, initial=0)
        jobs = [(start, part) for start, part, length in zip(starts, self.parts, self.lengths, strict=False) if length]
        work = _Work(function, max(_CHUNK_CELLS // len(self.names), 1))
        if isinstance(self.parts[0], _RowGroups):
            outcomes = self.readers.map(work.on, jobs)
        else:
            from dask import delayed

            outcomes = self.readers.compute([delayed(work.on, pure=False)(job) for job in jobs])
        try:
            for done, outcome in enumerate(outcomes, 1):
                self.readers.progress(stage, done, len(jobs))
                if isinstance(outcome, InputError):
                    raise outcome
                yield outcome
        finally:
            work.wanted = False


@dataclass
class _Work[Outcome]:
    function: Callable[[Chunks], Outcome]
    chunk_rows: int
    wanted: bool = True  # after an error or Ctrl-C, threads leave their parts unfinished

    def on(self, job: tuple[int, Any]) -> Outcome | InputError:
        """A refusal is returned, so that the user sees the first in the table, not the first to be found."""
        try:
            return self.function(self._chunks(*job))
        except InputError as refusal:
            return refusal

    def _chunks(self, start: int, part: Any) -> Chunks:
        for table in part.tables(self.chunk_rows) if isinstance(part, _RowGroups) else _slices(part, self.chunk_rows):
            if not self.wanted:
                raise CancelledError
            if len(table):
                yield start, table
            start += len(table)


def _slices(frame: Any, rows: int) -> Iterator[pa.Table]:
    for start in range(0, len(frame), rows):
        try:
            yield pa.Table.from_pandas(frame.iloc[start : start + rows].rename(columns=str), preserve_index=True)
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"Cannot read the Dask frame: {error}") from None


def open_long(sources: Sequence[Any], readers: Readers) -> LongTable | None:
    """The sources as one long table. None if they are short enough to be read whole, or of another kind."""
    if len(sources) == 1 and hasattr(type(sources[0]), "map_partitions") and sources[0].ndim == 2:
        return _open_dask(sources[0], readers)
    paths = [Path(os.path.expanduser(source)) for source in sources if is_path(source)]  # noqa: PTH111 (never raises)
    if len(paths) < len(sources) or not all(path.is_dir() or path.suffix.lower() in _PARQUET for path in paths):
        return None
    try:
        sets = [open_parquet(path.absolute()) for path in paths]
        file_rows, names = [source.count_rows() for source in sets], sets[0].schema.names
        if not limits.is_long(sum(file_rows), len(names)):
            return None
        if any(sorted(source.schema.names) != sorted({*names} - {""}) for source in sets):
            return None
        pieces = [piece for source in sets for piece in _split(source)]
    except pa.ArrowException, OSError, ValueError:
        return None  # the ordinary reader names the fault
    return LongTable(names, [part for part, _ in pieces], [length for _, length in pieces], file_rows, readers)


def _split(source: Any) -> Iterator[tuple[_RowGroups, int]]:
    from pyarrow.dataset import get_partition_keys

    for fragment in source.get_fragments():
        keys = get_partition_keys(fragment.partition_expression)
        numbers, length = [], 0
        groups = fragment.row_groups
        for group in groups:
            numbers.append(group.id)
            length += group.num_rows
            if length * len(source.schema) >= _PART_CELLS or group is groups[-1]:
                yield _RowGroups(fragment.path, tuple(numbers), source.schema, keys), length
                numbers, length = [], 0


def _open_dask(frame: Any, readers: Readers) -> LongTable | None:
    from dask import delayed

    parts = list(frame.to_delayed())
    lengths = list(readers.compute([delayed(len)(part) for part in parts]))
    names = [str(name) for name in (*frame.columns, frame.index.name) if name is not None]
    if "" in names or not limits.is_long(sum(lengths), len(frame.columns)):
        return None
    return LongTable(names, parts, lengths, [sum(lengths)], readers)
