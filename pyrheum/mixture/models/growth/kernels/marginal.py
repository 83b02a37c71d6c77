"""The log-likelihood and its gradient, with the random effects integrated out.

The last axis of every array runs over a block of patients, so each step of the small linear algebra
is one vector loop. The gradient is the posterior mean of the complete data's (Fisher's identity).
"""

from math import exp, log
from typing import NamedTuple

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.compiled import compile_plainly, helper
from pyrheum.mixture.models.elementary import exponentiate, take_logs
from pyrheum.mixture.models.growth.kernels import truncation as cut
from pyrheum.mixture.models.growth.kernels.growth_arrays import (
    Censored,
    Extent,
    Point,
    parts_of,
)
from pyrheum.mixture.models.growth.kernels.vector_loops import (
    add,
    add_product,
    borrowing_helper,
    combine,
    dot,
    fill,
    set_product,
)

_parts_of = helper(parts_of)

# The normal of which the skewed factor is the tail, as exp(constant + shift v - precision v^2 / 2).
_SKEW_PRECISION, _SKEW_SHIFT = cut.SKEW_SD**2, -cut.SKEW_MEAN * cut.SKEW_SD
_SKEW_CONSTANT = log(cut.SKEW_SD / cut.SKEW_SHARE) - cut.SKEW_MEAN**2 / 2


class Patients(NamedTuple):
    products: Floats  # From ``cross_products``.
    weights: Floats  # By block and patient.
    censored: Censored


class Accuracy(NamedTuple):
    """How well limits are integrated over."""

    tolerance: float
    refined: bool  # With several factors, the gradient is not.


class _Block(NamedTuple):
    """What is known of each patient in a block. A residual is a score less the class's mean."""

    loaded: Floats  # Score, column, factor: the column's product with the factor's path.
    residual: Floats  # Class, score, column: its product with the residual. Last, the residual's.
    means: Floats  # Class, factor: the factors' posterior.
    covariances: Floats  # Class, factor, factor.
    spare: Floats  # Three rows.


@borrowing_helper
def _invert(matrix: Floats, spare: Floats, log_determinant: Floats) -> None:
    """Gauss-Jordan elimination in place. Positive definite matrices need no pivoting."""
    pivot, factor = spare[0], spare[1]
    fill(log_determinant, 1.0)
    for r in range(len(matrix)):
        for i in range(len(pivot)):
            log_determinant[i] *= matrix[r, r, i]
            pivot[i] = 1 / matrix[r, r, i]
        fill(matrix[r, r], 1.0)
        for b in range(len(matrix)):
            set_product(matrix[r, b], matrix[r, b], pivot)
        for a in range(len(matrix)):
            if a != r:
                fill(factor, 0.0)
                add(factor, 1.0, matrix[a, r])
                fill(matrix[a, r], 0.0)
                for b in range(len(matrix)):
                    add_product(matrix[a, b], -1.0, factor, matrix[r, b])
    take_logs(log_determinant, len(pivot))


@borrowing_helper
def _share_factors(products: Floats, at: Point, skewed: bool, block: _Block, out: Floats) -> None:
    """Work out what all classes share: the factors' covariance, and part of the log density."""
    compile_plainly()
    scores, random_terms, factors = at.loadings.shape
    inverse, loaded = block.covariances[0], block.loaded
    for r in range(factors):
        prior = _SKEW_PRECISION if skewed and r == factors - 1 else 1.0
        for other in range(factors):
            fill(inverse[r, other], prior if other == r else 0.0)
        for s in range(scores):
            for a in range(products.shape[1] - 1):
                fill(loaded[s, a, r], 0.0)
                for b in range(random_terms):
                    add(loaded[s, a, r], at.loadings[s, b, r], products[s, a, b])
            precision = exp(-2 * at.log_sds[s])
            for a in range(random_terms):
                for other in range(factors):
                    add(inverse[r, other], precision * at.loadings[s, a, other], loaded[s, a, r])
    fill(out, _SKEW_CONSTANT if skewed else 0.0)
    if factors:
        _invert(inverse, block.spare, block.spare[2])
        add(out, -0.5, block.spare[2])
    for s in range(scores):
        add(out, -at.log_sds[s] - cut.HALF_LOG_TWO_PI, products[s, 0, 0])


