"""One run of EM, with two savings that leave its optima unchanged.

Steps are extrapolated (SQUAREM; Varadhan and Roland 2008). Between passes over everyone, only
patients whose class is uncertain are revisited (lazy EM; Thiesson, Meek and Heckerman 2001).
"""

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import compiled_once, lean_helper
from pyrheum.mixture.models.independent.em.patterns import Layout, em_kernel
from pyrheum.mixture.models.independent.em.starting import start_at_random
from pyrheum.mixture.models.independent.em.steps import Sample, StepSpace, em_step
from pyrheum.mixture.models.lanes import WIDTH, aligned, load, padded, spread, total

_UNCERTAIN = 1e-2  # A largest posterior below about 0.99.
# Setting the others aside costs a step, which repays only if they are many, over a few cycles.
_LAZY_BELOW, _LAZY_CYCLES = 0.6, 2


@lean_helper
def _lazy_step(
    sample: Sample, settled: Floats, tallies: Floats, following: Floats, space: StepSpace
) -> float:
    """Step on ``sample``, while everyone else keeps the posteriors tallied in ``settled``."""
    compiled_once()
    bound = em_step(sample, tallies, following, space)
    for i in range(len(settled)):
        following[i] += settled[i]
    return bound + _dot(settled, space.scores)


@lean_helper
def _dot(left: Floats, right: Floats) -> float:
    sums = spread(0.0)
    for at in range(0, len(left), WIDTH):
        sums = sums + load(left, at) * load(right, at)
    return total(sums)


@lean_helper
def _extrapolate(now: Floats, one: Floats, two: Floats, longest: float) -> float:
    """Leap from ``now`` along the curve through its next two steps; return the leap's length."""
    change, bend = spread(0.0), spread(0.0)
    for at in range(0, len(now), WIDTH):
        first = load(one, at) - load(now, at)
        second = load(two, at) - load(one, at) - first
        change, bend = change + first * first, bend + second * second
    length = min(max(np.sqrt(total(change) / (total(bend) + 1e-300)), 1.0), longest)
    for i in range(len(now)):
        first = one[i] - now[i]
        leap = now[i] + length * (2 * first + length * (two[i] - one[i] - first))
        # A count that a leap took to zero could never grow again.
        one[i] = max(leap, two[i] / 10)
    return length


def random_start(sample: Sample, seed: int) -> Floats:
    """Return tallies to climb from."""
    return climb(sample, 0.0, 0.0, 0, seed)[0]


def climb(
    sample: Sample, tallies: Floats | float, tolerance: float, most_steps: int, seed: int = -1
) -> tuple[Floats, float, int, bool]:
    """Improve tallies until a round gains less than ``tolerance`` or the steps run out.

    Returns the tallies, a close lower bound on their log-likelihood, the steps, and convergence.
    """
    rows = aligned(4 * padded(sample.k) * sample.layout.n_slots).reshape(4, -1)
    rows[0], spare = tallies, np.empty_like(sample.patterns)
    found = _climb(*sample, rows, spare, *StepSpace.of(sample), float(tolerance), most_steps, seed)
    return rows[0].copy(), *found


@em_kernel
def _climb(
    layout: Layout,
    patterns: Integers,
    counts: Floats,
    k: int,
    rows: Floats,
    uncertain: Integers,
    scores: Floats,
    posteriors: Floats,
    maxima: Floats,
    log_sums: Floats,
    tolerance: float,
    most_steps: int,
    seed: int,
) -> tuple[float, int, bool]:
    """Climb from the first row. Starts are made here too, so that a step is compiled only once."""
    sample = Sample(layout, patterns, counts, k)
    space = StepSpace(scores, posteriors, maxima, log_sums)
    now, one, two, settled = rows[0], rows[1], rows[2], rows[3]
    if seed >= 0:
        start_at_random(sample, seed, now, one, two[: layout.n_slots], uncertain, space)

    steps, longest, reached = 0, 4.0, -np.inf
    while steps < most_steps:
        began = em_step(sample, now, one, space)
        count = 0
        for i in range(len(patterns)):
            uncertain[count] = patterns[i]
            count += log_sums[i] > _UNCERTAIN
        lazy = count < _LAZY_BELOW * len(patterns)
        active = Sample(layout, uncertain[:count] if lazy else patterns, counts, k)
        constant = began - em_step(active, now, two, space) if lazy else 0.0
        for i in range(len(now)):
            settled[i] = one[i] - two[i] if lazy else 0.0
        constant -= _dot(settled, space.scores)

        for cycle in range(_LAZY_CYCLES if lazy else 1):
            if cycle:
                _lazy_step(active, settled, now, one, space)
            reached = _lazy_step(active, settled, one, two, space) + constant
            length = _extrapolate(now, one, two, longest)
            leapt = _lazy_step(active, settled, one, now, space) + constant
            steps += 3
            if leapt >= reached:
                reached, longest = leapt, longest * 4 if length == longest else longest
            else:
                longest = max(length / 4, 1.0)
                for i in range(len(now)):
                    now[i] = two[i]
        # The second limit is the rounding error of the likelihood itself.
        if reached - began < max(tolerance, 2e-15 * abs(began)):
            return reached, steps, True
    return reached, steps, False
