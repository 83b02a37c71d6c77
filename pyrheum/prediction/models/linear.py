"""Linear regression, as R's ``lm``."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.r_syntax import r_value
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.models.adapter import Coefficients, RJob, TrainingSet
from pyrheum.prediction.models.kernel_model import (
    KernelAdapter,
    KernelModel,
    Solved,
    likelihood_facts,
)
from pyrheum.prediction.outcomes.number import Number
from pyrheum.prediction.outcomes.outcome import Coded
from pyrheum.regression.least_squares import linear_regression


class LinearModel(KernelModel):
    """The numbers of a linear regression."""


class LeastSquaresAdapter(KernelAdapter):
    predicts = Number
    record = LinearModel
    routine = "lm"
    label = "Linear regression"

    def solved(self, training: TrainingSet, clusters: Rows | None = None) -> Solved:
        x, y, intercept = training.x, training.y, training.intercept
        if not (intercept or x.shape[1]):
            none = np.zeros(0, dtype=bool)
            return Solved(np.zeros(0), None, none, none, True, np.inf, {})
        given: Any = {"weights": training.weights, "offset": training.offset, "clusters": clusters}
        fit = linear_regression(x, y, intercept=intercept, **given)
        found = Solved.of(
            fit,
            fit.test_df,
            r_squared=fit.r_squared,
            adjusted_r_squared=fit.adjusted_r_squared,
            sigma=fit.sigma,
            df_residual=fit.residual_df,
            **likelihood_facts(fit, len(y), extra=1),
        )
        # The errors of an exact fit are rounding error.
        return replace(found, runaway=~fit.aliased) if fit.exact else found

    def intercept_names(self) -> list[str]:
        return ["(Intercept)"] if self.estimator.n_intercepts_ else []

    def coefficients(self) -> Coefficients:
        found = super().coefficients()
        if len(found.intercepts):
            return found
        covariance = None if found.covariance is None else np.pad(found.covariance, (1, 0))
        return found._replace(intercepts=np.zeros(1), covariance=covariance)

    def from_predictor(self, predictor: Floats, strata: Rows | None = None) -> Floats:
        return predictor + float(self.estimator.intercept_.sum())

    def r_prediction(self) -> list[str]:
        return [f"{r_value(self.estimator.intercept_.sum())} + lp"]

    def cautions(self) -> list[str]:
        found = self.estimator.estimates_
        if found.runaway.any() and found.runaway[~found.aliased].all():
            return [
                "The predictors give the outcome exactly, so there are no p-values or intervals. "
                "Check for a copy of the outcome, or for all the parts that it is computed from."
            ]
        return []

    def _handed_over(self, training: TrainingSet, **options: Any) -> Any:
        from statsmodels.regression.linear_model import OLS, WLS

        self.require_plain()
        design = pd.DataFrame(training.x, columns=training.terms)
        if training.intercept:
            design.insert(0, "(Intercept)", 1.0)
        design = design.loc[:, ~self.estimator.estimates_.aliased]
        y = training.y if training.offset is None else training.y - training.offset
        model = OLS(y, design) if training.weights is None else WLS(y, design, training.weights)
        return model.fit(**options)

    def r_job(self, terms: list[str], y: Coded) -> RJob:
        job = super().r_job(terms, y)
        return job._replace(settings={"intercept": bool(self.estimator.n_intercepts_)})


ADAPTER = LeastSquaresAdapter
