"""A new kind of outcome and a new estimator, each one class and one line of a registry."""

import sys
from dataclasses import dataclass
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score

import pyrheum as rh
from pyrheum.prediction.models import registry
from pyrheum.prediction.models.adapter import Adapter
from pyrheum.prediction.outcomes import reading
from pyrheum.prediction.outcomes.metric import Metric
from pyrheum.prediction.outcomes.outcome import Outcome


def squared_error(y, predictions, cutoff, weights):
    return np.mean((y - predictions) ** 2)


@dataclass(frozen=True)
class Score(Outcome):
    kind = "a score"
    usual_model = "ridge"
    metrics = (Metric("mse", "MSE", squared_error, higher_is_better=False, limits=(0, np.inf)),)

    @classmethod
    def suits(cls, column):
        return column.nunique() > 10

    @classmethod
    def learn(cls, column, event):
        return cls(column.name, ()), column.to_numpy()

    def coded(self, column):
        return column.to_numpy()


class RidgeAdapter(Adapter):
    predicts = Score
    grid: ClassVar = {"alpha": [1.0, 30.0, 1000.0]}

    def fit(self, training):
        self.estimator.fit(training.x, training.y)

    def predict(self, x):
        return self.estimator.predict(x)


@pytest.fixture
def scores(cohort, monkeypatch):
    monkeypatch.setitem(registry.MODELS, "ridge", "sklearn.linear_model.Ridge")
    module = SimpleNamespace(ADAPTER=RidgeAdapter)
    monkeypatch.setitem(sys.modules, "pyrheum.prediction.models.ridge", module)
    monkeypatch.setattr(reading, "KINDS", [Score, *reading.KINDS])
    return cohort.assign(y=cohort.x0 + cohort.pop("x5"))


def test_nested_validation_equals_scikit_learns(scores):
    result = rh.validate("y ~ .", scores, "ridge", splits=KFold(3), tune=KFold(3), n_jobs=1)
    search = GridSearchCV(Ridge(), RidgeAdapter.grid, scoring="neg_mean_squared_error", cv=3)
    x = scores[[f"x{j}" for j in range(5)]]
    expected = -cross_val_score(search, x, scores.y, scoring="neg_mean_squared_error", cv=3)
    assert result.by_split().mse.tolist() == pytest.approx(expected)
    assert result.refit().predict(x).tolist() == pytest.approx(search.fit(x, scores.y).predict(x))


def test_the_diagnostics_serve_them(scores):
    scores.loc[::9, "x1"] = np.nan
    formulas = {"all": "y ~ .", "noise": "y ~ x1"}
    result = rh.validate(formulas, scores, "ridge", splits=rh.kfold(3), missing="mice", n_jobs=1)
    assert result.glance().best[0] == "all: ridge"
    assert result.compare().estimate[0] < 0
    assert result.importance().tidy().term[0] == "x0"
    assert result.reduced(sizes=1).chosen().term.tolist() == ["x0"]
    assert result.missing_sensitivity(fractions=[0.5]).tidy().loss[1] > 0
    assert "MSE" in result.learning_curve().summary()
    assert "Behind the best: in MSE" in result.summary()
    assert result.plot().has_data()


def test_what_needs_two_classes_says_so(scores):
    with pytest.raises(rh.DataError, match="exactly two different values"):
        rh.fit("y ~ x0", scores, "logistic")
    with pytest.raises(rh.DataError, match="two classes, and y is a score"):
        rh.fit("y ~ x0", scores, "ridge", recalibrate="platt")
