"""From columns that were stored with a type, and perhaps value labels, to a table."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyrheum.core.codebook import level_key
from pyrheum.data.declarations import Facts, with_facts
from pyrheum.io.column_types import Column, as_labels, as_written, assembled
from pyrheum.io.headers import column_names, require_named_columns
from pyrheum.io.request import Request
from pyrheum.io.spellings import tidied


class StoredColumn(NamedTuple):
    """A column as its file has it, with the label of any code, and its own ``title``."""

    name: str
    values: pd.Series
    labels: Mapping[Any, str]
    title: str | None = None


def typed_table(stored: list[StoredColumn], request: Request) -> pd.DataFrame:
    """Make the table. Text stays text, and only blank text is missing unasked."""
    if not stored or stored[0].values.empty:
        raise request.fault("it has no rows of data", "Export it again with its rows")
    names = column_names((0, [column.name for column in stored]), request)
    require_named_columns(names, request)
    columns = {
        name: _column(column.values, name, column.labels, request)
        for name, column in zip(names, stored, strict=True)
    }
    table = assembled(columns, request)
    return with_facts(table, _labels(dict(zip(names, stored, strict=True)), table))


def _labels(stored: dict[str, StoredColumn], table: pd.DataFrame) -> Facts:
    """Keep the variables' labels, and those of codes that stayed codes."""
    titles = {name: " ".join(tidied(each.title or "").split()) for name, each in stored.items()}
    uses = Counter(titles.values())
    facts: Facts = {name: {} for name in stored}
    for name, title in titles.items():
        if title and title != name:
            # SPSS cuts long labels alike.
            facts[name]["label"] = title if uses[title] == 1 else f"{title} ({name})"
        if stored[name].labels and table[name].dtype != "category":
            texts = _distinct(stored[name].labels).items()
            facts[name]["value_labels"] = {level_key(code): text for code, text in texts if text}
    return facts


def _distinct(labels: Mapping[Any, str]) -> dict[Any, str]:
    """Add its code to any label that several codes share."""
    names = {code: tidied(str(label)) for code, label in labels.items()}
    uses = Counter(names.values())
    return {
        code: name if uses[name] == 1 else f"{name} ({level_key(code)})"
        for code, name in names.items()
    }


def _column(values: pd.Series, name: str, labels: Mapping[Any, str], request: Request) -> Column:
    if request.keeps_as_written(name):
        return as_written(as_text(values))
    if isinstance(values.dtype, pd.CategoricalDtype):
        levels = values.cat.categories
        absent = [level for level in levels if tidied(level) in {"", *request.missing}]
        return values.cat.remove_categories(absent)
    if labels and request.value_labels:
        labelled = _labelled(values, labels, request)
        if labelled is not None:
            return labelled
    kind = pd.api.types.infer_dtype(values, skipna=True)
    if kind == "string":
        return as_labels(values, {"", *request.missing})
    if kind == "boolean":
        return values.astype("boolean" if values.hasnans else bool)
    if kind in ("integer", "floating", "mixed-integer-float", "empty"):
        if kind == "integer" and not values.hasnans:
            return values.to_numpy(np.int64)
        return values.to_numpy(float, na_value=np.nan)
    return values


def as_text(values: pd.Series) -> pd.Series:
    """Write values as they would be typed: 1001, not 1001.0."""

    def written(value: object) -> str:
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    return values.astype(object).map(written, na_action="ignore")


def _labelled(values: pd.Series, labels: Mapping[Any, str], request: Request) -> pd.Series | None:
    """Use the labels if every value has one. A scale with only its ends labelled stays numbers."""
    codes = pd.Series(values.dropna().unique()).sort_values()
    codes = codes[~as_text(codes).isin({"", *request.missing})]
    if codes.empty or not codes.isin(list(labels)).all():
        return None
    kept = (code for code in codes if tidied(str(labels[code])) not in request.missing)
    levels = _distinct({code: labels[code] for code in kept})
    return values.map(levels).astype(pd.CategoricalDtype(list(levels.values())))
