"""What ``rh.fit`` returns: a trained model, with its evaluation, tables, notes and figures."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal, Self

import pandas as pd

from pyrheum.core.account import Answer, Step, Topic
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, PyrheumError, warn
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.core.random import Seed
from pyrheum.core.result import Result, left_out
from pyrheum.data.declarations import codebook_of
from pyrheum.formula.columns import named_table
from pyrheum.prediction.diagnostics.by_group import ByGroup
from pyrheum.prediction.diagnostics.partial_dependence import (
    PartialDependence,
    dependence_plot,
    partial_dependence,
)
from pyrheum.prediction.figures import terms
from pyrheum.prediction.model_frame import Groups, ModelFrame
from pyrheum.prediction.models.adapter import without_tests
from pyrheum.prediction.models.kernel_model import KernelAdapter
from pyrheum.prediction.results import fit_methods, fit_summary
from pyrheum.prediction.results.assumptions import Assumptions, assumptions, is_quick, is_testable
from pyrheum.prediction.results.disclosure import from_steps
from pyrheum.prediction.results.evaluation import Evaluation
from pyrheum.prediction.results.external import evaluated
from pyrheum.prediction.results.fit_notes import describe_steps, describe_weights, too_few
from pyrheum.prediction.results.fit_plots import bar_plots, coefficient_plots
from pyrheum.prediction.results.regression_methods import RegressionMethods
from pyrheum.prediction.results.training_summary import TrainingSummary
from pyrheum.prediction.training.learning import train
from pyrheum.prediction.training.recipe import Recipe
from pyrheum.prediction.wording.names import ModelWords

# Partial dependence predicts for every row at 50 values of each predictor. A report waits for this
# many rows times predictors, which takes a forest a few seconds.
_MOST_REPORTED = 50_000


def fitted_model(frame: ModelFrame, recipe: Recipe, seed: Seed) -> "FittedModel":
    """Train a recipe's one model on all of a frame, and warn of what went wrong."""
    ((name, pipeline),) = train(frame, recipe, seed).items()
    for caution in pipeline.model.cautions():
        warn(caution)
    settings = {"formula": frame.formula.text, "model": name, **frame.outcome.settings}
    return FittedModel(
        pipeline=pipeline,
        training=frame,
        recipe=recipe,
        groups=frame.groups if isinstance(frame.groups, str) else None,
        missing=recipe.options.missing,
        settings=settings | {"groups": frame.groups, **recipe.options.settings(), "seed": seed},
        left_out=frame.left_out,
        codebook=frame.codebook,
    )


