"""Exporting a result to a folder: the JSON, the page, curves as CSV, figures as PDF and PNG."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.report.pieces import document as document_of
from eventlab.results.reportable import Reportable
from eventlab.runtime.files import PathLike, check_output, whole_file
from eventlab.text import FORMULA, printable

#: The page's name in an exported folder.
PAGE = "report.html"


def check_folder(folder: Path, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a folder that cannot be made, or that is itself the input."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not nearest.is_dir():
        raise EventlabError(f"Cannot make the folder {folder}: {nearest} is a file.")
    if nearest == folder and any(Path(each).exists() and folder.samefile(each) for each in inputs):
        raise EventlabError(f"{folder} is the input. Export to another folder.")


def export(result: Reportable, folder: Path) -> list[Path]:
    from eventlab.report.page import as_page
    from eventlab.report.pictures import draw_all

    document = document_of(result)
    tables = [folder / f"{stem}.csv" for stem in file_stems(document.curves)]
    pictures = [
        {kind: folder / f"{stem}.{kind}" for kind in ("pdf", "png")}
        for stem in file_stems(panel.name for panel in document.panels)
    ]
    paths = [folder / result.json_name, folder / PAGE, *tables]
    paths += [path for picture in pictures for path in picture.values()]
    check_folder(folder, result.input_files)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EventlabError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    for path in paths:
        check_output(path, result.input_files)

    result.save(folder / result.json_name)
    for path, columns in zip(tables, document.curves.values(), strict=True):
        _write(path, _as_csv(columns).encode())
    drawings = draw_all(document.panels, for_print=True)
    for drawing, picture in zip(drawings, pictures, strict=True):
        for kind, path in picture.items():
            _write(path, drawing[kind])
    _write(folder / PAGE, as_page(document, [each["svg"] for each in drawings]).encode())
    return paths


def file_stems(names: Iterable[str]) -> list[str]:
    """Names that any file system takes, and tells apart.

    >>> file_stems(["taylor.law", "../Work: calls", "work/calls"])
    ['taylor.law', 'Work-calls', 'work-calls-2']
    """
    stems: dict[str, str] = {}
    for name in names:
        stem = base = re.sub(r"[^\w.]+", "-", name).strip(".-")
        if len(base.encode()) > 150:
            stem = base = f"{base[:18]}-{base[-36:]}"
        count = 1
        while stem.casefold() in stems:
            stem = f"{base}-{(count := count + 1)}"
        stems[stem.casefold()] = stem
    return list(stems.values())


def _as_csv(columns: Mapping[str, Any]) -> str:
    from eventlab.results.measurement import plain

    content = io.StringIO()
    rows = [list(columns), *zip(*plain(columns).values(), strict=True)]
    csv.writer(content, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return content.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return "'" * bool(re.match(FORMULA, value)) + printable(value)
    return value


def _write(path: Path, content: bytes) -> None:
    with whole_file(path) as partial:
        partial.write_bytes(content)
