"""The default search on simulated systems: python benchmarks/search/simulated.py [TABLES]"""

import sys

import numpy as np

import unobserved

BASE = {"variables": 20, "rows": 3000, "hidden": 3, "children": (2, 5)}
WITH_HIDDEN = {
    "Non-Gaussian noise": {},
    "Gaussian noise": {"noise": "gaussian"},
    "300 rows": {"rows": 300},
    "Half the effects curved, some U-shaped": {"nonlinear": 0.5},
    "Hidden causes with observed parents": {"hidden_parents": True},
    "Hidden causes that drive each other": {"correlated_hidden": True},
    "Shared children": {"shared_children": True},
    "One more cause behind 18 of 20 columns": {"hidden": 1, "children": (18, 18), "degree": 0},
    "Three related factors of three columns, 1000 rows": {
        "variables": 9,
        "rows": 1000,
        "children": (3, 3),
        "degree": 0,
        "correlated_hidden": True,
        "noise": "gaussian",
    },
    "Autocorrelation 0.5, error 0.2, 0.3% outliers": {
        "autocorrelation": 0.5,
        "measurement_error": 0.2,
        "outliers": 0.003,
    },
    "10% of values missing": {"missing": 0.1},
    "200 columns, 150 rows": {"variables": 200, "rows": 150, "hidden": 5, "children": (6, 10), "degree": 1.0},
}
NOTHING_HIDDEN = {
    "Non-Gaussian noise": {},
    "Gaussian noise": {"noise": "gaussian"},
    "Dense: 4 edges a column": {"degree": 4.0},
    "300 rows": {"rows": 300},
    "200,000 rows": {"rows": 200_000, "variables": 10, "measurement_error": 0.2},
    "Half the effects curved, some U-shaped": {"nonlinear": 0.5},
    "Autocorrelation 0.9": {"autocorrelation": 0.9},
    "Measurement error 0.3": {"measurement_error": 0.3},
    "Measurement error 0.6": {"measurement_error": 0.6},
    "1% outliers": {"outliers": 0.01},
    "20% of values missing": {"missing": 0.2},
}


def runs(options, tables):
    for seed in range(tables):
        system = unobserved.simulate.network(seed, **BASE | options)
        yield unobserved.discover(system.data), system


def main(tables, only=""):
    print("| Hidden causes | Confounded pairs: precision | Recall | F1 | Arrows, F1 |\n|---|---|---|---|---|")
    for name, options in WITH_HIDDEN.items():
        if only in name:
            scores = [unobserved.evaluate.compare(*run) for run in runs(options, tables)]
            means = np.mean([(*score.confounded_pairs, score.arrows.f1) for score in scores], axis=0)
            print(f"| {name} | " + " | ".join(f"{mean:.2f}" for mean in means) + " |", flush=True)
    print("\n| Nothing hidden | Tables with a claim | Candidates a table | Arrows, F1 |\n|---|---|---|---|")
    for name, options in NOTHING_HIDDEN.items():
        if only in name:
            rows = [
                (bool(result.hidden), len(result.candidates), unobserved.evaluate.compare(result, system).arrows.f1)
                for result, system in runs(options | {"hidden": 0}, 2 * tables)
            ]
            claims, candidates, arrows = np.mean(rows, axis=0)
            print(f"| {name} | {claims:.0%} | {candidates:.1f} | {arrows:.2f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50, *sys.argv[2:])
