"""Find the traces that are axes (time, index, frequency), and give the signals beside them their rate."""

import math
import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.readers.contents import Contents, Numbers, Trace
from rotorwise.readers.headings import words_of
from rotorwise.readers.times import from_epoch
from rotorwise.units import hertz_in, seconds_in

HEAD = 4096
"""Values that tell an axis from a signal."""
MIN_RISING = 8
"""Values that must rise before a trace with no telling name is an axis; fewer do so by chance."""
WHOLE_AXIS = 2**22
"""An axis longer than this is judged at PROBES places, so that opening a long file stays cheap."""
PROBES = 17
UNEVENNESS = 0.01
"""Of its span, how far a clock may stray from a straight line: loggers jitter, but a gap or a restart is more."""
SLOWEST_IN_SECONDS = 40.0
"""Hz. A time column with no unit is in seconds if that gives this rate or more; slower, it may be in milliseconds."""
SAME_RATE = 1e-3
"""A stated rate this close to the clock's is the exact one."""
EPOCH_SECONDS = (6e8, 4e9)
"""1989 to 2096, counted from 1970. A time in this range, or 1000ⁿ times it, shows its own unit."""

_TIME = re.compile(
    r"(\w+ )?(time|times|timestamp|time stamp|datetime|zeit|temps|tiempo|tempo|время|时间|時間)( \w+)?|ts?"
)
_ONLY_TIME = ("time", "timestamp", "time stamp", "datetime", "date time", "zeit")
_INDEX = re.compile(r"(sample |row |point )?(index|idx|count|counter|samples?|no|nr|num|number|n|id|seq|unnamed)")
_FREQUENCY = re.compile(r"(\w+ )?(f|freq\w*|orders?)( \w+)?")
_UNNAMED = ("", "column", "x", "x value", "x data", "data", "arr")


def settle_axes(contents: Contents, traces: Sequence[Trace], stated_rate: float | None = None) -> None:
    """Set aside the axes among `traces`, and give each other trace the rate of the time axis of its length."""
    for trace in traces:
        trace.aside = trace.aside or _axis_kind(trace, alone=len(traces) == 1)
    clocks = {row: _clock_rate(contents, trace) for row, trace in enumerate(traces) if trace.aside == "time"}
    timed = {traces[row].length for row in clocks}
    spectral = {trace.length for trace in traces if trace.aside == "frequency"} - timed
    rates = {traces[row].length: rate for row, rate in reversed(clocks.items()) if rate}
    for row, trace in enumerate(traces):
        if (rate := clocks.get(row)) and not math.isclose(rate, rates[trace.length], rel_tol=2 * UNEVENNESS):
            rates[trace.length] = rate  # a table of pairs: this axis is for the columns after it
        if not trace.aside and trace.length in spectral:
            trace.aside = "spectrum"
        clocked = rates.get(trace.length)
        stated = trace.rate or stated_rate
        if clocked and stated and not math.isclose(clocked, stated, rel_tol=2 * UNEVENNESS):
            contents.rate_doubt = f"it states a rate of {stated:g} Hz, but its time column gives {clocked:g} Hz"
            trace.rate = None
        else:
            trace.rate = clocked if clocked and not math.isclose(clocked, stated or 0, rel_tol=SAME_RATE) else stated


def steps_per_unit(positions: Numbers, values: Floats) -> float | None:
    """Samples for each unit of an axis, from its whole span; None unless it rises evenly."""
    finite = np.isfinite(values)
    positions, values = positions[finite], values[finite]
    ticks = np.flatnonzero(np.diff(values)) + 1
    if 0 < len(ticks) < len(values) // 2:  # a clock coarser than the samples is exact only as it ticks over
        positions, values = positions[ticks], values[ticks]
    if len(values) < 2 or values[-1] <= values[0]:
        return None
    span = values[-1] - values[0]
    slope = (positions[-1] - positions[0]) / span
    stray = np.abs(values - values[0] - (positions - positions[0]) / slope).max()
    return float(slope) if stray <= max(UNEVENNESS * span, 2 / slope) else None


