"""The landmark, when a prediction is made: which visits are known then, and which are current."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from pyrheum.clinical.timeline import (
    Length,
    Span,
    last_of_patient,
    no_later,
    patient_times,
    start_times,
)
from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.errors import DataError
from pyrheum.data.visits import VisitTable

# A trial has a few visits off its schedule. With more, times are real ones, not planned ones.
_ON_SCHEDULE = 0.9
# A time at which fewer patients were seen is taken for an extra visit, not for heavy dropout.
_LEAST_ATTENDANCE = 0.1


def landmark_times(table: VisitTable, landmark: Length, start: Hashable | None) -> Floats:
    """Each patient's landmark: a length of time after their start, or read from a column."""
    if isinstance(landmark, str) and landmark in table.data.columns:
        return patient_times(table, landmark)
    return Span.of("landmark", landmark, table).after(start_times(table, start))


def visits_since(table: VisitTable, since: Length, starts: Floats, landmarks: Floats) -> Mask:
    """Mark the visits that are at least a length of time after the patient's start."""
    opens = Span.of("since", since, table).after(starts)
    if len(opens) and not no_later(opens, landmarks).any():
        raise DataError(
            f"since={since!r} is after the landmark, so no visit is left. Both count from the "
            "start of treatment."
        )
    return no_later(opens[table.patient], table.times)


def is_constant(table: VisitTable, column: Hashable, known: Mask) -> bool:
    """Whether a column, like sex, changes in nobody.

    The known visits decide, unless nobody has two values among them.
    """
    values, present = table.named(column).array, table.present(column)
    for among in (present & known, present):
        rows, repeats = table.order[among], np.diff(table.patient[among]) == 0
        if repeats.any():
            return bool((values[rows[1:][repeats]] == values[rows[:-1][repeats]]).all())
    return True


def shared_visit(table: VisitTable, landmarks: Floats) -> Mask:
    """Mark the last visit up to the landmark, if patients share its time; otherwise refuse."""
    known = no_later(table.times, landmarks[table.patient])
    last = last_of_patient(table, known)
    landmarks = np.where(np.isinf(landmarks), table.times[last], landmarks)  # The record's end.
    ago = np.full(len(known), -1)  # The latest time at which anyone was seen is 0, the next 1, ...
    lags = (landmarks[table.patient] - table.times)[known]
    ago[known] = pd.factorize(lags.round(9), sort=True)[0]
    seen = np.bincount(ago[known])
    last_seen = np.bincount(ago[last[last >= 0]], minlength=len(seen))
    seen_later = last_seen.cumsum() - last_seen
    # The planned visit before is the latest that most of those who came later had also attended.
    planned = (2 * (seen - last_seen) >= seen_later) & (seen > 1) & (seen_later > 0)
    patients = last_seen.sum()
    seen_since = seen_later[planned.argmax()] if planned.any() else patients
    if seen[0] < max(_ON_SCHEDULE * seen_since, _LEAST_ATTENDANCE * patients):
        raise DataError(
            f"Patients do not share a {table.time!r} at the landmark, so a 'value' needs window=: "
            "how long before the landmark it may have been measured. For the last value, however "
            "old, ask for 'last'."
        )
    return ago == 0
