"""The forms that a result takes. Its own methods, such as `plot` and `report`, lead here."""

from pathlib import Path
from typing import TYPE_CHECKING

from eventlab.errors import EventlabError, unknown_name
from eventlab.report.folder import export
from eventlab.report.pieces import document, summary
from eventlab.report.terminal import as_text
from eventlab.results.reportable import Reportable, Showable
from eventlab.runtime.files import PathLike, check_output, write_bytes
from eventlab.runtime.threads import using_threads
from eventlab.saved import PAGE_KIND

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def text(result: Showable) -> str:
    return as_text(summary(result))


def fragment(result: Showable) -> str:
    from eventlab.report.page import as_fragment

    return as_fragment(summary(result))


def page(result: Reportable, path: PathLike, threads: int | None) -> None:
    from eventlab.report.page import as_page
    from eventlab.report.pictures import draw_all

    check_output(path, result.input_files, PAGE_KIND)
    whole = document(result)
    with using_threads(threads):
        drawings = draw_all(whole.panels)
    html = as_page(whole, [each["svg"] for each in drawings])
    write_bytes(path, html.encode(), result.input_files, PAGE_KIND)


def folder(result: Reportable, path: Path, threads: int | None) -> list[Path]:
    with using_threads(threads):
        return export(result, path)


def plot(result: Showable, axes: Axes | None, name: str | None) -> Axes:
    """Draw one of its figures in the caller's own matplotlib style."""
    from eventlab.report.canvas import plot_panel

    if isinstance(axes, str):
        raise EventlabError(f"plot() takes the axes first. Write plot(figure={axes!r}).")
    if not (panels := document(result).panels):
        raise EventlabError("There is nothing to draw: no curve has any points.")
    by_name = {panel.name: panel for panel in panels}
    if name is not None and name not in by_name:
        raise unknown_name("figure", name, by_name)
    return plot_panel(panels[0] if name is None else by_name[name], axes)
