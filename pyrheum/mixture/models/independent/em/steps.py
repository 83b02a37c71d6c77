"""The E and M steps of one fit.

The state of a fit is its *tallies*: the expected sufficient statistics, that is, the expected
count in each slot and class. They are a flat array of blocks, each of eight classes by all slots.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import compiled_once, lean_helper
from pyrheum.mixture.models.elementary import exponentiate, take_logs
from pyrheum.mixture.models.independent.em.patterns import GROUP, Layout
from pyrheum.mixture.models.lanes import (
    WIDTH,
    add_to_first_half,
    aligned,
    largest,
    load,
    maximum,
    padded,
    spread,
    store,
    total,
)

# StepMix's floor under probabilities.
SMALLEST = 1e-15
# A class whose variance is this small, on a range of one, has collapsed onto a single value.
SMALLEST_VARIANCE = 1e-10
CHUNK = 96  # Patterns whose posteriors stay in the fastest cache.
_LOG_2PI = float(np.log(2 * np.pi))


class Sample(NamedTuple):
    """Some of a layout's patterns, to be fitted with ``k`` classes."""

    layout: Layout
    patterns: Integers
    counts: Floats  # For all of the layout's patterns.
    k: int


class StepSpace(NamedTuple):
    """What a step leaves behind. Kernels make no arrays, so that they compile sooner."""

    scores: Floats  # The M step's table.
    posteriors: Floats  # For a chunk of patterns, each padded to whole lanes.
    maxima: Floats
    log_sums: Floats  # For every pattern: minus the log of its largest posterior.

    @classmethod
    def of(cls, sample: Sample) -> "StepSpace":
        width = padded(sample.k)
        room = aligned(width * (CHUNK + sample.layout.n_slots))
        posteriors, scores = room[: width * CHUNK], room[width * CHUNK :]
        return cls(scores, posteriors, np.empty(CHUNK), np.empty(len(sample.patterns)))


@lean_helper
def _group(offsets: NDArray[np.uint32], group: int) -> tuple[int, int, int, int]:
    # Unsigned positions spare the check for negative ones.
    at = np.uint64(GROUP * group)
    return (
        offsets[at],
        offsets[at + np.uint64(1)],
        offsets[at + np.uint64(2)],
        offsets[at + np.uint64(3)],
    )


