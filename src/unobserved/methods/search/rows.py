"""Kernels that read rows: residuals with smooth curves, their entropy, and joint cumulants.

They work in single precision, which is ample for statistics whose sampling error is above a thousandth.
"""

import numpy as np
from numpy.typing import NDArray

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.core.compiled import reducing_kernel

Singles = NDArray[np.float32]
TERMS = 5  # of a column's basis: the column, then four curves
FEWEST_ROWS = 30
_INTERACTING = 8  # the most parents among which products are sought
_HALVINGS = 3
_CHARGE = 1.5  # times 1 / (bandwidth * rows); about twice the estimate's bias on Gaussian noise
_REACH = 8.0  # in standard deviations; what lies further out shares the last bin


@reducing_kernel
def dot(first: Singles, second: Singles) -> float:
    total = np.float32(0)
    for row in range(len(first)):
        total += first[row] * second[row]
    return float(total)


@reducing_kernel
def subtract(target: Singles, weight: float, source: Singles) -> None:
    factor = np.float32(weight)
    for row in range(len(target)):
        target[row] -= factor * source[row]


@reducing_kernel
def normalize(target: Singles, seen: Singles) -> float:
    """Give the seen rows mean 0 and variance 1, and the others 0. Returns the variance that they had."""
    rows = max(dot(seen, seen), 1.0)
    mean = np.float32(dot(target, seen) / rows)
    for row in range(len(target)):
        target[row] = (target[row] - mean) * seen[row]
    variance = dot(target, target) / rows
    scale = np.float32(variance**-0.5 if variance > 1e-8 else 0.0)
    for row in range(len(target)):
        target[row] *= scale
    return variance


@reducing_kernel
def ramp(value: np.float32, knot: float) -> np.float32:
    shifted = value - np.float32(knot)
    return np.sqrt(shifted * shifted + np.float32(0.3))


@reducing_kernel
def fill_curves(basis: Singles, seen: Singles) -> None:
    """Fill basis[1:] with orthonormal curves of basis[0]. They run straight in the tails, where rows are few."""
    for row in range(basis.shape[1]):
        basis[1, row] = ramp(basis[0, row], 0.0)
    for term, knot, sign in ((2, 0.7, -1.0), (3, 1.2, 1.0), (4, 1.6, -1.0)):
        for row in range(basis.shape[1]):
            basis[term, row] = ramp(basis[0, row], knot) + np.float32(sign) * ramp(basis[0, row], -knot)
    rows = max(dot(seen, seen), 1.0)
    for term in range(1, TERMS):
        normalize(basis[term], seen)
        for earlier in range(term):
            subtract(basis[term], dot(basis[term], basis[earlier]) / rows, basis[earlier])
        if normalize(basis[term], seen) < 1e-5:  # a column with few levels has fewer curves
            subtract(basis[term], 1.0, basis[term].copy())


@reducing_kernel
def product_share(left: Singles, first: Singles, second: Singles) -> float:
    """The share of a residual that a product explains, by a statistic that uneven noise does not inflate."""
    total = squares = np.float32(0)
    for row in range(len(left)):
        term = left[row] * first[row] * second[row]
        total += term
        squares += term * term
    return float(total) ** 2 / max(float(squares), 1e-9) / len(left)


@reducing_kernel
def _soft_step(value: np.float32) -> np.float32:
    return value / np.sqrt(np.float32(1) + value * value)


@reducing_kernel
def even_out(values: Singles, seen: Singles, basis: Singles, parents: Ints, penalty: float) -> tuple[Singles, float]:
    """A standardized residual divided by a scale that follows its parents, and the nats a row that this gains.

    Only parents that are worth `penalty` count, as in the location-scale noise model of Immer et al. 2023.
    """
    rows, gain, evened = max(dot(seen, seen), 1.0), 0.0, values
    for parent in parents:
        own, first, second, size, along = basis[parent, 0], np.float32(0), np.float32(0), np.float32(0), np.float32(0)
        for row in range(len(own)):  # one pass, since few parents get further
            step = seen[row] * _soft_step(own[row])
            first, second = first + step, second + step * step
            size, along = size + abs(evened[row]), along + abs(evened[row]) * step
        mean = first / rows
        variance = second / rows - mean**2
        slope = (along / max(float(size), 1e-9) - mean) / np.sqrt(variance) if variance > 1e-8 else 0.0
        if slope**2 > penalty / 2:
            scales, logs = np.empty_like(own), 0.0
            for row in range(len(own)):
                scales[row] = max(1 + seen[row] * slope * (_soft_step(own[row]) - mean) / np.sqrt(variance), 0.15)
                logs += np.log(scales[row])
            trial = evened / scales
            change = -logs / rows - np.log(max(normalize(trial, seen), 1e-9)) / 2 - penalty / 2
            if change > 0:
                evened, gain = trial, gain + change
    return evened, gain


