"""Measures of prediction on plain arrays, light enough to call on thousands of folds.

``events`` is boolean and ``probabilities`` has no missing value; neither is checked here. A row is
called positive at or above the cutoff. A measure that needs an absent outcome is NaN.
"""

from typing import Any

import numpy as np

from pyrheum.core.arguments import one_of
from pyrheum.core.arrays import Floats
from pyrheum.data.numbers import at_least
from pyrheum.stats import ranks
from pyrheum.stats.ranks import Events

METRICS = ("auc", "accuracy", "sensitivity", "specificity", "f1", "mcc", "brier")


def metrics(events: Events, probabilities: Floats, cutoff: float = 0.5) -> dict[str, float]:
    """Return all of ``METRICS``, in that order."""
    rates = table_metrics(*confusion_counts(events, at_least(probabilities, cutoff)))
    return {"auc": auc(events, probabilities), **rates, "brier": brier(events, probabilities)}


def auc(events: Events, scores: Floats) -> float:
    """Return the chance that a case scores above a control; a tie counts half."""
    cases, controls = scores.compress(events), scores.compress(~events)
    cases.sort()
    controls.sort()
    twice_won = (controls.searchsorted(cases) + controls.searchsorted(cases, "right")).sum()
    return ratio(int(twice_won), 2 * len(cases) * len(controls))


def brier(events: Events, probabilities: Floats) -> float:
    """Return the mean squared error of the probabilities."""
    errors = probabilities - events
    return ratio(float(errors @ errors), len(errors))


def confusion_counts(events: Events, positive: Events) -> tuple[int, int, int, int]:
    """Count the true positives, false positives, false negatives and true negatives."""
    tp = int(np.count_nonzero(events & positive))
    fp, fn = int(np.count_nonzero(positive)) - tp, int(np.count_nonzero(events)) - tp
    return tp, fp, fn, len(events) - tp - fp - fn


def table_metrics(tp: Any, fp: Any, fn: Any, tn: Any) -> dict[str, Any]:
    """Return the measures of one confusion table, or of arrays of them."""
    called = 1.0 * (tp + fp) * (tn + fn)
    # Calling everyone the same earns an MCC of 0: as NaN, it would drop out and flatter a mean.
    spread = ((called + (called == 0)) * (tp + fn) * (tn + fp)) ** 0.5
    return {
        "accuracy": ratio(tp + tn, tp + fp + fn + tn),
        "sensitivity": ratio(tp, tp + fn),
        "specificity": ratio(tn, tn + fp),
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
        "mcc": ratio(tp * tn - fp * fn, spread),
    }


def predictive_values(tp: Any, fp: Any, fn: Any, tn: Any) -> dict[str, Any]:
    """Return the PPV and NPV of one confusion table, or of arrays of them."""
    return {"ppv": ratio(tp, tp + fp), "npv": ratio(tn, tn + fn)}


def best_cutoff(events: Events, scores: Floats, rule: str = "youden") -> float:
    """Return the best cutoff by "youden" or "topleft"; of tied ones, the most sensitive.

    It is finite: where no cutoff beats calling everyone positive, it is the lowest score.
    """
    one_of("cutoff", rule, ranks.CUTOFF_RULES)
    if events.all() or not events.any():
        return np.nan
    counts = ranks.tally(events, scores)
    best = ranks.best_thresholds(counts, rule)[0]
    return float(max(ranks.thresholds(counts.scores)[best], counts.scores[0]))


def ratio(part: Any, whole: Any) -> Any:
    """Divide numbers or arrays, giving NaN where the whole is zero."""
    if isinstance(whole, np.ndarray):
        return part / np.where(whole == 0, np.nan, whole)
    return part / whole if whole else np.nan
