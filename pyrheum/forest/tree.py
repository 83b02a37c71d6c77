"""Growing one tree on its bag: split nodes breadth first, then label the leaves.

Weights that are off 1 by rounding make R's sums depend on the order of a node's rows. Columns are
compared by counting, and only the winner, and any that tie, are scored in R's order.
"""

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.twister import State, next_word, scaled_index
from pyrheum.forest.bagging import is_mixed
from pyrheum.forest.compiling import inlined, short_loops, signed
from pyrheum.forest.counting import unpack
from pyrheum.forest.factor_splits import best_subset, count_levels, weigh_levels
from pyrheum.forest.layout import LEAF, Indices, Nodes, Presorted, Rules, Scratch
from pyrheum.forest.numeric_splits import (
    best_cut,
    rounding_of,
    score_cut,
    score_rows,
    sort_rows,
    sum_and_squares,
)
from pyrheum.forest.ties import TOO_CLOSE, argmax_as_r

_NO_SCORE = -1.0


@inlined
def _add_up(node: int, rows: Indices, y: Indices, rules: Rules, work: Scratch) -> int:
    """Fill in a node's class totals, and return the sum of its counts."""
    short_loops()
    totals, count, first, second = work.totals[node], 0, 0.0, 0.0
    if rules.countable:
        for i in range(len(rows)):
            work.node_counts[i] = own = work.counts[rows[i]]
            count += own
    if node == 0:  # The root's were summed in the order of the draws.
        return count
    if not rules.countable:
        for k in range(len(totals)):
            totals[k] = 0.0
        for i in range(len(rows)):
            totals[y[rows[i]]] += work.weights[rows[i]]
        return count
    if rules.all_ones:
        n, second = unpack(count)
        first = n - second
    else:
        for i in range(len(rows)):
            weight, is_second = work.weights[rows[i]], y[rows[i]]
            first, second = first + (weight - weight * is_second), second + weight * is_second
    totals[0], totals[1] = first, second
    return count


@inlined
def _rescored(
    column: int,
    cut: int,
    rows: Indices,
    totals: Floats,
    data: Presorted,
    work: Scratch,
    level_sums: Floats | None,
    state: State,
) -> float:
    """Return R's own score of a split found by counting. A number's leaves the rows ``ordered``."""
    codes, n_levels = data.codes[column], data.n_levels[column]
    if level_sums is not None and n_levels:
        weigh_levels(codes, rows, data.y, work.weights, level_sums[:n_levels])
        return best_subset(level_sums, n_levels, totals, _NO_SCORE, 0.0, work, state)[1]
    sort_rows(data.ranks[column], rows, work)
    return score_cut(codes, cut, work.ordered[: len(rows)], data.y, totals, work.weights)


@inlined
def _search(
    node: int,
    rows: Indices,
    count: int,
    data: Presorted,
    rules: Rules,
    work: Scratch,
    level_sums: Floats | None,
    state: State,
) -> tuple[int, int, float]:
    """Return the best column or ``LEAF``, its last code or its levels on the left, its score.

    Unless all weights are 1, a numeric winner leaves the rows in its order, as later sums need.
    """
    short_loops()
    best, cut, to_beat = signed(LEAF), signed(0), _NO_SCORE
    slack = 0.0 if rules.all_ones else rounding_of(count)
    is_exact = True  # Whether ``to_beat`` is R's own, to the last bit.
    pool, y, ordered, totals = work.columns, data.y, work.ordered[: len(rows)], work.totals[node]
    for turn in range(rules.mtry):
        live = len(pool) - turn
        slot = work.drawn[turn] = scaled_index(next_word(state), live)
        column = signed(pool[slot])
        pool[slot] = pool[live - 1]
        if (column < 63) & work.spans[node, 3] >> (column & 63):  # It is constant here.
            continue
        codes, n_values = data.codes[column], data.n_values[column]
        if not rules.countable:
            found = signed(TOO_CLOSE)
        elif level_sums is not None and data.n_levels[column]:
            count_levels(codes, rows, work, level_sums[:n_values])
            found, to_beat = best_subset(level_sums, n_values, totals, to_beat, slack, work, state)
        else:
            found, to_beat = best_cut(codes, n_values, rows, count, to_beat, slack, work, state)
        if found >= 0:
            best, cut, is_exact = column, found, rules.all_ones
        if found != TOO_CLOSE:
            continue

        if not is_exact:
            to_beat = _rescored(best, cut, rows, totals, data, work, level_sums, state)
            is_exact = True
        if level_sums is not None and data.n_levels[column]:
            weigh_levels(codes, rows, y, work.weights, level_sums[:n_values])
            found, to_beat = best_subset(level_sums, n_values, totals, to_beat, 0.0, work, state)
        else:
            sort_rows(data.ranks[column], rows, work)
            score_rows(codes, ordered, y, totals, work)
            last, to_beat = argmax_as_r(work.scores[: len(rows) - 1], to_beat, 0.0, True, state)
            found = signed(codes[ordered[last]]) if last >= 0 else -1
        if found >= 0:
            best, cut = column, found
    for turn in range(rules.mtry):
        pool[work.drawn[turn]] = work.drawn[turn]

    if not is_exact:
        to_beat = _rescored(best, cut, rows, totals, data, work, level_sums, state)
    if best != LEAF and data.n_levels[best] == 0 and not rules.all_ones:
        if is_exact:
            sort_rows(data.ranks[best], rows, work)
        for i in range(len(rows)):
            rows[i] = ordered[i]
    return best, cut, to_beat


