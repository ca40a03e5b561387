"""The one pass over the input: batches of rows in, arrays of codes and times out."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain, dropwhile
from typing import Any

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading.columns import find_column, find_layout, joined
from eventlab.reading.content import Content
from eventlab.reading.dates import ISO
from eventlab.reading.entries import Entries, Growing
from eventlab.reading.ids import Ids
from eventlab.reading.joining import joined_batches
from eventlab.reading.options import Options
from eventlab.reading.overlapping import ahead
from eventlab.reading.table import Batch, Hints, Table, as_text
from eventlab.reading.times import Clock, Reread
from eventlab.reading.where import parse_conditions
from eventlab.runtime.threads import checkpoint


class Gathering:
    """Reads tables that share a layout. The first one with rows decides what that is."""

    def __init__(self, tables: Callable[[], Iterator[Table]], name: str, options: Options) -> None:
        self.options, self.remarks = options, list[str]()
        self.warnings: dict[str, None] = {}
        conditions = parse_conditions(options.where)

        def from_first_rows() -> Iterator[Table]:
            self._left_out = Counter[str]()
            return dropwhile(lambda table: not len(table.sample), map(heard, tables()))

        def heard(table: Table) -> Table:
            self.warnings |= dict.fromkeys(table.warnings)
            self._left_out.update(table.dropped)
            return table

        found = from_first_rows()
        if (first := next(found, None)) is None:
            raise EventlabError(f"{name} has no events: it has no rows.")
        self.first, self.layout = first, find_layout(first, options, self.remarks)
        self.conditions = [
            replace(each, column=find_column(first, each.column, "--where")) for each in conditions
        ]
        self.clock = None
        if self.layout.time:
            sample = joined(first.sample, self.layout.time)
            self.clock = Clock(sample, options.time_format, exact=bool(first.saved))
        members = self.layout.members
        cells = Content(first.sample[members]) if members else None
        self._bracketed = bool(cells and cells.is_list)
        #: Why --member-sep looks wrong, if it does.
        self.doubt = None
        if cells and options.member_sep and not self._bracketed:
            self.doubt = cells.doubt_about(options.member_sep)
        remaining: Iterator[Table] = chain([first], found)
        while True:
            with suppress(Reread):
                self.entries = self._gather(remaining)
                break
            remaining = from_first_rows()

    def _gather(self, tables: Iterator[Table]) -> Entries:
        exact = bool(self.first.saved)
        self.rows, self._dropped = 0, Counter[str]()
        self.nodes, self.groups, self.types = Ids(exact), Ids(exact, small=0), Ids(exact, small=0)
        if self.clock:
            self.clock.restart()
        self._remarks_by_table: list[list[str]] = []
        self.stopped_early = False
        stores: dict[str, Growing] = {}
        wanted = self._events_wanted()
        numbered = self._batches(tables)
        # --head reads no more than it must, and saved groups are numbered within their table.
        if wanted == math.inf and not self.has_saved_groups:
            numbered = joined_batches(numbered)
        with closing(ahead(numbered)) as batches:
            for batch, table_number in batches:
                checkpoint()
                if wanted <= 0:
                    # Ids that are yet to be tidied could turn some events into self-loops.
                    if self.nodes.meanings() is None:
                        self.stopped_early = True
                        break
                    wanted = math.inf
                columns = self._columns(batch, table_number)
                if columns and wanted < math.inf:
                    source, target = columns["source"], columns["target"]
                    wanted -= int(((source != target) & (np.minimum(source, target) >= 0)).sum())
                for name, values in columns.items():
                    if name not in stores:
                        stores[name] = Growing(values.dtype)
                    stores[name].extend(values)
        self.rows += self._left_out.total()
        self._dropped.update(self._left_out)
        self.remarks += chain(*self._remarks_by_table)
        columns = {name: store.finish() for name, store in stores.items()}
        return Entries(columns or {"target": np.empty(0, np.int32)}, self._dropped)

    def _events_wanted(self) -> float:
        """--head, if later rows cannot change which events come first."""
        layout, options = self.layout, self.options
        whole = (
            options.bipartite
            or self.first.bipartite
            or layout.time
            or layout.members
            or layout.group
            or layout.type
        )
        return math.inf if whole or options.exclude_nodes else options.head or math.inf

    def _batches(self, tables: Iterator[Table]) -> Iterator[tuple[Batch, int]]:
        """Each batch under the first table's column names, and its table's number."""
        layout = self.layout
        tested = [each.column for each in self.conditions]
        tested += filter(None, [self.first.removals])
        roles = [*layout.nodes, *layout.time, *layout.group, *filter(None, [layout.type])]
        needed = list(dict.fromkeys(roles + tested))
        hinted = self._hints(only_time=(roles + tested).count("".join(layout.time)) == 1)
        for number, table in enumerate(tables):
            if not (own := self._own_names(table, needed)):
                continue
            hints = {own[name]: each for name, each in hinted.items()}
            self._remarks_by_table.append(table.remarks)
            for batch in table.batches(list(own.values()), hints):
                frame = pl.DataFrame({name: batch.frame[own[name]] for name in needed})
                yield replace(batch, frame=frame), number

    def _hints(self, only_time: bool) -> Hints:
        """What the first rows promise. A time that has another role too must stay text."""
        layout, sample = self.layout, self.first.sample
        ids = [*layout.group, *([] if layout.listed else layout.nodes)]
        hints = {name: "id" for name in ids if _holds_integers(sample[name])}
        if not self.clock or self.clock.textual or len(layout.time) > 1:
            return hints
        time = sample[layout.time[0]]
        if _holds_integers(time):
            return {time.name: "number"} | hints
        if only_time and (iso := ISO.fullmatch(str(time[0]))) and not iso["zone"]:
            hints[time.name] = "moment"
        return hints

    def _own_names(self, table: Table, needed: list[str]) -> dict[str, str]:
        """What a later table calls the columns of the first. An empty one need not match."""
        ours, theirs = self.first.columns, table.columns
        if table.undirected != self.first.undirected:
            raise EventlabError(
                f"Only one of {self.first.name} and {table.name} is directed. Read them apart."
            )
        if table.header and self.first.header:
            own = {name.casefold(): name for name in theirs} | {name: name for name in theirs}
            found = {name: own.get(name) or own.get(name.casefold(), "") for name in needed}
            if all(found.values()):
                return found
        elif len(ours) == len(theirs):
            return {name: theirs[ours.index(name)] for name in needed}
        if not len(table.sample):
            return {}
        raise EventlabError(
            f"{table.name} has other columns than {self.first.name}. "
            "Give a quoted glob that matches only the files of one log."
        )

    def _keep(self, batch: Batch, keep: pl.Series, reason: str) -> Batch:
        gone = len(keep) - int(keep.sum())
        self._dropped[reason] += gone
        return batch.filter(keep) if gone else batch

    def _columns(self, batch: Batch, table_number: int) -> dict[str, np.ndarray]:
        layout, first_row = self.layout, self.rows
        self.rows += len(batch.frame)
        for condition in self.conditions:
            passes = condition.passes(batch, ids=condition.column in layout.nodes)
            batch = self._keep(batch, passes, "where")
        if name := self.first.removals:
            removes = as_text(batch.frame[name]).str.starts_with("-").fill_null(False)
            batch = self._keep(batch, ~removes, "removal")
        # Before times are read, so that a row of totals is no error.
        for name in layout.nodes:
            if batch.frame[name].has_nulls():
                batch = self._keep(batch, batch.frame[name].is_not_null(), "missing_node")
        columns: dict[str, Any] = {}
        if self.clock and len(batch.frame):
            time = self.clock.read(joined(batch.frame, layout.time), batch.place)
            if time.has_nulls():
                batch = self._keep(batch, time.is_not_null(), "missing_time")
            columns["time"] = time.drop_nulls().to_numpy()
        frame, place = batch.frame, batch.place
        if not len(frame):
            return {}

        if layout.source:
            columns["source"] = self.nodes.codes(frame[layout.source], place)
        if self.has_saved_groups:
            columns["group"] = frame["group"].cast(pl.Int64).to_numpy() + (table_number << 40)
        elif layout.group:
            columns["group"] = self.groups.codes(joined(frame, layout.group), place).astype(
                np.int64
            )
        if layout.type:
            columns["type"] = self.types.codes(frame[layout.type], place)
        others = frame[layout.target or layout.members or ""]
        if not layout.listed:
            return columns | {"target": self.nodes.codes(others, place)}

        lists = self._lists(others)
        lengths = lists.list.len().to_numpy()
        self._dropped["missing_node"] += int(np.count_nonzero(lengths == 0))
        row = np.repeat(np.arange(len(frame)), lengths)
        members = lists.filter(lengths > 0).explode()
        columns = {name: values[row] for name, values in columns.items()}
        target = self.nodes.codes(members, lambda entry: place(int(row[entry])))
        return {"group": first_row + row} | columns | {"row": first_row + row, "target": target}

    @property
    def has_saved_groups(self) -> bool:
        """Whether the groups are eventlab's own numbers, which need no codes."""
        return bool(self.first.saved) and self.layout.group == ("group",)

    def _lists(self, cells: pl.Series) -> pl.Series:
        if cells.dtype in (pl.List, pl.Array):
            return cells.arr.to_list() if cells.dtype == pl.Array else cells
        text = cells.cast(pl.String)
        if not self._bracketed:
            return text.str.split(self.options.member_sep or "\0")
        # What pandas writes for a list: ['Ann', "O'Neil"] or [7, 8].
        items = text.str.extract_all(r"""'[^']*'|"[^"]*"|[^\s,;\[\]'"][^,;\[\]]*""")
        return items.list.eval(pl.element().str.replace(r"""^'(.*)'$|^"(.*)"$""", "$1$2"))


def _holds_integers(sample: pl.Series) -> bool:
    text = as_text(sample.head(1000)).drop_nulls()
    return sample.dtype == pl.String and not text.cast(pl.Int64, strict=False).has_nulls()
