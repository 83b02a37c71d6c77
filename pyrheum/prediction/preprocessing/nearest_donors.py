"""The mean of each gap's nearest donors, found exactly without measuring most distances.

A distance is the weighted mean square difference over the columns that both rows have. Rows that
are near each other search the tree together. They skip the nodes that are out of their reach, and
screen the rest in single precision, with room for its rounding.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import compiled_once, lean_helper, lean_kernel, running_kernels
from pyrheum.core.parallel import run_tasks, spare_cores
from pyrheum.forest.compiling import lowest_bit, no_overlap, short_loops, signed
from pyrheum.prediction.preprocessing.donor_tree import LEAF_SIZE, DonorTree, distinct_rows, homes

Singles = NDArray[np.float32]

_NEIGHBOURS = 5  # As in VIM and scikit-learn.
_TIE = 1e-9  # Standardised distances that differ only by rounding.
_UNRELATED = 1e6  # The distance of rows that have no column in common.
_GROUP = 64  # Rows that search together, with a bit for each in one word.
_CELLS_IN_A_TASK = 2**30  # Rows times donors times columns: up to about 30 ms.
_FEWEST_TASKS = 6  # Less work than this does not repay starting threads.


class _Search(NamedTuple):
    """A group of rows, and what is known so far of their neighbours."""

    rows: Floats
    singles: Singles  # Column by row.
    homes: Integers
    gaps: Integers  # By row: first, the columns that it lacks and some donor has.
    n_gaps: Integers
    wanted: Integers  # By column: how many neighbours, which is fewer if donors are.
    nearest: Floats  # Row by gap by neighbour: the least distances, ascending.
    rounding: Floats  # By row: the most that single precision can add to a difference.
    reach: Singles  # By row: no donor that the screen puts further off can matter.
    n_met: Integers
    met: NDArray[np.uint32]  # By row: the donors that were within reach when they were met.
    distances: Floats  # Likewise.
    sums: Singles


def nearest_means(tree: DonorTree, weights: Floats, values: Floats) -> Floats:
    """Return the rows with their gaps filled, where they know anything and a donor has a value."""
    rows, which, _ = distinct_rows(values)
    gaps, at = np.isnan(rows), homes(tree, rows)
    wanted = np.minimum(tree.counts @ ~np.isnan(tree.donors), _NEIGHBOURS)
    needy = np.flatnonzero((gaps & (wanted > 0)).any(axis=1) & ~gaps.all(axis=1))
    needy = needy[tree.nodes["start"][at[needy]].argsort(kind="stable")]
    step = _GROUP * max(_CELLS_IN_A_TASK // (_GROUP * tree.donors.size), 1)
    parts = [needy[start : start + step] for start in range(0, len(needy), step)]
    work = partial(_filled, tree, weights, wanted, np.nanmax(np.abs(tree.leaves), initial=0))
    tasks = [(rows[part], at[part]) for part in parts]
    answers: Iterator[Floats] = map(work, tasks)
    if len(tasks) >= _FEWEST_TASKS:
        answers = run_tasks(work, tasks, n_jobs=spare_cores(), progress="Filling gaps", unit="step")
    for part, answer in zip(parts, answers, strict=True):
        rows[part] = answer
    return rows[which]


def _filled(
    tree: DonorTree,
    weights: Floats,
    wanted: Integers,
    largest: float,
    task: tuple[Floats, Integers],
) -> Floats:
    (rows, at), filled = task, task[0].copy()
    lacking = np.isnan(rows) & (wanted > 0)
    gaps, n_gaps = np.argsort(~lacking, axis=1, kind="stable"), lacking.sum(axis=1)
    rounding = (np.nanmax(np.abs(rows), axis=1) + largest) * 2.0**-22
    met, distances = (np.empty((_GROUP, len(tree.donors)), kind) for kind in (np.uint32, float))
    stack = np.empty((len(tree.nodes), 2), np.int64)
    with running_kernels("the search for neighbours"), np.errstate(over="ignore"):
        for part in (slice(start, start + _GROUP) for start in range(0, len(rows), _GROUP)):
            n, singles = len(rows[part]), np.zeros((rows.shape[1], _GROUP), np.float32)
            singles[:, :n] = rows[part].T
            search = _Search(
                rows=rows[part],
                singles=singles,
                homes=at[part],
                gaps=gaps[part],
                n_gaps=n_gaps[part],
                wanted=wanted,
                nearest=np.full((n, n_gaps[part].max(), _NEIGHBOURS), np.inf),
                rounding=rounding[part],
                reach=np.full(_GROUP, np.inf, np.float32),
                n_met=np.zeros(n, np.int64),
                met=met,
                distances=distances,
                sums=np.empty(max(_GROUP, LEAF_SIZE), np.float32),
            )
            _fill_group(tree, weights, search, stack, filled[part])
    return filled


@lean_helper
def _lowest_bits(n: int) -> int:
    return ~(-2 << n - 1)


@lean_helper
def _bits_up_to_zero(sums: Singles) -> int:
    bits = 0
    for i in range(64):
        bits |= signed(not sums[i] > 0) << i
    return bits


@lean_helper
def _reaching(
    box: Singles, weights: Floats, singles: Singles, reach: Singles, sums: Singles
) -> int:
    """Return a bit for each row that may have a neighbour in a box."""
    compiled_once()
    no_overlap()
    zero = np.float32(0)
    for i in range(_GROUP):
        sums[i] = zero
    for j in range(len(weights)):
        low, high, weight = box[j, 0], box[j, 1], np.float32(weights[j])
        for i in range(_GROUP):
            value = singles[j, i]
            apart = low - value if value < low else value - high if value > high else zero
            sums[i] += weight * (apart * apart - reach[i]) if value == value else zero
    return _bits_up_to_zero(sums)


@partial(lean_helper, fastmath={"contract"})
def _screened(leaf: Singles, weights: Floats, row: Floats, reach: float, sums: Singles) -> int:
    """Return a bit for each of a leaf's donors that may be within reach."""
    compiled_once()
    no_overlap()
    zero = np.float32(0)
    for i in range(LEAF_SIZE):
        sums[i] = zero
    for j in range(len(weights)):
        value, weight = np.float32(row[j]), np.float32(weights[j])
        for i in range(LEAF_SIZE):
            apart = leaf[j, i] - value
            excess = apart * apart - reach
            sums[i] = sums[i] + weight * excess if excess == excess else sums[i]
    return _bits_up_to_zero(sums)


