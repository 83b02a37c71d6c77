"""What every score shares: checked, aligned arrays in, and the user's own form out."""

from collections.abc import Callable, Mapping, Set
from functools import wraps
from inspect import signature
from typing import Any, TypeVar, cast, get_type_hints

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from pyrheum.clinical.scales import MILLIMETRES, Scale
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, quoted, warn
from pyrheum.data.declarations import labelled
from pyrheum.data.missing_codes import check_column
from pyrheum.data.numbers import as_numbers

Formula = TypeVar("Formula", bound=Callable[..., Any])
Label = str | Callable[[Mapping[str, Any]], str]

# Enough to keep every real digit, and to make 0.1 + 2.7 equal 2.8.
_DECIMALS = 12
# With this many values, none above 10 mm, the scale is more likely wrong than the cohort well.
_ENOUGH_TO_DOUBT = 30
# On a shorter scale, 99 is impossible and 9 is an ordinary value that nobody uses as a code.
_ROOM_FOR_CODES = 100


def vectorised(label: Label) -> Callable[[Formula], Formula]:
    """Turn a formula on float arrays of one length into a score for numbers, arrays and Series.

    The arguments annotated with a scale are the measurements; the others are options. A Series
    gets the ``label``, which may be a function of the options.
    """
    return lambda formula: _score_of(formula, label)


def _score_of(formula: Formula, label: Label) -> Formula:
    parameters = signature(formula)
    hints = get_type_hints(formula, include_extras=True).items()
    scales = {name: hint.__metadata__[0] for name, hint in hints if hasattr(hint, "__metadata__")}
    defaults = {name: each.default for name, each in parameters.parameters.items()}

    @wraps(formula)
    def score(*args: Any, **kwargs: Any) -> Any:
        try:
            given = parameters.bind(*args, **kwargs).arguments
        except TypeError as error:
            names = quoted(parameters.parameters, most=20)
            raise TypeError(f"{formula.__name__}: {error}. It takes {names}.") from None
        rows = _Rows()
        measured = {
            name: rows.read(name, value, scales[name])
            for name, value in given.items()
            if name in scales and not (value is None is defaults[name])
        }
        arrays = {name: rows.spread(values) for name, values in measured.items()}
        result = rows.shaped(formula(**given | arrays), formula.__name__)
        if not isinstance(result, pd.Series):
            return result
        return labelled(result, label if isinstance(label, str) else label(defaults | given))

    return cast(Formula, score)


class _Rows:
    """The length and index that the measurements of one call must share."""

    def __init__(self) -> None:
        self.length: int | None = None
        self.index: pd.Index | None = None
        self.length_from = self.index_from = ""

    def read(self, name: str, value: Any, scale: Scale | dict[str, Scale]) -> Any:
        if isinstance(scale, dict):
            parts = zip(scale.items(), _parts(name, value, list(scale)), strict=True)
            return [self.read(f"{name} ({part})", each, its) for (part, its), each in parts]
        if isinstance(value, Mapping | Set) or getattr(value, "ndim", 1) > 1:
            raise DataError(
                f"{name} must be a number, an array or a Series, not a {type(value).__name__} of "
                "several columns or keys. Pass one column, or use the table's apply method."
            )
        single = not is_list_like(value)
        column = pd.Series(np.reshape(value, 1) if single else value)
        if not single:
            self._match(name, len(column), value.index if isinstance(value, pd.Series) else None)
        values = scale.check(
            as_numbers(column, name),
            name,
            lambda row: "" if single else f" in row {quoted([column.index[row]])}",
        )
        if scale.top >= _ROOM_FOR_CODES and not single:
            named = isinstance(value, pd.Series) and value.name is not None
            check_column(value if named else column.rename(name), values)
        if scale is MILLIMETRES:
            _doubt_millimetres(name, values)
        return values

    def spread(self, values: Floats | list[Floats]) -> Floats:
        if isinstance(values, list):
            return np.stack([self.spread(part) for part in values])
        return np.broadcast_to(values, 1 if self.length is None else self.length)

    def shaped(self, result: Any, name: str) -> Any:
        if isinstance(result, np.ndarray):
            result = result.round(_DECIMALS)
        if self.index is not None:
            return pd.Series(result, index=self.index, name=name)
        if self.length is not None:
            return result
        if not isinstance(result, np.ndarray) and pd.isna(result[0]):
            return pd.NA
        return result.tolist()[0]

    def _match(self, name: str, length: int, index: pd.Index | None) -> None:
        if self.length is None:
            self.length, self.length_from = length, name
        if length != self.length:
            raise DataError(
                f"{name} has {length:,} values, but {self.length_from} has {self.length:,}. "
                "Give one value for each patient, or a single number for all."
            )
        if index is None:
            return
        if self.index is None:
            self.index, self.index_from = index, name
        if not index.equals(self.index):
            raise DataError(
                f"{name} and {self.index_from} have different indexes, so their rows may be "
                "different patients. Take both from one table, or align them with reindex."
            )


def _parts(name: str, value: Any, parts: list[str]) -> list[Any]:
    """Split a table or a list of rows into columns; other sequences already list the parts."""
    if isinstance(value, list) and value and all(isinstance(row, list | tuple) for row in value):
        odd = [row for row in value if len(row) != len(parts)]
        found = list(odd[0] if odd else zip(*value, strict=True))
    elif isinstance(value, pd.DataFrame):
        found = [column for _, column in value.items()]
    elif isinstance(value, np.ndarray) and value.ndim:
        found = list(value.T)
    else:
        found = list(value) if isinstance(value, list | tuple | range | pd.Series) else [value]
    if len(found) != len(parts):
        listed = ", ".join(parts) if len(parts) <= 4 else f"{parts[0]} to {parts[-1]}"
        raise DataError(
            f"{name} must have {len(parts)} parts ({listed}), but has {len(found):,}. "
            f"Give a tuple of {len(parts)}, or a table with {len(parts)} columns."
        )
    return found


def _doubt_millimetres(name: str, values: Floats) -> None:
    present = values[~np.isnan(values)]
    if len(present) >= _ENOUGH_TO_DOUBT and present.min() < present.max() <= 10:
        warn(
            f"{name} runs from 0 to 100, but none of its {len(present):,} values is above 10. "
            "If it was rated from 0 to 10, multiply it by 10."
        )
