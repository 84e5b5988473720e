"""What a fleet costs: the share of `diagnose` that Dask can take over, and that of the one process that writes."""

import shutil
import tempfile
import time
from pathlib import Path

import polars as pl
from distributed import LocalCluster
from fixtures import KNOWN, taught_store, write_files
from timing import Row

from rotorwise import Plant

BACKLOG = 3_000
POINTS, TEACHERS = 200, 18


def _timed(store: Path, manifest: Path, scheduler: str | None = None) -> tuple[float, float]:
    """Seconds until all was read, and from then on."""
    reports = []
    copy = shutil.copy(store, store.with_name("copy.db"))
    plant = Plant(copy, scheduler=scheduler, progress=lambda *_: reports.append(time.perf_counter()))
    start = time.perf_counter()
    plant.diagnose(manifest)
    return reports[-1] - start, time.perf_counter() - reports[-1]


def _at_every_point(manifest: Path) -> Path:
    points = pl.DataFrame({"point": [f"point {number}" for number in range(POINTS)]})
    pl.read_csv(manifest).join(points, how="cross").write_csv(manifest)
    return manifest


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        taught, backlog = taught_store(folder), write_files(folder / "backlog", BACKLOG, seed=1)
        with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
            reading, deciding = min(_timed(taught, backlog, cluster.scheduler_address) for _ in range(3))
        fleet, healthy = folder / "fleet.db", write_files(folder / "healthy", TEACHERS, KNOWN[:1])
        Plant(fleet).learn(_at_every_point(healthy), machine=healthy.with_name("machine.toml"))
        megabytes = fleet.stat().st_size / POINTS / 1e6
        known = _timed(fleet, _at_every_point(write_files(folder / "known", 1, KNOWN[:1], seed=1)))[1]
        unknown = _timed(fleet, _at_every_point(write_files(folder / "unknown", 1, KNOWN[1:], seed=1)))[1]
    return [
        Row(f"Reading {BACKLOG:,} files on two Dask workers", reading),
        Row(f"Deciding and storing those {BACKLOG:,}, all of one point", deciding),
        Row(f"The same for a known recording at each of {POINTS} points, which hold {megabytes:.1f} MB each", known),
        Row(f"The same for an unknown one at each of {POINTS} points", unknown),
    ]
