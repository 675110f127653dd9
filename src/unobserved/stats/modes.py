"""Groups of rows with a valley of the density between them.

The rows are split along the direction in which they are most clearly two-humped, and so is each part, until no valley
is left. A skewed or flat distribution has no valley, so it stays whole however badly one Gaussian fits it.

Reference: Pena and Prieto 2001, JASA 96:1433 (cluster identification using projections).
"""

import numpy as np

from unobserved.core.arrays import Flags, Floats, Ints

FEWEST_ROWS, _LEAST_SHARE = 5, 0.02  # of a group
_MOST_GROUPS = 16
_ROWS_A_DIMENSION, _MOST_DIMENSIONS = 8, 30
_STARTS = 6  # of each kind
_EM_STEPS = 25
_PLACES = 120  # at which a density is read
_HINTED = 1.0
_SURE = 0.09  # how often neighbours along a column differ in side, over how often they would by chance
_DEPTH, _CLEAR = 0.6, 3.0  # a valley holds under this share of the lower peak's rows, by so many standard errors


def principal_axes(values: Floats) -> Floats:
    """(columns, dimensions): the weights of the leading principal components of centred rows, each of variance 1."""
    rows, columns = values.shape
    most = min(max(rows // _ROWS_A_DIMENSION, 2), _MOST_DIMENSIONS)
    levels, vectors = np.linalg.eigh(values.T @ values if columns <= rows else values @ values.T)
    kept = np.flatnonzero(levels > 1e-9 * levels[-1])[::-1][:most]
    axes = vectors[:, kept] if columns <= rows else values.T @ vectors[:, kept] / np.sqrt(levels[kept])
    return axes * np.sqrt(rows / levels[kept])


def split_at_valleys(values: Floats, worth: float = 1.0) -> Ints:
    """The group of each row of `values`, from 0. Each row is `worth` that many independent ones."""
    labels, waiting = np.zeros(len(values), np.int64), [0]
    fewest = max(FEWEST_ROWS, _LEAST_SHARE * len(values))
    while waiting and labels.max() + 1 < _MOST_GROUPS:
        group = waiting.pop(0)
        rows = np.flatnonzero(labels == group)
        if len(rows) >= 3 * fewest and (beyond := _split_any(values[rows], fewest, worth)) is not None:
            waiting += [group, int(labels.max()) + 1]
            labels[rows[beyond]] = waiting[-1]
    return labels


def _split_any(values: Floats, fewest: float, worth: float) -> Flags | None:
    """In the leading principal components; or, where those leave most columns out, in the flattest columns."""
    centred = values - values.mean(axis=0)
    if not centred.any():
        return None
    axes = principal_axes(centred)
    side = _split(centred, centred @ axes, fewest, worth)
    if side is None and len(axes) > 2 * axes.shape[1]:
        flat = _flattest(centred, min(axes.shape[1], _STARTS))
        side = _split(centred, flat @ principal_axes(flat), fewest, worth) if flat.any() else None
    return side


def _flattest(centred: Floats, count: int) -> Floats:
    """The columns of least kurtosis, which is how two humps of similar size show."""
    squares = centred**2
    kurtosis = ((squares**2).mean(axis=0) + 1e-12) / (squares.mean(axis=0) ** 2 + 1e-24)
    return centred[:, np.argsort(kurtosis.round(9), kind="stable")[:count]]


def _split(centred: Floats, white: Floats, fewest: float, worth: float) -> Flags | None:
    # A few far rows would make a class of their own, and flatten every other direction.
    white /= np.maximum(np.linalg.norm(white, axis=1, keepdims=True) / (np.sqrt(white.shape[1]) + 2.5), 1)
    white -= white.mean(axis=0)
    white = white @ np.linalg.inv(np.linalg.cholesky(white.T @ white / len(white))).T
    projections, spreads, gains = _two_classes(white, _starts(centred, white))
    charge = (white.shape[1] + 1) / 2 * np.log(len(white) * worth)
    projections, spreads = projections[gains * worth > charge], spreads[gains * worth > charge]
    (clarities, cuts), tried = _valleys(projections, spreads, fewest), set()
    for k in np.argsort(-clarities.round(6), kind="stable"):
        side = projections[k] > cuts[k]
        side ^= side[0]
        if clarities[k] * np.sqrt(worth) > _CLEAR and side.tobytes() not in tried:
            tried.add(side.tobytes())
            if not (_one_column_carries(centred, side, worth) or _follows_a_threshold(centred, side, fewest)):
                return side
    return None


def _one_column_carries(centred: Floats, side: Flags, worth: float) -> bool:
    """Whether the two humps may be one column's own noise, which its effects inherit.

    The columns that differ between the sides then tell nothing more, given that one and the columns that do not.
    """
    rows, left = len(side), np.column_stack([centred, side - side.mean()])

    def chi_squares() -> Floats:
        shares = (left[:, -1] @ left[:, :-1]) ** 2 / ((left[:, :-1] ** 2).sum(axis=0) * (left[:, -1] ** 2).sum() + 1e-9)
        return -worth * rows * np.log1p(-np.minimum(shares, 1 - 1e-9))

    least = np.log(rows * worth) + 2 * np.log(centred.shape[1])
    differs = chi_squares() > least
    if not differs.all() and centred[:, ~differs].any():
        basis = centred[:, ~differs] @ principal_axes(centred[:, ~differs])
        left -= basis @ (basis.T @ left) / rows
    carrier = left[:, (chi_squares() * differs).argmax()].copy()
    left -= np.outer(carrier, carrier @ left / (carrier @ carrier + 1e-12))
    return bool((chi_squares() * differs).max() < least)


def _follows_a_threshold(centred: Floats, side: Flags, fewest: float) -> bool:
    """Whether one column, or a sum of them, tells the sides apart almost surely and yet has no valley.

    The side is then a sharp effect of what was measured. Classes that far apart would leave a gap.
    """

    def have_valleys(columns: Floats) -> Flags:
        within = columns - np.where(side[:, None], columns[side].mean(axis=0), columns[~side].mean(axis=0))
        return _valleys(columns.T, np.minimum(within.std(axis=0), columns.std(axis=0) / 2), fewest)[0] > _HINTED

    def decides(columns: Floats) -> Flags:
        changes = np.diff(side[np.argsort(columns, axis=0, kind="stable")], axis=0).mean(axis=0)
        return changes < _SURE * 2 * side.var()

    whole = centred[:, ~have_valleys(centred)]
    if not whole.any():
        return False
    basis = whole @ principal_axes(whole)
    total = basis @ (basis.T @ side[:, None])
    return bool(decides(whole).any() or (decides(total) & ~have_valleys(total)).any())


def _starts(centred: Floats, white: Floats) -> Flags:
    """Cuts of the principal components, of the flattest columns, and of the flattest directions."""
    flat = _flattest(centred, _STARTS)
    fourth = np.linalg.eigh((white.T * (white**2).sum(axis=1)) @ white)[1][:, : _STARTS // 2]
    directions = np.vstack([white.T[:_STARTS], flat.T, (white @ fourth).T])
    leading = white.T[: _STARTS // 2]
    return np.vstack([directions > 0, leading > 1, leading < -1])


def _two_classes(white: Floats, starts: Flags) -> tuple[Floats, Floats, Floats]:
    """From each start, fit two Gaussians of one covariance by EM. In whitened rows that is a matter of one direction.

    Returns the rows along each direction, their spread within a class, and the log-likelihood gained.
    """
    rows, single = len(white), white.astype(np.float32)
    weights = starts.astype(np.float32)
    for _ in range(_EM_STEPS):
        share = weights.mean(axis=1, keepdims=True).clip(1e-3, 1 - 1e-3)
        shift = weights @ single / (rows * share * (1 - share))
        length = np.linalg.norm(shift, axis=1, keepdims=True) + 1e-9
        along, within = shift / length @ single.T, np.maximum(1 - share * (1 - share) * length**2, 1e-4)
        log_odds = length / within * (along - (0.5 - share) * length) + np.log(share / (1 - share))
        weights = 0.5 + 0.5 * np.tanh(log_odds / 2)
    lower = np.log1p(-share) - (along + share * length) ** 2 / (2 * within) - np.log(within) / 2
    gains = (lower + np.logaddexp(0, log_odds) + along**2 / 2).sum(axis=1)
    return along.astype(float), np.sqrt(within[:, 0]), gains


def _valleys(values: Floats, spreads: Floats, fewest: float) -> tuple[Floats, Floats]:
    """For each row of `values`, by how many standard errors its clearest valley lies under the lower of the peaks
    beside it, and where.
    """
    ordered = np.sort(values, axis=1)
    places = np.linspace(ordered[:, 0], ordered[:, -1], _PLACES, axis=1)
    bounds = places[:, None] + np.multiply.outer(spreads, [-0.7, 0, 0.7])[..., None]
    ranks = np.array([row.searchsorted(own) for row, own in zip(ordered, bounds, strict=True)], int)
    before, below, after = ranks.reshape(bounds.shape).swapaxes(0, 1)
    counts = after - before
    peaks = np.minimum(np.maximum.accumulate(counts, axis=1), np.maximum.accumulate(counts[:, ::-1], axis=1)[:, ::-1])
    usable = (counts < _DEPTH * peaks) & (np.minimum(below, values.shape[1] - below) >= fewest)
    clarity = usable * np.sqrt(2) * (np.sqrt(peaks) - np.sqrt(counts))
    deepest = np.cumsum(clarity == clarity.max(axis=1, keepdims=True), axis=1)
    middle = (deepest > deepest[:, -1:] // 2).argmax(axis=1)
    return clarity.max(axis=1), places[np.arange(len(places)), middle]
