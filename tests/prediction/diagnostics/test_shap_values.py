import sys
from itertools import product
from math import comb

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import pyrheum as rh
from pyrheum.core.errors import ignoring_warnings
from pyrheum.prediction.diagnostics import explainers, tree_mixes, tree_shapley

FOREST = rh.RandomForest(ntree=20)


def shapley(fit, background, row):
    """Shapley's formula, on the raw columns."""
    p, values = len(row), np.zeros(len(row))
    worth = {
        inside: fit.predict(np.where(inside, row, background)).mean()
        for inside in product([False, True], repeat=p)
    }
    for inside, j in product(worth, range(p)):
        if not inside[j]:
            gain = worth[(*inside[:j], True, *inside[j + 1 :])] - worth[inside]
            values[j] += gain / (p * comb(p - 1, sum(inside)))
    return values


def check_exact(result, explainer):
    fit, values = result.resamples[-1].pipelines[0], result.resamples[-1].frame.values
    found = explainers.explain(fit, values[:12], values[20:24], permutations=1, seed=1)
    assert found.explainer == explainer
    expected = [shapley(fit, values[:12], row) for row in values[20:24]]
    np.testing.assert_allclose(found.values, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("formula", "models", "options", "explainer"),
    [
        ("y ~ .", [FOREST], {}, "tree"),
        ("y ~ site + exp(age) + crp", [FOREST], {"event": 0}, "tree"),
        ("y ~ .", [FOREST], {"select": 2}, "tree"),
        ("y ~ . - site", [RandomForestClassifier(5, min_samples_leaf=3)], {}, "tree"),
        ("y ~ .", [RandomForestClassifier(5)], {}, "tree"),
        ("y ~ .", [FOREST], {"recalibrate": "platt"}, "exact"),
        ("y ~ .", [FOREST], {"missing": "indicator"}, "tree"),
        ("y ~ crp + I(crp^2) + age", [FOREST], {}, "tree"),
        ("y ~ .", [FOREST], {"recalibrate": "isotonic", "missing": "indicator"}, "exact"),
        (
            "y ~ . - site",
            [RandomForestClassifier(5, max_depth=3)],
            {"recalibrate": "platt"},
            "exact",
        ),
        ("y ~ crp + I(crp * age)", [FOREST], {}, "exact"),
        ("y ~ crp * site + age", ["lda"], {"missing": "indicator"}, "exact"),
        ("y ~ rcs(age, 3) + site + crp", ["logistic"], {"missing": "indicator"}, "exact"),
        ("y ~ .", ["lda"], {"recalibrate": "isotonic", "event": 0}, "exact"),
        ("y ~ .", ["lasso"], {"recalibrate": "platt"}, "exact"),
        ("y ~ crp + offset(age)", ["logistic"], {}, "exact"),
        ("y ~ 1", ["logistic"], {}, "exact"),
        ("noise ~ .", ["linear"], {}, "exact"),
        ("y ~ .", ["svm"], {"select": 1}, "exact"),
        ("y ~ .", ["lda", "naive_bayes", "stack"], {}, "exact"),
    ],
)
def test_values_are_shapleys(gappy, formula, models, options, explainer):
    options = {"missing": "median", "splits": rh.holdout(times=1)} | options
    check_exact(rh.validate(formula, gappy, models, **options), explainer)


@pytest.mark.parametrize(("model", "explainer"), [(FOREST, "tree"), ("naive_bayes", "exact")])
def test_values_that_single_precision_cannot_tell_apart(simulated, model, explainer):
    data = simulated.assign(crp=1 + 1e-9 * simulated.crp)
    check_exact(rh.validate("y ~ .", data, model, splits=rh.holdout(times=1)), explainer)


def test_exact_values_equal_the_shap_librarys(simulated):
    # Whole numbers, since that library compares in single precision.
    data = simulated.drop(columns="site").assign(**(10 * simulated.iloc[:, :3]).round())
    peer = RandomForestClassifier(10, min_samples_leaf=2)
    run = rh.validate("y ~ .", data, peer, splits=rh.holdout(times=1)).resamples[0]
    fit, x = run.pipelines[0], run.frame.values
    found = explainers.explain(fit, x[:70], x[70:], permutations=1, seed=1)
    with ignoring_warnings():
        import shap

        masker = shap.maskers.Independent(x[:70], max_samples=70)
        theirs = shap.TreeExplainer(fit.model.estimator, masker)
        np.testing.assert_allclose(found.values, theirs.shap_values(x[70:])[..., 1], atol=1e-6)
    assert found.base == pytest.approx(theirs.expected_value[1])


