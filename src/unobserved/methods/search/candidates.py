"""Hidden causes that there is a reason to suspect, but that fit no better than the graph without them."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from unobserved.core.structure import Evidence, Latent
from unobserved.methods.search import moves, proposals
from unobserved.methods.search.comparison import FIRST_MARGIN, NEAR_MISS, ModelComparison, Verdict, look_alike
from unobserved.methods.search.findings import DIRECT, PATTERN, UNIT, Describer

_REFUTED = -0.5  # penalties
_DRIVERS = 3
_ROUGH = 0.25  # of a column's variance
_ROUGH_PROXY = "One end is too roughly recorded to be told from a hidden cause of both."
_TIE = Evidence("fits about as well as direct effects", 0.0, UNIT, PATTERN, DIRECT)


def set_aside_proxies(comparison: ModelComparison, describer: Describer) -> list[Latent]:
    """Replace each hidden variable that may be a column's true value by that column, and list it as a candidate."""
    model, found = comparison.model, []
    for hidden, verdict in comparison.verdicts.items():
        if hidden in model.hidden and verdict.proxy is not None:
            (latent,) = describer.latents({hidden: verdict})
            others = [child for child in model.measured(model.children(hidden)) if child != verdict.proxy]
            if not moves.collapse(model, hidden, verdict.proxy):
                moves.dissolve(model, hidden, 4)
            links = describer.pairs(
                [(verdict.proxy, child) for child in others if model.adjacent(verdict.proxy, child)]
            )
            # With one other child, the claim would only be that the column has some error.
            if len(links) > 1:
                found.append(replace(latent, rival_links=links, replaces=links))
    return found


def links_of_rough_proxies(comparison: ModelComparison) -> dict[frozenset[int], str]:
    """A column that loses much to rounding or counting may as well be one more effect of the cause that it replaces."""
    model, verdicts = comparison.model, comparison.verdicts
    return {
        frozenset((proxy, child)): _ROUGH_PROXY
        for hidden in model.hidden
        if (proxy := verdicts[hidden].proxy) is not None and comparison.rounding[proxy] > _ROUGH
        for child in model.children(hidden)
    }


def find_candidates(comparison: ModelComparison, describer: Describer) -> list[Latent]:
    """The families that tied with their rival. No edge is in two of them."""
    model, found = comparison.model, []
    taken: set[tuple[int, int]] = set()
    for family in sorted(map(list, comparison.near_misses), key=lambda one: (-len(one), one)):
        pairs = set(combinations(sorted(family), 2))
        if comparison.controls.out_of_time() or pairs & taken or not proposals.unexplained(model, family):
            continue
        latent = _try(comparison, describer, family)
        if latent is not None:
            found.append(latent)
            taken |= pairs
    return found


def _try(comparison: ModelComparison, describer: Describer, family: list[int]) -> Latent | None:
    model = comparison.model
    if (model.network.penalty[np.ix_(family, family)] < 0).any():
        return None
    saved = model.checkpoint()
    before = [(tail, head) for head in family for tail in model.measured(model.parents(head))]
    # As it stands; with the edges nearby chosen afresh; then driven by a parent of one member.
    drivers = sorted({tail for tail, _ in before} - set(family))[:_DRIVERS] if len(family) > 2 else []
    starts = [([], False), ([], True), *(([driver], False) for driver in drivers)]
    linked = len(family) > 2 and all(model.adjacent(*pair) for pair in combinations(family, 2))
    least, latent = -NEAR_MISS if linked else 0.0, None
    for parents, search in starts:
        hidden = moves.introduce(model, family, parents, search=search)
        if hidden is not None and sorted(model.children(hidden)) == sorted(family):
            links = tuple(edge for edge in before if not model.adjacent(*edge))
            fit = model.score() - saved.score + comparison.family_terms(hidden)
            if links and fit > least - 1 and (len(family) == 2 or look_alike(model, hidden) is None):
                verdict = Verdict(fit, comparison.shape(hidden), links)
                if verdict.shape > _REFUTED and verdict.support > least:
                    (latent,) = describer.latents({hidden: verdict})
                    tie = replace(_TIE, strength=min(verdict.support, FIRST_MARGIN) * model.scoring.nats)
                    latent = replace(latent, replaces=latent.rival_links, evidence=tie)
        model.restore(saved)
        if latent:
            break
    return latent
