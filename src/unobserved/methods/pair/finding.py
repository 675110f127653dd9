"""What a pair method finds, without names."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from unobserved.core.arrays import Floats, Ints

SURE = 0.85  # the probability that a verdict of the default method needs
_REVERSED = {"x->y": "y->x", "y->x": "x->y"}


class Curve(NamedTuple):
    """An output against an input: its mean, and the band that holds 80% of it."""

    inputs: Floats
    mean: Floats
    low: Floats
    high: Floats

    def reading(self, centre: float, unit: float) -> Curve:
        """With the input in other units."""
        order = slice(None, None, 1 if unit > 0 else -1)
        return Curve(centre + unit * self.inputs[order], self.mean[order], self.low[order], self.high[order])

    def writing(self, centre: float, unit: float) -> Curve:
        """With the output in other units."""
        low, high = (self.low, self.high) if unit > 0 else (self.high, self.low)
        return Curve(self.inputs, centre + unit * self.mean, centre + unit * low, centre + unit * high)


@dataclass(frozen=True, eq=False)
class Fit:
    """A model of one variable as the effect of the other.

    Attributes
    ----------
    score : float
        How well this direction does, on the method's own scale; higher is better.
    depth : int
        The number of latent variables in the fitted model. It is no claim that they exist.
    selection : tuple of float
        The score by which the depth was chosen, for depth 0, 1, 2 and so on.
    curve : Curve or None
        The effect given the cause.
    stages : tuple of Curve
        Each link of a cascade, from the cause to the effect. Mediators have mean 0 and variance 1.
    latent : array of shape (rows, depth) or None
        The posterior mean of each latent variable in each row.
    predictions : array of shape (rows,) or None
        The effect as the auto-encoder rebuilds it from the cause and `latent`.
    training : array of shape (epochs,) or None
        The auto-encoder's lower bound after each epoch.
    objection : {"scales", "few rows", "misfit", "shape", "uneven noise"} or None
        Why this direction gets no arrow, whatever its score.
    """

    score: float
    depth: int = 0
    selection: tuple[float, ...] = ()
    curve: Curve | None = None
    stages: tuple[Curve, ...] = ()
    latent: Floats | None = None
    predictions: Floats | None = None
    training: Floats | None = None
    objection: str | None = None

    def in_units(self, cause: tuple[float, float], effect: tuple[float, float]) -> Fit:
        """The same fit for a cause and an effect that are each `centre + unit * standardized`."""
        stages = list(self.stages)
        if stages:
            stages[0] = stages[0].reading(*cause)
            stages[-1] = stages[-1].writing(*effect)
        return replace(
            self,
            curve=self.curve.reading(*cause).writing(*effect) if self.curve else None,
            stages=tuple(stages),
            predictions=None if self.predictions is None else effect[0] + effect[1] * self.predictions,
        )

    def for_rows(self, rows: Ints) -> Fit:
        """The same fit with its values by row taken from `rows`."""
        latent, predictions = (None if values is None else values[rows] for values in (self.latent, self.predictions))
        return replace(self, latent=latent, predictions=predictions)


@dataclass(frozen=True, eq=False)
class Finding:
    """The fields that a PairResult takes from its method, where they are described."""

    verdict: str
    score: float
    forward: Fit
    backward: Fit
    mediators: int = 0
    mediator_strength: float | None = None
    confidence: float | None = None
    confounding: float | None = None
    p_value: float | None = None
    evidence: Mapping[str, float] = field(default_factory=dict)

    def swapped(self) -> Finding:
        """The finding with x and y in each other's place."""
        return replace(
            self,
            verdict=_REVERSED.get(self.verdict, self.verdict),
            score=-self.score,
            forward=self.backward,
            backward=self.forward,
            evidence={name: -value for name, value in self.evidence.items()},
        )

    def withheld(self, objection: str) -> Finding:
        """Undecided after all, with no probabilities: they rest on an assumption that the data break."""
        fits = [self.forward, self.backward]
        fits[self.score < 0] = replace(fits[self.score < 0], objection=objection)
        return Finding("undecided", self.score, fits[0], fits[1], evidence=self.evidence)


def arrow(score: float, threshold: float) -> str:
    """The verdict of a score that must pass `threshold` either way."""
    return "x->y" if score > threshold else "y->x" if score < -threshold else "undecided"
