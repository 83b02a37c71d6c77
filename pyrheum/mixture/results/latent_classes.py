"""Fitted classes with their patients, and all that can be asked of them."""

from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pyrheum.core.account import Step, Topic
from pyrheum.core.arguments import one_of, whole_number
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, FitError, warn
from pyrheum.core.figures import Plot
from pyrheum.core.progress import working
from pyrheum.core.random import Seed
from pyrheum.core.result import Result
from pyrheum.mixture.domains import Domains
from pyrheum.mixture.inference import bootstraps
from pyrheum.mixture.inference.estimates import Estimates
from pyrheum.mixture.inference.membership import Membership
from pyrheum.mixture.interface import Evidence, Mixture
from pyrheum.mixture.models.item_model import ItemMixture
from pyrheum.mixture.results.by_class import effective_sizes
from pyrheum.mixture.results.class_model import FEWEST_IN_ESTIMATE, ClassModel
from pyrheum.mixture.results.classified import Classified
from pyrheum.mixture.search.best_start import base_seed
from pyrheum.mixture.search.class_fit import ClassFit, class_counts, fit_classes, fit_sweep, lowest
from pyrheum.mixture.traits import with_limits
from pyrheum.mixture.verdict import verdict_steps
from pyrheum.mixture.wording import search_words, trust


