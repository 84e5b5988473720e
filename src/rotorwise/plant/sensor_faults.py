"""Recordings that only what was learned can explain: a changed gain, a far lower rate, or a machine at rest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rotorwise.plant.baselines import LIKE_SPEED
from rotorwise.plant.knowledge import Knowledge
from rotorwise.plant.methods import NARROWEST_SHARE, SignatureMethod, classes, grouped
from rotorwise.store import recordings
from rotorwise.store.recordings import Row

LEAST_GAIN_DB = 3.0  # range settings and units differ by a factor of 2 or more; load alone can give less than this
AT_REST_RATIO = 10.0  # 20 dB under the quietest that the machine has ever run
GAIN = "the sensor's gain, unit or mounting may have changed"
_IN_DECIBELS = ("floor", "tone", "line")


def wide_enough(knowledge: Knowledge, rows: Sequence[Row]) -> list[Row]:
    """The others are marked unusable."""
    method = SignatureMethod(knowledge)
    learned = min(map(method.reach, knowledge.teachers))
    for row in knowledge.current(rows):
        if (reach := method.reach(row)) < NARROWEST_SHARE * learned:
            reason = f"its sample rate is too low: it shows {reach:.0f} of the {learned:.0f} Hz that were learned"
            _set_aside(knowledge, row, f"{reason}. Check --rate, or give it a --point of its own")
    return [row for row in rows if row.usable]


def _set_aside(knowledge: Knowledge, row: Row, reason: str) -> None:
    cleared = dict.fromkeys(("condition", "pattern", "nearest", "confidence", "novelty", "rise", "severe"))
    recordings.change(knowledge.db, row, usable=False, reason=reason, **cleared)


def name_sensor_faults(knowledge: Knowledge, unknown: Sequence[Row]) -> None:
    unknown = knowledge.current(unknown)
    for alike in grouped(unknown, [knowledge.measured[row.hash].vector.layout for row in unknown]):
        _changed_gains(knowledge, alike)
    teachers = knowledge.teachers
    quietest = np.min([knowledge.measured[row.hash].levels[:, 1] for row in teachers], axis=0)
    slowest = min(knowledge.speed_of(row) or 0 for row in teachers)
    for row in unknown:
        levels, speed = knowledge.measured[row.hash].levels[:, 1], knowledge.speed_of(row) or slowest
        turning = row.measured_rpm or speed < slowest / 2 or GAIN in (row.reason or "")
        if not turning and (levels * AT_REST_RATIO < quietest).all():
            below = 20 * np.log10((quietest / np.maximum(levels, 1e-30)).min())
            reason = f"the machine is at rest, or its sensors are off: {below:.0f} dB under all that was learned"
            _set_aside(knowledge, row, reason)


def _changed_gains(knowledge: Knowledge, rows: Sequence[Row]) -> None:
    """A recording that is known once each channel's level is put back differs by nothing that a machine can do."""
    method = SignatureMethod(knowledge)
    view = method.view(rows[:1])
    samples, taught = method.samples(rows, view), method.samples(knowledge.teachers, view)
    kinds, owners = np.array([own.kind for own in view.features]), np.array([own.channel for own in view.features])
    floors = np.stack([np.flatnonzero((kinds == "floor") & (owners == own)) for own in np.unique(owners)])
    own, known = samples.values[:, floors], taught.values[:, floors]
    shapes = [(table - table.mean(axis=2, keepdims=True)).reshape(len(table), -1) for table in (own, known)]
    gaps = (shapes[1] ** 2).sum(axis=1) - 2 * shapes[0] @ shapes[1].T
    gaps[np.abs(samples.speed[:, None] - taught.speed) > LIKE_SPEED] = np.inf
    gains = np.median(own - known[gaps.argmin(axis=1)], axis=2)
    gains[np.abs(gains) < LEAST_GAIN_DB] = 0
    suspects = np.flatnonzero(gains.any(axis=1) & np.isfinite(gaps.min(axis=1)))
    restored = samples.values[suspects] - gains[suspects][:, owners] * np.isin(kinds, _IN_DECIBELS)
    judged, order = method.model(view).judge(replace(samples[suspects], values=restored)), classes(knowledge)[0]
    names = [name for name, _ in knowledge.point.channels or ()]
    for place, label in zip(suspects[judged.known], judged.labels[judged.known], strict=True):
        moved = " and ".join(f"{db:+.0f} dB on `{name}`" for name, db in zip(names, gains[place], strict=True) if db)
        reason = f"it is `{knowledge.name_of(order[label])}` but for {moved} at every frequency: {GAIN}"
        recordings.change(knowledge.db, rows[place], reason=reason, nearest=order[label])
