"""MATLAB 7.3 and other HDF5 files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import h5py
import numpy as np

from rotorwise.readers.contents import Contents
from rotorwise.readers.files import is_url
from rotorwise.readers.limits import MAX_CHANNELS
from rotorwise.readers.variables import Variables, find_signal

_NUMBERS = ("", "double", "single", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)))


@contextmanager
def scan(file: str, stream: BinaryIO) -> Iterator[Contents]:
    with h5py.File(stream if is_url(file) else file, "r", locking=False) as root:
        variables = Variables()
        _flatten("", root, variables, 0)
        yield find_signal(variables)


def _flatten(path: str, node: Any, variables: Variables, depth: int) -> None:
    variables.visit(depth)
    prefix = f"{path}." if path else ""
    for key in node.attrs:
        if not key.startswith(("MATLAB_", "H5PATH")):
            variables.add(prefix + key, np.asarray(node.attrs[key]))
    if isinstance(node, h5py.Group):
        for name in node:
            # Links and external storage can point at any other file on this computer, and are not followed.
            if not name.startswith("#") and isinstance(node.get(name, getlink=True), h5py.HardLink):
                _flatten(prefix + name, node[name], variables, depth + 1)
    elif isinstance(node, h5py.Dataset) and node.size and not (node.external or node.is_virtual):
        _flatten_dataset(path, node, variables, depth)


def _flatten_dataset(path: str, dataset: Any, variables: Variables, depth: int) -> None:
    kind = np.asarray(dataset.attrs.get("MATLAB_class", "")).astype(str).item()
    if dataset.attrs.get("MATLAB_empty"):
        return
    if h5py.check_ref_dtype(dataset.dtype):
        variables.visit(depth, dataset.size)
        parent, _, name = path.rpartition(".")
        for number, reference in enumerate(np.ravel(dataset[()]), 1):
            # A cell array holds references, and so does each field of a struct array.
            item = f"{path}{{{number}}}" if kind == "cell" or not parent else f"{parent}({number}).{name}"
            if reference:
                _flatten(item, dataset.file[reference], variables, depth + 1)
    elif kind == "char" or h5py.check_string_dtype(dataset.dtype):
        if dataset.size > MAX_CHANNELS:
            return
        if kind == "char":
            variables.add_text(path, dataset[()].T.astype("<u2").tobytes().decode("utf-16-le", "replace"))
        else:
            variables.add(path, np.asarray(dataset.asstr(errors="replace")[()], str))
    elif kind in _NUMBERS:
        variables.add(path, dataset)
