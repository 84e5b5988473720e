"""Order tracking: the shaft's angle from a tacho, and a signal resampled at even steps of that angle."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.dsp.compiled import kernel

TAPS, PHASES = 8, 512
"""The interpolator: a windowed sinc of this many samples, tabulated at this many fractions of a sample."""


@dataclass(frozen=True, slots=True, eq=False)
class Rotation:
    """Shaft 1's angle, in `turns`, at the fractional sample numbers `samples`, which span the recording."""

    samples: Floats
    turns: Floats

    @property
    def turns_per_sample(self) -> float:
        return float((self.turns[-1] - self.turns[0]) / (self.samples[-1] - self.samples[0]))

    @property
    def wander(self) -> float:
        """How far the angle strays from that of a steady shaft, in turns, peak to peak."""
        return float(np.ptp(self.turns - self.samples * self.turns_per_sample))

    @property
    def variation(self) -> float:
        """The range of the speed over its mean."""
        return float(np.ptp(np.diff(self.turns) / np.diff(self.samples)) / self.turns_per_sample)

    def steadied(self, signal: Floats) -> Floats:
        """The signal, shape (channels, samples), as if the shaft had turned at its mean speed throughout."""
        steady = (self.turns - self.turns[0]) / self.turns_per_sample
        slopes = np.gradient(self.samples, steady, edge_order=2)
        return _resample(signal, _spline(steady, self.samples, slopes, signal.shape[1]), _sinc_table())


@cache
def _sinc_table() -> Floats:
    distance = np.arange(TAPS) - (TAPS // 2 - 1) - np.arange(PHASES + 1)[:, None] / PHASES
    table = np.sinc(distance) * np.cos(np.pi * distance / (TAPS + 1)) ** 1.5
    return np.asarray(table / table.sum(axis=1, keepdims=True), np.float32)


@kernel
def _spline(knots: Floats, values: Floats, slopes: Floats, count: int) -> Floats:
    """A cubic Hermite curve at 0, 1 … `count` - 1. Straight pieces would put a jolt in every turn of a ramp."""
    curve = np.empty(count)
    for piece in range(len(knots) - 1):
        start, width = knots[piece], knots[piece + 1] - knots[piece]
        chord, left, right = (values[piece + 1] - values[piece]) / width, slopes[piece], slopes[piece + 1]
        square, cube = (3 * chord - 2 * left - right) / width, (left + right - 2 * chord) / width**2
        for index in range(int(start), count if piece == len(knots) - 2 else min(int(start + width) + 1, count)):
            step = index - start
            curve[index] = values[piece] + step * (left + step * (square + step * cube))
    return curve


@kernel
def _resample(signal: Floats, places: Floats, table: Floats) -> Floats:
    result = np.zeros((signal.shape[0], len(places)), np.float32)
    for row in range(signal.shape[0]):
        for index in range(len(places)):
            whole = int(places[index])
            first = whole - (TAPS // 2 - 1)
            if first >= 0 and first + TAPS <= signal.shape[1]:
                phase, total = np.uint64((places[index] - whole) * PHASES + 0.5), np.float32(0)
                for tap in range(TAPS):
                    total += signal[row, np.uint64(first + tap)] * table[phase, tap]
                result[row, index] = total
    return result
