"""Alarms: at each point one open for severe vibration, and one for each known fault."""

import time
from dataclasses import dataclass

from rotorwise.store import journal
from rotorwise.store.database import Database

_OPEN = "acknowledged IS NULL AND NOT withdrawn"


@dataclass(frozen=True, slots=True)
class AlarmRow:
    id: int
    point: int
    condition: int | None
    reason: str | None
    first: int
    last: int
    count: int
    withdrawn: bool
    acknowledged: float | None


def sound(
    db: Database, point: int, condition: int | None, reason: str | None, first: int, last: int, count: int
) -> None:
    """Open an alarm for recordings `first` to `last`, or add them to the one that is open."""
    query = f"SELECT id, count FROM alarms WHERE point = ? AND condition IS ? AND {_OPEN} ORDER BY id"
    if found := db.run(query, point, condition).fetchone():
        journal.change(db, "alarms", found[0], reason=reason, last=last, count=found[1] + count)
    else:
        number = db.insert(
            "alarms", point=point, condition=condition, reason=reason, first=first, last=last, count=count
        )
        # Severe vibration stays severe whatever is undone.
        if condition:
            journal.on_undo(db, "alarms", number, withdrawn=1)


def end(db: Database, number: int, *, acknowledged: bool) -> None:
    journal.change(db, "alarms", number, **({"acknowledged": time.time()} if acknowledged else {"withdrawn": 1}))


def hand_over(db: Database, condition: int, heir: int) -> None:
    for (number,) in db.run(f"SELECT id FROM alarms WHERE condition = ? AND {_OPEN}", condition).fetchall():
        journal.change(db, "alarms", number, condition=heir)


def unite(db: Database, point: int) -> None:
    """Two conditions made one, or an acknowledgement taken back, can leave two open for one cause. The older stays."""
    oldest: dict[int | None, int] = {}
    for alarm in open_at(db, point):
        if oldest.setdefault(alarm.condition, alarm.id) != alarm.id:
            end(db, alarm.id, acknowledged=False)
            sound(db, point, alarm.condition, alarm.reason, alarm.first, alarm.last, alarm.count)


def open_at(db: Database, point: int) -> list[AlarmRow]:
    return [AlarmRow(*row) for row in db.run(f"SELECT * FROM alarms WHERE point = ? AND {_OPEN} ORDER BY id", point)]


def find(db: Database, number: int) -> AlarmRow | None:
    row = db.run("SELECT * FROM alarms WHERE id = ? AND NOT withdrawn", number).fetchone()
    return AlarmRow(*row) if row else None
