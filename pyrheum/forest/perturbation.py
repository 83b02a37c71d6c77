"""The forest's votes when one column is changed, without predicting afresh for each change."""

from itertools import product

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import lean_helper, lean_kernel, running_kernels
from pyrheum.forest.compiling import lowest_bit, short_loops, signed, slices
from pyrheum.forest.layout import LEAF, Indices, Nodes, Trees
from pyrheum.forest.voting import count_votes, goes_right, partition

_GRID_BITS = 63  # Grid values that travel together, as the bits of a signed word.
_REPEAT_BITS = 32  # Likewise repeats, in a stray's ``repeats``.
_BLOCK = 64  # Rows at a time, so that their permuted values and votes stay in the cache.

# A row that has left its own path, which ended in ``vote``, in some repeats of permuting a column.
_STRAY = np.dtype(
    [(f, np.uint32) for f in ("row", "column", "repeats", "node", "vote")], align=True
)


@lean_helper
def _going_right(values: Floats, split: float, n_levels: int) -> int:
    """Return a bit for each value that goes right."""
    short_loops()
    right = 0
    for i in range(len(values)):
        right |= goes_right(values[i], split, n_levels) << i
    return right


@lean_kernel
def _add_grid_votes(
    nodes: Nodes,
    starts: Integers,
    n_levels: Integers,
    by_column: Floats,
    target: int,
    grid: Floats,
    votes: Floats,
    rows: Indices,
    spare: Indices,
    stack: Integers,
) -> None:
    """Send all rows down each tree together, with the grid values as bits.

    A split on the target divides the grid values, and any other split divides the rows.
    """
    for t in range(len(starts) - 1):
        tree = nodes[starts[t] :]
        for row in range(len(rows)):
            rows[row] = row
        at, start, stop, points, waiting = 0, 0, len(rows), (1 << len(grid)) - 1, 0
        while True:
            node = tree[at]
            column, child = node["column"], signed(node["child"])
            if column == LEAF or start == stop or points == 0:
                while points and start < stop:
                    votes[lowest_bit(points), child] += stop - start
                    points &= points - 1
                if waiting == 0:
                    break
                waiting -= 1
                at, start = stack[waiting, 0], stack[waiting, 1]
                stop, points = stack[waiting, 2], stack[waiting, 3]
                continue
            split, levels = node["split"], n_levels[column]
            stack[waiting, 0], stack[waiting, 2] = child + 1, stop
            if column == target:
                right = _going_right(grid, split, levels)
                stack[waiting, 1], stack[waiting, 3] = start, points & right
                points &= ~right
            else:
                stop = start + partition(rows[start:stop], by_column[column], split, levels, spare)
                stack[waiting, 1], stack[waiting, 3] = stop, points
            at, waiting = child, waiting + 1


def grid_shares(trees: Trees, x: Floats, column: int, grid: Floats) -> Floats:
    """Return the mean vote shares with ``column`` set to each grid value: value by class."""
    ntree, by_column = len(trees.starts) - 1, x.T.copy()
    votes = np.zeros((len(grid), trees.n_classes))
    spare = *np.empty((2, len(x)), np.uint32), np.empty((np.diff(trees.starts).max(), 4), np.int64)
    with running_kernels("the forest's partial dependence"):
        for first in range(0, len(grid), _GRID_BITS):
            points = slice(first, first + _GRID_BITS)
            for part in slices(ntree):
                forest = trees.nodes, trees.starts[part.start : part.stop + 1], trees.n_levels
                _add_grid_votes(*forest, by_column, column, grid[points], votes[points], *spare)
    return votes / (ntree * len(x))


@lean_helper
def _follow_paths(
    tree: Nodes,
    n_levels: Integers,
    x: Floats,
    donors: Floats,
    slots: Integers,
    strays: Nodes,
    staying: Integers,
) -> int:
    """Walk each row's own path, and list the strays that leave it. Return their count."""
    short_loops()
    n_strays, every_repeat = 0, (1 << donors.shape[2]) - 1
    for row in range(len(x)):
        node, first = tree[0], n_strays
        while node["column"] != LEAF:
            column, split = np.uint32(node["column"]), node["split"]
            step = goes_right(x[row, column], split, n_levels[column])
            if slots[column] >= 0:
                right = _going_right(donors[row, np.uint32(slots[column])], split, n_levels[column])
                leaving = (right ^ -step) & staying[column] & every_repeat
                staying[column] ^= leaving
                stray = strays[np.uint64(n_strays)]
                stray["row"], stray["column"], stray["repeats"] = row, column, leaving
                stray["node"] = node["child"] + 1 - step
                n_strays += leaving != 0
            node = tree[np.uint32(node["child"] + step)]
        for i in range(first, n_strays):
            strays[i]["vote"], staying[strays[i]["column"]] = node["child"], -1
    return n_strays


