"""Counting a node's rows, of two classes, at each value of a column."""

import numpy as np

from pyrheum.core.arrays import Integers
from pyrheum.core.compiled import compile_plainly, lean_helper
from pyrheum.forest.compiling import apart, inlined, lowest_bit, nonzero_bits, short_loops
from pyrheum.forest.layout import Codes, Indices, Scratch
from pyrheum.forest.sorting import place

# With this many rows on so few values, additions would mostly queue for the same bin.
_MANY, _FEW_VALUES = 128, 16


@lean_helper
def unpack(count: int) -> tuple[float, float]:
    """Return the number of rows in a sum of ``Scratch.counts``, and those of the second class."""
    return float(np.int32(count)), float(np.int32(count >> 32))


@apart
def _fill_few_bins(
    codes: Codes, n_values: int, rows: Indices, counts: Integers, bins: Integers
) -> None:
    """Take four rows at a time, each into a histogram of its own or, for two values, a register."""
    compile_plainly()
    done = len(rows) // 4 * 4
    if n_values == 2:
        both = high = 0
        for i in range(0, done, 4):
            a, b, c, d = np.uint64(i), np.uint64(i + 1), np.uint64(i + 2), np.uint64(i + 3)
            both += counts[a] + counts[b] + counts[c] + counts[d]
            high += counts[a] * codes[rows[a]] + counts[b] * codes[rows[b]]
            high += counts[c] * codes[rows[c]] + counts[d] * codes[rows[d]]
        bins[0], bins[1] = both - high, high
    else:
        second, third, fourth = bins[_FEW_VALUES:], bins[2 * _FEW_VALUES :], bins[3 * _FEW_VALUES :]
        for i in range(0, done, 4):
            a, b, c, d = np.uint64(i), np.uint64(i + 1), np.uint64(i + 2), np.uint64(i + 3)
            bins[codes[rows[a]]] += counts[a]
            second[codes[rows[b]]] += counts[b]
            third[codes[rows[c]]] += counts[c]
            fourth[codes[rows[d]]] += counts[d]
        for code in range(n_values):
            bins[code] += second[code] + third[code] + fourth[code]
            second[code] = third[code] = fourth[code] = 0
    for i in range(done, len(rows)):
        bins[codes[rows[i]]] += counts[i]


@inlined
def fill_bins(codes: Codes, n_values: int, rows: Indices, counts: Integers, bins: Integers) -> None:
    """Sum the rows' counts by code, into bins that hold zero."""
    short_loops()
    if len(rows) >= _MANY and n_values <= _FEW_VALUES:
        _fill_few_bins(codes, n_values, rows, counts, bins)
    elif n_values == 2:  # Summing in registers spares a queue of additions to one address.
        both = high = 0
        for i in range(len(rows)):
            both += counts[i]
            high += counts[i] * codes[rows[i]]
        bins[0], bins[1] = both - high, high
    else:
        for i in range(len(rows)):
            bins[codes[rows[i]]] += counts[i]


@inlined
def count_lefts(codes: Codes, n_values: int, rows: Indices, work: Scratch) -> int:
    """Fill ``work.lefts`` with the counts below each of ``work.code_at``; return how many.

    Those codes ascend, and some may have no rows. The way depends on how thinly rows are spread.
    """
    short_loops()
    bins, counts, lefts, code_at = work.bins, work.node_counts, work.lefts, work.code_at
    left = n_places = 0
    # Scanning a bin, 64 at once, costs a small part of what sorting a row does.
    if n_values <= 8 * len(rows) + 32:
        fill_bins(codes, n_values, rows, counts, bins)
        if n_values <= 4:
            for at in range(n_values):
                lefts[at], left, bins[at], code_at[at] = left, left + bins[at], 0, at
            return n_values
        for start in range(0, n_values, 64):
            marks = nonzero_bits(bins, start)
            while marks:
                code, spot = np.uint64(start + lowest_bit(marks)), np.uint64(n_places)
                lefts[spot], left, bins[code], code_at[spot] = left, left + bins[code], 0, code
                marks, n_places = marks & (marks - 1), n_places + 1
        return n_places
    n_places = place(codes, n_values, rows, work.keys, work.bits, work.places)
    for i in range(len(rows)):
        bins[work.places[i]] += counts[i]
        code_at[work.places[i]] = work.keys[i]
    for at in range(n_places):
        lefts[at], left, bins[at] = left, left + bins[at], 0
    return n_places
