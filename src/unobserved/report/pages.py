"""What the report and the notebook display share."""

from base64 import b64encode
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from unobserved.core.wording import printable
from unobserved.export.pictures import encode


class Picture(NamedTuple):
    address: str  # a data URL: inside an <img>, an SVG can neither run nor restyle anything
    width: float  # in points
    height: float


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def picture_of(figure: Figure) -> Picture:
    width, height = (72 * figure.get_size_inches()).round(2).tolist()
    return Picture(f"data:image/svg+xml;base64,{b64encode(encode(figure, 'svg')).decode()}", width, height)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("unobserved.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
