"""Universal File Format, data sets 58 and 58b."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyuff

from rotorwise.errors import InputError
from rotorwise.readers.axes import steps_per_unit
from rotorwise.readers.contents import Contents, Trace, check_channel_count, rate_from_step
from rotorwise.readers.files import is_url, read_whole
from rotorwise.readers.times import stated_time
from rotorwise.units import hertz_in, seconds_in

# Codes of data set 58.
GENERAL_FUNCTION, TIME_RESPONSE = 0, 1
FREQUENCY_AXES = (18, 19, 20)
REAL_VALUES = (2, 4)
QUANTITIES = {5: "temperature", 9: "force", 12: "acceleration", 13: "force", 15: "pressure", 19: "rpm", 21: "pressure"}
DIRECTIONS = {1: "+X", 2: "+Y", 3: "+Z", -1: "-X", -2: "-Y", -3: "-Z"}


@contextmanager
def scan(file: str, stream: BinaryIO) -> Iterator[Contents]:
    data = read_whole(stream)
    if not data[-1024:].rstrip(b" \r\n\0\x1a").endswith(b"    -1"):
        raise InputError("it is cut short: its last data set has no end")
    if is_url(file):
        with tempfile.TemporaryDirectory() as folder:  # pyuff reads only paths
            (copy := Path(folder, "copy.uff")).write_bytes(data)
            functions = _functions(str(copy))
    else:
        functions = _functions(file)
    if not functions:
        raise InputError("it holds no data set 58, so no time signal")
    traces = [_trace(function, number) for number, function in enumerate(functions, 1)]
    counts = Counter(trace.name for trace in traces)
    for trace, function in zip(traces, functions, strict=True):
        if counts[trace.name] > 1:
            trace.name += f" {function['rsp_node']}{DIRECTIONS.get(function['rsp_dir'], '')}"
    yield Contents(traces, stated_time(functions[0]["id3"]))


def _functions(path: str) -> list[dict[str, Any]]:
    uff = pyuff.UFF(path)
    positions = np.flatnonzero(uff.get_set_types() == 58).tolist()
    check_channel_count(len(positions))
    return [uff.read_sets(position) for position in positions]


def _trace(function: dict[str, Any], number: int) -> Trace:
    labels = (function["rsp_ent_name"], function["id1"])
    name = next((label for label in labels if label.upper() not in ("", "NONE")), f"function {number}")
    length, axis_unit = function["num_pts"], function["abscissa_axis_units_lab"]
    trace = Trace(name, length, function["data"], unit=function["ordinate_axis_units_lab"])  # past `length` is padding
    trace.quantity = QUANTITIES.get(function["ordinate_spec_data_type"], "")
    if (
        function["func_type"] not in (GENERAL_FUNCTION, TIME_RESPONSE)
        or function["ord_data_type"] not in REAL_VALUES
        or function["abscissa_spec_data_type"] in FREQUENCY_AXES
        or hertz_in(axis_unit)
    ):
        trace.aside = "spectrum"
    elif len(function["data"]) < length:
        raise InputError(f"it is cut short: {name} has {len(function['data'])} of its {length} values")
    else:
        step = function["abscissa_inc"]
        if not function["abscissa_spacing"]:
            slope = steps_per_unit(np.arange(length), function["x"][:length])
            step = 1 / slope if slope else 0.0
        trace.rate = rate_from_step(step * (seconds_in(axis_unit) or 1.0))
    return trace
