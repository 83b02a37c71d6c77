"""Flare after each visit in remission."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from pandas.arrays import BooleanArray

from pyrheum.clinical.outcomes.activity import activity_scores
from pyrheum.clinical.scales import REMISSION
from pyrheum.clinical.timeline import Length, Span, following, no_later, taken
from pyrheum.core.arrays import Mask
from pyrheum.core.errors import warn
from pyrheum.data.declarations import labelled
from pyrheum.data.visits import VisitTable


def flare(
    visits: Any,
    *,
    id: Hashable,
    time: Hashable,
    score: Hashable,
    horizon: Length,
    threshold: float = REMISSION,
    inclusive: bool | None = None,
) -> pd.Series:
    """Whether each visit in remission is followed by a flare (Vodencarevic et al. 2021).

    Parameters
    ----------
    visits : DataFrame
        A row per visit, in any order.
    id, time, score : column names
        The patient, the time of the visit (numbers, dates or durations) and DAS28.
    horizon : number, str or Timedelta
        How far to look ahead: a number in the unit of ``time``, or for dates a length such as
        ``"14 weeks"``, which is the paper's.
    threshold : float
        Remission is a score below this, and a flare is one at or above it.
    inclusive : bool, optional
        Whether a score exactly on the threshold is still remission. By default it is only where
        the activity states say so, as for a CDAI of 2.8.

    Returns
    -------
    Series
        On the index of ``visits``. True if any score in ``(t, t + horizon]`` is a flare, and
        False if that window has scores and none is. Missing if it has none, and at visits that
        are not in remission.

    Examples
    --------
    >>> visits = pd.DataFrame({"patient": 1, "week": [0, 12, 24], "das28": [2.0, 2.2, 2.6]})
    >>> rh.outcomes.flare(visits, id="patient", time="week", score="das28", horizon=14).tolist()
    [False, True, <NA>]
    """
    table = VisitTable.of(visits, id=id, time=time)
    end = Span.of("horizon", horizon, table, positive=True).after(table.times)
    scores, within = activity_scores(table, score, threshold, inclusive, usually=False)
    scored = ~np.isnan(scores)
    active = (~within(scores)).to_numpy(dtype=bool, na_value=False)

    def comes_in_time(among: Mask) -> Mask:
        return no_later(taken(table.times, following(table, among)), end)

    known = scored & ~active & comes_in_time(scored)
    if not known.any() and (scored & ~active & (following(table, scored) >= 0)).any():
        warn(
            f"No visit in remission has a score within horizon={horizon!r} after it, so every "
            f"flare is missing. Check that horizon is in the unit of {time!r}."
        )
    flared = BooleanArray(table.in_given_order(comes_in_time(active)), table.in_given_order(~known))
    return labelled(pd.Series(flared, index=table.data.index, name="flare"), "Flare")
