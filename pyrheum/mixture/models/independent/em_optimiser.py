"""Our EM, behind the interface that the search uses. A run's state is its tallies."""

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.parallel import stop_if_cancelled
from pyrheum.mixture.interface import MOST_STEPS, Optimiser, Run
from pyrheum.mixture.items import Items
from pyrheum.mixture.models.independent.class_profiles import IndependentParameters
from pyrheum.mixture.models.independent.em.climbing import climb, random_start
from pyrheum.mixture.models.independent.em.patterns import Patterns
from pyrheum.mixture.models.independent.em.starting import smoothed
from pyrheum.mixture.models.independent.em.steps import SMALLEST_VARIANCE, Sample, by_class
from pyrheum.mixture.models.lanes import WIDTH

# Costs are the additions in one step. A pattern's exp and log are worth 20, and a slot's M step 10.
_PATTERN_COST, _SLOT_COST = 20, 10
# Small tables are flat and have many optima, but their steps are cheap. So they get more starts,
# and each climbs further before they are compared. All starts together cost about the same.
_SMALL_TABLE, _LARGE_TABLE, _ALL_STARTS = 2e4, 2e5, 1.5e7
# Past so many items the classes part sharply, so the order of the starts is settled early.
_MANY_ITEMS = 55
# The cost of one call of the kernel, low enough that Ctrl-C acts within about a second.
_SLICE = 6e8


class EmOptimiser(Optimiser[IndependentParameters]):
    def __init__(self, items: Items, patterns: Patterns, weights: Floats, k: int) -> None:
        layout, counts = patterns.layout, patterns.counts(weights)
        self.items, self.patterns, self.k = items, patterns, k
        self.sample = Sample(layout, np.flatnonzero(counts), counts, k)
        self.rescaling = float(counts @ patterns.omitted_terms()) if items.continuous else 0.0

        additions = len(layout.offsets) / len(patterns) + layout.moments.shape[1] + _PATTERN_COST
        self.cost = len(self.sample.patterns) * additions + _SLOT_COST * layout.n_slots
        self.rough = min(max((self.cost / _LARGE_TABLE) ** 2, 1e-6), 0.3)
        self.hasty = self.rough * min(max(len(items.levels) / _MANY_ITEMS, 1), 4) ** 3
        self.first_starts = 100 if self.cost < _SMALL_TABLE else 20
        self.most_starts = int(min(max(_ALL_STARTS / self.cost, 40), 400)) // 20 * 20

    def start(self, seed: int, number: int) -> Run:
        return Run(random_start(self.sample, seed))

    def resume(self, parameters: IndependentParameters) -> Run:
        return Run(parameters.tallies(self.patterns))

    def restart(self, run: Run) -> Run:
        return Run(smoothed(self.sample, run.state))

    def climb(self, run: Run, tolerance: float, most_steps: int = MOST_STEPS) -> Run:
        steps_at_once = int(_SLICE / self.cost / -(-self.k // WIDTH)) + 1
        tallies, score, steps, converged = run.state, run.score, run.steps, False
        while not converged and steps < most_steps:
            stop_if_cancelled()
            allowed = min(steps_at_once, most_steps - steps)
            tallies, log_lik, taken, converged = climb(self.sample, tallies, tolerance, allowed)
            score, steps = log_lik - self.rescaling, steps + taken
        return Run(tallies, -np.inf if self._collapsed(tallies) else score, steps, converged)

    def parameters(self, run: Run) -> IndependentParameters:
        table = by_class(self.sample, run.state)
        return IndependentParameters.from_tallies(self.items, table, self.patterns)

    def _collapsed(self, tallies: Floats) -> bool:
        """Whether a class has closed in on one value of a measurement: no maximum exists there."""
        if not self.items.continuous:
            return False
        sds = self.parameters(Run(tallies)).sds / self.patterns.unit
        return bool(np.any(sds[:, ~self.items.is_count] ** 2 <= 2 * SMALLEST_VARIANCE))
