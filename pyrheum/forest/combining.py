"""A forest grown in blocks of trees, each from its own seed, and joined as by R's ``combine``."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from pyrheum.core.parallel import run_tasks, spare_cores
from pyrheum.core.random import RRandom
from pyrheum.forest.growing import GrownForest, grow
from pyrheum.forest.layout import Presorted, Rules, joined_nodes
from pyrheum.forest.out_of_bag import UNLABELLED

_FEWEST_ROWS_GROWN = 500_000  # Rows times trees: about 50 ms, below which threads gain nothing.


def grow_in_blocks(
    data: Presorted, rules: Rules, ntree: int, size: int, random: RRandom, n_jobs: int | None
) -> GrownForest:
    """Grow ``size`` trees from each of the seeds that ``random`` draws; the last may be fewer."""
    sizes = [min(size, ntree - start) for start in range(0, ntree, size)]
    seeds = random.sample(2**31 - 1, len(sizes), replace=True).tolist()
    if n_jobs is None:
        n_jobs = spare_cores() if len(data.y) * ntree >= _FEWEST_ROWS_GROWN else 1
    work, tasks = partial(_block, data, rules), list(zip(seeds, sizes, strict=True))
    blocks = run_tasks(work, tasks, n_jobs=n_jobs, progress="Growing the forest", unit="block")
    return _combined(blocks, data, rules, ntree)


def _block(data: Presorted, rules: Rules, task: tuple[int, int]) -> GrownForest:
    seed, ntree = task
    return grow(data, rules, ntree, RRandom(seed).state, shown=False)


def _combined(
    blocks: Iterable[GrownForest], data: Presorted, rules: Rules, ntree: int
) -> GrownForest:
    """Add up the votes, and average importances and their variances by the number of trees."""
    p, n_classes = len(data.n_levels), len(rules.cutoff)
    votes, errors = np.zeros((n_classes, len(data.y))), np.full(ntree, np.nan)
    gini, moments, parts, done = np.zeros(p), np.zeros((2, p, n_classes + 1)), [], 0
    for block in blocks:
        size = len(block.errors)
        parts.append(block.trees)
        gini += block.gini * size / ntree
        if block.accuracy is not None:
            moments += np.array([block.accuracy[0], block.accuracy[1] ** 2]) * size / ntree
        votes += block.votes.T
        labelled = votes.any(axis=0)
        labels = np.where(labelled, (votes / rules.cutoff[:, None]).argmax(axis=0), UNLABELLED)
        done += size
        if labelled.any():
            errors[done - 1] = np.mean((labels != data.y)[labelled])
    sizes = np.concatenate([np.diff(part.starts) for part in parts])
    trees = parts[0]._replace(
        nodes=joined_nodes([part.nodes for part in parts]), starts=np.append(0, sizes.cumsum())
    )
    accuracy = np.array([moments[0], np.sqrt(moments[1])]) if rules.importance else None
    return GrownForest(trees, gini, accuracy, votes.T.copy(), labels, errors)