@lean_helper
def _follow_strays(
    tree: Nodes,
    n_levels: Integers,
    x: Floats,
    donors: Floats,
    slots: Integers,
    strays: Nodes,
    n_strays: int,
    moving: Indices,
) -> int:
    """Take the strays to their leaves, together as in ``voting.descend``. Return their new count.

    A stray divides in two where its own column sends its repeats different ways.
    """
    short_loops()
    started = n_moving = 0
    while n_moving or started < n_strays:
        for i in range(started, n_strays):
            moving[np.uint64(n_moving)] = i
            n_moving += tree[strays[i]["node"]]["column"] != LEAF
        started, kept = n_strays, 0
        for i in range(n_moving):
            item = moving[i]
            stray = strays[item]
            node, row = tree[stray["node"]], stray["row"]
            column, split = np.uint32(node["column"]), node["split"]
            step = goes_right(x[row, column], split, n_levels[column])
            if column == stray["column"]:
                right = _going_right(donors[row, slots[column]], split, n_levels[column])
                left = stray["repeats"] & ~right
                step = int(left != stray["repeats"])
                if step and left:
                    strays[n_strays] = stray
                    strays[n_strays]["node"], strays[n_strays]["repeats"] = node["child"], left
                    stray["repeats"], n_strays = stray["repeats"] & right, n_strays + 1
            child = np.uint32(node["child"] + step)
            stray["node"], moving[np.uint64(kept)] = child, item
            kept += tree[child]["column"] != LEAF
        n_moving = kept
    return n_strays


@lean_kernel
def _move_votes(
    nodes: Nodes,
    starts: Integers,
    n_levels: Integers,
    x: Floats,
    donors: Floats,
    slots: Integers,
    votes: Floats,
    strays: Nodes,
    staying: Integers,
    moving: Indices,
) -> None:
    """Correct ``votes`` (row by slot by repeat by class) where a permutation changes a tree's.

    ``donors`` (row by slot by repeat) holds the permuted values, and ``slots`` each column's slot
    or -1. ``staying`` has, by column, the repeats that are still on a row's path: all, at first.
    """
    for t in range(len(starts) - 1):
        tree = nodes[starts[t] :]
        n_strays = _follow_paths(tree, n_levels, x, donors, slots, strays, staying)
        n_strays = _follow_strays(tree, n_levels, x, donors, slots, strays, n_strays, moving)
        for i in range(n_strays):
            stray = strays[i]
            old, new = stray["vote"], tree[stray["node"]]["child"]
            repeats = signed(stray["repeats"]) if new != old else 0
            while repeats:
                changed = votes[stray["row"], slots[stray["column"]], lowest_bit(repeats)]
                changed[old] -= 1
                changed[new] += 1
                repeats &= repeats - 1


def permuted_shares(trees: Trees, x: Floats, permutations: Integers, columns: list[int]) -> Floats:
    """Return the vote shares with each column permuted: column by repeat by row by class."""
    (n_repeats, n), ntree = permutations.shape, len(trees.starts) - 1
    chosen, slots = x[:, columns], np.full(x.shape[1], -1, np.int64)
    slots[columns] = np.arange(len(columns))
    unchanged = count_votes(trees, x, 0, ntree, n_jobs=1)
    shares = np.empty((len(columns), n_repeats, *unchanged.shape))
    room = _BLOCK * len(columns) * min(n_repeats, _REPEAT_BITS) + 1
    spare = np.empty(room, _STRAY), np.full_like(slots, -1), np.empty(room, np.uint32)
    with running_kernels("the forest's permutation importance"):
        for start, first in product(range(0, n, _BLOCK), range(0, n_repeats, _REPEAT_BITS)):
            rows, repeats = slice(start, start + _BLOCK), slice(first, first + _REPEAT_BITS)
            donors = chosen[permutations[repeats, rows]].transpose(1, 2, 0).copy()
            votes = np.zeros((*donors.shape, trees.n_classes))
            for part in slices(ntree, first=256):
                forest = trees.nodes, trees.starts[part.start : part.stop + 1], trees.n_levels
                _move_votes(*forest, x[rows], donors, slots, votes, *spare)
            shares[:, repeats, rows] = (votes.transpose(1, 2, 0, 3) + unchanged[rows]) / ntree
    return shares
