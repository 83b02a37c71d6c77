"""Keeps numba from losing a Ctrl-C, or from turning it into another error."""

import sys
from _thread import interrupt_main
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Timer, current_thread, main_thread
from typing import Any

_LATER = 0.05  # Seconds; enough to have left the callback that dropped the interrupt.


@contextmanager
def resending_interrupts() -> Iterator[None]:
    """Send a Ctrl-C again if it lands in one of the compiler's callbacks, which cannot raise."""
    if current_thread() is not main_thread():  # No other gets Ctrl-C.
        yield
        return
    usual = sys.unraisablehook
    try:
        sys.unraisablehook = partial(_resend, usual)
        yield
    finally:
        sys.unraisablehook = usual


def _resend(usual: Callable[[Any], object], dropped: Any) -> None:
    if dropped.exc_type is KeyboardInterrupt:
        Timer(_LATER, interrupt_main).start()
    else:
        usual(dropped)


@contextmanager
def unwrapping_interrupts() -> Iterator[None]:
    """Raise as itself a Ctrl-C that arrives while numba hands back a kernel's arrays."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise
