"""Damaged teeth: a disturbance at one place in a gear's turn.

An envelope is averaged over the turns of a gear's shaft. A damaged tooth leaves one narrow peak in that profile,
where runout leaves a slow wave. Two envelopes are used: that of the mesh line's sidebands, which a tooth that gives
way modulates, and those of the octave bands, which a broken edge rings. Level is the peak over the envelope's mean.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from rotorwise.arrays import Complexes, Floats
from rotorwise.dsp.compiled import kernel
from rotorwise.dsp.envelope import USABLE_SHARE, envelope_transform
from rotorwise.dsp.spectra import Spectra
from rotorwise.findings.evidence import Sign
from rotorwise.findings.probes import Kind, Probe
from rotorwise.machine import Machine

MOST_HARMONICS = 48
POINTS = 4 * MOST_HARMONICS
"""Of a profile."""
FEWEST_BINS = 4.0
"""With fewer bins than this from one harmonic of a shaft to the next, there are too few turns to average."""
LOBE_BINS = 2.2
"""Half the width of a Hann main lobe, and a little for doubt of the speed."""
SHARED_BINS = 0.01
"""Two shafts' harmonics this close are one line: their speeds are in a whole ratio."""
REPEAT_DB, REPEAT_GROWTH = 6.0, 0.5
"""The shaft's harmonics must stand this far over the floor, and by this share of a peak's dB more: a high peak
that is not there on every turn is a stray blow."""
SKEW_STEPS = 10
"""Skewness is quoted in tenths."""


class Bar(NamedTuple):
    """What a profile must reach. Skewness is 0 for any sine or noise, and grows as one peak stands alone."""

    skewness: float
    lone_skewness: float
    lone_peak: float
    """With no baseline; the peak is over the mean, as a share of it."""


BARS = {Kind.GEAR_TOOTH: Bar(0.75, 0.75, 0.9), Kind.TOOTH_IMPACT: Bar(1.2, 2.5, 4.0)}
"""The sidebands' envelope about doubles at a broken tooth. The octave bands also ring with a healthy gear's rattle
and with a bearing's load zone, so there a peak must be much sharper."""
_DENSITY_TO_AMPLITUDE = math.sqrt(2 * 1.5) / 2
"""From a Hann-windowed density's root to half a line's amplitude, at a resolution of 1 Hz."""


