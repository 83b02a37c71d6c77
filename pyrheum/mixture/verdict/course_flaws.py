"""Which of a fit's classes of trajectories count: not outliers, nor the parts of one spread."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np

from pyrheum.core.account import Step
from pyrheum.core.arrays import Integers, Mask
from pyrheum.core.errors import counted
from pyrheum.mixture.models.growth.class_curves import GrowthParameters
from pyrheum.mixture.models.growth.class_mimics import leads_over_noise, leads_over_spreads
from pyrheum.mixture.models.growth.courses import Courses
from pyrheum.mixture.models.growth.growth_mixture import GrowthMixture
from pyrheum.mixture.search.class_fit import ClassFit
from pyrheum.mixture.verdict.rivals import DISTINCT, MARGIN, separations

# A class under this share is outliers, if it has too few patients or they are merely noisy.
SMALL_SHARE, FEWEST_IN_CLASS = 0.05, 10
# The log-likelihood by which two classes must beat every spread. Entry criteria flatten the levels
# of a cohort, so a gap in level needs more.
GAP, GAP_IN_LEVEL = 1.0, 3.0
_PARALLEL = 0.85  # The share of the squared distance between two curves that is in level alone.
_MOST_SPREADS = 8  # In one model, where each costs as much as ten classes.
_NO_GAP = "no gap between them: one unbroken spread of patients fits about as well, or better"
CUT = f"two have {_NO_GAP}"

METHODS = [
    Step(
        "Any classes that won were tested for a gap: each two were replaced by one unbroken "
        "spread of patients along the line between them (flat, tapering or lognormal), and the "
        "model was refitted. They counted as separate only if their log-likelihood was at least "
        f"{GAP:g} higher than every spread's, or {GAP_IN_LEVEL:g} if they differed mostly in level."
    ),
    Step(
        f"A class with under {SMALL_SHARE:.0%} of the patients was taken for outliers if it had "
        f"fewer than {FEWEST_IN_CLASS}, or was not needed once patients could differ in noise."
    ),
]


@dataclass(frozen=True, eq=False)
class Contender:
    """A fit, with checks that are made once, and only when asked for."""

    courses: Courses
    fit: ClassFit
    _verdicts: dict[tuple[tuple[int, int], bool], bool] = field(default_factory=dict, init=False)

    @property
    def given(self) -> GrowthParameters:
        assert isinstance(self.fit.parameters, GrowthParameters)
        return self.fit.parameters

    @property
    def bic(self) -> float:
        return float(self.fit.statistics["bic"])

    @property
    def small(self) -> Mask:
        return self.fit.assigned < SMALL_SHARE * self.fit.assigned.sum()

    @cached_property
    def real(self) -> Integers:
        """The classes that are not outliers."""
        outliers = self.small & (self.fit.assigned < FEWEST_IN_CLASS)
        if np.any(self.small & ~outliers):
            price = (1 + self.given.class_terms[0].size) * np.log(self.courses.roster.n)
            leads = 2 * leads_over_noise(self._mixture, self.given) - price
            outliers |= self.small & (leads < MARGIN)
        return np.flatnonzero(~outliers)

    @cached_property
    def undivided(self) -> str:
        """Why no two of the classes count as two, if so."""
        if len(self.real) < 2:
            return "all but one of them are outliers"
        if (widest := max(self._distances.values())) < DISTINCT:
            return f"they are at most {widest:.1f} SDs apart, which is the shape of one group"
        group = np.arange(self.given.k)
        for one, other in self._neighbours:
            if group[one] != group[other] and self._joined((one, other)):
                group[group == group[other]] = group[one]
        return f"there is {_NO_GAP}" if np.ptp(group[self.real]) == 0 else ""

    @cached_property
    def cuts_a_spread(self) -> bool:
        """Whether two classes that look distinct are slices of one."""
        pairs = [pair for pair in self._neighbours if self._distances[pair] >= DISTINCT]
        if any(map(self._joined, pairs)):
            return True
        # If several classes are each cut in the same way, only mending them all shows it.
        several = len(self.real) > 2 and self.given.k <= _MOST_SPREADS
        return several and any(self._joined(pair, shared=True) for pair in pairs)

    @property
    def flaw(self) -> str:
        """Why not all the classes count, if so."""
        if len(outliers := np.delete(self.fit.assigned, self.real)):
            noisy = ", who may just be noisier" if outliers.min() >= FEWEST_IN_CLASS else ""
            return f"one has only {counted(round(outliers.min()), 'patient')}{noisy}"
        if (closest := min(self._distances.values())) < DISTINCT:
            return f"two are only {closest:.1f} SDs apart, which is the shape of one group"
        return CUT if self.cuts_a_spread else ""

    @cached_property
    def parallel(self) -> Mask:
        """Whether each two classes differ mostly in level."""
        terms, axis = self.given.class_terms, self.given.reading.axis
        apart = terms[:, None] - terms
        squares, first_gap = np.square(apart).sum(axis=2), apart @ axis.basis(axis.marks[:1])[0]
        level = squares[..., 0] > _PARALLEL * squares.sum(axis=2)
        # Curves that part early and then run side by side differ in response.
        from_the_start = np.sum(first_gap * apart[..., 0], axis=2) > squares[..., 0] / 2
        return np.asarray(level & from_the_start)

    def _joined(self, pair: tuple[int, int], *, shared: bool = False) -> bool:
        if (pair, shared) not in self._verdicts:
            needed = GAP_IN_LEVEL if self.parallel[pair] else GAP
            leads = leads_over_spreads(self._mixture, self.given, pair, shared=shared)
            self._verdicts[pair, shared] = any(lead < needed for lead in leads)
        return self._verdicts[pair, shared]

    @cached_property
    def _distances(self) -> dict[tuple[int, int], float]:
        """The SDs between each two real classes, the larger first."""
        apart = separations(self._mixture.posteriors(self.given), self._mixture.weights)
        return {pair: apart[pair] for pair in combinations(self.real.tolist(), 2)}

    @property
    def _neighbours(self) -> list[tuple[int, int]]:
        """The pairs that are searched for a gap, closest first. Up to five classes, that is all."""
        return sorted(self._distances, key=self._distances.__getitem__)[: 2 * len(self.real)]

    @property
    def _mixture(self) -> GrowthMixture:
        return GrowthMixture.of(self.courses, self.given.random)
