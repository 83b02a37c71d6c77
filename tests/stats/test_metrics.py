import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyrheum as rh
from pyrheum.stats.bootstrap import bootstrap_metrics
from pyrheum.stats.metrics import auc, best_cutoff, metrics
from tests.r_answers import assert_agrees, r_answers

risks = st.lists(st.integers(0, 8).map(lambda votes: votes / 8), min_size=1, max_size=10)


def test_all_metrics_are_as_in_r(pima):
    fold = pima["event"].to_numpy(), pima["votes"].to_numpy(), 0.375
    together = metrics(*fold)
    assert_agrees(list(together.values()), r_answers("calibration")["metrics"], "roc")


@given(risks, risks, st.sampled_from(["youden", "topleft"]))
def test_the_area_and_cutoff_are_the_curves(controls, cases, rule):
    events = np.repeat([False, True], [len(controls), len(cases)])
    scores = np.array(controls + cases)
    curve, cutoff = rh.roc(events, scores), best_cutoff(events, scores, rule)
    assert auc(events, scores) == curve.auc
    assert np.isfinite(cutoff)
    assert np.array_equal(scores >= cutoff, scores >= curve.cutoff(rule)["threshold"][0])


def test_the_auc_comes_from_risks_and_not_from_labels():
    found = metrics(np.array([False, False, True, True]), np.array([0.1, 0.2, 0.3, 0.9]))
    assert (found["auc"], found["sensitivity"], found["specificity"]) == (1, 0.5, 1)


def test_a_fold_with_one_outcome_has_no_auc():
    fold = np.array([False, False]), np.array([0.2, 0.6])
    undefined = [name for name, value in metrics(*fold).items() if np.isnan(value)]
    assert undefined == ["auc", "sensitivity", "mcc"]
    assert np.isnan(best_cutoff(*fold))


@pytest.mark.parametrize(("risk", "cutoff"), [(0.3, 0.1 + 0.2), (1 - 0.9, 0.1), (0.3, 0.3)])
def test_a_risk_equal_to_a_threshold_reaches_it_everywhere(risk, cutoff):
    events, risks = np.array([True, True, False, False]), np.array([risk, risk, risk, 0.05])
    assert metrics(events, risks, cutoff)["sensitivity"] == 1
    assert rh.confusion(events, risks, cutoff=cutoff).tp == 2
    assert rh.confusion(events, -risks, cutoff=-cutoff).tp == 2
    assert rh.decision_curve(events, risks, thresholds=[cutoff]).tidy().tp[0] == 2
    limits = bootstrap_metrics(events, risks, cutoff, times=20).set_index("metric")
    assert limits.conf_low["sensitivity"] == 1
    assert rh.calibration(events, [cutoff] * 4, bins=[0, risk, 1]).bins.n.tolist() == [4, 0]
    assert rh.confusion(events, risks - 1e-12, cutoff=cutoff).tp == 0
