"""All that was learnt from some training rows: how to get from values to a prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import FitError
from pyrheum.core.parallel import stop_if_cancelled
from pyrheum.formula.design import Design
from pyrheum.formula.parsing import Formula
from pyrheum.prediction.model_frame import ModelFrame, Rows
from pyrheum.prediction.models.adapter import Adapter, TrainingSet
from pyrheum.prediction.models.rubin import Pooling
from pyrheum.prediction.preprocessing.features import Features
from pyrheum.prediction.training.recalibration import Platt, Recalibration


@dataclass(frozen=True)
class Decision:
    """How a model's own predictions become risks, and risks labels."""

    recalibration: Recalibration | None = None
    cutoff: float | None = None
    rule: str | None = None  # That which chose the cutoff.


@dataclass(frozen=True)
class Tuning:
    """The settings that were chosen, of which "select" is the size, and by what."""

    chosen: dict[str, Any] = field(default_factory=dict)
    criterion: str | None = None


@dataclass(frozen=True, eq=False)
class Pipeline:
    """Values pass through ``features``, ``model`` and ``decision``."""

    features: Features
    model: Adapter
    decision: Decision = field(default_factory=Decision)
    tuning: Tuning = field(default_factory=Tuning)
    selected: bool = False  # Whether the outcome had a say in which predictors are used.
    pooling: Pooling | None = None  # If the estimates come from several imputations.

    @property
    def formula(self) -> Formula:
        """The terms that are in the model, and its outcome."""
        return self.features.design.formula

    @property
    def members(self) -> dict[str, "Pipeline"]:
        """The pipelines whose predictions are its inputs."""
        return {}

    @cached_property
    def risk_model(self) -> Adapter:
        """The model, with its recalibration in its coefficients where that is exact."""
        line = self.decision.recalibration
        if isinstance(line, Platt) and line == Platt(line.intercept, line.slope):
            return self.model.rescaled(line.intercept, line.slope) or self.model
        return self.model

    @property
    def is_rescaled(self) -> bool:
        """Whether ``risk_model`` holds the recalibration."""
        return self.risk_model is not self.model

    @property
    def last_step(self) -> Recalibration | None:
        """The recalibration, unless ``risk_model`` holds it."""
        return None if self.is_rescaled else self.decision.recalibration

    def at_horizon(self, at: float | None) -> Self:
        """Return the pipeline that gives risks by a time, or itself for None."""
        if at is None:
            return self
        outcome = self.model.outcome.at_horizon(at)
        return replace(self, model=type(self.model)(self.model.estimator, outcome))

    def inputs(self, values: Floats) -> Any:
        """Return rows as the estimator takes them."""
        return self.features.inputs(self.features.filled(values))

    def training_set(self, frame: ModelFrame) -> TrainingSet:
        """Return all of a frame's rows as the estimator learns from them."""
        features, filled = self.features, self.features.filled(frame.values)
        return TrainingSet(
            features.inputs(filled),
            features.terms,
            frame.y,
            self.formula.intercept,
            weights=frame.weights,
            patients=frame.patients if frame.n_patients < len(frame) else None,
            **features.given(filled),
        )

    def predict(self, values: Floats) -> Floats:
        """Predict for rows that may have gaps."""
        return self.predict_filled(self.features.filled(values))

    def predict_filled(self, filled: Floats) -> Floats:
        """Predict for rows that ``features`` has filled."""
        return self.predict_inputs(self.features.inputs(filled), **self.features.given(filled))

    def predict_inputs(self, x: Any, **given: Any) -> Floats:
        """Predict from the estimator's inputs."""
        scores = self.risk_model.predict(x, **given)
        if lacking := np.isnan(scores).reshape(len(scores), -1).any(axis=1).sum():
            raise FitError(
                f"{self.model.title} gives no probability (NaN) for {lacking:,} of "
                f"{len(scores):,} rows. Check its options, and look for constant predictors."
            )
        return self.recalibrated(scores)

    def recalibrated(self, scores: Floats) -> Floats:
        """Return the risks for the predictions of ``risk_model``, of any shape."""
        return scores if self.last_step is None else self.last_step(scores)

    def uncalibrated(self) -> Self:
        """Return the pipeline that gives the model's own predictions."""
        return replace(self, decision=Decision(cutoff=self.model.cutoff))

    def permuted(
        self, filled: Floats, groups: Sequence[list[int]], orders: Rows
    ) -> Iterator[Floats]:
        """Yield the predictions with each group of filled columns in turn permuted.

        Each answer is order by row. In order ``r``, row ``i`` takes from row ``orders[r, i]``.
        """
        x, own = self.features.inputs(filled), self.features.own_inputs()
        unchanged = self.predict_inputs(x, **self.features.given(filled))
        used = set(self.features.used.tolist())
        shape = *orders.shape, *unchanged.shape[1:]
        direct = {
            group[0]: own[group[0]] for group in groups if len(group) == 1 and group[0] in own
        }
        quick, stacked = self.risk_model.permuted(x, list(direct.values()), orders), None
        for group in groups:
            stop_if_cancelled()
            if used.isdisjoint(group):
                yield np.broadcast_to(unchanged, shape)
            elif quick is not None and group[0] in direct:
                yield self.recalibrated(next(quick))
            else:
                stacked = np.tile(filled.T, len(orders)).T if stacked is None else stacked
                stacked[:, group] = filled[:, group][orders.ravel()]
                yield self.predict_filled(stacked).reshape(shape)
                stacked[:, group] = np.tile(filled[:, group], (len(orders), 1))


@dataclass(frozen=True, eq=False, kw_only=True)
class MemberPredictions(Features):
    """The inputs of a stack. Its design only records the formula."""

    members: dict[str, Pipeline]

    @classmethod
    def of(cls, members: dict[str, Pipeline], design: Design) -> Self:
        """Join pipelines that fill their rows alike."""
        parts = [each.features for each in members.values()]
        return cls(
            columns=parts[0].columns,
            unseen=parts[0].unseen,
            imputer=parts[0].imputer,
            used=np.unique(np.concatenate([each.used for each in parts])),
            design=design,
            takes="array",
            scaling=None,
            terms=list(members),
            n_auxiliary=parts[0].n_auxiliary,
            members={name: each.uncalibrated() for name, each in members.items()},
        )

    def inputs(self, filled: Floats) -> Floats:
        return np.column_stack([each.predict_filled(filled) for each in self.members.values()])

    @property
    def kept(self) -> list[str]:
        return [self.design.columns[j].name for j in self.used]

    def own_inputs(self) -> dict[int, int]:
        return {}


@dataclass(frozen=True, eq=False)
class StackedPipeline(Pipeline):
    """A pipeline whose model takes other pipelines' predictions."""

    features: MemberPredictions

    @property
    def members(self) -> dict[str, Pipeline]:
        return self.features.members

    def permuted(
        self, filled: Floats, groups: Sequence[list[int]], orders: Rows
    ) -> Iterator[Floats]:
        """Let each member take its own short cut."""
        members = [each.permuted(filled, groups, orders) for each in self.members.values()]
        for answers in zip(*members, strict=True):
            x = np.column_stack([each.ravel() for each in answers])
            yield self.predict_inputs(x).reshape(orders.shape)
