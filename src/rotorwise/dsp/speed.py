"""The shaft's speed, refined from its harmonics."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.dsp.compiled import kernel
from rotorwise.dsp.lines import level_at, prominence
from rotorwise.machine import Machine

SpeedSource = Literal["tacho", "signal", "nominal", "none"]

SEARCH = 0.1
HARMONICS = 10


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


def refine(density: Floats, envelopes: Floats, resolution: float, nominal_hz: float, machine: Machine) -> Speed:
    orders = np.array([*range(1, HARMONICS + 1), *(k * mesh for mesh in machine.mesh_orders for k in (1, 2, 3))], float)
    centre = nominal_hz / resolution
    level = prominence(density[:, : int(centre * orders.max() * (1 + SEARCH)) + 64]).max(axis=0)
    places = centre * (1 + np.linspace(-SEARCH, SEARCH, min(int(centre * orders.max()), 2000) + 3))
    scores = _comb(level, places, orders)
    if scores.max() < 15:
        return Speed(nominal_hz, "nominal")
    return Speed(float(places[scores.argmax()] * resolution), "signal")


@kernel
def _comb(level: Floats, places: Floats, orders: Floats) -> Floats:
    scores = np.zeros(len(places))
    for index in range(len(places)):
        for order in orders:
            scores[index] += max(level_at(level, places[index] * order) - 6, 0.0)
    return scores
