"""Fitting one prediction model from a formula."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pyrheum.core.errors import DataError
from pyrheum.core.random import Seed
from pyrheum.prediction.model_frame import model_frame
from pyrheum.prediction.models.specification import outcome_kind
from pyrheum.prediction.outcomes.reading import suited_model
from pyrheum.prediction.results.fitted import FittedModel, fitted_model
from pyrheum.prediction.training.recipe import Recipe, TrainingOptions, checked_seed


def fit(
    formula: str,
    data: Any,
    model: Any = None,
    *,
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
    seed: Seed = 1,
) -> FittedModel:
    """Fit a prediction model, as R's ``glm``, ``lm``, ``coxph``, ``polr`` or ``randomForest``.

    Parameters
    ----------
    formula : str
        As in R: ``"flare ~ . - id"``, ``"flare ~ log(crp) * sex + factor(site) + ns(age, 3)"``.
        Text and Categorical columns are factors, whose first level is the reference.
    data : DataFrame
        A row per patient. Rows without an outcome are left out and listed in ``left_out``.
    model : str or estimator, optional
        A name from ``rh.validate``, or a scikit-learn classifier or regressor, which is cloned. A
        list that holds "stack" is the stack of the others. By default the outcome decides.
    groups : str, optional
        The column that names the patient. Inner folds keep patients whole, and an unpenalised
        regression gets cluster-robust standard errors.
    event : label, optional
        The outcome to predict. Not needed for 0/1, False/True or no/yes. Of several statuses in
        ``Surv``, the others compete with it; or list the kinds of event, this one first.
    at : float, optional
        For ``Surv(time, status)``, the horizon by which risks are given and judged.
    weights : str, optional
        A column that says how many patients each row stands for, as glm's. For sampling weights,
        give ``groups`` too, which makes the standard errors robust.
    missing : {"drop", "median", "indicator", "knn", "mice"}, optional
        What to do about missing predictors. By default they are refused. Under "mice" an
        unpenalised regression pools several imputations by Rubin's rules, as ``mice::pool``.
    tune, grids, metric, indicate, auxiliary, imputations, drop_rare, select, select_by
        As in ``rh.validate``, which runs this same training in each of its splits.
    recalibrate, cutoff
        Likewise.
    seed : int or RRandom
        Fills any unset ``random_state``. For a forest it means R's ``set.seed``.

    References
    ----------
    Wilkinson and Rogers, Applied Statistics 1973;22:392.

    Examples
    --------
    >>> trial = pd.DataFrame({"arm": list("AAAABBBB"), "flare": [0, 0, 0, 1, 0, 1, 1, 1]})
    >>> model = rh.fit("flare ~ arm", trial)
    >>> model.tidy()[["term", "odds_ratio"]].round(2)
              term  odds_ratio
    0  (Intercept)        0.33
    1         armB        9.00
    >>> model.predict_proba(pd.DataFrame({"arm": ["B"]})).round(2).tolist()
    [0.75]
    """
    options, seed = TrainingOptions.among(locals()), checked_seed(seed)
    model = suited_model(formula, data, event) if model is None else model
    recipe = Recipe.of(model, options, grids, groups)
    names = [name for name, each in recipe.models.items() if each.members] or recipe.shown
    if len(names) > 1:
        raise DataError('rh.fit fits one model. Compare several with rh.validate, or add "stack".')
    frame = model_frame(
        formula,
        data,
        kind=outcome_kind(recipe.models),
        event=event,
        at=at,
        missing=missing,
        groups=groups,
        units=options.units,
        weights=weights,
        auxiliary=options.auxiliary,
        drops_constants=bool(drop_rare),
    )
    recipe.check_against(frame)
    return fitted_model(frame, recipe.only(names[0]), seed)
