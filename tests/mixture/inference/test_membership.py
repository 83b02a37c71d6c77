from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import pyrheum as rh
from pyrheum.core.codebook import Codebook
from pyrheum.mixture.inference import misclassification
from pyrheum.mixture.inference.class_outcomes import outcomes
from pyrheum.mixture.inference.membership import Membership
from tests.mixture.cohorts import simulated
from tests.mixture.inference.known_effects import METHODS, cohort


@pytest.mark.parametrize("method", METHODS)
def test_with_doubtful_classes_the_bias_of_labels_is_removed(method):
    classes, data = cohort(20_000, 5)
    assert np.diff(classes.describe(data, "response")["mean"])[0] < 0.9
    means = classes.outcomes(data, "response", method=method).tidy()["estimate"]
    assert np.diff(means)[0] == pytest.approx(1, abs=0.05)
    slope = classes.covariates(data, "age", method=method).tidy()["estimate"][1]
    assert slope == pytest.approx(0.05, abs=0.004)


def test_weights_equal_repeated_rows():
    items, truth = simulated(200, 2)
    data = pd.DataFrame({"x": np.random.default_rng(5).normal(truth), "n": truth % 2 + 1})
    rows = data.index.repeat(data["n"])
    weighted, repeated = rh.lca(items, 2, weights=data["n"]), rh.lca(items.loc[rows], 2)
    for ask in (rh.LatentClasses.covariates, rh.LatentClasses.outcomes):
        expected = ask(repeated, data.loc[rows], "x").tidy()
        pd.testing.assert_frame_equal(ask(weighted, data, "x").tidy(), expected)


def test_three_step_errors_count_the_uncertainty_of_the_classes(monkeypatch):
    """The yardstick is the jackknife of all three steps, on a table of few distinct rows."""
    rng = np.random.default_rng(0)
    truth = rng.random(3000) < 0.42
    # No pattern is near an even posterior, where leaving a patient out would change its label.
    chances = np.where(truth[:, None], [0.8, 0.8, 0.8, 0.9], [0.2, 0.2, 0.2, 0.1])
    rows = pd.DataFrame(1 * (rng.random((3000, 4)) < chances), columns=[*"abcx"])
    cells = rows.value_counts().reset_index()

    def fitted(counts):
        classes = rh.lca(cells[[*"abc"]], 2, weights=counts, starts=3)
        return pd.concat(
            [classes.outcomes(cells, "x").tidy(), classes.covariates(cells, "x").tidy()]
        )

    counts = cells["count"].to_numpy()
    with monkeypatch.context() as patch:  # Enough resamples to leave no noise in the errors.
        patch.setattr(misclassification, "_FEWEST_RESAMPLES", 1000)
        patch.setattr(misclassification, "_MOST_RESAMPLES", 1000)
        whole = fitted(counts)
    without = np.array([fitted(counts - one)["estimate"] for one in np.eye(len(cells))])
    jackknife = np.sqrt(counts @ (without - np.average(without, 0, counts)) ** 2)
    ratios = whole["std_error"].to_numpy() / jackknife
    np.testing.assert_allclose(ratios[[0, 1, 3]], 1, atol=0.05)
    assert ratios[2] > 1  # The intercept counts part of the shares' error twice.


def test_huge_weights_are_refused_before_they_are_repeated():
    classes = rh.lca(simulated(200, 2)[0], 2, weights=np.full(200, 4e7))
    with pytest.raises(rh.DataError, match="8,000,000,000 patients are too many"):
        classes.outcomes(pd.DataFrame({"x": range(200)}), "x")


def test_a_class_with_no_label_cannot_be_corrected_for():
    twins = pd.DataFrame({f"q{j}": [0, 1] * 20 for j in range(8)})
    with pytest.warns(rh.PyrheumWarning, match="nobody's likeliest"):
        classes = rh.lca(twins, 3)
    with pytest.raises(rh.FitError, match="Class 3 is nobody's likeliest class"):
        classes.outcomes(pd.DataFrame({"x": range(40)}), "x")


def test_the_order_of_the_rows_changes_nothing():
    items, truth = simulated(300, 3)
    data = pd.DataFrame({"x": np.random.default_rng(5).normal(truth / 8)})
    first, second = (rh.lca(rows, 3) for rows in [items, items.sample(frac=1, random_state=0)])
    for ask in (rh.LatentClasses.covariates, rh.LatentClasses.outcomes):
        tables = (ask(classes, data, "x").tables().values() for classes in [first, second])
        for one, other in zip(*tables, strict=True):
            pd.testing.assert_frame_equal(one, other, atol=1e-4)


def test_three_steps_need_only_the_mixture_interface_and_one_step_says_that_it_needs_more():
    classes, data = cohort(300, 8)
    public = ["roster", "weights", "posteriors", "optimiser", "simulated"]
    mixture = SimpleNamespace(**{name: getattr(classes.mixture, name) for name in public})
    other = Membership(
        mixture, classes.parameters, classes.classes, classes._membership.seed, codebook=Codebook()
    )
    expected = classes.outcomes(data, "response").tidy()
    pd.testing.assert_frame_equal(
        outcomes(other, data, "response", "three_step", 0.95).tidy(), expected
    )
    with pytest.raises(rh.DataError, match="method='one_step' is for the independent model"):
        outcomes(other, data, "response", "one_step", 0.95)


def test_a_patient_with_no_row_lacks_the_outcome_unless_most_have_none():
    items, truth = simulated(200, 2)
    classes = rh.lca(items.rename_axis("patient"), 2)
    data = pd.DataFrame({"x": truth + np.arange(200) % 3}).rename_axis("patient")
    absent, blank = (
        classes.outcomes(data[30:], "x"),
        classes.outcomes(data[30:].reindex(data.index), "x"),
    )
    pd.testing.assert_frame_equal(absent.tidy(), blank.tidy())
    assert absent.left_out.index.tolist() == [*range(30)]
    with pytest.raises(rh.DataError, match="no row for the patients"):
        classes.outcomes(data[130:], "x")
