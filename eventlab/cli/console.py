"""Notes and progress, on standard error."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from eventlab.runtime.progress import Task, watching
from eventlab.text import printable

#: Seconds before bars appear on a terminal, and between plain lines elsewhere.
_BARS_AFTER = 0.4
_LINES_EVERY = 10.0


def say(*messages: str) -> None:
    for message in messages:
        print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)


def load_printing() -> None:
    """Import what a result is printed with. Not our own packages: those that import their parts
    can deadlock with another thread that starts at a part."""
    import_module("rich.console")
    import_module("rich.table")


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the tasks under way inside the block: as bars on a terminal, or else as plain lines."""
    finished = threading.Event()
    with watching() as tasks:
        show = _show_bars if sys.stderr.isatty() else _show_lines
        watcher = threading.Thread(target=show, args=(tasks, finished), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()


def _show_lines(tasks: list[Task], finished: threading.Event) -> None:
    pause = 2.0
    while not finished.wait(pause):
        if steps := [_describe(each) for each in _foremost(tasks, 3)]:
            say(f"... {'; '.join(steps)}")
        pause = _LINES_EVERY


def _foremost(tasks: list[Task], count: int) -> list[Task]:
    """The oldest, but first those that can say how far they are."""
    return sorted(tasks.copy(), key=lambda each: not each.total)[:count]


def _describe(task: Task) -> str:
    return f"{task.description} {task.done / task.total:.0%}" if task.total else task.description


def _show_bars(tasks: list[Task], finished: threading.Event) -> None:
    began = time.monotonic()
    if finished.wait(_BARS_AFTER):
        return
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    with Live(console=Console(stderr=True), transient=True, auto_refresh=False) as live:
        while not finished.wait(0.1):
            rows = Table.grid(padding=(0, 1))
            for each in _foremost(tasks, 6) or [Task("Starting")]:
                bar = ProgressBar(each.total, each.done, width=20)
                rows.add_row(bar, Text(printable(_describe(each))))
            rows.add_row(f"{time.monotonic() - began:.0f} s")
            live.update(rows, refresh=True)
