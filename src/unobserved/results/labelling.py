"""From a method's column numbers to a result with names."""

from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import TYPE_CHECKING

from unobserved.core.structure import LaggedLink, Latent, Link, Structure
from unobserved.results.findings import Edge, Hidden, LaggedEdge, NamePair, TimeStep
from unobserved.results.graph import GraphResult

if TYPE_CHECKING:
    import pandas as pd

    from unobserved.core.preparation import Preparation


def label(
    structure: Structure,
    names: Sequence[str],
    *,
    index: pd.Index | None = None,
    preparation: Preparation | None = None,
    method: str = "auto",
    seed: int = 0,
    time_step: TimeStep | None = None,
) -> GraphResult:
    """Name what a method found.

    Hidden variables are numbered by their children's names, factors of factors and large families first, so that
    H1 is the same variable in any column order. `result.hidden` is in that order, not that of `structure.hidden`.
    """
    names = tuple(names)
    taken = (*names, *preparation.roles, *preparation.left_out) if preparation else names
    hidden = _name_latents(structure.hidden, names, fresh_names(len(structure.hidden), taken, "H", "Hidden"))
    candidates = _name_latents(
        structure.candidates, names, fresh_names(len(structure.candidates), taken, "C", "Candidate")
    )
    return GraphResult(
        variables=names,
        edges=_edges(structure.links, names),
        hidden=tuple(hidden.values()),
        hidden_links=_edges(structure.hidden_links, [hidden[position].name for position in sorted(hidden)]),
        candidates=tuple(candidates.values()),
        stages=structure.stages,
        method=method,
        seed=int(seed),
        settings=structure.settings,
        notes=tuple(structure.notes),
        partial=bool(structure.partial),
        index=index,
        preparation=preparation,
        lagged_edges=tuple(sorted(_lagged_edge(link, names, time_step) for link in structure.lagged_links)),
        time_step=time_step,
    )


def fresh_names(amount: int, taken: Iterable[str], short: str, long: str) -> list[str]:
    """H1, H2... or, if a column has such a name in any case, Hidden1, Hidden2..., then Hidden_1 and so on."""
    lowered = {name.lower() for name in taken} if amount else set()
    prefixes = chain([short], (long + "_" * length for length in count()))
    attempts = ([f"{prefix}{number + 1}" for number in range(amount)] for prefix in prefixes)
    return next(names for names in attempts if lowered.isdisjoint(map(str.lower, names)))


def _edges(links: Iterable[Link], names: Sequence[str]) -> tuple[Edge, ...]:
    """The ends of an undirected edge are in alphabetical order, so that the order of the columns does not show."""
    edges = []
    for link in links:
        source, target, confidence = names[link.source], names[link.target], link.confidence
        if target < source and not link.directed:
            source, target, confidence = target, source, None if confidence is None else round(1 - confidence, 9)
        forwards = None if link.directed or confidence is None else source == names[link.source]
        edges.append(
            Edge(
                source,
                target,
                bool(link.directed),
                float(link.strength),
                bool(link.disputed),
                interval=link.interval,
                confidence=confidence,
                reason=link.reason,
                fitted_forwards=forwards,
                u_shaped=link.u_shaped,
            )
        )
    return tuple(edges)


def _lagged_edge(link: LaggedLink, names: Sequence[str], step: TimeStep | None) -> LaggedEdge:
    ends, delay = (names[link.source], names[link.target]), link.lag * step.size if step else None
    edge = LaggedEdge(*ends, int(link.lag), float(link.strength), link.interval, bool(link.curved))
    return edge._replace(delay=delay, disputed=bool(link.disputed))


def _name_latents(latents: Sequence[Latent], names: Sequence[str], new_names: list[str]) -> dict[int, Hidden]:
    """The named variables under their positions in `latents`, in the order of their numbers."""

    def rank(position: int) -> tuple:
        latent = latents[position]
        family = [sorted(names[column] for column in columns) for columns in (latent.children, latent.parents)]
        return bool(latent.children), -len(latent.children), family, -latent.evidence.strength

    order = sorted(range(len(latents)), key=rank)
    return {position: _hidden(latents[position], name, names) for position, name in zip(order, new_names, strict=True)}


def _hidden(latent: Latent, name: str, names: Sequence[str]) -> Hidden:
    def pairs(links: Iterable[tuple[int, int]]) -> tuple[NamePair, ...]:
        named = ((names[first], names[second]) for first, second in links)
        return tuple(sorted(named if latent.role == "mediator" else ((min(ends), max(ends)) for ends in named)))

    family = sorted(zip((names[child] for child in latent.children), map(float, latent.loadings), strict=True))
    lags = dict(zip((names[child] for child in latent.children), latent.child_lags or (), strict=False))
    intervals = dict(zip((names[child] for child in latent.children), latent.intervals or (), strict=False))
    return Hidden(
        name=name,
        role=latent.role,
        children=tuple(child for child, _ in family),
        loadings=tuple(loading for _, loading in family),
        evidence=latent.evidence,
        parents=tuple(sorted(names[parent] for parent in latent.parents)),
        rival_links=pairs(latent.rival_links),
        replaces=pairs(latent.replaces),
        values=latent.values,
        reliability=None if latent.reliability is None else float(latent.reliability),
        probability=None if latent.probability is None else float(latent.probability),
        classes=latent.classes,
        intervals=tuple(intervals[child] for child, _ in family) if intervals else None,
        child_lags=tuple(int(lags[child]) for child, _ in family) if lags else None,
        memory=None if latent.memory is None else float(latent.memory),
    )
