"""Bootstrap intervals of a fixed model's metrics on an external cohort."""

from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.arguments import proportion
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.core.random import Seed
from pyrheum.data.numbers import at_least
from pyrheum.data.tables import patient_numbers
from pyrheum.stats import intervals, metrics, ranks
from pyrheum.stats.ranks import Events


def bootstrap_metrics(
    events: Events,
    probabilities: Floats,
    cutoff: float = 0.5,
    *,
    groups: Any = None,
    times: int = 1000,
    fraction: float = 1.0,
    level: float = 0.95,
    seed: Seed = 1,
    predictive_values: bool = False,
) -> pd.DataFrame:
    """Return each of ``metrics.METRICS`` on all rows, with its percentile interval.

    Each sample is R's ``sample.int(n, floor(fraction * n), replace = TRUE)``, not stratified.

    Parameters
    ----------
    events, probabilities : array of bool, array of float
        The outcome and the predicted risk of each row, with nothing missing.
    cutoff : float
        A row is called positive at or above it.
    groups : array, optional
        Each row's patient, by position. Patients are then drawn whole, numbered in order of
        first appearance as by R's ``unique``.
    times, fraction : int, float
        The number of samples and their size. Wang et al. drew 1,000 samples of 0.75, which makes
        intervals about 15% wider than the cohort warrants.
    level : float
        The confidence level.
    seed : int or RRandom
        The ``set.seed`` that precedes the draws.
    predictive_values : bool
        Whether to add ppv and npv.

    Returns
    -------
    DataFrame
        metric, estimate, conf_low, conf_high, and samples: how many of the samples defined the
        metric. One that lacks an outcome has no AUC.

    References
    ----------
    Efron and Tibshirani (1993), An Introduction to the Bootstrap.
    Wang et al. (2022), JAMA Netw Open, on predicting response in ankylosing spondylitis.
    """
    from pyrheum.stats.resampling import cell_counts, resamples, tallier  # It loads numba.

    level = proportion("level", level)
    fraction = 1 if fraction == 1 else proportion("fraction", fraction)
    patients = None if groups is None else patient_numbers(pd.Series(groups))
    if patients is not None and len(patients) != len(events):
        raise DataError(f"groups has {len(patients):,} values for {len(events):,} rows.")
    units = len(events) if patients is None else int(patients.max(initial=-1)) + 1
    size = int(fraction * units)
    if size < 2:
        raise DataError(
            f"A bootstrap sample must hold at least two patients, but would hold {size} of "
            f"{units}. Use a larger cohort or fraction."
        )

    tallies = tallier(events, probabilities)
    positive = at_least(probabilities, cutoff)
    cells = 2 * ~positive + ~events  # TP, FP, FN, TN
    squared_errors = (probabilities - events) ** 2
    names = [*metrics.METRICS, "ppv", "npv"] if predictive_values else metrics.METRICS
    slices = []
    for drawn in resamples([units], times, seed, draws=[size], width=len(events)):
        weights = drawn if patients is None else drawn.take(patients, axis=1)
        table = cell_counts(weights, cells, 4)
        with np.errstate(invalid="ignore"):
            values = {"auc": ranks.area(*tallies(weights)), **metrics.table_metrics(*table.T)}
        values["brier"] = weights @ squared_errors / table.sum(axis=1)
        values |= metrics.predictive_values(*table.T)
        slices.append([values[name] for name in names])

    estimates = metrics.metrics(events, probabilities, cutoff)
    counts = metrics.confusion_counts(events, positive)
    estimates |= metrics.predictive_values(*counts)
    rows = [
        (name, estimates[name], *intervals.percentile(samples, level), np.isfinite(samples).sum())
        for name, samples in zip(names, np.concatenate(slices, axis=1), strict=True)
    ]
    return pd.DataFrame(rows, columns=["metric", "estimate", "conf_low", "conf_high", "samples"])
