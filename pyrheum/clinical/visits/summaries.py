"""Summaries of each patient's past, at one landmark or at every visit."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.clinical.scales import NOT_NEGATIVE
from pyrheum.clinical.timeline import (
    Length,
    Span,
    column_names,
    last_of_patient,
    latest,
    measured,
    no_later,
    previous,
    start_times,
    taken,
)
from pyrheum.clinical.visits.course import STATISTICS, Course, percent_change
from pyrheum.clinical.visits.landmarks import (
    is_constant,
    landmark_times,
    shared_visit,
    visits_since,
)
from pyrheum.clinical.visits.summary_labels import summary_facts, summary_name
from pyrheum.core.arguments import listed, one_of
from pyrheum.core.arrays import Integers, Mask
from pyrheum.core.errors import DataError, warn
from pyrheum.data.declarations import labelled, with_facts
from pyrheum.data.visits import VisitTable

Statistics = str | Sequence[str]
Columns = Hashable | Sequence[Hashable] | Mapping[Hashable, Statistics]


def at_landmark(
    visits: Any,
    columns: Columns,
    *,
    id: Hashable,
    time: Hashable,
    landmark: Length,
    statistics: Statistics | None = None,
    window: Length | None = None,
    since: Length | None = None,
    start: Hashable | None = None,
    per: Length | None = None,
) -> pd.DataFrame:
    """Sum up each patient's visits from baseline to a landmark (Waljee et al.).

    Each column's values are used from its baseline, the last one at or before the start, up to
    and including the landmark. Missing values are passed over.

    Parameters
    ----------
    visits : DataFrame
        A row per visit, in any order.
    columns : column name, list of names, or dict
        The measurements. A dict gives each its own statistics, in place of ``statistics``.
    id, time : column names
        The patient, and the time of the visit: numbers, dates or durations.
    landmark : number, str or Timedelta
        How long after the start the prediction is made: a number in the unit of ``time``, or
        for dates a length such as ``"6 weeks"``. Or the name of a column that gives each
        patient's own landmark.
    statistics : str or list of str
        "last" by default: the last value, however old. "value" is the last within ``window``,
        under the column's own name. These two, "first" and "count" also work on text. Of numbers:
        "mean", "min", "max". From the first value to the last: "change", "percent_change",
        "slope". Of the slopes between consecutive values: "last_slope", "mean_slope",
        "max_slope". Of the changes in those slopes: "acceleration" (the latest) and
        "mean_acceleration". Slopes need two values, and accelerations three.
    window : number, str or Timedelta, optional
        How long before the landmark a "value" may have been measured. Where patients share visit
        times, the default is the last such visit alone; where they do not, it must be given.
        A column that changes in nobody, such as sex, is carried from any earlier visit.
    since : number, str or Timedelta, optional
        How long after the start the values begin, in place of the baseline. A drug's level is 0
        before the first dose, so its slope from week 2 needs ``since=2``.
    start : column name, optional
        When each patient started treatment. By default at time 0, or for dates at the
        patient's first visit.
    per : number, str or Timedelta, optional
        The time that slopes are per. By default one unit of ``time``, or for dates a day.

    Returns
    -------
    DataFrame
        Indexed by patient, with a column such as ``crp_slope`` for each column and statistic.
        Each is labelled after its column, as in "CRP (mg/L), slope per week".

    Examples
    --------
    >>> visits = pd.DataFrame({"patient": 1, "week": [0, 2, 6, 14], "crp": [20, 12, 8, 99]})
    >>> rh.visits.at_landmark(visits, "crp", id="patient", time="week", landmark=6,
    ...                       statistics=["last", "slope"]).to_dict("list")
    {'crp_last': [8], 'crp_slope': [-2.0]}
    >>> rh.visits.at_landmark(visits, {"crp": ["value", "max"]}, id="patient", time="week",
    ...                       landmark=6).to_dict("list")
    {'crp': [8], 'crp_max': [20.0]}
    """
    table = VisitTable.of(visits, id=id, time=time)
    wanted = _wanted(table, columns, statistics, window)
    landmarks = landmark_times(table, landmark, start)
    known = no_later(table.times, landmarks[table.patient])
    if not known.any():
        warn(
            f"No visit is at or before landmark={landmark!r}, so every predictor is missing. "
            f"{time!r} must count from 0 at the start of treatment, unless start= names a column."
        )
    starts = start_times(table, start)
    untreated = known & no_later(table.times, starts[table.patient])
    spanned = known if since is None else known & visits_since(table, since, starts, landmarks)

    def choose(present: Mask) -> tuple[Mask, Integers]:
        baseline = last_of_patient(table, present & untreated)
        used = present & spanned & (np.arange(len(known)) >= baseline[table.patient])
        return used, last_of_patient(table, used)

    @cache
    def in_window() -> Mask:
        if window is None:
            return shared_visit(table, landmarks)
        opens = Span.of("window", window, table).before(landmarks)
        return no_later(opens[table.patient], table.times)

    def is_current(column: Hashable, visit: Integers) -> Mask | bool:
        return not known.any() or is_constant(table, column, known) or in_window()[visit]

    return _summaries(table, wanted, per, choose, is_current, table.patients)


def history(
    visits: Any,
    columns: Columns,
    *,
    id: Hashable,
    time: Hashable,
    statistics: Statistics | None = None,
    window: Length | None = None,
    per: Length | None = None,
) -> pd.DataFrame:
    """Sum up, at every visit, that visit and all the patient's earlier ones.

    Each visit is its own landmark, which suits outcomes such as flare that have a row per visit.
    The parameters are those of `at_landmark`; with no ``window``, a "value" is the visit's own.

    Returns
    -------
    DataFrame
        On the index of ``visits``.

    Examples
    --------
    >>> visits = pd.DataFrame({"patient": 1, "week": [0, 12, 24], "das28": [2.0, 3.1, 2.2]})
    >>> rh.visits.history(visits, "das28", id="patient", time="week",
    ...                   statistics="max").das28_max.tolist()
    [2.0, 3.1, 3.1]
    """
    table = VisitTable.of(visits, id=id, time=time)
    wanted = _wanted(table, columns, statistics, window)
    reach = Span.of("window", 0 if window is None else window, table)

    def choose(present: Mask) -> tuple[Mask, Integers]:
        return present, table.in_given_order(latest(table, present))

    def is_current(column: Hashable, visit: Integers) -> Mask | bool:
        recent = no_later(table.in_given_order(reach.before(table.times)), table.times[visit])
        return is_constant(table, column, np.ones_like(recent)) or recent

    return _summaries(table, wanted, per, choose, is_current, table.data.index)


def dose_change(
    visits: Any, *, id: Hashable, time: Hashable, dose: Hashable, since: str = "previous"
) -> pd.Series:
    """The percent change in dose at each visit (Vodencarevic et al. 2021).

    Parameters
    ----------
    visits : DataFrame
        A row per visit, in any order.
    id, time, dose : column names
    since : {"previous", "first"}
        Compare with the patient's previous recorded dose, or with their first.

    Returns
    -------
    Series
        On the index of ``visits``: -50 for a halved dose, -100 for a stopped one, and 0 for one
        that stays at zero. Missing with no dose to compare with, and for a restart from zero.

    Examples
    --------
    >>> visits = pd.DataFrame({"patient": 1, "month": [0, 3, 6, 9], "mg": [50, 25, 0, 0]})
    >>> rh.visits.dose_change(visits, id="patient", time="month", dose="mg").tolist()
    [nan, -50.0, -100.0, 0.0]
    """
    one_of("since", since, ["previous", "first"])
    table = VisitTable.of(visits, id=id, time=time)
    doses = measured(table, dose, NOT_NEGATIVE)
    recorded = ~np.isnan(doses)
    reference = previous(table, recorded)
    if since == "first":
        reference = latest(table, recorded & (reference < 0))
    change = table.in_given_order(percent_change(taken(doses, reference), doses))
    label = f"Percent change from the {since} dose"
    return labelled(pd.Series(change, index=table.data.index, name="dose_change"), label)


def _summaries(
    table: VisitTable,
    statistics: dict[Hashable, list[str]],
    per: Length | None,
    choose: Callable[[Mask], tuple[Mask, Integers]],
    is_current: Callable[[Hashable, Integers], Mask | bool],
    index: pd.Index,
) -> pd.DataFrame:
    """Compute each column's statistics.

    ``choose`` marks the visits to use, and gives the latest of them for each row of output.
    ``is_current`` says whether that visit is recent enough to give the row a "value".
    """
    unit = 1.0 if per is None else Span.of("per", per, table, positive=True).length
    if np.isinf(unit):
        raise DataError(f"per must be a finite time, not {per!r}.")
    summaries: dict[Hashable, Any] = {}
    for column, wanted in statistics.items():
        given = table.named(column)
        if given.dtype == bool:  # So that it can be missing.
            given = given.astype("boolean")
        used, newest = choose(table.present(column))
        # Positions among the used visits; like a search's, they are -1 where there is none.
        ends = np.append(np.cumsum(used) - 1, -1)[newest]
        rows = table.order[used]
        numeric = any(statistic in STATISTICS for statistic in wanted)
        values = table.numbers(column)[used] if numeric else np.empty(0)
        course = Course(table.patient[used], table.times[used], values, unit)
        for statistic in wanted:
            name = summary_name(column, statistic)
            if name in summaries:
                raise DataError(f"Two predictors would be named {name!r}. Rename {column!r}.")
            if statistic == "count":
                summaries[name] = np.append(course.counts, 0)[ends].astype(int)
            elif statistic in STATISTICS:
                summaries[name] = taken(STATISTICS[statistic](course), ends)
            else:
                source = np.append(rows[course.first] if statistic == "first" else rows, -1)[ends]
                if statistic == "value":
                    source = np.where(is_current(column, newest), source, -1)
                summaries[name] = given.array.take(source, allow_fill=True)
    return with_facts(pd.DataFrame(summaries, index), summary_facts(table, statistics, per))


def _wanted(
    table: VisitTable, columns: object, statistics: Statistics | None, window: Length | None
) -> dict[Hashable, list[str]]:
    """Return the statistics of each column."""

    def checked(given: Any) -> list[str]:
        names = listed(given)
        for name in names or [given]:
            one_of("statistics", name, ["value", "first", "last", "count", *STATISTICS])
        return list(dict.fromkeys(map(str, names)))

    if isinstance(statistics, Mapping):
        raise DataError("Give a dict as the columns, such as {'crp': ['last', 'slope']}.")
    if not isinstance(columns, Mapping):
        shared = checked("last" if statistics is None else statistics)
        wanted = dict.fromkeys(column_names(table, columns), shared)
    elif statistics is None:
        wanted = {column: checked(columns[column]) for column in column_names(table, columns)}
    else:
        raise DataError("columns is a dict of each column's statistics, so leave out statistics=.")
    if window is not None and not any("value" in names for names in wanted.values()):
        raise DataError("window= limits only the statistic 'value'. Ask for that, or leave it out.")
    return wanted
