"""Harmonic series in the envelope spectra that are in step with no shaft: the marks of a rolling bearing.

Clarity is the series' height over the floor, and level the depth of modulation at its lines.
"""

import math
from collections.abc import Sequence

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.dsp.compiled import kernel
from rotorwise.dsp.lines import NEAR_BINS, line_near, scale_hum, scale_lines
from rotorwise.dsp.spectra import Spectra
from rotorwise.findings.evidence import ABSENT, Sign
from rotorwise.findings.probes import Kind, Probe
from rotorwise.machine import Machine

HARMONICS = 3
SLIP = {"tacho": 0.02, "signal": 0.025, "nominal": 0.085}
"""How far a series may be from its order: rolling elements slip by up to 2%, and the rest is doubt of the speed."""
SPEED_DRIFT = {"tacho": 2e-4, "signal": 6e-4}
"""How well the places of shaft harmonics are known, as a share of their frequency."""
LINE_SPREAD = 0.0015
"""Random slip widens a line by about this share of its frequency."""
LONE_LINE_DB = 3.0
"""A series is at most this much higher than its first line or its second highest, so one line never makes one."""
CLEAR_DB = 10.5
"""Noise alone makes a series this high in about one search in a thousand."""
ALONE_DB = 14.0
"""Sound bearings have faint series of their own, from waviness and the passing of the elements."""
ALONE_LEVEL_DB = -21.0
"""In a long recording those stand high too, so with no baseline a series must also modulate its band by 9% RMS."""
MORE_DB = {Kind.SERIES: 5.0, Kind.CAGE: 6.0}
"""What a series needs more when it is sought at every frequency, or at the cage's, which sound bearings show too."""
GEARED_DB = 2.0
"""What a series needs more among gears, whose shafts' sums and differences fill the envelope spectrum."""
SIDEBAND_DB, SIDEBAND_DROP_DB = 10.5, 16.0
"""A sideband stands this high, and at most this far under its line: a load zone modulates deeply."""
SIDEBANDS_MISSING_DB = 3.0
"""What an inner-race or ball series loses when it has none."""
SERIES_ORDERS = (1.5, 25.0)
"""Where bearings of 5 to 45 elements have their series."""
SERIES_HZ = (62.0, 750.0)
"""With no speed: above that of any shaft driven straight from the mains."""
SUBHARMONICS, SUBHARMONIC_DB = 6, 8.0
"""A line this close in height, at a half to a sixth of the frequency, shows the series to be its harmonics."""
FEWEST_BINS = 6.0
"""A series whose lines are closer than this is not resolved."""


def bearing_signs(spectra: Spectra, machine: Machine, probes: Sequence[Probe]) -> list[Sign]:
    """The best series near each probe's order, over all channels and bands."""
    speed, bands = spectra.speed, len(spectra.bands)
    if not spectra.envelope_lines.size:
        return []
    turn = (speed.hz or 0) / spectra.resolution
    probes = [probe for probe in probes if turn or (probe.kind == Kind.SERIES and not machine.gears)]
    if not probes:
        return []
    slip = SLIP.get(speed.source, 0)
    anywhere = np.multiply(SERIES_ORDERS, turn) if turn else np.divide(SERIES_HZ, spectra.resolution)
    ranges = np.array(
        [
            (probe.order * turn * (1 - slip), probe.order * turn * (1 + slip), probe.spacing * turn)
            if probe.order
            else (*anywhere, turn)
            for probe in probes
        ]
    )
    lines = _unexplained(spectra, machine, int(ranges.max() * HARMONICS) + 4)
    found = _best_series(lines, spectra.envelopes.reshape(len(lines), -1), ranges)
    signs = []
    for probe, (height, row, place, power, *quoted) in zip(probes, found.tolist(), strict=True):
        if probe.spacing and not has_sidebands(quoted):
            height -= SIDEBANDS_MISSING_DB
        more = MORE_DB.get(probe.kind, 0)
        height -= more + GEARED_DB * bool(machine.gears)
        if probe.kind == Kind.SERIES and height >= CLEAR_DB and not _stands_apart(spectra, int(row), place, quoted[0]):
            height = 0
        level = 10 * math.log10(power * spectra.resolution) if power else ABSENT
        channel, band = divmod(int(row), bands)
        hz = place * spectra.resolution
        depth = level - more - ALONE_LEVEL_DB
        alone = height - ALONE_DB if depth >= 0 else min(height - ALONE_DB, depth)
        signs.append(Sign(probe, channel, hz, height - CLEAR_DB, alone, level, quoted, band))
    return signs


