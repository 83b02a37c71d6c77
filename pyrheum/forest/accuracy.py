"""The mean decrease in accuracy: the out-of-bag votes that a tree loses to a shuffled column."""

from typing import NamedTuple

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import lean_helper
from pyrheum.core.twister import State, fill_words, scaled_index
from pyrheum.forest.compiling import short_loops
from pyrheum.forest.layout import LEAF, Indices, Nodes, Presorted, Rules
from pyrheum.forest.voting import descend

_UNUSED = -1


class Shuffles(NamedTuple):
    """The running results, then the space in which they are worked out."""

    decreases: Floats  # Sum and sum of squares, by column, by class and then for all classes.
    by_column: Floats  # A copy of the data, in which a column is shuffled and then restored.
    paths: Integers  # By node: a bit, modulo 64, for each column on the way to it.
    tops: Integers  # By column: a node above all the tree's splits on it, or ``_UNUSED``.
    row_paths: Integers  # ``paths`` of the out-of-bag rows' leaves.
    spare: Indices
    counts: Floats  # By class and for all: rows, and correct votes lost.


def start_shuffles(data: Presorted, rules: Rules) -> Shuffles:
    """Return the results of no trees."""
    (p, n), n_classes = data.by_column.shape, len(rules.cutoff)
    return Shuffles(
        decreases=np.zeros((2, p, n_classes + 1)),
        by_column=data.by_column.copy(),
        paths=np.zeros(rules.max_nodes, np.int64),
        tops=np.full(p, _UNUSED, np.int64),
        row_paths=np.zeros(n, np.int64),
        spare=np.zeros((5, n + 1), np.uint32),
        counts=np.zeros((2, n_classes + 1)),
    )


def mean_decreases(shuffles: Shuffles, ntree: int) -> Floats:
    """Return the mean over the trees, and its standard error."""
    mean, mean_square = shuffles.decreases / ntree
    with np.errstate(invalid="ignore"):  # As in R, a variance that rounds below zero gives NaN.
        return np.array([mean, np.sqrt((mean_square - mean * mean) / ntree)])


@lean_helper
def _shuffle(rows: Indices, state: State, words: Indices, shuffled: Indices) -> None:
    short_loops()
    for i in range(len(rows)):
        shuffled[i] = rows[i]
    fill_words(state, words[: len(rows)])
    for i in range(len(rows)):
        last, other = np.uint32(len(rows) - 1 - i), np.uint32(scaled_index(words[i], len(rows) - i))
        shuffled[last], shuffled[other] = shuffled[other], shuffled[last]


@lean_helper
def add_decreases(
    tree: Nodes,
    rows: Indices,
    leaves: Indices,
    data: Presorted,
    work: Shuffles,
    space: Indices,
    state: State,
) -> None:
    """Shuffle each of the tree's columns among the rows, and add up the accuracy that is lost."""
    short_loops()
    y, words, donors, places = data.y, work.spare[0], work.spare[1], work.spare[2]
    affected, after = work.spare[3], work.spare[4]  # The rows whose value changes; leaves by row.
    sizes, lost, everyone = work.counts[0], work.counts[1], work.counts.shape[1] - 1
    for at in range(len(tree)):
        column, child = tree[at]["column"], tree[at]["child"]
        if column != LEAF:
            # Where ``paths`` is exact, the rows that meet a column's only split can start there.
            is_only = work.tops[column] == _UNUSED and len(work.tops) <= 64
            work.tops[column] = at if is_only else 0
            work.paths[child] = work.paths[child + 1] = work.paths[at] | 1 << (column & 63)
    for k in range(everyone + 1):
        sizes[k] = len(rows) if k == everyone else 0
    for i in range(len(rows)):
        sizes[y[rows[i]]] += 1
        work.row_paths[i] = work.paths[leaves[rows[i]]]

    for column in range(len(work.tops)):
        top, work.tops[column] = work.tops[column], _UNUSED
        if top == _UNUSED:
            continue
        original, values = data.by_column[column], work.by_column[column]
        _shuffle(rows, state, words, donors)
        n_asked = m = 0
        for i in range(len(rows)):
            places[np.uint64(n_asked)] = i
            n_asked += work.row_paths[i] >> (column & 63) & 1
        for i in range(n_asked):
            row = affected[np.uint64(m)] = rows[places[i]]
            values[row] = original[donors[places[i]]]
            m += values[row] != original[row]
        descend(tree, top, data.n_levels, work.by_column, affected[:m], after, space)
        for i in range(m):
            row = affected[i]
            values[row] = original[row]
            was_right = np.int64(tree[leaves[row]]["child"] == y[row])
            lost[y[row]] += was_right - np.int64(tree[after[row]]["child"] == y[row])
        for k in range(everyone):
            lost[everyone] += lost[k]
        for k in range(everyone + 1):
            share, lost[k] = lost[k] / max(sizes[k], 1.0), 0.0
            work.decreases[0, column, k] += share
            work.decreases[1, column, k] += share * share
