"""How large a run is, and where it writes."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
USUAL_DEPTH, USUAL_ROWS = 3, 3000  # the CANM paper's defaults


@dataclass(frozen=True)
class Plan:
    cache: Path
    page: Path
    cap: float  # CPU seconds for one fit of a baseline
    draws: int  # samples of 1000 rows from each NetSim table
    pairs: int  # at each point of a curve
    slow_pairs: int  # the same for slow methods, which get the first of those pairs
    depths: tuple[int, ...]
    rows: tuple[int, ...]


FULL = Plan(
    cache=ROOT / "build/reproduce/results.sqlite",
    page=ROOT / "docs/reproduction.md",
    cap=20,
    draws=5,
    pairs=40,
    slow_pairs=20,
    depths=(0, 1, 2, 3, 4, 5),
    rows=(250, 500, 1000, 3000, 6000),
)
QUICK = Plan(
    cache=ROOT / "build/reproduce/quick/results.sqlite",
    page=ROOT / "build/reproduce/quick/reproduction.md",
    cap=2,
    draws=1,
    pairs=2,
    slow_pairs=1,
    depths=(0, 3),
    rows=(250, 1000),
)
