"""A logger's folder of simulated recordings, with its manifest."""

import csv
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from rotorwise.simulator.faults import CONDITIONS
from rotorwise.simulator.files import write_wav
from rotorwise.simulator.rig import Rig
from rotorwise.simulator.synthesis import simulate


def write_campaign(
    folder: Path, rig: Rig, runs: Sequence[tuple[str, float]], start: datetime, *, labelled: bool = False
) -> Path:
    """A recording each hour for each of `runs`: one of `CONDITIONS`, and the rpm. Returns the manifest."""
    folder.mkdir(parents=True)
    with (folder / "recordings.csv").open("w", newline="", encoding="utf-8") as stream:
        manifest = csv.writer(stream)
        manifest.writerow(["file", "rpm", "time", *["label"] * labelled])
        for hour, (condition, rpm) in enumerate(runs):
            time = start + timedelta(hours=hour)
            recording = simulate(rig, CONDITIONS[condition], rpm=rpm, seed=int(f"{time:%Y%m%d%H}"))
            file = write_wav(folder / f"{time:%Y-%m-%d_%H%M}.wav", recording, rig)
            manifest.writerow([file.name, rpm, time.isoformat(), *[condition] * labelled])
    return folder / "recordings.csv"
