"""How work is spread over the cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from threading import Lock

from threadpoolctl import ThreadpoolController

_LIMITING = Lock()


def map_threads[Item, Outcome](
    function: Callable[[Item], Outcome], items: Iterable[Item], workers: int
) -> list[Outcome]:
    """`function` over `items`, in order. Ctrl-C cancels the items that have not started."""
    if workers == 1:
        return list(map(function, items))
    jobs = [(item, _helpers(workers - 1, os.getpid()).submit(function, item)) for item in items]
    try:
        # The caller works too, from the other end, on whatever no helper has begun.
        own = {k: function(item) for k, (item, future) in reversed(list(enumerate(jobs))) if future.cancel()}
        return [own[k] if k in own else future.result() for k, (_, future) in enumerate(jobs)]
    finally:
        for _, future in jobs:
            future.cancel()


@cache
def _helpers(count: int, process: int) -> ThreadPoolExecutor:
    """Kept, since starting a thread takes as long as a short kernel. A forked process needs its own."""
    return ThreadPoolExecutor(count)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Leave the cores to `map_threads`. BLAS's threads spin between its many small products, and slow all else."""
    with ExitStack() as stack:
        if _LIMITING.acquire(blocking=False):  # a call that overlaps this one would take the limit for the original
            stack.callback(_LIMITING.release)
            stack.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    import_module("scipy.linalg.lapack")  # it has a BLAS of its own, which must be loaded to be found
    return ThreadpoolController()
