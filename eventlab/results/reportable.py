"""What every result can do: be saved as JSON, and ask the report to show it."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from eventlab.runtime.files import PathLike, write_bytes
from eventlab.saved import command_of, saved_by

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _media() -> ModuleType:
    """The report reads results and lies above them, so this one import of it is late."""
    return import_module("eventlab.report.media")


def _as_json(data: dict[str, Any]) -> str:
    return json.dumps(data, allow_nan=False) + "\n"


class Showable:
    """Data that `print`, a notebook and matplotlib can show."""

    def __str__(self) -> str:
        return _media().text(self)

    def _repr_html_(self) -> str:
        return _media().fragment(self)

    def plot(self, ax: Axes | None = None, figure: str | None = None) -> Axes:
        """Draw the figure of this name, by default the first, on `ax` or on new axes."""
        return _media().plot(self, ax, figure)


class Reportable(Showable, ABC):
    """The result of a command. It registers with `report.summary` and `report.document`."""

    #: The name of its JSON file in an exported folder.
    json_name = "result.json"

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Everything, in the types of strict JSON."""

    @property
    def input_files(self) -> Sequence[PathLike]:
        """The files that were read, which no output may replace."""
        return ()

    def to_json(self) -> str:
        return _as_json(self.to_dict())

    def save(self, path: PathLike) -> None:
        """Write the result as strict JSON."""
        data = self.to_dict()
        write_bytes(path, _as_json(data).encode(), self.input_files, saved_by(command_of(data)))

    def report(self, path: PathLike, *, threads: int | None = None) -> None:
        """Write one self-contained HTML page: findings, tables, figures and methods."""
        _media().page(self, path, threads)

    def export(self, folder: PathLike, *, threads: int | None = None) -> list[Path]:
        """Write the JSON, the page, each curve as CSV and each figure as PDF and PNG."""
        return _media().folder(self, Path(folder), threads)
