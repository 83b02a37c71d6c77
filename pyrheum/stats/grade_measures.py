"""How good the predicted chances of ordered levels are. ``chances`` has a column for each code."""

import numpy as np

from pyrheum.core.arrays import Floats, Integers
from pyrheum.stats.calibration_fits import CERTAINTY
from pyrheum.stats.concordance import Pairs
from pyrheum.stats.measured import Measured, RowSample, explained, mean_of


def grade_measures(
    codes: Integers,
    chances: Floats,
    *,
    weights: Floats | None = None,
    patients: Integers | None = None,
) -> dict[str, Measured]:
    """Return c, brier, scaled_brier and log_loss.

    C is the share of pairs with different levels that the expected code puts in order; for a
    proportional odds model it is rms's. The Brier score is summed over the levels.
    """
    sample, levels = RowSample(weights, patients), np.arange(chances.shape[1])
    had = codes[:, np.newaxis] == levels
    squared = mean_of(_squared_errors(codes, chances), weights)
    null = mean_of(((np.average(had, 0, weights) - had) ** 2).sum(axis=1), weights)
    least = chances[chances > 0].min(initial=CERTAINTY)
    loss = mean_of(-np.log(chances[had].clip(least)), weights)
    return {
        "c": Pairs.of_grades(codes).measured(_expected(chances), weights, patients),
        "brier": Measured(squared[0], sample.std_error(squared[1]), "log"),
        "scaled_brier": explained(squared, null, sample),
        "log_loss": Measured(loss[0], sample.std_error(loss[1]), "log"),
    }


def grade_measure(
    name: str, codes: Integers, chances: Floats, weights: Floats | None = None
) -> float:
    """Return the estimate of "c" or "brier", without the work of the others."""
    if name == "c":
        return Pairs.of_grades(codes).c(_expected(chances), weights)
    return mean_of(_squared_errors(codes, chances), weights)[0]


def _expected(chances: Floats) -> Floats:
    # Summed level by level, so that equal rows give exactly equal scores.
    return np.asarray(sum(level * own for level, own in enumerate(chances.T)))


def _squared_errors(codes: Integers, chances: Floats) -> Floats:
    return np.asarray(sum((own - (codes == level)) ** 2 for level, own in enumerate(chances.T)))
