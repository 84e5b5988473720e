"""Evolving classes and clusters (HHA-EMCC), online and in bounded memory."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rotorwise.arrays import Bools, Floats, Ints
from rotorwise.errors import UsageError
from rotorwise.learning import group_steps as steps
from rotorwise.learning.distances import as_points, mean_pair_distance
from rotorwise.learning.group_table import HELD, ID, LABEL, MATURE_SIZE, NONE, SIZE, Rules, Table, threshold
from rotorwise.learning.peaks import find_peaks

MEMORY = 64  # members held for each group: their mean pair distance is then good to a few percent
MAX_CLUSTERS = 256  # far more than a machine has conditions, and still about a microsecond to search
WARM_UP = 64  # samples to wait for when nothing else gives a scale: several each from ten or so groups
SCALE_SAMPLES = 2048  # at most this many are clustered to find that scale
_AMONG = {"all": steps.ANY, "classes": steps.CLASSES, "clusters": steps.CLUSTERS}


@dataclass(frozen=True)
class Group:
    """A class, or a cluster if `label` is -1. A copy: later learning does not change it."""

    id: int
    label: int
    size: int  # every sample that joined, held or not
    centroid: Floats
    threshold: float
    members: Floats  # (at most memory, dimensions): an even sample of the group

    @property
    def is_class(self) -> bool:
        return self.label != NONE

    @property
    def cohesion(self) -> float:
        """The mean distance from a member to the centroid."""
        return float(np.linalg.norm(self.members - self.centroid, axis=1).mean())


@dataclass(frozen=True)
class Outcome:
    """What one call of `Groups.learn` did, as things stand at its end."""

    groups: Ints  # (samples,): each one's group id, or -1 if that group has been forgotten
    ended: dict[int, int]  # each id that ended, and the living id it went to, or -1 if forgotten


@dataclass(frozen=True)
class Nearest:
    """For each sample, the group that it would be tried in. With no group: -1, -1, infinity and 0."""

    groups: Ints
    labels: Ints
    distances: Floats  # to that group's nearest held member
    thresholds: Floats

    @property
    def accepted(self) -> Bools:
        return self.distances <= self.thresholds


class Groups:
    """Classes and clusters that follow a stream of samples. Labels are integers from 0, and -1 is none.

    memory: members held for each group.
    max_clusters: past this many, stray clusters are forgotten. Classes never are.
    young_threshold: the threshold of groups with under five members. By default it is the classes' median;
        with no grown class it is measured on the first `warm_up` or more samples, which stay apart until then.
    min_threshold: a floor under every group's threshold.
    move_classes: whether unlabelled samples extend the class they land in, as in the paper. If not, a class
        changes only with labelled samples, and what it accepts does not depend on the clusters.
    first_id: ids count up from here, or from past the largest seeded one, and are never used again.
    """

    def __init__(
        self,
        dimensions: int,
        *,
        memory: int = MEMORY,
        max_clusters: int = MAX_CLUSTERS,
        young_threshold: float | None = None,
        min_threshold: float = 0.0,
        move_classes: bool = True,
        warm_up: int = WARM_UP,
        first_id: int = 0,
    ) -> None:
        if memory < MATURE_SIZE or max_clusters < 1 or first_id < 0:
            raise UsageError(f"memory must be at least {MATURE_SIZE}, max_clusters at least 1 and first_id at least 0.")
        if not all(0 <= value < np.inf for value in (young_threshold or 0, min_threshold)):
            raise UsageError("A threshold must be finite and not negative.")
        self.dimensions = dimensions
        self.next_id = first_id
        self._table = Table.empty(dimensions)
        self._rules = Rules(
            int(memory), int(max_clusters), float(young_threshold or 0), float(min_threshold), bool(move_classes)
        )
        self._borrows = young_threshold is None
        self._warm_up = warm_up
        self._clock = 0

    def __len__(self) -> int:
        return len(self._slots())

    def __getitem__(self, group_id: int) -> Group:
        for slot in self._slots():
            if self._table.facts[slot, ID] == group_id:
                return self._group(slot)
        raise KeyError(group_id)

    @property
    def all(self) -> list[Group]:
        """Every living group, by id."""
        return [self._group(slot) for slot in self._slots()]

    @property
    def young_threshold(self) -> float:
        """The threshold that young groups have now."""
        return max(self._rules.borrowed, self._rules.floor)

    def seed(
        self,
        members: ArrayLike,
        *,
        label: int = NONE,
        group_id: int | None = None,
        size: int | None = None,
        centroid: ArrayLike | None = None,
    ) -> int:
        """Add a group as given, with no merging, and return its id. No split moves a seeded member.

        `size` and `centroid` are the whole group's, when `members` (n, dimensions) is only a sample of it.
        """
        points = as_points(members, self.dimensions)
        size = len(points) if size is None else size
        group_id = self.next_id if group_id is None else group_id
        if not 0 < len(points) <= size or label < NONE:
            raise UsageError("A group needs a member, a size no less than its members, and a label of -1 or more.")
        if group_id < 0 or group_id in self._table.facts[self._slots(), ID]:
            raise UsageError(f"Group id {group_id} is negative or in use.")
        middle = points.mean(axis=0) if centroid is None else as_points(np.asarray(centroid)[None], self.dimensions)[0]
        if self._table.facts[:, SIZE].all():
            self._grow()
        table, memory = self._table, self._rules.memory
        slot, held = int(table.facts[:, SIZE].argmin()), _evenly(points, memory)
        rows = slice(slot * memory, slot * memory + len(held))
        table.facts[slot] = group_id, label, size, len(held), self._clock
        table.centroids[slot], table.members[rows], table.origins[rows] = middle, held, NONE
        table.spreads[slot] = mean_pair_distance(held) * len(held) * (len(held) - 1) / 2
        self.next_id = max(self.next_id, group_id + 1)
        self._borrow_from_classes()
        return group_id

    def learn(self, samples: ArrayLike, labels: ArrayLike | None = None) -> Outcome:
        """Take samples (n, dimensions) in order, the labelled ones first."""
        points = as_points(samples, self.dimensions)
        codes = np.full(len(points), NONE) if labels is None else np.asarray(labels)
        if codes.shape != (len(points),) or (codes.size and (codes.dtype.kind not in "iu" or codes.min() < NONE)):
            raise UsageError("Labels must be one integer a sample, from 0 up, or -1 for none.")
        labelled = codes != NONE
        landed, ended = np.empty(len(points), np.int64), list[list[int]]()
        if labelled.any():
            landed[labelled] = self._run(points[labelled], codes[labelled], ended)
            self._borrow_from_classes()
            points, codes = points[~labelled], codes[~labelled]
        if self._borrows and not self._rules.borrowed and self._clock + len(points) >= self._warm_up:
            self._borrow_from_samples(points, ended)
        landed[~labelled] = self._run(points, codes, ended)
        heirs: dict[int, int] = {}
        for old, new in reversed(ended):
            heirs[old] = heirs.get(new, new)
        if heirs:
            ids, places = np.unique(landed, return_inverse=True)
            landed = np.array([heirs.get(old, old) for old in ids.tolist()], np.int64)[places]
        return Outcome(landed, heirs)

    def nearest(self, samples: ArrayLike, among: Literal["all", "classes", "clusters"] = "all") -> Nearest:
        """Where each of the samples (n, dimensions) would go. Changes nothing."""
        points, table = as_points(samples, self.dimensions), self._table
        slots, distances = np.empty(len(points), np.int64), np.empty(len(points))
        steps.query(table, self._rules, _AMONG[among], points, slots, distances)
        # One more entry at the end answers for slot -1.
        ids, labels = (np.append(table.facts[:, column], NONE) for column in (ID, LABEL))
        thresholds = np.zeros(len(ids))
        for slot in set(slots.tolist()) - {NONE}:
            thresholds[slot] = threshold(table, self._rules, slot)
        return Nearest(ids[slots], labels[slots], distances, thresholds[slots])

    def _slots(self) -> list[int]:
        living = np.flatnonzero(self._table.facts[:, SIZE])
        return [int(slot) for slot in living[self._table.facts[living, ID].argsort()]]

    def _group(self, slot: int) -> Group:
        table, start = self._table, slot * self._rules.memory
        group_id, label, size, held = table.facts[slot, [ID, LABEL, SIZE, HELD]].tolist()
        members = table.members[start : start + held].copy()
        return Group(group_id, label, size, table.centroids[slot].copy(), threshold(table, self._rules, slot), members)

    def _grow(self) -> None:
        self._table = self._table.grown(max(8, len(self._table.facts) // 2), self._rules.memory)

    def _run(self, points: Floats, labels: Ints, ended: list[list[int]], *, merge_first: bool = False) -> Ints:
        """Run the compiled steps, add the groups that end to `ended`, and return where the samples landed."""
        counters = np.array([self.next_id, self._clock, 0], np.int64)
        rows = np.empty((len(points) + len(self._table.facts), 2), np.int64)
        journal = steps.Journal(np.empty(len(points), np.int64), rows, counters)
        for slot in self._slots() if merge_first else ():
            if self._table.facts[slot, SIZE]:
                steps.merge(self._table, self._rules, journal, slot)
        done, labels = 0, labels.astype(np.int64)
        while (done := steps.learn(self._table, self._rules, journal, steps.ANY, points, labels, done)) < len(points):
            self._grow()
        self.next_id, self._clock = int(counters[steps.NEXT_ID]), self._clock + len(points)
        ended += rows[: counters[steps.ENDED]].tolist()
        return journal.landed

    def _borrow_from_classes(self) -> None:
        facts, spreads = self._table.facts, self._table.spreads
        grown = (facts[:, LABEL] != NONE) & (facts[:, HELD] >= MATURE_SIZE) & (spreads > 0)
        if self._borrows and grown.any():
            held = facts[grown, HELD]
            self._rules = self._rules._replace(borrowed=float(np.median(2 * spreads[grown] / (held * (held - 1)))))

    def _borrow_from_samples(self, points: Floats, ended: list[list[int]]) -> None:
        """With no grown class, take the median over the clusters that density peaks finds in what is at hand."""
        seen = np.concatenate([*(group.members for group in self.all), _evenly(points, SCALE_SAMPLES)])
        if len(seen) > 1:
            clusters = find_peaks(seen).labels
            spreads = [mean_pair_distance(_evenly(seen[clusters == k], MEMORY)) for k in range(clusters.max() + 1)]
            self._rules = self._rules._replace(borrowed=float(np.median(spreads)))
            self._run(points[:0], np.zeros(0, np.int64), ended, merge_first=True)


def _evenly(points: Floats, count: int) -> Floats:
    """At most `count` rows, from first to last."""
    return points if len(points) <= count else points[np.linspace(0, len(points) - 1, count).round().astype(int)]
