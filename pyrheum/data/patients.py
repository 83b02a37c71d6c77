"""The guard against rows that repeat patients, which make errors and validation too hopeful.

A column marks patients if its name says so, or if rows that share its value are alike in other
columns while rows with neighbouring values are not. For a measurement, sharing a value and nearly
sharing it come to the same, however strongly it goes with the other columns.
"""

import re
from collections.abc import Collection, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.errors import DataError, quoted
from pyrheum.data.declarations import declared
from pyrheum.data.tables import column_or_index

_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|identifier|mrn)$|^id[\W_]|^unnamed: 0$|^(?:index|row[\W_]?names?)$"
    r"|^(?:patient|pat|pt|p|u?subj|subject|participant|person|record|study|sample|case|row)"
    r"[\W_]?(?:id|no|nr|num|number|code)$|^(?:patient|subject|participant)$)|[a-z]I[Dd]$"
)
# Names that can only mean the patient. PT alone is also the prothrombin time.
_PATIENT_NAME = re.compile(
    r"(?i)^\W*(?!pt\W*$)(?:id|mrn|eid|pid|(?:nhs|hospital|chart)[\W_]?(?:no|nr|num|number)"
    r"|record[\W_]?id"
    r"|(?:id)?(?:patients?|pat|pt|u?subj|subjects?|participants?|person|individual)"
    r"[\W_]?(?:id|no|nr|num|number|code|name|key|label)?)\W*$"
)
_PLACE_NAME = re.compile(
    r"(?i)^(?:id[\W_]?)?(?:site|cent(?:re|er)|clinic|trial|hospital|country|region)(?:[\W_]?id)?$"
)
_DATE_OR_TIME = re.compile(r"^\d{4}-\d\d-\d\d|^\d\d?([/.-])\d\d?\1\d{2,4}$|\d:\d\d")
# With no more values than this, a column of a large table is taken for categories.
_FEW_VALUES = 20
# Mean rows per value. Fewer repeats are chance ties; larger groups are places or categories.
_FEWEST_VISITS, _MOST_VISITS = 1.05, 50
# Above this, a few constants do not mark a patient: a county's prices are constants too.
_USUAL_VISITS = 15
# Fewer repeated values than this cannot show how rows behave.
_FEWEST_PATIENTS = 10
# These bound the work on a large table. Ids and baseline columns lie at its ends.
_END_COLUMNS, _MOST_ROWS = 20, 2_000
# A fraction is seldom an id, but where the id is absent, a weight at baseline can stand for it.
_MOST_FRACTIONAL = 2
# Rows of one patient disagree at most this often, relative to those of neighbouring ids. With the
# standard errors that rule out chance, they were set by benchmarks/guard_errors.py.
_ALIKE, _CONSTANT, _STANDARD_ERRORS = 0.8, 0.1, 4.5
# Whole numbers with no tie, where a measurement of that range would have had this many.
_TIES_EXPECTED = 12
# Rows that agree on this many measurements, on the rest and on the outcome do not do so by chance.
_FINE_COLUMNS = 3
# A smaller share of copied rows changes no conclusion.
_COPIED = 0.05


class _Suspect(NamedTuple):
    """The likeliest id sorts last: whole numbers or text, with the smallest groups."""

    whole: bool
    values_per_row: float
    name: Hashable
    alike_in: list[Hashable]


def refuse_repeated_patients(
    data: pd.DataFrame,
    advice: str,
    *,
    outcome: NDArray[Any] | None = None,
    exempt: Collection[Hashable] = (),
    rows: NDArray[Any] | None = None,
) -> None:
    """Refuse a table in which a column, or the index, repeats patients.

    Parameters
    ----------
    advice : str
        The caller's next step, as a sentence in which ``{name}`` stands for the quoted column.
    outcome : array, optional
        A number for each row used. Sharing it is evidence enough.
    exempt : names
        Columns that cannot be the id: the outcome's, the groups compared, the trial left out.
    rows : mask or positions, optional
        The rows used.
    """
    if rows is not None and (rows.sum() if rows.dtype == bool else len(rows)) < len(data):
        data = data.iloc[rows]
    names = data.columns.tolist()
    for name in [*names, *(name for name in data.index.names if name not in (None, *names))]:
        if names_patients(name) and name not in exempt and not declared(data, name, "independent"):
            ids = column_or_index(data, name).dropna()
            whole = ids.dtype.kind != "f" or (ids == ids.round()).all()
            if whole and 2 < len(pd.unique(_as_array(ids))) < len(ids):
                raise _repeats(name, ids, "", advice)
    suspects = list(_suspects(data, outcome, exempt))
    # A patient's weight marks them as their id does, so one declaration answers for all.
    if suspects and not any(declared(data, each.name, "independent") for each in suspects):
        *_, name, alike_in = max(suspects, key=lambda each: each[:2])
        evidence = f" Rows that share a value are alike in {quoted(alike_in, 3) or 'the outcome'}."
        if name == "index" and name not in data:
            data, evidence = data.reset_index(), f"{evidence} data.reset_index() makes it a column."
        raise _repeats(name, column_or_index(data, name).dropna(), evidence, advice)


