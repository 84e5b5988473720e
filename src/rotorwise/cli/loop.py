"""The commands of the main loop."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rotorwise.cli.app import (
    DEFAULT_STORE,
    LOOP,
    DryRun,
    Inputs,
    Json,
    MachineName,
    Method,
    Scheduler,
    Store,
    command,
    opened,
)
from rotorwise.cli.console import Cell, json_lines, note, say, table, warn
from rotorwise.cli.views import count, finish, place, show_pattern, show_verdicts, tally, when
from rotorwise.errors import UsageError

NEEDS_ATTENTION = 3


@command(LOOP, "", "--folder try-it")
def demo(folder: Annotated[Path, typer.Option(help="Where to leave its files.")] = Path("rotorwise-demo")) -> None:
    """Run the whole loop on a simulated gearbox, and write a report."""
    from rotorwise.api import Plant

    Plant.demo(folder, lambda line: say((line, "bold" if line.lstrip().startswith("$") else "")))


@command(LOOP, "healthy/ --label healthy --machine machine.toml --rpm 1480", "recordings.csv")
def learn(
    inputs: Inputs,
    label: Annotated[str | None, typer.Option(help="The condition that they show.")] = None,
    store: Store = DEFAULT_STORE,
    method: Method = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
    **reading: Any,
) -> None:
    """Learn from labelled recordings. Creates the store."""
    with opened(store, scheduler) as plant:
        verdicts = plant.learn(inputs, label, method=method, **reading)
    if as_json:
        json_lines(verdicts)
    elif read := [own for own in verdicts if own.read]:
        say(f"Learned {tally(read)}")
    for own in verdicts:
        if own.read and own.status == "unusable":
            warn(f"{place(own)} was not learned: {own.reason}")
    finish(verdicts)


@command(LOOP, "today/ --rpm 1480", "recordings.csv --dry-run --json")
def diagnose(
    inputs: Inputs,
    dry_run: DryRun = False,
    store: Store = DEFAULT_STORE,
    method: Method = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
    **reading: Any,
) -> None:
    """Give each recording a verdict. Unknown ones grow into patterns."""
    with opened(store, scheduler) as plant:
        verdicts = plant.diagnose(inputs, dry_run=dry_run, method=method, **reading)
    show_verdicts(verdicts, as_json)


@command(LOOP, "", "P7", "--all --machine pump-3")
def patterns(
    ids: Annotated[list[str] | None, typer.Argument(help="Only these.", show_default=False)] = None,
    everything: Annotated[bool, typer.Option("--all", help="Tentative and dismissed ones too.")] = False,
    machine: MachineName = None,
    store: Store = DEFAULT_STORE,
    as_json: Json = False,
) -> None:
    """Show what waits for a name, and why it stands out."""
    with opened(store) as plant:
        found = [plant.pattern(one) for one in ids] if ids else plant.patterns(machine, everything=everything)
    if as_json:
        return json_lines(found)
    for pattern in found:
        show_pattern(pattern)
        say()
    return note(f"Name one with: rotorwise name {found[0].id} NAME" if found else "No pattern waits for a name.")


@command(LOOP, "pump-4/ --machine pump-4.toml --from pump-3")
def transfer(
    inputs: Inputs,
    source: Annotated[str, typer.Option("--from", help="The machine whose conditions are borrowed.")],
    dry_run: DryRun = False,
    store: Store = DEFAULT_STORE,
    scheduler: Scheduler = None,
    as_json: Json = False,
    **reading: Any,
) -> None:
    """Name this machine's recordings from another machine's conditions."""
    with opened(store, scheduler) as plant:
        verdicts = plant.transfer(inputs, source, dry_run=dry_run, **reading)
    show_verdicts(verdicts, as_json)


@command(LOOP, "", "--check || notify-someone")
def status(
    check: Annotated[bool, typer.Option("--check", help="Exit with 3 if a machine needs attention.")] = False,
    machine: MachineName = None,
    store: Store = DEFAULT_STORE,
    as_json: Json = False,
) -> None:
    """List the machines by their need of attention, with the open alarms."""
    with opened(store) as plant:
        fleet = plant.status(machine)
    if check and not fleet:
        raise UsageError(f"there is no machine to check in {store}")
    if as_json:
        json_lines(fleet)
    elif not fleet:
        note("The store has no machines. Start with: rotorwise learn FOLDER --label healthy")
    else:
        rows: list[list[Cell]] = [
            [
                own.machine,
                (own.need, {"severe": "bold red", "none": "green"}.get(own.need, "yellow")),
                own.condition or " ".join(filter(None, (own.latest.status, own.latest.pattern) if own.latest else ())),
                (own.latest and own.latest.zone) or "",
                " ".join(own.patterns),
                when(own.last_seen),
                f"{own.recordings:,}",
            ]
            for own in fleet
        ]
        table(["machine", "need", "latest", "zone", "patterns", "last seen", "recordings"], rows)
        if alarms := [alarm for own in fleet for alarm in own.alarms]:
            say()
            lines = [
                [a.id, a.machine, a.point or "", when(a.since), count(a.count, "recording"), a.reason] for a in alarms
            ]
            table(["alarm", "machine", "point", "since", "on", "why"], lines)
            note(f"Close one with: rotorwise acknowledge {alarms[0].id}")
    if check and any(own.need != "none" for own in fleet):
        raise typer.Exit(NEEDS_ATTENTION)
