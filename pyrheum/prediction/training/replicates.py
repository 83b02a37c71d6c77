"""A recipe repeated in bootstrap samples of the patients."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.errors import DataError, FitError
from pyrheum.core.parallel import one_thread_each, run_tasks
from pyrheum.core.random import Seed, generator
from pyrheum.formula.design import Design
from pyrheum.prediction.model_frame import ModelFrame, Rows
from pyrheum.prediction.outcomes.time_to_event import RISK
from pyrheum.prediction.training.learning import train
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.training.recipe import Recipe
from pyrheum.regression.baseline_hazard import resampled_risks
from pyrheum.regression.event_times import EventTimes
from pyrheum.regression.likelihoods import Family
from pyrheum.regression.proportional_odds import level_probabilities
from pyrheum.regression.refits import ordinal_refits, refit

_MOST_CELLS = 200_000_000  # Samples times rows: a few GB of predictions.


@dataclass(frozen=True, eq=False)
class Replicates:
    """The samples that could be fitted. Each field has an entry for each."""

    counts: NDArray[np.int64]  # How often it has each row.
    predictions: Floats  # Its model's, for all the original rows.
    cutoffs: list[float | None]
    n_troubled: int  # Those with separation, or another caution.
    # For maximum-likelihood fits, the linear predictors, whose slope in their own sample is 1.
    predictors: Floats | None = None
    response: Any = None  # With those, the outcome as the kernels take it.

    def rows(self, i: int) -> Rows:
        """Return the rows of one sample."""
        return _drawn(self.counts[i])


def replicates(
    frame: ModelFrame, recipe: Recipe, fitted: Pipeline, times: int, seed: Seed, n_jobs: int | None
) -> Replicates:
    """Draw patients as ``sample(n, replace = TRUE)`` does, once for each sample, and refit."""
    if times * len(frame) > _MOST_CELLS:
        most = _MOST_CELLS // len(frame)
        raise DataError(f"With {len(frame):,} rows, times can be at most {most:,}.")
    random, n = generator(seed), frame.n_patients
    counts = np.array(
        [np.bincount(random.sample(n, replace=True) - 1, minlength=n) for _ in range(times)]
    )
    counts = counts if n == len(frame) else counts[:, frame.patients]
    if _is_plain(frame, recipe, fitted):
        with one_thread_each():
            return _solved_together(frame, fitted, counts)
    seeds = random.sample(2**31 - 1, times, replace=True).tolist()
    work = partial(_one_sample, frame, replace(recipe, states=_states(frame, fitted)))
    tasks, prefer = list(zip(counts, seeds, strict=True)), recipe.workers(frame)
    answers = list(
        run_tasks(work, tasks, n_jobs=n_jobs, progress="Bootstrap", unit="sample", prefer=prefer)
    )
    kept = [i for i, answer in enumerate(answers) if answer is not None]
    done = [answer for answer in answers if answer is not None]
    predictions, cutoffs = np.array([x[0] for x in done]), [x[1] for x in done]
    return Replicates(counts[kept], predictions, cutoffs, sum(x[2] for x in done))


def _drawn(counts: NDArray[np.int64]) -> Rows:
    return np.arange(len(counts)).repeat(counts)


def _states(frame: ModelFrame, fitted: Pipeline) -> dict[str, Any]:
    """Return the knots of all the rows, even for terms that the fit did not select."""
    design = fitted.features.design
    if fitted.features.is_narrowed or fitted.members:
        design = Design(frame.formula, frame.columns)
        design.evaluated(fitted.features.filled(frame.values))
    return {design.formula.variables[i].label: state for i, state in design.states.items()}


def _one_sample(
    frame: ModelFrame, recipe: Recipe, task: tuple[NDArray[np.int64], int]
) -> tuple[Floats, float | None, bool] | None:
    """Copies of a row keep their patient's number, and so share every inner fold."""
    try:
        (pipeline,) = train(frame, recipe, task[1], _drawn(task[0])).values()
        troubled = bool(pipeline.model.cautions())
        return pipeline.predict(frame.values), pipeline.decision.cutoff, troubled
    except (FitError, DataError):  # The sample lacks events, or a level that a term needs.
        return None


def _is_plain(frame: ModelFrame, recipe: Recipe, fitted: Pipeline) -> bool:
    """Say whether the recipe is one maximum-likelihood fit, all in its coefficients."""
    options, outcome, model = recipe.options, frame.outcome, fitted.model
    steps = options.impute, options.drop_rare, options.recalibrate, options.cutoff_rule
    if any(steps) or options.select != (None,) or fitted.tuning.chosen:
        return False
    if outcome.family == "cox" and outcome.settings["at"] is not None and len(outcome.labels) > 1:
        return False  # Each competing event has a model of its own.
    return model.name == outcome.usual_model and model.has_tests


def _solved_together(frame: ModelFrame, fitted: Pipeline, counts: NDArray[np.int64]) -> Replicates:
    rows, model, outcome = fitted.training_set(frame), fitted.model, frame.outcome
    own, y = model.coefficients(), outcome.response(rows.y, rows.strata)
    assert own is not None
    given: dict[str, Any] = {"weights": rows.weights, "offset": rows.offset}
    n_intercepts = len(own.intercepts)
    if outcome.family == "ordinal":
        fits = ordinal_refits(rows.x, y, counts, **given)
    else:
        family = cast(Family, outcome.family)
        intercept = family != "cox" and getattr(model.estimator, "fit_intercept", rows.intercept)
        fits, n_intercepts = (
            refit(rows.x, y, family, counts, intercept=intercept, **given),
            int(intercept),
        )
    # As in rms, a sample that loses a column is dropped, and a separated one is kept.
    lost = (fits.aliased & fits.estimable).any(axis=1)
    kept = ~lost & np.isfinite(fits.coefficients).all(axis=1)
    if (at := outcome.settings.get("at")) is not None:
        kept &= _followed(y, counts, at)
    intercepts, slopes = np.hsplit(fits.coefficients[kept], [n_intercepts])
    predictors = slopes @ rows.x.T
    if rows.offset is not None:
        predictors += rows.offset
    if outcome.family == "ordinal":
        predictions = np.array(list(map(level_probabilities, intercepts, predictors)))
    else:
        predictors += intercepts.sum(axis=1, keepdims=True)
        shift = own.intercepts.sum()
        predictions = np.array([model.from_predictor(x - shift, rows.strata) for x in predictors])
    if at is not None and kept.any():  # Each sample has its own baseline hazard.
        predictions[..., RISK] = resampled_risks(y, predictors, counts[kept], at, rows.weights)
    self_calibrated = rows.offset is None and (n_intercepts > 0 or outcome.family == "cox")
    return Replicates(
        counts[kept],
        predictions,
        [fitted.decision.cutoff] * len(slopes),
        int((~fits.sound[kept]).sum()),
        predictors if self_calibrated else None,
        y,
    )


def _followed(y: EventTimes, counts: NDArray[np.int64], at: float) -> Mask:
    """Mark the samples in which every stratum is followed to the horizon."""
    strata = np.zeros(len(y), np.intp) if y.strata is None else y.strata
    stayed = (
        counts[:, (strata == each) & (y.time >= at)].any(axis=1) for each in np.unique(strata)
    )
    return np.all(list(stayed), axis=0)
