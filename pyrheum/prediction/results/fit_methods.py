"""How a fitted model came about, for a methods paragraph and the reporting guidelines."""

from pyrheum.core.account import Step, Topic
from pyrheum.core.prose import interval_name
from pyrheum.prediction.model_frame import ModelFrame
from pyrheum.prediction.results.assumptions import assumption_step, is_quick, is_testable
from pyrheum.prediction.results.regression_methods import RegressionMethods
from pyrheum.prediction.wording import training_steps
from pyrheum.prediction.wording.names import in_sentence

UPDATES = {
    "none": "None",
    "intercept": "The intercept",
    "slope": "The intercept and one slope",
    "refit": "Every coefficient",
}


def methods(model: RegressionMethods) -> list[Step]:
    """Say how the model was made, and how its coefficients were tested."""
    steps, pipeline = _making(model), model.pipeline
    if model.validated is not None:
        design = model.validated.design
        steps.append(Step(f"The final model used all the rows, after validation by {design}."))
    if pipeline.risk_model.has_tests and not pipeline.selected:
        steps.append(_inference(model))
    if _frame(model) and is_testable(pipeline) and is_quick(pipeline, model.n):
        steps.append(assumption_step(pipeline.model))
    return steps


def _frame(model: RegressionMethods) -> ModelFrame | None:
    return model.training if isinstance(model.training, ModelFrame) else None


def _making(model: RegressionMethods) -> list[Step]:
    if model.unshrunk is not None:
        return [*_making(model.unshrunk), _shrinking(model, "The slopes")]
    words, settings, frame = model.words, model.settings, _frame(model)
    steps = [] if frame is None else [training_steps.rows_step(frame)]
    candidates = model.pipeline.formula if frame is None else frame.formula
    labels = words.codebook if frame is None else model.codebook
    steps += training_steps.outcome_steps(words.outcome)
    steps.append(training_steps.predictors_step(candidates, words.outcome, labels))
    if "shrinkage" in settings:  # A file does not keep the model that was shrunk.
        return [*steps, _shrinking(model, "The slopes of an earlier fit")]
    if "update" in settings:
        done = UPDATES[settings["update"]].lower()
        return [*steps, Step(f"An earlier logistic model was updated by estimating {done} afresh.")]
    if model.seed is None:
        source = f"from {settings['source']}" if "source" in settings else "as published"
        return [*steps, Step(f"The model, {in_sentence(words.name)}, was taken {source}.")]
    return steps + _training(model)


def _training(model: RegressionMethods) -> list[Step]:
    pipeline, name, settings = model.pipeline, model.words.name, model.settings
    frame = _frame(model)
    gaps = None if frame is None else training_steps.has_gaps(frame)
    given, key = model.recipe.models if model.recipe else {}, settings["model"]
    steps = [
        *training_steps.preparation_steps(pipeline, settings, model.codebook, gaps=gaps),
        *training_steps.fitting_steps(pipeline, name, settings, given, key),
        *training_steps.decision_steps(pipeline, name, settings),
    ]
    if _has_repeats(model) and training_steps.has_inner_folds(pipeline):
        steps.append(Step("Any folds within the fit kept each patient's rows together."))
    if training_steps.uses_seed(pipeline, given.get(key)):
        steps.append(Step(f"The fit to all the rows used the random seed {model.seed}."))
    return steps


def _has_repeats(model: RegressionMethods) -> bool:
    frame = _frame(model)
    return bool(model.groups) and (frame is None or frame.n_patients < len(frame))


def _shrinking(model: RegressionMethods, which: str) -> Step:
    how = f"{model.settings['shrinkage']:.4g}"
    if "shrinkage_samples" in model.settings:
        times, seed = model.settings["shrinkage_samples"]
        how += f", the calibration slope in {times:,} bootstrap samples (random seed {seed})"
    return Step(f"{which} were multiplied by {how}, and the baseline was refitted.")


def _inference(model: RegressionMethods) -> Step:
    pipeline, frame = model.pipeline, _frame(model)
    family, weights = pipeline.model.outcome.family, None if frame is None else frame.weights
    errors = ""
    if _has_repeats(model) or (model.groups and weights is not None):
        errors = ", from standard errors clustered by patient"
    elif family == "cox" and weights is not None and (weights % 1).any():
        errors = ", from robust standard errors"
    test = "t" if family == "gaussian" or pipeline.pooling else "Wald"
    return Step(f"Coefficients had {test} tests and {interval_name(0.95)}s{errors}.")


def topics(model: RegressionMethods) -> set[Topic]:
    """Return what its tables and methods cover."""
    pipeline, formula = model.pipeline, model.pipeline.formula
    found = {Topic.MODEL_BUILDING} if model.seed is not None else set()
    if "update" in model.settings:
        found.add(Topic.UPDATING)
    if isinstance(model.training, ModelFrame):
        found |= training_steps.training_topics(model.training, pipeline)
    # The tables have no knots, centres, offsets or baseline hazard.
    is_whole = not any(each.learns for each in formula.variables) and not formula.offsets
    line = pipeline.risk_model.coefficients()
    return found | ({Topic.FULL_MODEL} if is_whole and line and len(line.intercepts) else set())
