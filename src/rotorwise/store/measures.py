"""What was computed from each recording's samples: its signature, its evidence and its levels."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.features.layout import Layout, Vector
from rotorwise.features.signature import VERSION
from rotorwise.findings.evidence import Evidence
from rotorwise.findings.severity import Levels
from rotorwise.store import journal
from rotorwise.store.database import Database


@dataclass(frozen=True, slots=True, eq=False)
class Measures:
    vector: Vector
    evidence_bytes: bytes
    levels: Floats
    """Shape (channels, fields of `Levels`)."""
    described: int
    """A checksum of the machine's description that they were computed with."""
    version: int = VERSION

    @property
    def evidence(self) -> Evidence:
        return Evidence.from_bytes(self.evidence_bytes)

    @property
    def channel_levels(self) -> list[Levels]:
        return [Levels._make((*row[:-1], bool(row[-1]))) for row in self.levels.tolist()]


@lru_cache(maxsize=256)
def layout_digest(layout: Layout) -> bytes:
    return hashlib.sha256(f"{VERSION}{layout.text}".encode()).digest()[:16]


def pack(measures: Measures) -> tuple[int, bytes, bytes, bytes]:
    """The columns that follow the layout."""
    signature, levels = measures.vector.values.astype("<f2").tobytes(), measures.levels.astype("<f4").tobytes()
    return measures.described, signature, measures.evidence_bytes, levels


def unpack(layout: Layout, version: int, described: int, signature: bytes, evidence: bytes, levels: bytes) -> Measures:
    table = np.frombuffer(levels, "<f4").reshape(-1, len(Levels._fields))
    return Measures(Vector(layout, np.frombuffer(signature, "<f2")), evidence, table, described, version)


def _layout_id(db: Database, layout: Layout) -> int:
    if layout not in db.memo:
        digest = layout_digest(layout)
        number = db.value("SELECT id FROM layouts WHERE digest = ?", digest)
        db.memo[layout] = number or db.insert("layouts", digest=digest, version=VERSION, features=layout.text)
    return int(db.memo[layout])


def _layout(db: Database, number: int) -> tuple[Layout, int]:
    if ("layout", number) not in db.memo:
        text, version = db.run("SELECT features, version FROM layouts WHERE id = ?", number).fetchone()
        db.memo["layout", number] = Layout.parse(text), version
    layout, version = db.memo["layout", number]
    return layout, version


def save(db: Database, measured: Iterable[tuple[int, Measures]]) -> None:
    rows = [(number, _layout_id(db, own.vector.layout), *pack(own)) for number, own in measured]
    db.connection.executemany("INSERT INTO measures VALUES (?, ?, ?, ?, ?, ?)", rows)


def replace(db: Database, number: int, measures: Measures) -> None:
    """For a recording that was stored earlier. An undo brings back what it had."""
    if db.value("SELECT 1 FROM measures WHERE id = ?", number):
        values = dict(zip(("described", "signature", "evidence", "levels"), pack(measures), strict=True))
        journal.change(db, "measures", number, layout=_layout_id(db, measures.vector.layout), **values)
    else:
        save(db, [(number, measures)])
        journal.on_undo(db, "measures", number)


def load(db: Database, numbers: Iterable[int]) -> dict[int, Measures]:
    """By recording. An unusable one has none."""
    rows = db.run("SELECT * FROM measures WHERE id IN (SELECT value FROM json_each(?))", json.dumps(list(numbers)))
    return {number: unpack(*_layout(db, layout), *rest) for number, layout, *rest in rows.fetchall()}
