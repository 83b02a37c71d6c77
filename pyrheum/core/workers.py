"""Handing tasks to the workers that joblib would choose, so that any of its backends can serve."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import suppress
from threading import Thread
from typing import Any, Literal

from pyrheum.core.errors import ignoring_warnings

Workers = Literal["threads", "processes"]

_WAKING = 0.1  # Seconds. On Windows, Ctrl-C arrives only between waits.


def map_on_workers(
    function: Callable[..., Any],
    shared: tuple[Any, ...],
    tasks: Sequence[Any],
    n_jobs: int,
    prefer: Workers,
) -> Iterator[Any]:
    """Yield ``function(*shared, task)`` for each task, in order."""
    from joblib.parallel import Parallel, ThreadingBackend, delayed, get_active_backend

    if type(backend := get_active_backend(prefer=prefer)[0]) is ThreadingBackend:
        calls = [(*shared, task) for task in tasks]
        yield from _on_threads(function, calls, backend.effective_n_jobs(n_jobs))
        return
    workers = Parallel(n_jobs=n_jobs, prefer=prefer, return_as="generator")
    answers = workers(delayed(function)(*shared, task) for task in tasks)
    try:
        for answer in answers:  # noqa: UP028 (`yield from` would close it)
            yield answer
    finally:
        with suppress(CancelledError):  # Were it only closed, joblib would warn of lost work.
            answers.throw(CancelledError())


def _on_threads(function: Callable[..., Any], calls: list[Any], n_threads: int) -> Iterator[Any]:
    """joblib looks at its threads only every 10 ms, which would undo their gain on short jobs.

    Those of ``ThreadPoolExecutor`` would hold up the exit after Ctrl-C.
    """
    awaited = deque(Future[Any]() for _ in calls)
    unstarted = deque(zip(awaited, calls, strict=True))

    def work() -> None:
        with suppress(IndexError):  # No task is left.
            while True:
                answer, arguments = unstarted.popleft()
                try:
                    answer.set_result(function(*arguments))
                except BaseException as error:
                    answer.set_exception(error)

    try:
        for _ in range(min(n_threads, len(calls))):
            Thread(target=work, daemon=True).start()
        while awaited:
            if wait([awaited[0]], _WAKING).done:
                yield awaited.popleft().result()
    finally:
        unstarted.clear()


def dask_client() -> Any:
    if "distributed" not in sys.modules:
        return None
    from joblib.parallel import get_active_backend

    return getattr(get_active_backend()[0], "client", None)


def sent_once(client: Any, function: Callable[..., Any]) -> Any:
    """Return a future that each worker fetches once, and that survives the loss of a worker."""
    import cloudpickle

    # Dask's advice is to scatter, but scattered data dies with the workers that hold it.
    with ignoring_warnings("Sending large graph"):
        return client.submit(cloudpickle.loads, cloudpickle.dumps(function), pure=False)
