import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyrheum as rh
from tests.prediction.births import BIRTHS, R
from tests.r_answers import assert_agrees

PRINTED = {"(Intercept)": 0.06, "age": -0.05, "smoke": 0.69}
OLD = rh.published_model("low ~ age + smoke", PRINTED)


def test_printed_coefficients_behave_as_the_fit_that_they_came_from():
    data = BIRTHS.assign(low=np.where(BIRTHS.low, "yes", "no"))
    formula = "low ~ rcs(lwt, c(100, 120, 170)) + factor(race) + log(age) + I(ftv > 0)"
    fitted = rh.fit(formula, data)
    printed = fitted.tidy().set_index("term").estimate
    model = rh.published_model(formula, printed, levels={"race": [1, 2, 3], "low": ["no", "yes"]})
    assert model.predict(data).equals(fitted.predict(data))
    assert_allclose(*(x.evaluate(data, times=20).tidy().estimate for x in (model, fitted)))
    assert_allclose(model.effects(data=data).tidy().estimate, fitted.effects().tidy().estimate)
    assert model.headline() == "Published logistic regression for low"


@pytest.mark.parametrize(("i", "method"), list(enumerate(["intercept", "slope", "refit"])))
def test_updates_and_their_tests_equal_glm(i, method):
    new = OLD.update(BIRTHS, method)
    assert_agrees(new.predict_proba(BIRTHS), R["updates"]["fitted"][i], "glm")
    assert_agrees(new.updates.deviance, R["updates"]["deviance"], "glm")
    assert_agrees(new.updates.p_value, R["updates"]["p_value"], "glm")
    assert ("p_value" in new.tidy()) == (method == "refit")
    assert "keeps the model as it was" in new.notes()[-1]


def test_the_closed_test_finds_a_wrong_intercept():
    wrong = rh.published_model("low ~ age + smoke", PRINTED | {"(Intercept)": -2})
    assert "chooses 'intercept'" in wrong.update(BIRTHS, "slope").notes()[-1]


def test_repeated_patients_get_no_likelihood_tests():
    new = OLD.update(BIRTHS.assign(patient=BIRTHS.index // 2), "refit", groups="patient")
    assert "p_value" not in new.updates


@pytest.mark.parametrize(
    ("formula", "coefficients", "message"),
    [
        ("low ~ age + smoke", {"age": 1, "smoke": 1}, r"Lacking: '\(Intercept\)'"),
        ("low ~ age", PRINTED, "Not in it: 'smoke'"),
        ("low ~ age + smoke", PRINTED | {"age": "0.1"}, "'age' must be a number"),
        ("low ~ factor(race)", PRINTED, "levels of 'race'"),
        ("low ~ rcs(age, 3)", PRINTED, "Write its numbers out"),
        ("low ~ scale(age)", PRINTED, "Write its numbers out"),
    ],
)
def test_refusals(formula, coefficients, message):
    with pytest.raises(rh.DataError, match=message):
        rh.published_model(formula, coefficients)
