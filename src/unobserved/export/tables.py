"""Tables for spreadsheets."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from unobserved.core.errors import InputError
from unobserved.results.diagram import Arc, arcs_with_lags, marked_names
from unobserved.results.lags import is_lagged

if TYPE_CHECKING:
    from unobserved.results.answer import Answer
    from unobserved.results.graph import GraphResult
    from unobserved.results.pair import PairResult

_MATRIX_LIMIT = 5000
_PARTIAL = " (partial)"


def strength_matrix(result: GraphResult) -> pd.DataFrame:
    names = marked_names(result)
    position, links = {name: number for number, name in enumerate(names)}, arcs_with_lags(result)
    past = sorted({(arc.source, arc.lag) for arc in links if arc.lag})  # each gets a row of its own
    row = {cause: number for number, cause in enumerate([*((name, 0) for name in names), *past])}
    matrix = np.zeros((len(row), len(names)))
    for arc in links:
        matrix[row[arc.source, arc.lag], position[arc.target]] = arc.strength
        if not arc.directed:
            matrix[position[arc.target], position[arc.source]] = arc.strength
    causes = pd.Index([*names.values(), *(f"{names[name]} (lag {lag})" for name, lag in past)], name="cause")
    effects = pd.Index(list(names.values()), name="effect")
    return pd.DataFrame(matrix, index=causes, columns=effects, copy=False)


def edge_csv(result: GraphResult) -> bytes:
    links = arcs_with_lags(result)
    table = pd.DataFrame(links, columns=list(Arc._fields)).drop(columns=[] if is_lagged(result) else "lag")
    table.insert(2, "relation", [arc.relation for arc in links])
    return spreadsheet(table.assign(partial=True) if result.partial else table)


def matrix_csv(result: GraphResult) -> bytes:
    if len(result.variables) > _MATRIX_LIMIT:
        raise InputError(
            f"A matrix file holds at most {_MATRIX_LIMIT:,} variables, not {len(result.variables):,}. "
            "Save the edges as .csv instead."
        )
    corner = "cause \\ effect" + _PARTIAL * result.partial
    return spreadsheet(strength_matrix(result).rename_axis(index=corner, columns=None), index=True)


def values_csv(result: GraphResult | PairResult) -> bytes:
    table = result.hidden_values()
    if getattr(result, "partial", False):
        table = table.add_suffix(_PARTIAL)
    names = ["row" if name is None else name for name in table.index.names]
    return spreadsheet(table.rename_axis(index=names), index=True)


def answer_csv(answer: Answer) -> bytes:
    return spreadsheet(answer.table)


def spreadsheet(table: pd.DataFrame, index: bool = False) -> bytes:
    """CSV in which no text can be taken for a formula. The byte-order mark makes Excel read it as UTF-8."""
    table = table.reset_index(allow_duplicates=True) if index else table.copy()
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            table.isetitem(position, table.iloc[:, position].map(_as_text))
    text = table.rename(columns=_as_text).to_csv(index=False, lineterminator="\r\n")
    return text.encode("utf-8-sig", errors="backslashreplace")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
