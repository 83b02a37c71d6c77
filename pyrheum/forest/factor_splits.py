"""The best subset of a factor's levels in a node. Only a strictly higher score wins.

Each search returns the levels that go left, as bits, and their score; -1 if none wins.
"""

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.compiled import compile_plainly, lean_helper
from pyrheum.core.twister import State, uniform
from pyrheum.forest.compiling import apart, inlined, short_loops, signed
from pyrheum.forest.counting import fill_bins, unpack
from pyrheum.forest.layout import MOST_LEVELS, TRIED_IN_FULL, Codes, Indices, Presorted, Scratch
from pyrheum.forest.numeric_splits import MIN_WEIGHT, sum_and_squares
from pyrheum.forest.sorting import quicksort
from pyrheum.forest.ties import TOO_CLOSE

_RANDOM_SUBSETS = 512  # As in R, for many levels and more than two classes.
_MIN_SUBSET_WEIGHT = 1e-8  # R's bound for the left side of a factor's split.


def level_sums_for(data: Presorted, n_classes: int) -> Floats | None:
    """Allocate the class totals of levels and of their subsets, if there are factors.

    None leaves this file out of what is compiled.
    """
    if not data.n_levels.any():
        return None
    return np.zeros((MOST_LEVELS + 2 ** (TRIED_IN_FULL - 1), n_classes))


@lean_helper
def _score(left: Floats, totals: Floats, weight: float) -> float:
    short_loops()
    weight_left, squares_left = sum_and_squares(left)
    if weight_left <= _MIN_SUBSET_WEIGHT or weight - weight_left <= MIN_WEIGHT:
        return -np.inf
    squares_right = 0.0
    for k in range(len(totals)):
        squares_right += (totals[k] - left[k]) * (totals[k] - left[k])
    return squares_left / weight_left + squares_right / (weight - weight_left)


@apart
def _all_subsets(
    by_level: Floats,
    occupied: int,
    totals: Floats,
    to_beat: float,
    slack: float,
    sums: Floats,
    subsets: Indices,
) -> tuple[int, float]:
    compile_plainly()
    # Each level doubles the subsets so far. An absent one would only repeat their scores.
    weight, _ = sum_and_squares(totals)
    best, record, so_far = signed(-1), to_beat, 1
    for level in range(len(by_level) - 1):
        if occupied >> level & 1:
            for old in range(so_far):
                new = so_far + old
                subsets[new] = (subsets[old] if old else 0) | 1 << level
                for k in range(len(totals)):
                    sums[new, k] = (sums[old, k] if old else 0.0) + by_level[level, k]
                score = _score(sums[new], totals, weight)
                if abs(score - record) < slack:
                    return TOO_CLOSE, to_beat
                if score > record:
                    best, record = signed(subsets[new]), score
            so_far *= 2
    return best, record


@lean_helper
def _by_share(
    by_level: Floats, totals: Floats, to_beat: float, shares: Floats, order: Indices, stack: Indices
) -> tuple[int, float]:
    short_loops()
    for level in range(len(by_level)):
        weight = by_level[level, 0] + by_level[level, 1]
        shares[level] = by_level[level, 0] / weight if weight else 0.0
    quicksort(shares[: len(by_level)], order, stack)
    first_left = second_left = weight_left = 0.0
    first_right, second_right, weight_right = totals[0], totals[1], totals[0] + totals[1]
    midpoint = 0.0
    for i in range(len(by_level) - 1):
        first, second = by_level[order[i], 0], by_level[order[i], 1]
        first_left, first_right = first_left + first, first_right - first
        second_left, second_right = second_left + second, second_right - second
        weight_left, weight_right = weight_left + (first + second), weight_right - (first + second)
        if shares[i] < shares[i + 1] and min(weight_left, weight_right) > MIN_WEIGHT:
            score = (first_left * first_left + second_left * second_left) / weight_left
            score += (first_right * first_right + second_right * second_right) / weight_right
            if score > to_beat:
                midpoint, to_beat = (shares[i] + shares[i + 1]) / 2, score
    best = 0
    for i in range(len(by_level)):
        best |= signed(shares[i] < midpoint) << signed(order[i])
    return best if best else -1, to_beat


@lean_helper
def _random_subsets(
    by_level: Floats, totals: Floats, to_beat: float, left: Floats, state: State
) -> tuple[int, float]:
    short_loops()
    weight, _ = sum_and_squares(totals)
    best = -1
    for _ in range(_RANDOM_SUBSETS):
        subset = 0
        for k in range(len(totals)):
            left[k] = 0.0
        for level in range(len(by_level)):
            chosen = signed(uniform(state) > 0.5)
            subset |= chosen << level
            for k in range(len(totals)):
                left[k] += chosen * by_level[level, k]
        score = _score(left, totals, weight)
        if score > to_beat:
            best, to_beat = subset, score
    return best, to_beat


@apart
def _among_many(
    by_level: Floats,
    totals: Floats,
    to_beat: float,
    spare: Floats | None,
    order: Indices,
    stack: Indices,
    state: State,
) -> tuple[int, float]:
    compile_plainly()
    if spare is None:  # No factor has so many levels, and the rest is not compiled.
        return -1, to_beat
    if len(totals) == 2:
        return _by_share(by_level, totals, to_beat, spare, order, stack)
    return _random_subsets(by_level, totals, to_beat, spare[: len(totals)], state)


@inlined
def count_levels(codes: Codes, rows: Indices, work: Scratch, by_level: Floats) -> None:
    """Fill in each level's totals of two classes, taking every weight to be exactly 1."""
    short_loops()
    fill_bins(codes, len(by_level), rows, work.node_counts, work.bins)
    for level in range(len(by_level)):
        n, second = unpack(work.bins[level])
        by_level[level, 0], by_level[level, 1], work.bins[level] = n - second, second, 0


@lean_helper
def weigh_levels(
    codes: Codes, rows: Indices, y: Indices, weights: Floats, by_level: Floats
) -> None:
    """Fill in each level's class totals, summed in the order of the rows."""
    short_loops()
    for level in range(len(by_level)):
        for k in range(by_level.shape[1]):
            by_level[level, k] = 0.0
    for i in range(len(rows)):
        by_level[codes[rows[i]], y[rows[i]]] += weights[rows[i]]


@lean_helper
def best_subset(
    level_sums: Floats,
    n_levels: int,
    totals: Floats,
    to_beat: float,
    slack: float,
    work: Scratch,
    state: State,
) -> tuple[int, float]:
    """Try to beat a score, with the search that R uses for this many levels and classes.

    The levels' totals are the first of ``level_sums``, and ``slack`` is as in ``argmax_as_r``.
    """
    short_loops()
    by_level, by_subset, occupied = level_sums[:n_levels], level_sums[n_levels:], 0
    for level in range(n_levels):
        for k in range(len(totals)):
            occupied |= signed(by_level[level, k] > 0) << level
    if occupied & (occupied - 1) == 0:
        return -1, to_beat
    if n_levels <= TRIED_IN_FULL:
        return _all_subsets(by_level, occupied, totals, to_beat, slack, by_subset, work.keys)
    if slack:
        return TOO_CLOSE, to_beat
    return _among_many(by_level, totals, to_beat, work.level_floats, work.places, work.keys, state)
