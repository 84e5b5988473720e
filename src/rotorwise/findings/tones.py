"""Tones of the spectrum itself: at a shaft's harmonics, named orders, twice line frequency and around a mesh.

Clarity is a tone's height over the floor. Level is its RMS velocity in dB re 1 mm/s, or for sidebands their size
against the mesh line.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.dsp.compiled import kernel
from rotorwise.dsp.envelope import USABLE_SHARE
from rotorwise.dsp.lines import HUM_DRIFT, NEAR_BINS, line_near, scale_hum
from rotorwise.dsp.spectra import Spectra
from rotorwise.dsp.speed import SEARCH
from rotorwise.findings.evidence import ABSENT, Sign
from rotorwise.findings.probes import Kind, Probe
from rotorwise.findings.velocity import scaling, velocity_rms
from rotorwise.machine import Machine

CLEAR_DB = 12.0
"""Noise alone stands this high over the floor in about one bin in seven thousand."""
ALONE_DB = 20 * math.log10(4.5)
"""With no baseline a tone must alone reach 4.5 mm/s, where ISO 20816-3's zone C begins for most machines."""
DRIFT = {"tacho": 0.001, "signal": 0.003}
"""How far a tone may be from its place, as a share of its frequency."""
SECOND_DB = -6.0
"""Misalignment: the second harmonic is at least half the first."""
SHARE_DB = -7.0
"""A fault of a shaft or motor makes at least a fifth of the velocity's power; smaller tones come and go."""
LOOSE_ORDERS = (4, 5, 6, 7, 8, 9, 10, 0.5, 1.5, 2.5, 3.5)
"""Those that neither imbalance nor misalignment gives."""
LOOSE_LINES = 4
LOOSE_DB = -6.0
"""They are small beside the first three harmonics, so they count this much sooner."""
SIDEBAND_DB = -12.0
"""Each first sideband at a quarter of the mesh line, which is a modulation 50% deep."""
UNEVEN_DB, DEEPEST_DB = 4.0, -4.0
"""A modulation's two sidebands are of like size, and at most about half their carrier."""
PURE_DB = 10.0
"""Runout modulates as one sine. Unless the first sidebands lead the next by this much, something else does."""
FEWEST_BINS = 3.0
"""Lines closer than this, to each other or to 0 Hz, share a main lobe."""
LOW_ORDER_KINDS = (Kind.IMBALANCE, Kind.MISALIGNMENT)
"""Read at a nominal speed too. A smooth machine has no comb to refine its speed by, yet needs their baseline."""


class Tone(NamedTuple):
    height: float
    """dB over the floor."""
    hz: float
    level: float
    """dB re 1 mm/s RMS."""


def tone_signs(spectra: Spectra, machine: Machine, probes: Sequence[Probe]) -> list[Sign]:
    """Each probe's sign in each channel."""
    speed = spectra.speed
    turn = speed.hz if speed.hz and speed.measured else 0.0
    likely = turn or _likely_turn(spectra, machine)
    wanted = {
        probe: frequencies
        for probe in probes
        if (frequencies := _frequencies(probe, likely if probe.kind in LOW_ORDER_KINDS else turn))
        and (probe.spacing * turn or frequencies[0]) >= FEWEST_BINS * spectra.resolution
    }
    if not wanted:
        return []
    places = np.array([hz for frequencies in wanted.values() for hz in frequencies]) / spectra.resolution
    drift = DRIFT.get(speed.source, HUM_DRIFT)
    signs = []
    for row, channel in enumerate(spectra.channels):
        derivative, size, known = scaling(channel.unit)
        top = int(USABLE_SHARE * spectra.rate / spectra.resolution)
        read = _read(
            spectra.lines[row, :top], spectra.tracked[row], places, drift, spectra.resolution, derivative, size
        )
        overall = 20 * math.log10(velocity_rms(spectra, row) + 1e-15)
        tones = map(Tone._make, read.tolist())
        for probe, frequencies in wanted.items():
            own = [next(tones) for _ in frequencies]
            sign = _sign(probe, row, own, channel.direction == "axial", overall)
            if probe.kind == Kind.ELECTRICAL and _is_harmonic(sign.hz, turn, 1.5 * spectra.resolution):
                sign = sign._replace(clarity=ABSENT, alone=ABSENT)
            if not known and probe.kind != Kind.ECCENTRICITY:
                sign = sign._replace(alone=ABSENT)
            signs.append(sign)
    return signs