@partial(lean_helper, fastmath={"reassoc"})
def _distance(row: Floats, donor: Floats, weights: Floats) -> float:
    short_loops()
    squares = shared = 0.0
    for j in range(len(weights)):
        apart, weight = row[j] - donor[j], weights[j]
        squares += weight * apart * apart if apart == apart else 0.0
        shared += weight if apart == apart else 0.0
    return squares / shared if shared else _UNRELATED


@lean_helper
def _meet(i: int, donor: int, tree: DonorTree, weights: Floats, search: _Search) -> None:
    """Measure a donor's distance from a row, and narrow the row's reach."""
    short_loops()
    distance = _distance(search.rows[i], tree.donors[donor], weights)
    search.met[i, search.n_met[i]], search.distances[i, search.n_met[i]] = donor, distance
    search.n_met[i] += 1
    furthest = 0.0
    for gap in range(search.n_gaps[i]):
        column = search.gaps[i, gap]
        nearest, last = search.nearest[i, gap], search.wanted[column] - 1
        copies = 0 if np.isnan(tree.donors[donor, column]) else tree.counts[donor]
        while copies and distance < nearest[last]:
            place, copies = last, copies - 1
            while place and nearest[place - 1] > distance:
                nearest[place], place = nearest[place - 1], place - 1
            nearest[place] = distance
        furthest = max(furthest, nearest[last])
    root = np.sqrt(furthest + _TIE) + search.rounding[i]
    search.reach[i] = root * root * (1 + (len(weights) + 8) * 2.0**-22)


@lean_kernel
def _fill_group(
    tree: DonorTree, weights: Floats, search: _Search, stack: Integers, filled: Floats
) -> None:
    """Search, then average. Donors that tie for the last place share it."""
    short_loops()
    n, nodes = len(filled), tree.nodes
    middle = nodes[search.homes[n // 2]]["start"]
    stack[0, 0], stack[0, 1], waiting, started = 0, _lowest_bits(n), 1, 0
    while waiting:
        is_home = started < n  # Each row begins in its own leaf, which leaves it a short reach.
        if is_home:
            at, rows, started = search.homes[started], 1 << started, started + 1
        else:
            at, rows, waiting = stack[waiting - 1, 0], stack[waiting - 1, 1], waiting - 1
            rows &= _reaching(tree.boxes[at], weights, search.singles, search.reach, search.sums)
        node = nodes[at]
        if rows and node["left"]:
            nearer = signed(middle >= nodes[node["right"]]["start"])
            stack[waiting, 0], stack[waiting + 1, 0] = node["right"] - nearer, node["left"] + nearer
            stack[waiting, 1] = stack[waiting + 1, 1] = rows
            rows, waiting = 0, waiting + 2
        while rows:
            i, rows = lowest_bit(rows), rows & (rows - 1)
            if is_home or search.homes[i] != at:
                leaf = tree.leaves[node["right"]]
                near = _screened(leaf, weights, search.rows[i], search.reach[i], search.sums)
                near &= _lowest_bits(node["stop"] - node["start"])
                while near:
                    _meet(i, node["start"] + lowest_bit(near), tree, weights, search)
                    near &= near - 1

    for i in range(n):
        for gap in range(search.n_gaps[i]):
            column = search.gaps[i, gap]
            wanted = search.wanted[column]
            last = search.nearest[i, gap, wanted - 1]
            n_inside = inside = n_tied = tied = 0.0
            for turn in range(search.n_met[i]):
                distance, donor = search.distances[i, turn], search.met[i, turn]
                value, count = tree.donors[donor, column], tree.counts[donor]
                if distance <= last + _TIE and not np.isnan(value):
                    if distance < last - _TIE:
                        n_inside, inside = n_inside + count, inside + count * value
                    else:
                        n_tied, tied = n_tied + count, tied + count * value
            filled[i, column] = (inside + (wanted - n_inside) * tied / n_tied) / wanted
