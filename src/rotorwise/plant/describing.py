"""Machines in the store: finding, adding and describing them."""

import logging

from rotorwise.errors import UsageError
from rotorwise.labels import label_key
from rotorwise.machine import Machine
from rotorwise.plant.alarming import withdraw_unfounded
from rotorwise.plant.inputs import no_such
from rotorwise.plant.keeping import keep_teachers
from rotorwise.plant.knowledge import Knowledge
from rotorwise.store import journal, machines
from rotorwise.store.database import Database
from rotorwise.store.machines import MachineRow, PointRow
from rotorwise.units import normal_unit

log = logging.getLogger("rotorwise")


def descriptions(db: Database) -> dict[str, Machine]:
    return {label_key(row.name): row.description for row in machines.all_machines(db)}


def named_machine(db: Database, name: str | None) -> MachineRow:
    """With no name, the store's only one."""
    if name is not None and (found := machines.find_machine(db, name)):
        return found
    rows = machines.all_machines(db)
    if name is None and len(rows) == 1:
        return rows[0]
    names = [row.name for row in rows]
    if name is None:
        raise UsageError(f"say which machine: the store has {', '.join(names[:12]) or 'none'}")
    raise UsageError(no_such("machine", name, names))


def chosen_machines(db: Database, name: str | None) -> list[MachineRow]:
    return machines.all_machines(db) if name is None else [named_machine(db, name)]


def knowledge_of(db: Database, owner: MachineRow) -> list[Knowledge]:
    return [Knowledge(db, point) for point in machines.points(db, owner)]


def ensure_machine(db: Database, description: Machine, described: bool, method: str | None) -> MachineRow:
    """The machine's row. A description or a method that differs from the stored one replaces it, as a decision."""
    if not (row := machines.find_machine(db, description.name)):
        return machines.add_machine(db, description, method or "default")
    new = description if described else row.description
    changed = [key for key in Machine.model_fields if getattr(new, key) != getattr(row.description, key)]
    changed += ["method"] * (method not in (None, row.method))
    if changed:
        for point in machines.points(db, row):
            _check_fit(point, new)
        with journal.deciding(db, "describe", new.name, f"changed {', '.join(changed)}"):
            row = machines.describe(db, row, new, method or row.method)
            for knowledge in knowledge_of(db, row):
                knowledge.current(knowledge.exemplars)
                keep_teachers(knowledge)
                withdraw_unfounded(knowledge)
        if db.mode == "write":
            log.info("Changed %s of %s; `rotorwise log` has it.", ", ".join(changed), new.name)
    return row


def describe(db: Database, description: Machine) -> MachineRow:
    """Put a description in the store. A new machine is then a decision of its own, and outlasts a later undo."""
    if machines.find_machine(db, description.name):
        return ensure_machine(db, description, True, None)
    with journal.deciding(db, "describe", description.name, "added the machine"):
        return machines.add_machine(db, description, "default")


def _check_fit(point: PointRow, new: Machine) -> None:
    """What was learned holds only while the same signals are read in the same scale."""
    if not point.channels:
        return
    old, count = point.machine.description, len(point.channels)
    before, after = _scales(old, count), _scales(new, count)
    units = [
        normal_unit(own.unit or new.unit)
        for own in new.channels
        if own.vibration is not False and not own.pulses_per_rev
    ]
    learned = [unit for _, unit in point.channels]
    if len(before) != len(after):
        what = f"has {len(after)} vibration channel(s), and its recordings have {count}"
    elif before != after:
        what = f"has the scales {after}, and its recordings were read with {before}"
    elif any(own and other and own != other for own, other in zip(units, learned, strict=False)):
        what = f"has the units {units}, and its recordings are in {learned}"
    elif any(getattr(old, key) not in (None, getattr(new, key)) for key in ("rate", "unit", "use_channels")):
        what = "has another rate, unit or use_channels than its recordings were read with"
    else:
        return
    raise UsageError(
        f"the new description of {new.name!r} no longer fits what was learned: it {what}. "
        "Give the machine a new name and learn it again, or correct the description"
    )


def _scales(machine: Machine, count: int) -> list[float]:
    vibration = [own.scale for own in machine.channels if own.vibration is not False and not own.pulses_per_rev]
    return vibration or [1.0] * count
