"""Putting the final model into words and numbers, in the sample's own columns."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from unobserved.core.arrays import Flags, Floats
from unobserved.core.sample import Sample
from unobserved.core.structure import Evidence, Latent, Link
from unobserved.methods.search import estimates, shape
from unobserved.methods.search.comparison import MARGIN, Verdict
from unobserved.methods.search.family import Family
from unobserved.methods.search.model import Model
from unobserved.methods.search.residuals import Residuals

UNIT = "nats over its best rival"
PATTERN = "Effects add up, and do not cancel each other by coincidence."
_SHAPE = "Its effects are straight, noise adds to them, and measurement error is under 10% of a column's variance."
DIRECT = "Direct effects among its children."


def explain(verdict: Verdict, nats: float, has_facets: bool = False) -> Evidence:
    """The evidence for a hidden cause that won."""
    if has_facets:
        assumption = "It is a further variable. One of its facets, driving the others, would fit as well."
        rival = "Facets with no hidden cause in common, and direct effects among their columns."
        return Evidence("correlations among its facets", verdict.support * nats, UNIT, assumption, rival)
    if verdict.joint is not None and verdict.support < MARGIN:
        kind = f"correlation pattern of all the factors, which together win by {verdict.joint * nats:.1f} nats"
        return Evidence(kind, verdict.support * nats, UNIT, PATTERN, DIRECT)
    if verdict.proxy is not None:
        rival = "Its closest relative is the cause of the others, and is measured with error."
        return Evidence("correlation pattern, which measurement error also leaves", 0.0, UNIT, PATTERN, rival)
    grounds = [
        (kind, assumption)
        for kind, assumption, part in (
            ("correlation pattern", PATTERN, verdict.covariance),
            ("shape of the noise", _SHAPE, verdict.shape),
        )
        if part >= min(verdict.support / 5, max(verdict.covariance, verdict.shape))
    ]
    kinds, assumptions = zip(*grounds, strict=True)
    rival = DIRECT if verdict.shape < verdict.covariance else "A direct effect, straight or curved, or a feedback loop."
    return Evidence(" and ".join(kinds), verdict.support * nats, UNIT, " ".join(assumptions), rival)


class Describer:
    """`straight` is the table without its curves, of shape (columns, rows)."""

    def __init__(self, model: Model, residuals: Residuals, sample: Sample, straight: Floats) -> None:
        self.model, self.residuals, self.source = model, residuals, residuals.table.source
        self._straight, self._sample = straight, sample
        self.signs: dict[int, float] = {}

    def latents(self, verdicts: dict[int, Verdict]) -> list[Latent]:
        """Some hidden nodes, each signed so that it raises most of its children."""
        model = self.model
        linked = self._linked(verdicts)
        system = estimates.equations(model, linked)
        for hidden, verdict in verdicts.items():
            children = model.children(hidden)
            if len(children) == 2 and not model.parents(hidden) and max(children) < model.columns:
                pair = Family(model, self.residuals, hidden).against_rest(0) if verdict.shape > MARGIN else None
                share = None if pair is None else shape.likeliest_share(pair)
                estimates.rebalance(system[children[0]], system[children[1]], hidden, share)
        named = model.measured({*system, *(parent for equation in system.values() for parent in equation.slopes)})
        values = estimates.estimate(system, {node: self._column(node) for node in named}, linked) if named else {}
        found = []
        for hidden, verdict in verdicts.items():
            children = model.measured(model.children(hidden))
            loadings = np.array([system[child].slopes[hidden] for child in children])
            self.signs[hidden] = sign = self._sign(system, hidden)
            latent = Latent(
                "confounder",
                self._columns(children),
                tuple((sign * loadings).tolist()),
                explain(verdict, model.scoring.nats, hidden in model.higher),
                self._columns(model.measured(model.parents(hidden))),
                self.pairs(verdict.rival_links),
            )
            reliability = min(float(values[hidden].var()), 1.0)
            found.append(replace(latent, values=sign * values[hidden], reliability=reliability))
        return found

    def _column(self, node: int) -> Floats:
        """In every row of the sample, and in its order."""
        column = self._sample.values[:, self.source[node]].copy()
        if len(column) == self._straight.shape[1]:
            column[self.residuals.table.rows] = self._straight[node]
        return column

    def _sign(self, system: dict[int, estimates.Equation], hidden: int) -> float:
        facets = self.model.higher.get(hidden)
        children = facets or self.model.measured(self.model.children(hidden))
        loadings = np.array(
            [system[one].slopes[hidden] * (self._sign(system, one) if facets else 1) for one in children]
        )
        balance = np.sign(loadings).sum() + 1e-3 * loadings.sum().round(9) + 1e-15 * np.sign(loadings[0])
        return float(np.copysign(1, balance))

    def factor_links(self) -> list[Link]:
        """An arrow to each facet from its parent, and a line between factors that are correlated beyond that."""
        model, covariance = self.model, self.model.network.covariance
        place = {node: k for k, node in enumerate(model.hidden)}
        own_parts, links = np.diag([self.signs[node] for node in model.hidden]), []
        for parent, facets in model.higher.items():
            for facet in facets:
                own_parts[place[facet], place[parent]] = -self.signs[facet] * covariance[facet, parent]
                loading = self.signs[facet] * self.signs[parent] * covariance[facet, parent]
                links.append(Link(place[parent], place[facet], True, loading))
        left = own_parts @ covariance[np.ix_(model.hidden, model.hidden)] @ own_parts.T
        scale = np.sqrt(np.maximum(left.diagonal(), 1e-3))
        clear = np.triu(left**2 > model.scoring.penalty * model.scoring.discount(1.0), 1)
        return links + [Link(a, b, False, left[a, b] / scale[a] / scale[b]) for a, b in np.argwhere(clear).tolist()]

    def links(self, arrows: Flags, loops: Collection[frozenset[int]]) -> tuple[list[Link], list[Link]]:
        """The edges among the columns, and those among the hidden variables, which `latents` has signed."""
        model, measured, hidden = self.model, [], []
        for head in model.nodes:
            worth = model.worth(head) if (model.network.penalty[head, model.parents(head)] < 0).any() else {}
            for tail, slope in model.slopes(head).items():
                if max(tail, head) < model.columns:
                    required = model.scoring.penalties[head, tail] < 0
                    known = model.scoring.is_known(tail, head)
                    directed = bool(arrows[tail, head] and (known or frozenset((tail, head)) not in loops))
                    disputed = bool(required and worth[tail] < model.scoring.penalty)
                    measured.append(Link(int(self.source[tail]), int(self.source[head]), directed, slope, disputed))
                elif min(tail, head) >= model.columns:
                    ends = model.hidden.index(tail), model.hidden.index(head)
                    hidden.append(Link(*ends, bool(arrows[tail, head]), slope * self.signs[tail] * self.signs[head]))
        return measured, hidden

    def pairs(self, edges: Sequence[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
        return tuple((int(self.source[tail]), int(self.source[head])) for tail, head in edges)

    def _columns(self, nodes: list[int]) -> tuple[int, ...]:
        return tuple(self.source[nodes].tolist())

    def _linked(self, hidden: Collection[int]) -> list[int]:
        """These hidden nodes and all that share an equation with them, at any remove."""
        model, found, waiting = self.model, set(hidden), list(hidden)
        while waiting:
            node = waiting.pop()
            children = model.children(node)
            around = {*children, *(parent for member in (node, *children) for parent in model.parents(member))}
            fresh = {other for other in around if other >= model.columns} - found
            found |= fresh
            waiting += fresh
        return sorted(found)
