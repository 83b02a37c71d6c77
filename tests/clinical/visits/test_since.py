import numpy as np
import pandas as pd
import pytest

import pyrheum as rh

KEYS = {"id": "patient", "time": "week"}
# The second patient missed week 6, and the third week 2.
LEVELS = pd.DataFrame(
    {
        "patient": np.repeat([1, 2, 3], 4),
        "week": [0, 2, 6, 14] * 3,
        "level": [0, 30, 26, 40, 0, 30, np.nan, 40, 0, np.nan, 24, 40],
    }
)


def summary(statistic, **options):
    table = rh.visits.at_landmark(LEVELS, "level", **KEYS, statistics=statistic, **options)
    return table.iloc[:, 0]


@pytest.mark.parametrize(
    ("statistic", "since", "expected"),
    [
        ("slope", None, [26 / 6, 30 / 2, 24 / 6]),
        ("slope", 2, [(26 - 30) / 4, np.nan, np.nan]),
        ("first", 1, [30, 30, 24]),
        ("mean", 2, [28, 30, 24]),
        ("count", 2, [2, 1, 1]),
        ("value", 2, [26, np.nan, 24]),
        ("last", 6, [26, np.nan, 24]),
    ],
)
def test_values_before_since_are_passed_over(statistic, since, expected):
    np.testing.assert_allclose(summary(statistic, landmark=6, since=since), expected)


def test_with_dates_it_counts_from_each_patients_own_start():
    days = pd.to_timedelta(7 * LEVELS.week + 100 * LEVELS.patient, unit="D")
    dated = LEVELS.assign(week=pd.Timestamp("2024-01-01") + days)
    times = {"landmark": "6 weeks", "since": "2 weeks", "per": "1 week"}
    slopes = rh.visits.at_landmark(dated, "level", **KEYS, **times, statistics="slope")
    np.testing.assert_allclose(slopes.level_slope, [-1, np.nan, np.nan])


@pytest.mark.parametrize(("since", "cause"), [(7, "after the landmark"), (-1, "0 or more")])
def test_a_since_outside_the_treatment_so_far_is_refused(since, cause):
    with pytest.raises(rh.DataError, match=cause):
        summary("slope", landmark=6, since=since)
