"""`Plant`: every command as a method. It stands above the pages and the server, which the verbs know nothing of.

Those are imported on first use, so that other commands start quickly.
"""

from pathlib import Path

from rotorwise.errors import UsageError
from rotorwise.plant.inputs import Place
from rotorwise.plant.outputs import protect
from rotorwise.plant.verbs import Verbs

REPORT_SUFFIXES = (".html", ".htm")


class Plant(Verbs):
    __doc__ = Verbs.__doc__

    def report(self, output: Place = "report.html") -> Path:
        """Write the fleet, its machines and their patterns as one HTML file that works offline."""
        from rotorwise.report.reports import store_report

        target = self._report_path(output)
        self._existing()
        with self.reading() as db:
            return store_report(db, target)

    def _report_path(self, output: Place) -> Path:
        """Checked before any work is done. By its suffix, a report cannot take the place of a recording."""
        target = Path(output)
        if target.suffix.lower() not in REPORT_SUFFIXES:
            raise UsageError(f"{target}: a report's name must end in .html")
        if not target.parent.is_dir():
            raise UsageError(f"{target}: the folder {target.parent} does not exist")
        protect(target, [self.store])
        return target
