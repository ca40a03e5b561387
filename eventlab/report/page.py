"""A document as one self-contained HTML page, and a summary as HTML for a notebook."""

import re
from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from eventlab.report.pieces import Block, Document, Prose
from eventlab.text import printable
from eventlab.version import __version__

_TAG = re.compile(r"<[^>]*>")
#: A run of markers that all repeat one style.
_MARKERS = re.compile(r'<use [^>]*( style="[^"]*")/>(?:<use [^>]*\1/>)+')
_POWER = re.compile(r"\^([−-]?(?:\d+(?:\.\d+)?(?:e-\d+)?|[^\W\d_]\b))")


def _finalize(text: object) -> object:
    if isinstance(text, Prose):
        return Markup(_POWER.sub(r"<sup>\1</sup>", str(escape(printable(text)))))
    return text if isinstance(text, Markup) else printable(text)


@cache
def _template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("eventlab.report"),
        autoescape=True,
        finalize=_finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name)


def as_fragment(blocks: Sequence[Block]) -> str:
    return _template("notebook.html").render(blocks=blocks)


def as_page(document: Document, figures: Sequence[bytes]) -> str:
    """The page. `figures` has each panel as SVG."""
    drawings = [_inline(each.decode()) for each in figures]
    return _template("page.html").render(document=document, drawings=drawings, version=__version__)


def _inline(svg: str) -> Markup:
    """An SVG file as an `<svg>` element. Matplotlib has escaped its text."""
    svg = re.sub(r">\s+<", "><", svg[svg.index("<svg") :])
    svg = _MARKERS.sub(lambda run: f"<g{run[1]}>{run[0].replace(run[1], '')}</g>", svg)
    return Markup(_TAG.sub(_compact, svg))


def _compact(tag: re.Match[str]) -> str:
    """Drop what a page has no use for: groups' ids, which would repeat, and spare decimals."""
    if tag[0].startswith("<g id="):
        return re.sub(r' id="[^"]*"', "", tag[0])
    if tag[0].startswith(("<use", "<path")):
        return re.sub(r"(?<=\.\d\d)\d+| (?=\n)", "", tag[0]).replace("xlink:", "")
    return tag[0]
