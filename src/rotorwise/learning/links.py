"""Which cells at different speeds and loads could be one condition."""

import numpy as np

from rotorwise.arrays import Floats, Ints
from rotorwise.dsp.compiled import kernel
from rotorwise.learning.partitions import mean_by, reduce_by, rows_by
from rotorwise.learning.samples import SAME_SPEED, Samples
from rotorwise.learning.space import Hints, column_means

SMOOTH_BANDS = 10.0  # speed and load tilt the floor and bend it over about this many bands; its detail stays
NOISE_SQUARE = 0.5  # what one recording's own scatter adds to a squared step
LEAST_STEP = 0.5
POWER = 0.3  # a step grows slowly with the gap in speed
NEXT_SPEED = 1.6  # speeds within this many times the least gap are a cell's next ones
LONG_STEP = 2.2  # in units of noise: a step of one condition to its next speed is shorter on every test rig,
UNUSUAL_STEP = 1.35  # and within this many times the machine's usual step. Only one that passes both is refused.
LONG_LOAD_STEP = 3.6  # load can change a gear's whole sound, so it is given more room


def fingerprints(samples: Samples, hints: Hints) -> Floats:
    """The features that speed and load move least, in units of their noise."""
    values = np.nan_to_num(samples.values - column_means(samples.values))
    for spectrum in range(hints.floors.max() + 1):
        columns = np.flatnonzero(hints.floors == spectrum)
        weights = np.exp(-0.5 * ((columns - columns[:, None]) / SMOOTH_BANDS) ** 2).astype(np.float32)
        values[:, columns] -= values[:, columns] @ (weights / weights.sum(axis=0))
    used = hints.steady > 0
    return np.asarray(values[:, used] * (hints.steady / hints.noise / hints.steady[used].mean())[used], np.float32)


@kernel
def _mean_differences(rows: Floats) -> Floats:
    means = np.zeros((len(rows), len(rows)))
    for first in range(len(rows)):
        for second in range(first):
            total = np.float32(0)
            for column in range(rows.shape[1]):
                total += abs(rows[first, column] - rows[second, column])
            means[first, second] = means[second, first] = total / rows.shape[1]
    return means


def steps_between(samples: Samples, hints: Hints, cells: Ints, context: Ints) -> tuple[Floats, Floats]:
    """For each two cells, how far their fingerprints differ, and that as a share of what speed and load explain."""
    first, shares = np.array([rows[0] for rows in rows_by(cells)]), 1 / np.bincount(cells)
    differences = _mean_differences(np.ascontiguousarray(mean_by(cells, fingerprints(samples, hints))))
    steps = np.sqrt(np.maximum(differences**2 - NOISE_SQUARE * (shares + shares[:, None]), LEAST_STEP**2 / 2))
    gaps = np.nan_to_num(np.abs(samples.speed[first] - samples.speed[first, None]))
    gaps[gaps <= SAME_SPEED] = 0
    usual = _usual_step(steps, gaps, context[first]) * gaps**POWER
    by_speed = np.minimum(steps / LONG_STEP, steps / np.maximum(usual, LEAST_STEP) / UNUSUAL_STEP)
    return steps, np.where(gaps > 0, by_speed, steps / LONG_LOAD_STEP)


def _usual_step(steps: Floats, gaps: Floats, context: Ints) -> float:
    """The median step from a cell to its best match at a next speed, for a gap of 1."""
    best, gaps = reduce_by(np.minimum, context, steps), reduce_by(np.minimum, context, gaps)
    near = (gaps > 0) & (gaps <= NEXT_SPEED * np.where(gaps > 0, gaps, np.inf).min(axis=0))
    return float(np.median(best[near] / gaps[near] ** POWER)) if near.any() else 0.0
