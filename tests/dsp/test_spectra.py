import numpy as np
import pytest
from scipy import signal, stats

from rotorwise.dsp.spectra import analyse
from rotorwise.machine import Machine
from rotorwise.recording import Channel, Recording

PLAIN = Machine(name="plain")


def spectra_of(samples, rate):
    rows = np.atleast_2d(samples).astype(np.float32)
    return analyse(Recording(rows, rate, tuple(Channel(f"c{row}") for row in range(len(rows)))), PLAIN)


def noise(count, seed=0):
    return np.random.default_rng(seed).standard_normal(count)


def modulated(rate, depth, seconds=2.0):
    time = np.arange(int(rate * seconds)) / rate
    return noise(len(time)) * (1 + depth * np.cos(2 * np.pi * 87 * time))


@pytest.mark.parametrize("count", [8000, 8009, 200_003])
def test_density_holds_the_power_of_a_tone_at_any_length(count):
    spectra = spectra_of(5 + 2 * np.sin(2 * np.pi * 440.3 * np.arange(count) / 8000), 8000)
    assert spectra.density.sum() * spectra.resolution == pytest.approx(2, rel=1e-3)
    assert spectra.density.argmax() * spectra.resolution == pytest.approx(440.3, abs=spectra.resolution)
    assert spectra.tracked is spectra.density


def test_a_long_recording_is_welchs_average():
    samples = noise(100_000)
    spectra = spectra_of(samples, 5000)
    _, expected = signal.welch(samples - samples.mean(), 5000, nperseg=20_000, detrend=False)
    assert (spectra.frames, spectra.resolution) == (9, 0.25)
    np.testing.assert_allclose(spectra.density[0, 1:-1], expected[1:-1], rtol=2e-3)


def test_moments_ignore_the_offset():
    samples = noise(5000) ** 3
    spectra = spectra_of(samples + 100, 5000)
    assert spectra.rms[0] == pytest.approx(samples.std(), rel=1e-4)
    assert spectra.peak[0] == pytest.approx(np.abs(samples - samples.mean()).max(), rel=1e-4)
    assert spectra.kurtosis[0] == pytest.approx(stats.kurtosis(samples, fisher=False), rel=1e-3)


def test_an_envelope_line_gives_the_depth_of_modulation_whatever_the_gain():
    samples = modulated(25_600, 0.4)
    spectra = spectra_of([samples, 1e-4 * samples], 25_600)
    line = round(87 / spectra.resolution)
    power = spectra.envelopes[:, -1, line - 2 : line + 3].sum(axis=1) * spectra.resolution
    np.testing.assert_allclose(np.sqrt(2 * power), 0.4, rtol=0.1)
    assert power[0] == pytest.approx(power[1], rel=1e-3)


def test_two_tones_do_not_beat_into_an_envelope_line():
    time = np.arange(51_200) / 25_600
    tones = sum(3 * np.sin(2 * np.pi * hz * time) for hz in (6000, 6087))
    beating, struck = spectra_of(noise(len(time)) + tones, 25_600), spectra_of(modulated(25_600, 0.4), 25_600)
    line = round(87 / beating.resolution)
    assert beating.envelope_lines[0, -1, line] < 12 < 25 < struck.envelope_lines[0, -1, line]


def test_sample_rates_share_their_bands():
    slow, fast = (spectra_of(noise(rate), rate) for rate in (12_000, 51_200))
    assert fast.bands[: len(slow.bands)] == slow.bands
    assert slow.bands[-1][1] <= 0.45 * 12_000 < 2 * slow.bands[-1][1]


def test_samples_that_are_not_finite_count_as_silence():
    samples = noise(4000)
    samples[[5, 900]] = np.nan, np.inf
    spectra = spectra_of(samples, 4000)
    assert spectra.rms[0] == pytest.approx(1, rel=0.05)
    assert np.isfinite(spectra.density).all() and np.isfinite(spectra.envelopes).all()
