"""Whether classes that differ only in how much have a gap between them.

A severity that is flat, heavy-tailed or cut off by entry criteria is not the model's, and classes
mend its shape. But patients do not thin out between such classes, as they do between real levels.
They are counted where their own answers put them: a fitted severity would turn the sharp edges of
a total score into humps.
"""

from itertools import combinations

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.mixture.models.severity.factor_mixture import SeverityMixture
from pyrheum.mixture.verdict.rivals import BEYOND_DOUBT, GAP_DEPTH, HALVES

_Z = 1.645  # The one-sided 5% level.
_AGAINST = 0.1  # Of a squared difference in how much, so much may run the other way by chance.
# Places on the line from one class (0) to another (1). A stretch is a third of the way.
_PLACES, _STRETCH = np.linspace(-0.75, 1.75, 31), 4
_CENTRES = _PLACES[_STRETCH // 2 : -_STRETCH // 2]
_BETWEEN = np.flatnonzero(np.abs(_CENTRES - 0.5) < 0.3)


def share_without_gap(mixture: SeverityMixture, posteriors: Floats, separations: Floats) -> float:
    """Return the share of patients whose class runs into another that differs only in how much."""
    members = mixture.by_pattern(posteriors) * mixture.responses.weights
    sizes, joined = members.sum(axis=1), set[int]()
    for a, b in combinations(range(len(members)), 2):
        apart, pair = separations[a, b], members[[a, b]]
        if apart < BEYOND_DOUBT and _only_in_level(mixture, pair):
            # As classes draw apart, the burden of proof passes from the gap to its absence.
            needed = np.interp(apart, [HALVES, BEYOND_DOUBT], [_Z, -_Z])
            joined |= {a, b} if gap_score(patients_below(mixture, pair)) < needed else set()
    return float(sizes[[*joined]].sum() / sizes.sum())


def _only_in_level(mixture: SeverityMixture, pair: Floats) -> bool:
    """Whether one class is the worse in every item in which the two differ."""
    first, second = pair @ mixture.scores.T / pair.sum(axis=1, keepdims=True)
    # Items may be worded in reverse. But entry on a total can set domains against each other.
    rises = np.array([second - first, (second - first) * mixture.directions])
    up, down = np.sum(np.maximum(rises, 0) ** 2, axis=1), np.sum(np.minimum(rises, 0) ** 2, axis=1)
    return bool(np.any(np.minimum(up, down) < _AGAINST * (up + down)))


def patients_below(mixture: SeverityMixture, pair: Floats) -> Floats:
    """Count two classes' patients up to each place on the line between them.

    Log odds and mean measurements move evenly along the line. A patient's place is where their
    weighted total is the one expected, which is its maximum likelihood estimate.
    """
    responses, items, (codes, measures) = mixture.responses, mixture.skeleton.items, mixture.coded
    totals, expected, step = np.zeros(pair.shape[1]), np.zeros((len(_PLACES), pair.shape[1])), 1e-9
    if len(codes):
        answered, later = (codes >= 0).astype(float), items.code_of_level > 0
        counts = np.zeros((2, len(later)))
        counts[:, later] = pair @ responses.marks.T
        counts[:, ~later] = pair @ answered.T - items.by_item(counts)
        logs = np.log(counts + 0.5)
        logs -= logs[:, items.first_levels[items.item_of_level]]
        slopes = logs[1] - logs[0]
        odds = np.exp(logs[0] + _PLACES[:, None] * slopes)
        totals += slopes[later] @ responses.marks
        expected += items.by_item(odds * slopes) / items.by_item(odds) @ answered
        steps = np.abs(np.diff(slopes))[later[1:]]
        step += steps @ steps / (steps.sum() + 1e-9)
    if len(measures):
        values, measured = np.nan_to_num(measures), responses.measured
        sizes = pair @ measured.T + 1e-9
        means = pair @ values.T / sizes
        variances = np.sum(pair @ values.T**2 - sizes * means**2, axis=0) / sizes.sum(axis=0)
        slopes = (means[1] - means[0]) / (variances + 1e-9)
        totals += slopes @ values
        expected += slopes * (means[0] + _PLACES[:, None] * (means[1] - means[0])) @ measured
    # Totals of a few items come in steps. Each is spread over one, or the spaces would be gaps.
    return np.clip((expected - totals) / step + 0.5, 0, 1) @ pair.sum(axis=0)


def gap_score(below: Floats) -> float:
    """Compare the emptiest stretch between two classes with one on each side, as a z score."""
    counts = np.maximum(below[_STRETCH:] - below[:-_STRETCH], 0)
    from_left, from_right = np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1]
    humps = np.minimum(from_left[_BETWEEN - _STRETCH], from_right[_BETWEEN + _STRETCH])
    kept, troughs = 1 - GAP_DEPTH, counts[_BETWEEN]
    return float(np.max((kept * humps - troughs) / np.sqrt(kept**2 * humps + troughs + 1e-9)))
