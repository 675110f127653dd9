"""What commands print: results on standard output, everything else on standard error."""

import json
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unobserved.core.errors import InputError

if TYPE_CHECKING:
    from unobserved.core.controls import Progress

_QUIET_SECONDS = 1.0  # a run this short shows no progress
_LOG_SECONDS = 5.0  # between lines of progress where standard error is not a terminal


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def check_targets(paths: Sequence[Path] | None, kind: str, inputs: Sequence[Any] = ()) -> None:
    """Refuse, before the work, a file that could not be written or that would replace one of the inputs."""
    from unobserved.export import check_target

    for path in paths or ():
        check_target(path, kind, inputs)


def deliver(result: Any, as_json: bool, paths: Sequence[Path] | None, **summary: Any) -> None:
    """Print a result, then write its files: one that fails does not cost the user the answer."""
    try:
        print(json.dumps(result.to_dict()) if as_json else result.summary(**summary), flush=True)
    finally:  # a closed pipe does not cost the files either
        write_each(paths or (), lambda path: result.save(path))


def write_each(paths: Sequence[Path], save: Callable[[Path], None]) -> None:
    """Write every file that can be written, and only then report those that could not."""
    failures: list[Exception] = []
    for path in paths:
        try:
            with show_progress("Writing a file"):
                save(path)
        except Exception as failure:
            failures.append(failure)
        else:
            note(f"Wrote {path}")
    if faults := [failure for failure in failures if not isinstance(failure, InputError)]:
        raise faults[0]
    if failures:
        raise InputError(" ".join(dict.fromkeys(map(str, failures))))


def show_progress(stage: str = "Preparing the table") -> AbstractContextManager[Progress]:
    """A progress callback for the block. A long one shows that it is alive, even if it never calls back."""
    return _bar(stage) if sys.stderr.isatty() else _log(stage)


@contextmanager
def _bar(first: str) -> Iterator[Progress]:
    from rich.console import Console
    from rich.progress import Progress as Bar

    bar = Bar(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(first, total=None, visible=False)

    def update(stage: str, done: int, total: int) -> None:
        if (shown := bar.tasks[0]).description != stage:
            bar.reset(task, visible=shown.visible)  # or the time left would be that of the last stage
        bar.update(task, description=stage, completed=done, total=total)

    with bar, _every(_QUIET_SECONDS, lambda: bar.update(task, visible=True)):
        yield update


@contextmanager
def _log(latest: str) -> Iterator[Progress]:
    start = time.monotonic()

    def update(stage: str, done: int, total: int) -> None:
        nonlocal latest
        latest = f"{stage}: {done:,} of {total:,}"

    with _every(_LOG_SECONDS, lambda: note(f"{latest} ({time.monotonic() - start:.0f} s)")):
        yield update


@contextmanager
def _every(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    finished = threading.Event()

    def repeat() -> None:
        while not finished.wait(seconds):
            action()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
