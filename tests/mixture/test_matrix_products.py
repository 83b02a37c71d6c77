import numba
import numpy as np
import pytest

from pyrheum.mixture.models.severity.matrix_products import add_row_products, multiply


@numba.njit
def products(left, right, down, across, product, rows):
    multiply(left, down, across, right, 32, product)
    add_row_products(product, right, 32, rows)


@pytest.mark.parametrize("transposed", [False, True])
def test_products_of_every_small_shape_equal_numpys(transposed):
    rng = np.random.default_rng(1)
    for m, n in np.ndindex(7, 5):
        left, right = rng.normal(size=(m + 1, n + 1)), rng.normal(size=(n + 1, 32))
        product, rows = np.empty((m + 1) * 32), np.ones(left.size)
        flat, steps = (left.T.ravel(), (1, m + 1)) if transposed else (left.ravel(), (n + 1, 1))
        products(flat, right.ravel(), *steps, product, rows)
        np.testing.assert_allclose(product, (left @ right).ravel(), atol=1e-12)
        np.testing.assert_allclose(rows, 1 + (left @ right @ right.T).ravel(), atol=1e-12)
