from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyrheum as rh
from pyrheum.core.errors import FitError
from pyrheum.forest import growing
from pyrheum.forest.hyperparameters import rules_for
from pyrheum.forest.layout import LEAF
from pyrheum.forest.sorting import STACK, presorted, sort_column
from tests.forest.cohort import mixed, outcome, predictors
from tests.r_answers import assert_agrees, r_answers

FORESTS = r_answers("forest")["forests"]


@pytest.mark.parametrize("case", FORESTS)
def test_equals_r_seed_for_seed(case):
    r = FORESTS[case]
    X, y, n = predictors()[r["columns"]], outcome(r["cuts"]), r["rows"]
    forest = rh.RandomForest(random_state=r["seed"], **r["options"]).fit(X[:n], y[:n])
    assert np.diff(forest.trees_.starts).tolist() == r["sizes"]
    assert_agrees(forest.predict_proba(X[n:]), r["votes"], "forest")
    assert_agrees(forest.oob_votes_, r["oob_votes"], "forest")
    assert_agrees(forest.oob_prediction_.astype(float), r["oob_labels"], "forest")
    assert_agrees(forest.oob_error_by_tree_, r["errors"], "forest")
    assert_agrees(forest.oob_error_, r["errors"][-1], "forest")
    assert_agrees(forest.oob_confusion_, r["confusion"], "forest")
    scaled = np.array(r["scaled"])
    assert_agrees(forest.importance_["mean_decrease_gini"], scaled[:, -1], "forest")
    if forest.importance:
        assert_agrees(forest.importance_["mean_decrease_accuracy"], scaled[:, -2], "forest")
        assert_agrees(forest.accuracy_decrease_, np.array(r["raw"])[:, :-1], "forest")
        assert_agrees(forest.accuracy_decrease_se_, r["std_error"], "forest")


def test_equal_values_sort_as_in_r():
    codes, ranks = np.zeros((2, 90), np.uint16)
    spare = np.zeros(STACK + 90, np.uint32)
    assert sort_column(mixed(5, 7).astype(float), codes, ranks, spare) == 7
    assert (ranks.argsort() + 1).tolist() == r_answers("forest")["order"]


@given(st.integers(0, 10_000), st.integers(20, 1500), st.booleans())
def test_counting_grows_the_same_trees_as_moving_rows_one_by_one(seed, n, replace):
    random = np.random.default_rng(seed)
    x = (random.normal(size=(n, 4)) * [0.3, 3, 30, 3000]).round()
    n_levels = np.array([0, 0, 0, 0, 2, 5, 12])
    x = np.hstack([x, random.integers(n_levels[4:], size=(n, 3))])
    y = (x[:, 1] + random.normal(0, 5, n) > 2).astype(np.uint32)
    y[:4] = 0, 1, 0, 1
    options = rh.RandomForest(replace=replace).get_params()
    rules = rules_for(options, y, [0, 1], 7)
    assert rules.countable
    counted, moved = (
        growing.grow(presorted(x, y, n_levels), each, 4, rh.RRandom(seed).state)
        for each in (rules, rules._replace(countable=False, all_ones=False))
    )
    np.testing.assert_array_equal(counted.trees.nodes, moved.trees.nodes)
    np.testing.assert_array_equal(counted.gini, moved.gini)


@pytest.mark.parametrize("depth", [1, 2, 4])
def test_max_depth_is_the_longest_path(depth):
    trees = rh.RandomForest(ntree=20, max_depth=depth).fit(predictors(), outcome()).trees_

    def longest(tree, at):
        _, column, child = tree[at]
        return 0 if column == LEAF else 1 + max(longest(tree, child), longest(tree, child + 1))

    assert max(longest(trees.nodes[start:], 0) for start in trees.starts[:-1]) == depth


def test_slices_and_threads_do_not_change_the_forest(monkeypatch):
    def votes(_):
        return rh.RandomForest(ntree=40, importance=True).fit(predictors(), outcome()).oob_votes_

    expected = votes(None)
    monkeypatch.setattr(growing, "_BUFFER_NODES", 1)
    with ThreadPoolExecutor(2) as pool:
        for found in pool.map(votes, range(4)):
            np.testing.assert_array_equal(found, expected)


def test_a_generator_is_used_from_its_position_and_not_advanced():
    def gini(seed):
        forest = rh.RandomForest(ntree=5, random_state=seed).fit(predictors(), outcome())
        return forest.importance_["mean_decrease_gini"].tolist()

    random = rh.RRandom(1)
    assert gini(random) == gini(random) == gini(1) == gini(None)
    random.runif(1)
    assert gini(random) != gini(1)


def test_constant_predictors_are_refused():
    with pytest.raises(FitError, match=r"Every predictor is constant \('a', 'b'\)"):
        rh.RandomForest().fit(pd.DataFrame({"a": [1] * 4, "b": [2] * 4}), [0, 1, 0, 1])


def test_roots_that_never_split_end_in_an_error():
    # The only split leaves the second class alone, and R does not split off so little weight.
    with pytest.raises(FitError, match="No split was found in 10,000 attempts"):
        rh.RandomForest(classwt=[1, 1e-9]).fit([[0], [0], [1], [1]], [0, 0, 1, 1])


def test_samples_of_one_class_end_in_an_error():
    with pytest.raises(FitError, match="31 samples in a row, each of 2 rows, held only one class"):
        rh.RandomForest(sampsize=2).fit(np.arange(500.0)[:, None], [1] + [0] * 499)


def test_with_no_row_out_of_bag_the_error_is_missing():
    forest = rh.RandomForest(ntree=3, replace=False, sampsize=90, importance=True)
    forest.fit(predictors(), outcome())
    assert np.isnan(forest.oob_error_)
    assert np.isnan(forest.oob_votes_).all()
    assert (forest.importance_["mean_decrease_accuracy"] == 0).all()


@pytest.mark.r
def test_importance_of_more_columns_than_a_word_has_bits_equals_r():
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(150, 80))).add_prefix("x")
    table["y"] = table["x0"] + table["x64"] > 0
    assert rh.cross_check(rh.fit("y ~ .", table, rh.RandomForest(ntree=30, importance=True))).agrees
