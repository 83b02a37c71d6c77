"""Differences between classes' means, with limits that keep the skew of each mean's own."""

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats, Integers
from pyrheum.mixture.inference.class_means import ClassMeans
from pyrheum.regression.wald import normal_p_values, normal_quantile

_TESTED_AT = 0.95  # A p-value is under 0.05 just when the interval of this level leaves out zero.


def pairs_of(k: int, reference: int | None) -> tuple[Integers, Integers]:
    """Return each class and the one that it is compared with: every pair, or one reference."""
    if reference is None:
        earlier, later = np.triu_indices(k, 1)
        return later, earlier
    return np.delete(np.arange(k), reference), np.full(k - 1, reference)


def contrasted(means: ClassMeans, contrasts: Floats, level: float) -> pd.DataFrame:
    """Tabulate weighted sums of the means, a row of ``contrasts`` each.

    Limits are recovered from those of the means (Zou and Donner 2008), as in Newcombe's interval
    for two shares.
    """
    errors = np.sqrt(means.variances)
    correlation = means.covariance / np.maximum(np.outer(errors, errors), 1e-300)
    np.fill_diagonal(correlation, 1)

    def combined(parts: Floats) -> Floats:
        return np.sqrt(np.maximum(np.sum(parts @ correlation * parts, axis=1), 1e-300))

    def margins(level: float) -> list[Floats]:
        own = means.table(level)
        sides = own["estimate"] - own["conf_low"], own["conf_high"] - own["estimate"]
        return [combined(contrasts * np.where(contrasts > 0, *x)) for x in (sides, sides[::-1])]

    estimate, (below, above) = contrasts @ means.estimate, margins(level)
    z = normal_quantile(_TESTED_AT) * estimate / np.where(estimate > 0, *margins(_TESTED_AT))
    return pd.DataFrame(
        {
            "estimate": estimate,
            "std_error": combined(contrasts * means.table(level)["std_error"]),
            "conf_low": estimate - below,
            "conf_high": estimate + above,
            "p_value": normal_p_values(z),
        }
    )


def holm(p_values: Floats) -> Floats:
    """Allow for the number of tests, as R's ``p.adjust`` does by default."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
