"""Measured recordings as rows of their machine and point. The same samples given twice are one row."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rotorwise.labels import clean_label, label_key
from rotorwise.plant.describing import ensure_machine
from rotorwise.plant.inputs import Job, printable
from rotorwise.plant.knowledge import Knowledge
from rotorwise.plant.measuring import Facts, Measured
from rotorwise.readers import files
from rotorwise.store import machines, measures, recordings
from rotorwise.store.database import Database
from rotorwise.store.machines import Channels, MachineRow
from rotorwise.store.measures import Measures
from rotorwise.store.recordings import Row

_STATED = ("rpm", "load", "time")
_MEASURED = ("measured_rpm", "velocity", "acceleration", "envelope", "kurtosis", "warnings")


@dataclass
class Arrivals:
    """What a command brought to one point."""

    knowledge: Knowledge
    places: list[tuple[int, Row]] = field(default_factory=list)
    """Each job's place in the input, with its row."""
    fresh: list[Row] = field(default_factory=list)
    """Rows that the store lacks. They have no id until `store`."""
    again: list[tuple[Row, Row]] = field(default_factory=list)
    """Rows that it has, each with what was read now."""
    remeasured: dict[bytes, Measures] = field(default_factory=dict)
    """Of `again`. They are kept apart, so that giving a teacher again does not change the model."""

    @property
    def rows(self) -> list[Row]:
        return [*self.fresh, *(row for row, _ in self.again)]

    def store(self) -> None:
        db, measured = self.knowledge.db, self.knowledge.measured
        recordings.add(db, self.fresh)
        measures.save(db, [(row.id, measured[row.hash]) for row in self.fresh if row.usable])

    def refresh(self, row: Row, now: Row) -> None:
        """Take over what a second reading says better: a speed or a time that was left out, a unit put right."""
        if not now.usable:
            return
        knowledge, old, new = self.knowledge, self.knowledge.measured.get(row.hash), self.remeasured[row.hash]
        values = {key: own for key in _STATED if (own := getattr(now, key)) not in (None, getattr(row, key))}
        gains_unit = old and sum(new.evidence.calibrated) > sum(old.evidence.calibrated)
        better = old and (gains_unit or knowledge.is_outdated(old)) and (now.rpm or not row.rpm)
        if better or not old or "rpm" in values:
            values |= {key: getattr(now, key) for key in _MEASURED} | {"usable": True, "reason": None}
            knowledge.measured[row.hash] = new
            measures.replace(knowledge.db, row.id, new)
        if now.reading and not (row.reading and files.is_url(row.file)) and not Path(row.file).exists():
            values |= {key: getattr(now, key) for key in ("file", "start", "end", "reading")}  # it was moved
        if values:
            recordings.change(knowledge.db, row, **values, seen=now.time or row.seen)


def take_in(db: Database, jobs: Sequence[Job], measured: Sequence[Measured], method: str | None) -> list[Arrivals]:
    """Machines and points are made as needed. Files that could not be read are left out."""
    owners: dict[str, MachineRow] = {}
    by_point: dict[tuple[str, str], list[int]] = {}
    for place, (job, own) in enumerate(zip(jobs, measured, strict=True)):
        if own.facts.hash and job.machine:
            if job.machine.name not in owners:
                owners[job.machine.name] = ensure_machine(db, job.machine, job.described, method)
            by_point.setdefault((job.machine.name, label_key(job.source.point or "")), []).append(place)
    now, found = time.time(), []
    for (name, _), places in by_point.items():
        point = machines.ensure_point(db, owners[name], clean_label(jobs[places[0]].source.point or "") or None)
        knowledge = Knowledge(db, point)
        _settle_channels(knowledge, [measured[place].facts for place in places if measured[place].measures])
        found.append(_arrivals(knowledge, [(place, jobs[place], measured[place]) for place in places], now))
    return found


def _settle_channels(knowledge: Knowledge, usable: Sequence[Facts]) -> None:
    """A point has the channels of most of its first recordings. Later ones may rename them, or add the units."""
    known = knowledge.point.channels if knowledge.exemplars else None
    counts = Counter(tuple((str(name), unit) for name, unit in facts.channels) for facts in usable)
    if fitting := [own for own in counts if not _mismatch(own, known)]:
        best = max(fitting, key=lambda own: (counts[own], repr(own)))
        best = tuple((name, unit or old[1]) for (name, unit), old in zip(best, known or best, strict=True))
        if best != knowledge.point.channels:
            knowledge.point = machines.set_channels(knowledge.db, knowledge.point, best)


def _mismatch(own: Sequence[Sequence[str | None]], known: Channels | None) -> str | None:
    if not known:
        return None
    if len(own) != len(known):
        return (
            f"its channel count has changed: it has {len(own)} vibration channel(s), and this point's recordings have "
            f"{len(known)}. Pick them with --channels, or give it a --point of its own"
        )
    for (name, unit), (_, learned) in zip(own, known, strict=True):
        if unit and learned and unit != learned:
            return f"its unit has changed: channel `{name}` is in {unit}, and this point's recordings are in {learned}"
    return None


def _arrivals(knowledge: Knowledge, given: Sequence[tuple[int, Job, Measured]], now: float) -> Arrivals:
    db, point, arrivals = knowledge.db, knowledge.point, Arrivals(knowledge)
    rows: dict[bytes, Row] = {}
    for _, job, own in given:
        if (digest := bytes.fromhex(own.facts.hash)) not in rows:
            rows[digest] = _row(knowledge, job, own, now)
            knowledge.jobs[digest] = job
            if own.measures and rows[digest].usable:
                knowledge.measured[digest] = own.measures
    numbers = [recordings.find_hash(db, point.id, digest) for digest in rows] if point.recordings else []
    stored = {row.hash: row for row in recordings.by_id(db, filter(None, numbers)).values()}
    arrivals.remeasured = {digest: knowledge.measured.pop(digest) for digest in stored.keys() & knowledge.measured}
    knowledge.load_measures(stored.values())
    arrivals.fresh = [row for digest, row in rows.items() if digest not in stored]
    arrivals.again = [(row, rows[digest]) for digest, row in stored.items()]
    rows |= stored
    arrivals.places = [(place, rows[bytes.fromhex(own.facts.hash)]) for place, _, own in given]
    return arrivals


def _row(knowledge: Knowledge, job: Job, measured: Measured, now: float) -> Row:
    facts, source = measured.facts, job.source
    reason = facts.reason or _mismatch(facts.channels, knowledge.point.channels)
    row = Row(
        id=0,
        point=knowledge.point.id,
        hash=bytes.fromhex(facts.hash),
        file=printable(files.identity(source.file)) if job.lasting else job.name,
        start=source.start,
        end=source.end,
        reading=json.dumps([source.rate, source.channels, source.unit]) if job.lasting else None,
        time=facts.time,
        seen=now if facts.time is None else facts.time,
        rpm=facts.rpm,
        load=facts.load,
        measured_rpm=facts.measured_rpm,
        usable=not reason,
        reason=reason,
        warnings="\n".join(facts.warnings) or None,
    )
    if measured.measures:
        row.velocity, row.acceleration, row.envelope, _, _, row.kurtosis, _ = measured.measures.levels.max(
            axis=0
        ).tolist()
    return row
