"""Classes of trajectories with their patients: fits of several structures, and their verdict."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pyrheum.core.account import Step, Topic
from pyrheum.core.arguments import one_of
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import counted
from pyrheum.core.random import Seed
from pyrheum.mixture.interface import Evidence
from pyrheum.mixture.models.growth import course_words
from pyrheum.mixture.models.growth.class_curves import GrowthParameters
from pyrheum.mixture.models.growth.courses import Courses
from pyrheum.mixture.models.growth.growth_mixture import GrowthMixture
from pyrheum.mixture.models.growth.random_effects import STRUCTURES
from pyrheum.mixture.models.growth.scale_choice import AUTO, OPTIONS, on_scales
from pyrheum.mixture.results.latent_classes import LatentClasses
from pyrheum.mixture.results.stability import Consensus, consensus_of
from pyrheum.mixture.search.best_start import base_seed
from pyrheum.mixture.search.class_fit import ClassFit, fit_classes
from pyrheum.mixture.verdict import course_flaws, verdict_steps
from pyrheum.mixture.verdict.trajectory_rivals import best_of, one_class_fits, weigh

# Values times scores times classes: a verdict on so many takes under three seconds.
_QUICK_WORK = 100_000
_CENSORED_COST = 40  # A value that may be censored counts for so many.
_NEARLY = 0.04  # Of the follow-up: a last visit may come a little early.
_NEAR_STARTS = (
    "Where a simpler model had been fitted, one of the starts was made from it, such as by adding "
    "a class at a patient whom it fitted badly."
)


@dataclass(kw_only=True, repr=False, eq=False)
class TrajectoryClasses(LatentClasses):
    """What ``trajectory_classes`` returns: ``LatentClasses``, each with a curve in time.

    Attributes
    ----------
    verdict : str
        "subgroups"; "continuum", where patients differ by degree; or "none".
    random : str
        How patients differ within a class.
    selection : DataFrame
        A row for each ``random`` and ``k`` that was tried.
    curves : DataFrame
        Each class's mean course in the score's own units, with pointwise 95% limits.
    observed : DataFrame
        The observed means to set beside them, with patients weighted by their posteriors.
    coefficients, variation : DataFrame
        The fixed effects, and the SDs within a class. Both are on the transformed scale, if any.
    """

    mixture: GrowthMixture
    parameters: GrowthParameters
    compared: list[ClassFit] = field(default_factory=list)  # Of every structure.

    @classmethod
    def among(
        cls,
        courses: Courses,
        compared: list[ClassFit],
        chosen: ClassFit,
        settings: dict[str, Any],
        codebook: Codebook,
    ) -> Self:
        """Present one of several fits.

        :meta private:
        """
        random = chosen.statistics["random"]
        assert isinstance(chosen.parameters, GrowthParameters)
        return cls(
            settings=settings,
            left_out=courses.left_out,
            codebook=codebook,
            parameters=chosen.parameters,
            assigned=chosen.assigned,
            selection=pd.DataFrame([fit.statistics for fit in compared]),
            mixture=GrowthMixture.of(courses, STRUCTURES[random]),
            fits={fit.parameters.k: fit for fit in compared if fit.statistics["random"] == random},
            compared=compared,
        )

    @property
    def random(self) -> str:
        return self.parameters.random.name

    @property
    def observed(self) -> pd.DataFrame:
        return self.mixture.observed_means(self.parameters, self.classes)

    @property
    def coefficients(self) -> pd.DataFrame:
        return self.parameters.coefficients(self.classes)

    @property
    def variation(self) -> pd.DataFrame:
        return self.parameters.variation(Codebook())

    def at(self, k: int, random: str | None = None) -> Self:
        """Return another fit of the selection table; by default, the best with ``k`` classes."""
        compared = self._compared
        one_of("k", k, sorted({fit.parameters.k for fit in compared}))
        fits = {fit.statistics["random"]: fit for fit in compared if fit.parameters.k == k}
        if random is not None:
            one_of("random", random, fits)
        chosen = best_of(fits.values()) if random is None else fits[random]
        if chosen is self.fits[self.k]:
            return self
        other = self.among(self.mixture.courses, compared, chosen, self.settings, self.codebook)
        return replace(other, selection=self.selection)

    @property
    def _compared(self) -> list[ClassFit]:
        """The fit of each row of the selection table."""
        return self.compared or list(self.fits.values())

    def consensus(
        self,
        k: int | Iterable[int] | None = None,
        *,
        times: int = 200,
        fraction: float = 0.8,
        starts: int = 10,
        seed: Seed = 1,
        n_jobs: int | None = None,
    ) -> Consensus:
        """Refit this model to subsamples of patients, each with all their visits.

        The options and result are those of ``rh.consensus``. ``k`` is by default this fit's.
        """

        def whole(chosen: int) -> LatentClasses:
            if chosen in self.fits:
                return self.at(chosen, self.random)
            return self.fitted(self.mixture, self.settings | {"k": [chosen]}, self.codebook, n_jobs)

        settings = {"k": self.k if k is None else k, "id": self.settings["id"], "times": times}
        settings |= {"fraction": fraction, "starts": starts, "seed": deepcopy(seed)}
        return consensus_of(self.mixture, settings, whole, n_jobs)

    @property
    def _quick_to_check(self) -> bool:
        scores, sides = self.mixture.courses.scores, self.mixture.courses.sides
        extreme = (scores == np.nanmin(scores, axis=0)) | (scores == np.nanmax(scores, axis=0))
        values = scores.size + _CENSORED_COST * np.count_nonzero(extreme | (sides != 0))
        return bool(values * scores.shape[1] * max(self.k, 3) <= _QUICK_WORK)

    def _judged(self) -> Evidence:
        """Judge these classes as the default call would: on safe scales, against all its rivals."""
        given, fit, seed = self.mixture.courses, self.fits[self.k], base_seed(self.seed)
        options = {option: self.settings.get(option, AUTO) for option in OPTIONS}
        courses = on_scales(given, options, choose=True)
        changed = [scale for scale in courses.reading.scales if scale not in given.reading.scales]
        others = one_class_fits(courses, STRUCTURES.values())
        if not others:
            raise self.mixture.no_maximum(1)
        if changed:
            fit = fit_classes(GrowthMixture.of(courses, self.parameters.random), self.k, seed, None)
        else:
            others += self.compared
        evidence = weigh(courses, fit, others, seed)
        remarks = [
            f"{self.codebook.variable(scale.name)} is not normal as it stands, which can create "
            f"classes. For the verdict it was modelled {scale.words()}; to fit it so, set "
            f"{', '.join(f'{option}={value!r}' for option, value in scale.options.items())}."
            for scale in changed
        ]
        return replace(evidence, cautions=remarks + evidence.cautions)

    @cached_property
    def _described(self) -> GrowthParameters:
        """End while every class is still followed: past that, a curve is an extrapolation."""
        slack = _NEARLY * np.ptp(self.parameters.reading.axis.marks)
        return replace(self.parameters, followed=self.mixture.last_times(self._codes).min() + slack)

    def tables(self) -> dict[str, pd.DataFrame]:
        courses = self.mixture.courses
        return super().tables() | {
            "The times of the visits": course_words.visit_times(courses),
            "The scores as they were recorded": course_words.observed_scores(
                courses, self.codebook
            ),
        }

    def _fit_table(self) -> pd.DataFrame:
        table = super()._fit_table().drop(columns="log_lik")
        sizes = [", ".join(f"{size:.0f}" for size in fit.assigned) for fit in self._compared]
        return table.assign(smallest_class=sizes).rename(columns={"smallest_class": "class_sizes"})

    def _later_steps(self) -> list[Step]:
        fit, kinds = self.fits[self.k], self.selection["random"].unique()
        ending = "converged" if fit.statistics["converged"] else "stopped, without converging,"
        steps = [Step(f"The reported fit {ending} after {counted(fit.steps, 'iteration')}.")]
        if len(self.selection) > 1:
            steps.append(Step(_NEAR_STARTS))
        if len(kinds) > 1:
            tried = "; ".join(STRUCTURES[kind].brief.lower() for kind in kinds)
            steps.append(Step(f"The fits varied in what could differ within a class: {tried}."))
        if self.evidence(only_if_quick=True) and self.selection["k"].max() > 1:
            steps += [
                verdict_steps.OF_COURSES,
                verdict_steps.rule("some two"),
                *course_flaws.METHODS,
            ]
        return steps

    def topics(self) -> set[Topic]:
        topics = super().topics() | {Topic.VISIT_TIMES, Topic.OBSERVED_DISTRIBUTION}
        topics |= {Topic.SIZES_IN_EACH_MODEL, Topic.INDIVIDUAL_CURVES}
        if self.selection["random"].nunique() > 1:
            topics.add(Topic.WITHIN_CLASS_VARIANCES)
        if self.parameters.reading.adjustment:
            topics.add(Topic.CLASS_COVARIATES)
        return topics
