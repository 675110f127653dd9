"""The rows that a model is fitted to."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unobserved.core.arrays import Floats
from unobserved.core.errors import InputError
from unobserved.core.preparation import Preparation
from unobserved.core.wording import listing, unknown
from unobserved.inference.linear_fit import class_design, within_classes
from unobserved.inference.source import check_same_rows, with_columns
from unobserved.io.limits import MIN_ROWS
from unobserved.prepare import Prepared, prepare
from unobserved.prepare.cells import Column, interpret, place
from unobserved.prepare.covariance_input import load_rows
from unobserved.prepare.covariates import unused_dayfirst
from unobserved.prepare.gap_codes import refuse_codes
from unobserved.prepare.knowledge import SHORT_FORMS
from unobserved.prepare.options import Options
from unobserved.prepare.pipeline import prepare_with
from unobserved.prepare.record import as_recorded
from unobserved.prepare.regression import regress_out
from unobserved.prepare.schema import read_schema
from unobserved.prepare.variables import Variables
from unobserved.results.findings import Hidden
from unobserved.results.graph import GraphResult
from unobserved.results.specification import Specification, groupings
from unobserved.stats.correlation import correlate

_PREPARING = ("group", "time", "adjust", "scale", "rows")
_CHOOSING = ("keep", "exclude", "categorical", "knowledge", "interventions", *SHORT_FORMS)


class Data(NamedTuple):
    values: Floats  # one column for each measured variable of the model, NaN for gaps
    index: pd.Index
    effective_share: float = 1.0  # the effective sample size over the number of rows
    notes: tuple[str, ...] = ()
    preparation: Preparation | None = None
    classes: tuple[Hidden, ...] = ()  # the hidden groupings whose means were taken out of the values


def read_for_model(
    read_model: Callable[[Collection[str]], Specification], table: Any, keywords: Mapping[str, Any]
) -> tuple[Specification, Data]:
    """The model's columns as they are. Nothing is logged, adjusted or repaired unless a keyword asks for it."""
    options = Options.from_keywords(keywords)
    for name in _CHOOSING:
        if keywords.get(name) is not None:
            raise InputError(f"fit takes no {name} with a written model, which says itself what to use.")
    source, sources, style = load_rows(table, options, keywords.get("observations"))
    specification = read_model({*source.frame.columns, *sources.extra})
    names = list(specification.measured)
    if len(names) < 2:
        raise InputError(f"A model needs two measured variables or more, but this one has {len(names)}.")
    index = source.frame.index
    columns = {name: interpret(name, sources[name], style) for name in names}
    values = np.column_stack([_numbers(name, column, index) for name, column in columns.items()])
    refuse_codes(Variables.of(names, values), index, style)
    if source.groups is not None or any(keywords.get(name) is not None for name in _PREPARING):
        prepared = prepare(source, **{"scale": "raw", **_for_rows(keywords), "keep": names, "numeric": names})
        return specification, _from_prepared(GraphResult(specification.measured), prepared)

    filled = ~np.isnan(values).all(axis=1)
    coded = [f"{name} ({' < '.join(column.levels)})" for name, column in columns.items() if column.levels]
    notes = [
        *source.notes,
        *unused_dayfirst(sources, options),
        *([f"Coded as 0, 1...: {listing(coded)}."] if coded else []),
    ]
    if not filled.all():
        notes.append(f"Dropped {(~filled).sum():,} row(s) without any of the model's variables.")
    return specification, Data(values[filled], index[filled], notes=tuple(notes))


def read_for_result(result: GraphResult, table: Any, keywords: Mapping[str, Any]) -> Data:
    """A discovered graph is about the table as the search prepared it, so these rows are prepared likewise."""
    options = _as_before(result.preparation, keywords) if result.preparation else Options.from_keywords(keywords)
    prepared = prepare_with(table, replace(options, observations=keywords.get("observations"), knowledge=None))
    classes = [node.name for node in groupings(result)]
    if classes and keywords.get("group") is None:
        try:
            check_same_rows(result, prepared)
            same = result.index is not None and result.index.equals(prepared.index)
        except InputError, KeyError:
            same = False
        if not same:
            raise InputError(
                f"The graph holds within the classes of {listing(classes)}, which are known only for the rows that "
                "were searched. Give the new rows' classes with --group."
            )
        return _from_prepared(result, prepared)
    return _from_prepared(GraphResult(result.variables), prepared)


def _as_before(preparation: Preparation, keywords: Mapping[str, Any]) -> Options:
    """New rows may hold codes for no answer, though the searched ones had none."""
    options, asked = as_recorded(preparation, keywords), read_schema(keywords.get("schema") or {})
    vouched = {name for name, entry in preparation.details.items() if entry.get("genuine")}
    vouched |= {name for name, declared in asked.items() if declared.genuine}
    schema = {name: replace(declared, genuine=name in vouched) for name, declared in options.schema.items()}
    return replace(options, schema=schema)


def _for_rows(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that still apply once the table has been read."""
    return {name: value for name, value in keywords.items() if name not in ("observations", "transpose")} | {
        "transpose": False
    }


def _from_prepared(result: GraphResult, prepared: Prepared) -> Data:
    preparation = prepared.preparation
    for name in (name for name in result.variables if name not in prepared.names):
        if why := preparation.left_out.get(name) or preparation.roles.get(name):
            raise InputError(f"The model needs {name!r}, which is not a variable in this table: {why}.")
        raise unknown("column", name, prepared.names)
    sample = with_columns(prepared.observed(), result.variables).sample
    correlations = correlate(within_classes(result, sample), definite=False)
    present = correlations.rows if correlations.counts is None else np.maximum(correlations.counts, 1)
    effective_share = float(np.mean(correlations.effective_rows() / present))
    scales = np.array([prepared.units[name].scale for name in result.variables])
    values = regress_out(sample.values, design)[0] if (design := class_design(result)) else sample.values
    rows = prepared.experiment.controls if prepared.experiment else slice(None)
    return Data(
        values[rows] * scales,
        prepared.index[rows],
        effective_share,
        preparation.steps,
        preparation,
        tuple(groupings(result)),
    )


def _numbers(name: str, column: Column, index: pd.Index) -> Floats:
    values = column.values
    if column.kind == "label" and len(column.levels) > 2:
        raise InputError(
            f"Column {name!r} holds {len(column.levels):,} categories. Put a 0/1 column for each but one in the "
            "model, or give it as --adjust."
        )
    if np.isinf(values).any():
        raise InputError(f"{place(name, index, int(np.isinf(values).argmax()))} is infinite.")
    present = values[~np.isnan(values)]
    if len(present) < MIN_ROWS or not np.ptp(present):
        raise InputError(
            f"Column {name!r} {'is constant' if len(present) >= MIN_ROWS else f'has fewer than {MIN_ROWS} values'}."
        )
    return values
