"""Finding the bundles, domains and shared factors of a severity model from correlations."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pyrheum.core.arrays import Floats, Integers, Mask

# A bundle is a few items, and a small part of the table; more than that may be a class or a domain.
_LARGEST_BUNDLE, _LARGEST_PART = 5, 0.25
# Its partial correlations are at least this, this many standard errors above what one factor
# leaves, and this many times any with other items.
_WEAKEST_LINK, _STANDARD_ERRORS, _STANDING_OUT = 0.15, 3.8, 1.5
# Near copies of one item share their partial correlation out, so a wide table is first searched for
# those: items that correlate at least so much, in groups of at most this part of the table.
_NEAR_COPY, _PART_IN_COPIES = 0.6, 0.02
MOST_DOMAINS = 12
_SAME_SEVERITY = 0.88  # Above this correlation, one severity for both is worth a fit.
# Factors are merged if they correlate above 0.96, or above 0.86, or all into one.
_SHORTEST_BRANCHES = (0.04, 0.15, np.inf)


class Group(NamedTuple):
    members: Integers
    signs: Integers  # Which way each runs.


def correlations(scores: Floats, weights: Floats) -> Floats:
    """``scores`` are standardised, an item to a row."""
    return (scores * weights) @ scores.T / weights.sum()


def bundles(scores: Floats, weights: Floats, allowed: Mask) -> list[Group]:
    """Return small groups of items whose association the other items cannot explain.

    ``allowed`` marks the items that may be joined.
    """
    copies = _copies(scores, weights, allowed)
    if not copies:
        return _dependent(scores, weights, allowed)
    alone = np.setdiff1d(np.arange(len(scores)), np.concatenate([x.members for x in copies]))
    units = copies + [Group(np.array([j]), np.array([1])) for j in alone]
    totals = np.array([unit.signs @ scores[unit.members] for unit in units])
    totals /= np.sqrt(totals**2 @ weights / weights.sum() + 1e-12)[:, None]
    found, left = [], dict(enumerate(copies))
    for places, signs in _dependent(totals, weights, allowed[[x.members[0] for x in units]]):
        members = np.concatenate([units[j].members for j in places])
        turned = [sign * units[j].signs for j, sign in zip(places, signs, strict=True)]
        found.append(Group(members, np.concatenate(turned)))
        left = {j: unit for j, unit in left.items() if j not in places}
    return sorted([*found, *left.values()], key=lambda group: group.members[0])


def _copies(scores: Floats, weights: Floats, allowed: Mask) -> list[Group]:
    """Find items that are far more alike than any of them is like another, if most are so.

    A few such groups may be the marks of classes.
    """
    if (largest := _PART_IN_COPIES * len(scores)) <= _LARGEST_BUNDLE:
        return []

    def stands_out(inside: float, outside: float) -> bool:
        return 1 - outside > _STANDING_OUT * (1 - inside)

    groups = _linked(correlations(scores, weights), allowed, _NEAR_COPY, largest, stands_out)
    return groups if sum(len(group.members) for group in groups) > len(scores) / 2 else []


def _dependent(scores: Floats, weights: Floats, allowed: Mask) -> list[Group]:
    """Classes and severities spread over many items, so they leave partial correlations small."""
    matrix, size, n = correlations(scores, weights), len(scores), weights.sum()
    precision = np.linalg.inv(matrix + np.eye(size) * (0.01 + size / n) ** 2)
    partial = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    # Residuals are large in the same patients, which makes chance correlations larger too.
    squares = (precision @ scores) ** 2
    squares /= (squares @ weights / n + 1e-12)[:, None]
    errors = np.sqrt(np.maximum(correlations(squares, weights), 1) / n)
    weakest = np.maximum(_WEAKEST_LINK, _STANDARD_ERRORS * errors + 1 / size)
    largest = min(_LARGEST_BUNDLE, _LARGEST_PART * size)
    return _linked(partial, allowed, weakest, largest, lambda x, y: x > _STANDING_OUT * y)


def _linked(
    matrix: Floats,
    allowed: Mask,
    weakest: Floats | float,
    largest: float,
    stands_out: Callable[[float, float], bool],
) -> list[Group]:
    """Join items by single linkage, and return the largest groups that stand out.

    ``stands_out`` takes the weakest link that holds a group together, and its strongest to others.
    """
    links = np.abs(matrix) * np.outer(allowed, allowed)
    np.fill_diagonal(links, 0)
    group, signs = np.arange(len(links)), np.ones(len(links), dtype=np.int64)
    found: dict[int, Group] = {}
    first, second = np.nonzero(np.triu(links) > weakest)
    for link in np.argsort(-links[first, second], kind="stable"):
        a, b = first[link], second[link]
        if group[a] == group[b]:
            continue
        signs[group == group[b]] *= signs[a] * signs[b] * int(np.sign(matrix[a, b]))
        group[group == group[b]] = group[a]
        inside = group == group[a]
        if inside.sum() > largest:
            continue
        if stands_out(links[a, b], links[inside][:, ~inside].max(initial=0)):
            found = {key: old for key, old in found.items() if not inside[key]}
            found[a] = Group(np.flatnonzero(inside), signs[inside] * signs[inside][0])
    return sorted(found.values(), key=lambda each: each.members[0])


def partitions(matrix: Floats, n: float) -> Iterator[Integers]:
    """Yield each item's domain, for fewer and fewer domains: its strongest rotated component.

    The first has as many as there are components above the noise (Marchenko and Pastur 1967).
    """
    values, vectors = (part[..., ::-1] for part in np.linalg.eigh(matrix))
    size = len(values)
    rest = np.cumsum(values[::-1])[::-1] / np.arange(size, 0, -1)
    above = values > rest * (1 + np.sqrt(np.arange(size, 0, -1) / n)) ** 2
    most, seen = min(int(np.argmin(above)), size // 2, MOST_DOMAINS), set()
    for count in range(most, 1, -1):
        loadings = np.abs(_varimax(vectors[:, :count] * np.sqrt(values[:count])))
        loadings = loadings[:, np.bincount(loadings.argmax(axis=1), minlength=count) > 1]
        domains = loadings.argmax(axis=1)
        # Number them as they first appear.
        domains = np.argsort(np.argsort(np.unique(domains, return_index=True)[1]))[domains]
        if domains.any() and domains.tobytes() not in seen:
            seen.add(domains.tobytes())
            yield domains


def _varimax(loadings: Floats) -> Floats:
    """Kaiser's (1958) rotation, after which each item loads on few components."""
    lengths = np.sqrt(np.sum(loadings**2, axis=1, keepdims=True))
    unit = loadings / (lengths + 0.1 * lengths.mean())  # Items that load on nothing stay short.
    rotated = unit
    for _ in range(50):
        left, _, right = np.linalg.svd(
            unit.T @ (rotated**3 - rotated * np.mean(rotated**2, axis=0))
        )
        rotated = unit @ left @ right
    return rotated


