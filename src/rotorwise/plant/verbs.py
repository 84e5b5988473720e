"""The verbs that need no page, as the methods that `rotorwise.Plant` inherits."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

from rotorwise.errors import UsageError
from rotorwise.machine import Machine
from rotorwise.plant import deciding, diagnosing, explaining, history, naming, overview, tables, teaching, transferring
from rotorwise.plant.describing import chosen_machines, describe, descriptions, named_machine
from rotorwise.plant.inputs import Inputs, Job, Options, Place, jobs_for
from rotorwise.plant.inspecting import Inspection, inspect
from rotorwise.plant.intake import Arrivals, take_in
from rotorwise.plant.measuring import Import
from rotorwise.plant.methods import MethodName, check_method
from rotorwise.plant.outputs import protect, replacing
from rotorwise.plant.results import Decision, MachineStatus, MachineSummary, Pattern, Verdict
from rotorwise.plant.verdicts import verdict_of, verdicts_for
from rotorwise.plant.workers import Workers
from rotorwise.readers import is_machine_file, machine_template, read_machine
from rotorwise.store import database, journal, recordings
from rotorwise.store.database import Database, Mode

if TYPE_CHECKING:
    import polars as pl


class Verbs:
    """The machines of one store. Each method is one transaction, and nothing is held open between them.

    With no `store`, nothing is kept: that is how `cluster`, `inspect` and `features` run on their own.
    `scheduler` is the address of a Dask cluster to read files on. `progress` is told how many recordings are
    done, and of how many.

    `inputs` are paths of signal files, folders and manifests, or `Recording`s. A file that cannot be read gets a
    result with `read` false and a `reason`; a wrong call raises `UsageError` and changes nothing. A method
    that decides returns its entry in the log, or None if it changed nothing.
    """

    def __init__(
        self,
        store: Place | None = None,
        *,
        scheduler: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.store = None if store is None else Path(store)
        self.workers = Workers(scheduler, progress)

    def __repr__(self) -> str:
        return f"Plant({None if self.store is None else os.fspath(self.store)!r})"

    def learn(
        self, inputs: Inputs, label: str | None = None, *, method: MethodName | None = None, **options: Unpack[Options]
    ) -> list[Verdict]:
        """Learn labelled recordings. `method` is kept for the machine."""
        jobs = self.jobs(inputs, options, None if label is None else teaching.checked_name(label))
        jobs = teaching.labelled(jobs)
        return self._bring(jobs, self._keeping(), method, lambda db, points: teaching.learn(db, points, jobs))

    def diagnose(
        self, inputs: Inputs, *, dry_run: bool = False, method: MethodName | None = None, **options: Unpack[Options]
    ) -> list[Verdict]:
        """A verdict for each recording. Unknown ones grow into patterns."""
        return self._bring(self.jobs(inputs, options), "try" if dry_run else "write", method, diagnosing.diagnose)

    def cluster(self, inputs: Inputs, *, method: MethodName | None = None, **options: Unpack[Options]) -> list[Verdict]:
        """Sort unlabelled recordings into patterns. In a store they are kept, and its conditions are recognised."""
        return self.diagnose(inputs, method=method, **options)

    def transfer(
        self, inputs: Inputs, source: str, *, dry_run: bool = False, **options: Unpack[Options]
    ) -> list[Verdict]:
        """Name this machine's recordings from the conditions of the machine `source`."""
        with self.reading() as db:
            source = named_machine(db, read_machine(source).name if is_machine_file(source) else source).name

        def work(db: Database, points: Sequence[Arrivals]) -> None:
            transferring.transfer(db, points, named_machine(db, source))

        return self._bring(self.jobs(inputs, options), "try" if dry_run else "write", None, work)

    def inspect(self, inputs: Inputs, **options: Unpack[Options]) -> list[Inspection]:
        """What each file holds, its quality and its findings. A file is cut into spans only if `span` is given."""
        if options.get("span") is None:
            options["span"] = math.inf
        return list(self.workers.map(inspect, self.jobs(inputs, options)))

    def features(
        self,
        inputs: Inputs,
        output: Place | None = None,
        *,
        method: MethodName | None = None,
        **options: Unpack[Options],
    ) -> tables.Features:
        """The signature of each recording or, with `method="published"`, the first paper's 817 features a channel."""
        check_method(method)
        jobs = self.jobs(inputs, options)
        if output is not None:
            tables.check_target(Path(output))
            protect(Path(output), [self.store, *(job.source.file for job in jobs)])
        found = tables.feature_table(jobs, self.workers, published=method == "published")
        if output is not None and len(found.table):
            tables.write_table(found.table, Path(output))
        return found

    def patterns(self, machine: str | None = None, *, everything: bool = False) -> list[Pattern]:
        """Those that wait for a name. `everything` adds the tentative, the dismissed and those before an overhaul."""
        with self.reading() as db:
            return explaining.list_patterns(db, machine, everything)

    def pattern(self, pattern: str) -> Pattern:
        with self.reading() as db:
            return explaining.explain(*deciding.find_pattern(db, pattern))

    def verdict(self, recording: str) -> Verdict:
        """A stored recording's, as things stand now."""
        with self.reading() as db:
            knowledge, row = naming.find_recording(db, recording)
            knowledge.load_measures([row])
            return verdict_of(knowledge, row)

    def status(self, machine: str | None = None) -> list[MachineStatus]:
        """The machines, those that need attention most first."""
        with self.reading() as db:
            return overview.fleet(db, machine)

    def machines(self) -> list[MachineSummary]:
        with self.reading() as db:
            return [overview.summary_of(db, owner) for owner in chosen_machines(db, None)]

    def machine(self, machine: Place | Machine | None = None, *, rpm: float | None = None) -> MachineSummary:
        """One machine, with its fault frequencies at `rpm`. A description, or its file, is first put in the store."""
        if isinstance(machine, Machine) or (machine and is_machine_file(os.fspath(machine))):
            description = machine if isinstance(machine, Machine) else read_machine(machine)
            with database.transaction(self.store, "write") as db:
                return overview.summary_of(db, describe(db, description), rpm)
        with self.reading() as db:
            return overview.summary_of(db, named_machine(db, os.fspath(machine) if machine else None), rpm)

    def new_machine(self, name: str, output: Place = "machine.toml") -> Path:
        """Write a commented machine.toml to start from."""
        if Path(output).exists():
            raise UsageError(f"{output}: it exists already. Name another file with -o")
        with replacing(Path(output)) as stream:
            stream.write(machine_template(name).encode())
        return Path(output)

    def log(self, machine: str | None = None) -> list[Decision]:
        with self.reading() as db:
            return history.log(db, machine)

    def name(self, pattern: str, label: str) -> Decision | None:
        """Make a pattern a condition, or part of one that exists."""
        return self._decide(lambda db: deciding.name(db, pattern, label))

    def merge(self, *patterns: str) -> Decision | None:
        """Make patterns one. The first id stays."""
        return self._decide(lambda db: deciding.merge(db, patterns))

    def split(self, pattern: str, into: int | None = None) -> Decision | None:
        """Divide a pattern by density peaks, or `into` that many parts."""
        return self._decide(lambda db: deciding.split(db, pattern, into))

    def dismiss(self, pattern: str) -> Decision | None:
        """More of the same joins it quietly, unless it is severe."""
        return self._decide(lambda db: deciding.dismiss(db, pattern))

    def rename(self, old: str, new: str, *, machine: str | None = None) -> Decision | None:
        return self._decide(lambda db: naming.rename(db, old, new, machine))

    def correct(self, recording: str, label: str) -> Decision | None:
        """Give one recording its right label, and learn from it."""
        return self._decide(lambda db: naming.correct(db, recording, label))

    def forget(self, what: str, *, machine: str | None = None) -> Decision | None:
        """Stop learning from a condition, or from a recording."""
        return self._decide(lambda db: naming.forget(db, what, machine))

    def confirm(self, name: str, *, machine: str | None = None) -> Decision | None:
        """Accept a borrowed name."""
        return self._decide(lambda db: naming.confirm(db, name, machine))

    def acknowledge(self, *what: str, everything: bool = False) -> Decision | None:
        """Close alarms, given by id or by machine."""
        return self._decide(lambda db: history.acknowledge(db, what, everything))

    def overhaul(self, machine: str | None = None, note: str | None = None) -> Decision | None:
        """Mark that the machine was rebuilt after its latest recording. The history stays."""
        return self._decide(lambda db: history.overhaul(db, machine, note))

    def undo(self) -> Decision:
        """Take back the last decision that stands, and return it."""
        with self._writing() as db:
            return history.undo(db)

    def export(
        self,
        output: Place | None = None,
        what: Literal["verdicts", "decisions"] = "verdicts",
        *,
        machine: str | None = None,
    ) -> "pl.DataFrame":
        """Every recording's verdict and trend values, or the decisions; written to `output` as CSV or Parquet."""
        if what not in ("verdicts", "decisions"):
            raise UsageError(f"export verdicts or decisions, not {what!r}")
        if output is not None:
            tables.check_target(Path(output))
        with database.transaction(self._existing(), "read") as db:
            if output is not None:
                protect(Path(output), chain([self.store], recordings.files(db)))
            table = (tables.verdict_table if what == "verdicts" else tables.decision_table)(db, machine)
        if output is not None:
            tables.write_table(table, Path(output))
        return table

    def backup(self, target: Place) -> Path:
        """Copy the store as of one moment, while others go on using it."""
        database.back_up(self._existing(), Path(target))
        return Path(target)

    def reading(self) -> AbstractContextManager[Database]:
        """The store as of one moment, for this package's own use."""
        return database.transaction(self.store, "read")

    def jobs(self, inputs: Inputs, options: Options, label: str | None = None) -> list[Job]:
        """The recordings in `inputs`, for this package's own use."""
        with self.reading() as db:
            stored = descriptions(db)
        return jobs_for(inputs, options, stored, label)

    def _keeping(self) -> Mode:
        if self.store is None:
            raise UsageError('this Plant has no store to learn into: make it with Plant("rotorwise.db")')
        return "write"

    def _existing(self) -> Path:
        if self.store is None or not self.store.exists():
            raise UsageError(f"there is no store at {self.store}; `learn` makes one, and --store names another")
        return self.store

    @contextmanager
    def _writing(self) -> Iterator[Database]:
        with database.transaction(self._existing(), "write") as db:
            yield db

    def _decide(self, work: Callable[[Database], None]) -> Decision | None:
        with self._writing() as db:
            work(db)
            made = journal.decision(db, db.decided)
        return history.shown(made) if made else None

    def _bring(
        self, jobs: Sequence[Job], mode: Mode, method: str | None, work: Callable[[Database, Sequence[Arrivals]], None]
    ) -> list[Verdict]:
        """Files are read before the store is locked, so that other writers wait only for the deciding."""
        check_method(method)
        if self.store and mode == "write":
            database.check_writable(self.store)
        imported = Import(jobs, self.workers, self.store if mode == "write" else None)
        if not any(own.facts.hash for own in imported.measured):
            return verdicts_for(jobs, imported.measured, [])
        with database.transaction(self.store, mode) as db:
            points = take_in(db, jobs, imported.measured, method)
            work(db, points)
            verdicts = verdicts_for(jobs, imported.measured, points)
        imported.finish()
        return verdicts
