"""The loops over a block of patients, of which the likelihood is built.

Only these are worth the compiler's time. Their callers say ``compile_plainly()``.
"""

from functools import partial

from pyrheum.core.arrays import Floats
from pyrheum.core.compiled import compiled_once, lean_helper

borrowing_helper = partial(lean_helper, fastmath={"contract", "reassoc"})


@borrowing_helper
def fill(out: Floats, value: float) -> None:
    compiled_once()
    for i in range(len(out)):
        out[i] = value


@borrowing_helper
def add(out: Floats, scale: float, x: Floats) -> None:
    compiled_once()
    for i in range(len(out)):
        out[i] += scale * x[i]


@borrowing_helper
def add_product(out: Floats, scale: float, x: Floats, y: Floats) -> None:
    compiled_once()
    for i in range(len(out)):
        out[i] += scale * x[i] * y[i]


@borrowing_helper
def set_product(out: Floats, x: Floats, y: Floats) -> None:
    compiled_once()
    for i in range(len(out)):
        out[i] = x[i] * y[i]


@borrowing_helper
def combine(out: Floats, scales: Floats, rows: Floats) -> None:
    """Add up the first rows, each times its scale."""
    compiled_once()
    fill(out, 0.0)
    for row in range(len(scales)):
        add(out, scales[row], rows[row])


@borrowing_helper
def dot(x: Floats, y: Floats) -> float:
    compiled_once()
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total
