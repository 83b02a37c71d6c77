"""The smooth curve of outcome on prediction, with a band, for any kind of outcome."""

from typing import Any

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.regression.wald import normal_quantile
from pyrheum.stats import intervals, ranks
from pyrheum.stats.metrics import ratio

_SPAN, _ANCHOR_GAP = 2 / 3, 0.01  # The defaults of R's lowess.
_BARS = 50


def smooth_curve(
    observed: Any,
    predicted: Floats,
    level: float = 0.95,
    *,
    weights: Floats | None = None,
    patients: Integers | None = None,
) -> dict[str, Floats]:
    """Return the columns predicted, observed, conf_low and conf_high at the curve's knots.

    The curve is R's ``lowess(predicted, observed, iter = 0)``. The band is pointwise: Wilson's for
    true-or-false outcomes and normal for numbers, on the effective number of rows at each knot.
    """
    if weights is not None:
        kept = weights > 0
        observed, predicted, weights = observed[kept], predicted[kept], weights[kept]
        patients = None if patients is None else patients[kept]
    knots, fitted, effective = _lowess(observed, predicted, weights)
    if patients is not None or observed.dtype != bool:
        residuals = observed - np.interp(predicted, knots, fitted)
    if patients is not None:
        weighted = residuals if weights is None else weights * residuals
        totals = np.bincount(patients, weighted)
        effective /= np.fmax(ratio(totals @ totals, weighted @ weighted), 1)
    if observed.dtype == bool:
        low, high = intervals.wilson(fitted.clip(0, 1) * effective, effective, level)
    else:
        variance = _lowess(residuals**2, predicted, weights, straight=False)[1]
        reach = normal_quantile(level) * np.sqrt(variance / effective)
        low, high = fitted - reach, fitted + reach
    return {"predicted": knots, "observed": fitted, "conf_low": low, "conf_high": high}


def histogram(predicted: Floats) -> dict[str, Any]:
    """Return the columns edge_low, edge_high and n of equal bars over the predictions."""
    low, high = predicted.min(), predicted.max()
    edges = np.linspace(low, max(high, low + 1e-3), _BARS + 1)
    return {"edge_low": edges[:-1], "edge_high": edges[1:], "n": np.histogram(predicted, edges)[0]}


def _lowess(
    y: Any, predicted: Floats, weights: Floats | None, *, straight: bool = True
) -> tuple[Floats, Floats, Floats]:
    """Return the knots of Cleveland's smoother, its heights, and the rows that each is worth.

    As in R, it is fitted about once in each hundredth of the range, and is straight between.
    statsmodels' lowess departs from R's when most risks are tied, as a small model's are.
    """
    if weights is None and y.dtype == bool:
        x, controls, cases = ranks.tally(y, predicted)
        rows = squares = (controls + cases).astype(float)
        sums = cases.astype(float)
    else:
        x, which = np.unique(predicted, return_inverse=True)
        weights = np.ones(len(y)) if weights is None else weights
        rows, squares, sums = (
            np.bincount(which, weights * z).astype(float) for z in (1, weights, y)
        )
    spread = x[-1] - x[0]
    rising, neighbours = np.sort(predicted), max(int(_SPAN * len(y) + 1e-7), min(2, len(y)))
    starts, ends = rising[: len(y) - neighbours + 1], rising[neighbours - 1 :]

    anchors = [0]
    while anchors[-1] < len(x) - 1:
        within = int(x.searchsorted(x[anchors[-1]] + _ANCHOR_GAP * spread, "right")) - 1
        anchors.append(max(within, anchors[-1] + 1))
    knots, fitted, effective = (
        x[anchors],
        (sums / rows)[anchors],
        rows[anchors] ** 2 / squares[anchors],
    )
    # The nearest neighbours are the window whose middle is closest to the knot.
    windows = (starts[:-1] / 2 + ends[1:] / 2).searchsorted(knots)
    radii = np.maximum(knots - starts[windows], ends[windows] - knots)
    least = (0.001 * spread) ** 2 if straight else np.inf
    work = np.empty((3, len(x)))
    for i in np.flatnonzero(radii):
        low, high = knots[i] - 0.999 * radii[i], knots[i] + 0.999 * radii[i]
        near = slice(x.searchsorted(low), x.searchsorted(high, "right"))
        gaps = np.subtract(x[near], knots[i], out=work[0, near])
        shares = _local_shares(gaps, rows[near], radii[i], least, work[1:, near])
        fitted[i] = shares @ sums[near]
        effective[i] = 1 / (np.square(shares, out=shares) @ squares[near])
    return knots, fitted, effective


def _local_shares(
    gaps: Floats, rows: Floats, radius: float, least_variance: float, work: Floats
) -> Floats:
    """Return a row's share in the height, at gap 0, of a line fitted with tricube weights.

    It overwrites ``gaps`` and ``work``: new arrays for each knot would double the time.
    """
    far, close = work
    np.abs(np.multiply(gaps, 1 / radius, out=far), out=far)
    far[gaps.searchsorted(-0.001 * radius) : gaps.searchsorted(0.001 * radius, "right")] = 0
    np.subtract(1, np.multiply(np.square(far, out=close), far, out=close), out=close)
    shares = np.multiply(np.square(close, out=far), close, out=far)
    weights = np.multiply(shares, rows, out=close)
    total = weights.sum()
    mean_gap = weights @ gaps / total
    gaps -= mean_gap
    variance = np.multiply(weights, gaps, out=weights) @ gaps / total
    gaps *= -mean_gap / variance / total if variance > least_variance else 0
    gaps += 1 / total
    shares *= gaps
    return shares
