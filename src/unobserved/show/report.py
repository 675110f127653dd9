"""One self-contained HTML page for a result. It loads nothing from anywhere."""

from __future__ import annotations

import math
from importlib.metadata import distribution
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from unobserved.results import pair_summary
from unobserved.results.diagram import arcs, node_kinds
from unobserved.results.graph import GraphResult
from unobserved.results.preparation import printable
from unobserved.show.pages import picture_address, render
from unobserved.show.scene import COLOURS, arc_colour, arc_width, compose, node_labels

if TYPE_CHECKING:
    from unobserved.results.pair import PairResult

_LIBRARY = "pyvis/templates/lib/vis-9.1.2/vis-network.min.js"
_FONT_SIZE = 9  # in the layout's units; the page zooms


def report_html(result: GraphResult | PairResult) -> str:
    if isinstance(result, GraphResult):
        # Read as a file: importing pyvis would import IPython.
        library = distribution("pyvis").locate_file(_LIBRARY).read_text(encoding="utf-8")
        library = library.partition("//# sourceMappingURL=")[0]
        return render("graph.html", result=result, graph=_graph_data(result), library=Markup(library), colours=COLOURS)
    headline = pair_summary.headline(result)
    paragraphs = [paragraph.split("\n") for paragraph in result.summary().split("\n\n")[1:]]
    return render("pair.html", result=result, headline=headline, paragraphs=paragraphs, picture=picture_address(result))


def _graph_data(result: GraphResult) -> dict[str, Any]:
    """Every node and arc for the page's script. Only those in the overview have a place."""
    scene = compose(result, _estimate_size)
    kinds, labels = node_kinds(result), node_labels(result)
    number = {name: position for position, name in enumerate(kinds)}
    places = {name: [round(x, 1), round(-y, 1)] for name, (x, y) in zip(scene.names, scene.centres, strict=True)}
    bends = {arc[:2]: float(bend) for arc, bend in zip(scene.arcs, scene.bends, strict=True)}
    nodes = [
        {"name": printable(name), "label": labels[name], "kind": kind, "place": places.get(name)}
        for name, kind in kinds.items()
    ]
    links = [
        arc._asdict()
        | {
            "source": number[arc.source],
            "target": number[arc.target],
            "strength": round(arc.strength, 4) if math.isfinite(arc.strength) else None,
            "colour": arc_colour(arc),
            "width": round(arc_width(arc), 2),
            "bend": bends.get(arc[:2], 0),
        }
        for arc in arcs(result)
    ]
    return {"nodes": nodes, "links": links, "caption": printable(scene.caption), "colours": COLOURS, "font": _FONT_SIZE}


def _estimate_size(label: str) -> tuple[float, float]:
    """The reader's font is unknown, so err on the wide side."""
    lines = label.split("\n")
    widths = (
        sum(0.6 if letter.islower() or letter.isdigit() else 0.75 if letter.isascii() else 1 for letter in line)
        for line in lines
    )
    return _FONT_SIZE * max(widths), _FONT_SIZE * 1.25 * len(lines)
