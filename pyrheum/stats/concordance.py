"""Harrell's C in n log n steps, as R's ``survival::concordance``.

Harrell et al., JAMA 1982;247:2543. A pair counts if both were at risk when one had the event, and
the other did not have it then. Tied risks count half.
"""

from collections.abc import Iterable
from typing import Self

import numpy as np

from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.stats.measured import Measured
from pyrheum.stats.metrics import ratio
from pyrheum.stats.ranks import levels_of


class Pairs:
    """The comparable pairs of some follow-up. Make it once to judge many sets of risks."""

    def __init__(
        self,
        time: Floats,
        event: Mask,
        *,
        entry: Floats | None = None,
        strata: Integers | None = None,
    ) -> None:
        n = len(time)
        places = 2 * levels_of(time if entry is None else np.append(time, entry)) + 2
        # Strata follow one another on one clock, on which an event precedes a tied censoring.
        origin = np.zeros(n, np.int64) if strata is None else strata * (int(places.max()) + 2)
        leaving = origin + places[:n] + ~event
        self.events = np.flatnonzero(event)[np.argsort(leaving[event], kind="stable")]
        # Each row meets the events before it leaves, less those before it enters.
        ends = [(1.0, leaving)]
        if entry is not None or strata is not None:
            ends.append((-1.0, origin if entry is None else origin + places[n:] + 1))
        self.ends = []
        for sign, key in ends:
            rows = np.argsort(key, kind="stable")
            self.ends.append((sign, rows, leaving[self.events].searchsorted(key[rows])))

    @classmethod
    def of_grades(cls, codes: Integers) -> Self:
        """Pair the rows that have different levels; a higher risk should mean the higher level."""
        return cls(-codes.astype(float), np.ones(len(codes), dtype=bool))

    def c(self, risk: Floats, weights: Floats | None = None) -> float:
        """Return the share of pairs in which the higher risk had the event first."""
        return self.each_c(risk, [np.ones(len(risk)) if weights is None else weights])[0]

    def each_c(self, risk: Floats, weightings: Iterable[Floats]) -> list[float]:
        """Return ``c`` under each set of weights."""
        rank = levels_of(risk)
        totals = (self._as_survivor(rank, weights) @ weights for weights in weightings)
        return [(1 + ratio(float(net), float(pairs))) / 2 for net, pairs in totals]

    def measured(
        self, risk: Floats, weights: Floats | None = None, patients: Integers | None = None
    ) -> Measured:
        """Return C with the infinitesimal jackknife's error, which takes weights as R does."""
        from pyrheum.stats.rank_tree import compared

        rank, weights = levels_of(risk), np.ones(len(risk)) if weights is None else weights
        sums = self._as_survivor(rank, weights)
        net, pairs = sums @ weights
        if not pairs > 0:
            return Measured(np.nan, np.nan, "logit")
        backwards = self.events[::-1]
        for sign, rows, met in self.ends:
            later = len(rows) - met.searchsorted(np.arange(len(backwards))[::-1], "right")
            found = compared(rank, weights, rows[::-1].copy(), backwards.copy(), later)
            sums[:, backwards] += sign * found * [[-1], [1]]
        influence = weights * (sums[0] - net / pairs * sums[1]) / (2 * pairs)
        totals = influence if patients is None else np.bincount(patients, influence)
        return Measured(float(1 + net / pairs) / 2, float(np.linalg.norm(totals)), "logit")

    def _as_survivor(self, rank: Integers, weights: Floats) -> Floats:
        """Return each row's concordant less discordant pairs, and all its pairs, with events."""
        from pyrheum.stats.rank_tree import compared

        sums = np.zeros((2, len(rank)))
        for sign, rows, met in self.ends:
            sums[:, rows] += sign * compared(rank, weights, self.events, rows, met)
        return sums
