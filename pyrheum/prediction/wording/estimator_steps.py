"""How an estimator was fitted and tuned, for a methods paragraph."""

import re
from collections.abc import Mapping, Sequence
from importlib.metadata import packages_distributions
from inspect import signature
from typing import Any

from pyrheum.core import references as cite
from pyrheum.core.account import Step
from pyrheum.core.prose import joined
from pyrheum.prediction.models.adapter import Adapter, options_named
from pyrheum.prediction.models.specification import Specification
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.wording.names import in_sentence, model_name, opening
from pyrheum.stats.measure_words import measure_name

_SOURCES = {
    "firth": [cite.FIRTH_1993],
    "lasso": [cite.TIBSHIRANI_1996, cite.FRIEDMAN_2010],
    "lda": [cite.FISHER_1936],
    "forest": [cite.BREIMAN_2001],
    "svm": [cite.CORTES_1995],
    "adaboost": [cite.FREUND_1997, cite.ZHU_2009],
    "gradient_boosting": [cite.FRIEDMAN_2001],
    "xgboost": [cite.CHEN_2016],
    "ordinal": [cite.MCCULLAGH_1980],
    "cox": [cite.COX_1972],
    "stack": [cite.WOLPERT_1992],
}
_HOW = {
    "logistic": " by maximum likelihood",
    "firth": " by penalised likelihood",
    "lda": " with one covariance matrix for both classes",
    "linear": " by least squares",
    "ordinal": " by maximum likelihood",
    "cox": " by partial likelihood, with Efron's method for ties",
}
_OPTIONS = {
    "C": "cost",
    "classwt": "class weights",
    "max_depth": "greatest depth",
    "maxnodes": "most leaves",
    "min_child_weight": "least weight in a leaf",
    "mixing": "lasso's share of the penalty",
    "mtry": "predictors tried at each split",
    "n_estimators": "number of trees",
    "n_neighbors": "number of neighbours",
    "nodesize": "node size",
    "ntree": "number of trees",
    "replace": "sampling with replacement",
    "ridge": "ridge penalty",
    "sampsize": "rows drawn for each tree",
    "select": "predictors kept",
    "tol": "tolerance",
    "var_smoothing": "variance smoothing",
}
_UNSAID = ("random_state", "n_jobs", "importance", "verbose")  # None changes the method.
_PENALTIES = {
    "min": "the penalty that had the least deviance",
    "1se": "the largest penalty within a standard error of the least deviance",
}


def option_name(option: str) -> str:
    """Word an estimator's option."""
    return _OPTIONS.get(option, option.replace("__", ": ").replace("_", " "))


def option_value(value: Any) -> str:
    """Word an option's value."""
    text = " ".join(str(value).split())  # As a model file has it.
    text = re.sub(r"(, )?random_state=\d+", "", text)  # In a pipeline, it is one split's.
    return {"None": "no limit", "True": "yes", "False": "no"}.get(text, text.removesuffix(".0"))


def criterion_words(criterion: str) -> str:
    """Word ``Tuning.criterion``, which opens with a measure's name."""
    metric, _, splits = criterion.partition(" by ")
    return f"the best {measure_name(metric)} in {splits}"


def own_seeds(given: Specification) -> list[Any]:
    """Return each ``random_state`` of the estimator as the user gave it; None where unset."""
    return [value for _, value in options_named(given.estimator, "random_state")]


def draws_at_random(model: Adapter) -> bool:
    """Say whether a seed plays a part in the estimator's own fit."""
    if model.name == "lasso":
        return isinstance(model.estimator.penalty, str)
    return bool(options_named(model.estimator, "random_state")) and model.name != "svm"


