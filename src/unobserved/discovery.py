"""From a table to a causal graph."""

from typing import Any

from unobserved.methods.controls import Controls
from unobserved.methods.registry import graph_method
from unobserved.prepare import prepare
from unobserved.results.graph import GraphResult
from unobserved.results.labelling import label


def discover(table: Any, method: str = "auto", *, seed: int = 0, n_jobs: int = 1, **thresholds: Any) -> GraphResult:
    """Find the causal graph of a table, with the variables that nobody measured."""
    fit = graph_method(method)
    prepared = prepare(table)
    structure = fit(prepared.sample, Controls(seed, n_jobs, prepared.constraints), **thresholds)
    return label(
        structure, prepared.names, index=prepared.index, preparation=prepared.preparation, method=method, seed=seed
    )
