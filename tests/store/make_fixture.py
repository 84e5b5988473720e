"""Write a small store of today's format: `python tests/store/make_fixture.py`. Never remake a released format's."""

import json
import lzma
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from plant.support import LENIENT, PUMP, RIG, daily, described, lasting_facts, query, scaled, take, the_pattern

from rotorwise import Plant
from rotorwise.store.database import FORMAT


def brief(kind, count, first, rig=RIG):
    return daily(take(kind, count, first, rig=rig, seconds=0.5), first)


def fill(plant):
    """Something in every table that a user's work goes into."""
    plant.learn(brief("healthy", 6, 0), "healthy", machine=LENIENT)
    plant.diagnose(brief("healthy", 2, 10) | scaled(brief("loose", 1, 12), 0))
    plant.name(the_pattern(plant.diagnose(brief("outer", 7, 20))), "spall")
    assert the_pattern(plant.diagnose(brief("imbalance", 7, 30)))
    plant.diagnose(brief("outer", 2, 40), machine=PUMP)
    sister = replace(RIG, machine=described(name="sister"))
    plant.transfer(brief("outer", 2, 50, sister), "pump", machine=sister.machine, point="drive end")
    plant.forget("R1")
    plant.undo()
    plant.rename("spall", "outer race spall", machine="pump")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        plant, target = Plant(Path(folder, "plant.db")), Path(__file__).with_name("formats")
        fill(plant)
        query(plant.store, "DELETE FROM models")  # a cache, which no other release reads
        query(plant.store, "VACUUM")
        target.mkdir(exist_ok=True)
        (target / f"{FORMAT}.db.xz").write_bytes(lzma.compress(plant.store.read_bytes()))
        (target / f"{FORMAT}.json").write_text(json.dumps(lasting_facts(plant), separators=(",", ":")) + "\n")
