"""NumPy's .npy files. Nothing in one is unpickled."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.lib import format as npy_format

from rotorwise.errors import InputError
from rotorwise.readers.contents import Contents
from rotorwise.readers.files import check_size, is_url, stream_size
from rotorwise.readers.variables import Variables, find_signal


@contextmanager
def scan(file: str, stream: BinaryIO) -> Iterator[Contents]:
    size = stream_size(stream)
    if not holds_plain_values(stream, size):
        raise InputError("it holds pickled Python objects, which could run code and are not opened")
    if is_url(file):
        check_size(size)
    variables = Variables()
    add_array(variables, "data", np.load(stream) if is_url(file) else np.load(file, mmap_mode="r"))
    yield find_signal(variables)


def holds_plain_values(stream: IO[bytes], size: int) -> bool:
    """Whether an array can be read without unpickling. One that claims more than its `size` in bytes is refused."""
    first_version = npy_format.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy_format.read_array_header_1_0 if first_version else npy_format.read_array_header_2_0)(stream)
    needed = stream.tell() + math.prod(shape) * dtype.itemsize
    stream.seek(0)
    if not dtype.hasobject and needed > size:
        raise InputError(f"it is cut short: its header says {needed:,} bytes, and it has {size:,}")
    return not dtype.hasobject


def add_array(variables: Variables, name: str, array: Any) -> None:
    variables.visit(0)
    for field in array.dtype.names or ():
        variables.add(field if name == "data" else f"{name}.{field}", array[field])
    variables.add(name, array)
