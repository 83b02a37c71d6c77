import gc
import weakref

import pytest

from pyrheum.core.garbage import no_garbage_collection


class Circle:
    def __init__(self):
        self.itself = self


@pytest.mark.parametrize("collecting", [True, False])
@pytest.mark.parametrize("frozen", [True, False])
def test_the_collector_is_left_as_it_was_and_still_finds_the_garbage(collecting, frozen):
    try:
        if frozen:
            gc.freeze()
        if not collecting:
            gc.disable()
        with no_garbage_collection():
            circles = [weakref.ref(Circle()) for _ in range(20_000)]
        assert gc.isenabled() == collecting
        assert (gc.get_freeze_count() > 10_000) == frozen
        gc.collect()
        assert not any(circle() for circle in circles)
    finally:
        gc.unfreeze()
        gc.enable()
