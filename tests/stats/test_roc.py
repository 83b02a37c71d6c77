import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import pyrheum as rh
from tests.r_answers import assert_agrees, r_answers

R = r_answers("roc")
TIED = [0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6]
small_scores = st.lists(st.integers(-5, 5), min_size=2, max_size=12)


@pytest.fixture(params=R["curves"])
def both(request, asah):
    return rh.roc(asah["outcome"], asah[request.param], event="Poor"), R["curves"][request.param]


def test_every_threshold_and_its_table_is_as_in_r(both):
    curve, r = both
    for column, values in r["points"].items():
        assert_agrees(curve.tidy()[column], values, "roc")
    assert_agrees(curve.sensitivities, r["points"]["sensitivity"], "roc")
    assert_agrees(curve.specificities, r["points"]["specificity"], "roc")


def test_the_area_and_delongs_interval_are_as_in_r(both):
    curve, r = both
    assert_agrees([curve.auc, curve.variance], [r["auc"], r["variance"]], "roc")
    assert_agrees(curve.ci(level=0.9), r["delong_90"], "roc")


@pytest.mark.parametrize("axis", ["specificity", "sensitivity"])
def test_partial_areas_are_as_in_r(both, axis):
    curve, r = both
    areas = [curve.partial_auc(**{axis: (0.95, 0.62)}, standardize=flag) for flag in (False, True)]
    assert_agrees(areas, r[axis], "roc")


@pytest.mark.parametrize("kind", ["rejection", "rounding"])
def test_the_bootstrap_is_rs_seed_for_seed(both, kind):
    curve, r = both
    assert_agrees(curve.ci(method="bootstrap", times=200, seed=rh.RRandom(7, kind)), r[kind], "roc")


def test_a_partial_area_is_bootstrapped_as_in_r(both):
    curve, r = both
    assert_agrees(curve.ci(specificity=(0.8, 1), times=200, seed=7), r["partial_interval"], "roc")


def test_the_bootstrap_of_a_large_cohort_is_rs():
    random = rh.RRandom(2)
    events = random.runif(40_000) < 0.1
    curve = rh.roc(events, np.round(random.rnorm(40_000) + events, 2))
    assert_agrees(curve.ci("bootstrap", times=20, seed=7), R["large"], "roc")


@pytest.mark.parametrize("rule", ["youden", "topleft"])
def test_the_best_cutoffs_are_as_in_r(both, rule):
    curve, r = both
    weighted = curve.cutoff(rule, cost=3, prevalence=0.1)
    for ours, theirs in [(curve.cutoff(rule), r[rule]), (weighted, r[f"weighted_{rule}"])]:
        for column, values in theirs.items():
            assert_agrees(ours[column], values, "roc")


def test_the_published_figures_of_asah(asah):
    wfns, ndka = (rh.roc(asah["outcome"], asah[name], event="Poor") for name in ("wfns", "ndka"))
    assert_agrees(
        [wfns.auc, *ndka.ci()], [0.823678861788618, 0.501244999271703, 0.722670989888189], "roc"
    )


def test_the_direction_is_never_taken_from_the_data():
    curve = rh.roc([0, 0, 1, 1], [4, 3, 2, 1])
    assert curve.auc == 0
    assert "negate the score" in curve.notes()[0]
    noise = np.random.default_rng(1).normal(size=(300, 30))
    areas = [rh.roc(np.arange(30) % 2, row).auc for row in noise]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.02)


def test_the_event_is_never_taken_from_the_alphabet():
    observed = ["control", "control", "case", "case"]
    with pytest.raises(rh.DataError, match="Say which is the event"):
        rh.roc(observed, [1, 2, 3, 4])
    assert rh.roc(observed, [1, 2, 3, 4], event="case").auc == 1


def test_tied_cutoffs_are_all_returned():
    curve = rh.roc(*TIED)
    for rule in ("youden", "topleft"):
        assert curve.cutoff(rule)["threshold"].tolist() == [2.5, 4.5]
    assert [curve.auc, curve.variance] == pytest.approx([0.888889, 0.02469136], rel=1e-6)
    assert curve.ci() == pytest.approx((0.580910, 1), abs=1e-6)


@given(small_scores, small_scores)
def test_rounding_hides_no_tie_and_makes_none(controls, cases):
    curve = rh.roc([0] * len(controls) + [1] * len(cases), controls + cases)
    points = curve.tidy()
    missed, false = points["fn"] * len(controls), points["fp"] * len(cases)
    for rule, loss in {"youden": missed + false, "topleft": missed**2 + false**2}.items():
        best = points["threshold"][loss == loss.min()]
        assert curve.cutoff(rule)["threshold"].tolist() == best.tolist()


