"""The best model that a start from factors leads to.

Factors are fitted to the columns as recorded: rounding and measurement error only add to an indicator's own noise.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from unobserved.core.arrays import Flags, Floats
from unobserved.methods.search import factors, settings, starts
from unobserved.methods.search.model import Model
from unobserved.methods.search.score import log_likelihood
from unobserved.methods.search.whole_models import WholeModels
from unobserved.stats.factor_analysis import count_above_noise

# Shares of the dependence that the graph with nothing hidden explains. They spare work on plain networks.
_MOSTLY, _PROMISING, _NEARLY_ALL = 0.7, 0.6, 0.85
_GENERAL = 0.35  # of all variance; a first principal component so large may be one cause of every column
_DOMINANT = 2.0  # and so may one that is this many times the second, among many columns
_AMPLE = 300  # rows, below which the loadings of principal components cost most of what they gain
_THICKET = 2.5  # links a column
_REACH = 1.5  # penalties for each root of a column, that a longer search may win back


@dataclass(frozen=True)
class FactorModel:
    model: Model
    score: float
    linked: bool  # links explain much of the dependence too


def search_factors(whole: WholeModels, bare: Model, bare_score: Callable[[], float]) -> FactorModel | None:
    """The best model whose factors explain most of the dependence, if any comes near `bare`, which has none."""
    problem, nats, explained, found = whole.problem, bare.scoring.nats, _explained(whole, bare), []
    controls, columns = problem.controls, bare.columns
    if columns < 4 or len(bare.edges()) < 3 or controls.out_of_time():
        return None
    rows, copies = whole.trusted_rows(problem.tolerance), starts.near_copies(whole.recorded)
    copied = _gain_of_copies(whole.recorded, copies, rows)
    count = max(min(count_above_noise(whole.levels, whole.rows), columns // 3), 1)
    gains = _principal_gains(whole.levels, count, rows) / max(explained - copied, 1)
    # Many small factors gain little as components, each of which loads on every column. They leave a thicket of links.
    wide = columns > settings.NARROW
    thicket = wide and len(bare.ends()[0]) > _THICKET * columns
    broad = gains[: columns // 4].max() > _PROMISING * min(whole.rows / _AMPLE, 1)
    if wide and not (broad or thicket):
        return None
    scoring = problem.scoring(whole.as_recorded, problem.tolerance)
    promising = thicket or gains[: columns // 10 + 1].max() > _PROMISING
    general = whole.levels[0] > _GENERAL * whole.levels.sum() or (
        wide and whole.levels[0] > _DOMINANT * whole.levels[1]
    )
    for done, members in enumerate(_starts(whole.recorded, copies, count, general or columns <= settings.SMALL)):
        controls.progress("Starting from factors", done, 4)
        model = factors.lay_factors(whole.recorded, scoring, members, controls.seed)
        share = (log_likelihood(model) - copied) / max(explained - copied, 1)
        if share > _MOSTLY and not controls.out_of_time():
            factors.add_links(model, controls)
            one = FactorModel(model, whole.score(model, whole.as_recorded), share < _NEARLY_ALL)
            if not one.linked or one.score > bare_score() - _REACH * nats * np.sqrt(columns):
                found.append(_polished(whole, one, members))
        elif wide and not (promising or general):
            break
    best = None
    for one in found:  # the clusters come first, and stay unless another start does clearly better
        if one.model.hidden and (not best or one.score - best.score > _handicap(one.model, best.model) * nats):
            best = one
    return None if controls.out_of_time() else best


def _handicap(challenger: Model, holder: Model) -> float:
    extra = len(challenger.hidden) - len(holder.hidden)
    # Any table has communities, so they are no reason to doubt a single factor.
    return settings.TIE if len(challenger.hidden) == 1 else settings.EXTRA_FACTOR * max(extra, 1)


def _gain_of_copies(covariance: Floats, copies: dict[int, int], rows: float) -> float:
    """The log-likelihood that the links to near copies gain, which no factor could."""
    left = [1 - covariance[pair] ** 2 / covariance[pair, pair].prod() for pair in copies.items()]
    return -rows / 2 * sum(np.log(max(share, 1e-7)) for share in left)


def _explained(whole: WholeModels, bare: Model) -> float:
    twin = bare.copy()
    twin.move_to(whole.recorded)
    return max(log_likelihood(twin) / twin.scoring.trusted_rows * whole.trusted_rows(twin.scoring.tolerance), 1)


def _polished(whole: WholeModels, found: FactorModel, members: Flags) -> FactorModel:
    """After a longer search, at the tolerance that suits the model."""
    problem = whole.problem
    for step, tolerance in enumerate(whole.tolerances()):
        model = found.model
        if step:
            scoring = problem.scoring(whole.as_recorded, tolerance)
            model = factors.lay_factors(whole.recorded, scoring, members, problem.controls.seed)
            factors.add_links(model, problem.controls)
        factors.temper(model, problem.controls)
        score = whole.score(model, whole.as_recorded)
        if step and (score < found.score or problem.controls.out_of_time()):
            break
        found = replace(found, model=model, score=score)
    return found


def _starts(covariance: Floats, copies: dict[int, int], count: int, general: bool) -> Iterator[Flags]:
    """[column, factor], with no factor for the `copies`."""
    scale, kept = np.sqrt(covariance.diagonal()), [column for column in range(len(covariance)) if column not in copies]
    matrix, spread = (
        (covariance / scale / scale[:, None])[np.ix_(kept, kept)],
        np.eye(len(covariance), dtype=bool)[:, kept],
    )
    clusters = starts.from_clusters(matrix)
    if clusters.size:
        yield spread @ clusters
    # Communities tend to join two traits, and eigenvalues to split one, so a count between the two is tried as well.
    between = [count - 1] if len(kept) <= settings.NARROW and count > clusters.shape[1] + 1 > 1 else []
    for own_count in [*between, count]:
        rotated = starts.from_rotation(matrix, own_count)
        if rotated.size and {own.tobytes() for own in rotated.T} != {own.tobytes() for own in clusters.T}:
            yield spread @ rotated
    if general and count > 1:
        yield spread @ np.ones((len(kept), 1), bool)


def _principal_gains(levels: Floats, count: int, rows: float) -> Floats:
    """The log-likelihood of 1 to `count` principal components, less 2 nats for each loading."""
    kept = np.arange(1, count + 1)
    rest = (levels.sum() - np.cumsum(levels)[:count]) / (len(levels) - kept)
    gains = -rows / 2 * (np.cumsum(np.log(levels[:count])) + (len(levels) - kept) * np.log(np.maximum(rest, 1e-9)))
    return gains - 2 * kept * len(levels)
