"""The proportional odds model (McCullagh, JRSS B 1980;42:109), as ``MASS::polr``.

The log odds of a level or lower are that level's threshold less the linear predictor.
"""

from itertools import pairwise

import numpy as np
from scipy.special import expit, logit

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import FitError
from pyrheum.regression.basis import basis_of, weighted_products
from pyrheum.regression.halving_newton import maximise
from pyrheum.regression.regression_fit import (
    Codes,
    RegressionFit,
    aliased_except,
    weighted_rows,
    widened,
)
from pyrheum.regression.sandwich import sandwich

_MOST_LOG_ODDS = 700  # Their odds still fit in a float.


class _OrdinalLikelihood:
    """A level's probability is F(upper) F(-lower) (1 - exp(lower - upper)), with F logistic.

    The patients are in order of level.
    """

    def __init__(self, rows: Floats, y: Codes, weights: Floats, offset: Floats | float) -> None:
        self.rows, self.y, self.weights, self.offset = rows, y, weights, offset
        self.sizes, self.counts = np.bincount(y, weights).astype(np.float64), np.bincount(y)
        self.cuts = len(self.sizes) - 1
        self.levels = [slice(*ends) for ends in pairwise([0, *self.counts.cumsum()])]

    def _odds(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return each row's odds of a lower level and of a higher one, and each level's width."""
        edges = np.concatenate([[-np.inf], parameters[: self.cuts], [np.inf]])
        predictor = parameters[self.cuts :] @ self.rows + self.offset
        odds = np.array([edges[:-1], -edges[1:]]).repeat(self.counts, axis=1)
        odds[0] -= predictor
        odds[1] += predictor
        np.exp(np.minimum(odds, _MOST_LOG_ODDS, out=odds), out=odds)
        return odds, edges[1:] - edges[:-1]

    def at(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        """Return the log-likelihood, its gradient and the information."""
        rows, sizes, cuts = self.rows, self.sizes, self.cuts
        odds, gaps = self._odds(parameters)
        total, push = 1 + odds, 1 / np.expm1(gaps)
        log_lik = -(np.log(total) @ self.weights).sum() - sizes @ np.log1p(push)
        pulls = odds / total * self.weights
        bends = pulls / total

        def by_level(values: Floats) -> Floats:
            return np.add.reduceat(values, [level.start for level in self.levels], axis=1)

        (down, up), (at_lower, at_upper) = by_level(pulls), by_level(bends)
        moments = np.array([bends[:, level] @ rows[:, level].T for level in self.levels])
        spring, each = sizes * push * (1 + push), np.arange(cuts)
        information = np.zeros((len(parameters), len(parameters)))
        information[each, each] = (at_lower + spring)[1:] + (at_upper + spring)[:-1]
        information[each[1:], each[:-1]] = information[each[:-1], each[1:]] = -spring[1:-1]
        information[:cuts, cuts:] = -moments[1:, 0] - moments[:-1, 1]
        information[cuts:, :cuts] = information[:cuts, cuts:].T
        information[cuts:, cuts:] = weighted_products(rows, bends[0] + bends[1])
        score = (up + sizes * push)[:-1] - (down + sizes * push)[1:]
        gradient = np.concatenate([score, rows @ (pulls[0] - pulls[1])])
        return log_lik if (gaps > 0).all() else -np.inf, gradient, information

    def scores(self, parameters: Floats) -> Floats:
        """Return each row's part of the gradient."""
        odds, gaps = self._odds(parameters)
        (below, above), push = odds / (1 + odds), (np.exp(-gaps) / -np.expm1(-gaps))[self.y]
        edges, patients = np.zeros((self.cuts + 2, len(self.y))), np.arange(len(self.y))
        edges[self.y, patients], edges[self.y + 1, patients] = -below - push, above + push
        return np.vstack([edges[1:-1], self.rows * (below - above)]) * self.weights


def ordinal_regression(
    x: Floats,
    y: Codes,
    *,
    weights: Floats | None = None,
    offset: Floats | None = None,
    clusters: Codes | None = None,
    near: Floats | None = None,
) -> RegressionFit:
    """Fit levels 0, 1, and so on, which must all occur. The thresholds come first.

    ``near`` is a guess at the coefficients, which saves steps.
    """
    used, cuts = np.arange(len(y))[weighted_rows(weights)], int(y.max())
    used = used[np.argsort(y[used], kind="stable")]
    weights = np.ones(len(y)) if weights is None else weights
    sizes = np.bincount(y, weights)
    if not cuts or not sizes.all():
        raise FitError("An ordinal model needs two or more levels, with patients at each.")
    y, unit, shift = y[used], weights[used].mean(), 0.0 if offset is None else offset[used]
    weights, basis = weights[used] / unit, basis_of(x[used], True)
    rows = basis.rows[1:]
    kept, width = np.concatenate([np.arange(cuts), basis.kept[1:] + cuts - 1]), cuts + x.shape[1]
    back, spread = np.eye(len(kept)), np.eye(len(kept))
    back[:cuts, cuts:], back[cuts:, cuts:] = -basis.back[0, 1:], basis.back[1:, 1:]
    spread[cuts:, cuts:] = (basis.factor.T @ basis.factor)[1:, 1:] / len(y)

    start = logit(sizes.cumsum()[:-1] / sizes.sum()) + np.mean(shift)
    null_log_lik = sizes @ np.log(sizes / sizes.sum())
    if offset is not None:
        null = maximise(_OrdinalLikelihood(rows[:0], y, weights, shift).at, start)
        start, null_log_lik = null.coefficients, null.log_lik * unit
    start = np.concatenate([start, np.zeros(len(rows))])
    if near is not None and len(kept) == width:
        start = np.linalg.solve(back, near)
    likelihood = _OrdinalLikelihood(rows, y, weights, shift)
    summit = maximise(likelihood.at, start)
    covariance = summit.covariance / unit
    if clusters is not None:
        scores = likelihood.scores(summit.coefficients)
        covariance = sandwich(summit.covariance, scores, clusters[used])
    return RegressionFit(
        widened(back @ summit.coefficients, kept, width),
        widened(back @ covariance @ back.T, kept, width, np.nan),
        aliased_except(kept, width),
        widened(summit.runaway(back, spread), kept, width),
        summit.converged,
        summit.iterations,
        summit.log_lik * unit,
        null_log_lik,
    )


def level_probabilities(thresholds: Floats, predictor: Floats) -> Floats:
    """Return a row for each value of the linear predictor, and a column for each level."""
    edges = np.concatenate([[-np.inf], thresholds, [np.inf]])
    bounds = edges - predictor[:, None]
    return expit(bounds[:, 1:]) * expit(-bounds[:, :-1]) * -np.expm1(-np.diff(edges))