def _repeats(name: Hashable, ids: pd.Series, evidence: str, advice: str) -> DataError:
    count = len(pd.unique(_as_array(ids)))
    return DataError(
        f"{name!r} looks like a patient's id, and repeats: it has {count:,} "
        f"values in {len(ids):,} rows, which would all count as different patients.{evidence} "
        f"{advice.replace('{name}', repr(name))} If it is no id, use "
        f"rh.declare(data, independent={name!r})."
    )


def _suspects(
    data: pd.DataFrame, outcome: NDArray[Any] | None, exempt: Collection[Hashable]
) -> Iterator[_Suspect]:
    """Yield the columns that behave as repeated ids."""
    names = data.columns.tolist()
    ends = [j for j in range(len(names)) if min(j, len(names) - 1 - j) < _END_COLUMNS]
    names, columns = [names[j] for j in ends], _arrays(data, ends)
    others = [*columns] if outcome is None else [*columns, outcome]
    ids = dict(zip(names, columns, strict=True))
    if data.index.nlevels > 1 or not data.index.is_unique:
        for level, name in enumerate(data.index.names):
            ids.setdefault(name or "index", _as_array(data.index.get_level_values(level)))
    for name, rows in _repeating(ids):
        if name in exempt or _PLACE_NAME.search(str(name)):
            continue
        ratios = _disagreement(ids[name][rows], np.array([each[rows] for each in others], float))
        if name in names:
            ratios[names.index(name)] = np.nan
        if not (ratios < _ALIKE).any():
            continue
        example = str(data[name].iloc[rows[0]]) if name in names else "0"
        distinct = np.unique(ids[name][rows])
        whole = bool((np.floor(distinct) == distinct).all())
        # Diagnoses and doses make patients somewhat alike too, but seldom serve as their ids.
        alike = ratios < (_ALIKE if whole and re.search(r"\d", example) else _CONSTANT)
        in_many = alike.any() and alike.sum() >= np.isfinite(ratios).sum() / 3
        in_outcome = outcome is not None and alike[-1]
        constants = (ratios < _CONSTANT).sum() > 1 and len(rows) <= _USUAL_VISITS * len(distinct)
        if (in_many or in_outcome or constants) and not _DATE_OR_TIME.search(example):
            alike_in = [other for other, found in zip(names, alike, strict=False) if found]
            yield _Suspect(whole, len(distinct) / len(rows), name, alike_in)


def _arrays(data: pd.DataFrame, positions: list[int]) -> list[NDArray[Any]]:
    # For a short table of numbers, one conversion is several times quicker than one per column.
    if len(data) <= _MOST_ROWS and all(map(_is_plain_number, set(data.dtypes.tolist()))):
        return list(data.to_numpy(dtype=float).T[positions])
    return [_as_array(data[data.columns[j]]) for j in positions]


def _is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _as_array(column: pd.Series | pd.Index) -> NDArray[Any]:
    """Return numbers as they are, and number anything else as it first appears."""
    if _is_plain_number(column.dtype):
        return column.to_numpy()
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float, na_value=np.nan)
    if column.dtype.kind in "mM":  # Days and seasons make visits alike, yet are no patients.
        return np.full(len(column), np.nan)
    try:
        values = column.array
        codes = values.codes if isinstance(values, pd.Categorical) else pd.factorize(column)[0]
    except TypeError:
        return np.full(len(column), np.nan)
    return np.where(codes < 0, np.nan, codes)


