import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import entr, softmax
from sklearn.metrics import adjusted_rand_score

import pyrheum as rh
from tests.mixture.cohorts import biopsy, log_joint, log_lik, simulated
from tests.r_answers import assert_agrees, r_answers

ITEMS, TRUTH = simulated()
GAPPY, _ = simulated(gaps=0.15)
unreplicated = pytest.mark.filterwarnings("ignore::pyrheum.PyrheumWarning")


@pytest.mark.parametrize("r", r_answers("mixture")["fits"], ids=lambda r: f"k={r['k']}")
def test_the_default_fit_is_flexmixs_best(r):
    classes = rh.lca(biopsy(), r["k"])
    for name in ["log_lik", "n_parameters", "aic", "bic"]:
        assert_agrees(classes.glance()[name], r[name], "mixture_likelihood")
    assert_agrees(classes.glance()["icl"] / classes.n, r["icl"] / classes.n, "mixture_likelihood")
    assert_agrees(classes.sizes["share"], r["shares"], "mixture_probability")
    assert_agrees(classes.posterior[:25], r["posterior"], "mixture_probability")
    assert_agrees(classes.profiles.loc["V1"].T, r["first_item"], "mixture_probability")


def test_bic_finds_the_true_classes_and_numbers_the_largest_first():
    classes = rh.lca(ITEMS, range(1, 6))
    assert classes.k == 3
    assert adjusted_rand_score(TRUTH, classes.labels) > 0.85
    assert list(classes.labels.value_counts().index) == [1, 2, 3]
    assert classes.at(2).posterior.equals(rh.lca(ITEMS, 2).posterior)


def test_the_table_follows_its_definitions():
    classes = rh.lca(GAPPY, 3)
    row, n, p = classes.selection.iloc[0], 400, 2 + 3 * (6 + 2 + 2 + 3 + 4)
    posterior = softmax(log_joint(classes, GAPPY), axis=1)
    np.testing.assert_allclose(classes.posterior, posterior, atol=1e-12)
    assert row["n_parameters"] == p
    assert row["log_lik"] == pytest.approx(log_lik(classes, GAPPY), abs=1e-9)
    assert row["sabic"] == pytest.approx(-2 * row["log_lik"] + p * np.log((n + 2) / 24))
    assert row["entropy"] == pytest.approx(1 - entr(posterior).sum() / (n * np.log(3)))
    assert row["smallest_class"] == classes.labels.value_counts().min() / n


@unreplicated
@given(st.integers(0, 1000), st.integers(1, 11), st.sampled_from([60, 900]), st.booleans())
def test_a_fit_is_a_fixed_point_of_plain_em(seed, k, n, gaps):
    items, _ = simulated(n, gaps=0.1 * gaps, seed=seed)
    classes = rh.lca(items, k, starts=2, seed=seed)
    posterior = softmax(log_joint(classes, items), axis=1)
    np.testing.assert_allclose(classes.sizes["share"], posterior.mean(axis=0), atol=1e-5)
    counts = pd.DataFrame(posterior).groupby(items["q9"]).sum()
    np.testing.assert_allclose(classes.profiles.loc["q9"] * counts.sum().array, counts, atol=1e-3)


@given(st.randoms(use_true_random=False))
def test_labels_and_column_order_change_nothing(random):
    names = random.sample(["mild", "a-1", "severe", "None", "z"], 5)
    numbers = random.sample([-2, 1, 2.5, 6, 40], 5)
    other = GAPPY[random.sample(list(GAPPY), 10)].copy()
    for column in other:
        other[column] = other[column].map(dict(enumerate(random.choice([names, numbers]))))
    ours, theirs = rh.lca(GAPPY, [2, 3], starts=6), rh.lca(other, [2, 3], starts=6)
    pd.testing.assert_frame_equal(ours.selection, theirs.selection, rtol=1e-12)
    np.testing.assert_allclose(ours.posterior, theirs.posterior, atol=1e-12)


