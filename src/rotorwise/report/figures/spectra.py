"""One channel's spectrum, order spectrum and envelope spectrum, over those of the recordings it is compared with."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.dsp.envelope import ENVELOPE_TOP, USABLE_SHARE
from rotorwise.dsp.spectra import Spectra
from rotorwise.findings.rules import Finding
from rotorwise.findings.velocity import HIGH_HZ, LOW_HZ, SLOW_LOW_HZ, SLOW_RPM, scaling
from rotorwise.plant.views.signals import Signal, Signals
from rotorwise.report.colours import Palette
from rotorwise.report.figures.base import Figure, Json, Key, axis, packed, plain
from rotorwise.report.figures.cursors import (
    Family,
    bearing_families,
    cursors,
    finding_families,
    mesh_families,
    shaft_families,
)
from rotorwise.report.thinning import peaks

HANN_BANDWIDTH = 1.5  # in bins: a tone's power is its peak density times this
LEAST_ORDERS, REACH = 12.5, 3.4  # a plot shows that many orders, or three harmonics of the highest line and sidebands
UNPLACED_ENVELOPE_HZ = 500.0  # with no speed to go by
FIRST_BIN = 2  # those before hold the window's leakage from the offset
DECADES = 5  # of a log axis at most: an anti-aliasing filter's slope would otherwise take half the plot
SCREEN_POINTS = 800  # about what the page thins a curve to, until it is zoomed
TINY = 1e-30


def _bandwidth(spectra: Spectra) -> float:
    return HANN_BANDWIDTH * spectra.rate / spectra.framing.length


def amplitudes(spectra: Spectra, density: Floats) -> Floats:
    """Scaled so that a tone's peak is its RMS."""
    return np.asarray(np.sqrt(density * np.float32(_bandwidth(spectra))))


