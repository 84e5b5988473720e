from dataclasses import replace

import numpy as np
import pytest

from rotorwise.dsp.spectra import analyse
from rotorwise.dsp.tacho import rotation_from_tacho
from rotorwise.simulator import bearing_rig, gearbox, simulate


def mesh_height(spectra, spectrum):
    """The share of the spectrum's power near the mesh that lies in the mesh line itself."""
    line = round(53 * spectra.speed.hz / spectra.resolution)
    return spectrum[0, line - 2 : line + 3].sum() / spectrum[0, line // 2 : line * 3 // 2].sum()


@pytest.mark.parametrize("rig", [gearbox(), bearing_rig()], ids=["gearbox", "bearing"])
@pytest.mark.parametrize("error", [-0.08, 0.0, 0.06])
def test_nominal_speed_is_refined_from_the_signal(rig, error):
    speed = analyse(simulate(rig, rpm=1200, speed_error=error), rig.machine).speed
    assert speed.source == "signal"
    assert speed.rpm == pytest.approx(1200 * (1 + error), rel=1e-3)


def test_noise_leaves_the_speed_nominal_and_no_rpm_leaves_none():
    rig = bearing_rig()
    recording = simulate(rig, rpm=1200, seconds=3)
    noise = np.random.default_rng(0).standard_normal(recording.samples.shape, np.float32)
    speed = analyse(replace(recording, samples=noise), rig.machine).speed
    assert (speed.source, speed.rpm, speed.variation) == ("nominal", 1200, 0)
    assert analyse(replace(recording, rpm=None), rig.machine).speed.source == "none"


def test_the_machines_rpm_serves_a_recording_that_has_none():
    rig = bearing_rig()
    recording = replace(simulate(rig, rpm=1200, speed_error=0.02), rpm=None)
    assert analyse(recording, rig.machine.model_copy(update={"rpm": 1200})).speed.rpm == pytest.approx(1224, rel=1e-3)


@pytest.mark.parametrize(("pulses", "source"), [(1, "tacho"), (10, "tacho"), (None, "signal")])
def test_order_tracking_makes_the_mesh_of_a_ramp_one_line(pulses, source):
    rig = gearbox(pulses_per_rev=pulses)
    spectra = analyse(simulate(rig, rpm=300, end_rpm=720, seconds=4, speed_error=0.03), rig.machine)
    assert spectra.speed.source == source
    assert spectra.speed.rpm == pytest.approx(510 * 1.03, rel=2e-3)
    assert spectra.speed.variation == pytest.approx(420 / 510, rel=0.05)
    assert mesh_height(spectra, spectra.tracked) > 0.8 > 0.1 > mesh_height(spectra, spectra.density)
    assert len(spectra.channels) == 1


def test_a_dead_tacho_gives_way_to_the_signal():
    rig = gearbox(pulses_per_rev=10)
    recording = simulate(rig, rpm=900, speed_error=0.02)
    recording.samples[-1] = np.random.default_rng(0).normal(0, 0.01, recording.samples.shape[1])
    speed = analyse(recording, rig.machine).speed
    assert (speed.source, speed.rpm) == ("signal", pytest.approx(918, rel=1e-3))


def test_missed_and_doubled_pulses_are_mended():
    tacho = (np.arange(20_000) % 200 >= 150).astype(np.float32)
    tacho[8150:8200], tacho[12_030:12_040] = 0, 1
    rotation = rotation_from_tacho(tacho, 2)
    assert rotation.turns_per_sample == pytest.approx(1 / 400)
    assert rotation.wander < 1e-3
