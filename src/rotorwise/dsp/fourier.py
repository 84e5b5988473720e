"""The plain Fourier transform of whole signals in single precision, quick at any length."""

import math
from functools import lru_cache

import numpy as np
from scipy import fft

from rotorwise.arrays import Complexes, Floats, Ints
from rotorwise.dsp.compiled import kernel

SMALL_FACTORS = math.factorial(100)  # SciPy is quick on lengths whose prime factors are all under 100
SHORTEST_CHIRP = 1 << 15  # below this SciPy's own way with large factors stays in the cache, and is as good
GRID_ROWS = 64  # few, since a transform down a column reads a cache line for each row


def half_spectra(signals: Floats) -> Complexes:
    """`rfft` of (signals, samples) as complex64. The mean is set aside first, so an offset costs no precision."""
    length = signals.shape[1]
    centred = np.empty(signals.shape, np.float32)
    sums = _centre(signals, centred)
    if length >= SHORTEST_CHIRP and pow(SMALL_FACTORS, length.bit_length(), length):
        spectra: Complexes = np.array([_chirp_transform(signal) for signal in centred])
    else:
        spectra = fft.rfft(centred)
    spectra[:, 0] = sums
    return spectra


@kernel
def _centre(signals: Floats, centred: Floats) -> Floats:
    """Write each signal less its mean, and return its sum."""
    sums = np.empty(len(signals))
    for row in range(len(signals)):
        signal, out, total = signals[row], centred[row], 0.0
        for i in range(len(signal)):
            total += signal[i]
        sums[row], mean = total, total / len(signal)
        for i in range(len(signal)):
            out[i] = signal[i] - mean
    return sums


def _chirp_transform(signal: Floats) -> Complexes:
    """Bluestein's algorithm: X[k] = c[k] Σ x[n] c[n] c*[k - n] with c[n] = exp(-iπn²/N), a convolution.

    Only half the lines are wanted, so it needs 1.5 N points, not 2 N.
    """
    chirp, twiddles, response = _chirp_plan(len(signal))
    lines = len(signal) // 2 + 1
    grid = np.zeros(twiddles.shape, np.complex64)
    np.multiply(signal, chirp, out=grid.ravel()[: len(signal)])
    grid = _grid_transform(grid, twiddles)
    grid *= response
    # The same steps backwards transform once more, which gives the inverse in reverse order.
    grid = fft.fft(grid, axis=1, overwrite_x=True)
    grid *= twiddles
    grid = fft.fft(grid, axis=0, overwrite_x=True)
    return np.asarray(grid.ravel()[: -lines - 1 : -1] * chirp[:lines])


def _grid_transform(grid: Complexes, twiddles: Complexes) -> Complexes:
    """One long FFT as short ones down the columns and along the rows, which fit the cache. Lines come transposed."""
    grid = fft.fft(grid, axis=0, overwrite_x=True)
    grid *= twiddles
    return np.asarray(fft.fft(grid, axis=1, overwrite_x=True))


@lru_cache(maxsize=1)
def _chirp_plan(length: int) -> tuple[Complexes, Complexes, Complexes]:
    """The chirp, the grid's twiddle factors, and the transform of the conjugate chirp, delayed by one sample."""
    lines = length // 2 + 1
    columns = fft.next_fast_len(math.ceil((length + lines) / GRID_ROWS), real=True)
    size = GRID_ROWS * columns
    chirp = _phasors(np.arange(length, dtype=np.int64) ** 2, 2 * length)
    twiddles = _phasors(np.outer(np.arange(GRID_ROWS), np.arange(columns)), size)
    taps = np.zeros(size, np.complex64)
    taps[: length + lines - 1] = np.concatenate((chirp[:0:-1], chirp[:lines])).conj() / size
    taps = np.roll(taps, 2 - length)
    return chirp, twiddles, _grid_transform(taps.reshape(GRID_ROWS, columns), twiddles)


def _phasors(steps: Ints, period: int) -> Complexes:
    """exp(-2πi steps / period), with the angle brought within ±π while it is still exact."""
    angles = ((period // 2 - (steps + period // 2) % period) * (2 * np.pi / period)).astype(np.float32)
    return np.asarray(np.cos(angles) + 1j * np.sin(angles))
