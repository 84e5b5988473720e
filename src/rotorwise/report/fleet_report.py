"""Which pages go into the report of a store."""

from functools import partial
from pathlib import Path

from rotorwise.plant.views.fleet import fleet_view, named_patterns, recordings_to_see
from rotorwise.report.document import FILED, MAIN_SHARE, Document, shared_by
from rotorwise.report.pages import Pages
from rotorwise.store.database import Database

TREND_POINTS, LEAST_TREND = 12_000, 80  # shared by all of a fleet's measurement points, and the least for one
MACHINES_SHARE, EXTRAS_SHARE = 0.55, 0.4  # of the room: what is not urgent is added only while a report is small


def store_report(db: Database, output: Path) -> Path:
    pages, document, fleet = Pages(db, live=False), Document("Condition report"), fleet_view(db)
    document.add(pages.fleet())
    trend = max(min(TREND_POINTS // max(sum(own.points for own in fleet), 1), FILED.trend), LEAST_TREND)
    machines = [partial(pages.machine, own.number) for own in fleet]
    document.add_each(machines, shared_by(len(fleet))._replace(trend=trend), MACHINES_SHARE)
    waiting = [name for own in fleet for name in own.status.patterns]
    document.add_each([partial(pages.pattern, name) for name in waiting], shared_by(len(waiting)), MAIN_SHARE)
    alarming = dict.fromkeys(alarm.last for own in fleet for alarm in own.status.alarms if alarm.severe)
    document.add_each([partial(pages.recording, name) for name in alarming], FILED, MAIN_SHARE)
    others = (name for name in recordings_to_see(db, fleet) if name not in document.pages)
    document.add_while_room((partial(pages.recording, name) for name in others), FILED, EXTRAS_SHARE)
    document.add_while_room((partial(pages.pattern, name) for name in named_patterns(db)), FILED, EXTRAS_SHARE)
    return document.write(output)
