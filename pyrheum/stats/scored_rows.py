"""Outcomes and scores as users pass them, turned into matched arrays."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, quoted
from pyrheum.core.result import left_out
from pyrheum.data import missing_codes
from pyrheum.data.declarations import codebook_of
from pyrheum.data.events import event_labels
from pyrheum.data.grades import graded_order
from pyrheum.data.levels import as_factor, codes_for, is_missing, number_in
from pyrheum.data.numbers import as_numbers
from pyrheum.data.tables import patient_numbers

# Single-precision scores with more values than this were computed, not typed.
_MOST_TYPED = 10_000


class EventWords(NamedTuple):
    """What is predicted, and the outcome's two levels, in the user's labels."""

    name: str
    other: str
    event: str


@dataclass(frozen=True)
class ScoredRows:
    """The complete rows of an outcome and of the columns that go with it."""

    observed: pd.Series
    events: Mask
    labels: tuple[Hashable, Hashable]  # The event is second.
    columns: dict[Hashable, pd.Series]
    patients: NDArray[np.int64] | None
    left_out: pd.Series
    codebook: Codebook

    @property
    def words(self) -> EventWords:
        """The outcome, as a reader sees it."""
        name, yes_no = name_of(self.observed, "outcome"), set(self.labels) == {0, 1}
        other, event = (self.codebook.level(name, x, yes_no=yes_no) for x in self.labels)
        return EventWords(
            self.codebook.condition(name, self.labels[1], yes_no=yes_no), other, event
        )

    @property
    def names(self) -> dict[str, str]:
        """Each column's label, by its name in a table."""
        return {str(name): self.codebook.variable(name) for name in self.columns}

    def risks(self) -> dict[Hashable, Floats]:
        """Return each column as probabilities, or refuse it."""
        risks = {name: _numbers(column, name) for name, column in self.columns.items()}
        for name, risk in risks.items():
            if risk.min() < 0 or risk.max() > 1:
                raise DataError(
                    f"{name!r} runs from {risk.min():g} to {risk.max():g}, so it is not a "
                    "probability. Give risks from 0 to 1, not percentages, log odds or points."
                )
        return risks


def name_of(values: Any, default: str) -> Hashable:
    """Return a Series' own name, if it has one."""
    return values.name if isinstance(values, pd.Series) and values.name is not None else default


def by_model(probability: Any) -> dict[Hashable, Any]:
    """Name the risks of one model, or of the several in a dict or a DataFrame."""
    if not isinstance(probability, Mapping | pd.DataFrame):
        return {name_of(probability, "probability"): probability}
    models = dict(probability.items())
    if not models or len(set(map(str, models))) < len(probability.keys()):
        raise DataError("probability must hold one or more models, each under a name of its own.")
    return models


def stacked(tables: Mapping[Hashable, Mapping[str, Any]]) -> pd.DataFrame:
    """Put each model's columns in one table, under a first column that names the model."""
    parts = list(tables.values())
    columns = {key: np.hstack([part[key] for part in parts]) for key in parts[0]}
    lengths = [np.size(next(iter(part.values()))) for part in parts]
    return pd.DataFrame({"model": np.repeat([str(name) for name in tables], lengths), **columns})


def rising_proportions(name: str, values: Any, *, most: int) -> Floats:
    """Return an option's numbers, which must rise within 0 to 1."""
    numbers = _numbers(_as_column(name, values if np.iterable(values) else [values]), name)
    if len(numbers) > most:
        raise DataError(f"{name} can have at most {most:,} values, not {len(numbers):,}.")
    if not (len(numbers) and numbers[0] >= 0 and numbers[-1] <= 1 and (np.diff(numbers) > 0).all()):
        raise DataError(f"{name} must be rising numbers from 0 to 1, not [{quoted(numbers)}].")
    return numbers


