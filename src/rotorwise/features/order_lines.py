"""The part of the signature that follows the shaft: harmonics, mesh lines, sidebands and envelope lines."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rotorwise.arrays import Floats, Ints
from rotorwise.dsp.compiled import kernel
from rotorwise.dsp.spectra import Spectra
from rotorwise.features.layout import Feature
from rotorwise.features.texture import DB, USABLE_SHARE
from rotorwise.machine import Machine

SHAFT_HARMONICS = (0.5, 1, 2, 3, 4, 5)  # the half order is looseness
MESH_HARMONICS = (1, 2, 3)
SIDEBANDS = (-2, -1, 1, 2)
ENVELOPE_HARMONICS = (1, 2, 3)
LINE_WIDTH_HZ = 3.0  # holds a line of a one-second recording, so that longer ones give the same power
LOCKED = 0.003  # how far from its place a line in step with the shaft is looked for, as a share of its frequency
SLIPPING = 0.015  # the same for a bearing's lines
LINE_NOISE_DB = 2.0
ENVELOPE_NOISE_DB = 1.2

_Orders = dict[str, tuple[list[float], float]]
"""Each family's orders and slack, by its name."""


@dataclass(frozen=True)
class _Families:
    """Sets of lines whose power is summed. Family n has `orders[starts[n] : starts[n + 1]]`."""

    names: tuple[str, ...]
    orders: Floats
    starts: Ints
    slack: Floats

    @classmethod
    def of(cls, families: _Orders) -> "_Families":
        orders = [own for own, _ in families.values()]
        slack = np.array([share for _, share in families.values()])
        return cls(tuple(families), np.concatenate(orders, dtype=float), np.cumsum([0, *map(len, orders)]), slack)

    def levels(self, spectra: Floats, resolution: float, shaft_hz: float, top_hz: float) -> Floats:
        """dB for each row of `spectra` and each family; NaN for one that lies past `top_hz` or the row's end."""
        rows = spectra.reshape(-1, spectra.shape[-1])[:, : int(top_hz / resolution)]
        width = max(round(LINE_WIDTH_HZ / resolution), 1)
        power = _family_power(rows, self.orders * (shaft_hz / resolution), self.starts, self.slack, width)
        return np.asarray(DB * np.log(np.where(power > 0, power * resolution, np.nan)))


@lru_cache(maxsize=256)
def _families(machine: Machine) -> tuple[_Families, _Families]:
    """The families of the spectrum, and those of the envelope spectra."""
    shafts = machine.shaft_orders
    direct: _Orders = {}
    envelope: _Orders = {}
    for number, shaft in enumerate(shafts, 1):
        direct |= {f"{k:g}× shaft {number}": ([k * shaft], LOCKED) for k in SHAFT_HARMONICS}
        envelope[f"envelope at shaft {number}'s speed"] = ([k * shaft for k in ENVELOPE_HARMONICS], LOCKED)
    for stage, mesh in enumerate(machine.mesh_orders, 1):
        direct |= {f"{k}× mesh {stage}": ([k * mesh], LOCKED) for k in MESH_HARMONICS}
        for k in MESH_HARMONICS[:2]:
            for number in (stage, stage + 1):
                orders = [k * mesh + side * shafts[number - 1] for side in SIDEBANDS]
                direct[f"shaft {number}'s sidebands on {k}× mesh {stage}"] = (orders, 0.0)
    for named in machine.orders:
        order = named.order * shafts[named.shaft - 1]
        direct |= {f"{k}× {named.name} (order {order:.3f})": ([k * order], LOCKED) for k in (1, 2)}
    for bearing in machine.bearings:
        for fault, own in bearing.fault_orders.items():
            order = own * shafts[bearing.shaft - 1]
            envelope[f"{fault} lines (order {order:.3f})"] = ([k * order for k in ENVELOPE_HARMONICS], SLIPPING)
    return _Families.of(direct), _Families.of(envelope)


def bearing_lines(feature: Feature) -> tuple[str, str] | None:
    """The fault and its order, as `_families` wrote them, if the feature is a bearing's lines."""
    found = re.fullmatch(r"(.*) lines \(order (.*)\)", feature.what)
    return (found[1], found[2]) if found and feature.kind == "envelope" else None


def line_features(machine: Machine, channels: int, bands: tuple[tuple[float, float], ...]) -> list[Feature]:
    """What `order_lines` returns, in order."""
    direct, envelope = _families(machine)
    features = [Feature("line", c, name, noise=LINE_NOISE_DB) for c in range(channels) for name in direct.names]
    return features + [
        Feature("envelope", c, name, *band, ENVELOPE_NOISE_DB)
        for c in range(channels)
        for band in bands
        for name in envelope.names
    ]


def order_lines(spectra: Spectra, machine: Machine, shaft_hz: float) -> Floats:
    direct, envelope = _families(machine)
    lines = direct.levels(spectra.tracked, spectra.resolution, shaft_hz, USABLE_SHARE * spectra.rate)
    envelopes = envelope.levels(spectra.envelopes, spectra.resolution, shaft_hz, spectra.rate)
    return np.concatenate([lines, envelopes], axis=None)


@kernel
def _family_power(rows: Floats, places: Floats, starts: Ints, slack: Floats, width: int) -> Floats:
    """The summed power of each family's lines, at the common shift within its slack where that is highest."""
    power = np.zeros((len(rows), len(slack)))
    for family in range(len(slack)):
        own = places[starts[family] : starts[family + 1]]
        if own[0] * (1 + slack[family]) + width >= rows.shape[1]:
            continue
        steps = int(2 * own[-1] * slack[family] / max(width // 3, 1)) + 1
        for row in range(len(rows)):
            best = 0.0
            for step in range(steps):
                stretch = 1 + slack[family] * (2 * step + 1 - steps) / steps
                total = 0.0
                for place in own:
                    first = max(int(place * stretch - width / 2 + 1), 1)
                    for at in range(first, min(first + width, rows.shape[1])):
                        total += rows[row, at]
                best = max(best, total)
            power[row, family] = best
    return power
