"""How a column of a result's table is headed and written for a reader."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from pyrheum.core.prose import number_text, p_cell, percent_text


@dataclass(frozen=True)
class Heading:
    """A column's ``words``, their ``meaning`` for the key, and how its numbers are ``written``.

    ``absent`` stands for a missing value, where that means something.
    """

    words: str
    meaning: str = ""
    written: Callable[[Any], str] | None = None
    absent: str = ""


def decimals(places: int) -> Callable[[float], str]:
    """Write numbers to a fixed number of places."""
    return partial(number_text, decimals=places)


def percent(places: int = 0) -> Callable[[float], str]:
    """Write shares as percentages."""
    return partial(percent_text, decimals=places)


def ratio_text(ratio: float) -> str:
    """Write an odds or hazard ratio."""
    if ratio > 999 or 0 <= ratio < 0.001:
        return ">999" if ratio > 1 else "<0.001"
    return number_text(ratio, 3 if ratio < 0.1 else 2)


def count_text(count: float) -> str:
    """Write a number of patients, which weights can make fractional."""
    return number_text(count, 1 if count % 1 else 0)


# Columns that mean the same in every result. A result adds its own in ``Result.headings``.
COMMON = {
    "df": Heading("df", "degrees of freedom"),
    "estimate": Heading("Estimate"),
    "group": Heading("Group"),
    "hazard_ratio": Heading("HR", "hazard ratio; over 1, the event comes sooner", ratio_text),
    "level": Heading("Level"),
    "model": Heading("Model"),
    "n": Heading("n", written=count_text),
    "n_events": Heading("Events", written=count_text),
    "n_patients": Heading("Patients", written=count_text),
    "odds_ratio": Heading("OR", "odds ratio; over 1, the outcome is likelier", ratio_text),
    "p_value": Heading("p", written=p_cell),
    "statistic": Heading("Test statistic", written=decimals(2)),
    "std_error": Heading("SE", "standard error"),
    "term": Heading("Variable"),
    "test": Heading("Test"),
}
