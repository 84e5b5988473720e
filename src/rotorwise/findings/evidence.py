"""What was measured at each probe of one recording, small enough to keep with every one."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json, to_json

from rotorwise.arrays import Floats, Ints
from rotorwise.dsp.speed import Speed
from rotorwise.findings.probes import FIRST_BY_CHANNEL, Probe

QUOTED = 5
SIGN = np.dtype(
    [
        ("probe", "<u2"),
        ("kind", "u1"),
        ("band", "u1"),
        ("channel", "<u2"),
        ("hz", "<f4"),
        ("clarity", "<f2"),
        ("alone", "<f2"),
        ("level", "<f2"),
        ("quoted", "i1", QUOTED),
    ]
)
"""See `Sign` for the fields."""
ABSENT = -99.0
"""In dB, what was not seen or cannot be judged."""
_LENGTH, _SIGN = struct.Struct("<I"), struct.Struct(f"<HBBHfeee{QUOTED}x")
_PADDING = (0.0,) * QUOTED


class Sign(NamedTuple):
    """One probe's reading. Each kind's module says what its decibels are."""

    probe: Probe
    channel: int
    hz: float
    """Where the first line was found."""
    clarity: float
    """dB by which the sign passes the least that counts as being there."""
    alone: float
    """dB by which it passes what is a fault on any machine, with no baseline to compare it to."""
    level: float
    """Its size in dB, to compare with a baseline's."""
    quoted: Sequence[float] = ()
    """Up to `QUOTED` figures for the words of a finding; they are kept as whole numbers."""
    band: int = 0


@lru_cache(maxsize=256)
def _keys(kind: bytes, probe: bytes, channel: bytes) -> Ints:
    kinds = np.frombuffer(kind, SIGN["kind"]).astype(np.int64)
    channels = np.frombuffer(channel, SIGN["channel"]) * (kinds >= FIRST_BY_CHANNEL)
    return np.asarray((kinds << 16 | np.frombuffer(probe, SIGN["probe"])) << 16 | channels)


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    speed: Speed
    channels: tuple[str, ...]
    calibrated: tuple[bool, ...]
    """Whether each channel's unit is known, so that its velocities are in mm/s."""
    signs: NDArray[np.void]
    """Records of type `SIGN`."""

    @classmethod
    def of(
        cls, speed: Speed, channels: tuple[str, ...], calibrated: tuple[bool, ...], signs: Sequence[Sign]
    ) -> "Evidence":
        rows = [
            _SIGN.pack(probe.id, probe.kind, band, channel, hz, clarity, alone, level)
            for probe, channel, hz, clarity, alone, level, _, band in signs
        ]
        table = np.frombuffer(bytearray().join(rows), SIGN)
        figures = np.array([(*sign.quoted, *_PADDING)[:QUOTED] for sign in signs], float).reshape(-1, QUOTED)
        table["quoted"] = np.fmin(np.fmax(figures, -127), 127).round()
        return cls(speed, channels, calibrated, table)

    def to_bytes(self) -> bytes:
        speed = self.speed
        head = [speed.hz, speed.source, round(speed.variation, 4), self.channels, self.calibrated]
        text = to_json(head)
        return _LENGTH.pack(len(text)) + text + self.signs.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Evidence":
        end = _LENGTH.size + _LENGTH.unpack_from(data)[0]
        hz, source, variation, channels, calibrated = from_json(data[_LENGTH.size : end])
        return cls(Speed(hz, source, variation), tuple(channels), tuple(calibrated), np.frombuffer(data[end:], SIGN))

    def sign(self, row: int, probes: Mapping[tuple[int, int], Probe]) -> Sign | None:
        """None if the machine's description no longer has the sign's probe."""
        number, kind, band, channel, hz, clarity, alone, level, quoted = self.signs[row].item()
        probe = probes.get((kind, number))
        return Sign(probe, channel, hz, clarity, alone, level, quoted.tolist(), band) if probe else None

    @property
    def keys(self) -> Ints:
        """What each sign is compared under: its kind, its probe and, for sizes in a channel's unit, its channel."""
        return _keys(*(self.signs[name].tobytes() for name in ("kind", "probe", "channel")))

    def column(self, name: str) -> Floats:
        return self.signs[name].astype(np.float32)
