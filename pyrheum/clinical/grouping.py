"""Which group each row is in: the meaning of ``by=``, and of the columns that are compared."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrheum.core.arrays import Integers
from pyrheum.core.codebook import Codebook, level_key
from pyrheum.core.errors import DataError, quoted
from pyrheum.data.coding import read_factor
from pyrheum.data.declarations import codebook_of
from pyrheum.data.grades import graded_order
from pyrheum.data.levels import Factor, positions_among
from pyrheum.data.tables import as_frame, indexed_by, joined, require_columns

By: TypeAlias = Hashable | pd.Series

_MOST_GROUPS = 50  # Each is a column of Table 1, or a curve; more is a measurement or an id.


@dataclass(frozen=True)
class Groups:
    """A group for each row: ``labels[code]``, or none where the code is -1.

    Labels are in the order shown, so grades run from least to most. Contrasts follow ``levels``,
    which is R's order.
    """

    name: str
    labels: list[Any]
    codes: Integers
    levels: tuple[Any, ...]
    codebook: Codebook = field(default_factory=Codebook)

    @classmethod
    def of(cls, column: pd.Series, factor: Factor, codebook: Codebook | None = None) -> "Groups":
        """Arrange a column's levels in their given or known order, if they have one."""
        labels = graded_order(column, factor.levels) or list(factor.levels)
        codes = factor.codes
        if labels != list(factor.levels):
            codes = np.array([*positions_among(factor.levels, labels), -1])[codes]
        name = "group" if column.name is None else str(column.name)
        return cls(name, labels, codes, factor.levels, codebook or Codebook())

    @property
    def contrast_order(self) -> list[int]:
        """The codes in R's order, in which the first is the reference."""
        return positions_among(self.levels, self.labels)

    def series(self, index: pd.Index) -> pd.Series:
        """Return each row's group as a Categorical."""
        return pd.Series(pd.Categorical.from_codes(self.codes, self.labels), index, name=self.name)

    @property
    def variable(self) -> str:
        """What the groups are of, for a reader."""
        return self.codebook.variable(self.name)

    def title(self, label: Hashable) -> str:
        """Write a label for a reader, to whom a bare number or a "Yes" would mean nothing."""
        words = self.codebook.level(self.name, label)
        if words.casefold() in ("yes", "no"):
            return f"{self.variable}: {words}"
        if isinstance(label, str) or words != level_key(label):
            return words
        if self.variable != self.name:
            return f"{self.variable}: {words}"
        return f"{'Class' if self.name == 'class' else self.name} {words}"

    def term(self, label: Hashable) -> str:
        """Name a group's term in a regression."""
        return f"{self.name}[{label}]"

    def among(self, rows: NDArray[Any] | slice) -> "Groups":
        """Keep some rows, and the groups that still have a member."""
        kept = Factor(self.codes, tuple(self.labels)).among(rows)
        levels = tuple(level for level in self.levels if level in kept.levels)
        return Groups(self.name, list(kept.levels), kept.codes, levels, self.codebook)

    def position(self, reference: Hashable | None) -> int:
        """Return the code of the reference group, by default R's."""
        (code,) = positions_among([self.levels[0] if reference is None else reference], self.labels)
        if code < 0:
            raise DataError(
                f"{self.name!r} has no group {reference!r}. "
                f"Set reference= to one of {quoted(self.labels)}."
            )
        return code


def one_row_each(data: Any, by: By | None, id: Hashable | None) -> tuple[pd.DataFrame, Hashable]:
    """Index a table of patients by its id, by default the one that ``by`` is indexed by."""
    data = as_frame(data)
    if id is None and isinstance(by, pd.Series) and by.index.name in [*data, data.index.name]:
        id = by.index.name
    return indexed_by(data, id), id


def groups_of(data: pd.DataFrame, by: By | None, id: Hashable | None) -> Groups:
    """Group a table's rows by one of its columns, or by a Series joined on the id column."""
    if by is None:
        return Groups("group", ["All"], np.zeros(len(data), dtype=np.intp), ("All",))
    if isinstance(by, pd.Series):
        column = joined(data, by, id)
    elif isinstance(by, Hashable):
        require_columns(data, [by])
        column = data[by]
    else:
        raise DataError(
            f"Groups must be given as one column's name or as a Series indexed by patient, not as "
            f"a {type(by).__name__}, which could only be matched by position."
        )
    groups = Groups.of(column, read_factor(column), codebook_of(column, data))
    if not groups.labels:
        raise DataError(f"{groups.name!r} is empty in every row, so there are no groups.")
    if len(groups.labels) > _MOST_GROUPS:
        raise DataError(
            f"{groups.name!r} has {len(groups.labels):,} different values, and at most "
            f"{_MOST_GROUPS} groups can be compared. Cut a measurement into bands with pd.cut."
        )
    return groups
