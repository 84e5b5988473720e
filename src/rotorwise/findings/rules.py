"""The second stage of findings: which signs are faults, and which only echo another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotorwise.findings.baseline import Baseline
from rotorwise.findings.echoes import is_echo
from rotorwise.findings.evidence import Evidence, Sign
from rotorwise.findings.probes import Kind, probes_by_id
from rotorwise.findings.words import describe
from rotorwise.machine import Machine


@dataclass(frozen=True, slots=True)
class Finding:
    """What the physics of one recording suggests."""

    fault: str
    evidence: str
    """In words that an analyst can check against the spectra."""
    part: str
    strength: float
    """dB by which the sign passes what the rule asks for."""
    channel: str
    frequencies: tuple[float, ...]
    """Of the lines, in Hz, for a plot's cursors."""
    band: tuple[float, float] | None = None
    """The band in whose envelope the lines are; None if they are in the spectrum itself."""
    rise: float | None = None
    """dB over the healthy baseline, if there was one."""


class Fault(NamedTuple):
    sign: Sign
    strength: float
    rise: float | None


def find(evidence: Evidence, machine: Machine, baseline: Baseline | Sequence[Evidence] | None = None) -> list[Finding]:
    """The findings, strongest first.

    With a `baseline` of the machine's healthy recordings at a like speed, a sign counts when it is clear and has
    risen. Without one, or at a probe that the baseline never read, it must be a fault on any machine.
    """
    findings = []
    for sign, strength, rise in faults(evidence, machine, baseline):
        words, frequencies, band = describe(sign, evidence)
        words += "" if rise is None else f"; {rise:.0f} dB over the healthy baseline"
        channel = evidence.channels[sign.channel]
        unplaced = sign.probe.kind == Kind.SERIES and not evidence.speed.hz
        fault = "periodic impacts" if unplaced else sign.probe.fault
        findings.append(Finding(fault, words, sign.probe.part, strength, channel, frequencies, band, rise))
    return findings


def faults(evidence: Evidence, machine: Machine, baseline: Baseline | Sequence[Evidence] | None = None) -> list[Fault]:
    """What `find` puts into words: one for each fault of each part."""
    strengths, rises = evidence.column("alone"), np.full(len(evidence.signs), np.nan)
    if baseline:
        summary = baseline if isinstance(baseline, Baseline) else Baseline.of(baseline)
        typical, limit = summary.look_up(evidence.keys)
        levels, clarity = evidence.column("level"), evidence.column("clarity")
        change = np.where(clarity >= 0, levels - limit, clarity)
        strengths, rises = np.where(np.isnan(limit), strengths, change), levels - typical
    passed = (strengths >= 0).nonzero()[0].tolist()
    if not passed:
        return []
    probes = probes_by_id(machine)
    candidates = [
        Fault(sign, round(float(strengths[row]), 1), None if math.isnan(rises[row]) else round(float(rises[row]), 1))
        for row in sorted(passed, key=lambda row: -strengths[row])
        if (sign := evidence.sign(row, probes))
    ]
    kept: dict[tuple[str, str], Fault] = {}
    signs = sorted((fault.sign for fault in candidates), key=lambda sign: (-sign.clarity, -sign.probe.spacing))
    for fault in candidates:
        if not is_echo(fault.sign, signs):
            kept.setdefault((fault.sign.probe.fault, fault.sign.probe.part), fault)
    return list(kept.values())
