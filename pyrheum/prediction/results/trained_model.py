"""A pipeline with what it was trained on, and how it reads and predicts new rows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, cast

import numpy as np
import pandas as pd

from pyrheum.core.arguments import one_of
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.core.result import Result
from pyrheum.data.missing_codes import check_against_range
from pyrheum.formula.columns import named_table, read_columns
from pyrheum.formula.term_words import Choices
from pyrheum.prediction.model_frame import ModelFrame, Rows, rows_of, usable_rows
from pyrheum.prediction.outcomes.outcome import Outcome
from pyrheum.prediction.results.training_summary import (
    TrainingSummary,
    Validated,
    training_choices,
    training_ranges,
)
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.wording.names import ModelWords
from pyrheum.prediction.wording.subject import Subject


@dataclass(kw_only=True, repr=False, eq=False)
class TrainedModel(Result):
    """The part of a fitted model that all its methods share."""

    pipeline: Pipeline
    training: ModelFrame | TrainingSummary  # A model file holds only the summary.
    groups: str | None
    missing: str | None
    validated: Validated | None = None

    @property
    def _outcome(self) -> Outcome:
        return self.pipeline.model.outcome

    @property
    def n(self) -> int:
        """The number of training rows."""
        return len(self.training)

    @property
    def n_events(self) -> int:
        """The number of events among the training rows."""
        if "n_events" not in self.training.counts:
            raise DataError(f"{self._outcome.name} is {self._outcome.kind}, so has no events.")
        return self.training.counts["n_events"]

    @property
    def labels(self) -> tuple[Hashable, ...]:
        """The outcome's labels, the event second."""
        return self._outcome.labels

    @property
    def classes(self) -> tuple[Hashable, ...]:
        """The outcome's labels in the estimator's order. Other libraries' get them as 0 and 1."""
        return self.pipeline.model.classes

    @property
    def estimator(self) -> Any:
        """The fitted scikit-learn estimator. It takes ``design()``, and predicts ``classes``."""
        return self.pipeline.model.estimator

    @property
    def cutoff(self) -> float | None:
        """The probability at or above which ``predict`` gives the event."""
        return self.pipeline.decision.cutoff

    @property
    def columns(self) -> list[str]:
        """The columns that new data must have."""
        features = self.pipeline.features
        return [features.columns[j].name for j in features.needed]

    @property
    def observed(self) -> pd.Series:
        """The outcome of each training row."""
        frame = self._frame("observed")
        return frame.outcome.observed(frame.y, frame.index)

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The lowest and highest training value of each numeric column that the model reads."""
        if isinstance(self.training, TrainingSummary):
            return self.training.ranges
        return training_ranges(self.training, self.pipeline)

    @cached_property
    def choices(self) -> Choices:
        """The training values of each numeric column that has only codes, such as 0 and 1.

        :meta private:
        """
        if isinstance(self.training, TrainingSummary):
            return self.training.choices
        return training_choices(self.training, self.pipeline)

    @cached_property
    def words(self) -> ModelWords:
        """The model in the user's labels.

        :meta private:
        """
        return ModelWords(self.pipeline, self.codebook, self.choices)

    @property
    def subject(self) -> Subject:
        """The model, as the results that look into it speak of it.

        :meta private:
        """
        at_chance = self.validated is not None and not self.validated.beats_chance
        return Subject(self.words.name, self.words.outcome, at_chance, self.methods())

    def design(self, new: Any = None) -> pd.DataFrame:
        """Return the estimator's inputs, by default for the training rows.

        This is R's ``model.matrix`` without the intercept; for a forest, its ``model.frame``.
        """
        values, index = self._rows(new, "design() without data")
        inputs, names = self.pipeline.inputs(values), self.pipeline.features.terms
        return pd.DataFrame(inputs, columns=names, copy=True).set_axis(index)

    def predict_proba(
        self,
        new: Any,
        *,
        at: float | Sequence[float] | None = None,
        missing: Literal["drop"] | None = None,
    ) -> Any:
        """Return each row's probability of the event, on ``new``'s index.

        ``new`` is a table, or one patient as a dict or a Series.
        A row that lacks a predictor is refused or, if ``missing="drop"`` here or in the fit, NaN.
        A Cox model gives the risk by the time ``at``, by default the fit's. Several times, or an
        ordinal model's levels, give a DataFrame with a column for each.
        """
        if pd.api.types.is_list_like(at):
            times: Any = at
            return pd.DataFrame({t: self.predict_proba(new, at=t, missing=missing) for t in times})
        pipeline = self.pipeline.at_horizon(cast(float, at))
        found, index = self._predictions(pipeline, new, missing)
        columns = pipeline.model.outcome.probabilities(found)
        if len(columns) > 1:
            return pd.DataFrame(columns, index)
        return pd.Series(columns["probability"], index, name="probability")

    def predict(self, new: Any, *, missing: Literal["drop"] | None = None) -> pd.Series:
        """Return each row's label: the event where its probability is at least ``cutoff``.

        An ordinal model gives the likeliest level, a linear one the expected value, and a Cox
        model the log hazard ratio against the training rows' mean.
        """
        found, index = self._predictions(self.pipeline, new, missing)
        predicted = self._outcome.prediction_columns(found, self.cutoff)["predicted"]
        return pd.Series(predicted, index, name=self._outcome.name)

    def predictions(
        self, new: Any, *, at: float | None = None, missing: Literal["drop"] | None = None
    ) -> pd.DataFrame:
        """Return ``predicted``, as ``predict`` gives it, and any probabilities, in one table."""
        pipeline = self.pipeline.at_horizon(at)
        found, index = self._predictions(pipeline, new, missing)
        columns = pipeline.model.outcome.prediction_columns(found, self.cutoff)
        return pd.DataFrame({"predicted": columns["predicted"]} | columns, index)

    def _predictions(
        self, pipeline: Pipeline, new: Any, missing: str | None
    ) -> tuple[Floats, pd.Index]:
        new = _new_patients(new)
        values, rows, _ = self._read(new, "new", missing, needed=False)
        found = np.full((len(new), *pipeline.model.outcome.prediction_shape), np.nan)
        if len(rows):
            found[rows] = pipeline.predict(values)
        return found, new.index

    def _frame(self, purpose: str) -> ModelFrame:
        if isinstance(self.training, TrainingSummary):
            raise DataError(
                f"{purpose} needs the training rows, which a model from a file, from R or from a "
                "paper does not hold. Use the model that rh.fit or update() returned."
            )
        return self.training

    def _rows(self, data: Any, purpose: str) -> tuple[Floats, pd.Index]:
        if data is None:
            frame = self._frame(purpose)
            return frame.values, frame.index
        data = named_table(data)
        values, rows, _ = self._read(data, "data", None)
        return values, data.index[rows]

    def _read(
        self,
        data: pd.DataFrame,
        name: str,
        missing: str | None,
        wanted: Any = None,
        needed: bool = True,
    ) -> tuple[Floats, Rows, pd.Series]:
        """Return the usable rows' values and positions, and the record of the others."""
        columns, read = self.pipeline.features.columns, self.pipeline.features.needed
        compared = self.pipeline.formula.compared
        auxiliary = columns[len(columns) - self.pipeline.features.n_auxiliary :]
        if absent := [each.name for each in auxiliary if each.name not in data]:
            data = data.assign(**dict.fromkeys(absent, np.nan))
        values = read_columns(data, [columns[j] for j in read], name, compared=compared)
        for j, own in zip(read, values.T, strict=True):
            if limits := self.ranges.get(columns[j].name):
                check_against_range(data, columns[j].name, own, *limits)
        if len(read) < len(columns):  # Those that selection dropped need not be measured.
            known, values = values, np.zeros((len(data), len(columns)), order="F")
            values[:, read] = known
        one_of("missing", missing, [None, "drop"])
        wanted = np.ones(len(data), dtype=bool) if wanted is None else wanted
        missing = missing or self.missing
        rows, omitted = usable_rows(columns, values, wanted, data.index, missing, needed=needed)
        return rows_of(values, rows) if len(omitted) else values, rows, omitted

    def _new_rows(self, new: Any) -> tuple[Floats, pd.Index]:
        return self._rows(_new_patients(new), "A prediction")


def _new_patients(new: Any) -> pd.DataFrame:
    """Take a dict of single values, or a Series, to be one patient."""
    one = isinstance(new, pd.Series) or (
        isinstance(new, dict) and all(map(pd.api.types.is_scalar, new.values()))
    )
    return named_table([new] if one else new, "new")
