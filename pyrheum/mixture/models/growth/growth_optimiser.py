"""Starts and ascent, behind the interface that the search uses."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.parallel import stop_if_cancelled
from pyrheum.mixture.interface import MOST_STEPS, Optimiser, Run
from pyrheum.mixture.models.growth.class_curves import GrowthParameters
from pyrheum.mixture.models.growth.courses import Courses
from pyrheum.mixture.models.growth.kernels.ascent import ascend, evaluate
from pyrheum.mixture.models.growth.kernels.growth_arrays import (
    Extent,
    in_blocks,
    parts_of,
    vector_of,
)
from pyrheum.mixture.models.growth.kernels.marginal import Accuracy, Patients
from pyrheum.mixture.models.growth.random_effects import RandomEffects

EXACT = Accuracy(1e-13, True)
# A patient's own curve is shrunk to the cohort's by the weight of so many visits.
_SHRINKAGE = 0.5
# In SDs of the score. With less noise than this the curves pass through the values.
_SMALLEST_SD = 1e-3
# Patients by classes by factors in one call of the kernel, so that Ctrl-C acts within a second.
_SLICE, _CENSORED_COST = 5e7, 30
# Small cohorts have more optima, some reached by one start in five; and their starts are cheap.
_SMALL_COHORT = 1_000
_NUDGE = 1e-5  # For the information, by differences of the gradient.


class State(NamedTuple):
    vector: Floats
    inverse: Floats | None = None  # What the ascent has learnt of the curvature.


class GrowthOptimiser(Optimiser[GrowthParameters]):
    # The ascent nears an optimum fast, and a looser tolerance stops it on plateaus.
    rough, hasty, finest = 1e-3, 1e-2, 1e-9
    same_optimum = 0.05

    def __init__(self, courses: Courses, random: RandomEffects, weights: Floats, k: int) -> None:
        self.courses, self.random, self.weights, self.k = courses, random, weights, k
        scores, terms = courses.scores.shape[1], courses.reading.axis.terms
        self.free = random.free(scores, terms)
        covariates, (_, random_terms, factors) = courses.design.shape[1] - terms, self.free.shape
        self.extent = Extent(k, scores, terms, covariates, random_terms, factors, random.skewed)
        self.patients = Patients(courses.products, in_blocks(weights), courses.censored)
        self.n, self.rescaling = float(weights.sum()), float(weights @ courses.rescaling)
        self.visits = np.maximum(weights @ courses.plain_products[:, :, 0, 0], 1)
        cost = len(weights) + _CENSORED_COST * len(courses.censored.side)
        self.first_starts, self.most_starts = (48, 192) if cost < _SMALL_COHORT else (21, 42)
        self.steps_at_once = min(int(_SLICE / (cost * k * scores * (1 + factors))) + 5, 200)

    def start(self, seed: int, number: int) -> Run:
        """Give each class the curve of a patient, or only their shape, or a random curve."""
        if self.k == 1:
            return Run(State(self._first_guess()))
        rng, (vector, deviations) = np.random.default_rng(seed), self._one_class
        one, kind = parts_of(vector, self.extent._replace(k=1)), number % 3
        if kind == 2:
            offsets = rng.standard_normal((self.k, *deviations.shape[1:])) * self._spread
        else:
            offsets = deviations[rng.integers(len(deviations), size=self.k)]
        if kind == 1 and self.random.terms:
            offsets[:, :, 0] = 0
        loadings = one.loadings * (0.9 if kind == 1 else 0.6)
        if self.random.skewed and number % 2:
            loadings[:, :, -1] *= -1
        parts = np.zeros(self.k), one.curves + offsets, one.effects, one.log_sds, loadings
        return Run(State(vector_of(*parts)))

    def resume(self, parameters: GrowthParameters) -> Run:
        return Run(State(parameters.vector))

    def restart(self, run: Run) -> Run | None:
        """Try the opposite skew, to which no ascent can cross."""
        if not self.random.skewed:
            return None
        vector = run.state.vector.copy()
        parts_of(vector, self.extent).loadings[:, :, -1] *= -1
        return Run(State(vector))

    def climb(self, run: Run, tolerance: float, most_steps: int = MOST_STEPS) -> Run:
        accuracy = Accuracy(min(max(tolerance, EXACT.tolerance), 1e-3), False)
        return self._ascend(run, tolerance, most_steps, accuracy)

    def parameters(self, run: Run) -> GrowthParameters:
        if self.extent.factors == 1 and self.patients.censored.most:
            run = self._ascend(run, 1e-7, run.steps + 100, EXACT)  # Too slow for every start.
        at = parts_of(run.state.vector.copy(), self.extent)
        odds = np.maximum(np.exp(at.logits - at.logits.max()), 1e-300)
        arrays = odds / odds.sum(), at.curves, at.effects, np.exp(at.log_sds), at.loadings
        covariance = self._covariance(run.state.vector)
        return GrowthParameters(self.courses.reading, self.random, *arrays, covariance)

    def _ascend(self, run: Run, tolerance: float, most_steps: int, accuracy: Accuracy) -> Run:
        vector, inverse = run.state
        vector = vector.copy()
        inverse = np.diag(self.variances(vector)) if inverse is None else inverse.copy()
        score, steps, converged = run.score, run.steps, False
        while not converged and steps < most_steps:
            stop_if_cancelled()
            allowed = min(self.steps_at_once, most_steps - steps)
            log_lik, taken, converged = ascend(
                self.patients, self.extent, accuracy, vector, inverse, float(tolerance), allowed
            )
            score, steps = log_lik - self.rescaling, steps + taken
            noise = min(parts_of(vector, self.extent).log_sds.tolist())
            if not (noise > np.log(_SMALLEST_SD) and score < np.inf):
                return Run(State(vector, inverse), -np.inf, steps)
        return Run(State(vector, inverse), score, steps, converged)

    def variances(self, vector: Floats) -> Floats:
        """Guess each estimate's variance as if classes were known, so the first step is EM's."""
        at = parts_of(vector, self.extent)
        odds = np.exp(at.logits - at.logits.max())
        per_class = 1 / np.maximum(self.n * odds / odds.sum(), 1)
        own = np.empty(at.curves.shape[1:])
        own[:] = (np.exp(2 * at.log_sds) * self.n / self.visits)[:, None]
        random = own[:, : self.extent.random_terms]
        random += np.square(at.loadings).sum(axis=2)
        effects = own[:, :1].repeat(self.extent.covariates, axis=1) / self.n
        loadings = np.where(self.free, random[:, :, None] / self.n, 0)
        curves = per_class[:, None, None] * own
        return vector_of(per_class, curves, effects, 0.5 / self.visits, loadings)

    def _covariance(self, vector: Floats) -> Floats:
        """Invert the observed information, and keep the part for the curves and effects."""
        scales = np.sqrt(self.variances(vector))
        free = np.flatnonzero(scales)[1:]  # Only differences between logits count.
        gradients, accuracy = np.empty((len(free) + 1, len(vector))), Accuracy(1e-15, False)
        gradients[-1] = evaluate(self.patients, self.extent, vector, accuracy)[1]
        for place, gradient in zip(free, gradients, strict=False):
            stop_if_cancelled()
            moved = vector.copy()
            moved[place] += _NUDGE
            gradient[:] = evaluate(self.patients, self.extent, moved, accuracy)[1]
        units = np.outer(scales[free], scales[free])
        information = np.nan_to_num((gradients[-1] - gradients[:-1])[:, free] / _NUDGE * units)
        values, vectors = np.linalg.eigh((information + information.T) / 2)
        # What the data do not fix gets a huge variance, and never a negative one.
        covariance = (vectors / np.maximum(np.abs(values), 1e-6)) @ vectors.T * units
        at = parts_of(vector, self.extent)
        kept = slice(self.k - 1, self.k - 1 + at.curves.size + at.effects.size)
        return covariance[kept, kept]

    @cached_property
    def _least_squares(self) -> tuple[Floats, Floats]:
        """Return the cohort's coefficients, and how each patient's own curve departs from them."""
        products, terms = self.courses.plain_products, self.extent.terms
        total = np.tensordot(self.weights, products, 1)
        ridge = 1e-8 * np.eye(total.shape[1] - 1)
        cohort = np.linalg.solve(total[:, :-1, :-1] + ridge, total[:, :-1, -1:])
        own = products[self.weights > 0, :, :terms]
        residuals = own[..., -1:] - own[..., :-1] @ cohort
        deviations = np.linalg.solve(own[..., :terms] + _SHRINKAGE * np.eye(terms), residuals)
        return np.asarray(cohort[..., 0], float), np.asarray(deviations[..., 0], float)

    @cached_property
    def _spread(self) -> Floats:
        return self._least_squares[1].std(axis=0)

    def _first_guess(self) -> Floats:
        cohort, deviations = self._least_squares
        scores, terms = self.extent.scores, self.extent.terms
        random_terms = self.extent.random_terms
        normal, loadings = self.random.terms, np.zeros(self.free.shape)
        spread = np.maximum(self._spread, 0.05)
        diagonal = np.diag(0.7 * spread[:, :normal].ravel())
        loadings[:, :normal, : len(diagonal)] = diagonal.reshape(scores, normal, len(diagonal))
        if self.random.bent:
            loadings[:, normal:, len(diagonal)] = 0.5 * spread[:, normal:]
        if self.random.skewed:
            loadings[:, :, -1] = np.cbrt(np.mean(deviations[:, :, :random_terms] ** 3, axis=0) / 2)
        log_sds = np.full(scores, np.log(0.6))
        return vector_of(np.zeros(1), cohort[:, :terms], cohort[:, terms:], log_sds, loadings)

    @cached_property
    def _one_class(self) -> tuple[Floats, Floats]:
        one = GrowthOptimiser(self.courses, self.random, self.weights, 1)
        one._least_squares = self._least_squares
        return one.climb(one.start(0, 0), self.rough).state.vector, self._least_squares[1]
