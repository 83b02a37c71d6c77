"""Adding up what each of a patient's answers says for each class."""

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import lean_kernel, running_kernels
from pyrheum.mixture.models.independent.em.patterns import Codes
from pyrheum.mixture.models.lanes import WIDTH, aligned, load, padded, store

_PATIENTS_AT_ONCE = 256  # Their sums stay in the fastest cache.


@running_kernels("the latent class engine")
def sums_over_answers(codes: Codes, n_levels: Integers, by_level: Floats) -> Floats:
    """Return classes by patients, from a table of classes by levels. A gap adds nothing."""
    k, n, width = len(by_level), codes.shape[1], padded(len(by_level))
    # A row of zeros stands before each item's levels, where the code -1 finds it.
    starts = np.cumsum(n_levels + 1) - n_levels
    table = aligned(width * (by_level.shape[1] + len(codes))).reshape(-1, width)
    table[np.arange(by_level.shape[1]) + np.arange(1, len(codes) + 1).repeat(n_levels), :k] = (
        by_level.T
    )
    sums = aligned(n * width).reshape(n, width)
    _add_rows(np.ascontiguousarray(codes), starts, table, sums)
    return sums.T[:k].copy()


@lean_kernel
def _add_rows(codes: Codes, starts: Integers, table: Floats, sums: Floats) -> None:
    n, width = sums.shape
    for first in range(0, n, _PATIENTS_AT_ONCE):
        for item in range(len(codes)):
            answers, start = codes[item, first : first + _PATIENTS_AT_ONCE], starts[item]
            for lane in range(0, width, WIDTH):
                for i in range(len(answers)):
                    at, row = (first + i) * width + lane, (start + answers[i]) * width + lane
                    store(sums, at, load(sums, at) + load(table, row))