def has_sidebands(quoted: Sequence[float]) -> bool:
    """From the heights of a series' harmonics, followed by those of its two first sidebands."""
    return max(quoted[HARMONICS:]) >= max(SIDEBAND_DB, quoted[0] - SIDEBAND_DROP_DB)


def _stands_apart(spectra: Spectra, row: int, place: float, height: float) -> bool:
    """Whether a series is more than a part of some slower series, such as that of a shaft nobody described."""
    lines = spectra.envelope_lines[divmod(row, len(spectra.bands))]
    slower = max(line_near(lines, place / number, NEAR_BINS)[0] for number in range(2, SUBHARMONICS + 1))
    return slower < max(height - SUBHARMONIC_DB, CLEAR_DB)


def _unexplained(spectra: Spectra, machine: Machine, bins: int) -> Floats:
    """The envelope lines without hum and shaft harmonics, shape (channels × bands, at most `bins`)."""
    lines = spectra.envelope_lines.reshape(-1, spectra.envelope_lines.shape[2])[:, :bins].copy()
    # Magnetic forces and rectifiers pulse twice a cycle.
    scale_hum(lines, spectra.resolution, machine, 0.0, multiple=2)
    speed = spectra.speed
    if speed.hz and speed.measured:
        for order in machine.shaft_orders:
            step = order * speed.hz / spectra.resolution
            if step >= FEWEST_BINS / 2:
                scale_lines(lines, np.arange(step, lines.shape[1], step), NEAR_BINS, SPEED_DRIFT[speed.source], 0.0)
    return lines


@kernel
def _best_series(lines: Floats, envelopes: Floats, ranges: Floats) -> Floats:
    """For each (lowest bin, highest bin, sideband spacing): height, row, bin, power, and the lines' heights.

    Each peak in the range is tried as the first line. Its bin is refined by each harmonic found.
    """
    best = np.zeros((len(ranges), 4 + HARMONICS + 2))
    heights, places = np.zeros(HARMONICS), np.zeros(HARMONICS)
    for probe in range(len(ranges)):
        low, high, spacing = max(ranges[probe, 0], FEWEST_BINS), ranges[probe, 1], ranges[probe, 2]
        for row in range(len(lines)):
            level = lines[row]
            for index in range(int(low), min(int(high) + 2, len(level) - 1)):
                if level[index] + LONE_LINE_DB <= best[probe, 0] or level[index] < level[index + 1]:
                    continue
                first, place = line_near(level, float(index), NEAR_BINS)
                if first == 0 or not low - NEAR_BINS <= place <= high + NEAR_BINS:
                    continue
                heights[0], places[0] = first, place
                for number in range(2, HARMONICS + 1):
                    height, where = line_near(level, number * place, 1.5 * NEAR_BINS + LINE_SPREAD * number * place)
                    heights[number - 1], places[number - 1] = height, where
                    place = where / number if height > CLEAR_DB else place
                second = max(min(first, heights[1]), min(max(first, heights[1]), heights[2]))
                # The weakest line weighs half: a wide defect or a narrow band often takes one harmonic away.
                mean = (first + heights[1] + heights[2] - 0.5 * min(first, heights[1], heights[2])) / 2.5
                height = min(mean, min(first, second) + LONE_LINE_DB)
                if height > best[probe, 0]:
                    best[probe, 0], best[probe, 1], best[probe, 2], best[probe, 3] = height, row, place, 0.0
                    for number in range(HARMONICS):
                        best[probe, 4 + number] = heights[number]
                        if heights[number] > 0:
                            best[probe, 3] += envelopes[row, int(places[number] + 0.5)]
                    for side in range(2):
                        where = place + (2 * side - 1) * spacing
                        found = line_near(level, where, 2 * NEAR_BINS + 0.02 * spacing)[0]
                        best[probe, 4 + HARMONICS + side] = found if spacing > 2 else 0.0
    return best
