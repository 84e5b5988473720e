"""The blows of a damaged rolling bearing, in g before the housing's resonances."""

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.errors import UsageError
from rotorwise.machine import Bearing, Machine
from rotorwise.simulator.faults import Fault
from rotorwise.simulator.motion import Motion

REFERENCE_SPEED = 25.0  # Hz of the bearing's own shaft, at which BLOW holds
BLOW = 4e-4  # g·s at severity 1: peaks of about 10 g, as seeded faults give on test rigs
CONTACT = 20e-6  # s
SLIP = 0.004  # the cage's mean speed falls short of pure rolling by up to twice this
JITTER = 0.008  # of the gap between two blows
UNLOADED = 0.15  # what is left of a blow opposite the load zone


def bearing_of(machine: Machine, fault: Fault) -> Bearing:
    """The bearing that `fault` damages."""
    for bearing in machine.bearings:
        chosen = bearing.name == fault.bearing if fault.bearing else bearing.shaft == fault.shaft
        if chosen and fault.kind in bearing.fault_orders:
            return bearing
    place = f"named {fault.bearing!r}" if fault.bearing else f"on shaft {fault.shaft}"
    raise UsageError(f"{machine.name} has no bearing {place} whose {fault.kind} order is known")


def bearing_force(motion: Motion, machine: Machine, fault: Fault) -> Floats:
    """Blows at the fault's order, with slip, stronger while the defect is in the load zone."""
    bearing = bearing_of(machine, fault)
    shaft = machine.shaft_orders[bearing.shaft - 1]
    orders = bearing.fault_orders
    # A slow cage passes the outer race less often, and the inner race as much more often.
    slip = motion.random.uniform(0, 2 * SLIP)
    if fault.kind == "inner race":
        order = orders[fault.kind] + slip * orders.get("outer race", 0)
    else:
        order = orders[fault.kind] * (1 - slip)
    angles = motion.events(shaft * order, delay=motion.random.random(), jitter=JITTER)
    # An inner-race defect goes through the load zone with the shaft, a ball's with the cage; the others stay put.
    carrier = {"inner race": 1.0, "ball": orders.get("cage", 0) * (1 - slip)}.get(fault.kind, 0.0)
    loaded = UNLOADED + (1 - UNLOADED) * np.cos(np.pi * carrier * shaft * angles) ** 4
    size = BLOW * fault.severity * (0.8 + 0.2 * motion.load) * motion.scatter(0.04)
    return motion.impacts(angles, size * loaded, CONTACT) * motion.speed * (shaft / REFERENCE_SPEED)
