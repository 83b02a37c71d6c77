import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot

import pyrheum as rh
from benchmarks.trajectory_error import error_rates, simulated_trial
from pyrheum.clinical.trajectories.relative_means import Tails

COLUMNS = {"id": "patient", "time": "week", "arm": "dose", "by": "class"}
LIMITS = ["conf_low", "conf_high"]


@pytest.fixture
def visits():
    return simulated_trial(np.random.default_rng(1), [80, 60], 0.5, ["tjc", "pasi"], [0, 4, 52])


def followed(visits, endpoints=("tjc", "pasi"), **options):
    return rh.trajectories(visits, endpoints, **COLUMNS | options)


def test_curves_are_means_over_the_baseline_mean(visits):
    means = visits.groupby(["class", "dose", "week"])["pasi"].mean().unstack()
    relative = means.div(means[0], axis=0)
    result = followed(visits, "pasi")
    np.testing.assert_allclose(result.curves["estimate"], relative.to_numpy().ravel())
    difference = relative.xs(300, level="dose") - relative.xs(150, level="dose")
    np.testing.assert_allclose(result.tidy()["estimate"], difference.to_numpy().ravel())
    assert result.curves["n"].tolist() == visits.groupby(["class", "dose", "week"]).size().tolist()


def test_percentile_limits_are_those_of_a_plain_loop_over_patients(visits):
    visits = visits[visits["class"] == 1]
    arms = [
        own.pivot(index="patient", columns="week", values="pasi").to_numpy()
        for _, own in visits.groupby("dose")
    ]
    differences = []
    seeds = rh.RRandom(7).sample(2**31 - 1, 2, replace=True)
    for seed, size in zip(seeds, [2000, 399], strict=True):
        random = rh.RRandom(seed)
        for _ in range(size):
            low, high = (np.nanmean(x[random.sample(len(x), replace=True) - 1], 0) for x in arms)
            differences.append(high / high[0] - low / low[0])
    result = followed(visits, "pasi", band="percentile", times=2399, seed=7)
    # Two comparisons leave 1.25% in each tail: the 30th of 2,399 from each end.
    expected = np.sort(differences, axis=0)[[29, -30]].T
    np.testing.assert_allclose(result.differences[LIMITS], expected, atol=1e-12)


def test_in_a_large_trial_bands_are_the_normal_ones():
    change = np.tile([-1.0, 1.0], 2000)
    start = pd.DataFrame({"patient": range(4000), "week": 0, "dose": np.repeat([1, 2], 2000)})
    visits = pd.concat([start.assign(tjc=10.0), start.assign(week=1, tjc=5 + change)])
    result = followed(visits, "tjc", by=None)
    error = 0.1 / 2000**0.5
    assert result.curves["std_error"][1] == pytest.approx(error, rel=0.05)
    assert result.curves["conf_high"][1] - 0.5 == pytest.approx(1.96 * error, rel=0.1)
    assert result.differences["conf_high"][1] == pytest.approx(1.96 * error * 2**0.5, rel=0.1)


def test_guarded_bands_hold_the_family_wise_error_where_percentiles_do_not():
    guarded, percentile = error_rates(([24, 24], 0.33, ["sjc", "pasi"], [0, 12, 52]), 150)
    assert guarded <= 0.05
    assert percentile > 0.1


def test_a_real_difference_is_found_where_it_is(visits):
    visits.loc[visits.eval("dose == 300 and week == 4 and `class` == 0"), "tjc"] *= 3
    result = followed(visits)
    assert result.significant.iloc[:, :5].to_numpy().tolist() == [[0, "tjc", 300, "higher", [4]]]
    assert followed(visits, reference=300).significant["direction"].tolist() == ["lower"]


@pytest.mark.parametrize(
    ("options", "size"),
    [({}, 8), ({"at": 52}, 4), ({"family": "time"}, 2), ({"family": []}, 1), ({"arm": None}, 0)],
)
def test_the_family_can_be_narrowed(visits, options, size):
    assert followed(visits, **options).family_size == size


def test_more_arms_and_a_far_tail_take_more_replicates(visits):
    result = followed(visits.assign(dose=visits["patient"] % 3), level=0.99)
    assert result.glance().loc[0, ["family_size", "replicates"]].tolist() == [16, 16_000]


def test_results_depend_on_the_seed_but_not_on_cores_row_order_or_dtypes(visits):
    before = visits.copy()
    one = followed(visits, times=5000, n_jobs=1)
    other = followed(visits[::-1].convert_dtypes(), times=5000, n_jobs=2)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(other)).tidy(), one.tidy())
    assert not followed(visits, times=5000, seed=2).curves.equals(one.curves)
    pd.testing.assert_frame_equal(visits, before)


@pytest.mark.parametrize(
    ("dropout", "expected"), [("available", 5 / 20), ("paired", 5 / 10), ("carry", 12.5 / 20)]
)
def test_dropout_rules(dropout, expected):
    visits = pd.DataFrame(
        {"patient": [1, 1, 1, 2, 2], "week": [0, 1, 2, 0, 1], "tjc": [10, 8, 5, 30, 20]}
    )
    result = followed(visits, "tjc", arm=None, by=None, dropout=dropout, at=[2])
    assert result.tidy()["estimate"].tolist() == [1, expected]
    assert any("50.0% fewer values" in note for note in result.notes()) == (dropout != "carry")


