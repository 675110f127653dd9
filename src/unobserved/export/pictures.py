"""Figures as files, with their text kept as text."""

from __future__ import annotations

import io
from functools import partial
from typing import TYPE_CHECKING, Any

import matplotlib

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult
    from unobserved.results.pair import PairResult

_DPI = 300
_LONGEST_SIDE = 3600  # pixels; encoding a larger picture takes seconds
_UNDATED = {"png": None, "svg": {"Date": None}, "pdf": {"CreationDate": None}}  # the same result gives the same file


def picture(extension: str, result: GraphResult | PairResult, **options: Any) -> bytes:
    figure = result.plot(**options)
    dpi = min(_DPI, _LONGEST_SIDE / max(figure.get_size_inches()))
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "unobserved", "pdf.fonttype": 42}):
        figure.savefig(buffer, format=extension, dpi=dpi, metadata=_UNDATED[extension])
    return buffer.getvalue()


png = partial(picture, "png")
svg = partial(picture, "svg")
pdf = partial(picture, "pdf")
