"""Compiling on a second core. numba compiles one function at a time, so that takes a process.

A *rehearsal* is a module whose ``rehearse()`` calls its package's kernels on a tiny input, which
leaves them in the cache. If it fails, or cannot start, they are compiled here when they are needed.
"""

import atexit
import gc
import os
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

_PATIENCE = 60  # Seconds; several times what any rehearsal takes on a slow machine.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as it; it.run(sys.argv[1])"

_begun: set[str] = set()
_running: dict[str, subprocess.Popen[bytes]] = {}
_in_rehearsal = False


def begin(module: str) -> None:
    """Start a rehearsal, once, if there is a core for it."""
    from multiprocessing import parent_process

    # An application that embeds Python may be its own executable.
    python = Path(sys.executable or "").name.lower().startswith("python")
    # Worker processes already fill the cores, but threads all wait for one compiler.
    alone = parent_process() is None and not _in_rehearsal
    if module in _begun or not (python and alone and _cores() > 1):
        return
    _begun.add(module)
    command, quiet = (
        [sys.executable, "-c", _PROGRAM, module, *map(str, sys.path)],
        subprocess.DEVNULL,
    )
    with suppress(OSError):
        _running[module] = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)


def wait_for(module: str, own: str | None) -> bool:
    """Wait for any rehearsal in a module's package, except its ``own``; say if there was one."""
    package = module.rpartition(".")[0]
    awaited = [name for name in _running if name != own and name.rpartition(".")[0] == package]
    for name in awaited:
        with suppress(subprocess.TimeoutExpired):
            _running[name].wait(_PATIENCE)
        _end(name)
    return bool(awaited)


def _end(name: str) -> None:
    process = _running.pop(name)
    process.kill()  # numba's files are whole or absent.
    process.wait()


@atexit.register
def _end_all() -> None:
    for name in list(_running):
        _end(name)


def run(module: str) -> None:
    """Be the other process."""
    global _in_rehearsal
    _in_rehearsal = True
    gc.disable()
    import_module(module).rehearse()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
