"""Cox's model for patients whose class is known only by its probabilities.

The likelihood is a mixture over classes, with the baseline hazard free at every event. Weighted Cox
fits would give its estimates, but not their errors. As a function of the cumulative hazard its
information is tridiagonal, so the baseline is profiled out exactly, in linear time.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.mixture.inference.newton_climb import ascend

_MOST_SWEEPS = 1_000
_TOLERANCE = 1e-9  # The gain in log-likelihood at which to stop.
_SETTLED = 1e-9  # The change in any patient's class weights at which the baseline has.


class Exposure:
    """Each event is a step of the cumulative hazard.

    As in Efron's method, patients whose events are tied each have the mean over those steps.
    """

    def __init__(self, time: Floats, event: Mask) -> None:
        self.event, steps = event, np.sort(time[event])
        times, self.tie, self.sizes = np.unique(steps, return_inverse=True, return_counts=True)
        # A place among no hazard at all, then each step, then the mean of each tie.
        tied = 1 + len(steps) + times.searchsorted(time)
        self.place: Integers = np.where(event, tied, steps.searchsorted(time, "right"))

    def of_patients(self, by_step: Floats) -> Floats:
        """Give each patient the value at their own time."""
        means = np.bincount(self.tie, by_step) / self.sizes
        return np.r_[0, by_step, means][self.place]

    def of_steps(self, by_patient: Floats) -> Floats:
        """Add up patients' values at their steps: the transpose of ``of_patients``."""
        steps = len(self.tie)
        totals = np.bincount(self.place, by_patient, 1 + steps + len(self.sizes))[1:]
        return totals[:steps] + (totals[steps:] / self.sizes)[self.tie]


@dataclass(frozen=True)
class ClassHazards:
    """The model at given coefficients, with the best baseline for them."""

    exposure: Exposure
    design: Floats  # Patients by classes by terms.
    log_priors: Floats  # Of each patient's class, from all but their follow-up.
    coefficients: Floats
    start: Floats  # Class weights from which to seek the baseline.
    converged: bool = False

    @classmethod
    def fit(cls, exposure: Exposure, design: Floats, priors: Floats) -> Self:
        """Maximise the profile likelihood by Newton's method."""
        log_priors = np.log(np.maximum(priors, 1e-300))
        fit = cls(exposure, design, log_priors, np.zeros(design.shape[2]), priors)
        if not design.shape[2]:
            return fit
        fit, converged = ascend(fit, _TOLERANCE)
        return replace(fit, converged=converged)

    def moved(self, step: Floats) -> Self:
        return replace(self, coefficients=self.coefficients + step, start=self.weights)

    @cached_property
    def _risks(self) -> Floats:
        return np.exp(self.design @ self.coefficients)

    @cached_property
    def _baseline(self) -> tuple[Floats, Floats, Floats]:
        """The jumps of the hazard, each patient's total, and their log-likelihood in each class."""
        exposure, risks, weights = self.exposure, self._risks, self.start
        fixed = self.log_priors + exposure.event[:, None] * np.log(risks)
        for _ in range(_MOST_SWEEPS):
            jumps = 1 / exposure.of_steps(np.sum(weights * risks, axis=1))[::-1].cumsum()[::-1]
            hazards = exposure.of_patients(jumps.cumsum())
            joint = fixed - hazards[:, None] * risks
            before, weights = weights, scipy.special.softmax(joint, axis=1)
            if np.abs(weights - before).max() < _SETTLED:
                break
        return jumps, hazards, joint

    @cached_property
    def weights(self) -> Floats:
        """Each patient's chance of each class, given their follow-up too."""
        return scipy.special.softmax(self._baseline[2], axis=1)

    @cached_property
    def log_lik(self) -> float:
        """With certain classes, this is the partial log-likelihood."""
        jumps, _, joint = self._baseline
        return float(
            np.log(jumps).sum() + scipy.special.logsumexp(joint, axis=1).sum() + len(jumps)
        )

    @cached_property
    def _scores(self) -> Floats:
        residuals = self.exposure.event[:, None] - self._baseline[1][:, None] * self._risks
        return residuals[:, :, None] * self.design

    @cached_property
    def _profiled(self) -> tuple[Floats, Floats]:
        """The information, and how each coefficient moves each patient's cumulative hazard down."""
        (jumps, hazards, _), weights, risks = self._baseline, self.weights, self._risks
        exposure, design, width = self.exposure, self.design, self.design.shape[2]
        scores = self._scores - np.einsum("ic,icp->ip", weights, self._scores)[:, None]
        spreads = risks - np.sum(weights * risks, axis=1, keepdims=True)

        def squares(values: Floats, by: Floats) -> Floats:
            return (values * by[:, :, None]).reshape(-1, width).T @ values.reshape(-1, width)

        # Each block is what known classes would give, less what doubt about them takes (Louis).
        own = squares(design, weights * risks * hazards[:, None]) - squares(scores, weights)
        by_patient = np.einsum("ic,icp->pi", weights * risks, design + scores)
        cross = np.column_stack([exposure.of_steps(each) for each in by_patient])
        firm, doubt = jumps**-2, exposure.of_steps(np.sum(weights * spreads**2, axis=1))
        later = np.r_[firm[1:], 0]
        moves = scipy.linalg.solve_banded(
            (1, 1), np.array([-firm, firm + later - doubt, -later]), cross
        )
        return own - cross.T @ moves, np.column_stack([exposure.of_patients(x) for x in moves.T])

    @property
    def gradient(self) -> Floats:
        return np.tensordot(self.weights, self._scores, 2)

    @property
    def information(self) -> Floats:
        return self._profiled[0]

    def gradient_towards(self, ratios: Floats) -> Floats:
        """Return the gradient, to first order, if the priors grew by these shares of themselves."""
        weights, moves = self.weights, self._profiled[1]
        change = weights * (ratios - np.sum(weights * ratios, axis=1, keepdims=True))
        return np.tensordot(change, self._scores, 2) + np.sum(change * self._risks, axis=1) @ moves
