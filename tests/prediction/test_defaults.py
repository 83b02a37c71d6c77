"""What someone who trusts the defaults is told."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pyrheum as rh


def test_intervals_from_repeated_splits_cover_the_auc_of_noise():
    """Credit for the repeats would cover about 88%."""
    random, covered = np.random.default_rng(1), []
    for _ in range(200):
        noise = pd.DataFrame(random.normal(size=(60, 4))).add_prefix("x").assign(y=[0, 1] * 30)
        splits = rh.kfold(3, repeats=8)
        area = rh.validate("y ~ .", noise, "lda", splits=splits, n_jobs=1).tidy().iloc[0]
        covered.append(area.conf_low <= 0.5 <= area.conf_high)
    assert np.mean(covered) >= 0.94


def test_the_intervals_width_does_not_hang_on_the_seed(cohort):
    areas = [rh.validate("y ~ .", cohort[:134], seed=seed).tidy().iloc[0] for seed in range(12)]
    widths = [area.conf_high - area.conf_low for area in areas]
    assert max(widths) < 1.5 * min(widths)


def test_only_a_small_cohorts_default_folds_repeat(cohort):
    random = np.random.default_rng(1)
    large = pd.DataFrame({"x0": random.normal(size=1000), "y": [0, 1] * 500})
    assert len(rh.validate("y ~ x0", cohort).splits) == 100
    assert len(rh.validate("y ~ x0", large).splits) == 5
    assert len(rh.validate("y ~ x0", cohort, splits=rh.kfold(5)).splits) == 5
    assert len(rh.validate("y ~ x0", cohort, model_seeds=range(5)).splits) == 5


def test_a_tuned_risk_does_not_swing_with_the_seed(cohort):
    fits = [rh.fit("y ~ .", cohort, tune=rh.kfold(5), seed=seed) for seed in range(8)]
    assert np.ptp([fit.predict_proba(cohort) for fit in fits], axis=0).max() < 0.15
    assert "chosen for the best deviance" in " ".join(fits[0].notes())


def test_the_penalties_are_wide_enough_to_flatten_noise():
    random = np.random.default_rng(1)
    noise = pd.DataFrame(random.normal(size=(160, 400))).add_prefix("x").assign(y=[0, 1] * 80)
    assert rh.fit("y ~ .", noise[:80], tune=rh.kfold(5)).predict_proba(noise[80:]).std() < 0.05


@pytest.mark.parametrize("formula", ["y ~ .", "y ~ x0 + x1 - 1", "y ~ I(40 * x0) + x2"])
def test_the_printed_coefficients_are_the_recalibrated_model(formula, cohort):
    model = rh.fit(formula, cohort, recalibrate="platt")
    new, table = cohort.assign(x0=30 * cohort.x0), model.tidy()
    log_odds = table.estimate[0] + model.design(new) @ table.estimate[1:].to_numpy()
    np.testing.assert_allclose(model.predict_proba(new), expit(log_odds), rtol=1e-10)
    assert table.columns.tolist() == ["term", "estimate", "odds_ratio"]
    with pytest.raises(rh.DataError, match="or recalibration of this fit"):
        model.to_statsmodels()


def test_a_curve_that_coefficients_cannot_hold_is_printed_with_them(cohort):
    model = rh.fit("y ~ x0", cohort, recalibrate="isotonic")
    (caption, line), (_, curve), _ = model.tables().items()
    assert "before recalibration" in caption
    scores = expit(line.coefficient[0] + line.coefficient[1] * cohort.x0)
    expected = np.interp(scores, curve.probability, curve.risk)
    np.testing.assert_allclose(model.predict_proba(cohort), expected, atol=1e-12)


@pytest.mark.parametrize("model", ["logistic", "lda", rh.RandomForest(ntree=9)], ids=str)
@pytest.mark.parametrize("name", ["abatacept", "upadacitinib"])
def test_a_level_that_only_test_rows_have_counts_as_the_commonest(model, name, cohort):
    drug = np.where(cohort.index % 3 == 0, "etanercept", "golimumab")
    data = cohort.assign(drug=drug, trial=cohort.index // 50)
    rare = data.assign(drug=data.drug.mask(data.index < 10, name))
    result = rh.validate("y ~ x0 + drug", rare, model, splits=rh.leave_out("trial"))
    assert f"In 1 of 3 splits a level of 'drug' ('{name}')" in " ".join(result.notes())
    run, renamed = result.resamples[0], result.resamples[0].frame.values[:10].copy()
    renamed[:, 1] = run.frame.columns[1].levels.index("golimumab")
    np.testing.assert_allclose(run.predictions[0][:10], run.pipelines[0].predict(renamed))


def test_a_risk_equal_to_the_cutoff_reaches_it():
    data = pd.DataFrame({"x": [0] * 10 + [1] * 10, "y": [1] * 3 + [0] * 7 + [0] * 9 + [1]})
    model = rh.fit("y ~ x", data, "knn", cutoff=0.1 + 0.2)
    assert model.predict_proba(data)[0] < model.cutoff
    assert model.predict(data).tolist() == [1] * 10 + [0] * 10
    assert model.evaluate(data, times=10).confusion.tp == 3


@pytest.mark.parametrize("code", [-99, -1, 999])
def test_a_code_for_missing_is_refused_in_a_single_new_patient(code, cohort):
    model = rh.fit("y ~ age", cohort.assign(age=(50 + 10 * cohort.x0).round()))
    with pytest.raises(rh.DataError, match=f"'age' has {code}.*like a code for missing"):
        model.predict_proba({"age": code})
    real = rh.declare(pd.DataFrame({"age": [code, 99]}), real=code)
    assert model.predict_proba(real).notna().all()
