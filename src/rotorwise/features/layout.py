"""What each number of a feature vector means, so that vectors of different make can be lined up."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from rotorwise.arrays import Floats

Kind = Literal["floor", "phase", "tone", "modulation", "line", "envelope"]
ORDER_KINDS = ("line", "envelope")
"""Kinds that a recording with no speed lacks."""


class Feature(NamedTuple):
    """One number of a vector. Features that are equal can be compared between recordings."""

    kind: Kind
    channel: int
    """Counts vibration channels from 0."""
    what: str
    low: float = 0.0
    high: float = 0.0
    """The band it looks at, in Hz."""
    noise: float = 0.0
    """How much it scatters between like recordings: the prior for a machine with few of them."""

    def name(self, channels: Sequence[str]) -> str:
        band = f" {self.low:.0f}-{self.high:.0f} Hz" if self.high else ""
        return f"{channels[self.channel]}: {self.what}{band}"


@dataclass(frozen=True, eq=False)
class Layout:
    """The features of a vector, in order."""

    features: tuple[Feature, ...]

    @staticmethod
    @lru_cache(maxsize=1024)
    def of(features: tuple[Feature, ...]) -> "Layout":
        """The one layout with these features: layouts are compared by identity, which is quick."""
        return Layout(features)

    def __reduce__(self) -> tuple[object, ...]:
        return Layout.parse, (self.text,)

    @cached_property
    def text(self) -> str:
        return json.dumps(self.features, separators=(",", ":"))

    @staticmethod
    @lru_cache(maxsize=256)
    def parse(text: str) -> "Layout":
        return Layout.of(tuple(Feature(*values) for values in json.loads(text)))

    @cached_property
    def columns(self) -> dict[Feature, int]:
        return {feature: column for column, feature in enumerate(self.features)}

    def shared_with(self, others: Sequence["Layout"]) -> "Layout":
        """The features that all `others` have too. Order lines need only be in one: a speed may be missing."""
        kept = tuple(
            feature
            for feature in self.features
            if (any if feature.kind in ORDER_KINDS else all)(feature in other.columns for other in others)
        )
        return self if len(kept) == len(self.features) else Layout.of(kept)


class Vector(NamedTuple):
    """One recording's features."""

    layout: Layout
    values: Floats


def common_layout(vectors: Sequence[Vector]) -> Layout:
    layouts = list(dict.fromkeys(vector.layout for vector in vectors))
    return max(layouts, key=lambda layout: len(layout.features)).shared_with(layouts)


def tabulate(vectors: Sequence[Vector], layout: Layout) -> Floats:
    """The vectors as rows of `layout`'s features, with NaN for those a vector lacks."""
    table = np.empty((len(vectors), len(layout.features)), np.float32)
    rows_by_layout: dict[Layout, list[int]] = {}
    for row, vector in enumerate(vectors):
        rows_by_layout.setdefault(vector.layout, []).append(row)
    for own, rows in rows_by_layout.items():
        values = np.array([vectors[row].values for row in rows])
        if own is not layout:
            columns = np.array([own.columns.get(feature, -1) for feature in layout.features], int)
            values = np.where(columns >= 0, values[:, columns], np.nan)
        table[rows] = values
    return table