@pytest.mark.parametrize("dtype", ["Int64", "category", "string", "object", "double[pyarrow]"])
def test_dtypes_change_nothing_and_are_not_changed(dtype):
    given = GAPPY.astype(dtype)
    before = given.copy()
    assert rh.lca(given, 3).labels.equals(rh.lca(GAPPY, 3).labels)
    pd.testing.assert_frame_equal(given, before)


def test_unused_categories_add_no_parameters():
    wide = ITEMS.astype(pd.CategoricalDtype(range(-3, 30)))
    assert rh.lca(wide, 2).selection.equals(rh.lca(ITEMS, 2).selection)


def test_cores_change_nothing():
    items, _ = simulated(3000)
    assert rh.lca(items, 3, n_jobs=1).posterior.equals(rh.lca(items, 3, n_jobs=2).posterior)


def test_weights_equal_repeated_rows():
    table = ITEMS.assign(count=np.random.default_rng(0).integers(0, 4, 400))
    table.loc[table["count"] == 0, "q0"] = 9
    weighted = rh.lca(table, [2, 3], weights="count")
    repeated = rh.lca(ITEMS.loc[ITEMS.index.repeat(table["count"])], [2, 3])
    pd.testing.assert_frame_equal(weighted.selection, repeated.selection)
    assert set(weighted.left_out) == {"the weight is zero"}
    assert weighted.labels.isna().equals(table["count"] == 0)
    shuffled = table.pop("count").sample(frac=1, random_state=0)
    assert rh.lca(table, [2, 3], weights=shuffled).selection.equals(weighted.selection)


def test_a_row_with_no_answers_is_reported_and_not_counted():
    classes = rh.lca(GAPPY.reindex(range(402)), 3)
    assert classes.selection.equals(rh.lca(GAPPY, 3).selection)
    assert list(classes.left_out.index) == list(classes.labels.index[classes.labels.isna()])
    assert "2 rows left out: every answer is missing" in repr(classes)
    np.testing.assert_allclose(classes.posterior.loc[401], classes.sizes["share"])


def test_an_item_missing_for_a_whole_class_gives_a_finite_fit():
    items, truth = simulated(levels=[2] * 60, k=2)
    items["q0"] = items["q0"].mask(truth == 1)
    classes = rh.lca(items, 2)
    assert np.isfinite(classes.profiles).all(axis=None)
    assert adjusted_rand_score(truth, classes.labels) == 1


def test_two_thousand_items_do_not_underflow():
    items, truth = simulated(200, levels=[3] * 2000)
    classes = rh.lca(items, 3)
    assert classes.glance()["log_lik"][0] == pytest.approx(log_lik(classes, items))
    assert adjusted_rand_score(truth, classes.labels) == 1


def test_a_model_with_more_parameters_than_cells_is_never_chosen():
    three = ITEMS[["q0", "q2", "q4"]]
    classes = rh.lca(three, [1, 2, 3])
    assert list(classes.selection["identified"]) == [True, True, False]
    assert "Not identified, so never selected: 3 classes" in repr(classes)
    with pytest.raises(rh.FitError, match=r"3 classes is not identified.*allow k up to 2"):
        rh.lca(three, 3)


def test_a_best_optimum_found_once_is_doubted():
    noise = np.random.default_rng(0).integers(2, size=(300, 60))
    with pytest.warns(rh.PyrheumWarning, match="only one of 5 starts"):
        rh.lca(noise, 8, starts=5)


def test_continuous_items_are_normal_within_classes_in_any_units():
    items = GAPPY.assign(crp=np.random.default_rng(1).normal(3 * TRUTH, 1 + TRUTH))
    items.loc[:30, "crp"] = np.nan
    classes = rh.lca(items, 3, continuous=["crp"])
    assert classes.glance()["log_lik"][0] == pytest.approx(log_lik(classes, items), abs=1e-8)
    weights, crp = classes.posterior[31:], items["crp"][31:]
    mean = weights.T @ crp / weights.sum()
    sd = np.sqrt(weights.T @ crp**2 / weights.sum() - mean**2)
    np.testing.assert_allclose(classes.profiles.loc["crp"], [mean, sd], atol=1e-5)
    np.testing.assert_allclose(classes.predict_proba(items[50:51]), weights[19:20], atol=1e-10)
    rescaled = rh.lca(items.assign(crp=1e6 + 50 * items["crp"]), 3, continuous="crp")
    np.testing.assert_allclose(rescaled.posterior, classes.posterior, atol=1e-5)


