"""Progress bars: shown in terminals and notebooks once work has taken a second, else quiet."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from time import monotonic
from typing import Any

_QUIET_SECONDS = 1.0


class Bar:
    """Counts steps. tqdm is imported only if the work lasts long enough to draw them."""

    def __init__(self, shown: bool, **options: Any) -> None:
        self._due = monotonic() + _QUIET_SECONDS if shown else float("inf")
        self._options, self._done, self.note = options, 0, ""
        self._drawn: Any = None

    def update(self, steps: int = 1) -> None:
        """Advance, and show the current ``note`` beside the count."""
        self._done += steps
        if self._drawn is not None:
            self._drawn.set_postfix_str(self.note, refresh=False)
            self._drawn.update(steps)
        elif monotonic() >= self._due:
            from tqdm import tqdm

            self._drawn = tqdm(initial=self._done, postfix=self.note, leave=False, **self._options)

    def close(self) -> None:
        if self._drawn is not None:
            self._drawn.close()


@contextmanager
def progress_bar(description: str, total: int, *, unit: str, shown: bool = True) -> Iterator[Bar]:
    """Give a ``with`` block a bar to advance with ``update``."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    with closing(Bar(shown and watched, desc=description, total=total, unit=unit)) as bar:
        yield bar
