"""A sign in words, with the lines that an analyst should look at."""

from typing import NamedTuple

from rotorwise.dsp.envelope import BANDS, Band
from rotorwise.findings import bearings, teeth, tones
from rotorwise.findings.evidence import Evidence, Sign
from rotorwise.findings.probes import TOOTH_KINDS, Kind


class Description(NamedTuple):
    words: str
    frequencies: tuple[float, ...]
    band: Band | None = None


def describe(sign: Sign, evidence: Evidence) -> Description:
    kind = sign.probe.kind
    describer = _series if kind <= Kind.SERIES else _tooth if kind in TOOTH_KINDS else _tones
    words, frequencies, band = describer(sign, evidence)
    where = f"envelope of {band[0]:.0f} to {band[1]:.0f} Hz" if band else "spectrum"
    words = f"In the {where} on {evidence.channels[sign.channel]}: {words}"
    return Description(words, tuple(round(hz, 2) for hz in frequencies), band)


def _line(hz: float, evidence: Evidence) -> str:
    return f"{hz:.1f} Hz" + (f" (order {hz / evidence.speed.hz:.3f})" if evidence.speed.hz else "")


def _heights(*heights: float) -> str:
    *others, last = (f"{height:.0f}" for height in heights)
    return f"{', '.join(others)}{' and ' * bool(others)}{last} dB above the floor"


def _series(sign: Sign, evidence: Evidence) -> Description:
    probe, speed, count = sign.probe, evidence.speed, bearings.HARMONICS
    frequencies = [sign.hz * number for number in range(1, count + 1)]
    words = f"{_line(sign.hz, evidence)} and its next two harmonics stand {_heights(*sign.quoted[:count])}"
    if not speed.hz:
        words += "; with no speed given, they cannot be told from a shaft's harmonics"
    elif probe.order:
        words += f", {sign.hz / speed.hz / probe.order - 1:+.1%} from the {probe.fault} order {probe.order:.3f}"
        words += "" if speed.measured else " at the nominal speed"
    else:
        words += ", in step with no shaft"
    if speed.hz and bearings.has_sidebands(sign.quoted):
        spacing = (probe.spacing or 1) * speed.hz
        words += f"; sidebands {spacing:.1f} Hz to each side stand {_heights(*sign.quoted[count:])}"
        frequencies += [sign.hz - spacing, sign.hz + spacing]
    return Description(words, tuple(frequencies), BANDS[sign.band])


def _tooth(sign: Sign, evidence: Evidence) -> Description:
    height, skewness, harmonics = sign.quoted[:3]
    mesh = sign.hz * sign.probe.order / sign.probe.spacing
    words = (
        f"averaged over turns at {_line(sign.hz, evidence)}, it peaks once a turn at {1 + 10 ** (sign.level / 20):.1f}"
        f" times its mean (skewness {skewness / teeth.SKEW_STEPS:.1f}); the first {harmonics:.0f} harmonics of that"
        f" speed stand on average {_heights(height)}"
    )
    band = BANDS[sign.band] if sign.probe.kind == Kind.TOOTH_IMPACT else (round(mesh / 2, 2), round(1.5 * mesh, 2))
    return Description(words, tuple(sign.hz * number for number in range(1, 6)), band)


def _tones(sign: Sign, evidence: Evidence) -> Description:
    kind, hz, quoted = sign.probe.kind, sign.hz, sign.quoted
    line = _line(hz, evidence)
    size = f", at {10 ** (sign.level / 20):.3g} mm/s RMS" if evidence.calibrated[sign.channel] else ""
    if kind == Kind.IMBALANCE:
        return Description(f"once a turn, {line}, stands {_heights(quoted[0])}{size}, well over its harmonics", (hz,))
    if kind == Kind.MISALIGNMENT:
        words = f"twice a turn, {_line(2 * hz, evidence)}, stands {_heights(quoted[1])}{size}"
        return Description(f"{words}, at least half the size of once a turn", (hz, 2 * hz, 3 * hz))
    if kind == Kind.LOOSENESS:
        words = f"high harmonics and half orders of {line} are present{size}; the clearest stand"
        return Description(f"{words} {_heights(*quoted[1:])}", tuple(hz * n for n in sorted(tones.LOOSE_ORDERS)))
    if kind == Kind.GEAR_WEAR:
        words = f"the mesh, {line}, and its next two harmonics stand {_heights(*quoted[:3])}, and both have grown"
        return Description(words, (hz, 2 * hz, 3 * hz))
    if kind == Kind.ECCENTRICITY:
        spacing = hz * sign.probe.spacing / sign.probe.order
        words = f"one pair of sidebands {spacing:.1f} Hz from the mesh, {line}, stands {_heights(*quoted[1:3])}"
        return Description(f"{words}, {sign.level:+.0f} dB against the mesh line", (hz - spacing, hz, hz + spacing))
    return Description(f"{sign.probe.fault}, {line}, stands {_heights(quoted[0])}{size}", (hz,))
