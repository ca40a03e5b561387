"""What a result says about itself, in a form that every medium can show. All text is plain."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: What a panel's legend shows: an artist for each label.
Legend = dict[str, Any]


class Prose(str):
    """An observable's own words, in which a page may raise the power in "t^0.85"."""


class Verbatim(str):
    """A paragraph, such as a command, that must stay on one line to be copied."""


@dataclass(frozen=True)
class Table:
    """Rows of text. `align` has an "l" for each column of words and an "r" for each of numbers.

    The first column names the row.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    caption: str = ""


#: A paragraph, or a table.
Block = str | Table


@dataclass(frozen=True)
class Panel:
    """A figure. `draw` fills the axes that it is given, and returns the entries of any legend.

    `name` names its files, and `caption` says how to read it. `square` asks for room to draw a
    shape that has no x and y axes.
    """

    name: str
    title: str
    caption: str
    draw: Callable[[Axes], Legend | None]
    square: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block] = ()
    panels: Sequence[Panel] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Document:
    """A whole report: `findings` open it, and `methods` and `citations` close it.

    `curves` are tables of raw values, column by column, which an export writes as CSV files.
    """

    title: str
    findings: Sequence[Block]
    sections: Sequence[Section] = ()
    methods: Sequence[Block] = ()
    citations: Sequence[str] = ()
    curves: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def panels(self) -> list[Panel]:
        return [panel for section in self.sections for panel in section.panels]


@singledispatch
def summary(result: object) -> Sequence[Block]:
    """About a screenful, for a terminal or a notebook."""
    raise TypeError(f"No summary is registered for {type(result).__name__}.")


@singledispatch
def document(result: object) -> Document:
    """The full report."""
    raise TypeError(f"No document is registered for {type(result).__name__}.")
