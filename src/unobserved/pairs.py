"""Cause or effect, for one pair of variables or for many."""

from typing import Any

from unobserved.methods.pair.rows import choose_rows
from unobserved.methods.pair.run import check_method, run
from unobserved.prepare.pair import prepare_pair
from unobserved.results.pair import PairResult


def direction(
    x: Any, y: Any, method: str = "auto", seed: int = 0, *, group: Any = None, time: Any = None, adjust: Any = None
) -> PairResult:
    """Tell which of two variables is the cause, or that this cannot be told."""
    check_method(method)
    prepared = prepare_pair(x, y, group=group, time=time, adjust=adjust)
    values = prepared.sample.values
    finding = run(values[:, 0], values[:, 1], method, seed, prepared.sample.spent)
    shown = choose_rows(len(values), 2000, seed)
    return PairResult(
        **vars(finding),
        x=prepared.names[0],
        y=prepared.names[1],
        rows=len(values),
        points=values[shown],
        point_rows=tuple(shown.tolist()),
        index=prepared.index,
        preparation=prepared.preparation,
        method=method,
        seed=seed,
    )