@reducing_kernel
def residual(
    basis: Singles, seen: Singles, node: int, parents: Ints, slopes: Floats, curved: Flags, penalty: float
) -> tuple[Singles, Singles, Floats, Floats, float, float]:
    """The standardized residual of `node`, with a curve for each parent that is marked or is worth `penalty`.

    Two parents whose product is worth as much get that too. Returns the residual, the rows that it has, its
    coefficients on each parent's basis and on their products, its standard deviation, and the fall in log variance
    that curves and products bring. Marks in `curved` the parents that got one.
    """
    left, mask = basis[node, 0].copy(), seen[node % len(seen)].copy()
    coefficients, interactions = np.zeros((len(parents), TERMS)), np.zeros((len(parents), len(parents)))
    for k in range(len(parents)):
        subtract(left, slopes[k], basis[parents[k], 0])
        coefficients[k, 0] = slopes[k]
        if len(seen) > 1:
            for row in range(len(mask)):
                mask[row] *= seen[parents[k], row]
    spread, rows, bends = np.sqrt(normalize(left, mask)), dot(mask, mask), 0
    if rows < FEWEST_ROWS + 2 * TERMS * len(parents):
        for k in range(len(parents)):
            curved[k] = False
    else:
        for k in range(len(parents)):
            share = -(TERMS - 1) / rows
            for term in range(1, TERMS):
                share += (dot(left, basis[parents[k], term]) / rows) ** 2
            curved[k] |= share > penalty * len(mask) / rows
            bends += curved[k]
    terms = [(k, term) for k in range(len(parents)) for term in range(TERMS if curved[k] else 1)]
    if len(parents) <= _INTERACTING and rows >= FEWEST_ROWS + 2 * TERMS * len(parents):
        for k in range(len(parents)):
            for other in range(k):
                if product_share(left, basis[parents[k], 0], basis[parents[other], 0]) > penalty * len(mask) / rows:
                    terms.append((k, -1 - other))
                    bends += 1
    if bends == 0:
        return left, mask, coefficients, interactions, spread, 0.0

    # Least squares by Gram-Schmidt; `recipe` says how each orthonormal vector is made of the terms.
    vectors, recipe = np.empty((len(terms), len(left)), np.float32), np.zeros((len(terms), len(terms)))
    for a, (k, term) in enumerate(terms):
        own, factor = basis[parents[k], max(term, 0)], mask if term >= 0 else basis[parents[-1 - term], 0]
        for row in range(len(left)):
            vectors[a, row] = own[row] * factor[row] * mask[row]
        recipe[a, a] = 1
        for b in range(a):
            overlap = dot(vectors[a], vectors[b]) / rows
            subtract(vectors[a], overlap, vectors[b])
            for c in range(a):
                recipe[a, c] -= overlap * recipe[b, c]
        variance = normalize(vectors[a], mask)
        weight = dot(left, vectors[a]) / rows if variance > 1e-4 else 0.0
        subtract(left, weight, vectors[a])
        for c in range(a + 1):
            recipe[a, c] /= np.sqrt(max(variance, 1e-8))
            k, term = terms[c]
            if term >= 0:
                coefficients[k, term] += spread * weight * recipe[a, c]
            else:
                interactions[k, -1 - term] += spread * weight * recipe[a, c]
    kept = max(normalize(left, mask), 1e-6)
    return left, mask, coefficients, interactions, spread * np.sqrt(kept), -np.log(kept)


