import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import get_scorer

import pyrheum as rh
from pyrheum.core.errors import DataError
from tests.estimator_checks import parametrize_with_checks
from tests.forest.cohort import outcome, predictors

X, y = predictors(), outcome()


def fitted(X=X, y=y, **options):
    return rh.RandomForest(**{"ntree": 10, **options}).fit(X, y)


@parametrize_with_checks([rh.RandomForest(ntree=15)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_new_data_is_aligned_by_name_and_label():
    forest = fitted()
    new = X.assign(extra="text", drug=X["drug"].astype(int))
    new["site"] = X["site"].cat.reorder_categories(range(13, -1, -1))
    expected = forest.predict_proba(X)
    np.testing.assert_array_equal(forest.predict_proba(new.iloc[:, ::-1]), expected)
    np.testing.assert_array_equal(forest.predict_proba(X.to_numpy()), expected)


@pytest.mark.parametrize("dtype", ["Float64", "float32", object])
def test_number_columns_may_have_any_dtype(dtype):
    other = X.astype({"crp": dtype, "smoker": "boolean", "age": "Int64"})
    np.testing.assert_array_equal(fitted(other).oob_votes_, fitted().oob_votes_)


def test_trees_follow_a_categoricals_levels_and_outputs_are_sorted():
    labels = pd.Categorical(np.array(["well", "ill"])[y], ["well", "unused", "ill"])
    by_code = rh.RandomForest(ntree=21, importance=True).fit(X, y)
    forest = rh.RandomForest(ntree=21, importance=True).fit(X, labels)
    assert forest.classes_.tolist() == ["ill", "well"]
    np.testing.assert_array_equal(forest.predict_proba(X), by_code.predict_proba(X)[:, ::-1])
    np.testing.assert_array_equal(forest.oob_votes_, by_code.oob_votes_[:, ::-1])
    np.testing.assert_array_equal(forest.oob_confusion_, by_code.oob_confusion_.iloc[::-1, ::-1])
    np.testing.assert_array_equal(forest.accuracy_decrease_["ill"], by_code.accuracy_decrease_[1])
    assert get_scorer("roc_auc")(forest, X, labels) > 0.9
    with pytest.raises(rh.DataError, match="a list as cutoff could be read in two ways"):
        rh.RandomForest(cutoff=[0.3, 0.7]).fit(X, labels)


def test_text_labels_grow_the_trees_of_r_s_factor():
    # R's factor puts "no" before "Yes", and Python's sort does not.
    forest = fitted(y=np.array(["no", "Yes"])[y])
    assert forest.classes_.tolist() == ["Yes", "no"]
    np.testing.assert_array_equal(forest.predict_proba(X), fitted().predict_proba(X)[:, ::-1])


def test_new_labels_are_matched_as_in_every_other_model():
    sexed = X.assign(sex=pd.Categorical(np.where(y, "Male", "Female")))
    forest, retyped = fitted(sexed), sexed.assign(sex=sexed["sex"].str.lower())
    np.testing.assert_array_equal(forest.predict_proba(retyped), forest.predict_proba(sexed))


def test_a_code_for_missing_is_refused_until_it_is_declared():
    coded = X.assign(age=X["age"].mask(X.index < 5, -99))
    with pytest.raises(DataError, match="'age' has -99"):
        fitted(coded)
    with pytest.raises(DataError, match="'age' has -99"):
        fitted().predict(coded)
    real = rh.declare(coded, real=-99)
    assert len(fitted(real).predict(real)) == len(X)


def test_labels_follow_the_cutoff_and_ties_go_to_the_first_class():
    forest = fitted(X[:60], y[:60], ntree=4, cutoff={1: 0.25, 0: 0.75})
    shares = forest.predict_proba(X)[:, 1]
    assert (shares == 0.25).any()
    np.testing.assert_array_equal(forest.predict(X), shares > 0.25)


def test_fitting_changes_no_input_and_forgets_the_last_fit():
    values = X.to_numpy(float)
    values.flags.writeable = False
    forest = fitted(importance=True).fit(values, y).set_params(importance=False).fit(values, y)
    assert list(forest.importance_) == ["mean_decrease_gini"]
    assert not hasattr(forest, "accuracy_decrease_")
    np.testing.assert_array_equal(values, X.to_numpy(float))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": X.assign(age=X["age"].where(X.index != 4))}, "'age' has missing .* row 4"),
        ({"X": X.assign(drug=X["drug"].where(X.index != 4))}, "'drug' has missing"),
        ({"X": X.assign(crp=np.inf)}, "'crp' has missing .* or infinite"),
        ({"X": X.assign(crp="<5")}, "'crp' must hold numbers, but has '<5'.*category"),
        ({"X": X.assign(seen=pd.Timestamp("2020-01-01"))}, "'seen' must hold numbers"),
        ({"X": X.assign(id=pd.Categorical(range(90)))}, "'id' has 90 levels"),
        ({"X": X[["age", "age"]]}, "more than one column named 'age'"),
        ({"X": X[:0]}, "X is empty"),
        ({"X": X["age"]}, "X must be a DataFrame, or a 2D array"),
        ({"y": y[1:]}, "X has 90 rows but y has 89"),
        ({"y": y * 0}, "only one class"),
        ({"y": X["crp"]}, "look continuous"),
        ({"y": np.where(y, 1, np.nan)}, "y is missing"),
        ({"y": pd.Series(y)[::-1]}, "different indexes"),
        ({"ntree": 0}, "ntree must be a whole number"),
        ({"mtry": 9}, "mtry can be at most 8"),
        ({"maxnodes": 1}, "maxnodes must be a whole number, 2 or more"),
        ({"replace": "no"}, "replace must be one of"),
        ({"sampsize": 91, "replace": False}, "sampsize is 91, but there are only 90 rows"),
        ({"sampsize": [5, 80], "replace": False}, "sampsize for class 1 is 80"),
        ({"sampsize": [5, 5, 5]}, "sampsize needs one value for each class"),
        ({"cutoff": 0.3}, "cutoff needs one value for each class"),
        ({"cutoff": [0.7, 0.7]}, "cutoff must add up to at most 1"),
        ({"classwt": [1, 0]}, "classwt must hold numbers above 0"),
    ],
)
def test_bad_training_input_is_refused(change, message):
    with pytest.raises(DataError, match=message):
        fitted(**change)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (X.assign(drug="other"), "'drug' has 'other', which the model never saw"),
        (X.drop(columns="age"), "X has no column 'age'"),
        (X.assign(age=pd.NA), "'age' has missing"),
    ],
)
def test_bad_new_data_is_refused(new, message):
    with pytest.raises(DataError, match=message):
        fitted().predict(new)


def test_an_unfitted_forest_says_so():
    with pytest.raises(rh.PyrheumError, match="not fitted yet"):
        rh.RandomForest().predict(X)
