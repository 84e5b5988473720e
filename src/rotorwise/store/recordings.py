"""Recordings with their verdicts and trend values."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from operator import attrgetter
from typing import Literal

from rotorwise.store import journal
from rotorwise.store.database import Database
from rotorwise.store.patterns import State

Teacher = Literal["person", "transfer"]


@dataclass(slots=True)
class Row:
    """One recording. The schema explains its columns."""

    id: int
    point: int
    hash: bytes
    file: str
    start: float | None = None
    end: float | None = None
    reading: str | None = None
    time: float | None = None
    seen: float = 0.0
    rpm: float | None = None
    load: float | None = None
    measured_rpm: float | None = None
    usable: bool = True
    reason: str | None = None
    warnings: str | None = None
    taught: Teacher | None = None
    ignored: bool = False
    condition: int | None = None
    pattern: int | None = None
    nearest: int | None = None
    confidence: float | None = None
    novelty: float | None = None
    velocity: float | None = None
    acceleration: float | None = None
    envelope: float | None = None
    kurtosis: float | None = None
    zone: str | None = None
    rise: float | None = None
    severe: str | None = None

    root: int | None = None
    """The rest is read from its pattern's root."""
    state: State | None = None
    named: int | None = None

    @property
    def is_of(self) -> int | None:
        """Its condition, whether by label, by diagnosis or through a named pattern."""
        return self.condition or self.named

    @property
    def teaches(self) -> int | None:
        """The condition that a decision gave it."""
        if self.ignored:
            return None
        return self.condition if self.taught else None if self.condition else self.named


_STORED = [field.name for field in fields(Row)][:-3]
_ROWS_A_STATEMENT = 32  # one that fires a trigger first copies each page it touches; old SQLite binds 999 values
_ROOTS = "LEFT JOIN patterns own ON own.id = r.pattern LEFT JOIN patterns root ON root.id = own.root"
_COLUMNS = ", ".join(f'r."{name}"' for name in _STORED) + ", root.id, root.state, root.condition"
_MEMBER = "r.pattern IN (SELECT id FROM patterns WHERE root = ?)"


def select(db: Database, where: str, *values: object) -> Iterator[Row]:
    """For this package's modules: `where` is SQL on `r`."""
    return (Row(*row) for row in db.run(f"SELECT {_COLUMNS} FROM recordings r {_ROOTS} WHERE {where}", *values))


def by_id(db: Database, numbers: Iterable[int]) -> dict[int, Row]:
    return {row.id: row for row in select(db, "r.id IN (SELECT value FROM json_each(?))", json.dumps(list(numbers)))}


def find_hash(db: Database, point: int, digest: bytes) -> int | None:
    number: int | None = db.value("SELECT id FROM recordings WHERE point = ? AND hash = ?", point, digest)
    return number


def add(db: Database, rows: Sequence[Row]) -> None:
    """Store the rows and give them their ids."""
    for number, row in enumerate(rows, journal.last_recording(db) + 1):
        row.id = number
        journal.on_undo(db, "recordings", number)
        db.added.add(number)
    columns, marks = ", ".join(f'"{name}"' for name in _STORED), f"({', '.join('?' * len(_STORED))})"
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        part = list(map(attrgetter(*_STORED), rows[start : start + _ROWS_A_STATEMENT]))
        db.run(f"INSERT INTO recordings ({columns}) VALUES {', '.join([marks] * len(part))}", *chain(*part))


def change(db: Database, row: Row, **values: object) -> None:
    """Set columns of a row, both in the store and in `row`. It may not have been stored yet."""
    if row.id in db.added:
        db.update("recordings", row.id, **values)
    elif row.id:
        journal.change(db, "recordings", row.id, **values)
    for name, value in values.items():
        setattr(row, name, value)


def members(db: Database, pattern: int, limit: int = -1, offset: int = 0) -> Iterator[Row]:
    """A pattern's recordings, the latest first."""
    where = f"{_MEMBER} AND r.condition IS NULL ORDER BY r.seen DESC, r.id DESC LIMIT ? OFFSET ?"
    return select(db, where, pattern, limit, offset)


def former_members(db: Database, pattern: int) -> list[Row]:
    """Those that a second look has diagnosed since."""
    return list(select(db, f"{_MEMBER} AND r.condition IS NOT NULL AND r.taught IS NULL", pattern))


def latest(db: Database, point: int, limit: int = 1, offset: int = 0) -> list[Row]:
    return list(select(db, "r.point = ? ORDER BY r.seen DESC, r.id DESC LIMIT ? OFFSET ?", point, limit, offset))


def in_order(db: Database, point: int) -> Iterator[Row]:
    return select(db, "r.point = ? ORDER BY r.seen, r.id", point)


def after(db: Database, number: int, point: int) -> list[Row]:
    return list(select(db, "r.id > ? AND +r.point = ? ORDER BY r.id", number, point))


def count_between(db: Database, point: int, first: int, last: int, limit: int) -> int:
    """How many of a point's recordings have an id over `first` and under `last`, counting up to `limit`."""
    query = "SELECT count(*) FROM (SELECT 1 FROM recordings WHERE id > ? AND id < ? AND +point = ? AND usable LIMIT ?)"
    return int(db.value(query, first, last, point, limit))


def files(db: Database) -> Iterator[str]:
    yield from (file for (file,) in db.run("SELECT file FROM recordings WHERE reading IS NOT NULL"))


def labelled_as(db: Database, condition: int) -> list[Row]:
    """Every recording that points to a condition itself."""
    return list(select(db, "r.condition = ?", condition))
