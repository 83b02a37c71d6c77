"""Weights, offsets, auxiliary columns and formulas without predictors."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyrheum as rh
from tests.prediction.births import BIRTHS, GAPS, PLAIN, R
from tests.r_answers import assert_agrees

OFFSET = "low ~ age + smoke + offset(-lwt / 100)"


def test_weights_and_an_offset_equal_glm():
    model, expected = rh.fit(OFFSET, BIRTHS, weights="w"), R["weighted"]
    assert_agrees(model.tidy()[["estimate", "std_error"]], expected["table"], "glm")
    assert_agrees(model.glance()[["null_deviance", "deviance"]], expected["deviances"], "glm")
    assert_agrees(model.predict_proba(BIRTHS), expected["fitted"], "glm")
    profile = model.tidy(interval="profile")[["conf_low", "conf_high"]]
    assert_agrees(profile, expected["profile"], "glm_profile")
    assert_allclose(model.to_statsmodels().params, model.tidy().estimate, atol=1e-6)


@pytest.mark.parametrize("model", [rh.Logistic(ridge=5), "firth", rh.Lasso(penalty=0.02)], ids=str)
def test_a_weight_counts_a_row_that_many_times(model):
    data = BIRTHS.assign(w=BIRTHS.w - 1)
    weighted = rh.fit(OFFSET, data, model, weights="w")
    copied = rh.fit(OFFSET, data.loc[data.index.repeat(data.w)], model, groups=False)
    assert_allclose(weighted.tidy().estimate, copied.tidy().estimate, atol=1e-6)
    assert "63 rows left out: its weight is 0." in weighted.notes()


def test_with_groups_the_errors_do_not_depend_on_the_scale_of_the_weights():
    data = BIRTHS.assign(patient=BIRTHS.index, large=1000 * BIRTHS.w)
    small, large = (rh.fit(PLAIN, data, weights=x, groups="patient").tidy() for x in ("w", "large"))
    assert_allclose(small.std_error, large.std_error, rtol=1e-3)


def test_an_offset_reaches_tuning_selection_and_the_test_rows():
    data = BIRTHS.assign(known=4.0 * BIRTHS.low - 2)
    found = rh.validate(
        "low ~ age + lwt + offset(known)",
        data,
        splits=rh.kfold(3),
        tune=rh.kfold(3),
        select=1,
        select_by="permutation",
        n_jobs=1,
    )
    assert found.tidy().query("metric == 'auc'").estimate.item() > 0.99


def test_no_predictors_gives_the_prevalence():
    model = rh.fit("low ~ 1", BIRTHS)
    assert_allclose(model.predict_proba(BIRTHS), 59 / 189)
    assert model.plots() == {}


def test_auxiliary_columns_fill_gaps_but_do_not_predict():
    data = GAPS.assign(earlier=BIRTHS.lwt + np.sin(BIRTHS.index))
    helped, alone = (
        rh.fit("low ~ lwt + smoke", data, missing="mice", auxiliary=x) for x in ("earlier", ())
    )
    assert helped.tidy().term.tolist() == ["(Intercept)", "lwt", "smoke"]
    errors = [(x.design().lwt - BIRTHS.lwt).abs().mean() for x in (helped, alone)]
    assert errors[0] < errors[1] / 3
    assert helped.tidy().fmi[1] < alone.tidy().fmi[1]
    assert_allclose(helped.predict_proba(BIRTHS), helped.predict_proba(data.assign(lwt=BIRTHS.lwt)))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        (PLAIN, {"weights": "negative"}, "'negative' is -1 in row"),
        (PLAIN, {"weights": "age"}, "'age' is in the formula"),
        (PLAIN, {"weights": BIRTHS.w}, "name of a column"),
        (PLAIN, {"weights": "w", "model": "lda"}, "'lda' cannot take weights"),
        (OFFSET, {"model": "forest"}, "cannot take an offset"),
        ("low ~ age + strata(smoke)", {}, "cannot take strata"),
        (PLAIN, {"auxiliary": "ftv"}, 'needs missing="mice"'),
        (PLAIN, {"auxiliary": "low", "missing": "mice"}, "'low' is in the formula"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(rh.DataError, match=message):
        rh.fit(formula, BIRTHS.assign(negative=-1), **options)


def test_a_summary_says_when_there_are_too_few_patients():
    many = pd.concat([BIRTHS] * 5, ignore_index=True)
    assert any("Too few" in note for note in rh.fit(PLAIN, BIRTHS).notes())
    assert not rh.fit("low ~ age", many, groups=False).notes()
