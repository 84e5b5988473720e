"""Rows as the verdicts that users see."""

from collections.abc import Sequence
from dataclasses import replace

from rotorwise.plant.baselines import findings_of
from rotorwise.plant.inputs import Job
from rotorwise.plant.intake import Arrivals
from rotorwise.plant.judging import is_settled
from rotorwise.plant.knowledge import Knowledge
from rotorwise.plant.measuring import Measured
from rotorwise.plant.results import Status, Verdict, to_time
from rotorwise.store import recordings
from rotorwise.store.recordings import Row


def status_of(knowledge: Knowledge, row: Row) -> Status:
    if not row.usable:
        return "unusable"
    if row.is_of in knowledge.conditions:
        return "known"
    return "new" if row.state == "new" and not row.is_of else "inconclusive"


def verdict_of(
    knowledge: Knowledge, row: Row, *, file: str | None = None, stored: bool = True, repeat: bool = False
) -> Verdict:
    """It has findings only if the row's measures were loaded."""
    status, condition = status_of(knowledge, row), knowledge.conditions.get(row.is_of or 0)
    settled = is_settled(knowledge, row)
    lent = settled and row.taught == "transfer"
    return Verdict(
        file=file or row.file,
        machine=knowledge.machine.name,
        status=status,
        condition=condition.name if condition else None,
        pattern=f"P{row.root}" if row.root and row.usable and not row.is_of else None,
        confidence=1.0 if settled and not lent else row.confidence,
        id=f"R{row.id}" if stored else None,
        point=knowledge.point.name,
        start=row.start,
        end=row.end,
        findings=findings_of(knowledge, row),
        reason=_reason(knowledge, row, status) if lent or status != "known" else None,
        warnings=tuple(row.warnings.split("\n")) if row.warnings else (),
        nearest=None if condition else knowledge.name_of(row.nearest),
        novelty=row.novelty,
        labelled=settled and not lent,
        borrowed=lent or bool(condition and condition.borrowed_from and not settled),
        time=None if row.time is None else to_time(row.time),
        rpm=row.rpm,
        measured_rpm=row.measured_rpm and round(row.measured_rpm, 1),
        load=row.load,
        velocity=_rounded(row.velocity),
        acceleration=_rounded(row.acceleration),
        envelope=_rounded(row.envelope),
        kurtosis=_rounded(row.kurtosis),
        zone=row.zone,
        rise=row.rise,
        severe=row.severe,
        repeat=repeat,
    )


def _rounded(level: float | None) -> float | None:
    return level and float(f"{level:.4g}")


def _reason(knowledge: Knowledge, row: Row, status: Status) -> str | None:
    if status != "inconclusive":
        return row.reason
    if row.is_of:
        return "its condition was forgotten"
    if row.state == "dismissed":
        return f"it is like P{row.root}, which was dismissed"
    if nearest := knowledge.name_of(row.nearest):
        return row.reason or f"it fits no condition; the nearest is `{nearest}`"
    if row.nearest:
        return "it fitted no condition when it was diagnosed"
    return row.reason or "no condition has been learned here, and too few recordings are like it to make a pattern"


def verdicts_for(jobs: Sequence[Job], measured: Sequence[Measured], points: Sequence[Arrivals]) -> list[Verdict]:
    """One for each job, as things stand now."""
    found: dict[int, Verdict] = {}
    for arrivals in points:
        knowledge, unseen = arrivals.knowledge, {row.id for row in arrivals.fresh}
        rows, before = (
            recordings.by_id(knowledge.db, (row.id for row in arrivals.rows)),
            {r.id for r, _ in arrivals.again},
        )
        for place, row in arrivals.places:
            stored = knowledge.db.mode == "write" or row.id in before
            found[place] = verdict_of(
                knowledge, rows[row.id], file=jobs[place].name, stored=stored, repeat=row.id not in unseen
            )
            if row.id not in unseen:
                found[place] = replace(found[place], start=jobs[place].source.start, end=jobs[place].source.end)
            unseen.discard(row.id)
    return [found.get(place) or _unread(job, measured[place]) for place, job in enumerate(jobs)]


def _unread(job: Job, measured: Measured) -> Verdict:
    source, name = job.source, job.machine.name if job.machine else None
    reason = measured.facts.reason
    return Verdict(
        job.name, name, "unusable", point=source.point, start=source.start, end=source.end, reason=reason, read=False
    )
