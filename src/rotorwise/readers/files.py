"""Local paths and fsspec URLs, behind the same few calls."""

import os
import posixpath
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

from rotorwise.errors import InputError
from rotorwise.readers.limits import MAX_WHOLE_FILE

# os.path, because pathlib would fold a URL's "//" and is slow beside reading a short WAV.
# ruff: noqa: PTH100, PTH109, PTH112, PTH116, PTH117, PTH118, PTH119, PTH120, PTH122, PTH123


def is_url(file: str) -> bool:
    return "://" in file


def open_binary(file: str) -> BinaryIO:
    if not is_url(file):
        if not stat.S_ISREG(os.stat(file).st_mode):  # opening a pipe would wait for ever
            raise InputError("it is a folder, a pipe or a device, not a file")
        return open(file, "rb", buffering=2**13)  # a given size spares asking whether it is a terminal
    import fsspec

    system, path = fsspec.url_to_fs(file)
    return cast(BinaryIO, system.open(path, "rb"))


def stream_size(stream: BinaryIO) -> int:
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    return size


def check_size(size: int, limit: int = MAX_WHOLE_FILE) -> None:
    if size > limit:
        raise InputError(f"it holds {size:,} bytes, and the limit for a file of this kind is {limit:,}")


def read_whole(stream: BinaryIO, limit: int = MAX_WHOLE_FILE) -> bytes:
    check_size(stream_size(stream), limit)
    return stream.read()


def version(file: str) -> object:
    """A value that changes when the file does."""
    if not is_url(file):
        status = os.stat(file)
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    import fsspec

    system, path = fsspec.url_to_fs(file)
    return system.ukey(path)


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


def files_under(folder: str, on_error: Callable[[OSError], None]) -> list[str]:
    """Every file below `folder` that is not hidden or in a hidden folder."""
    if is_url(folder):
        import fsspec

        system, root = fsspec.url_to_fs(folder)
        below = (posixpath.relpath(path, root) for path in system.find(root))
        return [f"{folder.rstrip('/')}/{path}" for path in below if not any(map(_is_hidden, path.split("/")))]
    found: list[str] = []
    seen = set()
    for current, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        real = os.path.realpath(current)
        if real in seen:  # links can form a loop
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        found += [os.path.join(current, name) for name in names if not _is_hidden(name)]
    return found


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def base_name(file: str) -> str:
    return os.path.basename(file)


def folder(file: str) -> str:
    return os.path.dirname(file)


def absolute(file: str) -> str:
    """Unlike `identity`, it leaves each `..` in place, which may follow a link."""
    return file if is_url(file) or os.path.isabs(file) else os.path.join(os.getcwd(), file)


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
