"""Fewer points to draw, with every peak still at its own place and height."""

import numpy as np

from rotorwise.arrays import Floats, Ints


def peaks(values: Floats, most: int) -> Ints:
    """The place of the largest value in each of at most `most` equal stretches. NaN is never a peak."""
    width = max(-(-len(values) // most), 1)
    padded = np.full(-(-len(values) // width) * width, -np.inf)
    padded[: len(values)] = np.where(np.isnan(values), -np.inf, values)
    places = padded.reshape(-1, width).argmax(axis=1) + np.arange(0, len(padded), width)
    return np.asarray(places[padded[places] > -np.inf])


def extremes(values: Floats, most: int) -> Ints:
    """The same for the largest and the smallest."""
    return np.union1d(peaks(values, max(most // 2, 1)), peaks(-values, max(most // 2, 1)))


def each_lane(lanes: Ints, most: int) -> Ints:
    """The first place of each lane in each of `most` stretches, and the last place, so that a rare lane stays."""
    stretches = np.arange(len(lanes)) * most // len(lanes)
    return np.union1d(np.unique(stretches * (lanes.max() + 1) + lanes, return_index=True)[1], [len(lanes) - 1])
