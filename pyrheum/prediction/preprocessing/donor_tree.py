"""Training rows in a k-d tree that allows for gaps (Friedman et al., ACM TOMS 1977;3:209)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Integers

LEAF_SIZE = 64  # A bit for each in one word.
_SAMPLED = 128  # Rows enough to tell which column is the widest.

# A node holds the donors from ``start`` to ``stop``. A leaf has ``left`` 0 and its number in
# ``right``. A new row is at home on the right if its ``column`` is ``value`` or more.
_NODE = np.dtype(
    [(part, np.int64) for part in ("start", "stop", "left", "right", "column")] + [("value", float)]
)


class DonorTree(NamedTuple):
    """The distinct rows, in an order that owes nothing to the table's."""

    donors: Floats
    counts: Integers  # Of each one's copies.
    nodes: NDArray[np.void]
    boxes: NDArray[np.float32]  # Node by column: lowest, highest. NaN if any donor has a gap.
    leaves: NDArray[np.float32]  # Leaf by column by donor, padded with NaN.


def distinct_rows(values: Floats) -> tuple[Floats, Integers, Integers]:
    """Return the distinct rows, which of them each row is, and their counts. Gaps are equal."""
    values = np.ascontiguousarray(np.where(np.isnan(values), np.nan, values))
    as_bytes = values.view(np.dtype((np.void, values.strides[0]))).ravel()
    _, first, which, counts = np.unique(as_bytes, True, True, True)
    return values[first], which, counts


def donor_tree(values: Floats, weights: Floats) -> DonorTree:
    """Halve the rows on their widest column, again and again."""
    donors, _, counts = distinct_rows(values)
    by_column, order = donors.T.copy(), np.arange(len(donors))
    spans, found, n_leaves = [(0, len(donors))], [], 0
    for start, stop in spans:
        rows = order[start:stop]
        if len(rows) <= LEAF_SIZE:
            found.append((start, stop, 0, n_leaves, 0, 0.0))
            n_leaves += 1
            continue
        sample = donors[rows[:: -(-len(rows) // _SAMPLED)]]
        known = ~np.isnan(sample)
        centre = np.where(known, sample, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        column = ((np.where(known, sample - centre, 0) ** 2).sum(axis=0) * weights).argmax()
        rows[:] = rows[by_column[column, rows].argsort()]
        # A gap is at no distance from anything, so rows with one are best kept apart.
        cut = int(by_column[column, rows].searchsorted(np.inf))
        if not 0 < cut <= len(rows) - LEAF_SIZE // 2:
            cut = -(-len(rows) // (2 * LEAF_SIZE)) * LEAF_SIZE
        found.append(
            (start, stop, len(spans), len(spans) + 1, column, by_column[column, rows[cut]])
        )
        spans += [(start, start + cut), (start + cut, stop)]

    donors, nodes = donors[order], np.array(found, _NODE)
    leaves = np.full((n_leaves, donors.shape[1], LEAF_SIZE), np.nan, np.float32)
    boxes = np.empty((len(nodes), donors.shape[1], 2), np.float32)
    for box, (start, stop, left, right, *_) in zip(boxes[::-1], found[::-1], strict=True):
        if left:
            lows, highs = boxes[left : right + 1].T
        else:
            lows = highs = leaves[right, :, : stop - start] = donors[start:stop].T
        box[:, 0], box[:, 1] = lows.min(axis=1), highs.max(axis=1)
    return DonorTree(donors, counts[order], nodes, boxes, leaves)


def homes(tree: DonorTree, rows: Floats) -> Integers:
    """Return the node of a leaf near each row."""
    at, each = np.zeros(len(rows), np.int64), np.arange(len(rows))
    left, column, value = (tree.nodes[part] for part in ("left", "column", "value"))
    while left[at].any():
        at = np.where(left[at], left[at] + (rows[each, column[at]] >= value[at]), at)
    return at