@dataclass(kw_only=True, repr=False, eq=False)
class FittedModel(RegressionMethods):
    """A prediction model with its formula. New data is aligned by column name."""

    @cached_property
    def training_summary(self) -> TrainingSummary:
        """What a model file keeps of the training rows.

        :meta private:
        """
        if isinstance(self.training, TrainingSummary):
            return self.training
        notes, cautions = self._row_notes(self.training), [*self._too_few, *self._doubts]
        return TrainingSummary.of(self.training, self.pipeline, notes, cautions)

    def disclosures(self) -> list[str]:
        """Return the reasons, if any, why individuals could be read back from the model's file."""
        return list(dict.fromkeys([*from_steps(self.pipeline), *self.training_summary.disclosures]))

    def without_rows(self) -> Self:
        """Return the model as its file holds it, without the training rows."""
        return replace(self, training=self.training_summary, left_out=left_out(), unshrunk=None)

    def evaluate(
        self,
        external: Any,
        *,
        by: str | None = None,
        at: float | None = None,
        missing: Literal["drop"] | None = None,
        groups: Groups = None,
        weights: str | None = None,
        interval: Literal["bootstrap", "analytic"] | None = None,
        times: int = 1000,
        fraction: float = 1.0,
        level: float = 0.95,
        seed: Seed = 1,
    ) -> Evaluation | ByGroup:
        """Measure the model on other patients, at its own cutoff. Nothing is learnt from them.

        On the rows that it was trained on, the result is called apparent.

        Parameters
        ----------
        external : DataFrame
            The predictors and the outcome.
        by : str, optional
            A column, such as sex or the centre, in each of whose groups the model is measured.
        at : float, optional
            The horizon by which a Cox model's risks are judged; by default, the fit's.
        missing : "drop", optional
            Use complete cases only, even if the model imputes.
        groups : str or False, optional
            The column that names the patient, who is then drawn whole; by default, the fit's.
        weights : str, optional
            As in ``rh.fit``; by default the fit's, if ``external`` has that column.
        interval : {"bootstrap", "analytic"}, optional
            For two classes: by default, percentiles of samples drawn as by R's ``sample.int``; or
            DeLong's for the AUC, normal for the Brier score and ``rh.confusion``'s for the rest.
            Calibration measures, other outcomes, groups and weighted rows get analytic intervals.
        times, fraction : int, float
            The number of samples and their size. Wang et al. drew 1,000 of 0.75.
        level : float
        seed : int or RRandom

        References
        ----------
        Wang et al. (2022), JAMA Netw Open, on predicting response in ankylosing spondylitis.
        """
        external, own = named_table(external, "external"), self.settings.get("weights")
        return evaluated(
            ModelWords(self.pipeline.at_horizon(at), self.codebook | codebook_of(external)),
            external,
            partial(self._read, external, "external", missing),
            training=self.training,
            steps=self.methods(),
            ranges=self.ranges,
            groups=self.groups if groups is None else groups,
            weights=own if weights is None and own in external else weights,
            by=by,
            level=level,
            interval=interval,
            times=times,
            fraction=fraction,
            seed=seed,
        )

    def partial_dependence(
        self,
        columns: str | Sequence[str] | None = None,
        *,
        data: Any = None,
        grid: Sequence[Any] | None = None,
    ) -> PartialDependence:
        """Set a predictor to each value in turn, for everyone, and average the probabilities.

        Unlike ``randomForest::partialPlot``, this stays on the probability scale.

        Parameters
        ----------
        columns : str or list of str, optional
            Columns of the data, before any transform. By default, all the predictors.
        data : DataFrame, optional
            The patients to average over; by default, the training rows.
        grid : list, optional
            The values. By default, the distinct ones if there are at most 50, and otherwise the
            1st, 3rd, ..., 99th percentiles.

        References
        ----------
        Friedman, Annals of Statistics 2001;29:1189.
        """
        values, _ = self._rows(data, "partial_dependence() without data=")
        return partial_dependence(self.words, self.subject, values, columns, grid)

    def to_statsmodels(self, **options: Any) -> Any:
        """Return a logistic, linear or ordinal model as statsmodels'; options go to its ``fit``."""
        if isinstance(self.pipeline.model, KernelAdapter):
            return self._converted("statsmodels", options)
        regression = self.pipeline.model.regression("to_statsmodels()")
        return regression.to_statsmodels(
            *self._likelihood("to_statsmodels()"), **self._given(), **options
        )

    def to_lifelines(self, **options: Any) -> Any:
        """Return a Cox model as lifelines' ``CoxPHFitter``; options go to its ``fit``."""
        return self._converted("lifelines", options)

    def _converted(self, library: str, options: dict[str, Any]) -> Any:
        self._likelihood(purpose := f"to_{library}()")
        training = self.pipeline.training_set(self._frame(purpose))
        return self.pipeline.model.converted(library, training, **options)

    def assumptions(self) -> Assumptions:
        """Test proportional hazards, as ``cox.zph``, or proportional odds, by Brant's test.

        References
        ----------
        Grambsch and Therneau, Biometrika 1994;81:515. Brant, Biometrics 1990;46:1171.
        """
        return assumptions(self._frame("assumptions()"), self.words)

    @cached_property
    def _tested(self) -> Assumptions | None:
        """The test of the model's assumption, where one can be made unasked."""
        if self._is_testable and is_quick(self.pipeline, self.n):
            with suppress(PyrheumError):
                return self.assumptions()
        return None

    @property
    def _is_testable(self) -> bool:
        return isinstance(self.training, ModelFrame) and is_testable(self.pipeline)

    @property
    def _doubts(self) -> list[str]:
        if self._is_testable and not is_quick(self.pipeline, self.n):
            what = "hazards" if self._outcome.family == "cox" else "odds"
            return [f"So large a fit is tested for proportional {what} only by assumptions()."]
        return self._tested.cautions() if self._tested else []

    def tidy(
        self, *, interval: Literal["wald", "profile"] = "wald", level: float = 0.95
    ) -> pd.DataFrame:
        """Return a row per term: coefficients and odds ratios, LDA's scaling, or importance.

        ``interval`` is for a logistic model: "wald" is R's ``confint.default``, and "profile"
        its ``confint``.
        """
        pipeline, model = self.pipeline, self.pipeline.risk_model
        if interval == "wald" and level == 0.95:
            table = model.tidy(pipeline.features.terms)
        elif interval == "wald" and isinstance(model, KernelAdapter):
            table = model.tidy(pipeline.features.terms, level)
        else:
            regression = model.regression("An interval")
            training = self._likelihood("A profile interval") if interval == "profile" else []
            given = self._given() if training else {}
            table = regression.tidy(*training, interval=interval, level=level, **given)
        if not model.has_tests:
            return table
        if pipeline.selected:
            return without_tests(table)
        return pipeline.pooling.table(table, level) if pipeline.pooling else table

    def glance(self) -> pd.DataFrame:
        """Return the numbers of rows and events, with the deviance and AIC or out-of-bag error."""
        overall = self.pipeline.model.glance(not (self.groups or self.pipeline.selected))
        if self.pipeline.pooling:
            overall = {"imputations": self.pipeline.pooling.imputations}
        return pd.DataFrame([{"n": self.n, **self.training.counts, **overall}])

    def headline(self) -> str:
        if not self.n:
            return f"Published {self.words.about}"
        size = self._outcome.size(self.n, self.training.counts)
        return f"{self.pipeline.model.title} for {self.words.outcome.name}: {size}"

    def answer(self) -> Answer:
        faults = [*self.words.cautions, *self._too_few, *self._doubts]
        return fit_summary.answer(self, faults)

    def tables(self) -> dict[str, pd.DataFrame]:
        return fit_summary.tables(self)

    def headings(self) -> Mapping[str, Heading]:
        return fit_summary.headings(self)

    def methods(self) -> list[Step]:
        return fit_methods.methods(self)

    def topics(self) -> set[Topic]:
        return fit_methods.topics(self)

    def notes(self) -> list[str]:
        model, training = self.pipeline.model, self.training
        of_rows = (
            training.notes if isinstance(training, TrainingSummary) else self._row_notes(training)
        )
        of_fit = self.words.reworded([*model.cautions(), *model.notes(self.groups is not None)])
        of_outcome = [*self.words.outcome.notes(), *self._doubts]
        steps = describe_steps(self.words, self.groups)
        return [*of_rows, *self._too_few, *of_fit, *of_outcome, *steps, *self.history]

    def _row_notes(self, frame: ModelFrame) -> list[str]:
        upheld = [self._tested.answer().conclusion] if self._tested and not self._doubts else []
        return [*Result.notes(self), *describe_weights(self.pipeline, frame), *upheld]

    @property
    def _too_few(self) -> list[str]:
        if isinstance(self.training, TrainingSummary):
            return self.training.cautions
        # An update of one or two coefficients needs far fewer patients than the model did.
        is_fitted = self.settings.get("update", "refit") == "refit"
        return too_few(self.pipeline, self.training) if is_fitted else []

    def plots(self) -> dict[str, Plot]:
        has_rows = isinstance(self.training, ModelFrame)
        plots = coefficient_plots(self.words, self.tidy, self.curves if has_rows else None)
        plots |= bar_plots(self.words, self.tidy(), self.classes[1] if self.classes[1:] else None)
        if has_rows and (n := len(self.columns)):
            wanted = self.pipeline.model.memorises_rows and n * self.n <= _MOST_REPORTED
            plots["partial_dependence"] = dependence_plot(FittedModel._draw_dependence, n, wanted)
        if self.subject.at_chance:
            return {kind: replace(plot, reported=False) for kind, plot in plots.items()}
        return plots

    def _draw_dependence(self, ax: Any, *, top: int = terms.MOST_PANELS, **options: Any) -> None:
        self.partial_dependence(**options).plot(ax=ax, top=top)

    def _likelihood(self, purpose: str) -> list[Any]:
        """Return the training data, if its plain likelihood is a sound basis for inference."""
        self._frame(purpose)
        pipeline = self.pipeline
        if pipeline.selected or pipeline.pooling or self.groups or pipeline.is_rescaled:
            raise DataError(
                f"{purpose} would ignore the selection, imputations, groups or recalibration "
                "of this fit. Use tidy() as it is, or fit without them."
            )
        return [self.design(), self.observed]

    def _given(self) -> dict[str, Floats]:
        """Return the training rows' weights and offset, if they have them."""
        rows = self.pipeline.training_set(self._frame("This"))
        given = {"weights": rows.weights, "offset": rows.offset}
        return {name: values for name, values in given.items() if values is not None}