def test_a_class_that_collapses_onto_one_value_is_refused():
    with pytest.raises(rh.FitError, match=r"single value of a continuous item \('dose'\)"):
        rh.lca(pd.DataFrame({"dose": [0] * 50 + [*range(20, 70)]}), 2, continuous=["dose"])


def test_new_patients_are_matched_by_name_and_spelling():
    table = ITEMS.assign(q0=ITEMS["q0"].map({0: "No", 1: "Yes"}), patient=np.arange(400) + 500)
    classes = pickle.loads(pickle.dumps(rh.lca(table, 3, id="patient")))
    new = table.iloc[:7, ::-1].assign(q0=table["q0"].str.lower(), q1=table["q1"].astype(str), x=1)
    assert classes.predict(new).equals(classes.labels[:7])
    assert classes.labels.index.name == "patient"
    assert classes.predict(new.drop(columns="patient").reindex([0, 99])).isna().tolist() == [0, 1]
    with pytest.raises(rh.DataError, match="column 'q2' has 2, which the model never"):
        classes.predict(new.assign(q2=2))
    with pytest.raises(rh.DataError, match="has no column 'q3'"):
        classes.predict(new.drop(columns="q3"))


def test_describe_joins_on_the_id():
    classes = rh.lca(ITEMS.assign(patient=np.arange(400) + 500), 3, id="patient")
    other = pd.DataFrame({"patient": classes.labels.index, "age": np.arange(400.0), "sex": "f"})
    other.loc[3, "age"] = np.nan
    expected = other.groupby(classes.labels.to_numpy())["age"].agg(["count", "mean", "std"])
    np.testing.assert_allclose(classes.describe(other[::-1])[["n", "mean", "sd"]], expected)
    with pytest.raises(rh.DataError, match="no column or index 'patient'"):
        classes.describe(other[["age"]])
    with pytest.raises(rh.DataError, match="no row for the patients 500"):
        classes.describe(other[1:])


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        (ITEMS.assign(patient=range(400)), {}, "'patient' looks like an id or a measurement"),
        (ITEMS.assign(crp=np.arange(400) % 21 / 3), {}, "Not categorical: 'crp'. With 21"),
        (ITEMS[:12].assign(patient=range(12)), {}, "'patient' looks like an id"),
        (ITEMS.assign(empty=np.nan), {}, "Every answer is missing in 'empty'"),
        (ITEMS.assign(q1=np.inf), {}, "'q1' holds an infinite value"),
        (ITEMS.assign(q1=[[1]] * 400), {}, "'q1' holds lists"),
        (ITEMS.assign(x="<5"), {"continuous": ["x"]}, "'x' must hold numbers, but has '<5'"),
        (ITEMS.assign(x=1), {"continuous": ["x"]}, "'x' never varies"),
        (ITEMS.rename(columns={"q1": "q0"}), {}, "more than one column named 'q0'"),
        (ITEMS[:0], {}, "items is empty"),
        (ITEMS[:1], {}, "Cannot fit 2 classes to 1 patients"),
        (ITEMS, {"id": "q0"}, "id column 'q0' repeats"),
        (ITEMS, {"k": 0}, "k must be a whole number"),
        (ITEMS, {"k": range(1, 10**12)}, "k can be at most 50"),
        (ITEMS, {"k": []}, "k is empty"),
        (ITEMS, {"starts": 0}, "starts must be"),
        (ITEMS, {"weights": np.full(400, 0.5)}, "must be counts of patients.*0.5"),
        (ITEMS, {"weights": [1, 2]}, "it needs 400 values"),
        (ITEMS, {"weights": ITEMS["q9"]}, "'q9' are also among the items"),
        (np.zeros((2, 20_001), dtype=np.int8), {}, "past the limit of 20,000 items"),
    ],
)
def test_bad_input_is_named(items, options, message):
    with pytest.raises(rh.DataError, match=message):
        rh.lca(items, **{"k": 2} | options)


