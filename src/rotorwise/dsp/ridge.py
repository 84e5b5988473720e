"""The shaft's angle from the vibration itself, for a speed that varies with no tacho.

The comb of the meshes, or else of the shaft's or a race's harmonics, is followed through short frames as the best
connected path. The phase of its clearest line then takes out what error is left.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import fft

from rotorwise.arrays import Floats, Ints
from rotorwise.dsp.compiled import kernel
from rotorwise.dsp.envelope import USABLE_SHARE
from rotorwise.dsp.frames import Framing, power
from rotorwise.dsp.lines import prominence, scale_hum
from rotorwise.dsp.orders import Rotation
from rotorwise.dsp.speed import HUM_WEIGHT, RACE_HARMONICS, STEP_BINS, comb_of, comb_scores, race_orders
from rotorwise.machine import Machine

SHORTEST_SECONDS, FEWEST_FRAMES = 1.5, 5
"""A shorter recording is taken as steady."""
MOST_FRAMES = 2000
"""A very long recording is sampled with gaps, which bounds the memory."""
SHAFT_CYCLES, MESH_CYCLES = 8, 48
"""In a frame: enough to resolve the lines, and few enough that a ramp leaves them sharp."""
SHAFT_HARMONICS = 6
RACE_WEIGHTS = np.full(RACE_HARMONICS, 0.7)
"""A damaged race can drown the shaft's own lines. It follows the speed too, give or take its slip."""
FINEST_STEP = 0.002
"""Of the grid of speeds, as a share; it bounds the cost for gears with many teeth."""
RANGE = (0.5, 1.6)
"""Of the speed, as a share of nominal."""
MEAN_ERROR = 0.2
"""A path whose mean is further than this from nominal is on another line."""
MOST_STEP, STEP_COST = 0.12, 100.0
"""The most that the speed may change between frames, as a share of nominal, and a score's loss for each unit."""
CLEAR_SCORE = 6.0
"""The least mean score of a path: a line of 16 dB in every frame."""
LEAST_VARIATION = 0.006
"""A path that moves less than this shows only its own scatter."""
PHASE_BAND = 0.4
"""The phase is read within this share of the slowest shaft's speed, which keeps out sidebands and neighbours."""


class _Path(NamedTuple):
    score: float
    places: Floats
    """The shaft's speed in each frame, in bins."""
    orders: Floats


def rotation_from_signal(signal: Floats, rate: float, nominal_hz: float, machine: Machine) -> Rotation | None:
    """None if the speed is steady or cannot be followed. `signal` has shape (channels, samples)."""
    samples = signal.shape[1]
    if samples < SHORTEST_SECONDS * rate:
        return None
    orders, weights = comb_of(machine)
    if heard := [mesh for mesh in machine.mesh_orders if mesh * nominal_hz * RANGE[1] < USABLE_SHARE * rate]:
        turns, combs = MESH_CYCLES / min(heard), [(orders[orders >= min(heard)], weights[orders >= min(heard)])]
    else:
        turns, combs = SHAFT_CYCLES, [(orders[orders <= SHAFT_HARMONICS], weights[orders <= SHAFT_HARMONICS])]
        combs += [(race * np.arange(1.0, RACE_HARMONICS + 1), RACE_WEIGHTS) for race in race_orders(machine)]
    length = round(turns * rate / nominal_hz)
    if samples < (FEWEST_FRAMES + 1) * length / 2 or length < 4 * SHAFT_CYCLES:
        return None
    framing = Framing.overlapping(samples, rate, length)
    framing = replace(framing, count=min(framing.count, MOST_FRAMES))
    centre = nominal_hz / framing.resolution
    top = int(centre * max(orders.max() for orders, _ in combs) * RANGE[1]) + 4
    lines = prominence(np.array([power(frame[:, :top]) for frame in framing.transforms(signal)]))
    levels = np.ascontiguousarray(lines.max(axis=1))
    scale_hum(levels, framing.resolution, machine, HUM_WEIGHT)
    path = max((_follow(levels, centre, *comb) for comb in combs), key=lambda path: path.score)
    if path.score < CLEAR_SCORE or np.ptp(path.places) < LEAST_VARIATION * centre:
        return None
    bins = np.minimum(np.rint(path.places[:, None] * path.orders).astype(int), lines.shape[2] - 1)
    heights = np.take_along_axis(lines, bins[:, None, :], axis=2).mean(axis=0)
    row, line = divmod(int(heights.argmax()), len(path.orders))
    rough = _integrated(path.places / framing.size, samples, length)
    return _phase_locked(signal[row : row + 1], rough, path.orders[line], PHASE_BAND * min(machine.shaft_orders))


