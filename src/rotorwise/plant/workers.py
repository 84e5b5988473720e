"""One function over many recordings: here, on this computer's other cores, or on a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numba
from threadpoolctl import threadpool_limits

from rotorwise.errors import RotorwiseError, UsageError

T = TypeVar("T")
R = TypeVar("R")

WORTH_SHARING_SECONDS = 0.25  # starting the workers takes a tenth of this
CHUNK_SECONDS = 0.1  # long beside a hand-over, and short enough for a lively progress bar
CLUSTER_CHUNK = 64  # the most recordings in one Dask task
TASKS_A_THREAD = 4  # so that a cluster's workers end together

log = logging.getLogger("rotorwise")


@dataclass(frozen=True)
class Workers:
    scheduler: str | None = None
    progress: Callable[[int, int], None] | None = None
    """Told how many recordings are done, and of how many."""

    def map(self, function: Callable[[T], R], jobs: Sequence[T]) -> Iterator[R]:
        """The results, in order."""
        chunks = _on_cluster(function, jobs, self.scheduler) if self.scheduler else _here(function, jobs)
        done = 0
        for results in chunks:
            done += len(results)
            yield from results
            if self.progress:
                self.progress(done, len(jobs))


def _each(function: Callable[[T], R], jobs: Sequence[T]) -> list[R]:
    return [function(job) for job in jobs]


def _chunks(jobs: Sequence[T], size: int) -> list[Sequence[T]]:
    return [jobs[start : start + size] for start in range(0, len(jobs), size)]


def _here(function: Callable[[T], R], jobs: Sequence[T]) -> Iterator[list[R]]:
    """The first job loads the kernels, which forked workers then inherit; the next ones show what a job costs."""
    cores, spent = numba.config.NUMBA_NUM_THREADS, 0.0
    for done, job in enumerate(jobs, 1):
        began = time.perf_counter()
        result = function(job)
        spent += (time.perf_counter() - began) * (done > 1)
        yield [result]
        each = spent / max(done - 1, 1)
        if cores > 1 and each * (len(jobs) - done) > WORTH_SHARING_SECONDS:
            pool = _pool(min(cores, len(jobs) - done))
            try:
                yield from pool.map(partial(_each, function), _chunks(jobs[done:], int(CHUNK_SECONDS / each) + 1))
            except BrokenExecutor as error:
                raise RotorwiseError("a worker process died, perhaps out of memory. Nothing was stored") from error
            finally:
                pool.shutdown(cancel_futures=True)
            return


def _pool(cores: int) -> Executor:
    """Processes where forking is safe: on Linux, with no other thread of Python's or of Polars'."""
    if sys.platform != "linux" or threading.active_count() > 1 or "polars" in sys.modules or _is_worker():
        return ThreadPoolExecutor(cores)
    return ProcessPoolExecutor(cores, multiprocessing.get_context("fork"), _start_worker)


def _is_worker() -> bool:
    return multiprocessing.current_process().daemon


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _on_cluster(function: Callable[[T], R], jobs: Sequence[T], scheduler: str) -> Iterator[list[R]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UsageError('--scheduler needs Dask: install rotorwise with its "dask" extra') from None
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"the scheduler at {scheduler} cannot be reached ({error})") from error
    with client:
        try:
            if not (threads := sum(client.nthreads().values())):
                log.info("Waiting for the scheduler at %s to get a worker", scheduler)
            size = min(CLUSTER_CHUNK, len(jobs) // (TASKS_A_THREAD * max(threads, 1)) + 1)
            futures = client.map(partial(_each, function), _chunks(jobs, size), pure=False)[::-1]
            while futures:
                yield futures.pop().result()
        except (KilledWorker, CancelledError, OSError) as error:
            raise RotorwiseError(f"the cluster at {scheduler} failed, and nothing was stored: {error}") from error
