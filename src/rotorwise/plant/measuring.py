"""From a file to all that is kept of it. This is the part of a command that workers share, and it needs no store."""

import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import xxhash

from rotorwise.dsp.quality import Quality, assess
from rotorwise.dsp.spectra import Spectra, analyse_all
from rotorwise.errors import InputError
from rotorwise.features.layout import Vector
from rotorwise.features.signature import VERSION, signatures
from rotorwise.findings import measuring as evidence
from rotorwise.findings.severity import levels
from rotorwise.machine import Machine
from rotorwise.plant.inputs import Job, printable
from rotorwise.plant.results import to_seconds
from rotorwise.plant.workers import Workers
from rotorwise.readers import files
from rotorwise.recording import Recording
from rotorwise.store.measures import Measures
from rotorwise.store.progress import PLACE_BYTES, Progress, Saved

TACHO_OVERRULES = 0.08  # a nominal speed names an operating point, unless the tacho shows it to be further off
SAVE_SECONDS = 5.0  # the most work that an interrupted import loses
RATES = (50.0, 1e7)  # Hz: under these the signature has no band, and over them its frames outgrow memory
BATCH_VALUES = 300_000  # of recordings that are transformed together: enough for the FFT's lanes, and near the cache
LARGEST_VALUE = 1e12  # no sensor gives more in any unit, and powers soon overflow float32

T = TypeVar("T")


class Facts(NamedTuple):
    """Plain values, as JSON holds them."""

    hash: str = ""
    """Empty if the file could not be read."""
    reason: str | None = None
    warnings: Sequence[str] = ()
    channels: Sequence[Sequence[str | None]] = ()
    """Name and unit of each vibration channel."""
    rpm: float | None = None
    measured_rpm: float | None = None
    load: float | None = None
    time: float | None = None


class Measured(NamedTuple):
    facts: Facts
    measures: Measures | None = None
    key: bytes = b""
    """Stands for the file as it was when read, and all that it was read with."""


class _Read(NamedTuple):
    job: Job
    machine: Machine
    recording: Recording
    quality: Quality


@lru_cache(maxsize=1024)
def checksum(machine: Machine) -> int:
    """Of what measures depend on."""
    relevant = machine.model_dump_json(exclude={"name", "model", "healthy", "limits"}, exclude_defaults=True)
    return zlib.crc32(relevant.encode())


def content_hash(recording: Recording) -> bytes:
    """The same for the same samples, whatever the file's name or format."""
    with np.errstate(over="ignore"):
        digest = xxhash.xxh3_128(np.ascontiguousarray(recording.samples, np.float32).data)
    digest.update(f"{recording.rate:.6g}".encode())
    return digest.digest()


def measures_of(recordings: Sequence[Recording], machines: Sequence[Machine]) -> list[Measures]:
    spectra = analyse_all(recordings, machines)
    return list(map(_measures, spectra, machines, signatures(spectra, machines)))


def _measures(spectra: Spectra, machine: Machine, vector: Vector) -> Measures:
    signs, table = evidence.measure(spectra, machine).to_bytes(), np.array(levels(spectra), np.float32)
    return Measures(vector, signs, table, checksum(machine))


def examine(job: Job, work: Callable[[Job, Machine, Recording, Quality], T]) -> T | str:
    """What `work` makes of the recording, or why there is nothing. No one file can stop the others."""
    if job.problem or not job.machine:
        return job.problem or ""
    try:
        recording = job.load()
        with files.blaming(job.source.file):
            return work(job, job.machine, recording, _gate(recording))
    except InputError as error:
        return explain_failure(job, error)


def _gate(recording: Recording) -> Quality:
    if not RATES[0] <= recording.rate <= RATES[1]:
        return Quality(f"its rate of {recording.rate:g} Hz is outside {RATES[0]:g} Hz to {RATES[1] / 1e6:g} MHz")
    signals = (recording.samples[row] for row in recording.vibration_rows)
    if LARGEST_VALUE < (peak := max((max(own.max(), -own.min()) for own in signals if own.size), default=0)) < np.inf:
        return Quality(f"it holds values of {peak:.0e}, which no sensor gives: the file may be damaged")
    return assess(recording)


