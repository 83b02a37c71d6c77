import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import pyrheum as rh
from pyrheum.prediction.model_frame import model_frame
from pyrheum.prediction.training.learning import train
from pyrheum.prediction.training.recipe import Recipe, TrainingOptions
from tests.r_answers import assert_agrees, r_answers

MODELS = ["logistic", "lda", rh.RandomForest(ntree=20), ExtraTreesClassifier(5)]


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_every_model_reports_draws_pickles_and_leaves_the_data_alone(model, pima):
    pima.index = [7] * len(pima)
    before = pima.copy()
    fitted = rh.fit("type ~ log(glu) + bmi + band", pima, model)
    probability = fitted.predict_proba(pima)
    assert probability.index.equals(pima.index)
    assert fitted.predict(pima).tolist() == np.where(probability >= 0.5, "Yes", "No").tolist()
    assert probability[pima.type == "Yes"].mean() > probability[pima.type == "No"].mean()
    assert fitted.observed.tolist() == pima.type.tolist()
    assert "log of glu" in fitted.summary()
    assert all(fitted.plot(kind).has_data() for kind in fitted.plots())
    assert pickle.loads(pickle.dumps(fitted)).predict_proba(pima).equals(probability)
    pd.testing.assert_frame_equal(pima, before)


@pytest.mark.parametrize("r", r_answers("glm")["forests"], ids=lambda r: r["formula"])
@pytest.mark.parametrize("event", [0, 1])
def test_a_forest_equals_r_for_the_same_seed(r, event, births):
    births["clinic"] = births.clinic.astype(pd.CategoricalDtype(["east", "north", "South"]))
    forest = rh.RandomForest(ntree=30, nodesize=5)
    model = rh.fit(r["formula"], births, forest, event=event, seed=20)
    assert_agrees(model.estimator.importance_, r["gini"], "forest")
    assert_agrees(model.predict_proba(births[:30]), np.array(r["votes"])[:, event], "forest")
    assert model.tidy().mean_decrease_gini.is_monotonic_decreasing
    assert forest.random_state is None


def test_a_forest_takes_options_by_label_and_its_cutoff_is_the_models(pima):
    forest = rh.RandomForest(ntree=20, cutoff={"Yes": 0.2, "No": 0.8})
    assert rh.fit("type ~ glu", pima, forest).cutoff == pytest.approx(0.2)


def test_a_users_classifier_is_cloned_and_seeded(pima):
    model = make_pipeline(StandardScaler(), ExtraTreesClassifier(5, max_depth=3))
    first, again, other = (
        rh.fit("type ~ glu + bmi", pima, model, seed=seed).predict_proba(pima) for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)
    assert model[-1].random_state is None
    assert not hasattr(model[-1], "estimators_")
    seed = rh.RRandom(2)
    rh.fit("type ~ glu", pima, model, seed=seed)
    assert seed.runif(1) == rh.RRandom(2).runif(1)
    own = ExtraTreesClassifier(5, random_state=9)
    assert rh.fit("type ~ glu", pima, own, seed=rh.RRandom(2)).estimator.random_state == 9


def test_a_classifier_without_probabilities_gets_them(pima):
    model = rh.fit("type ~ scale(glu)", pima, LinearSVC())
    assert model.evaluate(pima).auc == pytest.approx(rh.roc(pima.type, pima.glu).auc)
    assert "Platt" in model.notes()[0]


def test_the_event_is_explicit(pima):
    pima["type"] = pima.type.map({"Yes": "case", "No": "control"})
    with pytest.raises(rh.DataError, match="Say which is the event"):
        rh.fit("type ~ glu", pima)
    for model in "logistic", LogisticRegression():
        assert rh.fit("type ~ glu", pima, model, event="case").tidy().estimate.iloc[-1] > 0


def test_missing_predictors_are_refused_or_dropped_and_recorded(births):
    births.loc[[1, 2], "age"] = births.loc[2, "lwt"] = births.loc[4, "low"] = np.nan
    with pytest.raises(rh.DataError, match=r"2 of 188 rows: 'age' \(2\), 'lwt' \(1\).*\"drop\""):
        rh.fit("low ~ lwt + age", births)
    model = rh.fit("low ~ lwt + age", births, missing="drop")
    pd.testing.assert_frame_equal(model.tidy(), rh.fit("low ~ lwt + age", births.dropna()).tidy())
    assert model.left_out.to_dict() == {
        1: "a predictor is missing",
        2: "a predictor is missing",
        4: "the outcome is missing",
    }
    assert np.flatnonzero(model.predict_proba(births).isna()).tolist() == [1, 2]
    assert np.flatnonzero(model.predict(births).isna()).tolist() == [1, 2]
    assert model.predict_proba(births[1:3]).isna().all()
    assert model.evaluate(births).left_out.equals(model.left_out)


