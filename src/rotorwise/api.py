"""`Plant`: every command as a method. It stands above the pages and the server, which the verbs know nothing of.

Those are imported on first use, so that other commands start quickly.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Unpack

from rotorwise.errors import UsageError
from rotorwise.evaluation.results import Evaluation
from rotorwise.plant.inputs import Inputs, Options, Place
from rotorwise.plant.inspecting import Inspection, inspect
from rotorwise.plant.methods import MethodName
from rotorwise.plant.outputs import protect
from rotorwise.plant.results import Verdict
from rotorwise.plant.verbs import Verbs

REPORT_SUFFIXES = (".html", ".htm")


class Plant(Verbs):
    __doc__ = Verbs.__doc__

    @staticmethod
    def demo(folder: Place = "rotorwise-demo", say: Callable[[str], None] = print) -> Path:
        """Go through the whole loop on a simulated gearbox. Gives the folder with its store, recordings and report."""
        from rotorwise.demo import run_demo

        return run_demo(Path(folder), say)

    def report(self, output: Place = "report.html") -> Path:
        """Write the fleet, its machines and their patterns as one HTML file that works offline."""
        from rotorwise.report.fleet_report import store_report

        target = self._report_path(output)
        self._existing()
        with self.reading() as db:
            return store_report(db, target)

    def serve(
        self, host: str = "127.0.0.1", port: int = 8000, *, token: str | None = None, max_upload: float = 256
    ) -> None:
        """Run the workbench until interrupted. Any host but loopback needs a `token`. `max_upload` is in MB."""
        from rotorwise.web.server import serve

        self._keeping()
        serve(self, host, port, token, max_upload)

    def watch(
        self,
        folder: Place,
        *,
        settle: float = 5.0,
        webhook: str | None = None,
        on_verdicts: Callable[[list[Verdict]], None] | None = None,
        stop: Event | None = None,
        **options: Unpack[Options],
    ) -> None:
        """Diagnose each file once it has not changed for `settle` seconds, until interrupted or `stop` is set."""
        from rotorwise.plant.watching import watch

        self._keeping()
        watch(self, Path(folder), options, settle, webhook, on_verdicts, stop)

    def cluster(
        self,
        inputs: Inputs,
        *,
        report: Place | None = None,
        method: MethodName | None = None,
        **options: Unpack[Options],
    ) -> list[Verdict]:
        """Sort unlabelled recordings into patterns. In a store they are kept, and its conditions are recognised."""
        if report is None:
            return super().cluster(inputs, method=method, **options)
        from rotorwise.report.study_reports import cluster_report

        target = self._report_path(report)
        with TemporaryDirectory(prefix="rotorwise-") as folder:  # pages are made from a store
            plant = Verbs(self.store or Path(folder, "cluster.db"))
            plant.workers = self.workers
            verdicts = plant.cluster(inputs, method=method, **options)
            with plant.reading() as db:
                cluster_report(db, verdicts, target, kept=bool(self.store))
        return verdicts if self.store else [replace(own, id=None) for own in verdicts]

    def inspect(self, inputs: Inputs, *, report: Place | None = None, **options: Unpack[Options]) -> list[Inspection]:
        """What each file holds, its quality and its findings. A file is cut into spans only if `span` is given."""
        if report is None:
            return super().inspect(inputs, **options)
        from rotorwise.report.study_reports import inspect_report

        target = self._report_path(report)
        jobs = self.jobs(inputs, options | {"span": math.inf} if options.get("span") is None else options)
        found = list(self.workers.map(inspect, jobs))
        inspect_report(jobs, found, target)
        return found

    def evaluate(
        self,
        inputs: Inputs,
        report: Place | None = None,
        *,
        only: str | Iterable[str] | None = None,
        method: MethodName | None = None,
        **options: Unpack[Options],
    ) -> Evaluation:
        """How well rotorwise does on labelled recordings. `only` picks studies, and `method` leaves the other out."""
        from rotorwise.evaluation import evaluate

        target = None if report is None else self._report_path(report)
        found = evaluate(self, inputs, only=only, method=method, **options)
        if target and found.points:
            from rotorwise.report.study_reports import evaluation_report

            evaluation_report(found, target)
        return found

    def _report_path(self, output: Place) -> Path:
        """Checked before any work is done. By its suffix, a report cannot take the place of a recording."""
        target = Path(output)
        if target.suffix.lower() not in REPORT_SUFFIXES:
            raise UsageError(f"{target}: a report's name must end in .html")
        if not target.parent.is_dir():
            raise UsageError(f"{target}: the folder {target.parent} does not exist")
        protect(target, [self.store])
        return target
