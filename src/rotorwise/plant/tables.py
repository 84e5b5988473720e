"""Tables for other programs: features, verdicts with their trends, and decisions, as CSV or Parquet."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.dsp.quality import Quality
from rotorwise.dsp.spectra import analyse
from rotorwise.errors import UsageError
from rotorwise.features.layout import Layout
from rotorwise.features.signature import signature
from rotorwise.features.statistical import FEATURE_NAMES, statistical_features
from rotorwise.machine import Machine
from rotorwise.plant import history
from rotorwise.plant.describing import chosen_machines, knowledge_of
from rotorwise.plant.inputs import Job
from rotorwise.plant.measuring import examine
from rotorwise.plant.outputs import replacing
from rotorwise.plant.verdicts import verdict_of
from rotorwise.plant.workers import Workers
from rotorwise.recording import Recording
from rotorwise.store import recordings
from rotorwise.store.database import Database

if TYPE_CHECKING:
    import polars as pl

_TEXT = ("id", "machine", "point", "file", "status", "condition", "pattern", "reason", "zone", "severe")
_NUMBERS = ("start", "end", "confidence", "novelty", "rpm", "measured_rpm", "load")
_TRENDS = ("velocity", "acceleration", "envelope", "kurtosis", "rise")
_BLOCK = 5000  # recordings whose measures are held at once


@dataclass(frozen=True)
class Features:
    table: "pl.DataFrame"
    """A row for each usable recording. A feature that a recording cannot have is null."""
    unread: tuple[str, ...]
    unusable: tuple[str, ...]
    """Why each of the others has no row."""


@dataclass(frozen=True, eq=False)
class _Computed:
    facts: dict[str, Any]
    kind: tuple[Layout | None, tuple[str, ...]]
    values: Floats


def _features(job: Job, *, published: bool) -> _Computed | tuple[bool, str]:
    """Or else whether the file was read, and why it has none."""
    found = examine(job, partial(_computed, published=published))
    return (False, found) if isinstance(found, str) else found


def _computed(
    job: Job, machine: Machine, recording: Recording, quality: Quality, *, published: bool
) -> _Computed | tuple[bool, str]:
    if quality.reason:
        return True, f"{job.name}: {quality.reason}"
    source, names = job.source, tuple(channel.name for channel in recording.channels if channel.vibration)
    facts: dict[str, Any] = {"file": job.name, "start": source.start, "end": source.end, "label": source.label}
    facts |= {"machine": machine.name, "point": source.point}
    facts |= {"rpm": recording.rpm, "load": recording.load, "time": recording.time}
    if published:
        values = statistical_features(recording.samples[recording.vibration_rows])
        return _Computed(facts, (None, names), values.ravel())
    vector = signature(analyse(recording, machine), machine)
    return _Computed(facts, (vector.layout, names), vector.values)


def feature_table(jobs: Sequence[Job], workers: Workers, *, published: bool) -> Features:
    results = list(workers.map(partial(_features, published=published), jobs))
    import polars as pl  # only now: its threads would keep the workers from being processes

    done = [own for own in results if isinstance(own, _Computed)]
    names = {kind: _feature_names(*kind) for kind in dict.fromkeys(own.kind for own in done)}
    columns = {name: place for place, name in enumerate(dict.fromkeys(name for own in names.values() for name in own))}
    places = {kind: [columns[name] for name in own] for kind, own in names.items()}
    values = np.full((len(done), len(columns)), np.nan, np.float32)
    for row, own in zip(values, done, strict=True):
        row[places[own.kind]] = own.values
    facts = pl.DataFrame([own.facts for own in done], infer_schema_length=None)
    table = facts.select(column.name for column in facts if column.null_count() < len(facts))
    table = table.hstack(pl.DataFrame(values, schema=list(columns), orient="row").fill_nan(None)) if done else table
    problems = [own for own in results if isinstance(own, tuple)]
    return Features(
        table, tuple(why for read, why in problems if not read), tuple(why for read, why in problems if read)
    )


def _feature_names(layout: Layout | None, channels: tuple[str, ...]) -> list[str]:
    if layout:
        return [feature.name(channels) for feature in layout.features]
    return [f"{channel}: {name}" if len(channels) > 1 else name for channel in channels for name in FEATURE_NAMES]


def verdict_table(db: Database, machine: str | None) -> "pl.DataFrame":
    import polars as pl

    schema: dict[str, Any] = dict.fromkeys(_TEXT, pl.String) | {"time": pl.Datetime("us")}
    schema |= dict.fromkeys((*_NUMBERS, *_TRENDS), pl.Float64) | dict.fromkeys(("labelled", "borrowed"), pl.Boolean)
    plain, schema = attrgetter(*schema), schema | {"findings": pl.String}

    def blocks() -> Iterator[list[tuple[Any, ...]]]:
        yield []
        for knowledge in (own for owner in chosen_machines(db, machine) for own in knowledge_of(db, owner)):
            in_order = recordings.in_order(db, knowledge.point.id)
            while rows := list(islice(in_order, _BLOCK)):
                knowledge.measured.clear()
                knowledge.current(knowledge.teachers)
                knowledge.load_measures(rows)
                verdicts = (verdict_of(knowledge, row) for row in rows)
                yield [(*plain(own), "; ".join(finding.fault for finding in own.findings) or None) for own in verdicts]

    return pl.concat(pl.DataFrame(block, schema=schema, orient="row") for block in blocks())


def decision_table(db: Database, machine: str | None) -> "pl.DataFrame":
    import polars as pl

    schema: dict[str, Any] = {"id": pl.Int64, "time": pl.Datetime("us")}
    schema |= dict.fromkeys(("verb", "machine", "summary"), pl.String) | {"undone": pl.Boolean}
    return pl.DataFrame([asdict(own) for own in history.log(db, machine)], schema=schema)


def check_target(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise UsageError(f"{path}: a table's name must end in .csv or .parquet")


def write_table(table: "pl.DataFrame", path: Path) -> None:
    """In a CSV, text that a spreadsheet would take for a formula gets a leading apostrophe."""
    import polars as pl

    with replacing(path) as stream:
        if path.suffix.lower() == ".parquet":
            table.write_parquet(buffer := io.BytesIO())  # Polars would hide why a write failed
            stream.write(buffer.getbuffer())
            return
        table = table.with_columns(pl.col(pl.String).str.replace(r"^([\s]*[=+\-@]|[\t\r])", "'$1"))
        table = table.rename(lambda name: f"'{name}" if name.lstrip().startswith(tuple("=+-@")) else name)
        table.write_csv(stream, include_bom=True, datetime_format="%Y-%m-%dT%H:%M:%S%.f")
