"""The two bootstraps of any mixture: a test of the number of classes, and standard errors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.arguments import proportion, whole_number
from pyrheum.core.arrays import Floats
from pyrheum.core.codebook import Codebook
from pyrheum.core.compiled import running_kernels
from pyrheum.core.errors import FitError
from pyrheum.core.parallel import run_tasks
from pyrheum.mixture.inference.bootstrap_results import ClassIntervals, RatioTests
from pyrheum.mixture.inference.estimates import Estimates
from pyrheum.mixture.interface import REFIT_TOLERANCE, Mixture, Parameters
from pyrheum.mixture.search.best_start import MOST_STARTS, base_seed, search, stream
from pyrheum.mixture.search.class_fit import ClassFit, matching_order

MOST_TIMES = 100_000
_MOST_COLLAPSED = 0.1  # The share of samples that may have no fit.


def likelihood_ratio_test(
    mixture: Mixture,
    fits: list[tuple[ClassFit, ClassFit]],
    settings: dict[str, Any],
    n_jobs: int | None,
) -> Estimates:
    """Test the first fit of each pair against the second, which has one class more."""
    rows, remarks = [], []
    for null, alternative in fits:
        k, simulate = null.parameters.k + 1, partial(_simulated_statistic, mixture, null.parameters)
        simulated = _replicates(simulate, mixture, k, settings, n_jobs)
        remarks += _unfitted(simulated, k, settings)
        statistic = 2 * (alternative.statistics["log_lik"] - null.statistics["log_lik"])
        p_value = (np.sum(simulated >= statistic - REFIT_TOLERANCE) + 1) / (len(simulated) + 1)
        rows.append((k, statistic, np.quantile(simulated, 0.95), p_value))
    return RatioTests(
        settings=settings,
        left_out=mixture.roster.left_out(),
        table=pd.DataFrame(rows, columns=["k", "statistic", "critical_value", "p_value"]),
        overall={"n": round(mixture.roster.n), "times": settings["times"]},
        remarks=remarks,
    )


def standard_errors(
    mixture: Mixture,
    fitted: Parameters,
    classes: pd.Index,
    codebook: Codebook,
    settings: dict[str, Any],
    n_jobs: int | None,
) -> Estimates:
    """Refit resampled patients, for the spread of each class's share and estimates."""
    tail = (1 - proportion("level", settings["level"])) / 2
    refit = partial(_resampled_estimates, mixture, fitted, mixture.posteriors(fitted))
    replicates = _replicates(refit, mixture, fitted.k, settings, n_jobs)
    low, high = np.quantile(replicates, [tail, 1 - tail], axis=0)
    terms = pd.DataFrame([(None, "share"), *fitted.terms()], None, ["item", "level"], object)
    table = classes.to_frame(index=False).merge(terms, how="cross")
    spread = {"std_error": replicates.std(axis=0, ddof=1), "conf_low": low, "conf_high": high}
    return ClassIntervals(
        settings=settings,
        left_out=mixture.roster.left_out(),
        codebook=codebook,
        terms=fitted.term_words(codebook),
        table=table.assign(estimate=_estimates(fitted), **spread),
        overall={"n": round(mixture.roster.n), "times": settings["times"]},
        remarks=_unfitted(replicates, fitted.k, settings),
    )


def _unfitted(replicates: Floats, k: int, settings: dict[str, Any]) -> list[str]:
    lost = settings["times"] - len(replicates)
    remark = (
        f"With {k} classes, {lost:,} of {settings['times']:,} samples are left out: their "
        "likelihood has no maximum."
    )
    return [remark] if lost else []


@running_kernels("the latent class engine")
def _replicates(
    replicate: Callable[[int, int], Any],
    mixture: Mixture,
    k: int,
    settings: dict[str, Any],
    n_jobs: int | None,
) -> Floats:
    times = whole_number("times", settings["times"], least=2, most=MOST_TIMES)
    task = partial(replicate, whole_number("starts", settings["starts"], most=MOST_STARTS))
    base, answers, lost = base_seed(settings["seed"]), [], 0
    seeds, title = [stream(base, k, number) for number in range(times)], f"Bootstrap, k = {k}"
    for answer in run_tasks(task, seeds, n_jobs=n_jobs, progress=title, unit="sample"):
        if answer is not None:
            answers.append(answer)
        elif (lost := lost + 1) > _MOST_COLLAPSED * times:
            raise FitError(
                f"With {k} classes, over {_MOST_COLLAPSED:.0%} of the samples ended with "
                f"{mixture.collapse()}"
            )
    return np.array(answers)


def _simulated_statistic(
    mixture: Mixture, null: Parameters, starts: int, seed: int
) -> float | None:
    """Simulate the null model, with the patients' own gaps, and fit both models to it."""
    simulated, log_liks = mixture.simulated(null, seed)[0], []
    for k, given in [(null.k, [null]), (null.k + 1, [])]:
        optimiser = simulated.optimiser(k)
        best, _ = search(optimiser, seed, starts, also_from=given, tolerance=optimiser.refit)
        if best.score == -np.inf:
            return None
        log_liks.append(best.score + best.price)
    return max(2 * (log_liks[1] - log_liks[0]), 0)


def _resampled_estimates(
    mixture: Mixture, fitted: Parameters, posteriors: Floats, starts: int, seed: int
) -> Floats | None:
    n = mixture.roster.n
    weights = np.random.default_rng(seed).multinomial(round(n), mixture.weights / n).astype(float)
    optimiser = mixture.optimiser(fitted.k, weights)
    best, _ = search(optimiser, seed, starts, also_from=[fitted], tolerance=optimiser.refit)
    if best.score == -np.inf:
        return None
    refit = optimiser.parameters(best)
    order = matching_order(posteriors, mixture.posteriors(refit), weights)
    return _estimates(refit.reordered(order))


def _estimates(parameters: Parameters) -> Floats:
    return np.c_[parameters.shares, parameters.estimates()].ravel()
