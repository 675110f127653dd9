"""The page's pictures."""

from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .graph_tables import NEVER_CLAIM
from .pair_cases import GENERATORS, curves
from .pair_scores import Credits
from .pair_tables import LEAK
from .plan import USUAL_DEPTH, USUAL_ROWS, Plan

_TITLES = {"depth": f"{USUAL_ROWS} rows", "rows": f"depth {USUAL_DEPTH}", "fixed": "one mechanism"}
_LINES = {
    "Default": ("black", "o"),
    "Cascade": ("#0072b2", "s"),
    "CANM": ("#d55e00", "^"),
    "Spline ANM, by statistic": ("#009e73", "v"),
    "CAM score": ("#cc79a7", "D"),
    "IGCI": ("#e6a500", "x"),
    "LiNGAM": ("#56b4e9", "+"),
    LEAK: ("#888888", ""),
}


def draw_graph_scores(scores: pd.DataFrame, cases: list[str]) -> Figure:
    """Bars over the cases that every method finished, so that they compare like with like."""
    finished = scores[["f1", "alarms"]].notna().all(axis=1).groupby("case").all()
    cases = [case for case in cases if finished[case]]
    own = scores[scores.index.isin(cases, level="case")]
    totals = own.groupby("method", sort=False).agg({"f1": "mean", "found": "sum", "false": "sum", "alarms": "sum"})
    totals.loc[totals.index.isin(NEVER_CLAIM), ["found", "false", "alarms"]] = np.nan
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    figure.suptitle(f"The tables that every method finishes: {'; '.join(cases) or 'none'}", fontsize="medium")
    titles = ["Mean F1 of arrows", "Hidden variables found", "False claims beside them", "Claims, nothing hidden"]
    colours = ["black" if method == "Default" else "#8fb4d0" for method in totals.index]
    for axes, title, measure in zip(figure.subplots(1, 4, sharey=True), titles, totals, strict=True):
        bars = axes.barh(totals.index, totals[measure].fillna(0), color=colours)
        axes.bar_label(bars, ["" if np.isnan(value) else f"{value:.2g}" for value in totals[measure]], padding=2)
        axes.set_title(title, fontsize="medium")
        axes.set(xticks=[], ylim=(len(totals) - 0.4, -0.6))
        axes.margins(x=0.2)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    return figure


def draw_pair_curves(scored: dict[str, Credits], plan: Plan) -> Figure:
    figure = Figure(figsize=(10, 6.4), layout="constrained")
    grid = figure.subplots(len(GENERATORS), len(_TITLES), sharey=True)
    for row, generator in zip(grid, GENERATORS, strict=True):
        row[0].set(ylabel="Accuracy", ylim=(-0.03, 1.03))
        for axes, (curve, shown) in zip(row, curves(plan, generator).items(), strict=True):
            steps, label = (plan.depths, "Hidden mediators") if curve == "depth" else (plan.rows, "Rows")
            axes.axhline(0.5, color="#dddddd")
            for name, (colour, marker) in reversed(_LINES.items()):
                accuracy = [scored[name][point].mean() for point in shown]
                style = {"linestyle": "--" if name == LEAK else "-", "linewidth": 2.2 if name == "Default" else 1.2}
                axes.plot(list(map(str, steps)), accuracy, color=colour, marker=marker, ms=4, label=name, **style)
            axes.set_title(f"{generator.capitalize()} generator, {_TITLES[curve]}", fontsize="medium")
            axes.set_xlabel(label)
            axes.spines[["top", "right"]].set_visible(False)
    figure.legend(handles=grid[0, 0].lines[:0:-1], loc="outside lower center", ncols=4, frameon=False)
    return figure


def save(figure: Figure, path: Path) -> None:
    """As a small SVG file that changes only when the results do."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "unobserved"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
