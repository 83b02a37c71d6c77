"""Checks of the options that users pass."""

from collections.abc import Collection, Hashable
from numbers import Integral, Real
from typing import Any

from pandas.api.types import is_list_like

from pyrheum.core.errors import DataError, quoted


def is_whole(value: object) -> bool:
    """Say whether a value is a whole number. 3.0 is one, since R and spreadsheets hold 3 so."""
    if isinstance(value, Integral):
        return not isinstance(value, bool)
    return isinstance(value, Real) and float(value).is_integer()


def whole_number(name: str, value: Any, *, least: int = 1, most: int | None = None) -> int:
    """Return ``value`` as an int, or refuse it by name."""
    if not is_whole(value) or int(value) < least:
        raise DataError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    if most is not None and int(value) > most:
        raise DataError(f"{name} can be at most {most:,}, not {int(value):,}.")
    return int(value)


def proportion(name: str, value: object) -> float:
    """Return ``value`` as a float strictly between 0 and 1, or refuse it by name."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise DataError(f"{name} must be a number between 0 and 1, not {value!r}.")
    return float(value)


def listed(values: Any) -> list[Any]:
    """Read an option that takes one value or several."""
    return list(values) if is_list_like(values) else [values]


def column_name(column: object, option: str = "A column") -> Hashable:
    """Refuse a column's values, or a list, where one name is wanted."""
    if not isinstance(column, Hashable):
        raise DataError(f"{option} must be given by its name, not as a {type(column).__name__}.")
    return column


def names_in(columns: object) -> list[Any]:
    """Read an option that takes no name, one or several, and drop repeats."""
    return [] if columns is None else list(dict.fromkeys(map(column_name, listed(columns))))


def one_of(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse an option that is not among its choices."""
    if not isinstance(value, Hashable) or value not in list(choices):
        raise DataError(f"{name} must be one of {quoted(choices, most=20)}, not {value!r}.")
