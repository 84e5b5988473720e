"""Opening a store, and transactions on it."""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from importlib import resources
from pathlib import Path
from typing import Any, Literal

from rotorwise.errors import StoreError, UsageError

APPLICATION_ID = 0x52545753  # "RTWS" in the file's header
FORMAT = 1
MIGRATIONS: dict[int, Callable[[sqlite3.Connection], None]] = {}
"""Each takes a store of that format to the next."""
PAGE_SIZE = 32768  # rows of a few kilobytes then waste little of a page
LOCK_POLL_SECONDS = 1.0  # SQLite does not notice Ctrl-C while it waits

Mode = Literal["read", "write", "try"]
"""`try` writes, and takes it all back."""

log = logging.getLogger("rotorwise")


class Database:
    """One transaction."""

    def __init__(self, connection: sqlite3.Connection, mode: Mode) -> None:
        self.connection = connection
        self.mode = mode
        self.decision: int | None = None
        """The decision being made, under which changes are journalled."""
        self.decided: int | None = None
        """The last one that was made."""
        self.added: set[int] = set()
        """Recordings that an undo would remove, so that their changes need no journal."""
        self.memo: dict[object, Any] = {}

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self.connection.execute(sql, values)

    def value(self, sql: str, *values: object) -> Any:
        row = self.run(sql, *values).fetchone()
        return None if row is None else row[0]

    def insert(self, table: str, **values: object) -> int:
        """`table` and the column names are the program's own, never a user's text."""
        columns = ", ".join(f'"{column}"' for column in values)
        cursor = self.run(f"INSERT INTO {table} ({columns}) VALUES ({', '.join('?' * len(values))})", *values.values())
        return cursor.lastrowid or 0

    def update(self, table: str, row: int, **values: object) -> None:
        columns = ", ".join(f'"{column}" = ?' for column in values)
        self.run(f"UPDATE {table} SET {columns} WHERE id = ?", *values.values(), row)


@contextmanager
def transaction(path: Path | None, mode: Mode) -> Iterator[Database]:
    """All that is done inside happens, or none of it. A store that is not there reads as empty, as does None."""
    try:
        on_disk = path is not None and (_check_header(path) or mode == "write")
        with _opened(path if on_disk else None, mode) as connection:
            _waiting(connection, "BEGIN" if mode == "read" else "BEGIN IMMEDIATE", path)
            _format(connection, path)  # the first read fixes what a reader sees
            yield Database(connection, mode if on_disk else "try")
            connection.execute("COMMIT" if mode == "write" else "ROLLBACK")
    except sqlite3.ProgrammingError:
        raise
    except UnicodeEncodeError as error:
        raise UsageError(f"{error.object!a} is not valid text; the terminal may not be set to UTF-8") from error
    except (sqlite3.DatabaseError, PermissionError) as error:
        raise StoreError(f"{path}: {error}. The store is as it was before this command") from error


def check_writable(path: Path) -> None:
    if not (folder := path.resolve().parent).is_dir():
        raise StoreError(f"{path}: the folder {folder} does not exist")
    if _is_read_only(path):
        raise StoreError(f"{path}: it or its folder is read-only, so nothing can be stored or decided there")


def back_up(path: Path, target: Path) -> None:
    """Copy a store as of one moment, while others go on writing. The copy appears whole or not at all."""
    if not _check_header(path):
        raise StoreError(f"{path}: there is no store to back up")
    with transaction(path, "read") as db:
        if target.exists():
            raise StoreError(f"{target}: it exists already; a backup never overwrites")
        partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
        try:
            with closing(sqlite3.connect(partial)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                db.connection.backup(copy)
            partial.replace(target)
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"{target}: it cannot be written ({error})") from error
        finally:
            with suppress(OSError):
                partial.unlink()


def _check_header(path: Path) -> bool:
    """Whether there is a store. Any other file is refused before SQLite could write beside it or to it."""
    if path.exists() and not path.is_file():
        raise StoreError(f"{path}: it is a folder or a device, and a store is one file")
    if not path.exists() or not path.stat().st_size:
        return False
    # Closing a file drops the process's locks on it, so the header is read by SQLite, which knows that.
    with closing(_without_log(path)) as connection:
        try:
            # In the middle of a write a store is shorter than its header says, which SQLite accepts only in this mode.
            connection.execute("PRAGMA writable_schema = ON")
            ours = connection.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID
        except sqlite3.DatabaseError:
            ours = False
    if not ours:
        raise StoreError(f"{path}: it is not a rotorwise store, and was left untouched")
    return True


def _without_log(path: Path) -> sqlite3.Connection:
    """The file as it lies there: no lock is taken, and nothing is made beside it."""
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable=1", uri=True, isolation_level=None)


def _is_read_only(path: Path) -> bool:
    return not all(os.access(own, os.W_OK) for own in (path, path.resolve().parent) if own.exists())


@contextmanager
def _opened(path: Path | None, mode: Mode) -> Iterator[sqlite3.Connection]:
    if path and mode == "write":
        check_writable(path)
    with _read_only(path, mode) if path and _is_read_only(path) else closing(_connect(path)) as connection:
        for setting in ("trusted_schema = OFF", "foreign_keys = ON", f"page_size = {PAGE_SIZE}"):
            connection.execute(f"PRAGMA {setting}")
        if _format(connection, path) != FORMAT:
            _upgrade(connection, path)
        if mode == "write":
            _waiting(connection, "PRAGMA journal_mode = WAL", path)
        yield connection


def _connect(path: Path | None) -> sqlite3.Connection:
    """With no path, a database that is gone when it is closed."""
    return sqlite3.connect(path.resolve() if path else "", LOCK_POLL_SECONDS, isolation_level=None)


@contextmanager
def _read_only(path: Path, mode: Mode) -> Iterator[sqlite3.Connection]:
    """One who may not write must not start SQLite's log either: it would stay there, and lock the owner out."""
    in_use, before = Path(f"{path.resolve()}-wal").exists(), path.stat().st_mtime_ns
    with closing(_connect(path) if in_use else _without_log(path)) as connection, closing(_connect(None)) as copy:
        if copied := mode == "try" or _format(connection, path) != FORMAT:
            connection.backup(copy)
        yield copy if copied else connection
    if not in_use and path.stat().st_mtime_ns != before:
        raise StoreError(f"{path}: another user changed it while it was being read. Try again")


def _format(connection: sqlite3.Connection, path: Path | None) -> int:
    found: int = _waiting(connection, "PRAGMA user_version", path).fetchone()[0]
    if found > FORMAT:
        raise StoreError(f"{path}: a newer rotorwise wrote it (format {found}; this one reads {FORMAT}). Upgrade it")
    return found


def _upgrade(connection: sqlite3.Connection, path: Path | None) -> None:
    _waiting(connection, "BEGIN IMMEDIATE", path)
    found = _format(connection, path)
    if not found:
        statement = ""
        for line in resources.files(__package__).joinpath("schema.sql").read_text("utf-8").splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                connection.execute(statement)
                statement = ""
    for step in range(found or FORMAT, FORMAT):
        MIGRATIONS[step](connection)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT}")
    _waiting(connection, "COMMIT", path)


def _waiting(connection: sqlite3.Connection, sql: str, path: Path | None) -> sqlite3.Cursor:
    """Run a statement once no other command holds the lock that it needs."""
    told = False
    while True:
        try:
            return connection.execute(sql)
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            if not told:
                log.info("Waiting for another command to finish with %s", path)
            told = True
