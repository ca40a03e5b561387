"""Knowing an epoch value, and its unit, by its size."""


def epoch_unit(least: float, most: float) -> int | None:
    """The ticks in a second, if values in this range look like moments from 1979 to 2049.

    >>> epoch_unit(1.6e12, 1.7e12), epoch_unit(0, 1.7e9)
    (1000, None)
    """
    units = (1, 10**3, 10**6, 10**9)
    return next((each for each in units if 3e8 <= least / each <= most / each < 2.5e9), None)
