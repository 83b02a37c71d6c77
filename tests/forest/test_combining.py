import numpy as np
import pytest

import pyrheum as rh
from pyrheum.forest import combining, voting
from tests.forest.cohort import outcome, predictors
from tests.r_answers import assert_agrees, r_answers

X, y = predictors(), outcome([110])


def test_equals_r_s_combine():
    r = r_answers("forest")["combined"]
    n, counts = r["rows"], np.array(r["oob_counts"])
    forest = rh.RandomForest(ntree=12, block_size=5, importance=True, random_state=15)
    forest.fit(X[:n], y[:n])
    assert np.diff(forest.trees_.starts).tolist() == r["sizes"]
    assert_agrees(forest.predict_proba(X[n:]), r["votes"], "forest")
    with np.errstate(invalid="ignore"):
        assert_agrees(forest.oob_votes_, counts / counts.sum(axis=1, keepdims=True), "forest")
    decided = counts[:, 0] != counts[:, 1]  # R draws lots for the others.
    assert (np.asarray(forest.oob_prediction_) == r["oob_labels"])[decided].all()
    assert_agrees(forest.importance_, np.array(r["scaled"])[:, [-1, -2]], "forest")
    assert_agrees(forest.accuracy_decrease_, np.array(r["raw"])[:, :-1], "forest")
    assert_agrees(forest.accuracy_decrease_se_, r["std_error"], "forest")


def test_labels_follow_the_cutoff_and_errors_are_known_after_each_block():
    def fitted(ntree):
        return rh.RandomForest(ntree=ntree, block_size=4, cutoff=[0.75, 0.25]).fit(X, y)

    forest, first = fitted(10), fitted(4)
    voted = ~np.isnan(first.oob_votes_[:, 1])
    assert not voted.all()
    assert (first.oob_prediction_.isna() == ~voted).all()
    assert first.oob_error_ == np.mean(((first.oob_votes_[:, 1] > 0.25) != y)[voted])
    assert np.flatnonzero(~np.isnan(forest.oob_error_by_tree_)).tolist() == [3, 7, 9]
    assert forest.oob_error_by_tree_[3] == first.oob_error_
    np.testing.assert_array_equal(forest.staged_proba(X, [6])[0], fitted(6).predict_proba(X))


def test_no_result_depends_on_the_cores(monkeypatch):
    def results(n_jobs):
        forest = rh.RandomForest(ntree=40, block_size=3, importance=True, n_jobs=n_jobs).fit(X, y)
        return forest.trees_.nodes, forest.oob_votes_, forest.importance_, forest.predict_proba(X)

    expected = results(1)
    monkeypatch.setattr(combining, "_FEWEST_ROWS_GROWN", 0)
    monkeypatch.setattr(voting, "_BLOCK", 40)
    monkeypatch.setattr(voting, "_VOTES_IN_A_TASK", 120)
    for n_jobs in 2, None:
        for found, wanted in zip(results(n_jobs), expected, strict=True):
            np.testing.assert_array_equal(found, wanted)


def test_a_model_file_keeps_the_blocks_but_not_the_cores(tmp_path):
    model = rh.fit(
        "y ~ .",
        X.drop(columns="constant").assign(y=y),
        rh.RandomForest(ntree=7, block_size=3, n_jobs=2),
    )
    rh.save(model, tmp_path / "forest.json", confidential=True)
    with pytest.warns(rh.PyrheumWarning, match="splits lie between"):
        opened = rh.load(tmp_path / "forest.json")
    assert (opened.estimator.block_size, opened.estimator.n_jobs) == (3, None)
    np.testing.assert_array_equal(opened.predict_proba(X), model.predict_proba(X))
    assert opened.estimator.oob_error_ == model.estimator.oob_error_


@pytest.mark.parametrize("option", ["block_size", "n_jobs"])
@pytest.mark.parametrize("value", [0, 2.5, "all"])
def test_bad_options_are_refused(option, value):
    with pytest.raises(rh.DataError, match=f"{option} must be"):
        rh.RandomForest(**{option: value}).fit(X, y)


def test_a_block_size_may_be_a_whole_float():
    votes = [rh.RandomForest(ntree=6, block_size=size).fit(X, y).oob_votes_ for size in (4, 4.0)]
    np.testing.assert_array_equal(*votes)