def scored_rows(
    observed: Any, columns: Mapping[Hashable, Any], event: Hashable | None, groups: Any = None
) -> ScoredRows:
    """Match the columns to the outcome, and set aside each row that lacks a value."""
    given = [(name_of(observed, "observed"), observed), *columns.items()]
    outcome, *others = _matched(given if groups is None else [*given, ("groups", groups)])
    patients = None if groups is None else others.pop()
    gaps = [is_missing(column) for column in (outcome, *others)]
    labels = event_labels(outcome[~gaps[0]] if gaps[0].any() else outcome, event)
    missing = np.logical_or.reduce(gaps)
    dropped = _NONE_LEFT_OUT.copy()
    if missing.any():
        reasons = np.array([f"{name!r} is missing" for name, _ in given], dtype=object)
        dropped = left_out(outcome.index[missing])
        dropped[:] = reasons[np.argmax([gap[missing] for gap in gaps], axis=0)]
        outcome, *others = (column[~missing] for column in (outcome, *others))

    events = np.asarray(outcome.array == labels[1], dtype=bool)
    if events.all() or not events.any():
        raise DataError(
            f"No row with the outcome {labels[not events.any()]!r} has a value of "
            f"{quoted(columns)}. Both outcomes are needed: fill in the missing values."
        )
    codes = None if patients is None else patient_numbers(patients[~missing])
    codebook = codebook_of(observed, *columns.values())
    return ScoredRows(
        outcome, events, labels, dict(zip(columns, others, strict=True)), codes, dropped, codebook
    )


_NONE_LEFT_OUT = left_out()


def as_scores(column: pd.Series, name: Hashable) -> Floats:
    """Copy a complete column as finite doubles. Graded labels count 1, 2, 3 and so on."""
    if column.dtype.kind in "OU" and (grades := _grades(column)):
        return codes_for(column, grades).astype(float) + 1
    scores = _numbers(column, name)
    missing_codes.check_column(column, scores)
    return scores


def _grades(column: pd.Series) -> list[Any] | None:
    """Return the labels from least to most, unless they are numbers that speak for themselves."""
    levels = as_factor(column, keep_unused=True).levels
    numbers = [number for number in map(number_in, levels) if number is not None]
    if numbers and column.dtype != "category":
        return None
    order = graded_order(column, levels)
    if order is None and not numbers:
        raise DataError(
            f"{column.name or 'The score'!r} has {quoted(levels, most=3)}, which are in no known "
            "order. Give numbers, or grades as an ordered Categorical."
        )
    rising = len(numbers) == len(levels) and order == sorted(levels, key=float)
    return None if rising else order


def _numbers(column: pd.Series, name: Hashable) -> Floats:
    single = column.dtype.kind == "f" and getattr(column.dtype, "itemsize", 8) == 4
    typed = single and column.nunique() <= _MOST_TYPED  # So that 2.6 is not just below 2.6.
    return as_numbers(column, repr(name), from_text=True, as_typed=typed).copy()


def _matched(given: list[tuple[Hashable, Any]]) -> list[pd.Series]:
    """Put all columns on the first Series' index: Series by label, anything else by position."""
    columns = [_as_column(name, values) for name, values in given]
    labelled = [i for i, (_, values) in enumerate(given) if isinstance(values, pd.Series)]
    first = labelled[0] if labelled else 0
    index = columns[first].index
    for i, column in enumerate(columns):
        pair = f"{given[first][0]!r} and {given[i][0]!r}"
        if len(column) != len(index):
            raise DataError(
                f"{pair} have {len(index):,} and {len(column):,} rows. Give the same rows of both."
            )
        if column.index is index or column.index.equals(index):
            continue
        if i in labelled:
            column = column.iloc[_positions(index, column.index, pair)]
        columns[i] = column.set_axis(index)
    return columns


def _positions(index: pd.Index, other: pd.Index, pair: str) -> NDArray[np.intp]:
    if index.has_duplicates or other.has_duplicates:
        cause = "their indexes differ and repeat some labels"
    else:
        positions = other.to_flat_index().get_indexer(index.to_flat_index())
        if (positions >= 0).all():
            return positions
        cause = f"only the first has row {quoted(index[positions < 0], most=3)}"
    raise DataError(
        f"{pair} cannot be matched by index: {cause}. Give both the same index or, if their rows "
        "are already in the same order, pass one as .to_numpy()."
    )


def _as_column(name: Hashable, values: Any) -> pd.Series:
    if isinstance(values, pd.Series):
        return values
    listed = pd.api.types.is_list_like(values, allow_sets=False) and not isinstance(values, Mapping)
    if listed and getattr(values, "ndim", 1) == 1:
        column = pd.Series(values, copy=False)
        if column.dtype != object or not any(map(pd.api.types.is_list_like, column.head(1))):
            return column
    shape = f" of shape {values.shape}" if hasattr(values, "shape") else ""
    raise DataError(
        f"{name!r} must be one column, with a value for each row, not a "
        f"{type(values).__name__}{shape}. Pass data['column'] or, from predict_proba, [:, 1]."
    )
