"""Format 1 of a saved graph result, as docs/json-format.md describes it.

Later versions may add keys but never change one. Reading ignores unknown keys and fills in missing ones.

The layout of the bulky keys:

- `index` labels the rows of each hidden variable's `values`. It has an object for each level of the table's index, with
  a `name` and a `type`: "range" has `start`, `stop` and `step`; "plain" has `labels`; "time" has `labels` in ISO 8601
  and a `zone`; "period" and "duration" have `labels` as text and the pandas `dtype`.
- `preparation` has `input_shape` and `shape` as rows and columns; `roles`, `left_out`, `gaps` and the schema's
  `details` by column; `steps` as sentences; and the `settings` and `fingerprint` by which follow-up calls know a table.
- `stages` has, for each name, the `rows`, `columns` and `values` of the cells that are not 0. Positions count from 0 in
  `variables`.
- `correlations` has up to 120 `variables`, and their `observed` and `implied` correlations below the diagonal, by row.
- `excerpts` has up to 500 `rows` for each of up to 8 `hidden` groupings or drivers (`kind` is "classes" or "course").
  A row holds its value, then those of up to four `children`, standardized.
- `evidence`, `time_step`, `resampling`, `parameters` and `misfits` have the fields of the classes of those names, and
  `knowledge` those of `Knowledge`.
"""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.core.structure import Entries, Evidence
from unobserved.results.excerpts import CorrelationExcerpt, RowExcerpt
from unobserved.results.findings import Criticism, Edge, Hidden, LaggedEdge, Misfit, Parameter, Resampling, TimeStep
from unobserved.results.row_labels import decode_labels, encode_labels

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult

FORMAT = 1
Document = Mapping[str, Any]


def encode(result: GraphResult) -> dict[str, Any]:
    excerpt = result.correlations
    has_values = any(node.values is not None for node in result.hidden + result.candidates)
    return {
        "format": FORMAT,
        "kind": "graph",
        "version": result.version,
        "method": result.method,
        "seed": result.seed,
        "settings": {name: plain(value) for name, value in result.settings.items()},
        "source": result.source,
        "partial": result.partial,
        "notes": list(result.notes),
        "variables": list(result.variables),
        "edges": _encode_edges(result.edges),
        "lagged_edges": plain(result.lagged_edges),
        "time_step": plain(result.time_step),
        "hidden": list(map(_encode_hidden, result.hidden)),
        "hidden_links": _encode_edges(result.hidden_links),
        "candidates": list(map(_encode_hidden, result.candidates)),
        "fit": plain(result.fit),
        "parameters": plain(result.parameters),
        "misfits": plain(result.misfits),
        "discovered": plain(result.discovered),
        "knowledge": plain(result.knowledge),
        "resampling": result.resampling._asdict() if result.resampling else None,
        "preparation": result.preparation.to_dict() if result.preparation else None,
        "index": encode_labels(result.index) if has_values and result.index is not None else None,
        "correlations": excerpt and {name: list(own) for name, own in excerpt._asdict().items()},
        "excerpts": plain(result.excerpts),
        "stages": {
            name: {"rows": cells.rows.tolist(), "columns": cells.columns.tolist(), "values": _numbers(cells.values)}
            for name, cells in result.stages.items()
        },
    }


def decode(document: Document) -> dict[str, Any]:
    """The fields of the GraphResult that `document` holds."""
    fields = {name: document[name] for name in ("version", "method", "seed", "settings", "partial") if name in document}
    if preparation := document.get("preparation"):
        from unobserved.core.preparation import Preparation

        fields["preparation"] = Preparation.from_dict(preparation)
    if resampling := document.get("resampling"):
        fields["resampling"] = Resampling(resampling["resamples"], resampling["unit"])
    if step := document.get("time_step"):
        fields["time_step"] = TimeStep(step["column"], step["size"], step.get("unit"))
    if correlations := document.get("correlations"):
        fields["correlations"] = _record(CorrelationExcerpt, correlations)
    if index := document.get("index"):
        fields["index"] = decode_labels(index)
    misfits = tuple(_record(Misfit, entry) for entry in document.get("misfits", ()))
    return fields | {
        "variables": tuple(document["variables"]),
        "edges": tuple(map(_decode_edge, document["edges"])),
        "lagged_edges": tuple(map(_decode_lagged, document.get("lagged_edges", ()))),
        "hidden": tuple(map(_decode_hidden, document["hidden"])),
        "hidden_links": tuple(map(_decode_edge, document.get("hidden_links", ()))),
        "candidates": tuple(map(_decode_hidden, document.get("candidates", ()))),
        "notes": tuple(document.get("notes", ())),
        "fit": _frozen(document.get("fit")),
        "parameters": tuple(_record(Parameter, entry) for entry in document.get("parameters", ())),
        "criticism": partial(Criticism, misfits, _frozen(document.get("discovered"))),
        "knowledge": _frozen(document.get("knowledge")),
        "source": document.get("source"),
        "excerpts": tuple(_record(RowExcerpt, entry) for entry in document.get("excerpts", ())),
        "stages": {
            name: Entries(
                np.array(cells["rows"], np.int64), np.array(cells["columns"], np.int64), _array(cells["values"])
            )
            for name, cells in document.get("stages", {}).items()
        },
    }


