import numpy as np
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.multitest import multipletests

import pyrheum as rh
from benchmarks.class_prognosis_error import DESIGNS, error_rates, outcome_trial
from pyrheum.mixture.inference.contrasts import holm
from tests.mixture.inference.known_effects import certain_cohort


def test_with_certain_classes_an_adjusted_contrast_is_the_robust_regressions():
    classes, data = certain_cohort()
    ours = classes.outcomes(data, "response", adjust="~ age + sex").contrasts.iloc[0]
    plain = smf.ols("response ~ truth + age + sex", data).fit(cov_type="HC2")
    assert (ours["class"], ours["against"]) == (2, 1)
    assert ours["estimate"] == pytest.approx(plain.params["truth"], rel=0.005)
    assert ours["std_error"] == pytest.approx(plain.bse["truth"], rel=0.005)
    assert ours["conf_low"] == pytest.approx(plain.conf_int()[0]["truth"], rel=0.005)


def test_with_certain_classes_class_by_treatment_is_the_regressions_interaction():
    classes, data = certain_cohort()
    result = classes.outcomes(data, ["response", "state"], treatment="sex")
    plain = smf.ols("response ~ truth * sex", data).fit(cov_type="HC2")
    term, cells = "truth:sex[T.m]", data.groupby(["truth", "sex"])["response"].mean()
    np.testing.assert_allclose(result.tidy()["estimate"][:4], cells, atol=0.005)
    assert result.effects["estimate"][0] == pytest.approx(plain.params["sex[T.m]"], abs=0.005)
    assert result.contrasts["estimate"][0] == pytest.approx(plain.params[term], abs=0.005)
    assert result.tests["term"][1] == "class by sex"
    assert result.tests["p_value"][1] == pytest.approx(plain.pvalues[term], abs=0.04)
    assert len(result.plot().figure.axes) == 5  # Four panels, and their frame.


def test_a_confounder_is_adjusted_away_and_a_modified_effect_is_recovered():
    rates = error_rates(outcome_trial, DESIGNS["600, 400; 6 items"], 20)
    assert rates.filter(like="rejected").mean() < 0.13
    assert rates.filter(like="covered").mean() > 0.88
    assert abs(rates["by treatment bias"]) < 0.13  # Its simulation error is 0.05.


def test_holms_adjustment():
    p_values = np.random.default_rng(0).random(12) ** 3
    np.testing.assert_allclose(holm(p_values), multipletests(p_values, method="holm")[1])


def test_what_cannot_be_adjusted_is_refused():
    classes, data = certain_cohort()
    with pytest.raises(rh.DataError, match="need method='three_step'"):
        classes.outcomes(data, "response", adjust="age", method="one_step")
    with pytest.raises(rh.DataError, match="'twice' follows from what it is adjusted for"):
        classes.outcomes(data.assign(twice=2 * data["age"]), "twice", adjust="age")
