"""A plain model refitted to many bootstrap samples at once, and each refit's calibration line.

These are the fits inside ``rms::validate``. They climb together from the original estimate; any
that looks unusual is fitted again alone, by the solver that can say what is wrong with it.
Ordinal models are fitted one by one, each from an estimate that is near.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.errors import FitError
from pyrheum.core.parallel import in_turn
from pyrheum.regression.basis import blocks, centred, totals
from pyrheum.regression.batched_bfgs import climb_together, predictors_of
from pyrheum.regression.binomial import logistic_regression
from pyrheum.regression.cox_fit import cox_regression
from pyrheum.regression.event_times import Ties
from pyrheum.regression.least_squares import linear_regression
from pyrheum.regression.likelihoods import Family, likelihood_of
from pyrheum.regression.proportional_odds import ordinal_regression
from pyrheum.regression.regression_fit import Codes, RegressionFit

_COLLINEAR = 1e-7  # The least eigenvalue of correlations at which no column can be aliased.
_FAR = 8.0  # A row's log odds or log hazard that moves this far may be on an endless slope.
_UNREACHED = 1e100  # A threshold that no linear predictor nears.


@dataclass(frozen=True)
class Refits:
    """A row for each fit, laid out as ``RegressionFit``'s. One that is impossible is NaN."""

    coefficients: Floats
    aliased: Mask
    runaway: Mask
    converged: Mask
    estimable: Mask  # The coefficients that are not aliased in the data as a whole.

    @property
    def sound(self) -> Mask:
        """Mark the fits that found a finite maximum for every estimable coefficient."""
        lost = self.aliased & self.estimable
        return self.converged & ~(self.runaway | lost).any(axis=1)


def refit(
    x: Floats,
    y: Any,
    family: Family,
    counts: np.ndarray,
    *,
    weights: Floats | None = None,
    offset: Floats | None = None,
    intercept: bool = True,
    ties: Ties = "efron",
) -> Refits:
    """Fit each sample, which is a row of ``counts``: how often it has each row of the data."""
    intercept = intercept and family != "cox"
    solver = _solver(family, intercept, ties)
    weights = np.ones(len(x)) if weights is None else weights
    offset = np.zeros(len(x)) if offset is None else offset
    original = solver(x, y, weights=weights, offset=offset)
    kept, refits = ~original.aliased, _unfitted(len(counts), len(original.aliased))
    refits.aliased[:], refits.estimable[:] = original.aliased, kept
    if original.sound and kept.any():
        rows, means = centred(x[:, kept[intercept:]], intercept or family == "cox")
        rows, start = rows[len(rows) - kept.sum() :], original.coefficients[kept]
        start[:intercept] += means @ start[intercept:]
        for block in in_turn(blocks(len(counts), 2 * len(x)), "Bootstrap", "batch"):
            copies = counts[block].astype(float)
            found, settled = _climbed(rows, y, family, weights, copies, offset, start, ties)
            found[:, :intercept] -= (found[:, intercept:] @ means)[:, None]
            refits.coefficients[block, kept], refits.converged[block] = found, settled
    for i in in_turn(np.flatnonzero(~refits.converged).tolist(), "Bootstrap", "sample"):
        drawn = np.repeat(np.arange(len(x)), counts[i].astype(np.intp))
        _alone(refits, i, solver, x[drawn], y[drawn], weights=weights[drawn], offset=offset[drawn])
    return refits


def calibration_lines(
    predictors: Floats,
    y: Any,
    family: Family,
    *,
    weights: Floats | None = None,
    ties: Ties = "efron",
) -> Refits:
    """Regress the outcome on each row of linear predictors: any intercept, then the slope."""
    start = np.array([1.0] if family == "cox" else [0.0, 1.0])
    weights = np.ones(len(y)) if weights is None else weights
    lines, known = _unfitted(len(predictors), len(start)), np.isfinite(predictors.sum(axis=1))
    for block in in_turn(blocks(len(predictors), 2 * len(y)), "Calibration slopes", "batch"):
        values = np.where(known[block, None], predictors[block], 0.0)
        ones = np.ones_like(values)
        if family == "cox":
            rows = (values - values.mean(axis=1, keepdims=True))[:, None]
        else:
            rows = np.stack([ones, values], axis=1)
        found, settled = _climbed(rows, y, family, weights, ones, 0.0, start, ties)
        lines.coefficients[block], lines.converged[block] = found, settled
    lines.coefficients[~known] = np.nan
    for i in np.flatnonzero(known & ~lines.converged).tolist():
        _alone(lines, i, _solver(family, True, ties), predictors[i, :, None], y, weights=weights)
    return lines