def _encode_edges(edges: Iterable[Edge]) -> list[dict[str, Any]]:
    return [
        edge._asdict()
        | {"strength": _number(edge.strength), "interval": edge.interval and [*map(float, edge.interval)]}
        for edge in edges
    ]


def _decode_edge(entry: Document) -> Edge:
    return Edge(
        entry["source"],
        entry["target"],
        entry["directed"],
        _float(entry.get("strength")),
        entry.get("disputed", False),
        entry.get("stability"),
        entry.get("direction_stability"),
        _frozen(entry.get("interval")),
        entry.get("confidence"),
        entry.get("reason"),
        entry.get("fitted_forwards"),
        entry.get("u_shaped", False),
    )


def _decode_lagged(entry: Document) -> LaggedEdge:
    optional = {name: _frozen(entry[name]) for name in LaggedEdge._field_defaults if name in entry}
    return LaggedEdge(entry["source"], entry["target"], entry["lag"], _float(entry.get("strength")), **optional)


def _encode_hidden(node: Hidden) -> dict[str, Any]:
    return {
        "name": node.name,
        "role": node.role,
        "parents": list(node.parents),
        "children": list(node.children),
        "loadings": list(map(_number, node.loadings)),
        "evidence": vars(node.evidence) | {"strength": _number(node.evidence.strength)},
        "rival_links": list(map(list, node.rival_links)),
        "replaces": list(map(list, node.replaces)),
        "reliability": _number(node.reliability),
        "stability": node.stability,
        "child_stability": None if node.child_stability is None else list(node.child_stability),
        "tracks": node.tracks,
        "probability": node.probability,
        "classes": node.classes,
        "intervals": plain(node.intervals),
        "omega": node.omega,
        "child_lags": plain(node.child_lags),
        "memory": _number(node.memory),
        "values": None if node.values is None else _numbers(node.values),
    }


def _decode_hidden(entry: Document) -> Hidden:
    evidence = entry.get("evidence", {})
    words = {key: evidence.get(key, "") for key in ("kind", "unit", "assumption", "rival")}
    return Hidden(
        name=entry["name"],
        role=entry["role"],
        children=tuple(entry["children"]),
        loadings=tuple(map(_float, entry.get("loadings", [None] * len(entry["children"])))),
        evidence=Evidence(strength=_float(evidence.get("strength")), **words),
        parents=tuple(entry.get("parents", ())),
        rival_links=tuple((first, second) for first, second in entry.get("rival_links", ())),
        replaces=tuple((first, second) for first, second in entry.get("replaces", ())),
        values=None if entry.get("values") is None else _array(entry["values"]),
        reliability=entry.get("reliability"),
        stability=entry.get("stability"),
        child_stability=None if entry.get("child_stability") is None else tuple(entry["child_stability"]),
        tracks=entry.get("tracks"),
        probability=entry.get("probability"),
        classes=entry.get("classes"),
        intervals=_frozen(entry.get("intervals")),
        omega=entry.get("omega"),
        child_lags=_frozen(entry.get("child_lags")),
        memory=entry.get("memory"),
    )


def plain(value: Any) -> Any:
    """Nested records, mappings and tuples in the types of strict JSON."""
    if isinstance(value, tuple | list):
        return plain(value._asdict()) if hasattr(value, "_asdict") else list(map(plain, value))
    if isinstance(value, Mapping):
        return {name: plain(entry) for name, entry in value.items()}
    value = value.item() if isinstance(value, np.generic) else value
    return _number(value) if isinstance(value, float) else value


def _frozen(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _frozen(entry) for name, entry in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _record(kind: Any, entry: Document) -> Any:
    return kind(*(math.nan if entry[name] is None else _frozen(entry[name]) for name in kind._fields))


def _number(value: float | None) -> float | None:
    """JSON has no NaN or infinity: both become null."""
    return float(value) if value is not None and math.isfinite(value) else None


def _numbers(values: Floats) -> list[float | None]:
    numbers = values.astype(float, copy=False).tolist()
    return numbers if np.isfinite(values).all() else list(map(_number, numbers))


def _float(value: float | None) -> float:
    return math.nan if value is None else float(value)


def _array(values: list[float | None]) -> Floats:
    return np.array(values, dtype=float)
