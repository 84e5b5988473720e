"""The fleet at a glance: which machines need attention, and what each is made of and has learned."""

from statistics import median
from typing import Any

from rotorwise.machine import Machine
from rotorwise.plant.alarming import open_alarms
from rotorwise.plant.describing import chosen_machines, knowledge_of
from rotorwise.plant.results import Condition, Frequency, MachineStatus, MachineSummary, to_time
from rotorwise.plant.verdicts import verdict_of
from rotorwise.store import machines, patterns, recordings
from rotorwise.store.database import Database
from rotorwise.store.machines import MachineRow

NEEDS = ("severe", "fault", "new pattern", "sensor", "none")


def fleet(db: Database, machine: str | None) -> list[MachineStatus]:
    found = [status_of_machine(db, owner) for owner in chosen_machines(db, machine)]
    return sorted(found, key=lambda own: (NEEDS.index(own.need), -len(own.alarms), -len(own.patterns)))


def status_of_machine(db: Database, owner: MachineRow) -> MachineStatus:
    points = knowledge_of(db, owner)
    alarms = sorted((alarm for own in points for alarm in open_alarms(own)), key=lambda alarm: not alarm.severe)
    waiting = [f"P{row.id}" for own in points for row in patterns.at_point(db, own.point.id, "new") if not row.closed]
    latest = [(own, row) for own in points for row in recordings.latest(db, own.point.id)]
    worst = max(
        latest, key=lambda at: (bool(at[1].severe), not at[0].is_healthy(at[1].is_of), at[1].seen), default=None
    )
    verdict = worst and verdict_of(*worst)
    needs = (
        any(alarm.severe for alarm in alarms),
        bool(alarms),
        bool(waiting),
        any(not row.usable and "at rest" not in (row.reason or "") for _, row in latest),
        True,
    )
    need: Any = NEEDS[needs.index(True)]
    return MachineStatus(
        machine=owner.name,
        need=need,
        condition=verdict.condition if verdict else None,
        latest=verdict,
        alarms=tuple(alarms),
        patterns=tuple(waiting),
        last_seen=to_time(round(max(row.seen for _, row in latest))) if latest else None,
        recordings=sum(own.point.recordings for own in points),
    )


def summary_of(db: Database, owner: MachineRow, rpm: float | None = None) -> MachineSummary:
    """Frequencies are for `rpm`, or else the machine's usual speed."""
    points, description = knowledge_of(db, owner), owner.description
    kept = [row for own in points for row in own.exemplars]
    conditions = []
    for own in machines.conditions(db, owner.id).values():
        if not own.forgotten:
            speeds = {round(row.rpm) for row in kept if row.teaches == own.id and row.rpm}
            loads = {row.load for row in kept if row.teaches == own.id and row.load is not None}
            healthy = description.is_healthy(own.name)
            conditions.append(
                Condition(own.name, own.size, healthy, own.borrowed_from, (*sorted(speeds),), (*sorted(loads),))
            )
    speeds_seen = [row.rpm for row in kept if row.rpm]
    rpm = rpm or description.rpm or (median(speeds_seen) if speeds_seen else None)
    return MachineSummary(
        name=owner.name,
        method=owner.method,
        points=tuple(own.point.name for own in points if own.point.name),
        recordings=sum(own.point.recordings for own in points),
        conditions=tuple(conditions),
        rpm=rpm,
        frequencies=frequencies(description, rpm),
        description=description.model_dump(mode="json", exclude_defaults=True),
    )


def frequencies(machine: Machine, rpm: float | None) -> tuple[Frequency, ...]:
    """Every line that the description foretells."""
    shafts = machine.shaft_orders
    lines = [(f"shaft {number}", "1×", order) for number, order in enumerate(shafts, 1)]
    lines += [(f"stage {number}", "mesh", order) for number, order in enumerate(machine.mesh_orders, 1)]
    lines += [
        (f"bearing {bearing.name}", fault, order * shafts[bearing.shaft - 1])
        for bearing in machine.bearings
        for fault, order in bearing.fault_orders.items()
    ]
    lines += [(f"shaft {own.shaft}", own.name, own.order * shafts[own.shaft - 1]) for own in machine.orders]
    return tuple(
        Frequency(part, line, round(order, 4), rpm and round(order * rpm / 60, 2)) for part, line, order in lines
    )
