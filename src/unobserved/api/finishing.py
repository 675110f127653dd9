"""What `discover` adds to a graph once a method has drawn it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from unobserved.core.controls import Controls
from unobserved.core.errors import InputError
from unobserved.core.sample import Census, Sample
from unobserved.core.structure import Structure
from unobserved.core.wording import listing
from unobserved.inference.linear_fit import with_estimates
from unobserved.prepare import Prepared
from unobserved.prepare.knowledge import as_knowledge
from unobserved.prepare.options import Options, is_file
from unobserved.results.excerpts import row_excerpts
from unobserved.results.findings import Edge, TimeStep
from unobserved.results.graph import GraphResult
from unobserved.results.lags import is_lagged


def check_matrix_method(method: str, mediators: bool) -> None:
    if method == "rlci" or mediators:
        what = "The search for mediators" if mediators else "Method rlci"
        raise InputError(f"{what} reads the shapes of the columns, which a correlation matrix does not show.")


def lags_of_method(method: str, mediators: bool, lags: Any) -> dict[str, int]:
    """Only the default search models lags, and its search for mediators does not."""
    if method == "auto" and not mediators:
        return {}
    if Options(lags=lags).lags not in ("auto", 0):
        what = "The search for mediators" if mediators else f"Method {method}"
        raise InputError(f"{what} knows no lags. Use the default search alone, or lags=0.")
    return {"lags": 0}


def lags_of_experiment(method: str, from_matrix: bool, lags: Any) -> dict[str, int]:
    if method == "rlci" or from_matrix or Options(lags=lags).lags not in ("auto", 0):
        raise InputError("interventions needs the rows of a table, the method auto or pc, and no lags.")
    return {"lags": 0}


def time_step_of(structure: Structure, sample: Sample) -> TimeStep | None:
    timing = sample.timing
    return TimeStep(timing.column, timing.size, timing.unit) if timing and structure.settings.get("lags") else None


def finish(
    result: GraphResult, prepared: Prepared, census: Census | None, from_matrix: bool, controls: Controls
) -> GraphResult:
    """With its estimates, and the knowledge that effects will need. A matrix has no rows to give values for."""
    if not is_lagged(result):
        result = with_estimates(result, prepared.observed().sample, controls, None if prepared.experiment else census)
    if (knowledge := prepared.preparation.settings["knowledge"]) is not None:
        result = replace(result, knowledge=vars(as_knowledge(knowledge)))
    if from_matrix:
        hidden, candidates = (
            tuple(replace(node, values=None, reliability=None) for node in nodes)
            for nodes in (result.hidden, result.candidates)
        )
        result = replace(result, hidden=hidden, candidates=candidates, index=None)
    return replace(result, excerpts=row_excerpts(result, prepared.sample))


def among_exogenous(result: GraphResult) -> GraphResult:
    """With no direction on a link between two columns that nothing causes."""
    exogenous = set((result.knowledge or {}).get("exogenous", ()))

    def undirected(edge: Edge) -> Edge:
        source, target = sorted(edge[:2])
        reason = "Both are exogenous, so they are only correlated: by sampling, or by a cause outside the table."
        forwards = (edge.directed or edge.fitted_forwards is not False) == (source == edge.source)
        edge = edge._replace(fitted_forwards=None if edge.confidence is None else forwards)
        even = None if edge.confidence is None else 0.5
        return edge._replace(
            source=source, target=target, directed=False, direction_stability=None, confidence=even, reason=reason
        )

    return replace(result, edges=tuple(undirected(e) if exogenous.issuperset(e[:2]) else e for e in result.edges))


def source_of(table: Any) -> str | None:
    """The names of the table's files, without their folders."""
    parts = table if isinstance(table, list | tuple) else [table]
    return listing([Path(part).name for part in parts], 3) if all(map(is_file, parts)) else None
