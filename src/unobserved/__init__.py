"""Causal graphs that show the variables nobody measured."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unobserved.errors import InputError

if TYPE_CHECKING:
    from unobserved import evaluate, simulate
    from unobserved.discovery import discover
    from unobserved.followup.adjustment import adjustment_set
    from unobserved.followup.diagnostics import diagnose
    from unobserved.followup.identity import identify
    from unobserved.followup.self_check import self_check
    from unobserved.inspection import inspect
    from unobserved.pairs import direction, directions
    from unobserved.prepare.knowledge import Knowledge
    from unobserved.results.graph import GraphResult
    from unobserved.results.pair import PairResult
    from unobserved.results.storage import load

__version__ = "0.1.0"
__all__ = [
    "GraphResult",
    "InputError",
    "Knowledge",
    "PairResult",
    "adjustment_set",
    "diagnose",
    "direction",
    "directions",
    "discover",
    "evaluate",
    "identify",
    "inspect",
    "load",
    "self_check",
    "simulate",
]

# Imported on first use, so that `unobserved --help` does not wait for NumPy.
_HOMES = {
    "GraphResult": "results.graph",
    "Knowledge": "prepare.knowledge",
    "PairResult": "results.pair",
    "adjustment_set": "followup.adjustment",
    "diagnose": "followup.diagnostics",
    "direction": "pairs",
    "directions": "pairs",
    "discover": "discovery",
    "identify": "followup.identity",
    "inspect": "inspection",
    "load": "results.storage",
    "self_check": "followup.self_check",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in ("evaluate", "simulate"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
