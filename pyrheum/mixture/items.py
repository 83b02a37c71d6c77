"""From the user's columns, with any labels, to codes."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrheum.core.arguments import names_in
from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, ModelFileError, quoted
from pyrheum.data.coding import read_factor, read_numbers
from pyrheum.data.grades import graded_order
from pyrheum.data.levels import as_factor, codes_for_all
from pyrheum.data.tables import require_columns

MOST_LEVELS, MOST_DECLARED_LEVELS = 20, 100
MOST_ITEMS, MOST_ANSWERS = 20_000, 1_000_000_000
# A table with so few rows may have a different answer in each by chance.
_FEW_ROWS = 7


class Answers(NamedTuple):
    """A table in numbers. Both arrays have a column per patient."""

    codes: NDArray[np.int8]  # A row per categorical item; -1 is missing.
    measures: Floats  # A row per continuous item; NaN is missing.

    def answered(self) -> Mask:
        """Mark the patients who have any answer."""
        return (self.codes.max(axis=0, initial=-1) >= 0) | ~np.isnan(self.measures).all(axis=0)

    def of(self, patients: Mask) -> "Answers":
        """Keep the marked patients."""
        if patients.all():
            return self
        return Answers(self.codes.compress(patients, 1), self.measures.compress(patients, 1))

    def at(self, places: Integers) -> "Answers":
        return Answers(self.codes.take(places, 1), self.measures.take(places, 1))

    def with_gaps_of(self, other: "Answers") -> "Answers":
        codes = np.where(other.codes < 0, other.codes, self.codes)
        return Answers(codes, np.where(np.isnan(other.measures), np.nan, self.measures))


@dataclass(frozen=True)
class Items:
    """The levels of each categorical item, and the names of the continuous ones.

    Levels run from least to most, except those of ``unordered`` items. Some continuous items may
    be ``counts``.
    """

    levels: dict[Hashable, list[Any]]
    continuous: list[Hashable]
    unordered: list[Hashable] = field(default_factory=list)
    counts: list[Hashable] = field(default_factory=list)

    @property
    def names(self) -> list[Hashable]:
        return [*self.levels, *self.continuous]

    @cached_property
    def n_levels(self) -> Integers:
        return np.array([len(levels) for levels in self.levels.values()], dtype=np.int64)

    @cached_property
    def first_levels(self) -> Integers:
        """Where each item begins, when the levels of all stand in a row."""
        return np.cumsum(self.n_levels) - self.n_levels

    @cached_property
    def item_of_level(self) -> Integers:
        return np.repeat(np.arange(len(self.levels)), self.n_levels)

    @cached_property
    def code_of_level(self) -> Integers:
        return np.arange(self.n_levels.sum()) - self.first_levels[self.item_of_level]

    @cached_property
    def is_count(self) -> Mask:
        """For each continuous item."""
        return np.array([name in self.counts for name in self.continuous], dtype=bool)

    @cached_property
    def cells(self) -> float:
        """The size of the table of all possible answers."""
        bits = min(np.log2(self.n_levels).sum(), 60)
        return np.inf if self.continuous else float(np.exp2(bits).round())

    def by_item(self, by_level: Floats) -> Floats:
        """Add up the columns of each item's levels."""
        return np.add.reduceat(by_level, self.first_levels, axis=-1)

    def without(self, dropped: list[Hashable]) -> "Items":
        """Leave out some categorical items."""
        levels = {name: each for name, each in self.levels.items() if name not in dropped}
        return replace(self, levels=levels, unordered=[x for x in self.unordered if x in levels])

    def shaded(self, by_level: Floats, measures: Floats, codebook: Codebook) -> pd.DataFrame:
        """Turn shares of each level into heights from 0 to 1, with columns by item and label.

        A graded item gives its mean grade. One with no order gives its levels, one by one.
        """
        columns: dict[tuple[Hashable, str], Floats] = {}
        for first, (name, levels) in zip(self.first_levels, self.levels.items(), strict=True):
            shares = by_level[:, first : first + len(levels)]
            if name not in self.unordered:
                columns[name, codebook.variable(name)] = shares @ np.linspace(0, 1, len(levels))
                continue
            for code in [1] if len(levels) == 2 else range(len(levels)):
                columns[name, codebook.condition(name, levels[code])] = shares[:, code]
        columns |= {
            (x, codebook.variable(x)): measures[:, j] for j, x in enumerate(self.continuous)
        }
        return pd.DataFrame(np.array([*columns.values()]).T, columns=pd.Index([*columns]))

    def shared_scale(self, codebook: Codebook) -> list[str]:
        """Return the levels that all items have, in words, if they are graded alike; else none."""
        scales = [[codebook.level(name, x) for x in each] for name, each in self.levels.items()]
        first, *others = scales or [[]]
        alike = not self.continuous and not self.unordered and all(x == first for x in others)
        return first if alike else []

    def encode(self, table: pd.DataFrame) -> Answers:
        """Code new patients' answers, finding the columns by name."""
        require_columns(table, self.names, "The new data")
        codes = codes_for_all(table, self.levels)
        return Answers(codes, _measures(table, self.continuous, self.counts))

    def stored(self) -> dict[str, Any]:
        graded = {name: name not in self.unordered for name in self.levels}
        return {
            "items": [
                {"name": stored_name(name), "levels": levels, "ordered": graded[name]}
                for name, levels in self.levels.items()
            ],
            "continuous": [stored_name(name) for name in self.continuous],
            "counts": [stored_name(name) for name in self.counts],
        }

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> Self:
        levels = {item["name"]: list(item["levels"]) for item in stored["items"]}
        unordered = [item["name"] for item in stored["items"] if not item["ordered"]]
        items = cls(levels, list(stored["continuous"]), unordered, list(stored["counts"]))
        if not items.names or len(set(items.names)) < len(items.names):
            raise ValueError("its items are missing or repeated")
        for name, known in levels.items():
            if not 0 < len(set(known)) == len(known) <= MOST_DECLARED_LEVELS:
                raise ValueError(f"the levels of {name!r} are missing or repeated")
        return items


