"""The validation boundary: a table as people have it in, a sample that methods can trust out."""

from typing import Any

import numpy as np
import pandas as pd

from unobserved.prepare.prepared import Prepared
from unobserved.results.preparation import Preparation
from unobserved.stats.sample import Sample

__all__ = ["Prepared", "prepare"]


def prepare(table: Any, **options: Any) -> Prepared:
    """Standardize a numeric table."""
    if isinstance(table, np.ndarray):
        table = pd.DataFrame(table, columns=[f"X{k + 1}" for k in range(table.shape[1])])
    frame = table if isinstance(table, pd.DataFrame) else pd.read_csv(table)
    values = np.asfortranarray(frame.to_numpy(float))
    values = (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0)
    names = tuple(map(str, frame.columns))
    preparation = Preparation(frame.shape, frame.shape, dict.fromkeys(names, "continuous"))
    return Prepared(Sample(values), names, frame.index, None, preparation)
