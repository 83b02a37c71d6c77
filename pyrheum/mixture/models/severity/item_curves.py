"""Kernels for categorical items: their chances on the grids, and their expected counts.

Arrays end in two axes, the class and the place on the grid of the item's domain.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.mixture.models.elementary import exponentiate, take_logs
from pyrheum.mixture.models.severity.quadrature import severity_kernel

_MOST_LEVELS = 128  # Codes fit a byte.


class Curves(NamedTuple):
    first_levels: Integers  # For each item, then the number of levels.
    domains: Integers
    sizes: Integers  # Of each domain's grid.
    slopes: Floats  # Of each level, less that of its item's first.
    severities: Floats  # Domains by classes by grid.


class Expected(NamedTuple):
    counts: Floats  # Classes by levels.
    variances: Floats  # Of those counts.
    severities: Floats  # For each level, its patients' total severity.
    totals: Floats  # For each domain, class and place, the patients' total of slopes,
    precisions: Floats  # and one patient's information on their severity.
    moments: Floats  # 3 by classes by items: the score's variance times 1, severity and its square.


def level_chances(curves: Curves, intercepts: Floats, normalisers: Floats) -> Floats:
    """Return each level's chance, and write minus the log of that of each item's first."""
    chances = np.zeros((curves.first_levels[-1], *curves.severities.shape[1:]))
    room = np.empty((_MOST_LEVELS + 2, curves.severities[0].size))
    _fill_chances(curves, intercepts, normalisers, chances, room[2:].ravel(), room[0], room[1])
    return chances


@severity_kernel
def _fill_chances(
    curves: Curves,
    intercepts: Floats,
    normalisers: Floats,
    chances: Floats,
    packed: Floats,
    largest: Floats,
    added: Floats,
) -> None:
    first, severities, k = curves.first_levels, curves.severities, len(intercepts)
    for item in range(len(first) - 1):
        d, start, end = curves.domains[item], first[item], first[item + 1]
        size = curves.sizes[d]
        cells = k * size
        for i in range(cells):
            largest[i], added[i] = 0.0, 0.0
        for x in range(start, end):
            for c in range(k):
                intercept = intercepts[c, x] - intercepts[c, start]
                logits, top = packed[(x - start) * cells + c * size :], largest[c * size :]
                for q in range(size):
                    logits[q] = logit = intercept + curves.slopes[x] * severities[d, c, q]
                    top[q] = max(top[q], logit)
        for x in range(end - start):
            logits = packed[x * cells :]
            for i in range(cells):
                logits[i] -= largest[i]
            exponentiate(logits, cells)
            for i in range(cells):
                added[i] += logits[i]
        for x in range(start, end):
            for c in range(k):
                odds, total = packed[(x - start) * cells + c * size :], added[c * size :]
                for q in range(size):
                    chances[x, c, q] = odds[q] / total[q]
        take_logs(added, cells)
        for c in range(k):
            for q in range(size):
                normalisers[item, c, q] = largest[c * size + q] + added[c * size + q]


def expected_counts(
    curves: Curves, chances: Floats, scores: Floats, patients: Floats, absent: Floats
) -> Expected:
    """``patients`` are at each place of each domain; of those, the ``absent`` lack an item."""
    first, severities = curves.first_levels, curves.severities
    n_items, k = len(first) - 1, severities.shape[1]
    out = Expected(
        np.zeros((k, first[-1])),
        np.zeros((k, first[-1])),
        np.zeros(first[-1]),
        np.zeros(severities.shape),
        np.zeros(severities.shape),
        np.zeros((3, k, n_items)),
    )
    _add_expected(curves, chances, scores, patients, absent, out, np.empty((5, chances.shape[2])))
    return out


@partial(severity_kernel, fastmath={"reassoc", "contract", "nsz"})
def _add_expected(
    curves: Curves,
    chances: Floats,
    scores: Floats,
    patients: Floats,
    absent: Floats,
    out: Expected,
    room: Floats,
) -> None:
    first, severities = curves.first_levels, curves.severities
    n_items, k = len(first) - 1, severities.shape[1]
    n, slope, slope_square, score, score_square = room[0], room[1], room[2], room[3], room[4]
    for item in range(n_items):
        d = curves.domains[item]
        for c in range(k):
            u, size = severities[d, c], curves.sizes[d]
            for q in range(size):
                n[q] = max(patients[d, c, q] - absent[item, c, q], 0.0)
                slope[q] = slope_square[q] = score[q] = score_square[q] = 0.0
            for x in range(first[item], first[item + 1]):
                count = variance = severity = 0.0
                for q in range(size):
                    p = chances[x, c, q]
                    count += n[q] * p
                    variance += n[q] * p * (1 - p)
                    severity += n[q] * p * u[q]
                    slope[q] += p * curves.slopes[x]
                    slope_square[q] += p * curves.slopes[x] ** 2
                    score[q] += p * scores[x]
                    score_square[q] += p * scores[x] ** 2
                out.counts[c, x], out.variances[c, x] = count, variance
                out.severities[x] += severity
            for q in range(size):
                out.totals[d, c, q] += n[q] * slope[q]
                out.precisions[d, c, q] += slope_square[q] - slope[q] ** 2
                spread = n[q] * max(score_square[q] - score[q] ** 2, 0.0)
                out.moments[0, c, item] += spread
                out.moments[1, c, item] += spread * u[q]
                out.moments[2, c, item] += spread * u[q] ** 2
