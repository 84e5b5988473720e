"""National Instruments TDMS."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, BinaryIO

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager

from rotorwise.errors import InputError
from rotorwise.readers.axes import settle_axes
from rotorwise.readers.contents import Contents, Trace, check_channel_count, rate_from_step
from rotorwise.readers.files import stream_size
from rotorwise.readers.headings import split_heading
from rotorwise.readers.settings import names_speed, names_start, rate_named
from rotorwise.units import hertz_in, seconds_in

NO_DATE_BEFORE = np.datetime64("1971")
"""LabVIEW writes its epoch, 1904, for a time that it does not know."""

log_manager.set_level(logging.ERROR)  # its warnings are about the damage that is reported here


@contextmanager
def scan(file: str, stream: BinaryIO) -> Iterator[Contents]:
    _check_segments(stream)
    with TdmsFile.open(stream) as tdms:
        if tdms.file_status.incomplete_final_segment:
            raise InputError("it is cut short, or still being written: its last segment is incomplete")
        contents = Contents([])
        for group in tdms.groups():
            _add_group(contents, group, {**tdms.properties, **group.properties})
        check_channel_count(len(contents.traces))
        signals = [trace for trace in contents.traces if not trace.aside]
        counts = Counter(trace.name for trace in signals)
        for trace in signals:
            if counts[trace.name] > 1:
                trace.name = f"{trace.group}/{trace.name}"
                contents.channel_doubt = "its groups repeat the same channels, as separate runs do"
        yield contents


def _check_segments(stream: BinaryIO) -> None:
    """Refuse a file that ends inside a segment's lead-in or metadata, which npTDMS would pass over."""
    size, position = stream_size(stream), 0
    while position < size:
        stream.seek(position)
        lead_in = stream.read(28)  # tag, flags, version, bytes to the next segment, bytes of metadata
        big_endian = len(lead_in) > 4 and lead_in[4] & 0x40
        position += 28 + int.from_bytes(lead_in[12:20], "big" if big_endian else "little")
        if position > size or lead_in[:4] != b"TDSm":
            raise InputError("it is cut short, or still being written: its last segment is incomplete")
    stream.seek(0)


def _add_group(contents: Contents, group: Any, inherited: dict[str, Any]) -> None:
    traces = []
    for channel in group.channels():
        properties = {**inherited, **channel.properties}
        name, unit = split_heading(channel.name)
        unit = properties.get("unit_string") or properties.get("NI_UnitDescription") or properties.get("Unit") or unit
        trace = Trace(name, len(channel), channel, _rate(properties), unit and str(unit), group=group.name)
        if not len(channel):
            trace.aside = "empty"
        elif channel.dtype.kind == "c" or hertz_in(str(properties.get("wf_xunit_string"))):
            trace.aside = "spectrum"
        elif channel.dtype.kind not in "iufM":
            trace.aside = "not numbers"
        else:
            contents.time = contents.time or _start(properties)
        speeds = (value for key, value in _numbers(properties) if names_speed(key) and value > 0)
        contents.rpm = contents.rpm or next(speeds, None)
        traces.append(trace)
    settle_axes(contents, [trace for trace in traces if not trace.aside])
    contents.traces += traces


def _numbers(properties: dict[str, Any]) -> list[tuple[str, float]]:
    return [(key, float(value)) for key, value in properties.items() if isinstance(value, int | float)]


def _rate(properties: dict[str, Any]) -> float | None:
    numbers = dict(_numbers(properties))
    step = numbers.pop("wf_increment", 0.0) * (seconds_in(str(properties.get("wf_xunit_string"))) or 1.0)
    return rate_from_step(step) or next(filter(None, (rate_named(*setting) for setting in numbers.items())), None)


def _start(properties: dict[str, Any]) -> datetime | None:
    for key in ("wf_start_time", *filter(names_start, properties)):
        time = properties.get(key)
        if isinstance(time, np.datetime64) and time > NO_DATE_BEFORE:
            start = time.astype("datetime64[us]").item()
            return start if isinstance(start, datetime) else None
    return None