@dataclass(kw_only=True, repr=False, eq=False)
class LatentClasses(Classified, ClassModel):
    """What ``lca`` returns: a ``ClassModel``, and the class of each patient.

    Attributes
    ----------
    severity : DataFrame
        From a severity model: each patient's expected severity in each domain, in SDs from the
        cohort's mean.
    """

    mixture: Mixture
    fits: dict[int, ClassFit]

    @classmethod
    def of(
        cls,
        mixture: Mixture,
        fits: dict[int, ClassFit],
        settings: dict[str, Any],
        codebook: Codebook,
        k: int | None = None,
    ) -> Self:
        """Present the fit with ``k`` classes, by default the one with the lowest BIC."""
        selection = pd.DataFrame([fit.statistics for fit in fits.values()])
        chosen = fits[k or lowest(selection, "bic")]
        return cls(
            settings=settings,
            left_out=mixture.roster.left_out(),
            codebook=codebook,
            parameters=chosen.parameters,
            assigned=chosen.assigned,
            selection=selection,
            mixture=mixture,
            fits=fits,
        )

    @classmethod
    def fitted(
        cls, mixture: Mixture, settings: dict[str, Any], codebook: Codebook, n_jobs: int | None
    ) -> Self:
        """Fit each ``k`` of the settings, choose among them, and warn of any doubt."""
        fits = fit_sweep(mixture, settings["k"], settings["starts"], settings["seed"], n_jobs)
        classes = cls.of(mixture, fits, deepcopy(settings), codebook)
        for doubt in classes.doubts():
            warn(doubt)
        return classes

    @cached_property
    def severity(self) -> pd.DataFrame:
        return self.mixture.severities(self.parameters)

    def evidence(self, *, only_if_quick: bool = False) -> Evidence | None:
        """Check the classes when first asked.

        :meta private:
        """
        if self.known_evidence is None and not only_if_quick:
            with working("Checking the classes"):
                self.known_evidence = self._judged()
        elif self.known_evidence is None and self._quick_to_check:
            self._check_if_possible()
        return self.known_evidence

    @property
    def _quick_to_check(self) -> bool:
        return isinstance(self.mixture, ItemMixture) and self.mixture.quick_to_check(self.k)

    def _judged(self) -> Evidence | None:
        if not isinstance(self.mixture, ItemMixture):
            return None
        from pyrheum.mixture.verdict.class_check import check_classes

        domains, seed = self.settings.get("domains"), base_seed(self.seed)
        return check_classes(self.mixture, self.parameters, domains, seed)

    def _check_if_possible(self) -> None:
        """Classes that cannot be checked are shown as unchecked; ``verdict`` says why."""
        with suppress(DataError, FitError):
            self.evidence()

    def parts(self) -> list[Result]:
        self._check_if_possible()
        return [self]

    def at(self, k: int) -> Self:
        """Return the fit with another number of classes from the same sweep."""
        one_of("k", k, self.fits)
        if k == self.k:
            return self
        other = self.of(self.mixture, self.fits, self.settings, self.codebook, k)
        return replace(other, selection=self.selection)

    def residuals(self) -> pd.DataFrame:
        """Return the bivariate residuals of all pairs of items, the worst first.

        ``bvr`` is Pearson's statistic per degree of freedom for the pair's two-way table against
        the model's (Vermunt and Magidson 2005); near 1 or below, the pair is independent within
        classes. ``statistic`` is the deviance, and its unadjusted ``p_value`` is conservative.
        A pair with a measurement or a count has a score test of association within classes.
        """
        return self.mixture.residual_pairs(self.parameters)

    def likelihood_ratio_test(
        self,
        k: int | Iterable[int] | None = None,
        *,
        times: int = 199,
        starts: int = 10,
        seed: Seed = 1,
        n_jobs: int | None = None,
    ) -> Estimates:
        """Test ``k`` classes against one fewer by the parametric bootstrap (McLachlan 1987).

        Each of ``times`` samples is simulated from the smaller model, with the patients' own
        missing answers. The p-value is (b + 1) / (times + 1), where b of them have a statistic
        as large as the data's. ``k`` is one number or several; by default, the chosen one.
        """
        ks = class_counts(self.mixture, self.k if k is None else k, self.n)
        class_counts(self.mixture, ks[-1], self.n)  # The largest too must be identified.
        whole_number("k", ks[0], least=2)
        fits, base = dict(self.fits), base_seed(self.seed)
        for one in {*ks, *(one - 1 for one in ks)} - fits.keys():
            fits[one] = fit_classes(self.mixture, one, base, self.settings["starts"], n_jobs=n_jobs)
        settings = {"times": times, "starts": starts, "seed": deepcopy(seed)}
        pairs = [(fits[one - 1], fits[one]) for one in ks]
        return bootstraps.likelihood_ratio_test(self.mixture, pairs, settings, n_jobs)

    def tested(
        self, *, times: int = 199, starts: int = 10, seed: Seed = 1, n_jobs: int | None = None
    ) -> Self:
        """Return a copy whose ``selection`` has ``bootstrap_p``: each k tested against k - 1.

        The options are those of ``likelihood_ratio_test``.
        """
        ks = [k for k, fit in self.fits.items() if k > 1 and fit.statistics["identified"]]
        if not ks:
            raise DataError("There is no k over 1 to test. Fit several, as with k=range(1, 6).")
        test = self.likelihood_ratio_test(ks, times=times, starts=starts, seed=seed, n_jobs=n_jobs)
        p_values = self.selection["k"].map(test.table.set_index("k")["p_value"])
        for column, value in self.parameters.variant().items():
            p_values = p_values.where(self.selection[column] == value)
        selection = self.selection.assign(bootstrap_p=p_values)
        return replace(
            self, selection=selection, settings=self.settings | {"tested": test.settings}
        )

    def bootstrap(
        self,
        *,
        times: int = 200,
        level: float = 0.95,
        starts: int = 5,
        seed: Seed = 1,
        n_jobs: int | None = None,
    ) -> Estimates:
        """Return standard errors and percentile intervals of the class shares and profiles.

        Each resample of the patients is fitted from this fit and from ``starts`` random starts,
        and its classes are matched to these. A share's row has the level "share" and no item.
        """
        settings = {"times": times, "level": level, "starts": starts, "seed": deepcopy(seed)}
        return bootstraps.standard_errors(
            self.mixture, self.parameters, self.classes, self.codebook, settings, n_jobs
        )

    def _traits(self, domains: Domains | None = None, level: float | None = None) -> pd.DataFrame:
        table, mixture = super()._traits(domains), self.mixture
        if level is None:
            return table
        posteriors, classes = mixture.posteriors(self.parameters), self.classes
        sizes = {
            item: effective_sizes(posteriors, mixture.weights * answered)
            for item, answered in mixture.observed().items()
        }
        places = zip(table["item"], classes.get_indexer(table["class"]), strict=True)
        return with_limits(table, np.array([sizes[item][c] for item, c in places]), level)

    @property
    def _patients(self) -> Mixture:
        return self.mixture

    def _presented(self, patients: Mixture, fit: ClassFit, settings: dict[str, Any]) -> Self:
        return self.of(patients, {self.k: fit}, settings, self.codebook)

    @cached_property
    def _membership(self) -> Membership:
        seed = base_seed(self.seed)
        return Membership(self.mixture, self.parameters, self.classes, seed, self.codebook)

    def disclosures(self) -> list[str]:
        reasons = super().disclosures()
        if not reasons and self.mixture.fewest_observed(self._codes) < FEWEST_IN_ESTIMATE:
            return [f"In some class, fewer than {FEWEST_IN_ESTIMATE} patients have some value."]
        return reasons

    @cached_property
    def _certainty(self) -> pd.Series:
        """Each class's mean posterior, among the patients who are assigned to it."""
        surest = self.posterior.to_numpy()[self.mixture.roster.used].max(axis=1)
        totals = np.bincount(self._codes, surest * self.mixture.weights, self.k)
        return totals / self._assigned.where(self._assigned > 0)

    def _clarity(self) -> trust.Remarks:
        return trust.clarity(self._certainty, self._assigned)

    def _size_table(self) -> pd.DataFrame:
        return super()._size_table().assign(mean_posterior=self._certainty.to_numpy())

    @cached_property
    def _model_cautions(self) -> list[str]:
        return [*self.parameters.cautions(), *self.mixture.cautions(self.parameters, self.codebook)]

    def _model_plots(self) -> dict[str, Plot]:
        own = self.mixture.plots(self.parameters, self._codes, self._assigned, self.codebook)
        return super()._model_plots() | own

    def methods(self) -> list[Step]:
        steps = [*self.parameters.methods(self.codebook), *self.mixture.methods(self.codebook)]
        if self.rivals is None:
            steps += search_words.search_steps(self.selection, self._chosen, self.seed)
            steps += self._later_steps()
        else:
            steps = [*verdict_steps.competition(self.rivals, self.settings), *steps]
            steps += verdict_steps.finishing(self.statistics, "refined_bic" in self.rivals)
        if "tested" in self.settings:
            steps.append(search_words.ratio_test_step(self.settings["tested"]))
        if self.k > 1:
            steps.append(Step("Each patient was assigned to their most probable class."))
        return steps

    def _later_steps(self) -> list[Step]:
        """Say what followed the search."""
        checked, rows = self.evidence(only_if_quick=True), len(self.mixture.weights)
        return verdict_steps.of_items(self.k, rows) if checked else []

    def topics(self) -> set[Topic]:
        return super().topics() | {Topic.MISSING_DATA}
