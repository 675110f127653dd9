"""Figures as files, with their text kept as text."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import matplotlib

from unobserved.core.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from unobserved.results.effect import Effect
    from unobserved.results.graph import GraphResult
    from unobserved.results.pair import PairResult

_DPI = 300
_MOST_PIXELS = 3600**2  # encoding a larger picture takes seconds
_LONGEST_SIDE = 30_000  # pixels; viewers refuse more
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "unobserved",
    "svg.image_inline": True,
    "pdf.fonttype": 42,
    "savefig.bbox": "standard",  # a page lays its buttons over the picture, which must not be cropped
}
_NO_GLYPH = r"Glyph (\d+) .* missing from"
_UNDATED = {"png": None, "svg": {"Date": None}, "pdf": {"CreationDate": None}}  # the same result gives the same file


@contextmanager
def drawing_for(extension: str) -> Iterator[None]:
    """The settings under which a figure is made and encoded."""
    with warnings.catch_warnings(), matplotlib.rc_context(_STYLE):
        # An SVG is shown in the viewer's fonts. The other formats would hold empty boxes in place of a name.
        warnings.filterwarnings("ignore" if extension == "svg" else "error", _NO_GLYPH)
        try:
            yield
        except UserWarning as warning:
            if not (missing := re.match(_NO_GLYPH, str(warning))):
                raise
            raise InputError(
                f"Cannot draw the letter {chr(int(missing[1]))} in a .{extension} file: Matplotlib finds no font for"
                " it. Save as .svg or .html, or for East Asian names install the font Noto Sans CJK."
            ) from None


def encode(figure: Figure, extension: str) -> bytes:
    buffer, inches = io.BytesIO(), figure.get_size_inches()
    dpi = min(_DPI, (_MOST_PIXELS / inches.prod()) ** 0.5, _LONGEST_SIDE / inches.max())
    figure.savefig(buffer, format=extension, dpi=dpi, metadata=_UNDATED[extension])
    return buffer.getvalue()


def picture(extension: str, result: GraphResult | PairResult | Effect, **options: Any) -> bytes:
    with drawing_for(extension):
        return encode(result.plot(**options), extension)


png = partial(picture, "png")
svg = partial(picture, "svg")
pdf = partial(picture, "pdf")
