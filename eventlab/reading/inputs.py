"""From whatever `read` is given to a name, some files and a series of tables."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.events import EventLog
from eventlab.reading.delimited import TextTables
from eventlab.reading.files import files_in, find_paths
from eventlab.reading.formats import file_table, log_table, memory_table
from eventlab.reading.options import LAYOUT_OPTIONS, Options
from eventlab.reading.plugin import Reader, Rows, TextFile, choose_reader
from eventlab.reading.table import Batch, Table
from eventlab.reading.where import parse_conditions
from eventlab.runtime.progress import Task, task


class Input:
    """A path, a glob, "-", a list of paths, or a table in memory."""

    def __init__(self, log: Any, options: Options, cleanup: ExitStack) -> None:
        self._log, self._options = log, options
        self.remarks: list[str] = []
        self.reader: Reader | None = None
        self.files: list[Path] = []
        self.name = "table"
        given = log if isinstance(log, list | tuple) and log else [log]
        self._paths: list[Path] = []
        if all(isinstance(each, str | os.PathLike) for each in given):
            self._paths = [path for each in given for path in find_paths(each, cleanup)]
            found = (file for path in self._paths for file in files_in(path))
            self.files = list(dict.fromkeys(found))
            alone = self._paths[0] if len(self._paths) == 1 else Path(given[0])
            self.name = Path(os.path.abspath(alone)).name  # noqa: PTH100 (a link keeps its name)
            # Whoever names the columns has a table in mind.
            if options.reader or not (options.source or options.target or options.members):
                self.reader = choose_reader(options.reader, self._paths[0], self.remarks)
        elif options.reader and options.reader != "table":
            raise EventlabError("A reader reads files. Give a path, or leave reader out.")

    def tables(self) -> Iterator[Table]:
        texts = TextTables(self._options)
        if not self._paths:
            yield memory_table(self._log)
            return
        several = len(self.files) > 1
        # A file shows its own progress, but many small ones need a count.
        with task(f"Reading {self.name}") if several else nullcontext(Task("")) as progress:
            if self.reader:
                yield from self._from_reader(self.reader, texts)
                return
            progress.total = len(self.files)
            for file in self.files:
                if table := file_table(file, self._options, texts):
                    yield table
                progress.advance()

    def _from_reader(self, reader: Reader, texts: TextTables) -> Iterator[Table]:
        seen: set[Path] = set()
        for path in self._paths[:1] if reader.together else self._paths:
            try:
                for part in reader.tables(self._paths if reader.together else path):
                    if isinstance(part, TextFile):
                        yield texts.described(part)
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
    table = memory_table(rows.table, name)
    table.standard, table.undirected = True, rows.undirected
    table.bipartite, table.warnings = rows.bipartite, rows.remarks
    table.removals, table.dropped = rows.removals, rows.dropped
    if not rows.places:
        return table
    return table.adjusted(lambda batch, at: Batch(batch.frame, lambda row: rows.places[at + row]))


def applicable(log: Any, options: Options) -> tuple[dict[str, Any], list[str]]:
    """The options that a log in eventlab's own schema can use, and the selections it cannot."""
    plain = Options()
    table = (
        log_table(log)
        if isinstance(log, EventLog)
        else file_table(Path(log), plain, TextTables(plain))
    )
    kept = {name: value for name, value in options.given().items() if name not in LAYOUT_OPTIONS}
    if table is None or not len(table.sample):
        return {}, []
    useless = set()
    counts = list(map(str, range(1, len(table.sample) + 1)))
    if list(map(str, table.sample["time"])) == counts:  # A model's times and ids are its own.
        useless |= {"since", "until", "dedupe", "exclude_nodes", "where"}
    tested = {each.column.lower() for each in parse_conditions(options.where)}
    if not tested <= set(table.columns):
        useless.add("where")
    if "group" not in table.columns:
        useless |= {"links_per_group", "max_group_size"}
    if "by" in kept:
        kept["by"] = "type"
        useless |= set() if "type" in table.columns else {"by"}
    ignored = [name for name in kept if name in useless]
    return {name: value for name, value in kept.items() if name not in useless}, ignored
