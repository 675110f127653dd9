"""Put every method to every case."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from .graph_cases import GraphCase
from .method import Answer, Method
from .pair_cases import Point, draw, points
from .plan import Plan
from .store import Store


@dataclass(frozen=True)
class GraphRun:
    """One method's answers to the draws of one case."""

    case: GraphCase
    method: Method
    masked: list[Answer]
    whole: list[Answer]


@dataclass(frozen=True)
class PairRun:
    """One method's answers to all pairs."""

    method: Method
    simulated: dict[Point, list[Answer]]
    real: dict[str, Answer]


def run_graphs(store: Store, plan: Plan, cases: list[GraphCase], methods: Sequence[Method]) -> list[GraphRun]:
    tables = [table for case in cases for table in case.masked + case.tables]
    runs = []
    for method in methods:
        answers = iter(_answers(store, plan, method, tables, "tables"))
        for case in cases:
            masked, whole = (list(islice(answers, len(case.tables))) for _ in range(2))
            runs.append(GraphRun(case, method, masked, whole))
    return runs


def run_pairs(store: Store, plan: Plan, real: dict[str, pd.DataFrame], methods: Sequence[Method]) -> list[PairRun]:
    simulated = {point: [draw(plan, point, number) for number in range(plan.pairs)] for point in points(plan)}
    runs = []
    for method in methods:
        count = plan.slow_pairs if method.slow else plan.pairs
        tables = [pair for pairs in simulated.values() for pair in pairs[:count]] + list(real.values())
        answers = iter(_answers(store, plan, method, tables, "pairs"))
        by_point = {point: list(islice(answers, count)) for point in simulated}
        runs.append(PairRun(method, by_point, dict(zip(real, answers, strict=True))))
    return runs


def _answers(store: Store, plan: Plan, method: Method, tables: list[pd.DataFrame], kind: str) -> list[Answer]:
    print(f"{method.name}: {len(tables)} {kind}", end="", file=sys.stderr, flush=True)
    answers = store.answers(method, tables, plan.cap)
    print(f", {sum(answer['seconds'] for answer in answers):.0f} CPU seconds", file=sys.stderr)
    return answers
