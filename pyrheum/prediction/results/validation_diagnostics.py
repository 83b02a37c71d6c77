"""Picking one of a validation's candidates, and looking into it. ``Validation`` inherits it all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pyrheum.core.arguments import one_of, whole_number
from pyrheum.core.random import Seed
from pyrheum.core.result import Result
from pyrheum.prediction.diagnostics import performance
from pyrheum.prediction.diagnostics.importance import Importance, importance
from pyrheum.prediction.diagnostics.learning_curve import LearningCurve, learning_curve
from pyrheum.prediction.diagnostics.missing_sensitivity import (
    MissingSensitivity,
    missing_sensitivity,
)
from pyrheum.prediction.diagnostics.shap_values import Shap, shap_values
from pyrheum.prediction.results.validation_answer import Contest
from pyrheum.prediction.training.resamples import Candidate, Resamples
from pyrheum.prediction.wording.subject import Subject
from pyrheum.prediction.wording.training_steps import validation_steps

_MOST_REPEATS = 10_000


@dataclass(kw_only=True, repr=False, eq=False)
class ValidationDiagnostics(Result):
    """The resamples, and the methods that predict or train again in each split."""

    resamples: list[Resamples]
    n_rivals: int = 0  # Other candidates, from among which these were picked.

    @cached_property
    def _contest(self) -> Contest:
        return Contest(self.resamples, len(self.resamples) + self.n_rivals)

    @property
    def candidates(self) -> list[Candidate]:
        """Each pair of a ``formula`` and a ``model``, by name."""
        return [each.candidate for each in self.resamples]

    def _matching(self, model: str | None, formula: str | None) -> list[Resamples]:
        runs = self.resamples
        for key, name in ("model", model), ("formula", formula):
            if name is not None:
                one_of(key, name, dict.fromkeys(getattr(each, key) for each in self.candidates))
                runs = [each for each in runs if getattr(each.candidate, key) == name]
        return runs

    def _best(self, model: str | None, formula: str | None) -> Resamples:
        return performance.best(self._matching(model, formula))

    def _looked_into(self, model: str | None, formula: str | None) -> tuple[Resamples, Subject]:
        run, contest = self._best(model, formula), self._contest
        steps = validation_steps([run], contest.names, self.settings)
        at_chance = not contest.chance(run).beats_chance
        return run, Subject(contest.name(run), contest.outcome, at_chance, steps)

    def importance(
        self,
        model: str | None = None,
        *,
        formula: str | None = None,
        metric: str | None = None,
        repeats: int = 10,
        seed: Seed = 1,
        n_jobs: int | None = None,
    ) -> Importance:
        """Permute each predictor in each test set, and measure the loss; nothing is refitted.

        A predictor is a column of the data. Its levels, transforms, interactions and missing
        indicator all move with it, after imputation. In R this is ``vip::vi_permute`` by fold.

        Parameters
        ----------
        metric : str, optional
            Any of ``rh.validate``'s; by default the AUC. A positive estimate always means that the
            predictor helps.
        repeats : int
            Permutations of each test set.

        References
        ----------
        Breiman, Machine Learning 2001;45:5.

        Examples
        --------
        >>> cohort = pd.DataFrame({"age": [50, 60] * 20, "crp": [1.5 * i for i in range(40)]})
        >>> result = rh.validate("flare ~ .", cohort.assign(flare=cohort.crp > 30), "lda")
        >>> result.importance().tidy()["term"].tolist()
        ['crp', 'age']
        """
        return importance(
            *self._looked_into(model, formula),
            metric=metric,
            repeats=whole_number("repeats", repeats, most=_MOST_REPEATS),
            seed=seed,
            n_jobs=n_jobs,
        )

    def shap(
        self,
        model: str | None = None,
        *,
        formula: str | None = None,
        rows: int = 500,
        background: int = 50,
        permutations: int = 2,
        seed: Seed = 1,
        n_jobs: int | None = None,
    ) -> Shap:
        """Share out each test prediction among the predictors.

        Values are interventional, on the probability scale, and sum to the prediction less the
        background's mean. They are exact for a plain forest and for any model of up to 8
        predictors. In R this is ``kernelshap::permshap`` by fold.

        Parameters
        ----------
        rows : int
            The most rows to explain, drawn at random. A row that several splits tested is
            explained by the first of them.
        background : int
            How many of each split's training rows stand in for an absent predictor.
        permutations : int
            Where values are not exact, the orders of predictors tried, both ways, for each row
            and background row.

        References
        ----------
        Lundberg and Lee, NeurIPS 2017. Lundberg et al., Nat Mach Intell 2020;2:56.
        """
        return shap_values(
            *self._looked_into(model, formula),
            rows=whole_number("rows", rows, most=50_000),
            background=whole_number("background", background, most=1_000),
            permutations=whole_number("permutations", permutations, most=1_000),
            seed=seed,
            n_jobs=n_jobs,
        )

    def learning_curve(
        self,
        model: str | None = None,
        *,
        formula: str | None = None,
        fractions: Sequence[float] = (0.2, 0.4, 0.6, 0.8, 1.0),
        metric: str | None = None,
        seed: Seed = 1,
        n_jobs: int | None = None,
    ) -> LearningCurve:
        """Train on part of each training set, and test on its whole test set.

        Imputation, selection and tuning are all done afresh. In R this is
        ``caret::learning_curve_dat``.

        Parameters
        ----------
        fractions : sequence of float
            Rising shares of the training patients, drawn from those with and without an event.
            Each holds the smaller ones. 1 is answered by the stored fits.

        References
        ----------
        Perlich, Provost and Simonoff, J Mach Learn Res 2003;4:211.
        """
        return learning_curve(
            *self._looked_into(model, formula),
            fractions=fractions,
            metric=metric,
            seed=seed,
            n_jobs=n_jobs,
        )

    def missing_sensitivity(
        self,
        model: str | None = None,
        *,
        formula: str | None = None,
        fractions: Sequence[float] = (0.05, 0.1, 0.2, 0.3, 0.5),
        missing: Literal["median", "knn", "mice"] | None = None,
        where: Literal["test", "both"] = "test",
        metric: str | None = None,
        repeats: int = 5,
        seed: Seed = 1,
        n_jobs: int | None = None,
    ) -> MissingSensitivity:
        """Blank predictors' values at random, fill them from training rows, and test again.

        Parameters
        ----------
        fractions : sequence of float
            Rising chances that a value is blanked. 0 is always included.
        missing : {"median", "knn", "mice"}, optional
            How to fill them. By default as the validation did or, if it did not, by the median.
        where : {"test", "both"}
            "test" asks how the stored fits bear gaps. "both" blanks training rows too, and refits.
        repeats : int
            Draws of the gaps in each split.

        References
        ----------
        Vodencarevic et al., Arthritis Res Ther 2021;23:67.
        """
        return missing_sensitivity(
            *self._looked_into(model, formula),
            fractions=fractions,
            missing=missing,
            where=where,
            metric=metric,
            repeats=whole_number("repeats", repeats, most=_MOST_REPEATS),
            seed=seed,
            n_jobs=n_jobs,
        )
