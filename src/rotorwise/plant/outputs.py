"""Files that commands write. Each appears whole or not at all, and never in the place of an input or a store."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rotorwise.errors import InputError, UsageError
from rotorwise.readers.folders import is_result
from rotorwise.readers.manifest import open_manifest


def protect(target: Path, sources: Iterable[object]) -> None:
    """Refuse to write over any of the paths among `sources`, under whatever name, or over a manifest."""
    if not target.exists():
        return
    for source in {own for own in sources if isinstance(own, str | os.PathLike)}:
        with suppress(OSError):
            if target.samefile(source):
                raise UsageError(f"{target}: it is an input or the store, and would be overwritten")
    with suppress(InputError, OSError):
        if (manifest := open_manifest(str(target))) and not is_result(manifest):
            raise UsageError(f"{target}: it is a manifest, and would be overwritten")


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
        with suppress(OSError):
            partial.unlink()
