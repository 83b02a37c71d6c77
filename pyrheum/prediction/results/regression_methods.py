"""What a fitted model can do besides predicting. ``FittedModel`` inherits it all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from pyrheum.core.arguments import one_of
from pyrheum.core.errors import DataError, FitError, warn
from pyrheum.core.random import Seed
from pyrheum.data.declarations import codebook_of
from pyrheum.data.levels import is_missing
from pyrheum.data.tables import require_columns
from pyrheum.formula.columns import named_table
from pyrheum.formula.left_side import read_outcome
from pyrheum.prediction.diagnostics.optimism import Optimism, optimism
from pyrheum.prediction.interpretation import effects
from pyrheum.prediction.interpretation.anova import anova
from pyrheum.prediction.interpretation.combinations import coefficients_of, prediction_limits
from pyrheum.prediction.interpretation.effects import Steps
from pyrheum.prediction.interpretation.equation import Equation, equation
from pyrheum.prediction.interpretation.findings import Findings
from pyrheum.prediction.interpretation.points import Points, points
from pyrheum.prediction.model_frame import IMPUTATIONS, Groups, ModelFrame, read_patients
from pyrheum.prediction.results.trained_model import TrainedModel
from pyrheum.prediction.training import revision
from pyrheum.prediction.training.recipe import Recipe
from pyrheum.prediction.wording.names import ModelWords


@dataclass(kw_only=True, repr=False, eq=False)
class RegressionMethods(TrainedModel):
    """The methods that rms gives a regression, for every kind of outcome.

    Attributes
    ----------
    updates : DataFrame or None
        After ``update``, each method's deviance and the tests between them.
    """

    recipe: Recipe | None = None  # If it alone gives the pipeline.
    history: tuple[str, ...] = ()  # What has been done to the coefficients.
    updates: pd.DataFrame | None = None
    unshrunk: "RegressionMethods | None" = None  # How it was fitted, which shrinking hides.

    def _recipe(self, purpose: str) -> tuple[ModelFrame, Recipe]:
        frame = self._frame(purpose)
        if self.recipe is None:
            raise DataError(
                f"{purpose} repeats the fit, and this model has been shrunk or updated since. "
                "Use the model that rh.fit returned."
            )
        return frame, self.recipe

    def optimism(
        self,
        *,
        times: int = 200,
        metrics: str | Sequence[str] | None = None,
        seed: Seed = 1,
        n_jobs: int | None = None,
    ) -> Optimism:
        """Correct the model's performance on its own patients, by the bootstrap.

        Each sample of patients repeats the whole recipe: imputation, selection, tuning and
        recalibration. Knots stay fixed. For a plain fit this is ``rms::validate`` after
        ``set.seed(seed)``. A model that can memorise rows is refused.

        Parameters
        ----------
        times : int
            The number of samples.
        metrics : str or list of str, optional
            Measures of ``rh.validate`` to give beside the discrimination and the slope.
        seed : int or RRandom
        n_jobs : int, optional
            Cores; by default all, if that would gain. The result does not depend on it.

        References
        ----------
        Harrell, Lee and Mark, Stat Med 1996;15:361.
        """
        frame, recipe = self._recipe("optimism()")
        return optimism(
            frame,
            recipe,
            self.pipeline,
            self.subject,
            times=times,
            metrics=metrics,
            seed=seed,
            n_jobs=n_jobs,
        )

    def shrunk(self, factor: float | None = None, *, times: int = 200, seed: Seed = 1) -> Self:
        """Return the model with its slopes multiplied, and its intercept estimated afresh.

        By default ``factor`` is the corrected calibration slope of ``optimism(times, seed)``.

        References
        ----------
        van Houwelingen and le Cessie, Stat Med 1990;9:1303.
        """
        slopes, source = coefficients_of(self.pipeline, "shrunk()").slopes, ""
        frame, settings = self._frame("shrunk()"), dict(self.settings)
        settings.pop("shrinkage_samples", None)
        if self.pipeline.decision.recalibration or self.pipeline.decision.rule:
            raise DataError(
                "shrunk() would undo recalibrate= or the cutoff's rule. Fit without it."
            )
        if cautions := self.pipeline.model.cautions():
            raise FitError(f"Shrinking cannot mend this fit. {' '.join(cautions)}")
        if factor is None:
            factor = self.optimism(times=times, metrics=[], seed=seed).slope
            source = f", the calibration slope in {times:,} bootstrap samples"
            settings["shrinkage_samples"] = [times, str(seed)]
            if not factor > 0:
                raise FitError(
                    f"The corrected calibration slope is {factor:.2f}: the model predicts nothing "
                    "for new patients, so there is nothing to shrink."
                )
        elif not isinstance(factor, Real) or not 0 < factor < np.inf:
            raise DataError(f"factor must be a number above 0, such as 0.9, not {factor!r}.")
        note = (
            f"The slopes are multiplied by {factor:.4g}{source}, and the baseline is estimated "
            "afresh. They have no p-values or intervals."
        )
        pipeline = revision.with_slopes(self.pipeline, frame, factor * slopes)
        return replace(
            self,
            pipeline=pipeline,
            recipe=None,
            history=(*self.history, note),
            unshrunk=self,
            settings=settings | {"shrinkage": float(factor)},
            # It ranks patients as before, but what was found of its calibration no longer holds.
            validated=self.validated and self.validated._replace(cautions=[]),
        )

    def update(
        self,
        data: Any,
        method: Literal["intercept", "slope", "refit"],
        *,
        missing: Literal["drop"] | None = None,
        groups: Groups = None,
    ) -> Self:
        """Return a logistic model adjusted to other patients, with tests between the methods.

        Parameters
        ----------
        data : DataFrame
            The predictors and the outcome. Only complete rows are used.
        method : {"intercept", "slope", "refit"}
            Estimate the intercept afresh, that and one factor for all slopes, or everything.
        missing : "drop", optional
            Leave out incomplete rows, as a model that imputes does anyway.
        groups : str or False, optional
            The column that names the patient; by default, the fit's.

        References
        ----------
        Steyerberg et al., Stat Med 2004;23:2567. Vergouwe et al., Stat Med 2017;36:4529.
        """
        one_of("method", method, revision.UPDATES)
        pipeline, old = self.pipeline, coefficients_of(self.pipeline, "update()")
        outcome, formula = pipeline.model.outcome, pipeline.formula
        if outcome.family != "binomial" or not formula.intercept or pipeline.last_step:
            raise DataError(
                "update() is for a logistic equation with an intercept. For any other, use rh.fit."
            )
        data = named_table(data)
        require_columns(data, formula.outcome.columns)
        column = read_outcome(formula.outcome, data)
        missing = "drop" if self.missing in IMPUTATIONS else missing
        values, rows, omitted = self._read(data, "data", missing, ~is_missing(column))
        y, groups = outcome.coded(column.iloc[rows]), self.groups if groups is None else groups
        if not outcome.varies(y):
            raise DataError(f"data has {outcome.lack}. Updating needs patients with each.")
        frame = ModelFrame(
            formula=formula,
            columns=list(pipeline.features.columns),
            values=values,
            outcome=outcome,
            y=y,
            index=data.index[rows],
            positions=rows,
            left_out=omitted,
            groups=groups,
            patients=read_patients(data, groups, rows, values, y, formula.outcome.columns),
            units={},
            codebook=self.codebook | codebook_of(data),
        )
        pipeline, tests, note = revision.updated(pipeline, old, frame, method)
        for caution in pipeline.model.cautions():
            warn(caution)
        return replace(
            self,
            pipeline=pipeline,
            training=frame,
            groups=groups if isinstance(groups, str) else None,
            recipe=None,
            history=(note, revision.advice(tests)),
            updates=tests,
            validated=None,
            unshrunk=None,
            codebook=frame.codebook,
            settings={
                "formula": formula.text,
                "model": "logistic",
                **outcome.settings,
                "update": method,
            },
            left_out=omitted,
        )

    def anova(self, *, data: Any = None) -> Findings:
        """Test each whole term, its interactions and its nonlinearity, as rms's ``anova``.

        A model from a file needs ``data``: any rows of its predictors.
        """
        return anova(self.words, self.subject, self._rows(data, "anova() without data=")[0])

    def effects(self, steps: Steps = None, *, data: Any = None, level: float = 0.95) -> Findings:
        """Return the odds ratio, hazard ratio or difference for a change in each predictor.

        This is ``summary`` of an rms fit. Other predictors are at their median or commonest level.

        Parameters
        ----------
        steps : dict, optional
            By numeric column, a step such as ``10`` or a pair such as ``(50, 70)``. The default
            step is 1. A transformed column goes from its lower to its upper quartile, or takes its
            step from its median.
        data : DataFrame, optional
            The patients who give those quantiles; by default, the training rows.
        level : float
        """
        values, _ = self._rows(data, "effects() without data=")
        return effects.effects(self.words, self.subject, values, steps, level)

    def curves(
        self,
        columns: str | Sequence[str] | None = None,
        *,
        references: Mapping[str, float] | None = None,
        data: Any = None,
        level: float = 0.95,
    ) -> Findings:
        """Return a numeric predictor's effect at each value, with a pointwise band.

        Parameters
        ----------
        columns : str or list of str, optional
            By default those in splines and polynomials or, without any, all that are numeric.
        references : dict, optional
            By column, the value that the others are compared with; by default, its median.
        data, level
            As in ``effects``.
        """
        values, _ = self._rows(data, "curves() without data=")
        return effects.curves(self.words, self.subject, values, columns, references, level)

    def univariable(self, steps: Steps = None, *, level: float = 0.95) -> Findings:
        """Set each of ``effects`` beside that from a model of its predictor alone.

        Those models have the same rows, weights, groups and way of imputing.
        """
        frame, recipe = self._recipe("univariable()")
        return effects.univariable(self.words, self.subject, frame, recipe, self.seed, steps, level)

    def predict_interval(self, new: Any, *, level: float = 0.95) -> pd.DataFrame:
        """Return each row's risk, or mean, with its interval: estimate, conf_low, conf_high.

        The limits are those of ``predict(se.fit = TRUE)`` on the linear predictor. They take any
        value that was filled in as known.
        """
        values, index = self._new_rows(new)
        return pd.DataFrame(prediction_limits(self.pipeline, values, level), index)

    def equation(self, *, at: float | None = None) -> Equation:
        """Return the whole model as text: base R that predicts for the data frame ``newdata``.

        It has the knots, levels, fill values and recalibration. ``at`` is a Cox model's horizon.
        """
        pipeline = self.pipeline if at is None else self.pipeline.at_horizon(at)
        return equation(pipeline, [self.headline(), *self.history[:1]], self.ranges)

    def points(
        self,
        *,
        most: int = 10,
        breaks: Mapping[str, Sequence[float]] | None = None,
        at: float | None = None,
    ) -> Points:
        """Turn the model into a bedside score, with its risk table, loss of accuracy and nomogram.

        Parameters
        ----------
        most : int
            The points that the strongest predictor spans.
        breaks : dict, optional
            By numeric column, where each band after the first starts. By default, round numbers.
        at : float, optional
            A Cox model's horizon.

        References
        ----------
        Sullivan, Massaro and D'Agostino, Stat Med 2004;23:1631.
        """
        pipeline = self.pipeline if at is None else self.pipeline.at_horizon(at)
        frame = replace(self._frame("points()"), outcome=pipeline.model.outcome)
        words = ModelWords(pipeline, self.codebook, self.choices)
        subject = replace(self.subject, outcome=words.outcome)
        return points(words, subject, frame, self._new_rows, most, breaks)
