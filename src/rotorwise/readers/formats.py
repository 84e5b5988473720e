"""Tell a file's format from its first bytes, and open it with that format's reader."""

from collections.abc import Iterator
from contextlib import contextmanager

from rotorwise.errors import InputError
from rotorwise.readers import audio
from rotorwise.readers.contents import Contents
from rotorwise.readers.files import blaming, open_binary


@contextmanager
def opened(file: str) -> Iterator[Contents]:
    """The contents of `file`. Any error inside the block becomes an InputError that names it."""
    with blaming(file), open_binary(file) as stream:
        if not stream.read(1):
            raise InputError("it is empty")
        stream.seek(0)
        with audio.open_sound(file, stream) as sound:
            yield audio.scan(sound)
