"""Score the pair methods' answers."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from .experiments import PairRun
from .method import Answer
from .pair_cases import Point, true_sign

ARROWS = {"x->y": 1, "y->x": -1}
Credits = dict[Point, np.ndarray]  # for each pair: 1 if right, 0 if wrong, and a half, as for a coin, if no answer


class Lead(NamedTuple):
    """Two methods on the pairs that both were given."""

    rival: float
    default: float
    p_value: float  # of a two-sided sign test


def signs(answers: list[Answer], by_verdict: bool) -> np.ndarray:
    """For each pair: 1 if right, -1 if wrong, 0 if no arrow was drawn."""
    given = [ARROWS.get(a.get("verdict", ""), 0) if by_verdict else np.sign(a.get("score", 0)) for a in answers]
    return np.array([sign * true_sign(number) for number, sign in enumerate(given)])


def credits_by_method(runs: Iterable[PairRun]) -> dict[str, Credits]:
    """Methods are made to choose, by the sign of their score. ANM is also read by its test, as in the paper."""
    scored = {}
    for run in runs:
        readings = (
            {", by statistic": False, ", by significance": True} if "ANM" in run.method.label.split() else {"": False}
        )
        for suffix, by_verdict in readings.items():
            scored[run.method.label + suffix] = {
                point: (1 + signs(answers, by_verdict)) / 2 for point, answers in run.simulated.items()
            }
    return scored


def lead(rival: Credits, default: Credits, point: Point) -> Lead:
    theirs = rival[point]
    ours = default[point][: len(theirs)]
    wins, defeats = int(np.sum(theirs > ours)), int(np.sum(theirs < ours))
    return Lead(theirs.mean(), ours.mean(), binomtest(wins, wins + defeats).pvalue if wins + defeats else 1.0)
