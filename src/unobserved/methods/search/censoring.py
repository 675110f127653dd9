"""Floors and ceilings.

Values piled at one end of a column's range stand for unknown values beyond it. The pile bends every relation of the
column and distorts the shape of its noise, so each is redrawn from what its neighbours predict, truncated at the
limit (stochastic EM for the model of Tobin 1958, Econometrica 26:24).
"""

import numpy as np

from unobserved.core.arrays import Flags, Floats
from unobserved.stats.gaussian import gaussian_quantile, gaussian_share

Piles = dict[tuple[int, int], Flags]  # the rows at the limit, for a column and its side
_LEAST_PILE = 0.02  # of the rows
_STANDS_OUT = 5.0  # times the count of any other value
_NEIGHBOURS = 6
_ROUNDS = 4
_MOSTLY_LEFT = 0.85  # of a column's variance


def piles(ordered: Floats) -> list[int]:
    """The ends of a sorted column without gaps, -1 for the low and 1 for the high, at which values pile up."""
    counts = np.unique(ordered, return_counts=True)[1]
    least = max(_LEAST_PILE * len(ordered), _STANDS_OUT * counts[1:-1].max(initial=len(ordered) * (len(counts) < 3)))
    return [side for side, count in ((-1, counts[0]), (1, counts[-1])) if least <= count < len(ordered) / 2]


def is_redrawable(adjusted: Floats, recorded: Floats) -> bool:
    """A pile makes an adjustment fall short. After a large one, redrawn values would share that shortfall."""
    seen = ~np.isnan(adjusted)
    return bool(np.corrcoef(adjusted[seen], recorded[seen])[0, 1] ** 2 > _MOSTLY_LEFT)


def redraw(values: Floats, piled: Piles) -> None:
    """Replace the piled values of standardized `values`, shape (columns, rows), in place."""
    limits = {key: values[key[0], rows] for key, rows in piled.items()}  # each row's own, after an adjustment
    ends = sorted({column for column, _ in piled})
    filled, rng = np.nan_to_num(values), np.random.default_rng(0)
    strength = np.abs(filled[ends] @ filled.T).round(6)
    near = dict(zip(ends, np.argsort(-strength, axis=1, kind="stable")[:, 1 : _NEIGHBOURS + 1], strict=True))
    for _ in range(_ROUNDS):
        for (column, side), rows in piled.items():
            design = np.column_stack([np.ones(values.shape[1]), filled[near[column]].T])
            seen = ~np.isnan(values[column])
            fitted = design @ np.linalg.lstsq(design[seen], filled[column, seen])[0]
            spread = max(float((filled[column] - fitted)[seen].std()), 1e-6)
            beyond = gaussian_share(side * (fitted[rows] - limits[column, side]) / spread)
            drawn = side * fitted[rows] - spread * gaussian_quantile(beyond * rng.random(len(beyond)))
            values[column, rows] = filled[column, rows] = side * np.maximum(drawn, side * limits[column, side])
