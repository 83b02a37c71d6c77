"""Some training rows, with the preprocessing that every model and setting shares."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, FitError
from pyrheum.core.parallel import in_turn, stop_if_cancelled
from pyrheum.core.random import Seed
from pyrheum.prediction.model_frame import ModelFrame, Rows, rows_of
from pyrheum.prediction.models.adapter import Adapter, TrainingSet, numpy_seed
from pyrheum.prediction.models.specification import Specification
from pyrheum.prediction.outcomes.binary import Binary
from pyrheum.prediction.outcomes.outcome import Coded
from pyrheum.prediction.preprocessing.features import Features, coded, fill, scaling_of
from pyrheum.prediction.preprocessing.imputation import learn_imputer
from pyrheum.prediction.preprocessing.selection import (
    indicator_columns,
    narrowed,
    rare_binary,
    with_columns,
)
from pyrheum.prediction.preprocessing.unseen_levels import unseen_levels
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.training.recipe import Recipe
from pyrheum.prediction.training.splits import kfold

_INNER_FOLDS = 5  # The usual balance of bias and time, where the user set no inner splits.
_PERMUTATIONS = 5  # In each inner fold, so that a ranking averages 25.


@dataclass(frozen=True, eq=False)
class HeldOut:
    """An inner fold, and the rows that it did not train on, filled by its imputer."""

    fold: "Fold"
    rows: Rows
    filled: Floats
    y: Coded


class Fold:
    """Learns from ``rows`` alone. Its ``inner`` folds learn their own preprocessing afresh."""

    def __init__(self, frame: ModelFrame, rows: Rows, recipe: Recipe, seed: Seed) -> None:
        self.frame, self.rows, self.recipe, self.seed = frame, rows, recipe, seed
        self.outcome, self.options = frame.outcome, recipe.options
        self.is_whole = np.array_equal(rows, np.arange(len(frame)))
        self.values = frame.values if self.is_whole else rows_of(frame.values, rows)
        self.y = frame.y[rows]
        if not self.outcome.varies(self.y):
            raise FitError(
                f"The training rows have {self.outcome.lack}, so no model can be fitted."
            )
        self.unseen = [] if self.is_whole else unseen_levels(frame.columns, self.values)
        self.imputer, self.filled, added = None, self.values, []
        if method := self.options.impute:
            self.imputer = learn_imputer(method, frame.columns, self.values, self.options.indicate)
            self.filled = self.imputer.filled(self.values)
            added = indicator_columns(frame.columns, self.imputer.indicated)
        self.columns, self.formula = [*frame.columns, *added], with_columns(frame.formula, added)
        # The columns of offsets and strata come first, and are always kept.
        roles = (*self.formula.offsets, *self.formula.strata)
        self.fixed = np.arange(len({name for each in roles for name in each.columns}))
        eligible = np.arange(len(self.columns)) >= len(self.fixed)
        eligible[len(frame.formula.columns) : len(frame.columns)] = False  # Auxiliary.
        if self.options.drop_rare:
            measured = np.hstack([self.values, self.filled[:, len(frame.columns) :]])
            eligible &= ~rare_binary(measured, self.options.drop_rare)
        self.eligible = np.flatnonzero(eligible)
        self._rankings: dict[Specification | None, Rows] = {}

    @cached_property
    def inner(self) -> list[HeldOut]:
        """The folds of ``tune``, or else five, that keep each patient on one side."""
        frame, held = self.frame, []
        n_patients = len(np.unique(frame.patients[self.rows]))
        splitter = self.options.tune or kfold(max(min(_INNER_FOLDS, n_patients), 2))
        try:
            splits = splitter.splits(frame, self.rows, self.seed)
        except DataError as error:
            raise DataError(
                f"The {len(self.rows):,} training rows must be split again, for out-of-fold "
                f"predictions, but {error}"
            ) from error
        for split in splits:
            stop_if_cancelled()
            fold = Fold(frame, split.train, self.recipe, self.seed)
            filled = fill(rows_of(frame.values, split.test), fold.unseen, fold.imputer)
            held.append(HeldOut(fold, split.test, filled, frame.y[split.test]))
        return held

    def watched(self, doing: str) -> Iterator[HeldOut]:
        """Yield the inner folds under a bar, unless this is one split of a job that has its own."""
        return in_turn(self.inner, doing if self.is_whole else "", "fold")

    def selects(self, size: int | None) -> bool:
        """Say whether the outcome chooses the predictors, or their number."""
        return size is not None and (size < len(self.eligible) or len(self.options.select) > 1)

    def prepared(self, model: Specification, size: int | None) -> tuple[Features, TrainingSet]:
        """Learn a model's features, of at most ``size`` columns, and apply them to these rows."""
        kept = self.eligible
        if size is not None and size < len(kept):
            kept = np.sort(self._ranking(model)[:size])
        design, used = narrowed(self.formula, self.columns, np.append(self.fixed, kept))
        if states := self.recipe.states:
            for i, variable in enumerate(design.formula.variables):
                design.states[i] = deepcopy(states.get(variable.label, {}))
        imputer, filled = self.imputer, self.filled
        if self.recipe.confined and imputer and size and len(used) < len(self.columns):
            imputer = imputer.confined(self.frame.columns, self.values, used)
            filled = imputer.filled(self.values)
        x, terms = coded(design, model.adapter.takes, filled, used)
        scaling = scaling_of(x) if model.scaled else None
        features = Features(
            columns=self.frame.columns,
            unseen=self.unseen,
            imputer=imputer,
            used=used,
            design=design,
            takes=model.adapter.takes,
            scaling=scaling,
            terms=terms,
            n_auxiliary=len(self.options.auxiliary),
        )
        x = x if scaling is None else (x - scaling[0]) / scaling[1]
        drops = bool(self.options.drop_rare) or self.options.select != (None,)
        return features, TrainingSet(
            x,
            terms,
            self.y,
            self.formula.intercept,
            drops,
            weights=self.frame.weights_of(self.rows),
            patients=self.frame.patients[self.rows],
            **features.given(filled),
        )

    def fitted(self, model: Specification, setting: dict[str, Any], rows: TrainingSet) -> Adapter:
        """Fit one setting."""
        fit = model.new(setting, self.outcome, self.seed)
        fit.fit(rows)
        return fit

    def _ranking(self, model: Specification) -> Rows:
        """Return the eligible columns, the most important first."""
        by_forest = self.options.select_by != "permutation" and isinstance(self.outcome, Binary)
        key = None if by_forest else model
        if key not in self._rankings:
            importance = self._gini() if by_forest else self._permutation_losses(model)
            self._rankings[key] = self.eligible[np.argsort(-importance, kind="stable")]
        return self._rankings[key]

    def _gini(self) -> Floats:
        from pyrheum.forest.estimator import RandomForest

        x: Any = self.filled[:, self.eligible]
        factors = [k for k, j in enumerate(self.eligible) if self.columns[j].levels]
        if factors:
            x = pd.DataFrame(x).astype(dict.fromkeys(factors, "category"))
        forest = RandomForest(random_state=self.seed)
        return forest.fit_rows(x, self.outcome.events(self.y), sort=True).feature_importances_

    def _permutation_losses(self, model: Specification) -> Floats:
        """Return the model's loss in the inner folds when each eligible column is permuted."""
        losses = dict.fromkeys((self.columns[j].name for j in self.eligible), 0.0)
        random, metric = np.random.default_rng(numpy_seed(self.seed)), self.outcome.metrics[0]
        # Tuning comes after ranking, so a tuned model ranks at the middle of its grid.
        setting = model.settings[len(model.settings) // 2]
        for held in self.watched("Ranking predictors"):
            if not self.outcome.varies(held.y):
                continue
            features, training = held.fold.prepared(model, None)
            pipeline = Pipeline(features, held.fold.fitted(model, setting, training))
            weights = self.frame.weights_of(held.rows)
            whole = metric.score(held.y, pipeline.predict_filled(held.filled), None, weights)
            if np.isnan(whole):
                continue
            orders = np.array([random.permutation(len(held.rows)) for _ in range(_PERMUTATIONS)])
            each_alone = [[j] for j in range(len(held.fold.columns))]
            answers = pipeline.permuted(held.filled, each_alone, orders)
            for column, repeats in zip(held.fold.columns, answers, strict=True):
                if column.name in losses:
                    scores = (metric.score(held.y, each, None, weights) for each in repeats)
                    losses[column.name] += sum(metric.loss(whole, score) for score in scores)
        return np.array(list(losses.values()))
