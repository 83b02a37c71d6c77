import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyrheum as rh
from tests.estimator_checks import parametrize_with_checks
from tests.r_answers import assert_agrees, r_answers

R = r_answers("lda")


def assert_equals_r(lda, x, r):
    signs = np.sign((lda.scaling_ * np.array(r["scaling"])).sum(axis=0))
    assert lda.feature_names_in_.tolist() == r["term"]
    assert_agrees(lda.prior_, r["prior"], "lda")
    assert_agrees(lda.means_, r["means"], "lda")
    assert_agrees(lda.svd_, r["svd"], "lda")
    assert_agrees(lda.scaling_ * signs, r["scaling"], "lda")
    assert_agrees(lda.transform(x) * signs, r["scores"], "lda")
    assert_agrees(lda.predict_proba(x), r["posterior"], "lda")


@pytest.mark.parametrize("event", ["No", "Yes"])
@pytest.mark.parametrize(
    ("name", "formula", "prior"),
    [("plain", "type ~ . - total", None), ("prior", "type ~ log(glu) * bmi", [0.3, 0.7])],
)
def test_a_formula_fit_equals_r_whichever_is_the_event(name, formula, prior, event, pima):
    model = rh.fit(formula, pima, rh.LDA(prior=prior), event=event)
    assert_equals_r(model.estimator, model.design(pima[:20]), R[name])
    posterior = np.array(R[name]["posterior"])[:, int(event == "Yes")]
    assert_agrees(model.predict_proba(pima[:20]), posterior, "lda")
    assert_agrees(model.tidy().estimate.abs(), np.abs(R[name]["scaling"]), "lda")


@pytest.mark.parametrize(("name", "prior"), [("three", None), ("three_prior", (0.5, 0.25, 0.25))])
def test_three_classes_equal_r(name, prior):
    x = pd.DataFrame(R["flowers"])
    species = x.pop("Species")
    assert_equals_r(rh.LDA(prior=prior).fit(x, species), x, R[name])


def test_collinear_predictors_equal_r_and_warn(pima):
    with pytest.warns(rh.PyrheumWarning, match="4 predictors are collinear.* 3 dimensions"):
        model = rh.fit("type ~ glu + bp + total + bmi", pima, "lda")
    assert_equals_r(model.estimator, model.design()[:20], R["collinear"])
    with pytest.warns(rh.PyrheumWarning, match="collinear"):
        model = rh.fit("y ~ .", pd.DataFrame(R["wide"]), "lda")
    assert_equals_r(model.estimator, model.design(), R["more_columns"])


def test_a_constant_has_no_effect_and_a_copy_of_the_outcome_is_refused(pima):
    with pytest.warns(rh.PyrheumWarning, match="'same' is constant"):
        model = rh.fit("type ~ . - total", pima.assign(same=0.1), "lda")
    assert_agrees(
        model.estimator.predict_proba(model.design()[:20]), R["plain"]["posterior"], "lda"
    )
    with pytest.raises(rh.FitError, match="'copyTRUE' is constant within each class"):
        rh.fit("type ~ glu + copy", pima.assign(copy=pima.type == "Yes"), "lda")


@given(st.integers(0, 1000), st.integers(2, 4), st.integers(-9, 9))
def test_scores_have_unit_pooled_variance_in_any_units(seed, g, power):
    y = np.arange(40) % g
    x = (np.random.default_rng(seed).normal(size=(40, 4)) + y[:, None]) * 10.0**power
    scores = pd.DataFrame(rh.LDA().fit(x, y).transform(x))
    within = (scores - scores.groupby(y).transform("mean")).to_numpy()
    assert within.T @ within / (40 - g) == pytest.approx(np.eye(g - 1), abs=1e-9)


@pytest.mark.parametrize("prior", [[1.0], [0.5, 0.6], [0.0, 1.0], "equal", {"No": 0.5}])
def test_a_bad_prior_is_refused(prior, pima):
    with pytest.raises(rh.DataError, match="each of the classes 'No', 'Yes', summing to 1"):
        rh.fit("type ~ glu", pima, rh.LDA(prior=prior))


@pytest.mark.filterwarnings("ignore::pyrheum.PyrheumWarning")
@parametrize_with_checks([rh.LDA()])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)
