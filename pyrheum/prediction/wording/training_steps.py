"""The patients, the steps round an estimator, and the splits, for a methods paragraph."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyrheum.core import references as cite
from pyrheum.core.account import Step, Topic
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import counted
from pyrheum.core.prose import joined
from pyrheum.formula.parsing import Formula
from pyrheum.formula.term_words import whole_term_words
from pyrheum.prediction.model_frame import ModelFrame
from pyrheum.prediction.models.specification import Specification
from pyrheum.prediction.outcomes.binary import Binary
from pyrheum.prediction.outcomes.ordered_levels import Graded
from pyrheum.prediction.outcomes.time_to_event import TimeToEvent
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.training.resamples import Resamples
from pyrheum.prediction.training.splits import LeaveOut, ScikitLearnSplitter, Splitter
from pyrheum.prediction.wording.estimator_steps import draws_at_random, estimator_steps, own_seeds
from pyrheum.prediction.wording.names import OutcomeWords, in_sentence, model_name, some
from pyrheum.stats.measure_words import CUTOFF_WORDS

FILLED = {
    "median": "the training median, or the commonest level",
    "indicator": "the training median, or the commonest level, and flagged",
    "knn": "the five nearest training rows",
    "mice": "chained regressions on the other predictors",
}
_MOST_NAMED = 20  # Predictors. More belong in a table.
_INNER = "stratified 5-fold cross-validation"


def splits_words(splitter: Splitter, codebook: Codebook) -> str:
    """Word a way of splitting."""
    if isinstance(splitter, LeaveOut):
        return f"leaving out each {codebook.variable(splitter.columns[0])}"
    return str(splitter)


def split_names(run: Resamples) -> list[Any]:
    """Return the splits' numbers, or the labels of the trials that they left out."""
    splitter, names = run.plan.splitter, run.plan.names.tolist()
    if not isinstance(splitter, LeaveOut):
        return list(names)
    return [run.frame.codebook.level(splitter.columns[0], name) for name in names]


def size_words(frame: ModelFrame) -> str:
    """Count the events, rows and patients."""
    of = f" of {frame.n_patients:,} patients" if frame.n_patients < len(frame) else ""
    return frame.outcome.size(len(frame), frame.counts) + of


def rows_step(frame: ModelFrame) -> Step:
    """Say which rows were used."""
    outcome = OutcomeWords.of(frame).name
    reasons = [f"{counted(n, 'row')} where {x}" for x, n in frame.left_out.value_counts().items()]
    after = f", after leaving out {joined(reasons)}" if reasons else ""
    return Step(f'The analysis of "{outcome}" had {size_words(frame)}{after}.')


def outcome_steps(words: OutcomeWords) -> list[Step]:
    """Say how ordered levels, competing events or late entry were taken."""
    outcome, steps = words.outcome, []
    if isinstance(outcome, Graded):
        levels = some(list(words.levels.values()), _MOST_NAMED)
        steps.append(Step(f'The levels of "{words.name}" were, from least to most, {levels}.'))
    if words.competing:
        sentence = f"As the status {words.competing} competed, hazards were cause-specific"
        if outcome.settings["at"] is not None:
            sentence += ", and risks were cumulative incidences from a model of each kind of event"
        steps.append(Step(f"{sentence}."))
    if isinstance(outcome, TimeToEvent) and outcome.late:
        steps.append(Step("Each row was at risk only from its time of entry."))
    return steps


def predictors_step(
    formula: Formula, outcome: OutcomeWords, codebook: Codebook, name: str = ""
) -> Step:
    """List a formula's terms. Where words lose its knots or roles, quote it too."""
    terms = list(whole_term_words(formula, codebook).values())
    sentence = f'The predictors of "{outcome.name}"' + (f' in the set "{name}"' if name else "")
    sentence += f" were {some(terms, _MOST_NAMED) or 'none'}"
    if any(each.tree for each in formula.right_side) or not formula.intercept:
        sentence += f" (in R's notation, {' '.join(formula.text.split())})"
    return Step(f"{sentence}.")


def has_gaps(frame: ModelFrame) -> bool:
    """Say whether there was anything to impute."""
    return bool(np.isnan(frame.values).any())


def preparation_steps(
    pipeline: Pipeline, options: Mapping[str, Any], codebook: Codebook, *, gaps: bool | None
) -> list[Step]:
    """Describe weighting, imputation and selection. ``options`` are a result's settings.

    ``gaps`` is None if it is not known whether the rows had any.
    """
    steps, imputer = [], pipeline.features.imputer

    def named(option: str) -> str:
        return joined(map(codebook.variable, options[option]))

    if options.get("weights"):
        steps.append(Step(f"Rows were weighted by {codebook.variable(options['weights'])}."))
    if imputer and gaps is not False:
        which = "Missing" if gaps else "Any missing"
        sentence = f"{which} predictor values were filled in from {FILLED[imputer.method]}"
        sentence += f", helped by {named('auxiliary')}" if options.get("auxiliary") else ""
        if options.get("indicate"):
            sentence += f", with an indicator of missingness for {named('indicate')}"
        steps.append(
            Step(f"{sentence}.", [cite.VAN_BUUREN_2011] if imputer.method == "mice" else [])
        )
    if share := options.get("drop_rare"):
        rare = f"whose rarer value was in under {100 * share:g}% of rows"
        steps.append(Step(f"Binary predictors {rare} were dropped."))
    ranked = any(each.selected for each in pipeline.members.values() or [pipeline])
    if ranked and (sizes := options.get("select")):
        by = "the Gini importance of a random forest of 500 trees"
        if options.get("select_by") == "permutation" or not isinstance(
            pipeline.model.outcome, Binary
        ):
            by = f"permutation importance in {options.get('tune') or _INNER}"
        kept = joined(("all" if size is None else size for size in sizes), "or")
        kept += f", as {options['tune']} chose" if len(sizes) > 1 else ""
        steps.append(Step(f"Predictors were ranked by {by}, and the number kept was {kept}."))
    return steps


