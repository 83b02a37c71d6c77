"""Fits to a whole cohort, with the statistics by which they are compared."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pyrheum.core.arguments import whole_number
from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.compiled import running_kernels
from pyrheum.core.errors import DataError, FitError
from pyrheum.core.parallel import one_thread_each
from pyrheum.core.progress import progress_bar
from pyrheum.core.random import Seed
from pyrheum.mixture.interface import Mixture, Optimiser, Parameters, Run
from pyrheum.mixture.search.best_start import MOST_STARTS, base_seed, count_at_best, search

MOST_CLASSES = 50


@dataclass(frozen=True)
class ClassFit:
    """The best of several starts, its largest class first."""

    parameters: Parameters
    statistics: dict[str, Any]  # Its row of the selection table.
    assigned: Floats  # How many patients each class is the likeliest for.
    start_scores: Floats
    steps: int

    @classmethod
    def of(cls, mixture: Mixture, optimiser: Optimiser, best: Run, scores: Floats) -> Self:
        parameters, k = optimiser.parameters(best), optimiser.k
        posteriors, log_liks = mixture.classify(parameters)
        weights, n, n_parameters = mixture.weights, mixture.roster.n, parameters.n_parameters
        assigned = np.bincount(posteriors.argmax(axis=1), weights, k).astype(float)
        order = np.lexsort([-parameters.shares, -assigned])

        def added(values: Floats) -> float:
            return float(np.sum(weights * values))

        log_lik = added(log_liks)
        statistics = parameters.variant() | {
            "k": k,
            "log_lik": log_lik,
            "n_parameters": n_parameters,
            "aic": -2 * log_lik + 2 * n_parameters,
            "bic": bic(log_lik, n_parameters, n),
            "sabic": bic(log_lik, n_parameters, (n + 2) / 24),
            "icl": bic(log_lik + added(np.log(posteriors.max(axis=1))), n_parameters, n),
            "entropy": relative_entropy(posteriors, weights),
            "smallest_class": assigned.min() / n,
            "starts_at_best": count_at_best(optimiser, scores),
            "starts": len(scores),
            "converged": best.converged,
            "identified": mixture.identified(k),
        }
        return cls(parameters.reordered(order), statistics, assigned[order], scores, best.steps)


@running_kernels("the latent class engine")
@one_thread_each()
def fit_classes(
    mixture: Mixture, k: int, seed: int, starts: int | None, **options: Any
) -> ClassFit:
    """Fit ``k`` classes. ``options`` are those of ``search``."""
    optimiser = mixture.optimiser(k)
    best, scores = search(optimiser, seed, starts, **options)
    if best.score == -np.inf:
        raise mixture.no_maximum(k)
    return ClassFit.of(mixture, optimiser, best, scores)


def fit_sweep(
    mixture: Mixture, ks: list[int], starts: int | None, seed: Seed, n_jobs: int | None
) -> dict[int, ClassFit]:
    """Fit each number of classes, leaving out any whose likelihood has no maximum."""
    if starts is not None:
        starts = whole_number("starts", starts, most=MOST_STARTS)
    base, fits = base_seed(seed), {}
    with progress_bar("Latent classes", (starts or 0) * len(ks), unit="start") as bar:
        for k in ks:
            bar.note = f"k = {k}"
            try:
                fits[k] = fit_classes(mixture, k, base, starts, n_jobs=n_jobs, on_start=bar.update)
            except FitError:
                if not fits and k == ks[-1]:
                    raise
    return fits


def class_counts(mixture: Mixture | None, k: int | Iterable[int], patients: float) -> list[int]:
    """Check the user's ``k`` for fits to so many patients."""
    several = k if isinstance(k, Iterable) and not isinstance(k, str) else [k]
    ks = sorted({whole_number("k", one, most=MOST_CLASSES) for one in several})
    if not ks:
        raise DataError("k is empty. Give a number of classes, or several: range(1, 8).")
    if ks[-1] > patients:
        raise DataError(f"Cannot fit {ks[-1]} classes to {patients:g} patients. Lower k.")
    if mixture and not mixture.identified(ks[0]):
        most = sum(map(mixture.identified, range(1, ks[0])))
        raise FitError(
            f"A model with {ks[0]} classes is not identified: its parameters outnumber the free "
            f"cells in the table of answers. These items allow k up to {most}. Lower k, or add "
            "items."
        )
    return ks


def bic(log_lik: Any, n_parameters: Any, n: float) -> Any:
    """Schwarz's criterion; smaller is better."""
    return -2 * log_lik + n_parameters * np.log(n)


def relative_entropy(posteriors: Floats, weights: Floats) -> float:
    """Say how clearly patients are assigned, from 0 to 1; NaN for one class."""
    if (k := posteriors.shape[1]) == 1:
        return np.nan
    doubts = -np.sum(posteriors * np.log(np.maximum(posteriors, 1e-300)), axis=1)
    return float(1 - np.sum(weights * doubts) / (weights.sum() * np.log(k)))


def lowest(selection: pd.DataFrame, criterion: str) -> int:
    """Choose, among identified models, the ``k`` that minimises a column."""
    scores = np.where(selection["identified"], selection[criterion], np.inf)
    return int(selection["k"].iloc[np.nanargmin(scores)])


def matching_order(reference: Floats, posteriors: Floats, weights: Floats) -> Integers:
    """Return the order of another fit's classes in which they best match the reference's."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment((reference.T * weights) @ posteriors, maximize=True)[1]
