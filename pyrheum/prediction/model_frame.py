"""A formula and a table, parsed and checked once. After this, a split is only row indices."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, quoted
from pyrheum.core.result import left_out
from pyrheum.data.declarations import codebook_of
from pyrheum.data.levels import Factor, as_factor
from pyrheum.data.numbers import as_numbers
from pyrheum.data.patients import names_patients, refuse_copies, refuse_repeated_patients
from pyrheum.data.tables import column_or_index, patient_numbers, require_columns
from pyrheum.formula.columns import (
    Column,
    learn_columns,
    named_table,
    refuse_identifiers,
    without_unused_levels,
)
from pyrheum.formula.parsing import EXTRAS, Formula, parse_formula
from pyrheum.prediction.outcomes.outcome import Coded, Outcome
from pyrheum.prediction.outcomes.reading import LeftSide

Rows = NDArray[np.intp]
Groups = str | Literal[False] | None
IMPUTATIONS = ("median", "indicator", "knn", "mice")
_NONE_LEFT_OUT = left_out()  # Copying it is quicker than making it.


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelFrame:
    """The rows that a model may use, as R's ``model.frame``. Only the levels are learnt here."""

    formula: Formula
    columns: list[Column]
    values: Floats  # A row per patient and a column per predictor; factors are their codes.
    outcome: Outcome
    y: Coded
    index: pd.Index
    positions: Rows  # Of these rows in the user's table.
    left_out: pd.Series
    groups: Groups
    patients: Rows  # Numbered from 0 as they appear; without groups, the rows.
    units: dict[str, Factor]  # The columns that splits leave out, such as the trial.
    weights: Floats | None = None  # As glm's, and all above 0.
    codebook: Codebook = field(default_factory=Codebook)

    def __len__(self) -> int:
        return len(self.y)

    def weights_of(self, rows: Any) -> Floats | None:
        """Return the weights of some rows, if there are any."""
        return None if self.weights is None else self.weights[rows]

    @property
    def counts(self) -> dict[str, int]:
        """What is reported beside the number of rows."""
        return self.outcome.counts(self.y)

    @property
    def n_patients(self) -> int:
        """The number of patients, who may have several rows each."""
        return int(self.patients.max()) + 1


def shared_frames(formulas: Mapping[str, Any], data: Any, **options: Any) -> dict[str, ModelFrame]:
    """Return each formula's frame, on the rows that all of them can use."""
    if not formulas:
        raise DataError('Give at least one formula, such as "flare ~ .".')
    frames = {name: model_frame(text, data, **options) for name, text in formulas.items()}
    if len({frame.formula.outcome.key for frame in frames.values()}) > 1:
        raise DataError("Formulas that share splits need the same outcome. Validate each apart.")
    shared = reduce(np.intersect1d, [frame.positions for frame in frames.values()])
    if not len(shared):
        raise DataError("No row is complete for every formula. Impute, or validate each apart.")
    if all(len(frame) == len(shared) for frame in frames.values()):
        return frames
    return {
        name: model_frame(text, data, **options, only=shared) for name, text in formulas.items()
    }


def model_frame(
    text: str,
    data: Any,
    *,
    kind: type[Outcome] | None = None,
    event: Any = None,
    at: float | None = None,
    missing: str | None = None,
    groups: Groups = None,
    units: Sequence[str] = (),
    weights: str | None = None,
    auxiliary: Sequence[str] = (),
    drops_constants: bool = False,
    only: Rows | None = None,
) -> ModelFrame:
    """Check the data against the formula. Columns that other options name are never predictors.

    The ``auxiliary`` columns come after the formula's.
    """
    data = named_table(data)
    formula = _formula(
        text,
        data,
        [*units, groups] if isinstance(groups, str) else [*units],
        [*auxiliary, weights] if isinstance(weights, str) else [*auxiliary],
    )
    left = LeftSide(formula.outcome, data)
    columns, values = learn_columns(
        data, [*formula.columns, *auxiliary], formula.factors, compared=formula.compared
    )
    known, sizes = left.known, read_weights(data, weights)
    counted = known if sizes is None else known & (sizes > 0)
    positions, omitted = usable_rows(columns, values, counted, data.index, missing, only=only)
    if sizes is not None:
        omitted[np.delete(sizes == 0, positions)] = "its weight is 0"
    if len(omitted):
        columns, values = without_unused_levels(columns, rows_of(values, positions))
    outcome, y = left.learn(positions, kind, event, at)
    exempt = [*units, *formula.outcome.columns]
    patients = read_patients(data, groups, positions, values, y, exempt)
    refuse_identifiers(columns, values, formula.bare)
    _refuse_useless(columns, values, missing, drops_constants)
    return ModelFrame(
        formula=formula,
        columns=columns,
        values=values,
        outcome=outcome,
        y=y,
        index=data.index[positions] if len(omitted) else data.index,
        positions=positions,
        left_out=omitted,
        groups=groups,
        patients=patients,
        units={name: _unit(data, name, positions) for name in units},
        weights=None if sizes is None else sizes[positions],
        codebook=codebook_of(data),
    )


def read_weights(data: pd.DataFrame, name: str | None) -> Floats | None:
    """Return the column of weights, if one is named."""
    if name is None:
        return None
    if not isinstance(name, str):
        raise DataError(f"weights must be the name of a column, not a {type(name).__name__}.")
    require_columns(data, [name])
    weights = as_numbers(data[name], f"The column {name!r}")
    if not (usable := weights >= 0).all():
        row = int(usable.argmin())
        raise DataError(
            f"The weight {name!r} is {weights[row]:g} in row {quoted([data.index[row]])}. "
            "Every weight must be a number, 0 or more."
        )
    if not weights.any():
        raise DataError(f"The weight {name!r} is 0 in every row, so there is nothing to fit.")
    return weights


