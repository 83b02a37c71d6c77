"""A cheap stand-in for the inverse of the information, which scales the quasi-Newton steps.

For the items it gives EM's step. Plain EM would crawl, because it moves a class's mean severity as
if severities were known; so means, spreads and skews get the information that is really observed.
"""

import numpy as np

from pyrheum.core.arrays import Floats, Mask
from pyrheum.mixture.models.severity.likelihood import Likelihood
from pyrheum.mixture.models.severity.skeleton import Unknowns

_PRIOR = 0.3  # Information that keeps the step of an empty cell or class finite.


class Curvature:
    """``shared`` marks, by class and item, the intercepts that are tied and move together."""

    def __init__(self, at: Likelihood, shared: Mask) -> None:
        skeleton, fitted, n = at.skeleton, at.fitted, at.sizes.sum()
        self.skeleton, self.shared = skeleton, shared[:, skeleton.item_of_row]
        n_levels = skeleton.items.n_levels[skeleton.items.item_of_level]
        information = self._pooled(fitted.variances)
        information[:, : skeleton.n_levels] *= n_levels / (n_levels - 1)  # One level is spare.

        # A slope turns its curve about the severity at which the item tells most.
        weight, first, second = fitted.moments[:, :, skeleton.item_of_row]
        self.pivots = self._pooled(first) / (self._pooled(weight) + 1e-9)
        spread = (second - 2 * self.pivots * first + self.pivots**2 * weight).sum(axis=0)
        slopes = spread[skeleton.row_of_slope]
        if skeleton.recoding.free_slopes:
            nominal = 2 * spread * fitted.variances.sum(axis=0) / (weight.sum(axis=0) + 1e-9)
            slopes = np.where(skeleton.nominal_slopes, nominal[skeleton.row_of_slope], slopes)

        held = np.sum(at.beliefs.patients * fitted.precisions, axis=2).T / (
            at.sizes[:, None] + 1e-9
        )
        variances = np.exp(2 * at.point.log_spreads)
        reliability = np.maximum(at.shares @ (held * variances / (1 + held * variances)), 0.1)
        ties = np.full(len(skeleton.parents), 0.3 * n)
        ties[: len(reliability)] = 0.7 * n * reliability
        counts = at.responses.piece_sizes
        measured = counts.sum(axis=1)
        precisions = np.exp(-2 * at.point.log_sds)
        parts = Unknowns(
            np.maximum(at.sizes, n * at.shares),
            information,
            slopes,
            at.sizes[:, None] * held / (1 + held * variances),
            2 * n * reliability**2,
            1.5 * n * reliability**3,
            ties,
            1.5 * measured,
            counts + 0.08 * (measured * precisions)[:, None],
            0.7 * (measured * precisions)[skeleton.linked[0]],
        )
        self.steps = Unknowns(*(1 / (part + _PRIOR) for part in parts))

    def _pooled(self, by_class: Floats) -> Floats:
        return np.where(self.shared, np.sum(by_class * self.shared, axis=0), by_class)

    def step(self, gradient: Unknowns, out: Unknowns) -> None:
        """Write the step that a gradient calls for."""
        skeleton = self.skeleton
        for part, pull, step in zip(out, gradient, self.steps, strict=True):
            np.multiply(pull, step, out=part)
        levers = self.pivots * skeleton.scores
        turned = np.bincount(skeleton.slope_of_row, np.sum(levers * gradient.intercepts, axis=0))
        out.slopes[:] -= turned * self.steps.slopes
        out.intercepts[:] = (
            self._pooled(out.intercepts) - levers * out.slopes[skeleton.slope_of_row]
        )
