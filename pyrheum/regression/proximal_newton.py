"""Several fits with one penalty each, made together by penalising quadratic approximations."""

from math import isqrt

import numpy as np

from pyrheum.core.arrays import Floats, Mask
from pyrheum.regression.basis import weighted_products
from pyrheum.regression.coordinate_descent import add_sparse_product, descend, descent_space
from pyrheum.regression.likelihoods import FamilyLikelihood

_MOST_STEPS = 2_000  # Two or three are usual, but a nearly saturated Cox model takes hundreds.
_DRIFT = 0.1  # Cross-products are renewed once the rows' curvature has changed by this share,
_PATIENCE = 4  # or at all, in this many steps.
_SPARSE = 0.25  # With a larger share of nonzero coefficients, BLAS is quicker.


class ProximalNewton:
    """Fits that share ``rows``, whose first is ones, and differ in their likelihood's weights."""

    def __init__(
        self, rows: Floats, likelihood: FamilyLikelihood, offset: Floats | None, fits: int
    ) -> None:
        self.rows, self.likelihood, self.offset = rows, likelihood, offset
        self.columns, (width, n) = np.ascontiguousarray(rows.T), rows.shape
        # With many patients, a Cholesky factor has the same cross-products in shorter columns.
        self.tall = n > 2 * width
        self.factors = np.zeros((fits, width, width) if self.tall else 0)
        self.factored = np.zeros((fits, n))
        self.seen, self.ones = np.zeros(0), np.ones((fits, width))
        self.space = descent_space(width, width if self.tall else n)

    def solve(
        self, start: Floats, lasso: Floats, ridge: Floats, tolerance: Floats, wanted: Mask
    ) -> tuple[Floats, Floats, Mask]:
        """Return the coefficients, their log-likelihoods and whether they converged.

        The penalty is ``lasso`` times each coefficient's size plus ``ridge`` times half its
        square. A fit ends on a step whose curvature is under its tolerance.
        """
        coefficients, previous, moving = start.copy(), start.copy(), wanted.copy()
        lowest, expected = np.full(len(start), np.inf), np.zeros(len(start))
        sparse = np.count_nonzero(start[0]) < _SPARSE * start.shape[1]
        state = (lasso, ridge, tolerance, coefficients, previous, lowest, expected, moving)
        for steps in range(1, _MOST_STEPS + 1):
            predictor = self._predictor(coefficients, sparse)
            if self.offset is not None:
                predictor += self.offset
            log_lik, residuals, curvature = self.likelihood.at(predictor)
            design, roots = self._quadratic(curvature, moving, steps % _PATIENCE == 0)
            gradient = residuals @ self.columns
            # Sweeps alone crawl along a spline's columns, and each further step reads every row.
            most_solved = len(self.rows) if self.tall and steps > 1 else isqrt(len(self.columns))
            descend(design, roots, most_solved, log_lik, gradient, *state, *self.space)
            if not moving.any():
                break
        return coefficients, expected, ~moving

    def _predictor(self, coefficients: Floats, sparse: bool) -> Floats:
        if not sparse:
            return coefficients @ self.rows
        predictor = np.zeros(self.factored.shape)
        add_sparse_product(coefficients, self.rows, predictor)
        return predictor

    def _quadratic(self, curvature: Floats, wanted: Mask, slow: bool) -> tuple[Floats, Floats]:
        if not self.tall:  # Late entry can leave a curvature below zero, by rounding.
            return self.rows[None], np.sqrt(np.abs(curvature))
        if curvature is not self.seen:  # A linear model's never changes.
            self.seen, drift = curvature, np.abs(curvature - self.factored).sum(axis=1)
            stale = (drift > (0 if slow else _DRIFT * curvature.sum(axis=1))) & np.isfinite(drift)
            for fit in np.flatnonzero(stale & wanted):
                products = weighted_products(self.rows, np.abs(curvature[fit]))
                # Aliased columns have no factor without this, which alters steps but not the goal.
                products.flat[:: len(products) + 1] += 1e-11 * products.diagonal().max() + 1e-300
                self.factors[fit], self.factored[fit] = np.linalg.cholesky(products), curvature[fit]
        return self.factors, self.ones
