"""A recording's spectra beside those it is best compared with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from rotorwise.dsp.spectra import Spectra, analyse
from rotorwise.findings.rules import Finding
from rotorwise.machine import Machine
from rotorwise.plant.baselines import at_like_speed, findings_of, healthy_teachers
from rotorwise.plant.knowledge import Knowledge
from rotorwise.plant.views.groups import Group, group_of
from rotorwise.recording import Recording
from rotorwise.store.recordings import Row

LEAST_SAMPLES = 64  # fewer have no spectrum worth drawing


@dataclass(frozen=True)
class Signal:
    name: str
    """The recording's id, or its file where it has none."""
    group: Group
    recording: Recording
    spectra: Spectra


@dataclass(frozen=True)
class Signals:
    machine: Machine
    own: Signal
    references: tuple[Signal, ...]
    """The nearest condition's and then, if that is a fault, the healthy one's."""
    findings: tuple[Finding, ...]


def signal_of(knowledge: Knowledge, row: Row) -> Signal | None:
    """None once its waveform is neither in the store nor in its file."""
    recording = knowledge.waveform(row)
    if not recording or not recording.vibration_rows or recording.samples.shape[1] < LEAST_SAMPLES:
        return None
    recording = replace(recording, rpm=row.rpm)
    return Signal(f"R{row.id}", group_of(knowledge, row), recording, analyse(recording, knowledge.machine))


def signals_of(knowledge: Knowledge, row: Row, nearest: Sequence[Row]) -> Signals | None:
    """`nearest` are the exemplars of what it is most like. The row's measures must have been loaded."""
    if not (own := signal_of(knowledge, row)):
        return None
    references: dict[Group, Signal] = {}
    for candidates in (nearest, healthy_teachers(knowledge)) if row.usable else ():
        alike = at_like_speed(knowledge, row, [other for other in candidates if other.id != row.id])
        usual = _usual(alike) if alike else None
        if usual and group_of(knowledge, usual) not in references and (found := signal_of(knowledge, usual)):
            references[found.group] = found
    comparable = [other for other in references.values() if len(other.spectra.channels) == len(own.spectra.channels)]
    return Signals(knowledge.machine, own, tuple(comparable), findings_of(knowledge, row))


def warm_up() -> None:
    """Load the compiled kernels, which takes longer than any page."""
    noise = np.random.default_rng(0).normal(size=8192)
    analyse(Recording.of(noise, 8192, rpm=1500), Machine(name="none"))


def _usual(rows: Sequence[Row]) -> Row:
    level = median(row.acceleration or 0 for row in rows)
    return min(rows, key=lambda row: abs((row.acceleration or 0) - level))
