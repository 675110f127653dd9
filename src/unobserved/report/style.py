"""How nodes and links look, and the key that says so. Figures and pages share them."""

import math
from collections.abc import Collection, Iterable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path

if TYPE_CHECKING:
    from unobserved.report.links import Link

FONT_SIZE, SMALL_SIZE, LINE_HEIGHT = 10, 9, 12.5  # points
# From Okabe and Ito's palette, which readers with colour blindness can tell apart.
POSITIVE, NEGATIVE, UNSIGNED, OUTLINE = "#0072b2", "#d55e00", "#6b6b6b", "#444444"
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000", "#999999")
# DejaVu Sans comes with Matplotlib. The others supply the East Asian letters that it lacks, where they are installed.
_FAMILIES = ("DejaVu Sans", "Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
_DASHES = {"observed": (), "hidden": (5, 2.5), "candidate": (1.2, 2.4)}


class Box(NamedTuple):
    fill: str
    width: float  # of the outline
    radius: float
    padding: tuple[float, float]
    dashes: tuple[float, ...]
    meaning: str


class Stroke(NamedTuple):
    colour: str
    width: float
    dashes: tuple[float, ...]  # in points
    arrow: bool


class KeyEntry(NamedTuple):
    meaning: str
    box: Box | None = None
    stroke: Stroke | None = None


BOXES = {
    "observed": Box("#f1f4f7", 0.6, 3, (12, 8), (), "measured variable"),
    "hidden": Box("#ffd66b", 1.3, 11, (22, 14), _DASHES["hidden"], "hidden variable"),
    "weak": Box("#fff6dc", 0.8, 11, (22, 14), _DASHES["hidden"], "hidden variable, less sure"),
    "candidate": Box("#ffffff", 1.1, 11, (22, 14), _DASHES["candidate"], "candidate, not confirmed"),
}


def stroke_of(link: Link) -> Stroke:
    strength = link.arc.strength
    colour = UNSIGNED if not link.signed else POSITIVE if strength > 0 else NEGATIVE
    width = 0.6 + 1.9 * min(abs(strength), 1) if math.isfinite(strength) else 1.0
    return Stroke(colour, round(width, 2), _DASHES[link.arc.kind], link.arc.directed)


def key(looks: Collection[str], links: Iterable[Link]) -> list[KeyEntry]:
    """An entry for every kind of node and line among these."""
    links = list(links)
    colours, arcs = {stroke_of(link).colour for link in links}, [link.arc for link in links]
    kinds, plain = {arc.kind for arc in arcs}, Stroke(OUTLINE, 1.2, (), False)
    lines = (
        (POSITIVE in colours, "positive link (wider: stronger)", Stroke(POSITIVE, 2, (), False)),
        (NEGATIVE in colours, "negative link (wider: stronger)", Stroke(NEGATIVE, 2, (), False)),
        (UNSIGNED in colours, "link without a sign", Stroke(UNSIGNED, 2, (), False)),
        (any(arc.directed for arc in arcs), "arrow: from cause to effect", plain._replace(arrow=True)),
        (not all(arc.directed for arc in arcs), "no arrow: direction unknown", plain),
        ("hidden" in kinds, "link of a hidden variable", plain._replace(dashes=_DASHES["hidden"])),
        ("candidate" in kinds, "link of a candidate", plain._replace(dashes=_DASHES["candidate"])),
    )
    remarks = (
        (any(link.delay and link.arc.source != link.arc.target for link in links), "Label on an arrow: its delay"),
        (any(arc.source == arc.target for arc in arcs), "Loop: effect on its own future"),
    )
    return [
        *(KeyEntry(box.meaning, box) for look, box in BOXES.items() if look in looks),
        *(KeyEntry(meaning, stroke=stroke) for used, meaning, stroke in lines if used),
        *(KeyEntry(meaning) for used, meaning in remarks if used),
    ]


@cache
def font_families() -> list[str]:
    """The last is for an SVG's viewer, who may have none of the others."""
    installed = {font.name for font in fontManager.ttflist}
    return [*(family for family in _FAMILIES if family in installed), "sans-serif"]


@cache
def font(size: float = FONT_SIZE) -> FontProperties:
    return FontProperties(family=font_families(), size=size)


def text_size(text: str, size: float = FONT_SIZE) -> tuple[float, float]:
    """Width and height in points."""
    lines = text.split("\n")
    widths = (text_to_path.get_text_width_height_descent(line, font(size), ismath=False)[0] for line in lines)
    return max(widths), LINE_HEIGHT * len(lines)
