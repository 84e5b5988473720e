"""Measurements of a long import, kept in a file beside the store so that an interrupted one need not start again.

The store itself changes only when the import ends. This file is a cache: losing it loses nothing but time.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from rotorwise.features.layout import Layout
from rotorwise.features.signature import VERSION
from rotorwise.store.measures import Measures, layout_digest, pack, unpack

APPLICATION_ID = 0x52545750  # "RTWP"
PLACE_BYTES = 8  # a key starts with these for which recording it is, and goes on with its version
Saved = tuple[list[Any], Measures]
"""A recording's facts, as JSON holds them, and its measures."""


class Progress:
    def __init__(self, store: Path) -> None:
        self.path = store.with_name(f"{store.name}-progress")

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path)) as connection, connection:
            if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                if self.path.stat().st_size:
                    raise sqlite3.DatabaseError("another program's file")
                connection.executescript(
                    f"""PRAGMA page_size = 32768; BEGIN; PRAGMA application_id = {APPLICATION_ID};
                    CREATE TABLE layouts (digest BLOB PRIMARY KEY, features TEXT);
                    CREATE TABLE done (key BLOB UNIQUE, facts, layout, described, signature, evidence, levels);
                    COMMIT"""
                )
            yield connection

    def load(self, keys: Sequence[bytes]) -> dict[bytes, Saved]:
        found = {}
        with suppress(sqlite3.Error), self._open() as connection:
            layouts = {digest: Layout.parse(text) for digest, text in connection.execute("SELECT * FROM layouts")}
            for key in keys:
                for _, facts, layout, *rest in connection.execute("SELECT * FROM done WHERE key = ?", (key,)):
                    found[key] = from_json(facts), unpack(layouts[layout], VERSION, *rest)
        return found

    def save(self, done: dict[bytes, Saved]) -> None:
        layouts = {measures.vector.layout for _, measures in done.values()}
        rows = [(key, to_json(facts), layout_digest(m.vector.layout), *pack(m)) for key, (facts, m) in done.items()]
        with suppress(sqlite3.Error), self._open() as connection:
            texts = [(layout_digest(layout), layout.text) for layout in layouts]
            connection.executemany("INSERT OR IGNORE INTO layouts VALUES (?, ?)", texts)
            connection.executemany("INSERT OR REPLACE INTO done VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def discard(self, keys: Iterable[bytes]) -> None:
        """Once they are in the store, with any earlier versions. The file goes when no other import is left in it."""
        with suppress(sqlite3.Error, OSError):
            with self._open() as connection:
                ranges = ((key[:PLACE_BYTES], key[:PLACE_BYTES].ljust(len(key), b"\xff")) for key in keys if key)
                connection.executemany("DELETE FROM done WHERE key BETWEEN ? AND ?", ranges)
                others = connection.execute("SELECT 1 FROM done").fetchone()
            if not others:
                self.path.unlink()
