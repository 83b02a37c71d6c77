"""A forest's risks for many mixes of two rows, which go down each tree together as bits."""

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import lean_kernel, running_kernels
from pyrheum.forest.compiling import inlined, short_loops, slices
from pyrheum.forest.layout import LEAF
from pyrheum.forest.voting import goes_right
from pyrheum.prediction.models.plain_trees import PlainForest

_BITS = 64
_BATCH = 512  # Walks at a time, so that their sums stay in the cache.
# Some of a walk's mixes, at a node.
_STEP = np.dtype([("mixes", np.int64), ("walk", np.uint32), ("node", np.uint32)], align=True)


def mixed_risks(
    forest: PlainForest, rows: Floats, background: Floats, taken: NDArray[np.bool_]
) -> Floats:
    """Return the risks: row by background row by mix.

    ``taken`` (background row by mix by input) says which inputs come from the row.
    """
    (n, n_mixes, width), ntree = taken.shape, len(forest.starts) - 1
    n_words = -(-n_mixes // _BITS)
    padded = np.zeros((n, width, n_words * _BITS), bool)
    padded[..., :n_mixes] = taken.transpose(0, 2, 1)
    words = np.packbits(padded, axis=2, bitorder="little").view("<i8")
    words, z = words.transpose(0, 2, 1).reshape(-1, width).copy(), background.repeat(n_words, 0)
    # A walk takes a row and one word of a background row's mixes.
    walks = np.indices((len(rows), len(z)), np.uint32).reshape(2, -1).T.copy()
    sums, steps = np.zeros((len(walks), _BITS)), np.empty((3, _BATCH * _BITS + 2), _STEP)
    with running_kernels("the forest's SHAP values"):
        for start in range(0, len(walks), _BATCH):
            some = walks[start : start + _BATCH], sums[start:]
            for part in slices(ntree, first=512):
                _add_risks(forest, forest.starts[part], rows, z, words, *some, steps)
    risks = sums.reshape(len(rows), n, -1)[..., :n_mixes] / ntree
    return np.minimum(risks, 1.0)  # A sum of fractions may round above it.


@lean_kernel
def _add_risks(
    forest: PlainForest,
    roots: Integers,
    x: Floats,
    z: Floats,
    taken: Integers,
    walks: NDArray[np.uint32],
    sums: Floats,
    steps: NDArray[np.void],
) -> None:
    """Take all walks a level down at a time. Nothing branches on the data."""
    short_loops()
    now, later, ended = steps[0], steps[1], steps[2]
    for t in range(len(roots)):
        for i in range(len(walks)):
            now[i]["mixes"], now[i]["walk"], now[i]["node"] = -1, i, roots[t]
        n_now, n_ended = len(walks), 0
        while n_now:
            n_moving = 0
            for i in range(n_now):
                mixes, walk, node = now[i]["mixes"], now[i]["walk"], now[i]["node"]
                _put(ended, n_ended, mixes, walk, node)
                _put(later, n_moving, mixes, walk, node)
                n_ended += forest.risk[node] != 0
                n_moving += forest.column[node] != LEAF
            n_now = 0
            for i in range(n_moving):
                mixes, walk, node = later[i]["mixes"], later[i]["walk"], later[i]["node"]
                column, split = np.uint32(forest.column[node]), forest.split[node]
                row, other, n_levels = walks[walk, 0], walks[walk, 1], forest.n_levels[column]
                right = taken[other, column] & -goes_right(x[row, column], split, n_levels)
                right |= ~taken[other, column] & -goes_right(z[other, column], split, n_levels)
                _put(now, n_now, mixes & ~right, walk, forest.children[node, 0])
                n_now += mixes & ~right != 0
                _put(now, n_now, mixes & right, walk, forest.children[node, 1])
                n_now += mixes & right != 0
        for i in range(n_ended):
            mixes, risk, own = (
                ended[i]["mixes"],
                forest.risk[ended[i]["node"]],
                sums[ended[i]["walk"]],
            )
            for bit in range(_BITS):
                own[bit] += risk if mixes >> bit & 1 else 0.0


@inlined
def _put(steps: NDArray[np.void], at: int, mixes: int, walk: int, node: int) -> None:
    step = steps[np.uint64(at)]
    step["mixes"], step["walk"], step["node"] = mixes, walk, node
