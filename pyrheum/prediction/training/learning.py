"""From training rows to pipelines: tune, fit, stack, recalibrate and choose the cutoff."""

from typing import Any

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.core.random import Seed
from pyrheum.formula.design import Design
from pyrheum.prediction.model_frame import ModelFrame, Rows
from pyrheum.prediction.models.adapter import Adapter, TrainingSet
from pyrheum.prediction.models.specification import Specification
from pyrheum.prediction.training.fold import Fold
from pyrheum.prediction.training.inference import correct_errors
from pyrheum.prediction.training.pipeline import (
    Decision,
    MemberPredictions,
    Pipeline,
    StackedPipeline,
    Tuning,
)
from pyrheum.prediction.training.recalibration import METHODS, Platt
from pyrheum.prediction.training.recipe import Recipe
from pyrheum.prediction.training.tuning import best_of, held_out_predictions, sweep
from pyrheum.stats.metrics import best_cutoff


def train(
    frame: ModelFrame, recipe: Recipe, seed: Seed, rows: Rows | None = None
) -> dict[str, Pipeline]:
    """Fit the models that the user listed to some rows of a frame, by default all.

    Nothing warns here, so that resampling can count each model's cautions instead.
    """
    fold = Fold(frame, np.arange(len(frame)) if rows is None else rows, recipe, seed)
    stacked = any(model.members for model in recipe.models.values())
    pipelines, out_of_fold = {}, {}
    for name, model in recipe.models.items():
        if not model.members:
            pipelines[name], out_of_fold[name] = _single(fold, model, stacked)
    for name, model in recipe.models.items():
        if model.members:
            x = np.column_stack([out_of_fold[each] for each in model.members])
            pipelines[name] = _stack(fold, model, {k: pipelines[k] for k in model.members}, x)
    return {name: pipelines[name] for name in recipe.shown}


def train_alone(frame: ModelFrame, recipe: Recipe, seed: Seed, columns: Rows) -> Pipeline:
    """Fit a recipe's one model to only those terms that some of the filled columns give."""
    fold = Fold(frame, np.arange(len(frame)), recipe.changed(recalibrate=None, cutoff=None), seed)
    fold.eligible = np.setdiff1d(columns, fold.fixed)
    return _single(fold, recipe.models[recipe.shown[0]], stacked=False)[0]


def _single(fold: Fold, model: Specification, stacked: bool) -> tuple[Pipeline, Any]:
    """Return a pipeline and, if any step needs them, its out-of-fold predictions."""
    sizes, best, out_of_fold = fold.options.select, 0, None
    candidates = [(size, setting) for size in sizes for setting in model.settings]
    if stacked or len(candidates) > 1 or _learns_decision(fold, model):
        by_fold = [held_out_predictions(held, model) for held in fold.watched("Inner folds")]
        best, out_of_fold = best_of(fold, model, by_fold)
    size, setting = candidates[best]
    features, training = fold.prepared(model, size)
    fit, selected = fold.fitted(model, setting, training), fold.selects(size)
    if model.shown:
        fit.refuse_saturated()
    pooling = None
    if fit.has_tests and not selected:
        pooling = correct_errors(fold, features, fit, training)
    tuning = _tuning(fold, model, setting | {"select": size} if len(sizes) > 1 else setting)
    decision = _decision(fold, fit, out_of_fold)
    return Pipeline(features, fit, decision, tuning, selected, pooling), out_of_fold


def _stack(fold: Fold, model: Specification, members: dict[str, Pipeline], x: Floats) -> Pipeline:
    """Fit to ``x``, the members' predictions for the rows that the inner folds held out."""
    rows = np.concatenate([held.rows for held in fold.inner])
    y, terms, best, out_of_fold = fold.frame.y[rows], list(members), 0, None
    if len(model.settings) > 1 or _learns_decision(fold, model):
        by_fold, first = [], 0
        for held in fold.inner:
            rest, new = ~np.isin(rows, held.rows), x[first : first + len(held.rows)]
            if not fold.outcome.varies(y[rest]):
                raise DataError("To tune a stack or set its cutoff, use tune=rh.kfold(5).")
            by_fold.append(sweep(fold, model, TrainingSet(x[rest], terms, y[rest]), new))
            first += len(new)
        best, out_of_fold = best_of(fold, model, by_fold)
    fit = fold.fitted(model, model.settings[best], TrainingSet(x, terms, y))
    features = MemberPredictions.of(members, Design(fold.formula, fold.columns))
    decision, tuning = _decision(fold, fit, out_of_fold), _tuning(fold, model, model.settings[best])
    return StackedPipeline(features, fit, decision, tuning, selected=True)


def _tuning(fold: Fold, model: Specification, chosen: dict[str, Any]) -> Tuning:
    metric = fold.recipe.tuning_metric(model, fold.outcome)
    return Tuning(chosen, f"{metric.name} by {fold.options.tune}" if chosen else None)


def _learns_decision(fold: Fold, model: Specification) -> bool:
    raw = model.adapter(model.estimator, fold.outcome).needs_recalibration
    return bool(raw or fold.options.recalibrate or fold.options.cutoff_rule)


def _decision(fold: Fold, fit: Adapter, out_of_fold: Any) -> Decision:
    """Learn any recalibration and cutoff, neither of which sees an in-sample score."""
    given, rule, recalibration = fold.options.cutoff, fold.options.cutoff_rule, None
    cutoff = given if isinstance(given, float) else fit.cutoff
    method = fold.options.recalibrate or ("platt" if fit.needs_recalibration else None)
    if method or rule:
        events = fold.outcome.events(np.concatenate([held.y for held in fold.inner]))
        if method:
            recalibration = METHODS[method].of(events, out_of_fold)
            if isinstance(recalibration, Platt) and fit.rescaled(0.0, 1.0):
                recalibration = Platt(recalibration.intercept, recalibration.slope)
            out_of_fold = recalibration(out_of_fold)
        if rule:
            cutoff = best_cutoff(events, out_of_fold, rule)
    return Decision(recalibration, cutoff, rule)
