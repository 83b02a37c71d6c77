"""The best threshold of a numeric column in a node.

A split scores S/W on the left plus S/W on the right, where W is the sum of the class totals and
S their sum of squares: the Gini gain, but for a constant. R moves rows to the left one by one, and
``score_rows`` does the same, to the last bit. With two classes, a histogram of the rows gives the
same scores far sooner. If the weights are off 1 by rounding, it gives them only nearly, so
``best_cut`` hands over whenever two scores are too close to call.
"""

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import compile_plainly, lean_helper
from pyrheum.core.twister import State
from pyrheum.forest.compiling import apart, inlined, no_overlap, short_loops, signed
from pyrheum.forest.counting import count_lefts, unpack
from pyrheum.forest.layout import Codes, Indices, Scratch
from pyrheum.forest.sorting import place
from pyrheum.forest.ties import argmax_as_r

MIN_WEIGHT = 1e-5  # R does not split off less weight than this.

# R's running sums add near-integers, and an integer alone would be added exactly, so a step at most
# doubles the error of what it adds. Summed, that leaves S within 130 * 2**-52 * W**2, and the gap
# between two scores within this many times W squared.
_ROUNDING = 2.0**-42


@lean_helper
def rounding_of(node_count: int) -> float:
    """Return the most by which R's rounding can change the gap between two of a node's scores."""
    n, _ = unpack(node_count)
    return _ROUNDING * n * n


@lean_helper
def sum_and_squares(totals: Floats) -> tuple[float, float]:
    """Return W and S."""
    short_loops()
    weight = squares = 0.0
    for k in range(len(totals)):
        weight += totals[k]
        squares += totals[k] * totals[k]
    return weight, squares


@inlined
def sort_rows(ranks: Codes, rows: Indices, work: Scratch) -> None:
    """Put the rows into ``work.ordered`` in a column's order."""
    _sort_rows(ranks, rows, work.keys, work.bits, work.places, work.ordered)


@apart
def _sort_rows(
    ranks: Codes, rows: Indices, keys: Indices, bits: Integers, places: Indices, ordered: Indices
) -> None:
    compile_plainly()
    place(ranks, len(ranks), rows, keys, bits, places)
    for i in range(len(rows)):
        ordered[places[i]] = rows[i]


@inlined
def score_rows(codes: Codes, ordered: Indices, y: Indices, totals: Floats, work: Scratch) -> None:
    """Fill ``work.scores`` with the score of a split after each of the sorted rows."""
    short_loops()
    left, right, scores = work.sides[0], work.sides[1], work.scores[: len(ordered) - 1]
    for k in range(len(totals)):
        left[k], right[k] = 0.0, totals[k]
    weight_right, squares_right = sum_and_squares(totals)
    weight_left = squares_left = 0.0
    for i in range(len(scores)):
        row = ordered[i]
        weight, k = work.weights[row], y[row]
        squares_left += weight * (2 * left[k] + weight)
        squares_right += weight * (weight - 2 * right[k])
        left[k] += weight
        right[k] -= weight
        weight_left += weight
        weight_right -= weight
        score = squares_left / weight_left + squares_right / weight_right
        heavy = (weight_left > MIN_WEIGHT) & (weight_right > MIN_WEIGHT)
        allowed = (codes[row] < codes[ordered[i + 1]]) & heavy
        scores[i] = score if allowed else -np.inf


@inlined
def score_cut(
    codes: Codes, cut: int, ordered: Indices, y: Indices, totals: Floats, weights: Floats
) -> float:
    """Return the one score of ``score_rows`` that follows the code ``cut``, for two classes."""
    short_loops()
    weight_right, squares_right = sum_and_squares(totals)
    weight_left = squares_left = first_left = second_left = 0.0
    first_right, second_right = totals[0], totals[1]
    for i in range(len(ordered)):
        row = ordered[i]
        if codes[row] > cut:
            break
        weight = weights[row]
        second = weight * y[row]
        first = weight - second
        squares_left += first * (2 * first_left + first) + second * (2 * second_left + second)
        squares_right += first * (first - 2 * first_right) + second * (second - 2 * second_right)
        first_left, first_right = first_left + first, first_right - first
        second_left, second_right = second_left + second, second_right - second
        weight_left, weight_right = weight_left + weight, weight_right - weight
    return squares_left / weight_left + squares_right / weight_right


@lean_helper
def _may_reach(lefts: Integers, node_count: int, score: float) -> bool:
    """Screen the splits without a division: each gains 2 imbalance^2 / (n n_left n_right)."""
    short_loops()
    n, second = unpack(node_count)
    gain = (score * n - second * second - (n - second) * (n - second)) / 2
    # Single precision doubles the vector width. Its rounding is allowed for, so none is missed.
    bar, slack = np.float32(gain - abs(gain) * 2.0**-20), np.float32(n * second * 2.0**-21)
    n_all, second_all, reaches = np.float32(n), np.float32(second), False
    for at in range(len(lefts)):
        n_left, second_left = np.float32(np.int32(lefts[at])), np.float32(np.int32(lefts[at] >> 32))
        imbalance = abs(second_left * n_all - second_all * n_left) + slack
        sizes = n_left * (n_all - n_left)
        reaches |= bool((imbalance * imbalance > bar * sizes) & (sizes > 0))
    return reaches


@lean_helper
def _score_counts(befores: Integers, lefts: Integers, node_count: int, scores: Floats) -> None:
    short_loops()
    no_overlap()
    for at in range(len(scores)):
        left = lefts[at]
        n_left, second_left = unpack(left)
        n_right, second_right = unpack(node_count - left)
        first_left, first_right = n_left - second_left, n_right - second_right
        score = (first_left * first_left + second_left * second_left) / n_left
        score += (first_right * first_right + second_right * second_right) / n_right
        scores[at] = score if (left != befores[at]) & (left != node_count) else -np.inf


@inlined
def best_cut(
    codes: Codes,
    n_values: int,
    rows: Indices,
    node_count: int,
    to_beat: float,
    slack: float,
    work: Scratch,
    state: State,
) -> tuple[int, float]:
    """As ``argmax_as_r`` over the thresholds; a winner is the last code that goes left."""
    short_loops()
    lefts, n_places = work.lefts, count_lefts(codes, n_values, rows, work)
    if to_beat > 0 and not _may_reach(lefts[:n_places], node_count, to_beat - slack):
        return -1, to_beat
    scores = work.scores[: n_places - 1]
    _score_counts(lefts, lefts[1:], node_count, scores)
    winner, to_beat = argmax_as_r(scores, to_beat, slack, True, state)
    return (winner if winner < 0 else signed(work.code_at[winner])), to_beat
