"""Text formats: JSON, the summary, SIF, DOT and dagitty."""

import json
import math
from typing import TYPE_CHECKING

from unobserved.export.names import distinct_spellings, on_one_line, without_controls
from unobserved.results.covariates import with_covariates
from unobserved.results.diagram import Arc, arcs, arcs_with_lags, marked_names, node_kinds
from unobserved.results.lags import refuse_lags

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult
    from unobserved.results.pair import PairResult

_DOT_STYLES = {"observed": "solid", "hidden": "dashed", "candidate": "dotted"}


def json_text(result: GraphResult | PairResult) -> str:
    """One line a top-level key: easy to look into, without a line for every number."""
    entries = (f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in result.to_dict().items())
    return "{\n" + ",\n".join(entries) + "\n}\n"


def summary_text(result: GraphResult | PairResult) -> str:
    preparation = f"\n{result.preparation.summary()}\n" if result.preparation else ""
    return f"{result.summary()}\n{preparation}"


def sif(result: GraphResult) -> str:
    """Every line has a tab, since in a file without any, Cytoscape splits names at spaces."""
    links = arcs_with_lags(result)
    linked = {name for arc in links for name in arc[:2]}
    names, mark = distinct_spellings(node_kinds(result), on_one_line), "partial_" * result.partial
    rows = [(names[arc.source], mark + arc.relation, names[arc.target]) for arc in links]
    lone = [(spelling, "") for name, spelling in names.items() if name not in linked]
    return "".join("\t".join(row) + "\n" for row in [*rows, *lone])


def dot(result: GraphResult) -> str:
    kinds = node_kinds(result)
    names = {name: _quoted(spelling) for name, spelling in distinct_spellings(kinds, without_controls).items()}
    # Graphviz reads character entities in a label.
    labels = {name: _quoted(on_one_line(text).replace("&", "&amp;")) for name, text in marked_names(result).items()}
    lines = ["partial=true;", 'label="Partial result";'] * result.partial
    lines += [
        f"{names[name]} [label={labels[name]}, kind={kind}, "
        f"shape={'box' if kind == 'observed' else 'ellipse'}, style={_DOT_STYLES[kind]}];"
        for name, kind in kinds.items()
    ]
    lines += [f"{names[arc.source]} -> {names[arc.target]} [{_dot_attributes(arc)}];" for arc in arcs_with_lags(result)]
    return "digraph unobserved {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def dagitty(result: GraphResult) -> str:
    """A candidate stands beside the edges that it would replace, so that what dagitty derives holds either way."""
    refuse_lags(result, "A dagitty graph")
    result = with_covariates(result)
    links, marked = arcs(result), marked_names(result)
    spellings = distinct_spellings(marked.values(), _for_dagitty)
    names = {name: '"' + spellings[text].replace('"', '\\"') + '"' for name, text in marked.items()}
    lines = [names[name] + ("" if kind == "observed" else " [latent]") for name, kind in node_kinds(result).items()]
    lines += [f"{names[arc.source]} {'->' if arc.directed else '--'} {names[arc.target]}" for arc in links]
    graph_type = "dag" if all(arc.directed for arc in links) else "pdag"
    return "\n".join([f"{graph_type}{' partial' * result.partial} {{", *lines, "}\n"])


def _dot_attributes(arc: Arc) -> str:
    attributes = f"relation={arc.relation}, dir={'forward' if arc.directed else 'none'}, style={_DOT_STYLES[arc.kind]}"
    if math.isfinite(arc.strength):
        later = f", lag {arc.lag}" if arc.lag else ""
        attributes += f', label="{arc.strength:+.2f}{later}", strength="{arc.strength}"'
    attributes += f", lag={arc.lag}" if arc.lag else ""
    return attributes + ("" if arc.stability is None else f', stability="{arc.stability}"')


def _quoted(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _for_dagitty(name: str) -> str:
    """dagitty reserves two names. It escapes quotes and nothing else, so a final backslash needs a space after it."""
    return on_one_line(name) + ("_" if name in ("graph", "node") else " " if name.endswith("\\") else "")
