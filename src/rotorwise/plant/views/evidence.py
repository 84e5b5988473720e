"""The contents of a pattern's page and of a recording's."""

from dataclasses import dataclass

from rotorwise.plant.deciding import find_pattern
from rotorwise.plant.explaining import explain, members_of, reference_for
from rotorwise.plant.knowledge import Knowledge
from rotorwise.plant.naming import find_recording
from rotorwise.plant.results import Pattern
from rotorwise.plant.views.groups import Entry, Group, entries
from rotorwise.plant.views.machine import is_calibrated, pattern_group
from rotorwise.plant.views.signals import Signals, signals_of
from rotorwise.store import patterns, recordings
from rotorwise.store.database import Database


@dataclass(frozen=True)
class PatternView:
    machine: int
    pattern: Pattern
    group: Group
    signals: Signals | None
    """Of its most typical recording that still has a waveform."""
    listed: list[Entry]
    conditions: list[str]
    """The machine's."""
    others: list[str]
    """The patterns that it could be merged with."""


@dataclass(frozen=True)
class RecordingView:
    machine: int
    entry: Entry
    pattern: str | None
    """The announced pattern that it is in, named or not."""
    calibrated: bool
    signals: Signals | None
    conditions: list[str]


def pattern_view(db: Database, name: str, *, plots: bool, listed: int, offset: int = 0) -> PatternView:
    knowledge, row = find_pattern(db, name)
    pattern, members, signals = explain(knowledge, row), members_of(knowledge, row), None
    if plots and members:
        nearest, picks = reference_for(knowledge, row, members)[1], [pick[0] for pick in pattern.look_at]
        picked = sorted((own for own in members if f"R{own.id}" in picks), key=lambda own: picks.index(f"R{own.id}"))
        signals = next(filter(None, (signals_of(knowledge, own, nearest) for own in picked)), None)
    others = [*patterns.at_point(db, row.point, "new"), *patterns.at_point(db, row.point, "dismissed")]
    return PatternView(
        machine=knowledge.point.machine.id,
        pattern=pattern,
        group=pattern_group(knowledge, row),
        signals=signals,
        listed=entries(knowledge, list(recordings.members(db, row.id, listed, offset))),
        conditions=_condition_names(knowledge),
        others=[f"P{own.id}" for own in others if own.id != row.id],
    )


def recording_view(db: Database, name: str, *, plots: bool) -> RecordingView:
    knowledge, row = find_recording(db, name)
    entry = entries(knowledge, [row])[0]
    nearest = [own for own in knowledge.teachers if own.teaches == (row.is_of or row.nearest)]
    return RecordingView(
        machine=knowledge.point.machine.id,
        entry=entry,
        pattern=f"P{row.root}" if row.state not in (None, "tentative") and not row.condition else None,
        calibrated=is_calibrated(knowledge),
        signals=signals_of(knowledge, row, nearest) if plots else None,
        conditions=_condition_names(knowledge),
    )


def _condition_names(knowledge: Knowledge) -> list[str]:
    return sorted((own.name for own in knowledge.conditions.values()), key=str.casefold)
