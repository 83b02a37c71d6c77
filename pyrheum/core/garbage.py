"""Holding back Python's garbage collector while code is imported, loaded or compiled."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Such work makes many objects that last, so searching them for garbage is time lost."""
    collecting = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if collecting:
            gc.enable()
