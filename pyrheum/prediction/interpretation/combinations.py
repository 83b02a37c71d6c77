"""A pipeline's coefficients, and the tests and limits of any combination of them."""

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.prediction.models.adapter import Coefficients, without_tests
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.regression.wald import wald_limits, wald_table


def coefficients_of(pipeline: Pipeline, purpose: str, *, tested: bool = False) -> Coefficients:
    """Return the coefficients that predict, with a covariance only if its tests hold."""
    found = pipeline.risk_model.coefficients()
    if found is None:
        raise DataError(
            f"{purpose} needs a regression model, and this is: {pipeline.model.title}. "
            "For any model, partial_dependence() shows what each predictor does."
        )
    found = found._replace(covariance=None) if pipeline.selected else found
    if tested and found.covariance is None:
        raise DataError(
            f"{purpose} needs standard errors, and none hold for coefficients that were selected, "
            "penalised, shrunk, recalibrated or given. Use the plain fit; or for how far each "
            "prediction could move, optimism().instability()."
        )
    return found


def degrees_of_freedom(pipeline: Pipeline, found: Coefficients, weights: Floats) -> float:
    """Return those of combinations of the slopes. Over imputations it is the least of theirs."""
    if pipeline.pooling is None:
        return found.df
    own = pipeline.pooling.df[len(pipeline.pooling.df) - len(found.slopes) :]
    return float(own[weights.any(axis=0)].min(initial=pipeline.pooling.df.max()))


def std_errors(weights: Floats, covariance: Floats) -> Floats:
    """Return that of each row's combination; NaN if it needs an infinite coefficient."""
    usable = np.nan_to_num(covariance, nan=0.0, posinf=0.0)
    variances = np.einsum("ij,ij->i", weights @ usable, weights).clip(0)
    unbounded = weights[:, np.isinf(covariance.diagonal())].any(axis=1)
    return np.where(unbounded, np.nan, np.sqrt(variances))


def contrast_table(
    pipeline: Pipeline, term: str, differences: Floats, level: float
) -> pd.DataFrame:
    """Tabulate the change in the linear predictor for each row of changes in the inputs."""
    found, ratio = coefficients_of(pipeline, "An effect"), pipeline.risk_model.ratio
    estimate, error = differences @ found.slopes, np.full(len(differences), np.nan)
    if found.covariance is not None:
        first = len(found.intercepts)
        covariance = found.covariance[first:, first:]
        error = std_errors(differences, covariance)
        estimate[differences[:, np.isnan(covariance.diagonal())].any(axis=1)] = np.nan
    df = degrees_of_freedom(pipeline, found, differences)
    with np.errstate(invalid="ignore"):  # A value against itself has no test.
        table = wald_table([term] * len(estimate), estimate, error, level, ratio=ratio, df=df)
    return table if found.covariance is not None else without_tests(table)


def prediction_limits(pipeline: Pipeline, values: Floats, level: float) -> dict[str, Floats]:
    """Return each row's prediction, with limits that are Wald's on the linear predictor."""
    found, model = coefficients_of(pipeline, "An interval", tested=True), pipeline.risk_model
    if len(found.intercepts) != 1 or pipeline.last_step is not None:
        raise DataError(
            "An interval is for a logistic or linear model, without recalibration. For any other, "
            "optimism().instability() shows how far each prediction could move."
        )
    assert found.covariance is not None
    filled = pipeline.features.filled(values)
    x, predictor = pipeline.features.inputs(filled), linear_predictor(pipeline, filled)
    error = std_errors(np.column_stack([np.ones(len(x)), x]), found.covariance)
    ends = wald_limits(predictor, error, level, degrees_of_freedom(pipeline, found, x * 0 + 1))
    return dict(
        zip(
            ["estimate", "conf_low", "conf_high"],
            map(model.from_predictor, (predictor, *ends)),
            strict=True,
        )
    )


def linear_predictor(pipeline: Pipeline, filled: Floats) -> Floats:
    """Return it for rows without gaps, with any offset and no intercept."""
    slopes, features = coefficients_of(pipeline, "A linear predictor").slopes, pipeline.features
    return np.asarray(features.inputs(filled) @ slopes + features.given(filled).get("offset", 0.0))
