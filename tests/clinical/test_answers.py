"""What the clinical results say in words."""

import re

import numpy as np
import pandas as pd
import pytest

import pyrheum as rh

LABELS = {"arm_code": "Treatment", "age_y": "Age (years)", "t_wk": "weeks", "flare_01": "Flare"}
LEVELS = {
    "arm_code": {0: "Placebo", 0.5: "Half dose", 1: "Full dose"},
    "why_end": {0: "Still treated", 1: "Inefficacy", 2: "Side effects"},
}


def cohort(effect=0.0, seed=1, n=300):
    """Older patients flare sooner, and get more of the drug."""
    random, arm = np.random.default_rng(seed), np.arange(n) % 3 / 2
    age = random.normal(50 + 15 * arm, 10)
    time = random.exponential(30 * np.exp((57 - age) / 12 + effect * arm))
    columns = {"arm_code": arm, "age_y": age, "t_wk": time.clip(max=52), "flare_01": time < 52}
    columns["why_end"] = (time < 52) * random.integers(1, 3, n)
    data = pd.DataFrame(columns).rename_axis("patient")
    return rh.declare(data, labels=LABELS, value_labels=LEVELS)


def flares(data, **options):
    return rh.survival(data, **{"time": "t_wk", "status": "flare_01", "by": "arm_code"} | options)


def followed(fall=0.5, **options):
    random, arm = np.random.default_rng(1), np.repeat([0, 1], 40).repeat(3)
    visits = pd.DataFrame({"id": np.arange(80).repeat(3), "week": [0, 4, 12] * 80, "arm_code": arm})
    visits["skin_x"] = random.gamma(30, np.where((arm == 1) & (visits.week == 12), fall, 1))
    visits["joint_x"] = 5.0
    labels = {"skin_x": "PASI", "joint_x": "Tender joints", "arm_code": "Treatment"}
    visits = rh.declare(visits, labels=labels, value_labels={"arm_code": LEVELS["arm_code"]})
    options = {"id": "id", "time": "week", "arm": "arm_code"} | options
    return rh.trajectories(visits, ["skin_x", "joint_x"], **options)


def methods(result):
    return " ".join(step.sentence for step in result.methods())


def test_an_adjusted_conclusion_does_not_rest_on_the_confounded_test():
    data = cohort()
    assert flares(data).answer().conclusion == (
        "There is a difference in time to Flare by Treatment (log-rank p < 0.001)."
    )
    answer = flares(data, adjust="age_y").answer()
    assert answer.conclusion.startswith("No difference was shown in time to Flare by Treatment")
    assert answer.details[-1] == "Adjusted for Age (years). Before adjustment, log-rank p < 0.001."
    two = flares(data[data.arm_code != 0.5], adjust="age_y")  # Then the joint test is the term's.
    assert f"p = {two.hazard_ratios.p_value[0]:.3f}, after adjustment" in two.answer().conclusion


def test_no_difference_is_claimed_when_the_adjusted_test_cannot_be_made():
    data = cohort()
    answer = flares(
        data.assign(flare_01=data.flare_01 & (data.arm_code < 1)), adjust="age_y"
    ).answer()
    assert answer.conclusion.startswith("It is unclear whether")
    assert answer.conclusion.endswith("(log-rank p < 0.001, before adjustment).")


def test_every_group_gets_its_count_median_and_ratio():
    data = cohort()
    result = flares(data)
    events, full = data.groupby("arm_code").flare_01.sum(), data[data.arm_code == 1]
    placebo, half, whole = result.answer().details
    assert placebo.startswith(f"Placebo: {events[0]} of 100 had the event")
    assert placebo.endswith("; the reference.")
    assert f"hazard ratio {result.hazard_ratios.estimate[0]:.2f}" in half
    ratio = result.hazard_ratios.estimate[1]
    assert f"median {full.t_wk.median():.4g} weeks; hazard ratio {ratio:.2f}" in whole
    assert result.headline().endswith("in 300 patients")


@pytest.mark.parametrize(
    ("name", "values", "event", "words"),
    [
        ("status", [0, 1], None, "the event"),
        ("CNSR", [1, 0], None, "the event"),
        ("death", [0, 1], None, "death"),
        ("vital", [2, 1], 1, "vital 1"),
        ("alive", [True, False], False, "alive: No"),
        ("status", ["alive", "died"], "died", "died"),
    ],
)
def test_an_event_is_called_what_it_is(name, values, event, words):
    data = pd.DataFrame({"t": [1, 2], name: values})
    result = rh.survival(data, time="t", status=name, event=event)
    assert result.headline() == f"Time to {words} in 2 rows"


def test_a_small_group_needs_stronger_evidence():
    # The log-rank test calls both sets of three significant.
    data = pd.DataFrame({"t_wk": np.arange(1.0, 101), "flare_01": True})
    result = flares(data.assign(arm_code=data.t_wk.isin([5, 15, 30]) * 1))
    assert 0.0001 < result.log_rank.p_value < 0.05
    assert "so few patients or events in arm_code 1 (n = 3)" in result.answer().cautions[0]
    later = flares(data.assign(arm_code=data.t_wk.isin([5, 25, 45]) * 1))
    assert later.log_rank.p_value < 0.05
    assert later.answer().conclusion.startswith("It is unclear whether")


