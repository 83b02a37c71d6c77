"""Holding back Python's garbage collector while code is imported, loaded or compiled."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 10_000  # An import makes more. Python freezes fewer of its own, and a server more.


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Such work makes many objects that last, so searching them for garbage is time lost."""
    collecting = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if collecting:
            if gc.get_count()[0] > _MANY_OBJECTS > gc.get_freeze_count():
                gc.freeze()  # This pair moves them to the oldest generation without a search.
                gc.unfreeze()
            gc.enable()
