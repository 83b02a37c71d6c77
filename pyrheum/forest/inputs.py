"""From the user's table and outcome to the numbers that the kernels read."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.errors import DataError, quoted
from pyrheum.data.levels import as_factor, codes_for
from pyrheum.data.numbers import as_numbers
from pyrheum.data.tables import as_frame, require_columns
from pyrheum.forest.layout import MOST_LEVELS, Indices

MOST_CLASSES = 1_000  # With more, the outcome is surely an id or a measurement.


class FactorLevels(NamedTuple):
    """A Categorical column at the fit. Unused levels stay, since R's subsets count them."""

    levels: list[Any]
    ordered: bool


@dataclass(frozen=True)
class ForestColumns:
    """The columns that a forest was fitted on."""

    names: list[Any]  # Positions, if it was fitted on an array.
    named: bool
    factors: dict[int, FactorLevels]  # By position.

    @classmethod
    def of(cls, X: Any) -> Self:
        """Read the names and levels of training data."""
        table, factors = as_table(X), {}
        for position, dtype in enumerate(table.dtypes):
            if isinstance(dtype, pd.CategoricalDtype):
                factor = as_factor(table[table.columns[position]], keep_unused=True)
                factors[position] = FactorLevels(list(factor.levels), factor.ordered)
        return cls(table.columns.tolist(), isinstance(X, pd.DataFrame), factors)

    def n_levels(self) -> Integers:
        """Count each column's levels; 0 for numbers, and factors that R treats as numbers."""
        counts = np.zeros(len(self.names), np.int64)
        for position, factor in self.factors.items():
            if not factor.ordered and len(factor.levels) > 1:
                counts[position] = len(factor.levels)
            if counts[position] > MOST_LEVELS:
                raise DataError(
                    f"Column {self.names[position]!r} has {counts[position]:,} levels, and a "
                    f"forest can split at most {MOST_LEVELS}. Merge rare levels, or drop the "
                    "column if it is an id."
                )
        return counts

    def positions(self, columns: Iterable[Hashable]) -> list[int]:
        """Find columns by their names or, failing that, their positions."""
        places: dict[Hashable, int] = {i: i for i in range(len(self.names))}
        places |= {name: i for i, name in enumerate(self.names)}
        columns = list(columns)
        if absent := [column for column in columns if column not in places]:
            require_columns(pd.DataFrame(columns=self.names), absent, "The forest")
        return [places[column] for column in columns]

    def matrix(self, X: Any) -> Floats:
        """Return a new array, row by column, in which factors are level codes."""
        table = as_table(X, numeric=not self.factors)
        if self.named and isinstance(X, pd.DataFrame):
            if table.columns.tolist() != self.names:
                require_columns(table, self.names, "X")
                table = table.loc[:, self.names]
        elif table.shape[1] != len(self.names):
            raise DataError(
                f"X has {table.shape[1]} features, but RandomForest is expecting "
                f"{len(self.names)} features as input."
            )
        if not self.factors and all(_is_plain_number(dtype) for dtype in table.dtypes):
            x = np.array(table.to_numpy(np.float64), order="C")
        else:
            x = np.empty(table.shape)
            for position, (_, values) in enumerate(table.items()):
                x[:, position] = self.numbers(position, values)
        if not (usable := np.isfinite(x)).all():
            bad = [name for name, ok in zip(self.names, usable.all(axis=0), strict=True) if not ok]
            raise DataError(
                f"Column {quoted(bad)} has missing (NaN) or infinite values, first in row "
                f"{table.index[usable.all(axis=1).argmin()]}. Drop those rows or fill them in; "
                "rh.fit does either with missing=."
            )
        return x

    def numbers(self, position: int, values: pd.Series) -> Floats:
        """Convert the values of one column."""
        name = self.names[position]
        if position in self.factors:
            levels = self.factors[position].levels
            if list(getattr(values.dtype, "categories", [None])) == levels:  # Coded as at the fit.
                codes = values.array.codes
            else:
                codes = codes_for(values.rename(name), levels)
            return np.where(codes < 0, np.nan, codes)
        if values.dtype.kind in "biuf":
            return values.to_numpy(np.float64, na_value=np.nan)
        try:
            return as_numbers(values, f"Column {name!r}")
        except DataError as error:
            raise DataError(f'{error} To fit a factor, use .astype("category").') from None


def as_table(X: Any, *, numeric: bool = True) -> pd.DataFrame:
    """Return a DataFrame as it is, and anything else as one, after scikit-learn's checks."""
    if not isinstance(X, pd.DataFrame):
        from sklearn.utils import check_array

        try:
            X = check_array(X, dtype="numeric" if numeric else object, ensure_all_finite=False)
        except ValueError as error:
            raise DataError(f"X must be a DataFrame, or a 2D array of numbers. {error}") from error
    return as_frame(X, "X")


def outcome_codes(y: Any, X: Any, n_rows: int) -> tuple[NDArray[Any], Indices]:
    """Return the classes, in the order of R's ``factor``, and each row's position in them."""
    if y is None:
        raise DataError("RandomForest requires y to be passed, but the target y is None.")
    both_indexed = isinstance(y, pd.Series) and isinstance(X, pd.DataFrame)
    if both_indexed and len(y) == n_rows and not y.index.equals(X.index):
        raise DataError(
            "X and y have different indexes, so their rows may not match. Align them, or pass "
            "y.to_numpy() to pair them by position."
        )
    if not isinstance(y, pd.Series | pd.Categorical):
        from sklearn.utils import column_or_1d

        try:
            y = column_or_1d(y, warn=True)
        except ValueError as error:
            raise DataError(f"y must be one column of class labels. {error}") from error
    if len(y) != n_rows:
        raise DataError(f"X has {n_rows:,} rows but y has {len(y):,}. Give one label for each row.")
    codes = as_factor(pd.Series(y, name="y")).codes
    if codes.min() < 0:
        raise DataError(f"y is missing (NaN) in {(codes < 0).sum():,} rows. Drop those rows.")
    found = y.take(np.unique(codes, return_index=True)[1])  # The labels, in their own type.
    classes = np.asarray(found if isinstance(found, np.ndarray) else pd.Index(found.tolist()))
    if not isinstance(y.dtype, pd.CategoricalDtype) and not _are_labels(classes):
        raise DataError(
            f"Unknown label type: y holds {quoted(classes, most=3)}, which look continuous or "
            "mixed. The forest is a classifier: give it text, whole numbers or a Categorical."
        )
    if len(classes) == 1:
        raise DataError(f"y has only one class, {quoted(classes)}. A forest needs two or more.")
    if len(classes) > MOST_CLASSES:
        raise DataError(
            f"y has {len(classes):,} classes, and a forest takes at most {MOST_CLASSES:,}. "
            "Check that it is not an id or a measurement."
        )
    return classes, codes.astype(np.uint32)


def _are_labels(classes: NDArray[Any]) -> bool:
    kind = pd.api.types.infer_dtype(classes)
    if kind == "floating":
        return all(float(label).is_integer() for label in classes)
    return kind in ("string", "integer", "boolean")


def _is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"
