"""The figure that each kind of result gives for `plot`, a picture file or a notebook."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from unobserved.core.errors import InputError
from unobserved.core.wording import unknown
from unobserved.report.charts import draw_charts
from unobserved.report.effect_charts import effect_charts
from unobserved.report.graph_charts import graph_charts
from unobserved.report.graph_plot import draw_graph
from unobserved.report.pair_charts import pair_charts
from unobserved.report.scene import compose
from unobserved.report.views import neighbourhood, overviews, whole_graph
from unobserved.results.pair_summary import headline

if TYPE_CHECKING:
    from unobserved.results.effect import Effect
    from unobserved.results.graph import GraphResult
    from unobserved.results.pair import PairResult


def graph_figure(result: GraphResult, around: str | Iterable[str] | None, steps: int, show: str) -> Figure:
    if around is not None:
        if show != "graph":
            raise InputError(f"A neighbourhood is a part of the graph, so around does not go with show={show!r}.")
        return draw_graph(compose(neighbourhood(result, around, steps)))
    if show in ("graph", "overview"):
        views = overviews(result) if show == "overview" else []
        return draw_graph(compose(views[0] if views else whole_graph(result)))
    charts = {chart.name: chart for chart in graph_charts(result)}
    if not isinstance(show, str) or show not in charts:
        raise unknown("figure", str(show), ["graph", "overview", *charts])
    return draw_charts([charts[show]], "Partial result" * result.partial)


def pair_figure(result: PairResult) -> Figure:
    return draw_charts(list(pair_charts(result)), headline(result).replace(" -> ", " → "))


def effect_figure(effect: Effect) -> Figure:
    return draw_charts(list(effect_charts(effect)), f"The effect of {effect.cause} on {effect.outcome}")
