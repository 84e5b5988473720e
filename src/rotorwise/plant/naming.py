"""Decisions about conditions and single recordings: rename, correct, forget and confirm."""

import re

from rotorwise.errors import UsageError
from rotorwise.plant.describing import chosen_machines, knowledge_of
from rotorwise.plant.inputs import no_such
from rotorwise.plant.knowledge import Knowledge
from rotorwise.plant.results import id_number
from rotorwise.plant.teaching import checked_name, forget_untaught, retrain, teach
from rotorwise.store import alarms, journal, machines, patterns, recordings
from rotorwise.store.database import Database
from rotorwise.store.machines import ConditionRow, MachineRow
from rotorwise.store.recordings import Row


def find_recording(db: Database, recording: str | int) -> tuple[Knowledge, Row]:
    number = id_number("R", recording)
    if not (row := recordings.by_id(db, [number]).get(number)):
        raise UsageError(f"there is no recording R{number} in the store")
    return Knowledge.at(db, row.point), row


def _find_condition(db: Database, name: str, machine: str | None) -> tuple[MachineRow, ConditionRow]:
    owners = chosen_machines(db, machine)
    found = [(owner, own) for owner in owners if (own := machines.find_condition(db, owner.id, name))]
    if len(found) > 1:
        raise UsageError(f"{', '.join(owner.name for owner, _ in found)} each have {name!r}: say which with --machine")
    if not found:
        names = {
            own.name for owner in owners for own in machines.conditions(db, owner.id).values() if not own.forgotten
        }
        raise UsageError(no_such("condition", name, sorted(names)))
    return found[0]


def rename(db: Database, old: str, new: str, machine: str | None) -> None:
    """To a name that exists, the two conditions become one."""
    (owner, condition), new = _find_condition(db, old, machine), checked_name(new)
    heir = machines.find_condition(db, owner.id, new)
    with journal.deciding(db, "rename", owner.name, f"`{condition.name}` to `{new}`"):
        if not heir or heir.id == condition.id:
            machines.change_condition(db, condition.id, name=new)
        else:
            journal.summarise(db, f"`{condition.name}` merged into `{heir.name}`")
            for number in patterns.named_as(db, condition.id):
                patterns.change(db, number, condition=heir.id)
            for row in recordings.labelled_as(db, condition.id):
                recordings.change(db, row, condition=heir.id)
            alarms.hand_over(db, condition.id, heir.id)
            machines.change_condition(db, condition.id, forgotten=1)
        for knowledge in knowledge_of(db, owner):
            retrain(knowledge)


def correct(db: Database, recording: str | int, label: str) -> None:
    (knowledge, row), label = find_recording(db, recording), checked_name(label)
    if not row.usable:
        raise UsageError(f"R{row.id} is unusable, and is never learned: {row.reason}")
    owner, before, was = knowledge.point.machine, row.teaches, knowledge.name_of(row.is_of)
    summary = f"R{row.id} is `{label}`" + (f", not `{was}`" if was else "")
    with journal.deciding(db, "correct", owner.name, summary):
        teach(db, row, machines.ensure_condition(db, owner.id, label))
        retrain(knowledge, [row])
        forget_untaught(db, owner, before)


def forget(db: Database, what: str, machine: str | None) -> None:
    is_name = any(machines.find_condition(db, owner.id, what) for owner in chosen_machines(db, machine))
    if not is_name and re.fullmatch(r"[Rr][0-9]+", what.strip()):
        knowledge, row = find_recording(db, what)
        with journal.deciding(db, "forget", knowledge.machine.name, f"R{row.id}"):
            before = row.teaches
            recordings.change(db, row, ignored=True)
            retrain(knowledge)
            forget_untaught(db, knowledge.point.machine, before)
        return
    owner, condition = _find_condition(db, what, machine)
    with journal.deciding(db, "forget", owner.name, f"`{condition.name}`"):
        machines.change_condition(db, condition.id, forgotten=1)
        for knowledge in knowledge_of(db, owner):
            retrain(knowledge)


def confirm(db: Database, name: str, machine: str | None) -> None:
    """Make a borrowed name the machine's own."""
    if machine is None:
        found = [(own.name, machines.find_condition(db, own.id, name)) for own in machines.all_machines(db)]
        borrowers = [owner for owner, own in found if own and own.borrowed_from]
        machine = borrowers[0] if len(borrowers) == 1 else None
    owner, condition = _find_condition(db, name, machine)
    lent = [row for row in recordings.labelled_as(db, condition.id) if row.taught == "transfer"]
    if not (lent or condition.borrowed_from):
        raise UsageError(f"{condition.name!r} is not borrowed on {owner.name}, so there is nothing to confirm")
    with journal.deciding(db, "confirm", owner.name, f"`{condition.name}` on {len(lent)} recording(s)"):
        machines.change_condition(db, condition.id, borrowed_from=None)
        for row in lent:
            teach(db, row, condition.id)
        for knowledge in knowledge_of(db, owner):
            retrain(knowledge, [row for row in lent if row.point == knowledge.point.id])
