"""The 817 features in plain, batched NumPy, SciPy and PyWavelets: the reference for both values and time."""

import numpy as np
import pywt
from numpy.typing import NDArray
from scipy import fft

WAVELETS = ("db7", "sym3", "coif4", "bior6.8", "rbio6.8")


def packet_energies(signals: NDArray, wavelet: str, level: int) -> NDArray:
    """One call to PyWavelets for each level, on every node of every signal at once."""
    nodes = signals[:, None, :]
    for _ in range(level):
        low, high = pywt.dwt(nodes, wavelet, mode="periodization")
        nodes = np.stack((low, high), axis=2).reshape(len(signals), -1, low.shape[-1])
    place = np.arange(2**level)
    return np.einsum("snk,snk->sn", nodes, nodes)[:, place ^ (place >> 1)]


def ratio(numerator: NDArray, denominator: NDArray) -> NDArray:
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator > 0)


def time_features(signals: NDArray) -> NDArray:
    mean = signals.mean(axis=1)
    centred = signals - mean[:, None]
    squares = centred * centred
    variance = squares.mean(axis=1)
    rms = np.sqrt(variance + mean**2)
    teager = signals[:, 1:-1] ** 2 - signals[:, :-2] * signals[:, 2:]
    energy = teager.sum(axis=1) / max(teager.shape[1], 1)
    crest = ratio(np.abs(signals).max(axis=1), rms)
    skewness = ratio((squares * centred).mean(axis=1), variance**1.5)
    return np.column_stack((rms, energy, crest, mean, np.sqrt(variance), variance, skewness))


def band_statistics(values: NDArray, edges: NDArray) -> NDArray:
    """RMS, mean, deviation and kurtosis of every band at once, shape (signals, bands, 4). Empty bands give zeros."""
    result = np.zeros((len(values), len(edges) - 1, 4))
    widths = np.diff(edges)
    filled = widths > 0
    if filled.any():
        values, starts, widths = values[:, edges[0] :], edges[:-1][filled] - edges[0], widths[filled]
        counts = widths.astype(values.dtype)
        mean = np.add.reduceat(values, starts, axis=1) / counts
        squares = (values - np.repeat(mean, widths, axis=1)) ** 2
        variance = np.add.reduceat(squares, starts, axis=1) / counts
        kurtosis = ratio(np.add.reduceat(squares**2, starts, axis=1) / counts, variance**2)
        result[:, filled] = np.stack((np.sqrt(variance + mean**2), mean, np.sqrt(variance), kurtosis), axis=2)
    return result


def features(signals: NDArray) -> NDArray:
    """Shape (signals, 817), computed in the precision of `signals`."""
    count, length = signals.shape
    time = time_features(signals)
    amplitude = np.abs(fft.rfft(signals)[:, 1:]) * (2 / length)
    floor = np.maximum(1e-6 * time[:, 4:5], 1e-30)
    amplitude = np.maximum(amplitude, floor)
    scales = (amplitude, 20 * np.log10(amplitude))
    lines = length // 2
    equal, octaves = np.arange(81) * lines // 80, lines >> np.arange(15, -1, -1)
    parts = [time]
    parts += [band_statistics(values, equal) for values in scales]
    parts += [band_statistics(values, octaves)[:, :, 1:] for values in scales]
    parts += [packet_energies(signals, wavelet, 4) for wavelet in WAVELETS]
    return np.hstack([part.reshape(count, -1) for part in parts])
