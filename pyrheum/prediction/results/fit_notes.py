"""What a reader must know about the steps round an estimator."""

from pyrheum.prediction.model_frame import ModelFrame
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.wording.estimator_steps import criterion_words, option_name, option_value
from pyrheum.prediction.wording.names import ModelWords, some
from pyrheum.prediction.wording.training_steps import FILLED
from pyrheum.stats.measure_words import CUTOFF_WORDS


def too_few(pipeline: Pipeline, frame: ModelFrame) -> list[str]:
    """Say so if a regression has too few rows for its parameters."""
    # Candidates count, whether or not they were selected.
    parameters = max(len(pipeline.features.terms), len(frame.formula.terms))
    if frame.weights is not None or not parameters or pipeline.model.coefficients() is None:
        return []
    return list(filter(None, [frame.outcome.patients_note(frame.y, parameters)]))


def describe_weights(pipeline: Pipeline, frame: ModelFrame) -> list[str]:
    """Say what any weights mean."""
    if frame.weights is None or isinstance(frame.groups, str) or not pipeline.risk_model.has_tests:
        return []
    return [
        "The standard errors take the weights as R does, not as sampling weights. For those, set "
        "groups= to the patient's id."
    ]


def kept_sentence(words: ModelWords, most: int) -> str:
    """Name the predictors that were not dropped."""
    kept = list(map(words.codebook.variable, words.pipeline.features.kept))
    return f"The model kept {some(kept, most)}."


def describe_steps(words: ModelWords, groups: str | None) -> list[str]:
    """Return a note for each step that was taken."""
    pipeline = words.pipeline
    notes, imputer, decision = [], pipeline.features.imputer, pipeline.decision
    tested = pipeline.risk_model.has_tests and not pipeline.selected
    if pipeline.pooling:
        notes.append(
            f"The coefficients pool {pipeline.pooling.imputations} imputations by Rubin's rules. "
            f"Gaps in new rows are filled by {FILLED['mice']}."
        )
    elif imputer:
        notes.append(f"Any gaps are filled by {FILLED[imputer.method]}.")
        if tested and imputer.method != "mice":
            notes[-1] += (
                ' The standard errors take filled values as known; missing="mice" does not.'
            )
    if pipeline.features.is_narrowed:
        notes.append(kept_sentence(words, most=30))
    if pipeline.members:
        notes.append("The terms are the probabilities from the models in the stack.")
    if pipeline.model.has_tests and pipeline.selected:
        notes.append("The outcome chose the predictors, so there are no p-values or intervals.")
    if pipeline.tuning.chosen:
        settings = pipeline.tuning.chosen.items()
        chosen = ", ".join(f"{option_name(name)} {option_value(x)}" for name, x in settings)
        notes.append(
            f"Settings: {chosen}, chosen for {criterion_words(pipeline.tuning.criterion or '')}."
        )
    if groups and tested:
        notes.append(
            f"The standard errors allow for repeated rows of {words.codebook.variable(groups)!r}."
        )
    if decision.recalibration:
        method = decision.recalibration.title
        notes.append(f"The probabilities are recalibrated by {method} of out-of-fold scores.")
    if pipeline.is_rescaled:
        notes[-1] += " The coefficients include that, and so have no p-values or intervals."
    if decision.rule:
        notes.append(
            f"The cutoff, {decision.cutoff:.3g}, is by {CUTOFF_WORDS[decision.rule]} on "
            "out-of-fold scores."
        )
    return notes
