"""WAV (RIFX, RF64 and Wave64 too) and FLAC."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import soundfile

from rotorwise.errors import InputError
from rotorwise.readers.contents import Contents, Numbers, Trace
from rotorwise.readers.files import is_url, stream_size
from rotorwise.readers.times import stated_time

BLOCK_VALUES = 2**18
"""Read at a time, so that picking one channel of many never holds the others whole."""
SIZE_SLACK = 8
"""Bytes by which a header may overstate the size: some writers count its first 8, or a pad byte they leave out."""
UNKNOWN_SIZES = (0x7FFFF000, 0x80001000), (0xFFFFFFFE, 0xFFFFFFFF)
"""Ranges of the sizes that a writer to a pipe puts in the header."""
UNKNOWN_FRAMES = 2**63 - 1
"""libsndfile's count for a FLAC stream that was never closed."""

_UNFINISHED = "its header does not cover its samples: it is still being written, or its writer was stopped"
# How each encoding is read, and the factor to -1..1. Scaling 16-bit values in NumPy is quicker than in libsndfile.
_READ_AS = {"PCM_16": ("int16", 2.0**-15), "PCM_32": ("float64", 1.0), "DOUBLE": ("float64", 1.0)}


@contextmanager
def scan(file: str, stream: BinaryIO) -> Iterator[Contents]:
    head = stream.read(1024)
    _check_size(head, stream_size(stream))
    try:
        with soundfile.SoundFile(stream if is_url(file) else _native(file)) as sound:
            frames, rate = sound.frames, sound.samplerate
            if frames == UNKNOWN_FRAMES:
                raise InputError(_UNFINISHED)
            subtype = sound.subtype
            full_scale = None if subtype in ("FLOAT", "DOUBLE") else 1.0
            traces = [Trace(f"channel {n + 1}", frames, (), rate, None, full_scale) for n in range(sound.channels)]
            yield Contents(traces, _broadcast_time(head), fetch=partial(_fetch, sound, subtype))
    except soundfile.LibsndfileError as error:
        raise InputError(f"it is damaged or cut short ({error.error_string.removeprefix('Error : ')})") from None


def _native(file: str) -> str | bytes:
    """soundfile encodes a name strictly, which fails on bytes that are no text. Windows takes it as it is."""
    return file if sys.platform == "win32" else os.fsencode(file)


def _fetch(sound: Any, subtype: str, rows: Sequence[int], first: int, last: int) -> Numbers:
    dtype, factor = _READ_AS.get(subtype, ("float32", 1.0))
    samples = np.empty((len(rows), last - first), np.float64 if dtype == "float64" else np.float32)
    if first:
        sound.seek(first)
    step = BLOCK_VALUES // sound.channels
    for done in range(0, last - first, step):
        part = samples[:, done : done + step]
        block = sound.read(part.shape[1], dtype, always_2d=True)
        if len(block) < part.shape[1]:
            return samples[:, :done]
        for position, row in enumerate(rows):
            part[position] = block[:, row]
    if factor != 1:
        samples *= factor
    return samples


def _check_size(head: bytes, size: int) -> None:
    """Refuse a WAV whose header and size disagree, of which libsndfile would quietly read a part."""
    kind = head[:4]
    if kind in (b"RIFF", b"RIFX"):
        stated = int.from_bytes(head[4:8], "little" if kind == b"RIFF" else "big")
        if size > 2**32 + BLOCK_VALUES:
            raise InputError("it is larger than the 4 GiB that a WAV header can describe. Save it as RF64 or Wave64")
        if stated > size and any(low <= stated <= high for low, high in UNKNOWN_SIZES):
            return
        stated += 8
    elif kind == b"RF64":
        stated = int.from_bytes(head[20:28], "little") + 8
    elif kind == b"riff":
        stated = int.from_bytes(head[16:24], "little")
    else:
        return
    if stated > size + SIZE_SLACK:
        raise InputError(f"it is cut short: its header says {stated:,} bytes, and it has {size:,}")
    if stated < size / 2:
        raise InputError(_UNFINISHED)


def _broadcast_time(head: bytes) -> datetime | None:
    """A Broadcast WAV's origination date and time: 18 characters at byte 320 of its `bext` chunk (EBU Tech 3285)."""
    chunk = head.find(b"bext", 12, 128)
    if chunk < 0:
        return None
    stamp = head[chunk + 8 + 320 : chunk + 8 + 338].decode("latin-1")
    return stated_time(f"{stamp[:4]}-{stamp[5:7]}-{stamp[8:10]}T{stamp[10:12]}:{stamp[13:15]}:{stamp[16:]}")
