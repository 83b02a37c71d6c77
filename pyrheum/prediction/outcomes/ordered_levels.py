"""An outcome with ordered levels, such as EULAR response.

It is coded from 0 for the least, and a prediction is the probability of each level.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.errors import DataError, quoted
from pyrheum.data.coding import read_factor
from pyrheum.data.grades import graded_order
from pyrheum.data.levels import as_factor, codes_for, level_name, number_in
from pyrheum.prediction import entries
from pyrheum.prediction.outcomes.metric import Metric
from pyrheum.prediction.outcomes.outcome import Outcome, Paired
from pyrheum.stats.grade_measures import grade_measure, grade_measures
from pyrheum.stats.measured import Measured
from pyrheum.stats.patients_needed import size_note

Codes = NDArray[np.intp]
_MOST_LEVELS = 50  # Room for HAQ's 25 steps. More are a measurement.


def _score(
    name: str, y: Codes, chances: Floats, cutoff: Any, weights: Floats | None = None
) -> float:
    return grade_measure(name, y, chances, weights)


def _log_loss(y: Codes, chances: Floats, cutoff: Any, weights: Floats | None = None) -> float:
    """A level that training never met costs much, but not infinitely."""
    return -float(np.average(np.log(chances[np.arange(len(y)), y].clip(1e-15)), weights=weights))


@dataclass(frozen=True)
class Graded(Outcome):
    """Labels from least to most."""

    kind = "graded"
    family = "ordinal"
    usual_model = "ordinal"
    unused: tuple[Hashable, ...] = ()  # A Categorical's levels that no row has.

    @classmethod
    def suits(cls, column: pd.Series) -> bool:
        factor = as_factor(column)
        numerals = all(number_in(level) is not None for level in factor.levels)
        return (factor.ordered or not numerals) and graded_order(column, factor.levels) is not None

    @classmethod
    def learn(cls, column: pd.Series, event: Hashable | None) -> tuple[Self, Codes]:
        name, levels = column.name, read_factor(column, insist=True).levels
        if event is not None:
            raise DataError(f"{name!r} is modelled as ordered levels, so it has no event=.")
        if not 2 <= len(levels) <= _MOST_LEVELS:
            raise DataError(
                f"An ordinal model takes from 2 to {_MOST_LEVELS} levels, and {name!r} has "
                f'{len(levels):,}. For a measurement, use the model "linear".'
            )
        if (order := graded_order(column, levels)) is None:
            raise DataError(
                f"The order of {name!r} is not known: {quoted(levels)}. List its levels from least "
                f"to most with rh.declare(data, order={{{name!r}: [...]}})."
            )
        unused = (each for each in as_factor(column, keep_unused=True).levels if each not in levels)
        return cls(str(name), tuple(order), tuple(unused)), codes_for(column, order)

    def coded(self, column: pd.Series) -> Codes:
        return codes_for(column, self.labels)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return tuple(self.named_metric(name, partial(_score, name)) for name in ("c", "brier"))

    @property
    def pooled_metrics(self) -> tuple[Metric, ...]:
        return self.named_metric("scaled_brier"), self.deviance

    @property
    def deviance(self) -> Metric:
        return self.named_metric("log_loss", _log_loss)

    def measures(
        self,
        y: Codes,
        predictions: Floats,
        weights: Floats | None = None,
        patients: Integers | None = None,
    ) -> dict[str, Measured]:
        return grade_measures(y, predictions, weights=weights, patients=patients)

    def paired(
        self, y: Codes, predictions: Floats, weights: Floats | None = None
    ) -> dict[str, Paired]:
        return {
            level_name(label): Paired(y == code, predictions[:, code], weights)
            for code, label in enumerate(self.labels)
        }

    @property
    def prediction_shape(self) -> tuple[int, ...]:
        return (len(self.labels),)

    def main(self, predictions: Floats) -> Floats:
        return predictions[..., -1]

    @property
    def main_title(self) -> str:
        return f"probability of {quoted(self.labels[-1:])}"

    def probabilities(self, predictions: Floats) -> dict[Hashable, Floats]:
        return dict(zip(self.labels, predictions.T, strict=True))

    def response(self, y: Codes, strata: Any = None) -> Codes:
        return y

    def covariates(self, y: Codes) -> Floats:
        return (y[:, np.newaxis] >= np.arange(1, len(self.labels))).astype(float)

    def patients_note(self, y: Codes, parameters: int) -> str | None:
        below = np.bincount(y).cumsum()[:-1] / len(y)
        return size_note(len(y), parameters, prevalence=float(np.minimum(below, 1 - below).max()))

    def observed(self, y: Codes, index: pd.Index) -> pd.Series:
        return pd.Series(self.labelled(y), index, name=self.name)

    def labelled(self, codes: Codes) -> Any:
        return pd.Categorical.from_codes(codes, pd.Index(self.labels), ordered=True)

    def prediction_columns(self, predictions: Floats, cutoffs: Any) -> dict[str, Any]:
        likeliest = np.where(np.isnan(predictions[:, 0]), -1, predictions.argmax(axis=1))
        chances = self.probabilities(predictions)
        columns = {f"probability_{level_name(label)}": own for label, own in chances.items()}
        return columns | {"predicted": self.labelled(likeliest)}

    def strata(self, y: Codes) -> Codes:
        return y

    def for_r(self, y: Codes) -> Codes:
        return y + 1

    def encode(self) -> dict[str, Any]:
        return super().encode() | {"unused": self.unused}

    @classmethod
    def decode(cls, stored: dict[str, Any]) -> Self:
        labels, unused = entries.labels(stored, "labels", 2), entries.labels(stored, "unused", 0)
        return cls(str(stored["name"]), tuple(labels), tuple(unused))
