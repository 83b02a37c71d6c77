"""Both models of items, fitted at every number of classes to the same recoded answers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.compiled import running_kernels
from pyrheum.core.parallel import one_thread_each, run_tasks
from pyrheum.mixture.interface import REFIT_TOLERANCE, Mixture
from pyrheum.mixture.models.independent.local_independence import IndependentMixture
from pyrheum.mixture.models.severity.candidates import Candidates
from pyrheum.mixture.models.severity.factor_mixture import SeverityMixture
from pyrheum.mixture.search.best_start import count_at_best, search, stream
from pyrheum.mixture.search.class_fit import ClassFit, fit_classes
from pyrheum.mixture.verdict.gaps import share_without_gap
from pyrheum.mixture.verdict.rivals import DISTINCT, MARGIN, separations

_COLUMNS = ["k", "log_lik", "n_parameters", "bic", "entropy", "smallest_class", "identified"]
# Other domains are tried with classes if, with none, they explain this much of what classes do.
_WORTH_TRYING = 1 / 3
_PATTERNS_SHOW = 3
_INDEPENDENT_STARTS = 20
_MANY_PATIENTS = 1_000


@dataclass(frozen=True, eq=False)
class Rival:
    mixture: Mixture
    fit: ClassFit
    sharpening: float = 0.0  # What single sites took off the BIC; its rivals had no such chance.
    _no_gap: dict[SeverityMixture, float] = field(default_factory=dict, init=False)

    @property
    def bic(self) -> float:
        return float(self.fit.statistics["bic"]) + self.sharpening

    @cached_property
    def posteriors(self) -> Floats:
        return self.mixture.posteriors(self.fit.parameters)

    @cached_property
    def separations(self) -> Floats:
        return separations(self.posteriors, self.mixture.weights)

    def no_gap(self, severity: SeverityMixture) -> float:
        """The share of patients in classes that run into another along that model's severity."""
        if severity not in self._no_gap:
            self._no_gap[severity] = share_without_gap(severity, self.posteriors, self.separations)
        return self._no_gap[severity]

    def row(self) -> dict[str, Any]:
        parameters = self.fit.parameters
        row = {"model": parameters.name} | {name: self.fit.statistics[name] for name in _COLUMNS}
        return row | {
            "bic": self.bic,
            "separation": self.separations.min() if parameters.k > 1 else np.nan,
        }


@one_thread_each()
def table_of(rivals: list[Rival], severity: SeverityMixture) -> pd.DataFrame:
    """Gaps are looked for only between classes that would otherwise count."""
    rows = [rival.row() for rival in rivals]
    to_beat = min(row["bic"] for row in rows if row["k"] == 1) - MARGIN
    for rival, row in zip(rivals, rows, strict=True):
        contends = row["bic"] < to_beat and row["separation"] >= DISTINCT
        row["no_gap"] = rival.no_gap(severity) if contends else np.nan
    return pd.DataFrame(rows)


def best_of_each(rivals: list[Rival]) -> list[Rival]:
    """Keep the lowest BIC of each model at each ``k``."""
    ranked = sorted(rivals, key=lambda rival: -rival.bic)
    best = {(rival.fit.parameters.name, rival.fit.parameters.k): rival for rival in ranked}
    return [best[key] for key in sorted(best)]


def independent_rival(patients: IndependentMixture, candidates: Candidates) -> Mixture:
    """Return the usual model itself, unless the severity model had to recode the answers."""
    recoding = candidates.plain.skeleton.recoding
    return candidates.flat if recoding.scales or recoding.bundles or recoding.omitted else patients


