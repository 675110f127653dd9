"""Format 1 of a saved pair result, as docs/json-format.md describes it.

Later versions may add keys but never change one. Reading ignores unknown keys and fills in missing ones.

Values are in standard deviations of the prepared x and y. `forward` and `backward` hold each direction's `score`,
`depth`, `objection`, `selection` (the score of each depth), `latent` by row, and `curve` and `stages`, each with
`inputs`, `mean`, `low` and `high`; for "canm" also `predictions` and `training`. `points` are up to 2,000 rows for the
plot, and `point_rows` their positions. `index` and `preparation` are as in `graph_json`.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.methods.pair.finding import Curve, Fit
from unobserved.results.graph_json import FORMAT
from unobserved.results.row_labels import decode_labels, encode_labels

if TYPE_CHECKING:
    from unobserved.results.pair import PairResult

Document = Mapping[str, Any]
_PLAIN = (
    *("version", "method", "seed", "x", "y", "verdict", "score", "mediators", "mediator_strength"),
    *("confidence", "confounding", "p_value", "rows", "dropped", "source"),
)
_ARRAYS = ("training", "latent", "predictions")


def encode(result: PairResult) -> dict[str, Any]:
    by_row = any(fit.latent is not None or fit.predictions is not None for fit in (result.forward, result.backward))
    return {
        "format": FORMAT,
        "kind": "pair",
        **{name: getattr(result, name) for name in _PLAIN},
        "evidence": dict(result.evidence),
        "preparation": result.preparation.to_dict() if result.preparation else None,
        "forward": _encode_fit(result.forward),
        "backward": _encode_fit(result.backward),
        "points": _listed(result.points),
        "point_rows": list(result.point_rows),
        "index": encode_labels(result.index) if by_row and result.index is not None else None,
    }


def decode(document: Document) -> dict[str, Any]:
    """The fields of the PairResult that `document` holds."""
    fields = {name: document[name] for name in (*_PLAIN, "evidence") if name in document}
    if preparation := document.get("preparation"):
        from unobserved.core.preparation import Preparation

        fields["preparation"] = Preparation.from_dict(preparation)
    if index := document.get("index"):
        fields["index"] = decode_labels(index)
    return fields | {
        "forward": _decode_fit(document["forward"]),
        "backward": _decode_fit(document["backward"]),
        "points": _array(document.get("points")),
        "point_rows": tuple(document.get("point_rows", ())),
    }


def _encode_fit(fit: Fit) -> dict[str, Any]:
    return {
        "score": fit.score,
        "depth": fit.depth,
        "objection": fit.objection,
        "selection": list(fit.selection),
        "curve": _encode_curve(fit.curve) if fit.curve else None,
        "stages": list(map(_encode_curve, fit.stages)),
        **{name: _listed(getattr(fit, name)) for name in _ARRAYS},
    }


def _decode_fit(entry: Document) -> Fit:
    return Fit(
        score=entry["score"],
        depth=entry.get("depth", 0),
        objection=entry.get("objection"),
        selection=tuple(entry.get("selection", ())),
        curve=_decode_curve(entry["curve"]) if entry.get("curve") else None,
        stages=tuple(map(_decode_curve, entry.get("stages", ()))),
        **{name: _array(entry.get(name)) for name in _ARRAYS},
    )


def _encode_curve(curve: Curve) -> dict[str, list[float]]:
    return {name: values.tolist() for name, values in curve._asdict().items()}


def _decode_curve(entry: Document) -> Curve:
    return Curve(*(np.array(entry[name], dtype=float) for name in Curve._fields))


def _listed(values: Floats | None) -> list | None:
    return None if values is None else values.tolist()


def _array(values: list | None) -> Floats | None:
    return None if values is None else np.array(values, dtype=float)
