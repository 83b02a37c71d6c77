"""Patients' answers as the EM reads them: each distinct pattern once, as a short list of slots.

A *slot* is one row of a table with a column per class. Slot 0 stands for the class itself. Each
item then has a slot per level, commonest first, and if needed one for "missing". Each measurement
has three, for its presence, value and square. A pattern lists only the answers that are not their
item's commonest, so it is short.

Items, levels and patterns are put in an order that depends on neither the user's labels nor the
order of their columns. The same random starts then give the same fit, bit for bit.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.core.compiled import lean_kernel
from pyrheum.mixture.models.lanes import WIDTH

Codes = NDArray[np.int8]
_MOST_CODES = 129  # Those that fit a byte, and "missing".

# Lists are padded to whole groups, so that the loops over them unroll.
GROUP = 4

# Classes are checked against the severity model as soon as they are printed.
em_kernel = partial(lean_kernel, meanwhile="pyrheum.mixture.models.severity.severity_rehearsal")


class Layout(NamedTuple):
    """What the kernels need. Offsets are slots times the lanes' width."""

    item_slots: Integers  # The first slot of each item, then that of the measurements.
    level_ends: Integers  # Where each item's levels end, and any slot for "missing" begins.
    list_starts: Integers  # In groups.
    offsets: NDArray[np.uint32]
    moments: Floats  # A row per pattern: each measurement's presence, value and square.
    n_slots: int
    poisson: Mask  # Whether each measurement is a count, and not normal.
    equal_variances: bool


@dataclass(frozen=True)
class Patterns:
    """A layout, and the way back to the user's rows, levels and measurements."""

    layout: Layout
    pattern_of_row: Integers
    level_slots: Integers  # For each level of each item, in the user's order.
    measure_slots: Integers
    origin: Floats  # Measurements are held as (value - origin) / unit.
    unit: Floats

    def __len__(self) -> int:
        return len(self.layout.moments)

    def counts(self, weights: Floats) -> Floats:
        """Return the total weight of each pattern's rows."""
        return np.bincount(self.pattern_of_row, weights, len(self)).astype(float, copy=False)

    def omitted_terms(self) -> Floats:
        """Return how far the kernels overstate each pattern's log-likelihood.

        They rescale the measurements, and leave out the factorials of counts.
        """
        moments = self.layout.moments
        excess = moments[:, self.measure_slots - self.layout.item_slots[-1]] @ np.log(self.unit)
        if self.layout.poisson.any():
            from scipy.special import gammaln

            excess += gammaln(moments[:, 1::3][:, self.layout.poisson] + 1).sum(axis=1)
        return excess


