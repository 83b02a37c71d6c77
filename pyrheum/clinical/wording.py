"""Words that several results share."""

from collections.abc import Hashable

import pandas as pd

from pyrheum.data.patients import names_patients

LABELS_NOTE = (
    "These compare assigned labels. Some labels are wrong, which draws the curves together and the "
    "ratios towards 1; classes.survival(data, time=..., status=...) corrects both."
)
COPIES_ADVICE = "Keep one row per patient, or give id= if these are different patients."


def row_unit(id: Hashable | None, index: pd.Index | None = None) -> str:
    """Say what is counted. Without an id, nothing shows that rows are not visits, or joints.

    Give the ``index``, which may be an id, only of rows that were checked for repeated patients.
    """
    by_patient = index is not None and names_patients(index.name) and index.is_unique
    return "patient" if id is not None or by_patient else "row"


def time_text(time: float) -> str:
    """Write a time to four figures, or three under 10, but never as a power of ten."""
    if abs(time) >= 1000:
        return f"{time:,.0f}"
    return f"{time:.4g}" if abs(time) >= 10 else f"{time:.3g}"
