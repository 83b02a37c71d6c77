"""Confidence intervals that several results share."""

from typing import Any

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.regression.wald import normal_quantile
from pyrheum.stats.metrics import ratio


def percentile(replicates: Floats, level: float) -> tuple[float, float]:
    """Return the percentile interval of the replicates that are defined, as R's ``quantile``."""
    defined = replicates[~np.isnan(replicates)]
    if not len(defined):
        return np.nan, np.nan
    low, high = np.quantile(defined, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)


def wilson(successes: Any, trials: Any, level: float) -> tuple[Any, Any]:
    """Return Wilson's score interval, as R's ``prop.test(correct = FALSE)``."""
    z = normal_quantile(level)
    reach = z * np.sqrt(ratio(successes * (trials - successes), trials) + z**2 / 4)
    low, high = ((successes + z**2 / 2 + side * reach) / (trials + z**2) for side in (-1, 1))
    # The ends are set exactly, so that rounding cannot leave an estimate outside its interval.
    return low * (successes > 0), np.maximum(np.minimum(high, 1), successes == trials)


def clopper_pearson(successes: int, trials: int, level: float) -> tuple[float, float]:
    """Return the exact interval, as R's ``binom.test``."""
    from scipy.special import betaincinv

    if not trials:
        return np.nan, np.nan
    failures, tail = trials - successes, (1 - level) / 2
    return (
        betaincinv(successes, failures + 1, tail) if successes else 0.0,
        betaincinv(successes + 1, failures, 1 - tail) if failures else 1.0,
    )
