"""How kernels are compiled."""

import logging
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core import event


class _FirstCompilation(event.Listener):
    """Says once why a first run waits. Logging shows a warning on standard error unless it is set up otherwise."""

    told = False
    outlook = "This happens once; later runs start at once."

    def on_start(self, compilation: event.Event) -> None:
        if not self.told and compilation.data["dispatcher"].py_func in _OURS:
            self.told = True
            logging.getLogger("unobserved").warning("Compiling kernels for this machine. %s", self.outlook)

    def on_end(self, _: event.Event) -> None:
        pass


_OURS: set[Callable] = set()
_NOTICE = _FirstCompilation()
event.register("numba:compile", _NOTICE)


def kernel[Function: Callable](function: Function) -> Function:
    """Compile on first use, cache on disk, and release the interpreter lock so that threads overlap."""
    return _compile(function)


def reducing_kernel[Function: Callable](function: Function) -> Function:
    """A kernel whose sums may be reordered, which lets long loops use vector instructions. NaN keeps its meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "arcp"})


def leaf_kernel[Function: Callable](function: Function) -> Function:
    """A kernel that allocates nothing. It then need not count references, which costs more than a short loop."""
    return _compile(function, _nrt=False, forceinline=True, fastmath={"contract"})


def _compile[Function: Callable](function: Function, **options: Any) -> Function:
    _OURS.add(function)
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    try:
        if dispatcher is not function:  # as it is under NUMBA_DISABLE_JIT
            dispatcher.enable_caching()
    except RuntimeError:  # neither the package's folder nor the user's cache can be written to
        _NOTICE.outlook = "To keep them for later runs, set NUMBA_CACHE_DIR to a folder that you can write to."
    return cast(Function, dispatcher)