def test_evaluate_measures_other_patients_at_the_models_cutoff(pima):
    model, external = rh.fit("type ~ glu + bmi", pima[:70]), pima[70:]
    result = model.evaluate(external, level=0.9, interval="analytic")
    probability = model.predict_proba(external)
    table, events = result.tidy().set_index("metric"), external.type == "Yes"
    curve = rh.roc(events, probability)
    assert table.loc["auc"].tolist() == pytest.approx([curve.auc, *curve.ci(level=0.9)])
    assert table.estimate["brier"] == pytest.approx(((probability - events) ** 2).mean())
    assert result.glance().sensitivity[0] == (probability[events] >= 0.5).mean()
    assert result.predictions.observed.tolist() == external.type.tolist()
    assert "AUC" in pickle.loads(pickle.dumps(result)).summary()
    assert all(result.plot(kind).has_data() for kind in result.plots())
    with pytest.raises(rh.DataError, match="'type' has 'maybe'"):
        model.evaluate(external.assign(type="maybe"))
    with pytest.raises(rh.DataError, match="external has no column 'type'"):
        model.evaluate(external.drop(columns="type"))


def test_a_dot_passes_over_reserved_columns(births):
    data = births[["low", "age", "race"]]
    cohort = model_frame("low ~ .", data, groups="race")
    assert cohort.formula.columns == ["age"]


def test_training_learns_from_its_own_rows_only(births):
    formula, rows = "low ~ scale(age) + ns(lwt, 3) + clinic", np.arange(0, 189, 2)
    cohort = model_frame(formula, births)
    pipeline = train(cohort, Recipe.of("logistic", TrainingOptions()), seed=1, rows=rows)[
        "logistic"
    ]
    alone = rh.fit(formula, births.iloc[rows])
    assert pipeline.predict(cohort.values) == pytest.approx(alone.predict_proba(births))
    assert pipeline.inputs(cohort.values)[rows, 0].mean() == pytest.approx(0)


@pytest.mark.parametrize("model", ["logistic", "lda"])
def test_a_fold_that_lacks_a_level_or_is_separated_trains_quietly(model, births):
    cohort = model_frame("low ~ clinic + rare + age", births)
    rows = np.flatnonzero(births.clinic != "north")
    pipeline = train(cohort, Recipe.of(model, TrainingOptions()), seed=1, rows=rows)[model]
    assert np.isfinite(pipeline.predict(cohort.values)).all()
    assert pipeline.model.cautions()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "tree"}, "model must be one of 'logistic', 'firth', 'lasso'"),
        ({"model": LinearRegression()}, "not a LinearRegression"),
        ({"model": rh.LDA}, r"write LDA\(\)"),
        ({"model": LogisticRegression(C=-1)}, "LogisticRegression could not be fitted"),
        ({"missing": "guess"}, "missing must be one of"),
        ({"seed": 1.5}, "seed must be a whole number"),
        ({"formula": "race ~ age"}, "exactly two different values"),
        ({"data": pd.DataFrame()}, "empty"),
        ({"data": pd.DataFrame({"low": [1], "age": [20]})}, "exactly two"),
        ({"data": pd.DataFrame([[1, 2, 3]], columns=["low", "age", "age"])}, "more than one"),
    ],
)
def test_bad_arguments_are_named(options, message, births):
    with pytest.raises(rh.PyrheumError, match=message):
        rh.fit(**{"formula": "low ~ age", "data": births, **options})


def test_the_outcome_can_be_a_factor_of_a_comparison(cohort):
    assert rh.fit("factor(x0 > 0) ~ x1", cohort).n_events == (cohort.x0 > 0).sum()


def test_a_classifier_that_cannot_predict_gives_a_named_error(cohort):
    from sklearn.neighbors import RadiusNeighborsClassifier

    model = rh.fit("y ~ x0", cohort, RadiusNeighborsClassifier())
    with pytest.raises(rh.FitError, match="RadiusNeighborsClassifier could not predict: No neigh"):
        model.predict_proba({"x0": 50.0})


def test_a_classifier_that_predicts_nan_is_not_scored(cohort):
    from sklearn.naive_bayes import GaussianNB

    data = cohort.assign(rare=cohort.y & (cohort.x0 > 1))
    with np.errstate(all="ignore"), pytest.raises(rh.FitError, match="Naive Bayes gives no prob"):
        rh.validate("y ~ rare", data, GaussianNB(var_smoothing=0), n_jobs=1)


def test_a_single_precision_score_on_the_outcomes_threshold_is_not_below_it():
    das28 = np.array([2.5, 2.6, 2.6, 2.7] * 5, dtype=np.float32)
    data = pd.DataFrame({"das28": das28, "crp": np.arange(20) / 3})
    assert rh.fit("I(das28 < 2.6) ~ crp", data).n_events == 5
