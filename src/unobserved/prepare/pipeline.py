"""The steps from a table to a sample for the graph methods, in order."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unobserved.arrays import Floats, Ints
from unobserved.errors import InputError
from unobserved.prepare.cells import Column, Style, interpret
from unobserved.prepare.cleaning import arrange, even_weights, refuse_infinite, residuals
from unobserved.prepare.covariates import design_of, gather
from unobserved.prepare.depth import estimate_depth
from unobserved.prepare.knowledge import as_knowledge
from unobserved.prepare.ledger import Ledger
from unobserved.prepare.loading import kept_columns, load
from unobserved.prepare.options import Options, columns_in, names_in
from unobserved.prepare.prepared import Prepared
from unobserved.prepare.redundancy import find_redundant
from unobserved.prepare.regression import Design, curve, curve_terms
from unobserved.prepare.roles import IDENTIFIER, sort_columns
from unobserved.prepare.scale import Scale, choose_scale, logarithms
from unobserved.prepare.sheets import Sources
from unobserved.prepare.variables import Variables, standardize, take_columns
from unobserved.read.limits import MIN_ROWS, check_shape
from unobserved.results.preparation import Preparation, listing
from unobserved.stats.sample import Sample

_NOT_KEPT = "not on the list to keep"
_MOST_IGNORED = 200  # a longer list of columns that were not kept is a genome: a matter for `identify`
_RARE = 3  # a count or flag that leaves its lowest value in fewer rows would be linked by coincidence


@dataclass
class _Work:
    """The variables as measured and standardized, kept in step as columns are left out."""

    variables: Variables
    standard: Floats
    ledger: Ledger

    def drop(self, reasons: dict[int, str]) -> None:
        kept = self.variables.drop(reasons, self.ledger)
        if reasons:
            self.standard = take_columns(self.standard, kept)
        _require_two(self.variables, self.ledger)

    def drop_redundant(self, spent: int = 0) -> None:
        self.drop(find_redundant(self.standard, self.variables.names, self.variables.gaps, spent))


def prepare(table: Any, method: str | None = None, **keywords: Any) -> Prepared:
    """Read, check and standardize a table. The keywords are those of `unobserved.inspect`.

    With the name of a `method`, a table too large for it is refused before any arithmetic.
    """
    options = Options.from_keywords(keywords)
    knowledge = None if options.knowledge is None else as_knowledge(options.knowledge)
    source, sources, style = load(table, options)
    frame, ledger = source.frame, sources.ledger
    known = {*frame.columns.tolist(), *sources.extra}
    numeric, categorical = (set(columns_in(names, known)) for names in (options.numeric, options.categorical))
    covariates = gather(sources, source.groups, options, categorical, style)
    chosen, unkept = _choose_columns(sources, options, numeric | categorical)
    check_shape(len(chosen), chosen.shape[1], method)
    roles = sort_columns(chosen, style, covariates.groups, numeric, categorical, ledger)
    ignored = [name for name, why in ledger.left_out.items() if name in known and why not in (_NOT_KEPT, IDENTIFIER)]
    ignored += (
        unkept if len(unkept) <= _MOST_IGNORED else frame[unkept].select_dtypes(exclude="number").columns.tolist()
    )
    covariates.adjust |= roles.categories
    ledger.roles |= dict.fromkeys(roles.categories, "adjustment")

    variables = roles.variables
    _require_two(variables, ledger)
    variables.refuse_sentinels(frame.index, numeric)
    filled = np.ones(len(frame), bool)
    if variables.gaps.all():
        filled[np.isnan(variables.values).all(axis=1)] = False
    if not filled.all():
        ledger.steps.append(f"Dropped {(~filled).sum():,} row(s) without any value.")
    variables, covariates, rows = arrange(variables, covariates, filled)
    standard, spreads = standardize(variables.values, variables.gaps)
    refuse_infinite(variables, np.isnan(spreads), frame.index, rows)
    work = _Work(variables, standard, ledger)
    work.drop(_uninformative(variables, spreads))
    work.drop_redundant()

    scale = _rescale(work, options.scale, source.totals is not None or len(unkept) > _MOST_IGNORED)
    kinds = dict(zip(variables.names, variables.kinds(counts=scale.logged), strict=True))
    design = design_of(covariates, work.standard, options.period, bool(scale.logged.any()), ledger)
    depth = None
    if scale.counts:
        totals = None if source.totals is None else source.totals[rows]
        depth = estimate_depth(take_columns(variables.values, scale.logged), frame[unkept].iloc[rows], totals)
    if depth and depth.removable:
        design.curves.append(curve(depth.logs, curve_terms(len(rows), 4)))
        ledger.steps.append(
            "Regressed out each row's overall level of counts (sequencing depth); --scale log keeps it."
        )
    spent = _take_out(work, design) if design else 0
    if design or scale.logged.any():
        work.drop_redundant(spent)

    names = tuple(variables.names)
    constraints = knowledge.constraints(names, known) if knowledge else None
    ledger.steps += [knowledge.describe()] if knowledge else []
    gaps = {names[column]: int(variables.gaps[column]) for column in np.flatnonzero(variables.gaps)}
    used = {name: kinds[name] for name in names} | ledger.roles
    return Prepared(
        Sample(work.standard, covariates.groups, spent),
        names,
        frame.index if len(rows) == len(frame) and (np.diff(rows) > 0).all() else frame.index[rows],
        constraints,
        Preparation(frame.shape, work.standard.shape, used, ledger.left_out, gaps, tuple(ledger.steps)),
        lambda: _read_ignored(sources, ignored, rows, style),
        depth.logs if depth and not depth.removable else None,
    )


def _choose_columns(sources: Sources, options: Options, typed: set[str]) -> tuple[pd.DataFrame, list[str]]:
    """The columns whose role is still open, and the names of those that `keep` leaves out."""
    frame, ledger = sources.frame, sources.ledger
    if options.keep is None and options.exclude is None and not (ledger.roles or sources.extra):
        return frame, []
    known = {*frame.columns, *sources.extra}
    # Before transposing, `exclude` may have named samples, which are rows now or gone.
    excluded = set((names_in if options.transpose else columns_in)(options.exclude, known, options.encoding))
    kept = None if options.keep is None else kept_columns(sources, options)
    chosen = []
    for name in dict.fromkeys([*frame.columns, *sources.extra]):
        if name in ledger.roles:
            continue
        if name in excluded:
            ledger.left_out[name] = "excluded"
        elif name in sources.keys:
            ledger.left_out[name] = "ID that joins the sample sheet"
        elif name not in frame.columns and name not in (kept or ()) and name not in typed:
            ledger.left_out[name] = "in the sample sheet, not named in --group, --time or --adjust"
        elif kept is not None and name not in kept and name not in typed:
            ledger.left_out[name] = _NOT_KEPT
        else:
            chosen.append(name)
    added = {name: sources.extra[name].array for name in chosen if name not in frame.columns}
    own = frame[[name for name in chosen if name not in added]]
    return own.assign(**added), [name for name, reason in ledger.left_out.items() if reason == _NOT_KEPT]


def _require_two(variables: Variables, ledger: Ledger) -> None:
    if len(variables.names) < 2:
        others = [f"{name} ({why})" for name, why in (ledger.roles | ledger.left_out).items()]
        rest = f" The other columns: {listing(others)}." if others else ""
        raise InputError(f"A graph needs two variables or more, but the table has {len(variables.names)}.{rest}")


def _uninformative(variables: Variables, spreads: Floats) -> dict[int, str]:
    rows, reasons = len(variables.values), {}
    for column in np.flatnonzero(variables.whole & (rows >= 10 * _RARE)).tolist():
        if np.count_nonzero(variables.values[:, column] > variables.lowest[column]) < _RARE:
            reasons[column] = f"constant but for fewer than {_RARE} rows"
    reasons |= dict.fromkeys(np.flatnonzero(spreads == 0).tolist(), "constant")
    reasons |= dict.fromkeys(np.flatnonzero(rows - variables.gaps < MIN_ROWS).tolist(), f"fewer than {MIN_ROWS} values")
    return reasons | dict.fromkeys(np.flatnonzero(variables.gaps == rows).tolist(), "empty")


def _rescale(work: _Work, wanted: str, selection: bool) -> Scale:
    variables = work.variables
    scale = choose_scale(variables, work.standard, wanted, selection)
    if scale.logged.any():
        logs = logarithms(take_columns(variables.values, scale.logged), scale.counts)
        work.standard.T[scale.logged] = standardize(logs, variables.gaps[scale.logged])[0].T
        names = listing([name for name, logged in zip(variables.names, scale.logged, strict=True) if logged])
        what = "log(1 + x) of the counts" if scale.counts else "logarithms" + " of skewed amounts" * (wanted == "auto")
        work.ledger.steps.append(f"Took {what} (--scale raw does not): {names}.")
    return scale


def _take_out(work: _Work, design: Design) -> int:
    work.standard, spent, explained = residuals(work.standard, work.variables.gaps, design)
    work.drop(dict.fromkeys(np.flatnonzero(explained).tolist(), "fixed by the group, time or adjustments"))
    weights = even_weights(work.standard, design)
    if weights is not None:
        work.standard = standardize(work.standard * weights[:, None], work.variables.gaps)[0]
        work.ledger.steps.append("Scaled whole rows to even out the spread between groups, seasons or adjustments.")
    return spent


def _read_ignored(sources: Sources, names: list[str], rows: Ints, style: Style) -> Iterator[tuple[str, Column]]:
    for name in names[: 2 * _MOST_IGNORED]:
        with suppress(InputError):  # nobody asked for this column, so its faults stop nothing
            yield name, interpret(name, sources[name], style).take(rows)
