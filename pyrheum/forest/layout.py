"""The arrays that the kernels share. Indices are unsigned, which spares a test on every use."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Integers

Indices = NDArray[np.uint32]
Codes = NDArray[Any]  # Of 16 bits where that is enough, to stay in the cache; else of 32.
Nodes = NDArray[Any]

# A split's children are ``child`` (left) and ``child + 1``, counted from the tree's root. Numbers
# up to ``split`` go left; for a factor, ``split`` is a whole number whose bits are the levels that
# go left. A leaf has the column ``LEAF``, and its class in ``child``.
NODE = np.dtype([("split", np.float64), ("column", np.int32), ("child", np.uint32)], align=True)
LEAF = -1
MOST_LEVELS = 53  # The bits of a float; R has the same limit.
TRIED_IN_FULL = 10  # R tries every subset of up to this many levels.


class Trees(NamedTuple):
    """A finished forest."""

    nodes: Nodes  # Tree after tree, each breadth first.
    starts: Integers  # Where each tree starts, then where the last one ends.
    n_levels: Integers  # By column; 0 unless it is split by subsets.
    n_classes: int


def joined_nodes(parts: list[Nodes]) -> Nodes:
    """Concatenate as bytes, which NumPy copies far faster than records."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(NODE)


class Presorted(NamedTuple):
    """The training rows, with each column sorted once for all trees."""

    by_column: Floats  # Column by row.
    y: Indices
    n_levels: Integers
    n_values: Integers  # By column, the count of distinct values.
    values: Floats  # Column by code: those values, ascending.
    codes: Codes  # Column by row: which distinct value, or which level.
    ranks: Codes  # Column by row: the place in R's sort, which also orders equal values.


class Rules(NamedTuple):
    """How trees are grown."""

    mtry: int
    nodesize: int
    max_nodes: int
    max_depth: int
    replace: bool
    importance: bool
    strata: Indices  # The rows, stratum after stratum.
    stratum_starts: Integers
    sampsize: Integers  # By stratum.
    cutoff: Floats
    class_weights: Floats
    all_ones: bool  # Every weight is exactly 1, so that no sum depends on its order.
    countable: bool  # There are two classes, and every weight is 1 but for rounding.


class Scratch(NamedTuple):
    """Working space for one tree."""

    weights: Floats  # By row: its class's weight, once for each time that it was drawn.
    counts: Integers  # By row: times drawn, repeated in the high 32 bits for the second class.
    chosen: Indices  # The rows as they were drawn.
    rows: Indices  # The rows in the bag; each node has a stretch of them.
    # By node: the start and end of that stretch; the depth; and a bit for each of the first 63
    # columns that has two values and was split on above.
    spans: Integers
    totals: Floats  # Node by class: summed weights.
    columns: Indices  # The pool from which a node draws.
    drawn: Indices  # The slots of that pool that it has used.
    node_counts: Integers  # ``counts`` of the current node's rows.
    ordered: Indices  # The current node's rows, rearranged.
    keys: Indices
    places: Indices
    bits: Integers
    bins: Integers  # A histogram by code or place; all zero between uses.
    lefts: Integers  # The running sum of the bins.
    code_at: Indices  # The code at each place of that sum.
    scores: Floats
    sides: Floats  # Class totals to the left and to the right of a split.
    level_floats: Floats | None  # Only if a factor has more levels than are tried in full.


def scratch_for(data: Presorted, rules: Rules) -> Scratch:
    """Allocate the working space."""
    (p, n), n_classes = data.by_column.shape, len(rules.cutoff)
    room = n + 512  # Vector reads run past the end, and factor searches borrow up to 512.
    has_many_levels = data.n_levels.max() > TRIED_IN_FULL
    return Scratch(
        weights=np.zeros(n),
        counts=np.zeros(n, np.int64),
        chosen=np.zeros(rules.sampsize.max(), np.uint32),
        rows=np.zeros(room, np.uint32),
        spans=np.zeros((rules.max_nodes, 4), np.int64),
        totals=np.zeros((rules.max_nodes, n_classes)),
        columns=np.arange(p, dtype=np.uint32),
        drawn=np.zeros(p, np.uint32),
        node_counts=np.zeros(n, np.int64),
        ordered=np.zeros(room, np.uint32),
        keys=np.zeros(room, np.uint32),
        places=np.zeros(room, np.uint32),
        bits=np.zeros(2 * (n // 64 + 1), np.int64),
        bins=np.zeros(room, np.int64),
        lefts=np.zeros(room, np.int64),
        code_at=np.zeros(room, np.uint32),
        scores=np.zeros(room),
        sides=np.zeros((2, n_classes)),
        level_floats=np.zeros(MOST_LEVELS + n_classes) if has_many_levels else None,
    )
