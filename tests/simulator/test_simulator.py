import tomllib
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy import signal, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from rotorwise.errors import UsageError
from rotorwise.machine import Limits, Machine, NamedOrder
from rotorwise.simulator import CONDITIONS, Fault, bearing_rig, gearbox, simulate, write_machine, write_wav

GEARBOX = gearbox()
SHAFT = bearing_rig(channels=("housing", "axial"))
SECONDS = 4
FREQUENCIES = np.arange(100_000) / SECONDS


def record(rig, *faults, rpm=1200, row=0):
    return simulate(rig, faults, rpm=rpm, seconds=SECONDS, speed_error=0).samples[row]


def amplitudes(values):
    window = signal.get_window("flattop", len(values))
    return 2 * np.abs(np.fft.rfft((values - values.mean()) * window)) / window.sum()


def line(values, hertz):
    return amplitudes(values)[np.flatnonzero(np.abs(FREQUENCIES - hertz) < 0.6)].max()


def strongest(values, low, high):
    band = np.flatnonzero((low <= FREQUENCIES) & (high >= FREQUENCIES))
    return FREQUENCIES[band[np.abs(np.fft.rfft(values))[band].argmax()]]


def envelope(values):
    return np.abs(signal.hilbert(values))


def pulse_times(recording):
    high = recording.samples[-1] > 2.5
    return np.flatnonzero(high[1:] & ~high[:-1]) / recording.rate


def test_the_same_arguments_give_the_same_samples():
    first, again, other = (simulate(GEARBOX, rpm=rpm, seed=seed) for rpm, seed in [(720, 1), (720.0, 1), (720, 2)])
    assert first.samples.shape == (1, 25_600)
    np.testing.assert_array_equal(first.samples, again.samples)
    assert not np.allclose(first.samples, other.samples)


def test_a_healthy_gearbox_sings_at_its_mesh_frequency():
    healthy = record(GEARBOX, rpm=720)
    assert strongest(healthy, 100, 1000) == pytest.approx(53 * 12, abs=0.5)
    assert 0.1 < healthy.std() < 1
    assert stats.kurtosis(healthy) < 0.5


@pytest.mark.parametrize("kind", ["breakage", "crack", "chafing"])
@pytest.mark.parametrize(("shaft", "hertz"), [(1, 20), (2, 20 * 53 / 80)])
def test_a_damaged_tooth_beats_once_a_turn_of_its_own_shaft(kind, shaft, hertz):
    beats = envelope(record(GEARBOX, Fault(kind, shaft=shaft)))
    assert strongest(beats, 5, 24) == pytest.approx(hertz, abs=0.3)


def test_wear_lifts_the_higher_mesh_harmonics_most():
    healthy, worn = record(GEARBOX, rpm=600), record(GEARBOX, Fault("wear"), rpm=600)
    first, third = (line(worn, n * 530) / line(healthy, n * 530) for n in (1, 3))
    assert 1.3 < first < third


def test_eccentricity_puts_sidebands_round_the_mesh_line():
    healthy, eccentric = record(GEARBOX), record(GEARBOX, Fault("eccentricity"))
    for sideband in (1040, 1080):
        assert line(eccentric, sideband) > 5 * line(healthy, sideband)


@pytest.mark.parametrize("kind", ["outer race", "inner race", "ball", "cage"])
def test_a_bearing_fault_beats_at_its_order_less_slip(kind):
    hertz = 20 * SHAFT.machine.bearings[0].fault_orders[kind]
    beats = envelope(record(SHAFT, Fault(kind)))
    assert strongest(beats, 0.6 * hertz, 1.6 * hertz) == pytest.approx(hertz, rel=0.01, abs=0.2)


@pytest.mark.parametrize(("kind", "modulated"), [("inner race", True), ("outer race", False)])
def test_only_an_inner_race_goes_through_the_load_zone(kind, modulated):
    beats = envelope(record(SHAFT, Fault(kind)))
    assert (line(beats, 20) > 0.3 * beats.mean()) == modulated


def test_a_bearing_is_chosen_by_name_or_by_shaft():
    hertz = 20 * 53 / 80 * GEARBOX.machine.bearings[1].fault_orders["outer race"]
    for fault in (Fault("outer race", 3, bearing="output"), Fault("outer race", 3, shaft=2)):
        assert strongest(envelope(record(GEARBOX, fault)), 30, 80) == pytest.approx(hertz, rel=0.015)


