"""Seeded choices of rows."""

import numpy as np

from unobserved.arrays import Ints


def choose_rows(rows: int, most: int, seed: int) -> Ints:
    """The positions of all rows, or of `most` drawn at random, in their order."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
