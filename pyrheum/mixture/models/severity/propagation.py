"""The kernel that integrates every patient's severities out, up the tree and back (Pearl 1988).

Given the slopes, a patient enters a domain's integral through one number: the total of the slopes
of their answers. Patients go in blocks, with a column for each patient in each class, so that each
edge of the tree is one small matrix product. A lane is a patient, and arrays are read flat.
"""

from functools import partial
from math import prod
from typing import NamedTuple

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import compiled_once, lean_helper
from pyrheum.mixture.models.elementary import exponentiate
from pyrheum.mixture.models.lanes import WIDTH, aligned, load, maximum, padded, spread, store
from pyrheum.mixture.models.severity.matrix_products import (
    COLUMNS_AT_ONCE,
    add_row_products,
    multiply,
)
from pyrheum.mixture.models.severity.quadrature import Grids, severity_kernel

_COLUMNS = 240  # So many keep a block's arrays in the second cache.
_fused = partial(lean_helper, fastmath={"contract"})


class Answered(NamedTuple):
    """What the kernel needs of the patients. Arrays end in an axis of patients."""

    weights: Floats
    log_priors: Floats  # By class: its log share, and the intercepts of the patient's answers.
    totals: Floats  # By domain.
    gap_starts: Integers  # Where each patient's missing items begin in ``gaps``.
    gaps: Integers


class Model(NamedTuple):
    parents: Integers
    grids: Grids
    transitions: Floats
    domains: Integers  # Of each item.
    severities: Floats  # Domains by classes by grid.
    normalisers: Floats  # Items by classes by grid.


class Beliefs(NamedTuple):
    """Posterior expectations. All but the log-likelihoods are multiplied by the weights."""

    log_liks: Floats
    memberships: Floats  # Classes by patients.
    severities: Floats  # Domains by patients.
    patients: Floats  # Domains by classes by grid, as is the patients' total of slopes.
    totals: Floats
    absent: Floats  # Items by classes by grid: the patients who lack the item.
    transitions: Floats  # The gradient.


class _Leaves(NamedTuple):
    severities: Floats
    whole: Floats  # By domain, then class and place: the total of its items' normalisers.
    normalisers: Floats
    domains: Integers
    gap_starts: Integers
    gaps: Integers