def fitting_steps(
    pipeline: Pipeline,
    name: str,
    options: Mapping[str, Any],
    models: Mapping[str, Specification],
    key: str,
) -> list[Step]:
    """Describe any members of a stack, and the estimator that is ``key`` among the ``models``."""
    steps = []
    for member, own in pipeline.members.items():
        steps += estimator_steps(own, model_name(own.model), models.get(member))
    steps += estimator_steps(pipeline, name, models.get(key))
    if pipeline.members:
        steps.append(Step(f"The stack's folds were those of {options.get('tune') or _INNER}."))
    return steps


def decision_steps(pipeline: Pipeline, name: str, options: Mapping[str, Any]) -> list[Step]:
    """Describe any recalibration, and any cutoff that was learnt."""
    decision, inner, steps = pipeline.decision, options.get("tune") or _INNER, []
    if decision.recalibration:
        whose = (
            "Probabilities" if options.get("recalibrate") else f"The scores of {in_sentence(name)}"
        )
        how = f"{decision.recalibration.title} of predictions from {inner}"
        steps.append(Step(f"{whose} were calibrated by {how}."))
    if decision.rule:
        sentence = (
            f"The cutoff was chosen by {CUTOFF_WORDS[decision.rule]}, in predictions from {inner}."
        )
        steps.append(Step(sentence, [cite.YOUDEN_1950] if decision.rule == "youden" else []))
    return steps


def _splits_again(pipeline: Pipeline) -> bool:
    decision = pipeline.decision
    return any([pipeline.tuning.chosen, pipeline.selected, decision.recalibration, decision.rule])


def has_inner_folds(pipeline: Pipeline) -> bool:
    """Say whether a step round the estimator, or the lasso itself, may have held rows out."""
    model = pipeline.model
    return _splits_again(pipeline) or (model.name == "lasso" and draws_at_random(model))


def uses_seed(pipeline: Pipeline, given: Specification | None) -> bool:
    """Say whether the call's seed played a part in the training."""
    if _splits_again(pipeline) or pipeline.pooling:
        return True
    return draws_at_random(pipeline.model) and (given is None or None in own_seeds(given))


def training_topics(frame: ModelFrame, pipeline: Pipeline) -> set[Topic]:
    """Return what these steps cover of the reporting guidelines, besides the model itself."""
    topics = {Topic.MISSING_DATA} if len(frame.left_out) or has_gaps(frame) else set()
    return topics | ({Topic.THRESHOLD} if pipeline.decision.rule else set())


def validation_steps(
    runs: Sequence[Resamples], names: Mapping[str, str], settings: Mapping[str, Any]
) -> list[Step]:
    """Describe the candidates, and how they were tested."""
    first = runs[0]
    frame, plan, codebook = first.frame, first.plan, first.frame.codebook
    outcome = OutcomeWords.of(frame)
    steps = [rows_step(frame), *outcome_steps(outcome)]
    for name, own in {run.candidate.formula: run.frame for run in runs}.items():
        steps.append(predictors_step(own.formula, outcome, codebook, name))
    gaps = any(has_gaps(run.frame) for run in runs)
    for run in runs:
        steps += preparation_steps(run.pipelines[0], settings, codebook, gaps=gaps)
    decisions = []  # They follow all the models, since most hold for every one.
    for run in runs:
        (formula, key), pipeline = run.candidate, run.pipelines[0]
        name = names[str(run.candidate)].removesuffix(f" ({formula})")
        steps += fitting_steps(pipeline, name, settings, run.recipe.models, key)
        decisions += decision_steps(pipeline, name, settings)
    steps += decisions
    sentence = f"Performance was estimated by {splits_words(plan.splitter, codebook)}"
    if isinstance(plan.splitter, ScikitLearnSplitter):
        sentence += f" of scikit-learn, in {counted(len(plan.splits), 'split')}"
    if frame.n_patients < len(frame):
        sentence += ", keeping each patient's rows together"
    sentence += ", with every step of fitting repeated within each training set"
    seeded = (uses_seed(x.pipelines[0], x.recipe.models[x.candidate.model]) for x in runs)
    if not isinstance(plan.splitter, LeaveOut) or any(seeded):
        seeds = "; the models' seeds were set split by split" if "model_seeds" in settings else ""
        sentence += f" (random seed {plan.seed}{seeds})"
    return list({step.sentence: step for step in [*steps, Step(f"{sentence}.")]}.values())
