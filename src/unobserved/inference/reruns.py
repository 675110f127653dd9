"""Running a method many times over, within a time limit, on a cluster or on as many cores as pay off."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

from joblib import Parallel, delayed

from unobserved.core.cluster import on_cluster
from unobserved.core.controls import Controls, silent
from unobserved.core.threads import one_blas_thread

_SECONDS_FOR_PROCESSES = 5.0  # starting them and loading the kernels takes about 2


def run_all[Job, Outcome](
    function: Callable[[Job, Controls], Outcome | None],
    jobs: Sequence[Job],
    stage: str,
    controls: Controls,
    client: Any,
) -> Iterator[Outcome]:
    """The outcomes of the jobs that finish in time, in order. `function` gives None for one that was cut short."""
    wall_deadline = time.time() + controls.deadline - time.monotonic()  # the monotonic clock is one machine's own
    run = partial(_if_in_time, function, replace(controls, workers=1, progress=silent), wall_deadline)
    started = takewhile(lambda _: not controls.out_of_time(), jobs)
    controls.progress(stage, 0, len(jobs))
    outcomes = (
        _here(run, started, len(jobs), controls.workers) if client is None else on_cluster(client, run, [*started])
    )
    for done, outcome in enumerate((outcome for outcome in outcomes if outcome is not None), 1):
        controls.progress(stage, done, len(jobs))
        yield outcome


@one_blas_thread()  # in another process too
def _if_in_time[Job, Outcome](
    function: Callable[[Job, Controls], Outcome | None], controls: Controls, wall_deadline: float, job: Job
) -> Outcome | None:
    controls = replace(controls, deadline=time.monotonic() + wall_deadline - time.time())
    return None if controls.out_of_time() else function(job, controls)


def _here[Job, Outcome](
    function: Callable[[Job], Outcome], jobs: Iterable[Job], count: int, workers: int
) -> Iterator[Outcome]:
    """Through joblib, so that `joblib.parallel_config` can name another backend.

    Threads start at once, but take turns at the Python between the kernels. The first job's time shows whether the
    rest are worth processes.
    """
    jobs = iter(jobs)
    for first in jobs:
        start = time.monotonic()
        yield function(first)
        slow = (time.monotonic() - start) * (count - 1) > _SECONDS_FOR_PROCESSES
        pool = Parallel(n_jobs=workers, prefer="processes" if slow else "threads", return_as="generator")
        yield from pool(map(delayed(function), jobs))
