"""The evidence behind a graph, as charts. Those whose numbers a result lacks are left out."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from unobserved.core.arrays import Floats
from unobserved.report.charts import Chart, draw_estimates, short
from unobserved.report.links import Link, links_of
from unobserved.report.style import NEGATIVE, OUTLINE, PALETTE, POSITIVE, stroke_of
from unobserved.results.covariates import regressed_out
from unobserved.results.excerpts import CorrelationExcerpt, RowExcerpt, families
from unobserved.results.findings import Hidden
from unobserved.results.lags import duration

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult

_MOST_LOADINGS = 25
_MOST_NAMED = 26  # rows of a correlation matrix


def graph_charts(result: GraphResult) -> Iterator[Chart]:
    excerpts, links = {excerpt.hidden: excerpt for excerpt in result.excerpts}, links_of(result)
    for node in result.hidden:
        if excerpt := excerpts.get(node.name):
            yield _classes(node, excerpt) if excerpt.kind == "classes" else _course(result, node, excerpt)
        own = [link for link in links if link.arc.source == node.name and link.arc.directed and link.size]
        if own:
            yield _loadings(node, own)
    if result.correlations and len(result.correlations.variables) > 2:
        yield from _correlations(result, result.correlations)


def _loadings(node: Hidden, links: list[Link]) -> Chart:
    shown = links[:_MOST_LOADINGS]

    def draw(axes: Axes) -> None:
        names, values = [short(link.arc.target) for link in shown], [link.arc.strength for link in shown]
        colours = [stroke_of(link).colour for link in shown]
        draw_estimates(axes, names, values, [link.interval for link in shown], colours)
        low, high = axes.get_xlim()
        axes.set_xlim(min(low, -1 if min(values) < 0 else -0.03), max(high, 1))
        axes.locator_params(axis="x", nbins=5)
        axes.set_xlabel("correlation ratio" if node.classes else "standardized loading")

    caption = (
        "How far each variable differs between the classes, from 0 (not at all) to 1 (only between them)."
        if node.classes
        else f"How many standard deviations each variable moves for one of {node.name}."
    )
    caption += " Bars are 95% intervals, if the graph is right." * any(link.interval for link in shown)
    title = f"Loadings of {short(node.name)}" + f", {len(shown)} of {len(links)}" * (shown != links)
    return Chart(f"{node.name} loadings", title, caption, draw, 0.9 + 0.17 * len(shown), node.name)


def _classes(node: Hidden, excerpt: RowExcerpt) -> Chart:
    rows, rng = np.array(excerpt.rows, float), np.random.default_rng(0)
    coarse = [column for column in (1, 2) if 1 < len(np.unique(rows[:, column])) <= 12]
    for column in coarse:
        rows[:, column] += rng.uniform(-0.3, 0.3, len(rows)) * np.diff(np.unique(rows[:, column])).min()

    def draw(axes: Axes) -> None:
        for level, colour, marker in zip(np.unique(rows[:, 0]), cycle(PALETTE), cycle("o^sDvPX"), strict=False):
            x, y = rows[rows[:, 0] == level, 1:].T
            axes.scatter(x, y, s=11, c=colour, marker=marker, alpha=0.75, linewidths=0, label=f"{level:.0f}")
        axes.set_xlabel(f"{short(excerpt.children[0])} (standardized)")
        axes.set_ylabel(f"{short(excerpt.children[1])} (standardized)")
        axes.legend(title="Class", loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0, borderaxespad=0)

    total = len(rows) if node.values is None else len(node.values)
    which = f"{len(rows)} of the {total:,} rows" if len(rows) < total else "The rows"
    caption = f"{which}, on the two variables that part the classes best. Others may part them further."
    caption += " Tied values are spread a little." * bool(coarse)
    return Chart(f"{node.name} classes", f"Rows by class of {short(node.name)}", caption, draw, 3.3, node.name)


def _course(result: GraphResult, node: Hidden, excerpt: RowExcerpt) -> Chart:
    rows = np.array(excerpt.rows, float)
    loadings = dict(zip(node.children, node.loadings, strict=True))
    lags = dict(zip(node.children, node.child_lags or (), strict=False))
    labels = [f"{short(node.name)}, estimated"]
    for child in excerpt.children:
        later = f", {duration(lags[child], result.time_step)} later" if lags.get(child) else ""
        labels.append(f"{short(child)} ({loadings[child]:+.2f}{later})")
    colours = ["#a66f00", *(POSITIVE if loadings[child] > 0 else NEGATIVE for child in excerpt.children)]

    def draw(axes: Axes) -> None:
        for number, (values, label, colour) in enumerate(zip(rows.T, labels, colours, strict=True)):
            seen = values[np.isfinite(values)]
            low, span = (seen.min(), np.ptp(seen) or 1) if len(seen) else (0, 1)
            axes.plot(np.arange(len(rows)) + 1, 0.7 * (values - low) / span - number, color=colour, linewidth=0.7)
            axes.text(1, 0.75 - number, label)
        axes.set(xlabel="rows, in order of time", yticks=[], ylim=(0.9 - len(labels), 1), xlim=(0, len(rows)))
        axes.spines.left.set_visible(False)

    total = len(rows) if node.values is None else len(node.values)
    caption = f"{node.name} above its strongest children, each on its own scale and with its loading."
    caption += f" These are {len(rows)} of the {total:,} rows, from the start of the longest run." * (len(rows) < total)
    caption += " It is estimated from them, so the likeness is no further evidence."
    return Chart(f"{node.name} course", f"The course of {short(node.name)}", caption, draw, 3.6, node.name)


def _correlations(result: GraphResult, excerpt: CorrelationExcerpt) -> Iterator[Chart]:
    names = excerpt.variables
    owner = {child: name for name, children in families(result).items() for child in children}
    observed, left = np.array(excerpt.observed, float), np.subtract(excerpt.observed, excerpt.implied)
    draw = partial(_draw_matrix, names=names, owners=[owner.get(name, "") for name in names])
    within = " within the hidden classes" * any(node.classes for node in result.hidden)
    within += ", after taking out the adjustments" * bool(regressed_out(result))
    some = f" of {len(names)} of the {len(result.variables):,} variables" * (len(names) < len(result.variables))
    caption = (
        f"The correlations{some or ' of the variables'}{within}."
        + " Each outlined block has one hidden cause." * bool(owner)
    )
    yield Chart("correlations", "Correlations in the data", caption, partial(draw, values=observed), 4.1)
    worst = int(np.nanargmax(abs(left)))
    first, second = (names[ends[worst]] for ends in np.tril_indices(len(names), -1))
    caption = (
        "The same, less what the graph implies. The paler, the better it explains them. "
        f"The largest left here is {left[worst]:+.2f}, between {first} and {second}."
    )
    yield Chart("residuals", "What the graph leaves unexplained", caption, partial(draw, values=left), 4.1)


def _draw_matrix(axes: Axes, values: Floats, names: tuple[str, ...], owners: list[str]) -> None:
    size = len(names)
    matrix = np.zeros((size, size))
    matrix[np.tril_indices(size, -1)] = values
    matrix = np.where(np.eye(size), np.nan, matrix + matrix.T)
    colours = LinearSegmentedColormap.from_list("signed", [NEGATIVE, "white", POSITIVE]).with_extremes(bad="#dddddd")
    image = axes.imshow(matrix, cmap=colours, vmin=-1, vmax=1, interpolation="none")
    axes.figure.colorbar(image, ax=axes, shrink=0.6, ticks=[-1, -0.5, 0, 0.5, 1])
    ticks = {}
    for owner in dict.fromkeys(owners):
        start, count = owners.index(owner) - 0.5, owners.count(owner)
        if owner:
            corners = start + count * np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]])
            axes.plot(*corners, color=OUTLINE, linewidth=0.7, clip_on=False)
        if count * _MOST_NAMED >= size:
            ticks[start + count / 2] = short(owner, 14) or "others" * any(owners)
    if size <= _MOST_NAMED:
        ticks = {number: short(name, 14) for number, name in enumerate(names)}
    points = 7.5 if len(ticks) > 16 else 9
    axes.set_yticks(list(ticks), list(ticks.values()), parse_math=False, fontsize=points)
    axes.set_xticks(list(ticks), list(ticks.values()), parse_math=False, fontsize=points, rotation=90)
    axes.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5), frame_on=False)
    axes.tick_params(length=0)