def _formula(text: str, data: pd.DataFrame, reserved: list[str], helpers: list[str]) -> Formula:
    available = data.columns.tolist()
    free = [name for name in available if name not in reserved and name not in helpers]
    formula, named = parse_formula(text, free, allow=EXTRAS)
    named += helpers
    if not set(named) <= set(available):
        require_columns(data, dict.fromkeys(named))
    if clash := [name for name in reserved if name in (*formula.columns, *formula.outcome.columns)]:
        raise DataError(
            f"{quoted(clash)} decides the splits, so it cannot be in the formula too. Leave it out."
        )
    if clash := [name for name in helpers if name in (*formula.columns, *formula.outcome.columns)]:
        raise DataError(
            f"{quoted(clash)} is in the formula, so it cannot be the weights or auxiliary too."
        )
    return formula


def _refuse_useless(
    columns: list[Column], values: Floats, missing: str | None, drops_constants: bool
) -> None:
    if missing in IMPUTATIONS and (empty := np.isnan(values).all(axis=0)).any():
        names = quoted(columns[j].name for j in np.flatnonzero(empty))
        raise DataError(f"{names} is missing in every row used. Leave it out of the formula.")
    for column in columns:
        if column.levels is not None and len(column.levels) < 2 and not drops_constants:
            raise DataError(
                f"The column {column.name!r} is {quoted(column.levels)} in every row used, so "
                "there is nothing to compare it with. Leave it out of the formula."
            )


def read_patients(
    data: pd.DataFrame,
    groups: Groups,
    rows: Rows,
    values: Floats,
    y: Coded,
    exempt: Collection[str],
) -> Rows:
    """Number the patients of some rows, and refuse any that repeat unknown to ``groups``."""
    if not (groups is None or groups is False or isinstance(groups, str)):
        raise DataError(f"groups must be the name of a column, not a {type(groups).__name__}.")
    patients = np.arange(len(rows))
    if isinstance(groups, str):
        patients = patient_numbers(column_or_index(data, groups).iloc[rows], repr(groups))
        # A column such as the visit's id keeps nothing together, so it is as good as none.
        if patients.max() + 1 < len(rows) or names_patients(groups):
            return patients
    if groups is not False:
        y = y if y.ndim == 1 else y.sum(axis=1)  # One number for each row's follow-up.
        otherwise = "or groups=False if the rows are independent."
        advice = "Do not oversample beforehand. Drop the copies, or set groups= to the patient, "
        refuse_copies(
            values,
            y,
            data.index if len(rows) == len(data) else data.index[rows],
            advice + otherwise,
        )
        advice = "Set groups={name}, "
        refuse_repeated_patients(data, advice + otherwise, outcome=y, exempt=exempt, rows=rows)
    return patients


def _unit(data: pd.DataFrame, name: str, positions: Rows) -> Factor:
    """Read a column, or a level of the index, that says which rows are left out together."""
    unit = as_factor(column_or_index(data, name)).among(positions)
    if unit.codes.min() < 0:
        row = quoted([data.index[positions[unit.codes.argmin()]]])
        raise DataError(f"{name!r} is empty in row {row}. Fill it in, or leave the row out.")
    return unit


def usable_rows(
    columns: Sequence[Column],
    values: Floats,
    has_outcome: Mask,
    index: pd.Index,
    missing: str | None,
    *,
    needed: bool = True,
    only: Rows | None = None,
) -> tuple[Rows, pd.Series]:
    """Return the positions of the rows to use, and the record of those left out.

    Unless some rows are ``needed``, all may be left out.
    """
    imputes = missing in IMPUTATIONS
    if only is None and has_outcome.all() and (imputes or not np.isnan(values.min(initial=0))):
        return np.arange(len(values)), _NONE_LEFT_OUT.copy()
    gaps = np.zeros(values.shape, dtype=bool) if imputes else np.isnan(values)
    if only is not None:
        gaps[np.setdiff1d(np.arange(len(values)), only)] = True
    if not has_outcome.any():
        raise DataError("The outcome is missing in every row.")
    incomplete = gaps.any(axis=1) & has_outcome
    used = has_outcome & ~incomplete
    if incomplete.any() and (missing is None or (needed and not used.any())):
        counts = gaps[has_outcome].sum(axis=0)
        worst = [j for j in np.argsort(-counts, kind="stable") if counts[j]]
        shown = ", ".join(f"{columns[j].name!r} ({counts[j]:,})" for j in worst[:8])
        rest = f" and {len(worst) - 8:,} more columns" if len(worst) > 8 else ""
        step = 'Set missing="drop" to leave those rows out'
        if not used.any() and needed:
            step = "Leave the emptiest columns out of the formula"
        step += ', or fit with missing="median", "indicator", "knn" or "mice" to impute'
        raise DataError(
            f"Predictors are missing in {incomplete.sum():,} of {has_outcome.sum():,} rows: "
            f"{shown}{rest}. {step}."
        )
    omitted = left_out(index[~used], "the outcome is missing")
    omitted[incomplete[~used]] = "a predictor is missing"
    return np.flatnonzero(used), omitted


def rows_of(values: Floats, rows: Rows) -> Floats:
    """Take rows, keeping each column contiguous, as the fits prefer."""
    return values.T.take(rows, axis=1).T
