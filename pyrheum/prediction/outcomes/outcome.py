"""What the rest of the package asks of any kind of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrheum.core.arguments import one_of
from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.core.errors import DataError
from pyrheum.prediction.outcomes.metric import Metric
from pyrheum.stats.measured import Measured
from pyrheum.stats.patients_needed import size_note

# An outcome's coded values, always called y. The first axis is the rows, so y[rows] takes some.
Coded = NDArray[Any]

# What every kind of outcome means by the name of a measure: its title, and a Metric's facts.
_ERROR: dict[str, Any] = {"higher_is_better": False, "limits": (0.0, np.inf)}
_RANKING: dict[str, Any] = {"chance": 0.5, "needs_variation": True, "ranks_only": True}
_EXPLAINED: dict[str, Any] = {"limits": (-np.inf, 1.0), "chance": 0.0, "needs_variation": True}
_MEASURES: dict[str, tuple[str, dict[str, Any]]] = {
    "auc": ("AUC", _RANKING),
    "c": ("C index", _RANKING),
    "brier": ("Brier score", _ERROR),
    "scaled_brier": ("scaled Brier score", _EXPLAINED),
    "log_loss": ("log loss", _ERROR),
    "r_squared": ("R²", _EXPLAINED),
    "rmse": ("RMSE", _ERROR | {"is_root": True}),
    "mae": ("mean absolute error", _ERROR),
    "slope": ("calibration slope", {"ideal": 1.0, "limits": (-np.inf, np.inf)}),
    "intercept": ("calibration intercept", {"ideal": 0.0, "limits": (-np.inf, np.inf)}),
    "observed_to_expected": ("observed over expected", {"ideal": 1.0, "limits": (0.0, np.inf)}),
}


class Paired(NamedTuple):
    """Numbers, or events, beside their predictions: what a calibration curve is drawn from."""

    observed: Any
    predicted: Floats
    weights: Floats | None


@dataclass(frozen=True)
class Outcome(ABC):
    """What is predicted. It holds no rows, so a model file can hold it."""

    kind: ClassVar[str]
    family: ClassVar[str]  # Its likelihood, as pyrheum.regression names it.
    usual_model: ClassVar[str]
    name: str
    labels: tuple[Hashable, ...]  # Its classes or levels, if it has any.

    @classmethod
    @abstractmethod
    def suits(cls, column: pd.Series) -> bool:
        """Say whether a column is plainly of this kind."""

    @classmethod
    @abstractmethod
    def learn(cls, column: Any, event: Hashable | None) -> tuple[Self, Coded]:
        """Describe a column that has no gaps, and code it."""

    @abstractmethod
    def coded(self, column: Any) -> Coded:
        """Code new rows that have no gaps."""

    @property
    @abstractmethod
    def metrics(self) -> tuple[Metric, ...]:
        """The measures of each test set. The first ranks models and predictors."""

    @property
    def pooled_metrics(self) -> tuple[Metric, ...]:
        """The measures that a small test set distorts, and so need a whole repeat's predictions."""
        return ()

    def measures(
        self,
        y: Coded,
        predictions: Floats,
        weights: Floats | None = None,
        patients: Integers | None = None,
    ) -> dict[str, Measured]:
        """Return every measure that needs no cutoff, with its standard error."""
        raise NotImplementedError

    def named_metric(self, name: str, score: Any = None) -> Metric:
        """Describe one of ``measures``. A ``score`` is a quicker way to its estimate."""
        title, facts = _MEASURES[name]
        return Metric(name, title, score or partial(self._estimate, name), **facts)

    def _estimate(
        self, name: str, y: Coded, predictions: Floats, cutoff: Any, weights: Floats | None = None
    ) -> float:
        return self.measures(y, predictions, weights)[name].estimate

    def paired(
        self, y: Coded, predictions: Floats, weights: Floats | None = None
    ) -> dict[str, Paired]:
        """Return what can be calibrated, by name if there are several."""
        return {"": Paired(y, predictions, weights)}

    def against_chance(self, y: Coded, predictions: Floats) -> tuple[Floats, Floats]:
        """Return how high each row's outcome is, and the score that should rise with that."""
        return pd.Series(y).rank(pct=True).to_numpy(), self.main(predictions)

    @property
    def discrimination(self) -> Metric:
        """The measure of how well patients are told apart: the AUC, the C index or R²."""
        return next(
            each for each in (*self.metrics, *self.pooled_metrics) if each.chance is not None
        )

    @property
    def deviance(self) -> Metric:
        """The measure that tuning makes best by default. It must judge the predictions' size."""
        return self.metrics[0]

    def metric(self, name: str | None) -> Metric:
        """Return the measure that a user names, or else the first."""
        if name is None:
            return self.metrics[0]
        every = *self.metrics, *self.pooled_metrics, self.deviance
        known = {each.name: each for each in every if each.ideal is None}
        one_of("metric", name, known)
        return known[name]

    @property
    def settings(self) -> dict[str, Any]:
        """The options of the call that defined it."""
        return {}

    def at_horizon(self, at: float | None) -> Self:
        """Return the outcome by a time, or itself for None."""
        if at is not None:
            raise DataError(
                f"at= is a horizon for a Surv(time, status) outcome, and {self.name} is "
                f"{self.kind}. Leave it out."
            )
        return self

    @property
    def prediction_shape(self) -> tuple[int, ...]:
        """The shape of one row's prediction."""
        return ()

    def main(self, predictions: Floats) -> Floats:
        """Return one number for each row's prediction."""
        return predictions

    @property
    def main_title(self) -> str:
        """What ``main`` is, as it stands in a sentence."""
        return f"predicted {self.name}"

    @property
    def main_column(self) -> str:
        """The same, for a table."""
        return "probability"

    def probabilities(self, predictions: Floats) -> dict[Hashable, Floats]:
        """Return the columns of ``predict_proba``."""
        raise DataError(f"{self.name} is {self.kind}, so it has no probability. Use predict().")

    def response(self, y: Coded, strata: Any = None) -> Any:
        """Return the outcome as pyrheum.regression takes it."""
        return y.astype(float)

    def covariates(self, y: Coded) -> Floats:
        """Return the outcome as the columns with which a predictor's gaps are imputed."""
        return y.astype(float)[:, np.newaxis]

    def patients_note(self, y: Coded, parameters: int) -> str | None:
        """Say so if these rows are too few for a number of slopes."""
        return size_note(len(y), parameters)

    def observed(self, y: Coded, index: pd.Index) -> pd.Series:
        """Return the values as the user gave them."""
        return pd.Series(y, index, name=self.name)

    def observed_columns(self, y: Coded) -> dict[str, Any]:
        """Name those values, for a table with a row for each."""
        return {"observed": self.observed(y, pd.RangeIndex(len(y)))}

    def prediction_columns(self, predictions: Floats, cutoffs: Any) -> dict[str, Any]:
        """Name the predictions, for a table with a row for each."""
        return {"predicted": predictions}

    def labelled(self, codes: NDArray[np.intp]) -> Any:
        """Return the labels at some positions, where -1 is a gap."""
        labels = pd.Series(self.labels)
        labels = labels.convert_dtypes() if codes.min() < 0 else labels
        return labels.array.take(codes, allow_fill=True)

    def strata(self, y: Coded) -> NDArray[np.intp]:
        """Number, from 0, the kinds of row that each fold should have its share of."""
        return np.zeros(len(y), dtype=np.intp)

    def varies(self, y: Coded) -> bool:
        """Say whether the rows differ enough to train on, and to be told apart."""
        return bool((y != y[:1]).any())

    @property
    def lack(self) -> str:
        """What rows that do not vary have."""
        return "only one outcome"

    def counts(self, y: Coded) -> dict[str, int]:
        """Count what a table reports beside the number of rows."""
        return {}

    def size(self, n: int, counts: dict[str, int]) -> str:
        """Put those counts into words."""
        return f"{n:,} rows"

    def events(self, y: Coded) -> Mask:
        """Mark the events, for whatever takes predictions to be risks."""
        raise DataError(f"This needs an outcome with two classes, and {self.name} is {self.kind}.")

    def for_r(self, y: Coded) -> Any:
        """Return the values as a cross-check sends them."""
        return y

    def encode(self) -> dict[str, Any]:
        """Return what a model file holds."""
        return {"kind": self.kind, "name": self.name, "labels": self.labels}

    @classmethod
    def decode(cls, stored: dict[str, Any]) -> Self:
        """Rebuild what ``encode`` returned."""
        return cls(str(stored["name"]), tuple(stored["labels"]))
