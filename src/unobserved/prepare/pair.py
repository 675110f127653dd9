"""Two variables made ready for a direction method."""

from typing import Any

import numpy as np

from unobserved.prepare import Prepared, prepare


def prepare_pair(x: Any, y: Any, *, group: Any = None, time: Any = None, adjust: Any = None) -> Prepared:
    """The complete rows of x and y as a sample of two columns."""
    values = np.column_stack([x, y]).astype(float)
    return prepare(values[~np.isnan(values).any(axis=1)])
