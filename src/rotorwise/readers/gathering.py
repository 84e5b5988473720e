"""Any mix of signal files, folders and manifests, as the recordings to read."""

import csv
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING

from rotorwise.readers import files
from rotorwise.recording import Source

if TYPE_CHECKING:
    from rotorwise.machine import Machine


@dataclass(frozen=True, slots=True)
class Problem:
    """An input, or a row of a manifest, that gives no recording."""

    file: str
    reason: str
    """A whole message, which names the file."""


@dataclass(slots=True)
class Gathered:
    """What `gather` found. A Source whose file is missing or damaged is among `sources`, and fails in `load`."""

    sources: list[Source] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    machine_files: list[str] = field(default_factory=list)
    """Each machine.toml met in a folder. None is applied to a Source."""


def gather(
    inputs: Iterable[str | os.PathLike[str]],
    defaults: Source | None = None,
    *,
    label_from_folder: bool = False,
    time_from_name: bool | str = False,
    span: float | None = None,
    machine: "Machine | None" = None,
) -> Gathered:
    """`defaults` holds the options, as `Source("", rate=...)`."""
    found, defaults = Gathered(), defaults or Source("")
    for file in map(os.fspath, inputs):
        if files.is_folder(file):
            below = sorted(files.files_under(file))
            found.sources += [replace(defaults, file=f) for f in below if files.suffix(f) in (".wav", ".flac")]
        elif files.suffix(file) == ".csv":
            with files.open_binary(file) as stream:
                for row in csv.DictReader(stream.read().decode("utf-8-sig").splitlines()):
                    said: dict = {k: row[k] for k in ("label", "machine", "point") if row.get(k)}
                    said |= {k: float(row[k]) for k in ("rpm", "load", "rate", "start", "end") if row.get(k)}
                    said |= {k: datetime.fromisoformat(row[k]) for k in ("time",) if row.get(k)}
                    found.sources.append(replace(defaults, file=files.beside(file, row["file"]), **said))
        else:
            found.sources.append(replace(defaults, file=file))
    return found
