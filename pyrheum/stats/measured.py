"""A measure of performance with its standard error, from each row's influence on it."""

from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from pyrheum.core.arrays import Floats, Integers
from pyrheum.regression.wald import normal_quantile

# The scales on which measures are nearly normal: there, back again, and the slope of the first.
_SCALES: dict[str, tuple[Any, Any, Any]] = {
    "plain": (np.positive, np.positive, np.ones_like),
    "log": (np.log, np.exp, np.reciprocal),
    "logit": (logit, expit, lambda x: 1 / (x * (1 - x))),
    "explained": (lambda x: -np.log1p(-x), lambda x: -np.expm1(-x), lambda x: 1 / (1 - x)),
}


class Measured(NamedTuple):
    """An estimate and its standard error. Limits are found, and studies pooled, on ``scale``."""

    estimate: float
    std_error: float
    scale: str = "plain"

    def transformed(self) -> tuple[float, float]:
        """Return the estimate and its error on the scale. At the scale's end the error is NaN."""
        there, _, slope = _SCALES[self.scale]
        with np.errstate(all="ignore"):
            value = np.float64(self.estimate)
            error = self.std_error * slope(value) if np.isfinite(there(value)) else np.nan
            return float(there(value)), float(error)

    def restored(self, values: Any) -> Any:
        """Bring values back from the scale."""
        with np.errstate(over="ignore"):
            return _SCALES[self.scale][1](values)

    def limits(self, level: float) -> tuple[float, float]:
        """Return a normal interval on the scale."""
        centre, error = self.transformed()
        reach = normal_quantile(level) * error
        return float(self.restored(centre - reach)), float(self.restored(centre + reach))


class Sampling(Protocol):
    """How the rows came about. An influence is a measure's derivative by each row's weight."""

    @property
    def weights(self) -> Floats | None: ...

    @property
    def is_simple(self) -> bool:
        """Whether a model's own standard errors hold."""

    def std_error(self, influence: Floats) -> float: ...


class RowSample(NamedTuple):
    """Rows that each stand for ``weights`` alike rows, and that belong to ``patients``."""

    weights: Floats | None = None
    patients: Integers | None = None

    @property
    def is_simple(self) -> bool:
        """Whether the rows are independent."""
        return self.patients is None

    def std_error(self, influence: Floats) -> float:
        """Return the sandwich error, which for a mean is its SD over the root of n."""
        weighted = influence if self.weights is None else self.weights * influence
        if self.patients is None:
            n = len(influence) if self.weights is None else self.weights.sum()
            squares = weighted @ influence
        else:
            totals = np.bincount(self.patients, weighted).astype(float)
            n, squares = np.count_nonzero(np.bincount(self.patients)), totals @ totals
        return float(np.sqrt(squares * n / (n - 1))) if n > 1 else np.nan


def mean_of(values: Floats, weights: Floats | None) -> tuple[float, Floats]:
    """Return a mean and its influence."""
    total = len(values) if weights is None else weights.sum()
    mean = (values.sum() if weights is None else values @ weights) / total
    return float(mean), (values - mean) / total


def ratio_of(top: tuple[float, Floats], bottom: tuple[float, Floats]) -> tuple[float, Floats]:
    """Divide two estimates that come with their influences."""
    if not bottom[0]:
        return np.nan, np.full(len(top[1]), np.nan)
    quotient = top[0] / bottom[0]
    return quotient, (top[1] - quotient * bottom[1]) / bottom[0]


def explained(
    error: tuple[float, Floats], null_error: tuple[float, Floats], sample: Sampling
) -> Measured:
    """Return the share of a null model's error that a model removes, as R² is."""
    left, influence = ratio_of(error, null_error)
    return Measured(1 - left, sample.std_error(influence), "explained")


def measure_table(measures: dict[str, Measured], level: float) -> pd.DataFrame:
    """Return a row per measure: metric, estimate, std_error, conf_low and conf_high."""
    rows = [(name, *each[:2], *each.limits(level)) for name, each in measures.items()]
    return pd.DataFrame(rows, columns=["metric", "estimate", "std_error", "conf_low", "conf_high"])
