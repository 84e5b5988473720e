"""All that is shown of each channel of a recording: spectra, waveform and sound."""

import base64
import io
from dataclasses import dataclass
from functools import partial

import numpy as np
import soundfile

from rotorwise.arrays import Floats
from rotorwise.plant.views.signals import Signals
from rotorwise.report.colours import Palette
from rotorwise.report.figures.base import Figure, axis, packed
from rotorwise.report.figures.difference import difference
from rotorwise.report.figures.spectra import ChannelPlots
from rotorwise.report.thinning import extremes

CLOSE_TURNS, CLOSE_SECONDS = 5, 0.2  # of the close-up: enough to see what repeats once a turn
AUDIO_RATES = (8_000, 96_000)  # what every browser plays
FULL_CHANNELS = 2  # more channels share the points and the sound of this many
LEAST_POINTS, WAVEFORM_POINTS = 300, 5000


@dataclass(frozen=True)
class ChannelFigures:
    name: str
    spectra: list[Figure]
    waveforms: list[Figure]
    audio: str | None
    """A data URL."""
    pace: float
    """How many times faster than life it plays."""


def channel_figures(signals: Signals, palette: Palette, points: int, sound: int) -> list[ChannelFigures]:
    """`points` is for each curve, and `sound` counts samples. The channel with the strongest finding comes first."""
    recording, spectra, found = signals.own.recording, signals.own.spectra, []
    share = min(FULL_CHANNELS / len(spectra.channels), 1)
    points, rate = max(int(points * share), LEAST_POINTS), round(np.clip(recording.rate, *AUDIO_RATES))
    for row, (channel, place) in enumerate(zip(spectra.channels, recording.vibration_rows, strict=True)):
        plots, samples = ChannelPlots(signals, row, palette, points), np.nan_to_num(recording.samples[place])
        samples = samples - samples.mean()
        views = plots.spectrum, partial(difference, signals, row, palette), plots.envelope, plots.orders, plots.velocity
        finite = np.isfinite(spectra.density[row]).all()  # a misread file's may overflow
        figures = [own for view in views if finite and (own := view())]
        audio = _wav(samples[: int(sound * share)], rate) if sound and samples.any() else None
        found.append(ChannelFigures(channel.name, figures, _waveforms(plots, samples), audio, rate / recording.rate))
    leading = signals.findings[0].channel if signals.findings else None
    return sorted(found, key=lambda own: own.name != leading)


def _waveforms(plots: ChannelPlots, samples: Floats) -> list[Figure]:
    spectra, row = plots.spectra, plots.row
    unit, colour = spectra.channels[row].unit or "file units", plots.palette(plots.signals.own.group).colour

    def figure(title: str, caption: str, start: int, count: int, most: int) -> Figure:
        kept = start + extremes(samples[start : start + count], most)
        trace = {
            "x": packed(kept / spectra.rate),
            "y": packed(samples[kept]),
            "mode": "lines",
            "line": {"color": colour, "width": 0.8},
            "hovertemplate": "%{y:.3g} at %{x:.4f} s<extra></extra>",
        }
        layout = {"xaxis": axis("Time (s)"), "yaxis": axis(f"Amplitude ({unit})")}
        return Figure(title, caption, [trace], layout, height=210)

    count = max(round(spectra.rate * (CLOSE_TURNS / spectra.speed.hz if spectra.speed.hz else CLOSE_SECONDS)), 2)
    start = max(min(int(np.abs(samples).argmax()) - count // 2, len(samples) - count), 0)
    levels = f"RMS {spectra.rms[row]:.3g}, peak {spectra.peak[row]:.3g} {unit}; kurtosis {spectra.kurtosis[row]:.1f}."
    stretch = f"{CLOSE_TURNS} turns of shaft 1" if spectra.speed.hz else f"{CLOSE_SECONDS} s"
    most = min(plots.points, WAVEFORM_POINTS)
    whole = figure("Waveform", levels, 0, len(samples), most // 2)
    close = figure("Close-up", f"{stretch} around the highest peak.", start, count, most)
    return [whole, close] if count < len(samples) else [whole]


def _wav(samples: Floats, rate: int) -> str:
    soundfile.write(buffer := io.BytesIO(), 0.9 * samples / (np.abs(samples).max() or 1), rate, "PCM_16", format="WAV")
    return f"data:audio/wav;base64,{base64.b64encode(buffer.getbuffer()).decode()}"
