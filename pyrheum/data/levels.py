"""Labels to codes, as R's ``factor`` makes them in an English locale."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrheum.core.errors import DataError, quoted

# Whole numbers in a range this narrow, the usual items, are quicker to count than to hash.
_NARROW_RANGE = 128
_CELLS_AT_ONCE = 2**19  # Arrays of so many stay in the cache.
_GLANCE = 64  # The first cells of a column, which show whether it repeats a few objects.


@dataclass(frozen=True)
class Factor:
    """Each row's position in ``levels``, or -1 if missing. The first level is the reference."""

    codes: NDArray[np.intp]
    levels: tuple[Any, ...]
    ordered: bool = False
    grades: tuple[Any, ...] | None = None  # From least to most, where a formula compares levels.

    def labels(self) -> NDArray[Any]:
        """Return each row's level, where none is missing."""
        return np.array(self.levels)[self.codes]

    def floats(self) -> NDArray[np.float64]:
        """Return the codes with NaN for missing, to stand in a matrix beside numbers."""
        return np.where(self.codes < 0, np.nan, self.codes)

    def among(self, rows: NDArray[Any] | slice) -> "Factor":
        """Keep some rows, and the levels that they have."""
        codes = self.codes[rows]
        present = np.bincount(codes + 1, minlength=len(self.levels) + 1)[1:] > 0
        if present.all():
            return Factor(codes, self.levels, self.ordered)
        levels = tuple(level for level, kept in zip(self.levels, present, strict=True) if kept)
        return Factor(np.append(present.cumsum() - 1, -1)[codes], levels, self.ordered)


def as_factor(column: pd.Series, *, keep_unused: bool = False) -> Factor:
    """Code a column, with levels in a Categorical's own order or else in R's.

    Blank text is missing. A Categorical's unused levels go, unless ``keep_unused``.
    """
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind == "i" and len(column):
        numbers = column.to_numpy()
        low = int(numbers.min())
        if int(numbers.max()) - low < _NARROW_RANGE:
            above = (numbers - low).astype(np.intp, copy=False)
            seen = np.bincount(above) > 0
            return Factor((seen.cumsum() - 1)[above], tuple((seen.nonzero()[0] + low).tolist()))
    if isinstance(values := column.array, pd.Categorical):
        found = [plain_level(label) for label in values.categories.tolist()]
        levels = tuple(dict.fromkeys(label for label in found if label is not None))
        factor = Factor(_renumbered(values.codes, found, levels), levels, bool(values.ordered))
        return factor if keep_unused else factor.among(slice(None))
    codes, found = distinct_values(column, sort=dtype.kind in "mM")
    labels = [label for label in dict.fromkeys(found) if label is not None]
    levels = tuple(labels if dtype.kind in "mM" else in_r_order(labels))
    return Factor(_renumbered(codes, found, levels), levels)


def codes_for(column: pd.Series, levels: Sequence[Any]) -> NDArray[np.intp]:
    """Code new data with a model's levels, refusing any other value. Missing is -1."""
    if isinstance(values := column.array, pd.Categorical) and [*values.categories] == [*levels]:
        return values.codes.astype(np.intp)
    codes, found = distinct_values(column)
    places = positions_among(found, levels)
    if unseen := [x for x, place in zip(found, places, strict=True) if place < 0 and x is not None]:
        raise DataError(
            f"The column {column.name!r} has {quoted(unseen)}, which the model never saw; its "
            f"levels are {quoted(levels, most=20)}. Recode those rows or leave them out."
        )
    return np.array([*places, -1], dtype=np.intp)[codes]


