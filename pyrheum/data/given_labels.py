"""The labels that a user gives, as dicts or as a data dictionary, and the checks on them."""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from pyrheum.core.codebook import level_key
from pyrheum.core.errors import DataError, quoted
from pyrheum.data.levels import as_factor, number_in, plain_level, positions_among
from pyrheum.data.numbers import holds_numbers


def labels_in(
    dictionary: pd.DataFrame, data: pd.DataFrame
) -> tuple[dict[Hashable, str], dict[Hashable, dict[Any, str]]]:
    """Read the labels of variables and of levels. A dictionary may list more than the data has."""
    table = dictionary.rename(columns=lambda name: str(name).strip().casefold())
    if not {"variable", "label"} <= set(table) or not table.columns.is_unique:
        raise DataError(
            "A table of labels needs the columns 'variable' and 'label', and 'level' if it labels "
            f"levels, once each; this has {quoted(dictionary.columns)}."
        )
    table = table.reindex(columns=["variable", "level", "label"]).astype(object)
    rows = [list(map(plain_level, row)) for row in table.to_numpy(na_value="").tolist()]
    if all(label is None for _, _, label in rows):
        raise DataError("The table of labels has nothing in its column 'label'.")
    columns = list(data.columns)
    places = positions_among([variable for variable, _, _ in rows], columns)
    if max(places, default=-1) < 0:
        raise DataError(
            f"The table of labels names none of the data's columns, such as {quoted(columns, 3)}."
        )
    found: dict[tuple[Hashable, Any], str] = {}
    for place, (variable, level, label) in zip(places, rows, strict=True):
        if label is None or (place < 0 and variable is not None):
            continue
        if variable is None:
            raise DataError(f"The label {label!r} has no variable. Name it on every row.")
        if found.setdefault((columns[place], level), str(label)) != str(label):
            what = repr(variable) if level is None else f"the level {level!r} of {variable!r}"
            raise DataError(f"The table of labels has two different labels for {what}.")
    levels: dict[Hashable, dict[Any, str]] = {}
    for (name, level), label in found.items():
        if level is not None:
            levels.setdefault(name, {})[level] = label
    return {name: label for (name, level), label in found.items() if level is None}, levels


def checked_label(label: Any, name: Hashable) -> str:
    """Return a label on one line."""
    if not isinstance(label, str) or not label.strip():
        raise DataError(f"A label of {name!r} must be some text, not {label!r}.")
    return " ".join(label.split())


def checked_levels(column: pd.Series, given: Any) -> dict[str, str]:
    """Key the labels by the data's own spelling. A level that nobody has may have one too."""
    if not isinstance(given, Mapping):
        raise DataError(
            f"The value labels of {column.name!r} must be a dict from level to label, as in "
            f"{{1: 'Yes'}}, not {given!r}."
        )
    levels, named = as_factor(column).levels, [plain_level(level) for level in given]
    places = positions_among(named, levels)
    # A measurement may have labels only for codes, such as -99, that it no longer has.
    are_codes = holds_numbers(column) and None not in map(number_in, named)
    if levels and places and max(places) < 0 and not are_codes:
        raise DataError(
            f"The value labels of {column.name!r} are for {quoted(named)}, but its values are "
            f"{quoted(levels)}."
        )
    labels = {
        level_key(level if place < 0 else levels[place]): checked_label(label, column.name)
        for level, place, label in zip(named, places, given.values(), strict=True)
    }
    shown = Counter(labels.get(key, key) for key in set(map(level_key, levels)))
    if shared := [label for label, count in shown.items() if count > 1]:
        raise DataError(
            f"Several levels of {column.name!r} would be called {quoted(shared)}. To merge them, "
            "recode the column."
        )
    return labels
