"""Cut a long recording into spans that each get a verdict."""

import math
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from typing import TYPE_CHECKING

from rotorwise.errors import InputError
from rotorwise.readers import files
from rotorwise.readers.choosing import choose, sample_range
from rotorwise.readers.formats import opened
from rotorwise.readers.limits import MAX_SPANS, SPAN_VALUES
from rotorwise.recording import Source

if TYPE_CHECKING:
    from rotorwise.machine import Machine

COMPRESSED = (".flac", ".parquet", ".pq")
"""Formats that can hold several values in a byte, and whose length is quick to learn."""


def cut(source: Source, span: float | None, machine: "Machine | None") -> list[Source]:
    """`source` in spans of `span` seconds or, with None, in equal spans if it is too long for one verdict.

    What is left at the end joins the last span if it is less than half of one. A file that cannot be opened is
    left whole, so that loading it reports why.
    """
    try:
        if span == math.inf or (span is None and _surely_short(source.file)):
            return [source]
        with opened(source.file, keep=True) as contents:
            rows, rate = choose(contents, source, machine)
            first, last = sample_range(source, rate, contents.traces[rows[0]].length)
    except InputError:
        return [source]
    length = last - first
    count = math.ceil(length * len(rows) / SPAN_VALUES) if span is None else math.floor(length / rate / span + 0.5)
    if count > min(MAX_SPANS, length):
        raise InputError(f"it would be cut into {count:,} spans; the limit is {MAX_SPANS:,}, of a sample or more")
    if count < 2:
        return [source]
    step = length / count if span is None else span * rate
    edges = [first + round(number * step) for number in range(count)] + [last]
    return [
        replace(
            source,
            start=start / rate,
            end=end / rate,
            time=source.time and source.time + timedelta(seconds=(start - first) / rate),
        )
        for start, end in pairwise(edges)
    ]


def _surely_short(file: str) -> bool:
    """By its size alone, at two bytes or more for a value: most files are then never opened twice."""
    with files.blaming(file):
        return files.file_size(file) <= (SPAN_VALUES // 16 if files.suffix(file) in COMPRESSED else 2 * SPAN_VALUES)