def codes_for_all(table: pd.DataFrame, levels: Mapping[Hashable, list[Any]]) -> NDArray[np.int8]:
    """Do ``codes_for`` on many columns of few levels, with a row for each.

    Most items are numbered 0, 1, 2 or 1, 2, 3, and all of those are coded by one subtraction.
    """
    names, known = list(levels), list(levels.values())
    codes, done = np.empty((len(names), len(table)), np.int8), np.zeros(len(names), bool)
    places = table.columns.get_indexer(pd.Index(names, dtype=object, tupleize_cols=False))
    dtypes = table.dtypes.to_numpy()[places]
    for dtype in {each for each in dtypes if isinstance(each, np.dtype) and each.kind in "if"}:
        rows = [i for i, each in enumerate(dtypes) if each is dtype and _counts_up(known[i])]
        step = max(_CELLS_AT_ONCE // max(len(table), 1), 1)
        for some in (rows[first : first + step] for first in range(0, len(rows), step)):
            values = table.take(places[some], axis=1).to_numpy().T
            low, high = np.array([(known[i][0], known[i][-1]) for i in some], np.int8).T[:, :, None]
            with np.errstate(invalid="ignore"):
                whole = values.astype(np.int8)
            fits = (whole == values) & (whole >= low) & (whole <= high)
            codes[some] = (whole - low + 1) * fits - 1
            done[some] = (fits | np.isnan(values) if dtype.kind == "f" else fits).all(axis=1)
    for i in np.flatnonzero(~done):
        codes[i] = codes_for(table[names[i]], known[i])
    return codes


def _counts_up(levels: list[Any]) -> bool:
    first, n = levels[0], len(levels)
    return type(first) is int and 0 <= first < 127 - n and levels == [*range(first, first + n)]


def positions_among(labels: Sequence[Any], levels: Sequence[Any]) -> list[int]:
    """Find each label among the levels, or give -1.

    Another file may spell 2 as "2", or "Yes" as "yes". A spelling that fits two levels fits none.
    """
    exact = {level: place for place, level in enumerate(levels)}
    if all(label in exact for label in labels):
        return [exact[label] for label in labels]
    spelt: dict[Hashable, int] = {}
    for level, place in exact.items():
        spelt[spelling(level)] = -1 if spelling(level) in spelt else place
    return [-1 if x is None else exact.get(x, spelt.get(spelling(x), -1)) for x in labels]


def spelling(label: Any) -> Hashable:
    """Return what two ways of writing one label have in common."""
    text = level_name(label).strip().casefold()
    number = number_in(text)
    return text if number is None else number


def number_in(label: Any) -> float | None:
    """Return the finite number that a label is, or spells."""
    try:
        number = float(label)
    except (TypeError, ValueError):
        return None
    # Python, unlike any table, reads 1_2 as twelve.
    return number if np.isfinite(number) and "_" not in str(label) else None


def distinct_values(column: pd.Series, *, sort: bool = False) -> tuple[NDArray[np.intp], list[Any]]:
    """Return codes, with -1 for a gap, and their labels as they first appear; a blank is None."""
    values = column if column.dtype.kind in "mM" else column.values
    try:
        by_address = _repeats_objects(values) and not sort
        codes, found = _factorize_by_address(values) if by_address else pd.factorize(values, sort)
    except TypeError as error:
        raise DataError(
            f"The column {column.name!r} holds lists or other containers. Give each cell one value."
        ) from error
    return codes, [plain_level(label) for label in found.tolist()]


def _repeats_objects(values: Any) -> bool:
    """Say whether a long column's cells are a few Python objects, as text from a file is."""
    of_objects = values.dtype == object or getattr(values.dtype, "storage", "") == "python"
    if not of_objects or len(values) < 16 * _GLANCE:
        return False
    return len(set(map(id, np.asarray(values)[:_GLANCE]))) <= _GLANCE // 2


def _factorize_by_address(values: Any) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Addresses are far quicker to compare than text, so each object is read only once."""
    cells = np.asarray(values)
    objects, addresses = pd.factorize(np.frombuffer(cells.tobytes(), np.intp))
    rows = np.empty(len(addresses), np.intp)
    rows[objects] = np.arange(len(cells))
    codes, found = pd.factorize(cells[rows])
    return codes[objects], found


def is_missing(column: pd.Series) -> NDArray[np.bool_]:
    """Mark the gaps, blank text among them."""
    if column.dtype.kind not in "OU":
        return np.asarray(pd.isna(column.array))
    codes, found = distinct_values(column)
    return np.array([*(label is None for label in found), True])[codes]


def plain_level(label: Any) -> Any:
    """Return a label as a model file can hold it: a date or interval as text, a blank as None."""
    if isinstance(label, np.number | np.bool_ | np.str_):
        label = label.item()
    if isinstance(label, str):
        return label if label.strip() else None
    if isinstance(label, float):
        # A gap turns a column of whole numbers into floats; 2.0 is still level 2.
        return int(label) if label.is_integer() else label
    return label if isinstance(label, int) else str(label)


def level_name(level: object) -> str:
    """Write a level as R does in the name of a term."""
    if isinstance(level, bool):
        return str(level).upper()
    return f"{level:.15g}" if isinstance(level, float) else str(level)


def in_r_order(labels: Sequence[Any]) -> list[Any]:
    """Sort numbers first, then text whatever its case, with punctuation before digits."""
    return sorted(labels, key=_collation)


def _collation(label: Any) -> tuple[Any, ...]:
    if isinstance(label, str):
        return 1, [(letter.isalnum(), letter) for letter in label.casefold()], label.swapcase()
    return 0, label


def _renumbered(codes: NDArray[Any], found: list[Any], levels: tuple[Any, ...]) -> NDArray[np.intp]:
    if tuple(found) == levels:
        return codes.astype(np.intp, copy=False)
    place = {level: place for place, level in enumerate(levels)}
    return np.array([*(place.get(label, -1) for label in found), -1], dtype=np.intp)[codes]
