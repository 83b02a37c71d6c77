import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyrheum as rh
from tests.r_answers import assert_agrees, r_answers

R = r_answers("competing")
DATA = pd.DataFrame(R["data"])
WORDS = ["still on it", "inefficacy", "side effects", "other"]


def analysed(data=DATA, **options):
    return rh.survival(data, **{"time": "time", "status": "cause", "by": "group"} | options)


def test_incidence_and_cause_specific_ratios_equal_survival():
    result = analysed(adjust="age")
    for column, theirs in R["by_group"].items():
        assert_agrees(result.curves[column].to_numpy().reshape(3, -1).T, theirs, "kaplan_meier")
    ratios = result.tidy()[["estimate", "std_error", "p_value"]]
    assert_agrees(ratios, np.vstack(R["ratios"]), "cox")


@pytest.mark.parametrize("case", R["gray"])
def test_grays_test_equals_cmprsk(case):
    data = {
        "tied": DATA,
        "untied": DATA.assign(time=DATA["time"] + DATA["id"] / 1000),
        "short": DATA.query("group != 'c' or time < 9"),
    }[case]
    tests = analysed(data).gray[["statistic", "df", "p_value"]]
    assert_agrees(tests, R["gray"][case], "kaplan_meier")


def test_words_need_their_events_listed_unless_one_plainly_means_censoring():
    worded = DATA.assign(cause=np.array(WORDS)[DATA["cause"]])
    with pytest.raises(rh.DataError, match=r"Say which are events with event=\[...\]"):
        analysed(worded)
    listed = analysed(worded, event=WORDS[1:])
    assert listed.curves["estimate"].equals(analysed().curves["estimate"])
    assert "Censored: still on it." in listed.notes()
    plain = analysed(worded.replace("still on it", "Ongoing"))
    assert plain.gray["event"].tolist() == ["inefficacy", "other", "side effects"]
    with pytest.raises(rh.DataError, match="no value 'side effect'"):
        analysed(worded, event=["inefficacy", "side effect"])


def test_incidences_and_survival_add_up_to_one_and_censoring_a_rival_overstates():
    times = [0, 5, 12]
    incidence = analysed(by=None).at(times)["estimate"].to_numpy().reshape(3, -1)
    free = analysed(DATA.assign(cause=DATA["cause"] > 0), by=None).at(times)["estimate"]
    np.testing.assert_allclose(incidence.sum(axis=0) + free, 1)
    assert 1 - analysed(by=None, event=1).at(12)["estimate"][0] > incidence[0, 2] + 0.02


def test_a_rare_competing_event_spoils_no_other():
    data = DATA.assign(cause=DATA["cause"].mask((DATA["cause"] == 3) & (DATA["group"] == "a"), 0))
    result = analysed(data, adjust="age")
    assert result.hazard_ratios["event"].unique().tolist() == [1, 2]
    assert "For cause 3: The reference group has no events" in str(result)


def test_figures_and_report_show_every_event(tmp_path):
    result = analysed()
    assert result.plot(event=2).get_ylabel() == "Cumulative incidence of cause 2"
    assert result.plot("hazard_ratios").get_yticklabels()[2].get_text() == "group: b, for cause 2"
    rh.report(result, path=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(f"Cumulative incidence of cause {kind}" in page for kind in (1, 2, 3))


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2), st.integers(1, 3))))
def test_any_small_table_gives_rising_curves(rows):
    data = pd.DataFrame([*rows, (2, 1, 1), (3, 2, 2)], columns=["time", "cause", "group"])
    result = analysed(data, event=[1, 2])
    assert result.curves.groupby(["event", "group"])["estimate"].is_monotonic_increasing.all()
    assert result.counts["events"].sum() == (data["cause"] > 0).sum()
    assert not (result.gray["statistic"] < 0).any()
    assert f"in {len(data)} rows" in str(result)
