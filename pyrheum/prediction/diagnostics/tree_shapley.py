"""A forest's exact interventional SHAP values, leaf by leaf.

Take a row, a background row and a leaf. Some mix of the two rows reaches the leaf unless a player
turns both away. If ``t`` players turn the row away and ``s`` the background row, the mix must have
all of the ``s`` and none of the ``t``, so the leaf's share for each follows from ``s`` and ``t``
(Lundberg et al., Nat Mach Intell 2020;2:56). Background rows are bits, and are counted together.
"""

from itertools import product

import numpy as np
from scipy.special import beta

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import count_bits, lean_helper, lean_kernel, running_kernels
from pyrheum.forest.compiling import short_loops, signed, slices
from pyrheum.forest.layout import LEAF
from pyrheum.forest.voting import goes_right
from pyrheum.prediction.models.plain_trees import PlainForest

_BITS = 63  # Background rows in a signed word.
_BLOCK = 256  # Rows at a time, so that their values stay in the cache.


def tree_values(forest: PlainForest, players: Integers, background: Floats, rows: Floats) -> Floats:
    """Return the values, row by player. ``players`` has the player of each input, from 0."""
    ntree, width = len(forest.starts) - 1, players.max() + 1
    parents, depth = _parents(forest)
    sizes = np.arange(min(depth, width) + 1)
    weights = np.zeros((len(sizes), len(sizes)))
    weights[1:] = beta(sizes[1:, None], sizes + 1)  # (s - 1)! t! / (s + t)!
    values, places = np.zeros((len(rows), width)), np.full(width, -1)
    words = np.zeros((3, len(sizes)), np.int64)
    with running_kernels("the forest's SHAP values"):
        for start, first in product(range(0, len(rows), _BLOCK), range(0, len(background), _BITS)):
            x, z = rows[start : start + _BLOCK].T.copy(), background[first : first + _BITS].T.copy()
            spare = places, words, np.empty((len(sizes) + 2, x.shape[1]), np.int64)
            for part in slices(ntree):
                nodes = forest.starts[part.start], forest.starts[part.stop]
                _add_leaves(*nodes, forest, parents, players, x, z, weights, values[start:], *spare)
    return values / (ntree * len(background))


def _parents(forest: PlainForest) -> tuple[Integers, int]:
    """Return each node's parent, or -1, and the most splits above a leaf."""
    parents, level, depth = np.full(len(forest.column), -1), forest.starts[:-1], 0
    while len(level := level[forest.column[level] != LEAF]):
        parents[forest.children[level]] = level[:, None]
        level, depth = forest.children[level].ravel(), depth + 1
    return parents, depth


@lean_helper
def _turned_away(values: Floats, split: float, n_levels: int, side: int, out: Integers) -> None:
    """Set all the bits of ``out`` for each row that does not go to a side."""
    if n_levels:
        for i in range(len(values)):
            out[i] |= -(goes_right(values[i], split, n_levels) ^ side)
    else:
        for i in range(len(values)):
            out[i] |= -(signed(values[i] > split) ^ side)


@lean_kernel
def _add_leaves(
    start: int,
    stop: int,
    forest: PlainForest,
    parents: Integers,
    players: Integers,
    x: Floats,
    z: Floats,
    weights: Floats,
    values: Floats,
    places: Integers,
    words: Integers,
    by_row: Integers,
) -> None:
    """Add the shares of some nodes. ``x`` and ``z`` are input by row, and ``places`` is all -1."""
    short_loops()
    # By place on the leaf's path: the player, and the background rows that it turns away.
    on_path, z_fails, x_fails = words[0], words[1], by_row[2:]
    with_s, partners, ts = words[2], by_row[0], by_row[1]
    everyone = (1 << z.shape[1]) - 1
    for leaf in range(start, stop):
        if forest.risk[leaf] == 0:
            continue
        node, length = leaf, 0
        while parents[node] >= 0:
            side, node = signed(forest.children[parents[node], 1] == node), parents[node]
            column, split = forest.column[node], forest.split[node]
            player, n_levels = players[column], forest.n_levels[column]
            if places[player] < 0:
                places[player], on_path[length], z_fails[length] = length, player, 0
                for row in range(len(ts)):
                    x_fails[length, row] = 0
                length += 1
            _turned_away(x[column], split, n_levels, side, x_fails[places[player]])
            failing = 0
            for i in range(z.shape[1]):
                failing |= (goes_right(z[column, i], split, n_levels) ^ side) << i
            z_fails[places[player]] |= failing

        with_s[0] = everyone
        for row in range(len(ts)):
            partners[row], ts[row] = everyone, 0
        for at in range(length):
            places[on_path[at]], with_s[at + 1], failing = -1, 0, z_fails[at]
            for s in range(at, -1, -1):
                with_s[s + 1] |= with_s[s] & failing
                with_s[s] &= ~failing
            for row in range(len(ts)):
                partners[row] &= ~(x_fails[at, row] & failing)
                ts[row] -= x_fails[at, row]

        for row in range(len(ts)):
            left, t, s = partners[row], ts[row], 0
            while left:
                group = left & with_s[s]
                if group:
                    gain = forest.risk[leaf] * weights[s, t]
                    loss = forest.risk[leaf] * weights[t, s] * count_bits(group)
                    for at in range(length):
                        gained = gain * count_bits(group & z_fails[at])
                        values[row, on_path[at]] += gained + loss * x_fails[at, row]
                left, s = left ^ group, s + 1
