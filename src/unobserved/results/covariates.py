"""The columns that were regressed out before the search, as parts of the graph or apart from it."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from unobserved.core.schema import COVARIATE_ROLES
from unobserved.results.findings import Edge

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult


def removed_categories(result: GraphResult) -> list[str]:
    """The categories whose links were added after a search within their levels."""
    return list(result.preparation.settings.get("removed", ())) if result.preparation else []


def regressed_out(result: GraphResult) -> list[str]:
    roles = result.preparation.roles if result.preparation else {}
    return [name for name, role in roles.items() if role in COVARIATE_ROLES] + removed_categories(result)


def within_categories(result: GraphResult) -> GraphResult:
    """The graph as the method found it, which holds within the levels of those categories."""
    if not (removed := set(removed_categories(result)).intersection(result.variables)):
        return result
    return replace(
        result,
        variables=tuple(name for name in result.variables if name not in removed),
        edges=tuple(edge for edge in result.edges if removed.isdisjoint(edge[:2])),
    )


def with_covariates(result: GraphResult) -> GraphResult:
    """With each group, time and adjustment as a parent of every variable, since it was taken out of them all."""
    parents = [name for name in regressed_out(result) if name not in result.variables]
    edges = (Edge(parent, name, True, math.nan) for parent in parents for name in result.variables)
    return replace(result, variables=(*result.variables, *parents), edges=(*result.edges, *edges))
