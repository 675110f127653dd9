"""The steps from a table to a sample for the graph methods, in order."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from unobserved.core.cluster import Readers
from unobserved.core.errors import InputError
from unobserved.core.preparation import Preparation
from unobserved.core.sample import Sample
from unobserved.core.schema import NOT_KEPT, VARIABLE_TYPES
from unobserved.core.wording import listing
from unobserved.io import Table, parts_of
from unobserved.io.limits import check_shape
from unobserved.io.partitions import open_long
from unobserved.io.table import real_columns
from unobserved.prepare.categories import MOST_LEVELS, Profile, add_scores, can_come_first, profiles, record_shifts
from unobserved.prepare.cells import Style, interpret
from unobserved.prepare.cleaning import arrange
from unobserved.prepare.covariance_input import load_rows
from unobserved.prepare.covariates import Covariates, design_of, gather
from unobserved.prepare.depth import Depth, estimate_depth
from unobserved.prepare.experiments import Experiment
from unobserved.prepare.gap_codes import refuse_codes
from unobserved.prepare.knowledge import Knowledge, as_knowledge, with_short_forms
from unobserved.prepare.lags import timing_of, with_adjustment
from unobserved.prepare.ledger import Ledger
from unobserved.prepare.loading import join
from unobserved.prepare.long_format import notice_long_format
from unobserved.prepare.measured import Measured
from unobserved.prepare.options import Options
from unobserved.prepare.panels import with_panel
from unobserved.prepare.prepared import Prepared
from unobserved.prepare.record import details_of, fingerprint_of, recorded_depth
from unobserved.prepare.regression import Design, curve, curve_terms
from unobserved.prepare.roles import IDENTIFIER, refuse_unused_orders, sort_columns
from unobserved.prepare.row_order import rows_are_independent
from unobserved.prepare.scale import holds_counts
from unobserved.prepare.selection import MOST_IGNORED, choose_columns, left_out_totals, usable_rows
from unobserved.prepare.shares import undo_totals, without_links
from unobserved.prepare.sheets import Sources
from unobserved.prepare.streaming import stream
from unobserved.prepare.subsampling import can_subsample, subsample
from unobserved.prepare.totals import FEWEST_PARTS, share_a_depth
from unobserved.prepare.variables import Variables, distinct, take_columns
from unobserved.prepare.workbench import Workbench, require_two

_DEPTH_OF_FEW = (
    "All the counts of a row rise and fall by one factor, which was taken for its depth and removed. "
    "A real cause of them all would look the same; --scale log keeps it."
)


def prepare(table: Any, method: str | None = None, readers: Readers | None = None, /, **keywords: Any) -> Prepared:
    """Read, check and standardize a table. The keywords are those of `unobserved.inspect`.

    With the name of a `method`, a table too large for it is refused before any arithmetic. A long Parquet table or
    Dask frame is streamed by the `readers`, and its sample is some of its rows.
    """
    return prepare_with(table, Options.from_keywords(keywords), method, readers)


def prepare_with(table: Any, options: Options, method: str | None = None, readers: Readers | None = None) -> Prepared:
    knowledge = None if options.knowledge is None else as_knowledge(options.knowledge)
    long = open_long(parts_of(table), readers or Readers())
    if long is None or not can_subsample(long, options):
        return _prepare_rows(*load_rows(table, options, options.observations), options, knowledge, method)[0]
    drawn = subsample(long, options)
    source, sources, style = join(drawn.table, options)
    prepared, variables = _prepare_rows(source, sources, style, options, knowledge, method, long.rows)
    prepared = replace(prepared, index=drawn.labels[prepared.rows], rows=prepared.index.to_numpy())
    return stream(long, prepared, source.frame, variables, style, correlating=method in ("pc", "rlci"))


def _prepare_rows(
    source: Table,
    sources: Sources,
    style: Style,
    options: Options,
    knowledge: Knowledge | None,
    method: str | None,
    drawn_from: int | None = None,
) -> tuple[Prepared, Variables]:
    frame, ledger = source.frame, sources.ledger
    known = {*frame.columns.tolist(), *sources.extra}
    options = options if drawn_from else with_panel(sources, source.groups, options, style)
    knowledge = with_short_forms(knowledge, options, known)
    covariates = gather(sources, source.groups, options, style)
    if options.time is None and covariates.time:  # the schema named it
        options = replace(options, time=options.declared_as("time")[0])
    chosen, unkept = choose_columns(sources, style)
    check_shape(len(chosen), chosen.shape[1], method)

    variables, categories = sort_columns(chosen, style, covariates.groups, ledger, drawn_from)
    covariates.adjust |= categories
    ledger.roles |= {
        name: "nominal" if len(own.levels) <= MOST_LEVELS else "adjustment" for name, own in categories.items()
    }
    ignored = [name for name, why in ledger.left_out.items() if name in known and why not in (NOT_KEPT, IDENTIFIER)]
    genome = len(unkept) > MOST_IGNORED
    ignored += frame[unkept].select_dtypes(exclude="number").columns.tolist() if genome else unkept
    refuse_unused_orders(style, ledger, covariates.named | covariates.adjust)
    notice_long_format(chosen, len(variables.names), ledger)
    require_two(variables, ledger)
    refuse_codes(variables, frame.index, style)
    variables, covariates, rows = arrange(variables, covariates, usable_rows(variables, covariates, options, ledger))

    work = Workbench.screening(
        variables, ledger, frame.index, rows, options, style, left_out_totals(frame, style, rows)
    )
    first_units = dict(work.units)
    counts = work.rescale(
        options.scale, style, source.totals is not None or (genome and holds_counts(real_columns(frame[unkept])))
    )
    kinds = _kinds(variables, counts, style)
    logged = any(unit.transform != "none" for unit in work.units.values())
    nodes = {name: covariates.adjust[name] for name in sorted(categories) if ledger.roles[name] == "nominal"}
    found = profiles(nodes, work.standard, _design_besides(nodes, covariates, work, options, style)) if nodes else {}
    scored = _searched_categories(found, variables.names, options, knowledge, method)
    design = design_of(_without(covariates, scored), work.standard, options.period, logged, style, ledger)
    depth = None
    if counts:
        totals = None if source.totals is None else source.totals[rows]
        depth = estimate_depth(take_columns(variables.values, work.among(counts)), frame[unkept].iloc[rows], totals)
    if scored:
        add_scores(work, {name: found[name].scores for name in scored})
        first_units, kinds = work.units | first_units, kinds | dict.fromkeys(scored, "nominal")
        ledger.steps.append(f"Scored the levels by how the other columns differ between them: {listing(scored)}.")
    removed = [name for name in nodes if name not in scored]
    searched = method not in ("pc", "rlci")
    before = dict(zip(variables.names, work.standard.T.copy(), strict=True)) if (design and searched) or removed else {}
    treatment = _take_out(work, design, counts, depth, options)
    notes, undecidable = undo_totals(work)
    notes += [_DEPTH_OF_FEW] if treatment == "modelled" else []
    if design or logged:
        work.drop_redundant()

    names = tuple(variables.names)
    ledger.steps += notes
    experiment = None
    if column := options.interventions:
        experiment = Experiment.read(
            column, interpret(column, sources[column], style, labels=True).take(rows), names, ledger
        )
    if closed := [name for name in names if name in work.closed]:
        ledger.steps.append(f"These add up to a fixed total, which alone can link them: {listing(closed)}.")
    arms = [variables.values[:, names.index(name)] for name in names if knowledge and name in knowledge.randomized]
    independent = rows_are_independent(work.standard, covariates.groups, arms, options, ledger)
    timing = timing_of(covariates, rows, options, ledger, drawn=bool(drawn_from))
    recorded = np.array([before[name] for name in names]).T if before else work.standard
    timing = timing and with_adjustment(timing, design, work.weights)
    ledger.steps += ([knowledge.describe()] if knowledge else []) + ledger.hints
    units = {name: work.units[name] for name in names}
    preparation = Preparation(
        frame.shape,
        (len(work.standard), len(names) + len(removed)),
        {name: kinds[name] for name in names} | ledger.roles,
        ledger.left_out,
        {names[column]: int(variables.gaps[column]) for column in np.flatnonzero(variables.gaps)},
        tuple(ledger.steps),
        details_of(units, work.totals, covariates, style, ledger),
        _settings(options, knowledge, treatment)
        | {"independent": independent, "dynamic": covariates.dynamic, "removed": removed}
        | ({} if covariates.positions is None else {"stepped": True}),
        fingerprint_of(variables, first_units, covariates),
    )
    measured = Measured(sources, style, rows, covariates.named | covariates.adjust)
    if knowledge:
        knowledge.constraints([*names, *removed], known)  # refuses unknown names
    prepared = Prepared(
        sample=Sample(
            work.standard,
            covariates.groups,
            work.dof_used,
            independent=independent,
            timing=timing,
            unadjusted=recorded if before else None,
            counting_error=work.counting_error(counts) if searched else {},
        ),
        names=names,
        index=frame.index if len(rows) == len(frame) and (np.diff(rows) > 0).all() else frame.index[rows],
        rows=rows,
        constraints=without_links(knowledge.constraints(names, None) if knowledge else None, names, undecidable),
        preparation=preparation,
        ignored=lambda: measured.readable(ignored[: 2 * MOST_IGNORED]),
        units=units,
        measured=measured,
        log_depth=depth.logs if depth and not treatment else None,
        design=design,
        row_weights=work.weights,
        shares=frozenset(closed).union(*undecidable),
        restored=frozenset(work.totals).union(counts if treatment == "modelled" else ()).intersection(names),
        notes=tuple(notes),
        experiment=experiment,
        removed={name: record_shifts(nodes[name], found[name].scores, recorded, design) for name in removed},
    )
    return prepared, variables


def _without(covariates: Covariates, names: Collection[str]) -> Covariates:
    return replace(covariates, adjust={name: own for name, own in covariates.adjust.items() if name not in names})


def _design_besides(
    names: Collection[str], covariates: Covariates, work: Workbench, options: Options, style: Style
) -> Design:
    return design_of(_without(covariates, names), work.standard, options.period, False, style, Ledger([]))


def _searched_categories(
    found: dict[str, Profile], names: list[str], options: Options, knowledge: Knowledge | None, method: str | None
) -> list[str]:
    """Those that the search sees by their scores. The published methods are for numbers only."""
    if options.recorded:
        return [name for name in found if name not in options.recorded.settings.get("removed", ())]
    return [
        name
        for name, own in found.items()
        if method not in ("pc", "rlci") and (own.searchable or not can_come_first(name, own, names, knowledge))
    ]


def _kinds(variables: Variables, counts: set[str], style: Style) -> dict[str, str]:
    kinds = dict(
        zip(variables.names, variables.kinds(np.array([name in counts for name in variables.names])), strict=True)
    )
    for column, name in enumerate(variables.names if style.schema else ()):
        declared = style.declared(name).type
        if declared == "binary" and (levels := len(distinct(variables.values[:, column]))) > 2:
            raise InputError(f"The schema calls {name!r} binary, but it has {levels:,} different values.")
        if declared in VARIABLE_TYPES and (declared != "count" or name in counts):
            kinds[name] = declared
    return kinds


def _take_out(work: Workbench, design: Design, counts: set[str], depth: Depth | None, options: Options) -> str | None:
    """Remove the design and the depth. That is "regressed" where many counts show it, and "modelled" among a few."""
    recorded = options.recorded and recorded_depth(options.recorded)
    if depth and (recorded == "regressed" if options.recorded else depth.removable):
        design.curves.append(curve(depth.logs, curve_terms(len(depth.logs), 4)))
        work.ledger.steps.append("Regressed out each row's level of counts (sequencing depth); --scale log keeps it.")
        work.take_out_with_depth(design, counts, depth.logs)
        return "regressed"
    if design:
        work.take_out(design)
    if len(counts.intersection(work.variables.names)) < FEWEST_PARTS:
        return None
    if not (recorded == "modelled" if options.recorded else share_a_depth(work.levelled(counts)[0])):
        return None
    work.undo_total(counts, depth=True)
    return "modelled"


def _settings(options: Options, knowledge: Knowledge | None, depth: str | None) -> dict[str, Any]:
    return {
        "scale": options.scale,
        "rows": options.rows,
        "period": None if options.period is None else float(options.period),
        "knowledge": knowledge and knowledge.to_dict(),
        "interventions": options.interventions,
        "observations": options.observations and int(options.observations),
        "depth": depth,
    }
