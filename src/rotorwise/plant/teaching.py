"""`learn`, and what follows any change in what a point has been taught."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from rotorwise.errors import UsageError
from rotorwise.labels import clean_label, label_key
from rotorwise.plant.alarming import raise_alarms, standing_of, withdraw_unfounded
from rotorwise.plant.baselines import rate_severity
from rotorwise.plant.describing import knowledge_of
from rotorwise.plant.inputs import Job
from rotorwise.plant.intake import Arrivals
from rotorwise.plant.judging import is_settled, judge, second_look
from rotorwise.plant.keeping import keep_teachers, keep_unknown
from rotorwise.plant.knowledge import Knowledge
from rotorwise.plant.measuring import examine
from rotorwise.plant.patterning import gather_patterns
from rotorwise.store import journal, machines, recordings
from rotorwise.store.database import Database
from rotorwise.store.machines import MachineRow
from rotorwise.store.recordings import Row

LONGEST_NAME = 200

log = logging.getLogger("rotorwise")


def checked_name(text: str) -> str:
    if not 0 < len(name := clean_label(text)) <= LONGEST_NAME:
        raise UsageError(f"a condition's name must have 1 to {LONGEST_NAME} characters")
    return name


def labelled(jobs: Sequence[Job]) -> list[Job]:
    """A recording with no label is a problem of its own, unless none has one."""
    if not any(job.source.label or job.problem for job in jobs):
        if len(jobs) == 1 and (problem := examine(jobs[0], lambda *_: None)):  # such as a manifest's name, mistyped
            return [replace(jobs[0], problem=problem)]
        raise UsageError("the recordings have no labels: give --label, --label-from-folder or a manifest with them")
    return [
        job if job.source.label or job.problem else replace(job, problem=f"{job.name}: it has no label") for job in jobs
    ]


def machine_names(points: Sequence[Arrivals]) -> list[str]:
    return [own.knowledge.machine.name for own in points]


def learn(db: Database, points: Sequence[Arrivals], jobs: Sequence[Job]) -> None:
    with journal.deciding(db, "learn", machine_names(points)):
        counts = sum((_learn_at(own, jobs) for own in points), Counter[str]())
        journal.summarise(db, ", ".join(f"{count} as `{name}`" for name, count in counts.items()) or "nothing new")
    for owner in {own.knowledge.point.machine.id: own.knowledge for own in points}.values():
        owner.changed()
        if owner.conditions and not any(map(owner.is_healthy, owner.conditions)):
            log.info(
                "No condition of %s is known to be healthy, so each counts as a fault and there is no baseline. "
                'Call one `healthy`, or write healthy = "NAME" in its machine.toml.',
                owner.machine.name,
            )


def _learn_at(arrivals: Arrivals, jobs: Sequence[Job]) -> Counter[str]:
    knowledge, labels = arrivals.knowledge, _labels(arrivals, jobs)
    db, owner = knowledge.db, knowledge.point.machine.id
    for row, now in arrivals.again:
        arrivals.refresh(row, now)
    rows = [
        row
        for row in arrivals.rows
        if row.usable and not (row.taught == "person" and row.teaches in knowledge.conditions)
    ]
    numbers = {name: machines.ensure_condition(db, owner, name) for name in dict.fromkeys(labels[r.hash] for r in rows)}
    lent = {row.condition for row in rows if row.taught == "transfer"}
    for row in rows:
        teach(db, row, numbers[labels[row.hash]])
    arrivals.store()
    retrain(knowledge, rows)
    for condition in lent:
        forget_untaught(db, knowledge.point.machine, condition)
    rate_severity(knowledge, rows)
    held = Counter(row.teaches for row in knowledge.teachers)
    if lone := [name for name, number in numbers.items() if held[number] == 1]:
        log.info("One recording of `%s` cannot show how it varies. Add more, or cut a long one with --span.", lone[0])
    return Counter(knowledge.name_of(row.condition) or "" for row in rows)


def _labels(arrivals: Arrivals, jobs: Sequence[Job]) -> dict[bytes, str]:
    knowledge = arrivals.knowledge
    first: dict[bytes, Job] = {}
    for place, row in arrivals.places:
        job, other = jobs[place], first.setdefault(row.hash, jobs[place])
        label, known = job.source.label or "", knowledge.name_of(row.is_of) or ""
        if label_key(label) != label_key(other.source.label or ""):
            raise UsageError(f"{job.name} ({label!r}) and {other.name} ({other.source.label!r}) are the same recording")
        if is_settled(knowledge, row) and row.taught != "transfer" and label_key(label) != label_key(known):
            raise UsageError(
                f"{job.name} was learned as {known!r}, not {label!r}. To change that: rotorwise correct R{row.id} NAME"
            )
    return {digest: checked_name(job.source.label or "") for digest, job in first.items()}


def teach(db: Database, row: Row, condition: int) -> None:
    recordings.change(db, row, condition=condition, taught="person", ignored=False, reason=None)


def retrain(knowledge: Knowledge, taught: Sequence[Row] = ()) -> None:
    """Choose the exemplars again, and let the new model have its say on what was inconclusive."""
    keep_teachers(knowledge, taught)
    second_look(knowledge)
    withdraw_unfounded(knowledge)


def judge_again(knowledge: Knowledge, rows: Sequence[Row]) -> None:
    """Stored recordings whose verdict rested on something that no longer holds."""
    if rows := [row for row in rows if row.usable and not is_settled(knowledge, row)]:
        before = standing_of(rows)
        unknown = judge(knowledge, rows)
        gather_patterns(knowledge, unknown)
        returned = recordings.by_id(knowledge.db, (row.id for row in unknown if before[row.id][0]))
        keep_unknown(knowledge, list(returned.values()))
        raise_alarms(knowledge, rows, before)


def forget_untaught(db: Database, owner: MachineRow, condition: int | None) -> None:
    """A condition goes with the last recording that taught it."""
    points = knowledge_of(db, owner)
    if condition and not any(row.teaches == condition for own in points for row in own.exemplars):
        machines.change_condition(db, condition, forgotten=1)
        for knowledge in points:
            withdraw_unfounded(knowledge)
