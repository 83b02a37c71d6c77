"""Floors, ceilings and skew, as factors that multiply a patient's normal posterior.

A censored value says only that a normal variable passed a limit. So does skew, since a skewed
factor is a normal one cut off below. Expectation propagation (Minka 2001) integrates over such
limits in any dimension, and is exact for one limit. A final fit is refined: with one factor
by quadrature, and with more by the next terms of an expansion (Opper, Paquet and Winther 2013).
"""

from math import erfc, exp, log, pi, sqrt
from typing import NamedTuple

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.compiled import compile_plainly
from pyrheum.mixture.models.growth.kernels.vector_loops import borrowing_helper

HALF_LOG_TWO_PI = log(2 * pi) / 2

# A normal variable beyond 3 SDs has a skewness of 1.7: between gammas of shape 1 and 2.
SKEW_CUT = 3.0
SKEW_SHARE = erfc(SKEW_CUT / sqrt(2)) / 2
SKEW_MEAN = exp(-(SKEW_CUT**2) / 2 - HALF_LOG_TWO_PI) / SKEW_SHARE
SKEW_SD = sqrt(1 - SKEW_MEAN * (SKEW_MEAN - SKEW_CUT))
SKEW_LIMIT = (SKEW_CUT - SKEW_MEAN) / SKEW_SD

_MOST_SWEEPS = 40
_FAR_TAIL = -30.0  # erfc underflows a little further out.
# The trapezoid rule, in SDs of the posterior, which has one long tail and one steep edge.
_NODES, _SPACING = 51, 0.4

# The columns of a limit's row, before its direction in the factors.
GAP, SIDE, NOISE, _PRECISION, _SHIFT, _SCALE, _THIRD, _FOURTH, DIRECTION = range(9)
# The columns of its derivatives: by its mean, by its log SD, and then by its direction.
BY_MEAN, BY_SD, BY_DIRECTION = range(3)


class Belief(NamedTuple):
    """One patient's factors in one class, and the limits that they must pass."""

    mean: Floats
    covariance: Floats
    limits: Floats  # side * (gap - direction @ factors) exceeds a normal with variance noise.
    spare: Floats


@borrowing_helper
def _log_cdf_and_hazard(z: float) -> tuple[float, float]:
    """Return the normal's log distribution function, and the derivative of that."""
    log_density = -z * z / 2 - HALF_LOG_TWO_PI
    if z < _FAR_TAIL:
        hazard = -z - 1 / (z + 2 / (z + 3 / (z + 4 / z)))
        return log_density - log(hazard), hazard
    cdf = erfc(-z / sqrt(2)) / 2
    return log(cdf), exp(log_density) / cdf


@borrowing_helper
def _log_integral(precision: float, shift: float, mean: float, variance: float) -> float:
    """Integrate exp(shift f - precision f^2 / 2) over a normal f."""
    widening = 1 + precision * variance
    square = shift * (2 * mean + shift * variance) - precision * mean * mean
    return (square / widening - log(widening)) / 2


@borrowing_helper
def _project(belief: Belief, j: int) -> tuple[float, float]:
    """Return the mean and variance along a limit; leave its covariances in ``spare``."""
    compile_plainly()
    mean = variance = 0.0
    for a in range(len(belief.mean)):
        shared = 0.0
        for b in range(len(belief.mean)):
            shared += belief.covariance[a, b] * belief.limits[j, DIRECTION + b]
        belief.spare[a] = shared
        mean += belief.limits[j, DIRECTION + a] * belief.mean[a]
        variance += belief.limits[j, DIRECTION + a] * shared
    return mean, variance


