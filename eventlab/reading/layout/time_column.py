"""Finding the time where no option names it. A close call is refused."""

import re
from itertools import takewhile

from eventlab.errors import EventlabError
from eventlab.events.dates import ORDERS, pattern_of
from eventlab.reading.layout import names
from eventlab.reading.layout.ends import Free
from eventlab.reading.table import Table, listing, shown


def find_time(
    table: Table, free: Free, nodes: list[str], remarks: list[str], grouped: bool
) -> tuple[str, ...]:
    """The column of times, the several that spell them together, or none for row order."""
    keys = {name: names.key(name) if table.header else "" for name in free}
    named = [name for name in free if keys[name] in names.TIMES | names.PERIODS]
    exact = [name for name in named if keys[name] in names.TIMES]
    unnamed = [n for n in free if n not in named and not (table.header and names.is_measure(n))]
    varying = [name for name in unnamed if not free[name].is_constant or len(table.sample) == 1]
    moments = [name for name in varying if free[name].is_moments]

    counts = {keys[n]: n for n in free if keys[n] in names.CLOCK_PARTS and free[n].is_numbers}
    hours = tuple(counts[part] for part in takewhile(counts.__contains__, names.CLOCK_PARTS))

    def with_hours(name: str) -> tuple[str, ...]:
        return (name, *hours) if hours and free[name].is_days else (name,)

    pieces = _date_and_clock({name: free[name] for name in free if name in named + unnamed})
    if pieces and set(exact) <= set(pieces):
        return pieces
    if len(exact) == 1:
        alone = named == exact and (not moments or free[exact[0]].is_sorted)
        if alone or free[exact[0]].is_moments:
            return with_hours(exact[0])
    calendar = {keys[name]: name for name in named}
    if len(named) == 3 and set(calendar) == {"year", "month", "day"}:
        clocks = tuple(name for name in unnamed if free[name].is_clock)
        return calendar["year"], calendar["month"], calendar["day"], *(hours or clocks[:1])
    if set(calendar) == {"year", "month"} and free[calendar["month"]].is_numbers and not moments:
        return calendar["year"], calendar["month"]

    # A day of the month, or a month, yields to a column that tells the whole time.
    parts = [n for n in named if free[n].is_part_of_date(names.DATE_PARTS.get(keys[n], 0))]
    whole = [name for name in named + moments if free[name].is_moments]
    if len(whole) == 1:
        named = [n for n in named if n in whole or (n not in parts and keys[n] != "year")]
    elif parts and not whole:
        return (_beside_parts(table, free, parts, [n for n in named if n not in parts], varying),)

    pairs_repeat = grouped or table.sample.select(nodes).is_duplicated().any()
    found = named + moments
    found = found or [name for name in varying if free[name].resembles_dates]
    found = found or [n for n in varying if free[n].is_clock and _is_time_of_day(table, n)]
    if not found and not grouped:
        # Under a header, an unnamed column is an index, whatever its order.
        ordered = [n for n in varying if free[n].is_sorted and not (table.header and n.isdigit())]
        found = [name for name in ordered if pairs_repeat or not free[name].may_be_weights]
    found = found or [name for name in varying if free[name].is_years]
    if len(found) > 1:
        raise _several(table, found)
    if found:
        if table.header and not named:
            remarks.append(f"Took {listing(found)} for the time. --time says otherwise.")
        return with_hours(found[0])

    numbers = [name for name in free if free[name].is_numbers and not free[name].is_constant]
    weights = [name for name in numbers if not table.header or keys[name] in names.WEIGHTS]
    if weights and not pairs_repeat:
        raise EventlabError(
            f"{table.name} looks like an aggregated list: each pair comes once, and column "
            f"{shown(weights[0])} looks like a weight. Such a list has no order of events to "
            f"measure.\nIf the rows are in order, give --time none; if that column is time, "
            f"--time {weights[0]}."
        )
    for name in [each for each in numbers if each in unnamed and not free[each].is_sorted][:1]:
        remarks.append(
            f"Column {shown(name)} is neither sorted nor dates, so it was not taken for time. "
            f"If it is time, give --time {name}."
        )
    return ()


def _is_time_of_day(table: Table, name: str) -> bool:
    """Whether a column of hours and minutes is not, by its name, something like a duration."""
    return not (table.header and re.search("dauer|dur|len|talk|wait|ring", names.key(name)))


def _several(table: Table, columns: list[str]) -> EventlabError:
    return EventlabError(
        f"In {table.name}, columns {listing(columns)} could each be the time. "
        "Choose with --time, or give --time none for row order."
    )


def _beside_parts(
    table: Table, free: Free, parts: list[str], named: list[str], unnamed: list[str]
) -> str:
    """The time of a table with `parts` such as a day, which may start again each month."""
    hours = [n for n in unnamed if names.key(n) in names.CLOCK_PARTS or free[n].is_clock]
    rivals = named or [n for n in unnamed if n in hours or (free[n].is_sorted and not n.isdigit())]
    if not rivals and len(parts) == 1:
        if free[parts[0]].is_monotonic:
            return parts[0]
        raise EventlabError(
            f"In {table.name}, column {shown(parts[0])} may be only a part of the time. If it is "
            f"all, give --time {parts[0]}; if the rows are in order, --time none."
        )
    # A time that goes on while the day changes is not a time of day.
    changes = len(table.sample) > 10 and not all(free[name].is_constant for name in parts)
    alone = len(rivals) == 1 and rivals[0] not in hours
    if alone and ("elapsed" in names.key(rivals[0]) or (changes and free[rivals[0]].is_monotonic)):
        return rivals[0]
    raise _several(table, parts + rivals)


def _date_and_clock(free: Free) -> tuple[str, ...]:
    """The columns that a date was split into, as in a file that is split at spaces."""
    columns = list(free)
    clocks = [name for name in columns if free[name].is_clock]
    if len(clocks) != 1:
        return ()
    at = columns.index(clocks[0])
    stop = at + 1
    while stop < len(columns) and free[columns[stop]].follows_clock:
        stop += 1
    if len(days := [name for name in columns if free[name].is_days]) == 1:
        return days[0], *columns[at:stop]
    for start in range(max(0, at - 4), at):  # Wed Oct 10 20:19:24 +0000 2018
        for pieces in (columns[start:stop], columns[start : stop + 1]):
            text = " ".join(free[name].text[0] or "" for name in pieces)
            if any("%Y" in (pattern_of(text, order) or "") for order in ORDERS.values()):
                return tuple(pieces)
    return ()
