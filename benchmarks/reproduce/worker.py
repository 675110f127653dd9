"""Run a method's fits in a process of their own, under caps on CPU time and memory."""

import multiprocessing
import os
import resource
import signal
import sys
import warnings
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from multiprocessing.connection import Connection

import pandas as pd

from .method import Answer, Method

MEMORY_GIB = 6  # for a baseline; JAX reserves more address space than it uses, so ours cannot be held to it
OUR_CAP = 300  # CPU seconds; our first fit also compiles
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")


class Worker:
    """The process starts at the first fit, serves the later ones, and is replaced when a cap ends it."""

    def __init__(self, method: Method, cap: float) -> None:
        if not find_spec(package := method.module.partition(".")[0]):
            raise ModuleNotFoundError(name=package)
        self.method, self.cap = method, OUR_CAP if method.ours else cap
        self.process: multiprocessing.context.SpawnProcess | None = None

    def finished(self, tables: Iterable[pd.DataFrame]) -> list[Answer]:
        """The answers that came within the caps."""
        return list(filter(None, map(self.fit, tables)))

    def fit(self, *arguments: object) -> Answer:
        if self.process is None:
            os.environ.update(dict.fromkeys(_ONE_THREAD, "1"))
            context = multiprocessing.get_context("spawn")
            self.pipe, far_end = context.Pipe()
            self.process = context.Process(target=_serve, args=(far_end, self.method, self.cap))
            self.process.start()
            far_end.close()
        process = self.process
        try:
            self.pipe.send(arguments)
            return self.pipe.recv()
        except EOFError, ConnectionError:
            process.join()
            self.close()
        if process.exitcode != -signal.SIGPROF:
            raise ChildProcessError(f"{self.method.label} ended with status {process.exitcode}.")
        return {}

    def close(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.join()
            self.pipe.close()
            self.process = None


def _serve(pipe: Connection, method: Method, cap: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    import_module(method.module)
    if not method.ours:
        warnings.simplefilter("ignore")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_GIB << 30, MEMORY_GIB << 30))
    while True:
        try:
            arguments = pipe.recv()
        except EOFError:
            return
        # SIGPROF's default action ends the process, even inside compiled code.
        signal.setitimer(signal.ITIMER_PROF, cap)
        try:
            answer = method.fit(*arguments)
        except MemoryError:
            answer = {}
        signal.setitimer(signal.ITIMER_PROF, 0)
        pipe.send(answer)
