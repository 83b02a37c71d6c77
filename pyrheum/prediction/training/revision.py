"""A fitted regression with other coefficients: shrunk, or updated for a new setting."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import FitError
from pyrheum.prediction.model_frame import ModelFrame
from pyrheum.prediction.models.adapter import Coefficients
from pyrheum.prediction.models.registry import adapter_named
from pyrheum.prediction.models.specification import unfitted
from pyrheum.prediction.training.pipeline import Decision, Pipeline
from pyrheum.regression.binomial import logistic_regression

UPDATES = ("intercept", "slope", "refit")
_SIGNIFICANT = 0.05


def with_slopes(pipeline: Pipeline, frame: ModelFrame, slopes: Floats) -> Pipeline:
    """Return the pipeline with these slopes, and the baseline that suits them in the frame."""
    model = pipeline.risk_model.with_slopes(slopes, pipeline.training_set(frame))
    return replace(
        pipeline, model=model, decision=Decision(cutoff=pipeline.decision.cutoff), pooling=None
    )


def updated(
    pipeline: Pipeline, old: Coefficients, frame: ModelFrame, method: str
) -> tuple[Pipeline, pd.DataFrame, str]:
    """Update a logistic model; return it, the tests between all the methods, and what it did."""
    rows = pipeline.training_set(frame)._replace(intercept=True)
    predictor, offset = rows.x @ old.slopes, 0.0 if rows.offset is None else rows.offset
    none, start = rows.x[:, :0], old.intercepts[0]
    fits = {
        "none": logistic_regression(
            none, rows.y, offset=start + predictor + offset, intercept=False
        ),
        "intercept": logistic_regression(none, rows.y, offset=start + predictor + offset),
        "slope": logistic_regression(
            (start + predictor)[:, np.newaxis], rows.y, offset=rows.offset
        ),
        "refit": logistic_regression(rows.x, rows.y, offset=rows.offset),
    }
    table = _tests(
        {name: (int((~fit.aliased).sum()), -2 * fit.log_lik) for name, fit in fits.items()}
    )
    if frame.n_patients < len(frame):  # The likelihood takes the rows to be independent.
        table = table[["method", "parameters", "deviance"]]
    if method == "refit":
        model = adapter_named("logistic")(unfitted("logistic"), frame.outcome)
        model.fit(rows)
        model.refuse_saturated()
        if frame.n_patients < len(frame):
            model.cluster(rows, frame.patients)
        new = Pipeline(pipeline.features, model, Decision(cutoff=pipeline.decision.cutoff))
        return new, table, "Every coefficient was estimated afresh; the terms and knots are kept."
    shift, *rest = fits[method].coefficients
    slope = rest[0] if rest else 1.0
    if not fits[method].sound or not slope > 0:
        raise FitError(
            "The model's calibration slope in these rows is infinite, or not above 0, so it cannot "
            'be rescaled. Check the outcome\'s coding, or use "intercept" or "refit".'
        )
    change = f"{shift:.4g} + {slope:.4g} times" if rest else f"{shift:.4g} +"
    note = f"Updated: the log odds are {change} those of the earlier model."
    return replace(with_slopes(pipeline, frame, slope * old.slopes), selected=False), table, note


def _tests(fits: dict[str, tuple[int, float]]) -> pd.DataFrame:
    """Test each method against the one before, and the refit against each."""
    table = pd.DataFrame(
        [(name, *fit) for name, fit in fits.items()], columns=["method", "parameters", "deviance"]
    )
    parameters, deviance = table["parameters"], table["deviance"]
    gain, df = (-deviance.diff()).clip(lower=0), parameters.diff()
    left, more = (deviance - deviance.iloc[-1]).clip(lower=0), parameters.iloc[-1] - parameters
    return table.assign(
        statistic=gain,
        df=df.astype("Int64"),
        p_value=chdtrc(df.where(df > 0), gain),
        p_refit=chdtrc(more.where(more > 0), left),
    )


def advice(tests: pd.DataFrame) -> str:
    """Name the least update that a refit does not beat (Vergouwe et al., Stat Med 2017;36:4529)."""
    if "p_refit" not in tests:
        return "Rows repeat within patients, so there are no tests between the methods of updating."
    method = tests["method"][~(tests["p_refit"] < _SIGNIFICANT)].iloc[0]
    choice = "keeps the model as it was" if method == "none" else f"chooses {method!r}"
    return (
        "Each method of updating is tested against the one before, and against a refit. "
        f"The closed test, at 5%, {choice}."
    )