def test_imbalance_is_about_twelve_millimetres_a_second_and_radial():
    radial, axial = (line(record(SHAFT, Fault("imbalance"), rpm=1500, row=row), 25) for row in (0, 1))
    assert radial * 9806.65 / (2 * np.pi * 25) / np.sqrt(2) == pytest.approx(12.6, rel=0.15)
    assert axial < radial / 5


def test_misalignment_is_strongest_at_twice_shaft_speed():
    assert strongest(record(SHAFT, Fault("misalignment"), row=1), 5, 300) == 40


def test_looseness_has_high_and_half_orders():
    healthy, loose = record(SHAFT), record(SHAFT, Fault("looseness"))
    for hertz in (30, 140):
        assert line(loose, hertz) > 5 * line(healthy, hertz)


@pytest.mark.parametrize("rpm", [600, 2400])
def test_a_resonance_stays_put_when_the_speed_changes(rpm):
    rig = bearing_rig(resonances=[3000])
    frequencies, power = signal.welch(record(rig, rpm=rpm), rig.rate, nperseg=128)
    assert frequencies[10 + power[10:].argmax()] == pytest.approx(3000, abs=100)


def test_level_grows_with_speed_load_and_severity():
    def level(rpm=600, load=1.0, severity=0.0):
        return simulate(GEARBOX, [Fault("inner race", severity)], rpm=rpm, load=load).samples.std()

    assert level(rpm=0) < 0.01 < level(load=0) < level() < level(rpm=1200)
    assert level() < level(severity=2) < level(severity=4)


def test_hum_remains_at_rest():
    assert strongest(record(SHAFT, rpm=0), 5, 1000) == 50


def test_the_tacho_follows_a_ramp():
    recording = simulate(gearbox(pulses_per_rev=10), rpm=300, end_rpm=720, seconds=2, speed_error=0)
    times = pulse_times(recording)
    np.testing.assert_allclose(1 / np.diff(times) / 10, 5 + 3.5 * (times[1:] + times[:-1]) / 2, rtol=0.01)
    assert recording.rpm == 510
    assert recording.vibration_rows == [0]


def test_the_true_speed_is_off_the_nominal_one():
    recording = simulate(gearbox(pulses_per_rev=1), rpm=600, speed_error=-0.06)
    assert recording.rpm == 600
    assert 1 / np.diff(pulse_times(recording)).mean() == pytest.approx(9.4, rel=0.002)


def test_the_ten_conditions_differ_in_their_spectra_but_not_just_in_level():
    def floors(seeds):
        runs = [(name, rpm, seed) for name in CONDITIONS for rpm in (480, 720, 900) for seed in seeds]
        signals = [simulate(GEARBOX, CONDITIONS[name], rpm=rpm, seed=seed).samples[0] for name, rpm, seed in runs]
        power = signal.periodogram(np.array(signals), window="hann")[1][:, 1:]
        return np.log(power).reshape(len(runs), 64, -1).mean(axis=2), [name for name, _, _ in runs]

    (train, names), (test, truth) = floors(range(3)), floors(range(3, 5))
    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    assert model.fit(train, names).score(test, truth) > 0.95
    assert model.fit(train.mean(axis=1)[:, None], names).score(test.mean(axis=1)[:, None], truth) < 0.6


def test_written_files_give_back_the_machine_and_the_values(tmp_path):
    rig = gearbox('Süd "7"', pulses_per_rev=1)
    extras = {"orders": (NamedOrder(name="vanes", order=7),), "limits": Limits(velocity=4.5)}
    rig = replace(rig, machine=rig.machine.model_copy(update=extras))
    recording = simulate(rig, CONDITIONS["missing pinion tooth"], rpm=720)

    machine = Machine(**tomllib.loads(write_machine(tmp_path / "machine.toml", rig).read_text(encoding="utf-8")))
    values, rate = soundfile.read(write_wav(tmp_path / "a.wav", recording, rig))

    assert (machine, rate) == (rig.machine, rig.rate)
    np.testing.assert_allclose(values * [sensor.scale for sensor in machine.channels], recording.samples.T, atol=1e-3)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Fault("rust"), "unknown fault"),
        (lambda: Fault("wear", -1), "severity"),
        (lambda: record(SHAFT, Fault("wear")), "no gears"),
        (lambda: record(SHAFT, Fault("imbalance", shaft=2)), "no shaft 2"),
        (lambda: record(SHAFT, Fault("ball", bearing="fan")), "no bearing named 'fan'"),
        (lambda: record(SHAFT, rpm=-1), "negative"),
    ],
)
def test_an_impossible_request_is_refused(call, words):
    with pytest.raises(UsageError, match=words):
        call()
