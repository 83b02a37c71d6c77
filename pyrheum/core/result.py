"""What every result can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from pyrheum.core.account import Answer, Step, Topic
from pyrheum.core.arguments import one_of
from pyrheum.core.codebook import Codebook
from pyrheum.core.display import DisplayTable
from pyrheum.core.errors import DataError, counted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import COMMON, Heading
from pyrheum.core.summary import Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def left_out(rows: Any = (), reason: str = "") -> pd.Series:
    """Record rows, by their labels in the user's index, as left out for one reason."""
    return pd.Series(reason, index=rows, name="reason", dtype=object)


@dataclass(kw_only=True, repr=False, eq=False)
class Result(ABC):
    """The base of all results.

    Attributes
    ----------
    settings : dict
        The options of the call that made it, with its seed.
    left_out : Series
        The reason why each row that was not used was left out, on the data's index.
    codebook : Codebook
        The labels that were declared for its variables. ``tidy()`` keeps the data's own names.
    """

    # How many tables the repr shows (None: all), and how many rows of each: about a screen.
    _brief_tables: ClassVar[int | None] = 1
    _most_rows: ClassVar[int] = 40

    settings: dict[str, Any] = field(default_factory=dict)
    left_out: pd.Series = field(default_factory=left_out)
    codebook: Codebook = field(default_factory=Codebook)

    @property
    def seed(self) -> Any:
        """The seed of the call, or None if nothing in it was random."""
        return self.settings.get("seed")

    @abstractmethod
    def tidy(self) -> pd.DataFrame:
        """Return the main table."""

    @abstractmethod
    def glance(self) -> pd.DataFrame:
        """Return one row that sums up the result."""

    @abstractmethod
    def headline(self) -> str:
        """Say in one line what this is."""

    def answer(self) -> Answer:
        """Return the ``conclusion`` in plain words, with its ``cautions`` and ``details``."""
        return Answer(self.headline())

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables of the summary by caption. The repr shows the first."""
        return {"Estimates": self.tidy(), "Overall": self.glance()}

    def headings(self) -> Mapping[str, Heading]:
        """Say how the columns of ``tables()`` are headed and written, beyond the common ones.

        :meta private:
        """
        return {}

    def displayed(self, most_rows: int, n_tables: int | None = None) -> list[DisplayTable]:
        """Return ``tables()``, or the first few, as a reader sees them.

        :meta private:
        """
        headings, level = {**COMMON, **self.headings()}, self.settings.get("level") or 0.95
        return [
            self._layout(table)(caption, table, headings, level=level, most_rows=most_rows)
            for caption, table in islice(self.tables().items(), n_tables)
        ]

    def _layout(self, table: pd.DataFrame) -> Callable[..., DisplayTable]:
        return DisplayTable.of

    def notes(self) -> list[str]:
        """Return what a reader must know before relying on the numbers."""
        counts = self.left_out.value_counts()
        return [f"{counted(n, 'row')} left out: {reason}." for reason, n in counts.items()]

    def plots(self) -> dict[str, Plot]:
        """Return the kinds of figure by name. The first is the default."""
        return {}

    def parts(self) -> list[Result]:
        """Return the results that a report shows for this one."""
        return [self]

    def methods(self) -> list[Step]:
        """Say what was done, for a methods paragraph, and nothing of what played no part.

        :meta private:
        """
        return []

    def topics(self) -> set[Topic]:
        """Return what its part of a report covers, of all that reporting guidelines ask for.

        :meta private:
        """
        return set()

    def summary(self) -> Summary:
        """Return all the tables and notes, as text that a notebook shows as HTML."""
        return self._summary(None, keys=True)

    def plot(self, kind: str | None = None, ax: Axes | None = None, **options: Any) -> Axes:
        """Draw one of the figures in ``plots()``, on ``ax`` or a new figure; return the axes."""
        plots = self.plots()
        if not plots:
            raise DataError(f"A {type(self).__name__} has no figures; see its summary().")
        kind = next(iter(plots)) if kind is None else kind
        one_of("kind", kind, plots)
        return plots[kind].on(ax, self, **options)

    def _summary(self, n_tables: int | None, keys: bool = False) -> Summary:
        notes, tables = [self.headline(), *self.notes()], self.displayed(self._most_rows, n_tables)
        return Summary.of(self.answer(), notes, tables, keys=keys)

    def __repr__(self) -> str:
        return str(self._summary(self._brief_tables))

    def _repr_html_(self) -> str:
        return self._summary(self._brief_tables).html
