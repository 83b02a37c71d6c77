"""Ordering rows: each column once, as R does, then each node's rows without comparing values."""

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import count_bits, lean_helper, lean_kernel, running_kernels
from pyrheum.forest.compiling import LANES, count_below, inlined, short_loops, signed
from pyrheum.forest.layout import Codes, Indices, Presorted

STACK = 128  # Room for the segments that wait in ``quicksort``.
_SHORT = 11  # Shorter segments are sorted by insertion. It decides the order of ties, so is R's.


@lean_helper
def _exchange(values: Floats, order: Indices, i: int, j: int) -> None:
    values[i], values[j] = values[j], values[i]
    order[i], order[j] = order[j], order[i]


@lean_helper
def quicksort(values: Floats, order: Indices, stack: Indices) -> None:
    """Sort ``values`` in place, and put their former positions in ``order``.

    Singleton's quicksort (CACM Algorithm 347), with the moving pivot that leaves equal values as
    R's ``sort.int(method="quick")`` leaves them.
    """
    for i in range(len(values)):
        order[i] = i
    stack[0], stack[1], waiting = 0, len(values) - 1, 2
    turn, begun = 48, False
    while waiting:
        waiting -= 2
        first, last = signed(stack[waiting]), signed(stack[waiting + 1])
        short = last - first < _SHORT
        if first >= last or (short and first > 0):
            for i in range(first + 1, last + 1):
                while i > first and values[i - 1] > values[i]:
                    _exchange(values, order, i - 1, i)
                    i -= 1
            continue
        if short or not begun:
            turn += 5 if turn <= 75 else -28
        begun = True
        middle = first + (last - first) * turn // 128
        if values[first] > values[middle]:
            _exchange(values, order, first, middle)
        if values[last] < values[middle]:
            _exchange(values, order, last, middle)
            if values[first] > values[middle]:
                _exchange(values, order, first, middle)
        pivot, lower, upper = values[middle], first, last
        while True:
            lower, upper = lower + 1, upper - 1
            while values[lower] < pivot:
                lower += 1
            while values[upper] > pivot:
                upper -= 1
            if lower > upper:
                break
            _exchange(values, order, lower, upper)
        left_on_top = 2 * (upper - first <= last - lower)
        left, right = waiting + left_on_top, waiting + 2 - left_on_top
        stack[left], stack[left + 1], stack[right], stack[right + 1] = first, upper, lower, last
        waiting += 4


@lean_kernel
def sort_column(values: Floats, codes: Codes, ranks: Codes, spare: Indices) -> int:
    """Code and rank a column. Its distinct values move to the front; return their count."""
    order = spare[STACK:]
    quicksort(values, order, spare)
    code = 0
    for rank in range(len(values)):
        code += values[rank] > values[code]
        values[code] = values[rank]
        codes[order[rank]], ranks[order[rank]] = code, rank
    return code + 1


def presorted(x: Floats, y: Indices, n_levels: Integers) -> Presorted:
    """Sort each numeric column of the training rows."""
    by_column = x.T.copy()
    values = by_column.copy()
    codes, ranks = np.zeros((2, *values.shape), np.uint16 if len(x) <= 2**16 else np.uint32)
    n_values, spare = n_levels.copy(), np.empty(STACK + len(x), np.uint32)
    with running_kernels("the random forest"):
        for column, is_factor in enumerate(n_levels):
            if is_factor:
                codes[column] = values[column]
            else:
                n_values[column] = sort_column(values[column], codes[column], ranks[column], spare)
    return Presorted(by_column, y, n_levels, n_values, values, codes, ranks)


@inlined
def place(
    column: Codes, n_keys: int, rows: Indices, keys: Indices, bits: Integers, places: Indices
) -> int:
    """Give the rows places in the order of their keys in ``column``; return the count of places.

    Equal keys share a place, and may leave others empty. The keys are left in ``keys``.
    """
    short_loops()
    m, n_words = len(rows), (n_keys >> 6) + 1
    for i in range(m):
        keys[i] = column[rows[i]]
    if m * m <= 32 * (m + n_words):  # Few rows: a key's place is the number of smaller keys.
        for lane in range(LANES):
            keys[np.uint64(m + lane)] = n_keys
        for i in range(m):
            smaller = start = 0
            while start < m:
                smaller += count_below(keys, start, keys[i])
                start += LANES
            places[i] = smaller
        return m
    # Mark the keys in a bitset; a key's place is the number of marks before it.
    before = bits[n_words:]
    for word in range(n_words):
        bits[word] = 0
    for i in range(m):
        bits[np.uint32(keys[i] >> 6)] |= 1 << (keys[i] & 63)
    n_places = 0
    for word in range(n_words):
        before[word] = n_places
        n_places += count_bits(bits[word])
    for i in range(m):
        at = np.uint32(keys[i] >> 6)
        places[i] = before[at] + count_bits(bits[at] & ((1 << (keys[i] & 63)) - 1))
    return n_places
