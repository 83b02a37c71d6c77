"""Cox's model: its terms, the checks that they can be estimated, and the hazard ratios."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from pyrheum.clinical.grouping import Groups
from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.errors import DataError, FitError, quoted
from pyrheum.regression.cox_fit import cox_regression
from pyrheum.regression.event_times import EventTimes
from pyrheum.regression.regression_fit import RegressionFit
from pyrheum.regression.wald import wald_table

_MOST_TERMS = 200  # Far more than any adjustment; it means that a measurement became a factor.
_EVENTS_PER_TERM = 5  # With fewer, Wald's limits no longer hold their level.
# As in R's summary.coxph, the standard error is that of the log ratio.
_COLUMNS = {"term": "term", "ratio": "estimate", "ratio_low": "conf_low", "ratio_high": "conf_high"}
_COLUMNS |= {"estimate": "log_ratio"} | {x: x for x in ("std_error", "statistic", "p_value")}
_SHOWN = {
    "estimate": "hazard_ratio",
    "conf_low": "hazard_ratio_low",
    "conf_high": "hazard_ratio_high",
}


class Hazards(NamedTuple):
    """The hazard ratios, with the model's design, its log-likelihood and any caution.

    ``words`` has each term as a reader sees it. ``groups_p_value`` is Wald's, that no group differs
    once the covariates are allowed for; it is missing if a group has no ratio.
    """

    table: pd.DataFrame
    design: pd.DataFrame
    log_lik: float = np.nan
    notes: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    groups_p_value: float = np.nan

    def shown(self) -> pd.DataFrame:
        """Return the columns that a reader needs."""
        table = self.table.assign(term=self.words).rename(columns=_SHOWN)
        return table[["term", *_SHOWN.values(), "p_value"]]


def hazard_ratios(
    time: Floats,
    event: Mask,
    groups: Groups,
    covariates: pd.DataFrame,
    covariate_words: list[str],
    reference: Hashable,
    level: float,
    *,
    needed: bool = True,
) -> Hazards:
    """Compare each group with the reference, adjusting for the columns of a design matrix.

    An adjusted model that cannot be fitted is an error if it is ``needed``, and otherwise a note.
    """
    others = [code for code in groups.contrast_order if code != groups.position(reference)]
    terms = [*(groups.term(groups.labels[code]) for code in others), *covariates.columns]
    if len(terms) > _MOST_TERMS:
        raise DataError(
            f"The Cox model has {len(terms):,} terms, and the limit is {_MOST_TERMS}. Adjust for "
            "fewer columns, or merge levels."
        )
    x = np.column_stack([groups.codes[:, np.newaxis] == others, covariates.to_numpy(dtype=float)])
    design = pd.DataFrame(x, covariates.index, terms)
    conditions = (groups.codebook.condition(groups.name, groups.labels[code]) for code in others)
    words = (*conditions, *covariate_words)
    titles = [groups.title(groups.labels[code]) for code in others]
    notes: tuple[str, ...] = ()
    if terms:
        try:
            return _estimated(time, event, design, words, titles, level)
        except FitError as error:
            if needed and covariates.shape[1]:
                raise
            notes = (str(error),)  # No model was asked for, and the curves and the test stand.
    return Hazards(_ratio_table([], np.empty(0), np.empty(0), level), design, notes=notes)


def _estimated(
    time: Floats,
    event: Mask,
    design: pd.DataFrame,
    words: tuple[str, ...],
    titles: list[str],
    level: float,
) -> Hazards:
    """Fit the model, whose first columns mark the groups of these ``titles``."""
    x, terms, group_terms = design.to_numpy(), design.columns, len(titles)
    if not event.any():
        raise FitError("No patient has the event, so there are no hazard ratios.")
    # A group with no events has a ratio of zero, at which it weighs nothing in any risk set.
    # Leaving it out therefore gives the other terms the values that R converges to.
    eventless = ~x[event].any(axis=0) & (np.arange(len(terms)) < group_terms)
    if group_terms and x[event, :group_terms].any(axis=1).all():
        raise FitError(
            "The reference group has no events, so every hazard ratio against it is infinite. "
            "Choose another with reference=."
        )
    rows = ~x[:, eventless].any(axis=1)
    coefficient, error = np.full((2, len(terms)), np.nan)
    log_lik = groups_p_value = np.nan
    if not eventless.all():
        fit = _fitted(time[rows], event[rows], x[rows][:, ~eventless], terms[~eventless].tolist())
        coefficient[~eventless], log_lik = fit.coefficients, fit.log_lik
        error[~eventless] = np.sqrt(np.diag(fit.covariance))
        if group_terms and not eventless.any():
            own = slice(group_terms)
            statistic = coefficient[own] @ np.linalg.solve(
                fit.covariance[own, own], coefficient[own]
            )
            groups_p_value = chdtrc(group_terms, statistic)
    notes = [
        f"{title} has no events, so it has no hazard ratio."
        for title in np.array(titles)[eventless[:group_terms]]
    ]
    if event.sum() < _EVENTS_PER_TERM * len(terms):
        notes.append(
            f"The Cox model has under five events a term ({event.sum()} for {len(terms)}), so its "
            "ratios and limits are rough."
        )
    table = _ratio_table(terms.tolist(), coefficient, error, level)
    return Hazards(table, design, log_lik, tuple(notes), words, groups_p_value)


def _fitted(time: Floats, event: Mask, x: Floats, terms: list[Hashable]) -> RegressionFit:
    fit = cox_regression(x, EventTimes(time, event))
    if fit.aliased.any():
        raise FitError(
            f"Among the patients at risk, {terms[fit.aliased.argmax()]!r} is constant or follows "
            "from the terms before it, so it has no hazard ratio of its own. Adjust for less."
        )
    if fit.runaway.any():
        raise FitError(
            f"The Cox model has no finite hazard ratio for {quoted(np.array(terms)[fit.runaway])}: "
            "a level has no events, or the term puts the events in perfect order. Merge levels, "
            "or leave the term out."
        )
    return fit


def _ratio_table(terms: list[str], estimate: Floats, error: Floats, level: float) -> pd.DataFrame:
    table = wald_table(terms, estimate, error, level, ratio="ratio")
    return table[list(_COLUMNS)].rename(columns=_COLUMNS)
