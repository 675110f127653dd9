"""The probability that an edge points one way, and the arrows that are likely enough to draw.

It is a mixture of two logistic models of `arrow_evidence`: one for tables in which the search's model holds, and one
for the rest. A third, of the table's checks, gives the chance of the first kind. benchmarks/arrows/calibrate.py fits
all three together, on simulated and on measured tables.

Reference: Jacobs, Jordan, Nowlan and Hinton 1991, Neural Comput 3:79 (mixtures of experts).
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.core.structure import Link, Structure
from unobserved.methods.meek import cycle_breakers
from unobserved.methods.search.arrow_evidence import CHECKS, LINES, experimental_log_odds, gather
from unobserved.methods.search.both_ends import Outcome
from unobserved.methods.search.graph_end import NOISY
from unobserved.methods.search.model import Model
from unobserved.methods.search.settings import SUREST

CALIBRATION_FILE = Path(__file__).with_name("confidence.json")
DRAWN = 0.8  # the confidence from which an edge is an arrow
KNOWN = "Prior knowledge rules out the reverse."
_UNDRAWN = 0.75
_FIRM, _DESPITE = 0.2, 0.65  # firmer independences are not overruled: the graph drawn would contradict its table
_DISAGREE = "The lines of evidence disagree."
_NO_ROOM = "One end has as many causes as the search can hold, so it could not try both directions."
_EXPERIMENT = "Rests on an experiment: what did and did not move when one of its ends was perturbed."
_COLLIDER = "a collider: another cause of its target has no link to its source"
_FOLLOWS = "the arrows around it, which its reverse would contradict"
_SHAPE, LEVELS = "curves and the shape of the noise", "its source's values, which look set or fixed and not measured"
_GROUNDS = {
    "acyclic": _FOLLOWS,
    "shape": _SHAPE,
    "tested_shape": _SHAPE,
    "u_shape": "an effect that falls and rises again",
    "explained": "its target being better explained than its source",
    "flat_histogram": LEVELS,
    "repeated_levels": LEVELS,
    "two_values": LEVELS,
}


def chances(weights: Mapping[str, Floats], lines: Floats, checks: Floats) -> tuple[Floats, Floats, Floats]:
    """Of the model's direction if the model holds and if it fails, and that it holds."""
    odds = lines @ weights["holds"], lines @ weights["fails"], weights["trust"][0] + checks @ weights["trust"][1:]
    holds, fails, trust = (probability(own) for own in odds)
    return holds, fails, trust


def blend(weights: Mapping[str, Floats], lines: Floats, checks: Floats) -> Floats:
    """The probability of the model's direction."""
    holds, fails, trust = chances(weights, lines, checks)
    least = np.where(lines[:, LINES.index("compelled")] > _FIRM, _DESPITE, 1 - SUREST)
    return np.clip(trust * holds + (1 - trust) * fails, least, SUREST)


def without_arrows(outcome: Outcome, source: Ints) -> Structure:
    """For a search that ran out of time: only prior knowledge directs a link. `source` is each node's column."""
    node = np.argsort(source)

    def unweighed(link: Link) -> Link:
        known = outcome.model.scoring.is_known(node[link.source], node[link.target])
        return replace(link, directed=known, reason=KNOWN if known else "Time ran out before it was weighed.")

    return replace(outcome.structure, links=tuple(map(unweighed, outcome.structure.links)))


