import numpy as np
import pytest
import reference_features
from scipy import stats

from rotorwise.features.statistical import FEATURE_NAMES, statistical_features
from rotorwise.simulator import CONDITIONS, gearbox, simulate

RANDOM = np.random.default_rng(0).standard_normal((2, 70_001))


def named(signal):
    return dict(zip(FEATURE_NAMES, statistical_features(np.array([signal]))[0], strict=True))


def test_the_papers_count_of_each_kind():
    assert len(set(FEATURE_NAMES)) == 817
    counts = [sum(name.startswith(kind) for name in FEATURE_NAMES) for kind in ("time", "band", "octave", "packet")]
    assert counts == [7, 640, 90, 80]


def test_a_sine_has_its_textbook_values():
    # Line 205 of 800: in the 21st band of 10 lines, the octave of lines 201 to 400, and the 5th packet of 50 lines.
    step = 2 * np.pi * 205 / 1600
    features = named(3 * np.cos(step * np.arange(1600)))
    expected = {
        "time_rms": 3 / 2**0.5,
        "time_energy_operator": 9 * np.sin(step) ** 2,
        "time_crest_factor": 2**0.5,
        "time_mean": 0,
        "time_std": 3 / 2**0.5,
        "time_variance": 4.5,
        "time_skewness": 0,
        "band21_linear_mean": 3 / 10,
        "band21_linear_rms": 3 / 10**0.5,
        "band21_linear_std": 0.9,
        "band21_linear_kurtosis": 73 / 9,
        "band22_linear_rms": 0,
        "band22_db_mean": 20 * np.log10(3e-6 / 2**0.5),
        "octave14_linear_mean": 3 / 200,
        "octave15_linear_mean": 0,
    }
    assert {name: features[name] for name in expected} == pytest.approx(expected, rel=1e-5, abs=1e-5)
    assert max((name for name in features if "db7" in name), key=features.get) == "packet05_db7_energy"


@pytest.mark.parametrize("height", np.geomspace(1e-9, 1e9, 8))
def test_an_impulse_has_a_flat_spectrum(height):
    features = named(height * np.eye(1, 1000)[0])
    for name in ("band01_db_mean", "band80_db_mean", "octave15_db_mean"):
        assert features[name] == pytest.approx(20 * np.log10(height / 500), abs=5e-5)


def test_moments_agree_with_scipy():
    signal = np.exp(RANDOM[0, :8000])
    features, band = named(signal), np.abs(np.fft.rfft(signal))[101:151] / 4000
    assert features["time_skewness"] == pytest.approx(stats.skew(signal))
    assert features["band03_linear_kurtosis"] == pytest.approx(stats.kurtosis(band, fisher=False), rel=1e-5)
    assert features["band03_db_std"] == pytest.approx(stats.tstd(20 * np.log10(band), ddof=0), rel=1e-5)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("length", [1, 2, 3, 17, 160, 2048, 11_880, 25_600, 70_001])
def test_equal_to_the_plain_reference(length, precision):
    signals = (RANDOM[:, :length] - 1000).astype(precision)
    expected = reference_features.features(signals.astype(np.float64))
    np.testing.assert_allclose(statistical_features(signals), expected, rtol=2e-4, atol=1e-8)


def test_equal_to_the_plain_reference_on_a_gearbox():
    signals = np.vstack([simulate(gearbox(), faults, rpm=720).samples for faults in CONDITIONS.values()])
    expected = reference_features.features(signals.astype(np.float64))
    np.testing.assert_allclose(statistical_features(signals), expected, rtol=2e-3, atol=1e-8)


@pytest.mark.parametrize("value", [0, 0.1])
@pytest.mark.parametrize("length", [1, 5, 2048])
def test_a_constant_gives_finite_values(length, value):
    features = named(np.full(length, value))
    assert np.isfinite(list(features.values())).all()
    assert (features["time_mean"], features["time_std"]) == (value, 0)


def test_a_row_does_not_depend_on_its_batch():
    signals = np.random.default_rng(1).standard_normal((150, 2048))
    table = statistical_features(signals)
    for row in (0, 63, 64, 149):
        np.testing.assert_allclose(table[row], statistical_features(signals[row : row + 1])[0], rtol=1e-4)


def test_integers_strides_and_no_signals():
    counts = np.asfortranarray(RANDOM[:, :600] * 7000).astype(np.int16)[:, ::2]
    np.testing.assert_array_equal(statistical_features(counts), statistical_features(np.array(counts, float)))
    assert statistical_features(np.empty((0, 100))).shape == (0, 817)
