"""Multinomial regression of a class that is known only through its posteriors (Vermunt 2010)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from pyrheum.core.arrays import Floats
from pyrheum.mixture.inference.newton_climb import ascend

_TOLERANCE = 1e-10  # The gain in log-likelihood at which to stop.
_NUDGE = 1e-5  # The step of a numerical derivative.


@dataclass(frozen=True)
class ClassOdds:
    """The log odds of each class against the first, as a linear function of a design."""

    design: Floats  # Standardised, with an intercept.
    evidence: Floats  # The likelihood of each patient's answers in each class, up to a factor.
    coefficients: Floats  # Classes after the first, by columns of the design.
    converged: bool = False

    @classmethod
    def fit(cls, design: Floats, evidence: Floats, start: Floats | None = None) -> Self:
        """Maximise the likelihood by Newton's method."""
        shape = (evidence.shape[1] - 1, design.shape[1])
        first = cls(design, evidence, np.zeros(shape) if start is None else start)
        odds, converged = ascend(first, _TOLERANCE)
        return replace(odds, converged=converged)

    def moved(self, step: Floats) -> Self:
        return replace(self, coefficients=self.coefficients + step.reshape(self.coefficients.shape))

    @cached_property
    def priors(self) -> Floats:
        """Each patient's chance of each class, from their covariates alone."""
        return scipy.special.softmax(
            np.c_[np.zeros(len(self.design)), self.design @ self.coefficients.T], axis=1
        )

    @cached_property
    def posteriors(self) -> Floats:
        joint = self.priors * self.evidence
        return joint / joint.sum(axis=1, keepdims=True)

    @cached_property
    def log_lik(self) -> float:
        return float(np.log(np.sum(self.priors * self.evidence, axis=1)).sum())

    @property
    def gradient(self) -> Floats:
        return ((self.posteriors - self.priors)[:, 1:].T @ self.design).ravel()

    @property
    def information(self) -> Floats:
        """What known classes would give, less what the doubt about them takes away."""
        return self._spread(self.priors) - self._spread(self.posteriors)

    def by_patient(self, chances: Floats) -> Floats:
        """Multiply each patient's value for each class after the first by their covariates."""
        return (chances[:, 1:, None] * self.design[:, None, :]).reshape(len(chances), -1)

    def gradient_towards(self, evidence: Floats) -> Floats:
        """Return the gradient under other evidence, to first order."""
        nudged = replace(self, evidence=self.evidence + _NUDGE * (evidence - self.evidence))
        return (nudged.gradient - self.gradient) / _NUDGE

    def _spread(self, chances: Floats) -> Floats:
        weighted, width = self.by_patient(chances), self.design.shape[1]
        spread = -weighted.T @ weighted
        for first in range(0, len(spread), width):
            block = slice(first, first + width)
            spread[block, block] += weighted[:, block].T @ self.design
        return spread


def evidence_in(posteriors: Floats) -> Floats:
    """Take the class shares out of posteriors, leaving what the answers alone say."""
    return posteriors / posteriors.mean(axis=0)
