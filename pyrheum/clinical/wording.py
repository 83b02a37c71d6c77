"""Words that several results share."""

from collections.abc import Hashable

LABELS_NOTE = (
    "These compare assigned labels. Some labels are wrong, which draws the curves together and the "
    "ratios towards 1; classes.survival(data, time=..., status=...) corrects both."
)
COPIES_ADVICE = "Keep one row per patient, or give id= if these are different patients."


def row_unit(id: Hashable | None) -> str:
    """Say what is counted. Without an id, nothing shows that rows are not visits, or joints."""
    return "row" if id is None else "patient"
