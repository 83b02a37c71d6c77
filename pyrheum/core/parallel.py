"""Independent tasks on several cores: when that gains, how they stop, and BLAS's threads."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, partial
from threading import Lock, current_thread, main_thread
from time import perf_counter
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from pyrheum.core.arguments import is_whole
from pyrheum.core.errors import DataError
from pyrheum.core.progress import progress_bar
from pyrheum.core.workers import Workers, dask_client, map_on_workers, sent_once

Task = TypeVar("Task")
Answer = TypeVar("Answer")

# The least remaining work, in seconds, that repays starting each kind of worker: threads contend
# for the interpreter, and a process must import the package and load its kernels.
_WORTHWHILE = {"threads": 0.01, "processes": 8.0}
# The first workers also cost the import of joblib. And in a new process a task this short may have
# been mostly the loading of kernels, so the next is timed too.
_IMPORTING, _LOADING = 0.1, 0.3


def run_tasks(
    function: Callable[[Task], Answer],
    tasks: Sequence[Task],
    *,
    n_jobs: int | None,
    progress: str = "",
    unit: str = "task",
    prefer: Workers = "threads",
) -> Iterator[Answer]:
    """Yield ``function(task)`` for each task, in order, under a bar if ``progress`` names one.

    Each task must carry its own seed, so that results do not depend on ``n_jobs``, and
    ``function`` the data that they share. With ``n_jobs=None`` the first task is timed, and the
    rest use all cores if that would gain; on a Dask cluster, all tasks use all its workers.
    After an error or Ctrl-C, running tasks end at their next ``stop_if_cancelled``.
    """
    check_n_jobs(n_jobs)
    n_jobs = n_jobs and int(n_jobs)
    if n_jobs is not None:
        function = partial(_allowing, n_jobs, function)
    with (
        one_thread_each(),
        progress_bar(progress, len(tasks), unit=unit, shown=bool(progress)) as bar,
    ):
        for answer in _answers(function, tasks, n_jobs, prefer):
            stop_if_cancelled()
            bar.update()
            yield answer


def check_n_jobs(n_jobs: Any) -> None:
    """Refuse what is neither a number of cores nor None."""
    if n_jobs is not None and (not is_whole(n_jobs) or n_jobs == 0):
        raise DataError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}.")


def spare_cores() -> int:
    """Return the ``n_jobs`` for work that may be part of a task, whose caller may limit it."""
    return 1 if _current_batch.get() else _allowed_cores.get()


def stop_if_cancelled() -> None:
    """End a task whose answer is no longer awaited. Long loops call this between their steps.

    Python delivers Ctrl-C to the main thread alone, and cannot stop another from outside.
    """
    batch = _current_batch.get()
    while batch:
        if batch.cancelled:
            raise CancelledError
        batch = batch.parent


def in_turn(steps: Sequence[Task], progress: str, unit: str) -> Iterator[Task]:
    """Yield the steps of a loop that can be long, under any bar, until its task is cancelled."""
    shown = bool(progress) and len(steps) > 1
    with progress_bar(progress, len(steps), unit=unit, shown=shown) as bar:
        for step in steps:
            stop_if_cancelled()
            yield step
            bar.update()


@dataclass
class _Batch:
    """The tasks that one call handed to workers, perhaps from within a task of another."""

    parent: "_Batch | None"
    cancelled: bool = False

    def cancel(self) -> None:
        self.cancelled = True


_current_batch: ContextVar[_Batch | None] = ContextVar("batch", default=None)
_allowed_cores: ContextVar[int] = ContextVar("cores", default=-1)


def _allowing(n_jobs: int, function: Callable[[Task], Answer], task: Task) -> Answer:
    token = _allowed_cores.set(n_jobs)
    try:
        return function(task)
    finally:
        _allowed_cores.reset(token)


def _answers(
    function: Callable[[Task], Answer], tasks: Sequence[Task], n_jobs: int | None, prefer: Workers
) -> Iterator[Answer]:
    cluster = dask_client() if n_jobs != 1 else None
    if n_jobs is None and not cluster:
        for _ in range(min(len(tasks), 1 if "joblib" in sys.modules else 2)):
            began = perf_counter()
            answer = function(tasks[0])
            seconds, tasks = perf_counter() - began, tasks[1:]
            n_jobs = -1 if _repays_workers(seconds * len(tasks), prefer) else 1
            yield answer
            if seconds > _LOADING:
                break
    if n_jobs == 1 or len(tasks) < 2:
        yield from map(function, tasks)
        return

    shared = sent_once(cluster, function) if cluster else function
    batch = _Batch(_current_batch.get())
    with ExitStack() as afterwards:
        if current_thread() is main_thread():
            # pandas, numba and scikit-learn swap the filters, and overlapping swaps would last.
            afterwards.enter_context(warnings.catch_warnings())
        afterwards.callback(batch.cancel)
        yield from map_on_workers(_run_task, (batch, shared), tasks, n_jobs or -1, prefer)


def _repays_workers(seconds: float, prefer: Workers) -> bool:
    return seconds > _WORTHWHILE[prefer] + (0 if "joblib" in sys.modules else _IMPORTING)


def _run_task(batch: _Batch, function: Callable[[Task], Answer], task: Task) -> Answer:
    token = _current_batch.set(batch)
    try:
        stop_if_cancelled()
        return function(task)
    finally:
        _current_batch.reset(token)


class _ThreadLimit:
    """BLAS's limit is the whole process's, so the first holder sets it and the last lifts it."""

    def __init__(self) -> None:
        self.lock, self.holders, self.limit = Lock(), 0, ExitStack()


_blas = _ThreadLimit()


@contextmanager
def one_thread_each() -> Iterator[None]:
    """Hold BLAS and OpenMP to one thread: tasks fill the cores, and sums keep one order."""
    with _blas.lock:
        if not _blas.holders:
            _blas.limit.enter_context(_thread_pools(len(sys.modules)).limit(limits=1))
        _blas.holders += 1
    try:
        yield
    finally:
        with _blas.lock:
            _blas.holders -= 1
            if not _blas.holders:
                _blas.limit.close()


@lru_cache(1)
def _thread_pools(_n_modules: int) -> ThreadpoolController:
    # Finding them takes as long as a small job, and only an import can add one.
    return ThreadpoolController()