def star(n_domains: int) -> Integers:
    """Return the parents in a tree of one shared factor; one domain needs none."""
    return np.array([1] if n_domains == 1 else [*[n_domains] * n_domains, n_domains + 1])


def trees(matrix: Floats, n: float) -> list[Integers]:
    """Return the parents of trees worth trying, from the domains' correlations.

    Along a tree correlations multiply, so neighbour joining (Saitou and Nei 1987) on their
    logarithms finds it, however unreliable each domain's score is.
    """
    size = len(matrix)
    if size < 4:
        return [star(size)]
    nodes = 2 * size - 2
    distances, parents, lengths = np.zeros((nodes, nodes)), np.full(nodes, nodes), np.zeros(nodes)
    distances[:size, :size] = -np.log(np.clip(np.abs(matrix), min(3 / np.sqrt(n), 0.5), 1))
    active = list(range(size))
    for joined in range(size, nodes):
        among = distances[np.ix_(active, active)]
        reach = among.sum(axis=1) / (len(active) - 2)
        costs = among - reach - reach[:, None] + np.diag(np.full(len(active), np.inf))
        i, j = np.unravel_index(costs.argmin(), costs.shape)
        beyond = (among[i] + among[j] - among[i, j]) / 2
        beyond[i] = (among[i, j] + reach[i] - reach[j]) / 2
        beyond[j] = among[i, j] - beyond[i]
        distances[joined, active] = distances[active, joined] = beyond
        children = active if len(active) == 3 else [active[i], active[j]]
        parents[children], lengths[children] = joined, distances[joined, children]
        active = [node for node in active if node not in children] + [joined]
    kept = (np.r_[np.ones(size), lengths[size:-1] > each, 1, 1] > 0 for each in _SHORTEST_BRANCHES)
    pruned = (_pruned(parents, each) for each in kept)
    return list({tree.tobytes(): tree for tree in pruned}.values())


def _pruned(parents: Integers, kept: Mask) -> Integers:
    parents = parents.copy()
    for node in np.flatnonzero(~kept):
        parents[parents == node] = parents[node]
    return (np.cumsum(kept) - 1)[parents[kept[:-1]]]


def same_severity(parents: Integers, ties: Floats, n_domains: int) -> Integers:
    """Number groups of domains that the tree makes correlate nearly as highly as it can."""
    loadings = np.zeros((len(parents) + 1, len(parents)))
    for node in reversed(range(len(parents))):
        loadings[node] = ties[node] * loadings[parents[node]]
        loadings[node, node] = np.sqrt(1 - ties[node] ** 2)
    alike = np.abs(loadings[:n_domains] @ loadings[:n_domains].T) > _SAME_SEVERITY
    reached = np.linalg.matrix_power(alike, n_domains)
    return np.unique(reached.argmax(axis=1), return_inverse=True)[1]
