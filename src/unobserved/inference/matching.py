"""Telling when two runs have found the same hidden variable."""

from collections.abc import Sequence
from typing import NamedTuple

from unobserved.results.findings import Hidden
from unobserved.results.graph import GraphResult


class Family(NamedTuple):
    """The variables that identify a hidden one: its children and, for a mediator, its parents too."""

    role: str
    members: frozenset[str]

    @classmethod
    def of(cls, node: Hidden, result: GraphResult | None = None) -> Family:
        """Given its `result`, a factor of factors is known by the children of its facets."""
        if result and not node.children:
            facets = {link.target for link in result.hidden_links if link.directed and link.source == node.name}
            return cls(
                "broad", frozenset(child for one in result.hidden if one.name in facets for child in one.children)
            )
        return cls(node.role, frozenset(node.children + (node.parents if node.role == "mediator" else ())))


def match(families: Sequence[Family], others: Sequence[Family]) -> dict[int, int]:
    """Pair positions one to one, closest first.

    Two families match if they have the same role and share at least two members, and at least half of all theirs.
    """
    overlaps = sorted(
        (-len(shared) / len(family.members | other.members), mine, theirs)
        for mine, family in enumerate(families)
        for theirs, other in enumerate(others)
        if family.role == other.role and len(shared := family.members & other.members) >= 2
    )
    pairs: dict[int, int] = {}
    for overlap, mine, theirs in overlaps:
        if -overlap >= 0.5 and mine not in pairs and theirs not in pairs.values():
            pairs[mine] = theirs
    return pairs
