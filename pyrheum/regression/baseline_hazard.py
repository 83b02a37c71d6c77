"""From a Cox model to a patient's risk: ``survfit``'s curves, with or without competing events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.regression.basis import blocks
from pyrheum.regression.cox_fit import compared_rows
from pyrheum.regression.event_times import (
    SAME_TIME,
    EventTimes,
    PartialLikelihood,
    RiskSetMoments,
    Ties,
)
from pyrheum.regression.regression_fit import Codes

_MOST_LOG_RISK = 600  # Beyond this, sums overflow.


@dataclass(frozen=True)
class BaselineHazard:
    """The cumulative hazard at each stratum's event times, for a linear predictor of ``centre``."""

    times: Floats
    strata: Codes
    hazard: Floats
    centre: float


def baseline_hazard(
    y: EventTimes, predictor: Floats, *, weights: Floats | None = None, ties: Ties = "efron"
) -> BaselineHazard:
    """Estimate the hazard as ``survfit`` does, handling ties as the fit did."""
    used, y = compared_rows(y, weights)
    predictor, weights = predictor[used], np.ones(len(y)) if weights is None else weights[used]
    centre, sets = np.median(predictor), y.risk_sets
    likelihood = PartialLikelihood(y, weights[None], ties)
    moments = RiskSetMoments(likelihood, np.empty((0, len(y))), predictor - centre)
    hazard, real = sets.so_far(likelihood.by_slot(moments.hazards))[0], np.isfinite(sets.times)
    return BaselineHazard(sets.times[real], sets.strata[real], hazard[real], centre + moments.shift)


def cumulative_hazard(
    baseline: BaselineHazard, predictor: Floats, at: Floats, strata: Codes | None = None
) -> Floats:
    """Return patients by times. Survival is the exponential of minus this."""
    hazard = np.append(baseline.hazard, 0)[_places(baseline, at, strata, len(predictor))]
    return hazard * _relative_risk(baseline, predictor)[:, None]


def resampled_risks(
    y: EventTimes, predictors: Floats, counts: np.ndarray, at: float, weights: Floats | None = None
) -> Floats:
    """Return every patient's risk by one time, from each bootstrap sample's own Efron hazard.

    Each sample has a row of linear ``predictors``, and of ``counts`` of its patients.
    """
    sets, risks = y.risk_sets, np.empty_like(predictors)
    reached = np.flatnonzero(sets.times <= at * (1 + SAME_TIME))
    strata = np.zeros(len(y), np.intp) if y.strata is None else y.strata
    places = reached[sets.strata[reached].searchsorted(strata, "right") - 1]
    for block in blocks(len(counts), 2 * len(y)):
        copies, own = counts[block].astype(float), predictors[block]
        relative = np.exp(np.minimum(own - np.median(own, axis=1, keepdims=True), _MOST_LOG_RISK))
        drawn = copies if weights is None else copies * weights
        likelihood = PartialLikelihood(y, drawn, "efron", copies)
        steps = likelihood.by_slot(likelihood.shares / likelihood.remaining(drawn * relative))
        risks[block] = -np.expm1(-sets.so_far(steps).take(places, axis=1) * relative)
    return risks


def absolute_risks(
    baselines: Sequence[BaselineHazard],
    predictors: Sequence[Floats],
    at: Floats,
    strata: Codes | None = None,
) -> Floats:
    """Return the risk of each cause, from a Cox model for each: causes by patients by times.

    Each time's events are shared among the causes by their hazards, as in ``survfit``'s
    multi-state curves, so the risks and the chance of no event always add up to 1.
    """
    relative = np.array([_relative_risk(*pair) for pair in zip(baselines, predictors, strict=True)])
    risks = np.zeros((*relative.shape, len(at)))
    for stratum, patients in _members(strata, relative.shape[1]):
        times = np.unique(np.concatenate([b.times[b.strata == stratum] for b in baselines]))
        reached = _reached(times, at)
        times, one = times[: reached.max(initial=0)], np.array([stratum])
        hazards = np.array(
            [np.append(b.hazard, 0)[_places(b, times, one, 1)[0]] for b in baselines]
        )
        steps = np.diff(hazards, prepend=0)
        for block in blocks(len(patients), len(times)):
            own = relative[:, patients[block]]
            total = own.T @ steps
            # The chance of an event at each time, for each unit of hazard.
            rate = np.exp(-own.T @ (hazards - steps)) * -np.expm1(-total)
            np.divide(rate, total, out=rate, where=total > 0)
            for cause, step in enumerate(steps):
                sums = np.pad((rate * step).cumsum(axis=1), ((0, 0), (1, 0)))
                risks[cause, patients[block]] = sums[:, reached] * own[cause, :, None]
    return risks


def _relative_risk(baseline: BaselineHazard, predictor: Floats) -> Floats:
    return np.exp(np.minimum(predictor - baseline.centre, _MOST_LOG_RISK))


def _members(strata: Codes | None, n: int) -> Iterator[tuple[int, Codes]]:
    strata = np.zeros(n, np.intp) if strata is None else strata
    return ((stratum, np.flatnonzero(strata == stratum)) for stratum in np.unique(strata))


def _reached(times: Floats, at: Floats) -> Codes:
    """Count the times up to each of ``at``, or past it only by rounding."""
    return times.searchsorted(at + SAME_TIME * np.abs(at), "right")


def _places(baseline: BaselineHazard, at: Floats, strata: Codes | None, n: int) -> Codes:
    """Find each patient's last event time up to each of ``at``; -1 before the first."""
    places = np.empty((n, len(at)), np.intp)
    for stratum, patients in _members(strata, n):
        first, last = baseline.strata.searchsorted([stratum, stratum + 1])
        reached = _reached(baseline.times[first:last], at)
        places[patients] = np.where(reached, first + reached - 1, -1)
    return places