def find_patterns(
    codes: Codes,
    n_levels: Integers,
    measures: Floats,
    weights: Floats,
    poisson: Mask,
    equal_variances: bool,
) -> Patterns:
    """Lay out ``codes`` (items by rows, -1 if missing) and ``measures`` (measurements by rows)."""
    codes, level_starts = np.ascontiguousarray(codes), np.r_[0, np.cumsum(n_levels)]
    ranks, level_ranks = np.empty(codes.shape, np.int8), np.empty(level_starts[-1], np.int64)
    _rank_levels(codes, level_starts, weights, ranks, level_ranks, *np.empty((2, _MOST_CODES)))
    items = _sorted_rows(ranks)
    item_slots = np.r_[1, 1 + np.cumsum((n_levels + (codes.min(axis=1) < 0))[items])]

    origin, unit = _scales(measures)
    origin, unit = np.where(poisson, 0.0, origin), np.where(poisson, 1.0, unit)
    scaled = (measures - origin[:, None]) / unit[:, None]
    measurements = _sorted_rows(scaled)

    ranks, scaled = (
        np.ascontiguousarray(ranks[items].T),
        np.ascontiguousarray(scaled[measurements].T),
    )
    lengths = np.count_nonzero(ranks, axis=1)
    # Patterns of one length stand together, so that the processor can foresee the loops' ends.
    parts = [lengths.astype(">u4")[:, None], ranks, scaled]
    keys = np.hstack([part.view(np.uint8) for part in parts if part.size])
    _, first, pattern_of_row = np.unique(_whole_rows(keys), return_index=True, return_inverse=True)

    list_starts = np.r_[0, np.cumsum(-(-lengths[first] // GROUP))]
    n_slots = int(item_slots[-1] + 3 * len(measures)) + GROUP
    values = np.nan_to_num(scaled[first])
    moments = np.stack([~np.isnan(scaled[first]), values, values**2], axis=2)
    offsets = np.empty(GROUP * list_starts[-1] + 1, np.uint32)
    _list_offsets(ranks, first, item_slots, list_starts, n_slots, offsets)
    return Patterns(
        Layout(
            item_slots,
            item_slots[:-1] + n_levels[items],
            list_starts,
            offsets,
            moments.reshape(len(first), 3 * len(measures)),
            n_slots,
            poisson[measurements],
            equal_variances,
        ),
        pattern_of_row,
        level_slots=np.repeat(item_slots[np.argsort(items)], n_levels) + level_ranks,
        measure_slots=item_slots[-1] + 3 * np.argsort(measurements),
        origin=origin,
        unit=unit,
    )


def _scales(measures: Floats) -> tuple[Floats, Floats]:
    """Choose scales on which measurements are not negative and lie within about one."""
    origin = np.fmin.reduce(measures, axis=1, initial=np.inf)
    unit = np.fmax.reduce(measures, axis=1, initial=-np.inf) - origin
    return np.where(unit >= 0, origin, 0.0), np.where(unit > 0, unit, 1.0)


def _whole_rows(table: NDArray) -> NDArray[np.void]:
    return np.ascontiguousarray(table).view(f"V{table.shape[1] * table.itemsize}").ravel()


def _sorted_rows(table: NDArray) -> Integers:
    return np.argsort(_whole_rows(table), kind="stable")


@em_kernel
def _rank_levels(
    codes: Codes,
    level_starts: Integers,
    weights: Floats,
    ranks: Codes,
    level_ranks: Integers,
    counts: Floats,
    first: Floats,
) -> None:
    """Number each item's levels from the commonest, ties by first appearance; missing is last."""
    for item in range(len(codes)):
        start = level_starts[item]
        n_levels = level_starts[item + 1] - start
        for level in range(n_levels):
            counts[level], first[level] = 0.0, 0.0
        # A code of -1 reaches the last place of these arrays.
        for row in range(len(weights) - 1, -1, -1):
            counts[codes[item, row]] += weights[row]
            first[codes[item, row]] = row
        for level in range(n_levels):
            rank = 0
            for other in range(n_levels):
                earlier = (first[other] < first[level]) | (
                    (first[other] == first[level]) & (other < level)
                )
                tied = counts[other] == counts[level]
                rank += (counts[other] > counts[level]) | (tied & earlier)
            level_ranks[start + level] = rank
        for row in range(len(weights)):
            code = codes[item, row]
            ranks[item, row] = n_levels if code < 0 else level_ranks[start + code]


@em_kernel
def _list_offsets(
    ranks: Codes,
    rows: Integers,
    item_slots: Integers,
    list_starts: Integers,
    n_slots: int,
    offsets: NDArray[np.uint32],
) -> None:
    for pattern in range(len(rows)):
        at = GROUP * list_starts[pattern]
        for item in range(ranks.shape[1]):
            rank = ranks[rows[pattern], item]
            offsets[at] = (item_slots[item] + rank) * WIDTH
            at += rank > 0
        # The padding points to spare slots at the end of the table.
        for spare in range(GROUP * list_starts[pattern + 1] - at):
            offsets[at + spare] = (n_slots - 1 - spare) * WIDTH
