"""CSV, TSV, columns between spaces, and a workbook's first sheet."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
import polars as pl

from rotorwise.errors import InputError
from rotorwise.readers import cells
from rotorwise.readers.axes import SAME_RATE, settle_axes
from rotorwise.readers.clocks import join_clock_columns, read_timestamps
from rotorwise.readers.contents import Contents, Trace
from rotorwise.readers.files import read_whole
from rotorwise.readers.formats import WORKBOOK, identify
from rotorwise.readers.layout import Layout, find_layout
from rotorwise.readers.limits import USUAL_CHANNELS
from rotorwise.readers.settings import read_settings
from rotorwise.readers.times import stated_time

MAX_FOOTER = 20
"""Lines of words below the data."""
MAX_NOTES = 30
"""Filled cells in a column that is otherwise empty."""


@contextmanager
def scan(file: str, stream: BinaryIO) -> Iterator[Contents]:
    if identify(file, stream) is WORKBOOK:
        yield parse_text(next(iter(cells.sheets_as_text(stream)), ""))
    else:
        yield parse_text(cells.decode(read_whole(stream)))


def parse_text(text: str) -> Contents:
    if "\n" not in text.strip():  # a row vector
        text = re.sub(r"[;\t ]+" if re.search(r"[;\t]|\d ", text) else ", *", "\n", text)
    layout = find_layout(text)
    table = _table(text, layout)
    if table.width > max(table.height, USUAL_CHANNELS):
        raise InputError(f"it has {table.height} rows of {table.width} values. Each channel must be a column")
    columns = list(zip(*layout.sample, strict=True)) or [()] * table.width
    everything = [cell for column in columns for cell in column]
    decimal = cells.decimal_mark(everything) or next(filter(None, map(cells.could_be_thousands, everything)), ".")
    settings = read_settings(layout.preamble, layout.separator, decimal)
    contents = Contents([], settings.time, settings.rpm)
    stamps = []
    for number, ((name, unit), column, sample) in enumerate(zip(layout.headings, table, columns, strict=True), 1):
        trace = Trace(name or f"column {number}", table.height, unit=unit)
        contents.traces.append(trace)
        filled = [cell for cell in sample if cell.lower() not in cells.MISSING]
        if sum(map(cells.is_timestamp, filled)) > len(filled) / 2:
            stamps.append(column[0] or "")
            read_timestamps(trace, column, filled[0])
        elif _holds_words(column, filled):
            trace.aside, trace.values = "text", np.full(table.height, "")
        else:
            _read_numbers(trace, column, cells.decimal_mark(filled) or decimal)
    contents.time = stated_time(" ".join(stamps[:2])) or contents.time
    join_clock_columns(contents, named=any(name for name, _ in layout.headings))
    rate = settings.rates[0] if settings.rates else None
    if rate and max(settings.rates) > min(settings.rates) * (1 + 10 * SAME_RATE):
        contents.rate_doubt, rate = f"it states rates of {min(settings.rates):g} and {max(settings.rates):g} Hz", None
    settle_axes(contents, [trace for trace in contents.traces if trace.aside in (None, "time")], rate)
    for trace in contents.traces:
        if not trace.aside:
            trace.unit = trace.unit or settings.unit
            _drop_trailing_blanks(trace)
    if len({trace.length for trace in contents.traces if not trace.aside}) > 1:
        contents.channel_doubt = "its columns differ in length"
    return contents


def _table(text: str, layout: Layout) -> pl.DataFrame:
    """The rows of data as text, without blank rows, comments and a footer."""
    separator, width = layout.separator, len(layout.headings)
    start = sum(len(line) + 1 for line in layout.preamble)
    end = _end_of_data(text, start, layout)
    body = text[start:end]
    if separator == " ":
        spaced = pl.Series([body]).str.replace_all(r"(?m)^[ \t]+", "").str.replace_all(r"[ \t]+", "\t")
        body, separator = spaced[0].replace("\n#\t", "\n# "), "\t"
    names = [str(number) for number in range(width + 1)]  # one more, to catch a row that is too wide
    table = pl.read_csv(
        f"{separator.join(names)}\n{body}\n".encode(),
        separator=separator,
        infer_schema=False,
        comment_prefix="# ",
        truncate_ragged_lines=True,
    ).select(pl.all().str.strip_chars(' \t"\xa0').replace("", None))
    table = table.filter(pl.any_horizontal(pl.all().is_not_null()))
    extra = table[str(width)]
    if (wide := extra.str.contains(r"^[-+]?\.?\d").arg_true()).len():
        raise InputError(f"row {wide[0] + 1} of its data has more than the {width} values of the others")
    return table.drop(extra.name)


def _end_of_data(text: str, start: int, layout: Layout) -> int:
    """Where the last row of data ends: a total, a statistic or a closing remark is not one."""
    led_by_values = all(cells.is_value(row[0]) for row in layout.sample[:1])
    end = len(text)
    for _ in range(MAX_FOOTER):
        while end > start and text[end - 1] in "\n\0\x1a":
            end -= 1
        line_start = max(text.rfind("\n", start, end) + 1, start)
        row = cells.split_line(text[line_start:end], layout.separator) or [""]
        worded = re.match(r"[^\W\d]|[#*`\[]", row[0]) and row[0].lower() not in (*cells.MISSING[1:], "inf")
        if not (worded and (led_by_values or not any(map(cells.is_value, row)))) and any(row):
            break
        end = line_start
    width = len(layout.headings)
    if end == len(text) and len(row) < width and all(other[-1] for other in layout.sample[:2]):
        raise InputError(f"it is cut short: its last line has {len(row)} of {width} values")
    return end


def _holds_words(column: pl.Series, filled: list[str]) -> bool:
    """Whether a column is mostly words, or a few notes beside the data, as oscilloscopes write their settings."""
    if 0 < column.count() <= min(MAX_NOTES, column.len() // 10):
        return True
    return sum(bool(re.match(r"[-+−(]?[.,]?\d", cell)) for cell in filled) < len(filled) / 2


def _cast(column: pl.Series, decimal: str) -> pl.Series:
    """Null where a cell is not a plain number with this decimal mark."""
    if decimal == ",":
        column = column.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    return column.cast(pl.Float64, strict=False)


def _read_numbers(trace: Trace, column: pl.Series, decimal: str) -> None:
    numbers = _cast(column, decimal)
    if numbers.null_count() > column.null_count():
        text = column.str.normalize("NFKC").str.replace_all("−", "-")
        grouped = text.str.contains(cells.GROUPED[decimal]).fill_null(False)
        numbers = _cast(text.str.replace_all(rf"[^-\d{decimal}]", "").zip_with(grouped, text), decimal)
        bad = (numbers.is_null() & ~column.str.to_lowercase().is_in(cells.MISSING)).arg_true()
        if bad.len():
            trace.flaw = f"{column[bad[0]][:40]!r} in row {bad[0] + 1} of its data, not a number"
    trace.values = values = numbers.to_numpy()
    if not trace.flaw and np.isnan(values).all():
        trace.aside = "empty"


def _drop_trailing_blanks(trace: Trace) -> None:
    values = np.asarray(trace.values)
    if not trace.flaw and np.isnan(values[-1]):
        trace.length -= int(np.isnan(values[::-1]).argmin())
