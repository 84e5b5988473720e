"""The log of decisions, taking back the last, and the two decisions that mark time: overhaul and acknowledge."""

import re
from collections.abc import Sequence

from rotorwise.errors import UsageError
from rotorwise.labels import clean_label
from rotorwise.plant.alarming import withdraw_unfounded
from rotorwise.plant.describing import chosen_machines, knowledge_of, named_machine
from rotorwise.plant.keeping import keep_teachers
from rotorwise.plant.results import Decision, id_number, to_time
from rotorwise.plant.teaching import judge_again
from rotorwise.store import alarms, exemplars, journal, machines, patterns, recordings
from rotorwise.store.database import Database
from rotorwise.store.journal import DecisionRow
from rotorwise.store.machines import MachineRow

_TEACHING = ("learn", "name", "rename", "correct", "forget", "transfer", "confirm", "describe")


def shown(row: DecisionRow) -> Decision:
    return Decision(row.id, to_time(round(row.made)), row.verb, ", ".join(row.machines), row.summary, bool(row.undone))


def log(db: Database, machine: str | None) -> list[Decision]:
    return [shown(row) for row in journal.decisions(db, machine and named_machine(db, machine).name)]


def undo(db: Database) -> Decision:
    """Recordings that were diagnosed while the decision stood are judged again without it."""
    if not (last := journal.last_standing(db)):
        raise UsageError("there is no decision to take back")
    owners = [owner.id for name in last.machines if (owner := machines.find_machine(db, name))]
    standing = {own.id for owner in owners for own in machines.conditions(db, owner).values() if not own.forgotten}
    journal.take_back(db, last.id)
    patterns.flatten(db)
    for owner in (machines.machine(db, number) for number in owners):
        if last.verb in _TEACHING:
            _judge_again(db, owner, last.last_recording, standing)
        for knowledge in knowledge_of(db, owner):
            withdraw_unfounded(knowledge)
        machines.drop_unused(db, owner)
    exemplars.clear_unused(db)
    return shown(journal.decision(db, last.id) or last)


def _judge_again(db: Database, owner: MachineRow, after: int, standing: set[int]) -> None:
    """Those that came later, and then any older ones that were given again and took a name that is now gone."""
    points = knowledge_of(db, owner)
    for knowledge in points:
        keep_teachers(knowledge)
        later = recordings.after(db, after, knowledge.point.id)
        judge_again(knowledge, [row for row in later if row.is_of or row.state != "new"])
    for own in machines.conditions(db, owner.id).values():
        if own.forgotten and own.size and own.id in standing:
            misled = recordings.labelled_as(db, own.id)
            for knowledge in points:
                judge_again(knowledge, [row for row in misled if row.point == knowledge.point.id])


def overhaul(db: Database, machine: str | None, note: str | None) -> None:
    """What follows cannot join the earlier patterns, and the first pattern it makes is offered as the baseline."""
    owner, note = named_machine(db, machine), clean_label(note or "")
    with journal.deciding(db, "overhaul", owner.name, note or "what follows is offered as a new baseline"):
        machines.mark_overhaul(db, owner, journal.last_recording(db))
        for knowledge in knowledge_of(db, owner):
            for number in {row.root for row in knowledge.exemplars if row.root and not row.is_of}:
                patterns.change(db, number, closed=1)
            for row in knowledge.exemplars:
                if not row.is_of and row.state in (None, "tentative"):
                    exemplars.retire(db, row.id)


def acknowledge(db: Database, what: Sequence[str], everything: bool) -> None:
    """`what` has alarms' ids and machines' names."""
    if not (what or everything):
        raise UsageError("say which alarms (A3) or machines, or add --all")
    chosen = []
    for one in [None] if everything else what:
        if one and re.fullmatch(r"[Aa][0-9]+", one.strip()) and not machines.find_machine(db, one):
            if not (alarm := alarms.find(db, id_number("A", one))):
                raise UsageError(f"there is no alarm {one}; `rotorwise status` lists them")
            chosen += [] if alarm.acknowledged else [alarm]
        else:
            points = [point for owner in chosen_machines(db, one) for point in machines.points(db, owner)]
            chosen += [alarm for point in points for alarm in alarms.open_at(db, point.id)]
    names = [machines.point(db, alarm.point).machine.name for alarm in chosen]
    with journal.deciding(db, "acknowledge", names, ", ".join(dict.fromkeys(f"A{alarm.id}" for alarm in chosen))):
        for alarm in dict.fromkeys(chosen):
            alarms.end(db, alarm.id, acknowledged=True)