def measure(jobs: Sequence[Job]) -> list[Measured]:
    keys = [_key(job) for job in jobs]
    found = [own for batch in _batches(jobs) for own in _measure_batch(batch)]
    return [Measured(facts, measures, key) for (facts, measures, _), key in zip(found, keys, strict=True)]


def _batches(jobs: Sequence[Job]) -> Iterator[list[_Read | str]]:
    batch: list[_Read | str] = []
    values = 0
    for job in jobs:
        batch.append(examine(job, _Read))
        values += batch[-1].recording.samples.size if isinstance(batch[-1], _Read) else 0
        if values >= BATCH_VALUES:
            yield batch
            batch.clear()  # before the next is read, as one may be a gigabyte
            values = 0
    yield batch


def _measure_batch(batch: Sequence[_Read | str]) -> list[Measured]:
    read = [own for own in batch if isinstance(own, _Read)]
    usable = [own for own in read if not own.quality.reason]
    try:
        with files.blaming(read[0].job.source.file if read else ""):
            found = iter(measures_of([own.recording for own in usable], [own.machine for own in usable]))
            return [
                Measured(Facts(reason=own))
                if isinstance(own, str)
                else _measured(own, None if own.quality.reason else next(found))
                for own in batch
            ]
    except InputError as error:
        if len(batch) > 1:
            return [_measure_batch([own])[0] for own in batch]
        return [Measured(Facts(reason=explain_failure(read[0].job, error)))]


def _measured(read: _Read, measures: Measures | None) -> Measured:
    job, _, recording, quality = read
    digest, rpm = content_hash(recording), recording.rpm
    channels = [(channel.name, channel.unit) for channel in recording.channels if channel.vibration]
    seconds = to_seconds(recording.time) if recording.time else None
    if not measures:
        # A dead sensor gives the same samples every day, and each day's is news.
        which = seconds or (files.identity(job.source.file) if job.lasting else job.name, job.source.start)
        digest = _digest((digest, which))
        return Measured(
            Facts(digest.hex(), quality.reason, quality.warnings, channels, rpm, None, recording.load, seconds)
        )
    speed = measures.evidence.speed
    found = speed.rpm if speed.measured else None
    if found and speed.source == "tacho" and not (rpm and abs(found / rpm - 1) <= TACHO_OVERRULES):
        rpm = found
    return Measured(
        Facts(digest.hex(), None, quality.warnings, channels, rpm, found, recording.load, seconds), measures
    )


def explain_failure(job: Job, error: InputError) -> str:
    """The message, under the name that the user knows the file by."""
    return printable(str(error).replace(job.source.file, job.name, 1))


def _digest(value: object) -> bytes:
    return xxhash.xxh3_128_digest(ascii(value).encode())


def _key(job: Job) -> bytes:
    if job.lasting and job.machine:
        with suppress(InputError), files.blaming(job.name):
            known = job.source, files.version(job.source.file), checksum(job.machine), VERSION
            place = job.source.file, job.source.start, job.source.channels
            return _digest(place)[:PLACE_BYTES] + _digest(known)
    return b""


class Import:
    """Measures the jobs. Given a store, it takes up earlier progress and keeps its own beside it until `finish`."""

    def __init__(self, jobs: Sequence[Job], workers: Workers, store: Path | None) -> None:
        self.progress = Progress(store) if store else None
        keys = [_key(job) for job in jobs] if self.progress and self.progress.path.exists() else []
        saved = self.progress.load(keys) if self.progress and keys else {}
        found = {
            place: Measured(Facts(*saved[key][0]), saved[key][1], key) for place, key in enumerate(keys) if key in saved
        }
        waiting = [place for place in range(len(jobs)) if place not in found]
        unsaved: dict[bytes, Saved] = {}
        due = time.monotonic() + SAVE_SECONDS
        for done, place in zip(workers.map_chunks(measure, [jobs[place] for place in waiting]), waiting, strict=True):
            found[place] = done
            if self.progress and done.key and done.measures:
                unsaved[done.key] = list(done.facts), done.measures
                if time.monotonic() > due:
                    self.progress.save(unsaved)
                    unsaved, due = {}, time.monotonic() + SAVE_SECONDS
        self.measured = [found[place] for place in range(len(jobs))]

    def finish(self) -> None:
        if self.progress and self.progress.path.exists():
            self.progress.discard(own.key for own in self.measured)
