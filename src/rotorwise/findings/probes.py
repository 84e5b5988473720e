"""The places to look on a machine: one probe for each fault that each of its parts can have."""

import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

from rotorwise.machine import Machine


class Kind(IntEnum):
    """What a probe looks for. The numbers are stored."""

    OUTER_RACE = 0
    INNER_RACE = 1
    BALL = 2
    CAGE = 3
    SERIES = 4
    GEAR_TOOTH = 5
    TOOTH_IMPACT = 6
    GEAR_WEAR = 7
    ECCENTRICITY = 8
    IMBALANCE = 9
    MISALIGNMENT = 10
    LOOSENESS = 11
    ELECTRICAL = 12
    NAMED_ORDER = 13

    @property
    def fault(self) -> str:
        return _FAULTS.get(self) or self.name.lower().replace("_", " ")


_FAULTS = {
    Kind.SERIES: "non-synchronous impacts",
    Kind.TOOTH_IMPACT: "gear tooth",
    Kind.ELECTRICAL: "twice line frequency",
}
BEARING_KINDS = (Kind.OUTER_RACE, Kind.INNER_RACE, Kind.BALL, Kind.CAGE)
TOOTH_KINDS = (Kind.GEAR_TOOTH, Kind.TOOTH_IMPACT)
SHAFT_KINDS = (Kind.IMBALANCE, Kind.MISALIGNMENT, Kind.LOOSENESS)
FIRST_BY_CHANNEL = int(Kind.GEAR_WEAR)
"""Kinds from here on are read in every channel; the others are free of gain, and only the clearest is kept."""


@dataclass(frozen=True, eq=False)
class Probe:
    """Orders are per turn of shaft 1."""

    kind: Kind
    fault: str
    part: str
    order: float
    """Of the fault's first line; a gear's is its mesh. Twice line frequency, which has none, gives its Hz."""
    spacing: float = 0.0
    """Of the fault's sidebands; a gear's is its shaft."""

    @cached_property
    def id(self) -> int:
        """Sixteen bits that stay the same when the machine's description gains or renames parts."""
        return zlib.crc32(struct.pack("<ff", self.order, self.spacing)) & 0xFFFF


@lru_cache(maxsize=256)
def probes_of(machine: Machine) -> tuple[Probe, ...]:
    """Each probe once: like bearings on one shaft cannot be told apart, and share theirs."""
    merged: dict[tuple[Kind, float, float], Probe] = {}
    for probe in (*_bearing_probes(machine), *_gear_probes(machine), *_shaft_probes(machine)):
        key = (probe.kind, probe.order, probe.spacing)
        part = f"{merged[key].part} or {probe.part}" if key in merged else probe.part
        merged[key] = Probe(probe.kind, probe.fault, part, probe.order, probe.spacing)
    return tuple(merged.values())


@lru_cache(maxsize=256)
def probes_by_id(machine: Machine) -> dict[tuple[int, int], Probe]:
    """By kind and id, as signs are stored."""
    return {(probe.kind, probe.id): probe for probe in probes_of(machine)}


def _bearing_probes(machine: Machine) -> list[Probe]:
    probes = [Probe(Kind.SERIES, Kind.SERIES.fault, "a part that is not described", 0.0)]
    for bearing in machine.bearings:
        shaft, orders = machine.shaft_orders[bearing.shaft - 1], bearing.fault_orders
        # A defect is modulated by whatever carries it through the load zone.
        carriers = {Kind.INNER_RACE: 1.0, Kind.BALL: orders.get("cage", 0.0)}
        part = f"bearing {bearing.name} on shaft {bearing.shaft}"
        probes += [
            Probe(kind, kind.fault, part, shaft * orders[kind.fault], shaft * carriers.get(kind, 0.0))
            for kind in BEARING_KINDS
            if kind.fault in orders
        ]
    return probes


def _gear_probes(machine: Machine) -> list[Probe]:
    probes = []
    for number, (stage, mesh) in enumerate(zip(machine.gears, machine.mesh_orders, strict=True), 1):
        probes.append(Probe(Kind.GEAR_WEAR, Kind.GEAR_WEAR.fault, f"gears of stage {number}", mesh))
        for shaft, teeth in enumerate(stage.teeth, number):
            part = f"{teeth}-tooth gear on shaft {shaft}"
            kinds = (*TOOTH_KINDS, Kind.ECCENTRICITY)
            probes += [Probe(kind, kind.fault, part, mesh, machine.shaft_orders[shaft - 1]) for kind in kinds]
    return probes


def _shaft_probes(machine: Machine) -> list[Probe]:
    shafts = machine.shaft_orders
    probes = [
        Probe(kind, kind.fault, f"shaft {number}", order)
        for number, order in enumerate(shafts, 1)
        for kind in SHAFT_KINDS
    ]
    probes += [
        Probe(Kind.NAMED_ORDER, named.name, f"shaft {named.shaft}", named.order * shafts[named.shaft - 1])
        for named in machine.orders
    ]
    if machine.line_frequency:
        probes.append(Probe(Kind.ELECTRICAL, Kind.ELECTRICAL.fault, "the motor", 2 * machine.line_frequency))
    return probes
