"""Files that commands write. Each appears whole or not at all, and never in the place of an input or a store."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rotorwise.errors import UsageError
from rotorwise.readers.files import identity


def protect(target: Path, sources: Iterable[object]) -> None:
    """Refuse to write over any of the paths among `sources`."""
    if target.exists() and identity(str(target)) in {identity(str(own)) for own in sources}:
        raise UsageError(f"{target}: it is an input of this command, and would be overwritten")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
        partial.replace(path)
    except OSError as error:
        raise UsageError(f"{path}: it cannot be written ({error.strerror or error})") from error
    finally:
        partial.unlink(missing_ok=True)