def ordinal_refits(
    x: Floats,
    y: Codes,
    counts: np.ndarray,
    *,
    weights: Floats | None = None,
    offset: Floats | None = None,
) -> Refits:
    """``refit`` a proportional odds model. A level that a sample lacks gets no width."""
    original, cuts = ordinal_regression(x, y, weights=weights, offset=offset), int(y.max())
    refits, kept = _unfitted(len(counts), len(original.aliased)), ~original.aliased
    refits.estimable[:] = kept

    def solver(weights: Floats) -> RegressionFit:
        present = np.bincount(y, weights) > 0
        if present.all():
            near = original.coefficients if original.sound else None
            return ordinal_regression(x, y, weights=weights, offset=offset, near=near)
        places = present.cumsum()
        fit = ordinal_regression(x, (places - 1).clip(0)[y], weights=weights, offset=offset)
        own = places[-1] - 1
        edges = np.concatenate([[-_UNREACHED], fit.coefficients[:own], [_UNREACHED]])
        return replace(
            fit,
            coefficients=np.append(edges[places[:-1]], fit.coefficients[own:]),
            aliased=np.append(np.zeros(cuts, bool), fit.aliased[own:]),
            runaway=np.append(np.zeros(cuts, bool), fit.runaway[own:]),
        )

    for i in in_turn(range(len(counts)), "Bootstrap", "sample"):
        _alone(refits, i, solver, counts[i] * (1.0 if weights is None else weights))
    return refits


def ordinal_slopes(predictors: Floats, y: Codes, *, weights: Floats | None = None) -> Floats:
    """Return the slope, which all levels share, on each row of linear predictors; or NaN."""
    slopes, near, y = np.full(len(predictors), np.nan), None, np.unique(y, return_inverse=True)[1]
    for i in in_turn(range(len(predictors)), "Calibration slopes", "sample"):
        column = (predictors[i] - np.median(predictors[i]))[:, None]
        line = ordinal_regression(column, y, weights=weights, near=near)
        if not line.sound and near is not None:
            line = ordinal_regression(column, y, weights=weights)
        if line.sound and not line.aliased[-1]:
            slopes[i], near = line.coefficients[-1], line.coefficients
    return slopes


def _solver(family: Family, intercept: bool, ties: Ties) -> Callable[..., RegressionFit]:
    if family == "cox":
        return lambda *data, **options: cox_regression(*data, ties=ties, **options)
    solver = {"binomial": logistic_regression, "gaussian": linear_regression}[family]
    return lambda *data, **options: solver(*data, intercept=intercept, **options)


def _unfitted(n: int, width: int) -> Refits:
    aliased, runaway = np.zeros((2, n, width), dtype=bool)
    return Refits(np.zeros((n, width)), aliased, runaway, np.zeros(n, bool), np.ones(width, bool))


def _alone(
    refits: Refits, i: int, solver: Callable[..., RegressionFit], *data: Any, **options: Any
) -> None:
    try:
        fit = solver(*data, **options)
    except FitError:  # The sample has no events, or no weight.
        refits.coefficients[i] = np.nan
        return
    refits.coefficients[i], refits.converged[i] = fit.coefficients, fit.converged
    refits.aliased[i], refits.runaway[i] = fit.aliased, fit.runaway


def _climbed(
    rows: Floats,
    y: Any,
    family: Family,
    weights: Floats,
    copies: Floats,
    offset: Floats | float,
    start: Floats,
    ties: Ties,
) -> tuple[Floats, Mask]:
    """Return each sample's coefficients, and whether they are plainly the one finite maximum."""
    starts = np.tile(start, (len(copies), 1))
    before = predictors_of(starts, rows) + offset
    weights = weights / weights.mean()
    if family == "gaussian":  # So that the log-likelihood does not depend on the outcome's unit.
        weights = weights / (np.var(y - offset) or 1.0)
    likelihood = likelihood_of(y, family, copies * weights, ties, copies)
    with np.errstate(all="ignore"):
        curvature = likelihood.at(before)[2]
        information = np.empty((len(copies), len(start), len(start)))
        for block in blocks(len(copies), len(start) * len(y)):
            own = rows if rows.ndim == 2 else rows[block]
            information[block] = own * curvature[block, None] @ own.swapaxes(-1, -2)
        scales = np.sqrt(np.einsum("fjj->fj", information))
        if family == "cox":
            information -= _between_groups(rows, curvature, y.risk_sets.linked())
        correlations = information / scales[:, None] / scales[:, :, None]
    correlations[~np.isfinite(correlations).all(axis=(1, 2))] = 0
    regular = np.linalg.eigvalsh(correlations)[:, 0] > _COLLINEAR
    inverse = np.zeros_like(information)
    inverse[regular] = np.linalg.inv(information[regular])
    found, settled = climb_together(likelihood, rows, offset, starts, inverse)
    if family != "gaussian":
        settled &= np.abs(predictors_of(found - starts, rows)).max(axis=1) < _FAR
    return found, regular & settled


def _between_groups(rows: Floats, weights: Floats, groups: np.ndarray) -> Floats:
    """Return the part of each fit's cross-products that is due to the groups' means."""
    size = groups.max() + 1
    if size == 1:
        sums = predictors_of(weights, rows.swapaxes(-1, -2))[:, :, None]
    else:
        sums = np.stack(
            [totals(groups, weights * row, size) for row in np.moveaxis(rows, -2, 0)], 1
        )
    mass = totals(groups, weights, size)[:, None]
    return np.where(mass > 0, sums / mass, 0) @ sums.swapaxes(1, 2)
