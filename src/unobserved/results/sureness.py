"""How far a graph result can be trusted, in plain language."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from unobserved.core.wording import CAUTION, listing
from unobserved.results.findings import Hidden

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult

HYPOTHESES = "These findings are hypotheses to test: each holds only if its assumptions do."
SIGNS = "A hidden variable's sign is arbitrary: only the signs of its links relative to each other count."
NATS = (
    "A margin in nats is the natural logarithm of how much better the data fit one explanation than another, after a "
    "charge for each parameter: 0 is a tie, and under 5 is narrow."
)
_GRADES = ((0.955, "very likely"), (0.795, "likely"), (0.395, "uncertain"), (0, "unlikely"))
_TIE, _NARROW, _WIDE = 1.5, 5, 15  # nats
_FEW_ROWS = 100
_LEAST_CFI, _MOST_RMSEA, _MOST_SRMR = 0.9, 0.1, 0.08  # the customary bounds of a poor fit


def percent(probability: float) -> str:
    return "over 99%" if probability > 0.99 else "under 1%" if probability < 0.01 else f"{probability:.0%}"


def grade(node: Hidden) -> str:
    """In a word or two; empty where the method gives no probability."""
    if node.probability is None or node.tracks:
        return ""
    return next(word for least, word in _GRADES if node.probability >= least)


def verdict(node: Hidden) -> str:
    """Such as "very likely (98%)"."""
    return f"{grade(node)} ({percent(node.probability)})" if node.probability is not None and grade(node) else ""


def in_nats(node: Hidden) -> bool:
    return node.evidence.unit.startswith("nats")


def evidence_sentence(node: Hidden) -> str:
    kind, strength = node.evidence.kind[:1].upper() + node.evidence.kind[1:], node.evidence.strength
    if not math.isfinite(strength) or strength == 0:
        return f"{kind}." if kind else ""
    amount = f"{abs(strength):,.0f}" if abs(strength) >= 10 else f"{abs(strength):.1f}"
    if not in_nats(node):
        return f"{kind}: {'-' * (strength < 0)}{amount} {node.evidence.unit}."
    if strength < _TIE:
        outcome = "about ties with" if strength > -_TIE else "loses to"
        return f"{kind}. On its own it {outcome} its rival ({amount} nats {'ahead' if strength > 0 else 'behind'})."
    width = "narrow" if strength < _NARROW else "clear" if strength < _WIDE else "wide"
    return f"{kind}. It beats its rival by a {width} margin, {amount} nats."


def deciding_test(node: Hidden) -> str:
    """What would tell a hidden variable from its rival."""
    if node.tracks:
        return "Adjust for what it tracks, and run again."
    if not node.evidence.rival:
        return ""
    if node.classes:
        return "Look for a label, such as a kind, site or batch, that matches the classes, or for the same in new rows."
    if node.role == "mediator":
        return "Measure the suspected step. Once it is known, its cause should say nothing more about its effect."
    member = "child" if node.children else "facet"
    return (
        f"Change one {member} at a time on purpose: the others follow only if they act on each other. "
        "Or measure a suspect, and see whether it accounts for their correlations."
    )


def cautions(result: GraphResult) -> list[str]:
    """What could overturn the result."""
    found = ["The time limit stopped the search: this result is partial."] if result.partial else []
    found += [*(result.fit or {}).get("problems", ()), *_thin_data(result), *_poor_fit(result.fit or {})]
    found += [note.removeprefix(CAUTION) for note in result.notes if note.startswith(CAUTION)]
    if shaky := [node.name for node in result.hidden if node.stability is not None and node.stability < 0.5]:
        found.append(f"Fewer than half of the resamples find {listing(shaky)} again.")
    if disputed := ["{} to {}".format(*edge) for edge in result.edges + result.lagged_edges if edge.disputed]:
        found.append(f"The data dispute what your prior knowledge requires: the link from {listing(disputed, 3)}.")
    return found


def other_notes(result: GraphResult) -> list[str]:
    return [note for note in result.notes if not note.startswith(CAUTION)]


def fit_verdict(fit: Mapping[str, Any]) -> str:
    """What follows "the model"."""
    if fit.get("problems"):
        return "could not be fitted soundly"
    if not fit.get("df") or fit.get("chi2") is None:
        return "cannot be tested by these data"
    if any(_poor_fit(fit)):
        return "fits the data poorly"
    return "fits the data" if (fit.get("p_value") or 0) >= 0.05 else "fits the data roughly, but not exactly"


def _thin_data(result: GraphResult) -> Iterator[str]:
    if not result.preparation:
        return
    rows, variables = result.preparation.shape
    worth = (result.fit or {}).get("rows") or rows
    if worth < min(rows / 2, 5 * _FEW_ROWS) and result.method != "auto":  # which counts for itself, in a note
        yield (
            f"The {rows:,} rows count for only about {worth:,.0f} independent ones, after gaps, adjustments and the "
            "likeness of neighbouring rows. Weak links and hidden causes can go unseen."
        )
    elif rows < _FEW_ROWS:
        yield f"There are only {rows:,} rows. Weak links and hidden causes can go unseen, and directions are shaky."
    if (missing := sum(result.preparation.gaps.values()) / max(rows * variables, 1)) > 0.2:
        yield f"{missing:.0%} of the values are missing. If they are not missing at random, links can be false."


def _poor_fit(fit: Mapping[str, Any]) -> Iterator[str]:
    failed = [f"CFI {cfi:.2f}, under {_LEAST_CFI:.2f}"] if (cfi := fit.get("cfi") or 1) < _LEAST_CFI - 0.005 else []
    failed += [
        f"{name.upper()} {value:.2f}, over {most:.2f}"
        for name, most in (("rmsea", _MOST_RMSEA), ("srmr", _MOST_SRMR))
        if (value := fit.get(name) or 0) > most + 0.005
    ]
    if failed:
        yield (
            f"The graph leaves more of the correlations unexplained than is usually accepted ({'; '.join(failed)}). "
            "Take it as an outline: links or hidden causes may be missing."
        )