@pytest.mark.parametrize(
    "scores", [(0.3, 0.1 + 0.2), (1.0, np.nextafter(1, 2)), (1e308, 1.7e308), (0, 5e-324)]
)
def test_a_threshold_separates_any_two_doubles(scores):
    curve = rh.roc([0, 1], scores)
    (threshold,) = curve.cutoff()["threshold"]
    assert curve.auc == 1
    assert scores[0] < threshold <= scores[1]


def test_nothing_overflows_with_many_rows():
    m = 150_000  # Case i beats i + 1 controls, so the placements are uniform.
    curve = rh.roc(np.arange(2 * m) % 2, np.arange(2 * m))
    assert curve.auc == (m + 1) / (2 * m)
    assert curve.variance == pytest.approx((m + 1) / (6 * m * m), rel=1e-10)
    assert curve.tidy()["mcc"].max() == pytest.approx(1 / np.sqrt(2 * m - 1))


@given(small_scores, small_scores)
def test_the_area_is_the_share_of_pairs_won(controls, cases):
    observed, scores = [0] * len(controls) + [1] * len(cases), np.array(controls + cases)
    wins = (np.sign(np.subtract.outer(cases, controls)) + 1) / 2
    curve = rh.roc(observed, scores)
    variance = wins.mean(0).var(ddof=1) / len(controls) + wins.mean(1).var(ddof=1) / len(cases)
    assert [curve.auc, curve.variance] == pytest.approx([wins.mean(), variance])
    assert rh.roc(observed, -scores).auc == pytest.approx(1 - wins.mean())
    for axis in ("specificity", "sensitivity"):
        parts = [curve.partial_auc(**{axis: ends}) for ends in [(0, 0.37), (0.37, 1)]]
        assert sum(parts) == pytest.approx(wins.mean())


def test_a_standardized_area_is_scikit_learns_and_undefined_below_the_diagonal(asah):
    poor, options = asah["outcome"] == "Poor", {"specificity": (0.8, 1), "standardize": True}
    expected = roc_auc_score(poor, asah["s100b"], max_fpr=0.2)
    assert rh.roc(poor, asah["s100b"]).partial_auc(**options) == pytest.approx(expected)
    assert np.isnan(rh.roc(poor, -asah["s100b"]).partial_auc(**options))
    limits = rh.roc(poor, asah["ndka"]).ci(times=200, seed=7, **options)
    assert_agrees(limits, r_answers("roc")["crossing_the_diagonal"], "roc")


def test_an_interval_of_no_width_warns():
    with pytest.warns(rh.PyrheumWarning, match="understates the uncertainty"):
        assert rh.roc([0, 0, 1, 1], [1, 2, 3, 4]).ci() == (1, 1)


def test_a_single_case_has_an_area_but_no_interval():
    curve = rh.roc([0, 0, 1], [1, 3, 2])
    assert curve.glance()[["std_error", "conf_low", "conf_high"]].isna().all(axis=None)
    assert "AUC 0.50." in repr(curve)
    with pytest.raises(rh.DataError, match="Only one row has the outcome 1"):
        curve.ci()


def test_a_curve_keeps_its_own_copy_of_the_rows_and_pickles():
    observed = pd.Series(["no", "yes", "no", "yes"], index=list("abcd"))
    scores = np.array([1.0, 2.0, np.nan, 0.0])
    curve = rh.roc(observed, scores)
    scores[:], observed[:] = 9, "no"
    curve = pickle.loads(pickle.dumps(curve))
    assert curve.observed.to_dict() == {"a": "no", "b": "yes", "d": "yes"}
    assert curve.scores.to_dict() == {"a": 1, "b": 2, "d": 0}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda curve: curve.ci("jackknife"), "method must be one of"),
        (lambda curve: curve.ci(level=95), "level must be a number between 0 and 1"),
        (lambda curve: curve.ci("bootstrap", times=10**9), "times can be at most"),
        (lambda curve: curve.ci("delong", specificity=(0.9, 1)), "for the whole AUC"),
        (lambda curve: curve.partial_auc(), "Give the range"),
        (lambda curve: curve.partial_auc(specificity=(90, 100)), "two different numbers from 0"),
        (lambda curve: curve.partial_auc(sensitivity=0.9), "sensitivity must be two"),
        (lambda curve: curve.partial_auc(sensitivity=(0, 1), specificity=(0, 1)), "not both"),
        (lambda curve: curve.cutoff("best"), "rule must be one of 'youden', 'topleft'"),
        (lambda curve: curve.cutoff(cost=0), "cost must be a number above 0"),
        (lambda curve: curve.confusion(curve.cutoff()), "cutoff must be one number"),
    ],
)
def test_bad_options_are_named(call, message):
    with pytest.raises(rh.DataError, match=message):
        call(rh.roc(*TIED))
