"""Forests as plain arrays, whichever library grew them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Integers
from pyrheum.forest.layout import LEAF, Trees


class PlainForest(NamedTuple):
    """The nodes of trees whose mean is the risk. Splits are as in ``forest.layout.NODE``."""

    starts: Integers  # Where each tree starts, then where the last one ends.
    children: NDArray[np.uint32]  # Node by side, as positions among all the nodes.
    column: NDArray[np.int32]
    split: Floats
    risk: Floats  # Zero except in leaves.
    n_levels: Integers  # By column.


def scikit_learn_trees(estimator: Any) -> PlainForest:
    """Return a forest of scikit-learn's, or its one tree."""
    trees = [each.tree_ for each in getattr(estimator, "estimators_", [estimator])]
    left, right, column, split, value = (
        np.concatenate([getattr(tree, part) for tree in trees])
        for part in ("children_left", "children_right", "feature", "threshold", "value")
    )
    starts = np.cumsum([0, *(tree.node_count for tree in trees)])
    column, n_levels = np.where(left < 0, LEAF, column), np.zeros(trees[0].n_features, np.int64)
    return _plain(starts, [left, right], column, split, value[:, 0, 1], n_levels)


def own_trees(trees: Trees, code: int) -> PlainForest:
    """Return our forest's trees as votes for one class."""
    column, split, child = (trees.nodes[part] for part in ("column", "split", "child"))
    return _plain(trees.starts, [child, child + 1], column, split, child == code, trees.n_levels)


def _plain(
    starts: Integers, sides: list[Any], column: Any, split: Floats, risk: Any, n_levels: Integers
) -> PlainForest:
    roots, is_leaf = starts[:-1].repeat(np.diff(starts)), column == LEAF
    children = np.column_stack([np.where(is_leaf, 0, side + roots) for side in sides])
    nodes = children.astype(np.uint32), column.astype(np.int32), split.copy()
    return PlainForest(starts, *nodes, np.where(is_leaf, risk, 0.0), n_levels)
