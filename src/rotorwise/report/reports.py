"""Which pages go into the report of a store, and into those of `cluster`, `inspect` and `evaluate`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from rotorwise.evaluation import Evaluation, shown
from rotorwise.plant.inputs import Job
from rotorwise.plant.inspecting import Inspection
from rotorwise.plant.results import Verdict
from rotorwise.plant.views.fleet import fleet_view, named_patterns, recordings_to_see
from rotorwise.plant.views.studies import inspected_signals, sortings
from rotorwise.report.document import FILED, Document
from rotorwise.report.figures.machine import map_figure
from rotorwise.report.figures.studies import decision_graph, sweep_figure, weights_figure
from rotorwise.report.pages import LIVE, Detail, Page, Pages, Renderer
from rotorwise.store.database import Database

TREND_POINTS, LEAST_TREND = 12_000, 80  # shared by all of a fleet's measurement points, and the least for one
MACHINES_SHARE, PATTERNS_SHARE, EXTRAS_SHARE = 0.55, 0.85, 0.45  # of the room: what is not urgent keeps a report small
MOST_LISTED = 2000  # recordings in a table; --json has them all


def store_report(db: Database, output: Path) -> Path:
    pages, document, fleet = Pages(db, live=False), Document("Condition report"), fleet_view(db)
    document.add(pages.fleet())
    trend = max(min(TREND_POINTS // max(sum(own.points for own in fleet), 1), FILED.trend), LEAST_TREND)
    machines = [partial(pages.machine, own.number) for own in fleet]
    document.add_each(machines, FILED._replace(trend=trend), MACHINES_SHARE)
    waiting = [name for own in fleet for name in own.status.patterns]
    document.add_each([partial(pages.pattern, name) for name in waiting], FILED, PATTERNS_SHARE)
    alarming = dict.fromkeys(alarm.last for own in fleet for alarm in own.status.alarms if alarm.severe)
    document.add_each([partial(pages.recording, name) for name in alarming], FILED, PATTERNS_SHARE)
    others = (name for name in recordings_to_see(db, fleet) if name not in document.pages)
    document.add_while_room((partial(pages.recording, name) for name in others), FILED, EXTRAS_SHARE)
    document.add_while_room((partial(pages.pattern, name) for name in named_patterns(db)), FILED, EXTRAS_SHARE)
    return document.write(output)


def cluster_report(db: Database, verdicts: Sequence[Verdict], output: Path, *, kept: bool) -> Path:
    pages, document = Pages(db, live=False, kept=kept), Document("Cluster report")
    parts, palette = sortings(db, verdicts), pages.palette
    drawn = [
        (
            part,
            part.map and map_figure(part.map, palette),
            (own := part.density) and [decision_graph(own, palette), sweep_figure(own), weights_figure(own)],
        )
        for part in parts
    ]
    values = {"found": drawn, "verdicts": verdicts[:MOST_LISTED], "total": len(verdicts)}
    document.add(pages.page("cluster.html", "", "Patterns found", **values))
    found = [group.name for part in parts for group in part.counts if group.kind == "pattern"]
    document.add_each([partial(pages.pattern, name) for name in found], FILED, PATTERNS_SHARE)
    return document.write(output)


def inspect_report(jobs: Sequence[Job], found: Sequence[Inspection], output: Path) -> Path:
    renderer, document = Renderer(live=False, kept=False), Document("Inspection report")
    alone = len(found) == 1

    def page(place: int, detail: Detail) -> Page:
        channels = renderer.channels(inspected_signals(jobs[place], found[place]) if detail.curve else None, detail)
        values = {"own": found[place], "channels": channels, "detail": detail, "alone": alone}
        return renderer.page("inspection.html", "" if alone else f"file-{place + 1}", found[place].file, **values)

    if not alone:
        document.add(renderer.page("inspections.html", "", "Files", found=found[:MOST_LISTED], total=len(found)))
    detail = LIVE if alone else FILED
    document.add_each([partial(page, place) for place in range(min(len(found), MOST_LISTED))], detail, PATTERNS_SHARE)
    return document.write(output)


def evaluation_report(found: Evaluation, output: Path) -> Path:
    document = Document("Evaluation report")
    document.add(Renderer(live=False, kept=False).page("evaluation.html", "", "Evaluation", found=found, shown=shown))
    return document.write(output)
