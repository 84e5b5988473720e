"""Cells: samples that are alike and were taken at one speed and load, where nothing but the machine differs."""

from dataclasses import dataclass

import numpy as np

from rotorwise.arrays import Floats, Ints
from rotorwise.learning.calibration import leading
from rotorwise.learning.comparison import squared_gaps
from rotorwise.learning.groups import Groups
from rotorwise.learning.partitions import join_nearest, mean_by, renumber, rows_by
from rotorwise.learning.peaks import find_peaks

FOUNDING = 1.5  # in repeat distances: the threshold of a young group
ALIKE = 2.2  # cells under this contrast are one; conditions on the test rigs start at 2.4
LINE_CONTRAST = 4.5  # lines that differ by this many times their noise count as a contrast of 1
OWN_STEP_SIZE = 3  # a smaller cell goes by the repeat distance alone
PEAKS_SIZE = 6  # two clusters of three: the least that density peaks can divide


@dataclass(frozen=True)
class Cloud:
    """Samples placed in a space."""

    points: Floats
    lines: Floats
    """In units of their noise. A few lines hardly move a distance, so they are compared apart."""
    repeats: Floats
    """For each sample, the distance to expect to another recording of the same state."""

    def __getitem__(self, rows: Ints) -> "Cloud":
        return Cloud(self.points[rows], self.lines[rows], self.repeats[rows])

    def contrasts(self, owners: Ints, steps: Floats) -> Floats:
        """For each two cells, their members' distance over that between like recordings.

        The yardstick is the repeat distance, or the looser cell's own `steps` to a nearest neighbour.
        """
        centroids, lines = mean_by(owners, self.points), mean_by(owners, self.lines)
        variances = mean_by(owners, ((self.points - centroids[owners]) ** 2).sum(axis=1))
        gaps = np.sqrt(squared_gaps(centroids, centroids) + variances + variances[:, None])
        scale = np.maximum(
            mean_by(owners, steps) * (np.bincount(owners) >= OWN_STEP_SIZE), mean_by(owners, self.repeats)
        )
        scales = np.maximum(scale, scale[:, None])
        contrasts = gaps / scales
        first, second = np.nonzero(np.triu(contrasts < 2 * ALIKE, 1))
        by_lines = (
            leading(np.abs(lines[first] - lines[second])) / LINE_CONTRAST * self.repeats.min() / scales[first, second]
        )
        contrasts[first, second] = contrasts[second, first] = np.maximum(contrasts[first, second], by_lines)
        return np.asarray(contrasts)

    def cells(self) -> Ints:
        """Each sample's cell, from 0, if all are of one speed and load."""
        if len(self.points) == 1:
            return np.zeros(1, int)
        owners, (_, steps) = self._fragments(), nearest_others(self.points)
        while True:
            contrasts = self.contrasts(owners, steps)
            heirs = join_nearest(np.where(contrasts < ALIKE, contrasts, np.inf))
            if heirs.max() == owners.max():
                return owners
            owners = heirs[owners]

    def _fragments(self) -> Ints:
        """Evolving groups, each divided by density peaks, as a chain of neighbours can lead from fault to fault."""
        groups = Groups(self.points.shape[1], young_threshold=FOUNDING * self.repeats.min()).learn(self.points).groups
        groups = np.where(groups < 0, -1 - np.arange(len(groups)), groups)
        parts = np.zeros(len(groups), int)
        for rows in rows_by(groups):
            if len(rows) >= PEAKS_SIZE:
                parts[rows] = find_peaks(self.points[rows]).labels
        return renumber(groups, parts)


def nearest_others(points: Floats) -> tuple[Ints, Floats]:
    """Each point's nearest other, and the distance to it."""
    gaps = squared_gaps(points, points)
    np.fill_diagonal(gaps, np.inf)
    return gaps.argmin(axis=1), np.sqrt(gaps.min(axis=1))
