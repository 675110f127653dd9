"""RLCI, from the paper "Hidden Variable Discovery Based on Regression and Entropy".

Regression loss increase with causal intensity has four stages: the PC skeleton, pruning by regression, a hidden common
cause in place of each unusually weak link, and IGCI for directions. It assumes linear dependence, faithfulness, direct
links of about equal strength, and at most one hidden parent for each variable. The paper gives neither thresholds nor
estimators: docs/rlci.md lists ours, and docs/reproduction.md compares them with others.
"""

import numpy as np

from unobserved.core.controls import Controls
from unobserved.core.errors import InputError
from unobserved.core.sample import Sample
from unobserved.core.structure import Structure
from unobserved.methods.rlci.confounders import hidden_causes
from unobserved.methods.rlci.intensity import causal_intensities, weak_links
from unobserved.methods.rlci.loss import loss_increases, prune
from unobserved.methods.rlci.orientation import direction_scores, suits_igci
from unobserved.methods.skeleton import ALPHA, MAX_DEPTH, check_range, find_skeleton
from unobserved.stats.correlation import correlate
from unobserved.stats.wild_rows import without_wild_rows

_ASSUMPTION = (
    "RLCI takes a link that is much weaker than the others for a hidden cause."
    " It cannot tell a hidden cause from a weak direct effect."
)
_MARGINS = {"igci-checked": 0.0, "igci": 0.0, "skew": 2.0}
_CAVEATS = {
    "igci-checked": "Arrows come from IGCI, and only on links that are curved and nearly free of noise, as it assumes."
    " For linear effects of skewed causes, use orientation 'skew'.",
    "igci": "Arrows come from IGCI, which suits nonlinear effects with little noise. On linear effects it is no better"
    " than a coin flip and often reversed; use orientation 'skew' there.",
    "skew": "Arrows come from skew, which assumes linear effects of skewed causes.",
}


def fit(
    sample: Sample,
    controls: Controls,
    *,
    alpha: float = ALPHA,
    loss_threshold: float = 0.03,
    intensity_ratio: float = 0.4,
    orientation: str = "igci-checked",
    margin: float | None = None,
    max_depth: int = MAX_DEPTH,
    max_tests: int | None = None,
) -> Structure:
    """Find a graph with hidden common causes in the paper's four stages.

    Parameters
    ----------
    sample : Sample
    controls : Controls
    alpha : float
        The level of the tests in stages 1 and 3.
    loss_threshold : float
        Stage 2 drops an edge whose normalized loss increase is below this in both directions.
    intensity_ratio : float
        Stage 3 calls a link confounded if its intensity is below this share of the median link's.
    orientation : {"igci-checked", "igci", "skew"}
        The rule of stage 4. The default uses IGCI only where its assumption holds, and "igci" on every link, as the
        paper does.
    margin : float, optional
        An edge whose score is no larger stays undirected. By default 0 nats for IGCI and 2 standard errors for skew.
    max_depth, max_tests : int
        The bounds of stage 1, as for PC.
    """
    if orientation not in _MARGINS:
        raise InputError(f"Unknown orientation {orientation!r}. Choose one of: {', '.join(_MARGINS)}.")
    margin = _MARGINS[orientation] if margin is None else margin
    check_range("loss_threshold", loss_threshold, 0, 1)
    check_range("intensity_ratio", intensity_ratio, 0, 1)
    check_range("margin", margin, 0)

    sample, wild = without_wild_rows(sample)
    correlations = correlate(sample, controls, definite=False)
    skeleton = find_skeleton(correlations, controls, alpha, max_depth, max_tests)
    edges = skeleton.edges
    stages = {"skeleton": edges.stage()}
    settings: dict[str, float | str] = {
        **skeleton.settings,
        "loss_threshold": float(loss_threshold),
        "intensity_ratio": float(intensity_ratio),
        "orientation": orientation,
        "margin": float(margin),
    }
    if skeleton.partial or controls.out_of_time():
        links = edges.links(correlations, edges.settle(edges.known, np.zeros(len(edges.known))))
        notes = (*skeleton.notes, *wild, "Time ran out in stage 1, so no hidden cause or direction was sought.")
        return Structure(links, stages=stages, settings=settings, notes=notes, partial=True)

    controls.progress("RLCI stages", 1, 4)
    losses = loss_increases(correlations, edges)
    stages["loss_increase"] = edges.stage(*losses)
    edges = prune(edges, losses, loss_threshold)
    stages["pruned"] = edges.stage()

    controls.progress("RLCI stages", 2, 4)
    rows = correlations.pair_rows(edges.first, edges.second)
    rows *= len(sample.values) / correlations.rows  # from here on, a long table is known by its drawn rows
    intensities = causal_intensities(sample.values, edges.first, edges.second, rows)
    stages["intensity"] = edges.stage(intensities.values, intensities.values)
    weak, shortfall = weak_links(intensities, ~edges.disputed, intensity_ratio, alpha, len(correlations.matrix))
    randomized = controls.constraints.randomized if controls.constraints else ()
    weak &= ~(edges.required | np.isin(edges.first, randomized) | np.isin(edges.second, randomized))
    hidden = hidden_causes(sample.values, correlations.matrix, edges[weak], shortfall[weak])
    edges = edges[~weak]

    controls.progress("RLCI stages", 3, 4)
    scores = direction_scores(sample.values, edges, rows[~weak], orientation)
    stages[orientation.removesuffix("-checked")] = edges.stage(scores, -scores)
    ways = np.sign(scores).astype(np.int64) * (np.abs(scores) > margin + 1e-12)
    if orientation == "igci-checked":
        ways *= suits_igci(sample.values, edges, ways, np.tanh(intensities.dependence[~weak]))
    links = edges.links(correlations, edges.settle(ways, np.abs(scores)))
    controls.progress("RLCI stages", 4, 4)
    notes = (_ASSUMPTION, _CAVEATS[orientation], *skeleton.notes, *wild, *edges.notes())
    return Structure(links, hidden, stages=stages, settings=settings, notes=notes, census=correlations.census())
