"""Two fits that shared no patients, matched class to class; and how far they agree."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from pyrheum.core.arguments import whole_number
from pyrheum.core.arrays import Floats
from pyrheum.core.compiled import running_kernels
from pyrheum.core.errors import DataError
from pyrheum.core.parallel import run_tasks
from pyrheum.mixture.interface import Mixture, Parameters
from pyrheum.mixture.search.best_start import MOST_STARTS, base_seed, search, stream
from pyrheum.mixture.search.class_fit import class_counts, matching_order

_MOST_SPLITS, _MOST_HALVED = 1_000, 999_999_999  # The second is NumPy's limit.
_FEWEST_SHARED = 10  # Fewer patients could have the same ids and answers by chance.


@dataclass(frozen=True)
class MatchedFits:
    """``counts`` crosses the labels that both fits give to the second one's patients."""

    first: Parameters
    second: Parameters
    counts: Floats

    @classmethod
    def of(
        cls, mixture: Mixture, first: Parameters, second: Parameters, weights: Floats
    ) -> "MatchedFits":
        """Cross two fits whose classes are in the same order."""
        one, other = (mixture.posteriors(fit).argmax(axis=1) for fit in (first, second))
        counts = np.bincount(one * first.k + other, weights, first.k**2)
        return cls(first, second, counts.reshape(first.k, -1).astype(float))

    @cached_property
    def adjusted_rand(self) -> float:
        """Hubert and Arabie's (1985) index: 1 for the same partition, 0 for chance."""
        counts = self.counts
        both, one, other, pairs = (
            np.sum(x * (x - 1.0)) for x in (counts, counts.sum(1), counts.sum(0), counts.sum())
        )
        chance = one * other / pairs
        possible = (one + other) / 2 - chance
        return float((both - chance) / possible) if possible else 0.0

    @property
    def kappas(self) -> Floats:
        """Cohen's kappa for being in each class or not. A large class gains nothing by its size."""
        shares = self.counts / self.counts.sum()
        one, other = shares.sum(axis=1), shares.sum(axis=0)
        apart = one + other - 2 * one * other
        return 2 * (shares.diagonal() - one * other) / np.where(apart > 0, apart, np.inf)


def count_in_both(first: Mixture, second: Mixture, parameters: Parameters) -> int:
    """Count the patients of a second cohort who were in the first.

    Two cohorts may be numbered alike, so all who share an id must have the same likelihood too.
    """
    ids = [each.roster.patients for each in (first, second)]
    if not (ids[0].is_unique and ids[1].is_unique):
        return 0
    places = ids[0].get_indexer(ids[1])
    if (shared := places >= 0).sum() < _FEWEST_SHARED:
        return 0
    earlier, later = (each.classify(parameters)[1] for each in (first, second))
    same = np.allclose(earlier[places[shared]], later[shared], rtol=1e-9)
    return round(second.weights @ shared) if same else 0


@running_kernels("the latent class engine")
def split_halves(
    mixture: Mixture, whole: Parameters, settings: dict[str, Any], n_jobs: int | None
) -> list[MatchedFits]:
    """Fit disjoint halves afresh, in each of several random splits."""
    times = whole_number("times", settings["times"], most=_MOST_SPLITS)
    starts, seed = settings["starts"], base_seed(settings["seed"])
    starts = None if starts is None else whole_number("starts", starts, most=MOST_STARTS)
    class_counts(mixture, whole.k, mixture.roster.n // 2)
    if mixture.roster.n > _MOST_HALVED:
        raise DataError(f"At most {_MOST_HALVED:,} patients can be split in halves.")
    task = partial(_split, mixture, whole, mixture.posteriors(whole), starts)
    seeds = [stream(seed, number) for number in range(times)]
    return list(run_tasks(task, seeds, n_jobs=n_jobs, progress="Halves", unit="split"))


def _split(
    mixture: Mixture, whole: Parameters, posteriors: Floats, starts: int | None, seed: int
) -> MatchedFits:
    patients, random = mixture.weights.astype(np.int64), np.random.default_rng(seed)
    half = random.multivariate_hypergeometric(patients, patients.sum() // 2).astype(float)
    fits = []
    for weights in (half, mixture.weights - half):
        optimiser = mixture.optimiser(whole.k, weights)
        best, _ = search(optimiser, seed, starts, tolerance=optimiser.refit)
        if best.score == -np.inf:
            raise mixture.no_maximum(whole.k)
        fit = optimiser.parameters(best)
        own = mixture.posteriors(fit)
        order = matching_order(posteriors, own, weights)
        fits.append(fit.reordered(order))
        posteriors = own[:, order]  # The first half follows the whole, and the second the first.
    return MatchedFits.of(mixture, fits[0], fits[1], weights)
