"""What a format's reader finds in a file, before any of it is chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotorwise.errors import InputError
from rotorwise.readers.limits import MAX_CHANNELS, MAX_VALUES

Numbers = NDArray[Any]
Fetch = Callable[[Sequence[int], int, int], Sequence[Numbers] | Numbers]


@dataclass(slots=True)
class Trace:
    """One series of numbers in a file: a channel, a column, a variable."""

    name: str
    length: int
    rate: float | None = None
    unit: str | None = None
    full_scale: float | None = None
    aside: str | None = None
    """What it is, if it is not read unless asked for: "time", "index", "empty"."""


@dataclass(slots=True)
class Contents:
    """A file's traces, which `--channels` numbers from 1, and what it says about them."""

    traces: list[Trace]
    fetch: Fetch
    """(positions in `traces`, first sample, one past the last) to those samples of each, scaled."""
    time: datetime | None = None
    rpm: float | None = None
    load: float | None = None
    channel_doubt: str | None = None
    """Why the file does not settle which traces are the signal."""
    rate_doubt: str | None = None
    """What the file has in place of a rate that can be trusted."""


def slicer(arrays: Sequence[Any]) -> Fetch:
    """Fetch from one sliceable array for each trace."""
    return lambda rows, first, last: [np.asarray(arrays[row][first:last]) for row in rows]


def check_channel_count(count: int) -> None:
    if count > MAX_CHANNELS:
        raise InputError(f"it has {count:,} channels, and the limit is {MAX_CHANNELS:,}")


def check_value_count(count: int) -> None:
    if count > MAX_VALUES:
        raise InputError(f"it has {count:,} values, and at most {MAX_VALUES:,} are read at once")