def stored_name(name: Any) -> Any:
    """Return a column's name as a model file can hold it."""
    name = name.item() if isinstance(name, np.number | np.bool_) else name
    if name is None or isinstance(name, str | int | float):
        return name
    raise ModelFileError(
        f"A model file names columns by text or numbers, not by the {type(name).__name__} {name}. "
        "Rename the column, and fit again."
    )


def read_items(
    table: pd.DataFrame, continuous: Sequence[Hashable] = (), counts: Sequence[Hashable] = ()
) -> tuple[Items, Answers]:
    """Find the items' levels and code the answers, refusing columns that cannot be items."""
    continuous, counts = names_in(continuous), names_in(counts)
    if both := [name for name in counts if name in continuous]:
        raise DataError(f"{quoted(both)} cannot be both continuous and a count. Choose one.")
    continuous += counts
    require_columns(table, continuous, "items")
    if table.shape[1] > MOST_ITEMS or table.size > MOST_ANSWERS:
        raise DataError(
            f"{len(table):,} patients by {table.shape[1]:,} items is past the limit of "
            f"{MOST_ITEMS:,} items and {MOST_ANSWERS:,} answers. Fit a sample and predict the rest."
        )
    levels: dict[Hashable, list[Any]] = {}
    unlike_items, unordered = [], []
    codes = np.empty((table.shape[1] - len(continuous), len(table)), dtype=np.int8)
    categorical = ((name, column) for name, column in table.items() if name not in continuous)
    for row, (name, column) in zip(codes, categorical, strict=True):
        too_many = column.dtype.kind == "O" and as_factor(column).levels[MOST_LEVELS:]
        factor = read_factor(column, insist=bool(too_many))  # Those have their own refusal.
        row[:], levels[name] = factor.codes, list(factor.levels)
        if not _could_be_item(column, len(factor.levels)):
            unlike_items.append(name)
        elif (order := graded_order(column, factor.levels)) is None:
            unordered += [name] if len(factor.levels) > 1 else []
        elif order != levels[name]:
            row[:], levels[name] = np.array([*map(order.index, factor.levels), -1])[row], order
    if unlike_items:
        raise DataError(
            f"Not categorical: {quoted(unlike_items)}. With {len(levels[unlike_items[0]]):,} "
            f"different values in {len(table):,} rows, {unlike_items[0]!r} looks like an id or a "
            "measurement. Leave it out, or name it as the id, as continuous or among the counts. "
            f"An item may have {MOST_LEVELS} levels, or "
            f"{MOST_DECLARED_LEVELS} as a pandas Categorical."
        )
    measures = _measures(table, continuous, counts)
    empty = [name for name, found in levels.items() if not found]
    empty += [name for name, x in zip(continuous, measures, strict=True) if np.isnan(x).all()]
    if empty:
        raise DataError(f"Every answer is missing in {quoted(empty)}. Leave such columns out.")
    for name, values in zip(continuous, measures, strict=True):
        if np.nanmin(values) == np.nanmax(values):
            raise DataError(f"The continuous item {name!r} never varies. Leave it out.")
    return Items(levels, continuous, unordered, counts), Answers(codes, measures)


def _could_be_item(column: pd.Series, n_levels: int) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return n_levels <= MOST_DECLARED_LEVELS
    names_each_row = n_levels == len(column) > _FEW_ROWS
    return n_levels <= MOST_LEVELS and not names_each_row


def _measures(table: pd.DataFrame, names: list[Hashable], counts: list[Hashable]) -> Floats:
    measures = np.empty((len(names), len(table)))
    for row, name in zip(measures, names, strict=True):
        row[:] = read_numbers(table[name])
        if name in counts and (wrong := (row < 0) | (row % 1 > 0)).any():
            raise DataError(
                f"The count {name!r} has {row[wrong][0]:g}, but a count is 0, 1, 2 and so on. "
                "Correct it, or name the column as continuous."
            )
    return measures
