"""Getting back to the numbers behind a result, which does not store them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from unobserved.errors import InputError
from unobserved.methods.controls import Constraints
from unobserved.prepare import Prepared, prepare
from unobserved.prepare.variables import take_columns
from unobserved.results.graph import GraphResult
from unobserved.results.preparation import listing

_ADVICE = "Give the table that the result came from, with the same options (such as group, time, adjust and exclude)."


def prepare_again(result: GraphResult, table: Any, options: Mapping[str, Any]) -> Prepared:
    """The table as the method saw it, with its columns in the order of `result.variables`."""
    if not isinstance(result, GraphResult):
        raise InputError(f"The first argument is a result of discover, not a {type(result).__name__}.")
    prepared = prepare(table, **options)
    if odd := sorted(set(result.variables) ^ set(prepared.names)):
        raise InputError(f"The table's variables differ from the result's in {listing(odd)}. {_ADVICE}")
    if then := result.preparation:
        now = prepared.preparation
        if odd := sorted({name for name, _ in then.roles.items() ^ now.roles.items()}):
            raise InputError(f"The search treated {listing(odd)} differently. {_ADVICE}")
        if then.shape != now.shape:
            raise InputError(f"The search used {then.shape[0]:,} rows, and this table has {now.shape[0]:,}. {_ADVICE}")
    return prepared if prepared.names == result.variables else with_columns(prepared, result.variables)


def with_columns(prepared: Prepared, names: Sequence[str]) -> Prepared:
    position = {name: column for column, name in enumerate(prepared.names)}
    columns = np.array([position[name] for name in names])
    constraints = prepared.constraints and Constraints(
        **{name: matrix[np.ix_(columns, columns)] for name, matrix in vars(prepared.constraints).items()}
    )
    sample = replace(prepared.sample, values=take_columns(prepared.sample.values, columns))
    return replace(prepared, sample=sample, names=tuple(names), constraints=constraints)
