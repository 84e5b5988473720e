"""Unlabelled samples into patterns, of which speed and load make none of their own.

At one speed and load, samples that differ are different conditions, and those alike form a cell. Cells are then
linked across speeds and loads, nearest first, and never two that were seen to differ side by side.
"""

from dataclasses import dataclass, replace

import numpy as np

from rotorwise.arrays import Bools, Floats, Ints
from rotorwise.learning.cells import ALIKE, Cloud, nearest_others
from rotorwise.learning.comparison import squared_gaps
from rotorwise.learning.grade import NEW_SIZE
from rotorwise.learning.links import steps_between
from rotorwise.learning.partitions import join_nearest, mean_by, reduce_by, reduce_pairs, renumber, rows_by
from rotorwise.learning.peaks import find_peaks
from rotorwise.learning.samples import Samples
from rotorwise.learning.space import LEAST_NOISE, Hints, Space, column_means, whitened_space

MOST_SAMPLES = 1500  # more are sorted in turns, each against a few members of the patterns so far
CARRIED = 24  # that many of each pattern
CELL_SHRINKAGE = 0.5  # cells hold few samples each, so their covariance is trusted less than a condition's
NOISE_REPEAT = 1.2  # the repeat distance that noise alone gives, for when no speed was recorded twice
DEPARTURE_SHARE = 0.1  # a fault varies within itself by about this share of its distance from what is known
NEARER_THAN_KNOWN = 1.05  # linked cells are no further apart than this times their distance from what is known
FRAGMENT_CONTRAST = 3.5  # a part too small to be a pattern may join one that it is this near
RECENT = 4  # a drifting machine's recording is most like one of its last few
MAJORITY = 0.5


@dataclass(frozen=True)
class Known:
    """What a machine's conditions have taught."""

    space: Space
    repeat: float
    departures: Floats
    """Each sample's distance from its nearest condition."""


