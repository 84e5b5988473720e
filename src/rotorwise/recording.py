"""A recording, and where one comes from."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike

from rotorwise.arrays import Floats
from rotorwise.errors import UsageError
from rotorwise.units import normal_unit


@dataclass(frozen=True, slots=True)
class Channel:
    """What one row of a recording measures."""

    name: str
    unit: str | None = None
    vibration: bool = True
    direction: str | None = None
    pulses_per_rev: float | None = None
    """Set on a tacho, which is never a vibration channel."""
    full_scale: float | None = None
    """The largest value the file could hold, in `unit`, where the format has one."""


@dataclass(frozen=True, slots=True, eq=False)
class Recording:
    """One stretch of vibration from one machine, in the channels' units."""

    samples: Floats
    """Shape (channels, samples), C-contiguous."""
    rate: float
    channels: tuple[Channel, ...]
    rpm: float | None = None
    """Nominal speed of shaft 1."""
    load: float | None = None
    time: datetime | None = None

    @classmethod
    def of(
        cls,
        samples: ArrayLike,
        rate: float,
        *,
        unit: str | None = None,
        rpm: float | None = None,
        load: float | None = None,
        time: datetime | None = None,
    ) -> "Recording":
        """From one signal, or from an array of channels × samples."""
        table = np.ascontiguousarray(np.atleast_2d(samples), float)
        if table.ndim != 2 or len(table) > table.shape[1] or not 0 < rate < np.inf:
            raise UsageError(f"expected channels × samples and a rate in Hz, not shape {table.shape} at {rate} Hz")
        channels = tuple(Channel(f"channel {row + 1}", normal_unit(unit)) for row in range(len(table)))
        return cls(table, float(rate), channels, rpm, load, time)

    @property
    def duration(self) -> float:
        return float(self.samples.shape[1] / self.rate)

    @property
    def vibration_rows(self) -> list[int]:
        return [row for row, channel in enumerate(self.channels) if channel.vibration]


@dataclass(frozen=True, slots=True)
class Source:
    """One recording to read, with what a manifest or the options say about it."""

    file: str
    """A path or an fsspec URL."""
    start: float | None = None
    end: float | None = None
    label: str | None = None
    machine: str | None = None
    point: str | None = None
    rpm: float | None = None
    load: float | None = None
    time: datetime | None = None
    rate: float | None = None
    channels: tuple[str, ...] | None = None
    """Names, or numbers from 1."""
    unit: str | None = None
