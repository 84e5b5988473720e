"""`diagnose`: severity, verdict, pattern and alarm, in that order."""

from collections.abc import Sequence

from rotorwise.plant.alarming import raise_alarms, standing_of
from rotorwise.plant.baselines import rate_severity
from rotorwise.plant.intake import Arrivals
from rotorwise.plant.judging import is_settled, judge
from rotorwise.plant.patterning import gather_patterns
from rotorwise.store.database import Database
from rotorwise.store.recordings import Row


def diagnose(_: Database, points: Sequence[Arrivals]) -> None:
    for arrivals in points:
        before = standing_of([row for row, _ in arrivals.again])
        gather_patterns(arrivals.knowledge, judge_and_store(arrivals))
        raise_alarms(arrivals.knowledge, arrivals.rows, before)


def judge_and_store(arrivals: Arrivals) -> list[Row]:
    """Returns the unknown ones. A recording seen before is judged again, unless a decision settled it."""
    knowledge = arrivals.knowledge
    for row, now in arrivals.again:
        if not is_settled(knowledge, row):
            arrivals.refresh(row, now)
    rows = [row for row in arrivals.rows if row.usable and not is_settled(knowledge, row)]
    rate_severity(knowledge, rows)
    unknown = judge(knowledge, rows)
    arrivals.store()
    return unknown
