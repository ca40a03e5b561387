"""The times of the entries: what is wrong with them, their clock, and --since and --until."""

import numpy as np

from eventlab.errors import EventlabError
from eventlab.events.building.entries import Entries
from eventlab.events.clock import Clock, epoch_unit
from eventlab.events.dates import TICKS_PER_SECOND
from eventlab.events.moments import bound, usual_clock
from eventlab.reading.layout import names
from eventlab.reading.pipeline.scan import Scan
from eventlab.reading.values.numerals import lost_digits
from eventlab.reading.values.times import ONE_DAY

_YEAR = 31_556_952


def clean_times(scan: Scan, spelling: str | None) -> None:
    """Settle what only the whole column, in the file's order, can show."""
    if scan.times is None or scan.saved.exact or "unit" in scan.saved.clock:
        return
    if spelling == ONE_DAY and not scan.options.time_format:
        _refuse_several_days(scan.entries["time"], scan.name)
    else:
        _drop_placeholders(scan, scan.times.numpy_type)


def _refuse_several_days(seconds: np.ndarray, name: str) -> None:
    """Times of day are of one day, unless the rows seem to run on past midnight."""
    steps = np.diff(seconds)
    newest_first = len(steps) > 2 and np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0)
    back = steps if newest_first else -steps
    in_order = np.count_nonzero(back > 0) <= len(steps) / 4
    if back.max(initial=0) > (min(8 * 3600, np.ptp(seconds) / 2) if in_order else 8 * 3600):
        raise EventlabError(
            f"The times of {name} have no date, and seem to cover several days. Give --time "
            f"DATE,CLOCK; or --time none if the rows are in order; or --time-format {ONE_DAY}."
        )


def _drop_placeholders(scan: Scan, dtype: np.dtype) -> None:
    """Among epoch values or recent dates, 0 and -1 stand for a time that is not known."""
    entries, time = scan.entries, scan.entries["time"]
    per_second = TICKS_PER_SECOND[np.datetime_data(dtype)[0]] if dtype.kind == "M" else 1
    if not -per_second <= time.min() <= 0:
        return
    parts = (time[part] for part in entries.parts("Checking times"))
    known = (each[(each != 0) & (each != -per_second)] for each in parts)
    least = min((each.min().item() for each in known if len(each)), default=0)
    recent = least > 25 * _YEAR * per_second
    if recent if dtype.kind == "M" else epoch_unit(least, time.max().item()):
        entries.drop("missing_time", lambda part: entries["time"][part] <= 0)


def clock_of(scan: Scan) -> Clock:
    """The clock of the sorted entries: by the options, by the file, or by the values."""
    unit, zone = scan.options.time_unit, scan.options.time_zone
    if scan.times is None:
        return Clock("order", unit, zone)
    time, saved = scan.entries["time"].view(scan.times.numpy_type), scan.saved.clock
    if unit and time.dtype.kind == "M":
        raise EventlabError(f"--time-unit is for plain numbers, and {scan.name} has dates.")
    zone = zone or saved.get("zone") or scan.times.zone
    if saved.get("kind", "order") != "order" and not unit:
        return Clock(saved["kind"], saved["unit"], zone)
    if not scan.saved.exact and "unit" not in saved:
        _refuse_spoiled(time, scan)
    by_name = "y" if names.key(scan.layout.time[0]).endswith("year") else None
    return usual_clock(time, unit or saved.get("unit") or scan.times.unit or by_name, zone)


def _refuse_spoiled(time: np.ndarray, scan: Scan) -> None:
    if time.dtype.kind == "M":
        short = scan.times and any("%y" in each for each in scan.times.patterns)
        if short and time[-1] - time[0] > np.timedelta64(90 * _YEAR, "s"):
            raise EventlabError(
                f"The years of {scan.name} have two digits, and their century is not clear. "
                "Write them with four."
            )
        return
    first, last = time[0].item(), time[-1].item()
    units = epoch_unit(first, first), epoch_unit(last, last)
    if units[0] and units[1] and units[0] != units[1]:
        following = time[time.searchsorted(time.dtype.type(first * 10))].item()
        if epoch_unit(following, following):
            raise EventlabError(
                f"{scan.name} mixes units of time, as in {first} and {last}, so its order would "
                "be wrong. Write all the times in one unit."
            )
    # What once passed through 32-bit floats moves in steps of a large power of two.
    some = np.unique(time[:: max(1, len(time) // 1000)])
    if units[0] and len(some) > 10 and (some.astype(np.float32) == some).all():
        step = int(np.gcd.reduce(np.diff(some).astype(np.int64)))
        if step.bit_count() == 1:
            raise lost_digits(f"In {scan.name}, the time {first}")


def select_period(scan: Scan, clock: Clock, spelling: str | None) -> None:
    """Apply --since and --until. Both include their time; a date stands for the log's whole day."""
    entries, options = scan.entries, scan.options
    for option, text in (("--since", options.since), ("--until", options.until)):
        if text is None or not len(entries):
            continue
        if "time" not in entries:
            raise EventlabError(
                f"{option} needs times, and this log has only row order. Try --head."
            )
        last = option == "--until"
        limit, local = bound(
            text, option, entries["time"], clock, last, options.time_format or spelling
        )
        # Where offsets differ and no zone is given, each row has its own.
        own = local and clock.kind == "dates" and clock.zone == "UTC" and not options.time_zone
        _drop_beyond(entries, limit, last, TICKS_PER_SECOND[clock.unit or "s"] if own else 0)
    entries.columns.pop("offset", None)


def _drop_beyond(entries: Entries, limit: float, later: bool, per_second: int) -> None:
    def beyond(part: slice) -> np.ndarray:
        time = entries["time"][part] + np.int64(per_second) * entries["offset"][part]
        return time > limit if later else time < limit

    entries.drop("out_of_period", beyond)
