"""What a machine shows while it is healthy."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rotorwise.arrays import Floats, Ints
from rotorwise.findings.evidence import Evidence
from rotorwise.findings.probes import FIRST_BY_CHANNEL

RISE_DB, TONE_RISE_DB = 3.0, 6.0
"""The least rise over the median. Depths of modulation are steady; tones move more, with load and temperature."""
USUAL_SHARE, MARGIN_DB = 0.95, 1.5
"""A sign must also pass this share of the healthy recordings by this much."""


@dataclass(frozen=True, slots=True, eq=False)
class Baseline:
    """A summary of healthy recordings at a like speed. Make it once and use it for many."""

    keys: Ints
    typical: Floats
    """The median level under each key."""
    limit: Floats
    """The level from which a sign is a change."""
    _looked_up: dict[bytes, tuple[Floats, Floats]] = field(default_factory=dict)

    @classmethod
    def of(cls, healthy: Sequence[Evidence]) -> "Baseline":
        keys = np.concatenate([np.zeros(0, np.int64), *(evidence.keys for evidence in healthy)])
        levels = np.concatenate([np.zeros(0, np.float32), *(evidence.column("level") for evidence in healthy)])
        ordered = levels[np.lexsort((levels, keys))]
        unique, counts = np.unique(keys, return_counts=True)
        starts = np.cumsum(counts) - counts
        typical = ordered[starts + counts // 2]
        usual = ordered[starts + np.ceil(USUAL_SHARE * (counts - 1)).astype(int)]
        rise = np.where(unique >> 32 >= FIRST_BY_CHANNEL, TONE_RISE_DB, RISE_DB)
        return cls(unique, typical, np.maximum(typical + rise, usual + MARGIN_DB))

    def look_up(self, keys: Ints) -> tuple[Floats, Floats]:
        """The typical level and the limit under each key; NaN for a probe that the baseline never read."""
        if (asked := keys.tobytes()) not in self._looked_up:  # most recordings of a machine ask for the same
            self._looked_up[asked] = self._search(keys)
        return self._looked_up[asked]

    def _search(self, keys: Ints) -> tuple[Floats, Floats]:
        if not len(self.keys):
            return np.full(len(keys), np.nan), np.full(len(keys), np.nan)
        places = self.keys.searchsorted(keys) % len(self.keys)
        missing = np.where(self.keys[places] == keys, 0, np.nan)
        return self.typical[places] + missing, self.limit[places] + missing
