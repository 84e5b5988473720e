"""What the verbs return. Times are UTC or the logger's own clock, with no time zone."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from rotorwise.errors import UsageError
from rotorwise.findings.rules import Finding

Status = Literal["known", "new", "inconclusive", "unusable"]
_EPOCH = datetime(1970, 1, 1)


def to_seconds(time: datetime) -> float:
    return (time - _EPOCH).total_seconds()


def to_time(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)


def with_span(file: str, start: float | None, end: float | None) -> str:
    whole = start is None and end is None
    return file if whole else f"{file} [{start or 0:g} to {f'{end:g} s' if end else 'end'}]"


def id_number(prefix: str, text: str | int) -> int:
    """7 from `P7`, `p7` or 7."""
    if not (found := re.fullmatch(rf"{prefix}?([0-9]{{1,18}})", str(text).strip(), re.IGNORECASE)):
        raise UsageError(f"{text!r} is not an id such as {prefix}7")
    return int(found[1])


@dataclass(frozen=True, slots=True)
class Verdict:
    """What became of one recording."""

    file: str
    machine: str | None
    status: Status
    condition: str | None = None
    pattern: str | None = None
    confidence: float | None = None
    """For `known`, the chance that it is that condition; otherwise, that it is not the nearest."""
    id: str | None = None
    point: str | None = None
    start: float | None = None
    end: float | None = None
    findings: tuple[Finding, ...] = ()
    reason: str | None = None
    warnings: tuple[str, ...] = ()
    nearest: str | None = None
    novelty: float | None = None
    """Its distance from the nearest condition, where 1 is the limit of `known`."""
    labelled: bool = False
    """A person gave its condition, to it or to its pattern."""
    borrowed: bool = False
    """The name came from another machine, and nobody has confirmed it."""
    time: datetime | None = None
    rpm: float | None = None
    measured_rpm: float | None = None
    load: float | None = None
    velocity: float | None = None
    """RMS in mm/s on the strongest channel. Where the unit is unknown, the three levels show change only."""
    acceleration: float | None = None
    envelope: float | None = None
    kurtosis: float | None = None
    zone: str | None = None
    rise: float | None = None
    """dB over the healthy baseline at a like speed."""
    severe: str | None = None
    """Why it is severe, if it is."""
    repeat: bool = False
    """It was seen before, and is not counted again."""
    read: bool = True


@dataclass(frozen=True, slots=True)
class Pattern:
    """A group of alike recordings, and why it stands out."""

    id: str
    machine: str
    point: str | None
    state: str
    """`new`, `tentative`, `dismissed` or `named`."""
    condition: str | None
    size: int
    h: float | None
    separation: float | None
    first_seen: datetime | None
    last_seen: datetime | None
    rpm: tuple[float, float] | None
    nearest: str | None
    """The condition it is compared with or, on a machine with none, the pattern."""
    why: str
    differences: tuple[str, ...]
    findings: tuple[Finding, ...]
    """Those that half of its recordings show, each from the recording that shows it best."""
    suggestion: str | None
    growth: float | None
    """dB by which the level of its latest recordings passes that of its first."""
    severe: bool
    look_at: tuple[tuple[str, str, str], ...]
    """Id, file and what is special about it."""
    closed: bool
    """By an overhaul."""


@dataclass(frozen=True, slots=True)
class Decision:
    id: int
    time: datetime
    verb: str
    machine: str
    summary: str
    undone: bool


@dataclass(frozen=True, slots=True)
class Alarm:
    id: str
    machine: str
    point: str | None
    severe: bool
    """Else it is for a known fault."""
    reason: str
    count: int
    since: datetime
    first: str
    last: str


@dataclass(frozen=True, slots=True)
class MachineStatus:
    machine: str
    need: Literal["severe", "fault", "new pattern", "sensor", "none"]
    condition: str | None
    """Of the latest recording, at the point that is worst off."""
    latest: Verdict | None
    alarms: tuple[Alarm, ...]
    patterns: tuple[str, ...]
    """Those that wait for a name."""
    last_seen: datetime | None
    recordings: int


@dataclass(frozen=True, slots=True)
class Condition:
    name: str
    recordings: int
    healthy: bool
    borrowed_from: str | None
    rpm: tuple[float, ...]
    """The speeds it was learned at."""
    loads: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Frequency:
    part: str
    line: str
    order: float
    """Per turn of shaft 1."""
    hz: float | None


@dataclass(frozen=True, slots=True)
class MachineSummary:
    name: str
    method: str
    points: tuple[str, ...]
    recordings: int
    conditions: tuple[Condition, ...]
    rpm: float | None
    """The speed that `frequencies` are for."""
    frequencies: tuple[Frequency, ...]
    description: dict[str, object]
