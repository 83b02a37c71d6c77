"""Out-of-fold predictions for every setting of a model, and the choice among them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import FitError
from pyrheum.core.parallel import stop_if_cancelled
from pyrheum.prediction.model_frame import rows_of
from pyrheum.prediction.models.adapter import TrainingSet
from pyrheum.prediction.models.specification import Specification
from pyrheum.prediction.training.fold import Fold, HeldOut
from pyrheum.prediction.training.recalibration import Platt
from pyrheum.stats.metrics import best_cutoff

_TIE = 1e-12  # Scores this close differ only by rounding.


def sweep(
    fold: Fold, model: Specification, training: TrainingSet, new: Any, **given: Any
) -> Floats:
    """Return the predictions for new inputs under each of the model's settings: setting by row."""
    along = model.adapter.along
    together: dict[Any, list[int]] = {}
    for i, setting in enumerate(model.settings):
        others = tuple(id(value) for name, value in setting.items() if name != along)
        together.setdefault(others, []).append(i)
    answers: dict[int, Floats] = {}
    for members in together.values():
        stop_if_cancelled()
        fit = model.new(model.settings[members[0]], fold.outcome, fold.seed)
        if along is None:
            fit.fit(training)
            answers |= dict.fromkeys(members, fit.predict(new, **given))
        else:
            default = getattr(fit.estimator, along)
            values = [model.settings[i].get(along, default) for i in members]
            answers |= zip(members, fit.path(values, training, new, **given), strict=True)
    return np.array([answers[i] for i in range(len(model.settings))])


def held_out_predictions(held: HeldOut, model: Specification) -> Floats:
    """Return them for each size of selection and, within it, each setting."""
    answers = []
    for size in held.fold.options.select:
        features, training = held.fold.prepared(model, size)
        filled = held.filled
        if features.imputer is not held.fold.imputer:
            filled = features.filled(rows_of(held.fold.frame.values, held.rows))
        new, given = features.inputs(filled), features.given(filled)
        answers.append(sweep(held.fold, model, training, new, **given))
    return np.concatenate(answers)


def best_of(fold: Fold, model: Specification, by_fold: Sequence[Floats]) -> tuple[int, Floats]:
    """Return the setting with the best mean over inner folds, and its out-of-fold predictions.

    Of equally good ones it is the first.
    """
    pooled, unfitted = np.hstack(by_fold), model.adapter(model.estimator, fold.outcome)
    possible = np.flatnonzero(~np.isnan(pooled).reshape(len(pooled), -1).any(axis=1))
    if not len(possible):
        raise FitError(
            f"{unfitted.title} has no setting that suits inner folds of "
            f"{len(fold.inner[0].fold.rows):,} training rows. Change its grid."
        )
    if len(possible) == 1:
        return possible[0], pooled[possible[0]]
    y = np.concatenate([held.y for held in fold.inner])
    metric = fold.recipe.tuning_metric(model, fold.outcome)
    ends = np.cumsum([len(held.rows) for held in fold.inner])
    parts = [slice(end - len(held.rows), end) for end, held in zip(ends, fold.inner, strict=True)]
    # Where no fold has both outcomes, as in leave-one-out, they are judged together.
    parts = [part for part in parts if fold.outcome.varies(y[part])] or [slice(None)]
    rule, cutoff = fold.options.cutoff_rule, fold.options.cutoff or 0.5
    # A raw score's own boundary is at a half; any other use of it needs risks.
    needs_risks = unfitted.needs_recalibration and not (metric.needs_cutoff and cutoff == 0.5)
    recalibrates = not metric.ranks_only and (fold.options.recalibrate or needs_risks)
    means, rows = [], np.concatenate([held.rows for held in fold.inner])
    for predictions in pooled[possible]:
        if recalibrates:
            predictions = Platt.of(fold.outcome.events(y), predictions)(predictions)
        if rule and metric.needs_cutoff:
            cutoff = best_cutoff(fold.outcome.events(y), predictions, rule)
        scores = [
            metric.score(y[p], predictions[p], cutoff, fold.frame.weights_of(rows[p]))
            for p in parts
        ]
        known = [score for score in scores if not np.isnan(score)]
        means.append(sum(known) / len(known) if known else np.nan)
    losses = np.nan_to_num(metric.loss(0.0, np.array(means)), nan=np.inf)
    best = possible[np.argmax(losses <= losses.min() + _TIE)]
    return best, pooled[best]
