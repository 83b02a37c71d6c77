import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import expit

import pyrheum as rh
from pyrheum.stats.concordance import Pairs
from pyrheum.stats.grade_measures import grade_measure, grade_measures
from pyrheum.stats.horizon import Horizon
from pyrheum.stats.measured import Measured, measure_table
from pyrheum.stats.meta_analysis import random_effects
from pyrheum.stats.net_benefit import net_benefit, suited_thresholds
from pyrheum.stats.number_measures import number_measures
from pyrheum.stats.risk_figures import draw_settings
from pyrheum.stats.risk_measures import risk_measure, risk_measures
from pyrheum.stats.smooth_curve import smooth_curve
from tests.r_answers import assert_agrees, r_answers

R = r_answers("measures")
D = {name: np.array(values) for name, values in R["data"].items()}
EVENT, RISK, WEIGHT = D["event"], D["risk"], D["weight"] * 1.0


def numbers(measures):
    return np.array([each[:2] for each in measures.values()])


def test_risk_measures_equal_r_and_their_definitions():
    found = risk_measures(EVENT, RISK)
    for weights, lines in ((None, R["lines"]), (WEIGHT, R["weighted_lines"])):
        for name, theirs in lines.items():
            assert_agrees(risk_measures(EVENT, RISK, weights=weights)[name][:2], theirs, "glm")
    for name, theirs in R["validated"].items():
        assert_agrees(found[name].estimate, theirs, "performance")
    assert found["observed_to_expected"].estimate == pytest.approx(EVENT.sum() / RISK.sum())
    assert found["log_loss"].estimate == pytest.approx(
        -np.log(np.where(EVENT, RISK, 1 - RISK)).mean()
    )
    assert found["scaled_brier"].estimate == pytest.approx(
        1 - R["validated"]["brier"] / EVENT.var()
    )
    for name in found:
        assert risk_measure(name, EVENT, RISK) == pytest.approx(found[name].estimate)


JUDGES = {
    "risk": lambda rows, **x: risk_measures(EVENT[rows], RISK[rows], **x),
    "number": lambda rows, **x: number_measures(D["y"][rows], D["x"][rows], **x),
    "horizon": lambda rows, **x: Horizon(D["time"][rows], D["cause"][rows], 10, **x).measures(
        RISK[rows]
    ),
}


@pytest.mark.parametrize("judge", JUDGES.values(), ids=list(JUDGES))
def test_a_weight_is_a_number_of_alike_rows_and_copies_of_a_patient_add_nothing(judge):
    rows = np.arange(len(RISK))
    repeated = judge(rows.repeat(D["weight"]))
    np.testing.assert_allclose(numbers(judge(rows, weights=WEIGHT)), numbers(repeated), rtol=1e-6)
    copied = judge(rows.repeat(3), patients=rows.repeat(3))
    np.testing.assert_allclose(numbers(copied), numbers(judge(rows, patients=rows)), rtol=1e-6)


def test_measures_that_need_an_absent_outcome_are_missing():
    table = measure_table(risk_measures(np.zeros(5, bool), RISK[:5]), 0.95).set_index("metric")
    assert table["estimate"].dropna().index.tolist() == [
        "observed_to_expected",
        "brier",
        "log_loss",
    ]
    assert np.isnan(number_measures(D["y"], np.full(200, 0.1))["slope"].estimate)
    assert np.isnan(Pairs(D["time"], np.zeros(200, bool)).measured(RISK).estimate)


@pytest.mark.parametrize("case", R["concordance"])
def test_c_equals_survivals(case):
    def given(option, column):
        return D[column] if option in case else None

    pairs = Pairs(
        D["time"], D["any"] > 0, entry=given("entry", "entry"), strata=given("strata", "stratum")
    )
    weights = WEIGHT if case == "weights" else None
    found = pairs.measured(RISK, weights, given("patients", "patient"))
    assert_agrees(found[:2], R["concordance"][case], "performance")
    assert pairs.c(RISK, weights) == pytest.approx(found.estimate)


@pytest.mark.parametrize("case", R["horizon"])
def test_measures_at_a_horizon_equal_riskregression(case):
    time, cause = (D[name] for name in case.split("_"))
    found, theirs = Horizon(time, cause, 10).measures(RISK), R["horizon"][case]
    assert_agrees(found["scaled_brier"].estimate, theirs["scaled_brier"], "performance")
    for name in ("auc", "brier"):
        assert_agrees(found[name].estimate, theirs[name][0], "performance")
        assert_agrees(found[name].std_error, theirs[name][1], "horizon_error")
    if case.startswith("untied"):
        assert_agrees(found["auc"].std_error, theirs["auc"][1], "performance")


