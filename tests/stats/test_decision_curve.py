import pickle

import numpy as np
import pytest

import pyrheum as rh


def test_a_worked_figure():
    # At a threshold of 10%, nine false positives cancel one true positive.
    counts = [65, 225, 22, 590]
    observed, risk = np.repeat([1, 0, 1, 0], counts), np.repeat([0.1, 0.1, 0.05, 0.05], counts)
    row = rh.decision_curve(observed, risk, thresholds=[0.1]).tidy().iloc[0]
    assert row["net_benefit"] == pytest.approx(65 / 902 - 225 / 902 / 9)
    assert row["treat_all"] == pytest.approx(87 / 902 - 815 / 902 / 9)


def test_each_model_follows_the_definition(pima):
    result = pickle.loads(
        pickle.dumps(rh.decision_curve(pima["event"], pima[["logistic", "votes"]]))
    )
    assert len(result.tidy()) == 2 * 83  # Ten times the odds of 109 to 223 is a risk of 0.83.
    for row in result.tidy().itertuples():
        gain = np.where(pima["event"], 1, -row.threshold / (1 - row.threshold))
        treated = pima[row.model].to_numpy() >= row.threshold
        assert [row.net_benefit, row.treat_all] == pytest.approx(
            [(gain * treated).mean(), gain.mean()]
        )
    assert "votes" in repr(result)


def test_a_stated_prevalence_undoes_case_control_sampling(pima):
    enriched = pima.loc[pima.index.repeat(1 + 2 * pima["event"])]
    stated = rh.decision_curve(
        enriched["event"], enriched["votes"], prevalence=pima["event"].mean()
    )
    cohort = rh.decision_curve(pima["event"], pima["votes"])
    np.testing.assert_allclose(stated.tidy()["net_benefit"], cohort.tidy()["net_benefit"])


@pytest.mark.parametrize(
    ("thresholds", "message"),
    [([0.5, 1], "below 1"), ([10, 20], "rising numbers from 0 to 1"), ([], "rising numbers")],
)
def test_bad_thresholds_are_named(thresholds, message):
    with pytest.raises(rh.DataError, match=message):
        rh.decision_curve([0, 1], [0.2, 0.7], thresholds=thresholds)
