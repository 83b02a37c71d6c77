"""What the user says of a table's columns. It travels with the table, in pandas' ``attrs``."""

import json
import re
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pyrheum.core.arguments import listed, names_in
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, quoted
from pyrheum.data.given_labels import checked_label, checked_levels, labels_in
from pyrheum.data.levels import as_factor, number_in, plain_level, positions_among, spelling
from pyrheum.data.tables import as_frame, column_or_index, require_columns

Facts = dict[str, dict[str, Any]]  # By the column's name, and then by the kind of fact.
Holder = TypeVar("Holder", pd.DataFrame, pd.Series)

# The facts are kept as JSON, since pandas makes a deep copy of attrs for every column that is
# taken, which costs nothing for text and milliseconds for thousands of labels.
_KEY = "pyrheum"


def declare(
    data: Any,
    *,
    missing: Any = None,
    real: Any = None,
    order: Mapping[Hashable, Any] | None = None,
    independent: Any = None,
    labels: Mapping[Hashable, str] | pd.DataFrame | None = None,
    value_labels: Mapping[Hashable, Mapping[Any, str]] | None = None,
) -> pd.DataFrame:
    """Say what a table's values mean, once, for every later call.

    Parameters
    ----------
    data : DataFrame
    missing : dict, value or list, optional
        Codes to make missing, by column as in ``{"crp": [-99, "n/a"]}``, or for every column.
        A column that is then all numbers becomes numeric. R's counterpart is ``na.strings``.
    real : dict, value or list, optional
        Numbers that look like codes for missing and are not, by column or for every column.
    order : dict, optional
        A column's levels from least to most, for figures and ordinal models. The reference level
        of a regression stays R's; a Categorical changes that.
    independent : name or list of names, optional
        Columns that look like a repeated patient's id, but whose rows are independent.
    labels : dict or DataFrame, optional
        What to call a column in every table, figure and calculator: ``{"crp": "CRP (mg/L)"}``.
        Or a data dictionary, with the columns ``variable``, ``label`` and perhaps ``level``.
    value_labels : dict, optional
        The same for its levels: ``{"sex": {"V": "Female", "M": "Male"}}``. The data keep their
        codes, so a model treats the column as before; Table 1 counts it if all have a label.

    Returns
    -------
    DataFrame
        A copy that remembers all this through subsetting, ``assign``, ``dropna`` and the like.
        pandas forgets it in ``merge`` and ``join``, so use `pyrheum.join` for those.
    """
    data = as_frame(data).copy()
    for name, codes in _by_column(data, missing).items():
        data[name] = _without(data[name], codes)
    facts = {name: dict(each) for name, each in facts_of(data).items()}
    for name, values in _by_column(data, real).items():
        numbers = [number_in(value) for value in values]
        if None in numbers:
            raise DataError(f"real= takes numbers, such as 99, but has {quoted(values)}.")
        own = facts.setdefault(str(name), {})
        own["real"] = [*own.get("real", ()), *numbers]
    for name, levels in _named(data, order, "order", '{"pain": ["none", "some", "much"]}').items():
        facts.setdefault(str(name), {})["order"] = _checked_order(data[name], listed(levels))
    for name in names_in(independent):
        column_or_index(data, name)
        facts.setdefault(str(name), {})["independent"] = True
    if isinstance(labels, pd.DataFrame):
        labels, listed_levels = labels_in(labels, data)
        value_labels = {**listed_levels, **(value_labels or {})}
    for name, label in _named(data, labels, "labels", '{"crp": "CRP (mg/L)"}').items():
        facts.setdefault(str(name), {})["label"] = checked_label(label, name)
    example = '{"sex": {"V": "Female"}}'
    for name, given in _named(data, value_labels, "value_labels", example).items():
        facts.setdefault(str(name), {})["value_labels"] = checked_levels(data[name], given)
    return with_facts(data, facts)


def declared(holder: pd.DataFrame | pd.Series, name: Hashable, fact: str) -> Any:
    """Return one fact about a column, or None. A column carries its table's facts."""
    return facts_of(holder).get(str(name), {}).get(fact)


def codebook_of(*holders: Any) -> Codebook:
    """Return the labels declared for tables or columns. Anything else, such as None, has none."""
    variables, levels = {}, {}
    for holder in holders:
        for name, facts in facts_of(holder).items():
            if "label" in facts:
                variables[name] = facts["label"]
            if "value_labels" in facts:
                levels[name] = facts["value_labels"]
    return Codebook(variables, levels)


def facts_of(holder: Any) -> Facts:
    """Return all that was declared. Callers must not change it."""
    stored = getattr(holder, "attrs", {}).get(_KEY, {})
    return _decoded(stored) if isinstance(stored, str) else stored


def with_facts(made: Holder, facts: Facts) -> Holder:
    """Give a newly made table or column facts that need no checks, in place of any that it has."""
    made = made.copy(deep=False)  # pandas 2 caches columns, with the attrs that they had.
    made.attrs.pop(_KEY, None)
    if facts := {name: each for name, each in facts.items() if each}:
        made.attrs[_KEY] = json.dumps(facts)
    return made


def labelled(column: pd.Series, label: str) -> pd.Series:
    """Give a newly made column its label."""
    return with_facts(column, {str(column.name): {"label": label}})


@lru_cache(maxsize=32)
def _decoded(text: str) -> Facts:
    return json.loads(text)


def _named(data: pd.DataFrame, given: Any, option: str, example: str) -> Mapping[Hashable, Any]:
    if not isinstance(given, Mapping | None):
        raise DataError(f"{option}= must name its columns, as in {example}.")
    require_columns(data, given or {})
    return given or {}


def _by_column(data: pd.DataFrame, values: Any) -> dict[Hashable, list[Any]]:
    if values is None:
        return {}
    if not isinstance(values, Mapping):
        return dict.fromkeys(data.columns, listed(values))
    require_columns(data, values)
    return {name: listed(each) for name, each in values.items()}


def _without(column: pd.Series, codes: list[Any]) -> pd.Series:
    """Make the codes missing, however they are spelt."""
    if column.dtype.kind in "iuf":
        numbers = [number for number in map(number_in, codes) if number is not None]
        precision = np.float32 if column.dtype in ("float32", "Float32") else float
        return column.mask(column.isin(np.array(numbers, dtype=precision)))
    if column.dtype.kind == "M":
        return column.mask(column.dt.strftime("%Y-%m-%d").isin([str(x)[:10] for x in codes]))
    if column.dtype.kind in "bm":
        return column
    factor = as_factor(column)
    spellings = set(map(spelling, codes))
    is_code = np.array([*(spelling(level) in spellings for level in factor.levels), False])
    if not is_code.any():
        return column
    column = column.mask(is_code[factor.codes] | (factor.codes < 0))
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories()
    kept = (level for level, code in zip(factor.levels, is_code, strict=False) if not code)
    # A leading zero marks an id, such as 007.
    if all(number_in(x) is not None and not re.match(r"0\d", str(x)) for x in kept):
        return pd.to_numeric(column.astype(object))
    return column


def _checked_order(column: pd.Series, order: list[Any]) -> list[Any]:
    order = [plain_level(level) for level in order]
    if len(set(order)) < len(order):
        raise DataError(f"The order of {column.name!r} names a level twice: {quoted(order, 20)}.")
    levels = as_factor(column).levels
    places = positions_among(levels, order)
    if absent := [level for level, place in zip(levels, places, strict=True) if place < 0]:
        raise DataError(
            f"The order of {column.name!r} leaves out {quoted(absent)}. Give every level its "
            "place, or name it in missing=."
        )
    return order
