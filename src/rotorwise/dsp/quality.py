"""Whether a recording shows the machine, or only a fault of the measurement.

No rule looks at level or peakedness, since that is where a severe fault shows.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.dsp.compiled import kernel
from rotorwise.dsp.lines import NEAR_BINS, line_near, scale_hum
from rotorwise.dsp.spectra import analyse
from rotorwise.dsp.tacho import FEWEST_PULSES, rotation_from_tacho
from rotorwise.machine import Machine
from rotorwise.recording import Recording

MIN_SAMPLES = 512  # the shortest block that wireless sensors send; fewer leave a band of the spectrum under two lines
FINEST_STEP = 2.0**-17  # of the range: smaller changes are rounding, whatever the file's precision
DEAD_STEPS = 2.5  # a range of two steps or less is a converter's last bit flickering
DEAD_RATIO = 1000.0  # 60 dB: no housing damps that much between two of its sensors
DROPOUT_RUN = 32  # equal samples in a row; a signal that was just moving by BUSY_STEPS never does that by chance
BUSY_STEPS = 2.0  # mean change a sample, in steps
STUCK_SHARE = 0.25  # one run this long is a dropout however quiet the signal
DROPOUT_SHARE = 0.001  # less than this hardly changes an averaged spectrum
RAIL_WIDTH = 0.002  # of the range: room for noise on a saturated amplifier's output
PILE_UP = 3.0  # samples at a rail over those just inside it; a pure tone, the worst honest case, gives 1.4
MIN_CLIPPED = 5  # a few samples may share the extreme by chance
HEAVY_CLIPPING = 0.05  # impacts that overload a sensor are brief and stay under this, so they are still judged
DRIFT_SECONDS = 0.2  # means over this time keep what lies below 2 Hz, where ISO 20816's band ends
DRIFT_BLOCKS = 4  # a short recording of known speed is cut into this many instead
HEAVY_DRIFT = 0.5  # of the power
LIGHT_DRIFT = 0.15  # a tone at shaft speed or above leaks at most 0.05 into the means
TURNING_HARMONICS = 10  # of the shaft; at speeds up to 3,600 rpm they stay among the harmonics known as hum
TURNING_DB = 15.0  # noise never stands this high, and two lines must: a machine at rest may pick up a stray tone
TACHO_ADVICE = ". If it is a tacho, give it pulses_per_rev in machine.toml, or leave it out with --channels"


@dataclass(frozen=True, slots=True)
class Quality:
    """What the gate found."""

    reason: str | None = None
    """Why the recording is unusable; None if it can be used."""
    warnings: tuple[str, ...] = ()


def assess(recording: Recording) -> Quality:
    """Check a recording by itself, with no baseline. The first fatal defect is the reason."""
    warnings: list[str] = []
    for fatal, message in _defects(recording):
        if fatal:
            return Quality(message, tuple(warnings))
        warnings.append(message)
    return Quality(None, tuple(warnings))


def _defects(recording: Recording) -> Iterator[tuple[bool, str]]:
    """Each defect, with whether it is fatal. The caller stops at the first that is."""
    count = recording.samples.shape[1]
    if count < MIN_SAMPLES:
        yield True, f"too short: {count} samples, and at least {MIN_SAMPLES} are needed"
    if not recording.vibration_rows:
        yield True, "no channel holds vibration"
    if recording.rpm == 0:
        yield True, "the machine is at rest: its speed is 0 rpm"
    levels: dict[str, list[tuple[float, str]]] = {}
    for signal, channel in zip(recording.samples, recording.channels, strict=True):
        if not (channel.vibration or channel.pulses_per_rev):
            continue
        name = f"channel `{channel.name}`"
        low, high = float(signal.min()), float(signal.max())
        if not np.isfinite(high - low):
            yield True, f"{name} holds {count - np.isfinite(signal).sum()} NaN or infinite values"
        elif channel.pulses_per_rev:
            due = recording.rpm / 60 * channel.pulses_per_rev * recording.duration if recording.rpm else np.inf
            if due > FEWEST_PULSES and not _pulses(signal, low, high, channel.pulses_per_rev):
                if _is_turning(recording):
                    yield False, f"{name} shows no pulses though the machine runs, so the speed is taken from the rpm"
                else:
                    yield True, f"the machine is at rest, or its tacho has failed: {name} shows no pulses"
        elif low == high:
            yield True, f"{name} is flat: every sample is {low:g}"
        else:
            variance, drift, step = _spread(signal, low, high, _drift_blocks(recording))
            for fatal, message in _signal_defects(signal, low, high, step, drift / variance):
                may_be_tacho = fatal and len(recording.vibration_rows) > 1 and _has_two_levels(signal, low, high)
                yield fatal, f"{name} {message}{TACHO_ADVICE * may_be_tacho}"
            if channel.unit:
                levels.setdefault(channel.unit, []).append((variance**0.5 * (high - low), name))
    for alike in levels.values():
        (least, quiet), (most, loud) = min(alike), max(alike)
        if most > DEAD_RATIO * least:
            yield True, f"{quiet} is dead: it is {20 * np.log10(most / least):.0f} dB below {loud}"


def _signal_defects(signal: Floats, low: float, high: float, step: float, drift: float) -> Iterator[tuple[bool, str]]:
    if high - low < DEAD_STEPS * step:
        yield True, "is dead: it only flickers between neighbouring values"
    rail = max(RAIL_WIDTH * (high - low), step / 2)
    if lost := _dropped(signal, low + rail, high - rail, step):
        share = lost / len(signal)
        yield share >= DROPOUT_SHARE, f"has dropouts: {lost} samples ({share:.2%}) are stuck at one value"
    if clipped := _clipped(signal, low + rail, high - rail, 2 * max(rail, step)):
        share = clipped / len(signal)
        heavy = share >= HEAVY_CLIPPING
        yield heavy, f"is {'heavily' if heavy else 'lightly'} clipped: {clipped} samples ({share:.2%}) are at a limit"
    if drift >= LIGHT_DRIFT:
        yield drift >= HEAVY_DRIFT, f"has a low-frequency ramp (ski slope) that holds {drift:.0%} of its power"


def _pulses(tacho: Floats, low: float, high: float, pulses_per_rev: float) -> bool:
    """Whether a tacho switches between two levels or beats evenly. Noise does neither: it stays near its middle."""
    return low < high and (_has_two_levels(tacho, low, high) or rotation_from_tacho(tacho, pulses_per_rev) is not None)


def _has_two_levels(signal: Floats, low: float, high: float) -> bool:
    return bool(2 * np.count_nonzero(np.abs(signal - (low + high) / 2) < (high - low) / 6) < len(signal))


def _is_turning(recording: Recording) -> bool:
    """Whether the vibration holds clear harmonics of a shaft near the nominal speed, other than hum."""
    shaft = Machine(name="shaft")
    spectra = analyse(recording, shaft)
    if not (spectra.speed.hz and spectra.speed.measured):
        return False
    lines, turn = spectra.lines.max(axis=0, keepdims=True), spectra.speed.hz / spectra.resolution
    scale_hum(lines, spectra.resolution, shaft, 0.0)
    heights = [line_near(lines[0], number * turn, NEAR_BINS)[0] for number in range(1, TURNING_HARMONICS + 1)]
    return sorted(heights)[-2] >= TURNING_DB


def _drift_blocks(recording: Recording) -> int:
    """How many stretches to average. Each lasts a turn or more, so that imbalance averages out."""
    seconds = DRIFT_SECONDS
    if recording.rpm:
        seconds = max(60 / recording.rpm, min(seconds, recording.duration / DRIFT_BLOCKS))
    return max(1, int(min(recording.duration / seconds, recording.samples.shape[1] / DROPOUT_RUN)))


@kernel
def _spread(signal: Floats, low: float, high: float, blocks: int) -> tuple[float, float, float]:
    """The variance and that of the blocks' means, both over the range squared, and the quantisation step."""
    scale, count = 1 / (high - low), len(signal)
    total = squares = block_squares = 0.0
    for block in range(blocks):
        part = signal[block * count // blocks : (block + 1) * count // blocks]
        block_total = 0.0
        for i in range(len(part)):
            value = (part[i] - low) * scale
            block_total += value
            squares += value * value
        total += block_total
        block_squares += block_total**2 / len(part)
    # Positive floats sort as their bits do, and a minimum of integers vectorises.
    finest = np.float32(FINEST_STEP * (high - low)).view(np.int32)
    step = widest = np.float32(high - low).view(np.int32)
    for i in range(count - 1):
        change = np.float32(abs(signal[i + 1] - signal[i])).view(np.int32)
        step = min(step, change if change >= finest else widest)
    offset = (total / count) ** 2
    return squares / count - offset, block_squares / count - offset, float(np.int32(step).view(np.float32))


@kernel
def _clipped(signal: Floats, bottom: float, top: float, shoulder: float) -> int:
    """Samples piled up beyond `bottom` or `top`, against those within `shoulder` of them on the inside."""
    at_bottom = at_top = near_bottom = near_top = 0
    for i in range(len(signal)):
        at_bottom += signal[i] <= bottom
        near_bottom += signal[i] <= bottom + shoulder
        at_top += signal[i] >= top
        near_top += signal[i] >= top - shoulder
    clipped = 0
    for at, near in ((at_bottom, near_bottom), (at_top, near_top)):
        if at >= MIN_CLIPPED and at > PILE_UP * (near - at):
            clipped += at
    return clipped


@kernel
def _dropped(signal: Floats, bottom: float, top: float, step: float) -> int:
    """Samples in runs of one value that cut a busy signal off. Ringing that dies away is no dropout."""
    count, lost, end = len(signal), 0, 0
    stride = DROPOUT_RUN // 2  # every long run holds two successive probes
    for probe in range(0, count - stride, stride):
        value = signal[probe]
        if probe < end or signal[probe + stride] != value:
            continue
        start = end = probe
        while start > 0 and signal[start - 1] == value:
            start -= 1
        while end < count and signal[end] == value:
            end += 1
        if end - start < DROPOUT_RUN or not (value == 0 or bottom < value < top):
            continue
        # A run that opens the recording is judged by how the recording ends: what follows it may be an impact.
        before = start if start >= stride else count
        movement = 0.0
        for i in range(before - stride + 1, before):
            movement += abs(signal[i] - signal[i - 1])
        if movement > BUSY_STEPS * step * stride or end - start > STUCK_SHARE * count:
            lost += end - start
    return lost
