"""The children of a hidden variable, and what the shape of their noise says about it."""

from collections.abc import Sequence

import numpy as np

from unobserved.methods.search import shape
from unobserved.methods.search.model import Model
from unobserved.methods.search.residuals import Residual, Residuals
from unobserved.methods.search.rows import Singles
from unobserved.methods.search.shape import Cumulants

# Chi-square added to the rivals that need something more than a straight edge.
_CURVE_COST = 6.0
_LOOP_COST = 4.0
_FITS = 8.0
_BENT = 0.6  # the variance of the curved part of an effect, over that of the straight part


def cumulants(
    residuals: Residuals, first: Residual, second: Singles, seen: Singles, of: Sequence[int], spread: float = 1.0
) -> Cumulants:
    """Of a residual and a second variable, which come from the columns `of`."""
    seen = seen * first.seen
    return shape.measure(first.values, second, seen, residuals.trusted_rows(seen, of), (first.spread, spread))


class Family:
    """A hidden variable's measured children, less all that measured variables do to them."""

    def __init__(self, model: Model, residuals: Residuals, hidden: int) -> None:
        self.residuals, self.children = residuals, model.measured(model.children(hidden))
        fits = [_beyond_parents(model, residuals, hidden, child) for child in self.children]
        self.parts = [part for part, _ in fits]
        self.loadings = np.clip([loading for _, loading in fits], -0.99, 0.99)
        self.weights = (self.loadings / (1 - self.loadings**2)).astype(np.float32)
        self.total = self.weights @ np.array([part.values for part in self.parts])
        self.seen = np.prod([part.seen for part in self.parts], axis=0)

    def against_rest(self, k: int) -> Cumulants:
        """Of child k and the best guess at the hidden variable from the others."""
        rest = self.total - self.weights[k] * self.parts[k].values
        return cumulants(self.residuals, self.parts[k], rest, self.seen, self.children, self.parts[k - 1].spread)

    def misfits(self, places: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """For these children, chi-square if it is the source of the others, and if the hidden variable is."""
        pairs = shape.stack([self.against_rest(k) for k in places])
        return shape.compare_sources(pairs, self.loadings[places] ** 2 if len(self.children) > 2 else None)

    def evidence(self) -> float:
        """Nats in favour of a hidden cause over the best of its rivals; negative if one fits the cumulants better.

        The rivals are that one child is the source of the others, straight or curved, and for two children a loop.
        """
        size = len(self.children)
        direct, common = self.misfits(list(range(size if size > 2 else 1)))
        margin = float((direct - common).min())
        if margin <= 0:
            return margin / 2
        curves = [self._as_curves(k) for k in range(size)]
        if any(bent for _, bent in curves):
            return 0.0
        rivals = [misfit + _CURVE_COST for misfit, _ in curves]
        if size == 2:
            rivals.append(shape.feedback_misfit(self.against_rest(0)) + _LOOP_COST)
        # Beating the rivals means less if the hidden cause does not fit either.
        return max(min(margin, min(rivals) - common.min()), 0) / 2 / max(common.min() / _FITS, 1) ** 2

    def _as_curves(self, source: int) -> tuple[float, bool]:
        """Chi-square if the other children are curved functions of one, plus independent noise.

        Also whether any is more curved than a skewed hidden cause can make it look.
        """
        cause, own = self.children[source], self.parts[source]
        total, seen, bent = np.zeros_like(own.values), own.seen, False
        for child, part, weight in zip(self.children, self.parts, self.weights, strict=True):
            if child != cause:
                parents = np.array(sorted({cause, *part.parents.tolist(), *own.parents.tolist()} - {child}))
                left = self.residuals.given(child, parents, np.zeros(len(parents)), parents.tolist())
                total, seen = total + weight * left.values, seen * left.seen
                terms = left.coefficients[parents.tolist().index(cause)] ** 2
                bent |= terms[1:].sum() > max(_BENT * terms[0], 0.03 * left.spread**2)
        return float(shape.dependence(cumulants(self.residuals, own, total, seen, self.children))), bent


def _beyond_parents(model: Model, residuals: Residuals, hidden: int, child: int) -> tuple[Residual, float]:
    """A child less all that measured variables do to it, and its correlation with the hidden variable's own part."""
    slopes, upstream = model.slopes(child), model.slopes(hidden)
    loading = slopes[hidden]
    for parent, slope in upstream.items():
        slopes[parent] = slopes.get(parent, 0) + loading * slope
    measured = model.measured(slopes)
    residual = residuals.given(child, np.array(measured, np.int64), np.array([slopes[p] for p in measured], float))
    own = model.regression(hidden, model.measured(upstream))[-1, -1]
    return residual, loading * np.sqrt(own) / max(residual.spread, 1e-6)