@pytest.fixture(scope="module")
def wide(simulated):
    noise = np.random.default_rng(2).normal(size=(len(simulated), 36)).round()
    return simulated.join(pd.DataFrame(noise, simulated.index).add_prefix("z"))


def explained(data, model, permutations=1, **options):
    run = rh.validate("y ~ .", data, model, splits=rh.holdout(times=1), **options).resamples[0]
    x = run.frame.values
    return explainers.explain(run.pipelines[0], x[:10], x[10:15], permutations=permutations, seed=1)


def test_a_recalibrated_forests_short_cut_equals_predicting_every_mix(wide, monkeypatch):
    quick = explained(wide, FOREST, recalibrate="platt")
    monkeypatch.setattr(explainers, "_players_of_inputs", lambda *_: None)
    slow = explained(wide, FOREST, recalibrate="platt")
    assert quick.explainer == slow.explainer == "permutation"
    np.testing.assert_allclose(quick.values, slow.values, atol=1e-14)


def test_sampled_values_near_the_exact_ones(wide, monkeypatch):
    exact = explained(wide, FOREST).values
    monkeypatch.setattr(explainers, "_players_of_inputs", lambda *_: None)
    sampled = explained(wide, FOREST, permutations=20)
    assert sampled.explainer == "permutation"
    # One order moves a few of 20 votes, and each value is the mean of 400.
    np.testing.assert_allclose(sampled.values, exact, atol=0.01)
    assert np.abs(exact).max() > 0.1


@pytest.mark.parametrize("options", [{}, {"recalibrate": "platt"}], ids=str)
def test_values_do_not_depend_on_the_batches(wide, options, monkeypatch):
    expected = explained(wide, FOREST, **options).values
    monkeypatch.setattr(explainers, "_CELLS_AT_ONCE", 7000)
    monkeypatch.setattr(tree_mixes, "_BATCH", 3)
    monkeypatch.setattr(tree_shapley, "_BLOCK", 2)
    monkeypatch.setattr(tree_shapley, "_BITS", 4)
    np.testing.assert_allclose(explained(wide, FOREST, **options).values, expected, atol=1e-14)


@pytest.mark.parametrize("model", ["knn", "adaboost", "gradient_boosting", "xgboost", "logistic"])
def test_sampled_values_sum_to_the_prediction(simulated, model, monkeypatch):
    monkeypatch.setattr(explainers, "MOST_EXACT", 2)
    result = rh.validate("y ~ .", simulated, model, splits=rh.kfold(2), n_jobs=1)
    before = np.random.get_state()[1:3]
    found = result.shap(rows=6, background=5, n_jobs=1)
    np.testing.assert_equal(np.random.get_state()[1:3], before)
    total = found.values.sum(axis=1) + found.predictions.base_value
    expected = result.predictions.set_index("row").probability[total.index]
    np.testing.assert_allclose(total, expected, atol=1e-6)
    assert "a random sample of the 150 tested" in found.summary()
    assert "estimated" in found.summary()
    assert found.values.equals(result.shap(rows=6, background=5, n_jobs=1).values)


def test_each_row_is_explained_once_by_a_split_that_tested_it(simulated):
    result = rh.validate("y ~ .", simulated, FOREST, splits=rh.kfold(2, repeats=3))
    found = result.shap(background=10, n_jobs=1)
    assert found.values.index.equals(simulated.index)
    keys = pd.MultiIndex.from_arrays([simulated.index, found.predictions.split])
    expected = result.predictions.set_index(["row", "split"]).probability[keys]
    np.testing.assert_array_equal(found.predictions.probability, expected)
    total = found.values.sum(axis=1) + found.predictions.base_value
    np.testing.assert_allclose(total, expected, atol=1e-6)
    table = found.tidy().set_index("term")
    assert table.index[0] == "crp"
    assert table.direction["crp"] == pytest.approx(
        simulated.crp.corr(found.values.crp.round(12), "spearman")
    )
    assert np.isnan(table.direction["site"])
    assert found.explanation().shape == (150, 4)


def test_only_the_explanation_needs_the_shap_library(result, monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    found = result.shap(rows=5)
    with pytest.raises(rh.PyrheumError, match="pip install"):
        found.explanation()


def test_too_many_mixed_rows_are_refused(result, monkeypatch):
    monkeypatch.setattr(explainers, "MOST_EXACT", 2)
    monkeypatch.setattr(explainers, "_MOST_CELLS", 100)
    with pytest.raises(rh.PyrheumError, match="4 predictors and 50 background rows"):
        result.shap("logistic", n_jobs=1)
