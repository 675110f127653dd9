"""The NetworkX graph, and the files that NetworkX writes from it."""

import io
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import networkx as nx

from unobserved.export.names import distinct_spellings, without_controls
from unobserved.results.diagram import arcs_with_lags, node_kinds
from unobserved.results.lags import is_lagged

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult


def to_networkx(result: GraphResult) -> nx.DiGraph:
    graph = nx.DiGraph(partial=result.partial)
    graph.add_nodes_from((name, {"kind": kind}) for name, kind in node_kinds(result).items())
    for node in result.hidden + result.candidates:
        facts = {"role": node.role, "evidence": node.evidence.kind, "tracks": node.tracks}
        graph.nodes[node.name].update(_known(facts | {"reliability": node.reliability, "stability": node.stability}))
    links, lagged = arcs_with_lags(result), is_lagged(result)
    # One arc stands for all the lags of a pair: the strongest, which is added last.
    for arc in sorted(links, key=lambda arc: abs(arc.strength)) if lagged else links:
        attributes = _known(dict(zip(arc._fields[2:], arc[2:], strict=True))) | {"relation": arc.relation}
        if not lagged:
            del attributes["lag"]
        graph.add_edge(arc.source, arc.target, **attributes)
        if not arc.directed:
            reverse = {} if arc.confidence is None else {"confidence": round(1 - arc.confidence, 9)}
            graph.add_edge(arc.target, arc.source, **attributes | reverse)
    for arc in sorted(links, key=lambda arc: arc.lag) if lagged else ():
        for ends in [arc[:2]] if arc.directed else [arc[:2], arc[1::-1]]:
            listed = graph.edges[ends]
            listed["lags"] = f"{listed.get('lags', '')} {arc.lag}".lstrip()
            listed["strengths"] = f"{listed.get('strengths', '')} {arc.strength:.4g}".lstrip()
    return graph


def graphml(result: GraphResult) -> bytes:
    graph = _for_files(result)
    # The attributes that Cytoscape shows as a node's name and an edge's type.
    nx.set_node_attributes(graph, {name: name for name in graph}, "name")
    nx.set_edge_attributes(graph, nx.get_edge_attributes(graph, "relation"), "interaction")
    buffer = io.BytesIO()
    nx.write_graphml_xml(graph, buffer, named_key_ids=False)
    return buffer.getvalue().replace(b"\r", b"&#13;")  # a parser would turn a bare one into a line feed


def gml(result: GraphResult) -> str:
    return "\n".join(nx.generate_gml(_for_files(result))) + "\n"


def _for_files(result: GraphResult) -> nx.DiGraph:
    graph = nx.relabel_nodes(to_networkx(result), distinct_spellings(node_kinds(result), without_controls))
    for name, tracks in nx.get_node_attributes(graph, "tracks").items():
        graph.nodes[name]["tracks"] = without_controls(tracks)
    return graph


def _known(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Without None and NaN, which graph files cannot hold."""
    return {name: value for name, value in attributes.items() if value is not None and value == value}
