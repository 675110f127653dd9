"""The rank of a withheld variable in public data: python benchmarks/followup/public_identity.py [DATA_FOLDER]

A withheld column alone would always rank first, so it competes with every measured column that is not a child of
the hidden variable, and with 1000 decoys: measured columns under heavy noise, and shuffled ones. Since the search
may not find it at all, it is also ranked for a given family: its true children or, where those are unknown, the three
columns that correlate with it most.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import unobserved

CASES = {"beeline_vsc": "Nkx22", "tcga_crc_subset": "KRAS", "plankton": "cyclopoids"}


def rivals(data: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    scores = data.rank(pct=True).fillna(0.5).to_numpy()[:, rng.integers(data.shape[1], size=1000)]
    scores[:, :200] += rng.normal(size=(len(data), 200)) * rng.uniform(0.15, 0.9, 200)
    scores[:, 200:] = rng.permuted(scores[:, 200:], axis=0)
    return pd.DataFrame(scores).add_prefix("decoy ").join(data.add_prefix("measured "))


def with_family(result: unobserved.GraphResult, children: list[str]) -> unobserved.GraphResult:
    """The result with a hidden cause of these children in place of the edges among them."""
    document = result.to_dict()
    edges = [edge for edge in document["edges"] if not {edge["source"], edge["target"]} <= set(children)]
    hidden = [{"name": "given", "role": "confounder", "children": children}]
    return result.from_dict(document | {"edges": edges, "hidden": hidden, "hidden_links": [], "candidates": []})


def print_ranks(result: unobserved.GraphResult, data: pd.DataFrame, withheld: pd.Series) -> None:
    table = unobserved.identify(result, data, rivals(data, np.random.default_rng(0)).join(withheld)).table
    for node in result.hidden + result.candidates:
        own = [f"measured {child}" for child in node.children]
        ranking = table[(table.hidden == node.name) & ~table.column.isin(own)].set_index("column")
        place, row = ranking.index.get_loc(withheld.name) + 1, ranking.loc[withheld.name]
        print(f"  {node.name} {node.children}: {place} of {len(ranking)}, explains {row.explained:.2f}, {row.verdict}")


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[3] / "shared" / "data"
    for name, withheld in CASES.items():
        whole = pd.read_csv(next((folder / name).glob("data.csv*")))
        data = whole.drop(columns=withheld)
        result = unobserved.discover(data)
        print(f"{name} without {withheld}: {len(result.hidden)} claimed, {len(result.candidates)} candidates")
        print_ranks(result, data, whole[withheld])
        if (folder / name / "truth.csv").exists():
            truth = pd.read_csv(folder / name / "truth.csv")
            family = sorted(set(truth.effect[truth.cause == withheld]) & set(data))
        else:
            family = sorted(data.corrwith(whole[withheld], method="spearman").abs().nlargest(3).index)
        print_ranks(with_family(result, family), data, whole[withheld])
