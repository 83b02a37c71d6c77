"""From covariates, as a one-sided formula or a list of columns, to a design matrix."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.arguments import names_in
from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, quoted
from pyrheum.data.tables import require_columns
from pyrheum.formula.columns import (
    learn_columns,
    named_table,
    read_columns,
    refuse_identifiers,
    without_unused_levels,
)
from pyrheum.formula.design import Design
from pyrheum.formula.parsing import Formula, formula_of, parse_covariates
from pyrheum.formula.term_words import choices_in, term_words


@dataclass(frozen=True)
class DesignMatrix:
    """R's ``model.matrix`` with treatment contrasts, less its intercept."""

    values: Floats  # A row for each row used.
    names: list[str]
    terms: dict[str, list[int]]  # Each term's columns of ``values``.
    used: Mask  # Of the table's rows.
    design: Design
    inputs: Floats  # The design's own columns, in the rows used.

    def words(self, codebook: Codebook) -> list[str]:
        """Return ``names`` as a reader sees them."""
        choices = choices_in(self.design.columns, self.inputs, codebook)
        return term_words(self.design, codebook, choices)


def design_matrix(
    covariates: Any,
    data: pd.DataFrame,
    *,
    rows: Mask | None = None,
    exclude: Collection[Hashable] = (),
    level_format: str = "{}{}",
) -> DesignMatrix:
    """Code the covariates of the complete rows.

    Parameters
    ----------
    covariates : str, name or list of names
        Such as ``"~ age + log(crp)"``, where the tilde may be left out, or ``["age", "sex"]``.
    rows : mask, optional
        The rows that the caller can use. Levels and knots come from the rows used alone.
    exclude : names
        Columns that a dot does not stand for and that are refused as covariates, such as the time.
    level_format : str
        How a variable and a level make a name: "{}{}" is R's, and "{}[{}]" gives ``sex[male]``.
    """
    data = named_table(data)
    formula = _formula(covariates, data, [str(name) for name in exclude])
    columns, values = learn_columns(
        data, formula.columns, formula.factors, compared=formula.compared
    )
    refuse_identifiers(columns, values, formula.bare)
    used = np.asarray(~np.isnan(values).any(axis=1))
    if rows is not None:
        used &= rows
    if not used.any():
        raise DataError(f"No row has all of {quoted(formula.columns)}. Leave the emptiest out.")
    if not used.all():
        columns, values = without_unused_levels(columns, values[used])
    for column, each in zip(columns, values.T, strict=True):
        if each.min() == each.max():
            raise DataError(f"{column.name!r} is the same for every patient used. Leave it out.")
    design = Design(formula, columns, level_format=level_format)
    return DesignMatrix(*design.matrix(values), design.term_columns(values), used, design, values)


def new_rows(design: Design, new: pd.DataFrame) -> Floats:
    """Code new rows with a design's levels and knots. A row with a gap is all NaN."""
    formula = design.formula
    values = read_columns(
        named_table(new), design.columns, "The new data", compared=formula.compared
    )
    complete = ~np.isnan(values).any(axis=1)
    if not complete.any():
        raise DataError(f"No row of the new data has all of {quoted(formula.columns)}.")
    coded, names = design.matrix(values[complete])
    matrix = np.full((len(values), len(names)), np.nan)
    matrix[complete] = coded
    return matrix


def _formula(covariates: Any, data: pd.DataFrame, exclude: list[str]) -> Formula:
    is_text = isinstance(covariates, str) and covariates not in data.columns
    if is_text:
        formula, named = parse_covariates(covariates, [x for x in data if x not in exclude])
    else:
        named = [str(name) for name in names_in(covariates)]
        formula = formula_of(named)
    require_columns(data, dict.fromkeys(named))
    if clash := [name for name in exclude if name in formula.columns]:
        raise DataError(f"{quoted(clash)} is in the model already, so it cannot be a covariate.")
    if not formula.intercept:
        raise DataError(f"The covariates {covariates!r} cannot drop the intercept.")
    return formula
