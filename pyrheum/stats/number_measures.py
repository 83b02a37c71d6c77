"""How good the predictions of a number are."""

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.stats.measured import Measured, RowSample, explained, mean_of, ratio_of

_ROUNDING = 1e-12  # Values whose spread is this share of their size are constant.


def number_measures(
    observed: Floats,
    predicted: Floats,
    *,
    weights: Floats | None = None,
    patients: Integers | None = None,
) -> dict[str, Measured]:
    """Return r_squared, rmse, mae, slope and intercept, with sandwich errors.

    R² is one less the squared error over the variance, so it can be negative. The slope is that of
    ``lm(observed ~ predicted)``, and the intercept is the mean of observed less predicted.
    """
    sample, errors = RowSample(weights, patients), observed - predicted
    y, x = _centred(observed, weights), _centred(predicted, weights)
    squared, absolute = mean_of(errors**2, weights), mean_of(np.abs(errors), weights)
    slope = ratio_of(mean_of(x * y, weights), mean_of(x * x, weights))
    bias, rmse = mean_of(errors, weights), squared[0] ** 0.5
    return {
        "r_squared": explained(squared, mean_of(y * y, weights), sample),
        "rmse": Measured(rmse, sample.std_error(squared[1]) / (2 * rmse) if rmse else 0.0, "log"),
        "mae": Measured(absolute[0], sample.std_error(absolute[1]), "log"),
        "slope": Measured(slope[0], sample.std_error(slope[1])),
        "intercept": Measured(bias[0], sample.std_error(bias[1])),
    }


def _centred(values: Floats, weights: Floats | None) -> Floats:
    if np.ptp(values) <= _ROUNDING * np.abs(values).max():
        return np.zeros(len(values))
    return values - mean_of(values, weights)[0]
