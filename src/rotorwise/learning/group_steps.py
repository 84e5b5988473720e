"""The steps of HHA-EMCC (section 2.1 of the paper), compiled: assign, split and merge."""

import math
from typing import NamedTuple

from rotorwise.arrays import Floats, Ints
from rotorwise.dsp.compiled import kernel
from rotorwise.learning.distances import squared_distance
from rotorwise.learning.group_table import (
    HELD,
    ID,
    LABEL,
    LAST_SEEN,
    MATURE_SIZE,
    NONE,
    SIZE,
    Rules,
    Table,
    join,
    leave,
    nearest_member,
    release,
    remember,
    shift_centroid,
    threshold,
)

# The paper merges on "low distance or high density" between borders and gives no figures.
OVERLAP_IF_CLOSE = 0.25  # share of the smaller group that must overlap when the gap is under both thresholds
OVERLAP_ALONE = 0.5  # share that is enough without that
NURSERY_SHARE = 0.25  # of the clusters' room is left to young ones, or a full table could never learn again

ANY, CLASSES, CLUSTERS = range(3)  # which groups a sample may be assigned to
NEXT_ID, START, ENDED = range(3)  # entries of Journal.counters


class Journal(NamedTuple):
    """What one run of `learn` did."""

    landed: Ints  # (samples,): the id of the group that each sample was last put in
    ended: Ints  # (rows, 2): the id of a group that ended, and the id it merged into or NONE
    counters: Ints  # the next unused id, the clock at the first sample, and the rows of `ended` in use


@kernel
def assign(table: Table, rules: Rules, among: int, points: Floats, i: int) -> tuple[int, int, float]:
    """The provisional group (nearest centroid), which of it and its neighbour has the 1-NN, and that distance."""
    facts, centroids = table.facts, table.centroids
    provisional = neighbour = NONE
    least = second = math.inf
    for slot in range(len(facts)):
        if facts[slot, SIZE] and (among == ANY or (among == CLUSTERS) == (facts[slot, LABEL] == NONE)):
            distance = squared_distance(centroids, slot, points, i)
            if distance < least:
                neighbour, second, provisional, least = provisional, least, slot, distance
            elif distance < second:
                neighbour, second = slot, distance
    chosen, least = NONE, math.inf
    for slot in (provisional, neighbour):
        if slot != NONE:
            distance = nearest_member(table.members, slot * rules.memory, facts[slot, HELD], points, i, -len(facts))
            if distance < least:
                chosen, least = slot, distance
    return provisional, chosen, least


@kernel
def locate(table: Table, rules: Rules, among: int, points: Floats, i: int) -> tuple[int, int, float]:
    """`assign`; but classes that stand still are asked first, so that no cluster can hide one."""
    classes_first = among == ANY and not rules.move_classes
    found = assign(table, rules, CLASSES if classes_first else among, points, i)
    if classes_first and (found[1] == NONE or found[2] > threshold(table, rules, found[1])):
        cluster = assign(table, rules, among + CLUSTERS, points, i)
        if cluster[1] != NONE and (cluster[2] < found[2] or cluster[2] <= threshold(table, rules, cluster[1])):
            return cluster
    return found


@kernel
def split(table: Table, rules: Rules, journal: Journal, source: int, target: int, points: Floats, i: int) -> bool:
    """A sample went to the neighbour: its unlabelled neighbours in `source` follow if they are nearer to `target`."""
    facts, members, memory = table.facts, table.members, rules.memory
    reach, start, moved = threshold(table, rules, target), source * memory, False
    for row in range(start + facts[source, HELD] - 1, start - 1, -1):
        origin = table.origins[row]
        if origin == NONE or facts[source, HELD] == 1 or squared_distance(members, row, points, i) > reach * reach:
            continue
        to_target = nearest_member(members, target * memory, facts[target, HELD], members, row, row)
        if to_target < nearest_member(members, start, facts[source, HELD], members, row, row):
            join(table, memory, target, members, row, origin)
            leave(table, memory, source, row)
            if origin >= journal.counters[START]:
                journal.landed[origin - journal.counters[START]] = facts[target, ID]
            moved = True
    return moved


@kernel
def overlapping(table: Table, rules: Rules, first: int, second: int) -> bool:
    """Whether enough of the smaller group lies within the larger one's threshold of its members."""
    facts, members, memory = table.facts, table.members, rules.memory
    small, large = (first, second) if facts[first, SIZE] < facts[second, SIZE] else (second, first)
    reach, own_reach = threshold(table, rules, large), threshold(table, rules, small)
    # A group's members lie about one threshold from its centroid, so groups this far apart cannot overlap much.
    if math.sqrt(squared_distance(table.centroids, small, table.centroids, large)) > 3 * reach + own_reach:
        return False
    gap, inside = math.inf, 0
    for row in range(small * memory, small * memory + facts[small, HELD]):
        distance = nearest_member(members, large * memory, facts[large, HELD], members, row, row)
        gap = min(gap, distance)
        inside += distance <= reach
    return bool(inside >= facts[small, HELD] * (OVERLAP_IF_CLOSE if gap <= own_reach else OVERLAP_ALONE))


