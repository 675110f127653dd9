"""A result in a notebook cell: small, and free of scripts, which notebook viewers strip."""

from typing import TYPE_CHECKING

from unobserved.export.pictures import drawing_for
from unobserved.report.pages import picture_of, render
from unobserved.results.graph import GraphResult

if TYPE_CHECKING:
    from unobserved.results.effect import Effect
    from unobserved.results.pair import PairResult


def notebook_html(result: GraphResult | PairResult | Effect) -> str:
    with drawing_for("svg"):
        picture = picture_of(result.plot(show="overview") if isinstance(result, GraphResult) else result.plot())
    return render("notebook.html", lines=result.summary().split("\n"), picture=picture)
