"""From whatever `read` is given to a name, some files and a series of tables."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from eventlab.errors import EventlabError
from eventlab.events import EventLog
from eventlab.reading.formats import delimited, edge_list, json_lines, native
from eventlab.reading.formats.dialect import Dialect, sniff
from eventlab.reading.formats.memory import memory_table
from eventlab.reading.formats.parquet import parquet_table
from eventlab.reading.formats.paths import files_in, find_paths, magic
from eventlab.reading.formats.text import text_blocks
from eventlab.reading.formats.workbook import is_workbook, sheet_tables
from eventlab.reading.options import Options
from eventlab.reading.plugin import Reader, Rows, TextFile, choose_reader
from eventlab.reading.table import Batch, Table
from eventlab.results.result import SAVED
from eventlab.runtime.background import interruptibly
from eventlab.runtime.progress import Task, task
from eventlab.text import counted

_DOCUMENT = re.compile(
    rb"\s*((//|```).*\n\s*)*"
    rb'(\[\s*[{\[]|\{\s*"|<(\?xml|!DOCTYPE|html)|\*[Vv]ertices|%%Matrix|graph\s*\[)'
)


class Input:
    """A path, a glob, "-", a list of paths, a table in memory, or an `EventLog`."""

    def __init__(self, log: Any, options: Options, cleanup: ExitStack) -> None:
        self._log, self.options = log, options
        self.remarks: list[str] = []
        self.reader: Reader | None = None
        self.files: list[Path] = []
        self.paths: list[Path] = []
        self.name = log.name if isinstance(log, EventLog) else "table"
        self._dialect: Dialect | None = None
        given = log if isinstance(log, list | tuple) and log else [log]
        if all(isinstance(each, str | os.PathLike) for each in given):
            self.paths = [path for each in given for path in find_paths(each, cleanup)]
            self.files = list(dict.fromkeys(f for path in self.paths for f in files_in(path)))
            alone = self.paths[0] if len(self.paths) == 1 else Path(given[0])
            self.name = Path(os.path.abspath(alone)).name  # noqa: PTH100 (a link keeps its name)
            # Whoever names the columns has a table in mind.
            if options.reader or not (options.source or options.target or options.members):
                self.reader = choose_reader(options.reader, self.paths[0], self.remarks)
        elif options.reader not in (None, "table"):
            raise EventlabError("A reader reads files. Give a path, or leave reader out.")

    def tables(self) -> Iterator[Table]:
        self._dialect = None
        if not self.paths:
            is_log = isinstance(self._log, EventLog)
            yield native.log_table(self._log) if is_log else memory_table(self._log)
            return
        several = len(self.files) > 1
        # A file shows its own progress, but many small ones need a count.
        with task(f"Reading {self.name}") if several else nullcontext(Task("")) as progress:
            if self.reader:
                yield from self._from_reader(self.reader)
                return
            progress.total = len(self.files)
            for file in self.files:
                for table in self._in_file(file):
                    alone = [file] == self.paths or not table.header
                    yield table if alone else table.with_constants(_partition(file))
                progress.advance()

    def _in_file(self, path: Path) -> list[Table]:
        """The content tells the format, not the name."""
        if (start := magic(path)).startswith(b"PAR1"):
            return [native.with_metadata(parquet_table(path), path)]
        if is_workbook(path, start):
            return interruptibly(lambda: sheet_tables(path, self.options))
        top = _top(path)
        if (
            re.match(rb'\s*(.*\n){0,3}[ \t]*\{[ \t]*"[^"\n]*"\s*:', top)
            and top.lstrip()[:1] != b"["
        ):
            return [json_lines.json_table(path, top)]
        if re.match(rb"\s*\[\s*\{", top) and (array := json_lines.json_array_table(path)):
            return [array]
        if _DOCUMENT.match(top):
            raise EventlabError(
                f"{path.name} is a document or a graph file, not a table of events. "
                "Save it as CSV, or as JSON Lines with one object to a line."
            )
        text = top.decode()
        if re.match(r"(?m)(?:[#%]\s.*\n)*" + edge_list.EDGE_WITH_DICT, text[: 1 << 12]):
            return [edge_list.edge_list_table(path, top)]
        if (dialect := sniff(text, path.name, self.options, self._dialect)) is None:
            return []
        self._dialect, table = dialect, delimited.text_table(path, dialect)
        if dialect.titles:
            table.remarks.append(f"Passed over {counted(dialect.titles, 'line')} above the data.")
        return [native.with_further_columns(table)]

    def _from_reader(self, reader: Reader) -> Iterator[Table]:
        seen: set[Path] = set()
        for path in self.paths[:1] if reader.together else self.paths:
            try:
                for part in reader.tables(self.paths if reader.together else path):
                    if isinstance(part, TextFile):
                        yield delimited.described_table(part)
                        continue
                    rows = part if isinstance(part, Rows) else Rows(part)
                    # A glob may match each of the files that a reader takes together.
                    files = {file.absolute() for file in rows.files}
                    if files and files <= seen:
                        break
                    self.files += [file for file in rows.files if file not in self.files]
                    seen |= files
                    yield _rows_table(rows, path.name)
            except EventlabError, MemoryError:
                raise
            except (Exception, SystemExit) as error:
                raise EventlabError(
                    f"The reader {reader.name!r} could not read {path.name} "
                    f"({type(error).__name__}: {error}). Choose another with --reader."
                ) from error


def _rows_table(rows: Rows, name: str) -> Table:
    table = memory_table(rows.table, name).described_by(rows)
    table = replace(table, warnings=rows.remarks, dropped=rows.dropped)
    if not rows.places:
        return table
    return table.adjusted(lambda batch, at: Batch(batch.frame, lambda row: rows.places[at + row]))


def _top(path: Path) -> bytes:
    """The first lines of a text file, past any comments."""
    top = b""
    for _, block in text_blocks(path, size=delimited.SAMPLE_BYTES):
        top += block
        if b"\0" in block or (re.search(rb"(?m)^[^#%\n]", block) and top.count(b"\n") > 5):
            break
    if top[257:262] == b"ustar":
        raise EventlabError(f"{path.name} is a tar archive. Unpack it, and give what it holds.")
    if b"\0" in top:
        line = top.count(b"\n", 0, top.index(b"\0")) + 1
        raise EventlabError(
            f"{path.name} is not UTF-8 text, Parquet or a workbook: line {line} has a zero byte. "
            "If it is a spreadsheet's 'Unicode text', give --encoding utf-16."
        )
    if SAVED.match(top[: 1 << 16]):
        raise EventlabError(f"{path.name} is a saved result. Only `compare` and `fit` take one.")
    return top


def _partition(file: Path) -> dict[str, str]:
    """The columns that Hive and Spark keep in the names of a file's folders.

    >>> _partition(Path("calls/year=2021/kind=a%20b/part-0.parquet"))
    {'year': '2021', 'kind': 'a b'}
    """
    folders = list(takewhile(lambda name: "=" in name[1:], reversed(file.parent.parts)))
    pairs = (unquote(each).split("=", 1) for each in reversed(folders))
    return {name: value.replace("__HIVE_DEFAULT_PARTITION__", "") for name, value in pairs}
