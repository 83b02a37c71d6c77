import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_html_repr

import pyrheum as rh

rng = np.random.default_rng(1)
X = pd.DataFrame(rng.normal(size=(90, 3)), np.arange(90) + 5, ["a", "b", "c"])
y = (X["a"] + rng.normal(size=90) > 0).astype(int)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    ("estimator", "option", "values"),
    [
        (rh.Logistic(), "ridge", [0, 1]),
        (rh.LDA(), "tol", [1e-4, 0.1]),
        (rh.RandomForest(ntree=25), "nodesize", [5, 10]),
    ],
)
def test_they_work_inside_scikit_learns_tools(estimator, option, values, routing):
    steps = make_pipeline(StandardScaler(), estimator)
    grid = {f"{steps.steps[1][0]}__{option}": values}
    with config_context(enable_metadata_routing=routing):
        search = GridSearchCV(steps, grid, cv=2, error_score="raise").fit(X, y)
        assert CalibratedClassifierCV(estimator, cv=2).fit(X, y).score(X, y) > 0.6
        assert search.score(X, y) == np.mean(search.predict(X) == y)
    assert type(estimator).__name__ in estimator_html_repr(search)
    with pytest.raises(NotFittedError, match="not fitted"):
        estimator.predict(X)


def test_options_are_shown_where_changed_and_checked_by_name():
    assert repr(rh.Logistic()) == "Logistic()"
    assert repr(clone(rh.Logistic().set_params(ridge=2))) == "Logistic(ridge=2)"
    with pytest.raises(ValueError, match="no option 'C'"):
        rh.Logistic().set_params(C=1)


def test_discriminant_scores_come_as_a_table_when_asked():
    plain = rh.LDA().fit_transform(X, y)
    asked = clone(make_pipeline(rh.LDA()).set_output(transform="pandas")).fit_transform(X, y)
    pd.testing.assert_frame_equal(asked, pd.DataFrame(plain, X.index, ["LD1"]))
    with config_context(transform_output="pandas"):
        pd.testing.assert_frame_equal(rh.LDA().fit_transform(X, y), asked)
