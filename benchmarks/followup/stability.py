"""How many findings are true, by their stability: python benchmarks/followup/stability.py [SYSTEMS] [METHOD]"""

import sys
from collections.abc import Iterator

import pandas as pd
from common import CONDITIONS, SHAPE, same_family

import unobserved

RESAMPLES = 20


def findings(result: unobserved.GraphResult, arrows: set[tuple[str, str]], families: list[set[str]]) -> Iterator[tuple]:
    """The kind, stability and truth of each finding."""
    for edge in result.edges:
        yield "link", edge.stability, edge[:2] in arrows or (edge.target, edge.source) in arrows
        if edge.directed:
            yield "arrow", edge.direction_stability, edge[:2] in arrows
    for node in result.hidden:
        yield "hidden variable", node.stability, any(same_family(node.children, family) for family in families)


def tabulate(entries: list[tuple]) -> pd.DataFrame:
    table = pd.DataFrame(entries, columns=["kind", "stability", "true"])
    bands = pd.cut(table.stability, [0, 0.5, 0.9, 1.01], right=False, labels=["under 0.5", "0.5 to 0.9", "0.9 or more"])
    return table.groupby(["kind", bands], observed=True).true.agg(["mean", "size"]).round(3)


if __name__ == "__main__":
    systems = int(sys.argv[1]) if len(sys.argv) > 1 else 2
    method = sys.argv[2] if len(sys.argv) > 2 else "auto"
    entries: list[tuple] = []
    for condition, options in CONDITIONS.items():
        start = len(entries)
        for seed in range(systems):
            system = unobserved.simulate.network(seed, **SHAPE | options)
            result = unobserved.discover(system.data, method, bootstrap=RESAMPLES, n_jobs=1)
            entries += findings(result, system.edges, list(system.hidden.values()))
        stable = [true for _, stability, true in entries[start:] if stability >= 0.9]
        print(f"{condition}: {sum(stable)} of {len(stable)} findings at 0.9 or more are true", flush=True)
    print(tabulate(entries))
