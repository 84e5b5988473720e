"""Which recordings stay on as exemplars. Their number is bounded, so no step's time grows with the history."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from rotorwise.plant.knowledge import Knowledge
from rotorwise.plant.methods import SignatureMethod, grouped, in_context
from rotorwise.store import exemplars
from rotorwise.store.recordings import Row

CONDITION_EXEMPLARS = 128  # a few at each of some thirty speeds and loads
PATTERN_EXEMPLARS = 64
LOOSE_EXEMPLARS = 300  # unknown recordings that wait for company
FIRST, LATEST = 3, 8  # a pattern's ends show its growth, and a drifting fault is most like its latest


def keep_teachers(knowledge: Knowledge, taught: Sequence[Row] = ()) -> None:
    """Choose each condition's exemplars among those it has and the newly `taught`, and train on them."""
    knowledge.changed()
    held = [row for row in knowledge.exemplars if row.is_of or row.ignored]
    rows = [row for row in {own.id: own for own in (*held, *taught)}.values() if row.teaches in knowledge.conditions]
    # A condition that a person taught is not changed by a guess.
    rows = [row for row in rows if row.taught != "transfer" or knowledge.conditions[row.teaches or 0].borrowed_from]
    parts = grouped(rows, [row.teaches for row in rows])
    _replace(knowledge, held, [row for own in parts for row in _spread(knowledge, own)[:CONDITION_EXEMPLARS]])
    knowledge.changed()
    if knowledge.point.machine.method == "default":
        SignatureMethod(knowledge).prepare()


def keep_unknown(knowledge: Knowledge, unknown: Sequence[Row] = ()) -> None:
    """The same for each pattern, and for the recordings in none that has earned notice."""
    knowledge.exemplars_changed()
    held = [row for row in knowledge.exemplars if not (row.is_of or row.ignored)]
    rows = [row for row in {own.id: own for own in (*held, *unknown)}.values() if not row.ignored]
    chosen: list[Row] = []
    loose: list[Row] = []
    for own in grouped(rows, [row.root or -row.id for row in rows]):
        if len(own) > PATTERN_EXEMPLARS:
            in_time = sorted(own, key=_when)
            own = [*{row.id: row for row in (*in_time[:FIRST], *in_time[-LATEST:], *_spread(knowledge, own))}.values()]
        (chosen if own[0].state in ("new", "dismissed") else loose).extend(own[:PATTERN_EXEMPLARS])
    _replace(knowledge, held, chosen + sorted(loose, key=_when)[-LOOSE_EXEMPLARS:])
    knowledge.exemplars_changed()


def _when(row: Row) -> tuple[float, bytes]:
    return row.seen, row.hash


def _spread(knowledge: Knowledge, rows: Sequence[Row]) -> list[Row]:
    """In turns from each speed and load, and within those from each named pattern; then by hash, as a fair draw."""
    contexts = in_context(knowledge, rows, np.zeros((len(rows), 0))).contexts().tolist()
    context = {row.id: own for row, own in zip(rows, contexts, strict=True)}
    by_origin = _in_turns(sorted(rows, key=lambda row: row.hash), lambda row: (context[row.id], row.root))
    return _in_turns(by_origin, lambda row: context[row.id])


def _in_turns(rows: Sequence[Row], key: Callable[[Row], Hashable]) -> list[Row]:
    seen: Counter[Hashable] = Counter()
    turns = {}
    for row in rows:
        turns[row.id] = seen[key(row)]
        seen[key(row)] += 1
    return sorted(rows, key=lambda row: turns[row.id])


def _replace(knowledge: Knowledge, held: Sequence[Row], chosen: Sequence[Row]) -> None:
    db, before = knowledge.db, {row.id for row in held}
    for number in before - {row.id for row in chosen}:
        exemplars.retire(db, number)
    for row in chosen:
        lacks_waveform = row.id not in before and exemplars.admit(db, row)
        if lacks_waveform and db.mode == "write" and (recording := knowledge.waveform(row)):
            exemplars.save_waveform(db, row.id, recording)
