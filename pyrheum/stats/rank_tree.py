"""The kernel of Harrell's C, apart so that only a C statistic imports numba."""

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import kernel, running_kernels


@running_kernels("the C statistic")
@kernel
def compared(
    rank: Integers, weights: Floats, others: Integers, rows: Integers, met: Integers
) -> Floats:
    """Weigh, for each row, the first ``met`` others: those above it less those below, and all."""
    size = len(rank)
    tree, level = np.zeros(size + 1), np.zeros(size)  # Fenwick's tree of running sums by rank.
    sums, added, total = np.zeros((2, len(rows))), 0, 0.0
    for i in range(len(rows)):
        while added < met[i]:
            node, weight = rank[others[added]] + 1, weights[others[added]]
            level[node - 1] += weight
            total += weight
            added += 1
            while node <= size:
                tree[node] += weight
                node += node & -node
        node, below = rank[rows[i]], 0.0
        while node > 0:
            below += tree[node]
            node -= node & -node
        sums[0, i], sums[1, i] = total - level[rank[rows[i]]] - 2 * below, total
    return sums
