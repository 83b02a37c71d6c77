"""Quasi-Newton ascent (BFGS). EM crawls where a variance nears zero, as it often does here."""

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.compiled import compile_plainly, kernel
from pyrheum.mixture.models.growth.kernels.growth_arrays import Extent
from pyrheum.mixture.models.growth.kernels.marginal import Accuracy, Patients, log_likelihood
from pyrheum.mixture.models.growth.kernels.vector_loops import add, dot

# Wolfe's conditions: a step must gain this share of what its slope promised, and flatten that much.
_ENOUGH_GAIN, _STILL_STEEP = 1e-4, 0.9
_LONGEST_MOVE = 2.0  # Of any parameter in one step: scores are in SDs, the rest on a log scale.
_MOST_TRIALS = 12


def evaluate(
    patients: Patients, extent: Extent, vector: Floats, accuracy: Accuracy
) -> tuple[float, Floats, Floats]:
    """Return the log-likelihood, its gradient, and the patients' part of ``log_likelihood``."""
    # This is an ascent of no steps, so that the likelihood is compiled only once.
    gradient, fixed = np.empty(len(vector)), np.zeros((len(vector), len(vector)))
    log_lik, _, _, found = _ascend(patients, extent, accuracy, vector, fixed, gradient, 0.0, 0)
    return log_lik, gradient, found


def ascend(
    patients: Patients,
    extent: Extent,
    accuracy: Accuracy,
    vector: Floats,
    inverse: Floats,
    tolerance: float,
    most_steps: int,
) -> tuple[float, int, bool]:
    """Improve ``vector``, and ``inverse``, the estimate of its inverse information, in place.

    A parameter whose row of ``inverse`` is zero stays fixed. Returns the log-likelihood, the number
    of times that it was evaluated, and whether it has converged.
    """
    slopes = np.empty(len(vector))
    return _ascend(patients, extent, accuracy, vector, inverse, slopes, tolerance, most_steps)[:3]


@kernel
def _ascend(
    patients: Patients,
    extent: Extent,
    accuracy: Accuracy,
    vector: Floats,
    inverse: Floats,
    gradient: Floats,
    tolerance: float,
    most_steps: int,
) -> tuple[float, int, bool, Floats]:
    compile_plainly()
    size = len(vector)
    direction, change = np.empty(size), np.empty(size)
    trial, trial_gradient = np.empty(size), np.empty(size)
    log_lik, at_start = log_likelihood(patients, extent, vector, accuracy, gradient)
    steps, gain = 1, np.inf
    while True:
        largest = 1e-300
        for a in range(size):
            direction[a] = dot(inverse[a], gradient)
            largest = abs(direction[a]) if abs(direction[a]) > largest else largest
        slope, longest = dot(direction, gradient), _LONGEST_MOVE / largest
        # The second limit is the rounding error of the likelihood itself.
        if (slope < tolerance and gain < tolerance) or not slope > 4e-15 * abs(log_lik):
            return log_lik, steps, True, at_start
        if steps >= most_steps:
            return log_lik, steps, False, at_start

        length, shortened, gained = 1.0 if longest > 1 else longest, False, False
        for attempt in range(_MOST_TRIALS):
            for a in range(size):
                trial[a] = vector[a] + length * direction[a]
            reached = log_likelihood(patients, extent, trial, accuracy, trial_gradient)[0]
            steps, gain, left = steps + 1, reached - log_lik, dot(direction, trial_gradient)
            gained = gain > _ENOUGH_GAIN * length * slope and abs(left) < np.inf
            may_lengthen = not shortened and 3 * length < longest and attempt < _MOST_TRIALS - 1
            if not gained:
                length, shortened = length / 3, True
            elif left > _STILL_STEEP * slope and may_lengthen:
                length *= 3
            else:
                break
        if not gained:  # What is left is below the accuracy of the likelihood.
            return log_lik, steps, True, at_start

        for a in range(size):
            change[a] = gradient[a] - trial_gradient[a]
            vector[a], gradient[a] = trial[a], trial_gradient[a]
        log_lik, curvature = reached, slope - left
        if curvature > 1e-8 * slope:
            for a in range(size):
                trial[a] = dot(inverse[a], change) / curvature
            stretch = (length + dot(trial, change)) / curvature
            for a in range(size):
                add(inverse[a], stretch * direction[a] - trial[a], direction)
                add(inverse[a], -direction[a], trial)
