"""Each severity and shared factor is integrated over evenly spaced normal values, its *grid*."""

from functools import partial
from typing import NamedTuple

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import lean_kernel
from pyrheum.mixture.models.severity.skeleton import Skeleton, Unknowns

# Starts with more than one class come from the independent model.
severity_kernel = partial(
    lean_kernel, meanwhile="pyrheum.mixture.models.independent.em.em_rehearsal"
)


class Fineness(NamedTuple):
    """An even grid errs by about 2 exp(-2 pi^2 / spacing^2) of a patient's likelihood."""

    spacing: float  # In posterior SDs.
    reach: float  # In prior SDs.


COARSE, FINE = Fineness(2.0, 4.2), Fineness(1.25, 5.5)
_FEWEST, MOST_PLACES = 9, 161


class Grids(NamedTuple):
    sizes: Integers  # For each node, then 1 for the root's parent.
    values: Floats  # A row for each of those, padded with zeros.
    starts: Integers  # Where each node's matrix of transitions begins in their flat array.

    @classmethod
    def of(cls, parents: Integers, sizes: Integers, reach: float) -> "Grids":
        sizes = np.r_[sizes, 1].astype(np.int64)
        values = np.zeros((len(sizes), sizes.max()))
        for row, size in zip(values, sizes, strict=True):
            row[:size] = np.linspace(-reach, reach, size) if size > 1 else 0
        return cls(sizes, values, np.r_[0, np.cumsum(sizes[:-1] * sizes[parents])])

    @classmethod
    def suiting(
        cls, skeleton: Skeleton, point: Unknowns, precisions: Floats, fineness: Fineness
    ) -> "Grids":
        """Resolve posteriors, given the information in a patient's answers on each domain."""
        parents = skeleton.parents
        if skeleton.flat:
            return cls.of(parents, np.ones(1, dtype=np.int64), 0)
        ties = np.tanh(point.ties)
        below = np.r_[precisions, np.zeros(len(parents) + 1 - len(precisions))]
        for node, parent in enumerate(parents):
            below[parent] += ties[node] ** 2 / (1 - ties[node] ** 2 + 1 / (below[node] + 1e-9))
        # A node is blurred by its parent's own uncertainty, so half of that tie is enough.
        sds = (below[:-1] + 0.5 + 0.5 / (1 - ties**2)) ** -0.5
        # One steep item is a step in the integrand, however little the others add.
        steepest, graded = np.zeros(len(parents)), len(point.slopes) - len(point.log_sds)
        domains = skeleton.domain_of_row[skeleton.row_of_slope[:graded]]
        np.maximum.at(
            steepest,
            domains,
            np.abs(point.slopes[:graded])
            * np.exp(point.log_spreads + np.abs(point.skews))[domains],
        )
        sds = np.minimum(sds, fineness.spacing / (steepest + 1e-9))
        sizes = np.ceil(2 * fineness.reach / (fineness.spacing * sds)) + 1
        return cls.of(parents, np.clip(sizes, _FEWEST, MOST_PLACES), fineness.reach)


def skewed(values: Floats, skews: Floats) -> Floats:
    """Turn rows of standard normal values into log-normal ones, with mean 0 and SD 1."""
    g = np.where(np.abs(skews) < 1e-7, 1e-7, skews)[:, None]
    return np.expm1(g * values - g * g / 2) / np.copysign(np.sqrt(np.expm1(g * g)), g)


def transitions(parents: Integers, grids: Grids, ties: Floats) -> tuple[Floats, Floats]:
    """Return the chance of each node's values given each of its parent's, and the derivatives."""
    chances, slopes = np.empty((2, grids.starts[-1]))
    _fill_transitions(parents, grids, ties, chances, slopes)
    return chances, slopes


@severity_kernel
def _fill_transitions(
    parents: Integers, grids: Grids, ties: Floats, chances: Floats, slopes: Floats
) -> None:
    for node in range(len(parents)):
        size, tie = grids.sizes[node], np.tanh(ties[node])
        rest = 1 - tie * tie
        for r in range(grids.sizes[parents[node]]):
            at, above = grids.starts[node] + r * size, grids.values[parents[node], r]
            added = mean = 0.0
            for q in range(size):
                gap = grids.values[node, q] - tie * above
                # The floor keeps every patient possible, and products clear of underflow.
                chances[at + q] = np.exp(-gap * gap / (2 * rest)) + 1e-20
                slopes[at + q] = gap * above - tie * gap * gap / rest
                added += chances[at + q]
                mean += chances[at + q] * slopes[at + q]
            for q in range(size):
                chances[at + q] /= added
                slopes[at + q] = chances[at + q] * (slopes[at + q] - mean / added)
