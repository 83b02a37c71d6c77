"""Validating prediction models on patients that they have not seen."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyrheum.core.arguments import one_of, proportion
from pyrheum.core.errors import DataError
from pyrheum.core.random import Seed, generator
from pyrheum.prediction.model_frame import shared_frames
from pyrheum.prediction.models.specification import outcome_kind
from pyrheum.prediction.outcomes.reading import suited_model
from pyrheum.prediction.results.validation import Validation
from pyrheum.prediction.training.recipe import Recipe, TrainingOptions, checked_seed
from pyrheum.prediction.training.resamples import SplitPlan, resample
from pyrheum.prediction.training.splits import default_splitter, kfold, read_splitter


def validate(
    formula: str | Mapping[str, str],
    data: Any,
    models: Any = None,
    *,
    splits: Any = None,
    groups: str | Literal[False] | None = None,
    event: Any = None,
    at: float | None = None,
    weights: str | None = None,
    tune: Any = None,
    grids: Mapping[str, Mapping[str, Sequence[Any]]] | None = None,
    metric: str | None = None,
    missing: str | None = None,
    indicate: str | Sequence[str] = (),
    auxiliary: str | Sequence[str] = (),
    imputations: int = 10,
    drop_rare: float | None = None,
    select: int | Sequence[int | None] | None = None,
    select_by: Literal["forest", "permutation"] | None = None,
    recalibrate: Literal["platt", "isotonic"] | None = None,
    cutoff: float | Literal["youden", "topleft"] | None = None,
    cutoff_from: Literal["training", "test"] = "training",
    level: float = 0.95,
    seed: Seed = 1,
    model_seeds: Any = None,
    n_jobs: int | None = None,
) -> Validation:
    """Estimate how models predict for new patients, learning everything inside training folds.

    In R this takes ``rsample::nested_cv`` with recipes and tune, or a loop round ``caret::train``.

    Parameters
    ----------
    formula : str or dict of str
        As in ``rh.fit``. Several, by name, share their outcome, rows and splits.
    data : DataFrame
        A row per patient, or per visit with ``groups``.
    models : str, estimator, or a list or dict of them, optional
        For two classes: "logistic", "firth", "lasso", "lda", "forest", "knn", "naive_bayes", "svm",
        "adaboost", "gradient_boosting", "xgboost", any scikit-learn classifier, or "stack" of the
        others. For a number, "linear", "lasso" or any regressor; for ordered levels, "ordinal";
        for ``Surv(time, status)``, "cox" or "lasso". By default the first for the outcome, if its
        kind is plain.
    splits : splitter
        ``rh.kfold``, ``rh.holdout``, ``rh.leave_out`` or one of scikit-learn's. By default five
        folds, repeated up to 25 times if there are under 1,000 patients.
    groups : str or False, optional
        The column that names the patient, who is then never on both sides of any split. Data with
        a repeating id is refused without it; False says that the rows are independent.
    event : label, optional
        The outcome to predict. Not needed for 0/1, False/True or no/yes. Of several statuses in
        ``Surv``, the others compete with it; or list the kinds of event, this one first.
    at : float, optional
        For ``Surv(time, status)``, the horizon by which risks are given and judged.
    weights : str, optional
        A column of weights, as glm's, for the fits and for the measures.
    tune : splitter, optional
        The inner splits that choose each model's setting. Without it nothing is tuned.
    grids : dict, optional
        By model, the values of each option to try, in place of its default grid.
    metric : str, optional
        What tuning makes best: "deviance", "auc", "accuracy", "sensitivity", "specificity", "f1",
        "mcc" or "brier". By default the deviance or, for a forest or AdaBoost, the AUC.
    missing : {"drop", "median", "indicator", "knn", "mice"}, optional
        What to do about missing predictors. By default they are refused.
    indicate : str or list of str
        Columns that get a missing indicator, while ``missing`` fills the rest.
    auxiliary : str or list of str
        Columns that help "knn" or "mice" to fill gaps, but are not predictors. They must be known
        when the prediction is made.
    imputations : int
        How many imputations an unpenalised regression pools under "mice".
    drop_rare : float, optional
        Drop binary predictors whose rarer value has less than this share of the training rows.
    select : int or list of int, optional
        Keep this many predictors. ``tune`` chooses among several, where None means all.
    select_by : {"forest", "permutation"}, optional
        A forest's Gini importance, which is the default for two classes and only for them, or
        each model's own loss in inner folds.
    recalibrate : {"platt", "isotonic"}, optional
        Learnt from out-of-fold predictions within the training fold.
    cutoff : float, "youden" or "topleft", optional
        A probability, 0.5 by default, or a rule applied to those same predictions.
    cutoff_from : {"training", "test"}
        "test" applies the rule to each test set instead. The result is labelled optimistic.
    level : float
        The confidence level.
    seed : int or RRandom
        For the splits, as R's ``set.seed``, and for all else that ``model_seeds`` does not set.
    model_seeds : list of int, or a dict of them by formula, optional
        The seed of the models in each split.
    n_jobs : int, optional
        Cores; by default all, if that would gain. The result does not depend on it.

    References
    ----------
    Varma and Simon, BMC Bioinformatics 2006;7:91. Nadeau and Bengio, Machine Learning 2003;52:239.

    Examples
    --------
    >>> cohort = pd.DataFrame({"crp": [1.5 * i for i in range(40)], "flare": [0] * 20 + [1] * 20})
    >>> rh.validate("flare ~ crp", cohort, ["lda", "knn"]).glance().auc.tolist()
    [1.0]
    """
    options = TrainingOptions.among(locals())
    seed, level = checked_seed(seed), proportion("level", level)
    one_of("cutoff_from", cutoff_from, ["training", "test"])
    models = suited_model(formula, data, event) if models is None else models
    recipe, test_cutoff = Recipe.of(models, options, grids, groups), None
    if cutoff_from == "test":
        if options.cutoff_rule is None:
            raise DataError('cutoff_from="test" needs a rule: cutoff="youden" or "topleft".')
        recipe, test_cutoff = recipe.changed(cutoff=None), options.cutoff_rule
    splitter = kfold() if splits is None else read_splitter("splits", splits)
    formulas = formula if isinstance(formula, Mapping) else {"": formula}
    frames = shared_frames(
        {str(name): text for name, text in formulas.items()},
        data,
        kind=outcome_kind(recipe.models),
        event=event,
        at=at,
        missing=missing,
        groups=groups,
        units=[*splitter.columns, *options.units],
        weights=weights,
        auxiliary=options.auxiliary,
        drops_constants=bool(drop_rare),
    )
    recipe.check_against(*frames.values())
    first = next(iter(frames.values()))
    if splits is None and model_seeds is None:  # A list of seeds is for the five folds alone.
        splitter = default_splitter(first.n_patients)
    drawn = splitter.splits(first, np.arange(len(first)), seed)
    plan = SplitPlan(splitter, seed, drawn, first.patients, level, test_cutoff)
    seeds = _model_seeds(model_seeds, list(frames), len(drawn), seed)
    return Validation(
        resamples=resample(frames, recipe, plan, seeds, n_jobs),
        settings={
            "formula": formula if isinstance(formula, str) else dict(formula),
            "models": recipe.shown,
            "splits": splitter,
            "groups": groups,
            **first.outcome.settings,
            **options.settings(),
            "grids": grids,
            "cutoff_from": cutoff_from,
            "level": level,
            "seed": seed,
            **({} if model_seeds is None else {"model_seeds": seeds}),
        },
        left_out=first.left_out,
        codebook=first.codebook,
    )


def _model_seeds(given: Any, names: list[str], n: int, seed: Seed) -> dict[str, list[Seed]]:
    if given is None:
        given = generator(seed).sample(2**31 - 1, n, replace=True)
    by_name = given if isinstance(given, Mapping) else dict.fromkeys(names, given)
    if set(by_name) != set(names) or not all(
        pd.api.types.is_list_like(each) and len(each) == n for each in by_name.values()
    ):
        raise DataError(
            f"model_seeds must list a seed for each of the {n:,} splits, or be a dict with such a "
            "list for each formula."
        )
    return {name: [checked_seed(each) for each in by_name[name]] for name in names}
