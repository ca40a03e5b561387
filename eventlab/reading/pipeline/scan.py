"""The one pass over the input: batches of rows in, arrays of codes and times out."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.events.building.entries import Entries, GrowingTimes
from eventlab.events.stored import has_our_header
from eventlab.reading.layout.content import REMOVES
from eventlab.reading.layout.roles import find_column, find_layout, joined
from eventlab.reading.options import Options
from eventlab.reading.pipeline.batches import joined_batches
from eventlab.reading.table import Batch, Saved, Table, as_text
from eventlab.reading.values.ids import Ids
from eventlab.reading.values.times import Reread, Times
from eventlab.reading.values.where import parse_conditions
from eventlab.runtime.background import ahead
from eventlab.runtime.memory import Growing
from eventlab.runtime.threads import checkpoint


class Scan:
    """Reads tables that share a layout. The first one with rows decides what that is.

    Attributes:
        remarks: For the user's eyes alone. They may name nodes.
        warnings: About the data. They go into results, so they name no node.
    """

    def __init__(self, tables: Callable[[], Iterator[Table]], name: str, options: Options) -> None:
        self.name, self.options = name, options
        self.remarks, self.warnings = list[str](), list[str]()
        conditions = parse_conditions(options.where)
        found = self._from_first_rows(tables())
        if (first := next(found, None)) is None:
            cause = " ".join(self.warnings)
            raise EventlabError(f"{name} has no events: it has no rows. {cause}".strip())
        self.first, self.layout = first, find_layout(first, options, self.remarks)
        self.saved = first.saved or Saved({})
        self.conditions = [
            replace(each, column=find_column(first, each.column, "--where")) for each in conditions
        ]
        self.times = None
        if time := self.layout.time:
            exact = self.saved.exact or "unit" in self.saved.clock
            self.times = Times(joined(first.sample, time), options, first.zones.get(time[0]), exact)
        self._tables = tables
        self._begun: Iterator[Table] = chain([first], found)

    def run(self) -> None:
        """Fill `entries`, from the start again if a late row changes what the times mean."""
        remaining, self._begun = self._begun, iter(())  # Kept, it would hold this scan in a cycle.
        while True:
            with suppress(Reread):
                self.entries = self._gather(remaining)
                return
            remaining = self._from_first_rows(self._tables())

    def _from_first_rows(self, tables: Iterator[Table]) -> Iterator[Table]:
        self._left_out, begun = Counter[str](), False
        for table in tables:
            self.warnings += table.warnings
            self._left_out.update(table.dropped)
            if begun := begun or len(table.sample) > 0:
                yield table

    def _gather(self, tables: Iterator[Table]) -> Entries:
        exact = self.saved.exact
        self.rows, self._dropped = 0, Counter[str]()
        self.nodes, self.groups, self.types = Ids(exact), Ids(exact, small=0), Ids(exact, small=0)
        if self.times:
            self.times.restart()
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
                        stores[name] = (GrowingTimes if name == "time" else Growing)(values.dtype)
                    stores[name].extend(values)
        self.rows += self._left_out.total()
        self._dropped.update(self._left_out)
        self.remarks += chain(*self._remarks_by_table)
        if self._only_counts(stores.get("time")):
            del stores["time"]
            self.times, self.layout = None, replace(self.layout, time=())
        columns = {name: store.finish() for name, store in stores.items()}
        return Entries(columns or {"target": np.empty(0, np.int32)}, self._dropped)

    def _only_counts(self, time: Growing | None) -> bool:
        """Whether the time is the 1, 2, 3 that eventlab writes for a log with no clock."""
        counts = isinstance(time, GrowingTimes) and time.counted == self.rows
        needing = {"time", "time_unit", "time_zone", "since", "until", "dedupe"}
        meant = self.saved.exact or "unit" in self.saved.clock or needing & {*self.options.given()}
        return counts and not meant and has_our_header(self.first.columns)

    def _events_wanted(self) -> float:
        """--head, if later rows cannot change which events come first."""
        layout, options = self.layout, self.options
        whole = layout.time or layout.members or layout.group or layout.type or layout.bipartite
        return math.inf if whole or options.exclude_nodes else options.head or math.inf

    def _batches(self, tables: Iterator[Table]) -> Iterator[tuple[Batch, int]]:
        """Each batch under the first table's column names, and its table's number."""
        layout = self.layout
        tested = [each.column for each in self.conditions] + [*filter(None, [layout.removals])]
        roles = [*layout.nodes, *layout.time, *layout.group, *filter(None, [layout.type])]
        needed = list(dict.fromkeys(roles + tested))
        counted = [*layout.group, *([] if layout.lists else layout.nodes)]
        if self.times and not self.times.textual and len(layout.time) == 1:
            counted += layout.time
        integers = [name for name in counted if _holds_integers(self.first.sample[name])]
        for number, table in enumerate(tables):
            if not (own := self._own_names(table, needed)):
                continue
            self._remarks_by_table.append(table.remarks)
            for batch in table.batches(list(own.values()), [own[name] for name in integers]):
                frame = pl.DataFrame({name: batch.frame[own[name]] for name in needed})
                yield replace(batch, frame=frame), number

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
        # Each test of equality sees every row, so that it knows which of its values occur.
        passing = pl.repeat(True, len(batch.frame), eager=True) if self.conditions else None
        for each in self.conditions:
            if not each.orders:
                passing &= each.passes(batch, each.column in layout.nodes)
        batch = batch if passing is None else self._keep(batch, passing, "where")
        for each in self.conditions:
            if each.orders:
                batch = self._keep(batch, each.passes(batch, False), "where")
        if layout.removals:
            marks = as_text(batch.frame[layout.removals]).str.to_lowercase().fill_null("")
            batch = self._keep(
                batch, ~(marks.str.starts_with("-") | marks.is_in(REMOVES)), "removal"
            )
        # Before times are read, so that a row of totals is no error.
        for name in layout.nodes:
            if batch.frame[name].has_nulls():
                batch = self._keep(batch, batch.frame[name].is_not_null(), "missing_node")
        columns: dict[str, Any] = {}
        if self.times and len(batch.frame):
            time = self.times.read(joined(batch.frame, layout.time), batch.place)
            if time.has_nulls():
                batch = self._keep(batch, time.is_not_null(), "missing_time")
            columns["time"] = time.drop_nulls().to_numpy()
            if self.options.since or self.options.until:  # Each row has its own midnight.
                offsets = self.times.offsets
                none = np.zeros(len(batch.frame), np.int32)
                columns["offset"] = none if offsets is None else offsets.to_numpy()
        frame, place = batch.frame, batch.place
        if not len(frame):
            return {}

        if layout.source:
            columns["source"] = self.nodes.codes(frame[layout.source], place)
        if self.has_saved_groups:
            if (numbers := frame["group"].cast(pl.Int64, strict=False)).has_nulls():
                raise EventlabError(f"{place(numbers.is_null().arg_true()[0])}: no group's number.")
            columns["group"] = numbers.to_numpy() + (table_number << 40)
        elif layout.group:
            codes = self.groups.codes(joined(frame, layout.group), place)
            columns["group"] = codes.astype(np.int64)
        if layout.type:
            columns["type"] = self.types.codes(frame[layout.type], place)
        others = frame[layout.target or layout.members or ""]
        if not layout.lists:
            return columns | {"target": self.nodes.codes(others, place)}

        lists = layout.lists.split(others)
        lengths = lists.list.len().fill_null(0).to_numpy()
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


def _holds_integers(sample: pl.Series) -> bool:
    text = as_text(sample.head(1000)).drop_nulls()
    return sample.dtype == pl.String and not text.cast(pl.Int64, strict=False).has_nulls()
