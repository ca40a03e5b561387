"""Whether something jumped at a moment.

Nearly everything drifts in a growing network, and real logs have rhythms and bursts that no formula
for an error knows. So a jump is the gap between the trends on a moment's two sides, over the
scatter about them, and it is judged only against the same at other moments of the same log.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from eventlab.network import Network
from eventlab.network.ticks import ticks_of
from eventlab.timelines.columns import closure_counts, so_far

#: Each side of a moment is this share of the log at most, in so many bins.
_SIDE, _BINS = 1 / 14, 20
#: So many other moments are tried. With fewer than the least, p could not reach 0.05.
_MOMENTS, _LEAST_MOMENTS = 400, 39


@dataclass(frozen=True)
class Change:
    """How one quantity jumped at the moment.

    Attributes:
        before, after: Where the trend on each side meets the moment. `jump` is their difference.
        p: The share of other moments at which it jumped as sharply, either way.
        adjusted_p: The share at which any of the quantities did. The verdict goes by this.
        reason: Why there is no p.
    """

    jump: float | None = None
    p: float | None = None
    adjusted_p: float | None = None
    before: float | None = None
    after: float | None = None
    reason: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {key: each for key, each in asdict(self).items() if each or key != "reason"}


def find_changes(network: Network, moment: float, period: float) -> dict[str, Change]:
    """The jump of each share, and of the events in a `period`. Both are given in ticks."""
    ticks, events = network.derive(ticks_of), network.events
    at = int(np.searchsorted(ticks, moment))
    width = int(min(_SIDE * events, at, events - at)) // _BINS
    side, offsets = width * _BINS, np.arange(-_BINS, _BINS + 1)
    # The other moments, like this one, never part equal times; and their sides do not reach it.
    others = np.linspace(side, events - side - 1, _MOMENTS).astype(np.int64)
    others = np.unique(np.searchsorted(ticks, ticks[others]))
    others = others[(others >= side) & (np.abs(others - at) >= side)]
    places = np.append(at, others)
    bounds = places[:, None] + max(width, 1) * offsets
    cuts = np.unique([0, *bounds.clip(0, events).ravel(), events])
    edges, nodes = so_far(network, cuts)
    running = {"new_edge_share": edges, "new_nodes_per_event": nodes}
    for kind, counts in closure_counts(network, cuts).items():
        running[kind] = np.append(0, counts.cumsum())
    timed = network.log.time is not None
    if not width:
        reason = (
            f"needs {_BINS / _SIDE:.0f} events, and {_BINS} on each side; has {at:,} before and "
            f"{events - at:,} after"
        )
        return dict.fromkeys([*running, *["events"] * timed], Change(reason=reason))
    # Growth slows as a power of the number of events, which is nearly straight in its logarithm.
    age = np.log(((bounds[:, 1:] + bounds[:, :-1]) / 2 + side / 4) / (places[:, None] + side / 4))
    fits = {
        name: _fit(age, np.diff(total[np.searchsorted(cuts, bounds)]) / width, 1 / width)
        for name, total in running.items()
    }
    if timed:
        fits["events"] = _fit_rate(ticks, moment, others, period)
    return _judge(fits, len(others))


def _fit_rate(ticks: np.ndarray, moment: float, others: np.ndarray, period: float) -> np.ndarray:
    """As `_fit`, for the events in a period. Its bins are stretches of time."""
    first, last = ticks[0], ticks[-1]
    # The events of one tick must all fall in one bin, and every bin hold as many ticks.
    sampled = np.diff(np.unique(ticks[:: max(1, len(ticks) // 10_000)]))
    step = np.gcd.reduce(sampled) if ticks.dtype.kind == "i" and len(sampled) else 0
    width = min(_SIDE * (last - first), moment - first, last - moment) / _BINS
    width = int(width) // step * step if step else width
    if not width:
        return np.full((3, 1 + len(others)), np.nan)
    # A moment at an event would have that event, and its burst, always on the later side.
    between = ticks[others] - (ticks[others] - ticks[others - 1]) // 2 if step else ticks[others]
    centres, offsets = np.append(ticks.dtype.type(moment), between), np.arange(-_BINS, _BINS + 1)
    counts = np.diff(
        np.searchsorted(ticks, (centres[:, None] + width * offsets).astype(ticks.dtype))
    )
    x = np.broadcast_to(offsets[1:] - 0.5, counts.shape)
    fit = _fit(x, counts * (period / width), period / width)
    room = np.minimum(np.minimum(centres - first, last - centres), np.abs(centres - centres[0]))
    fit[:, 1:][:, room[1:] < _BINS * width] = np.nan
    return fit


def _fit(x: np.ndarray, y: np.ndarray, grain: float) -> np.ndarray:
    """For each row of bins: where each side's line meets x = 0, and their gap over its error.

    `grain` is what one event adds to a bin. No scatter counts as less than its rounding.
    """
    levels, variance = [], np.zeros(len(y))
    for half in (slice(_BINS), slice(_BINS, None)):
        x_mean, y_mean = x[:, half].mean(axis=1), y[:, half].mean(axis=1)
        across, up = x[:, half] - x_mean[:, None], y[:, half] - y_mean[:, None]
        squares = (across**2).sum(axis=1)
        slope = (across * up).sum(axis=1) / squares
        scatter = ((up - slope[:, None] * across) ** 2).sum(axis=1) / (_BINS - 2)
        levels.append(np.maximum(y_mean - slope * x_mean, 0))
        variance += (scatter + grain**2 / 12) * (1 / _BINS + x_mean**2 / squares)
    return np.array([*levels, np.abs(levels[1] - levels[0]) / np.sqrt(variance)])


def _judge(fits: dict[str, np.ndarray], others: int) -> dict[str, Change]:
    """In each fit, the first column is the moment's own, and NaN marks a moment with no room."""
    # On a common scale, the sharpest jump at each moment allows for trying several quantities.
    scaled = {
        name: fit[2] / max(np.sqrt(np.nanmean(fit[2] ** 2)), 1.0)
        for name, fit in fits.items()
        if np.isfinite(fit[2]).sum() > _LEAST_MOMENTS
    }
    sharpest = np.fmax.reduce([np.zeros(1 + others), *scaled.values()])
    changes = {}
    for name, fit in fits.items():
        before, after, own = fit[:, 0].tolist()
        if np.isnan(own):
            changes[name] = Change(reason=f"needs {_BINS} steps of the clock on each side")
        elif name not in scaled:
            count = np.isfinite(fit[2]).sum() - 1
            reason = f"needs {_LEAST_MOMENTS} other moments to compare with; has {count}"
            changes[name] = Change(after - before, None, None, before, after, reason)
        else:
            known, least = scaled[name][np.isfinite(fit[2])], scaled[name][0] - 1e-9
            p = float(np.mean(known >= least))
            adjusted = max(p, float(np.mean(sharpest >= least)))
            changes[name] = Change(after - before, p, adjusted, before, after)
    return changes
