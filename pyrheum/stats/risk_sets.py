"""Who is at risk at each time, and the cumulative incidence with its variance."""

from typing import NamedTuple

import numpy as np

from pyrheum.core.arrays import Floats, Integers, Mask


class RiskSets:
    """Follow-up on the grid of its distinct ``times``. A ``cause`` of 0 is censoring."""

    def __init__(
        self,
        time: Floats,
        cause: Integers | Mask,
        weights: Floats | None = None,
        entry: Floats | None = None,
    ) -> None:
        self.cause, self.weights = cause, weights
        self.times, self.last = np.unique(time, return_inverse=True)
        # A row is at risk from the place `first` to the place `last` on the grid.
        self.first = None if entry is None else self.times.searchsorted(entry, "right")
        self.n_risk = self.at_risk(weights)
        self.n_event = self.leaving(cause > 0)
        self.hazard = _share(self.n_event, self.n_risk)
        self.survival = np.cumprod(1 - self.hazard).astype(float)

    def at_risk(self, values: Floats | None) -> np.ndarray:
        """Add up values, or count rows, over those at risk at each time."""
        size = len(self.times)
        leaving = np.bincount(self.last, values, size)
        if self.first is not None:
            leaving = leaving - np.bincount(self.first, values, size + 1)[1:]
        return leaving[::-1].cumsum()[::-1]

    def leaving(self, rows: Mask) -> np.ndarray:
        """Return the weight of some rows that leaves at each time."""
        weights = None if self.weights is None else self.weights[rows]
        return np.bincount(self.last[rows], weights, len(self.times))

    def incidence(self, rows: Mask) -> Floats:
        """Return Aalen and Johansen's cumulative incidence of the event that some rows had."""
        return np.cumsum(self._before * _share(self.leaving(rows), self.n_risk))

    def variance(self, rows: Mask) -> Floats:
        """Return the infinitesimal jackknife's variance of ``incidence`` at every time.

        Each row's influence is linear in the incidence, so running sums of squares do for all
        times what would otherwise take a matrix of rows by times.
        """
        incidence, lost, entered, final = self._influences(rows)
        squares = np.ones(len(rows)) if self.weights is None else self.weights**2
        # A row's influence is `final` times `gone` once it has left, and `held` times `staying`
        # until then.
        ones = np.ones(len(incidence))
        gone, staying = [ones, incidence], [ones, incidence, -(lost[0] + incidence * lost[1])]
        held = [*entered, np.ones(len(rows))]
        variance = np.zeros(len(incidence))
        for i in range(3):
            for j in range(i + 1):
                products, times = squares * held[i] * held[j], 1 if i == j else 2
                within = self.at_risk(products) - np.bincount(self.last, products)
                variance += times * within * staying[i] * staying[j]
                if i < 2:
                    left = np.bincount(self.last, squares * final[i] * final[j]).cumsum()
                    variance += times * left * gone[i] * gone[j]
        # Where every row has had the event, the terms cancel but for rounding error.
        return np.where(np.abs(incidence - 1) < 1e-12, 0, variance.clip(0))

    @property
    def _before(self) -> Floats:
        return np.append(1, self.survival[:-1])

    def _influences(self, rows: Mask) -> "_Influences":
        incidence = self.incidence(rows)
        own = _share(self._before, self.n_risk)
        # Any event takes its share of the incidence that is still to come.
        each = _share(np.ones(len(own)), self.n_risk - self.n_event)
        any_kind = np.array([each * incidence, -each])
        jumps = any_kind[:, self.last] * (self.cause > 0)
        jumps[0] += own[self.last] * rows
        expected = any_kind * self.hazard
        expected[0] += own * _share(self.leaving(rows), self.n_risk)
        lost = expected.cumsum(axis=1)
        entered = np.zeros(jumps.shape)
        if self.first is not None:
            entered = np.pad(lost, ((0, 0), (1, 0)))[:, self.first]
        return _Influences(incidence, lost, entered, entered - lost[:, self.last] + jumps)


class _Influences(NamedTuple):
    """Each but the first has two rows: a constant, and a multiple of the later incidence."""

    incidence: Floats
    lost: Floats  # By each time, by a row that has been at risk throughout.
    entered: Floats  # What each row had not lost, by entering late.
    final: Floats  # Each row's, once it has left.


def _share(part: np.ndarray, whole: np.ndarray) -> Floats:
    """Divide, giving 0 where nobody is left but for rounding error."""
    empty = np.abs(whole) <= 1e-12 * np.abs(whole).max()
    return np.where(empty, 0, part / np.where(empty, 1, whole))
