"""The ways in which every result can be shown and saved."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eventlab.errors import EventlabError, unknown_name
from eventlab.report.document import Block, Document, Panel
from eventlab.report.terminal import as_text
from eventlab.runtime.files import PathLike, check_output, whole_file
from eventlab.runtime.threads import using_threads

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The page's name in an exported folder.
PAGE = "report.html"


class Reportable(ABC):
    """A result that describes itself, in `to_dict`, `summary` and `document`, and gets the rest."""

    #: The name of its JSON file in an exported folder.
    json_name = "result.json"

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Everything, in the types of strict JSON."""

    @abstractmethod
    def summary(self) -> Sequence[Block]:
        """About a screenful, for a terminal or a notebook."""

    @abstractmethod
    def document(self) -> Document:
        """The full report."""

    @property
    def input_files(self) -> Sequence[PathLike]:
        """The files that were read, which no output may replace."""
        return ()

    def __str__(self) -> str:
        return as_text(self.summary())

    def _repr_html_(self) -> str:
        from eventlab.report.page import as_fragment

        return as_fragment(self.summary())

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False) + "\n"

    def save(self, path: PathLike) -> None:
        """Write the result as strict JSON."""
        self._write(path, self.to_json())

    def report(self, path: PathLike, *, threads: int | None = None) -> None:
        """Write one self-contained HTML page: findings, tables, figures and methods."""
        from eventlab.report.drawing import draw_all
        from eventlab.report.page import as_page

        check_output(path, self.input_files)
        document = self.document()
        with using_threads(threads):
            drawings = draw_all(document.panels)
        self._write(path, as_page(document, [each["svg"] for each in drawings]))

    def export(self, folder: PathLike, *, threads: int | None = None) -> list[Path]:
        """Write the JSON, the page, each curve as CSV and each figure as PDF and PNG."""
        from eventlab.report.folder import export

        with using_threads(threads):
            return export(self, Path(folder))

    def plot(self, ax: Axes | None = None, figure: str | None = None) -> Axes:
        """Draw one of the report's figures, by default the first, on `ax` or on new axes."""
        return plot(self.document().panels, ax, figure)

    def _write(self, path: PathLike, text: str) -> None:
        check_output(path, self.input_files)
        with whole_file(path) as partial:
            partial.write_bytes(text.encode())


def plot(panels: Sequence[Panel], axes: Axes | None, name: str | None) -> Axes:
    """Draw one of `panels` in the caller's own matplotlib style."""
    from eventlab.report.canvas import plot_panel

    if isinstance(axes, str):
        raise EventlabError(f"plot() takes the axes first. Write plot(figure={axes!r}).")
    if not panels:
        raise EventlabError("There is nothing to draw: no curve has any points.")
    by_name = {panel.name: panel for panel in panels}
    if name is not None and name not in by_name:
        raise unknown_name("figure", name, by_name)
    return plot_panel(panels[0] if name is None else by_name[name], axes)
