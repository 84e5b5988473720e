"""Where the machine's description, and the findings, say to look in a spectrum."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rotorwise.findings.rules import Finding
from rotorwise.machine import Machine
from rotorwise.report.colours import MUTED
from rotorwise.report.figures.base import Json, Key, shortened

SHAFT_HARMONICS, MESH_HARMONICS, FAULT_HARMONICS, SIDEBANDS = 10, 4, 4, 3
ABBREVIATIONS = {"outer race": "BPFO", "inner race": "BPFI", "ball": "2×BSF", "cage": "FTF"}
STYLES = {
    "outer race": ("#D55E00", "dash"),
    "inner race": ("#0072B2", "dashdot"),
    "ball": ("#7a7a1f", "longdash"),
    "cage": ("#882255", "dot"),
}
FINDING = "#b87400"
LABEL_WIDTH = 0.025  # of the axis
LABEL_ROWS = 3  # families take turns, so that their labels seldom meet


class Family(NamedTuple):
    """Cursors that are switched together."""

    name: str
    lines: list[tuple[float, str]]
    """Each one's order of shaft 1, and its label."""
    colour: str = MUTED
    dash: str = "dot"
    on: bool = False


def _harmonics(order: float, count: int, label: str) -> list[tuple[float, str]]:
    return [(order * number, label if number == 1 else f"{number}×") for number in range(1, count + 1)]


def shaft_families(machine: Machine, *, on: bool) -> Iterator[Family]:
    for number, order in enumerate(machine.shaft_orders, 1):
        name = f"shaft {number}" if machine.gears else "shaft"
        yield Family(name, _harmonics(order, SHAFT_HARMONICS, "1×"), on=on and number == 1)
    for own in machine.orders:
        order = own.order * machine.shaft_orders[own.shaft - 1]
        yield Family(own.name, _harmonics(order, FAULT_HARMONICS, own.name), "#663333", "dash", on)


def mesh_families(machine: Machine, *, on: bool) -> Iterator[Family]:
    for stage, mesh in enumerate(machine.mesh_orders):
        name, colour = f"mesh {stage + 1}" if len(machine.gears) > 1 else "mesh", ("#332288", "#8c510a")[stage % 2]
        lines = _harmonics(mesh, MESH_HARMONICS, name)
        yield Family(name, lines, colour, "dash", on)
        for shaft in (stage, stage + 1):
            steps = [step * machine.shaft_orders[shaft] for step in range(-SIDEBANDS, SIDEBANDS + 1) if step]
            bands = [(order + step, "") for order, _ in lines for step in steps]
            yield Family(f"{name} ± shaft {shaft + 1}", bands, colour)


def bearing_families(machine: Machine, *, on: bool) -> Iterator[Family]:
    """With `on`, the first bearing's races are shown; all at once would be a thicket."""
    for place, bearing in enumerate(machine.bearings):
        for fault, order in bearing.fault_orders.items():
            label = ABBREVIATIONS[fault]
            lines = _harmonics(order * machine.shaft_orders[bearing.shaft - 1], FAULT_HARMONICS, label)
            name = f"{label} {bearing.name}" if len(machine.bearings) > 1 else f"{label} ({fault})"
            yield Family(name, lines, *STYLES[fault], on=on and not place and "race" in fault)


def finding_families(findings: Sequence[Finding], unit_hz: float) -> Iterator[Family]:
    for place, own in enumerate(findings):
        lines = [(hz / unit_hz, "" if number else own.fault) for number, hz in enumerate(own.frequencies)]
        yield Family(f"finding: {own.fault}", lines, FINDING, "solid", on=not place)


def _labels(lines: Sequence[tuple[float, str]], top: float) -> list[str]:
    """Without those that would run into the one before."""
    labels, last = [], -top
    for at, label in lines:
        fits = abs(at - last) > LABEL_WIDTH * top
        labels.append(shortened(label, 24) if fits else "")
        last = at if fits and label else last
    return labels


def cursors(families: Sequence[Family], scale: float, top: float) -> tuple[list[Json], list[Key]]:
    """Traces on the figure's second y axis, which runs from 0 to 1. An order is drawn at `scale` times itself."""
    traces: list[Json] = []
    keys: list[Key] = []
    for family in families:
        if lines := [(round(order * scale, 4), label) for order, label in family.lines if 0 < order * scale <= top]:
            group, height = f"cursor {len(keys)}", 0.94 - 0.055 * (sum(key.on for key in keys) % LABEL_ROWS)
            band = family.dash == "solid"  # wide and pale: a thin solid line would pass for a peak
            keys.append(Key(group, family.name, family.colour, "▮" if band else "┊", family.on, cursor=True))
            shared = {"hoverinfo": "skip", "yaxis": "y2", "legendgroup": group}
            marks = {
                "x": [value for at, _ in lines for value in (at, at, None)],
                "y": [0, height, None] * len(lines),
                "mode": "lines",
                "line": {"color": family.colour, "width": 9 if band else 1, "dash": family.dash},
                "opacity": 0.22 if band else 0.6,
            }
            labels = {
                "x": [at for at, _ in lines],
                "y": [height] * len(lines),
                "text": _labels(lines, top),
                "mode": "text",
                "textposition": "top center",
                "textfont": {"size": 10, "color": family.colour},
                "cliponaxis": False,
            }
            traces += [marks | shared, labels | shared]
    return traces, keys
