"""Where EM climbs from: a random start, or a smoothed copy of where it stopped.

A large table is first visited a quarter at a time (online EM; Cappé and Moulines 2009). Smoothing
only chooses where to climb from, so it is no part of any fit.
"""

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import lean_helper
from pyrheum.mixture.models.independent.em.patterns import em_kernel
from pyrheum.mixture.models.independent.em.steps import (
    CHUNK,
    Sample,
    StepSpace,
    add_tallies,
    em_step,
    tally_commonest,
)
from pyrheum.mixture.models.lanes import WIDTH, load, total

# A part must be large enough to estimate profiles from.
_PARTS, _SMALLEST_PART, _MANY_ITEMS = 4, 128, 40
# Enough steps for the classes to part, of which the last revive none, so that they settle.
_ONLINE_STEPS, _SETTLING_STEPS, _ONLINE_RATE = 14, 3, 0.85
# In patterns. Reviving larger classes, or evening out the sizes, loses real classes that are rare.
_PRIOR, _RESTART_PRIOR, _DYING = 1.5, 8.0, 9


@lean_helper
def _uniform(seed: int, position: int) -> float:
    """SplitMix64: any draw of any stream, with no state to carry."""
    bits = np.uint64(seed) + np.uint64(position + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@lean_helper
def _list_part(patterns: Integers, which: int, parts: int, out: Integers) -> int:
    count = 0
    for i in range(which, len(patterns), parts):
        out[count] = patterns[i]
        count += 1
    return count


@lean_helper
def _average_pattern(tallies: Floats, n_patterns: int, average: Floats) -> None:
    """Add to ``average`` what an average pattern adds to each slot."""
    for block in range(0, len(tallies), len(average) * WIDTH):
        for slot in range(len(average)):
            average[slot] += total(load(tallies, block + slot * WIDTH)) / n_patterns


@lean_helper
def _smooth(k: int, tallies: Floats, average: Floats, prior: float) -> None:
    """Add ``prior`` average patterns to each class: EM never leaves a probability of zero."""
    for c in range(k):
        first = c // WIDTH * len(average) * WIDTH + c % WIDTH
        for slot in range(len(average)):
            tallies[np.uint64(first + slot * WIDTH)] += prior * average[slot]


@lean_helper
def _revive(k: int, tallies: Floats, block_size: int, least: float) -> None:
    """Give the smallest class half of the largest, if it is dying out."""
    smallest = largest = 0
    for c in range(k):
        at = c // WIDTH * block_size + c % WIDTH
        smallest = at if tallies[at] < tallies[smallest] else smallest
        largest = at if tallies[at] > tallies[largest] else largest
    if tallies[smallest] < least:
        for slot in range(0, block_size, WIDTH):
            tallies[largest + slot] /= 2
            tallies[smallest + slot] += tallies[largest + slot]


def smoothed(sample: Sample, tallies: Floats) -> Floats:
    """Return tallies near these, from which EM can leave a zero that it was caught at."""
    restart = tallies.copy()
    _smooth_for_restart(sample.k, restart, len(sample.patterns), np.zeros(sample.layout.n_slots))
    return restart


@em_kernel
def _smooth_for_restart(k: int, tallies: Floats, n_patterns: int, average: Floats) -> None:
    _average_pattern(tallies, n_patterns, average)
    _smooth(k, tallies, average, _RESTART_PRIOR)


@lean_helper
def start_at_random(
    sample: Sample,
    seed: int,
    tallies: Floats,
    following: Floats,
    average: Floats,
    part: Integers,
    space: StepSpace,
) -> None:
    """Turn zeros into tallies to climb from, which begin as those of random posteriors."""
    layout, patterns, counts, k = sample
    parts = _PARTS if len(patterns) >= _PARTS * _SMALLEST_PART else 1
    count, posteriors = _list_part(patterns, parts - 1, parts, part), space.posteriors
    width = len(posteriors) // CHUNK
    for start in range(0, count, CHUNK):
        chunk = part[:count][start : start + CHUNK]
        for row in range(0, len(chunk) * width, width):
            added = 0.0
            for at in range(row, row + k):
                posteriors[at] = _uniform(seed, start * width + at)
                added += posteriors[at]
            for at in range(row, row + k):
                posteriors[at] /= added
        add_tallies(layout, chunk, counts, k, posteriors, tallies)
    tally_commonest(layout, tallies)

    _average_pattern(tallies, count, average)
    # Smoothing spares a wide table from early zeros, but makes a small, narrow one's starts alike.
    online = parts > 1 or len(layout.level_ends) >= _MANY_ITEMS
    for step in range(_ONLINE_STEPS if online else 0):
        count = _list_part(patterns, step % parts, parts, part)
        em_step(Sample(layout, part[:count], counts, k), tallies, following, space)
        for i in range(len(tallies)):
            tallies[i] += _ONLINE_RATE * (following[i] - tallies[i])
        _smooth(k, tallies, average, _PRIOR)
        if parts > 1 and step < _ONLINE_STEPS - _SETTLING_STEPS:
            _revive(k, tallies, len(average) * WIDTH, _DYING * average[0])
    for i in range(len(tallies)):
        tallies[i] *= parts
