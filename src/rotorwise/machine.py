"""What a machine is made of, and the orders that follow from it."""

import math
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from rotorwise.labels import clean_label, label_key


def _name(text: str) -> str:
    if not (name := clean_label(text)):
        raise ValueError("a name cannot be empty")
    return name


Name = Annotated[str, AfterValidator(_name)]
_ANY_CASE = BeforeValidator(lambda word: label_key(word) if isinstance(word, str) else word)
_ONE_OR_MORE = BeforeValidator(lambda names: [names] if isinstance(names, str) else names)
HEALTHY_NAMES = ("healthy", "normal", "baseline", "good", "ok", "no fault")


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class Sensor(Table):
    """One channel, in the file's order."""

    name: Name
    unit: str | None = None
    direction: Annotated[Literal["radial", "axial"] | None, _ANY_CASE] = None
    scale: float = 1.0
    pulses_per_rev: PositiveFloat | None = None
    vibration: bool | None = None
    """Whether diagnosis uses it; left out, its name and unit decide."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.scale == 0:
            raise ValueError("scale cannot be 0")
        if self.pulses_per_rev and self.vibration:
            raise ValueError("pulses_per_rev marks a tacho, which cannot be a vibration channel")
        return self


class GearStage(Table):
    """Stage n joins shaft n to shaft n + 1."""

    teeth: tuple[PositiveInt, PositiveInt]


class Bearing(Table):
    """A rolling bearing, by its geometry or by a catalogue's fault orders (per turn of its own shaft)."""

    name: Name = "bearing"
    shaft: PositiveInt = 1
    elements: PositiveInt | None = None
    element_diameter: PositiveFloat | None = None
    pitch_diameter: PositiveFloat | None = None
    contact_angle: float = Field(default=0.0, ge=0, le=90)
    bpfo: PositiveFloat | None = None
    bpfi: PositiveFloat | None = None
    bsf: PositiveFloat | None = None
    """Spins of a rolling element; a damaged one strikes twice a spin."""
    ftf: PositiveFloat | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        geometry = ("elements", "element_diameter", "pitch_diameter")
        missing = [key for key in geometry if getattr(self, key) is None]
        if missing and (self.element_diameter or self.pitch_diameter or not self.fault_orders):
            raise ValueError(f"its geometry needs {' and '.join(missing)}; or give bpfo, bpfi, bsf and ftf alone")
        if self.element_diameter and self.pitch_diameter and self.element_diameter >= self.pitch_diameter:
            raise ValueError("element_diameter must be less than pitch_diameter, in the same unit")
        if self.ftf and self.ftf >= 1:
            raise ValueError("ftf must be below 1: fault frequencies are per turn of the shaft, not in Hz")
        if self.bpfo and self.bpfi and self.bpfo > self.bpfi:
            raise ValueError("bpfo cannot be above bpfi; they may be swapped")
        return self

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

    name: Name
    shaft: PositiveInt = 1
    order: PositiveFloat


class Limits(Table):
    """What counts as severe on this machine."""

    iso_group: Literal[1, 2] | None = None
    support: Annotated[Literal["rigid", "flexible"] | None, _ANY_CASE] = None
    velocity: PositiveFloat | None = None
    """RMS, mm/s."""
    acceleration: PositiveFloat | None = None
    """RMS, g."""
    rise: PositiveFloat | None = None
    """dB over the healthy baseline."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.iso_group is None) != (self.support is None):
            raise ValueError('iso_group (1 or 2) and support ("rigid" or "flexible") are needed together')
        return self


class Machine(Table):
    """The contents of a machine.toml."""

    name: Name
    model: str | None = None
    """Machines of one model, instrumented alike, are sisters."""
    healthy: Annotated[tuple[Name, ...], _ONE_OR_MORE] = ()
    """The conditions that are no fault, where they are not called `healthy`."""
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

    @model_validator(mode="after")
    def _check(self) -> Self:
        shafts = len(self.gears) + 1
        parts: tuple[Bearing | NamedOrder, ...] = (*self.bearings, *self.orders)
        for part in parts:
            if part.shaft > shafts:
                raise ValueError(f"{part.name!r} is on shaft {part.shaft}, but [[gears]] gives {shafts} shaft(s)")
        names = [label_key(sensor.name) for sensor in self.channels]
        if len(set(names)) < len(names):
            raise ValueError(f"two [[channels]] are named {max(names, key=names.count)!r}")
        return self

    def __hash__(self) -> int:
        """Caches look a machine up for every recording, and hashing all its tables would cost more than they save."""
        return hash(self.name)

    def is_healthy(self, condition: str) -> bool:
        """Whether a condition is the baseline for severity and findings, and raises no alarm."""
        key = label_key(condition)
        return key in HEALTHY_NAMES or key.startswith("healthy") or key in map(label_key, self.healthy)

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