@borrowing_helper
def _condition(
    products: Floats, at: Point, contrast: Floats, skewed: bool, block: _Block, c: int, out: Floats
) -> None:
    """Find the factors' posterior in one class, and add the class's part of the log density."""
    compile_plainly()
    scores, random_terms, factors = at.loadings.shape
    residual, means, inverse = block.residual[c], block.means[c], block.covariances[0]
    for s in range(scores):
        for a in range(products.shape[1]):
            combine(residual[s, a], contrast[s], products[s, a])
        for a in range(products.shape[1] - 1):
            add(residual[s, -1], contrast[s, a], residual[s, a])
        add(out, -exp(-2 * at.log_sds[s]) / 2, residual[s, -1])
    for r in range(factors):
        fill(means[r], 0.0)
    pull = block.spare[0]
    for again in range(2):  # First for the means, and then for their product with the pull.
        for r in range(factors):
            fill(pull, _SKEW_SHIFT if skewed and r == factors - 1 else 0.0)
            for s in range(scores):
                for a in range(random_terms):
                    add(pull, exp(-2 * at.log_sds[s]) * at.loadings[s, a, r], residual[s, a])
            if again:
                add_product(out, 0.5, pull, means[r])
                continue
            for other in range(factors):
                add_product(means[other], 1.0, inverse[other, r], pull)
                if c:
                    fill(block.covariances[c, other, r], 0.0)
                    add(block.covariances[c, other, r], 1.0, inverse[other, r])


@borrowing_helper
def _truncate(
    censored: Censored,
    patient: int,
    at: Point,
    contrast: Floats,
    skewed: bool,
    accuracy: Accuracy,
    belief: cut.Belief,
    derivatives: Floats,
) -> float:
    """Condition a patient's belief on their limits; return the log probability of those."""
    compile_plainly()
    _, random_terms, factors = at.loadings.shape
    limits, first = belief.limits, censored.first[patient]
    count = censored.first[patient + 1] - first
    for j in range(count):
        s, row = censored.score[first + j], censored.rows[first + j]
        limits[j, cut.GAP], limits[j, cut.SIDE] = dot(contrast[s], row), censored.side[first + j]
        limits[j, cut.NOISE] = exp(2 * at.log_sds[s])
        for r in range(factors):
            limits[j, cut.DIRECTION + r] = 0.0
            for a in range(random_terms):
                limits[j, cut.DIRECTION + r] += row[a] * at.loadings[s, a, r]
    if skewed:
        fill(limits[count], 0.0)
        limits[count, cut.GAP], limits[count, cut.SIDE], limits[count, -1] = cut.SKEW_LIMIT, -1, 1
        count += 1
    by_quadrature = accuracy.refined and factors == 1 and count > 1
    mean, variance = (belief.mean[0], belief.covariance[0, 0]) if by_quadrature else (0.0, 0.0)
    found = cut.propagate(belief, count, accuracy.tolerance, derivatives)
    if by_quadrature:
        return cut.integrate(belief, count, mean, variance, found, derivatives)
    return found + cut.remainder(belief, count) if accuracy.refined else found


@borrowing_helper
def _normalise(joint: Floats, log_liks: Floats, spare: Floats) -> None:
    """Turn log densities by class into posteriors, and find the log of their sum."""
    total, inverse = spare[0], spare[1]
    fill(log_liks, -np.inf)
    fill(total, 0.0)
    for c in range(len(joint)):
        for i in range(len(total)):
            log_liks[i] = log_liks[i] if log_liks[i] > joint[c, i] else joint[c, i]
    for c in range(len(joint)):
        add(joint[c], -1.0, log_liks)
        exponentiate(joint[c], len(total))
        add(total, 1.0, joint[c])
    for i in range(len(total)):
        inverse[i] = 1 / total[i]
    for c in range(len(joint)):
        set_product(joint[c], joint[c], inverse)
    take_logs(total, len(total))
    add(log_liks, 1.0, total)


@borrowing_helper
def _add_to_mean(gradient: Point, c: int, s: int, column: int, value: float) -> None:
    compile_plainly()
    terms = gradient.curves.shape[2]
    if column < terms:
        gradient.curves[c, s, column] += value
    else:
        gradient.effects[s, column - terms] += value


@borrowing_helper
def _differentiate(
    products: Floats, at: Point, block: _Block, c: int, members: Floats, gradient: Point
) -> None:
    """Add one class's part of the gradient, from the values that are not censored."""
    compile_plainly()
    scores, random_terms, factors = at.loadings.shape
    residual, means, loaded = block.residual[c], block.means[c], block.loaded
    weighted, second = block.spare[0], block.spare[1]
    for s in range(scores):
        precision = exp(-2 * at.log_sds[s])
        gradient.log_sds[s] += precision * dot(members, residual[s, -1])
        gradient.log_sds[s] -= dot(members, products[s, 0, 0])
        for a in range(products.shape[1] - 1):
            _add_to_mean(gradient, c, s, a, precision * dot(members, residual[s, a]))
        for r in range(factors):
            set_product(weighted, members, means[r])
            for a in range(products.shape[1] - 1):
                _add_to_mean(gradient, c, s, a, -precision * dot(weighted, loaded[s, a, r]))
            for a in range(random_terms):
                fitted = precision * dot(weighted, residual[s, a])
                gradient.loadings[s, a, r] += fitted
                gradient.log_sds[s] -= 2 * at.loadings[s, a, r] * fitted
            for other in range(factors):
                set_product(second, members, block.covariances[c, r, other])
                add_product(second, 1.0, weighted, means[other])
                for a in range(random_terms):
                    spread = precision * dot(second, loaded[s, a, other])
                    gradient.loadings[s, a, r] -= spread
                    gradient.log_sds[s] += at.loadings[s, a, r] * spread


