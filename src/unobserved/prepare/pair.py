"""Two variables made ready for a direction method."""

from typing import Any

import numpy as np
import pandas as pd

from unobserved.core.cluster import Readers, count_workers
from unobserved.core.errors import InputError
from unobserved.core.preparation import Preparation
from unobserved.core.sample import Sample
from unobserved.core.wording import listing
from unobserved.io import is_path, read_table
from unobserved.io.partitions import open_long
from unobserved.prepare.cells import Style, interpret
from unobserved.prepare.cleaning import arrange, refuse_infinite, residuals
from unobserved.prepare.covariates import design_of, gather
from unobserved.prepare.gap_codes import refuse_codes
from unobserved.prepare.knowledge import SHORT_FORMS
from unobserved.prepare.lags import timing_of, with_adjustment
from unobserved.prepare.loading import load
from unobserved.prepare.measured import Measured
from unobserved.prepare.options import Options, columns_in
from unobserved.prepare.prepared import Prepared
from unobserved.prepare.record import details_of
from unobserved.prepare.roles import no_order, note_parsing, refuse_unused_orders
from unobserved.prepare.row_order import suggest_lags
from unobserved.prepare.scale import refuse_negative
from unobserved.prepare.sheets import Sources
from unobserved.prepare.subsampling import can_subsample, few_columns
from unobserved.prepare.units import shrunk, units_of
from unobserved.prepare.variables import Variables, z_scores
from unobserved.prepare.workbench import Workbench

_NOT_FOR_PAIRS = {
    "keep": "it analyses x and y alone",
    "exclude": "it analyses x and y alone",
    "observations": "it reads the rows themselves, which a correlation matrix does not have",
    **dict.fromkeys(("knowledge", "interventions", *SHORT_FORMS), "it judges the direction from the data alone"),
}


def prepare_pair(x: Any, y: Any, *, table: Any = None, **keywords: Any) -> Prepared:
    """The complete rows of x and y as a sample of two columns, logged only if `scale` says so.

    Parameters
    ----------
    x, y : sequences of values or, with `table`, the names of two of its columns
    table : anything that `discover` takes, optional
    **keywords
        `group`, `time`, `adjust`, `samples` and the options for reading, as for `unobserved.inspect`.
    """
    if table is None:
        if isinstance(x, str) or isinstance(y, str):
            raise InputError("To give x and y by name, also give their table, as table=...")
        table = _side_by_side(x, y)
        x, y = table.columns
        keywords["transpose"] = False
    names = [str(x), str(y)]
    if names[0] == names[1]:
        raise InputError(f"Give two different columns, not {names[0]!r} twice.")
    options = _options(keywords, names)
    long = None if isinstance(table, pd.DataFrame) else open_long([table], Readers(count_workers(None)))
    if long and can_subsample(long, options):
        table = few_columns(long, options)
    source, sources, style = load(table, options)
    ledger, index = sources.ledger, source.frame.index
    covariates = gather(sources, source.groups, options, style)
    for name in columns_in(options.categorical, sources.names()):
        if name not in ledger.roles:
            raise InputError(f"In direction, categorical applies to the columns in adjust, and {name!r} is not one.")
    variables = _read_pair(names, sources, style)
    refuse_unused_orders(style, ledger, covariates.named | covariates.adjust)
    gaps = {name: int(count) for name, count in zip(names, variables.gaps, strict=True) if count}
    usable = np.isnan(variables.values).sum(axis=1) == 0
    if gaps:
        ledger.steps.append(f"Dropped {(~usable).sum():,} incomplete row(s).")
    variables, covariates, rows = arrange(variables, covariates, usable)

    standard, means, spreads = z_scores(variables.values, variables.gaps)
    refuse_infinite(variables, np.isnan(spreads), index, rows)
    if not spreads.all():
        raise InputError(f"Column {names[int(np.argmin(spreads))]!r} is constant.")
    work = Workbench(variables, standard, units_of(names, means, spreads), ledger, pinned=True)
    declared = [options.scale == "auto" and style.declared(name).scale == "log" for name in names]
    if (logged := np.array(declared) | (options.scale == "log")).any():
        refuse_negative(variables, logged)
        ledger.steps.append(f"Took logarithms of {listing(work.take_logs(logged, counts=False))}.")
    standard, units, dof_used = work.standard, work.units, 0
    if design := design_of(covariates, standard, options.period, bool(logged.any()), style, ledger):
        standard, dof_used, spreads = residuals(standard, variables.gaps, design)
        units = shrunk(units, names, spreads)
        if not spreads.all():
            raise InputError(f"The group, time and adjustments leave nothing of {names[int(np.argmin(spreads))]!r}.")
    suggest_lags(standard, covariates.groups, options, ledger)
    timing = timing_of(covariates, rows, options, ledger, drawn=False)
    timing = timing and with_adjustment(timing, design, None)
    roles = dict(zip(names, variables.kinds(), strict=True)) | ledger.roles
    details = details_of(units, {}, covariates, style, ledger)
    preparation = Preparation(source.frame.shape, (len(rows), 2), roles, {}, gaps, tuple(ledger.steps), details)
    sample = Sample(
        standard,
        covariates.groups,
        dof_used,
        independent=options.rows == "independent",
        timing=timing,
        unadjusted=work.standard,
    )
    measured = Measured(sources, style, rows, covariates.named | covariates.adjust)
    return Prepared(sample, tuple(names), index[rows], rows, None, preparation, lambda: iter(()), units, measured)