def propagate(model: Model, data: Answered) -> Beliefs:
    """Return the patients' log-likelihoods, and the expectations that make up the gradient."""
    (n_domains, k, places), n = model.severities.shape, len(data.weights)
    width = min(
        max(_COLUMNS // k // COLUMNS_AT_ONCE, 1) * COLUMNS_AT_ONCE, padded(n, COLUMNS_AT_ONCE)
    )
    given, found = (
        _zeros(k + n_domains + 1, padded(n, width)),
        _zeros(k + n_domains + 2, padded(n, width)),
    )
    given[:k, :n], given[k:-1, :n], given[-1, :n] = data.log_priors, data.totals, data.weights
    in_domain = np.arange(n_domains)[:, None] == model.domains
    whole = in_domain @ model.normalisers.reshape(len(model.domains), -1)
    sizes, columns = model.grids.sizes, k * width
    rows = np.concatenate([[0], sizes.cumsum()]) * columns
    sums, absent = _zeros(2, n_domains, k, places, WIDTH), np.zeros(model.normalisers.shape)
    gradient = np.zeros(len(model.transitions))
    up, down = _zeros(2, rows[-1])
    messages, tops = aligned(len(model.parents) * places * columns), aligned(n_domains * columns)
    leaves = _Leaves(
        model.severities, whole, model.normalisers, model.domains, data.gap_starts, data.gaps
    )
    tree = model.parents, sizes, model.grids.starts, rows, model.transitions
    _propagate(
        tree, leaves, given, width, (up, down, messages, tops), found, sums, absent, gradient
    )
    found = found[:, :n]
    patients, totals = sums @ np.ones(WIDTH)
    log_liks = found[-2] + np.log(found[-1])
    return Beliefs(log_liks, found[:k], found[k:-2], patients, totals, absent, gradient)


def _zeros(*shape: int) -> Floats:
    return aligned(prod(shape)).reshape(shape)


# ``given`` has rows of log priors, totals and weights. ``found`` has rows of memberships and
# severities, then the largest log term of each likelihood, and the sum of the terms over that one.
# ``rows`` says where each node's grid begins in ``up`` and ``down``.


@_fused
def _leaves(
    leaves: _Leaves, rows: Integers, given: Floats, first: int, width: int, up: Floats, tops: Floats
) -> None:
    """Write the likelihood of each domain's grid, scaled by the largest; and that one's log."""
    severities, whole = leaves.severities, leaves.whole
    n_domains, k, places = severities.shape
    columns = k * width
    for d in range(n_domains):
        totals = (k + d) * given.shape[1] + first
        for q in range((rows[d + 1] - rows[d]) // columns):
            for c in range(k):
                u, rest = spread(severities[d, c, q]), spread(whole[d, c * places + q])
                for i in range(0, width, WIDTH):
                    at = rows[d] + q * columns + c * width + i
                    store(up, at, load(given, totals + i) * u - rest)
    _allow_for_gaps(leaves, rows, first, width, up, leaves.normalisers, True)
    for d in range(n_domains):
        for i in range(0, columns, WIDTH):
            top = load(up, rows[d] + i)
            for at in range(rows[d] + i, rows[d + 1], columns):
                top = maximum(top, load(up, at))
            for at in range(rows[d] + i, rows[d + 1], columns):
                store(up, at, load(up, at) - top)
            store(tops, d * columns + i, top)
    exponentiate(up, int(rows[n_domains]))


@lean_helper
def _allow_for_gaps(
    leaves: _Leaves,
    rows: Integers,
    first: int,
    width: int,
    grid: Floats,
    by_item: Floats,
    to_grid: bool,
) -> None:
    """For each missing answer, add the item's numbers to the patient's, or the other way round."""
    compiled_once()
    domains, gap_starts, gaps = leaves.domains, leaves.gap_starts, leaves.gaps
    k = by_item.shape[1]
    for i in range(min(width, len(gap_starts) - 1 - first)):
        for gap in range(gap_starts[first + i], gap_starts[first + i + 1]):
            item = gaps[gap]
            start, end = rows[domains[item]], rows[domains[item] + 1]
            for c in range(k):
                for q in range((end - start) // (k * width)):
                    at = start + (q * k + c) * width + i
                    if to_grid:
                        grid[at] += by_item[item, c, q]
                    else:
                        by_item[item, c, q] += grid[at]


@_fused
def _classify(
    given: Floats, first: int, k: int, tops: Floats, root: Floats, shares: Floats, found: Floats
) -> None:
    """Write the parts of each log-likelihood, and the weighted posterior of each class."""
    columns, length = len(root), given.shape[1]
    width, last = columns // k, given.size - length + first
    for i in range(0, width, WIDTH):
        largest = spread(-1e300)
        for c in range(k):
            score = load(given, c * length + first + i)
            for at in range(c * width + i, len(tops), columns):
                score = score + load(tops, at)
            store(shares, c * width + i, score)
            largest = maximum(largest, score)
        store(found, last + i, largest)
        for at in range(i, columns, width):
            store(shares, at, load(shares, at) - largest)
    exponentiate(shares, columns)
    for i in range(0, width, WIDTH):
        added = spread(1e-300)
        for at in range(i, columns, width):
            added = added + load(shares, at) * load(root, at)
        store(found, last + length + i, added)
        for c in range(k):
            at = c * width + i
            share = load(shares, at) * (load(root, at) / added * load(given, last + i))
            store(shares, at, share)
            store(found, c * length + first + i, share)


@_fused
def _tally(
    severities: Floats,
    rows: Integers,
    given: Floats,
    first: int,
    width: int,
    down: Floats,
    found: Floats,
    sums: Floats,
) -> None:
    """Add up the posteriors of the domains' grids. ``sums`` keeps its lanes apart."""
    n_domains, k, places = severities.shape
    for d in range(n_domains):
        own = (k + d) * given.shape[1] + first
        for q in range((rows[d + 1] - rows[d]) // (k * width)):
            for c in range(k):
                to, u = ((d * k + c) * places + q) * WIDTH, spread(severities[d, c, q])
                count, total = load(sums, to), load(sums, to + sums.size // 2)
                for i in range(0, width, WIDTH):
                    share = load(down, rows[d] + (q * k + c) * width + i)
                    count, total = count + share, total + share * load(given, own + i)
                    store(found, own + i, load(found, own + i) + share * u)
                store(sums, to, count)
                store(sums, to + sums.size // 2, total)


@lean_helper
def _scale(values: Floats, factors: Floats) -> None:
    for at in range(0, len(values), WIDTH):
        store(values, at, load(values, at) * load(factors, at))


@severity_kernel
def _propagate(
    tree: tuple[Integers, Integers, Integers, Integers, Floats],
    leaves: _Leaves,
    given: Floats,
    width: int,
    space: tuple[Floats, Floats, Floats, Floats],
    found: Floats,
    sums: Floats,
    absent: Floats,
    gradient: Floats,
) -> None:
    parents, sizes, starts, rows, chances = tree
    up, down, messages, tops = space
    n_domains, k, places = leaves.severities.shape
    columns = k * width
    for first in range(0, given.shape[1], width):
        _leaves(leaves, rows, given, first, width, up, tops)
        for at in range(rows[n_domains], len(up), WIDTH):
            store(up, at, spread(1.0))
        for node in range(len(parents)):
            own, parent = sizes[node], parents[node]
            message = messages[node * places * columns :][: sizes[parent] * columns]
            below = up[rows[node] : rows[node + 1]]
            multiply(chances[starts[node] :], own, 1, below, columns, message)
            _scale(up[rows[parent] : rows[parent + 1]], message)

        _classify(given, first, k, tops, up[-columns:], down[-columns:], found)
        for node in range(len(parents) - 1, -1, -1):
            own, parent = sizes[node], parents[node]
            message = messages[node * places * columns :][: sizes[parent] * columns]
            below, posterior = up[rows[node] : rows[node + 1]], down[rows[node] : rows[node + 1]]
            for at in range(0, len(message), WIDTH):
                share = load(down, rows[parent] + at) / (load(message, at) + spread(1e-300))
                store(message, at, share)
            if sizes[parent] > 1:
                add_row_products(message, below, columns, gradient[starts[node] :])
            multiply(chances[starts[node] :], 1, own, message, columns, posterior)
            _scale(posterior, below)
        _tally(leaves.severities, rows, given, first, width, down, found, sums)
        _allow_for_gaps(leaves, rows, first, width, down, absent, False)
