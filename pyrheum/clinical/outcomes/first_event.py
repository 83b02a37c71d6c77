"""The time to each patient's first event."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.clinical.timeline import (
    Length,
    Span,
    following,
    last_of_patient,
    no_later,
    start_times,
    taken,
)
from pyrheum.clinical.visits.landmarks import landmark_times
from pyrheum.core.errors import DataError, warn
from pyrheum.data.declarations import codebook_of, with_facts
from pyrheum.data.follow_up import names_censoring
from pyrheum.data.visits import VisitTable


def time_to_event(
    visits: Any,
    *,
    id: Hashable,
    time: Hashable,
    status: Hashable,
    start: Hashable | None = None,
    until: Length | None = None,
    landmark: Length | None = None,
) -> pd.DataFrame:
    """The time from each patient's start to the first visit at which an event is seen.

    A patient without one is censored at their last assessed visit. The event is dated to the
    visit that found it, so widely spaced visits overstate the time.

    Parameters
    ----------
    visits : DataFrame
        A row per visit, in any order.
    id, time : column names
        The patient, and the time of the visit: numbers, dates or durations.
    status : column name
        True or 1 at a visit with the event, False or 0 at one without, and missing at one that
        did not assess it. Visits at or before the start do not count.
    start : column name, optional
        When each patient's follow-up starts. By default at time 0, or for dates at the
        patient's first visit.
    until : number, str or Timedelta, optional
        Leave out visits later than this after the start.
    landmark : number, str or Timedelta, optional
        When the predictors are read, as in `pyrheum.visits.at_landmark`. Time then counts from the
        landmark, and is missing for a patient who had the event by then.

    Returns
    -------
    DataFrame
        Indexed by patient, with the ``time`` and ``status`` that `pyrheum.survival` takes. Time is
        in the column's unit, or in days for dates and durations. Both are missing for a patient
        who was never assessed after the start. They are labelled as the columns they come from.

    Examples
    --------
    >>> visits = pd.DataFrame({"patient": [1, 1, 1, 2, 2], "week": [0, 12, 24, 0, 13],
    ...                        "active": [False, True, True, False, False]})
    >>> rh.outcomes.time_to_event(visits, id="patient", time="week",
    ...                           status="active").to_dict("list")
    {'time': [12.0, 13.0], 'status': [True, False]}
    """
    table = VisitTable.of(visits, id=id, time=time)
    if names_censoring(status):
        raise DataError(
            f"The status column {status!r} is named for censoring, so 1 may mean no event. "
            "Make a column that says whether the event was seen."
        )
    seen = table.numbers(status)
    if len(odd := np.flatnonzero(~np.isnan(seen) & (seen != 0) & (seen != 1))):
        raise DataError(
            f"The status column {status!r} must be True or False, but is {seen[odd[0]]:g} for "
            f"{table.describe(odd[0])}. Make a column that says whether the event was seen."
        )
    started = start_times(table, start)
    assessed = ~np.isnan(seen) & ~no_later(table.times, started[table.patient])
    if until is not None:
        end = Span.of("until", until, table, positive=True).after(started)
        assessed &= no_later(table.times, end[table.patient])
    if landmark is not None:
        started = landmark_times(table, landmark, start)
        known = no_later(table.times, started[table.patient])
        had_event = last_of_patient(table, known & assessed & (seen == 1)) >= 0
        assessed &= ~known & ~had_event[table.patient]
    if not assessed.any():
        warn(
            f"No visit in follow-up has a value of {status!r}, so every time is missing. "
            f"Check that {time!r} counts from the start, and that until= is in its unit."
        )
    events = assessed & (seen == 1)
    first = np.where(events[table.first], table.first, following(table, events)[table.first])
    ending = np.where(first >= 0, first, last_of_patient(table, assessed))
    columns = {
        "time": taken(table.times, ending) - started,
        "status": pd.arrays.BooleanArray(first >= 0, ending < 0),
    }
    codebook = codebook_of(table.data)
    unit = codebook.variable(time) if table.clock == "numbers" else "days"
    facts = {
        "time": {"label": unit if landmark is None else f"{unit}, from the landmark"},
        "status": {"label": codebook.variable(status)},
    }
    return with_facts(pd.DataFrame(columns, index=table.patients), facts)