def _repeating(
    columns: dict[Hashable, NDArray[Any]],
) -> Iterator[tuple[Hashable, NDArray[np.intp]]]:
    """Yield each column that has many small groups, with its rows sorted by group.

    Of a long table, only the rows with a middle range of values are given.
    """
    n = len(next(iter(columns.values())))
    sample: Any = slice(None)
    if n > _MOST_ROWS:
        sample = np.random.default_rng(1).choice(n, _MOST_ROWS, replace=False, shuffle=False)
    rising = np.sort(np.array([each[sample] for each in columns.values()], float))
    ties = np.count_nonzero(rising[:, 1:] == rising[:, :-1], axis=1)
    count = np.count_nonzero(rising[:, 1:] > rising[:, :-1], axis=1) + 1
    # A sample holds most of the groups, or else few rows of each.
    many = count > max(min(_FEW_VALUES, n / _USUAL_VISITS), min(n / _MOST_VISITS, _MOST_ROWS) / 2)
    fractional = (np.floor(rising) < rising).any(axis=1)
    repeats = ties * (n / rising.shape[1]) ** 2
    many &= (count >= _FEWEST_PATIENTS) & (repeats >= _FEWEST_PATIENTS)
    many[np.flatnonzero(many & fractional)[_MOST_FRACTIONAL:]] = False
    for j in np.flatnonzero(many):
        name, values = list(columns.items())[j]
        known = ties[j] + count[j]
        # Fractions count only if they fix other columns, which a few rows are enough to show.
        wanted = _MOST_ROWS // 8 if fractional[j] else _MOST_ROWS
        width = min(wanted * rising.shape[1] // n + 1, known)
        low, high = rising[j, [(known - width) // 2, (known + width) // 2 - 1]]
        rows = np.flatnonzero((values >= low) & (values <= high))
        yield name, rows[values[rows].argsort()]


def _disagreement(ids: NDArray[Any], others: Floats) -> Floats:
    """Compare how often rows disagree within an id, and between one id and the next.

    ``ids`` rise, and ``others`` has a row per column, which is cut in two at its mean. The ratio is
    1 where chance could explain it, and NaN where a column can say nothing.
    """
    starts = np.flatnonzero(np.concatenate(([True], ids[1:] != ids[:-1], [True])))
    sizes = starts[1:] - starts[:-1]
    repeated = sizes > 1
    if repeated.sum() < _FEWEST_PATIENTS or not _FEWEST_VISITS < sizes.mean() <= _MOST_VISITS:
        return np.full(len(others), np.nan)
    known = np.isfinite(others)
    high = others * known.sum(axis=1)[:, None] > others.sum(axis=1, where=known)[:, None]
    n = sizes[repeated]
    share = np.add.reduceat(high, starts[:-1], axis=1, dtype=float)[:, repeated] / n
    within = (share * (1 - share)) @ (2 * n / (n - 1)) / len(n)
    between = (share[:, :-1] + share[:, 1:] - 2 * share[:, :-1] * share[:, 1:]).mean(axis=1)
    # Neighbouring ids disagree as any two patients do; those of a measurement and its bands do not.
    variance = share.mean(axis=1) * (1 - share.mean(axis=1))
    telling = between > np.maximum(variance, 1e-9)
    ratio, variance = within[telling] / between[telling], variance[telling]
    # The ratio's error comes from the pairs of rows. Those of a rare finding are skewed, as
    # Poisson counts are, and are judged on the same square-root scale.
    error = np.sqrt((2 / (n * (n - 1))).sum() + (1 / (n[:-1] * n[1:])).sum()) / len(n)
    shortfall = np.maximum(1 - ratio, 0)
    z = 2 * shortfall / error / (1 + np.sqrt(1 + shortfall * (1 / variance - 4)))
    ratios = np.full(len(others), np.nan)
    ratios[telling] = np.where(z > _STANDARD_ERRORS, ratio, 1)
    return ratios


def names_patients(name: Hashable) -> bool:
    """Say whether a column's name can only mean the patient."""
    return bool(_PATIENT_NAME.search(str(name)))


def refuse_copies(values: Floats, outcome: NDArray[Any], index: pd.Index, advice: str) -> None:
    """Refuse a matrix of which many rows are exact copies, as after oversampling."""
    if not len(values) or values.shape[1] < _FINE_COLUMNS:
        return
    # Equal rows have equal sums, so most tables are cleared by the sums of a few columns.
    # The weights keep rounded values from reaching one sum by chance.
    for part in values[:, :_FINE_COLUMNS], values:
        sums = np.nansum(part * np.sqrt(np.arange(part.shape[1]) + np.pi), axis=1)
        if np.count_nonzero(np.diff(np.sort(sums)) == 0) < max(
            _COPIED * len(sums), _FEWEST_PATIENTS
        ):
            return
    suspects = np.flatnonzero(pd.Index(sums).duplicated(keep=False))
    table = pd.DataFrame(values[suspects])
    repeated = table.duplicated().to_numpy()
    copies = table[repeated]
    if len(copies) < _COPIED * len(values):
        return
    # Columns in the same order, such as age and its square, are one measurement.
    fine = copies.loc[:, copies.nunique() > _FEW_VALUES / 2]
    if len({ranks.tobytes() for ranks in fine.rank().to_numpy().T}) < _FINE_COLUMNS:
        return
    if table.assign(outcome=outcome[suspects]).duplicated().sum() == len(copies):
        raise DataError(
            f"{len(copies):,} of {len(values):,} rows are copies of others, in every predictor and "
            f"the outcome; the first is row {quoted([index[suspects[repeated][0]]])}. {advice}"
        )


def id_like_columns(names: list[str], values: Floats, factors: Mask) -> dict[str, int]:
    """Return the columns of a matrix that name rows or patients, with their numbers of values."""
    first = values[:_FEW_VALUES]
    whole = (np.isnan(first) | (first == np.floor(first))).all(axis=0)
    early_tie = (np.diff(np.sort(first, axis=0), axis=0) == 0).any(axis=0)
    found, n = {}, len(values)
    for j in np.flatnonzero(whole).tolist():
        named = bool(_ID_NAME.search(names[j]))
        if early_tie[j] and not (named or factors[j]):
            continue
        distinct = pd.unique(values[~np.isnan(values[:, j]), j])
        if not len(distinct) or (distinct != np.floor(distinct)).any():
            continue
        if factors[j]:
            by_values = len(distinct) > max(n, _FEW_VALUES) / 2
        else:
            by_values = len(distinct) == n and n * n / 2 >= _TIES_EXPECTED * (np.ptp(distinct) + 1)
        if by_values or (named and len(distinct) > min(_FEW_VALUES, n / 3)):
            found[names[j]] = len(distinct)
    return found
