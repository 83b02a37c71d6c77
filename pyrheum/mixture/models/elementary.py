"""``exp`` and ``log`` of whole arrays, as loops that vectorise; the C library's do not."""

from functools import partial
from math import factorial, log

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.compiled import lean_helper

_LN2 = log(2)
_EXP_SERIES = tuple(1 / factorial(power) for power in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(19, 0, -2))
# Adding this to a small double leaves its nearest integer in the low bits.
_ROUNDER = 1.5 * 2.0**52
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))
# Smaller results become zero, well before products of them turn subnormal and slow.
_LOWEST_EXPONENT = -300.0
_fused = partial(lean_helper, fastmath={"contract"})  # Multiplications with additions.


@_fused
def exponentiate(values: NDArray[np.float64], count: int) -> None:
    """Replace the first ``count`` values, none above 700, by their exponentials."""
    for i in range(count):
        x = values[i] if values[i] > _LOWEST_EXPONENT else _LOWEST_EXPONENT
        rounded = np.float64(x * (1 / _LN2) + _ROUNDER)
        rest = x - (rounded - _ROUNDER) * _LN2
        series = 0.0
        for coefficient in _EXP_SERIES:
            series = series * rest + coefficient
        power_of_two = np.int64((rounded.view(np.int64) + 1023) << 52).view(np.float64)
        values[i] = series * power_of_two if x > _LOWEST_EXPONENT else 0.0


@_fused
def take_logs(values: NDArray[np.float64], count: int) -> None:
    """Replace the first ``count`` values, all positive, by their natural logarithms."""
    for i in range(count):
        bits = np.float64(values[i]).view(np.int64)
        exponent = (bits - _ROOT_HALF_BITS) >> 52
        mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
        ratio = (mantissa - 1) / (mantissa + 1)
        series = 0.0
        for coefficient in _ATANH_SERIES:
            series = series * (ratio * ratio) + coefficient
        doublings = np.int64(exponent + _ROUNDER_BITS).view(np.float64) - _ROUNDER
        values[i] = doublings * _LN2 + series * ratio
