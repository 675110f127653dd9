"""The graph for a page's script: each view as a picture, and where in it the nodes and links lie."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from unobserved.core.wording import printable
from unobserved.report.graph_plot import draw_graph
from unobserved.report.links import Link
from unobserved.report.pages import picture_of
from unobserved.report.scene import compose
from unobserved.report.style import BOXES, FONT_SIZE, LINE_HEIGHT, OUTLINE, SMALL_SIZE, font_families, key, stroke_of
from unobserved.report.views import View, nodes_of, overviews, whole_graph
from unobserved.results.graph_json import plain

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult


def explorer_data(result: GraphResult, links: list[Link]) -> dict[str, Any]:
    """Nodes and links are in the order of their tables. The page opens on the first view."""
    nodes = nodes_of(result)
    node_number = {name: number for number, name in enumerate(nodes)}
    link_number = {(*link.arc[:2], link.arc.lag): number for number, link in enumerate(links)}
    entries = key({node.look for node in nodes.values()}, links)
    meanings = [entry.meaning for entry in entries]

    def explained(looks: Collection[str], lines: list[Link]) -> list[int]:
        return [meanings.index(entry.meaning) for entry in key(looks, lines) if entry.meaning in meanings]

    def drawn(view: View) -> dict[str, Any]:
        scene = compose(view)
        boxes = np.hstack([scene.layout.centres - scene.sizes / 2, scene.sizes]).round(1).tolist()
        lines = [
            ([link_number[*link.arc[:2], link.arc.lag] for link in bundle], route.points.round(1).tolist())
            for bundle, route in zip(scene.bundles, scene.layout.routes, strict=True)
        ]
        return picture_of(draw_graph(scene, with_key=False))._asdict() | {
            "title": view.title,
            "caption": view.caption,
            "boxes": list(zip(map(node_number.get, view.nodes), boxes, strict=True)),
            "lines": lines,
            "key": explained({node.look for node in view.nodes.values()}, view.links),
        }

    return {
        "nodes": [
            {"name": printable(name), "label": node.label, "look": node.look, "key": explained([node.look], [])}
            for name, node in nodes.items()
        ],
        "links": [
            {
                "source": node_number[link.arc.source],
                "target": node_number[link.arc.target],
                "delay": link.delay,
                "stroke": plain(stroke_of(link)),
                "key": explained(
                    (), [link._replace(arc=link.arc._replace(target=""))]
                ),  # as a neighbour, it is no loop
            }
            for link in links
        ],
        "views": list(map(drawn, [*overviews(result), whole_graph(result)])),
        "key": plain(entries),
        "style": {
            "boxes": plain(BOXES),
            "outline": OUTLINE,
            "family": ", ".join(font_families()),
            "size": FONT_SIZE,
            "smallSize": SMALL_SIZE,
            "lineHeight": LINE_HEIGHT,
        },
    }