def test_the_observed_risk_at_a_horizon_is_the_cumulative_incidence():
    horizon = Horizon(D["time"], D["cause"], 10)
    ratio = horizon.measures(RISK)["observed_to_expected"].estimate
    assert_agrees(ratio * RISK.mean(), R["incidence"], "performance")
    grid = np.array([0.0, 0.3])
    benefit = net_benefit(horizon.events, RISK, grid, weights=horizon.weights)["net_benefit"]
    gain = np.where(horizon.events, 1, -3 / 7) * (RISK >= 0.3) * horizon.weights
    assert_agrees(benefit, [R["incidence"], gain.mean()], "performance")


def test_a_horizon_may_be_the_end_of_a_trial_but_not_beyond_it():
    time, cause = np.where(EVENT, D["time"].clip(max=52), 52), EVENT * 1
    assert (Horizon(time, cause, 52).weights == 1).all()
    with pytest.raises(rh.DataError, match="horizon 53 is beyond follow-up, which ends at 52"):
        Horizon(time, cause, 53)


def test_measures_of_a_number_and_of_grades():
    found = number_measures(D["y"], D["x"])
    assert found["rmse"].estimate == pytest.approx(np.sqrt(np.mean((D["y"] - D["x"]) ** 2)))
    assert found["r_squared"].estimate == pytest.approx(1 - found["rmse"][0] ** 2 / D["y"].var())
    slope = number_measures(D["y"], D["x"], weights=WEIGHT)["slope"]
    assert_agrees(slope.estimate, R["number_slope"], "performance")
    curve = smooth_curve(D["y"], D["x"])
    heights = np.interp(R["smooth"]["x"], curve["predicted"], curve["observed"])
    assert_agrees(heights, R["smooth"]["y"], "performance")
    chances = np.array(R["chances"])
    graded = grade_measures(D["grade"], chances)
    levels = [risk_measures(D["grade"] == code, own) for code, own in enumerate(chances.T)]
    for name in "c", "brier":
        assert grade_measure(name, D["grade"], chances) == pytest.approx(graded[name].estimate)
    assert_agrees(graded["c"][:2], R["grade_c"], "performance")
    assert graded["brier"].estimate == pytest.approx(sum(x["brier"].estimate for x in levels))


@pytest.mark.parametrize("case", R["studies"])
def test_random_effects_equal_metafor(case):
    studies = [*map(Measured, case["y"], case["error"]), Measured(np.nan, np.nan)]
    assert_agrees(random_effects(studies), case["adhoc"], "random_effects")
    assert_agrees(random_effects(studies, small_sample=False), case["z"], "random_effects")


def test_areas_are_pooled_as_logits_and_drawn():
    case = R["studies"][3]
    areas = expit(case["y"])
    studies = [
        Measured(a, s * a * (1 - a), "logit") for a, s in zip(areas, case["error"], strict=True)
    ]
    pooled = random_effects(studies)
    assert_agrees(pooled[1:6], expit(case["adhoc"][1:6]), "random_effects")
    ax = Figure().add_subplot()
    table = measure_table(dict(zip("abcdef", studies, strict=True)), 0.95)
    draw_settings(table.rename(columns={"metric": "group"}), ax, pooled=pooled)
    assert [x.get_text() for x in ax.get_yticklabels()] == [*"abcdef", "Mean", "A new group"]


@pytest.mark.parametrize(
    ("prevalence", "ends"), [(0.5, (0.01, 0.91)), (0.07, (0.01, 0.43)), (0.005, (0.001, 0.048))]
)
def test_thresholds_suit_the_prevalence(prevalence, ends):
    assert tuple(suited_thresholds(prevalence)[[0, -1]]) == ends


def test_the_band_of_a_calibrated_model_covers_the_diagonal():
    random, covered = np.random.default_rng(1), []
    for _ in range(100):
        risks = random.choice(np.linspace(0.05, 0.7, 14), 300)
        events, patients = random.random(300) < risks, np.arange(300).repeat(2)
        curve = pd.DataFrame(smooth_curve(events.repeat(2), risks.repeat(2), patients=patients))
        covered.append(curve["predicted"].between(curve["conf_low"], curve["conf_high"]).mean())
    assert 0.92 < np.mean(covered) < 0.98
