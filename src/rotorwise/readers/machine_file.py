"""Read a machine.toml, or write one to start from."""

import json
import os
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING

from rotorwise.readers.files import blaming, open_binary, suffix

if TYPE_CHECKING:
    from rotorwise.machine import Machine


def is_machine_file(machine: str) -> bool:
    """Whether `--machine`, or a Source's `machine`, is the path of a description rather than a name."""
    return suffix(machine) == ".toml"


def machine_template(name: str) -> str:
    """A machine.toml with every key, all but `name` commented out."""
    template = Path(__file__).with_name("machine_template.toml").read_text(encoding="utf-8")
    return template.replace("NAME", json.dumps(name, ensure_ascii=False), 1)


def read_machine(path: str | os.PathLike[str]) -> "Machine":
    from rotorwise.machine import Machine

    with blaming(os.fspath(path)), open_binary(os.fspath(path)) as stream:
        return Machine.model_validate(tomllib.load(stream))
