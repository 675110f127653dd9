"""The tables of the RLCI paper's experiments."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from .data import read

_PLANKTON = ["rotifers", "calanoids", "picophytoplankton", "nanophytoplankton", "cyclopoids"]


@dataclass(frozen=True)
class GraphCase:
    name: str
    tables: list[pd.DataFrame]  # one a draw, with nothing hidden
    hide: tuple[str, ...]
    truth: pd.DataFrame | None = None
    reported: tuple[str, ...] = ()  # where there is no truth: the children that the paper reports

    @property
    def masked(self) -> list[pd.DataFrame]:
        return [table.drop(columns=list(self.hide)) for table in self.tables]


def graph_cases(folder: Path, draws: int) -> list[GraphCase]:
    cases = []
    for name, source, hide in (
        ("sim1", "netsim_sim1", ("X1",)),
        ("sim6", "netsim_sim6", ("X1", "X6")),
        ("DREAM4", "dream4_size10_1", ("G1",)),
        ("VSC", "beeline_vsc", ("Nkx22",)),
    ):
        table, truth = read(folder, source), read(folder, source, "truth")
        cases.append(GraphCase(name, [_shuffled(table)], hide, truth))
        if source.startswith("netsim"):
            samples = [_shuffled(table.sample(1000, random_state=seed), seed) for seed in range(draws)]
            cases.append(GraphCase(f"{name}, 1000 rows", samples, hide, truth))

    plankton = _shuffled(read(folder, "plankton")[_PLANKTON].dropna())
    cases.append(GraphCase("Plankton", [plankton], ("cyclopoids",), reported=tuple(_PLANKTON[:3])))
    counts, samples = read(folder, "tcga_crc_subset"), read(folder, "tcga_crc_subset", "samples")
    expression = _shuffled(np.log2(1 + 1e6 * counts.div(samples.library_size, axis=0)))
    cases.append(GraphCase("Colorectal", [expression], ("KRAS",), reported=("PIK3CD", "RALGDS", "BRAF", "PIK3R1")))
    return cases


def _shuffled(table: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """NetSim's columns come in causal order, which would help any method that breaks ties by position."""
    return table.sample(frac=1, axis=1, random_state=seed).reset_index(drop=True)
