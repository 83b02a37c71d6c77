import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyrheum as rh
from tests.r_answers import assert_agrees, r_answers

R = r_answers("survival")
COX = ["estimate", "conf_low", "conf_high", "log_ratio", "std_error", "statistic", "p_value"]
MEDIAN = ["median", "conf_low", "conf_high"]


def table_of(case):
    return pd.DataFrame(
        {name: [np.nan if x == "NA" else x for x in own] for name, own in case["data"].items()}
    )


def analysed(data, **options):
    return rh.survival(data, **{"time": "time", "status": "event", "by": "group"} | options)


@pytest.fixture
def veterans():
    return table_of(R["cases"]["veterans"])


@pytest.mark.parametrize("name", R["cases"])
def test_curves_medians_log_rank_and_cox_equal_r(name):
    case = R["cases"][name]
    options = {option: case[option] for option in ("adjust", "limits", "level")}
    result = analysed(table_of(case), missing="drop", **options)
    for column, theirs in case["curves"].items():
        assert_agrees(result.curves[column], theirs, "kaplan_meier")
    assert_agrees(result.medians[MEDIAN], case["medians"], "kaplan_meier")
    assert_agrees(result.glance()[["statistic", "p_value"]], case["log_rank"], "kaplan_meier")
    assert_agrees(result.hazard_ratios[COX], case["cox"], "cox")
    assert_agrees(result.cox.log_lik, case["log_lik"], "cox")


def test_medians_of_small_samples_equal_r():
    for case in R["small"]:
        medians = analysed(table_of(case), by=None).medians
        assert_agrees(medians[MEDIAN], case["median"], "kaplan_meier")


def test_estimates_at_chosen_times_equal_r():
    result = analysed(table_of(R["cases"]["leukaemia"]))
    for column, theirs in R["at"].items():
        assert_agrees(result.at([0, 9, 20, 45])[column], theirs, "kaplan_meier")
    late = result.at(200)
    assert late["n_risk"].tolist() == [0, 0]
    np.testing.assert_array_equal(late["estimate"], [np.nan, 0])


def test_a_group_never_at_risk_takes_no_degree_of_freedom():
    result = analysed(table_of(R["early"]))
    assert result.log_rank.df == 1
    assert_agrees(result.log_rank[::2], R["early"]["log_rank"], "kaplan_meier")


def test_a_group_without_events_has_no_ratio_and_spoils_no_other():
    data = table_of(R["eventless"])
    result = analysed(data)
    assert_agrees(result.hazard_ratios[COX][:1], R["eventless"]["cox"][0], "cox")
    assert result.hazard_ratios.loc[1, COX].isna().all()
    assert "Spared has no events, so it has no hazard ratio." in result.notes()
    yes_no = analysed(data.assign(group=data["group"] == "Spared"))
    assert "group: Yes has no events, so it has no hazard ratio." in yes_no.notes()
    against = analysed(data, reference="Spared")
    assert against.hazard_ratios.empty
    assert "reference group has no events" in against.notes()[0]


def test_no_events_gives_flat_curves_and_no_test(veterans):
    result = analysed(veterans.assign(event=0))
    assert (result.curves["estimate"] == 1).all()
    assert np.isnan(result.log_rank.p_value)
    assert "No patient has the event" in str(result)


def test_groups_whose_events_do_not_overlap_get_no_ratio():
    result = analysed(pd.DataFrame({"time": range(10), "event": 1, "group": [0] * 5 + [1] * 5}))
    assert result.hazard_ratios.empty
    assert "no finite hazard ratio for 'group[1]'" in result.notes()[0]


def test_another_reference_inverts_the_ratio(veterans):
    one, other = (analysed(veterans, reference=arm).tidy() for arm in (1, 2))
    assert other["term"].tolist() == ["group[1]"]
    assert other["estimate"][0] == pytest.approx(1 / one["estimate"][0])


