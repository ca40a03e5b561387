"""Knowing eventlab's own results, pages and exports on disk, since only they may be replaced."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from eventlab.errors import EventlabError
from eventlab.runtime.files import (
    Kind,
    PathLike,
    check_apart,
    check_output,
    check_writable,
    failing_to_write,
)


class Saved(NamedTuple):
    """One kind of JSON: the command that saves it, and the module and class that open it."""

    command: str
    module: str
    name: str


#: Each kind, by a key that it alone has at the top.
KINDS = {
    "fits": Saved("fit", "fitting.several", "Fits"),
    "observables": Saved("measure", "results.result", "Result"),
    "choices": Saved("explain", "explaining.result", "Explanation"),
    "periods": Saved("timeline", "timelines.result", "Timeline"),
    "forecaster": Saved("forecast", "forecasting.result", "ForecastResult"),
    "closeness": Saved("twin", "twins.result", "Twin"),
    "comparisons": Saved("compare", "comparing.comparison", "Comparison"),
    "equally_good": Saved("fit", "fitting.result", "Fit"),
    "means": Saved("sweep", "sweeps.result", "Sweep"),
}
_OPENING = 1 << 12
#: In an exported folder: the page, and the list of the export's files with their hashes.
PAGE, LISTING = "report.html", ".eventlab-export.json"


def kind_of(data: Mapping[str, Any]) -> Saved | None:
    return next((kind for key, kind in KINDS.items() if key in data), None)


def command_of(data: Any) -> str | None:
    """
    >>> command_of({"format": 1, "version": "0.2.0", "comparisons": []}), command_of([1])
    ('compare', None)
    """
    if not isinstance(data, Mapping) or not {"format", "version"} <= data.keys():
        return None
    return kind.command if (kind := kind_of(data)) else ""


def saved_by(command: str | None) -> Kind:
    """The JSON of this command; with None, of any."""

    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            # A log in JSON Lines can be far too long to load.
            if b'"format"' not in file.read(_OPENING) and path.stat().st_size > 1e8:
                return False
        try:
            found = command_of(json.loads(path.read_bytes()))
        except ValueError:
            return False
        return found is not None and command in (None, found)

    return Kind(f"a result of `eventlab {command}`" if command else "a saved result", recognises)


def _is_page(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _OPENING, 0))
        return b", which made this page.</li>" in file.read()


PAGE_KIND = Kind("one of eventlab's reports", _is_page)


def listed_in(folder: Path) -> dict[str, str]:
    """The files of the folder's last export. Names that lead out of the folder do not count."""
    try:
        listed = dict(json.loads((folder / LISTING).read_bytes()))
    except OSError, ValueError, TypeError:
        return {}
    return {name: digest for name, digest in listed.items() if Path(str(name)).name == name}


def check_folder(folder: Path, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a folder for an export that cannot be made or written, or that is being read."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not nearest.is_dir():
        raise EventlabError(f"Cannot make the folder {folder}: {nearest} is a file.")
    inputs = list(inputs)
    for place in (folder, folder / "estimates.csv"):
        check_apart(place, inputs)
    with failing_to_write(folder):
        check_writable(nearest)
    if PAGE not in listed_in(folder) and (folder / PAGE).exists():
        check_output(folder / PAGE, inputs, PAGE_KIND)
