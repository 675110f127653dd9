"""The simulated systems that the follow-up benchmarks share."""

from typing import Any

CONDITIONS: dict[str, dict[str, Any]] = {
    "non-Gaussian": {},
    "Gaussian": {"noise": "gaussian"},
    "500 rows": {"rows": 500},
    "nonlinear": {"nonlinear": 1.0},
    "hidden causes with parents": {"hidden_parents": True},
    "linked hidden causes, shared children": {"correlated_hidden": True, "shared_children": True},
    "autocorrelated": {"autocorrelation": 0.6},
    "10% missing": {"missing": 0.1},
}
SHAPE = {"variables": 20, "rows": 5000, "hidden": 3, "children": (2, 5)}


def same_family(found: tuple[str, ...], true: set[str]) -> bool:
    """Two or more of the children found are true ones, and they are the majority."""
    shared = len(true.intersection(found))
    return shared >= 2 and shared > len(found) / 2
