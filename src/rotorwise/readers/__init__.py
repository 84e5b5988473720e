"""Files to recordings. Each format's library is imported when a file of that format is first read."""

from rotorwise.readers.gathering import Gathered, Problem, gather
from rotorwise.readers.loading import load, read
from rotorwise.readers.machine_file import is_machine_file, machine_template, read_machine

__all__ = ["Gathered", "Problem", "gather", "is_machine_file", "load", "machine_template", "read", "read_machine"]
