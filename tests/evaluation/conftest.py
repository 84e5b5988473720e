import csv

import pytest

from rotorwise.simulator import Fault, bearing_rig, simulate, write_machine, write_wav

FAULTS = {"healthy": (), "outer race": (Fault("outer race"),), "inner race": (Fault("inner race"),)}


class Campaign:
    """Three conditions at two speeds, each in two files of four seconds."""

    def __init__(self, folder):
        self.folder, self.rig, self.rows = folder, bearing_rig(), []
        self.machine = write_machine(folder / "machine.toml", self.rig)
        for label, faults in FAULTS.items():
            for rpm in (1500, 1500, 1800, 1800):
                recording = simulate(self.rig, faults, rpm=rpm, seconds=4, seed=len(self.rows))
                file = write_wav(folder / f"{len(self.rows):02}.wav", recording, self.rig)
                self.rows.append({"file": str(file), "label": label, "rpm": rpm})

    @staticmethod
    def manifest(folder, rows):
        with (folder / "recordings.csv").open("w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, list(dict.fromkeys(key for row in rows for key in row)))
            writer.writeheader()
            writer.writerows(rows)
        return folder / "recordings.csv"


@pytest.fixture(scope="session")
def campaign(tmp_path_factory):
    return Campaign(tmp_path_factory.mktemp("campaign"))
