"""The kernel of chained equations, apart so that a fit with no gaps does not import numba."""

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats
from pyrheum.core.compiled import lean_kernel, running_kernels


@running_kernels("chained equations")
@lean_kernel
def fill_expected(
    coded: Floats,
    gaps: NDArray[np.bool_],
    slopes: Floats,
    intercepts: Floats,
    limits: Floats,
    times: int,
) -> None:
    """Put each gap at its expected value given the rest of its row, going round ``times``."""
    for i in range(len(coded)):
        for _ in range(times):
            for j in range(len(slopes)):
                if gaps[i, j]:
                    expected = intercepts[j]
                    for k in range(len(slopes)):
                        expected += slopes[j, k] * coded[i, k]
                    coded[i, j] = min(max(expected, limits[0, j]), limits[1, j])
