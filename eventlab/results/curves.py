"""Curves and other values in the types of strict JSON, and back."""

import math
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any

import numpy as np

#: A curve: named columns of equal length. NaN marks a point that has no value.
Columns = Mapping[str, Any]


def as_column(values: Any) -> np.ndarray:
    """Any sequence as an array. Dates and moments of any library become datetime64, in UTC.

    >>> as_column([date(2021, 3, 1)])
    array(['2021-03-01'], dtype='datetime64[D]')
    """
    column = np.asarray(values)
    if column.dtype != object or not any(isinstance(each, date) for each in column.flat):
        return column
    return np.array([_moment(each) for each in column], "datetime64")


def _moment(value: Any) -> Any:
    if value != value:  # pandas' NaT.
        return None
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    return value


def plain(value: Any) -> Any:
    """`value` in the types of strict JSON: NaN and infinities become None, and dates ISO text.

    >>> plain({"k": np.array([1.0, np.nan]), "day": np.array(["2021-03-01", "NaT"], "M8[D]")})
    {'k': [1.0, None], 'day': ['2021-03-01', None]}
    """
    if isinstance(value, np.ndarray | np.generic):
        array: Any = np.asarray(value)
        if array.dtype.kind == "M":
            array = np.where(np.isnat(array), np.array(None), array.astype(str))
        elif array.dtype.kind == "m":
            array = array / np.timedelta64(1, "s")
        value = array.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return value


def date_columns(curves: Mapping[str, Columns]) -> dict[str, list[str]]:
    """The columns that hold dates, by curve. JSON alone cannot tell them from text."""
    dated = {
        name: [key for key, values in curve.items() if as_column(values).dtype.kind == "M"]
        for name, curve in curves.items()
    }
    return {name: keys for name, keys in dated.items() if keys}


def curves_to_json(curves: Mapping[str, Columns]) -> dict[str, Any]:
    return {
        name: {key: plain(as_column(values)) for key, values in curve.items()}
        for name, curve in curves.items()
    }


def curves_from_json(
    curves: Mapping[str, Columns], dates: Mapping[str, list[str]]
) -> dict[str, Columns]:
    return {
        name: {
            key: np.array(values, "datetime64")
            if key in dates.get(name, ())
            else np.array([math.nan if each is None else each for each in values])
            for key, values in curve.items()
        }
        for name, curve in curves.items()
    }