def _options(keywords: dict[str, Any], names: list[str]) -> Options:
    for name, reason in _NOT_FOR_PAIRS.items():
        if keywords.get(name) is not None:
            raise InputError(f"direction does not take {name}: {reason}.")
    return Options.from_keywords(keywords | {"keep": names})


def _read_pair(names: list[str], sources: Sources, style: Style) -> Variables:
    columns = {}
    for name in names:
        if name in sources.ledger.roles:
            raise InputError(f"Column {name!r} cannot be both one of the pair and the {sources.ledger.roles[name]}.")
        if style.declared(name).role == "excluded":
            raise InputError(f"Column {name!r} is one of the pair, but the schema excludes it.")
        columns[name] = column = interpret(name, sources[name], style, labels=style.declared(name).type == "nominal")
        if column.kind == "label" and len(column.levels) > 2:
            raise no_order(name, column)
    note_parsing(columns, sources.ledger)
    variables = Variables.of(names, np.array([column.values for column in columns.values()]).T)
    refuse_codes(variables, sources.frame.index, style)
    return variables


def read_once(keywords: dict[str, Any]) -> dict[str, Any]:
    """The keywords of `prepare_pair` for many pairs, with a file read in advance unless only its columns would be."""
    table = keywords.get("table")
    if not is_path(table) or str(table).lower().endswith((".h5ad", ".mtx", ".mtx.gz")) or open_long([table], Readers()):
        return keywords
    options = Options.from_keywords({name: value for name, value in keywords.items() if name != "table"})
    return keywords | {"table": read_table(table, options.format)}


def _side_by_side(x: Any, y: Any) -> pd.DataFrame:
    first, second = _series(x, "x"), _series(y, "y")
    if len(first) != len(second):
        raise InputError(f"x and y must be equally long, but have {len(first):,} and {len(second):,} values.")
    names = ["x", "y"] if first.name == second.name else [first.name, second.name]
    if isinstance(x, pd.Series) and isinstance(y, pd.Series) and not first.index.equals(second.index):
        same_labels = first.index.is_unique and second.index.is_unique and first.index.isin(second.index).all()
        second = second.loc[first.index] if same_labels else second
    index = second.index if isinstance(y, pd.Series) and not isinstance(x, pd.Series) else first.index
    return pd.DataFrame(dict(zip(names, (first.array, second.array), strict=True)), index=index)


def _series(values: Any, default: str) -> pd.Series:
    name = getattr(values, "name", None)
    name = name if isinstance(name, str) and name else default
    if isinstance(values, pd.Series):
        return values.rename(name)
    array = np.asanyarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim == 0 or array.size != max(array.shape):
        raise InputError(f"{default} must be one column of values, but has the shape {array.shape}.")
    return pd.Series(array.ravel(), name=name).infer_objects()
