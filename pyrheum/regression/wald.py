"""Wald tests and limits, from estimates and their covariance, for every regression."""

from collections.abc import Sequence
from math import erfc, sqrt
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
import scipy

from pyrheum.core.arguments import proportion
from pyrheum.core.arrays import Floats, Mask

_SINGULAR = 1e-13  # An eigenvalue of correlations that is no more than rounding error.


def wald_table(
    terms: Sequence[Any],
    estimate: Floats,
    std_error: Floats,
    level: float,
    *,
    ratio: str | None = None,
    testable: Mask | None = None,
    limits: tuple[Floats, Floats] | None = None,
    df: float = np.inf,
) -> pd.DataFrame:
    """Tabulate coefficients as R's ``summary`` and ``confint.default`` do.

    ``ratio``, such as "odds_ratio", adds the exponentials of the estimate and its limits. Terms
    that are not ``testable`` get no test or limits. Other ``limits`` may replace Wald's. With
    finite ``df``, tests and limits are Student's, as a linear model's are.
    """
    error = std_error if testable is None else np.where(testable, std_error, np.nan)
    low, high = wald_limits(estimate, error, level, df) if limits is None else limits
    statistic = estimate / error
    p_values = (
        normal_p_values(statistic)
        if df == np.inf
        else 2 * scipy.special.stdtr(df, -np.abs(statistic))
    )
    table = {
        "term": list(terms),
        "estimate": estimate,
        "std_error": std_error,
        "statistic": statistic,
        "p_value": p_values,
        "conf_low": low,
        "conf_high": high,
    }
    if ratio is not None:
        with np.errstate(over="ignore"):
            table[ratio], table[f"{ratio}_low"], table[f"{ratio}_high"] = np.exp(
                [estimate, low, high]
            )
    return pd.DataFrame(table)


def wald_limits(
    estimate: Any, std_error: Any, level: float, df: float = np.inf
) -> tuple[Floats, Floats]:
    """Return the limits of a normal interval or, with finite ``df``, of Student's."""
    upper = (1 + proportion("level", level)) / 2
    reach = normal_quantile(level) if df == np.inf else scipy.special.stdtrit(df, upper)
    return estimate - reach * std_error, estimate + reach * std_error


def normal_quantile(level: float) -> float:
    """Return the half-width of a two-sided normal interval, in standard errors."""
    return -NormalDist().inv_cdf((1 - proportion("level", level)) / 2)


def normal_p_values(statistics: Floats) -> Floats:
    """Return two-sided p-values, without SciPy, whose import takes longer than most fits."""
    return np.array([erfc(abs(z) / sqrt(2)) for z in statistics], dtype=float)


def wald_test(estimate: Floats, covariance: Floats) -> tuple[float, int, float]:
    """Test that all the estimates are 0: chi-squared, its degrees of freedom and the p-value.

    The test is NaN if there is nothing to test, or the covariance is singular or unknown.
    """
    df, variances = len(estimate), covariance.diagonal()
    if not (df and np.isfinite(covariance).all() and (variances > 0).all()):
        return np.nan, df, np.nan
    errors = np.sqrt(variances)
    sizes, directions = np.linalg.eigh(covariance / np.outer(errors, errors))
    if sizes[0] < _SINGULAR:
        return np.nan, df, np.nan
    statistic = float(((estimate / errors) @ directions) ** 2 @ (1 / sizes))
    return statistic, df, float(scipy.special.chdtrc(df, statistic))
