"""The arrays that hold evolving groups, and the compiled bookkeeping on them."""

import math
from typing import NamedTuple

import numpy as np

from rotorwise.arrays import Floats, Ints
from rotorwise.dsp.compiled import kernel
from rotorwise.learning.distances import squared_distance

NONE = -1  # no group, no label, no sample
MATURE_SIZE = 5  # ten pairs: the fewest whose mean distance is steady enough to be a threshold
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over [0, 1), which stands in for random draws

# Columns of Table.facts
ID, LABEL, SIZE, HELD, LAST_SEEN = range(5)


class Table(NamedTuple):
    """One slot a group. A slot of size 0 is free, and slot s keeps its members from row s × memory on."""

    facts: Ints  # (slots, 5): id, label, true size, members held, clock when a sample last joined
    centroids: Floats  # (slots, dimensions), over every sample that joined
    spreads: Floats  # (slots,): sum of the distances between pairs of held members
    members: Floats  # (slots × memory, dimensions)
    origins: Ints  # (slots × memory,): the clock when a member came, or NONE if a split may not move it

    @classmethod
    def empty(cls, dimensions: int) -> "Table":
        rows = np.zeros((0, dimensions))
        return cls(np.zeros((0, 5), np.int64), rows, np.zeros(0), rows, np.zeros(0, np.int64))

    def grown(self, extra: int, memory: int) -> "Table":
        """A copy with `extra` more slots."""
        rows = (extra, extra, extra, extra * memory, extra * memory)
        padding = (np.zeros((count, *old.shape[1:]), old.dtype) for old, count in zip(self, rows, strict=True))
        return Table(*(np.concatenate(pair) for pair in zip(self, padding, strict=True)))


class Rules(NamedTuple):
    """The settings that the kernels need."""

    memory: int
    max_clusters: int
    borrowed: float  # threshold of a young group
    floor: float  # no threshold is lower
    move_classes: bool


@kernel
def threshold(table: Table, rules: Rules, slot: int) -> float:
    """The mean pair distance of a group; the borrowed one while it is young or all its members are equal."""
    held = table.facts[slot, HELD]
    if held < MATURE_SIZE or table.spreads[slot] <= 0:
        return max(rules.borrowed, rules.floor)
    return max(float(2 * table.spreads[slot] / (held * (held - 1))), rules.floor)


@kernel
def nearest_member(members: Floats, start: int, held: int, points: Floats, i: int, skip: int) -> float:
    """The distance from points[i] to the nearest of `held` rows from `start`, leaving out row `skip`."""
    least = math.inf
    for row in range(start, start + held):
        if row != skip:
            least = min(least, squared_distance(members, row, points, i))
    return math.sqrt(least)


@kernel
def rewrite_member(table: Table, slot: int, start: int, row: int, points: Floats, i: int, origin: int) -> None:
    """Write points[i] over a member, or just past the last one, and keep the sum of pair distances true."""
    members, end = table.members, start + table.facts[slot, HELD]
    for other in range(start, end):
        if other != row:
            table.spreads[slot] += math.sqrt(squared_distance(members, other, points, i))
            if row < end:
                table.spreads[slot] -= math.sqrt(squared_distance(members, other, members, row))
    for axis in range(members.shape[1]):
        members[row, axis] = points[i, axis]
    table.origins[row] = origin
    if row == end:
        table.facts[slot, HELD] += 1


@kernel
def shift_centroid(table: Table, slot: int, points: Floats, i: int, count: int) -> None:
    """Count `count` more samples at points[i]; a negative count takes them out."""
    table.facts[slot, SIZE] += count
    share = count / table.facts[slot, SIZE]
    for axis in range(points.shape[1]):
        table.centroids[slot, axis] += share * (points[i, axis] - table.centroids[slot, axis])


@kernel
def remember(
    table: Table, memory: int, slot: int, points: Floats, i: int, origin: int, turn: int, share: float
) -> bool:
    """Reservoir sampling: hold a point that stands for `share` of the group. True if it is held."""
    place = table.facts[slot, HELD]
    if place == memory:
        place = int((turn * _GOLDEN) % 1.0 / share)
    if place >= memory:
        return False
    rewrite_member(table, slot, slot * memory, slot * memory + place, points, i, origin)
    return True


@kernel
def join(table: Table, memory: int, slot: int, points: Floats, i: int, origin: int) -> bool:
    """Add one sample to a group. True if its held members changed."""
    shift_centroid(table, slot, points, i, np.int64(1))  # type: ignore[arg-type]
    size = table.facts[slot, SIZE]
    return remember(table, memory, slot, points, i, origin, size, 1 / size)


@kernel
def leave(table: Table, memory: int, slot: int, row: int) -> None:
    """Take a held member out of its group; the last member takes its row."""
    members, start = table.members, slot * memory
    shift_centroid(table, slot, members, row, np.int64(-1))  # type: ignore[arg-type]
    last = start + table.facts[slot, HELD] - 1
    for other in range(start, last + 1):
        table.spreads[slot] -= math.sqrt(squared_distance(members, other, members, row))
    for axis in range(members.shape[1]):
        members[row, axis] = members[last, axis]
    table.origins[row] = table.origins[last]
    table.facts[slot, HELD] -= 1


@kernel
def release(table: Table, slot: int) -> None:
    """Free a slot."""
    table.facts[slot, SIZE] = table.facts[slot, HELD] = 0
    table.spreads[slot] = 0.0
    for axis in range(table.centroids.shape[1]):
        table.centroids[slot, axis] = 0.0
