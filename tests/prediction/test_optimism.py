import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import pyrheum as rh
from pyrheum.prediction.models.lasso_estimator import Lasso
from pyrheum.prediction.training import replicates
from pyrheum.prediction.training.fold import Fold
from tests.prediction.births import BIRTHS, COX, CURVED, GAPS, LINEAR, LUNG, PLAIN, R

COLUMNS = ["apparent", "training", "test", "estimate"]


def noise(n, p, seed=1):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(n, p))).add_prefix("x").assign(y=np.arange(n) % 2)


@pytest.mark.parametrize(
    ("name", "formula", "data"),
    [
        ("plain", PLAIN, BIRTHS),
        ("curved", CURVED, BIRTHS),
        ("linear", LINEAR, BIRTHS),
        ("cox", COX, LUNG),
    ],
    ids=lambda x: x if isinstance(x, str) and "~" not in x else "",
)
def test_a_plain_fit_equals_rms_seed_for_seed(name, formula, data):
    expected = np.array(R["optimism"][name])
    if name != "linear":
        expected[0] = (expected[0] + 1) / 2
    found = rh.fit(formula, data).optimism().tidy()[COLUMNS][: len(expected)]
    assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (CURVED, {}),
        ("low ~ age + offset(-lwt / 100)", {}),
        (LINEAR, {}),
        ("pmin(ftv, 2) ~ age + lwt + smoke", {"model": "ordinal"}),
        ("pmin(ftv, 2) ~ age + offset(lwt / 100)", {"model": "ordinal"}),
        ("pmax(ftv, 1) ~ age + lwt", {"model": "ordinal"}),
        ("Surv(lwt, low) ~ age + smoke", {"at": 130}),
        ("Surv(lwt, low) ~ age + offset(ftv / 5) + strata(smoke)", {"at": 130}),
        ("Surv(lwt, low) ~ age + ftv + strata(smoke)", {"at": 215}),
        ("Surv(age, lwt, low) ~ ftv + smoke", {"at": 130}),
    ],
)
def test_the_general_way_agrees_with_the_quick_one_and_keeps_the_knots(
    formula, options, monkeypatch
):
    model = rh.fit(formula, BIRTHS, weights="w", **options)
    quick = model.optimism(times=8)
    monkeypatch.setattr(replicates, "_is_plain", lambda *_: False)
    general = model.optimism(times=8, n_jobs=1)
    assert_allclose(general.instability(), quick.instability(), rtol=1e-4, atol=1e-5)
    assert_allclose(quick.tidy()[COLUMNS], general.tidy()[COLUMNS], rtol=1e-5, atol=1e-6)


def test_the_corrected_curve_is_rms_calibrate():
    curve = rh.fit(CURVED, BIRTHS).optimism(times=40).calibration()
    found = [
        np.interp([0.2, 0.3, 0.4], curve.predicted, curve[x]) for x in ("apparent", "observed")
    ]
    assert_allclose(np.transpose(found), R["calibration"], atol=3e-3)


def test_instability_is_near_the_interval_of_a_plain_fit():
    model = rh.fit("low ~ age + lwt + smoke", BIRTHS)
    found, wald = model.optimism().instability(), model.predict_interval(BIRTHS)
    assert_allclose(found.estimate, wald.estimate)
    assert (found.high - found.low).mean() == pytest.approx(
        (wald.conf_high - wald.conf_low).mean(), rel=0.1
    )


def test_patients_are_drawn_whole():
    twice = pd.concat([BIRTHS, BIRTHS]).rename_axis("patient").reset_index()
    found = rh.fit(PLAIN, twice, groups="patient").optimism(times=20).tidy()
    assert_allclose(
        found[COLUMNS], rh.fit(PLAIN, BIRTHS).optimism(times=20).tidy()[COLUMNS], atol=1e-5
    )