@kernel
def end(table: Table, journal: Journal, slot: int, heir: int) -> None:
    """Note that a group's samples went to the id `heir`, and free its slot."""
    row = journal.counters[ENDED]
    journal.ended[row, 0], journal.ended[row, 1] = table.facts[slot, ID], heir
    journal.counters[ENDED] += 1
    release(table, slot)


@kernel
def absorb(table: Table, memory: int, journal: Journal, keeper: int, other: int) -> None:
    """Pour one group into another, each keeping a share of the held members that matches its true size."""
    facts = table.facts
    before, held = facts[keeper, SIZE], facts[other, HELD]
    weight = facts[other, SIZE] / held
    for k in range(held):
        row, share = other * memory + k, weight / (before + weight * (k + 1))
        remember(table, memory, keeper, table.members, row, table.origins[row], before + k + 1, share)
    shift_centroid(table, keeper, table.centroids, other, facts[other, SIZE])
    facts[keeper, LAST_SEEN] = max(facts[keeper, LAST_SEEN], facts[other, LAST_SEEN])
    end(table, journal, other, facts[keeper, ID])


@kernel
def merge(table: Table, rules: Rules, journal: Journal, slot: int) -> None:
    """Merge a group with each that it overlaps, but never two classes. A class keeps its id, else the larger."""
    facts = table.facts
    for other in range(len(facts)):
        is_class, other_is_class = facts[slot, LABEL] != NONE, facts[other, LABEL] != NONE
        if other == slot or not facts[other, SIZE] or (is_class and other_is_class):
            continue
        if (rules.move_classes or not (is_class or other_is_class)) and overlapping(table, rules, slot, other):
            lead = facts[slot, SIZE] - facts[other, SIZE]
            stays = is_class or (not other_is_class and (lead or facts[other, ID] - facts[slot, ID]) > 0)
            slot, lost = (slot, other) if stays else (other, slot)
            absorb(table, rules.memory, journal, slot, lost)


@kernel
def found(table: Table, rules: Rules, journal: Journal, label: int) -> int:
    """An empty group under a new id. At the limit it replaces the stalest young cluster, or else the smallest."""
    facts = table.facts
    free = stalest = smallest = NONE
    clusters = young = 0
    for slot in range(len(facts) - 1, -1, -1):
        if not facts[slot, SIZE]:
            free = slot
        elif facts[slot, LABEL] == NONE:
            clusters += 1
            if facts[slot, SIZE] < MATURE_SIZE:
                young += 1
                if stalest == NONE or facts[slot, LAST_SEEN] < facts[stalest, LAST_SEEN]:
                    stalest = slot
            elif smallest == NONE or facts[slot, SIZE] < facts[smallest, SIZE]:
                smallest = slot
    if label == NONE and clusters >= rules.max_clusters:
        free = stalest if young >= NURSERY_SHARE * clusters else smallest
        end(table, journal, free, max(label, NONE))
    if free != NONE:
        facts[free, ID], facts[free, LABEL] = journal.counters[NEXT_ID], label
        journal.counters[NEXT_ID] += 1
    return free


@kernel
def class_for(table: Table, rules: Rules, journal: Journal, label: int, landed: int, points: Floats, i: int) -> int:
    """The class of a labelled sample, or NONE. A cluster that it landed in becomes that class, or part of it."""
    facts = table.facts
    own, least = NONE, math.inf
    for slot in range(len(facts)):
        if facts[slot, SIZE] and facts[slot, LABEL] == label:
            distance = squared_distance(table.centroids, slot, points, i)
            if distance < least:
                own, least = slot, distance
    if landed == NONE or facts[landed, LABEL] != NONE:
        return own
    if own == NONE:
        facts[landed, LABEL] = label
        return landed
    absorb(table, rules.memory, journal, own, landed)
    return own


@kernel
def learn(table: Table, rules: Rules, journal: Journal, among: int, points: Floats, labels: Ints, first: int) -> int:
    """Take the samples from `first` on. Returns where it stopped, which is early if the table must grow."""
    facts = table.facts
    for i in range(first, len(points)):
        label, clock = labels[i], journal.counters[START] + i
        provisional, slot, distance = locate(table, rules, among, points, i)
        if slot != NONE and distance > threshold(table, rules, slot):
            slot = NONE
        in_neighbour = label == NONE and slot != NONE and slot != provisional
        if label != NONE:
            slot = class_for(table, rules, journal, label, slot, points, i)
        if slot == NONE:
            slot = found(table, rules, journal, label)
            if slot == NONE:
                return i
        journal.landed[i], facts[slot, LAST_SEEN] = facts[slot, ID], clock
        if label == NONE and facts[slot, LABEL] != NONE and not rules.move_classes:
            continue
        changed = join(table, rules.memory, slot, points, i, clock if label == NONE else NONE)
        if in_neighbour:
            changed |= split(table, rules, journal, provisional, slot, points, i)
        if changed:
            merge(table, rules, journal, slot)
    return len(points)


@kernel
def query(table: Table, rules: Rules, among: int, points: Floats, slots: Ints, distances: Floats) -> None:
    """Fill in the slot that each point would be tried in, and its 1-NN distance there."""
    for i in range(len(points)):
        _, slots[i], distances[i] = locate(table, rules, among, points, i)
