"""Verbs for callers at a distance, who may supply no path and may be looking at an old page."""

import re
import shutil
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from rotorwise.errors import UsageError
from rotorwise.labels import clean_label
from rotorwise.plant import history
from rotorwise.plant.describing import named_machine
from rotorwise.plant.inputs import Options
from rotorwise.plant.results import Decision, Verdict
from rotorwise.plant.verbs import Verbs
from rotorwise.readers.times import comparable
from rotorwise.recording import Source
from rotorwise.store import database, journal


def take_uploads(
    plant: Verbs,
    uploads: Sequence[tuple[str, BinaryIO]],
    options: Options,
    *,
    machine: str | None,
    time: datetime | None,
    label: str | None = None,
) -> list[Verdict]:
    """Diagnose the files or, with `label`, learn them. Their names are only ever shown, and `machine` looked up."""
    with plant.reading() as db:
        options = options | {"machine": named_machine(db, machine).description if machine else None}
    with TemporaryDirectory(prefix="rotorwise-") as folder:
        inputs = []
        for number, (name, stream) in enumerate(uploads):
            suffix = re.search(r"\.[A-Za-z0-9]{1,8}\Z", name)
            path = Path(folder, f"{number}{suffix[0] if suffix else ''}")
            with path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            inputs.append({clean_label(name) or "upload": Source(str(path), time=time and comparable(time))})
        return plant.diagnose(inputs, **options) if label is None else plant.learn(inputs, label, **options)


def undo_only(plant: Verbs, decision: int) -> Decision:
    """`undo`, unless someone has decided something else since."""
    with database.transaction(plant.store, "write") as db:
        if not (last := journal.last_standing(db)) or last.id != decision:
            raise UsageError("that is no longer the last decision, so nothing was undone. Reload the page")
        return history.undo(db)


def last_decision(db: database.Database) -> Decision | None:
    return history.shown(last) if (last := journal.last_standing(db)) else None