@running_kernels("the severity engine")
def rough_fits(mixture: Mixture, ks: list[int], seed: int, n_jobs: int | None) -> list[Rival]:
    """Fit each ``k`` closely enough to rank them.

    A severity model gets one start at every ``k``. It gets each kind of start at the best ``k`` and
    its neighbours, and at the smallest, where classes of pattern first show.
    """
    n_jobs = _cores_for(mixture, n_jobs)

    def fitted(fit: Callable[[Mixture, int, int], ClassFit], wanted: list[int]) -> dict[int, Rival]:
        tasks = sorted(wanted, reverse=True)  # The slowest first.
        fits = run_tasks(partial(fit, mixture, seed), tasks, n_jobs=n_jobs, progress="Rival models")
        return {each.parameters.k: Rival(mixture, each) for each in fits}

    if not isinstance(mixture, SeverityMixture):
        return list(fitted(_some_starts, ks).values())
    rivals, searched = fitted(_first_start, ks), {1}
    while True:
        best = min(rivals, key=lambda k: rivals[k].bic)
        wanted = {k for k in ks if k <= _PATTERNS_SHOW or abs(k - best) <= 1} - searched
        if not wanted:
            return list(rivals.values())
        each_kind = partial(_each_kind_of_start, n_jobs=n_jobs if len(wanted) == 1 else 1)
        rivals, searched = rivals | fitted(each_kind, list(wanted)), searched | wanted


def _cores_for(mixture: Mixture, n_jobs: int | None) -> int | None:
    """The fits are few, so timing the first alone would idle the other cores."""
    return -1 if n_jobs is None and len(mixture.weights) > _MANY_PATIENTS else n_jobs


def _some_starts(mixture: Mixture, seed: int, k: int) -> ClassFit:
    return fit_classes(mixture, k, seed, _INDEPENDENT_STARTS, tolerance=REFIT_TOLERANCE, n_jobs=1)


def _first_start(mixture: Mixture, seed: int, k: int) -> ClassFit:
    optimiser = mixture.optimiser(k)
    start = optimiser.start(stream(seed, k, 0), 0)
    run = optimiser.climb(start, optimiser.finest if k == 1 else optimiser.hasty)
    return ClassFit.of(mixture, optimiser, run, np.array([run.score]))


def _each_kind_of_start(mixture: Mixture, seed: int, k: int, n_jobs: int | None) -> ClassFit:
    starts = mixture.optimiser(k).first_starts
    return fit_classes(mixture, k, seed, starts, tolerance=np.inf, n_jobs=n_jobs)


@running_kernels("the severity engine")
@one_thread_each()
def polished(rival: Rival, seed: int, starts: int | None, n_jobs: int | None) -> Rival:
    """Climb to the end, after more starts unless the best has been found twice."""
    mixture, k = rival.mixture, rival.fit.parameters.k
    optimiser, scores = mixture.optimiser(k), rival.fit.start_scores
    if not isinstance(mixture, SeverityMixture):
        return Rival(mixture, fit_classes(mixture, k, seed, starts, n_jobs=n_jobs))
    if starts is None and (k == 1 or count_at_best(optimiser, scores) >= optimiser.replications):
        run = optimiser.climb(optimiser.resume(rival.fit.parameters), optimiser.finest)
    else:
        run, scores = search(optimiser, seed, starts, n_jobs=_cores_for(mixture, n_jobs))
    fit, before = ClassFit.of(mixture, optimiser, run, scores), rival.fit.start_scores.max()
    sharpening = rival.bic - 2 * (run.score - before) - fit.statistics["bic"]
    return Rival(mixture, fit, sharpening if sharpening > MARGIN else 0.0)


def severity_fits(
    candidates: Candidates, ks: list[int], seed: int, n_jobs: int | None
) -> list[Rival]:
    """Fit the severity model with each set of domains that has a claim.

    Classes of pattern look like domains, and domains like classes, so neither is settled first.
    """
    sweep = partial(rough_fits, seed=seed, n_jobs=n_jobs)
    rivals = sweep(candidates.named, ks)
    if other := candidates.other:
        alone, lowest = candidates.named.one_class[1], min(rival.bic for rival in rivals)
        worthwhile = alone - other.one_class[1] > _WORTH_TRYING * (alone - lowest)
        rivals += sweep(other, ks if worthwhile else ks[:1])
    best = min(rivals, key=lambda rival: rival.bic)
    k = best.fit.parameters.k
    if (
        k > 1
        and not candidates.groups
        and (within := candidates.from_correlations(best.posteriors))
    ):
        known = [candidates.named, other or candidates.named]
        domains = within.skeleton.domain_of_item
        if not any(np.array_equal(domains, each.skeleton.domain_of_item) for each in known):
            rivals += sweep(within, [one for one in ks if one <= k + 1])
    return rivals