def _likely_turn(spectra: Spectra, machine: Machine) -> float:
    """With only a nominal speed: the one near it that has the highest line, other than hum, once or twice a turn."""
    if not (spectra.speed.hz and spectra.channels):
        return 0.0
    nominal = spectra.speed.hz / spectra.resolution
    lines = spectra.lines[:, : int(3 * nominal) + 4].max(axis=0, keepdims=True)
    scale_hum(lines, spectra.resolution, machine, 0.0)
    peaks = [(*line_near(lines[0], number * nominal, SEARCH * number * nominal), number) for number in (1, 2)]
    _, place, number = max(peaks)
    return place / number * spectra.resolution


def _is_harmonic(hz: float, turn: float, within: float) -> bool:
    return turn > 0 and abs(math.remainder(hz, turn)) < within


def _frequencies(probe: Probe, turn: float) -> list[float]:
    """Where a probe reads, its own first line first."""
    if probe.kind == Kind.ELECTRICAL:
        return [probe.order]
    if probe.kind == Kind.ECCENTRICITY:
        orders = [probe.order + side * probe.spacing for side in (0, -1, 1, -2, 2, -3, 3)]
    else:
        multiples = {Kind.LOOSENESS: (1, *LOOSE_ORDERS), Kind.NAMED_ORDER: (1, 2)}.get(probe.kind, (1, 2, 3))
        orders = [probe.order * multiple for multiple in multiples]
    return [order * turn for order in orders] if turn else []


def _total(tones: Sequence[Tone]) -> float:
    return 10 * math.log10(sum(10 ** (tone.level / 10) for tone in tones))


def _sign(probe: Probe, row: int, tones: list[Tone], axial: bool, overall: float) -> Sign:
    """`shape` is how far the pattern of the tones is on the right side of what the fault needs, in dB."""
    first = tones[0]
    height, level, shape, head_start = first.height, first.level, math.inf, 0.0
    if probe.kind == Kind.IMBALANCE:
        shape = ABSENT if axial else first.level + SECOND_DB - _total(tones[1:])
    elif probe.kind == Kind.MISALIGNMENT:
        height, level, shape = tones[1].height, tones[1].level, tones[1].level - first.level - SECOND_DB
    elif probe.kind == Kind.LOOSENESS:
        tones = [first, *sorted(tones[1:], reverse=True)]
        # The strongest is left out: it may be a vane pass, hum or another shaft's.
        height, level = tones[LOOSE_LINES].height, _total(sorted(tones[1:], key=lambda tone: tone.level)[:-1])
        head_start = LOOSE_DB
    elif probe.kind == Kind.GEAR_WEAR:
        height, level, head_start = (
            min(tones[1].height, tones[2].height),
            sum(tone.level for tone in tones) / len(tones),
            -ABSENT,
        )
    elif probe.kind == Kind.ECCENTRICITY:
        pair = min(tones[1].level, tones[2].level)
        height, level = min(tones[1].height, tones[2].height), pair - first.level
        purity = pair - max(tone.level for tone in tones[3:]) - PURE_DB
        shape = min(purity, UNEVEN_DB - abs(tones[1].level - tones[2].level), DEEPEST_DB - level)
        head_start = SIDEBAND_DB - ALONE_DB
    share = level - head_start - overall - SHARE_DB if probe.kind >= Kind.IMBALANCE else math.inf
    clarity = min(height - CLEAR_DB, shape, share)
    alone = level - ALONE_DB - head_start if clarity >= 0 else clarity
    return Sign(probe, row, first.hz, clarity, alone, level, [tone.height for tone in tones])


@kernel
def _read(
    lines: Floats, density: Floats, places: Floats, drift: float, resolution: float, derivative: int, size: float
) -> Floats:
    """The fields of a `Tone` at each place. A Hann main lobe's three highest bins hold 98% of its power."""
    tones = np.zeros((len(places), 3))
    for index in range(len(places)):
        height, place = line_near(lines, places[index], NEAR_BINS + min(drift * places[index], 1.0))
        tones[index, 0], tones[index, 1], tones[index, 2] = height, place * resolution, ABSENT
        centre = int(place + 0.5)
        if 2 <= centre < len(lines) - 1:
            power = (density[centre - 1] + density[centre] + density[centre + 1]) * resolution
            gain = 1000 * size * (2 * np.pi * place * resolution) ** (1.0 - derivative)
            tones[index, 2] = max(10 * np.log10(power * gain**2 + 1e-30), ABSENT)
    return tones
