"""How far spectral lines stand above the floor around them."""

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.dsp.compiled import kernel

FLOOR_BINS = 32
"""The floor is taken in blocks this wide: several Hann main lobes, yet narrower than a resonance."""
LINE_DB = 6.0
"""A bin counts toward the floor as at most this far above its block's mean, so that lines do not lift it."""
_DB_PER_NEPER = np.float32(10 / np.log(10))
_TINY = np.float32(1e-35)


def decibels(power: Floats) -> Floats:
    level: Floats = np.log(power + _TINY)
    level *= _DB_PER_NEPER
    return level


def prominence(power: Floats) -> Floats:
    """Each bin's level in dB over the local floor, along the last axis."""
    level = decibels(power)
    if level.size:
        _remove_floor(level.reshape(-1, level.shape[-1]))
    return level


@kernel
def _remove_floor(levels: Floats) -> None:
    bins = levels.shape[1]
    blocks = max(bins // FLOOR_BINS, 1)
    floors = np.empty(blocks, np.float32)
    for row in range(levels.shape[0]):
        level = levels[row]
        for block in range(blocks):
            part = level[block * FLOOR_BINS : (block + 1) * FLOOR_BINS]
            floor = np.float32(1e9)
            for _ in range(3):
                ceiling, total = floor + np.float32(LINE_DB), np.float32(0)
                for index in range(len(part)):
                    total += part[index] if part[index] < ceiling else ceiling
                floor = total / np.float32(len(part))
            floors[block] = floor
        for block in range(-1, blocks):
            start = block * FLOOR_BINS + FLOOR_BINS // 2
            part = level[max(start, 0) : start + FLOOR_BINS if block + 1 < blocks else bins]
            left = floors[max(block, 0)]
            slope = (floors[min(block + 1, blocks - 1)] - left) / np.float32(FLOOR_BINS)
            for index in range(len(part)):
                part[index] -= left + slope * np.float32(index)


@kernel
def level_at(level: Floats, place: float) -> float:
    """The level at a fractional bin, by linear interpolation; zero outside the spectrum."""
    index = int(place)
    if index < 1 or index + 1 >= len(level):
        return 0.0
    return float(level[index] + (place - index) * (level[index + 1] - level[index]))
