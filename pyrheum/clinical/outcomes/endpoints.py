"""Outcomes at a planned time after the start of treatment, one for each patient."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.arrays import BooleanArray

from pyrheum.clinical import scales
from pyrheum.clinical.outcomes.activity import activity_scores
from pyrheum.clinical.outcomes.assessment import Assessment
from pyrheum.clinical.scores.axial import IMPORTANT_FALL, MAJOR_FALL
from pyrheum.clinical.thresholds import above, all_of, at_least, at_most, below
from pyrheum.clinical.timeline import Length, column_names, measured, no_later, taken
from pyrheum.core.arguments import whole_number
from pyrheum.core.errors import DataError
from pyrheum.data.visits import VisitTable

_NORMAL_CRP_MG_L = 5


def response(
    visits: Any,
    *,
    id: Hashable,
    time: Hashable,
    score: Hashable,
    at: Length,
    window: Length,
    start: Hashable | None = None,
    landmark: Length | None = None,
    threshold: float = scales.LOW_ACTIVITY,
    inclusive: bool | None = None,
) -> pd.Series:
    """Whether DAS28 is 3.2 or less at a planned time: 6 months in Salehi et al. (2024).

    Parameters
    ----------
    visits : DataFrame
        A row per visit, in any order.
    id, time, score : column names
        The patient, the time of the visit (numbers, dates or durations) and DAS28.
    at : number, str or Timedelta
        How long after the start: a number in the unit of ``time``, or for dates a length such
        as ``"6 months"``.
    window : number, str or Timedelta
        How far from ``at`` a visit may be; 0 if times are a trial's planned ones. The nearest
        score in the window counts, and of two as near, the later.
    start : column name, optional
        When each patient started treatment. By default at time 0, or for dates at the
        patient's first visit.
    landmark : number, str or Timedelta, optional
        When the predictors are read, as in `pyrheum.visits.at_landmark`. Only later visits count.
        It must be given if the window finds an outcome in the first half of the time to ``at``.
    threshold : float
        The limit of a response.
    inclusive : bool, optional
        Whether a score exactly on the threshold is a response. By default it is, except where the
        activity states say otherwise: remission is a DAS28 below 2.6.

    Returns
    -------
    Series
        Indexed by patient. Missing where the window has no score.

    Examples
    --------
    >>> visits = pd.DataFrame({"patient": [1, 1, 2], "month": [0, 7, 0], "das28": [5, 3.2, 6]})
    >>> rh.outcomes.response(visits, id="patient", time="month", score="das28", at=6,
    ...                      window=1).tolist()
    [True, <NA>]
    """
    table = VisitTable.of(visits, id=id, time=time)
    assessment = Assessment(table, at, window, start, landmark)
    scores, within = activity_scores(table, score, threshold, inclusive, usually=True)
    return assessment.outcome(within(assessment.value(scores)), "response", "Response")


def sustained_response(
    visits: Any,
    *,
    id: Hashable,
    time: Hashable,
    score: Hashable,
    at: Length,
    until: Length,
    window: Length,
    start: Hashable | None = None,
    landmark: Length | None = None,
    threshold: float = scales.LOW_ACTIVITY,
    inclusive: bool | None = None,
    min_visits: int = 2,
) -> pd.Series:
    """Whether a `response` lasts: from 6 months until 12 in Salehi et al. (2024).

    Parameters
    ----------
    until : number, str or Timedelta
        The end of the period, counted from the start. If the score nearest to it comes later,
        within ``window``, the period runs to that visit.
    min_visits : int
        How many scores the period must have, after the one that showed the response.

    The other parameters are those of `response`.

    Returns
    -------
    Series
        Indexed by patient. False if there was no response, or if any score in the period is
        above the threshold. Otherwise True with a response and enough scores, else missing.
    """
    table = VisitTable.of(visits, id=id, time=time)
    min_visits = whole_number("min_visits", min_visits)
    first = Assessment(table, at, window, start, landmark)
    last = Assessment(table, until, window, start, landmark or 0, "until")
    if no_later(last.due, first.due).any():
        raise DataError(f"until must be later than at={at!r}, not {until!r}.")
    scores, within = activity_scores(table, score, threshold, inclusive, usually=True)
    scored = ~np.isnan(scores)
    assessed = first.visit(scored)
    opens = np.where(assessed < 0, first.due, table.times[assessed])[table.patient]
    closes = np.fmax(last.due, taken(table.times, last.visit(scored)))[table.patient]
    in_period = scored & ~no_later(table.times, opens) & no_later(table.times, closes)
    too_high = (~within(scores)).to_numpy(dtype=bool, na_value=False)
    lapsed = np.logical_or.reduceat(in_period & too_high, table.first)
    too_few = np.add.reduceat(in_period, table.first) < min_visits
    held = BooleanArray(~lapsed, too_few & ~lapsed)
    sustained = within(taken(scores, assessed)) & held
    return first.outcome(sustained, "sustained_response", "Sustained response")


def asdas_major_response(
    visits: Any,
    *,
    id: Hashable,
    time: Hashable,
    score: Hashable,
    at: Length,
    window: Length,
    start: Hashable | None = None,
    landmark: Length | None = None,
    carry_forward: bool = True,
) -> pd.Series:
    """Whether ASDAS has fallen by 2.0 or more: at week 12 in Wang et al. (2022).

    Parameters
    ----------
    score : column name
        ASDAS. The baseline is its last value at or before the start.
    carry_forward : bool
        If the window has no score, use the last one before it, as the paper does. The baseline
        itself is never carried forward.

    The other parameters are those of `response`.

    Returns
    -------
    Series
        Indexed by patient. Missing without a baseline, or without a later score to use.

    Examples
    --------
    >>> visits = pd.DataFrame({"patient": 1, "week": [0, 8], "asdas": [3.3, 1.3]})
    >>> rh.outcomes.asdas_major_response(visits, id="patient", time="week", score="asdas", at=12,
    ...                                  window=4).tolist()
    [True]
    """
    assessment = Assessment(VisitTable.of(visits, id=id, time=time), at, window, start, landmark)
    fall = _asdas_fall(assessment, score, carry_forward)
    return assessment.outcome(at_least(fall, MAJOR_FALL), "major_response", "Major ASDAS response")


def asdas_no_response(
    visits: Any,
    *,
    id: Hashable,
    time: Hashable,
    score: Hashable,
    at: Length,
    window: Length,
    start: Hashable | None = None,
    landmark: Length | None = None,
    carry_forward: bool = True,
) -> pd.Series:
    """Whether ASDAS has fallen by less than 1.1; otherwise as `asdas_major_response`."""
    assessment = Assessment(VisitTable.of(visits, id=id, time=time), at, window, start, landmark)
    fall = _asdas_fall(assessment, score, carry_forward)
    return assessment.outcome(below(fall, IMPORTANT_FALL), "no_response", "ASDAS non-response")


def steroid_free_remission(
    visits: Any,
    *,
    id: Hashable,
    time: Hashable,
    steroids: Hashable | Sequence[Hashable],
    at: Length,
    window: Length,
    crp_mg_l: Hashable | None = None,
    crp_mg_dl: Hashable | None = None,
    start: Hashable | None = None,
    landmark: Length | None = None,
) -> pd.Series:
    """Whether a raised CRP is 5 mg/L or less, off steroids: at week 52 in Waljee et al.

    Parameters
    ----------
    steroids : column name or list of names
        Doses, or whether each steroid is taken. They are read at the same visit as CRP.
    crp_mg_l, crp_mg_dl : column name
        C-reactive protein, in either unit.

    The other parameters are those of `response`.

    Returns
    -------
    Series
        Indexed by patient. Missing unless baseline CRP is above 5 mg/L. As in the paper, a
        patient with no visit in the window has failed, while one with a visit but no CRP is
        missing, unless on steroids.
    """
    table = VisitTable.of(visits, id=id, time=time)
    assessment = Assessment(table, at, window, start, landmark)
    scales.require_one_crp(crp_mg_l, crp_mg_dl)
    if crp_mg_l is None:
        crp = 10 * measured(table, crp_mg_dl, scales.CRP_MG_DL)
    else:
        crp = measured(table, crp_mg_l, scales.CRP_MG_L)
    with_crp = assessment.visit(~np.isnan(crp))
    visit = np.where(with_crp < 0, assessment.visit(assessment.in_window), with_crp)
    names = column_names(table, steroids, "steroids")
    off = [at_most(taken(measured(table, name, scales.NOT_NEGATIVE), visit), 0) for name in names]
    remission = all_of([at_most(taken(crp, visit), _NORMAL_CRP_MG_L), *off]) & (visit >= 0)
    inflamed = above(assessment.baseline(crp), _NORMAL_CRP_MG_L)
    remission[~inflamed.to_numpy(dtype=bool, na_value=False)] = pd.NA
    return assessment.outcome(remission, "steroid_free_remission", "Steroid-free remission")


def _asdas_fall(assessment: Assessment, score: Hashable, carry_forward: bool) -> np.ndarray:
    scores = measured(assessment.table, score, scales.ASDAS)
    return assessment.baseline(scores) - assessment.value(scores, carry_forward=carry_forward)
