import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import pyrheum as rh
from tests.estimator_checks import parametrize_with_checks
from tests.r_answers import assert_agrees, r_answers

R = r_answers("glm")


def simulated(seed, n, p, effect=1.0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(n, p))
    y = (random.random(n) < expit(effect * x[:, 0])).astype(np.intp)
    y[:2] = 0, 1
    return x, y


@pytest.mark.parametrize("r", R["fits"], ids=lambda r: r["formula"])
def test_a_fit_equals_glm(r, births):
    model = rh.fit(r["formula"], births)
    table = model.tidy()
    assert table.term.tolist() == np.ravel(r["term"]).tolist()
    for column in ["estimate", "std_error", "statistic", "p_value"]:
        assert_agrees(table[column], r[column], "glm")
    assert_agrees(table[["conf_low", "conf_high"]], r["wald"], "glm")
    assert_agrees(np.log(table.odds_ratio), r["estimate"], "glm")
    assert_agrees(model.glance().loc[:, "null_deviance":], r["overall"], "glm")
    assert_agrees(model.predict_proba(pd.DataFrame(R["new"])), r["new"], "glm")
    assert model.estimator.n_iter_ == r["iterations"]


def test_profile_intervals_equal_confint(births):
    table = rh.fit(R["profiled"]["formula"], births).tidy(interval="profile", level=0.9)
    assert_agrees(table[["conf_low", "conf_high"]], R["profiled"]["profile"], "glm_profile")


def test_the_profile_of_a_lone_coefficient_raises_the_deviance_by_chi_squared(births):
    table = rh.fit("low ~ age - 1", births).tidy(interval="profile")
    slopes = table.loc[0, ["estimate", "conf_low", "conf_high"]].to_numpy(float)
    margins = np.outer(slopes, births.age * (2 * births.low - 1))
    deviance = 2 * np.logaddexp(0, -margins).sum(axis=1)
    assert deviance[1:] - deviance[0] == pytest.approx(3.841459, abs=1e-5)


def test_aliased_terms_are_named(births):
    model = rh.fit("low ~ age + lwt + twice + same", births)
    assert "'twice', 'same'" in model.notes()[-1]
    assert model.tidy(interval="profile").conf_low.isna().tolist() == [0, 0, 0, 1, 1]


def test_separation_that_r_passes_in_silence_is_named(births):
    with pytest.warns(rh.PyrheumWarning, match="Separation: 'rare' predicts"):
        model = rh.fit(R["separated"]["formula"], births)
    assert_agrees(model.tidy().estimate[:3], R["separated"]["estimate"][:3], "glm")
    assert model.tidy().p_value.isna().tolist() == [False, False, False, True]
    assert model.tidy(interval="profile").conf_low.isna().tolist() == [False, False, False, True]
    assert "Separation" in repr(model)


def test_a_rare_level_is_not_blamed_for_complete_separation(births):
    with pytest.warns(rh.PyrheumWarning, match="Separation: 'copy' predicts"):
        rh.fit("low ~ rare + copy", births.assign(copy=births.low * 100 + births.age))


def test_separation_by_a_combination_is_named():
    x = pd.DataFrame(simulated(1, 60, 2)[0], columns=["a", "b"])
    with pytest.warns(rh.PyrheumWarning, match="a combination of 'a', 'b'"):
        model = rh.Logistic().fit(x, x.a > x.b)
    assert (model.predict(x) == (x.a > x.b)).all()


@given(st.integers(0, 10**6))
def test_separation_is_found_exactly_when_a_linear_program_finds_it(seed):
    for draw in range(6):
        x, y = simulated([seed, draw], 16, 3, effect=2)
        x[:, 1:] = x[:, 1:] > 0.6
        signed = np.column_stack([np.ones(16), x]) * (2 * y - 1)[:, None]
        best = linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(16), bounds=(-1, 1))
        model = rh.Logistic().fit_arrays(x, y, np.arange(2))
        assert model.separated_.any() == (-best.fun > 1e-6)


def test_an_extreme_but_overlapping_row_is_not_separation():
    x, y = simulated(1, 200, 2, effect=2)
    x[1, 0] = 500
    assert not rh.Logistic().fit(x, y).separated_.any()


