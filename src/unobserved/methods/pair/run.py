"""Run a pair method so that neither the order of the two variables nor their units can matter."""

from dataclasses import replace
from importlib import import_module

import numpy as np

from unobserved.arrays import Floats
from unobserved.errors import InputError
from unobserved.methods.pair.dependence import LEVEL, assess_dependence
from unobserved.methods.pair.finding import Finding
from unobserved.methods.pair.rows import Standardized, standardize

METHODS = ("auto", "canm", "cascade", "anm", "igci")


def check_method(method: str) -> None:
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. Choose one of: {', '.join(METHODS)}.")


def run(x: Floats, y: Floats, method: str, seed: int, spent: int = 0) -> Finding:
    """The method's finding for two complete, varying columns, with curves in their units."""
    first, second = standardize(x), standardize(y)
    differs = np.argmax(first.values != second.values)
    if first.values[differs] > second.values[differs]:
        return _run_in_order(second, first, method, seed, spent).swapped()
    return _run_in_order(first, second, method, seed, spent)


def _run_in_order(x: Standardized, y: Standardized, method: str, seed: int, spent: int) -> Finding:
    dependence = assess_dependence(x.values, y.values, spent)
    finding = import_module(f"{__package__}.{method}").fit(x.values, y.values, dependence, seed)
    if np.array_equal(x.values, y.values):
        finding = Finding("undecided", 0.0, finding.forward, finding.forward)
    if dependence.p_value > LEVEL:
        finding = Finding("independent", finding.score, finding.forward, finding.backward, evidence=finding.evidence)
    return replace(
        finding,
        p_value=dependence.p_value,
        forward=finding.forward.in_units(x.units, y.units),
        backward=finding.backward.in_units(y.units, x.units),
    )
