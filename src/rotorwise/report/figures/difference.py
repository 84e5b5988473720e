"""One channel's spectrum less that of the recording it is compared with, band by band."""

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.dsp.envelope import USABLE_SHARE
from rotorwise.dsp.spectra import Spectra
from rotorwise.plant.views.signals import Signals
from rotorwise.report.colours import INK, MUTED, Palette
from rotorwise.report.figures.base import Figure, Json, Key, axis, packed
from rotorwise.report.figures.spectra import TINY

BANDS = 128  # line by line, the difference would be noise, and a spike each way wherever the speeds differ


def difference(signals: Signals, row: int, palette: Palette) -> Figure | None:
    if not signals.references:
        return None
    own, other = signals.own.spectra, signals.references[0]
    top = USABLE_SHARE * min(own.rate, other.spectra.rate)
    count = min(BANDS, int(top / max(own.resolution, other.spectra.resolution) / 4))
    edges = np.linspace(0, top, max(count, 1) + 1)
    floor, total = _band_levels(own, row, edges) - _band_levels(other.spectra, row, edges)
    colour = palette(signals.own.group).colour
    shared = {
        "x": packed((edges[1:] + edges[:-1]) / 2),
        "hovertemplate": "%{y:+.1f} dB at %{x:.0f} Hz<extra></extra>",
    }
    traces: list[Json] = [
        {**shared, "y": packed(floor), "type": "bar", "marker": {"color": colour}, "opacity": 0.55},
        {**shared, "y": packed(total), "mode": "lines", "line": {"color": INK, "width": 1, "shape": "hvh"}},
    ]
    keys = [Key("floor", "floor between the tones", colour, "■"), Key("total", "whole band, tones too", INK, "━")]
    reach = max(6.0, 1.1 * float(np.abs([floor, total]).max()))
    layout = {
        "xaxis": axis("Frequency (Hz)", range=[0, own.rate / 2], tickformat=",~f"),
        "yaxis": axis("Change (dB)", zeroline=True, zerolinecolor=MUTED, range=[-reach, reach]),
        "bargap": 0.1,
    }
    traces = [trace | {"legendgroup": key.group} for trace, key in zip(traces, keys, strict=True)]
    caption = f"{signals.own.name} less {other.name} ({other.group.name}), in bands of {edges[1]:.3g} Hz."
    return Figure("Difference", caption, traces, layout, keys, height=190)


def _band_levels(spectra: Spectra, row: int, edges: Floats) -> Floats:
    """In dB: each band's mean log power, which ignores tones, and its mean power."""
    starts = np.maximum((edges / spectra.resolution).astype(int), 1)
    density, widths = spectra.density[row].astype(float) + TINY, np.maximum(np.diff(starts), 1)
    floor, total = (np.add.reduceat(own, starts)[:-1] / widths for own in (np.log10(density), density))
    return np.array([10 * floor, 10 * np.log10(total)])
