"""What ``rh.validate`` returns: the resamples, and a method for each thing to ask of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import pandas as pd

from pyrheum.core.account import Answer, Step, Topic
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.prediction.diagnostics import performance
from pyrheum.prediction.diagnostics.by_group import ByGroup
from pyrheum.prediction.diagnostics.judging import CalibrationCurves
from pyrheum.prediction.diagnostics.pooled import (
    PooledCalibration,
    PooledDecisionCurve,
    pooled_calibration,
    pooled_decision_curve,
)
from pyrheum.prediction.diagnostics.pooled_measures import by_groups
from pyrheum.prediction.diagnostics.representative import Representative, representative
from pyrheum.prediction.diagnostics.roc_curves import RocCurves, roc_curves
from pyrheum.prediction.results import validation_plots, validation_summary
from pyrheum.prediction.results.fitted import FittedModel, fitted_model
from pyrheum.prediction.results.reduced import FULL, Reduced, reduced_resamples
from pyrheum.prediction.results.validation_diagnostics import ValidationDiagnostics
from pyrheum.prediction.results.validation_methods import measuring_steps
from pyrheum.prediction.training.resamples import Resamples
from pyrheum.prediction.training.splits import Split
from pyrheum.prediction.wording.training_steps import (
    size_words,
    splits_words,
    training_topics,
    validation_steps,
)


@dataclass(kw_only=True, repr=False, eq=False)
class Validation(ValidationDiagnostics):
    """How models did on patients that they had not seen.

    Methods take ``model`` and ``formula`` by name. ROC curves, calibration and decision curves show
    all that match. The others take the match with the best mean AUC, C index or RMSE.
    """

    @property
    def beats_chance(self) -> bool:
        """Whether the best model does, allowing for its having been picked among several."""
        return self._contest.chance(self._contest.best).beats_chance

    def against_chance(self) -> pd.DataFrame:
        """Test whether each model ranks patients better than chance.

        ``statistic`` is the z of a score test on the patients. ``p_value`` is twice its one-sided
        value, times the number of models, and ``beats_chance`` says whether that is below 0.05.
        """
        chance = self._contest.chance
        return performance.stacked(self.resamples, lambda run: pd.DataFrame([chance(run)]))

    @property
    def splits(self) -> list[Split]:
        """Each split's ``train`` and ``test``, as positions among the rows used, and ``name``."""
        return self.resamples[0].plan.splits

    def _table(self, table: Callable[[Resamples], pd.DataFrame]) -> pd.DataFrame:
        return performance.flagged(performance.stacked(self.resamples, table), self.resamples[0])

    def tidy(self) -> pd.DataFrame:
        """Return each measure's mean over splits, with its SD and corrected interval.

        Calibration measures and R² are instead the mean over repeats, of each one's pooled
        predictions, with an interval that repeats do not narrow.
        """
        return self._table(performance.means)

    def by_group(
        self,
        by: str | pd.Series | None = None,
        *,
        model: str | None = None,
        formula: str | None = None,
    ) -> ByGroup:
        """Measure the test predictions in each group, and pool the groups by random effects.

        ``by`` is a predictor's name or any column of the data. After ``rh.leave_out`` it is by
        default the trial or region that was left out.
        """
        return by_groups(*self._looked_into(model, formula), by)

    def by_split(self) -> pd.DataFrame:
        """Return a row per model and split, with its size, cutoff and measures."""
        return self._table(performance.by_split)

    def confusion(self) -> pd.DataFrame:
        """Return each split's confusion table as a row: tp, fp, fn, tn."""
        return self._table(performance.confusion)

    def pooled(self) -> pd.DataFrame:
        """Return the measures of all test predictions taken together.

        This mixes the scales of different fits, so with small folds its AUC is biased low.
        """
        return self._table(performance.pooled)

    @property
    def predictions(self) -> pd.DataFrame:
        """Each test prediction: row (the data's index), split, model, observed, probability."""
        table = performance.stacked(self.resamples, performance.predictions)
        return table[["row", "split", *table.columns.drop(["row", "split"])]]

    def chosen(self) -> pd.DataFrame:
        """Return what each split chose: a row per tuned option, and one for the predictors kept."""
        return performance.stacked(self.resamples, performance.chosen)

    def compare(self, metric: str | None = None) -> pd.DataFrame:
        """Compare each pair of models on the same splits, by the corrected resampled t test.

        The estimate is ``model`` minus ``against``, by default in AUC. ``p_holm`` allows for the
        number of pairs.
        """
        return performance.flagged(
            performance.differences(self.resamples, metric), self.resamples[0]
        )

    def representative(
        self, model: str | None = None, formula: str | None = None
    ) -> Representative:
        """Return every model's results in the split where one has the AUC nearest its mean."""
        return representative(self.resamples, self._best(model, formula))

    def refit(self, model: str | None = None, formula: str | None = None) -> FittedModel:
        """Fit a model to all the rows, as ``rh.fit`` would. It keeps how it did here."""
        run = self._best(model, formula)
        cutoff = run.plan.test_cutoff or run.recipe.options.cutoff
        fitted = fitted_model(run.frame, run.recipe.changed(cutoff=cutoff), run.plan.seed)
        return replace(fitted, validated=self._contest.record(run))

    def roc_curves(self, model: str | None = None, *, formula: str | None = None) -> RocCurves:
        """Return each test set's ROC curve, as ``pROC::roc``, and their mean at each threshold.

        References
        ----------
        Fawcett, Pattern Recognit Lett 2006;27:861.
        """
        return roc_curves(self._matching(model, formula))

    def calibration(
        self,
        model: str | None = None,
        *,
        formula: str | None = None,
        bins: int | Sequence[float] = 10,
        strategy: Literal["quantile", "uniform"] = "quantile",
    ) -> PooledCalibration | CalibrationCurves:
        """Compare the test predictions with outcomes; the options are ``rh.calibration``'s.

        A patient's visits, and a row's predictions in several splits, are one cluster.
        """
        return pooled_calibration(self._matching(model, formula), bins=bins, strategy=strategy)

    def decision_curve(
        self,
        model: str | None = None,
        *,
        formula: str | None = None,
        thresholds: Sequence[float] | None = None,
        prevalence: float | None = None,
    ) -> PooledDecisionCurve:
        """Return the test predictions' net benefit; the options are ``rh.decision_curve``'s."""
        runs = self._matching(model, formula)
        return pooled_decision_curve(runs, thresholds=thresholds, prevalence=prevalence)

    def reduced(
        self,
        model: str | None = None,
        *,
        formula: str | None = None,
        sizes: int | Sequence[int] = (3, 5),
        by: Literal["permutation", "forest"] | None = None,
        n_jobs: int | None = None,
    ) -> Reduced:
        """Validate models of the few leading predictors, on the same splits.

        Each training fold ranks the predictors by itself. Taking the top of ``importance()``
        instead would let the test rows choose, and flatter the AUC.

        Parameters
        ----------
        sizes : int or sequence of int
            How many predictors to keep.
        by : {"permutation", "forest"}, optional
            As ``select_by`` in ``rh.validate``. By default "permutation", or for a stack "forest".

        References
        ----------
        Ambroise and McLachlan, PNAS 2002;99:6562.
        """
        full, subject = self._looked_into(model, formula)
        smaller = reduced_resamples(full, sizes, by, n_jobs)
        runs: dict[Any, Resamples] = {FULL: full, **smaller}
        ranking = next(iter(smaller.values())).recipe.options.select_by
        return Reduced(
            validations={size: self._of(run) for size, run in runs.items()},
            settings=full.settings(sizes=list(smaller), by=ranking, seed=full.plan.seed),
            left_out=self.left_out,
            codebook=self.codebook,
            subject=subject,
        )

    def _of(self, run: Resamples) -> "Validation":
        options = run.recipe.options.settings()
        own = {"models": [run.candidate.model], "formula": run.frame.formula.text}
        own |= {name: options[name] for name in ("select", "select_by")}
        n_rivals = self._contest.n_tried - 1
        return replace(self, resamples=[run], n_rivals=n_rivals, settings=self.settings | own)

    def glance(self) -> pd.DataFrame:
        """Return the numbers of rows, patients, events and splits, and the best mean AUC."""
        return validation_summary.glance(self.resamples)

    def headline(self) -> str:
        run = self.resamples[0]
        design = splits_words(run.plan.splitter, self.codebook)
        return f"Validation for {self._contest.outcome.name} by {design}: {size_words(run.frame)}"

    def answer(self) -> Answer:
        return self._contest.answer()

    def tables(self) -> dict[str, pd.DataFrame]:
        return validation_summary.tables(self._contest)

    def headings(self) -> Mapping[str, Heading]:
        return validation_summary.headings(self._contest)

    def notes(self) -> list[str]:
        return [*super().notes(), *validation_summary.notes(self._contest)]

    def plots(self) -> dict[str, Plot]:
        return validation_plots.plots(self._contest, self._matching)

    def methods(self) -> list[Step]:
        training = validation_steps(self.resamples, self._contest.names, self.settings)
        return training + measuring_steps(self._contest)

    def topics(self) -> set[Topic]:
        run, groups = self.resamples[0], self._contest.left_out_groups
        topics = {Topic.MODEL_BUILDING, Topic.INTERNAL_VALIDATION, Topic.PERFORMANCE}
        topics |= training_topics(run.frame, run.pipelines[0])
        return topics | (groups.topics() if groups else set())
