"""How kernels are compiled and spread over threads."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable)
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the interpreter lock so that threads overlap."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def reducing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, which lets long loops use vector instructions. NaN keeps its meaning."""
    flags = {"reassoc", "contract", "arcp"}
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=flags)(function))


def map_threads(function: Callable[[Item], Outcome], items: Iterable[Item], workers: int) -> list[Outcome]:
    """`function` over `items`, in order. Ctrl-C cancels the items that have not started."""
    if workers == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, items))
