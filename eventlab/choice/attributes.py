"""The columns of a node table, as the choice model reads them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from eventlab.choice.effects import OF_COLUMNS, Effect, effect
from eventlab.errors import EventlabError, unknown_name
from eventlab.events import EventLog
from eventlab.text import counted

if TYPE_CHECKING:
    import polars as pl

#: A column of whole numbers is taken for categories if it has at most this many values.
MOST_CODES = 20


@dataclass(frozen=True, eq=False)
class Attributes:
    """A row for each node of a log, by number; with `silent`, also for those without events."""

    log: EventLog
    silent: bool = False

    @cached_property
    def table(self) -> pl.DataFrame:
        import polars as pl

        log = self.log
        if log.attributes is None or log.silent_nodes is None:
            return log.ids.to_frame()
        table = pl.concat([log.attributes, *[log.silent_nodes] * self.silent])
        finite = pl.selectors.float()
        return table.with_columns(pl.when(finite.is_finite()).then(finite))

    def column(self, name: str) -> pl.Series:
        if name not in self.table.columns:
            if self.log.node_table is None:
                raise EventlabError(f"The column {name!r} needs a node table. Give --nodes FILE.")
            by_case = [each for each in self.table.columns if each.lower() == name.lower()]
            if len(by_case) != 1:
                raise unknown_name("column of --nodes called", name, self.table.columns[1:])
            name = by_case[0]
        return self.table[name]

    def codes(self, name: str) -> np.ndarray:
        """Each node's value as a number from 0, or −1 where it has none."""
        import polars as pl

        values = self.column(name)
        values = values if values.dtype.is_numeric() else values.cast(pl.String)
        return values.rank("dense").fill_null(0).to_numpy().astype(np.int32) - 1

    def lacks(self, name: str) -> int:
        """How many nodes have no value."""
        return self.column(name).null_count()

    def categorical(self) -> list[str]:
        """The columns of text, or of a few whole numbers, that many nodes share a value of."""

        def qualifies(values: pl.Series) -> bool:
            values = values.drop_nulls()
            if values.dtype.is_temporal() or values.dtype.is_nested():
                return False
            if not 1 < (distinct := values.n_unique()) <= len(values) * 0.75:
                return False
            whole = not values.dtype.is_float() or (values == values.round()).all()
            return not values.dtype.is_numeric() or (whole and distinct <= MOST_CODES)

        return [each.name for each in self.table.get_columns()[1:] if qualifies(each)]

    def check_cover(self) -> None:
        """Refuse a table that says nothing of most nodes, or of most of either mode."""
        log = self.log
        assert log.node_table is not None
        listed = log.ids.is_in(log.node_table["id"].implode()).to_numpy()
        modes = [np.unique(end) for end in (log.source, log.target)] if log.bipartite else [...]
        if max(listed[mode].mean() for mode in modes) < 0.5:
            raise EventlabError(
                f"--nodes lists only {listed.sum():,} of the log's {counted(log.nodes, 'node')}, "
                "and attributes need half. Check that its first column spells ids as the log does."
            )

    def kinds(self, columns: Sequence[str]) -> np.ndarray:
        """Each node's kind: the first node that has its values in these columns."""
        codes = np.column_stack([np.zeros(len(self.table), int), *map(self.codes, columns)])
        _, first, kind = np.unique(codes, return_index=True, return_inverse=True, axis=0)
        return first[kind].astype(np.int32)

    def effects(self, name: str, apart: Collection[str] = ()) -> list[Effect]:
        """The effect of a name such as "same:floor".

        To "same", a missing value is a value of its own, unless its column is among those set
        `apart` by an effect "unknown". A missing number counts as 0, and always brings that effect.
        """
        form, _, wanted = (part.strip() for part in name.partition(":"))
        if (form := form.lower()) not in OF_COLUMNS:
            raise unknown_name("effect of a column called", form, OF_COLUMNS)
        values = self.column(wanted)
        column, code = values.name, self.codes(values.name)
        known, number, step = code >= 0, code, 1.0
        if of_numbers := form in ("difference", "partner"):
            if not (values.dtype.is_numeric() or values.dtype.to_python() is bool):
                raise EventlabError(
                    f"{form}:{column} needs numbers, and that column has none. Try same:{column}."
                )
            number = np.nan_to_num(values.cast(float).to_numpy())
            step = _round_step(number[known])

        def same(source_kind: np.ndarray, target_kind: np.ndarray) -> np.ndarray:
            equal = code[source_kind] == code[target_kind]
            return equal & known[target_kind] if column in apart else equal

        def difference(source_kind: np.ndarray, target_kind: np.ndarray) -> np.ndarray:
            gap = np.abs(number[source_kind] - number[target_kind])
            return gap * known[source_kind] * known[target_kind]

        def unknown(source_kind: np.ndarray, target_kind: np.ndarray) -> np.ndarray:
            return known[source_kind] & ~known[target_kind]

        # A table without a header has numbers for names.
        label = f"value in column {column} of the node table" if column.isdigit() else f"“{column}”"
        forms: dict[str, tuple[Callable[..., np.ndarray], str]] = {
            "same": (same, f"sharing the chooser's {label}"),
            "difference": (difference, f"a gap in {label} that is wider by {step:,g}"),
            "partner": (
                lambda target_kind: number[target_kind],
                f"a rise of {step:,g} in their {label}",
            ),
            "unknown": (unknown, f"having no known {label}"),
            "unknown_partner": (
                lambda target_kind: ~known[target_kind],
                f"having no known {label}",
            ),
        }
        function, change = forms[form]
        axis = f"gap in {column}" if form == "difference" else column
        made = effect(function, change=change, step=step, axis=axis, columns=[column])
        found = [replace(made, name=f"{form}:{column}", summary=OF_COLUMNS[form])]
        if of_numbers and not known.all():
            found += self.effects(
                f"{'unknown_partner' if form == 'partner' else 'unknown'}:{column}"
            )
        return found


def _round_step(values: np.ndarray) -> float:
    """A power of 10 near the spread of the values, so that a sentence has a readable ratio.

    >>> _round_step(np.arange(20.0, 60)), _round_step(np.array([0.0, 0, 0, 1]))
    (10.0, 1.0)
    """
    if not len(values) or not (spread := values.std()):
        return 1.0
    step = 10.0 ** round(np.log10(spread) - 0.25)
    return max(step, 1.0) if (values == np.round(values)).all() else step


@dataclass(frozen=True, eq=False)
class End:
    """What an effect is given as `chooser` or `option`: `end["age"]` is an array."""

    attributes: Attributes
    kind: np.ndarray
    columns: Sequence[str] | None

    def __getitem__(self, name: str) -> np.ndarray:
        if self.columns is not None and name not in self.columns:
            raise EventlabError(f"An effect reads {name!r}, which is not among its `columns`.")
        return self.attributes.column(name).gather(self.kind).to_numpy()