def with_confidence(outcome: Outcome, recorded: Floats) -> Structure:
    """The outcome's structure, with each link drawn as the evidence allows. See `gather` for the arguments."""
    structure, model, weights = outcome.structure, outcome.model, _load()
    if not structure.links:
        return structure
    edges, lines, checks = gather(outcome, recorded)
    forward, trust = blend(weights, lines, checks), chances(weights, lines, checks)[2]
    shares = lines * (trust * weights["holds"] + (1 - trust) * weights["fails"])
    reasons = [_reason(*entry, float(trust)) for entry in zip(lines, shares, forward, strict=True)]
    if model.scoring.randomized:
        shifts = experimental_log_odds(model, edges)
        forward = np.clip(probability(np.log(forward / (1 - forward)) + shifts), 1 - SUREST, SUREST)
        for k in np.flatnonzero(np.abs(shifts) > 0.1).tolist():
            drawn = round(max(forward[k], 1 - forward[k]), 3) >= DRAWN
            if drawn and shifts[k] * (forward[k] - 0.5) > 0:
                reasons[k] = _EXPERIMENT if shifts[k] ** 2 > 1 or "Rests" not in reasons[k] else reasons[k]
            elif not drawn:
                reasons[k] = _DISAGREE if "Rests" in reasons[k] else reasons[k]
    full = model.is_full
    for k, (tail, head) in enumerate(edges):
        doubt = outcome.unoriented.get(frozenset((tail, head)))
        if model.scoring.is_known(tail, head):
            forward[k], reasons[k] = 1, KNOWN
        elif full[tail]:
            forward[k], reasons[k] = 0.5, _NO_ROOM
        elif doubt and not (doubt == NOISY and reasons[k] == _EXPERIMENT):  # a perturbation shows through noise
            forward[k], reasons[k] = np.clip(forward[k], 1 - _UNDRAWN, _UNDRAWN), doubt
    forward = forward.round(3)
    for k in _closing_cycles(model, edges, forward):
        forward[k] = np.clip(forward[k], 1 - _UNDRAWN, _UNDRAWN)
        reasons[k] = "Its likelier direction would close a cycle with surer arrows."
    links = (_drawn(model, *entry) for entry in zip(structure.links, edges, forward.tolist(), reasons, strict=True))
    return replace(structure, links=tuple(links))


def _drawn(model: Model, link: Link, edge: tuple[int, int], forward: float, reason: str) -> Link:
    (tail, head), backward = edge, round(1 - forward, 3)
    u_shaped = bool(model.network.penalty[head, tail] < 0 <= model.scoring.penalties[head, tail])
    if backward < DRAWN:
        return replace(link, directed=forward >= DRAWN, confidence=forward, reason=reason, u_shaped=u_shaped)
    slope = float(model.regression(tail, [*model.parents(tail), head])[-1, -2])
    return Link(link.target, link.source, True, slope, confidence=backward, reason=reason, u_shaped=u_shaped)


def _closing_cycles(model: Model, edges: list[tuple[int, int]], forward: Floats) -> list[int]:
    """The least sure arrow of each cycle. The paths through hidden variables stay."""
    sureness = np.maximum(forward, 1 - forward).round(3)
    drawn = np.flatnonzero(sureness >= DRAWN).tolist()
    fixed = sorted(set(model.edges()) - set(edges))
    ends = np.array([*(edges[k] if forward[k] > 0.5 else edges[k][::-1] for k in drawn), *fixed], int).reshape(-1, 2)
    weakest = cycle_breakers(ends[:, 0], ends[:, 1], np.append(sureness[drawn], np.full(len(fixed), 2)))
    return [k for k, broken in zip(drawn, weakest, strict=False) if broken]


def _reason(lines: Floats, shares: Floats, forward: float, trust: float) -> str:
    evidence, grounds = dict(zip(LINES, lines, strict=True)), dict[str, float]()
    pattern = _COLLIDER if evidence["collider"] else _FOLLOWS
    settled = _SHAPE if not evidence["compelled"] and evidence["shape"] > 0 else pattern
    for line, share in zip(LINES, shares * np.sign(forward - 0.5), strict=True):
        ground = settled if line in ("settled", "frail", "wavering") else _GROUNDS.get(line, pattern)
        grounds[ground] = grounds.get(ground, 0.0) + share
    if round(max(forward, 1 - forward), 3) >= DRAWN:
        ranked = sorted(grounds, key=lambda ground: -round(grounds[ground], 2))
        main = [ground for ground in ranked[:2] if grounds[ground] >= grounds[ranked[0]] / 4] or ranked[:1]
        return f"Rests on {', and on '.join(main)}."
    if min(grounds.values()) < -0.5:
        return _DISAGREE
    if evidence["settled"]:
        where = "in tables that fit its model so loosely" if trust < 0.5 else "where other graphs fit nearly as well"
        return f"The search prefers one direction, but {where} it is often wrong."
    return "Both directions fit about as well."


def probability(log_odds: Floats) -> Floats:
    return (1 + np.tanh(log_odds / 2)) / 2


@cache
def _load() -> dict[str, Floats]:
    stored = json.loads(CALIBRATION_FILE.read_bytes())
    names = {"holds": LINES, "fails": LINES, "trust": ("constant", *CHECKS)}
    return {part: np.array([stored[part][name] for name in own]) for part, own in names.items()}
