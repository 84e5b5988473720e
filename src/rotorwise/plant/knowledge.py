"""What one measurement point knows, within one transaction."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from rotorwise.errors import InputError
from rotorwise.features.signature import VERSION
from rotorwise.machine import Machine
from rotorwise.plant.inputs import Job
from rotorwise.plant.measuring import checksum, content_hash, measures_of
from rotorwise.readers import load
from rotorwise.readers.loading import adopt
from rotorwise.recording import Recording, Source
from rotorwise.store import exemplars, machines, measures
from rotorwise.store.database import Database
from rotorwise.store.machines import ConditionRow, PointRow
from rotorwise.store.measures import Measures
from rotorwise.store.recordings import Row


class Knowledge:
    """Read on demand and kept, so call `changed` after changing conditions or exemplars."""

    def __init__(self, db: Database, point: PointRow) -> None:
        self.db, self.point = db, point
        self.jobs: dict[bytes, Job] = {}
        """The recordings that this command was given, by hash."""
        self.measured: dict[bytes, Measures] = {}
        self.derived: dict[object, object] = {}
        """For others to keep what they work out from the teachers."""

    @classmethod
    def at(cls, db: Database, point: int) -> "Knowledge":
        return cls(db, machines.point(db, point))

    @property
    def machine(self) -> Machine:
        return self.point.machine.description

    def changed(self) -> None:
        self.derived.clear()
        for name in ("conditions", "exemplars", "teachers"):
            vars(self).pop(name, None)

    def exemplars_changed(self) -> None:
        """Where only those of patterns did, so that the model stands."""
        vars(self).pop("exemplars", None)

    @cached_property
    def conditions(self) -> dict[int, ConditionRow]:
        """The machine's, but for those that were forgotten."""
        found = machines.conditions(self.db, self.point.machine.id)
        return {number: own for number, own in found.items() if not own.forgotten}

    @cached_property
    def exemplars(self) -> list[Row]:
        """In the order of their hashes, which owes nothing to the order they came in."""
        return sorted(exemplars.active(self.db, self.point.id), key=lambda row: row.hash)

    @cached_property
    def teachers(self) -> list[Row]:
        """The exemplars that the model is made from."""
        rows = [row for row in self.exemplars if row.teaches in self.conditions]
        if self.point.machine.method == "published":  # which works from waveforms
            rows = [row for row in rows if row.hash in self.jobs or exemplars.has_waveform(self.db, row)]
        return self.current(rows)

    def is_healthy(self, condition: int | None) -> bool:
        return condition in self.conditions and self.machine.is_healthy(self.conditions[condition or 0].name)

    def name_of(self, condition: int | None) -> str | None:
        return self.conditions[condition or 0].name if condition in self.conditions else None

    def speed_of(self, row: Row) -> float | None:
        return row.rpm or self.machine.rpm

    def load_measures(self, rows: Iterable[Row]) -> None:
        missing = {row.id: row.hash for row in rows if row.hash not in self.measured and row.usable}
        if missing:
            self.measured |= {missing[number]: own for number, own in measures.load(self.db, missing).items()}

    def is_outdated(self, own: Measures) -> bool:
        return (own.version, own.described) != (VERSION, checksum(self.machine))

    def current(self, rows: Sequence[Row]) -> list[Row]:
        """Those whose measures can be compared today. Outdated ones are computed again, if their waveform is kept."""
        self.load_measures(rows)
        usable = []
        for row in rows:
            own = self.measured.get(row.hash)
            if own and self.is_outdated(own) and (kept := self._stored(row)):
                own = self.measured[row.hash] = measures_of([kept], [self.machine])[0]
                if self.db.mode != "read":
                    measures.replace(self.db, row.id, own)
            if own and own.version == VERSION:
                usable.append(row)
        return usable

    def waveform(self, row: Row) -> Recording | None:
        """From the store, from this command's input, or from its file if that is still as it was."""
        if kept := self._stored(row):
            return kept
        with suppress(InputError):
            if (job := self.jobs.get(row.hash)) and content_hash(given := job.load()) == row.hash:
                return given
        with suppress(InputError):
            if row.reading:
                rate, channels, unit = json.loads(row.reading)
                source = Source(row.file, row.start, row.end, rpm=row.rpm, load=row.load, rate=rate, unit=unit)
                found = load(replace(source, channels=channels and tuple(channels)), self.machine)
                return found if not row.usable or content_hash(found) == row.hash else None
        return None

    def _stored(self, row: Row) -> Recording | None:
        """Under today's description, whose scales it has had already."""
        kept = exemplars.waveform(self.db, row)
        if kept and len(self.machine.channels) in (0, len(kept.channels)):
            return replace(adopt(kept, Source(row.file), self.machine), samples=kept.samples)
        return kept