@borrowing_helper
def propagate(belief: Belief, count: int, tolerance: float, derivatives: Floats) -> float:
    """Condition a belief on its limits; return the log probability of passing them all."""
    compile_plainly()
    limits, log_probability = belief.limits, 0.0
    for j in range(count):
        limits[j, _PRECISION] = limits[j, _SHIFT] = limits[j, _SCALE] = 0.0
    for sweep in range(_MOST_SWEEPS):
        moved = 0.0
        for j in range(count):
            mean, variance = _project(belief, j)
            precision, shift = limits[j, _PRECISION], limits[j, _SHIFT]
            # Take out the normal factor that stands for this limit, and put in the limit itself.
            kept = 1 - precision * variance
            rest_mean, rest_variance = (mean - shift * variance) / kept, variance / kept
            if sweep:
                old = _log_integral(precision, shift, rest_mean, rest_variance)
                log_probability -= limits[j, _SCALE] + old
            total = limits[j, NOISE] + rest_variance
            z = limits[j, SIDE] * (limits[j, GAP] - rest_mean) / sqrt(total)
            log_cdf, hazard = _log_cdf_and_hazard(z)
            log_probability += log_cdf
            slope, bend = -limits[j, SIDE] * hazard / sqrt(total), hazard * (hazard + z) / total
            derivatives[j, BY_MEAN] = slope
            derivatives[j, BY_SD] = -hazard * z * limits[j, NOISE] / total

            narrowing = 1 - bend * rest_variance
            new_precision, new_shift = bend / narrowing, (slope + rest_mean * bend) / narrowing
            limits[j, _PRECISION], limits[j, _SHIFT] = new_precision, new_shift
            if count > 1:
                # The cumulants that the normal factor misses, over powers of the variance.
                reach, turn = -limits[j, SIDE] / (sqrt(total) * narrowing), z + 2 * hazard
                second = -hazard * (hazard + z)
                third = -second * turn - hazard
                limits[j, _THIRD] = third * reach * reach * reach
                fourth = -third * turn - 2 * second * (1 + second)
                limits[j, _FOURTH] = fourth * reach * reach * reach * reach
                new = _log_integral(new_precision, new_shift, rest_mean, rest_variance)
                limits[j, _SCALE] = log_cdf - new
            tighter = new_precision - precision
            pull, damping = new_shift - shift - tighter * mean, 1 / (1 + tighter * variance)
            for a in range(len(belief.mean)):
                belief.mean[a] += belief.spare[a] * pull * damping
                for b in range(len(belief.mean)):
                    belief.covariance[a, b] -= belief.spare[a] * belief.spare[b] * tighter * damping
            moved += variance * (pull * pull + tighter * tighter * variance)
        if count == 1 or not moved > tolerance:
            break
    for j in range(count):
        _project(belief, j)
        for a in range(len(belief.mean)):
            along = derivatives[j, BY_MEAN] * belief.mean[a]
            derivatives[j, BY_DIRECTION + a] = along - limits[j, _PRECISION] * belief.spare[a]
    return log_probability


@borrowing_helper
def remainder(belief: Belief, count: int) -> float:
    """Return most of what the log probability of ``propagate`` lacks, from the pairs of limits."""
    compile_plainly()
    limits, total = belief.limits, 0.0
    for j in range(1, count):
        _project(belief, j)
        for other in range(j):
            shared = 0.0
            for a in range(len(belief.mean)):
                shared += limits[other, DIRECTION + a] * belief.spare[a]
            third = limits[j, _THIRD] * limits[other, _THIRD] / 6
            fourth = limits[j, _FOURTH] * limits[other, _FOURTH] / 24
            total += shared * shared * shared * (third + shared * fourth)
    return total


@borrowing_helper
def integrate(
    belief: Belief, count: int, mean: float, variance: float, guess: float, derivatives: Floats
) -> float:
    """Redo ``propagate`` for one factor by quadrature, given its earlier mean and variance."""
    compile_plainly()
    limits, centre, step = belief.limits, belief.mean[0], _SPACING * sqrt(belief.covariance[0, 0])
    for j in range(count):
        derivatives[j, BY_MEAN] = derivatives[j, BY_SD] = derivatives[j, BY_DIRECTION] = 0.0
    mass = first = second = 0.0
    for node in range(_NODES):
        offset = (node - _NODES // 2) * step
        v = centre + offset
        log_weight = -((v - mean) ** 2) / (2 * variance) - guess
        for j in range(count):
            z = limits[j, SIDE] * (limits[j, GAP] - limits[j, DIRECTION] * v)
            z /= sqrt(limits[j, NOISE])
            log_cdf, hazard = _log_cdf_and_hazard(z)
            log_weight += log_cdf
            limits[j, _SHIFT] = -limits[j, SIDE] * hazard / sqrt(limits[j, NOISE])
            limits[j, _SCALE] = -hazard * z
        weight = exp(log_weight)
        mass, first, second = mass + weight, first + weight * offset, second + weight * offset**2
        for j in range(count):
            derivatives[j, BY_MEAN] += weight * limits[j, _SHIFT]
            derivatives[j, BY_SD] += weight * limits[j, _SCALE]
            derivatives[j, BY_DIRECTION] += weight * limits[j, _SHIFT] * v
    for j in range(count):
        for column in range(BY_DIRECTION + 1):
            derivatives[j, column] /= mass
    belief.mean[0] = centre + first / mass
    belief.covariance[0, 0] = second / mass - (first / mass) ** 2
    return guess + log(mass * step / sqrt(variance)) - HALF_LOG_TWO_PI


def skewed_draws(rng: np.random.Generator, n: int) -> Floats:
    """Draw the skewed factor."""
    from scipy.special import ndtri

    return (-ndtri(SKEW_SHARE * (1 - rng.random(n))) - SKEW_MEAN) / SKEW_SD
