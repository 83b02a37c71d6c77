"""Tables that a reader sees with a column for each class."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyrheum.core.display import DisplayTable
from pyrheum.core.headings import Heading
from pyrheum.core.result import Result
from pyrheum.mixture.figures.class_axes import class_title
from pyrheum.mixture.wording.class_headings import HEADINGS


@dataclass(kw_only=True, repr=False, eq=False)
class ClassResult(Result):
    """A result about classes. Any of its tables that has a ``class`` is shown side by side."""

    def headings(self) -> Mapping[str, Heading]:
        return HEADINGS

    def _layout(self, table: pd.DataFrame) -> Callable[..., DisplayTable]:
        return side_by_side if "class" in table else DisplayTable.of


def class_by_class(names: pd.DataFrame, classes: pd.Index) -> pd.DataFrame:
    """Begin such a table: each row of ``names``, once for each class."""
    return names.merge(classes.to_frame(index=False, name="class"), how="cross")


def in_blocks(table: pd.DataFrame) -> pd.DataFrame:
    """Rearrange a table that has all of one class's rows, and then the next's."""
    places = table.groupby("class", sort=False, observed=True).cumcount()
    return table.iloc[np.argsort(places.to_numpy(), kind="stable")].reset_index(drop=True)


def with_limits_as(table: pd.DataFrame, names: list[str], measure: str, *more: str) -> pd.DataFrame:
    """Keep some columns, and call the estimate and its limits by the name of their heading."""
    renamed = {"estimate": measure, "conf_low": f"{measure}_low", "conf_high": f"{measure}_high"}
    return table[[*names, *renamed, *more]].rename(columns=renamed).reset_index(drop=True)


def side_by_side(
    caption: str,
    table: pd.DataFrame,
    headings: Mapping[str, Heading],
    *,
    level: float,
    most_rows: int,
) -> DisplayTable:
    """Turn a table on its side. Its rows come in blocks, with one for each class.

    The columns before ``class`` name a block, and each column after it becomes a row.
    """
    classes, place = table["class"].unique().tolist(), list(table).index("class")
    k, measures = len(classes), table.drop(columns="class")
    cells = DisplayTable.of(
        "", measures.head(k * most_rows), headings, level=level, most_rows=len(table)
    )
    names, kinds = cells.header[:place], cells.header[place:]
    named = len(kinds) > 1 or not names
    rows = []
    for first in range(0, len(cells.rows), k):
        block = cells.rows[first : first + k]
        for j, kind in enumerate(kinds):
            name = [""] * place if j else block[0][:place]
            rows.append([*name, *([kind] if named else []), *(row[place + j] for row in block)])
    n_rows = len(table) // k * len(kinds)
    if n_rows > most_rows:
        caption += f" (the first {most_rows:,} of {n_rows:,} rows)"
    stub, rows = [*names, ""] if named else [*kinds, *names[1:]], rows[:most_rows]
    header = [*stub, *map(class_title, classes)]
    if k == 1:  # Where none were found, "Class 1" would read as a subgroup.
        header[-1], caption = "All patients", caption.replace("each class", "all patients")
    numeric = [j >= len(stub) for j in range(len(header))]
    return DisplayTable(caption, header, rows, numeric, [False] * len(rows), cells.key, n_rows)
