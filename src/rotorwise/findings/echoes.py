"""One fault's harmonics and sidebands fall on other faults' lines. Which signs are only that?"""

import math
from collections.abc import Sequence

from rotorwise.findings.bearings import has_sidebands
from rotorwise.findings.evidence import Sign
from rotorwise.findings.probes import BEARING_KINDS, SHAFT_KINDS, TOOTH_KINDS, Kind

BEARING_DB, TOOTH_DB, SHAFT_DB = 5.0, 4.0, 8.0
"""A sign this far under another of its family is an echo wherever its lines are."""
SAME_LINE = 0.007
"""Two lines within this share of their frequency are one."""
FAMILY_DB = 3.0
"""A harmonic or sideband may come out this much larger than the series it belongs to."""
SIDEBANDS = range(-2, 3)
ONCE_A_TURN = (*TOOTH_KINDS, Kind.INNER_RACE, Kind.ECCENTRICITY)
"""Faults that also lift their shaft's harmonics a little."""


def is_echo(sign: Sign, signs: Sequence[Sign]) -> bool:
    """Whether another of `signs` explains it. Of two that explain each other, the earlier stands."""
    earlier = True
    for other in signs:
        if other is sign:
            earlier = False
        elif _explains(other, sign) and (earlier or not _explains(sign, other)) and not _is_double(other, signs):
            return True
    return False


def _is_double(sign: Sign, signs: Sequence[Sign]) -> bool:
    """Whether a series of no known part is a described bearing's own, whose sign then speaks for it."""
    bearings = (other for other in signs if other.probe.kind in BEARING_KINDS)
    return sign.probe.kind == Kind.SERIES and any(_explains(other, sign) for other in bearings)


def _explains(cause: Sign, echo: Sign) -> bool:
    first, second, gap = cause.probe.kind, echo.probe.kind, cause.level - echo.level
    if second == Kind.SERIES:
        return first in TOOTH_KINDS or (first in BEARING_KINDS and not _dwarfs(echo, cause))
    if second in BEARING_KINDS:
        belongs = first in BEARING_KINDS and gap > -FAMILY_DB and _in_family(cause, echo.hz, cause.probe.spacing)
        belongs |= (first, second) == (Kind.BALL, Kind.CAGE) and cause.probe.part == echo.probe.part
        return belongs or (first <= Kind.SERIES and _dwarfs(cause, echo) and not _is_other_race(cause, echo))
    if second in TOOTH_KINDS:
        strikes = first in (Kind.BALL, Kind.CAGE) and cause.clarity > echo.clarity + TOOTH_DB
        return strikes or (first == second and gap > TOOTH_DB)
    if second in SHAFT_KINDS:
        if first in ONCE_A_TURN:
            return echo.alone < 0
        return first in SHAFT_KINDS and gap > (-SHAFT_DB if first == Kind.LOOSENESS != second else SHAFT_DB)
    same_mesh = second in (Kind.GEAR_WEAR, Kind.ECCENTRICITY) and cause.probe.order == echo.probe.order
    return same_mesh and first in TOOTH_KINDS


def _dwarfs(cause: Sign, echo: Sign) -> bool:
    gap = cause.level - echo.level
    return gap > 0 and (gap + cause.clarity - echo.clarity) / 2 > BEARING_DB


def _is_other_race(outer: Sign, inner: Sign) -> bool:
    """Whether an inner race has lines and sidebands of its own, which no shaft's modulation of the outer race gives."""
    if (outer.probe.kind, inner.probe.kind) != (Kind.OUTER_RACE, Kind.INNER_RACE):
        return False
    # Blows that alternate in size add half harmonics, and a 6205's inner race lies at 1.51 times its outer race.
    related = _in_family(outer, inner.hz, inner.probe.spacing) or _in_family(outer, 2 * inner.hz, 0)
    return inner.alone >= 0 and has_sidebands(inner.quoted) and not related


def _in_family(cause: Sign, hz: float, spacing: float) -> bool:
    """Whether `hz` is a harmonic of a bearing's series, or one of their nearest sidebands, `spacing` orders apart."""
    spacing *= cause.hz / cause.probe.order
    within = SAME_LINE * max(hz, cause.hz)
    return any(abs(math.remainder(hz + side * spacing, cause.hz)) < within for side in SIDEBANDS)
