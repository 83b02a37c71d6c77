import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyrheum as rh
from pyrheum.mixture.search.co_membership import Agreement
from tests.mixture.cohorts import simulated
from tests.r_answers import r_answers

ITEMS, _ = simulated(200)


@pytest.fixture(scope="module")
def stable():
    return rh.consensus(ITEMS.rename_axis("patient"), [2, 3, 4], times=30)


def plain_matrix(labels):
    drawn = (labels[:, :, None] > 0) & (labels[:, None, :] > 0)
    with np.errstate(invalid="ignore"):
        return (drawn & (labels[:, :, None] == labels[:, None, :])).sum(0) / drawn.sum(0)


def test_subsamples_are_rs_and_serve_every_k():
    stable = rh.consensus(ITEMS[:60], [1, 2], times=3, seed=7)
    for k in (1, 2):
        rows = [np.flatnonzero(drawn) + 1 for drawn in stable.assignments(k).notna().T.to_numpy()]
        np.testing.assert_array_equal(rows, r_answers("mixture")["subsamples"])


def test_each_fit_is_that_of_its_subsample_and_the_lowest_mean_bic_wins(stable):
    alone = rh.lca(ITEMS[stable.assignments()[5].notna()], 3)
    bic = stable.fits.set_index(["subsample", "k"])["bic"]
    assert bic[5, 3] == pytest.approx(alone.glance()["bic"][0], abs=0.01)
    np.testing.assert_allclose(stable.selection["mean_bic"], bic.groupby("k").mean())
    assert stable.k == 3
    assert stable.classes.labels.tolist() == rh.lca(ITEMS, 3).labels.tolist()


@pytest.mark.filterwarnings("ignore::pyrheum.PyrheumWarning")
def test_the_matrix_pac_and_stability_follow_montis_definitions(stable):
    expected = plain_matrix(stable.assignments(4).fillna(0).to_numpy(int).T)
    np.testing.assert_array_equal(stable.matrix(4), expected)
    pairs = expected[np.triu_indices(200, 1)]
    assert stable.selection["pac"][2] == pytest.approx(np.mean((pairs > 0.1) & (pairs < 0.9)))
    members = (stable.classes_at(4).labels == 2).to_numpy()
    within = (expected[members][:, members].sum(axis=1) - 1) / (members.sum() - 1)
    np.testing.assert_allclose(stable.patient_stability(4)["stability"][members], within)
    assert stable.class_stability(4)["stability"][1] == pytest.approx(within.mean())


@given(st.integers(0, 1000), st.integers(1, 50), st.integers(1, 140))
def test_agreement_in_bits_equals_counting(seed, k, times):
    labels = np.random.default_rng(seed).integers(k + 1, size=(times, 13), dtype=np.int8)
    labels[0, 0] = 1
    everyone = np.arange(13)
    np.testing.assert_array_equal(
        Agreement(labels).between(everyone, everyone), plain_matrix(labels)
    )


def test_sampled_pac_is_close_and_holds_no_matrix():
    # Two kinds of patient, together in half the subsamples: half of all pairs are ambiguous.
    labels = np.ones((20, 20_000), dtype=np.int8)
    labels[:10, :10_000] = 2
    Agreement(labels[:, :9]).ambiguous_share(1)
    tracemalloc.start()
    pac = Agreement(labels).ambiguous_share(1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert pac == pytest.approx(0.5, abs=0.005)
    assert peak < 20e6


def test_a_rare_level_counts_in_subsamples_that_lack_it():
    rare = ITEMS.copy()
    rare.loc[0, "q0"] = 5
    fits = rh.consensus(rare, 2, times=20).fits
    np.testing.assert_allclose((fits["bic"] + 2 * fits["log_lik"]) / np.log(160), 1 + 2 * 18)


def test_cores_change_nothing(stable):
    for n_jobs in (1, 2):
        again = rh.consensus(ITEMS, [2, 3, 4], times=30, n_jobs=n_jobs)
        pd.testing.assert_frame_equal(again.fits, stable.fits, check_exact=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fraction": 80}, "fraction must be a number between 0 and 1"),
        ({"fraction": 0.001}, "fewer than two"),
        ({"fraction": 0.02}, "Cannot fit 10 classes to 4 patients"),
        ({"times": 1}, "times must be a whole number, 2 or more"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(rh.DataError, match=message):
        rh.consensus(ITEMS, **options)


def test_jobs_too_large_are_refused_with_their_size():
    items, _ = simulated(20_001)
    with pytest.raises(rh.DataError, match=r"would need 18\.0 GB"):
        rh.consensus(items, times=100_000)
    with pytest.raises(rh.DataError, match=r"would need 3\.2 GB"):
        rh.consensus(items, 1, times=2).matrix()


def test_subsample_fits_find_a_class_of_two_percent():
    random = np.random.default_rng(3)
    shares = np.array([0.6, 0.3, 0.08, 0.02])
    chances = 0.7 * random.beta(1, 2, (4, 200)) + 0.3 * random.beta(1, 2, 200)
    truth = random.choice(4, 3000, p=shares)
    items = pd.DataFrame(random.random((3000, 200)) < chances[truth]).add_prefix("item")
    for _, labels in rh.consensus(items, 4, times=10).assignments().items():
        drawn = labels.notna().to_numpy()
        counts = pd.crosstab(truth[drawn], labels[drawn].to_numpy())
        assert counts.idxmax(axis=1).nunique() == 4


def test_stock_stepmix_fits_the_same_subsamples():
    rare = ITEMS.copy()
    rare.loc[0, "q0"] = 2
    ours, theirs = (rh.consensus(rare, 3, times=3, engine=x).fits for x in ("pyrheum", "stepmix"))
    np.testing.assert_allclose(theirs["bic"], ours["bic"], atol=0.1)


@pytest.mark.filterwarnings("ignore::pyrheum.PyrheumWarning")
def test_subsamples_with_no_fit_are_counted_and_their_k_is_not_chosen():
    doses = pd.DataFrame({"dose": [0] * 50 + [*range(20, 70)]})
    stable = rh.consensus(doses, [1, 2], continuous="dose", times=10)
    assert stable.k == 1
    assert "With 2 classes, 10 of 10 subsamples have no fit, so it is never selected" in repr(
        stable
    )
    with pytest.raises(rh.FitError, match="single value of a continuous item"):
        rh.consensus(doses, 2, continuous="dose", times=10)
