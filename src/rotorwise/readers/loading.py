"""A file, or a span of one, as a Recording."""

import os
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.errors import InputError
from rotorwise.readers.choosing import choose, sample_range
from rotorwise.readers.contents import Trace, check_value_count
from rotorwise.readers.formats import opened
from rotorwise.readers.headings import is_rpm
from rotorwise.readers.sensors import describe
from rotorwise.readers.times import comparable
from rotorwise.recording import Recording, Source

if TYPE_CHECKING:
    from rotorwise.machine import Machine


def read(
    path: str | os.PathLike[str],
    rate: float | None = None,
    *,
    channels: str | Sequence[str | int] | None = None,
    unit: str | None = None,
    start: float | None = None,
    end: float | None = None,
) -> Recording:
    """Read the signal channels on a file's fastest time base, with its scaling applied and their offset kept.

    `path` may be an fsspec URL. `rate` (Hz) and `unit` replace what the file states. `channels` picks by name or by
    number from 1, as a list or as "5,6". `start` and `end` are seconds from the first sample. An empty cell is NaN.

    Raises InputError if the file cannot be read, or does not settle its rate or which channels are the signal.
    """
    names = channels.split(",") if isinstance(channels, str) else channels or ()
    picked = tuple(map(str, names)) or None
    return load(Source(os.fspath(path), start, end, rate=rate, channels=picked, unit=unit))


def load(source: Source, machine: "Machine | None" = None) -> Recording:
    """`read`, with what `source` says put before what the file states, and what `machine` says after it."""
    with opened(source.file, keep=source.start is not None or source.end is not None) as contents:
        rows, rate = choose(contents, source, machine)
        traces = [contents.traces[row] for row in rows]
        channels, scales = describe(traces, source, machine)
        first, last = sample_range(source, rate, traces[0].length)
        check_value_count(len(rows) * (last - first))
        block = contents.block(rows, first, last)
        samples: Floats = np.ascontiguousarray(
            block, np.float32 if np.can_cast(block.dtype, np.float32) else np.float64
        )
        if samples.shape != (len(rows), last - first):
            raise InputError("it is cut short: it holds fewer samples than its header says")
        rpm = contents.rpm
        for trace, channel, scale, values in zip(traces, channels, scales, samples, strict=True):
            if scale != 1:
                values *= scale
            if trace.flaw and (channel.vibration or channel.pulses_per_rev) and np.isnan(values).any():
                raise InputError(f"{trace.name} has {trace.flaw}")
            if not channel.vibration and not channel.pulses_per_rev and is_rpm(channel.name, channel.unit):
                rpm = _typical_speed(values) or rpm
        time = source.time or (contents.time and contents.time + timedelta(seconds=first / rate))
    rpm = source.rpm if source.rpm is not None else rpm or (machine.rpm if machine else None)
    load = contents.load if source.load is None else source.load
    return Recording(samples, rate, tuple(channels), rpm, load, comparable(time) if time else None)


def adopt(recording: Recording, source: Source, machine: "Machine") -> Recording:
    """A recording that is in memory already, with what `source` and `machine` say applied as they are to a file."""
    samples, channels = recording.samples, recording.channels
    if machine.channels or machine.unit or source.unit:
        traces = [Trace(own.name, samples.shape[1], unit=own.unit, full_scale=own.full_scale) for own in channels]
        described, scales = describe(traces, source, machine)
        samples, channels = samples * np.array(scales, samples.dtype)[:, None], tuple(described)
    rpm = next((own for own in (source.rpm, recording.rpm) if own is not None), machine.rpm)
    load, time = recording.load if source.load is None else source.load, source.time or recording.time
    return Recording(samples, source.rate or recording.rate, channels, rpm, load, comparable(time) if time else None)


def _typical_speed(values: Floats) -> float | None:
    known = values[np.isfinite(values)]
    return abs(float(np.median(known))) if known.size else None
