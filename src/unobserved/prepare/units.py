"""The way back from standardized values to a table's own units."""

from typing import NamedTuple

import numpy as np

from unobserved.core.arrays import Floats


class Unit(NamedTuple):
    """A variable's values in the sample are (transformed(column) - mean) / scale.

    Where a design was regressed out, its fit is subtracted with the mean, and row weights multiply what is left.
    A row's total or depth, where that was undone, is subtracted too. None of this changes a slope, so one between
    standardized variables times `effect.scale / cause.scale` is the slope between the transformed columns.
    """

    mean: float
    scale: float
    transform: str = "none"  # or "log", of the column plus `shift`, or "log1p"
    shift: float = 0.0

    def transformed(self, column: Floats) -> Floats:
        if self.transform == "none":
            return column
        return np.log1p(column) if self.transform == "log1p" else np.log(column + self.shift)


def units_of(names: list[str], means: Floats, spreads: Floats) -> dict[str, Unit]:
    return dict(zip(names, map(Unit, means.tolist(), spreads.tolist(), strict=True), strict=True))


def shrunk(units: dict[str, Unit], names: list[str], spreads: Floats) -> dict[str, Unit]:
    """The units once the standardized values, left with these `spreads`, have been standardized again."""
    return {
        name: units[name]._replace(scale=units[name].scale * spread)
        for name, spread in zip(names, spreads.tolist(), strict=True)
    }