def test_classes_are_joined_on_the_id_and_gaps_are_recorded(veterans):
    data = veterans.rename_axis("patient").reset_index()
    classes = data.set_index("patient")["group"].iloc[:0:-1]
    data.loc[5, "time"] = np.nan
    result = analysed(data.drop(columns="group"), id="patient", by=classes)
    assert result.left_out.to_dict() == {0: "no value of 'group'", 5: "no value of 'time'"}
    pd.testing.assert_frame_equal(result.tidy(), analysed(veterans.drop([0, 5])).tidy())


def test_a_named_event_censors_every_other_status(veterans):
    status = np.where(veterans["event"], "flare", np.resize(["moved", "well"], len(veterans)))
    result = analysed(veterans.assign(event=status), event="flare")
    pd.testing.assert_frame_equal(result.curves, analysed(veterans).curves)
    assert "'moved', 'well' all count as censored" in result.notes()[-1]


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_other_dtypes_give_the_same_answer_and_are_not_changed(veterans, backend):
    if backend == "pyarrow":
        pytest.importorskip("pyarrow")
    data = veterans.astype({"event": bool}).convert_dtypes(dtype_backend=backend)
    data["time"] = pd.to_timedelta(veterans["time"], unit="D")
    before = data.copy()
    result = pickle.loads(pickle.dumps(analysed(data, adjust=["karno", "cell"])))
    assert_agrees(result.tidy()[COX], R["cases"]["veterans"]["cox"], "cox")
    pd.testing.assert_frame_equal(data, before)


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans(), st.integers(1, 3)), min_size=1))
def test_any_small_table_gives_falling_curves_that_count_everyone(rows):
    result = analysed(pd.DataFrame(rows, columns=["time", "event", "group"]))
    assert result.curves[["n_event", "n_censor"]].to_numpy().sum() == len(rows)
    assert all(curve["estimate"].is_monotonic_decreasing for _, curve in result.each_curve())
    assert not (result.hazard_ratios["log_ratio"].abs() > 10).any()
    assert f"in {len(rows)} row" in str(result)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"time": -1}, {}, "'time' is -1 in row 0, but follow-up cannot be negative"),
        ({"time": np.inf}, {}, "'time' is infinite"),
        ({"time": pd.Timestamp(0)}, {}, "holds dates. Subtract"),
        ({"time": np.nan}, {}, "No patient has a value for all of"),
        ({"event": lambda d: d.event + 1}, {}, "Say which is the event"),
        ({"event": lambda d: d.index % 3 + 1}, {}, "has the values 1, 2, 3. Say which"),
        ({}, {"event": "died"}, "no value 'died'"),
        ({}, {"reference": 3}, "no group 3. Set reference= to one of 1, 2"),
        ({}, {"id": "karno"}, "Keep one row per patient"),
        ({}, {"adjust": "time"}, "'time' is in the model already"),
        ({}, {"adjust": "karnoo"}, "Did you mean 'karno'"),
        ({"x": 1}, {"adjust": "x"}, "'x' is the same for every patient"),
        ({"x": lambda d: d.karno.shift()}, {"adjust": "x"}, "1 of 137 .* 'x'. Pass missing='drop'"),
        ({"x": lambda d: 2 * d.karno + 1}, {"adjust": ["karno", "x"]}, "'x' is constant or foll"),
        (
            {"x": lambda d: 1 - d.event},
            {"adjust": ["karno", "x"]},
            "no finite hazard ratio for 'x'",
        ),
        ({"x": lambda d: d.time}, {"adjust": "x"}, "no finite hazard ratio for .*'x'"),
    ],
)
def test_refusals(veterans, changes, options, message):
    with pytest.raises(rh.PyrheumError, match=message):
        analysed(veterans.assign(**changes), **options)


def test_figures_show_the_numbers_at_risk_and_the_ratios(veterans):
    result = analysed(veterans, adjust="karno")
    ax = result.plot(times=[0, 100])
    ax.figure.canvas.draw()
    expected = ["At risk"]
    for arm, own in veterans.groupby("group"):
        expected += [f"group {arm}", str(len(own)), str((own["time"] >= 100).sum())]
    assert [text.get_text() for text in ax.texts] == expected
    ax = result.plot("hazard_ratios")
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["group: 2", "karno"]


