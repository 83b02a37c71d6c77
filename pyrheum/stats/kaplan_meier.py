"""Curves of time to an event and the log-rank test, as R's ``survfit`` and ``survdiff``.

lifelines has other limits and medians, is slower than R, and on pandas 3 gives warnings that
cannot be silenced safely in threads.
"""

from typing import NamedTuple

import numpy as np
import scipy

from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.stats.risk_sets import RiskSets

_TOLERANCE = np.finfo(float).eps ** 0.5  # R's, for a curve that rests on one half.


class LogRank(NamedTuple):
    """The log-rank test that all groups share one curve."""

    statistic: float = np.nan
    df: int = 0
    p_value: float = np.nan


def kaplan_meier(
    time: Floats,
    event: Mask,
    *,
    z: float,
    scale: str,
    weights: Floats | None = None,
    entry: Floats | None = None,
) -> dict[str, np.ndarray]:
    """Return the columns of a curve, with a row for each time of an event or of censoring.

    The errors are Greenwood's or, with ``weights``, robust. They are undefined once it is zero.
    """
    sets = RiskSets(time, event, weights, entry)
    if weights is None:
        steps = sets.hazard / np.maximum(sets.n_risk - sets.n_event, 1)
        error = sets.survival * np.sqrt(np.cumsum(steps))
    else:
        error = np.sqrt(sets.variance(event))
    error[sets.survival <= 0] = np.nan
    return _curve(sets, event, sets.survival, error, z, scale)


def aalen_johansen(
    time: Floats,
    cause: Integers,
    kind: int = 1,
    *,
    z: float,
    scale: str,
    weights: Floats | None = None,
    entry: Floats | None = None,
) -> dict[str, np.ndarray]:
    """Return the same columns for the cumulative incidence of one ``kind`` of event.

    Aalen and Johansen, Scand J Stat 1978;5:141, with ``survfit``'s robust errors.
    """
    sets, own = RiskSets(time, cause, weights, entry), cause == kind
    return _curve(sets, own, sets.incidence(own), np.sqrt(sets.variance(own)), z, scale)


def _curve(
    sets: RiskSets, events: Mask, estimate: Floats, error: Floats, z: float, scale: str
) -> dict[str, np.ndarray]:
    low, high = curve_limits(estimate, error, z, scale)
    counts = {"time": sets.times, "n_risk": sets.n_risk, "n_event": sets.leaving(events)}
    counts["n_censor"] = sets.leaving(sets.cause == 0)
    return counts | {"estimate": estimate, "std_error": error, "conf_low": low, "conf_high": high}


def curve_limits(estimate: Floats, error: Floats, z: float, scale: str) -> Floats:
    """Return the lower and upper limits of probabilities, on the scale of R's ``conf.type``."""
    reach = np.array([[-z], [z]]) * error
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if scale == "log":
            limits = estimate * np.exp(reach / estimate)
        elif scale == "log-log":
            power = np.exp(reach / estimate / np.log(estimate))
            limits = np.where(estimate < 1, estimate**power, np.nan)
        else:
            limits = estimate + reach
    return limits.clip(0, 1)


def median(time: Floats, curve: Floats) -> float:
    """Find when a curve falls to one half: if it rests there and falls again, the midpoint."""
    reached, passed = time[curve < 0.5 + _TOLERANCE], time[curve < 0.5 - _TOLERANCE]
    if not len(reached):
        return np.nan
    return float((reached[0] + (passed[0] if len(passed) else reached[0])) / 2)


def log_rank(time: Floats, event: Mask, group: Integers) -> LogRank:
    """Compare groups. As in R, one that has nobody at risk at any event does not count."""
    times, n_event = np.unique(time[event], return_counts=True)
    codes = np.unique(group[time >= times.min(initial=np.inf)])
    if len(codes) < 2:
        return LogRank()
    samples = [np.sort(time[group == code]) for code in codes]
    at_risk = np.array([len(sample) - sample.searchsorted(times) for sample in samples])
    n_risk = at_risk.sum(axis=0)
    shares = at_risk / n_risk
    spread = n_event * (n_risk - n_event) / np.maximum(n_risk - 1, 1)
    if not spread.any():  # All who are at risk have the event at once: 0 / 0.
        return LogRank()
    observed = np.bincount(group[event], minlength=codes[-1] + 1)[codes]
    excess = (observed - shares @ n_event)[1:]
    variance = (np.diag(shares @ spread) - (shares * spread) @ shares.T)[1:, 1:]
    statistic, df = float(excess @ np.linalg.solve(variance, excess)), len(excess)
    return LogRank(statistic, df, float(scipy.special.chdtrc(df, statistic)))
