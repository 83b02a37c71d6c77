"""Words that several results share."""

from collections.abc import Hashable

import pandas as pd

from pyrheum.data.patients import names_patients

LABELS_NOTE = (
    "These compare assigned labels. Some labels are wrong, which draws the curves together and the "
    "ratios towards 1; classes.survival(data, time=..., status=...) corrects both."
)
COPIES_ADVICE = "Keep one row per patient, or give id= if these are different patients."
TIME_UNITS = ("hour", "day", "week", "month", "year", "visit")


def row_unit(id: Hashable | None, index: pd.Index | None = None) -> str:
    """Say what is counted. Without an id, nothing shows that rows are not visits, or joints.

    Give the ``index``, which may be an id, only of rows that were checked for repeated patients.
    """
    by_patient = index is not None and names_patients(index.name) and index.is_unique
    return "patient" if id is not None or by_patient else "row"


def time_text(time: float) -> str:
    """Write a time to four figures, but never as a power of ten."""
    return f"{time:,.0f}" if abs(time) >= 1000 else f"{time:.4g}"


def timed(times: str, label: str) -> str:
    """Put times with their column's label: "week 12", "12 weeks" or "12 (Days on the drug)"."""
    unit = label.lower()
    if unit in TIME_UNITS:
        return f"{unit}s {times}" if ", " in times else f"{unit} {times}"
    return f"{times} {unit}" if unit.removesuffix("s") in TIME_UNITS else f"{times} ({label})"