def test_copies_of_a_patient_share_an_inner_fold(monkeypatch):
    model, seen = rh.fit(PLAIN, BIRTHS, "lasso"), []
    original = Lasso._dealt
    monkeypatch.setattr(
        Lasso, "_dealt", lambda self, who: seen.append((who, original(self, who))) or seen[-1][1]
    )
    model.optimism(times=2, n_jobs=1)
    for patients, folds in seen:
        assert len(set(zip(patients, folds, strict=True))) == len(set(patients)) < len(patients)
    fold = Fold(model.training, seen[0][0], model.recipe, 1)
    assert all(set(held.rows).isdisjoint(held.fold.rows) for held in fold.inner)


def test_selection_is_repeated_so_it_costs_more_than_its_choice_alone():
    data = noise(200, 12)
    model = rh.fit("y ~ .", data, select=2, select_by="permutation")
    fixed = rh.fit("y ~ " + " + ".join(model.columns), data)
    whole, alone = (x.optimism(times=12, n_jobs=1).tidy().optimism[0] for x in (model, fixed))
    assert whole > alone + 0.02


def test_imputation_is_repeated():
    found = rh.fit(CURVED, GAPS, missing="median").optimism(times=10, metrics="accuracy", n_jobs=1)
    assert found.tidy().metric.tolist() == ["auc", "slope", "accuracy"]
    assert found.tidy().optimism[0] > 0


@pytest.mark.parametrize(
    "model", [rh.RandomForest(ntree=5), "knn", "svm", "adaboost", "gradient_boosting"], ids=str
)
def test_a_model_that_can_memorise_is_refused(model):
    with pytest.raises(rh.DataError, match=r"memorise.*rh\.validate"):
        rh.fit("low ~ age + lwt", BIRTHS, model).optimism()


def test_a_wide_regression_that_has_memorised_noise_is_refused():
    with pytest.raises(rh.DataError, match=r"memorise.*rh\.validate"):
        rh.fit("y ~ .", noise(60, 100), rh.Logistic(ridge=1)).optimism(times=10, n_jobs=1)


def test_shrinking_multiplies_the_slopes_and_keeps_the_mean_risk():
    model = rh.fit(PLAIN, BIRTHS)
    shrunk = model.shrunk()
    assert_allclose(
        shrunk.tidy().estimate[1:],
        R["optimism"]["plain"][1][3] * model.tidy().estimate[1:],
        rtol=1e-4,
    )
    assert shrunk.predict_proba(BIRTHS).mean() == pytest.approx(BIRTHS.low.mean())
    assert "p_value" not in shrunk.tidy()
    assert "aic" not in shrunk.glance()
    for again in (shrunk.optimism, shrunk.anova):
        with pytest.raises(rh.DataError, match="shrunk"):
            again()


def test_an_ordinal_model_has_one_slope_to_shrink_by():
    model = rh.fit("pmin(ftv, 2) ~ age + lwt + smoke", BIRTHS, "ordinal")
    slope = model.optimism(times=20, n_jobs=1).tidy().set_index("metric").loc["slope"]
    assert_allclose(slope[["apparent", "training"]].astype(float), 1, atol=1e-5)
    assert model.shrunk(times=20).settings["shrinkage"] == slope.estimate < 1


def test_the_corrected_slope_is_that_in_new_patients():
    random, slopes = np.random.default_rng(5), []
    for _ in range(60):
        x = pd.DataFrame(random.normal(size=(1700, 8))).add_prefix("x")
        x["y"] = random.random(len(x)) < expit(x.x0 + x.x1 / 2 - 1)
        model = rh.fit("y ~ .", x[:200])
        link = np.log(1 / (1 / model.predict_proba(x[200:]) - 1))
        true = rh.fit("y ~ link", x[200:].assign(link=link)).tidy().estimate[1]
        slopes.append((model.optimism(times=30).slope, true))
    corrected, true = np.mean(slopes, axis=0)
    assert corrected == pytest.approx(true, abs=0.08)
    assert corrected < 0.92
