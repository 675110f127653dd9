"""How often the true cause ranks first among 1000 decoys: python benchmarks/followup/identity.py [SYSTEMS]"""

import sys

import numpy as np
import pandas as pd
from common import CONDITIONS, SHAPE, same_family

import unobserved
from unobserved.simulate.networks import System


def decoys(system: System, rng: np.random.Generator) -> pd.DataFrame:
    """For each hidden cause 50 more children, correlated 0.3 to 0.9 with it; 200 effects of columns; the rest noise."""
    causes, data = system.hidden_values.to_numpy(), system.data.fillna(system.data.mean()).to_numpy()
    sources = np.column_stack([np.repeat(causes, 50, axis=1), data[:, rng.integers(data.shape[1], size=200)]])
    sources = (sources - sources.mean(axis=0)) / sources.std(axis=0)
    shares = rng.uniform(0.3, 0.9, sources.shape[1])
    columns = rng.normal(size=(len(data), 1000))
    columns[:, : len(shares)] = shares * sources + np.sqrt(1 - shares**2) * columns[:, : len(shares)]
    return pd.DataFrame(columns).add_prefix("decoy ")


def trials(seed: int, options: dict) -> list[dict]:
    """One entry for each true hidden cause that the default search claims."""
    system = unobserved.simulate.network(seed, **SHAPE | options)
    result = unobserved.discover(system.data, n_jobs=1)
    outside = decoys(system, np.random.default_rng(seed)).join(system.hidden_values.add_prefix("true "))
    table = unobserved.identify(result, system.data, outside).table
    entries = []
    for node in result.hidden:
        for name in (name for name, children in system.hidden.items() if same_family(node.children, children)):
            ranking = table[table.hidden == node.name].set_index("column")
            true, fitting = ranking.loc[f"true {name}"], ranking.verdict == "fits"
            others = fitting.drop(f"true {name}").any()
            entries.append({"first": true["rank"] == 1, "cause fits": true.verdict == "fits", "a decoy fits": others})
    return entries


if __name__ == "__main__":
    systems = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    for condition, options in CONDITIONS.items():
        outcomes = pd.DataFrame([entry for seed in range(systems) for entry in trials(seed, options)])
        print(f"{condition}: {len(outcomes)} causes,", outcomes.mean().round(2).to_dict(), flush=True)
