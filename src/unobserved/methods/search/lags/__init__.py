"""The default search on series: lagged links, feedback, and hidden drivers with a memory. See docs/series.md.

Each column is a sum of effects of columns now and at earlier steps, of hidden drivers, and of noise of its own. It
assumes that these effects stay the same over time and across runs, and that those within a step form no cycle.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.core.controls import Controls
from unobserved.core.errors import InputError
from unobserved.core.sample import Sample, Timing
from unobserved.core.structure import Latent, Link, Structure
from unobserved.methods.search.columns import read_columns, useful_rows
from unobserved.methods.search.lags import findings
from unobserved.methods.search.lags.bare import MOST_NODES, Series, bare_graph, is_outline, is_thicket, loosen, thin_out
from unobserved.methods.search.lags.broad import search_broad
from unobserved.methods.search.lags.claims import settle_claims
from unobserved.methods.search.lags.curves import drop_idle_curves, level_bends
from unobserved.methods.search.lags.driver_search import search_drivers
from unobserved.methods.search.lags.grid import Grid
from unobserved.methods.search.lags.innovations import innovations_of, search_shapes
from unobserved.methods.search.lags.knowledge import forbidden_effects
from unobserved.methods.search.lags.notes import cut_off, write_notes
from unobserved.methods.search.lags.shocks import design_effect
from unobserved.methods.search.lags.unrolled import Unrolled
from unobserved.methods.search.measurement import as_rounded

FEWEST_STEPS = 20  # with a past
_USUAL_NODES = 8  # for each column
_MOST_OFF = 0.03  # drivers may yet mend a graph that is further off, and then its steps count again


def series_of(sample: Sample, timing: Timing, tolerance: float, controls: Controls, off: float = 0.0) -> Series | str:
    """The sample on a grid, or else the reason why it is too short for lags. Lags that were asked for are refused.

    The further a model is known to be `off`, the fewer steps are worth reading.
    """
    rows, columns = sample.values.shape
    table = read_columns(sample, tolerance, controls.seed, repair=False)
    order = table.source
    grid = Grid.of(sample.values, sample.groups, timing).columns(order)
    grid = grid.thinned(useful_rows(columns * max(_USUAL_NODES, 2 * (timing.longest or 0)), max(tolerance, off)))
    if obstacle := _obstacle(grid, timing.longest):
        if timing.longest:
            raise InputError(obstacle)
        return f"No lags were looked for. {obstacle}"
    known = controls.constraints and controls.constraints.among(order)
    worth_one, bent = design_effect(grid, timing.steps), level_bends(sample, grid, order)
    lost = as_rounded(sample, table, known).lost
    return Series(grid, order, known, tolerance, sample.dof_used / rows, controls, worth_one, bent, lost)


def search_series(sample: Sample, timing: Timing, tolerance: float, controls: Controls) -> Structure | str:
    """The graph with its lags, or else a note that says why the table is to be searched without any."""
    if isinstance(series := series_of(sample, timing, tolerance, controls), str):
        return series
    rows = len(sample.values)
    graph, beyond = bare_graph(series, timing.longest)
    if not any(findings.lagged_links(graph)):
        plain = cut_off(beyond) if beyond else f"No column depends on the {graph.lags} step(s) before."
        return next(forbidden_effects(graph, series.constraints), plain)
    if is_outline(graph, series):  # each fit of a driver reads every step
        fewer = series_of(sample, timing, tolerance, controls, min(graph.scoring.tolerance, _MOST_OFF))
        if isinstance(fewer, Series) and 2 * len(fewer.grid.rows) < len(series.grid.rows):
            series, (graph, beyond) = fewer, bare_graph(fewer, timing.longest)
    found, broad = _with_drivers(graph, series, rows), search_broad(series, graph, rows)
    if broad and broad.remainders:
        series = broad.remainders
        graph, beyond = bare_graph(series, timing.longest or graph.lags)
        found = _with_drivers(graph, series, rows)
        found = found._replace(hidden=[*broad.drivers, *found.hidden])
    elif broad and is_thicket(graph, series):
        found = found._replace(candidates=broad.drivers)
    links, pairs = _within_a_step(graph, series, found, rows)
    source = series.order.tolist()
    return Structure(
        tuple(replace(link, source=source[link.source], target=source[link.target]) for link in links),
        tuple(_in_sample(node, series.order) for node in found.hidden + pairs),
        candidates=tuple(_in_sample(node, series.order) for node in found.candidates),
        settings={"lags": graph.lags},
        notes=(*write_notes(graph, series, beyond, rows), *forbidden_effects(graph, series.constraints)),
        lagged_links=tuple(
            replace(link, source=source[link.source], target=source[link.target])
            for link in findings.lagged_links(graph)
        ),
    )


class Found(NamedTuple):
    hidden: list[Latent]
    candidates: list[Latent]
    innovations: Floats  # of the graph with nothing hidden


def _with_drivers(graph: Unrolled, series: Series, rows: int) -> Found:
    """Go on from the graph with nothing hidden. The findings are in the grid's columns."""
    innovations = innovations_of(graph)
    search_drivers(graph)
    if is_outline(graph, series) and not is_thicket(graph, series):
        graph.set_tolerance(series.least_tolerance, series.constraints)  # drivers may be all that the graph lacked
        graph.search(graph.present)
        search_drivers(graph)
        loosen(graph, series)
    thin_out(graph, series)
    drop_idle_curves(graph)
    graph.set_penalties(series.constraints, counted=True)
    return Found(*settle_claims(graph, series, rows), innovations)


