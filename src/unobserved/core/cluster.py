"""Where jobs that do not depend on each other run: on this machine's threads, or on a Dask cluster."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

from unobserved.core.controls import Progress, silent
from unobserved.core.errors import InputError

_MOST_THREADS = 8  # each holds a chunk of the table, and more would only wait for the disk
_CONNECT_SECONDS = 10


def count_workers(n_jobs: int | None) -> int:
    """All cores for None or -1, all but one for -2, and so on."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs is a number of cores, or -1 for all, not {n_jobs!r}.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return cores if n_jobs is None else int(n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs))


@contextmanager
def connect(client: Any) -> Iterator[Any]:
    """None, the user's own Dask client, or a client of the scheduler at an address, which is closed afterwards."""
    if client is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask: pip install 'unobserved[dask]'") from None
    if isinstance(client, Client):
        if client.status == "closed":
            raise InputError("The Dask client is closed.")
        yield client
        return
    if not isinstance(client, str) or not client:
        raise InputError(f"client is a Dask client or the address of a scheduler, not {client!r:.60}.")
    try:
        own = Client(client, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {client}: {error}") from None
    with own:
        yield own


def on_threads[Job, Outcome](
    function: Callable[[Job], Outcome], jobs: Iterable[Job], threads: int
) -> Iterator[Outcome]:
    """The outcomes in order. After an error or Ctrl-C, no more jobs start and none is waited for."""
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(function, jobs)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def on_cluster[Job, Outcome](client: Any, function: Callable[[Job], Outcome], jobs: Sequence[Job]) -> Iterator[Outcome]:
    """The outcomes in order. The function, with the data bound to it, travels to each worker once."""
    with warnings.catch_warnings():
        # Dask would have large data scattered, but that is lost with a worker. The scheduler can redo a task.
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(partial(_itself, function), pure=False)
        futures = [client.submit(partial(_apply, job), shared, pure=False) for job in jobs]
    return _in_order(client, futures)


def _itself(function: Callable[..., Any]) -> Callable[..., Any]:
    return function


def _apply[Job, Outcome](job: Job, function: Callable[[Job], Outcome]) -> Outcome:
    return function(job)


def _in_order(client: Any, futures: list[Any]) -> Iterator[Any]:
    futures.reverse()
    try:
        while futures:
            yield futures.pop().result()
    finally:  # after an error or Ctrl-C, the cluster is not left busy
        client.cancel(futures)


@dataclass(frozen=True)
class Readers:
    """Those who work through the parts of a long table."""

    threads: int = 1
    client: Any = None
    progress: Progress = silent

    def map[Job, Outcome](self, function: Callable[[Job], Outcome], jobs: Sequence[Job]) -> Iterator[Outcome]:
        if self.client is not None:
            return on_cluster(self.client, function, jobs)
        return on_threads(function, jobs, min(self.threads, _MOST_THREADS))

    def compute(self, tasks: list[Any]) -> Iterator[Any]:
        """The values of Dask's delayed objects, in order."""
        if self.client is not None:
            return _in_order(self.client, self.client.compute(tasks))
        import dask

        return iter(dask.compute(*tasks))
