"""How a fitted model presents itself: its answer and its tables."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer
from pyrheum.core.headings import Heading, decimals, percent, ratio_text
from pyrheum.core.prose import capitalised, estimate_text, p_cell, p_text
from pyrheum.prediction.figures.terms import limit_columns
from pyrheum.prediction.interpretation.anova import overall_p_value
from pyrheum.prediction.interpretation.term_kinds import (
    curved_terms,
    curved_variables,
    joint_terms,
    term_sources,
)
from pyrheum.prediction.results.fit_methods import UPDATES
from pyrheum.prediction.results.fit_notes import kept_sentence
from pyrheum.prediction.results.regression_methods import RegressionMethods
from pyrheum.prediction.wording.names import opening, some
from pyrheum.prediction.wording.subject import ONLY_NOISE
from pyrheum.stats.measure_words import change_text, measure_text

_SIGNIFICANT = 0.05
_MOST_NAMED = 3  # Terms in the answer.
_UNKNOWN = "how well the model predicts for new patients is unknown from this fit"
# Four figures, with which a reader can compute a prediction.
_COEFFICIENT = partial(np.format_float_positional, precision=4, fractional=False, trim="-")
_OVERALL = {
    "n_competing": Heading("Competing events"),
    "null_deviance": Heading("Deviance without predictors"),
    "deviance": Heading("Deviance", "twice the negative log-likelihood; lower fits better"),
    "aic": Heading("AIC", "Akaike's information criterion; lower is better"),
    "bic": Heading("BIC", "the Bayesian information criterion; lower is better"),
    "r_squared": Heading("Apparent R²", "the variance explained in these same rows", measure_text),
    "adjusted_r_squared": Heading("Adjusted R²", written=measure_text),
    "sigma": Heading("Residual SD", written=measure_text),
    "imputations": Heading("Imputations"),
    "ridge": Heading("Ridge penalty"),
    "penalty": Heading("Penalty"),
    "n_terms": Heading("Terms kept"),
    "ntree": Heading("Trees"),
    "oob_error": Heading("Out-of-bag error", "among trees that had not seen the row", percent(1)),
}
_OF_TERMS = {
    "coefficient": Heading("Coefficient", written=_COEFFICIENT),
    "std_error": Heading("SE", "the coefficient's standard error", _COEFFICIENT),
    "standardized": Heading("Per SD", "the coefficient per SD within classes", decimals(2)),
    "mean_decrease_gini": Heading("Mean decrease in Gini impurity", written=measure_text),
    "gini_percent": Heading("Share of it (%)", written=decimals(1)),
    "mean_decrease_accuracy": Heading("Mean decrease in accuracy", written=change_text),
    "importance": Heading("Importance"),
}
_OF_STEPS = {
    "method": Heading("Estimated afresh"),
    "parameters": Heading("Parameters"),
    "p_refit": Heading("p against a refit", written=p_cell),
    "intercept": Heading("Intercept", written=_COEFFICIENT),
    "slope": Heading("Slope", written=_COEFFICIENT),
    "lowest": Heading("Lowest log odds", written=_COEFFICIENT),
    "highest": Heading("Highest log odds", written=_COEFFICIENT),
    "probability": Heading("The model's own probability"),
    "risk": Heading("Risk"),
}


def answer(model: RegressionMethods, faults: list[str]) -> Answer:
    """Say what is known of the model's performance, and which terms stand out."""
    words, record = model.words, model.validated
    name, outcome, p_value = opening(words.name), words.outcome.name, np.nan
    if record is not None and not record.beats_chance:
        return Answer(
            f'{name} did not clearly beat chance for "{outcome}": {record.performance}.',
            [ONLY_NOISE, *faults],
        )
    if model.n and not model.pipeline.model.cautions():
        p_value = overall_p_value(model.pipeline)
    details = (
        [*_clearest(model), *_without_ratio(model)] if p_value < _SIGNIFICANT else _kept(model)
    )
    if record is not None:
        conclusion = f'{name} predicts "{outcome}" with {record.performance} in validation.'
        details = [f"It was validated by {record.design}, then fitted to all the rows.", *details]
        return Answer(conclusion, [*record.cautions, *faults], details)
    if not model.n or "source" in model.settings:
        return Answer(
            f'This model of "{outcome}" was made elsewhere; how well it predicts for your patients '
            "is unknown until it is evaluated on them.",
            faults,
        )
    if np.isnan(p_value):
        conclusion = f'{name} was fitted to "{outcome}"; {_UNKNOWN}.'
    elif p_value < _SIGNIFICANT:
        conclusion = (
            f'The predictors are associated with "{outcome}" ({p_text(p_value)}), but {_UNKNOWN}.'
        )
    else:
        conclusion = (
            f'Taken together, the predictors show no clear association with "{outcome}" '
            f"({p_text(p_value)})."
        )
        details = ["One small p-value among several terms may then be chance."]
    apparent = "Any measure on its own patients is only apparent, and flatters it."
    return Answer(conclusion, faults, [*details, apparent])


