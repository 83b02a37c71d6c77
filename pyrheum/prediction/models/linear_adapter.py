"""What the adapters of the linear classifiers share: short cuts, and the entries of a file."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import ModelFileError
from pyrheum.core.r_syntax import RProgram, r_call, r_name, r_value
from pyrheum.core.random import Seed
from pyrheum.data.levels import level_name
from pyrheum.prediction import entries
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.models.adapter import TrainingSet
from pyrheum.prediction.models.classifier import ClassifierAdapter
from pyrheum.prediction.models.linear_classifier import LinearClassifier
from pyrheum.prediction.models.r_inputs import RInputs
from pyrheum.prediction.models.small_cells import thin_reasons


class LinearAdapter(ClassifierAdapter):
    """A ``LinearClassifier``. It gets checked arrays, which skips scikit-learn's checks."""

    interpreted = False

    @classmethod
    def configured(cls, estimator: Any, setting: Mapping[str, Any], seed: Seed) -> Any:
        return type(estimator)(**estimator.get_params() | dict(setting))

    def fit(self, training: TrainingSet) -> None:
        codes, classes = self.codes(training.y), np.array(self.classes)
        self.estimator.fit_arrays(training.x, codes, classes, training.terms)

    def line(self) -> tuple[float, Floats]:
        """Return the intercept and slopes of the event's log odds."""
        sign = 1 if self.event_code else -1
        return sign * float(self.estimator.intercept_[0]), sign * self.estimator.coef_[0]

    def predict(self, x: Any) -> Floats:
        intercept, slopes = self.line()
        return expit(x @ slopes + intercept)

    def permuted(self, x: Any, inputs: list[int], orders: Rows) -> Iterator[Floats]:
        intercept, slopes = self.line()
        log_odds = x @ slopes + intercept
        return (expit(log_odds + slopes[k] * (x[:, k][orders] - x[:, k])) for k in inputs)

    def averaged(self, x: Any, position: int, values: Sequence[Any]) -> Floats:
        intercept, slopes = self.line()
        rest = x @ slopes + intercept - slopes[position] * x[:, position]
        return np.array([expit(rest + slopes[position] * value).mean() for value in values])

    def tidy(self, terms: list[str]) -> pd.DataFrame:
        return self.estimator.tidy()

    def cautions(self) -> list[str]:
        return self.estimator.cautions()

    def r_lines(self, inputs: RInputs) -> list[str]:
        intercept, slopes = self.line()
        return [f"lp <- {inputs.checked(slopes)}", f"plogis({r_value(intercept)} + lp)"]

    @classmethod
    def r_alone(cls, estimator: Any) -> RProgram:
        names, classes = estimator._terms(), [*map(level_name, estimator.classes_.tolist())]
        inputs = RInputs([*map(r_name, names)])
        scores = [
            f"{r_value(intercept)} + {inputs.predictor(slopes)}"
            for intercept, slopes in zip(estimator.intercept_, estimator.coef_, strict=True)
        ]
        lines = [
            f"scores <- {r_call('cbind', ['0', *scores] if len(scores) == 1 else scores)}",
            f"colnames(scores) <- {r_value(classes)}",
            "odds <- exp(scores - apply(scores, 1, max))",
            "odds / rowSums(odds)",
        ]
        return RProgram(lines=lines, numbers=names)

    @classmethod
    def disclosures(cls, estimator: Any) -> list[str]:
        return thin_reasons(estimator._terms(), estimator.thin_)


def encode_line(model: LinearClassifier) -> dict[str, Any]:
    """Return the entries of a model file that every linear classifier has."""
    if not all(isinstance(label, str | int | float) for label in model.classes_.tolist()):
        raise ModelFileError("Only text and numbers can be saved as classes. Convert y and refit.")
    return {
        "options": {name: np.asarray(x).tolist() for name, x in model.get_params().items()},
        "classes": model.classes_.tolist(),
        "terms": model._terms() if hasattr(model, "feature_names_in_") else None,
        "intercepts": model.intercept_.tolist(),
        "slopes": model.coef_.tolist(),
        "thin": model.thin_.tolist(),
    }


def decode_line(model: LinearClassifier, stored: dict[str, Any]) -> None:
    """Give a new estimator what ``encode_line`` returned."""
    model.classes_ = np.array(entries.labels(stored, "classes", least=2))
    n_classes, p = len(model.classes_), len(stored["slopes"][0])
    model.n_features_in_, n_scores = p, 1 if n_classes == 2 else n_classes
    if stored["terms"] is not None:
        model.feature_names_in_ = np.array(
            entries.labels(stored, "terms", least=0), object
        ).reshape(p)
    model.intercept_ = entries.numbers(stored, "intercepts", n_scores)
    model.coef_ = entries.numbers(stored, "slopes", n_scores, p)
    model.thin_ = entries.flags(stored, "thin", p)