@pytest.mark.parametrize("name", ["time", "event"])
def test_a_gap_is_left_out_though_the_groups_share_its_column_name(name):
    data = pd.DataFrame(
        {"id": range(6), "time": [1.0, 2, 3, 4, 5, 6], "event": [1.0, 1, 1, 0, 1, 1]}
    )
    data.loc[2, name] = np.nan
    result = analysed(data, by=pd.Series(list("ababab"), pd.Index(data["id"]), name=name))
    assert result.left_out.to_dict() == {2: f"no value of {name!r}"}
    assert result.medians["n"].tolist() == [2, 3]


def test_there_is_no_log_rank_test_if_all_at_risk_have_the_event_at_once():
    data = pd.DataFrame({"time": [4, 12, 12, 12], "event": [0, 1, 1, 1], "group": list("aabb")})
    result = analysed(data)
    assert np.isnan(result.log_rank.p_value)
    assert "log-rank" not in result.headline()


@pytest.mark.parametrize("name", ["CNSR", "cnsr"])
def test_in_cdiscs_cnsr_zero_is_the_event_and_any_other_number_is_censoring(veterans, name):
    for reasons in (1, np.resize([1, 2], len(veterans))):
        data = veterans.assign(**{name: (1 - veterans["event"]) * reasons})
        result = analysed(data, status=name, adjust=["karno", "cell"])
        assert_agrees(result.tidy()[COX], R["cases"]["veterans"]["cox"], "cox")
    assert analysed(data.assign(**{name: 1}), status=name).medians["events"].sum() == 0


@pytest.mark.parametrize("name", ["censored", "is_censored", "cens", "os_cnsr"])
def test_any_other_status_named_for_censoring_needs_its_event(veterans, name):
    data = veterans.assign(**{name: 1 - veterans["event"]})
    with pytest.raises(rh.DataError, match=r"named for censoring.* event="):
        analysed(data, status=name)
    assert analysed(data, status=name, event=0).curves.equals(analysed(veterans).curves)


def test_nearly_collinear_covariates_are_fitted_as_by_coxph():
    i = np.arange(1, 61)
    data = pd.DataFrame({"time": i * 37 % 61, "event": i % 3 > 0, "a": np.sin(i)})
    data["b"] = 2 * data["a"] + 1e-5 * np.cos(7 * i)
    ratios = analysed(data, by=None, adjust=["a", "b"]).hazard_ratios
    # From coxph. The information's condition number, 1e11, leaves five digits in either program.
    theirs = [[-1722.8521027, 46913.92722], [861.4551114, 23456.94632]]
    np.testing.assert_allclose(ratios[["log_ratio", "std_error"]], theirs, rtol=1e-4)


def test_threads_leave_the_warning_filters_alone(veterans):
    analysed(veterans)
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(analysed, [veterans] * 32))
    assert warnings.filters == before


def test_the_order_of_rows_changes_nothing(veterans):
    shuffled = veterans.sample(frac=1, random_state=1)
    one, other = (analysed(x, adjust=["karno", "cell"]) for x in (veterans, shuffled))
    pd.testing.assert_frame_equal(one.curves, other.curves, check_exact=True)
    pd.testing.assert_frame_equal(one.tidy(), other.tidy(), rtol=1e-10)
    assert one.log_rank == other.log_rank


def test_rows_are_called_patients_only_with_an_id(veterans):
    assert "in 137 rows" in analysed(veterans).headline()
    assert "in 137 patients" in analysed(veterans.reset_index(), id="index").headline()


def test_adjustment_takes_a_formula(veterans):
    result = analysed(veterans, adjust="~ karno + cell")
    assert_agrees(result.tidy()[COX], R["cases"]["veterans"]["cox"], "cox")
    by_hand = veterans.assign(a=np.log(veterans["karno"]), b=veterans["karno"] ** 2)
    written = analysed(veterans, adjust="log(karno) + I(karno^2)").tidy()
    assert written["term"].tolist() == ["group[2]", "log(karno)", "I(karno^2)"]
    pd.testing.assert_frame_equal(written[COX], analysed(by_hand, adjust=["a", "b"]).tidy()[COX])