def _clearest(model: RegressionMethods) -> list[str]:
    """Word the clearest of the terms whose coefficient means something alone."""
    pipeline, ratio = model.pipeline, model.pipeline.risk_model.ratio
    alone = set(pipeline.features.terms) - curved_terms(pipeline) - joint_terms(pipeline)
    table = model.tidy()
    table = table[table["term"].isin(alone) & (table["p_value"] < _SIGNIFICANT)]
    clearest = table.nsmallest(_MOST_NAMED, "p_value")[["term", *limit_columns(ratio)]]
    # Only a number's term is its variable's label; a level's has the level too.
    found, numbers = [], {each.label for each in pipeline.formula.variables}
    numbers = {term for term in numbers if not model.words.is_yes_no(term)}
    for term, middle, low, high in clearest.to_numpy():
        # Enough places to tell the limits apart, as a ratio for one unit of a measurement needs.
        places = int(np.clip(1 - np.floor(np.log10(high - low)), 2 if ratio else 0, 6))
        unit = " per unit" if term in numbers and len(model.choices.get(term, ())) != 2 else ""
        found.append(
            f"{model.words.terms[term]}: {(ratio or 'difference').replace('_', ' ')} "
            f"{estimate_text(middle, low, high, decimals=places)}{unit}."
        )
    return found


def _without_ratio(model: RegressionMethods) -> list[str]:
    """Name the predictors that ``_clearest`` passes over, which may be the strongest."""
    formula = model.pipeline.formula
    uses = Counter(name for own in term_sources(formula) for name in own)
    curved = {name for own in curved_variables(formula).values() for name in own}
    names = [name for name in model.columns if name in curved or uses[name] > 1]
    if not names:
        return []
    return [
        f"No one number gives the effect of {some([*map(model.codebook.variable, names)])}, as "
        "there is a curve or an interaction. It may be as strong as any, or stronger."
    ]


def _kept(model: RegressionMethods) -> list[str]:
    """Name the terms that a penalty or a selection kept."""
    features, line = model.pipeline.features, model.pipeline.risk_model.coefficients()
    if model.pipeline.model.name == "lasso" and line is not None:
        kept = [model.words.terms[features.terms[k]] for k in np.flatnonzero(line.slopes)]
        return [f"The penalty kept {some(kept) or 'no predictor'}."]
    is_chosen = model.pipeline.selected and features.is_narrowed
    return [kept_sentence(model.words, most=6)] if is_chosen else []


def tables(model: RegressionMethods) -> dict[str, pd.DataFrame]:
    """Return the terms, any recalibration or updating, and the fit as a whole."""
    pipeline, table, caption = model.pipeline, model.tidy(), model.pipeline.model.caption
    ratio = pipeline.risk_model.ratio if not pipeline.members else None
    if ratio in table:
        ratios = list(table.filter(regex=f"^{ratio}"))
        # The exponential of an intercept, or of one column of a spline, is the ratio of nothing.
        table.loc[table["term"].isin({"(Intercept)", *curved_terms(pipeline)}), ratios] = np.nan
        shown = [*ratios, "p_value", "coefficient", "std_error"]
        caption = f"{capitalised(str(ratio).replace('_', ' '))}s, per unit or against the reference"
    elif "conf_low" in table:
        shown = ["estimate", "conf_low", "conf_high", "p_value"]
    else:
        shown = [name for name in _OF_TERMS if name != "std_error"]
    if "estimate" not in shown:
        table = table.rename(columns={"estimate": "coefficient"})
    table = table.assign(term=table["term"].map(model.words.terms)).filter(["term", *shown])
    if pipeline.model.memorises_rows:
        caption = "Importance in the training rows" if table.shape[1] > 1 else "Predictors"
    is_noise = pipeline.model.memorises_rows and model.subject.at_chance  # It would only rank it.
    found = {} if is_noise else {model.subject.captioned(caption): table}
    if (curve := pipeline.last_step) is not None:
        found = {f"{each}, before recalibration": table for each in found}
        found[f"Recalibration by {curve.title}"] = curve.table()
    if model.updates is not None:
        tests = model.updates.assign(method=model.updates["method"].map(UPDATES))
        found["Methods of updating"] = tests
    overall = model.glance().filter(["n", "n_events", *_OVERALL])
    return found | ({"The fit as a whole": overall} if model.n else {})


def headings(model: RegressionMethods) -> Mapping[str, Heading]:
    """Head the columns of ``tables``."""
    found = _OVERALL | _OF_TERMS | _OF_STEPS
    found["estimate"] = Heading("Coefficient", "per unit or against the reference", _COEFFICIENT)
    if model.pipeline.model.outcome.family == "ordinal":
        meaning = "odds ratio; over 1, higher levels are likelier"
        found["odds_ratio"] = Heading("OR", meaning, ratio_text)
    return found
