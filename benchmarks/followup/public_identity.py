"""The rank of a withheld variable in public data: python benchmarks/followup/public_identity.py [DATA_FOLDER]

A withheld column alone would always rank first, so it competes with every measured column that is not a child of
the hidden variable, and with 1000 decoys: measured columns under heavy noise, and shuffled ones.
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


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[3] / "shared" / "data"
    for name, withheld in CASES.items():
        whole = pd.read_csv(next((folder / name).glob("data.csv*")))
        data = whole.drop(columns=withheld)
        result = unobserved.discover(data)
        print(f"{name} without {withheld}: {len(result.hidden)} claimed, {len(result.candidates)} candidates")
        outside = rivals(data, np.random.default_rng(0)).join(whole[withheld])
        table = unobserved.identify(result, data, outside).table
        for node in result.hidden + result.candidates:
            ranking = table[(table.hidden == node.name) & ~table.column.isin([f"measured {c}" for c in node.children])]
            row = ranking.reset_index(drop=True).query("column == @withheld")
            place, explained, verdict = row.index[0] + 1, row.explained.iloc[0], row.verdict.iloc[0]
            print(f"  {node.name} {node.children}: rank {place} of {len(ranking)}, explains {explained:.2f}, {verdict}")
