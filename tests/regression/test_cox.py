import numpy as np
import pytest

from pyrheum.core.errors import FitError
from pyrheum.regression.baseline_hazard import (
    absolute_risks,
    baseline_hazard,
    cumulative_hazard,
)
from pyrheum.regression.cox_fit import cox_regression
from pyrheum.regression.event_times import EventTimes
from pyrheum.regression.proportional_hazards import check_proportional_hazards
from tests.r_answers import assert_agrees


@pytest.fixture(params=range(7))
def case(request, r, d):
    theirs = r["cox"][request.param]
    entry, strata = d.entry if theirs["late"] else None, d.site if theirs["stratified"] else None
    options = {"ties": theirs["ties"]} | d.options["weighted" if theirs["weighted"] else "plain"]
    y = EventTimes(d.time.astype(float), d.event, entry, strata)
    return theirs, y, options, cox_regression(d.full, y, **options)


def test_equals_coxph(d, case):
    theirs, y, options, fit = case
    assert fit.sound
    assert_agrees(fit.coefficients, theirs["coefficients"], "cox")
    assert_agrees(fit.covariance, theirs["covariance"], "cox")
    assert_agrees([fit.null_log_lik, fit.log_lik], theirs["log_liks"], "cox")
    robust = cox_regression(d.full, y, clusters=d.patient, **options)
    assert_agrees(robust.covariance, theirs["robust"], "cox")


def test_curves_equal_survfits(r, d, case):
    theirs, y, options, fit = case
    predictor = d.full @ fit.coefficients + options.get("offset", 0)
    baseline = baseline_hazard(y, predictor, weights=options.get("weights"), ties=options["ties"])
    at, strata = np.array(r["at"]), y[:4].strata
    survival = np.exp(-cumulative_hazard(baseline, predictor[:4], at, strata))
    assert_agrees(survival, theirs["survival"], "cox")


def test_check_equals_cox_zph(d, case):
    theirs, y, options, fit = case
    check = check_proportional_hazards(d.full, y, fit, terms=[[0, 1], [2], [3]], **options)
    tests = np.column_stack([check.tests.statistic, check.tests.df, check.tests.p_value])
    assert_agrees(tests, theirs["zph"], "cox")
    if theirs["effects"]:
        order = np.lexsort([check.effects[:, 0], check.times])
        assert_agrees(check.effects[order[:8]], theirs["effects"], "cox")


def test_copies_of_patients_add_nothing_to_a_clustered_check(d):
    def statistics(rows):
        x, y = d.full[rows], d.times[rows]
        fit = cox_regression(x, y, ties="breslow")
        return check_proportional_hazards(x, y, fit, clusters=rows, ties="breslow").tests.statistic

    np.testing.assert_allclose(statistics(np.tile(np.arange(120), 3)), statistics(np.arange(120)))


def test_competing_risks_equal_survfits(r, d):
    baselines, predictors, at = [], [], np.array(r["at"])
    for cause in (1, 2):
        y = EventTimes(d.times.time, d.cause == cause)
        coefficients = cox_regression(d.full, y, ties="breslow").coefficients
        baselines.append(baseline_hazard(y, d.full @ coefficients, ties="breslow"))
        predictors.append(d.full[:4] @ coefficients)
    risks = absolute_risks(baselines, predictors, at)
    assert_agrees(risks, r["competing"], "cox")
    hazard = sum(cumulative_hazard(*pair, at) for pair in zip(baselines, predictors, strict=True))
    np.testing.assert_allclose(risks.sum(axis=0) + np.exp(-hazard), 1)


def test_one_cause_in_strata_is_one_less_survival(d):
    y, at = EventTimes(d.times.time, d.event, strata=d.site), np.array([0.0, 3, 500])
    coefficients = cox_regression(d.full, y).coefficients
    baseline, predictor = baseline_hazard(y, d.full @ coefficients), d.full @ coefficients
    expected = -np.expm1(-cumulative_hazard(baseline, predictor, at, d.site))
    np.testing.assert_allclose(absolute_risks([baseline], [predictor], at, d.site)[0], expected)


def test_splitting_follow_up_changes_nothing_and_a_period_is_aliased():
    random = np.random.default_rng(1)
    x = random.normal(size=(3000, 8))
    time, event = random.exponential(np.exp(x[:, 0])), random.random(3000) < 0.7
    later = time > 1
    split = EventTimes(
        np.append(time.clip(max=1), time[later]),
        np.append(event & ~later, event[later]),
        np.repeat([0.0, 1.0], [3000, later.sum()]),
    )
    fit = cox_regression(np.column_stack([np.vstack([x, x[later]]), split.entry]), split)
    whole = cox_regression(x, EventTimes(time, event))
    assert np.flatnonzero(fit.aliased).tolist() == [8]
    np.testing.assert_allclose(fit.coefficients[:8], whole.coefficients, atol=1e-8)
    np.testing.assert_allclose(fit.covariance[:8, :8], whole.covariance, atol=1e-10)


def test_what_cannot_be_estimated_is_reported(d):
    x = np.column_stack([d.x, d.site * 0.1, ~d.event & (d.age > 55)])
    fit = cox_regression(x, EventTimes(d.times.time, d.event, strata=d.site))
    assert np.flatnonzero(fit.aliased).tolist() == [3, 5]
    assert np.flatnonzero(fit.runaway).tolist() == [6]
    with pytest.raises(FitError, match="No patient has the event"):
        cox_regression(x, d.times, weights=1.0 - d.event)
    with pytest.raises(FitError, match="no later than its row's entry"):
        cox_regression(x, EventTimes(d.times.time, d.event, d.times.time))


def test_no_columns_give_nelson_and_aalens_hazard():
    x, y = np.empty((4, 0)), EventTimes(np.array([0.3, 0.1 + 0.2, 2, 3]), np.arange(4) != 2)
    fit = cox_regression(x, y, ties="breslow")
    assert fit.log_lik == pytest.approx(-np.log(16))
    np.testing.assert_allclose(
        baseline_hazard(y, np.zeros(len(y)), ties="breslow").hazard, [0.5, 1.5]
    )
