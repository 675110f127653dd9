"""MATLAB files up to version 7: matrices, dense or sparse, also inside structs and cell arrays."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unobserved.core.errors import InputError
from unobserved.core.wording import listing
from unobserved.io.limits import MIN_ROWS
from unobserved.io.matrices import from_array, from_arrays
from unobserved.io.table import Format, Table, named, numbered


def read_mat(path: Path, form: Format) -> Table:
    from scipy.io.matlab import MatlabOpaque, loadmat

    with path.open("rb") as file:
        try:
            content = loadmat(file, simplify_cells=True, spmatrix=False)
        except NotImplementedError:
            raise InputError("MATLAB's version 7.3 files are not read. In MATLAB, save it with -v7.") from None
    content = {name: value for name, value in content.items() if not name.startswith("__")}
    if form.sheet in (None, "ts") and {"ts", "Nsubjects", "Ntimepoints"} <= content.keys():  # NetSim
        return from_array(content["ts"].reshape(int(content["Nsubjects"]), int(content["Ntimepoints"]), -1))
    if form.sheet is None and any(isinstance(value, MatlabOpaque) for value in content.values()):
        raise InputError(
            "it holds a MATLAB object, such as a table, which only MATLAB can read. "
            "Save that with writetable, or choose a matrix with --sheet."
        )
    arrays = dict(_arrays(content, ""))
    if not arrays:
        raise InputError(f"it holds no numeric matrix, only: {listing(list(content)) or 'nothing'}.")
    return from_arrays(arrays, form.sheet)


def _arrays(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """What could be a table, under the name that MATLAB would reach it by."""
    if isinstance(value, dict):
        if vectors := _vectors(value):
            yield name or "vectors", named(Table(pd.DataFrame(vectors)), vectors)
        for field, inner in value.items():
            if field not in vectors:
                yield from _arrays(inner, f"{name}.{field}" if name else field)
    elif isinstance(value, list) or (type(value) is np.ndarray and value.dtype == object):
        yield from _from_cells(value if isinstance(value, list) else list(value.ravel()), name)
    elif _is_numeric(value) and value.ndim:
        yield name, value


def _from_cells(cells: list[Any], name: str) -> Iterator[tuple[str, Any]]:
    """Matrices with the same columns are groups, one for each cell or each element of a struct array."""
    if cells and all(isinstance(cell, dict) and cell.keys() == cells[0].keys() for cell in cells):
        yield from _arrays({field: _gathered([cell[field] for cell in cells]) for field in cells[0]}, name)
    elif all(_is_numeric(cell) and cell.ndim == 2 for cell in cells) and len({cell.shape[1] for cell in cells}) == 1:
        values = np.vstack([cell.toarray() if hasattr(cell, "toarray") else cell for cell in cells])
        groups = np.arange(len(cells)).repeat([cell.shape[0] for cell in cells])
        note = f"Read the {len(cells):,} matrices of {name!r} as groups."
        yield name, Table(pd.DataFrame(values, columns=numbered(values.shape[1])), (note,), groups)
    else:
        for number, cell in enumerate(cells, 1):
            yield from _arrays(cell, f"{name}{{{number}}}")


def _gathered(values: list[Any]) -> Any:
    return np.array(values) if all(isinstance(value, int | float) for value in values) else values


def _vectors(fields: dict[str, Any]) -> dict[str, np.ndarray]:
    """The columns of a table that was saved one variable at a time."""
    found = {name: value for name, value in fields.items() if _is_numeric(value) and value.ndim == 1}
    length, count = max(Counter(map(len, found.values())).items(), key=lambda pair: pair[::-1], default=(0, 0))
    return {name: value for name, value in found.items() if len(value) == length >= MIN_ROWS and count > 1}


def _is_numeric(value: Any) -> bool:
    return hasattr(value, "dtype") and value.dtype.kind in "fiubc"
