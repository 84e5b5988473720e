"""Trained models, cached as plain arrays. Nothing is pickled."""

import io
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from rotorwise.store.database import Database


def load(db: Database, point: int, view: bytes, stamp: bytes) -> dict[str, Any] | None:
    """`view` says which features the model is for, and `stamp` what it was trained on."""
    data = db.value("SELECT arrays FROM models WHERE point = ? AND view = ? AND stamp = ?", point, view, stamp)
    with suppress(ValueError, zipfile.BadZipFile):  # a damaged one is trained again
        return dict(np.load(io.BytesIO(data), allow_pickle=False)) if data else None
    return None


def save(db: Database, point: int, view: bytes, stamp: bytes, arrays: Mapping[str, Any]) -> None:
    if db.mode == "write":
        np.savez(buffer := io.BytesIO(), **arrays)
        db.run("DELETE FROM models WHERE point = ? AND stamp != ?", point, stamp)
        db.run("INSERT OR REPLACE INTO models VALUES (?, ?, ?, ?)", point, view, stamp, buffer.getbuffer())
