"""Whether hazard ratios change with time (Grambsch and Therneau, Biometrika 1994;81:515)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.regression.basis import centred
from pyrheum.regression.cox_fit import compared_rows
from pyrheum.regression.event_times import EventTimes, PartialLikelihood, RiskSetMoments, Ties
from pyrheum.regression.regression_fit import AssumptionTests, Codes, RegressionFit, tests_by_term
from pyrheum.regression.sandwich import sandwich


@dataclass(frozen=True)
class HazardsCheck:
    """The tests, and for each event in order of time the points of ``plot(cox.zph(fit))``."""

    tests: AssumptionTests
    times: Floats
    effects: Floats  # Coefficients plus scaled Schoenfeld residuals: events by columns.


def check_proportional_hazards(
    x: Floats,
    y: EventTimes,
    fit: RegressionFit,
    *,
    terms: Sequence[Sequence[int]] | None = None,
    weights: Floats | None = None,
    offset: Floats | None = None,
    clusters: Codes | None = None,
    ties: Ties = "efron",
) -> HazardsCheck:
    """Test each term's interaction with time by its score, as ``survival::cox.zph`` does.

    ``terms`` lists each term's columns; by default a column is a term. With ``clusters`` the
    scores' covariance is robust, which cox.zph's never is. The fit must be sound.
    """
    terms = [[j] for j in range(x.shape[1])] if terms is None else terms
    kept, everyone, (used, y) = np.flatnonzero(~fit.aliased), y, compared_rows(y, weights)
    weights = np.ones(len(y)) if weights is None else weights[used]
    rows = centred(x[used][:, kept], True)[0][1:]
    predictor = fit.coefficients[kept] @ rows + (0.0 if offset is None else offset[used])
    likelihood, sets = PartialLikelihood(y, weights[None], ties), y.risk_sets
    moments = RiskSetMoments(likelihood, rows, predictor - np.median(predictor))

    clock = _share_before(everyone, sets.times)
    by, residuals = clock[likelihood.slots], moments.schoenfeld()
    plain, mixed = moments.information(), moments.information(by)
    absorbed = np.linalg.solve(plain, mixed).T  # By the coefficients themselves.
    weighted = residuals * weights
    score = weighted @ clock[sets.exit] - absorbed @ weighted.sum(axis=1)
    if clusters is None:
        covariance = moments.information(by**2) - absorbed @ mixed
    else:
        parts = moments.scores(clock) - absorbed @ moments.scores()
        covariance = sandwich(np.eye(len(kept)), parts, clusters[used], adjust=False)

    events = np.flatnonzero(y.event)[np.argsort(y.time[y.event], kind="stable")]
    scaled = np.linalg.solve(plain, residuals[:, events]).T * likelihood.observed.sum()
    effects = np.full((len(events), x.shape[1]), np.nan)
    effects[:, kept] = fit.coefficients[kept] + scaled
    tests = tests_by_term(score, covariance, kept, terms)
    return HazardsCheck(tests, y.time[events], effects)


def _share_before(y: EventTimes, times: Floats) -> Floats:
    """Return one less the Kaplan-Meier curve of all strata together, just before some times."""
    sets = EventTimes(y.time, y.event, y.entry).risk_sets
    at_risk = sets.at_risk(np.ones((1, len(y))))[0]
    surviving = np.cumprod(1 - np.bincount(sets.exit, y.event, sets.size) / at_risk.clip(1))
    # The nearest slot, since times that are tied but for rounding may be named by another of them.
    return 1 - surviving[((sets.times[:-1] + sets.times[1:]) / 2).searchsorted(times).clip(1) - 1]
