"""From a row per patient to Table 1."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.clinical.grouping import By, Groups, groups_of, one_row_each
from pyrheum.clinical.table_one.characteristics import (
    CATEGORY_TESTS,
    NUMBER_TESTS,
    of_categories,
    of_numbers,
)
from pyrheum.clinical.table_one.table_one_result import TableOne
from pyrheum.clinical.wording import COPIES_ADVICE
from pyrheum.core.arguments import names_in, one_of, whole_number
from pyrheum.core.arrays import Floats
from pyrheum.core.codebook import Codebook, level_key
from pyrheum.core.errors import DataError, quoted
from pyrheum.core.result import left_out
from pyrheum.data.coding import read_variable
from pyrheum.data.declarations import codebook_of
from pyrheum.data.levels import Factor, as_factor
from pyrheum.data.patients import refuse_copies, refuse_repeated_patients
from pyrheum.data.tables import require_columns

_MOST_LEVELS = 1000  # Each is a row of the table.
# Whole numbers with no more distinct values than this may well be codes.
_MOST_CODES = 5
_MOST_WORDS = 20  # Text with more distinct values is taken for an id or for free text.
_ROWS_PER_CODE = 4  # In a shorter table a measurement, too, has few values.


def table_one(
    data: pd.DataFrame,
    columns: Iterable[Hashable] | None = None,
    *,
    by: By | None = None,
    id: Hashable | None = None,
    categorical: Iterable[Hashable] = (),
    skewed: Iterable[Hashable] = (),
    tests: Mapping[Hashable, str] | bool | None = None,
    equal_variance: bool = True,
    correct: bool = True,
    labels: Mapping[Hashable, str] | None = None,
    digits: int | None = None,
) -> TableOne:
    """Describe patients overall and by group, with named tests and standardised differences.

    Parameters
    ----------
    data : DataFrame
        A row per patient.
    columns : list, optional
        The variables, in order. By default, every column but ``by`` and ``id``.
    by : column name or Series, optional
        The groups. A Series, such as ``classes.labels``, is joined on the id column.
    id : column name, optional
        The patient id. By default, the name of the index of a Series given as ``by``.
        Without one, a table that seems to repeat patients is refused.
    categorical : list
        Number columns to count by level. Text, booleans, Categoricals, whole numbers with
        at most two values and numbers that all have a value label always are.
    skewed : list
        Number columns to show as median [Q1, Q3] and test by ranks, not as mean (SD).
    tests : dict or False, optional
        A test by column: "t" or "anova", "welch", "wilcoxon" or "kruskal" for numbers, and
        "chi_squared" or "fisher" for categories. By default a category gets Fisher's test if an
        expected count is below 5, and otherwise chi-squared. False leaves out all tests, as
        journals ask of a trial's baseline, and keeps the standardised differences.
    equal_variance : bool
        R's ``var.equal``. False compares all means by Welch's tests.
    correct : bool
        Yates's correction in 2 by 2 chi-squared tests, as in R's ``chisq.test``.
    labels : dict, optional
        The text to print for a column's name, in place of any that was declared.
    digits : int, optional
        Decimals of means and medians. By default, enough to show each variable's spread.

    Returns
    -------
    TableOne

    Notes
    -----
    The tests equal R's ``t.test``, ``oneway.test``, ``wilcox.test``, ``kruskal.test``,
    ``chisq.test`` and ``fisher.test``. Standardised differences follow Yang and Dalton, SAS Global
    Forum 2012, paper 335; with more than two groups they are averaged over pairs.

    Examples
    --------
    >>> patients = pd.DataFrame({
    ...     "responder": [1] * 98 + [0] * 56,
    ...     "prednisolone": [1] * 28 + [0] * 70 + [1] * 31 + [0] * 25,
    ... })
    >>> rh.table_one(patients, by="responder").comparisons[["test", "p_value"]].round(5)
                         test  p_value
    0  Chi-squared, corrected  0.00183
    """
    data, id = one_row_each(data, by, id)
    groups = groups_of(data, by, id)
    own = [] if isinstance(by, pd.Series) else [by]
    columns = _chosen(data, columns, own)
    categorical, skewed = names_in(categorical), names_in(skewed)
    tested, labels = tests is not False, _by_column("labels", labels)
    tests = _by_column("tests", None if isinstance(tests, bool) else tests)
    require_columns(data, [*categorical, *skewed, *tests, *labels])
    if digits is not None:
        digits = whole_number("digits", digits, least=0, most=15)

    grouped = groups.codes >= 0
    omitted = left_out(data.index[~grouped], f"no value of {groups.name!r}")
    renamed = Codebook({str(name): str(text) for name, text in labels.items()})
    codebook = codebook_of(data) | renamed
    groups = replace(groups.among(grouped), codebook=groups.codebook | renamed)
    chosen = data[columns] if grouped.all() else data.loc[grouped, columns]
    members = [np.flatnonzero(groups.codes == code) for code in range(len(groups.labels))]
    order = groups.contrast_order
    described, maybe_codes, measurements = [], [], []
    for name, column in chosen.items():
        test = tests.get(name)
        measured = name in skewed or test in NUMBER_TESTS
        values = _read(column, categorical=name in categorical or test in CATEGORY_TESTS)
        if not isinstance(values, Factor) and not measured:
            codes = _count_codes(values)
            if 0 < codes <= 2 or _all_labelled(values, codebook.levels.get(str(name), {})):
                values = as_factor(pd.Series(values))
            elif codes and len(values) > _ROWS_PER_CODE * codes:
                maybe_codes.append(name)
        if isinstance(values, Factor):
            levels = Groups.of(column, _with_yes(values))
            _check_category(name, levels, measured, test)
            described.append(
                of_categories(name, levels, groups, test=test, correct=correct, tested=tested)
            )
        else:
            test = test or ("wilcoxon" if name in skewed else "t" if equal_variance else "welch")
            one_of(f"The test of the number column {name!r}", test, NUMBER_TESTS)
            test = test if tested else None
            described.append(
                of_numbers(name, values, members, order, skewed=name in skewed, test=test)
            )
            measurements.append(values)
    if id is None:
        advice = "Keep one row per patient; rh.visits.at_landmark makes it from visits."
        refuse_repeated_patients(data, advice, exempt=own, rows=grouped)
        if measurements:
            refuse_copies(np.transpose(measurements), groups.codes, chosen.index, COPIES_ADVICE)
    return TableOne(
        variables=described,
        data=chosen,
        grouping=groups,
        maybe_codes=maybe_codes,
        left_out=omitted,
        codebook=codebook,
        settings={
            "by": None if by is None else groups.name,
            "id": id,
            "categorical": categorical,
            "skewed": skewed,
            "tests": tests if tested else False,
            "equal_variance": equal_variance,
            "correct": correct,
            "labels": labels,
            "digits": digits,
        },
    )


def _chosen(data: pd.DataFrame, columns: Iterable[Hashable] | None, own: list[Any]) -> list[Any]:
    chosen = [name for name in data if name not in own] if columns is None else names_in(columns)
    if not chosen:
        raise DataError("There is no column to describe. Include one beside the groups and the id.")
    require_columns(data, chosen)
    return chosen


def _by_column(name: str, option: Mapping[Hashable, str] | None) -> dict[Hashable, str]:
    if not isinstance(option, Mapping | None):
        raise DataError(f"{name} must be a dict whose keys are column names, not {option!r}.")
    return dict(option or {})


def _count_codes(values: Floats) -> int:
    """Count the distinct values if they are a few whole numbers; otherwise return 0."""
    for part in (values[:50], values):  # A glance at the top dismisses most measurements.
        distinct = np.unique(part[~np.isnan(part)])
        if len(distinct) > _MOST_CODES or (distinct % 1).any():
            return 0
    return len(distinct)


def _all_labelled(values: Floats, labels: Mapping[str, str]) -> bool:
    distinct = np.unique(values[~np.isnan(values)]).tolist() if labels else []
    return bool(distinct) and all(level_key(value) in labels for value in distinct)


def _read(column: pd.Series, *, categorical: bool) -> Floats | Factor:
    values = read_variable(column, categorical=categorical)
    declared = categorical or isinstance(column.dtype, pd.CategoricalDtype)
    if isinstance(values, Factor) and len(values.levels) > _MOST_WORDS and not declared:
        raise DataError(
            f"{column.name!r} is text with {len(values.levels):,} different values, such as "
            f"{quoted(values.levels[:3])}. If it is an id, leave it out; if a category, list it in "
            "categorical=."
        )
    return values


def _with_yes(factor: Factor) -> Factor:
    """Give a 0/1 column that nobody has, such as a rare illness, its count of zero."""
    if factor.levels != (0,):
        return factor
    return Factor(factor.codes, (*factor.levels, type(factor.levels[0])(1)))


def _check_category(name: Hashable, levels: Groups, measured: bool, test: str | None) -> None:
    if measured:
        raise DataError(
            f"{name!r} is read as categories ({quoted(levels.labels)}), so it has no mean or "
            "median to compare. Convert it with pd.to_numeric, or take it out of skewed= or tests=."
        )
    if len(levels.labels) > _MOST_LEVELS:
        raise DataError(
            f"{name!r} has {len(levels.labels):,} levels, and at most {_MOST_LEVELS:,} can be "
            "listed. Merge them, or leave the column out."
        )
    if test is not None:
        one_of(f"The test of the category {name!r}", test, CATEGORY_TESTS)
