"""The commands that describe machines, and that get things out of a store."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rotorwise.cli.app import DEFAULT_STORE, KEEP, Json, MachineName, Store, command, opened
from rotorwise.cli.console import json_lines, note, say, table
from rotorwise.cli.views import count

if TYPE_CHECKING:
    from rotorwise.plant.results import MachineSummary


@command(KEEP, "--new pump-3", "machine.toml", "pump-3 --rpm 1480", "")
def machine(
    which: Annotated[
        str | None, typer.Argument(metavar="[NAME|FILE]", help="One to show, or a machine.toml to put in the store.")
    ] = None,
    new: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write a commented machine.toml to start from.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where --new writes.")] = Path("machine.toml"),
    rpm: Annotated[float | None, typer.Option(min=0, help="The speed to show frequencies for.")] = None,
    store: Store = DEFAULT_STORE,
    as_json: Json = False,
) -> None:
    """List the machines, show one with its fault frequencies, or describe a new one."""
    with opened(store) as plant:
        if new is not None:
            return say(f"Wrote {plant.new_machine(new, output)}. Fill in what you know, and give it with --machine.")
        found = [plant.machine(which, rpm=rpm)] if which else plant.machines()
    if as_json:
        return json_lines(found)
    if which:
        return _show_machine(found[0])
    rows = [
        [own.name, f"{own.recordings:,}", ", ".join(own.points), ", ".join(c.name for c in own.conditions)]
        for own in found
    ]
    table(["machine", "recordings", "points", "conditions"], rows)
    return None if found else note("The store has no machines. Describe one with: rotorwise machine --new NAME")


def _span(values: tuple[float, ...]) -> str:
    return f"{values[0]:g} to {values[-1]:g}" if len(values) > 6 else ", ".join(f"{value:g}" for value in values)


def _show_machine(own: "MachineSummary") -> None:
    points = f" at {', '.join(own.points)}" if own.points else ""
    say((own.name, "bold"), f"  {count(own.recordings, 'recording')}{points}, {own.method} method\n")
    rows = [[c.name, f"{c.recordings:,}", _span(c.rpm), _span(c.loads), c.borrowed_from or ""] for c in own.conditions]
    if rows:
        table(["condition", "recordings", "learned at rpm", "loads", "borrowed from"], rows)
        say()
    lines = [
        [line.part, line.line, f"{line.order:.3f}", f"{line.hz:.1f}" if line.hz else ""] for line in own.frequencies
    ]
    table(["part", "line", "order", f"Hz at {own.rpm or 0:g} rpm"], lines)


@command(KEEP, "-o verdicts.csv", "decisions -o decisions.parquet")
def export(
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv or .parquet file.")],
    what: Annotated[
        Literal["verdicts", "decisions"], typer.Argument(help="Verdicts include trend values.")
    ] = "verdicts",
    machine: MachineName = None,
    store: Store = DEFAULT_STORE,
) -> None:
    """Write verdicts and trends, or decisions, as a table."""
    with opened(store) as plant:
        say(f"Wrote {count(plant.export(output, what, machine=machine).height, 'row')} to {output}")


@command(KEEP, "backups/2031-03-01.db")
def backup(
    target: Annotated[Path, typer.Argument(help="A file that does not exist yet.")], store: Store = DEFAULT_STORE
) -> None:
    """Copy the store safely, even while it is in use."""
    with opened(store) as plant:
        say(f"Copied {store} to {plant.backup(target)}")