@dataclass(frozen=True)
class ChannelPlots:
    signals: Signals
    row: int
    """Among the vibration channels."""
    palette: Palette
    points: int

    @property
    def spectra(self) -> Spectra:
        return self.signals.own.spectra

    @property
    def findings(self) -> list[Finding]:
        return [own for own in self.signals.findings if own.channel == self.spectra.channels[self.row].name]

    @property
    def level_title(self) -> str:
        return f"Amplitude ({self.spectra.channels[self.row].unit or 'file units'}, RMS)"

    def spectrum(self) -> Figure:
        top, shaft_hz = self.spectra.rate / 2, self.spectra.speed.hz
        families = list(mesh_families(self.signals.machine, on=False))[::3] if shaft_hz else []
        figure = self._overlay(lambda own: amplitudes(own, own.density[self.row]), top, families, orders=False)
        return self._titled(figure, "Spectrum", " ".join(self._unlike_lengths()), self.level_title, log=True)

    def velocity(self) -> Figure | None:
        """ISO 20816's band, where a shaft's own faults show. Only where the unit is known."""
        derivative, size, known = scaling(self.spectra.channels[self.row].unit)
        machine, shaft_hz = self.signals.machine, self.spectra.speed.hz
        if not known:
            return None

        def speeds(own: Spectra) -> Floats:
            hz = np.maximum(np.arange(own.density.shape[1]), 1) * own.resolution
            scaled = 1000 * size * amplitudes(own, own.density[self.row]) * (2 * np.pi * hz) ** (1 - derivative)
            return np.where(hz >= lowest, scaled, 0)  # integration blows up the drift below it

        lowest, families = SLOW_LOW_HZ if shaft_hz and 60 * shaft_hz < SLOW_RPM else LOW_HZ, []
        top = min(HIGH_HZ, USABLE_SHARE * self.spectra.rate)
        if shaft_hz:
            direct = finding_families([own for own in self.findings if not own.band], shaft_hz)
            families = [*direct, *shaft_families(machine, on=True)]
        figure = self._overlay(speeds, top, families, orders=False)
        return self._titled(figure, "Velocity spectrum", f"From {lowest:g} Hz.", "Velocity (mm/s, RMS)", log=False)

    def orders(self) -> Figure | None:
        machine, speed = self.signals.machine, self.spectra.speed
        if not speed.hz:
            return None
        direct = [own for own in self.findings if not own.band]
        families = [
            *finding_families(direct, speed.hz),
            *mesh_families(machine, on=True),
            *shaft_families(machine, on=not machine.gears),
            *bearing_families(machine, on=False),
        ]
        highest = max([*machine.mesh_orders, *(own.lines[0][0] for own in families if own.lines), 0])
        top = min(max(LEAST_ORDERS, REACH * highest), USABLE_SHARE * self.spectra.rate / speed.hz)
        figure = self._overlay(lambda own: amplitudes(own, own.tracked[self.row]), top, families, orders=True)
        source = {"tacho": "from the tacho", "signal": "found in the signal"}.get(
            speed.source, "nominal, so approximate"
        )
        caption = f"Order 1 is shaft 1 at {speed.hz:.2f} Hz ({source})."
        return self._titled(figure, "Order spectrum", caption, self.level_title, log=True)

    def envelope(self) -> Figure | None:
        """In the band of the strongest finding, or else the one with the clearest line."""
        machine, spectra, shaft_hz = self.signals.machine, self.spectra, self.spectra.speed.hz
        if not spectra.bands:
            return None
        found = [own for own in self.findings if own.band in spectra.bands]
        families = list(finding_families(found, shaft_hz or 1))
        top = max([UNPLACED_ENVELOPE_HZ, *(1.1 * hz for own in found for hz in own.frequencies)])
        if shaft_hz:
            bearings = list(bearing_families(machine, on=not (found or machine.gears)))
            top = shaft_hz * max([LEAST_ORDERS, *(REACH * own.lines[0][0] for own in (*families, *bearings))])
            families += [*bearings, *shaft_families(machine, on=not (found or any(own.on for own in bearings)))]
        lines = spectra.envelope_lines[self.row, :, FIRST_BIN : int(top / spectra.resolution)]
        band = (found and found[0].band) or spectra.bands[int(lines.max(axis=1, initial=0).argmax())]
        top = min(top, band[1] - band[0], ENVELOPE_TOP) / (shaft_hz or 1)

        def depth(own: Spectra) -> Floats:
            present = band in own.bands
            return 100 * amplitudes(own, own.envelopes[self.row, own.bands.index(band)]) if present else np.zeros(0)

        figure = self._overlay(depth, top, families, orders=bool(shaft_hz))
        caption = f"Band {band[0]:,.0f} to {band[1]:,.0f} Hz, with steady tones cut down first."
        return self._titled(figure, "Envelope spectrum", caption, "Modulation (% of mean, RMS)", log=False)

    def _unlike_lengths(self) -> Iterator[str]:
        """Tones keep their height whatever the length of a recording, and noise does not."""
        for other in self.signals.references:
            shift = 10 * np.log10(_bandwidth(other.spectra) / _bandwidth(self.spectra))
            if abs(shift) >= 1:
                yield f"{other.name} has another length, which alone moves its floor by {shift:+.0f} dB."

    def _overlay(
        self, values_of: Callable[[Spectra], Floats], top: float, families: Sequence[Family], *, orders: bool
    ) -> tuple[Figure, Floats]:
        """The figure, and the values drawn in it. In orders, each recording is drawn against its own speed."""
        traces, keys, drawn = [], [], []
        for place, signal in enumerate((self.signals.own, *self.signals.references)):
            unit_hz = signal.spectra.speed.hz if orders else 1.0
            step = signal.spectra.resolution / (unit_hz or np.inf)
            if step and len(values := values_of(signal.spectra)[FIRST_BIN : int(top / step) + 1]):
                kept, look = peaks(values, self.points), self.palette(signal.group)
                keys.append(Key(f"signal {place}", _label(signal), look.colour, "■" if place else "━", place < 2))
                hover = "order %{x:.3f}" if orders else "%{x:.1f} Hz"
                x: Json = {"x": packed((kept + FIRST_BIN) * step)}
                x = x if len(kept) < len(values) else {"x0": FIRST_BIN * step, "dx": step}
                traces.append(x | _curve(values[kept], keys[-1], hover, behind=bool(place)))
                drawn.append(values[peaks(values, SCREEN_POINTS)])
        lines, more = cursors(families, 1 if orders else self.spectra.speed.hz or 1, top)
        title = "Order (per turn of shaft 1)" if orders else "Frequency (Hz)"
        layout = {
            "xaxis": axis(title, range=[0, top], tickformat=",~f"),
            "yaxis2": {"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True},
        }
        return Figure("", "", [*traces[::-1], *lines], layout, keys + more, "log"), np.concatenate([[TINY], *drawn])

    def _titled(self, overlay: tuple[Figure, Floats], title: str, caption: str, level: str, *, log: bool) -> Figure:
        figure, drawn = overlay
        high = float(drawn.max())
        low = max(np.log10(np.quantile(drawn, 0.02) + TINY) - 0.25, np.log10(high) - DECADES)
        # Both leave room for the cursors' labels.
        ranges = {"log": [low, np.log10(high) + 0.16 * (np.log10(high) - low)], "linear": [0, 1.2 * high]}
        scale = "log" if log else "linear"
        figure.layout["yaxis"] = axis(level, type=scale)
        figure.layout["meta"] = ranges
        figure.title, figure.caption = title, f"{caption} Lines {self.spectra.resolution:.2g} Hz apart.".strip()
        return figure


def _label(signal: Signal) -> str:
    rpm = signal.spectra.speed.rpm
    name = signal.name if signal.name == signal.group.name else f"{signal.group.name}: {signal.name}"
    return name + (f", {rpm:,.0f} rpm" if rpm else "")


def _curve(y: Floats, key: Key, hover: str, *, behind: bool) -> Json:
    """What is compared with is an area behind the line, so that the two differ in more than colour."""
    area = {"fill": "tozeroy", "fillcolor": f"{key.colour}38"} if behind else {}
    return area | {
        "y": packed(y),
        "meta": "peaks",
        "name": plain(key.text),
        "mode": "lines",
        "line": {"color": key.colour + ("90" if behind else ""), "width": 0.8 if behind else 1},
        "hovertemplate": f"%{{y:.3g}} at {hover}<br>%{{fullData.name}}<extra></extra>",
        "legendgroup": key.group,
    }
