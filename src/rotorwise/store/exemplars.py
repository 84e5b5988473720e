"""The few recordings of each condition and pattern that models are made from, with their waveforms."""

import json
from dataclasses import astuple

import numpy as np

from rotorwise.recording import Channel, Recording
from rotorwise.store import journal, recordings
from rotorwise.store.database import Database
from rotorwise.store.recordings import Row

LONGEST_SAMPLES = 1 << 17  # five seconds at 25.6 kHz
SHORTEST_SECONDS = 1.25  # and never less than a whole frame of the signature
STEPS = 32767


def active(db: Database, point: int) -> list[Row]:
    return list(recordings.select(db, "r.id IN (SELECT id FROM exemplars WHERE point = ? AND active)", point))


def admit(db: Database, row: Row) -> bool:
    """Make a recording an exemplar. Returns whether its waveform is still to be saved."""
    db.run("INSERT OR IGNORE INTO exemplars VALUES (?, ?, 0, 0)", row.id, row.point)
    journal.change(db, "exemplars", row.id, active=1)
    return not has_waveform(db, row)


def has_waveform(db: Database, row: Row) -> bool:
    return bool(db.value("SELECT 1 FROM waveforms WHERE id = ?", row.id))


def retire(db: Database, number: int) -> None:
    """Its waveform goes too, unless an undo could bring it back."""
    journal.change(db, "exemplars", number, active=0)
    if db.decision:
        db.update("exemplars", number, pinned=1)
    db.run("DELETE FROM exemplars WHERE id = ? AND NOT pinned", number)


def clear_unused(db: Database) -> None:
    """After an undo, drop those that no other undo could bring back."""
    db.run("DELETE FROM exemplars WHERE NOT active AND NOT pinned")


def save_waveform(db: Database, number: int, recording: Recording) -> None:
    """The start of the recording, in 16 bits over each channel's own range."""
    samples = np.nan_to_num(recording.samples[:, : max(LONGEST_SAMPLES, round(SHORTEST_SECONDS * recording.rate))])
    low, high = samples.min(axis=1).astype(float), samples.max(axis=1).astype(float)
    offsets, steps = (low + high) / 2, np.where(high > low, (high - low) / (2 * STEPS), 1)
    counts = np.rint((samples - offsets[:, None]) / steps[:, None]).astype("<i2")
    channels = [[*scaling, *astuple(own)] for own, *scaling in zip(recording.channels, offsets, steps, strict=True)]
    db.insert("waveforms", id=number, rate=recording.rate, channels=json.dumps(channels), samples=counts.tobytes())


def waveform(db: Database, row: Row) -> Recording | None:
    found = db.run("SELECT rate, channels, samples FROM waveforms WHERE id = ?", row.id).fetchone()
    if not found:
        return None
    rate, described = found[0], json.loads(found[1])
    offsets, steps = np.array([own[:2] for own in described]).T[:, :, None]
    samples = np.frombuffer(found[2], "<i2").reshape(len(described), -1) * steps + offsets
    return Recording(samples.astype(np.float32), rate, tuple(Channel(*own[2:]) for own in described), row.rpm, row.load)
