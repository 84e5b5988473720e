"""Settle which traces of a file are read and at what rate, or say what is missing."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rotorwise.errors import InputError
from rotorwise.labels import label_key
from rotorwise.readers.contents import Contents, Trace, check_channel_count
from rotorwise.recording import Source

if TYPE_CHECKING:
    from rotorwise.machine import Machine

RATE_TOLERANCE = 1e-4
"""Rates this close are one time base: headers round the time step to about five digits."""
TRACES_SHOWN = 24
"""Traces listed in a message; more would push the advice off the screen."""


def choose(contents: Contents, source: Source, machine: "Machine | None") -> tuple[list[int], float]:
    """The positions in `contents.traces` to read, and their rate in Hz."""
    traces = contents.traces
    wanted = source.channels or (machine.use_channels if machine else None)
    rows = [_find(traces, str(name)) for name in wanted] if wanted else _fastest_signals(traces)
    doubts = []
    if not wanted and contents.channel_doubt:
        doubts.append((contents.channel_doubt, "--channels"))
    elif not rows:
        raise InputError(f"it holds no time signal{_listing(traces)}")
    elif not all(_same_base(traces[row], traces[rows[0]]) for row in rows):
        doubts.append(("its channels differ in length or rate", "--channels"))
    stated = traces[rows[0]].rate if rows else None
    rate = source.rate if source.rate is not None else stated or (machine.rate if machine else None)
    if rate is None:
        doubts.append((contents.rate_doubt or "it states no sample rate", "--rate"))
    if doubts or rate is None:
        causes, options = zip(*doubts, strict=True)
        raise InputError(f"{'; '.join(causes)}. Add {' and '.join(options)}{_listing(traces)}")
    if not 0 < rate < math.inf:
        raise InputError(f"the sample rate must be above 0 Hz, not {rate:g}")
    if len(set(rows)) < len(rows):
        raise InputError("--channels names one channel twice")
    check_channel_count(len(rows))
    return rows, float(rate)


def sample_range(source: Source, rate: float, length: int) -> tuple[int, int]:
    """The first sample of `source` and one past its last. An `end` past the recording's is the recording's."""
    if length == 0:
        raise InputError("it holds no samples")
    start, end = source.start or 0.0, math.inf if source.end is None else source.end
    if not 0 <= start < end:
        raise InputError(f"start ({start:g} s) must be 0 or more, and before end ({end:g} s)")
    first, last = round(min(start * rate, length)), round(min(end * rate, length))
    if first >= last:
        raise InputError(f"it lasts {length / rate:g} s, and has no samples in the span from {start:g} s")
    return first, last


def _fastest_signals(traces: Sequence[Trace]) -> list[int]:
    signals = [row for row, trace in enumerate(traces) if trace.aside is None]
    fastest = max((traces[row].rate or 0.0 for row in signals), default=0.0)
    return [row for row in signals if (traces[row].rate or 0.0) >= fastest * (1 - RATE_TOLERANCE)]


def _same_base(a: Trace, b: Trace) -> bool:
    return a.length == b.length and math.isclose(a.rate or 0.0, b.rate or 0.0, rel_tol=RATE_TOLERANCE)


def _find(traces: Sequence[Trace], wanted: str) -> int:
    key = label_key(wanted)
    if key.isdecimal() and 1 <= int(key) <= len(traces):
        return int(key) - 1
    matches = [row for row, trace in enumerate(traces) if label_key(trace.name) == key]
    if len(matches) != 1:
        count = "more than one channel" if matches else "no channel"
        raise InputError(f"it has {count} {wanted!r}. --channels takes names or numbers{_listing(traces)}")
    return matches[0]


def _listing(traces: Sequence[Trace]) -> str:
    shown = [f"{number}: {_describe(trace)}" for number, trace in enumerate(traces[:TRACES_SHOWN], 1)]
    if len(traces) > TRACES_SHOWN:
        shown.append(f"and {len(traces) - TRACES_SHOWN} more")
    return f". Found {'; '.join(shown)}" if shown else ""


def _describe(trace: Trace) -> str:
    facts = (trace.aside, trace.unit, f"{trace.length} values", trace.rate and f"{trace.rate:g} Hz")
    return f"{trace.name} ({', '.join(fact for fact in facts if fact)})"
