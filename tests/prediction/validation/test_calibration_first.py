"""Calibration beside the AUC, and the measures in each subgroup or trial."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn.metrics import log_loss, roc_auc_score

import pyrheum as rh
from pyrheum.stats.measured import Measured
from pyrheum.stats.meta_analysis import random_effects


def cohort(n, seed=1, slopes=(1, 1, 1, 1)):
    """Simulated: crp's effect in each region is one of ``slopes``."""
    random, region = np.random.default_rng(seed), np.arange(n) % len(slopes)
    crp = random.normal(size=n)
    flare = 1.5 * np.take(slopes, region) * crp + random.logistic(size=n) > 0.5
    return pd.DataFrame({"crp": crp, "region": region, "flare": flare})


def by_hand(y, risk):
    y, x = y.to_numpy(float), logit(risk.to_numpy())
    return {
        "slope": sm.Logit(y, sm.add_constant(x)).fit(disp=0).params[1],
        "intercept": sm.Logit(y, np.ones(len(y)), offset=x).fit(disp=0).params[0],
        "observed_to_expected": y.sum() / risk.sum(),
        "scaled_brier": 1 - np.mean((y - risk) ** 2) / y.var(),
        "log_loss": log_loss(y, risk),
    }


def test_each_repeats_predictions_are_pooled():
    result = rh.validate("flare ~ crp", cohort(135), splits=rh.kfold(5, repeats=3))
    rows, table = result.predictions, result.tidy().set_index("metric")
    repeats = pd.DataFrame(
        by_hand(own.observed, own.probability) for _, own in rows.groupby((rows.split - 1) // 5)
    )
    np.testing.assert_allclose(table.estimate[repeats.columns], repeats.mean(), atol=1e-6)
    np.testing.assert_allclose(table.sd[repeats.columns], repeats.std(), atol=1e-6)


@pytest.mark.parametrize("splits", [rh.kfold(5, repeats=10), rh.holdout(times=30)], ids=str)
def test_repeats_do_not_narrow_the_interval(splits):
    once, often = (
        rh.validate("flare ~ crp", cohort(200), splits=each).tidy().set_index("metric").std_error
        for each in (rh.kfold(5), splits)
    )
    assert 0.85 < often["slope"] / once["slope"] < 1.3


def test_a_right_models_slope_is_near_one_in_small_folds():
    tables = (
        rh.validate("flare ~ crp", cohort(135, s), splits=rh.kfold(5)).tidy() for s in range(20)
    )
    assert 0.8 < np.mean([each.set_index("metric").estimate["slope"] for each in tables]) < 1.05


def test_an_evaluation_has_calibration_and_a_decision_curve():
    model, external = rh.fit("flare ~ crp", cohort(200)), cohort(300, 2)
    result, risk = model.evaluate(external, times=20), model.predict_proba(external)
    expected = by_hand(external.flare, risk)
    np.testing.assert_allclose(
        result.glance()[list(expected)], [list(expected.values())], atol=1e-6
    )
    treated = external.flare[risk >= 0.2]
    benefit = result.decision_curve(thresholds=[0.2]).tidy().net_benefit[0]
    assert benefit == pytest.approx((treated.sum() - (~treated).sum() / 4) / 300)


def test_weights_count_patients_in_an_evaluation():
    model, external = rh.fit("flare ~ crp", cohort(200)), cohort(90, 2).assign(n=[1, 2, 3] * 30)
    copied = model.evaluate(external.loc[external.index.repeat(external.n)], groups=False, times=20)
    weighted = model.evaluate(external, weights="n").glance().drop(columns=["n", "n_events"])
    np.testing.assert_allclose(weighted, copied.glance()[weighted.columns], atol=1e-8)


def test_each_subgroup_is_measured_as_if_alone():
    model, external = rh.fit("flare ~ crp", cohort(200)), cohort(400, 2)
    external["region"] = external.region.replace({3: np.nan})
    table = model.evaluate(external, by="region").tidy().set_index(["group", "metric"])
    alone = model.evaluate(external[external.region == 1], times=20).tidy().set_index("metric")
    pd.testing.assert_series_equal(
        table.loc[1, "slope"][alone.columns],
        alone.loc["slope"],
        check_names=False,
        check_dtype=False,
    )
    assert table.n["(missing)", "auc"] == 100
    with pytest.raises(rh.DataError, match="is the outcome"):
        model.evaluate(external, by="flare")
    with pytest.raises(rh.DataError, match="Make bands"):
        model.evaluate(external, by="crp")


def test_leaving_out_regions_shows_what_the_pooled_slope_hides():
    data = cohort(4000, slopes=(0.6, 0.9, 1.1, 1.5))
    result = rh.validate("flare ~ crp", data, splits=rh.leave_out("region"))
    assert abs(result.tidy().set_index("metric").estimate["slope"] - 1) < 0.1
    assert "calibration slope differs by region" in " ".join(result.notes())
    regions = result.by_group()
    table = regions.tidy().query("metric == 'auc'")
    areas = [
        roc_auc_score(own.observed, own.probability)
        for _, own in result.predictions.groupby("split")
    ]
    np.testing.assert_allclose(table.estimate, areas)
    expected = random_effects(
        [Measured(*row, "logit") for row in table[["estimate", "std_error"]].values]
    )
    assert regions.random_effects().iloc[0, 1:].tolist() == pytest.approx(list(expected))
    labels = [text.get_text() for text in result.plot("forest", metric="slope").get_yticklabels()]
    assert labels == ["0", "1", "2", "3", "Mean", "A new group"]


def test_regions_that_are_alike_are_seldom_said_to_differ():
    results = (
        rh.validate("flare ~ crp", cohort(400, s), splits=rh.leave_out("region")) for s in range(40)
    )
    assert sum(bool(each.by_group().differences()) for each in results) <= 6


def test_groups_come_from_a_predictor_or_any_column():
    data = cohort(200).set_axis(range(200, 0, -1))
    result = rh.validate("flare ~ crp + factor(region)", data, splits=rh.kfold(4, repeats=2))
    named = result.by_group("region").tidy()
    pd.testing.assert_frame_equal(result.by_group(data.region.sort_index()).tidy(), named)
    with pytest.raises(rh.DataError, match="index of the validated table"):
        result.by_group(data.region[:50])
    with pytest.raises(rh.DataError, match="Name the groups"):
        result.by_group()


def test_a_tiny_group_has_no_interval_and_no_weight():
    data = cohort(302).assign(region=[0, 1, 2] * 100 + [3, 3], change=lambda t: t.crp + t.flare)
    model = rh.fit("change ~ crp", data)
    regions = model.evaluate(data, by="region")
    assert regions.tidy().query("group == 3").conf_low.isna().all()
    assert set(regions.random_effects().k) == {3}


def test_small_folds_do_not_shrink_the_rmse():
    data = cohort(40).assign(change=lambda t: t.crp + t.flare)
    result = rh.validate("change ~ crp", data, splits=rh.kfold(40), n_jobs=1)
    errors = result.predictions.eval("observed - predicted")
    assert result.glance().rmse[0] == result.tidy().estimate[0]
    assert result.glance().rmse[0] == pytest.approx(np.sqrt(np.mean(errors**2)))
