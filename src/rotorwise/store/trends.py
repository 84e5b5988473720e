"""What pages read in bulk: a point's whole history as columns."""

import numpy as np

from rotorwise.arrays import Floats
from rotorwise.store.database import Database

COLUMNS = ("id", "time", "of", "velocity", "acceleration", "envelope", "kurtosis")
UNUSABLE = 0.5
"""In `of`, which otherwise has a condition's id, minus an announced pattern's, or 0."""


def history(db: Database, point: int) -> dict[str, Floats]:
    """Each of `COLUMNS`, in the order of arrival, with NaN for what is missing."""
    rows = db.run(
        """SELECT r.id, r.time,
               CASE WHEN NOT r.usable THEN ? ELSE coalesce(
                   r.condition, root.condition, CASE WHEN root.state != 'tentative' THEN -root.id END, 0) END,
               r.velocity, r.acceleration, r.envelope, r.kurtosis
           FROM recordings r LEFT JOIN patterns own ON own.id = r.pattern LEFT JOIN patterns root ON root.id = own.root
           WHERE r.point = ?""",
        UNUSABLE,
        point,
    ).fetchall()
    table = np.array(rows, float).reshape(-1, len(COLUMNS))
    return dict(zip(COLUMNS, table[np.argsort(table[:, 0])].T, strict=True))


def condition_names(db: Database) -> list[str]:
    """Of all machines, in the order they were first learned. Forgotten ones keep their places."""
    return [name for (name,) in db.run("SELECT name FROM conditions GROUP BY name ORDER BY min(id)")]