def sort_samples(samples: Samples, hints: Hints, given: Ints | None = None, known: Known | None = None) -> Ints:
    """Each sample's pattern. Those in `given` (-1 for none) keep their numbers and stay apart; new ones follow."""
    order = samples.canonical_order()
    patterns = np.full(len(samples), -1) if given is None else given.copy()
    standing = patterns.max(initial=-1) + 1
    waiting, held = order[patterns[order] < 0], np.flatnonzero(patterns >= 0)
    for turn in np.array_split(waiting, -(-len(waiting) // MOST_SAMPLES)) if len(waiting) else ():
        rows = order[np.isin(order, np.concatenate([held, turn]))]
        part = known and replace(known, departures=known.departures[rows])
        found = _Sorter(samples[rows], hints, patterns[rows], part).run()
        heirs = reduce_by(np.maximum, found, patterns[rows])
        heirs[heirs < 0] = patterns.max() + 1 + np.arange(np.count_nonzero(heirs < 0))
        patterns[rows] = heirs[found]
        held = _carried(rows, patterns[rows])
    new = patterns >= standing
    patterns[new] = standing + renumber(patterns[new])
    return patterns


def _carried(rows: Ints, patterns: Ints) -> Ints:
    """An even sample of the largest patterns, with each one's latest members."""
    parts = sorted(rows_by(patterns), key=len, reverse=True)[: MOST_SAMPLES // CARRIED]
    return rows[np.concatenate([np.union1d(own[:: -(-len(own) // CARRIED)], own[-2 * RECENT :]) for own in parts])]


class _Sorter:
    """One run on samples in their canonical order."""

    def __init__(self, samples: Samples, hints: Hints, given: Ints, known: Known | None) -> None:
        self.samples, self.hints, self.given, self.known = samples, hints, given, known
        self.context = samples.contexts()
        self.cloud = self._taught_cloud(known) if known else self._own_cloud()
        self.steps = np.nan_to_num(self._nearest(self.cloud.points)[1])
        self.cells = self._respect_given(self._cells(self.cloud))

    def run(self) -> Ints:
        first = np.array([rows[0] for rows in rows_by(self.cells)])
        self.beside = np.equal.outer(self.context[first], self.context[first]).astype(float)
        self.contrasts = np.log(self.cloud.contrasts(self.cells, self.steps) + 1e-9) * self.beside
        self.strides, self.strains = steps_between(self.samples, self.hints, self.cells, self.context)
        standing = reduce_by(np.maximum, self.cells, self.given)
        owners = self._follow_drift(renumber(np.where(standing < 0, -1 - np.arange(len(first)), standing)))
        for fragments_too in (False, True):
            while (heirs := join_nearest(self._costs(owners, fragments_too))).max() < owners.max():
                owners = heirs[owners]
        return self._divide_interleaved(owners[self.cells])

    def _nearest(self, points: Floats) -> tuple[Ints, Floats]:
        """Each sample's nearest at its own speed and load, and the distance; itself and NaN where it is alone."""
        nearest, distances = np.arange(len(points)), np.full(len(points), np.nan)
        for rows in rows_by(self.context):
            if len(rows) > 1:
                others, distances[rows] = nearest_others(points[rows])
                nearest[rows] = rows[others]
        return nearest, distances

    def _cloud(self, points: Floats, lines: Floats, most: float = np.inf) -> Cloud:
        distances = self._nearest(points)[1]
        usual = np.nanmedian(distances) if np.isfinite(distances).any() else NOISE_REPEAT
        return Cloud(points, lines, np.full(len(points), np.clip(usual, LEAST_NOISE, most)))

    def _taught_cloud(self, known: Known) -> Cloud:
        levelled = known.space.level(self.samples)
        repeats = np.maximum(known.repeat, DEPARTURE_SHARE * known.departures)
        return Cloud(known.space.project(levelled), (levelled / self.hints.noise)[:, self.hints.lines], repeats)

    def _own_cloud(self) -> Cloud:
        """With nothing learned, nearest neighbours show how like recordings differ, and then their cells do."""
        hints = self.hints
        values = np.nan_to_num(self.samples.values - column_means(self.samples.values))
        weights = hints.weights / np.linalg.norm(hints.weights)
        nearest, distances = self._nearest((values * (weights / hints.noise)).astype(np.float32))
        twins = distances < ALIKE * NOISE_REPEAT * 2
        variances = ((values - values[nearest])[twins] ** 2).sum(axis=0) / 2 + hints.noise**2
        spreads = np.sqrt(variances / (twins.sum() + 1) + (LEAST_NOISE * hints.noise) ** 2)
        lines = (values / np.maximum(spreads, hints.noise))[:, hints.lines]
        cells = self._cells(self._cloud((values * (weights / spreads)).astype(np.float32), lines, 2 * NOISE_REPEAT))
        space = whitened_space(self.samples, cells, hints, shrinkage=CELL_SHRINKAGE)
        return self._cloud(space.transform(self.samples), lines, 2 * NOISE_REPEAT)

    def _cells(self, cloud: Cloud) -> Ints:
        cells = np.zeros(len(self.context), int)
        for rows in rows_by(self.context):
            if (self.given[rows] < 0).any():
                cells[rows] = cloud[rows].cells()
        return renumber(self.context, cells)

    def _respect_given(self, cells: Ints) -> Ints:
        """A cell that holds members of standing patterns is divided among them, each sample following the nearest."""
        sides = np.full(len(cells), -1)
        for rows in rows_by(cells):
            if len(members := rows[self.given[rows] >= 0]):
                nearest = squared_gaps(self.cloud.points[rows], self.cloud.points[members]).argmin(axis=1)
                sides[rows] = np.where(self.given[rows] >= 0, self.given[rows], self.given[members[nearest]])
        return renumber(cells, sides)

    def _standing(self, owners: Ints) -> Bools:
        return np.asarray(reduce_by(np.maximum, owners[self.cells], self.given) >= 0)

    def _follow_drift(self, owners: Ints) -> Ints:
        """Join the stages of a slow change: a recording that is one ordinary step from one of the last few."""
        for rows in rows_by(self.context):
            rows = rows[np.isfinite(self.samples.time[rows])]
            if len(np.unique(self.samples.time[rows])) <= RECENT:
                continue
            gaps = squared_gaps(self.cloud.points[rows], self.cloud.points[rows])
            gaps[np.triu_indices(len(rows))] = np.inf
            earlier, steps = gaps.argmin(axis=1), np.sqrt(gaps.min(axis=1))
            for place in np.flatnonzero(self.cells[rows] != self.cells[rows[earlier]]).tolist():
                usual = np.median(steps[max(place - RECENT, 1) : place + RECENT + 1])
                pair = owners[self.cells[rows[[place, earlier[place]]]]]
                ordinary = place - earlier[place] <= RECENT and steps[place] < ALIKE * usual
                if ordinary and self._gradual(rows[place], steps[place]) and not self._standing(owners)[pair].all():
                    owners = renumber(np.where(owners == pair[0], pair[1], owners))
        return owners

    def _gradual(self, row: int, step: float) -> bool:
        """A step must also be small beside the change so far, or a run of unrelated oddities would pass for drift."""
        limit = ALIKE * self.cloud.repeats[row]
        return bool(step < (max(limit, MAJORITY * self.known.departures[row]) if self.known else limit))

    def _costs(self, owners: Ints, fragments_too: bool) -> Floats:
        """What it takes to join each two parts; infinite where they must stay apart."""
        shared, standing = reduce_pairs(np.add, owners, self.beside), self._standing(owners)
        contrasts = np.exp(reduce_pairs(np.add, owners, self.contrasts) / np.maximum(shared, 1))
        differ = (shared > 0) & (contrasts >= ALIKE) & ~np.eye(len(shared), dtype=bool)
        gaps = self._mean_gaps(owners)
        linked = (shared == 0) & (reduce_pairs(np.minimum, owners, self.strains) < 1)
        for part in np.flatnonzero(linked.any(axis=0) & differ.any(axis=0)):
            linked[:, part] &= gaps[:, part] < gaps[:, differ[part]].min(axis=1)
        allowed = linked & linked.T
        if self.known:
            departures = mean_by(owners, mean_by(self.cells, self.known.departures))
            allowed &= gaps < NEARER_THAN_KNOWN**2 * departures * departures[:, None]
        allowed |= (shared > 0) & ~differ
        if fragments_too and not self.known:
            allowed |= differ & self._fragments(owners, np.where(differ, contrasts, np.inf))
            gaps = reduce_pairs(np.minimum, owners, self.strides)
        return np.where(allowed & ~(standing & standing[:, None]), gaps, np.inf)

    def _mean_gaps(self, owners: Ints) -> Floats:
        """Mean squared distances between parts. With nothing known, the links made so far teach the space."""
        if self.known:
            centroids = mean_by(self.cells, self.cloud.points)
            scatter = mean_by(self.cells, ((self.cloud.points - centroids[self.cells]) ** 2).sum(axis=1))
            gaps = squared_gaps(centroids, centroids) + scatter + scatter[:, None]
        elif owners.max() + 1 == len(owners):
            gaps = self.strides**2
        else:
            space = whitened_space(self.samples, owners[self.cells], self.hints)
            centroids = mean_by(self.cells, space.transform(self.samples))
            gaps = squared_gaps(centroids, centroids)
        return np.asarray(reduce_pairs(np.add, owners, gaps) / np.outer(*[np.bincount(owners)] * 2))

    def _fragments(self, owners: Ints, contrasts: Floats) -> Bools:
        """Pairs of which one is small, and nearer to the other than whole patterns usually are to their nearest."""
        whole = np.bincount(owners[self.cells]) >= NEW_SIZE
        nearest = contrasts[whole][:, whole].min(axis=1, initial=np.inf)
        limit = min(np.median(nearest), FRAGMENT_CONTRAST) if np.isfinite(nearest).any() else 0
        return np.asarray((contrasts < limit) & ~(whole & whole[:, None]))

    def _divide_interleaved(self, patterns: Ints) -> Ints:
        """Where no speed was recorded twice, nothing was seen side by side. Density peaks over the same speeds tell."""
        parts = np.zeros(len(patterns), int)
        for rows in rows_by(patterns):
            lonely = np.bincount(self.cells[rows])[self.cells[rows]] < NEW_SIZE
            if len(rows) >= 4 * NEW_SIZE and lonely.mean() > MAJORITY and (self.given[rows] < 0).all():
                found = find_peaks(self.cloud.points[rows]).labels
                speeds = [np.quantile(self.samples.speed[rows[own]], [0.1, 0.9]) for own in rows_by(found)]
                overlaps = [
                    min(high, speeds[0][1]) - max(low, speeds[0][0]) > MAJORITY * (high - low) for low, high in speeds
                ]
                parts[rows] = found * np.array(overlaps)[found]
        return renumber(patterns, parts)
