"""Works from OpenAlex (Priem, Piwowar and Orr 2022)."""

import re
from collections.abc import Iterator
from pathlib import Path

from eventlab.reading import Rows, files_in, reader
from eventlab_datasets.exports import json_top, starts_with_export

#: Where a snapshot keeps its works. It has them twice, and Parquet is the quicker to read.
_WORKS = [f"{data}{form}works" for data in ("data/", "") for form in ("parquet/", "jsonl/", "")]
_NOT_WORKS = re.compile(r"manifest|(deleted|merged)_ids|release_notes", re.I)


def _own_files(path: Path) -> Iterator[Path]:
    return (
        file
        for file in files_in(path)
        if file == path or not any(map(_NOT_WORKS.match, file.relative_to(path).parts))
    )


def _data_files(path: Path) -> Iterator[Path]:
    folders = (path / each for each in _WORKS if (path / each).is_dir())
    return _own_files(next((each for each in folders if any(_own_files(each))), path))


def _is_parquet(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"PAR1"


def _holds_works(file: Path) -> bool:
    if not _is_parquet(file):
        return bool(re.search(r'"authorships"\s*:\s*(\[|null)', json_top(file)))
    # The footer spells the columns' names, so most files are told apart without a library.
    with file.open("rb") as stream:
        size = stream.seek(0, 2)
        stream.seek(max(0, size - 8))
        stream.seek(max(0, size - 8 - int.from_bytes(stream.read(4), "little")))
        if b"authorships" not in stream.read(1 << 20):
            return False
    from pyarrow.parquet import read_schema

    return "authorships" in read_schema(file).names


def _updated(file: Path) -> str:
    return file.parent.name if file.parent.name.startswith("updated_date=") else ""


@reader(recognises=lambda path: starts_with_export(_data_files(path), _holds_works), together=True)
def openalex(paths: list[Path]) -> Iterator[Rows]:
    """OpenAlex works as JSON or Parquet, or its snapshot: each work's authors, on its date."""
    from eventlab_datasets.works import work_rows

    found = dict.fromkeys(file for path in paths for file in _data_files(path))
    files = [file for file in found if len(found) == 1 or not _NOT_WORKS.match(file.name)]
    # A snapshot that was brought up to date may hold a work twice, and the first one read stays.
    return work_rows(sorted(files, key=_updated, reverse=True), _is_parquet)
