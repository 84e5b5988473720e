"""What a recording is counted under on a page: one condition, one pattern, or neither."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from rotorwise.plant.knowledge import Knowledge
from rotorwise.plant.results import Verdict
from rotorwise.plant.verdicts import verdict_of
from rotorwise.store.recordings import Row

Kind = Literal["healthy", "fault", "pattern", "inconclusive", "unusable"]
KINDS: tuple[Kind, ...] = ("healthy", "fault", "pattern", "inconclusive", "unusable")


class Group(NamedTuple):
    kind: Kind
    name: str

    @property
    def rank(self) -> tuple[int, int, str]:
        """For sorting: by kind, and P2 before P10."""
        return KINDS.index(self.kind), int(self.name[1:]) if self.kind == "pattern" else 0, self.name.casefold()


INCONCLUSIVE, UNUSABLE = Group("inconclusive", "inconclusive"), Group("unusable", "unusable")


class Entry(NamedTuple):
    """A recording in a list."""

    verdict: Verdict
    group: Group


def condition_group(knowledge: Knowledge, condition: int | None) -> Group:
    if name := knowledge.name_of(condition):
        return Group("healthy" if knowledge.is_healthy(condition) else "fault", name)
    return INCONCLUSIVE


def group_of(knowledge: Knowledge, row: Row) -> Group:
    if not row.usable:
        return UNUSABLE
    if not row.is_of and row.state in ("new", "dismissed"):
        return Group("pattern", f"P{row.root}")
    return condition_group(knowledge, row.is_of)


def entries(knowledge: Knowledge, rows: Sequence[Row]) -> list[Entry]:
    knowledge.load_measures(rows)
    return [Entry(verdict_of(knowledge, row), group_of(knowledge, row)) for row in rows]


def in_order(groups: Sequence[Group]) -> dict[Group, int]:
    """How often each occurs, in the order that pages list them."""
    return dict(sorted(Counter(groups).items(), key=lambda pair: pair[0].rank))
