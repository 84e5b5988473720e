"""The command line: parse, call `Plant`, show. Heavy modules are imported by the command that needs them."""

import logging
import os
import sys


def main() -> None:
    # The work is many small arrays, shared between processes; a BLAS thread pool in each would only contend.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from rotorwise.cli import loop, decisions, studies, evaluate, workbench, store  # noqa: F401, I001  (--help's order)
    from rotorwise.cli.app import app
    from rotorwise.cli.console import Notices, fail
    from rotorwise.errors import RotorwiseError

    log = logging.getLogger("rotorwise")
    log.addHandler(Notices())
    log.setLevel(logging.INFO)
    try:
        app(prog_name="rotorwise")
    except RotorwiseError as error:
        fail(str(error))
        sys.exit(2)