def test_one_wild_measurement_changes_no_other_new_patient():
    items = ITEMS.assign(crp=np.random.default_rng(1).normal(TRUTH))
    classes = rh.lca(items, 3, continuous="crp")
    wild = items.assign(crp=items["crp"].mask(items.index == 0, 123_456_789))
    np.testing.assert_allclose(classes.predict_proba(wild)[1:], classes.posterior[1:], atol=1e-9)


def test_a_sweep_goes_on_past_a_k_that_collapses():
    doses = pd.DataFrame({"dose": [0] * 50 + [*range(20, 70)]})
    classes = rh.lca(doses, [1, 2], continuous=["dose"])
    assert classes.k == 1
    assert "No fit, so never selected: 2 classes." in classes.notes()[-1]


def test_renaming_the_index_later_leaves_the_result_alone():
    items = ITEMS.copy()
    classes = rh.lca(items, 3)
    items.index.name = "later"
    assert classes.labels.index.name is None


def test_weights_past_any_population_are_refused():
    with pytest.raises(rh.DataError, match="at most 10,000,000,000 in all"):
        rh.lca(ITEMS, 2, weights=np.full(len(ITEMS), 1e18))


def test_one_column_is_not_both_id_and_weights():
    with pytest.raises(rh.DataError, match="'n' cannot be both the id and the weights"):
        rh.lca(ITEMS.assign(n=ITEMS.index + 1), 2, id="n", weights="n")


def test_continuous_may_be_none():
    assert rh.lca(ITEMS, 1, continuous=None).columns == list(ITEMS)


def test_a_code_for_missing_among_items_is_refused():
    coded = GAPPY.fillna({"q0": 9})
    with pytest.raises(rh.DataError, match=r"'q0' has 9 in .* like a code for missing"):
        rh.lca(coded, 3)
    assert rh.lca(rh.declare(coded, missing=9), 3).selection.equals(rh.lca(GAPPY, 3).selection)


def test_an_index_that_repeats_patients_is_refused():
    with pytest.raises(rh.DataError, match="Keep one row per patient"):
        rh.lca(pd.concat([ITEMS, ITEMS]).rename_axis("patient_id"), 2)


def test_a_reordered_table_without_an_id_is_not_joined():
    other = ITEMS.assign(age=np.arange(400.0)).sample(frac=1, random_state=1)
    with pytest.raises(rh.DataError, match="not the table that the patients came from"):
        rh.lca(ITEMS, 3).describe(other.reset_index(drop=True), ["age"])


@pytest.mark.parametrize("continuous", [[], ["crp"]])
def test_stock_stepmix_reaches_the_same_fit(continuous):
    items = GAPPY.assign(crp=np.random.default_rng(1).normal(2 * TRUTH), count=1 + TRUTH % 2)
    options = {"continuous": continuous, "weights": "count", "starts": 4}
    items = items[[*GAPPY, *continuous, "count"]]
    ours, theirs = (rh.lca(items, 3, engine=each, **options) for each in ("pyrheum", "stepmix"))
    assert theirs.glance()["bic"][0] == pytest.approx(ours.glance()["bic"][0], abs=1e-5)
    np.testing.assert_allclose(theirs.posterior, ours.posterior, atol=1e-4)


def test_the_stepmix_engine_never_calls_our_em(monkeypatch):
    monkeypatch.setattr("pyrheum.mixture.models.independent.em_optimiser.climb", None)
    assert rh.consensus(ITEMS, 3, engine="stepmix", times=2, starts=2).k == 3
