"""One measure from several trials or regions, pooled as by metafor's ``rma``."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, stdtrit

from pyrheum.core.arrays import Floats
from pyrheum.regression.wald import normal_quantile
from pyrheum.stats.measured import Measured

_GRID = 200  # The likelihood can have two peaks, so it is searched before it is climbed.


class MetaAnalysis(NamedTuple):
    """The mean over settings, and the range in which a new setting's value is expected.

    ``std_error`` and ``tau_squared`` are on the measure's scale for pooling, such as the logit of
    an AUC. ``p_value`` is that of Cochran's ``q``, the test that all settings are alike.
    """

    k: int
    estimate: float = np.nan
    conf_low: float = np.nan
    conf_high: float = np.nan
    prediction_low: float = np.nan
    prediction_high: float = np.nan
    std_error: float = np.nan
    tau_squared: float = np.nan
    i_squared: float = np.nan
    q: float = np.nan
    p_value: float = np.nan


def random_effects(
    studies: Sequence[Measured], level: float = 0.95, *, small_sample: bool = True
) -> MetaAnalysis:
    """Pool by REML those studies that have an error; it takes two.

    The limits are those of ``rma(test = "adhoc")``: Knapp and Hartung's (Stat Med 2003;22:2693),
    except that studies which agree by chance do not narrow them. Without ``small_sample`` they are
    the normal ones of ``rma``'s default, which are too narrow.
    """
    z = normal_quantile(level)
    y, error = np.reshape([each.transformed() for each in studies], (-1, 2)).T
    usable = np.isfinite(y) & np.isfinite(error) & (error > 0)
    y, variance, k = y[usable], error[usable] ** 2, int(usable.sum())
    if k < 2:
        return MetaAnalysis(k)
    between = _between(y, variance)
    weights = 1 / (variance + between)
    mean, spread = weights @ y / weights.sum(), 1 / weights.sum()
    if small_sample:
        scatter = weights @ (y - mean) ** 2 / (k - 1)
        z, spread = stdtrit(k - 1, (1 + level) / 2), spread * max(scatter, 1)
    reach = z * np.sqrt([0, spread, spread, spread + between, spread + between])
    fixed = 1 / variance
    q = fixed @ (y - fixed @ y / fixed.sum()) ** 2
    typical = (k - 1) / (fixed.sum() - fixed @ fixed / fixed.sum())
    values = [*studies[0].restored(mean + reach * [0, -1, 1, -1, 1]), np.sqrt(spread), between]
    values += [between / (between + typical), q, chdtrc(k - 1, q)]
    return MetaAnalysis(k, *map(float, values))


def _between(y: Floats, variance: Floats) -> float:
    """Return the variance between studies that has the greatest restricted likelihood."""
    from scipy.optimize import brentq

    def score(between: float) -> float:
        w = 1 / (variance + between)
        return float(w**2 @ (y - w @ y / w.sum()) ** 2 - w.sum() + w @ w / w.sum())

    most = 2 * np.ptp(y) ** 2 + variance.max()
    grid = np.append(0, np.geomspace(variance.min() / 1000, most, _GRID))
    w = 1 / (variance + grid[:, np.newaxis])
    gaps = y - (w @ y / w.sum(axis=1))[:, np.newaxis]
    best = int(((np.log(w) - w * gaps**2).sum(axis=1) - np.log(w.sum(axis=1))).argmax())
    low, high = grid[max(best - 1, 0)], grid[min(best + 1, _GRID)]
    if score(low) <= 0 or score(high) >= 0:
        return float(grid[best])
    return float(brentq(score, low, high, xtol=1e-14 * high))
