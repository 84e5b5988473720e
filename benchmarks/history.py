"""Commands on a store of a million recordings, beside the same on one of ten thousand."""

import shutil
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from fixtures import KNOWN, rotorwise, taught_store, write_files
from timing import Row

SMALL, LARGE = 10_000, 1_000_000
REPEATS = 5
MOST_BYTES = 2_000


def _fill(store: Path, total: int) -> float:
    """Copy the diagnosed recordings, under new hashes, until there are `total`. Returns the bytes that each took."""
    before = store.stat().st_size
    with closing(sqlite3.connect(store)) as db, db:
        last = db.execute("SELECT max(id) FROM recordings").fetchone()[0]
        db.execute("CREATE TEMP TABLE copies (new INTEGER PRIMARY KEY, old)")
        seeds = [number for (number,) in db.execute("SELECT id FROM recordings WHERE taught IS NULL")]
        db.executemany("INSERT INTO copies VALUES (?, ?)", ((n + 1, seeds[n % len(seeds)]) for n in range(last, total)))
        for table in ("recordings", "measures"):
            changed = {"id": "new", "hash": "randomblob(16)", "seen": "seen - new"}
            columns = [changed.get(name, f'"{name}"') for _, name, *_ in db.execute(f"PRAGMA table_info({table})")]
            db.execute(f"INSERT INTO {table} SELECT {', '.join(columns)} FROM copies JOIN {table} ON id = old")
    return (store.stat().st_size - before) / (total - last)


def _times(store: Path, batches: list[Path]) -> dict[str, float]:
    times: dict[str, list[float]] = {}
    for batch in batches:
        commands = {"`diagnose`, 100 files": ["diagnose", batch], "`name`": ["name", "P1", "a fault"]}
        for work, arguments in (commands | {"`undo`": ["undo"], "`status`": ["status"]}).items():
            start = time.perf_counter()
            rotorwise(*arguments, "--store", store)
            times.setdefault(work, []).append(time.perf_counter() - start)
    return {work: min(own) for work, own in times.items()}


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, arriving = Path(scratch), [*KNOWN, "missing pinion tooth"]
        small = taught_store(folder)
        rotorwise("diagnose", write_files(folder / "seeds", 180, arriving, seed=1), "--store", small)
        large = Path(shutil.copy(small, folder / "large.db"))
        _, each = _fill(small, SMALL), _fill(large, LARGE)
        batches = [write_files(folder / str(turn), 100, arriving, seed=2 + turn) for turn in range(REPEATS)]
        few, many = _times(small, batches), _times(large, batches)
    assert each < MOST_BYTES, f"{each:.0f} bytes a recording"
    stored = f"{LARGE:,} stored, at {each:,.0f} bytes each"
    return [Row(f"{work}; {stored}", many[work], f"the same with {SMALL:,}", few[work], 1 / 1.5) for work in few]