def test_a_zero_baseline_a_tiny_class_and_an_absent_arm_are_reported(visits):
    visits.loc[visits.eval("week == 0 and `class` == 0"), "pasi"] = 0
    visits.loc[visits["patient"].isin([0, 1, 78, 79]), "class"] = 2
    visits.loc[visits["patient"].between(2, 9), "class"] = 3
    result = followed(visits)
    table = result.tidy().query("time == 4").set_index(["group", "endpoint"])
    assert table["problem"][0, "pasi"] == "a baseline mean of zero"
    assert table["problem"][2, "tjc"] == "fewer than 5 patients seen"
    assert table["problem"][3, "tjc"] == "no values"
    assert table["conf_low"].isna().equals(table["problem"] != "")
    assert table["estimate"].isna().tolist() == [False, True, *[False] * 3, True, True, True]
    assert (
        "No band at 2 points in Class 2: an arm has fewer than 5 patients seen." in result.notes()
    )
    for kind in result.plots():
        result.plot(kind).figure.canvas.draw()


def test_scores_that_never_move_do_not_differ(visits):
    result = followed(visits.assign(tjc=0.1 + visits["dose"] / 7), "tjc")
    assert result.significant.empty


def test_classes_are_joined_and_rows_left_out_are_recorded(visits):
    classes = visits.groupby("patient")["class"].first().iloc[:0:-1]
    screening = visits[visits["patient"] == 1].head(1).assign(week=-2).set_axis(["screening"])
    result = followed(pd.concat([visits, screening]).drop(columns="class"), by=classes)
    expected = dict.fromkeys(visits.index[visits["patient"] == 0], "no value of 'class'")
    assert result.left_out.to_dict() == expected | {"screening": "before baseline"}
    pd.testing.assert_frame_equal(result.tidy(), followed(visits.query("patient > 0")).tidy())


@given(st.lists(st.floats(-9, 9) | st.just(np.nan), min_size=2), st.integers(1, 5))
def test_tails_in_parts_are_the_ends_of_the_whole(values, keep):
    values = np.array([values])
    tails = Tails.of(values[:, :1], keep).merged(Tails.of(values[:, 1:], keep), keep)
    np.testing.assert_array_equal(tails.low, np.sort(values)[:, :keep])
    np.testing.assert_array_equal(tails.high, np.sort(-values)[:, :keep])
    assert tails.n == np.isfinite(values).sum()


def test_figures_have_a_panel_for_each_class_and_endpoint(visits):
    result = followed(visits)
    figure = result.plot("differences").figure
    assert sum(bool(ax.lines) for ax in figure.axes) == 4
    _, ax = pyplot.subplots()
    assert result.plot(ax=ax, group=1, endpoint="pasi") is ax
    expected = result.curves.query("group == 1 and endpoint == 'pasi' and arm == 300")["estimate"]
    np.testing.assert_array_equal(ax.lines[-1].get_ydata(), expected)
    with pytest.raises(rh.DataError, match="endpoint must be one of 'tjc', 'pasi'"):
        result.plot(endpoint="lei")


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"tjc": -1}, {}, "'tjc' is -1 for patient 0 at week 0"),
        ({"tjc": np.nan}, {}, "'tjc' is empty in every row"),
        ({"tjc": "many"}, {}, "'tjc' must hold numbers"),
        ({"week": 0}, {}, "duplicate visit"),
        ({"week": lambda v: pd.to_datetime(v.week, unit="D")}, {}, "holds dates"),
        ({"week": lambda v: v.week + v.patient / 1000}, {}, "must share a schedule"),
        ({"dose": lambda v: v.week}, {}, "'dose' is 0 for patient 0 at week 0, but"),
        ({}, {"baseline": 52}, "has a visit after baseline"),
        ({}, {"at": [5]}, "at= has 5, but 'week' takes 0, 4, 52"),
        ({}, {"at": [0]}, "at must hold a time after baseline"),
        ({}, {"times": 100}, "times=100 is too few.* 319"),
        ({}, {"level": 1 - 1e-7}, "the limit is 2,000,000"),
        ({}, {"family": ["arms"]}, "family must be one of"),
        ({}, {"reference": 75}, "no group 75"),
        ({}, {"endpoints": []}, "endpoints is empty"),
    ],
)
def test_refusals(visits, changes, options, message):
    with pytest.raises(rh.DataError, match=message):
        followed(visits.assign(**changes), **options)


def test_patients_without_a_class_are_left_out_when_its_column_is_named_group(visits):
    unclassed = visits["patient"] < 10
    visits["group"] = visits["class"].mask(unclassed)
    result = followed(visits, by="group", arm=None)
    assert result.left_out.index.equals(visits.index[unclassed])
    assert result.glance()["n"].item() == visits["patient"][~unclassed].nunique()


def test_means_are_drawn_in_their_own_units_with_t_limits():
    from matplotlib.figure import Figure
    from scipy import stats

    scores = np.array([[5.1, 6.3, 4.4, 5.9, 7.0, 5.5], [3.0, 2.2, np.nan, 4.1, 3.3, 2.9]])
    visits = pd.DataFrame(
        {"id": [*range(6)] * 2, "week": np.repeat([0, 12], 6), "das": scores.flat}
    )
    result = rh.trajectories(visits, "das", id="id", time="week")
    limits = [stats.ttest_1samp(row[~np.isnan(row)], 0).confidence_interval() for row in scores]
    np.testing.assert_allclose(result.curves[["mean_low", "mean_high"]], limits)
    (line,) = result.plot("means", Figure().add_subplot()).lines
    np.testing.assert_allclose(line.get_ydata(), np.nanmean(scores, axis=1))