def estimator_steps(pipeline: Pipeline, name: str, given: Specification | None) -> list[Step]:
    """Describe the fit and tuning of the model called ``name``. A file keeps no ``given``."""
    model, tuned = pipeline.model, [x for x in pipeline.tuning.chosen if x != "select"]
    library = type(model.estimator).__module__.partition(".")[0]
    software = _distributions(library)
    sentence = f"{opening(name)} was fitted"
    if not name.startswith(kind := model_name(model)):
        sentence = f'The model "{name}" ({in_sentence(kind).removeprefix("the ")}) was fitted'
    if pipeline.features.scaling is not None or _penalises_per_sd(model):
        sentence += " to standardised predictors"
    sentence += _how(pipeline)
    options = _options(model, tuned)
    if given and draws_at_random(model):
        options += [("random seed", seed) for seed in own_seeds(given) if seed is not None]
    if options:
        sentence += f" ({'; '.join(f'{option_name(k)}: {option_value(v)}' for k, v in options)})"
    if software:
        sentence += (
            f", {'otherwise ' if options or tuned else ''}with the defaults of {software[0]}"
        )
    sources = [*_SOURCES.get(str(model.name), ())]
    if library == "sklearn":
        sources.append(cite.PEDREGOSA_2011)
    steps = [Step(f"{sentence}.", sources, software)]
    if pipeline.pooling:
        sentence = (
            f"The coefficients of {in_sentence(name)} were pooled by Rubin's rules over "
            f"{pipeline.pooling.imputations} imputations, drawn by predictive mean matching that "
            "also used the outcome."
        )
        steps.append(Step(sentence, [cite.RUBIN_1987]))
    if tuned and pipeline.tuning.criterion:
        among = joined(_tried(option, given.settings if given else ()) for option in tuned)
        how = criterion_words(pipeline.tuning.criterion)
        steps.append(Step(f"Tuning of {in_sentence(name)} chose {among} for {how}."))
    return steps


def _distributions(library: str) -> list[str]:
    """Name what is installed to provide a library. A user's own script is nothing of the kind."""
    known = {"pyrheum": [], "sklearn": ["scikit-learn"]}
    return known[library] if library in known else packages_distributions().get(library, [])[:1]


def _tried(option: str, grid: Sequence[Mapping[str, Any]]) -> str:
    values = dict.fromkeys(option_value(each[option]) for each in grid if option in each)
    return f"the {option_name(option)}" + (f" ({joined(values, 'or')})" if values else "")


def _penalises_per_sd(model: Adapter) -> bool:
    is_ridge = model.name == "logistic" and model.estimator.ridge
    return bool((is_ridge or model.name == "lasso") and model.estimator.standardize)


def _how(pipeline: Pipeline) -> str:
    model, estimator = pipeline.model, pipeline.model.estimator
    if pipeline.members:
        members = joined(in_sentence(model_name(x.model)) for x in pipeline.members.values())
        return f" by ridge logistic regression on the out-of-fold probabilities from {members}"
    if model.name != "lasso":
        return "" if getattr(estimator, "ridge", 0) else _HOW.get(str(model.name), "")
    ways = ["Breslow's method for ties"] if model.outcome.family == "cox" else []
    if isinstance(estimator.penalty, str):
        ways.append(f"{_PENALTIES[estimator.penalty]} in {estimator.folds}-fold cross-validation")
    return f", with {joined(ways)}" if ways else ""


def _options(model: Adapter, tuned: Sequence[str]) -> list[tuple[str, Any]]:
    """Return the options that are not the defaults, and all that size a forest."""
    kind, options = type(model.estimator), model.estimator.get_params(deep=False)
    if model.name:
        defaults = kind().get_params(deep=False)
    else:
        defaults = {name: each.default for name, each in signature(kind).parameters.items()}
    shown = {k: v for k, v in options.items() if repr(v) != repr(defaults.get(k))}
    if model.name == "forest":
        shown = {name: options[name] for name in ("ntree", "replace", "nodesize")} | shown
        shown["mtry"] = options["mtry"] or "the square root of their number"
    if model.name == "lasso" and isinstance(options["penalty"], str):
        tuned = [*tuned, "penalty", "folds"]
    return [(k, v) for k, v in shown.items() if k not in (*_UNSAID, *tuned)]
