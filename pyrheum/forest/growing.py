"""Growing a forest, a slice of trees at a time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import lean_kernel, running_kernels
from pyrheum.core.errors import FitError
from pyrheum.core.progress import progress_bar
from pyrheum.core.twister import State
from pyrheum.forest.accuracy import Shuffles, add_decreases, mean_decreases, start_shuffles
from pyrheum.forest.bagging import SAMPLES_TRIED, draw_bag
from pyrheum.forest.compiling import short_loops, slice_sizes
from pyrheum.forest.factor_splits import level_sums_for
from pyrheum.forest.layout import (
    LEAF,
    NODE,
    Nodes,
    Presorted,
    Rules,
    Scratch,
    Trees,
    joined_nodes,
    scratch_for,
)
from pyrheum.forest.out_of_bag import (
    UNLABELLED,
    OutOfBag,
    add_votes,
    relabel,
    start_out_of_bag,
)
from pyrheum.forest.tree import grow_tree
from pyrheum.forest.voting import descend

# R draws again, for ever, while a tree's root cannot be split.
_MOST_FAILURES = 10_000
_BUFFER_NODES = 2**18  # 4 MB, reused, as room for the largest possible trees is mostly left empty.
_ROWS_AT_FIRST = 20_000  # Over all the trees of the first slice: some milliseconds.
_ONE_CLASS = -1


@dataclass(frozen=True)
class GrownForest:
    """A forest, and what was learnt while growing it."""

    trees: Trees
    gini: Floats  # By column.
    accuracy: Floats | None  # The decrease and its standard error, by column, by class, then all.
    votes: Floats  # Out of bag, as are the rest.
    labels: Integers
    errors: Floats  # After each tree.

    def reordered(self, order: Integers) -> Self:
        """Make class ``order[i]`` class ``i``."""
        renumbered, nodes, with_overall = order.argsort(), self.trees.nodes.copy(), [*order, -1]
        leaves = nodes["column"] == LEAF
        nodes["child"][leaves] = renumbered[nodes["child"][leaves]]
        return replace(
            self,
            trees=self.trees._replace(nodes=nodes),
            accuracy=None if self.accuracy is None else self.accuracy[..., with_overall],
            votes=self.votes[:, order],
            labels=np.where(self.labels == UNLABELLED, UNLABELLED, renumbered[self.labels]),
        )


@lean_kernel
def _attempt(
    attempts: int,
    data: Presorted,
    rules: Rules,
    work: Scratch,
    level_sums: Floats | None,
    oob: OutOfBag,
    shuffles: Shuffles | None,
    state: State,
    nodes: Nodes,
    sizes: Integers,
    errors: Floats,
    gini: Floats,
) -> int:
    """Try for that many trees, and return how many grew. What is given as None is not compiled."""
    short_loops()
    grown = start = 0
    for _ in range(attempts):
        if not draw_bag(data.y, rules, work, state):
            return _ONE_CLASS
        size = grow_tree(nodes[start:], gini, data, rules, work, level_sums, state)
        if size == 1:
            continue
        tree, m = nodes[start : start + size], 0
        for row in range(len(data.y)):
            oob.rows[np.uint64(m)] = row
            m += work.counts[row] == 0
        rows = oob.rows[:m]
        descend(tree, 0, data.n_levels, data.by_column, rows, oob.leaves, oob.space)
        add_votes(tree, rows, rules.cutoff, oob)
        sizes[grown], errors[grown] = size, relabel(data.y, rules.cutoff, oob, state)
        if shuffles is not None:
            add_decreases(tree, rows, oob.leaves, data, shuffles, oob.space, state)
        grown, start = grown + 1, start + size
    return grown


def grow(
    data: Presorted, rules: Rules, ntree: int, state: State, *, shown: bool = True
) -> GrownForest:
    """Grow ``ntree`` trees from one stream of random numbers, advancing ``state``."""
    (p, n), n_classes = data.by_column.shape, len(rules.cutoff)
    sizes, errors, gini = np.zeros(ntree, np.int64), np.zeros(ntree), np.zeros(p)
    oob = start_out_of_bag(n, n_classes)
    shuffles = start_shuffles(data, rules) if rules.importance else None
    spaces = scratch_for(data, rules), level_sums_for(data, n_classes), oob, shuffles
    room = max(1, _BUFFER_NODES // rules.max_nodes)
    buffer, pieces = np.empty(room * rules.max_nodes, NODE), []
    done, failures, slice_size = 0, 0, slice_sizes(max(1, _ROWS_AT_FIRST // n))
    with (
        running_kernels("the random forest"),
        progress_bar("Growing the forest", ntree, unit="tree", shown=shown) as bar,
    ):
        while done < ntree:
            attempts = min(next(slice_size), room, ntree - done)
            outputs = buffer, sizes[done:], errors[done:], gini
            grown = _attempt(attempts, data, rules, *spaces, state, *outputs)
            failures = 0 if grown else failures + attempts
            _refuse_failure(grown, failures, rules)
            pieces.append(joined_nodes([buffer[: sizes[done : done + grown].sum()]]))
            done += grown
            bar.update(grown)

    trees = Trees(joined_nodes(pieces), np.append(0, sizes.cumsum()), data.n_levels, n_classes)
    accuracy = None if shuffles is None else mean_decreases(shuffles, ntree)
    return GrownForest(trees, gini / ntree, accuracy, oob.votes, oob.labels, errors)


def _refuse_failure(grown: int, failures: int, rules: Rules) -> None:
    if grown == _ONE_CLASS:
        raise FitError(
            f"{SAMPLES_TRIED} samples in a row, each of {rules.sampsize.sum():,} rows, held only "
            "one class. Raise sampsize, or give it one size for each class."
        )
    if failures >= _MOST_FAILURES:
        raise FitError(
            f"No split was found in {_MOST_FAILURES:,} attempts at a tree, because the "
            "predictors hardly vary. Drop the constant ones, or raise mtry or sampsize."
        )
