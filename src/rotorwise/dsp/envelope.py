"""Envelope spectra in octave bands, from short inverse transforms of one shared FFT."""

import numpy as np
from scipy import fft

from rotorwise.arrays import Complexes, Floats
from rotorwise.dsp.frames import Framing, hann, power

Band = tuple[float, float]

BANDS: tuple[Band, ...] = tuple((281.25 * 2**octave, 562.5 * 2**octave) for octave in range(7))
"""Octaves whose tops fall just under 0.45 of the usual rates: 2.56, 5.12, 10, 20 and 40 kHz."""
USABLE_SHARE = 0.45
"""Of the sample rate. Above it lies the anti-aliasing filter's slope."""
ENVELOPE_TOP = 2250.0
"""Hz. Three harmonics of an inner race at 8,000 rpm."""


def bands_at(rate: float) -> tuple[Band, ...]:
    return tuple(band for band in BANDS if band[1] <= USABLE_SHARE * rate)


def envelope_spectra(transform: Complexes, framing: Framing) -> Floats:
    """Power spectra of each band's envelope over its mean, shape (channels, bands, bins), in 1/Hz.

    A band of a windowed frame's transform, brought back to time, is the window times the band's analytic
    signal. Its magnitude is thus an envelope that is already windowed. Bins past a band's width are zero.
    """
    bands, resolution = bands_at(framing.rate), framing.resolution
    bins = int(ENVELOPE_TOP / resolution) + 1
    spectra = np.zeros((len(transform), len(bands), bins), np.float32)
    for index, (low, high) in enumerate(bands):
        band = transform[:, round(low / resolution) : round(high / resolution)]
        reach = min(band.shape[1], bins)
        if reach < 2:
            continue
        size = fft.next_fast_len(band.shape[1] + reach, real=True)
        window = hann(max(round(size * framing.length / framing.size), 1), size)
        envelope = np.abs(fft.ifft(band, size))
        mean = envelope.sum(axis=1, keepdims=True) / window.sum()
        lines = fft.rfft(envelope / np.where(mean > 0, mean, np.inf) - window * (mean > 0))
        spectra[:, index, :reach] = power(lines[:, :reach]) * (2 / (size * resolution * float(window @ window)))
    return spectra