@lean_helper
def _fill_scores(layout: Layout, k: int, tallies: Floats, scores: Floats) -> None:
    """The M step. Write what each slot adds to a pattern's log-likelihood in each class."""
    item_slots, block_size = layout.item_slots, layout.n_slots * WIDTH
    for block in range(0, len(tallies), block_size):
        size = maximum(load(tallies, block), spread(SMALLEST))
        floor = size * spread(SMALLEST)
        store(scores, block, size)
        for item in range(len(item_slots) - 1):
            first = block + item_slots[item] * WIDTH
            missing = block + layout.level_ends[item] * WIDTH
            answered = spread(0.0)
            for at in range(first, missing, WIDTH):
                answered = answered + maximum(load(tallies, at), floor)
            share = spread(1.0) / answered
            for at in range(first, missing, WIDTH):
                store(scores, at, maximum(load(tallies, at), floor) * share)
            if layout.level_ends[item] < item_slots[item + 1]:
                store(scores, missing, spread(1.0))
        take_logs(scores[block:], item_slots[-1] * WIDTH)

        # Every pattern starts from the commonest answers, and a slot holds the change from one.
        base = load(scores, block)
        for item in range(len(item_slots) - 1):
            first = block + item_slots[item] * WIDTH
            commonest = load(scores, first)
            base = base + commonest
            for at in range(first, block + item_slots[item + 1] * WIDTH, WIDTH):
                store(scores, at, load(scores, at) - commonest)
        store(scores, block, base)

    everyone = 0.0
    for c in range(k):
        everyone += tallies[c // WIDTH * block_size + c % WIDTH]
    for c in range(len(tallies) // layout.n_slots):
        column = c // WIDTH * block_size + c % WIDTH
        scores[column] -= np.log(everyone) if c < k else 1e300
    for measurement in range(len(layout.poisson)):
        slot, counted, squares = (item_slots[-1] + 3 * measurement) * WIDTH, SMALLEST, 0.0
        for c in range(k if layout.equal_variances else 0):
            at = c // WIDTH * block_size + c % WIDTH + slot
            counted += tallies[at]
            squares += tallies[at + 2 * WIDTH] - tallies[at + WIDTH] ** 2 / max(
                tallies[at], SMALLEST
            )
        for c in range(k):
            at = c // WIDTH * block_size + c % WIDTH + slot
            count = max(tallies[at], SMALLEST)
            mean = tallies[at + WIDTH] / count
            if layout.poisson[measurement]:
                scores[at], scores[at + WIDTH] = -mean, np.log(max(mean, SMALLEST))
                continue
            own = tallies[at + 2 * WIDTH] / count - mean * mean
            variance = max(squares / counted if layout.equal_variances else own, SMALLEST_VARIANCE)
            scores[at] = -0.5 * (_LOG_2PI + np.log(variance) + mean * mean / variance)
            scores[at + WIDTH] = mean / variance
            scores[at + 2 * WIDTH] = -0.5 / variance


@lean_helper
def _posteriors(
    layout: Layout,
    patterns: Integers,
    scores: Floats,
    out: Floats,
    maxima: Floats,
    log_sums: Floats,
) -> None:
    """The E step. The log-likelihood is a log-sum-exp: the largest term, plus the log of a sum."""
    starts, offsets, moments = layout.list_starts, layout.offsets, layout.moments
    n_blocks = len(scores) // (layout.n_slots * WIDTH)
    width, measured = n_blocks * WIDTH, layout.item_slots[-1] * WIDTH
    for b in range(n_blocks):
        block = scores[b * layout.n_slots * WIDTH :]
        for i in range(len(patterns)):
            pattern, score = patterns[i], load(block, 0)
            for group in range(starts[pattern], starts[pattern + 1]):
                one, two, three, four = _group(offsets, group)
                pair = load(block, one) + load(block, two)
                score = score + (pair + (load(block, three) + load(block, four)))
            for m in range(moments.shape[1]):
                score = score + load(block, measured + m * WIDTH) * spread(moments[pattern, m])
            store(out, i * width + b * WIDTH, score)

    for i in range(len(patterns)):
        highest = load(out, i * width)
        for b in range(1, n_blocks):
            highest = maximum(highest, load(out, i * width + b * WIDTH))
        maxima[i] = largest(highest)
        for b in range(n_blocks):
            at = i * width + b * WIDTH
            store(out, at, load(out, at) - spread(maxima[i]))
    exponentiate(out, len(patterns) * width)
    for i in range(len(patterns)):
        added = load(out, i * width)
        for b in range(1, n_blocks):
            added = added + load(out, i * width + b * WIDTH)
        log_sums[i] = total(added)
        for b in range(n_blocks):
            at = i * width + b * WIDTH
            store(out, at, load(out, at) * spread(1 / log_sums[i]))
    take_logs(log_sums, len(patterns))


@lean_helper
def add_tallies(
    layout: Layout, patterns: Integers, counts: Floats, k: int, posteriors: Floats, tallies: Floats
) -> None:
    """Count patterns in the slots that they list, by their posteriors."""
    compiled_once()
    starts, offsets, moments = layout.list_starts, layout.offsets, layout.moments
    n_blocks = len(tallies) // (layout.n_slots * WIDTH)
    measured = layout.item_slots[-1] * WIDTH
    for b in range(n_blocks):
        block = tallies[b * layout.n_slots * WIDTH :]
        for i in range(len(patterns)):
            pattern = patterns[i]
            share = load(posteriors, (i * n_blocks + b) * WIDTH) * spread(counts[pattern])
            store(block, 0, load(block, 0) + share)
            groups = range(starts[pattern], starts[pattern + 1])
            if k - b * WIDTH > WIDTH // 2:
                for group in groups:
                    for offset in _group(offsets, group):
                        store(block, offset, load(block, offset) + share)
            else:
                for group in groups:
                    for offset in _group(offsets, group):
                        add_to_first_half(block, offset, share)
            for m in range(moments.shape[1]):
                to = measured + m * WIDTH
                store(block, to, load(block, to) + share * spread(moments[pattern, m]))


@lean_helper
def tally_commonest(layout: Layout, tallies: Floats) -> None:
    """Give each item's commonest level all that its other slots have not counted."""
    compiled_once()
    item_slots = layout.item_slots
    for block in range(0, len(tallies), layout.n_slots * WIDTH):
        for item in range(len(item_slots) - 1):
            first = block + item_slots[item] * WIDTH
            rest = load(tallies, block)
            for at in range(first + WIDTH, block + item_slots[item + 1] * WIDTH, WIDTH):
                rest = rest - load(tallies, at)
            store(tallies, first, maximum(rest, spread(0.0)))


@lean_helper
def em_step(sample: Sample, tallies: Floats, following: Floats, space: StepSpace) -> float:
    """Write the tallies that follow, and return the log-likelihood of those given."""
    compiled_once()
    layout, patterns, counts, k = sample
    scores, posteriors, maxima, log_sums = space
    _fill_scores(layout, k, tallies, scores)
    for at in range(0, len(following), WIDTH):
        store(following, at, spread(0.0))
    log_lik = 0.0
    for start in range(0, len(patterns), CHUNK):
        chunk = patterns[start : start + CHUNK]
        _posteriors(layout, chunk, scores, posteriors, maxima, log_sums[start:])
        add_tallies(layout, chunk, counts, k, posteriors, following)
        part = 0.0
        for i in range(len(chunk)):
            part += counts[chunk[i]] * (maxima[i] + log_sums[start + i])
        log_lik += part
    tally_commonest(layout, following)
    return log_lik


def by_class(sample: Sample, tallies: Floats) -> Floats:
    """Rearrange tallies as a table of classes by slots."""
    n_slots = sample.layout.n_slots
    return tallies.reshape(-1, n_slots, WIDTH).transpose(0, 2, 1).reshape(-1, n_slots)[: sample.k]


def in_blocks(table: Floats) -> Floats:
    """Undo ``by_class``."""
    whole = np.concatenate([table, np.zeros((-len(table) % WIDTH, table.shape[1]))])
    return whole.reshape(-1, WIDTH, table.shape[1]).transpose(0, 2, 1).flatten()
