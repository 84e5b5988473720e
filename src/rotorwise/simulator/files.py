"""Simulated data as the files that a logger and its owner would write."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import wavfile

from rotorwise.recording import Recording
from rotorwise.simulator.rig import Rig


def write_wav(path: str | Path, recording: Recording, rig: Rig) -> Path:
    """Write 16-bit samples that `rig`'s channel scales turn back into units. Values out of range clip."""
    limits = np.iinfo(np.int16)
    steps = -limits.min / np.array([sensor.scale for sensor in rig.machine.channels])
    counts = np.clip(np.rint(recording.samples.T * steps), limits.min, limits.max)
    wavfile.write(path, round(recording.rate), counts.astype(np.int16))
    return Path(path)


def write_machine(path: str | Path, rig: Rig) -> Path:
    """Write the machine.toml that goes with `write_wav`'s files."""
    fields = rig.machine.model_dump(exclude_defaults=True)
    sections = [_pairs({key: value for key, value in fields.items() if not isinstance(value, dict | tuple)})]
    for key, value in fields.items():
        if isinstance(value, dict):
            sections.append(f"[{key}]\n{_pairs(value)}")
        elif isinstance(value, tuple):
            sections += [f"[[{key}]]\n{_pairs(table)}" for table in value]
    Path(path).write_text("\n".join(sections), encoding="utf-8")
    return Path(path)


def _pairs(table: dict[str, Any]) -> str:
    """JSON's strings, numbers and lists are also TOML's."""
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in table.items())