def test_where_groups_do_not_differ_few_conclusions_say_that_they_do():
    random, arm = np.random.default_rng(1), np.repeat(range(4), [100, 4, 4, 4])
    tested = claimed = 0
    for time in random.exponential(size=(120, len(arm))):
        data = pd.DataFrame({"t_wk": time.clip(max=0.1), "flare_01": time < 0.1, "arm_code": arm})
        result = flares(data)
        tested += result.log_rank.p_value < 0.05
        claimed += result.answer().conclusion.startswith("There is")
    assert claimed <= 6 < tested


def test_competing_events_are_told_with_their_incidence():
    data = cohort(effect=-1)
    answer = flares(data, status="why_end").answer()
    assert "differs by Treatment (allowing for 2 tests)" in answer.conclusion
    late = data.groupby("arm_code").t_wk.quantile(0.9, interpolation="lower").min()
    shares = ((data.why_end == 1) & (data.t_wk <= late)).groupby(data.arm_code).mean()
    assert answer.details[0].startswith(
        f"{(data.why_end == 1).sum()} had Inefficacy: {shares[0]:.0%} (Placebo) to "
        f"{shares[1]:.0%} (Full dose) by {late:.4g} weeks; Gray's p"
    )


def test_the_methods_of_survival_have_what_was_done_and_no_more():
    data = cohort()
    alone = methods(flares(data, by=None, limits="log-log"))
    assert "log-log scale" in alone
    assert not re.search("Cox|log-rank|Wald", alone)
    data.loc[:4, "age_y"] = np.nan
    adjusted = methods(flares(data, adjust="~ log(age_y)", missing="drop"))
    for words in ["on Treatment and log of Age (years)", "leaving out 5", "Wald's joint test"]:
        assert words in adjusted
    assert "Gray" not in methods(flares(data, status="why_end", by=None))


def test_trajectories_name_only_the_scores_that_differ():
    answer = followed().answer()
    assert answer.conclusion == (
        "With Full dose, the course of PASI differs from Placebo at 1 of 4 points, allowing for 4 "
        "comparisons."
    )
    assert answer.details == ["PASI, relative to baseline, was lower with Full dose at week 12."]
    assert not answer.cautions
    assert "allows for only 2" in followed(family=["time"]).answer().cautions[0]


def test_trajectories_without_a_difference_show_its_estimate():
    result = followed(fall=1)
    assert result.answer().conclusion.startswith("No difference from Placebo was shown in PASI or")
    assert next(iter(result.tables())) == "Differences from Placebo at week 12"
    assert followed(arm=None).answer().details[1] == (
        "Tender joints was 100% of baseline at week 12 (n = 80)."
    )


def test_the_methods_of_trajectories_count_the_resamples_of_each_band():
    told = methods(followed(times=3000, seed=7, dropout="carry"))
    for words in ["carried forward", "seed 7", "percentiles of 2,000", "from 3,000 resamples"]:
        assert words in told
    assert "Bonferroni" not in methods(followed(arm=None))


def test_table_one_counts_labelled_codes_and_takes_a_label_for_its_groups():
    data = cohort()
    table = rh.table_one(data, ["arm_code"], by="flare_01", labels={"flare_01": "Relapse"})
    assert table.table["Level"].tolist() == ["Placebo", "Half dose", "Full dose"]
    assert table.headline() == "Characteristics of 300 patients, by Relapse"
    assert rh.table_one(data, ["arm_code"], skewed="arm_code").tidy()["median"].item() == 0.5


def test_table_one_names_its_tests_without_listing_every_variable():
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 9)), columns=list("abcdefghi"))
    table = rh.table_one(data.assign(arm=[0, 1] * 20), by="arm", tests={"c": "welch"})
    assert table.notes() == ["Tests: Welch's t test for c; Student's t test for the others."]
    assert "Student's t test and Welch's t test" in methods(table)


def test_exclusions_say_whether_patients_or_visits_went():
    visits = pd.DataFrame({"id": [1, 1, 2], "late": [False, True, True]})
    assert methods(rh.exclusions(visits, {"Late": "late"}, id="id")).startswith("Visits, and any")
    assert methods(rh.exclusions(visits[1:], {"Late": "late"}, id="id")) == (
        "Patients were excluded for these reasons, in turn: Late."
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda: rh.table_one(cohort().drop(columns="why_end"), by="arm_code"),
        lambda: flares(cohort(), adjust="age_y"),
        lambda: flares(cohort(), status="why_end", adjust="age_y"),
        followed,
    ],
)
def test_no_name_in_code_reaches_a_reader(make):
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    result = make()
    texts = [result.summary(), methods(result)]
    for plot in result.plots().values():
        texts += [text.get_text() for text in plot.on(Figure(), result).figure.findobj(Text)]
    assert not re.findall(r"\w+_\w+", " ".join(texts))
    assert len(result.answer().conclusion) <= 140
