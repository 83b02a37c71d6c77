"""Any scikit-learn classifier, and the base of the adapters for two classes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.models.adapter import Adapter, TrainingSet, options_named
from pyrheum.prediction.models.plain_trees import PlainForest, scikit_learn_trees
from pyrheum.prediction.outcomes.binary import Binary
from pyrheum.prediction.outcomes.outcome import Coded, Outcome

_MEANS_OF_TREES = ("DecisionTreeClassifier", "ExtraTreesClassifier", "RandomForestClassifier")


class ClassifierAdapter(Adapter):
    """A classifier, which gets its classes as 0 and 1."""

    # Whether classes are numbered in R's order of levels, which R's per-class arguments follow.
    # Otherwise the event is 1.
    keeps_level_order = False

    def __init__(self, estimator: Any, outcome: Outcome) -> None:
        super().__init__(estimator, outcome)
        if not isinstance(outcome, Binary):
            raise DataError(
                f"{self.title} needs two classes, and {outcome.name} is {outcome.kind}."
            )
        self.event_code = 0 if self.keeps_level_order and outcome.event_first else 1
        self.classes = outcome.labels if self.event_code else outcome.labels[::-1]

    def codes(self, y: Coded) -> Rows:
        """Return each row's position in ``classes``."""
        return np.equal(y, self.event_code).astype(np.intp)

    def fit(self, training: TrainingSet) -> None:
        with self._failing_clearly("be fitted"):
            self.estimator.fit(training.x, self.codes(training.y))

    def predict(self, x: Any) -> Floats:
        with self._failing_clearly("predict"):
            if self.needs_recalibration:
                return expit(self.estimator.decision_function(x))
            return np.asarray(self.estimator.predict_proba(x)[:, self.event_code], dtype=float)

    @property
    def needs_recalibration(self) -> bool:
        return not hasattr(self.estimator, "predict_proba")

    @property
    def cutoff(self) -> float:
        return 0.5

    def r_outcome(self, y: Coded) -> dict[str, Any]:
        classes = pd.Categorical.from_codes(self.codes(y), pd.Index(["first", "second"]))
        return {"classes": classes, "event": self.event_code + 1}

    def suits_outcome(self) -> bool:
        return tuple(self.estimator.classes_.tolist()) == self.classes


def in_own_order(estimator: Any, training: TrainingSet) -> TrainingSet:
    """Where a step settles ties by row order, give it one that owes nothing to the table's."""
    if not options_named(estimator, "n_neighbors"):
        return training
    order = np.lexsort([training.y, *training.x.to_numpy().T])
    order = np.random.default_rng(0).permutation(order)
    return training._replace(x=training.x.iloc[order], y=training.y[order])


class OtherClassifierAdapter(ClassifierAdapter):
    """A user's own classifier. It gets a DataFrame, since it may pick columns by name."""

    takes = "table"
    memorises_rows = True  # For all that is known of it.

    def fit(self, training: TrainingSet) -> None:
        super().fit(in_own_order(self.estimator, training))

    def trees(self, x: Any) -> tuple[PlainForest, Floats] | None:
        kind = type(self.estimator)
        if kind.__module__.startswith("sklearn.") and kind.__name__ in _MEANS_OF_TREES:
            return scikit_learn_trees(self.estimator), x.to_numpy(np.float32).astype(float)
        return None


ADAPTER = OtherClassifierAdapter
