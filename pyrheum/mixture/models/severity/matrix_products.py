"""Small matrix products for kernels. BLAS is no faster on them, and takes long to load.

Matrices are flat, row after row. Each product keeps three by two sums in registers; where a matrix
ends sooner, its last row is worked on again.
"""

from functools import partial

from numpy import uint64 as unsigned  # Such positions spare the check for negative ones.

from pyrheum.core.arrays import Floats
from pyrheum.core.compiled import compiled_once, lean_helper
from pyrheum.mixture.models.lanes import WIDTH, load, spread, store, total

COLUMNS_AT_ONCE = 2 * WIDTH  # Rows must have a multiple of so many.


@partial(lean_helper, fastmath={"contract"})
def multiply(
    left: Floats, down: int, across: int, right: Floats, columns: int, out: Floats
) -> None:
    """Write ``left @ right``. ``down`` and ``across`` are the steps between ``left``'s cells."""
    compiled_once()
    last, inner = len(out) // columns - 1, len(right) // columns
    for a in range(0, last + 1, 3):
        b, c = min(a + 1, last), min(a + 2, last)
        for i in range(0, columns, COLUMNS_AT_ONCE):
            a1 = a2 = b1 = b2 = c1 = c2 = spread(0.0)
            for q in range(inner):
                one, two = load(right, q * columns + i), load(right, q * columns + i + WIDTH)
                x = spread(left[unsigned(a * down + q * across)])
                y = spread(left[unsigned(b * down + q * across)])
                z = spread(left[unsigned(c * down + q * across)])
                a1, b1, c1 = a1 + x * one, b1 + y * one, c1 + z * one
                a2, b2, c2 = a2 + x * two, b2 + y * two, c2 + z * two
            store(out, a * columns + i, a1)
            store(out, b * columns + i, b1)
            store(out, c * columns + i, c1)
            store(out, a * columns + i + WIDTH, a2)
            store(out, b * columns + i + WIDTH, b2)
            store(out, c * columns + i + WIDTH, c2)


@partial(lean_helper, fastmath={"contract"})
def add_row_products(left: Floats, right: Floats, columns: int, out: Floats) -> None:
    """Add ``left @ right.T`` to ``out``."""
    last, n = len(left) // columns - 1, len(right) // columns
    for a in range(0, last + 1, 3):
        b, c = min(a + 1, last), min(a + 2, last)
        for q in range(0, n, 2):
            r = min(q + 1, n - 1)
            a1 = a2 = b1 = b2 = c1 = c2 = spread(0.0)
            for i in range(0, columns, WIDTH):
                one, two = load(right, q * columns + i), load(right, r * columns + i)
                x, y = load(left, a * columns + i), load(left, b * columns + i)
                z = load(left, c * columns + i)
                a1, b1, c1 = a1 + x * one, b1 + y * one, c1 + z * one
                a2, b2, c2 = a2 + x * two, b2 + y * two, c2 + z * two
            # All are read before any is written, so a cell that comes twice is added to once.
            places = a * n + q, b * n + q, c * n + q, a * n + r, b * n + r, c * n + r
            sums = (
                out[unsigned(places[0])] + total(a1),
                out[unsigned(places[1])] + total(b1),
                out[unsigned(places[2])] + total(c1),
                out[unsigned(places[3])] + total(a2),
                out[unsigned(places[4])] + total(b2),
                out[unsigned(places[5])] + total(c2),
            )
            for cell in range(6):
                out[unsigned(places[cell])] = sums[cell]
