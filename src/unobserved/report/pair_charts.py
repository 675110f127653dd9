"""A pair as charts: the data with the fit in each direction, the lines of evidence, and any recovered mediator."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from unobserved.core.arrays import Floats
from unobserved.methods.pair.finding import Curve, Fit
from unobserved.report.charts import Chart, label_rows, short
from unobserved.report.style import NEGATIVE, POSITIVE, UNSIGNED
from unobserved.results.pair_reasons import QUESTIONS, lines_of_evidence, rests_on_the_past

if TYPE_CHECKING:
    from unobserved.results.pair import PairResult


def pair_charts(result: PairResult) -> Iterator[Chart]:
    points = np.empty((0, 2)) if result.points is None else result.points
    x, y = short(result.x), short(result.y)
    drawn = f" {len(points):,} of the {result.rows:,} rows are drawn." * (0 < len(points) < result.rows)
    sides = (points, result.forward, x, y, "x->y"), (points[:, ::-1], result.backward, y, x, "y->x")
    for side, fit, cause, effect, verdict in sides:
        chosen = result.verdict == verdict
        colour, labels = POSITIVE if chosen else UNSIGNED, [_in_deviations(cause), _in_deviations(effect)]
        caption = f"The data, with {cause} taken as the cause."
        caption += " The line is the fitted mean, and the band should hold 80% of the points." * bool(fit.curve)
        caption += " Both are at the same step, so this does not show the lag." * rests_on_the_past(result)
        draw = partial(_draw_relation, points=side, curve=fit.curve, colour=colour, labels=labels)
        yield Chart(f"{cause} to {effect}", f"{cause} → {effect}" + " (favoured)" * chosen, caption + drawn, draw)
    if result.evidence.keys() & QUESTIONS.keys() and result.verdict != "independent":
        yield _evidence(result, x, y)
    if result.favoured.latent is not None:
        ordered, names = (points, (x, y)) if result.score >= 0 else (points[:, ::-1], (y, x))
        yield from _latent(result, ordered, *map(_in_deviations, names))


def _evidence(result: PairResult, x: str, y: str) -> Chart:
    lines = lines_of_evidence(result)
    names, values = [short(name) for name, _ in lines], np.array([value for _, value in lines])

    def draw(axes: Axes) -> None:
        axes.barh(range(len(lines)), values, color=[POSITIVE if value > 0 else NEGATIVE for value in values])
        axes.axvline(0, color=UNSIGNED, linewidth=0.7)
        label_rows(axes, names)
        reach = max(1.1 * abs(values).max(), 2)
        axes.set(xlim=(-reach, reach), xlabel=f"log odds\nright: {short(x, 14)} is the cause\nleft: {short(y, 14)} is")

    caption = "Each line of evidence pulls one way, and the score is their sum. The table says what each one asks."
    return Chart("evidence", "Lines of evidence", caption, draw)


def _latent(result: PairResult, points: Floats, cause: str, effect: str) -> Iterator[Chart]:
    fit = result.favoured
    latent = np.asarray(fit.latent)[list(result.point_rows)]
    caveat = "" if result.mediators else " No mediator is claimed."
    if fit.stages:
        chain = np.column_stack([points[:, 0], latent, points[:, 1]])
        labels = [cause, *(f"M{k}, estimated" for k in range(1, fit.depth + 1)), effect]
        caption = f"A hidden step is estimated from the two variables, so a tight fit here is no evidence.{caveat}"
        for k, stage in enumerate(fit.stages):
            draw = partial(
                _draw_relation, points=chain[:, k : k + 2], curve=stage, colour=NEGATIVE, labels=labels[k : k + 2]
            )
            yield Chart(f"step {k + 1}", f"Step {k + 1} of the chain" + " (not claimed)" * bool(caveat), caption, draw)
        return
    strongest = int(latent.std(0).argmax())

    def draw_noise(axes: Axes) -> None:
        dots = axes.scatter(points[:, 0], points[:, 1], c=latent[:, strongest], s=5, linewidths=0, rasterized=True)
        axes.figure.colorbar(dots, ax=axes, label=f"M{strongest + 1}, estimated")
        axes.set(xlabel=cause, ylabel=effect)

    caption = f"The rows, coloured by the hidden noise that the fitted chain uses most.{caveat}"
    yield Chart("latent noise", "The most active latent noise", caption, draw_noise)
    if fit.training is not None:
        caption = "How well each direction fitted as training went on. Both should have levelled off."
        other = result.backward if result.score >= 0 else result.forward
        yield Chart("training", "Training", caption, partial(_draw_training, favoured=fit, other=other))


def _draw_training(axes: Axes, favoured: Fit, other: Fit) -> None:
    for fit, label, colour in ((favoured, "favoured direction", NEGATIVE), (other, "the reverse", UNSIGNED)):
        if fit.training is not None:
            axes.plot(np.arange(len(fit.training)) + 1, fit.training, color=colour, label=label)
    axes.set(xlabel="epoch", ylabel="lower bound (nats a row)")
    axes.legend()


def _draw_relation(axes: Axes, points: Floats, curve: Curve | None, colour: str, labels: list[str]) -> None:
    size = 5 if len(points) > 300 else 14
    axes.scatter(points[:, 0], points[:, 1], s=size, c="#9a9a9a", alpha=0.6, linewidths=0, rasterized=True)
    axes.set(xlabel=labels[0], ylabel=labels[1])
    if curve:
        axes.autoscale_view()
        axes.set_autoscale_on(not len(points))  # the data set the limits: far from them a fit can run wild
        axes.plot(curve.inputs, curve.mean, color=colour, label="fitted mean")
        axes.fill_between(curve.inputs, curve.low, curve.high, color=colour, alpha=0.18, linewidth=0, label="80% band")
        axes.legend()


def _in_deviations(name: str) -> str:
    return f"{name} (standardized)"
