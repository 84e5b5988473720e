"""The shaft's speed, refined from the comb of its harmonics."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.dsp.compiled import kernel
from rotorwise.dsp.lines import HUM_DRIFT, hum_frequencies, line_near, scale_lines
from rotorwise.machine import Machine

SpeedSource = Literal["tacho", "signal", "nominal", "none"]

SEARCH = 0.1
"""How far from nominal the speed is sought. It covers an induction motor's slip and a rounded nameplate."""
DOUBT = 0.4
"""What a comb loses at the edge of the search, so that of two like combs the one nearer to nominal wins."""
HARMONICS, ENVELOPE_HARMONICS, MESH_HARMONICS = 16, 5, 3
RACE_HARMONICS, RACE_SLIP = 3, 0.02
REACH_BINS, STEP_BINS = 0.6, 0.4
"""A peak counts less the further it is from a tooth of the comb, and the last tooth moves by less than that reach."""
NOISE_DB = 10.0
"""A line scores what it has above this, which is what noise often reaches."""
HUM_WEIGHT = 0.6
"""A line on a harmonic of the supply may be either hum or the shaft."""
SURE_WEIGHT, SURE_SHARE = 0.7, 0.3
"""The first two harmonics, meshes and named orders must give this share of a score: any series of lines, a bearing's
too, is every third or fourth harmonic of some speed."""
CLEAR_SCORE = 18.0
"""The least score that is believed: the first harmonic alone at 28 dB, or the first two at 21 dB."""
CLEAR_LEAD = 1.3
"""How many times the score of any other speed the best must have."""


@dataclass(frozen=True, slots=True)
class Speed:
    """Shaft 1's mean speed over a recording."""

    hz: float | None = None
    source: SpeedSource = "none"
    variation: float = 0.0
    """The range of the speed within the recording over its mean; zero where that was not followed."""

    @property
    def rpm(self) -> float | None:
        return self.hz and 60 * self.hz

    @property
    def measured(self) -> bool:
        return self.source in ("tacho", "signal")


def race_orders(machine: Machine) -> list[float]:
    """The orders of all inner and outer races, per turn of shaft 1."""
    orders = {
        order * machine.shaft_orders[bearing.shaft - 1]
        for bearing in machine.bearings
        for fault, order in bearing.fault_orders.items()
        if fault.endswith("race")
    }
    return sorted(orders)


@lru_cache(maxsize=64)
def comb_of(machine: Machine) -> tuple[Floats, Floats]:
    """The orders at which a turning machine has lines, and their weights, which favour the surest."""
    weights = {float(order): order**-0.5 for order in range(1, HARMONICS + 1)}
    for order in np.outer(race_orders(machine), np.arange(1, RACE_HARMONICS + 1)).ravel().tolist():
        # A damaged race has strong lines, and one beside a harmonic would pull the speed toward itself.
        if order > 2.5 and abs(order - round(order)) < RACE_SLIP * order:
            weights.pop(round(order), None)
    weights |= {named.order * machine.shaft_orders[named.shaft - 1]: SURE_WEIGHT for named in machine.orders}
    weights |= {number * mesh: 1.0 for mesh in machine.mesh_orders for number in range(1, MESH_HARMONICS + 1)}
    return np.array(list(weights)), np.array(list(weights.values()))


def refine(lines: Floats, envelope_lines: Floats, resolution: float, nominal_hz: float, machine: Machine) -> Speed:
    """The speed near nominal whose harmonics best explain the lines, or nominal if none clearly does.

    `lines` (channels, bins) and `envelope_lines` (channels, bands, bins) are in dB over the floor.
    """
    orders, weights = comb_of(machine)
    centre = nominal_hz / resolution
    levels = np.zeros((2, min(int(centre * orders.max() * (1 + SEARCH)) + 4, lines.shape[1])), np.float32)
    levels[0] = lines[:, : levels.shape[1]].max(axis=0, initial=0)
    envelope = envelope_lines[:, :, : min(int(centre * (ENVELOPE_HARMONICS + 0.6)), levels.shape[1])]
    levels[1, : envelope.shape[2]] = envelope.max(axis=(0, 1), initial=0)
    scale_lines(levels, hum_frequencies(machine) / resolution, HUM_DRIFT, HUM_WEIGHT)
    score, rival, place = _search(levels, centre, orders, weights)
    clear = score >= max(CLEAR_SCORE, CLEAR_LEAD * rival)
    return Speed(place * resolution, "signal") if clear else Speed(nominal_hz, "nominal")


@kernel
def comb_score(levels: Floats, place: float, orders: Floats, weights: Floats) -> tuple[float, float]:
    """A comb's score, and the spacing that fits the peaks it met by weighted least squares."""
    score, sure, moment, inertia = 0.0, 0.0, 0.0, 0.0
    for row in range(len(levels)):
        for index in range(len(orders)):
            height, where = line_near(levels[row], place * orders[index], REACH_BINS)
            if height > NOISE_DB:
                gain = weights[index] * (height - NOISE_DB) * (1 - ((where - place * orders[index]) / REACH_BINS) ** 2)
                score += gain
                sure += gain * (weights[index] >= SURE_WEIGHT)
                moment += gain**2 * orders[index] * where
                inertia += (gain * orders[index]) ** 2
    return min(score, sure / SURE_SHARE), moment / inertia if inertia else place


@kernel
def _search(levels: Floats, centre: float, orders: Floats, weights: Floats) -> tuple[float, float, float]:
    top = 1.0
    for order in orders:
        top = max(top, min(order, levels.shape[1] / centre))
    steps = int(SEARCH * centre * top / STEP_BINS) + 1
    scores, places = np.empty(2 * steps + 1), np.empty(2 * steps + 1)
    best = 0
    for index in range(len(scores)):
        offset = index / steps - 1
        score, places[index] = comb_score(levels, centre * (1 + SEARCH * offset), orders, weights)
        scores[index] = score * (1 - DOUBT * offset**2)
        best = index if scores[index] > scores[best] else best
    rival = 0.0
    for index in range(len(scores)):
        if abs(places[index] - places[best]) > max(STEP_BINS, 0.01 * centre):
            rival = max(rival, scores[index])
    return scores[best], rival, places[best]
