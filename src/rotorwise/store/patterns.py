"""Patterns. A merged one lives on as an alias of its root."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from rotorwise.store import journal
from rotorwise.store.database import Database

State = Literal["tentative", "new", "dismissed", "named"]

_SELECT = """SELECT id, point, state, condition, closed,
    (SELECT CAST(total(size) AS INTEGER) FROM patterns own WHERE own.root = patterns.id), h, separation FROM patterns"""


@dataclass(frozen=True, slots=True)
class PatternRow:
    id: int
    point: int
    state: State
    condition: int | None
    closed: bool
    size: int
    h: float | None
    separation: float | None


def find(db: Database, number: int) -> PatternRow | None:
    """The pattern with this id, or the one it was merged into."""
    row = db.run(f"{_SELECT} WHERE id = (SELECT root FROM patterns WHERE id = ?)", number).fetchone()
    return PatternRow(*row) if row else None


def by_id(db: Database, numbers: Iterable[int]) -> dict[int, PatternRow]:
    rows = db.run(f"{_SELECT} WHERE id IN (SELECT value FROM json_each(?))", json.dumps(sorted(numbers)))
    return {row[0]: PatternRow(*row) for row in rows}


def at_point(db: Database, point: int, state: State) -> list[PatternRow]:
    """Those in a state that have a member."""
    rows = db.run(f"{_SELECT} WHERE point = ? AND state = ? AND root = id ORDER BY id", point, state)
    return [pattern for row in rows if (pattern := PatternRow(*row)).size]


def add(db: Database, point: int, state: State = "tentative") -> int:
    number = db.insert("patterns", point=point, state=state)
    db.update("patterns", number, root=number)
    return number


def change(db: Database, number: int, **values: object) -> None:
    journal.change(db, "patterns", number, **values)


def merge(db: Database, into: int, number: int) -> None:
    for (alias,) in db.run("SELECT id FROM patterns WHERE root = ?", number).fetchall():
        journal.change(db, "patterns", alias, root=into)


def flatten(db: Database) -> None:
    """Point every alias straight at its root again, after an undo has changed some roots."""
    stale = (
        "SELECT own.id, next.root FROM patterns own JOIN patterns next ON next.id = own.root WHERE next.root != next.id"
    )
    while rows := db.run(stale).fetchall():
        db.connection.executemany("UPDATE patterns SET root = ?2 WHERE id = ?1", rows)


def named_as(db: Database, condition: int) -> list[int]:
    return [number for (number,) in db.run("SELECT id FROM patterns WHERE condition = ?", condition)]


def span(db: Database, number: int) -> tuple[tuple[float, int], tuple[float, int]] | None:
    """When the first and the last member were seen, each with its id."""
    query = (
        """SELECT seen, id FROM recordings WHERE pattern = ? AND condition IS NULL ORDER BY seen {0}, id {0} LIMIT 1"""
    )
    aliases = db.run("SELECT id FROM patterns WHERE root = ? AND size", number).fetchall()
    ends = [db.run(query.format(order), alias).fetchone() for (alias,) in aliases for order in ("ASC", "DESC")]
    return (min(ends), max(ends)) if ends else None
