"""Whether a model's test predictions rank patients better than chance.

The t test over splits would not do. With five folds or three trials it misses a plainly useful
model, and one split or leave-one-out gives it nothing to work on. This is a score test on the
patients instead. benchmarks/model_verdicts.py measures its errors.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pyrheum.core.arrays import Floats
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.training.resamples import Resamples

_SIGNIFICANT = 0.05
_FEWEST_RANKED = 5  # Patients in a test set. In smaller ones, ranks say too little.


class AgainstChance(NamedTuple):
    """A z statistic, and twice its one-sided p-value for each model that was tried."""

    statistic: float
    p_value: float
    beats_chance: bool


def against_chance(run: Resamples, n_tried: int) -> AgainstChance:
    """Test that outcomes rise with the ranks of their predictions, within the test sets."""
    frame, tested, predictions = run.frame, run.plan.tested, np.concatenate(run.predictions)
    weights = np.ones(len(tested)) if frame.weights is None else frame.weights[tested]
    outcomes, ranks, spreads = np.zeros((3, len(tested)))
    for own in _ranked_together(run):
        excess, scores = frame.outcome.against_chance(frame.y[tested[own]], predictions[own])
        outcomes[own] = _centred(excess, weights[own])
        ranks[own] = _centred(pd.Series(scores).rank(pct=True).to_numpy(), weights[own])
        spreads[own] = outcomes[own].std()
    terms, patients = weights * outcomes * ranks, frame.patients[tested]
    # One row a patient, the null gives the outcomes' variance. That spares a sandwich estimate,
    # which has little power where events are few.
    is_plain = frame.weights is None and frame.n_patients == len(frame)
    variance = np.square(np.bincount(patients, spreads * ranks if is_plain else terms)).sum()
    # Two patients who are alike each help to predict the other, so one accident counts twice.
    variance *= 2 if len(run.plan.splits) > 1 else 1
    statistic = float(terms.sum() / np.sqrt(variance)) if variance else 0.0
    p_value = min(2 * n_tried * float(ndtr(-statistic)), 1.0)
    return AgainstChance(statistic, p_value, p_value < _SIGNIFICANT)


def _centred(values: Floats, weights: Floats) -> Floats:
    return values - np.average(values, weights=weights) if np.ptp(values) else 0 * values


def _ranked_together(run: Resamples) -> list[Rows]:
    """Return each test set's places among the predictions or, if those are poor, each repeat's.

    Ranks across test sets mix the scales of different fits, which errs towards chance.
    """
    frame, tests = run.frame, [split.test for split in run.plan.splits]
    usable = [
        frame.outcome.varies(frame.y[rows]) and len(set(frame.patients[rows])) >= _FEWEST_RANKED
        for rows in tests
    ]
    if np.mean(usable) < 0.5:
        return run.plan.repeats
    ends = np.cumsum(list(map(len, tests)))
    return np.split(np.arange(ends[-1]), ends[:-1])