@given(st.integers(0, 1000), st.integers(-8, 8), st.sampled_from([0, 1e6]))
def test_units_and_origins_do_not_change_the_fit(seed, power, origin):
    x, y = simulated(seed, 120, 3)
    moved = (x + origin) * 10.0**power
    for model in rh.Logistic(), rh.Logistic(ridge=2):
        expected = model.fit(x, y).predict_proba(x)
        assert model.fit(moved, y).predict_proba(moved) == pytest.approx(expected, abs=1e-7)


def test_a_large_fit_whose_early_steps_are_rough_solves_the_score_equations():
    x, y = simulated(1, 30_000, 6)
    model, design = rh.Logistic().fit(x, y), np.column_stack([np.ones(len(x)), x])
    risk = model.predict_proba(x)[:, 1]
    assert design.T @ (y - risk) == pytest.approx(np.zeros(7), abs=1e-5)
    information = (design.T * risk * (1 - risk)) @ design
    assert model.covariance_ @ information == pytest.approx(np.eye(7), abs=1e-4)


def test_a_nearly_collinear_predictor_is_kept():
    x, y = simulated(1, 200, 2)
    close = np.column_stack([x[:, 0], x[:, 0] + 1e-8 * x[:, 1]])
    expected = rh.Logistic().fit(x, y).deviance_
    assert rh.Logistic().fit(close, y).deviance_ == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("n", "p"), [(100, 4), (30, 80)])
@pytest.mark.parametrize("intercept", [True, False])
def test_ridge_equals_scikit_learn(n, p, intercept):
    x, y = simulated(2, n, p)
    ours = rh.Logistic(ridge=4, standardize=False, fit_intercept=intercept).fit(x + 1, y)
    theirs = LogisticRegression(fit_intercept=intercept, solver="newton-cg", tol=1e-10)
    theirs.set_params(**{"alpha": 4} if "alpha" in theirs.get_params() else {"C": 0.25})
    assert ours.coef_ == pytest.approx(theirs.fit(x + 1, y).coef_, abs=1e-6)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-6)
    assert ours.tidy().columns.tolist() == ["term", "estimate", "odds_ratio"]


def test_more_terms_than_rows_need_a_penalty():
    x, y = simulated(2, 30, 80)
    with pytest.raises(rh.FitError, match=r"81 coefficients for 30 rows.*ridge=1"):
        rh.fit("y ~ .", pd.DataFrame(x).assign(y=y))


@pytest.mark.parametrize("value", [0.0, 1e-200])
def test_a_model_with_nothing_to_estimate_is_refused(value, births):
    with pytest.raises(rh.FitError, match="Every predictor is 0"):
        rh.fit("low ~ x - 1", births.assign(x=value))


def test_statsmodels_results_are_the_same_fit(births):
    r = R["profiled"]
    results = rh.fit(r["formula"], births).to_statsmodels()
    assert results.params.index.tolist() == r["term"]
    assert_agrees(results.params, r["estimate"], "glm")
    assert_agrees(results.aic, r["overall"][4], "glm")


def test_bad_input_is_named(births):
    x, y = births[["age", "lwt"]], births.low
    model = rh.Logistic().fit(x, y)
    for call, message in [
        (lambda: rh.Logistic().fit(births[["clinic"]], y), "'clinic' does not"),
        (lambda: rh.Logistic().fit(x.assign(age=np.nan), y), "NaN or inf in 'age'"),
        (lambda: rh.Logistic().fit(x.assign(age=1e200), y), "'age' has values beyond"),
        (lambda: rh.Logistic().fit(x, y[::-1]), "different indexes"),
        (lambda: rh.Logistic().fit(x, y * 0), "only one class"),
        (lambda: rh.Logistic(ridge=-1).fit(x, y), "ridge must be"),
        (lambda: rh.Logistic().predict(x), "not fitted"),
        (lambda: model.tidy(interval="profile"), "Pass X and y"),
        (lambda: model.tidy(x, 1 - y, interval="profile"), "not the data"),
    ]:
        with pytest.raises(rh.DataError, match=message):
            call()


@pytest.mark.filterwarnings("ignore:Separation")
@parametrize_with_checks([rh.Logistic(), rh.Logistic(ridge=1)])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)
