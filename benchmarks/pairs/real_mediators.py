"""The two real cases of the CANM paper: is the direction right, and is the recovered mediator the column left out?

python benchmarks/pairs/real_mediators.py FOLDER, which holds electricity/data.csv and stock/data.csv
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import unobserved
from unobserved.methods.pair.splines import Spline, spread_points

CASES = {"electricity": ("hour", "temperature", "load"), "stock": ("hutchison", "cheung_kong", "sun_hung_kai")}


def unexplained(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return values - basis @ np.linalg.lstsq(basis, values)[0]


def size(first: np.ndarray, second: np.ndarray) -> float:
    return abs(np.corrcoef(first, second)[0, 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    for case, columns in CASES.items():
        x, left_out, y = pd.read_csv(arguments.data / case / "data.csv")[list(columns)].to_numpy(float).T
        line = np.column_stack([np.ones(len(x)), x, y])
        first, second = (Spline(spread_points(np.sort(values), 6)).basis(values) for values in (x, y))
        surface = (first[:, :, None] * second[:, None]).reshape(len(x), -1)
        ceilings = [size(left_out, left_out - unexplained(left_out, basis)) for basis in (line, surface)]
        print(f"{case}: with x {size(x, left_out):.2f}, with y {size(y, left_out):.2f};", end=" ")
        print("with the best linear and smooth functions of both {:.2f}, {:.2f}".format(*ceilings))
        for method in ("canm", "cascade", "auto"):
            answers = [unobserved.direction(x, y, method, seed) for seed in range(arguments.seeds)]
            verdicts = dict(Counter(answer.verdict for answer in answers))
            right = sum(answer.score > 0 for answer in answers)
            scores, claims = [answer.score for answer in answers], sum(answer.mediators > 0 for answer in answers)
            print(f"  {method}: {verdicts}, {right} right, {np.median(scores):+.3f}, {claims} claims")
            # The first latent variable of the true direction, chosen without a look at the column left out.
            recovered = [answer.forward.latent[:, 0] for answer in answers if answer.forward.latent is not None]
            for label, basis in (("plain", line[:, :1]), ("given a line", line), ("given a surface", surface)):
                if sizes := [size(unexplained(own, basis), unexplained(left_out, basis)) for own in recovered]:
                    print(
                        f"    {label}: {np.median(sizes):.2f} ({min(sizes):.2f} to {max(sizes):.2f}), {len(sizes)} runs"
                    )


if __name__ == "__main__":
    main()
