"""What else could have made a class: patients spread without a gap, or some with more noise.

Each function gives the log-likelihood by which the classes lead that other account of the data.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.mixture.interface import Run
from pyrheum.mixture.models.growth.class_curves import GrowthParameters
from pyrheum.mixture.models.growth.growth_mixture import GrowthMixture
from pyrheum.mixture.models.growth.growth_optimiser import State

# Spreads with one peak, as points and their weights: flat, tapering, and lognormal.
_EVEN, _NORMAL = np.arange(10.0), np.linspace(-1.5, 4, 10)
_SPREADS = [
    (_EVEN, np.ones(10)),
    (_EVEN, 9.5 - _EVEN),
    (np.exp(_NORMAL), np.exp(-(_NORMAL**2) / 2)),
]
_TOLERANCE, _MOST_STEPS = 0.01, 200
_NOISE_RATIOS, _EM_STEPS = 1.5 ** np.arange(-2, 5), 50


def leads_over_spreads(
    mixture: GrowthMixture, given: GrowthParameters, pair: tuple[int, int], *, shared: bool = False
) -> Iterator[float]:
    """Refit with each spread of patients along the line through two classes, in their place.

    ``pair`` has the larger class first. If ``shared``, every other class gets a flat spread too.

    A spread is a row of classes with fixed shares and spacing. Its curves are linear in those of
    the fit, so the usual ascent serves, once it may move only in those directions.
    """
    optimiser, vector, each = mixture.optimiser(given.k), given.vector, np.eye(given.k)
    classes = optimiser.climb(optimiser.resume(given), optimiser.rough).score
    (large, small), others = each[list(pair)], np.delete(each, pair, axis=0)
    share = given.shares @ small / (given.shares @ (large + small))
    # Each row below makes one class of the new model from those of the fit.
    centres = np.vstack([large + share * (small - large), others])
    for points, weights in _SPREADS[:1] if shared else _SPREADS:
        shares = weights / weights.sum()
        steps = points - shares @ points
        steps *= np.sqrt(share * (1 - share) / (shares @ steps**2))  # The variance of the pair.
        spread = np.arange(len(centres)) < (given.k if shared else 1)
        counts = np.where(spread, len(points), 1)
        logits, curves = (x.repeat(counts, axis=0) for x in (np.vstack([large, others]), centres))
        within = slice(counts[spread].sum())
        curves[within] += np.outer(np.resize(steps, within.stop), small - large)
        ties = _ties(given, logits, curves)
        start = ties @ vector
        start[within] += np.log(np.resize(shares, within.stop))
        start[: len(points)] -= np.log(1 - share)
        run = Run(State(start, (ties * optimiser.variances(vector)) @ ties.T))
        yield classes - mixture.optimiser(len(curves)).climb(run, _TOLERANCE, _MOST_STEPS).score


def _ties(given: GrowthParameters, logits: Floats, curves: Floats) -> Floats:
    """Return the matrix that recombines the classes in a vector of parameters."""
    size = given.class_terms[0].size
    old = np.split(np.eye(len(given.vector)), [given.k, given.k * (1 + size)])
    return np.vstack([logits @ old[0], np.kron(curves, np.eye(size)) @ old[1], old[2]])


def leads_over_noise(mixture: GrowthMixture, given: GrowthParameters) -> Floats:
    """Return what each class adds to the rest, once patients may differ in their noise."""
    fits = [mixture.classify(replace(given, sds=given.sds * ratio)) for ratio in _NOISE_RATIOS]
    posteriors, log_liks = map(np.array, zip(*fits, strict=True))
    joint = posteriors * np.exp(log_liks - log_liks.max(axis=0))[..., None]
    without = [joint @ others / (given.shares @ others) for others in 1 - np.eye(given.k)]
    best = [_best_mix(each + 1e-300, mixture.weights) for each in [joint.sum(axis=2), *without]]
    return best[0] - np.array(best[1:])


def _best_mix(likelihoods: Floats, weights: Floats) -> float:
    """Return the log-likelihood of the best mixture of rows, by EM."""
    shares = np.full(len(likelihoods), 1 / len(likelihoods))
    for _ in range(_EM_STEPS):
        shares *= likelihoods @ (weights / (shares @ likelihoods)) / weights.sum()
    return float(weights @ np.log(shares @ likelihoods))
