"""A measurement point's verdicts and levels over time, and its map."""

import textwrap
from collections.abc import Iterator

import numpy as np

from rotorwise.arrays import Ints
from rotorwise.findings.severity import ZONE_EDGES
from rotorwise.machine import Machine
from rotorwise.plant.views.groups import in_order
from rotorwise.plant.views.machine import Timeline
from rotorwise.plant.views.maps import Map
from rotorwise.report.colours import ALERT, GRID, MUTED, Palette
from rotorwise.report.figures.base import Figure, Json, Key, axis, markers, packed, plain
from rotorwise.report.thinning import each_lane, extremes

LEVELS = {
    "velocity": ("Velocity", "mm/s RMS"),
    "acceleration": ("Acceleration", "g RMS"),
    "envelope": ("Envelope", "g RMS"),
    "kurtosis": ("Kurtosis", ""),
}
VIEW = {"aspectmode": "cube", "camera": {"eye": {"x": 1.6, "y": 1.6, "z": 0.7}, "center": {"z": -0.15}}}
LANE_PIXELS, LANE_LETTERS = 30, 32
LEAST_STRETCHES = 20  # of the time axis, however many lanes share the points


def _time_axis(timeline: Timeline) -> Json:
    return axis("Recording, in order of arrival") if timeline.times is None else axis("Time of recording", type="date")


def _by_group(timeline: Timeline, palette: Palette, kept: Ints, hover: str) -> Iterator[tuple[Ints, Json]]:
    for lane, group in enumerate(timeline.groups):
        if len(own := kept[timeline.lanes[kept] == lane]):
            x = own + 1 if timeline.times is None else timeline.times[own].astype("datetime64[s]").astype(str)
            when = "" if timeline.times is None else "<br>%{x|%Y-%m-%d %H:%M}"
            size = 7 if len(kept) < 500 else 5
            yield own, markers(palette(group), group.name, timeline.ids[own].tolist(), hover + when, size, x=x.tolist())


def verdicts_figure(timeline: Timeline, palette: Palette, points: int) -> Figure:
    count = len(timeline.groups)
    kept = each_lane(timeline.lanes, points if len(timeline.ids) <= points else max(points // count, LEAST_STRETCHES))
    traces = [trace | {"y": timeline.lanes[own].tolist()} for own, trace in _by_group(timeline, palette, kept, "")]
    names = [textwrap.wrap(own.name, LANE_LETTERS, max_lines=2, placeholder="…") for own in timeline.groups]
    ticks = {"tickvals": list(range(count)), "ticktext": ["<br>".join(map(plain, lines)) for lines in names]}
    lanes = axis("", **ticks, range=[count - 0.5, -0.5], fixedrange=True, showline=False, ticklabelstandoff=6)
    caption = f"Thinned from {len(timeline.ids):,}, keeping the rare ones. " * (len(kept) < len(timeline.ids))
    caption += f"{timeline.left_out:,} with no time are left out." * bool(timeline.left_out)
    layout = {"xaxis": _time_axis(timeline), "yaxis": lanes}
    return Figure("Verdicts", caption, traces, layout, height=70 + LANE_PIXELS * count)


def trend_figures(
    timeline: Timeline, machine: Machine, calibrated: bool, palette: Palette, points: int
) -> list[Figure]:
    figures = []
    for name, (title, unit) in LEVELS.items():
        values = timeline.levels[name]
        kept = extremes(values, points) if len(values) > points else np.flatnonzero(np.isfinite(values))
        groups = _by_group(timeline, palette, kept, "<br>%{y:.3g}")
        traces = [trace | {"y": packed(values[own])} for own, trace in groups]
        unit = unit if calibrated else "no unit: change only"
        layout = {
            "xaxis": _time_axis(timeline),
            "yaxis": axis(title if name == "kurtosis" else f"{title} ({unit})", rangemode="tozero"),
            "shapes": list(_limits(machine, name)) if calibrated else [],
        }
        figures += [Figure(title, "", traces, layout, height=220)] if traces else []
    return figures


def _limits(machine: Machine, level: str) -> Iterator[Json]:
    limits = machine.limits
    lines = [(own, "limit", ALERT)] if (own := getattr(limits, level, None)) else []
    if level == "velocity" and limits.iso_group and limits.support and not machine.gears:
        edges = ZONE_EDGES[limits.iso_group, limits.support]
        lines += zip(edges, ("zone B", "zone C", "zone D"), (MUTED, ALERT, ALERT), strict=True)
    for value, text, colour in lines:
        label = {"text": text, "textposition": "start", "yanchor": "bottom", "font": {"size": 10, "color": colour}}
        line = {"color": colour, "width": 1, "dash": "dash"}
        yield {
            "type": "line",
            "xref": "paper",
            "x0": 0,
            "x1": 1,
            "y0": value,
            "y1": value,
            "line": line,
            "label": label,
        }


def map_figure(found: Map, palette: Palette) -> Figure:
    traces, keys = [], []
    for place, group in enumerate(in_order(found.groups)):
        own, look = [row for row, other in enumerate(found.groups) if other == group], palette(group)
        x, y, z = map(packed, found.places[own].T)
        keys.append(Key(str(place), group.name, look.colour, look.glyph))
        ids = [found.ids[row] for row in own]
        traces.append(markers(look, group.name, ids, "", 7, x=x, y=y, z=z, legendgroup=str(place)))
    titles = [f"Component {number} ({share:.0%})" for number, share in enumerate(found.shares.tolist(), 1)]
    scene = {
        f"{name}axis": {"title": {"text": text}, "gridcolor": GRID} for name, text in zip("xyz", titles, strict=True)
    }
    layout = {"xaxis": axis(titles[0]), "yaxis": axis(titles[1]), "meta": {"scene": scene | VIEW}}
    caption = "What varies within a learned or sorted group is damped, so those look tighter than new recordings will."
    return Figure("Map of conditions and patterns", caption, traces, layout, keys, "depth", height=400)
