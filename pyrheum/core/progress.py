"""Progress bars: shown in terminals and notebooks once work has taken a second, else quiet."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from threading import Event, Thread
from typing import Any

_QUIET_SECONDS, _REDRAW_SECONDS = 1.0, 0.25


@dataclass
class Bar:
    """Counts steps. The ``note`` is shown beside the count."""

    done: int = 0
    note: str = ""

    def update(self, steps: int = 1) -> None:
        self.done += steps


@contextmanager
def progress_bar(description: str, total: int, *, unit: str, shown: bool = True) -> Iterator[Bar]:
    """Give a ``with`` block a bar to advance with ``update``.

    A thread draws it, so that it appears, and its clock runs, however long one step takes.
    """
    bar, finished = Bar(), Event()
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (shown and watched):
        yield bar
        return
    layout = None if unit else "{desc} [{elapsed}]"
    options = {"desc": description, "total": total, "unit": unit, "bar_format": layout}
    painter = Thread(target=_draw, args=(bar, finished, options), daemon=True)
    painter.start()
    try:
        yield bar
    finally:
        finished.set()
        painter.join()


def working(description: str) -> AbstractContextManager[Bar]:
    """Show a clock for work whose steps cannot be counted."""
    return progress_bar(description, 0, unit="")


def _draw(bar: Bar, finished: Event, options: dict[str, Any]) -> None:
    if finished.wait(_QUIET_SECONDS):
        return
    from tqdm import tqdm

    with tqdm(initial=bar.done, postfix=bar.note, leave=False, **options) as drawn:
        while not finished.wait(_REDRAW_SECONDS):
            drawn.n = bar.done
            drawn.set_postfix_str(bar.note)
