"""Exporting a result to a folder: the JSON, the page, curves as CSV, figures as PDF and PNG."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.report.pieces import document
from eventlab.results.curves import plain
from eventlab.results.reportable import Reportable
from eventlab.runtime.files import Kind, PathLike, check_output, failing_to_write, write_bytes
from eventlab.saved import LISTING, PAGE, PAGE_KIND, check_folder, listed_in, saved_by
from eventlab.text import FORMULA, printable


def export(result: Reportable, folder: Path) -> list[Path]:
    """Write every file, and then remove what is left of an earlier export."""
    from eventlab.report.page import as_page
    from eventlab.report.pictures import draw_all

    whole, text = document(result), result.to_json()
    tables = [f"{stem}.csv" for stem in file_stems(whole.curves)]
    stems = file_stems(panel.name for panel in whole.panels)
    names = [result.json_name, PAGE, *tables, *(f"{s}.{k}" for s in stems for k in ("pdf", "png"))]
    check_folder(folder, result.input_files)
    with failing_to_write(folder):
        folder.mkdir(parents=True, exist_ok=True)
    earlier = _earlier_export(folder, names, result.input_files)

    written: dict[str, str] = {}

    def write(name: str, content: bytes) -> None:
        write_bytes(folder / name, content)
        written[name] = hashlib.sha256(content).hexdigest()

    try:
        write(result.json_name, text.encode())
        for name, columns in zip(tables, whole.curves.values(), strict=True):
            write(name, _as_csv(columns).encode())
        drawings = draw_all(whole.panels, for_print=True)
        for stem, drawing in zip(stems, drawings, strict=True):
            for kind in ("pdf", "png"):
                write(f"{stem}.{kind}", drawing[kind])
        write(PAGE, as_page(whole, [each["svg"] for each in drawings]).encode())
        for name in earlier.keys() - written.keys():
            (folder / name).unlink(missing_ok=True)
        earlier = {}
    finally:  # Even half an export is listed, so that the next one can clear it away.
        write_bytes(folder / LISTING, json.dumps(earlier | written, indent=0).encode())
    return [folder / name for name in names]


def _earlier_export(folder: Path, names: list[str], inputs: Iterable[PathLike]) -> dict[str, str]:
    """Its files that nobody has changed, with their hashes. Refuses to replace any stranger."""
    listed, read = listed_in(folder), {Path(each).resolve() for each in inputs}
    # A folder that was copied without its list is still known by its page.
    unlisted = not listed and (folder / PAGE).is_file() and PAGE_KIND.recognises(folder / PAGE)
    for name in names:
        ours = name in listed or unlisted
        check_output(folder / name, read, None if ours else _exported(name))
    if unlisted and (left := {each.name for each in folder.glob("*.*.pdf")} - set(names)):
        raise EventlabError(
            f"{folder} has figures of another export, such as {min(left)}. "
            "Empty it, or export to another folder."
        )
    return {
        name: digest
        for name, digest in listed.items()
        if (path := folder / name).is_file()
        and path.resolve() not in read
        and hashlib.sha256(path.read_bytes()).hexdigest() == digest
    }


def _exported(name: str) -> Kind:
    """What may be replaced under this name although no export listed it."""
    if name.endswith(".json"):
        return saved_by(None)
    return PAGE_KIND if name == PAGE else Kind("part of an earlier export", lambda _: False)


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
    content = io.StringIO()
    rows = [list(columns), *zip(*plain(columns).values(), strict=True)]
    csv.writer(content, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return content.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return "'" * bool(re.match(FORMULA, value)) + printable(value)
    return value
