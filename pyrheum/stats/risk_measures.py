"""How good predicted risks of an event are: discrimination, calibration and overall error.

Nothing is checked here, and a measure that needs an absent outcome is NaN.
"""

import numpy as np

from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.stats import calibration_fits as fits
from pyrheum.stats import ranks
from pyrheum.stats.measured import Measured, RowSample, Sampling, explained, mean_of, ratio_of
from pyrheum.stats.metrics import ratio


def risk_measures(
    events: Mask, risks: Floats, *, weights: Floats | None = None, patients: Integers | None = None
) -> dict[str, Measured]:
    """Return every measure, by name. The intercept is calibration in the large."""
    return sampled_measures(events, risks, RowSample(weights, patients))


def sampled_measures(events: Mask, risks: Floats, sample: Sampling) -> dict[str, Measured]:
    """Return ``risk_measures`` for rows that were sampled in any way."""
    weights = sample.weights

    def measured(found: tuple[float, Floats], scale: str) -> Measured:
        return Measured(found[0], sample.std_error(found[1]), scale)

    observed, squared = (
        mean_of(events.astype(float), weights),
        mean_of((risks - events) ** 2, weights),
    )
    null = observed[0] * (1 - observed[0]), (1 - 2 * observed[0]) * observed[1]
    x = fits.log_odds(risks)
    return {
        "auc": measured(_auc(events, risks, weights), "logit"),
        "slope": fits.line(events, x, sample)[1],
        "intercept": fits.in_the_large(events, x, sample),
        "observed_to_expected": measured(ratio_of(observed, mean_of(risks, weights)), "log"),
        "brier": measured(squared, "log"),
        "scaled_brier": explained(squared, null, sample),
        "log_loss": measured(mean_of(_losses(events, x), weights), "log"),
    }


def risk_measure(name: str, events: Mask, risks: Floats, weights: Floats | None = None) -> float:
    """Return the estimate of one of ``risk_measures``, without the work of the others."""
    if name == "auc":
        return _auc(events, risks, weights)[0]
    if name == "slope":
        return fits.line(events, fits.log_odds(risks), RowSample(weights))[1].estimate
    if name == "intercept":
        return fits.in_the_large(events, fits.log_odds(risks), RowSample(weights)).estimate
    if name == "log_loss":
        return mean_of(_losses(events, fits.log_odds(risks)), weights)[0]
    observed = mean_of(events.astype(float), weights)[0]
    if name == "observed_to_expected":
        return ratio(observed, mean_of(risks, weights)[0])
    brier = mean_of((risks - events) ** 2, weights)[0]
    return {"brier": brier, "scaled_brier": 1 - ratio(brier, observed * (1 - observed))}[name]


def _losses(events: Mask, log_odds: Floats) -> Floats:
    return np.logaddexp(0, np.where(events, -log_odds, log_odds))


def _auc(events: Mask, scores: Floats, weights: Floats | None) -> tuple[float, Floats]:
    level, own = ranks.levels_of(scores), np.ones(len(events)) if weights is None else weights
    controls, cases = np.bincount(level, own * ~events), np.bincount(level, own * events)
    if not (controls.any() and cases.any()):
        return np.nan, np.full(len(events), np.nan)
    beaten, beating = ranks.placements(ranks.Tally(scores, controls, cases))
    auc = float(beating @ cases / cases.sum())
    of_cases, of_controls = (beating - auc) / cases.sum(), (beaten - auc) / controls.sum()
    return auc, np.where(events, of_cases[level], of_controls[level])
