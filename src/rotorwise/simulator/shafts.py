"""Tones at multiples of a shaft's speed, which lie below the housing's resonances."""

from collections.abc import Sequence

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.machine import Machine
from rotorwise.simulator.faults import Fault
from rotorwise.simulator.motion import Motion

REFERENCE_SPEED = 25.0  # Hz of the shaft itself; acceleration grows with its square, as centrifugal force does
GRAVITY = 9806.65  # mm/s²
# RMS velocity in mm/s by order, and the share of it that an axial sensor sees.
# A healthy shaft is in ISO 20816-3 zone A, and each fault at severity 1 in zone D.
RESIDUAL: tuple[dict[float, float], float] = ({1: 0.6, 2: 0.15, 3: 0.06}, 0.4)
SIGNATURES: dict[str, tuple[dict[float, float], float]] = {
    "imbalance": ({1: 12.0}, 0.1),
    "misalignment": ({1: 3.0, 2: 8.0, 3: 2.5, 4: 0.8}, 1.2),
    "looseness": ({n: 5.0 / n**0.8 for n in range(1, 11)} | {n + 0.5: 1.2 / (n + 1) for n in range(4)}, 0.2),
    "eccentricity": ({1: 1.0}, 0.1),
}
NAMED_ORDER = 0.3  # mm/s of each of the machine's own orders, such as vane pass


def shaft_tones(motion: Motion, machine: Machine, faults: Sequence[Fault]) -> tuple[Floats, Floats]:
    """Radial and axial acceleration in g from all shafts."""
    sources: list[tuple[int, float, tuple[dict[float, float], float]]]
    sources = [(shaft, 1.0, RESIDUAL) for shaft in range(1, len(machine.shaft_orders) + 1)]
    sources += [(named.shaft, 1.0, ({named.order: NAMED_ORDER}, 0.5)) for named in machine.orders]
    sources += [(fault.shaft, fault.severity, SIGNATURES[fault.kind]) for fault in faults if fault.kind in SIGNATURES]
    radial, axial = motion.silence(), motion.silence()
    for shaft, severity, (velocities, axial_share) in sources:
        ratio = machine.shaft_orders[shaft - 1]
        for order, velocity in velocities.items():
            peak = 2**0.5 * velocity * 2 * np.pi * order * REFERENCE_SPEED / GRAVITY
            tone = severity * ratio**2 * peak * motion.scatter(0.05) * motion.tone(order * ratio, order**2)
            radial += tone
            axial += axial_share * tone
    growth = (motion.speed / REFERENCE_SPEED) ** 2
    return radial * growth, axial * growth
