"""Times of day in a table of text, in one column or in four."""

import numpy as np
import polars as pl

from rotorwise.arrays import Floats
from rotorwise.readers.axes import steps_per_unit
from rotorwise.readers.contents import Contents

HOUR = 3600.0
HALF_DAY = 12 * HOUR
"""Seconds after which a clock starts again, if it counts to 12; twice that if to 24."""
CLOCK_COLUMNS = ((24, HOUR), (60, 60.0), (60, 1.0))
"""The range and the seconds of hour, minute and second, when each has a column."""


def seconds_of_day(column: pl.Series, example: str) -> Floats:
    """Seconds by the time of day alone, which needs no knowledge of how the date is spelled."""
    pattern = r"(\d+):(\d\d):(\d\d(?:[.,:]\d+)?)" if example.count(":") > 1 else r"^()(\d+):(\d\d[.,]\d+)$"
    parts = column.str.extract_groups(pattern).struct.unnest()
    numbers = parts.select(pl.all().str.replace("[,:]", ".").replace("", "0").cast(pl.Float64, strict=False))
    return np.asarray(numbers.to_numpy() @ np.array([HOUR, 60.0, 1.0]))


def unwrapped(seconds: Floats, period: float) -> Floats:
    """Seconds that go on rising where the clock starts again."""
    turns = np.round(np.minimum(np.nan_to_num(np.diff(seconds, prepend=seconds[:1])), 0) / period)
    return np.asarray(seconds - period * np.cumsum(turns))


def join_clock_columns(contents: Contents, named: bool) -> None:
    """Take four leading columns for hour, minute, second and microsecond, if their values are those of a clock."""
    clock = contents.traces[:4]
    if len(contents.traces) < 5 or any(trace.aside for trace in clock):
        return
    *whole, fraction = (np.asarray(trace.values) for trace in clock)
    seconds = np.zeros(len(fraction))
    for values, (limit, size) in zip(whole, CLOCK_COLUMNS, strict=True):
        if not np.all((values >= 0) & (values <= limit) & (values == np.floor(values))):
            return
        seconds += values * size
    if not (fraction.min() >= 0 and 1000 < fraction.max() <= 1e6 and len(np.unique(whole[0])) <= 2):
        return
    rate = steps_per_unit(np.arange(len(seconds)), unwrapped(seconds + fraction * 1e-6, HALF_DAY))
    for number, trace in enumerate(contents.traces):
        trace.rate, trace.aside = rate, "clock" if number < len(clock) else trace.aside
    if not named:
        gives = f", which give {rate:g} Hz unless --rate says otherwise" if rate else ""
        contents.channel_doubt = f"it has no header, and columns 1 to 4 look like h, min, s and µs{gives}"
