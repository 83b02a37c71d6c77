"""Lasso, elastic net and ridge paths, as ``glmnet`` (Friedman et al., J Stat Softw 2010;33:1).

A fit minimises the mean of minus the log-likelihood, plus the penalty times ``mixing`` times
the coefficients' sizes, plus the penalty times ``1 - mixing`` times half their squares. The
coefficients are those of columns standardised with the divisor n. Cox's ties are Breslow's.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.compiled import running_kernels
from pyrheum.core.errors import FitError
from pyrheum.core.parallel import in_turn
from pyrheum.regression.basis import centred
from pyrheum.regression.likelihoods import Family, likelihood_of
from pyrheum.regression.proximal_newton import ProximalNewton

EXACT = 1e-15  # A tolerance, as a share of the null deviance, that leaves about seven digits.
_NEVER = 1e100  # A lasso penalty that no gradient overcomes.
_CONSTANT = 1e-12  # A variance this small beside the mean square is rounding error.
# glmnet's settings: the length of a path, the least that is kept, and the ratio of its ends with
# fewer rows than columns and otherwise. Ridge has no first penalty, so it borrows a mixing.
_STEPS, _LEAST_STEPS, _WIDE_RATIO, _TALL_RATIO, _LEAST_MIXING = 100, 5, 1e-2, 1e-4, 1e-3


@dataclass(frozen=True)
class PenaltyPath:
    """A fit for each penalty, largest first. Any intercept leads a row of ``coefficients``."""

    penalties: Floats
    coefficients: Floats
    explained: Floats  # The share of the null deviance: glmnet's dev.ratio.
    converged: Mask

    def at(self, penalties: Floats) -> Floats:
        """Interpolate coefficients between the fits, as ``coef(fit, s = penalties)`` does."""
        places = np.interp(-penalties, -self.penalties, np.arange(len(self.penalties)))
        before = places.astype(np.intp)
        after, share = np.ceil(places).astype(np.intp), (places - before)[:, None]
        return self.coefficients[before] * (1 - share) + self.coefficients[after] * share


def penalty_path(
    x: Floats,
    y: Any,
    family: Family,
    *,
    mixing: float = 1.0,
    penalties: Floats | None = None,
    weights: Floats | None = None,
    offset: Floats | None = None,
    standardize: bool = True,
    tolerance: float = EXACT,
) -> PenaltyPath:
    """Fit each of some positive ``penalties``, or glmnet's own sequence until it stops gaining.

    ``mixing`` is glmnet's ``alpha``: 1 for the lasso and 0 for ridge.
    """
    weights = np.ones(len(x)) if weights is None else weights
    return penalty_paths(
        x, y, family, weights[None], mixing, penalties, offset, standardize, tolerance
    )[0]


def penalty_paths(
    x: Floats,
    y: Any,
    family: Family,
    weights: Floats,
    mixing: float,
    penalties: Floats | None,
    offset: Floats | None,
    standardize: bool,
    tolerance: float,
) -> list[PenaltyPath]:
    """Fit a path for each row of ``weights``, as if the rows that it gives 0 were not there."""
    shift = 0.0 if offset is None else offset
    _refuse_constant_outcome(y - shift if family == "gaussian" else y, family, weights)
    fits, weights = len(weights), weights / weights.sum(axis=1, keepdims=True)
    rows, means, units = _standardised(x, weights[0])
    squares = weights @ (rows**2).T
    variances = squares - (weights @ rows.T) ** 2
    varies = variances > _CONSTANT * squares
    scales = np.sqrt(variances.clip(0)) if standardize else np.tile(1 / units, (fits, 1))
    scales = np.where(varies, scales, 0)
    barred = np.where(varies, 0, _NEVER)
    barred[:, 0] = 0  # Cox's model has no intercept, but its quadratics are better for one.

    level = weights[0] @ (y - shift) if family == "gaussian" else 0.0
    likelihood = likelihood_of(y - level if level else y, family, weights)
    solver, everyone = ProximalNewton(rows, likelihood, offset, fits), np.ones(fits, dtype=bool)
    with running_kernels("the elastic net"), np.errstate(all="ignore"):
        zeros, saturated = np.zeros_like(scales), likelihood.saturated()
        only_intercept = zeros + np.where(np.arange(len(rows)), _NEVER, 0)
        rough = 2 * (saturated - likelihood.at(zeros @ rows + shift)[0])
        null, log_lik, settled = solver.solve(zeros, only_intercept, zeros, EXACT * rough, everyone)
        null_deviance = 2 * (saturated - log_lik)
        lasso, ridge = mixing * scales, (1 - mixing) * scales**2
        if family == "gaussian":  # glmnet standardises a numeric outcome too.
            ridge /= np.sqrt(null_deviance)[:, None]

        if penalties is None:
            gradient = likelihood.at(null @ rows + shift)[1] @ rows.T
            largest = np.where(varies, np.abs(gradient) / scales, 0).max(axis=1)
            ratios = np.where((weights > 0).sum(axis=1) < x.shape[1], _WIDE_RATIO, _TALL_RATIO)
            grid = (
                largest / max(mixing, _LEAST_MIXING) * ratios ** np.linspace(0, 1, _STEPS)[:, None]
            )
        else:
            grid = np.tile(np.sort(penalties)[::-1, None], fits)
        found = np.tile(null, (len(grid), 1, 1))
        explained, converged = np.zeros(grid.shape), np.tile(settled, (len(grid), 1))
        going, lengths = grid[0] > 0, np.ones(fits, np.intp)
        for k in in_turn(range(int(penalties is None), len(grid)), "Penalties", "penalty"):
            penalty = grid[k, :, None]
            found[k], log_lik, converged[k] = solver.solve(
                _extrapolated(found, grid, k),
                penalty * lasso + barred,
                penalty * ridge,
                tolerance * null_deviance,
                going,
            )
            explained[k], lengths[going] = 1 - 2 * (saturated - log_lik) / null_deviance, k + 1
            if penalties is None and k + 1 >= _LEAST_STEPS:
                going &= ~_stops(explained[: k + 1], family)
            if not going.any():
                break

    found /= units
    found[:, :, 0] += level - found[:, :, 1:] @ means
    found = found[:, :, int(family == "cox") :]
    return [
        PenaltyPath(grid[:k, fit], found[:k, fit], explained[:k, fit], converged[:k, fit])
        for fit, k in enumerate(lengths)
    ]


def _refuse_constant_outcome(y: Any, family: Family, weights: Floats) -> None:
    for i, used in enumerate(weights > 0):
        where = " once a fold is left out" if i else ""
        if family == "cox" and not y.event[used].any():
            raise FitError(f"No patient has the event{where}, so there is nothing to fit.")
        if family != "cox" and (y[used] == y[used][:1]).all():
            raise FitError(f"Every row has the same outcome{where}, so there is nothing to fit.")


def _standardised(x: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Return ones and the standardised columns as rows, the columns' means, and the rows' units."""
    rows, means = centred(x, True, weights)
    units = np.sqrt(rows**2 @ weights)
    units[units == 0] = 1.0
    rows /= units[:, None]
    return rows, means, units


def _extrapolated(found: Floats, grid: Floats, k: int) -> Floats:
    """Continue the last two fits in a line, stopping any coefficient that reaches zero."""
    if k < 3:
        return found[max(k - 1, 0)]
    last, reach = found[k - 1], np.fmin((grid[k] - grid[k - 1]) / (grid[k - 1] - grid[k - 2]), 1)
    guess = last + (last - found[k - 2]) * reach[:, None]
    return np.where(guess * last > 0, guess, 0)


def _stops(explained: Floats, family: Family) -> Mask:
    """Mark the paths that glmnet ends here, as nearly perfect or no longer gaining."""
    now = explained[-1]
    if family == "cox":
        return (now > 0.99) | (now - explained[-_LEAST_STEPS] < 1e-3 * now)
    return (now > 0.999) | (now - explained[-2] < 1e-5 * (now if family == "gaussian" else 1))
