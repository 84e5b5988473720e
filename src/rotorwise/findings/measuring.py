"""The first stage of findings: from spectra to the evidence that is kept."""

from rotorwise.dsp.spectra import Spectra
from rotorwise.findings.bearings import bearing_signs
from rotorwise.findings.evidence import Evidence
from rotorwise.findings.probes import FIRST_BY_CHANNEL, TOOTH_KINDS, Kind, probes_of
from rotorwise.findings.teeth import tooth_signs
from rotorwise.findings.tones import tone_signs
from rotorwise.findings.velocity import scaling
from rotorwise.machine import Machine


def measure(spectra: Spectra, machine: Machine) -> Evidence:
    """Read every probe of the machine that this recording can show."""
    probes = probes_of(machine)
    signs = [
        *bearing_signs(spectra, machine, [probe for probe in probes if probe.kind <= Kind.SERIES]),
        *tooth_signs(spectra, machine, [probe for probe in probes if probe.kind in TOOTH_KINDS]),
        *tone_signs(spectra, machine, [probe for probe in probes if probe.kind >= FIRST_BY_CHANNEL]),
    ]
    names = tuple(channel.name for channel in spectra.channels)
    return Evidence.of(spectra.speed, names, tuple(scaling(channel.unit)[2] for channel in spectra.channels), signs)
