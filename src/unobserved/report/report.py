"""One self-contained HTML page for a result. It loads nothing from anywhere."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from unobserved.core.wording import listing
from unobserved.export.pictures import drawing_for
from unobserved.report import tables
from unobserved.report.charts import Chart, draw_charts
from unobserved.report.effect_charts import effect_charts
from unobserved.report.explorer import explorer_data
from unobserved.report.graph_charts import graph_charts
from unobserved.report.links import links_of
from unobserved.report.pages import Picture, picture_of, render
from unobserved.report.pair_charts import pair_charts
from unobserved.results import methods_text, model_summary, pair_summary, summary, sureness
from unobserved.results.effect import Effect
from unobserved.results.graph import GraphResult
from unobserved.results.questions import best_question

if TYPE_CHECKING:
    from unobserved.results.pair import PairResult

_MOST_CHARTED = 16  # hidden variables


def report_html(result: GraphResult | PairResult | Effect) -> str:
    with drawing_for("svg"):
        if isinstance(result, GraphResult):
            return _graph_page(result)
        return _effect_page(result) if isinstance(result, Effect) else _pair_page(result)


def _graph_page(result: GraphResult) -> str:
    links, charted = links_of(result), {None, *(node.name for node in result.hidden[:_MOST_CHARTED])}
    sheets = {"links": tables.link_table(links), "variables": tables.variable_table(result, links)}
    sheets |= {"parameters": tables.parameter_table(result)} if result.parameters else {}
    return _page(
        "graph.html",
        (chart for chart in graph_charts(result) if chart.about in charted),
        methods_text.graph_methods(result),
        data={"tables": sheets, "graph": explorer_data(result, links), "partial": result.partial},
        result=result,
        strongest=[(number, link) for number, link in enumerate(links) if link.joins_two_columns][:3],
        question=best_question(result),
        most_charted=_MOST_CHARTED,
        words=summary,
        model_words=model_summary,
        sureness=sureness,
        listing=listing,
    )


def _pair_page(result: PairResult) -> str:
    data = {"tables": {"lines": tables.evidence_table(result)}}
    paragraph = methods_text.pair_methods(result)
    return _page("pair.html", pair_charts(result), paragraph, data=data, result=result, words=pair_summary)


def _effect_page(effect: Effect) -> str:
    data = {"tables": {"estimates": tables.estimate_table(effect)}}
    return _page("effect.html", effect_charts(effect), methods_text.effect_methods(effect), data=data, result=effect)


def _page(template: str, charts: Iterable[Chart], methods: str, **context: object) -> str:
    drawn: list[tuple[Chart, Picture]] = [(chart, picture_of(draw_charts([chart]))) for chart in charts]
    return render(template, charts=drawn, methods=methods, references=methods_text.references(methods), **context)
