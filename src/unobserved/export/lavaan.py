"""A result as a model in lavaan's syntax, with each of lavaan's defaults that does not apply switched off."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING

from unobserved.core.wording import printable
from unobserved.results.specification import PLAIN_NAME, default_covariances, groupings, specification_of

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult


def lavaan(result: GraphResult) -> str:
    model = specification_of(result)
    sides: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (source, target), fixed in sorted(model.paths.items(), key=lambda path: not model.is_loading(path[0])):
        if model.is_loading((source, target)):
            sides[source, "=~"].append(_term(target, fixed, "" if sides.get((source, "=~")) else "NA*"))
        else:
            sides[target, "~"].append(_term(source, fixed))
    variances = {(name, name): None if name in model.measured else 1.0 for name in model.names}
    for name in model.exogenous:
        del variances[name, name]
    listed = set(map(frozenset, model.covariances))
    unwanted = {pair: 0.0 for pair in default_covariances(model) if frozenset(pair) not in listed}
    for (one, other), fixed in (variances | dict(model.covariances) | unwanted).items():
        sides[one, "~~"].append(_term(other, fixed))
    lines = [f"# {printable(comment)}" for comment in _comments(result)]
    lines += [f"{_name(left)} {operator} {' + '.join(terms)}" for (left, operator), terms in sides.items()]
    return "\n".join(lines) + "\n"


def _comments(result: GraphResult) -> list[str]:
    comments = [f"This holds within the classes of {node.name}: give them as a group." for node in groupings(result)]
    if result.partial:
        comments.append("The time limit stopped the search: this graph is partial.")
    if result.parameters:
        return comments
    if any(not edge.directed for edge in result.edges):
        comments.append("Edges without a settled direction were given one.")
    if result.preparation:
        comments += result.preparation.steps
    return comments


def _term(name: str, fixed: float | None, if_free: str = "") -> str:
    return (if_free if fixed is None else f"{fixed:.15g}*") + _name(name)


def _name(name: str) -> str:
    """In backticks, with Python's escapes, unless it is a name in R."""
    if re.fullmatch(PLAIN_NAME, name) and name != "NA":
        return name
    return "`" + printable(name.replace("\\", "\\\\")).replace("`", "\\x60") + "`"
