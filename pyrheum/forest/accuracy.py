"""The mean decrease in accuracy: the out-of-bag votes that a tree loses to a shuffled column."""

from typing import NamedTuple

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import helper
from pyrheum.core.twister import State, fill_words, scaled_index
from pyrheum.forest.compiling import short_loops
from pyrheum.forest.layout import LEAF, Indices, Nodes, Presorted, Rules
from pyrheum.forest.voting import descend


class Shuffles(NamedTuple):
    """The running results, then the space in which they are worked out."""

    decreases: Floats  # Sum and sum of squares, by column, by class and then for all classes.
    by_column: Floats  # A copy of the data, in which a column is shuffled and then restored.
    paths: Integers  # By node: a bit, modulo 64, for each column on the way to it.
    used: Integers  # By column: whether the current tree splits on it.
    shuffled: Floats
    affected: Indices  # The rows that a shuffle can move, and by row their new leaves.
    counts: Floats  # By class and for all: rows, and correct votes lost.


def start_shuffles(data: Presorted, rules: Rules) -> Shuffles:
    """Return the results of no trees."""
    (p, n), n_classes = data.by_column.shape, len(rules.cutoff)
    return Shuffles(
        decreases=np.zeros((2, p, n_classes + 1)),
        by_column=data.by_column.copy(),
        paths=np.zeros(rules.max_nodes, np.int64),
        used=np.zeros(p, np.int64),
        shuffled=np.zeros(n),
        affected=np.zeros((2, n + 1), np.uint32),
        counts=np.zeros((2, n_classes + 1)),
    )


def mean_decreases(shuffles: Shuffles, ntree: int) -> Floats:
    """Return the mean over the trees, and its standard error."""
    mean, mean_square = shuffles.decreases / ntree
    with np.errstate(invalid="ignore"):  # As in R, a variance that rounds below zero gives NaN.
        return np.array([mean, np.sqrt((mean_square - mean * mean) / ntree)])


@helper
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
    y, shuffled, affected, after = data.y, work.shuffled, work.affected[0], work.affected[1]
    sizes, lost, everyone = work.counts[0], work.counts[1], work.counts.shape[1] - 1
    for at in range(len(tree)):
        column, child = tree[at]["column"], tree[at]["child"]
        if column != LEAF:
            work.used[column] = 1
            work.paths[child] = work.paths[child + 1] = work.paths[at] | 1 << (column & 63)
    for k in range(everyone + 1):
        sizes[k] = len(rows) if k == everyone else 0
    for i in range(len(rows)):
        sizes[y[rows[i]]] += 1

    for column in range(len(work.used)):
        if not work.used[column]:
            continue
        work.used[column] = 0
        original, values = data.by_column[column], work.by_column[column]
        for i in range(len(rows)):
            shuffled[i] = original[rows[i]]
        fill_words(state, after[: len(rows)])
        for i in range(len(rows)):
            last = np.uint32(len(rows) - 1 - i)
            other = np.uint32(scaled_index(after[i], len(rows) - i))
            shuffled[last], shuffled[other] = shuffled[other], shuffled[last]
        m = 0
        for i in range(len(rows)):
            row = affected[np.uint64(m)] = rows[i]
            values[row] = shuffled[i]
            m += work.paths[leaves[row]] >> (column & 63) & (shuffled[i] != original[row])
        descend(tree, data.n_levels, work.by_column, affected[:m], after, space)
        for i in range(len(rows)):
            values[rows[i]] = original[rows[i]]
        for i in range(m):
            row = affected[i]
            was_right = np.int64(tree[leaves[row]]["child"] == y[row])
            lost[y[row]] += was_right - np.int64(tree[after[row]]["child"] == y[row])
        for k in range(everyone):
            lost[everyone] += lost[k]
        for k in range(everyone + 1):
            share, lost[k] = lost[k] / max(sizes[k], 1.0), 0.0
            work.decreases[0, column, k] += share
            work.decreases[1, column, k] += share * share
