"""Alarms for severe vibration and for known faults. They stay until acknowledged, and repeats join the open one."""

from collections.abc import Sequence

from rotorwise.plant.knowledge import Knowledge
from rotorwise.plant.methods import grouped
from rotorwise.plant.results import Alarm, to_time
from rotorwise.store import alarms, recordings
from rotorwise.store.recordings import Row

Standing = dict[int, tuple[int | None, bool]]
"""By id, a recording's condition and whether it was severe."""


def standing_of(rows: Sequence[Row]) -> Standing:
    return {row.id: (row.is_of, bool(row.severe)) for row in rows if row.usable}


def raise_alarms(knowledge: Knowledge, rows: Sequence[Row], before: Standing) -> None:
    """A recording that was judged `before` counts only for what is new about it."""
    rows = sorted((row for row in rows if row.usable), key=lambda row: (row.seen, row.id))
    if severe := [row for row in rows if row.severe and not (row.id in before and before[row.id][1])]:
        alarms.sound(
            knowledge.db, knowledge.point.id, None, severe[-1].severe, severe[0].id, severe[-1].id, len(severe)
        )
    rows = [row for row in rows if row.id not in before or before[row.id][0] != row.is_of]
    for own in grouped(rows, [row.is_of for row in rows]):
        if _is_fault(knowledge, own[0].is_of):
            alarms.sound(knowledge.db, knowledge.point.id, own[0].is_of, None, own[0].id, own[-1].id, len(own))


def _is_fault(knowledge: Knowledge, condition: int | None) -> bool:
    return condition in knowledge.conditions and not knowledge.is_healthy(condition)


def withdraw_unfounded(knowledge: Knowledge) -> None:
    """After a decision: an alarm goes when its recordings are gone, or are no longer of that fault."""
    for alarm in alarms.open_at(knowledge.db, knowledge.point.id):
        ends = recordings.by_id(knowledge.db, (alarm.first, alarm.last)).values()
        still = any(row.is_of == alarm.condition for row in ends) or alarm.count > len(ends)
        if not ends or (alarm.condition and not (still and _is_fault(knowledge, alarm.condition))):
            alarms.end(knowledge.db, alarm.id, acknowledged=False)
    alarms.unite(knowledge.db, knowledge.point.id)


def open_alarms(knowledge: Knowledge) -> list[Alarm]:
    found = []
    for alarm in alarms.open_at(knowledge.db, knowledge.point.id):
        since = min(row.seen for row in recordings.by_id(knowledge.db, (alarm.first, alarm.last)).values())
        reason = alarm.reason or f"diagnosed as `{knowledge.name_of(alarm.condition)}`"
        place = f"A{alarm.id}", knowledge.machine.name, knowledge.point.name
        found.append(
            Alarm(*place, not alarm.condition, reason, alarm.count, to_time(since), f"R{alarm.first}", f"R{alarm.last}")
        )
    return found
