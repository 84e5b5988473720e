"""Local paths and fsspec URLs, behind the same few calls."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

from rotorwise.errors import InputError
from rotorwise.readers.limits import MAX_WHOLE_FILE

# os.path, because pathlib would fold a URL's "//" and takes longer than reading a short WAV.
# ruff: noqa: PTH


def is_url(file: str) -> bool:
    return "://" in file


def open_binary(file: str) -> BinaryIO:
    if not is_url(file):
        return open(file, "rb")
    import fsspec

    system, path = fsspec.url_to_fs(file)
    return cast(BinaryIO, system.open(path, "rb"))


def stream_size(stream: BinaryIO) -> int:
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    return size


def read_whole(stream: BinaryIO) -> bytes:
    size = stream_size(stream)
    if size > MAX_WHOLE_FILE:
        raise InputError(f"it has {size:,} bytes, and the limit for a file of this kind is {MAX_WHOLE_FILE:,}")
    return stream.read()


def file_size(file: str) -> int:
    if not is_url(file):
        return os.stat(file).st_size
    with open_binary(file) as stream:
        return stream_size(stream)


def is_folder(file: str) -> bool:
    if not is_url(file):
        return os.path.isdir(file)
    import fsspec

    system, path = fsspec.url_to_fs(file)
    return bool(system.isdir(path))


def files_under(folder: str) -> list[str]:
    """Every ordinary file below `folder` that is not hidden or in a hidden folder."""
    if is_url(folder):
        import fsspec

        system, root = fsspec.url_to_fs(folder)
        below = (posixpath.relpath(path, root) for path in system.find(root))
        return [f"{folder.rstrip('/')}/{path}" for path in below if not any(map(_is_hidden, path.split("/")))]
    found: list[str] = []
    waiting, seen = [folder], set()
    while waiting:
        current = waiting.pop()
        if (real := os.path.realpath(current)) in seen:  # links can form a loop
            continue
        seen.add(real)
        with os.scandir(current) as entries:
            for entry in entries:
                if not _is_hidden(entry.name) and (entry.is_dir() or entry.is_file()):
                    (waiting if entry.is_dir() else found).append(entry.path)
    return found


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def base_name(file: str) -> str:
    return os.path.basename(file)


def folder_name(file: str) -> str:
    """The name of the folder that holds `file`."""
    return os.path.basename(os.path.dirname(file if is_url(file) else os.path.abspath(file)))


def suffix(file: str) -> str:
    return os.path.splitext(file)[1].lower()


def beside(file: str, relative: str) -> str:
    """The path that `relative`, written in `file` with either kind of slash, points to."""
    if is_url(relative):
        return relative
    relative = relative.replace("\\", "/")
    if not is_url(file):
        return os.path.normpath(os.path.join(os.path.dirname(file), relative))
    scheme, _, path = file.rpartition("://")
    return f"{scheme}://{posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))}"


def identity(file: str) -> str:
    """The same for two spellings of one path."""
    return file if is_url(file) else os.path.normcase(os.path.abspath(file))


@contextmanager
def blaming(file: str) -> Iterator[None]:
    """Turn whatever reading `file` raises into an InputError that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except FileNotFoundError:
        raise InputError(f"{file}: there is no such file") from None
    except Exception as error:  # the formats' libraries raise every kind of error on a damaged file
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0] or type(error).__name__
        raise InputError(f"{file}: it cannot be read ({cause})") from error
