"""What every part is given: the sizes to run at, and a place for its figures."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from matplotlib import style
from matplotlib.figure import Figure

import eventlab

STYLE = {"font.size": 8, "axes.titlesize": 9, "legend.fontsize": 7, "lines.markersize": 3}


@dataclass(frozen=True)
class Study:
    folder: Path
    scale: float
    threads: int | None
    logs: Path | None
    options: Path | None

    def size(self, full: int, least: int) -> int:
        """A number of events or nodes, scaled."""
        return max(round(full * self.scale), least)

    def count(self, full: int, least: int) -> int:
        """A number of runs, which a scale lowers and never raises."""
        return min(self.size(full, least), full)

    def measure(self, log, only, settings=None, *, claims=False) -> eventlab.Result:
        """By default, only the papers' own statistics."""
        return eventlab.measure(log, only, settings=settings, claims=claims, threads=self.threads)

    @contextmanager
    def sheet(self, name: str, title: str, rows: int, columns: int) -> Iterator[list]:
        """The panels of one figure, in reading order. It is saved when the block ends."""
        with style.context(["seaborn-v0_8-colorblind", STYLE]):
            figure = Figure(figsize=(4 * columns, 3.3 * rows + 0.3), layout="constrained")
            figure.suptitle(title, fontsize=11)
            yield list(figure.subplots(rows, columns, squeeze=False).flat)
            figure.savefig(self.folder / f"{name}.png", dpi=130)


def draw(ax, source, figure: str, title: str) -> None:
    """One of eventlab's own figures. A run too short to have it leaves the panel empty."""
    try:
        source.plot(ax=ax, figure=figure)
    except eventlab.EventlabError:
        ax.text(0.5, 0.5, f"no {figure}", ha="center", transform=ax.transAxes)
    ax.set_title("", loc="left")
    ax.set_title(title)


def overlay(ax, results, observable: str, curve: str, x: str, y: str, **axes) -> None:
    """The same curve of several results, which are keyed by their labels."""
    for (label, result), marker in zip(results.items(), "os^vDP", strict=False):
        table = result[observable].curves.get(curve)
        if table is not None:
            ax.plot(table[x], table[y], marker=marker, linewidth=0.8, label=label)
    finish(ax, **axes)


def finish(ax, **axes) -> None:
    if ax.lines:
        ax.set(**axes)
        ax.minorticks_off()
        ax.legend(frameon=False)