@borrowing_helper
def _differentiate_limit(
    row: Floats, c: int, s: int, weight: float, derivatives: Floats, gradient: Point
) -> None:
    compile_plainly()
    gradient.log_sds[s] += weight * derivatives[cut.BY_SD]
    for a in range(len(row) - 1):
        _add_to_mean(gradient, c, s, a, weight * derivatives[cut.BY_MEAN] * row[a])
    for a in range(gradient.loadings.shape[1]):
        for r in range(gradient.loadings.shape[2]):
            gradient.loadings[s, a, r] += weight * derivatives[cut.BY_DIRECTION + r] * row[a]


@helper
def log_likelihood(
    patients: Patients, extent: Extent, vector: Floats, accuracy: Accuracy, slopes: Floats
) -> tuple[float, Floats]:
    """Return the log-likelihood, and put its gradient in ``slopes``.

    The array has, by block, each class's posterior and then each patient's log-likelihood.
    """
    compile_plainly()
    k, scores, terms, _, _, factors, skewed = extent
    blocks, _, columns, _, width = patients.products.shape
    censored, at, gradient = patients.censored, _parts_of(vector, extent), _parts_of(slopes, extent)
    block = _Block(
        np.empty((scores, columns, factors, width)),
        np.empty((k, scores, columns, width)),
        np.empty((k, factors, width)),
        np.empty((k, factors, factors, width)),
        np.empty((3, width)),
    )
    limits = np.empty((censored.most + 1, cut.DIRECTION + factors))
    belief = cut.Belief(np.empty(factors), np.empty((factors, factors)), limits, np.empty(factors))
    derivatives = np.empty((k, censored.most + 1, cut.BY_DIRECTION + factors))
    contrasts, found = np.empty((k, scores, columns)), np.empty((blocks, k + 1, width))
    members, ones = np.empty(width), np.empty(width)

    odds = 0.0
    for c in range(k):
        odds += exp(at.logits[c])
        for s in range(scores):
            for a in range(columns - 1):
                contrasts[c, s, a] = -(
                    at.curves[c, s, a] if a < terms else at.effects[s, a - terms]
                )
            contrasts[c, s, -1] = 1.0
    fill(slopes, 0.0)
    fill(ones, 1.0)
    log_lik = 0.0
    for b in range(blocks):
        products, weights = patients.products[b], patients.weights[b]
        joint, log_liks, start = found[b][:k], found[b, k], b * width
        _share_factors(products, at, skewed, block, log_liks)
        for c in range(k):
            fill(joint[c], at.logits[c] - log(odds))
            add(joint[c], 1.0, log_liks)
            _condition(products, at, contrasts[c], skewed, block, c, joint[c])

        first = censored.first[start : start + width + 1]
        limited = width if skewed or first[width] > first[0] else 0
        for i in range(limited):
            if weights[i] and (skewed or first[i + 1] > first[i]):
                for c in range(k):
                    _exchange(block, c, i, belief)
                    own = derivatives[c][first[i] - first[0] :]
                    joint[c, i] += _truncate(
                        censored, start + i, at, contrasts[c], skewed, accuracy, belief, own
                    )
                    _exchange(block, c, i, belief)

        _normalise(joint, log_liks, block.spare)
        log_lik += dot(weights, log_liks)
        for c in range(k):
            set_product(members, weights, joint[c])
            gradient.logits[c] += dot(members, ones)
            gradient.logits[c] -= dot(weights, ones) * exp(at.logits[c]) / odds
            _differentiate(products, at, block, c, members, gradient)
            for i in range(limited):
                for j in range(first[i], first[i + 1] if members[i] else 0):
                    row, own_slopes = censored.rows[j], derivatives[c, j - first[0]]
                    _differentiate_limit(
                        row, c, censored.score[j], members[i], own_slopes, gradient
                    )
    return log_lik, found


@borrowing_helper
def _exchange(block: _Block, c: int, i: int, belief: cut.Belief) -> None:
    """Swap a patient's posterior out of the block, or back in."""
    compile_plainly()
    means, covariances, own = block.means, block.covariances, belief.covariance
    for r in range(len(own)):
        belief.mean[r], means[c, r, i] = means[c, r, i], belief.mean[r]
        for other in range(len(own)):
            own[r, other], covariances[c, r, other, i] = covariances[c, r, other, i], own[r, other]
