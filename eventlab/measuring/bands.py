"""Placing a measurement among those of a null model's replicas."""

import math
from collections.abc import Sequence

import numpy as np

from eventlab.defaults import NULL_REPLICAS
from eventlab.nulls import Null
from eventlab.observables import Observable
from eventlab.results.measurement import (
    Columns,
    Estimate,
    Figure,
    Measurement,
    NullBand,
    NullEstimate,
)


def band(
    null: Null, observable: Observable, observed: Measurement, replicas: Sequence[Measurement]
) -> NullBand:
    """What the replicas give for an observable."""
    estimates = {}
    for key, estimate in observed.estimates.items():
        drawn = [each.estimates.get(key, Estimate(None)).value for each in replicas]
        if observable.aspect_of(key) in null.keeps:
            estimates[key] = NullEstimate(conserved=True, reason="the null conserves it")
        elif not any(key in each.estimates for each in replicas):
            reason = f"it is slow, so it gets a band only with --only {observable.name}"
            estimates[key] = NullEstimate(reason=reason)
        else:
            estimates[key] = _place(estimate.value, np.array(drawn, float))
    columns: dict[str, Columns] = {}
    for figure in observed.figures:
        # A figure with a line for each class would be all bands; its classes differ, too.
        if figure.by is None and figure.curve in observed.columns:
            found = _curve_band(figure, observed.columns[figure.curve], replicas)
            columns[figure.curve] = {**found, **columns.get(figure.curve, {})}
    return NullBand(null.name, len(replicas), estimates, columns, null.within)


def _limits(values: np.ndarray) -> tuple[float, float]:
    """The order statistics outside which a further draw falls at most 5% of the time.

    Of too few values they are the extremes, which it passes more often. NaN if half are missing.
    """
    known = np.sort(values[~np.isnan(values)])
    if 2 * len(known) <= len(values):
        return math.nan, math.nan
    rank = max((len(known) + 1) // (NULL_REPLICAS + 1), 1)
    return float(known[rank - 1]), float(known[-rank])


def _place(value: float | None, drawn: np.ndarray) -> NullEstimate:
    low, high = _limits(drawn)
    known = drawn[~np.isnan(drawn)]
    if math.isnan(low):
        return NullEstimate(reason=f"only {len(known)} of {len(drawn)} replicas have it")
    mean = float(known.mean())
    if value is None:
        return NullEstimate(mean, low, high, reason="the log itself lacks it")
    tied = np.isclose(known, value, rtol=1e-9, atol=1e-12)
    if tied.all():
        return NullEstimate(conserved=True, reason="no replica differs from the log")
    rarer_side = min(np.sum(tied | (known < value)), np.sum(tied | (known > value)))
    return NullEstimate(mean, low, high, p=min(1.0, float(2 * (rarer_side + 1) / (len(known) + 1))))


def _numbers(column: np.ndarray) -> np.ndarray:
    """Dates count in seconds, whatever unit they came in."""
    if column.dtype.kind == "M":
        return (column - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return np.asarray(column, float)


def _curve_band(figure: Figure, curve: Columns, replicas: Sequence[Measurement]) -> Columns:
    x = _numbers(curve[figure.x])
    columns = {}
    for series in figure.series:
        if series.style != "fit" and series.curve in (None, figure.curve):
            drawn = np.array([_values_at(x, figure, series.y, each) for each in replicas])
            limits = np.array([_limits(point) for point in drawn.T]).reshape(-1, 2)
            columns[f"{series.y}_low"], columns[f"{series.y}_high"] = limits.T
    return columns


def _values_at(x: np.ndarray, figure: Figure, column: str, replica: Measurement) -> np.ndarray:
    """A replica's curve at the log's own points, which it need not share."""
    curve = replica.columns.get(figure.curve, {})
    if column not in curve:
        return np.full(len(x), np.nan)
    own_x, own_y = _numbers(curve[figure.x]), np.asarray(curve[column], float)
    if np.array_equal(own_x, x):
        return own_y
    if figure.x_scale == "log":
        x, own_x = (np.log(np.where(each > 0, each, np.nan)) for each in (x, own_x))
    known = np.flatnonzero(~np.isnan(own_x + own_y))
    known = known[np.argsort(own_x[known], kind="stable")]
    if not len(known):
        return np.full(len(x), np.nan)
    return np.interp(x, own_x[known], own_y[known], left=np.nan, right=np.nan)
