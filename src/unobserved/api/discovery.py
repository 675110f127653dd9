"""From a table to a causal graph."""

import time as clock
from collections.abc import Callable
from dataclasses import replace
from inspect import signature
from typing import Any

from unobserved.api.finishing import (
    among_exogenous,
    check_matrix_method,
    finish,
    lags_of_experiment,
    lags_of_method,
    source_of,
    time_step_of,
)
from unobserved.core.arguments import check_callback, check_flag, seconds_allowed, whole_number
from unobserved.core.cluster import Readers, connect, count_workers
from unobserved.core.controls import Controls, Progress, silent
from unobserved.core.errors import InputError
from unobserved.core.interrupts import interruptible
from unobserved.core.preparation import Preparation
from unobserved.core.threads import one_blas_thread
from unobserved.core.wording import CAUTION, unknown
from unobserved.inference.category_links import with_categories
from unobserved.inference.conditions import without_conditions
from unobserved.inference.tracking import set_aside_trackers
from unobserved.methods.registry import graph_method
from unobserved.prepare import prepare
from unobserved.prepare.options import OPTION_NAMES
from unobserved.results.graph import GraphResult
from unobserved.results.labelling import label


def discover(
    table: Any,
    method: str = "auto",
    seed: int = 0,
    *,
    group: Any = None,
    time: Any = None,
    adjust: Any = None,
    exclude: Any = None,
    transpose: bool | None = None,
    knowledge: Any = None,
    bootstrap: int = 0,
    mediators: bool = False,
    n_jobs: int | None = None,
    client: Any = None,
    time_limit: float | None = None,
    progress: Progress | None = None,
    announce: Callable[[Preparation], None] | None = None,
    **options: Any,
) -> GraphResult:
    """Find the causal graph of a table, with the variables that nobody measured.

    Parameters
    ----------
    table : data frame, array of shape (rows, columns), path, or a list of those
        One sample a row. The tables in a list are groups. A long Parquet table or Dask frame is streamed.
    method : {"auto", "rlci", "pc"}
    seed : int
    group, time, adjust, exclude, transpose
        See `inspect`.
    knowledge : Knowledge, dict or path to a TOML file, optional
        Tiers, required edges, forbidden directions and forbidden links.
    exogenous, outcomes, randomized, interventions
        See `inspect`.
    bootstrap : int
        The number of resamples from which to measure the stability of each finding.
    mediators : bool
        Also examine the edges for hidden mediators. For the method "auto".
    n_jobs : int, optional
        Cores to use; all by default. The result does not depend on it.
    client : dask.distributed.Client or the address of a scheduler, optional
        Stream a long table, and run the resamples, on this cluster. The result is the same.
    time_limit : float, optional
        Seconds after which the search stops with what it has, marked as partial.
    progress : callable, optional
        Called with the name of a stage, its steps done and its steps in all.
    announce : callable, optional
        Called with the `Preparation` before the search starts.
    **options
        The other keywords of `inspect`, and the method's thresholds, such as `alpha` for "pc" and "rlci".

    Returns
    -------
    GraphResult
        A hidden cause that only follows an ignored column, row order, the row totals of counts or the fixed total of
        shares is among its `candidates`, with `tracks` set, and not in `hidden`.

    Raises
    ------
    InputError
        If the table or a setting cannot be used. The message names the cause.
    """
    deadline = clock.monotonic() + seconds_allowed(time_limit)
    fit = graph_method(method)
    thresholds = {name: options.pop(name) for name in sorted(options.keys() - OPTION_NAMES)}
    check_flag("mediators", mediators)
    thresholds |= {"mediators": True} if mediators else {}
    _check_thresholds(fit, method, thresholds)
    seed, bootstrap = whole_number("seed", seed), _resamples(bootstrap)
    check_callback("progress", progress)
    check_callback("announce", announce)
    if isinstance(n_jobs, bool):
        raise InputError(f"n_jobs is a number of cores, or -1 for all, not {n_jobs}.")
    workers = count_workers(n_jobs)
    if from_matrix := options.get("observations") is not None:
        check_matrix_method(method, mediators)
    cautions: tuple[str, ...] = ()
    if options.get("interventions") is not None:
        if time is not None and options.get("lags", "auto") == "auto":
            cautions = (f"{CAUTION}With interventions, no lags are looked for: effects that take time can be missed.",)
        options |= lags_of_experiment(method, from_matrix, options.get("lags", "auto"))
    options |= lags_of_method(method, mediators, options.get("lags", "auto"))

    roles = {"group": group, "time": time, "adjust": adjust, "exclude": exclude}
    progress = progress or silent
    with interruptible(), one_blas_thread(), connect(client) as cluster:
        prepared = prepare(
            table,
            method,
            Readers(workers, cluster, progress),
            transpose=transpose,
            knowledge=knowledge,
            **roles,
            **options,
        )
        if announce:
            announce(prepared.preparation)
        sample, constraints, names = prepared.sample, prepared.constraints, prepared.names
        if experiment := prepared.experiment:
            sample, constraints, names = experiment.join(sample, constraints, names)
        controls = Controls(seed, workers, constraints, progress, deadline)
        structure = fit(sample, controls, **thresholds)
        result = label(
            structure,
            names,
            index=prepared.index,
            preparation=prepared.preparation,
            method=method,
            seed=seed,
            time_step=time_step_of(structure, sample),
        )
        if experiment:
            result = without_conditions(result, experiment, sample)
        result = set_aside_trackers(replace(result, notes=cautions + prepared.notes + result.notes), prepared)
        result = finish(result, prepared, structure.census, from_matrix, controls)
        if bootstrap:
            from unobserved.inference.stability import with_stability

            result = with_stability(
                replace(result, variables=names), sample, method, controls, thresholds, bootstrap, cluster
            )
            result = replace(result, variables=prepared.names)
    return replace(among_exogenous(with_categories(result, prepared)), source=source_of(table))


def _resamples(bootstrap: Any) -> int:
    if bootstrap is None or bootstrap is False:
        return 0
    if whole_number("bootstrap", bootstrap) == 1:
        raise InputError("bootstrap is the number of resamples, such as 100. One cannot measure a stability.")
    return int(bootstrap)


def _check_thresholds(fit: Callable[..., Any], method: str, thresholds: dict[str, Any]) -> None:
    accepted = list(signature(fit).parameters)[2:]
    for name in thresholds.keys() - accepted:
        if takers := [other for other in ("auto", "rlci", "pc") if name in signature(graph_method(other)).parameters]:
            raise InputError(f"{name} is a setting of method {' and '.join(takers)}, not of {method}.")
        raise unknown("option", name, sorted({*accepted, *OPTION_NAMES, *signature(discover).parameters}))