@inlined
def _divide(
    rows: Indices, column: int, cut: int, is_sorted: bool, data: Presorted, spare: Indices
) -> tuple[int, float]:
    """Move the left child's rows to the front, in order. Return their count and the split."""
    short_loops()
    codes, is_factor = data.codes[column], data.n_levels[column] > 0
    n_left, n_right, gap = 0, 0, np.uint32(data.n_values[column])
    if is_sorted and not is_factor:
        while codes[rows[np.uint64(n_left)]] <= cut:
            n_left += 1
        gap = np.uint32(codes[rows[n_left]] - cut - 1)
    else:
        for i in range(len(rows)):
            row = rows[i]
            code = signed(codes[row])
            goes_left = cut >> (code & 63) & 1 if is_factor else signed(code <= cut)
            rows[np.uint64(n_left)] = spare[np.uint64(n_right)] = row
            n_left, n_right = n_left + goes_left, n_right + 1 - goes_left
            gap = min(gap, np.uint32(code - cut - 1))  # Codes on the left wrap round to huge gaps.
        right = rows[n_left:]
        for i in range(n_right):
            right[i] = spare[i]
    if is_factor:
        return n_left, np.float64(cut)
    return n_left, data.values[column, cut] / 2 + data.values[column, cut + 1 + gap] / 2


@inlined
def grow_tree(
    nodes: Nodes,
    gini: Floats,
    data: Presorted,
    rules: Rules,
    work: Scratch,
    level_sums: Floats | None,
    state: State,
) -> int:
    """Grow a tree on the bag into ``nodes``, add its gains to ``gini``, and return its size."""
    short_loops()
    in_bag, spans = 0, work.spans
    for row in range(len(data.y)):
        work.rows[np.uint64(in_bag)] = row
        in_bag += work.counts[row] > 0
    spans[0, 0], spans[0, 1], spans[0, 2], spans[0, 3] = 0, in_bag, 0, 0
    node, size = signed(0), 1
    while node < size:
        start, stop, depth = spans[node, 0], spans[node, 1], spans[node, 2]
        rows, totals = work.rows[start:stop], work.totals[node]
        count, column = _add_up(node, rows, data.y, rules, work), signed(LEAF)
        divisible = node == 0 or (len(rows) > rules.nodesize and is_mixed(totals))
        if divisible and size < rules.max_nodes and depth < rules.max_depth:
            column, cut, score = _search(node, rows, count, data, rules, work, level_sums, state)
            if column != LEAF:
                weight, squares = sum_and_squares(totals)
                gini[column] += max(0.0, score - squares / weight)
                n_left, split = _divide(rows, column, cut, not rules.all_ones, data, work.ordered)
                nodes[node]["split"], nodes[node]["child"] = split, size
                spans[size, 0], spans[size + 1, 1] = start, stop
                spans[size, 1] = spans[size + 1, 0] = start + n_left
                spans[size, 2] = spans[size + 1, 2] = depth + 1
                settled = signed(data.n_values[column] == 2 and column < 63) << (column & 63)
                spans[size, 3] = spans[size + 1, 3] = spans[node, 3] | settled
                size += 2
        nodes[node]["column"] = column
        node += 1
    for leaf in range(size):
        if nodes[leaf]["column"] == LEAF:
            nodes[leaf]["child"], _ = argmax_as_r(work.totals[leaf], 0.0, 0.0, True, state)
            nodes[leaf]["split"] = 0.0
    return size
