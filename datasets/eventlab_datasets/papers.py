"""The APS co-authorships of Ubaldi et al. (2021), as deposited in figshare 13308428."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eventlab.reading import files_in, first_text, reader, text_blocks
from eventlab.reading.files import decode

#: Small files are split together.
_BATCH_BYTES = 1 << 20


def _is_papers(path: Path) -> bool:
    """Whole numbers, in lines of more lengths than a table with a few gaps would have."""
    if not path.is_dir():
        return False
    lines: list[bytes] = []
    for file in files_in(path):
        lines += filter(bytes.strip, first_text(file).splitlines())
        if len(lines) > 200 or (lines and not lines[0].strip()[:1].isdigit()):
            break
    lists = [line.strip().split(b"\t") for line in lines]
    return all(each.isdigit() for ids in lists for each in ids) and len(set(map(len, lists))) > 2


@reader(recognises=_is_papers)
def papers(path: Path) -> Iterator[dict[str, Any]]:
    """A folder of files with one paper a line, its authors split by tabs: the paper's APS data."""
    import polars as pl

    def table(texts: list[str]) -> dict[str, Any]:
        lines = pl.Series(["".join(texts)]).str.split("\n").explode().str.strip_chars()
        return {"members": lines.filter(lines != "").str.split("\t")}

    texts, length = [], 0
    for file in files_in(path):
        for line, block in text_blocks(file):
            texts.append(decode(block, file, line))
            if (length := length + len(block)) >= _BATCH_BYTES:
                yield table(texts)
                texts, length = [], 0
    yield table(texts)
