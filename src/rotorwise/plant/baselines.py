"""A recording against the machine's healthy recordings at a like speed: its findings and its severity."""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from rotorwise.findings.baseline import Baseline
from rotorwise.findings.rules import Finding, find
from rotorwise.findings.severity import RISING, Levels, judge, typical_levels
from rotorwise.plant.knowledge import Knowledge
from rotorwise.plant.methods import grouped
from rotorwise.store import recordings
from rotorwise.store.recordings import Row

LIKE_SPEED = 0.03  # in log rpm: levels move by under 1 dB over this
FINDINGS_REACH = 0.25  # in log rpm: further off, a line may have crossed a resonance, and its old level says nothing
SPEED_POWER = 3  # the steepest that a healthy level grows with speed: imbalance, as velocity, below a resonance


class _Summary(NamedTuple):
    signs: Baseline
    levels: tuple[Levels, ...]


def at_like_speed(knowledge: Knowledge, row: Row, others: Sequence[Row], *, upwards: bool = False) -> list[Row]:
    """Those of `others` at the nearest speed, and at the same load if there are any.

    `upwards` takes the next speed up where none is alike: a level is then never thought high for its speed alone.
    """
    speed = knowledge.speed_of(row)
    gaps = [(math.log(own / speed), other) for other in others if speed and (own := knowledge.speed_of(other))]
    if gaps:
        faster = [gap for gap, _ in gaps if gap > -LIKE_SPEED] if upwards else []
        nearest = min(faster or [gap for gap, _ in gaps], key=abs)
        others = [other for gap, other in gaps if abs(gap - nearest) < LIKE_SPEED]
    return [other for other in others if other.load == row.load] or list(others)


def healthy_teachers(knowledge: Knowledge) -> list[Row]:
    """Since the last overhaul, once there are any."""
    if "healthy" not in knowledge.derived:
        sound = {number for number in knowledge.conditions if knowledge.is_healthy(number)}
        rows = [row for row in knowledge.teachers if row.teaches in sound] if sound else []
        since = knowledge.point.machine.overhauled_after or 0
        knowledge.derived["healthy"] = [row for row in rows if row.id > since] or rows
    return cast("list[Row]", knowledge.derived["healthy"])


def _baseline(knowledge: Knowledge, row: Row) -> tuple[_Summary, float] | None:
    """The summary, and by how much the recording is faster, in log rpm."""
    derived, context = knowledge.derived, ("baseline", row.rpm, row.load)
    if context not in derived:
        derived[context] = None
        if rows := at_like_speed(knowledge, row, healthy_teachers(knowledge), upwards=True):
            key = ("summary", *(own.id for own in rows))
            if key not in derived:
                derived[key] = _summary(knowledge, rows)
            speed, learned = knowledge.speed_of(row), knowledge.speed_of(rows[0])
            derived[context] = derived[key], math.log(speed / learned) if speed and learned else 0.0
    return cast("tuple[_Summary, float] | None", derived[context])


def _summary(knowledge: Knowledge, rows: Sequence[Row]) -> _Summary:
    """A machine can be healthy in several ways, each a condition or a named pattern. The loudest sets each level."""
    ways = grouped(rows, [(row.teaches, None if row.condition else row.root) for row in rows])
    levels = [typical_levels(np.array([knowledge.measured[row.hash].levels for row in own])) for own in ways]
    signs = Baseline.of([knowledge.measured[row.hash].evidence for row in rows])
    return _Summary(signs, typical_levels(np.max(levels, axis=0, keepdims=True)))


def signs_baseline(knowledge: Knowledge, row: Row) -> Baseline | None:
    found = _baseline(knowledge, row)
    return found[0].signs if found and abs(found[1]) < FINDINGS_REACH else None


def findings_of(knowledge: Knowledge, row: Row) -> tuple[Finding, ...]:
    """The row's measures must have been loaded."""
    own = knowledge.measured.get(row.hash) if row.usable else None
    return tuple(find(own.evidence, knowledge.machine, signs_baseline(knowledge, row))) if own else ()


def rate_severity(knowledge: Knowledge, rows: Sequence[Row]) -> None:
    names = [name for name, _ in knowledge.point.channels or ()]
    for row in rows:
        usual = None
        if found := _baseline(knowledge, row):
            usual = found[0].levels
            if found[1] > LIKE_SPEED:
                room = math.exp(SPEED_POWER * found[1])
                usual = tuple(own._replace(**{name: getattr(own, name) * room for name in RISING}) for own in usual)
        rated = judge(knowledge.measured[row.hash].channel_levels, knowledge.machine, usual, names)
        rise = None if rated.rise is None else round(rated.rise, 1)
        recordings.change(knowledge.db, row, zone=rated.zone, rise=rise, severe=rated.reason)
