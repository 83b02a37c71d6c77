import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, cohen_kappa_score

import pyrheum as rh
from tests.mixture.cohorts import simulated

ITEMS, _ = simulated(800, 2, [2] * 6)


def test_agreement_is_that_of_the_two_fits_labels():
    again = rh.lca(ITEMS, 2).replicate(simulated(150, 2, [2] * 6, seed=4)[0])
    labels = again.labels, again.refitted.labels
    assert again.adjusted_rand == pytest.approx(adjusted_rand_score(*labels))
    assert again.tidy()["kappa"][0] == pytest.approx(cohen_kappa_score(*labels))
    np.testing.assert_array_equal(again.crossed, pd.crosstab(*labels))
    assert again.profiles["second"][0] == pytest.approx(again.refitted.profiles.loc[("q0", 1), 1])
    assert again.plot("agreement").texts[0].get_text() == str(again.crossed.iloc[0, 0])
    assert len(again.plot().figure.axes[1].lines[1].get_xdata()) == 6


@pytest.mark.parametrize("saved", [False, True])
def test_outcomes_are_unbiased_in_a_cohort_with_other_shares(saved, tmp_path):
    rng, classes = np.random.default_rng(0), rh.lca(simulated(8000, 2, [2] * 6)[0], 2, starts=3)
    if saved:
        rh.save(classes, tmp_path / "model.json")
        classes = rh.load(tmp_path / "model.json")
    truth = 1 * (rng.random(8000) < 0.8)
    again = classes.replicate(simulated(8000, 2, [2] * 6, seed=1, classes=truth)[0], starts=3)
    data = pd.DataFrame({"y": rng.normal(truth, 0.5)})
    assert np.diff(again.describe(data)["mean"])[0] < 0.9
    result = again.outcomes(data, "y")
    np.testing.assert_allclose(result.tidy()["estimate"], [0, 1], atol=0.05)
    assert ("taken as exact" in repr(result)) == saved
    with pytest.raises(rh.DataError, match="ask it of the refitted ones"):
        again.covariates(data, "y", method="one_step")


def test_classes_of_noise_are_not_found_again():
    noise = pd.DataFrame(np.random.default_rng(0).integers(2, size=(300, 20)))
    halves = rh.lca(noise, 2, starts=1).replicate(times=3, starts=3)
    assert halves.answer().conclusion == "None of the 2 classes is found again in disjoint halves."
    assert halves.glance()["n"][0] == 150
    assert abs(halves.adjusted_rand) < 0.2


def test_one_class_has_nothing_to_replicate():
    with pytest.raises(rh.DataError, match="only one class"):
        rh.lca(ITEMS, 1).replicate()


def test_patients_of_the_first_fit_are_no_second_cohort():
    items = simulated(600)[0]
    classes = rh.lca(items[:400], 3, starts=5)
    (caution,) = classes.replicate(items[300:], starts=5).answer().cautions
    assert caution.startswith("100 of these patients were in the first fit")
    numbered_alike = items[400:].reset_index(drop=True)
    assert not classes.replicate(numbered_alike, starts=5).answer().cautions
