"""The commands that need neither labels nor a store."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rotorwise.cli.app import STUDY, Inputs, Json, Method, OptionalStore, Scheduler, command, opened
from rotorwise.cli.console import fail, json_lines, note, say, table, warn
from rotorwise.cli.views import count, finish, place, show_verdicts, when

if TYPE_CHECKING:
    from rotorwise.plant.inspecting import Inspection

Report = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the plots to this HTML file.")]


@command(STUDY, "recordings/ --machine machine.toml", "recordings.csv --store plant.db")
def cluster(
    inputs: Inputs,
    report: Report = None,
    store: OptionalStore = None,
    method: Method = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
    **reading: Any,
) -> None:
    """Sort unlabelled recordings into patterns. With --store they are kept, and can be named."""
    with opened(store, scheduler) as plant:
        verdicts = plant.cluster(inputs, report=report, method=method, **reading)
    if report:
        note(f"Wrote {report}")
    show_verdicts(verdicts, as_json)


@command(STUDY, "run.wav --machine machine.toml --rpm 1480", "export.csv --rate 25600 --channels 2,3")
def inspect(
    inputs: Inputs, report: Report = None, store: OptionalStore = None, as_json: Json = False, **reading: Any
) -> None:
    """Show what a file holds, its quality and its findings."""
    with opened(store) as plant:
        found = plant.inspect(inputs, report=report, **reading)
    if report:
        note(f"Wrote {report}")
    if as_json:
        json_lines(own for own in found if own.read)
    else:
        for own in found:
            if own.read:
                _show_inspection(own)
    finish(found)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.4g}"


def _show_inspection(own: "Inspection") -> None:
    facts = [f"{own.samples:,} samples at {own.rate:g} Hz ({own.samples / (own.rate or 1):.3g} s)", when(own.time)]
    facts += [f"{own.measured_rpm:g} rpm as measured" if own.measured_rpm else f"{own.rpm:g} rpm" if own.rpm else ""]
    say((place(own), "bold"), f"  {', '.join(filter(None, facts))}")
    rows = [
        [
            f"  {at.name}",
            at.unit or "",
            "yes" if at.vibration else "no",
            *map(_number, (at.rms, at.velocity, at.crest, at.kurtosis)),
        ]
        for at in own.channels
    ]
    table(["  channel", "unit", "vibration", "RMS", "mm/s", "crest", "kurtosis"], rows)
    if own.reason:
        say(("  Unusable: ", "yellow"), own.reason)
    if own.severe or own.zone:
        say(("  Severe: ", "bold red") if own.severe else "  ISO 20816-3 zone ", own.severe or own.zone or "")
    for finding in own.findings:
        say("  ", (finding.fault, "bold magenta"), f": {finding.evidence}")
    if not (own.findings or own.reason):
        say("  No finding." if own.rpm or own.measured_rpm else "  No finding. Most need --rpm and a --machine.")
    say()


@command(STUDY, "recordings.csv -o features.parquet", "recordings/ -o paper.csv --method published")
def features(
    inputs: Inputs,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv or .parquet file.")],
    store: OptionalStore = None,
    method: Method = None,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Write a table of features, a row for each recording."""
    with opened(store, scheduler) as plant:
        found = plant.features(inputs, output, method=method, **reading)
    if len(found.table):
        say(f"Wrote {count(found.table.height, 'row')} of {found.table.width:,} columns to {output}")
    for reason in found.unusable:
        warn(f"left out {reason}")
    for reason in found.unread:
        fail(reason)
    if found.unread:
        raise typer.Exit(1)