def tooth_signs(spectra: Spectra, machine: Machine, probes: Sequence[Probe]) -> list[Sign]:
    """Each gear's most disturbed profile over all channels and bands, from the recording's middle frame."""
    speed, framing = spectra.speed, spectra.framing
    if not (probes and speed.hz and speed.measured and spectra.envelope_transforms.size):
        return []
    turn = speed.hz / spectra.resolution
    shafts, meshes = np.array(machine.shaft_orders) * turn, np.array(machine.mesh_orders) * turn
    gain = _DENSITY_TO_AMPLITUDE * math.sqrt(framing.rate / framing.length)
    signs = []
    for probe in probes:
        step, mesh = probe.spacing * turn, probe.order * turn
        count = min(round(mesh / step) // 2, MOST_HARMONICS)
        if step < FEWEST_BINS:
            continue
        if probe.kind == Kind.TOOTH_IMPACT:
            envelopes = spectra.envelope_transforms.reshape(-1, spectra.envelope_transforms.shape[2])
        elif 1.5 * mesh * spectra.resolution <= USABLE_SHARE * spectra.rate:
            band = _residual(spectra.transform, mesh, step, shafts, meshes)
            envelopes = envelope_transform(band, band.shape[1] // 2 + 4, framing)
        else:
            continue
        harmonics, heights = _harmonics(envelopes, step, count, shafts, np.pi * framing.length / framing.size)
        shapes = _shapes(fft.irfft(harmonics, POINTS, norm="forward")).tolist()
        rows = len(envelopes) // len(spectra.channels)
        readings = [
            _sign(probe, divmod(row, rows), step * spectra.resolution, gain * peak, skewness, height, count)
            for row, ((peak, skewness), height) in enumerate(zip(shapes, heights.tolist(), strict=True))
        ]
        signs.append(max(readings, key=lambda sign: (sign.alone >= 0, sign.clarity >= 0, sign.level)))
    return signs


def _sign(
    probe: Probe, place: tuple[int, int], hz: float, peak: float, skewness: float, height: float, count: int
) -> Sign:
    bar, level, skew = BARS[probe.kind], 20 * math.log10(max(peak, 1e-4)), max(skewness, 0.01)
    clarity = min(height - REPEAT_DB - REPEAT_GROWTH * max(level, 0), 20 * math.log10(skew / bar.skewness))
    sharp = min(clarity, 20 * math.log10(skew / bar.lone_skewness))
    alone = level - 20 * math.log10(bar.lone_peak) if sharp >= 0 else sharp
    return Sign(probe, place[0], hz, clarity, alone, level, (height, SKEW_STEPS * skewness, count), place[1])


@kernel
def _shapes(profiles: Floats) -> Floats:
    """The peak and the skewness of each row, whose mean is zero."""
    shapes = np.zeros((len(profiles), 2))
    for row in range(len(profiles)):
        peak, squares, cubes = 0.0, 1e-30, 0.0
        for value in profiles[row]:
            peak, squares, cubes = max(peak, value), squares + value * value, cubes + value * value * value
        shapes[row, 0], shapes[row, 1] = peak, cubes * np.sqrt(POINTS / squares) / squares
    return shapes


@kernel
def _is_near(place: float, step: float, within: float) -> bool:
    return abs(place - step * np.rint(place / step)) < within


@kernel
def _residual(transform: Complexes, mesh: float, step: float, shafts: Floats, meshes: Floats) -> Complexes:
    """The band from half to one and a half times `mesh`, without any mesh's lines or the other shafts'.

    This shaft's own lines stay, except those it shares with a faster shaft, which are taken as that one's.
    """
    first = int(mesh / 2)
    band = transform[:, first : int(1.5 * mesh)].copy()
    for index in range(band.shape[1]):
        place, foreign = float(first + index), False
        for other in meshes:
            foreign |= _is_near(place, other, LOBE_BINS)
        for other in shafts:
            if other != step and other >= FEWEST_BINS and _is_near(place, other, LOBE_BINS):
                shared = other > step and _is_near(other * np.rint(place / other), step, SHARED_BINS)
                foreign |= shared or not _is_near(place, step, LOBE_BINS)
        if foreign:
            for row in range(len(band)):
                band[row, index] = 0
    return band


@kernel
def _harmonics(envelopes: Complexes, step: float, count: int, shafts: Floats, delay: float) -> tuple[Complexes, Floats]:
    """Each row's first `count` harmonics of a shaft, and their mean dB over the bins half-way between them.

    The nearest bin's phase is off by `delay` radians for each bin it misses by. Harmonics that a faster shaft
    shares are left out.
    """
    harmonics, heights = np.zeros((len(envelopes), MOST_HARMONICS + 1), np.complex64), np.zeros(len(envelopes))
    used = 0
    for number in range(1, count + 1):
        place, shared = number * step, False
        for other in shafts:
            shared |= other > step and _is_near(place, other, SHARED_BINS)
        index, between = int(place + 0.5), int(place - step / 2 + 0.5)
        if shared or index >= envelopes.shape[1]:
            continue
        used += 1
        turn = complex(np.cos(delay * (index - place)), np.sin(delay * (index - place)))
        for row in range(len(envelopes)):
            harmonics[row, number] = envelopes[row, index] * turn
            heights[row] += np.log10((abs(envelopes[row, index]) + 1e-20) / (abs(envelopes[row, between]) + 1e-20))
    for row in range(len(heights)):
        heights[row] *= 20 / max(used, 1)
    return harmonics, heights
