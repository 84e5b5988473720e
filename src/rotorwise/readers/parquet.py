"""Parquet: a column for each channel."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO

import polars as pl

from rotorwise.errors import InputError
from rotorwise.readers.axes import settle_axes
from rotorwise.readers.cells import parse_number
from rotorwise.readers.contents import Contents, Numbers, Trace, check_channel_count
from rotorwise.readers.files import is_url, read_whole
from rotorwise.readers.headings import split_heading
from rotorwise.readers.settings import names_speed, rate_named


@dataclass(frozen=True, slots=True)
class _Column:
    frame: pl.LazyFrame

    def __getitem__(self, part: slice) -> Numbers:
        first = part.start or 0
        return self.frame.slice(first, part.stop - first).collect().to_series().to_numpy()


@contextmanager
def scan(file: str, stream: BinaryIO) -> Iterator[Contents]:
    try:
        yield _contents(read_whole(stream) if is_url(file) else stream)
    except pl.exceptions.PanicException as error:  # not an Exception
        raise InputError(f"it is damaged ({error})") from None


def _contents(source: BinaryIO | bytes) -> Contents:
    frame = pl.scan_parquet(source)
    schema = frame.collect_schema()
    check_channel_count(len(schema))
    length = frame.select(pl.len()).collect().item()
    if not length:
        raise InputError("it holds no samples")
    contents = Contents([])
    for position, (heading, dtype) in enumerate(schema.items()):
        name, unit = split_heading(heading)
        column = pl.nth(position)
        if dtype == pl.Time:
            column = column.cast(pl.Int64).cast(pl.Duration("ns"))
        elif dtype.is_decimal():
            column = column.cast(pl.Float64)
        values = _Column(frame.select(column))
        trace = Trace(name or f"column {position + 1}", length, values, unit=unit)
        if not (dtype.is_numeric() or dtype.is_temporal()):
            trace.aside = "not numbers"
        elif heading.startswith("__index_level") and dtype.is_integer():
            trace.aside = "index"
        elif dtype.is_float() and math.isnan(values[:1][0]) and _is_empty(values.frame):
            trace.aside = "empty"
        contents.traces.append(trace)
    rate = None
    for key, text in pl.read_parquet_metadata(source).items():
        if value := parse_number(text, "."):
            rate = rate_named(key, value) or rate
            contents.rpm = value if names_speed(key) else contents.rpm
    settle_axes(contents, [trace for trace in contents.traces if not trace.aside], rate)
    return contents


def _is_empty(column: pl.LazyFrame) -> bool:
    return not column.select(pl.all().fill_nan(None).count()).collect().item()
