"""Sending rows down finished trees, and counting the trees' votes."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import lean_helper, lean_kernel, running_kernels
from pyrheum.core.parallel import run_tasks, spare_cores
from pyrheum.forest.compiling import inlined, short_loops, signed
from pyrheum.forest.layout import LEAF, Indices, Nodes, Trees

_FEW = 32  # With no more rows at a node, a loop over them costs more to end than to run.
_BLOCK = 2**14  # Rows at a time, so that the columns stay in the cache.
_VOTES_IN_A_TASK = 2**17  # About 3 ms.
_FEWEST_TASKS = 6  # Less work than this does not repay starting threads.


@lean_helper
def goes_right(value: float, split: float, n_levels: int) -> int:
    """Return 1 for the right child and 0 for the left."""
    if n_levels:
        return ~signed(split) >> signed(value) & 1
    return signed(value > split)


@inlined
def partition(rows: Indices, values: Floats, split: float, n_levels: int, spare: Indices) -> int:
    """Move the rows that go left to the front, and return their count."""
    if n_levels:  # Two copies of the loop, so that neither asks this for every row.
        return _partition(rows, values, split, n_levels, spare)
    return _partition(rows, values, split, signed(0), spare)


@inlined
def _partition(rows: Indices, values: Floats, split: float, n_levels: int, spare: Indices) -> int:
    short_loops()
    n_left = n_right = 0
    for i in range(len(rows)):
        row = rows[np.uint64(n_left)] = spare[np.uint64(n_right)] = rows[i]
        # Nothing branches on the data, which no processor could predict.
        step = goes_right(values[row], split, n_levels)
        n_left, n_right = n_left + 1 - step, n_right + step
    for i in range(n_right):
        rows[np.uint64(n_left + i)] = spare[i]
    return n_left


def space_to_descend(n: int) -> Indices:
    """Allocate what ``descend`` needs for up to ``n`` rows."""
    return np.empty((4, n + 1), np.uint32)


@lean_helper
def descend(
    tree: Nodes,
    top: int,
    n_levels: Integers,
    by_column: Floats,
    rows: Indices,
    leaves: Indices,
    space: Indices,
) -> None:
    """Take ``rows`` down from the node ``top``, and put their leaves in ``leaves``, by row.

    Rows are divided node by node while they are many. All the rest then take each step together,
    so that none waits for another.
    """
    short_loops()
    moving, spare, stops, places = space[0], space[1], space[2], space[3]
    for i in range(len(rows)):
        moving[i] = rows[i]
    # A stretch of ``moving`` has its end and its node under its first position.
    stops[0], places[0] = len(rows), top
    start = n_moving = 0
    while start < len(rows):
        stop, at = signed(stops[start]), places[start]
        node, here = tree[at], moving[start:stop]
        column = node["column"]
        if column == LEAF or len(here) <= _FEW:
            for i in range(len(here)):
                row = moving[np.uint64(n_moving + i)] = here[i]
                leaves[row] = at
            start, n_moving = stop, n_moving + (0 if column == LEAF else len(here))
            continue
        middle = start + partition(here, by_column[column], node["split"], n_levels[column], spare)
        stops[start], places[start] = middle, node["child"]
        if middle < stop:
            stops[middle], places[middle] = stop, node["child"] + 1
    while n_moving:
        kept = 0
        for i in range(n_moving):
            row = moving[i]
            node = tree[leaves[row]]
            asked = np.uint32(node["column"])
            step = goes_right(by_column[asked, row], node["split"], n_levels[asked])
            child = np.uint32(node["child"] + step)
            leaves[row], moving[np.uint64(kept)] = child, row
            kept += tree[child]["column"] != LEAF
        n_moving = kept


@lean_kernel
def _add_votes(
    nodes: Nodes,
    starts: Integers,
    n_levels: Integers,
    by_column: Floats,
    votes: Floats,
    rows: Indices,
    leaves: Indices,
    space: Indices,
) -> None:
    short_loops()
    for t in range(len(starts) - 1):
        tree = nodes[starts[t] :]
        descend(tree, 0, n_levels, by_column, rows, leaves, space)
        for row in range(len(rows)):
            votes[row, tree[leaves[row]]["child"]] += 1


def count_votes(trees: Trees, x: Floats, first: int, last: int, n_jobs: int | None) -> Floats:
    """Count the votes of the trees from ``first`` up to ``last``: row by class."""
    blocks = [x[start : start + _BLOCK].T.copy() for start in range(0, len(x), _BLOCK)]
    step = _VOTES_IN_A_TASK // min(len(x), _BLOCK)
    groups = [range(start, min(start + step, last)) for start in range(first, last, step)]
    tasks, work = list(product(range(len(blocks)), groups)), partial(_votes, trees, blocks)
    answers: Iterator[Floats] = map(work, tasks)
    if len(tasks) >= _FEWEST_TASKS:
        if n_jobs is None and spare_cores() != -1:
            n_jobs = spare_cores()
        answers = run_tasks(work, tasks, n_jobs=n_jobs)
    votes = np.zeros((len(x), trees.n_classes))
    for (block, _), found in zip(tasks, answers, strict=True):
        votes[block * _BLOCK : (block + 1) * _BLOCK] += found
    return votes


def _votes(trees: Trees, blocks: list[Floats], task: tuple[int, range]) -> Floats:
    by_column, group = blocks[task[0]], task[1]
    n, starts = by_column.shape[1], trees.starts[group.start : group.stop + 1]
    votes, rows = np.zeros((n, trees.n_classes)), np.arange(n, dtype=np.uint32)
    spare = np.empty_like(rows), space_to_descend(n)
    with running_kernels("the forest's predictions"):
        _add_votes(trees.nodes, starts, trees.n_levels, by_column, votes, rows, *spare)
    return votes