def _within_a_step(graph: Unrolled, series: Series, found: Found, rows: int) -> tuple[list[Link], list[Latent]]:
    """The links, and the causes of two that the shape of the noise shows in the place of some."""
    within, pairs = search_shapes(found.innovations, graph, series), []
    links = {frozenset((link.source, link.target)): link for link in within.links}
    drawn = findings.links_within_a_step(graph, links, series.magnification is not None)
    links = {frozenset((link.source, link.target)): link for link in drawn}
    driven = {child for node in found.hidden for child in node.children}
    for node in () if is_outline(graph, series) else within.hidden:
        if len(node.children) == 2 and node.values is not None and driven.isdisjoint(node.children):
            link = links.get(frozenset(node.children))
            if link and graph.net.penalty[link.target, link.source] > 0 and not node.parents:
                del links[frozenset(node.children)]
                pairs.append(replace(node, values=findings.in_rows(node.values, series.grid.rows[graph.steps], rows)))
    return list(links.values()), pairs


def _obstacle(grid: Grid, longest: int | None) -> str | None:
    lags, steps, columns = longest or 1, int(grid.ages.max()) + 1, len(grid.values)
    if lags >= steps:
        return f"A lag of {lags:,} needs longer runs: the longest has {steps:,} consecutive step(s)."
    if (usable := len(grid.with_past(lags))) < FEWEST_STEPS:
        return f"Too few steps for a lag of {lags:,}: {usable} have that long a past, and {FEWEST_STEPS} are needed."
    if columns * (lags + 1) > MOST_NODES:
        return f"{columns:,} variables at lags 0 to {lags:,} make more than the limit of {MOST_NODES:,} in all."
    if not longest and (grid.run_length < 3 or 2 * usable < np.count_nonzero(grid.rows >= 0)):
        return "Too few steps: most rows are in runs of one or two."
    return None


def _in_sample(node: Latent, order: Ints) -> Latent:
    source = order.tolist()
    return replace(
        node,
        children=tuple(source[child] for child in node.children),
        rival_links=tuple((source[one], source[other]) for one, other in node.rival_links),
        replaces=tuple((source[one], source[other]) for one, other in node.replaces),
    )
