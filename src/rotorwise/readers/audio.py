"""WAV in all its forms, and FLAC."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import soundfile

from rotorwise.readers.contents import Contents, Numbers, Trace
from rotorwise.readers.files import is_url


def open_sound(file: str, stream: BinaryIO) -> Any:
    return soundfile.SoundFile(stream if is_url(file) else file)


def scan(sound: Any) -> Contents:
    subtype = sound.subtype
    full_scale = None if subtype in ("FLOAT", "DOUBLE") else 1.0

    def fetch(rows: Sequence[int], first: int, last: int) -> Numbers:
        sound.seek(first)
        block: Numbers = sound.read(last - first, "float64" if subtype in ("DOUBLE", "PCM_32") else "float32", True)
        return block.T[list(rows)]

    traces = [
        Trace(f"channel {n + 1}", sound.frames, sound.samplerate, None, full_scale) for n in range(sound.channels)
    ]
    return Contents(traces, fetch)
