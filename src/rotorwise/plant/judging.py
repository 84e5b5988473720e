"""Whether each recording is a known condition. No verdict here depends on the recordings that came with it."""

from collections.abc import Sequence

from rotorwise.findings.severity import DEFAULT_RISE
from rotorwise.plant.knowledge import Knowledge
from rotorwise.plant.methods import classes, method_of
from rotorwise.plant.sensor_faults import name_sensor_faults, wide_enough
from rotorwise.store import exemplars, recordings
from rotorwise.store.recordings import Row


def is_settled(knowledge: Knowledge, row: Row) -> bool:
    """Whether a decision gave it its condition, so that no model may change that."""
    return (row.condition if row.taught else None if row.condition else row.named) in knowledge.conditions


def judge(knowledge: Knowledge, rows: Sequence[Row]) -> list[Row]:
    """Set each row's condition, or clear it. Returns those that are unknown."""
    db, order = knowledge.db, classes(knowledge)[0]
    for row in rows:
        if row.taught or row.named:  # as a condition that was forgotten since
            recordings.change(db, row, taught=None, pattern=None if row.named else row.pattern)
            row.root, row.state, row.named = (None, None, None) if row.named else (row.root, row.state, None)
        if not order:
            recordings.change(db, row, condition=None, nearest=None, novelty=None, reason=None)
    by_signature = order and knowledge.point.machine.method == "default"
    comparable = wide_enough(knowledge, rows) if by_signature else rows
    for alike, model, samples in method_of(knowledge).judges(comparable) if order else ():
        judged = model.judge(samples)
        columns = judged.labels, judged.known, judged.probability, judged.novelty, judged.outside
        for row, label, known, chance, novelty, outside in zip(alike, *(own.tolist() for own in columns), strict=True):
            reason = _outside(knowledge, row, order[label], outside) if any(outside) else None
            if known and _too_strong(knowledge, row, order[label]):
                known, chance = False, 0.5
                reason = f"it is most like `{knowledge.name_of(order[label])}`, but far stronger"
            verdict = {"condition": order[label] if known else None, "nearest": order[label], "reason": reason}
            sure = round(chance if known else 1 - chance, 3)
            recordings.change(db, row, **verdict, confidence=sure, novelty=round(novelty, 3))
    unknown = [row for row in comparable if row.condition is None]
    if unknown and by_signature:
        name_sensor_faults(knowledge, unknown)
    # An exemplar of a pattern that turns out to be known has nothing more to show.
    if leaving := {row.id for row in rows if row.condition or not row.usable} & {row.id for row in knowledge.exemplars}:
        for number in leaving:
            exemplars.retire(db, number)
        knowledge.exemplars_changed()
    return [row for row in unknown if row.usable]


def _too_strong(knowledge: Knowledge, row: Row, condition: int) -> bool:
    """What has risen severely over the healthy baseline is not healthy, however like it in shape."""
    return (row.rise or 0) >= (knowledge.machine.limits.rise or DEFAULT_RISE) and knowledge.is_healthy(condition)


def _outside(knowledge: Knowledge, row: Row, condition: int, outside: Sequence[bool]) -> str:
    taught = [own for own in knowledge.teachers if own.teaches == condition]
    if outside[0]:
        what, values, unit = (
            f"its speed of {knowledge.speed_of(row):g} rpm",
            [knowledge.speed_of(r) for r in taught],
            " rpm",
        )
    else:
        what, values, unit = f"its load of {row.load:g}", [own.load for own in taught], ""
    known = sorted(value for value in values if value is not None)
    learned = " to ".join(dict.fromkeys(f"{value:g}" for value in known[:1] + known[-1:])) + unit if known else "none"
    return f"{what} is outside what was learned ({learned}); the nearest condition is `{knowledge.name_of(condition)}`"


def second_look(knowledge: Knowledge) -> None:
    """Judge the inconclusive recordings again, now that more is known. An announced pattern waits for a person."""
    waiting = [row for row in knowledge.exemplars if row.is_of is None and row.state in (None, "tentative")]
    if waiting and knowledge.teachers:
        judge(knowledge, waiting)
