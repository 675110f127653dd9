"""The running record that becomes a `Preparation`."""

from dataclasses import dataclass, field


@dataclass
class Ledger:
    steps: list[str]
    roles: dict[str, str] = field(default_factory=dict)  # of the columns that are not variables
    left_out: dict[str, str] = field(default_factory=dict)
    shares: set[str] = field(default_factory=set)  # the columns that add up to a fixed total
