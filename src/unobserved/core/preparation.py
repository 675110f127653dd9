"""What was done to a table before a method saw it."""

from collections import defaultdict
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

from unobserved.core.schema import schema_of
from unobserved.core.wording import SHOWN, listing, printable

_ADDED = ("details", "settings", "fingerprint")  # absent from the results of the first release


@dataclass(frozen=True)
class Preparation:
    """The table's shape, the part each column plays, and every change made to the values.

    Attributes
    ----------
    input_shape, shape : (rows, columns)
        Of the table as read, and of the variables that were analysed.
    roles : mapping of str to str
        The role of each column in use. A variable is "continuous", "count", "ordinal", "binary" or "nominal". The
        others are "group", "time" and "adjustment".
    left_out : mapping of str to str
        Each column that is not in use, with the reason.
    gaps : mapping of str to int
        The number of missing values of each variable that has any.
    steps : tuple of str
        What was done, in sentences.
    details : mapping of str to mapping
        What `schema` says of a column beyond `roles`: its levels, scale and codes for gaps.
    settings : mapping
        The choices that apply to the whole table, for follow-up calls to repeat.
    fingerprint : mapping of str to list of float
        A few sums by which follow-up calls know the table again.
    """

    input_shape: tuple[int, int]
    shape: tuple[int, int]
    roles: Mapping[str, str] = field(default_factory=dict)
    left_out: Mapping[str, str] = field(default_factory=dict)
    gaps: Mapping[str, int] = field(default_factory=dict)
    steps: tuple[str, ...] = ()
    details: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    fingerprint: Mapping[str, list[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("roles", "left_out", "gaps", *_ADDED):
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_dict, (self.to_dict(),)  # a read-only mapping cannot be pickled

    def to_dict(self) -> dict[str, Any]:
        """The form stored in a result's JSON."""
        return {
            "input_shape": list(self.input_shape),
            "shape": list(self.shape),
            "roles": dict(self.roles),
            "left_out": dict(self.left_out),
            "gaps": dict(self.gaps),
            "steps": list(self.steps),
            **{name: deepcopy(dict(getattr(self, name))) for name in _ADDED},
        }

    @classmethod
    def from_dict(cls, entry: Mapping[str, Any]) -> Preparation:
        """The reverse of `to_dict`."""
        shapes = tuple(entry["input_shape"]), tuple(entry["shape"])
        added = {name: entry.get(name, {}) for name in _ADDED}
        return cls(*shapes, entry["roles"], entry["left_out"], entry["gaps"], tuple(entry["steps"]), **added)

    @property
    def schema(self) -> dict[str, dict[str, Any]]:
        """The type and role of every column. Correct it where it is wrong, and pass it back as `schema`."""
        return schema_of(self.roles, self.left_out, self.details)

    def lines(self, shown: int = SHOWN) -> list[str]:
        """The summary line by line, with at most `shown` names in each."""
        lines = [
            "Read {:,} rows and {:,} columns; analysing {:,} rows of {:,} variables.".format(
                *self.input_shape, *self.shape
            )
        ]
        lines += [f"{role.capitalize()}: {listing(names, shown)}" for role, names in _inverted(self.roles).items()]
        lines += [f"Left out, {why}: {listing(names, shown)}" for why, names in _inverted(self.left_out).items()]
        if self.gaps:
            worst = [f"{name} {count:,}" for name, count in sorted(self.gaps.items(), key=lambda gap: -gap[1])]
            lines.append(f"Missing values, {sum(self.gaps.values()):,} in all, not filled in: {listing(worst, shown)}")
        return [*lines, *self.steps]

    def summary(self, shown: int = SHOWN) -> str:
        """A few lines for a terminal. Control characters in names are shown escaped."""
        return "\n".join(map(printable, self.lines(shown)))

    def __str__(self) -> str:
        return self.summary()


def _inverted(labels: Mapping[str, str]) -> dict[str, list[str]]:
    names = defaultdict(list)
    for name, label in labels.items():
        names[label].append(name)
    return names