@reducing_kernel
def negentropy(values: Singles, seen: Singles, rows: float, finest: float) -> float:
    """How far standardized values, worth so many independent `rows`, are from Gaussian, in nats a row.

    Of kernel estimates with bandwidths down to `finest`, the best after a charge for its detail: a wide kernel is
    steadier on smooth noise, and would blur away the sharp edge of exponential or uniform noise.
    """
    widest = 1.2 * rows**-0.2
    step = widest / 2**_HALVINGS / 1.5
    middle = int(_REACH / step)
    counts = np.zeros(2 * middle + 2)
    for row in range(len(values)):
        place = min(max(values[row] / step + middle, 0.0), 2.0 * middle)
        cell = int(place)
        counts[cell] += seen[row] * (1 - (place - cell))
        counts[cell + 1] += seen[row] * (place - cell)
    best, size = -np.inf, len(counts)
    bell = np.exp(-0.5 * (np.arange(-5.0, 6.0) / 1.5) ** 2)
    for halving in range(_HALVINGS + 1):
        bandwidth = 1.5 * step
        if bandwidth >= finest or halving == _HALVINGS:
            density, total, entropy = np.zeros(size + len(bell)), 0.0, np.log(step)
            for cell in range(size):
                if counts[cell] > 0:
                    for offset in range(len(bell)):
                        density[cell + offset] += bell[offset] * counts[cell]
                        total += bell[offset] * counts[cell]
            for mass in density:
                if mass > 0:
                    entropy -= mass / total * np.log(mass / total)
            gaussian = 0.5 + 0.5 * np.log(2 * np.pi * (1 + bandwidth**2 + step**2 / 6))
            best = max(best, gaussian - entropy - _CHARGE / (bandwidth * rows))
        for cell in range(size // 2 + 1):  # linear binning at twice the step
            before = counts[2 * cell - 1] if cell else 0.0
            after = counts[2 * cell + 1] if 2 * cell + 1 < size else 0.0
            counts[cell] = (counts[2 * cell] if 2 * cell < size else 0.0) + (before + after) / 2
        size, step = size // 2 + 1, 2 * step
    return best


@reducing_kernel
def joint_cumulants(first: Singles, second: Singles, seen: Singles) -> tuple[float, Floats, Floats]:
    """The absolute correlation; the cumulants 21, 12, 31, 22, 13, 30, 40, 03, 04; and one row's covariance of those.

    The second variable's sign is set so that the correlation is positive.
    """
    u, v = first.copy(), second.copy()
    normalize(u, seen)
    normalize(v, seen)
    rows = max(dot(seen, seen), 1.0)
    if dot(u, v) < 0:
        subtract(v, 2.0, v.copy())
    r, two, three = np.float32(dot(u, v) / rows), np.float32(2), np.float32(3)
    terms = np.empty((9, len(u)), np.float32)  # products of Hermite polynomials, whose means are the cumulants
    for k, own, other in ((0, u, v), (1, v, u)):
        for row in range(len(u)):
            x, y = own[row], other[row]
            terms[k, row] = (x * x - seen[row]) * y - two * r * x
        for row in range(len(u)):
            x, y = own[row], other[row]
            terms[2 + 2 * k, row] = (x * x - three) * x * y - three * r * (x * x - seen[row])
        for row in range(len(u)):
            x = own[row]
            terms[5 + 2 * k, row] = (x * x - three) * x
        for row in range(len(u)):
            x = own[row]
            terms[6 + 2 * k, row] = (x * x - two * three) * x * x + three * seen[row]
    for row in range(len(u)):
        x, y = u[row], v[row]
        terms[3, row] = (x * x - seen[row]) * (y * y - seen[row]) + two * r * (r * seen[row] - two * x * y)
    cumulants, covariance = np.empty(9), np.empty((9, 9))
    for a in range(9):
        cumulants[a] = dot(terms[a], seen) / rows
        for b in range(a + 1):
            covariance[a, b] = covariance[b, a] = dot(terms[a], terms[b]) / rows - cumulants[a] * cumulants[b]
        covariance[a, a] = 1.001 * abs(covariance[a, a]) + 1e-3 * (1 + cumulants[a] ** 2)  # above rounding error
    return float(r), cumulants, covariance
