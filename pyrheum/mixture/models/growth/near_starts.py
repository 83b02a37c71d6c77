"""Starts made from other fits. Random ones seldom find a class of a few patients."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from pyrheum.mixture.interface import Parameters
from pyrheum.mixture.models.growth.class_curves import GrowthParameters
from pyrheum.mixture.models.growth.growth_mixture import GrowthMixture

_MISFITS = 8
_SHRINKAGE = 1e-4  # In visits. It only settles what a patient's own visits leave open.
_NEW_LOADING = 0.05  # In SDs of the score. At 0 a factor has no gradient.


def best_near(mixture: GrowthMixture, k: int, fits: Iterable[Parameters]) -> list[GrowthParameters]:
    """Grow this structure's fit of one class fewer, and borrow the classes of simpler structures.

    Only the best start is returned, if any: they are too alike to count as replications.
    """
    starts: list[GrowthParameters] = []
    for given in fits if k > 1 else []:
        assert isinstance(given, GrowthParameters)
        if given.random == mixture.random and given.k == k - 1:
            starts += _with_a_misfit(mixture, given)
        elif given.k == k and 0 < given.random.terms <= mixture.random.terms:
            starts.append(_with_more_factors(mixture, given))
    if len(starts) < 2:
        return starts
    optimiser = mixture.optimiser(k)
    scores = [optimiser.climb(optimiser.resume(each), optimiser.hasty).score for each in starts]
    return [starts[np.argmax(scores)]]


def _with_a_misfit(mixture: GrowthMixture, given: GrowthParameters) -> Iterator[GrowthParameters]:
    """Add a class with the curve of one patient, for each of those who are fitted worst."""
    products, terms = mixture.courses.plain_products, given.class_terms.shape[2]
    posteriors, log_liks = mixture.classify(given)
    values = products[:, :, 0, 0].sum(axis=1)
    shares = np.r_[given.shares, 2 / len(values)]
    for patient in np.argsort(log_liks - values * log_liks.sum() / values.sum())[:_MISFITS]:
        curve, own = given.class_terms[posteriors[patient].argmax()], products[patient, :, :terms]
        residuals = own[..., -1:] - own[..., :-1] @ np.c_[curve, given.effects][..., None]
        departure = np.linalg.solve(own[..., :terms] + _SHRINKAGE * np.eye(terms), residuals)
        curves = np.concatenate([given.class_terms, [curve + departure[..., 0]]])
        yield replace(given, shares=shares / shares.sum(), class_terms=curves)


def _with_more_factors(mixture: GrowthMixture, given: GrowthParameters) -> GrowthParameters:
    free = mixture.random.free(*given.class_terms.shape[1:])
    loadings, terms = np.where(free, _NEW_LOADING, 0.0), given.random.terms
    # Each score has its own run of normal factors.
    factors = np.add.outer(np.arange(len(free)) * mixture.random.terms, np.arange(terms)).ravel()
    loadings[:, :terms, factors] = given.loadings[:, :terms, : len(factors)]
    return replace(given, random=mixture.random, loadings=loadings)
