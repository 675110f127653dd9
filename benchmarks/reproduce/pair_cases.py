"""The pairs of the CANM paper's experiments."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from unobserved import simulate

from .data import read
from .plan import USUAL_DEPTH, USUAL_ROWS, Plan

GENERATORS = {"published": simulate.published_cascade, "fair": simulate.cascade}
FIRST_SEED = 2019_000


class Point(NamedTuple):
    """One setting of a generator."""

    generator: str
    depth: int = USUAL_DEPTH
    rows: int = USUAL_ROWS
    fixed: bool = False  # all pairs come from one mechanism


def curves(plan: Plan, generator: str) -> dict[str, list[Point]]:
    """The paper's three experiments."""
    return {
        "depth": [Point(generator, depth=depth) for depth in plan.depths],
        "rows": [Point(generator, rows=rows) for rows in plan.rows],
        "fixed": [Point(generator, rows=rows, fixed=True) for rows in plan.rows],
    }


def points(plan: Plan) -> list[Point]:
    every = [point for generator in GENERATORS for curve in curves(plan, generator).values() for point in curve]
    return list(dict.fromkeys(every))


def true_sign(number: int) -> int:
    """Every second pair is stored effect first, so that no method gains by favouring a position."""
    return -1 if number % 2 else 1


def draw(plan: Plan, point: Point, number: int) -> pd.DataFrame:
    if point.fixed:
        start = number * max(plan.rows)
        pool = _mechanism(point.generator, plan.pairs * max(plan.rows))
        cause, effect = pool.cause[start : start + point.rows], pool.effect[start : start + point.rows]
    else:
        seed = FIRST_SEED + 100 * point.depth + number
        cause, effect, _ = GENERATORS[point.generator](seed, depth=point.depth, rows=point.rows)
    x, y = (cause, effect)[:: true_sign(number)]
    return pd.DataFrame({"x": x, "y": y})


@cache
def _mechanism(generator: str, rows: int) -> simulate.Cascade:
    return GENERATORS[generator](FIRST_SEED, depth=USUAL_DEPTH, rows=rows)


def real_pairs(folder: Path) -> dict[str, pd.DataFrame]:
    """Cause, effect, and the mediator that no method sees."""
    columns = {"electricity": ["hour", "load", "temperature"], "stock": ["hutchison", "sun_hung_kai", "cheung_kong"]}
    return {name: read(folder, name)[own].set_axis(["x", "y", "mediator"], axis=1) for name, own in columns.items()}
