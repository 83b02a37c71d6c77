"""Multiple imputation by chained equations with predictive mean matching, R's ``mice`` default.

It serves inference on coefficients, so it uses the training rows' outcome and adds noise. New
rows never pass through it. van Buuren, Flexible Imputation of Missing Data, 2018.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dsyrk
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtrs

from pyrheum.core.arrays import Floats
from pyrheum.core.parallel import stop_if_cancelled
from pyrheum.prediction.outcomes.outcome import Coded
from pyrheum.prediction.preprocessing.imputation import Coding

# The defaults of mice.
_SWEEPS = 5
_DONORS = 5
_RIDGE = 1e-5


def completions(
    coding: Coding, values: Floats, y: Coded, times: int, random: np.random.Generator
) -> Iterator[Floats]:
    """Yield copies of the rows in which each gap holds another patient's value."""
    gaps, owners = np.isnan(values), coding.owners
    start = np.column_stack([np.nan_to_num(coding.coded(values)), y, np.ones(len(y))])
    needy = [
        (j, np.flatnonzero(owners == j), np.flatnonzero(gaps[:, j]), np.flatnonzero(~gaps[:, j]))
        for j in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0))
    ]
    for _ in range(times):
        completed, coded = np.nan_to_num(values), np.array(start, order="C")
        for _, span, lacking, having in needy:
            coded[np.ix_(lacking, span)] = coded[np.ix_(random.choice(having, len(lacking)), span)]
        products = np.asfortranarray(coded.T @ coded)
        for j, span, lacking, having in needy * _SWEEPS:
            stop_if_cancelled()
            rows = coded[lacking]
            theirs = products[:, span] - rows.T @ rows[:, span]  # Of the rows that have a value.
            gram = dsyrk(-1.0, rows.T, beta=1.0, c=products, lower=True)
            fitted, drawn = _regression(gram, theirs, span, len(having), random)
            donors = having[_matched((coded @ fitted)[having], rows @ drawn, random)]
            completed[lacking, j] = values[donors, j]
            rows[:, span] = coded[np.ix_(lacking, span)] = coded[np.ix_(donors, span)]
            products[:, span] = theirs + rows.T @ rows[:, span]
            products[span] = products[:, span].T
        yield completed


def _regression(
    gram: Floats, cross: Floats, span: NDArray[np.intp], n: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return the coefficients of the ``span`` columns on the rest, and a posterior draw of them.

    ``gram``, which is overwritten, has the lower half of the cross-products, and ``cross`` all
    of those with the ``span``.
    """
    rest = np.ones(len(gram), bool)
    first = int(len(span) > 1)  # A factor's first level follows from the others.
    squares, cross = cross[span].diagonal()[first:], cross[:, first:].copy()
    # Zeros leave the span out of the regression without a copy of the rest.
    rest[span], gram[span], gram[:, span], cross[span] = False, 0.0, 0.0, 0.0
    gram[np.diag_indices_from(gram)] += _RIDGE * n
    factor = dpotrf(gram, lower=True, clean=False, overwrite_a=True)[0]
    fitted, noise = dpotrs(factor, cross, lower=True)[0], np.zeros(cross.shape)
    residual = np.maximum(squares - (cross * fitted).sum(axis=0), 0)
    sigma = np.sqrt(residual / random.chisquare(max(n - rest.sum(), 1), len(squares)))
    noise[rest] = random.normal(size=(rest.sum(), len(squares)))
    return fitted, fitted + sigma * dtrtrs(factor, noise, lower=True, trans=True)[0]


def _matched(offered: Floats, wanted: Floats, random: np.random.Generator) -> NDArray[np.intp]:
    """Pick at random one of the donors whose predictions are nearest to each wanted one."""
    k, order = min(_DONORS, len(offered)), offered[:, 0].argsort()
    rising = offered[order, 0]
    if offered.shape[1] == 1:
        # The nearest k are the run whose middle is closest.
        first = ((rising[:-k] + rising[k:]) / 2).searchsorted(wanted[:, 0])
        value = rising[first + random.integers(k, size=len(wanted))]
    else:
        from scipy.spatial import KDTree

        tree = KDTree(offered, balanced_tree=False, compact_nodes=False)  # Quicker to build.
        nearest = tree.query(wanted, list(range(1, k + 1)))[1]
        value = offered[nearest[np.arange(len(wanted)), random.integers(k, size=len(wanted))], 0]
    # Donors who tie, as all do when the predictors are categories, have an equal chance.
    return order[random.integers(rising.searchsorted(value), rising.searchsorted(value, "right"))]
