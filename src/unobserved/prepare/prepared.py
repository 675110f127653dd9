"""A table that has passed the validation boundary."""

from dataclasses import dataclass

import pandas as pd

from unobserved.methods.controls import Constraints
from unobserved.results.preparation import Preparation
from unobserved.stats.sample import Sample


@dataclass(frozen=True)
class Prepared:
    sample: Sample  # its values are stored column by column (Fortran order)
    names: tuple[str, ...]
    index: pd.Index  # the input's label for each row of the sample
    constraints: Constraints | None
    preparation: Preparation
