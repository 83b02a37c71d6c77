"""The compiled part of the elastic net: minimising a penalised quadratic.

Sweeps over the coefficients find which are zero. They crawl where columns are collinear, so every
few sweeps the others are solved for together.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.compiled import lean_helper, lean_kernel

# Beyond this, a fresh quadratic is a better use of time, and the caller can be interrupted.
_MOST_SWEEPS = 2_000
_SOLVED_PER_SWEEP = 8  # Solving for k coefficients takes about as long as k over this in sweeps.
_MOST_SOLVED = 1_000  # Beyond this, the factor leaves the cache and sweeps are quicker.
_INNER = 0.1  # The share of the tolerance that each quadratic is solved to.
_OWN_SHARE = 1e-10  # A column with less of its own than this is left to the sweeps.
_VECTOR = 16  # Compiled sums take this many numbers at a time, and a remainder slowly.
_SUMS_IN_ANY_ORDER = {"reassoc", "contract"}

# The rows of a working set's table, which has a column for each coefficient that may move.
_VALUE, _GRADIENT, _LASSO, _RIDGE, _SIZE, _STEP = range(6)


class DescentSpace(NamedTuple):
    """Working space. ``moved`` is the ``columns`` times the changes in their coefficients."""

    columns: Floats
    moved: Floats
    table: Floats
    factor: Floats
    chosen: np.ndarray
    free: np.ndarray


def descent_space(width: int, length: int) -> DescentSpace:
    """Make room for ``width`` columns of some length."""
    padded, solved = -(-length // _VECTOR) * _VECTOR, min(width, 2 * length, _MOST_SOLVED)
    floats = [np.zeros(shape) for shape in [(width, padded), (padded,), (6, width), (solved,) * 2]]
    return DescentSpace._make([*floats, *np.zeros((2, width), np.intp)])


@partial(lean_helper, fastmath=_SUMS_IN_ANY_ORDER)
def _sweep(columns: Floats, moved: Floats, table: Floats, count: int) -> float:
    """Minimise over each coefficient in turn, and return the largest curvature of a move."""
    largest = 0.0
    for k in range(count):
        lost, old, size = 0.0, table[_VALUE, k], table[_SIZE, k]
        for i in range(len(moved)):
            lost += columns[k, i] * moved[i]
        pull, limit, new = table[_GRADIENT, k] - lost + size * old, table[_LASSO, k], 0.0
        size += table[_RIDGE, k]
        if abs(pull) > limit:
            new = (pull - limit if pull > 0 else pull + limit) * (1 / size)
        if new != old:
            table[_VALUE, k], change = new, new - old
            for i in range(len(moved)):
                moved[i] += change * columns[k, i]
            if size * change * change > largest:
                largest = size * change * change
    return largest


@partial(lean_helper, fastmath=_SUMS_IN_ANY_ORDER)
def _solve(
    columns: Floats, moved: Floats, table: Floats, count: int, factor: Floats, free: np.ndarray
) -> None:
    """Move the nonzero coefficients towards their joint minimum, until one reaches zero."""
    n, step = 0, table[_STEP]
    for k in range(count):  # Cholesky's method a row at a time, with the diagonal inverted.
        value = table[_VALUE, k]
        if value == 0:
            continue
        pull = table[_GRADIENT, k] - table[_RIDGE, k] * value
        pull -= table[_LASSO, k] if value > 0 else -table[_LASSO, k]
        for i in range(len(moved)):
            pull -= columns[k, i] * moved[i]
        own = table[_SIZE, k] + table[_RIDGE, k]
        for a in range(n):
            product, other = 0.0, free[a]
            for i in range(len(moved)):
                product += columns[k, i] * columns[other, i]
            factor[n, a] = product
        for a in range(n):
            product = factor[n, a] * factor[a, a]
            factor[n, a] = factor[a, n] = product
            own -= product * product
            pull -= product * step[a]
            for b in range(np.uintp(a + 1), np.uintp(n)):
                factor[n, b] -= product * factor[a, b]
        if own > _OWN_SHARE * table[_SIZE, k]:
            factor[n, n] = 1 / np.sqrt(own)
            free[n], step[n] = k, pull * factor[n, n]
            n += 1
    reach = 1.0
    for a in range(n - 1, -1, -1):
        step[a] *= factor[a, a]
        change, value = step[a], table[_VALUE, free[a]]
        for b in range(a):
            step[b] -= factor[a, b] * change
        if table[_LASSO, free[a]] > 0 and (value + reach * change) * value < 0:
            reach = -value / change
    for a in range(n):
        k, change = free[a], reach * step[a]
        table[_VALUE, k] += change
        for i in range(len(moved)):
            moved[i] += change * columns[k, i]


@lean_kernel
def add_sparse_product(coefficients: Floats, rows: Floats, out: Floats) -> None:
    """Add ``coefficients @ rows``, passing over the zeros."""
    for fit in range(len(coefficients)):
        for j in range(len(rows)):
            value = coefficients[fit, j]
            if value != 0:
                for i in range(rows.shape[1]):
                    out[fit, i] += value * rows[j, i]


@partial(lean_kernel, fastmath=_SUMS_IN_ANY_ORDER)
def descend(
    design: Floats,
    roots: Floats,
    most_solved_first: int,
    log_lik: Floats,
    gradient: Floats,
    lasso: Floats,
    ridge: Floats,
    tolerance: Floats,
    coefficients: Floats,
    previous: Floats,
    lowest: Floats,
    expected: Floats,
    moving: Mask,
    columns: Floats,
    moved: Floats,
    table: Floats,
    factor: Floats,
    chosen: np.ndarray,
    free: np.ndarray,
) -> None:
    """Take a step in each fit that is ``moving``, or halve its last if that raised the loss.

    A fit's information is the cross-products of its ``design`` times its ``roots``; a lone design
    serves every fit. ``expected`` becomes the log-likelihood after the step, and a fit stops once
    a step's curvature is under its tolerance. A ``DescentSpace`` ends the arguments.
    """
    for fit in range(len(moving)):
        if not moving[fit]:
            continue
        loss = -log_lik[fit]
        for j in range(design.shape[1]):
            size = abs(coefficients[fit, j])
            loss += size * (lasso[fit, j] + ridge[fit, j] * size / 2)
        if not loss <= lowest[fit] + tolerance[fit]:
            for j in range(design.shape[1]):
                coefficients[fit, j] = (coefficients[fit, j] + previous[fit, j]) / 2
            continue

        # Coefficients that the gradient leaves at zero wait for the next step.
        own, count, lowest[fit] = fit if len(design) > 1 else 0, 0, loss
        for j in range(design.shape[1]):
            previous[fit, j] = coefficients[fit, j]
            if coefficients[fit, j] != 0 or abs(gradient[fit, j]) > lasso[fit, j]:
                size = 0.0
                for i in range(design.shape[2]):
                    value = design[own, j, i] * roots[fit, i]
                    columns[count, i] = value
                    size += value * value
                chosen[count], table[_VALUE, count] = j, coefficients[fit, j]
                table[_GRADIENT, count], table[_SIZE, count] = gradient[fit, j], size
                table[_LASSO, count], table[_RIDGE, count] = lasso[fit, j], ridge[fit, j]
                count += size + ridge[fit, j] > 0
        for i in range(len(moved)):
            moved[i] = 0.0
        every = 2 + count // _SOLVED_PER_SWEEP
        for sweeps in range(1, _MOST_SWEEPS):
            flat = _sweep(columns, moved, table, count) < tolerance[fit] * _INNER
            # A narrow valley looks flat to a sweep, so a solve comes first where that pays.
            first = sweeps == 1 and count <= most_solved_first
            if flat and not first:
                break
            if (first or sweeps % every == 0) and count <= len(factor):
                _solve(columns, moved, table, count, factor, free)

        curved = 0.0
        for i in range(len(moved)):
            curved += moved[i] * moved[i]
        expected[fit] = log_lik[fit] - curved / 2
        for k in range(count):
            change = table[_VALUE, k] - coefficients[fit, chosen[k]]
            coefficients[fit, chosen[k]] = table[_VALUE, k]
            expected[fit] += table[_GRADIENT, k] * change
            curved += table[_RIDGE, k] * change * change
        moving[fit] = not curved < tolerance[fit]
