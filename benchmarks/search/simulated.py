"""The default search on simulated systems: python benchmarks/search/simulated.py [TABLES]"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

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
    "One cause behind 18 of 20 columns": {"hidden": 1, "children": (18, 18), "degree": 0},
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


def with_linked_siblings(seed, **options):
    """One child of each hidden cause also drives another."""
    system = unobserved.simulate.network(seed, **options | {"degree": 0, "children": (4, 6)})
    links = tuple(tuple(sorted(children)[:2]) for children in system.hidden.values())
    data = system.data.assign(**{effect: system.data[effect] + 0.5 * system.data[cause] for cause, effect in links})
    return replace(system, data=data, arrows=system.arrows + links)


def with_feedback(seed, **options):
    """The equilibrium of a network in which three of the edges run both ways."""
    noise = unobserved.simulate.network(seed, **options | {"degree": 0})
    rng, size = np.random.default_rng(seed), noise.data.shape[1]
    linked = np.triu(rng.random((size, size)) < 2 / size, 1)
    causes, effects = rng.permutation(np.argwhere(linked))[:3].T
    linked[effects, causes] = True
    weights = linked * rng.uniform(0.3, 0.6, linked.shape) * rng.choice([-1, 1], linked.shape)
    data = (noise.data @ np.linalg.inv(np.eye(size) - weights)).set_axis(noise.data.columns, axis=1)
    return replace(noise, data=data, arrows=tuple(map(tuple, data.columns.to_numpy()[np.argwhere(linked)])))


def recorded(record, site_effect=0.0):
    """The maker of networks whose standardized columns pass through `record`, after a shift for each of 8 sites."""

    def make(seed, **options):
        system, rng = unobserved.simulate.network(seed, **options), np.random.default_rng([seed, 2])
        data, site = (system.data - system.data.mean()) / system.data.std(), rng.integers(8, size=len(system.data))
        data += rng.normal(0, site_effect, (8, data.shape[1]))[site]
        data[:] = record(data / data.std(), rng)
        return replace(system, data=data.assign(site=site) if site_effect else data)

    return {"make": make, "variables": 12, "rows": 2000}


def yes_or_no(share):
    def record(data, rng):
        cut = data.iloc[:, ::3]
        return data.assign(**(cut > cut.quantile(1 - share)).astype(float))

    return record


def counts(data, rng):
    return rng.poisson(np.exp(rng.uniform(0, 3.5, data.shape[1]) + 0.6 * data.clip(-5, 5)))


RECORDED = {
    "A third of the columns yes/no, at 8 sites": recorded(yes_or_no(0.5), 0.4),
    "A third of the columns yes/no, with 5% yes": recorded(yes_or_no(0.05)),
    "Ceilings, at 8 sites": recorded(lambda data, rng: data.clip(upper=1.3), 0.4),
    "Poisson counts with means of 1 to 40": recorded(counts),
    "Poisson counts, at 8 sites": recorded(counts, 0.4),
}


def runs(options, tables):
    options = BASE | options
    make = options.pop("make", unobserved.simulate.network)
    for seed in range(tables):
        system = make(seed, **options)
        yield unobserved.discover(system.data, group="site" if "site" in system.data else None), system


def mediator_rates(tables):
    """How often a mediator is claimed between x and y, which has a second, measured cause."""
    for depth in (1, 0):
        claims = 0
        for seed in range(tables):
            x, y = unobserved.simulate.cascade(seed, depth=depth)[:2]
            other = np.random.default_rng([seed, 1]).normal(size=len(x))
            result = unobserved.discover(pd.DataFrame({"x": x, "y": y + 0.3 * other, "z": other}), mediators=True)
            ends = [(node.parents, node.children) for node in result.hidden]
            claims += np.array([(("x",), ("y",)) in ends, any(pair != (("x",), ("y",)) for pair in ends)])
        print(f"{depth} mediator: claimed in {claims[0] / tables:.0%}, anything else in {claims[1] / tables:.0%}")


def main(tables, only=""):
    with_hidden = WITH_HIDDEN | {"Two children also linked directly": {"make": with_linked_siblings}}
    with_hidden |= {name: options | {"hidden": 2} for name, options in RECORDED.items()}
    nothing_hidden = NOTHING_HIDDEN | {"Three two-way links": {"make": with_feedback}} | RECORDED
    print("| Hidden causes | Confounded pairs: precision | Recall | F1 | Links, F1 |\n|---|---|---|---|---|")
    for name, options in with_hidden.items():
        if only in name:
            scores = [unobserved.evaluate.compare(*run) for run in runs(options, tables)]
            means = np.mean([(*score.confounded_pairs, score.adjacencies.f1) for score in scores], axis=0)
            print(f"| {name} | " + " | ".join(f"{mean:.2f}" for mean in means) + " |", flush=True)
    print("\n| Nothing hidden | Tables with a claim | Candidates a table | Links, F1 |\n|---|---|---|---|")
    for name, options in nothing_hidden.items():
        if only in name:
            rows = [
                (
                    bool(result.hidden),
                    len(result.candidates),
                    unobserved.evaluate.compare(result, system).adjacencies.f1,
                )
                for result, system in runs(options | {"hidden": 0}, 2 * tables)
            ]
            claims, candidates, links = np.mean(rows, axis=0)
            print(f"| {name} | {claims:.0%} | {candidates:.1f} | {links:.2f} |", flush=True)
    if only in "mediators":
        mediator_rates(tables)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30, *sys.argv[2:])