def _follow(levels: Floats, centre: float, orders: Floats, weights: Floats) -> _Path:
    step = max(STEP_BINS / (centre * orders.max()), FINEST_STEP)
    grid = (centre * RANGE[0], centre * step, int((RANGE[1] - RANGE[0]) / step))
    scores, fits = np.array([comb_scores(level[None], *grid, orders, weights) for level in levels]).swapaxes(0, 1)
    path = (np.arange(len(levels)), _best_path(np.ascontiguousarray(scores), int(MOST_STEP / step), STEP_COST * step))
    places, score = fits[path], float(scores[path].mean())
    places = np.median([np.r_[places[0], places[:-1]], places, np.r_[places[1:], places[-1]]], axis=0)
    return _Path(score if abs(places.mean() / centre - 1) <= MEAN_ERROR else 0.0, places, orders)


def _integrated(speeds: Floats, samples: int, length: int) -> Rotation:
    """The angle from the speed at each frame's middle, in turns a sample, with the trend carried to the ends."""
    middles = np.linspace(length / 2, samples - length / 2, len(speeds))
    reach = length / 2 / (middles[2] - middles[0])
    first, last = speeds[0] + reach * (speeds[0] - speeds[2]), speeds[-1] + reach * (speeds[-1] - speeds[-3])
    knots = np.linspace(0, samples, 8 * len(speeds) + 1)
    between = np.interp((knots[1:] + knots[:-1]) / 2, np.r_[0, middles, samples], np.r_[first, speeds, last])
    return Rotation(knots, np.r_[0, np.cumsum(between * np.diff(knots))])


def _phase_locked(signal: Floats, rough: Rotation, order: float, band: float) -> Rotation:
    """Correct `rough` by the phase of the line at `order`, demodulated within `band` orders of it."""
    size = fft.next_fast_len(int(1.25 * signal.shape[1]), real=True)
    turn = rough.turns_per_sample * size
    centre, half = round(order * turn), max(int(band * turn), 1)
    offsets = np.arange(-half, half + 1)
    line = fft.rfft(rough.steadied(signal)[0], size).take(centre + offsets, mode="clip")
    baseband = np.zeros(8 * half, complex)
    baseband[offsets] = line * np.cos(np.pi / 2 * offsets / (half + 1)) ** 2
    phase = np.unwrap(np.angle(fft.ifft(baseband))) / (2 * np.pi)
    share = rough.turns / turn
    cycles = centre * share + np.interp(share, np.arange(len(phase)) / len(phase), phase)
    return Rotation(rough.samples, cycles / order)


@kernel
def _best_path(scores: Floats, reach: int, cost: float) -> Ints:
    """Viterbi's path through (frames, states): the highest total, less `cost` for each state moved."""
    frames, states = scores.shape
    came_from, totals, state = np.zeros((frames, states), np.int16), np.zeros((2, states)), 0
    for frame in range(frames):
        before, now = totals[frame % 2], totals[1 - frame % 2]
        # The cost is linear in the step, so one sweep from each side finds every state's best predecessor.
        for direction in (1, -1):
            best = 0 if direction == 1 else states - 1
            for index in range(states):
                at = index if direction == 1 else states - 1 - index
                if abs(at - best) > reach or before[at] >= before[best] - cost * abs(at - best):
                    best = at
                total = before[best] - cost * abs(at - best)
                if direction == 1 or total > now[at]:
                    now[at], came_from[frame, at] = total, best
        for at in range(states):
            now[at] += scores[frame, at]
            state = at if at == 0 or now[at] > now[state] else state
    path = np.zeros(frames, np.int64)
    for frame in range(frames - 1, -1, -1):
        path[frame], state = state, came_from[frame, state]
    return path
