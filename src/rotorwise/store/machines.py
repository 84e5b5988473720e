"""Machines, their measurement points and their conditions."""

import json
from dataclasses import dataclass
from functools import lru_cache

from rotorwise.labels import label_key
from rotorwise.machine import Machine
from rotorwise.store import journal
from rotorwise.store.database import Database

Channels = tuple[tuple[str, str | None], ...]
"""Each vibration channel's name and unit."""


@dataclass(frozen=True, slots=True)
class MachineRow:
    id: int
    description: Machine
    method: str
    overhauled_after: int | None

    @property
    def name(self) -> str:
        return self.description.name


@dataclass(frozen=True, slots=True)
class PointRow:
    id: int
    machine: MachineRow
    name: str | None
    channels: Channels | None
    recordings: int


@dataclass(frozen=True, slots=True)
class ConditionRow:
    id: int
    machine: int
    name: str
    borrowed_from: str | None
    forgotten: bool
    size: int
    """Its recordings, those of named patterns included."""


@lru_cache(maxsize=1024)
def _parsed(description: str) -> Machine:
    return Machine.model_validate_json(description)


def _machines(db: Database, where: str, *values: object) -> list[MachineRow]:
    rows = db.run(f"SELECT id, description, method, overhauled_after FROM machines WHERE {where} ORDER BY key", *values)
    return [MachineRow(number, _parsed(text), *rest) for number, text, *rest in rows]


def all_machines(db: Database) -> list[MachineRow]:
    return _machines(db, "true")


def find_machine(db: Database, name: str) -> MachineRow | None:
    return next(iter(_machines(db, "key = ?", label_key(name))), None)


def machine(db: Database, number: int) -> MachineRow:
    return _machines(db, "id = ?", number)[0]


def as_text(description: Machine) -> str:
    return description.model_dump_json(exclude_defaults=True)


def add_machine(db: Database, description: Machine, method: str) -> MachineRow:
    number = db.insert("machines", key=label_key(description.name), description=as_text(description), method=method)
    # An undo cannot delete it, as it may have recordings by then; `drop_unused` decides.
    journal.on_undo(db, "machines", number, method=method)
    return machine(db, number)


def describe(db: Database, owner: MachineRow, description: Machine, method: str) -> MachineRow:
    journal.change(db, "machines", owner.id, description=as_text(description), method=method)
    return machine(db, owner.id)


def drop_unused(db: Database, owner: MachineRow) -> None:
    """Remove the points that have no recording left, and the machine too if no point or decision is left to it."""
    for (number,) in db.run("SELECT id FROM points WHERE machine = ? AND recordings = 0", owner.id).fetchall():
        for table in ("alarms", "patterns", "models"):
            db.run(f"DELETE FROM {table} WHERE point = ?", number)
        db.run("DELETE FROM points WHERE id = ?", number)
    if not points(db, owner) and all(made.undone for made in journal.decisions(db, owner.name)):
        db.run("DELETE FROM conditions WHERE machine = ?", owner.id)
        db.run("DELETE FROM machines WHERE id = ?", owner.id)


def points(db: Database, owner: MachineRow) -> list[PointRow]:
    rows = db.run("SELECT id, name, channels, recordings FROM points WHERE machine = ? ORDER BY key", owner.id)
    return [
        PointRow(number, owner, name, channels and tuple(map(tuple, json.loads(channels))), count)
        for number, name, channels, count in rows
    ]


def point(db: Database, number: int) -> PointRow:
    owner = machine(db, db.value("SELECT machine FROM points WHERE id = ?", number))
    return next(row for row in points(db, owner) if row.id == number)


def ensure_point(db: Database, owner: MachineRow, name: str | None) -> PointRow:
    key = label_key(name or "")
    number = db.value("SELECT id FROM points WHERE machine = ? AND key = ?", owner.id, key)
    return point(db, number or db.insert("points", machine=owner.id, key=key, name=name))


def set_channels(db: Database, at: PointRow, channels: Channels | None) -> PointRow:
    db.update("points", at.id, channels=channels and json.dumps(channels))
    return point(db, at.id)


def conditions(db: Database, owner: int) -> dict[int, ConditionRow]:
    """By id, in the order they were first learned. Forgotten ones are there for the history's sake."""
    rows = db.run(
        """SELECT id, machine, name, borrowed_from, forgotten, size + (
               SELECT total(own.size) FROM patterns root JOIN patterns own ON own.root = root.id
               WHERE root.condition = conditions.id)
           FROM conditions WHERE machine = ? ORDER BY id""",
        owner,
    )
    return {row[0]: ConditionRow(*row[:4], bool(row[4]), int(row[5])) for row in rows}  # type: ignore[call-arg]


def find_condition(db: Database, owner: int, name: str) -> ConditionRow | None:
    key = label_key(name)
    return next((c for c in conditions(db, owner).values() if not c.forgotten and label_key(c.name) == key), None)


def ensure_condition(db: Database, owner: int, name: str, borrowed_from: str | None = None) -> int:
    if found := find_condition(db, owner, name):
        return found.id
    number = db.insert("conditions", machine=owner, name=name, borrowed_from=borrowed_from)
    journal.on_undo(db, "conditions", number, forgotten=1)
    return number


def change_condition(db: Database, number: int, **values: object) -> None:
    journal.change(db, "conditions", number, **values)


def mark_overhaul(db: Database, owner: MachineRow, after: int) -> None:
    journal.change(db, "machines", owner.id, overhauled_after=after)
