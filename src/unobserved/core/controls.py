"""What steers a method besides its data and its own thresholds."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from unobserved.core.arrays import Flags, Ints

Progress = Callable[[str, int, int], None]  # stage, steps done, steps in all


def silent(stage: str, done: int, total: int) -> None:
    """Report no progress."""


@dataclass(frozen=True)
class Constraints:
    """Prior knowledge as (columns, columns) matrices, free of contradictions."""

    forbidden: Flags  # [i, j]: no arrow i -> j, though j -> i may exist; tiers end up here
    unlinked: Flags  # symmetric: no edge either way
    required: Flags  # [i, j]: the arrow i -> j is in the graph
    randomized: tuple[int, ...] = ()  # the columns that have no hidden parent either

    def among(self, columns: Ints) -> Constraints:
        """For these columns, in this order."""
        forbidden, unlinked, required = (
            own[columns][:, columns] for own in (self.forbidden, self.unlinked, self.required)
        )
        randomized = tuple(place for place, column in enumerate(columns.tolist()) if column in self.randomized)
        return Constraints(forbidden, unlinked, required, randomized)


@dataclass(frozen=True)
class Controls:
    seed: int = 0
    workers: int = 1
    constraints: Constraints | None = None
    progress: Progress = silent
    deadline: float = math.inf  # on the clock of time.monotonic

    def out_of_time(self) -> bool:
        return time.monotonic() > self.deadline


UNSTEERED = Controls()
