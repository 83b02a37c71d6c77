"""Putting tables side by side, with all that was declared of their columns."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from pyrheum.core.errors import DataError, quoted
from pyrheum.data.declarations import facts_of, with_facts
from pyrheum.data.tables import as_frame, ids_of, indexed_by


def join(data: Any, *others: pd.DataFrame | pd.Series, id: Hashable | None = None) -> pd.DataFrame:
    """Add the columns of other tables, and keep their labels, which pandas' ``join`` forgets.

    R's counterpart is ``dplyr::left_join`` with ``relationship = "many-to-one"``.

    Parameters
    ----------
    data : DataFrame
        Every row is kept, in its order. Patients may repeat.
    *others : DataFrame or Series
        Each has a row per patient, with the id as its index, as from `pyrheum.visits.at_landmark`
        and `pyrheum.outcomes.response`. Or it has the index of ``data``, as a score has.
    id : column name, optional
        The patient, if any of the others has the id as a column.

    Returns
    -------
    DataFrame
        On the index of ``data``. A patient whom another table lacks has gaps in its columns.

    Examples
    --------
    >>> visits = pd.DataFrame({"patient": [1, 1, 2], "week": [0, 12, 0]})
    >>> patients = pd.DataFrame({"patient": [2, 1], "age": [61, 48]})
    >>> rh.join(visits, patients, id="patient").age.tolist()
    [48, 48, 61]
    """
    data = as_frame(data)
    parts, facts, taken = [data], dict(facts_of(data)), set(data.columns)
    for number, other in enumerate(others, start=2):
        name = f"Table {number}"
        if isinstance(other, pd.Series) and other.name is None:
            raise DataError(f"{name} is a Series with no name. Name its column with rename.")
        part = _on_rows_of(data, as_frame(other, name), id, name)
        if repeated := [column for column in part if column in taken]:
            raise DataError(
                f"{name} has {quoted(repeated)}, which an earlier one has too. Set id= if that "
                "is the patient; otherwise drop or rename it in one of them."
            )
        own = facts_of(other)
        facts |= {str(column): own.get(str(column), {}) for column in part}
        parts.append(part)
        taken.update(part.columns)
    return with_facts(pd.concat(parts, axis=1), facts)


def _on_rows_of(
    data: pd.DataFrame, other: pd.DataFrame, id: Hashable | None, name: str
) -> pd.DataFrame:
    if id is None or id not in other:
        if other.index.names == data.index.names and other.index.equals(data.index):
            return other.set_axis(data.index)
        id = other.index.name
    if id is None:
        raise DataError(
            f"{name} is neither indexed by patient nor on the rows of the first, and row numbers "
            "cannot join them. Set id= to the patient's column."
        )
    ids, other = ids_of(data, id, "The first table"), indexed_by(other, id)
    found = ids.isin(other.index)
    if not found.any():
        raise DataError(
            f"No {id!r} of the first table ({quoted(ids.unique(), 3)}) is in {name.lower()} "
            f"({quoted(other.index, 3)}). Check that both hold the same ids, as the same type."
        )
    if not found.all():  # So that yes or no can be missing.
        other = other.astype(dict.fromkeys(other.select_dtypes(bool), "boolean"))
    return other.reindex(ids).set_axis(data.index)
