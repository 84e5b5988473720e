"""Verdicts, patterns and decisions as text for people."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import typer

from rotorwise.cli.console import Cell, fail, json_lines, note, say, table, warn

if TYPE_CHECKING:
    from rotorwise.plant.inspecting import Inspection
    from rotorwise.plant.results import Decision, Pattern, Verdict

STYLES = {"known": "green", "new": "bold magenta", "inconclusive": "yellow", "unusable": "dim"}
MOST_WARNINGS = 20  # more would bury the errors; --json has them all


def when(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M}" if time else ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def place(result: "Verdict | Inspection") -> str:
    from rotorwise.plant.results import with_span

    return with_span(result.file, result.start, result.end)


def finish(results: Sequence["Verdict | Inspection"]) -> None:
    """Report the files that could not be read, and set the exit status by them."""
    warnings = [f"{place(own)}: {warning}" for own in results for warning in own.warnings]
    for warning in warnings[:MOST_WARNINGS]:
        warn(warning)
    if len(warnings) > MOST_WARNINGS:
        warn(f"and {len(warnings) - MOST_WARNINGS:,} more; --json has them all")
    if unread := [own.reason or own.file for own in results if not own.read]:
        for reason in dict.fromkeys(unread):
            fail(reason)
        raise typer.Exit(1)


def show_verdicts(verdicts: Sequence["Verdict"], as_json: bool) -> None:
    if as_json:
        json_lines(verdicts)
    elif read := [own for own in verdicts if own.read]:
        several = len({own.machine for own in read}) > 1
        headings = "id", "file", "machine", "point", "status", "is", "confidence", "findings", "note"
        table(headings, [_verdict_row(own, several) for own in read])
        note(tally(read))
        if new := list(dict.fromkeys(own.pattern or "" for own in read if own.status == "new")):
            if any(own.id for own in read):
                note(f"See why with `rotorwise patterns`, then: rotorwise name {new[0]} NAME")
            else:
                note("Nothing was stored.")
    finish(verdicts)


def tally(verdicts: Sequence["Verdict"]) -> str:
    counts = Counter(
        own.condition or (f"new ({own.pattern})" if own.status == "new" else own.status) for own in verdicts
    )
    parts = ", ".join(f"{number:,} {what}" for what, number in counts.most_common())
    severe, repeats = sum(bool(own.severe) for own in verdicts), sum(own.repeat for own in verdicts)
    return (
        f"{count(len(verdicts), 'recording')}: {parts}."
        + f" {severe:,} severe." * bool(severe)
        + f" {repeats:,} seen before." * bool(repeats)
    )


def _verdict_row(own: "Verdict", several: bool) -> list[Cell]:
    remarks = [own.severe and f"SEVERE: {own.severe}", own.reason, own.repeat and "seen before"]
    return [
        own.id or "",
        place(own),
        (own.machine or "") * several,
        own.point or "",
        (own.status, STYLES[own.status]),
        (own.condition or own.pattern or "") + " (borrowed)" * own.borrowed,
        "" if own.confidence is None else f"{own.confidence:.2f}",
        ", ".join(dict.fromkeys(finding.fault for finding in own.findings)),
        ("; ".join(remark for remark in remarks if isinstance(remark, str)), "red" if own.severe else "dim"),
    ]


def show_pattern(own: "Pattern") -> None:
    state = f"named `{own.condition}`" if own.condition else own.state + ", before the overhaul" * own.closed
    where = own.machine + (f" / {own.point}" if own.point else "")
    say(
        (own.id, "bold magenta"),
        f"  {where}  {state}, {count(own.size, 'recording')}",
        ("  SEVERE" * own.severe, "bold red"),
    )
    say(f"  {own.why}")
    facts = [f"Seen {' to '.join(dict.fromkeys(map(when, (own.first_seen, own.last_seen))))}"]
    facts += [f"at {' to '.join(dict.fromkeys(f'{rpm:.0f}' for rpm in own.rpm))} rpm"] if own.rpm else []
    facts += [f"grown by {own.growth:.0f} dB"] if (own.growth or 0) >= 1 else []
    say(f"  {', '.join(facts)}." + (f" H = {own.h:.2f}." if own.h is not None else ""))
    for finding in own.findings:
        say(f"  Finding: {finding.fault}. {finding.evidence}")
    for number, file, what in own.look_at:
        say((f"  Look at {number}, the {what}: {file}", "dim"))
    if own.suggestion and not own.condition:
        say("  Suggested name: ", (own.suggestion, "bold"))


def show_decision(decision: "Decision | None", as_json: bool) -> None:
    if as_json:
        json_lines([decision] if decision else [])
    elif decision:
        say("Took back " * decision.undone, (decision.verb, "bold"), f" on {decision.machine}: {decision.summary}")
    if not decision:
        note("Nothing changed.")
