"""Drawing many panels, on several cores. Matplotlib holds the GIL, so helpers are processes."""

from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module

from eventlab.report.pieces import Panel
from eventlab.runtime.processes import Processes
from eventlab.runtime.progress import task
from eventlab.runtime.threads import thread_count

#: A helper starts in about the time of this many SVG files. A PDF and a PNG cost four more.
_FILES_FOR_A_HELPER = 30

#: A figure's files, by kind: "svg", and perhaps "png" and "pdf".
Drawing = dict[str, bytes]


def draw_all(panels: Sequence[Panel], for_print: bool = False) -> list[Drawing]:
    """Each panel as SVG and, `for_print`, as PNG and PDF too.

    This process works from the first panel on, and helpers from the last back. It draws whatever
    they have not finished, so it never waits for one, and one that fails costs only time.
    """
    files = len(panels) * (5 if for_print else 1)
    count = min(thread_count() - 1, files // _FILES_FOR_A_HELPER)
    helpers = Processes(count, partial(import_module, "eventlab.report.plotter"))
    with task("Drawing figures", len(panels)) as progress, ExitStack() as stack:
        stack.callback(helpers.stop)
        if count:
            # Not every process may have children: one of a `multiprocessing.Pool` may not.
            with suppress(Exception):
                helpers.start()
        drawn: dict[int, Drawing] = {}

        def keep(index: int, future: Future[Drawing]) -> None:
            if not future.exception():
                drawn.setdefault(index, future.result())

        if helpers.pool:
            with suppress(Exception):
                for index in reversed(range(len(panels))):
                    future = helpers.pool.submit(_draw, panels[index], for_print)
                    future.add_done_callback(partial(keep, index))
        for index, panel in enumerate(panels):
            if index not in drawn:
                drawn[index] = _draw(panel, for_print)
            progress.advance(len(drawn) - progress.done)
    return [drawn[index] for index in range(len(panels))]


def _draw(panel: Panel, for_print: bool) -> Drawing:
    from eventlab.report.canvas import encode, house_style, sheet

    with house_style():
        figure = sheet(panel)
        drawing = {"svg": encode(figure, "svg")}
        if for_print:
            drawing |= {kind: encode(figure, kind) for kind in ("png", "pdf")}
    return drawing
