"""Commands that run until they are stopped, as real processes."""

import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def running(*arguments):
    command = [sys.executable, "-m", "rotorwise", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def served(plant, *options):
    """The address of a server on a free port."""
    with running("serve", "--store", plant.store, "--port", 0, *options) as process:
        line = process.stderr.readline()
        found = re.search(r"http://127.0.0.1:\d+", line)
        assert found, line
        yield found[0]
