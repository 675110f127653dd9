"""What the runner needs to know about a method."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

Answer = dict[str, Any]  # plain JSON; {"stopped": reason} for a fit that gave none


@dataclass(frozen=True)
class Method:
    name: str  # for the cache and for --redo
    label: str  # for the page
    module: str  # imported before the clock starts
    fit: Callable[[pd.DataFrame], Answer]
    slow: bool = False

    @property
    def ours(self) -> bool:
        return self.module == "unobserved"
