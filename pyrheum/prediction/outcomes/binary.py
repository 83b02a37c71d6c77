"""An outcome with two classes. It is coded True for the event, and a prediction is its risk."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.core.errors import DataError, quoted
from pyrheum.data.coding import read_factor
from pyrheum.data.events import event_labels
from pyrheum.data.levels import as_factor, codes_for
from pyrheum.data.numbers import at_least
from pyrheum.prediction import entries
from pyrheum.prediction.outcomes.metric import Metric
from pyrheum.prediction.outcomes.outcome import Outcome
from pyrheum.stats.measured import Measured
from pyrheum.stats.metrics import auc, brier, confusion_counts, table_metrics
from pyrheum.stats.patients_needed import size_note
from pyrheum.stats.risk_measures import risk_measure, risk_measures

_POOLED = ("slope", "intercept", "observed_to_expected", "scaled_brier", "log_loss")


def _score(
    name: str, events: Mask, risks: Floats, cutoff: Any, weights: Floats | None = None
) -> float:
    if weights is None and name in ("auc", "brier"):
        return auc(events, risks) if name == "auc" else brier(events, risks)
    return risk_measure(name, events, risks, weights)


def _deviance(events: Mask, risks: Floats, cutoff: Any, weights: Floats | None = None) -> float:
    """Return the mean deviance. A certainty that proves wrong costs much, but not infinitely."""
    logs = np.log(np.where(events, risks, 1 - risks).clip(1e-15))
    return -2 * float(logs.mean() if weights is None else np.average(logs, weights=weights))


def counted(events: Mask, risks: Floats, cutoff: Any, weights: Floats | None = None) -> Any:
    """Return the table at a cutoff: tp, fp, fn and tn."""
    called = at_least(risks, cutoff)
    if weights is None:
        return confusion_counts(events, called)
    return np.bincount(2 * called + events, weights, 4)[::-1]


def _of_table(
    name: str, events: Mask, risks: Floats, cutoff: Any, weights: Floats | None = None
) -> float:
    return float(table_metrics(*counted(events, risks, cutoff, weights))[name])


def _at_cutoff(name: str, title: str, **facts: Any) -> Metric:
    return Metric(name, title, partial(_of_table, name), needs_cutoff=True, **facts)


_METRICS = (
    Metric("auc", "AUC", partial(_score, "auc"), chance=0.5, needs_variation=True, ranks_only=True),
    _at_cutoff("accuracy", "accuracy"),
    _at_cutoff("sensitivity", "sensitivity"),
    _at_cutoff("specificity", "specificity"),
    _at_cutoff("f1", "F1", needs_variation=True),
    _at_cutoff("mcc", "MCC", limits=(-1.0, 1.0), chance=0.0, needs_variation=True),
    Metric("brier", "Brier score", partial(_score, "brier"), higher_is_better=False),
)
_DEVIANCE = Metric("deviance", "deviance", _deviance, higher_is_better=False, limits=(0.0, np.inf))


@dataclass(frozen=True)
class Binary(Outcome):
    """Two labels, of which the second is the event."""

    kind = "binary"
    family = "binomial"
    usual_model = "logistic"
    event_first: bool  # Whether the event comes first in R's order of levels.

    @classmethod
    def suits(cls, column: pd.Series) -> bool:
        return len(as_factor(column).levels) <= 2

    @classmethod
    def learn(cls, column: pd.Series, event: Hashable | None) -> tuple[Self, Mask]:
        factor = read_factor(column, insist=True)
        if len(factor.levels) > 2:
            read_factor(column)  # Names any numbers that are stored as text.
            raise DataError(
                f"The outcome {column.name!r} must have exactly two different values, but has "
                f"{len(factor.levels):,}: {quoted(factor.levels)}. For ordered levels, name the "
                'model "ordinal"; for a number, "linear" or a scikit-learn regressor.'
            )
        labels = event_labels(pd.Series(factor.levels, name=column.name), event)
        code = factor.levels.index(labels[1])
        return cls(str(column.name), labels, code == 0), factor.codes == code

    def coded(self, column: pd.Series) -> Mask:
        return np.equal(codes_for(column, self.labels), 1)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return _METRICS

    @property
    def pooled_metrics(self) -> tuple[Metric, ...]:
        return tuple(self.named_metric(name, partial(_score, name)) for name in _POOLED)

    def measures(
        self,
        y: Mask,
        predictions: Floats,
        weights: Floats | None = None,
        patients: Integers | None = None,
    ) -> dict[str, Measured]:
        return risk_measures(y, predictions, weights=weights, patients=patients)

    @property
    def deviance(self) -> Metric:
        return _DEVIANCE

    @property
    def settings(self) -> dict[str, Any]:
        return {"event": self.labels[1]}

    @property
    def main_title(self) -> str:
        return f"probability of the event {quoted(self.labels[1:])}"

    def probabilities(self, predictions: Floats) -> dict[Hashable, Floats]:
        return {"probability": predictions}

    def patients_note(self, y: Mask, parameters: int) -> str | None:
        return size_note(len(y), parameters, prevalence=float(y.mean()), events=int(y.sum()))

    def observed(self, y: Mask, index: pd.Index) -> pd.Series:
        return pd.Series(self.labelled(y.astype(np.intp)), index, name=self.name)

    def prediction_columns(self, predictions: Floats, cutoffs: Any) -> dict[str, Any]:
        codes = np.where(np.isnan(predictions), -1, at_least(predictions, cutoffs))
        return {"probability": predictions, "predicted": self.labelled(codes)}

    def strata(self, y: Mask) -> NDArray[np.intp]:
        return y.astype(np.intp)

    def counts(self, y: Mask) -> dict[str, int]:
        return {"n_events": int(y.sum())}

    def size(self, n: int, counts: dict[str, int]) -> str:
        return f"{counts['n_events']:,} events in {n:,} rows"

    def events(self, y: Mask) -> Mask:
        return y

    def encode(self) -> dict[str, Any]:
        return super().encode() | {"event_first": self.event_first}

    @classmethod
    def decode(cls, stored: dict[str, Any]) -> Self:
        other, event = entries.labels(stored, "labels")
        return cls(str(stored["name"]), (other, event), entries.flag(stored, "event_first"))
