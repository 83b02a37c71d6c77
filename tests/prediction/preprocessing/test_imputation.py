import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.impute import KNNImputer
from sklearn.preprocessing import StandardScaler

import pyrheum as rh
from pyrheum.formula.columns import Column
from pyrheum.prediction.model_frame import IMPUTATIONS
from pyrheum.prediction.preprocessing import nearest_donors
from pyrheum.prediction.preprocessing.imputation import learn_imputer

NUMBERS = [Column(name) for name in "abcd"]


def correlated(n, seed=1):
    random = np.random.default_rng(seed)
    whole = (random.normal(size=(n, 1)) + 0.3 * random.normal(size=(n, 4))) * [1, 10, 100, 0.1]
    return whole, np.where(random.random((n, 4)) < 0.1, np.nan, whole)


def test_medians_and_neighbours_equal_numpy_and_scikit_learn():
    training, new = correlated(200)[1], correlated(50, seed=2)[1]
    medians = np.where(np.isnan(new), np.nanmedian(training, axis=0), new)
    assert learn_imputer("median", NUMBERS, training, ()).filled(new) == pytest.approx(medians)
    scale = StandardScaler().fit(training)
    peer = KNNImputer().fit(scale.transform(training)).transform(scale.transform(new))
    ours = learn_imputer("knn", NUMBERS, training, ()).filled(new)
    assert ours == pytest.approx(scale.inverse_transform(peer))


def test_chained_equations_near_the_conditional_mean():
    whole, _ = correlated(100, seed=2)
    new = np.column_stack([np.full(100, np.nan), whole[:, 1:]])
    # The shared factor's posterior mean, from three readings with a variance of 0.09.
    best = (whole[:, 1:] / [10, 100, 0.1]).sum(axis=1) / 3.09
    filled = learn_imputer("mice", NUMBERS, correlated(3000)[1], ()).filled(new)
    assert filled[:, 0] == pytest.approx(best, abs=0.08)


@given(st.sampled_from(IMPUTATIONS), st.integers(1, 1000), st.integers(2, 30))
def test_a_row_is_filled_alone_with_possible_values(method, seed, n):
    random = np.random.default_rng(seed)
    values = random.integers(3, size=(n + 9, 5)).astype(float)
    values[random.random(values.shape) < 0.3] = np.nan
    imputer = learn_imputer(method, [*NUMBERS, Column("site", tuple("xyz"))], values[:n], ())
    new, before = values[n:], values.copy()
    filled = imputer.filled(new)
    assert np.vstack([imputer.filled(row[None]) for row in new]) == pytest.approx(filled)
    assert (filled[:, :5] == new)[~np.isnan(new)].all()
    assert set(filled[:, 4]) <= {0, 1, 2}
    assert -1e-9 <= filled.min() <= filled.max() <= 2 + 1e-9
    assert np.array_equal(values, before, equal_nan=True)


def test_an_indicator_lets_a_model_learn_from_the_gap(cohort):
    cohort.loc[cohort.index[cohort.y][::2], "x2"] = cohort.loc[
        ~cohort.y & (cohort.x5 > 1), "x2"
    ] = np.nan
    cohort.loc[:9, "x3"] = np.nan
    everywhere = rh.fit("y ~ x1 + x2 + x3", cohort, missing="indicator").tidy().set_index("term")
    assert everywhere.index[-2:].tolist() == ["is.na(x2)", "is.na(x3)"]
    assert everywhere.conf_low["is.na(x2)"] > 0
    one = rh.fit("y ~ x1 + x2 + x3", cohort, missing="knn", indicate="x2")
    assert one.design()["is.na(x2)"].tolist() == cohort.x2.isna().tolist()
    assert one.predict_proba(cohort, missing="drop").isna().equals(cohort.isna().any(axis=1))


def test_a_column_that_is_always_missing_is_refused(cohort):
    with pytest.raises(rh.DataError, match="'x3' is missing in every row"):
        rh.fit("y ~ .", cohort.assign(x3=np.nan), missing="median")


def test_a_row_with_no_known_value_has_no_neighbours():
    training = np.arange(11.0)[:, None]
    imputer = learn_imputer("knn", [Column("crp")], training, ())
    assert imputer.filled(np.array([[np.nan]])).item() == 5  # The median, not the first rows' mean.


def by_every_distance(training, new):
    """The definition: the five nearest that have a value, with ties sharing the last place."""
    scale, filled = np.nanstd(training, axis=0), new.copy()
    for i, j in np.argwhere(np.isnan(new) & ~np.isnan(new).all(axis=1, keepdims=True)):
        able = training[~np.isnan(training[:, j])]
        squares = np.ma.masked_invalid(((able - new[i]) / scale) ** 2)
        distances, k = squares.mean(axis=1).filled(1e6), min(5, len(able))
        last = np.sort(distances)[k - 1]
        inside, tied = distances < last - 1e-9, np.abs(distances - last) <= 1e-9
        filled[i, j] = (able[inside, j].sum() + (k - inside.sum()) * able[tied, j].mean()) / k
    return filled


@pytest.mark.parametrize("digits", [0, 1, 12])
@pytest.mark.parametrize("share", [0.05, 0.5])
def test_the_search_finds_what_every_distance_would(digits, share, monkeypatch):
    random = np.random.default_rng(digits)
    values = random.normal(size=(1700, 4)).round(digits)
    values[random.random(values.shape) < share] = np.nan
    values[3:, 3] = np.where(digits == 1, np.nan, values[3:, 3])
    values[:3, 3] = 1, 2, 4  # Perhaps the only donors.
    training, new = values[:1500], values[1500:][~np.isnan(values[1500:]).all(axis=1)]
    filled = learn_imputer("knn", NUMBERS, training, ()).filled(new)
    np.testing.assert_allclose(filled, by_every_distance(training, new), atol=1e-12)
    monkeypatch.setattr(nearest_donors, "_CELLS_IN_A_TASK", 1)
    monkeypatch.setattr(nearest_donors, "_FEWEST_TASKS", 1)
    shuffled = learn_imputer("knn", NUMBERS, random.permutation(training), ())
    np.testing.assert_allclose(shuffled.filled(new[::-1])[::-1], filled, atol=1e-12)


def test_neighbours_that_single_precision_blurs():
    random = np.random.default_rng(1)
    values = np.column_stack([1e-3 * random.random(3000), random.normal(size=3000)])
    values[:2700, 0] = -3  # So the rest are close together, and three SDs from the mean.
    values[-100:, 1] = np.nan
    filled = learn_imputer("knn", NUMBERS[:2], values, ()).filled(values[-100:])
    np.testing.assert_allclose(filled, by_every_distance(values, values[-100:]), atol=1e-12)
