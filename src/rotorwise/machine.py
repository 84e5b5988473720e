"""What a machine is made of, and the orders that follow from it."""

import math
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Sensor(Table):
    """One channel, in the file's order."""

    name: str
    unit: str | None = None
    direction: Literal["radial", "axial"] | None = None
    scale: float = 1.0
    pulses_per_rev: PositiveFloat | None = None
    vibration: bool | None = None
    """Whether diagnosis uses it; left out, its name and unit decide."""


class GearStage(Table):
    """Stage n joins shaft n to shaft n + 1."""

    teeth: tuple[PositiveInt, PositiveInt]


class Bearing(Table):
    """A rolling bearing, by its geometry or by a catalogue's fault orders (per turn of its own shaft)."""

    name: str = "bearing"
    shaft: PositiveInt = 1
    elements: PositiveInt | None = None
    element_diameter: PositiveFloat | None = None
    pitch_diameter: PositiveFloat | None = None
    contact_angle: float = 0.0
    bpfo: PositiveFloat | None = None
    bpfi: PositiveFloat | None = None
    bsf: PositiveFloat | None = None
    """Spins of a rolling element; a damaged one strikes twice a spin."""
    ftf: PositiveFloat | None = None

    @property
    def fault_orders(self) -> dict[str, float]:
        """Impacts per turn of this bearing's shaft, by fault."""
        orders: dict[str, float] = {}
        if self.elements and self.element_diameter and self.pitch_diameter:
            ratio = self.element_diameter / self.pitch_diameter * math.cos(math.radians(self.contact_angle))
            orders = {
                "outer race": self.elements / 2 * (1 - ratio),
                "inner race": self.elements / 2 * (1 + ratio),
                "ball": self.pitch_diameter / self.element_diameter * (1 - ratio**2),
                "cage": (1 - ratio) / 2,
            }
        listed = {"outer race": self.bpfo, "inner race": self.bpfi, "ball": self.bsf and 2 * self.bsf, "cage": self.ftf}
        return orders | {fault: order for fault, order in listed.items() if order}


class NamedOrder(Table):
    """Anything else that beats in step with a shaft."""

    name: str
    shaft: PositiveInt = 1
    order: PositiveFloat


class Limits(Table):
    """What counts as severe on this machine."""

    iso_group: Literal[1, 2] | None = None
    support: Literal["rigid", "flexible"] | None = None
    velocity: PositiveFloat | None = None
    """RMS, mm/s."""
    acceleration: PositiveFloat | None = None
    """RMS, g."""
    rise: PositiveFloat | None = None
    """dB over the healthy baseline."""


class Machine(Table):
    """The contents of a machine.toml."""

    name: str = Field(min_length=1)
    model: str | None = None
    """Machines of one model, instrumented alike, are sisters."""
    rpm: PositiveFloat | None = None
    """Nominal speed of shaft 1, for recordings that give none."""
    line_frequency: PositiveFloat | None = None
    rate: PositiveFloat | None = None
    """Samples a second, for files that state none."""
    unit: str | None = None
    """Of the vibration channels, for files that state none."""
    use_channels: tuple[PositiveInt | str, ...] | None = None
    """Which of a file's channels to read, by name or by number from 1."""
    channels: tuple[Sensor, ...] = ()
    gears: tuple[GearStage, ...] = ()
    bearings: tuple[Bearing, ...] = ()
    orders: tuple[NamedOrder, ...] = ()
    limits: Limits = Limits()

    @property
    def shaft_orders(self) -> list[float]:
        """Each shaft's turns per turn of shaft 1; shaft n is at index n - 1."""
        orders = [1.0]
        for stage in self.gears:
            orders.append(orders[-1] * stage.teeth[0] / stage.teeth[1])
        return orders

    @property
    def mesh_orders(self) -> list[float]:
        """Each stage's tooth engagements per turn of shaft 1."""
        return [order * stage.teeth[0] for order, stage in zip(self.shaft_orders, self.gears, strict=False)]
