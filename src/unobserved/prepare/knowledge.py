"""What the user knows about the graph before looking at the data."""

import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from graphlib import CycleError, TopologicalSorter
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from unobserved.core.controls import Constraints
from unobserved.core.errors import InputError
from unobserved.core.wording import unknown
from unobserved.io import is_path
from unobserved.prepare.options import Options, as_list, columns_in

SHORT_FORMS = ("exogenous", "outcomes", "randomized")  # lists of columns, and keywords of their own


@dataclass(frozen=True)
class Knowledge:
    """Prior knowledge that every method obeys. Only `randomized` rules out a hidden common cause.

    Parameters
    ----------
    tiers : sequence of sequences of str
        Earliest first. No arrow points from a later tier to an earlier one. Variables in no tier are free.
    required : sequence of (cause, effect)
        Arrows that are in the graph. One that the data do not support is kept, and marked as disputed.
    forbidden : sequence of (cause, effect)
        Directions that are ruled out. The reverse arrow remains possible.
    forbidden_links : sequence of (str, str)
        Pairs that have no edge either way.
    exogenous : sequence of str
        Columns that no other column causes, such as age and sex. Two that are correlated get an undirected edge.
    outcomes : sequence of str
        Columns that cause nothing but other outcomes.
    randomized : sequence of str
        Columns that were set at random: exogenous, and with no hidden parent.

    Raises
    ------
    InputError
        If the statements contradict each other.
    """

    tiers: Sequence[Sequence[str]] = ()
    required: Sequence[Sequence[str]] = ()
    forbidden: Sequence[Sequence[str]] = ()
    forbidden_links: Sequence[Sequence[str]] = ()
    exogenous: Sequence[str] = ()
    outcomes: Sequence[str] = ()
    randomized: Sequence[str] = ()

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.name in SHORT_FORMS:
                object.__setattr__(self, field.name, tuple(dict.fromkeys(map(str, as_list(getattr(self, field.name))))))
                continue
            entries = tuple(tuple(map(str, as_list(entry))) for entry in as_list(getattr(self, field.name)))
            object.__setattr__(self, field.name, entries)
            for entry in entries if field.name != "tiers" else ():
                if len(entry) != 2 or entry[0] == entry[1]:
                    raise InputError(
                        f'{field.name} is a list of pairs of different names, such as [["a", "b"]], not {list(entry)}.'
                    )
        self._refuse_contradictions()

    @classmethod
    def from_toml(cls, path: str | PathLike[str]) -> Knowledge:
        """Read a file whose keys are the parameters of this class."""
        try:
            entries = tomllib.loads(Path(path).expanduser().read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read the knowledge in {path}: {getattr(error, 'strerror', error)}") from None
        return as_knowledge(entries)

    def _refuse_contradictions(self) -> None:
        tier_of: dict[str, int] = {}
        for number, tier in enumerate(self.tiers):
            for name in tier:
                if tier_of.setdefault(name, number) != number:
                    raise InputError(f"The knowledge puts {name!r} in tiers {tier_of[name] + 1} and {number + 1}.")
        roots = {*self.exogenous, *self.randomized}
        for name in sorted(roots.intersection(self.outcomes)):
            raise InputError(f"The knowledge calls {name!r} an outcome, and also says that nothing causes it.")
        forbidden = {*self.forbidden, *self.forbidden_links, *(pair[::-1] for pair in self.forbidden_links)}
        order: TopologicalSorter[str] = TopologicalSorter()
        for cause, effect in self.required:
            if (
                (cause, effect) in forbidden
                or effect in roots
                or (cause in self.outcomes and effect not in self.outcomes)
            ):
                raise InputError(f"The knowledge both requires and forbids {cause} -> {effect}.")
            order.add(effect, cause)
        try:
            earliest_first = list(order.static_order())
        except CycleError as error:
            raise InputError(f"The required edges form a cycle: {' -> '.join(error.args[1])}.") from None
        latest_cause = {name: (tier_of.get(name, -1), name) for name in earliest_first}
        for cause, effect in sorted(self.required, key=lambda pair: earliest_first.index(pair[0])):
            number, source = latest_cause[effect] = max(latest_cause[effect], latest_cause[cause])
            if number > tier_of.get(effect, number):
                raise InputError(f"The required edges lead from {source!r} to {effect!r}, which is in an earlier tier.")

    def constraints(self, names: Sequence[str], others: Collection[str] | None = ()) -> Constraints:
        """As matrices over the variables `names`. The table's `others` columns may be mentioned, but not required.

        With None for them, whatever is said of other columns is passed over.
        """
        position = {name: column for column, name in enumerate(names)}
        if others is not None:
            self._refuse_unknown(names, others)

        def matrix(pairs: Iterable[Sequence[str]]) -> np.ndarray:
            flags = np.zeros((len(names), len(names)), bool)
            for first, second in pairs:
                if first in position and second in position:
                    flags[position[first], position[second]] = True
            return flags

        tiers = np.full(len(names), np.nan)
        for number, tier in enumerate(self.tiers):
            tiers[[position[name] for name in tier if name in position]] = number
        required, forbidden = matrix(self.required), matrix(self.forbidden) | (tiers[:, None] > tiers)
        exogenous, outcomes, randomized = (np.isin(names, list(getattr(self, form))) for form in SHORT_FORMS)
        exogenous &= ~randomized
        # Exogenous columns may still be correlated. Without a link for that, a hidden cause would have to stand in.
        barred = (~exogenous[:, None] & exogenous) | (outcomes[:, None] & ~outcomes) | randomized
        forbidden |= barred & ~np.eye(len(names), dtype=bool)
        unlinked = matrix(self.forbidden_links)
        unlinked |= unlinked.T | (forbidden & forbidden.T)
        return Constraints(forbidden, unlinked, required, tuple(np.flatnonzero(randomized).tolist()))

    def _refuse_unknown(self, names: Sequence[str], others: Collection[str]) -> None:
        variables = set(names)
        for entry in (
            *self.tiers,
            *self.required,
            *self.forbidden,
            *self.forbidden_links,
            self.exogenous,
            self.outcomes,
            self.randomized,
        ):
            for name in entry:
                if name not in variables and name not in others:
                    raise InputError(f"In the knowledge: {unknown('column', name, [*names, *others])}")
        for pair in self.required:
            for name in set(pair) - variables:
                raise InputError(f"The knowledge requires {' -> '.join(pair)}, but {name!r} is not a variable here.")

    def to_dict(self) -> dict[str, list[Any]]:
        return {
            name: [own if name in SHORT_FORMS else list(own) for own in entries] for name, entries in vars(self).items()
        }

    def describe(self) -> str:
        counts = (f"{len(value)} {name.replace('_', ' ')}" for name, value in vars(self).items() if value)
        return f"Obeyed the prior knowledge: {', '.join(counts) or 'none'}."


def as_knowledge(source: Any) -> Knowledge:
    if isinstance(source, Knowledge):
        return source
    if is_path(source):
        return Knowledge.from_toml(source)
    if not isinstance(source, Mapping):
        raise InputError(f"knowledge is a Knowledge, a dictionary or a TOML file, not {type(source).__name__}.")
    keys = [field.name for field in fields(Knowledge)]
    for key in source.keys() - keys:
        raise unknown("kind of knowledge called", str(key), keys)
    return Knowledge(**source)


def with_short_forms(knowledge: Knowledge | None, options: Options, columns: Collection[str]) -> Knowledge | None:
    """With what the keywords of `SHORT_FORMS` add."""
    given = {name: columns_in(getattr(options, name), columns, options.encoding) for name in SHORT_FORMS}
    if not any(given.values()):
        return knowledge
    entries = vars(knowledge or Knowledge())
    return Knowledge(**entries | {name: (*entries[name], *names) for name, names in given.items()})
