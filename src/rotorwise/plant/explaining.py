"""A pattern as an analyst needs it: why it stands out, what it may be, and which recordings to look at."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import median

import numpy as np

from rotorwise.findings.rules import Finding
from rotorwise.plant.baselines import findings_of
from rotorwise.plant.describing import chosen_machines, knowledge_of
from rotorwise.plant.differences import differences
from rotorwise.plant.keeping import FIRST
from rotorwise.plant.knowledge import Knowledge
from rotorwise.plant.methods import SignatureMethod, classes
from rotorwise.plant.results import Pattern, to_time, with_span
from rotorwise.plant.sensor_faults import GAIN
from rotorwise.store import patterns, recordings
from rotorwise.store.database import Database
from rotorwise.store.patterns import PatternRow, State
from rotorwise.store.recordings import Row

CHANGED_DB = 3.0  # more than a steady machine moves at one speed and load
SHOWN_BY = 0.5  # the share of a pattern's recordings that must have a finding for it to be the pattern's
RIGHT_AFTER = 5  # recordings between an overhaul and a pattern that is offered as the new baseline


def list_patterns(db: Database, machine: str | None, everything: bool) -> list[Pattern]:
    states: tuple[State, ...] = ("new", "tentative", "dismissed") if everything else ("new",)
    return [
        explain(knowledge, row)
        for owner in chosen_machines(db, machine)
        for knowledge in knowledge_of(db, owner)
        for state in states
        for row in patterns.at_point(db, knowledge.point.id, state)
        if everything or not row.closed
    ]


def members_of(knowledge: Knowledge, pattern: PatternRow) -> list[Row]:
    """Its exemplars or, if it has none left, its latest recordings."""
    kept = [row for row in knowledge.exemplars if row.root == pattern.id and not row.condition]
    return knowledge.current(kept or list(recordings.members(knowledge.db, pattern.id, 32)))


def reference_for(knowledge: Knowledge, pattern: PatternRow, members: Sequence[Row]) -> tuple[str | None, list[Row]]:
    """What to compare it with: the nearest other condition or, where there is none, the largest other pattern."""
    order = classes(knowledge)[0]
    if others := [number for number in order if number != pattern.condition]:
        judged = (model.judge(samples) for _, model, samples in SignatureMethod(knowledge).judges(members))
        votes = Counter(order[label] for own in judged for label in own.labels)
        nearest = max(others, key=lambda number: (votes[number], knowledge.is_healthy(number)))
        return knowledge.name_of(nearest), [row for row in knowledge.teachers if row.teaches == nearest]
    rivals = [own for own in patterns.at_point(knowledge.db, knowledge.point.id, "new") if own.id != pattern.id]
    if largest := max(rivals, key=lambda own: own.size, default=None):
        return f"P{largest.id}", members_of(knowledge, largest)
    return None, []


def explain(knowledge: Knowledge, pattern: PatternRow) -> Pattern:
    members, span = members_of(knowledge, pattern), patterns.span(knowledge.db, pattern.id)
    nearest, others = reference_for(knowledge, pattern, members)
    findings = _shared_findings(knowledge, members)
    changes = differences(knowledge, members, others, [own.fault for own in findings]) if members and others else []
    suggestion = findings[0].fault if findings else None
    if not nearest:
        why = "It is the only state seen so far."
    elif changes:
        why = f"Against `{nearest}`: {'; '.join(changes)}."
    else:
        why = f"It differs from `{nearest}` a little in many bands, and clearly in none."
    gains = [row.reason for row in members if row.reason and GAIN in row.reason]
    if 2 * len(gains) > len(members):
        why, suggestion = f"{gains[0][0].upper()}{gains[0][1:]}.", None
    if span and _follows_overhaul(knowledge, pattern, span[0][1]):
        why += " It began right after the overhaul: if the machine is sound, name it healthy to make it the baseline."
        suggestion = next(
            (own.name for own in knowledge.conditions.values() if knowledge.is_healthy(own.id)), "healthy"
        )
    growth = _growth(members)
    if not knowledge.teachers and (growth or 0) >= CHANGED_DB:
        why += " It has grown, so one name may not fit it all: learn its early recordings as healthy, if they were."
        suggestion = None
    speeds = [speed for row in members if (speed := knowledge.speed_of(row))]
    return Pattern(
        id=f"P{pattern.id}",
        machine=knowledge.machine.name,
        point=knowledge.point.name,
        state=pattern.state,
        condition=knowledge.name_of(pattern.condition),
        size=pattern.size,
        h=pattern.h and round(pattern.h, 3),
        separation=pattern.separation and round(pattern.separation, 3),
        first_seen=to_time(round(span[0][0])) if span else None,
        last_seen=to_time(round(span[1][0])) if span else None,
        rpm=(min(speeds), max(speeds)) if speeds else None,
        nearest=nearest,
        why=why,
        differences=tuple(changes),
        findings=findings,
        suggestion=suggestion,
        growth=growth,
        severe=any(row.severe for row in members),
        look_at=_look_at(knowledge, members),
        closed=bool(pattern.closed),
    )


def _shared_findings(knowledge: Knowledge, members: Sequence[Row]) -> tuple[Finding, ...]:
    by_fault: dict[tuple[str, str], list[Finding]] = {}
    for row in members:
        for finding in findings_of(knowledge, row):
            by_fault.setdefault((finding.fault, finding.part), []).append(finding)
    shared = [own for own in by_fault.values() if len(own) >= SHOWN_BY * len(members)]
    shared.sort(key=lambda own: -sum(finding.strength for finding in own))
    return tuple(max(own, key=lambda finding: finding.strength) for own in shared)


def _follows_overhaul(knowledge: Knowledge, pattern: PatternRow, first: int) -> bool:
    after = knowledge.point.machine.overhauled_after
    if after is None or first <= after or pattern.state == "named":
        return False
    return recordings.count_between(knowledge.db, pattern.point, after, first, RIGHT_AFTER) < RIGHT_AFTER


def _growth(members: Sequence[Row]) -> float | None:
    """Over the baseline at each one's speed, where there is a baseline; without one, only at a single speed."""
    timed = sorted((row for row in members if row.time is not None), key=lambda row: row.seen)
    levels = [row.rise for row in timed if row.rise is not None]
    if not levels and len({(row.rpm, row.load) for row in timed}) == 1:
        levels = [20 * math.log10(row.acceleration) for row in timed if row.acceleration]
    return round(median(levels[-FIRST:]) - median(levels[:FIRST]), 1) if len(levels) >= 2 * FIRST else None


def _look_at(knowledge: Knowledge, members: Sequence[Row]) -> tuple[tuple[str, str, str], ...]:
    if not members:
        return ()
    method = SignatureMethod(knowledge)
    values = np.nan_to_num(method.samples(members, method.view(members)).values)
    picks = {
        "typical": members[int(np.abs(values - np.median(values, axis=0)).sum(axis=1).argmin())],
        "strongest": max(members, key=lambda row: (row.rise or 0, row.acceleration or 0)),
        "first": min(members, key=lambda row: (row.seen, row.id)),
    }
    distinct = {
        row.id: (f"R{row.id}", with_span(row.file, row.start, row.end), what) for what, row in reversed(picks.items())
    }
    return tuple(sorted(distinct.values(), key=lambda pick: list(picks).index(pick[2])))
