"""Tones of the spectrum itself: at a shaft's harmonics, named orders, twice line frequency and around a mesh.

Clarity is a tone's height over the floor. Level is its RMS velocity in dB re 1 mm/s, or for sidebands their size
against the mesh line.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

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


def tone_signs(spectra: Spectra, machine: Machine, probes: Sequence[Probe]) -> list[Sign]:
    """Each probe's sign in each channel."""
    speed = spectra.speed
    turn = speed.hz if speed.hz and speed.measured else 0.0
    likely = turn or _likely_turn(spectra, machine)
    wanted = [
        (probe, unit, orders)
        for probe in probes
        if (unit := 1.0 if probe.kind is Kind.ELECTRICAL else likely if probe.kind in LOW_ORDER_KINDS else turn)
        and (orders := _orders(probe))
        and (probe.spacing * turn or orders[0] * unit) >= FEWEST_BINS * spectra.resolution
    ]
    if not wanted:
        return []
    places = np.array([order * unit for _, unit, orders in wanted for order in orders]) / spectra.resolution
    drift = DRIFT.get(speed.source, HUM_DRIFT)
    signs = []
    for row, channel in enumerate(spectra.channels):
        derivative, size, known = scaling(channel.unit)
        top = int(USABLE_SHARE * spectra.rate / spectra.resolution)
        read = _read(
            spectra.lines[row, :top], spectra.tracked[row], places, drift, spectra.resolution, derivative, size
        )
        overall = 20 * math.log10(velocity_rms(spectra, row) + 1e-15)
        (heights, frequencies, levels), end = read.tolist(), 0
        for probe, _, orders in wanted:
            start, end = end, end + len(orders)
            judged = _judge(probe.kind, heights[start:end], levels[start:end], channel.direction == "axial", overall)
            sign = Sign(probe, row, frequencies[start], *judged)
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


@lru_cache(maxsize=4096)
def _orders(probe: Probe) -> list[float]:
    """Where a probe reads, its own first line first."""
    if probe.kind == Kind.ECCENTRICITY:
        return [probe.order + side * probe.spacing for side in (0, -1, 1, -2, 2, -3, 3)]
    multiples = {Kind.LOOSENESS: (1, *LOOSE_ORDERS), Kind.NAMED_ORDER: (1, 2), Kind.ELECTRICAL: (1,)}
    return [probe.order * multiple for multiple in multiples.get(probe.kind, (1, 2, 3))]


def _total(levels: list[float]) -> float:
    return 10 * math.log10(sum([10 ** (level / 10) for level in levels]))


def _judge(
    kind: Kind, heights: list[float], levels: list[float], axial: bool, overall: float
) -> tuple[float, float, float, list[float]]:
    """A sign's clarity, alone, level and quoted, from its tones.

    `shape` is how far the pattern of the tones is on the right side of what the fault needs, in dB.
    """
    height, level, shape, head_start = heights[0], levels[0], math.inf, 0.0
    if kind == Kind.IMBALANCE:
        shape = ABSENT if axial else level + SECOND_DB - _total(levels[1:])
    elif kind == Kind.MISALIGNMENT:
        height, level, shape = heights[1], levels[1], levels[1] - levels[0] - SECOND_DB
    elif kind == Kind.LOOSENESS:
        heights = [heights[0], *sorted(heights[1:], reverse=True)]
        # The strongest is left out: it may be a vane pass, hum or another shaft's.
        height, level, head_start = heights[LOOSE_LINES], _total(sorted(levels[1:])[:-1]), LOOSE_DB
    elif kind == Kind.GEAR_WEAR:
        height, level, head_start = min(heights[1:]), sum(levels) / len(levels), -ABSENT
    elif kind == Kind.ECCENTRICITY:
        pair = min(levels[1:3])
        height, level, head_start = min(heights[1:3]), pair - levels[0], SIDEBAND_DB - ALONE_DB
        shape = min(pair - max(levels[3:]) - PURE_DB, UNEVEN_DB - abs(levels[1] - levels[2]), DEEPEST_DB - level)
    share = level - head_start - overall - SHARE_DB if kind >= Kind.IMBALANCE else math.inf
    clarity = min(height - CLEAR_DB, shape, share)
    return clarity, level - ALONE_DB - head_start if clarity >= 0 else clarity, level, heights


@kernel
def _read(
    lines: Floats, density: Floats, places: Floats, drift: float, resolution: float, derivative: int, size: float
) -> Floats:
    """Rows of height, Hz and level at each place. A Hann main lobe's three highest bins hold 98% of its power."""
    tones = np.zeros((3, len(places)))
    for index in range(len(places)):
        height, place = line_near(lines, places[index], NEAR_BINS + min(drift * places[index], 1.0))
        tones[0, index], tones[1, index], tones[2, index] = height, place * resolution, ABSENT
        centre = int(place + 0.5)
        if 2 <= centre < len(lines) - 1:
            power = (density[centre - 1] + density[centre] + density[centre + 1]) * resolution
            gain = 1000 * size * (2 * np.pi * place * resolution) ** (1.0 - derivative)
            tones[2, index] = max(10 * np.log10(power * gain**2 + 1e-30), ABSENT)
    return tones
