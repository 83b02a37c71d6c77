"""Restricted cubic splines, with the knots and the scale of rms's ``rcs``.

Harrell, Regression Modeling Strategies, 2nd ed., 2015.
"""

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError

_PILE = 0.05  # An end value that this share of the rows have, such as a CRP of 0, is set aside.
_SMALL = 100  # With fewer values, the outer knots are the fifth from each end.


def default_knots(x: Floats, count: int) -> Floats:
    """Place knots at evenly spaced quantiles. Ties can leave fewer than ``count``.

    Where they leave under three, rms falls back on another rule, and this refuses.
    """
    values, counts = np.unique(x, return_counts=True)
    if len(values) <= count + 2:
        return _enough(values[1:-1])
    piled = counts / len(x) >= _PILE
    low, high = piled[[0, -1]] & ~piled[1:-1].any()
    x = np.sort(x)
    fixed = values[[1, -2]][[low, high]]
    if low:
        x = x[x > values[1]]
    if high:
        x = x[x < values[-2]]
    outer, free = 0.1 if count == 3 else 0.05 if count < 7 else 0.025, count - len(fixed)
    if free == 1:
        return _enough(np.append(fixed, np.median(x)))
    shares = np.linspace(outer, 1 - outer, free)
    if free == 2:
        shares[0 if low else 1] = 0.5
    knots = np.quantile(x, shares)
    if 5 <= len(x) < _SMALL:
        knots[[0, -1]] = np.where([low, high], knots[[0, -1]], x[[4, -5]])
    return _enough(np.append(fixed, knots))


def _enough(knots: Floats) -> Floats:
    knots = np.unique(knots)
    if len(knots) < 3:
        raise DataError(
            "it has too few different values for three knots; use it as it is, or give the "
            "knots, as in rcs(x, c(1, 3, 8))"
        )
    return knots


def tail_weights(knots: Floats) -> tuple[Floats, Floats]:
    """Return how much of the last two knots' cubes makes each earlier knot's cube end straight."""
    gap = knots[-1] - knots[-2]
    return (knots[:-2] - knots[-1]) / gap, (knots[-2] - knots[:-2]) / gap


def restricted_basis(x: Floats, knots: Floats) -> Floats:
    """Return ``x``, then a column for each knot but the last two, on about the scale of ``x``."""
    beyond = np.maximum(x[:, np.newaxis] - knots, 0)
    cubes, (second_last, last) = beyond * beyond * beyond, tail_weights(knots)
    curved = cubes[:, :-2] + cubes[:, [-2]] * second_last + cubes[:, [-1]] * last
    return np.column_stack([x, curved / np.ptp(knots) ** 2])