def _axis_kind(trace: Trace, alone: bool) -> str | None:
    head = np.asarray(trace.values[: min(HEAD, trace.length)])
    words = words_of(trace.name.rpartition(".")[2] if trace.group or "(" in trace.name else trace.name)
    if head.dtype.kind in "Mm":
        return "time"
    if alone or trace.rate:
        return None
    if seconds_in(trace.unit) or (words in _ONLY_TIME and not trace.unit):
        return "time"
    values = head.astype(np.float64)
    steps = np.diff(values[np.isfinite(values)])
    if not steps.size:
        return None
    rising = steps.min() >= 0 and steps.max() > 0
    if rising and (hertz_in(trace.unit) or (not trace.unit and _FREQUENCY.fullmatch(words))):
        return "frequency" if steps.min() > 0 else None
    if trace.unit and trace.unit.lower() not in ("samples", "sample", "count"):
        return None
    if rising and _TIME.fullmatch(words):
        return "time"
    counts = np.count_nonzero(steps == 1) > 0.9 * steps.size  # a counter may wrap round
    if _INDEX.fullmatch(words) and (rising or counts):
        return "index"
    if steps.size >= MIN_RISING - 1:
        if counts:
            return "index"
        if rising and steps.mean() <= 4 * np.median(steps) and steps_per_unit(*_probe(trace)):
            return "time" if words in _UNNAMED else "axis"
    return None


def _probe(trace: Trace) -> tuple[Numbers, Floats]:
    """Positions along an axis, and its values there; dates and durations in seconds."""
    if trace.length <= WHOLE_AXIS:
        positions, values = np.arange(trace.length), np.asarray(trace.values[: trace.length])
    else:
        positions = np.linspace(0, trace.length - 1, PROBES).astype(np.int64)
        values = np.concatenate([np.asarray(trace.values[at : at + 1]) for at in positions.tolist()])
    if values.dtype.kind in "Mm":
        return positions, (values - values[0]) / np.timedelta64(1, "s")
    return positions, values.astype(np.float64)


def _clock_rate(contents: Contents, trace: Trace) -> float | None:
    """The rate that a time axis gives. If it gives none, `contents.rate_doubt` says why."""
    positions, values = _probe(trace)
    unit, start = _unit_and_start(trace)
    contents.time = contents.time or start
    slope = steps_per_unit(positions, values)
    if slope is None and trace.flaw:
        contents.rate_doubt = f"its time axis, {trace.name}, has {trace.flaw}"
    elif slope is None:
        contents.rate_doubt = (
            f"its time axis, {trace.name}, does not rise evenly: it has gaps, restarts or too few digits"
        )
    elif unit or slope >= SLOWEST_IN_SECONDS:
        return slope / (unit or 1.0)
    else:
        readings = f"{slope:g} Hz if it is in seconds, {slope * 1e3:g} Hz if in milliseconds"
        contents.rate_doubt = f"its time axis, {trace.name}, has no unit ({readings})"
    return None


def _unit_and_start(trace: Trace) -> tuple[float | None, datetime | None]:
    """Seconds in the unit of a time axis, and the date it starts at, where it shows them."""
    head = np.asarray(trace.values[:1])
    if head.dtype.kind in "Mm":
        return 1.0, head.astype("datetime64[us]").item() if head.dtype.kind == "M" else None
    stated = seconds_in(trace.unit)
    for unit in [stated] if stated else [1.0, 1e-3, 1e-6, 1e-9]:
        seconds = float(head[0]) * unit
        # A count of microseconds since power-on can look like a date in seconds; its steps then give it away.
        if EPOCH_SECONDS[0] < seconds < EPOCH_SECONDS[1] and (stated or np.ptp(trace.values[:2]) * unit <= 1):
            return unit, from_epoch(seconds)
    return stated, None
