"""The evidence of the simulated pairs, computed once and kept in a folder."""

import pickle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from mechanisms import example

from unobserved.methods.pair.dependence import assess_dependence
from unobserved.methods.pair.evidence import Evidence, gather
from unobserved.methods.pair.rows import standardize
from unobserved.stats.entropy import shape_entropy

_BLOCK = 250


class Measured(NamedTuple):
    seed: int
    family: str
    p_value: float
    evidence: Evidence
    shapes: np.ndarray  # (2, 3): entropy, skew and log kurtosis of x and y, to check that they give little away


def measure(seed: int) -> Measured | None:
    x, y, family = example(seed)
    if not (x.std() and y.std()):
        return None
    x, y = standardize(x).values, standardize(y).values
    dependence = assess_dependence(x, y)
    shapes = np.array([[shape_entropy(values), np.mean(values**3), np.log(np.mean(values**4))] for values in (x, y)])
    return Measured(seed, family, dependence.p_value, gather(x, y, dependence.effective_rows, 0)[0][0], shapes)


def measured(count: int, folder: Path, jobs: int = 1) -> list[Measured]:
    """The pairs of the first `count` seeds. Empty the folder after changing the evidence or the mechanisms."""
    folder.mkdir(parents=True, exist_ok=True)
    store = folder / "evidence.pickle"
    known = pickle.loads(store.read_bytes()) if store.exists() else {}
    missing = [seed for seed in range(count) if seed not in known]
    for start in range(0, len(missing), _BLOCK):
        seeds = missing[start : start + _BLOCK]
        known |= zip(seeds, Parallel(jobs)(map(delayed(measure), seeds)), strict=True)
        store.with_suffix(".part").write_bytes(pickle.dumps(known))
        store.with_suffix(".part").replace(store)
        print(f"measured {start + len(seeds)} of {len(missing)}", flush=True)
    return [known[seed] for seed in range(count) if known[seed]]
