"""What each tree says of the rows that it did not see: votes and errors."""

from typing import NamedTuple

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import lean_helper
from pyrheum.core.twister import State
from pyrheum.forest.compiling import short_loops
from pyrheum.forest.layout import Indices, Nodes
from pyrheum.forest.ties import argmax_as_r, skip
from pyrheum.forest.voting import space_to_descend

UNLABELLED = -1
_TIED = -1


class OutOfBag(NamedTuple):
    """The running out-of-bag results, then the space in which they are worked out."""

    votes: Floats  # Row by class.
    labels: Integers  # By row; ``UNLABELLED`` until it has a vote.
    draws: Integers  # By row: the draws that labelling it spends, or ``_TIED`` if they decide.
    rows: Indices  # The current tree's.
    leaves: Indices  # By row.
    space: Indices
    shares: Floats


def start_out_of_bag(n: int, n_classes: int) -> OutOfBag:
    """Return the results of no trees."""
    return OutOfBag(
        votes=np.zeros((n, n_classes)),
        labels=np.full(n, UNLABELLED, np.int64),
        draws=np.zeros(n, np.int64),
        rows=np.zeros(n + 1, np.uint32),
        leaves=np.zeros(n, np.uint32),
        space=space_to_descend(n),
        shares=np.zeros(n_classes),
    )


@lean_helper
def _fill_shares(votes: Floats, cutoff: Floats, shares: Floats) -> None:
    short_loops()
    total = 0.0
    for k in range(len(votes)):
        total += votes[k]
    for k in range(len(votes)):
        shares[k] = votes[k] / total / cutoff[k]


@lean_helper
def add_votes(tree: Nodes, rows: Indices, cutoff: Floats, oob: OutOfBag) -> None:
    """Add the votes of the rows' leaves, and note what labelling each row now takes."""
    short_loops()
    for i in range(len(rows)):
        row = rows[i]
        oob.votes[row, tree[oob.leaves[row]]["child"]] += 1
        _fill_shares(oob.votes[row], cutoff, oob.shares)
        best, label, draws, tied = 0.0, 0, 0, False
        for k in range(len(cutoff)):
            share = oob.shares[k]
            draws += share >= best
            tied = (share == best) | (tied & (share < best))
            label = k if share > best else label
            best = max(best, share)
        oob.labels[row], oob.draws[row] = label, _TIED if tied else draws


@lean_helper
def relabel(y: Indices, cutoff: Floats, oob: OutOfBag, state: State) -> float:
    """Label every row that has a vote, as R does after each tree, and return the error rate."""
    short_loops()
    ignored = labelled = right = 0
    for row in range(len(y)):
        if oob.draws[row] == _TIED:
            skip(state, ignored)
            ignored = 0
            _fill_shares(oob.votes[row], cutoff, oob.shares)
            oob.labels[row], _ = argmax_as_r(oob.shares, 0.0, 0.0, False, state)
        else:
            ignored += oob.draws[row]
        labelled += oob.labels[row] != UNLABELLED
        right += oob.labels[row] == y[row]
    skip(state, ignored)
    return (labelled - right) / labelled
