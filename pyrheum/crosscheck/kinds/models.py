"""The models of ``rh.fit`` against the R functions that their adapters name."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.errors import DataError
from pyrheum.core.prose import capitalised
from pyrheum.crosscheck.jobs import (
    Job,
    Options,
    Quantity,
    no_counterpart,
    other_rows,
    seed_for_r,
    training_rows,
)
from pyrheum.formula.columns import named_table, read_columns
from pyrheum.prediction.model_frame import ModelFrame, model_frame
from pyrheum.prediction.models.adapter import RJob
from pyrheum.prediction.results.fitted import FittedModel
from pyrheum.prediction.training.pipeline import Pipeline

_ONLY_THE_FIT = (
    "R repeats the final fit, on pyrheum's prepared inputs. Any imputation, selection, tuning or "
    "recalibration round it is not checked."
)
_TRANSFORMED = "The formula has transforms, so R is given the design matrix that pyrheum built."
_CLUSTERED = ("glm", "firth", "lm", "polr", "coxph")  # The routines that give robust errors.


def model_jobs(model: FittedModel, options: Options) -> Iterator[Job]:
    """Refit the model in R, on its training rows."""
    pipeline, frame = model.pipeline, model.training
    if "source" in model.settings:
        raise DataError(
            f"This model is {model.settings['source']}, and from_r has compared its predictions "
            "with R's. To check pyrheum's own fit, make one with rh.fit."
        )
    if obstacle := r_obstacle(pipeline):
        raise no_counterpart(capitalised(obstacle))
    if not isinstance(frame, ModelFrame):
        frame = _frame_of(model, training_rows(options))
    job = pipeline.model.r_job(pipeline.features.terms, frame.y)
    risks = pipeline.uncalibrated().predict(frame.values)
    quantities = [Quantity(**each._asdict(), kind=job.routine) for each in job.values]
    if risks.ndim == 1 or job.routine != "glmnet":  # glmnet gives a Cox model no baseline.
        quantities.append(Quantity("probabilities", "predicted probabilities", risks, job.routine))
    inputs, notes = inputs_for_r(pipeline, frame)
    notes += job.notes
    if is_prepared(pipeline) or pipeline.tuning.chosen or pipeline.decision.recalibration:
        notes.append(_ONLY_THE_FIT)
    arguments = {"design" if isinstance(inputs, dict) else "x": inputs, **job.arguments}
    rows, sources = pipeline.training_set(frame), ["design", job.routine]
    strata = None if rows.strata is None else rows.strata + 1
    given = {"weights": rows.weights, "offset": rows.offset, "strata": strata}
    sampled = frame.weights is not None and model.groups
    if job.routine in _CLUSTERED and (sampled or frame.n_patients < len(frame)):
        given["patients"] = frame.patients + 1
    arguments |= {name: values for name, values in given.items() if values is not None}
    yield Job(job.routine, sources, arguments | settings_for_r(job), quantities, notes=notes)


def r_obstacle(pipeline: Pipeline) -> str | None:
    """Name what keeps R from repeating a fit."""
    if not pipeline.features.terms:
        return "a model without predictors"
    pooled = "a model pooled over pyrheum's own imputations"
    return pooled if pipeline.pooling else pipeline.model.r_obstacle


def is_prepared(pipeline: Pipeline) -> bool:
    """Say whether anything is done to the rows before the formula reads them."""
    features = pipeline.features
    changed = features.imputer or features.unseen or features.is_narrowed
    return bool(changed) or features.scaling is not None


def settings_for_r(job: RJob) -> dict[str, Any]:
    """Return the estimator's options, with any seed as R takes it."""
    return {name: seed_for_r(x) if name == "seed" else x for name, x in job.settings.items()}


def inputs_for_r(pipeline: Pipeline, frame: ModelFrame) -> tuple[Any, list[str]]:
    """Return the variables, or the arguments with which design.R codes them, and any notes."""
    if pipeline.features.takes == "variables":
        return pipeline.inputs(frame.values), []
    formula = frame.formula
    design: dict[str, Any] = {"intercept": formula.intercept}
    if is_prepared(pipeline) or any(variable.tree for variable in formula.variables):
        design |= {"variables": pd.DataFrame(pipeline.inputs(frame.values)).add_prefix("x")}
        return design | {"terms": None}, [] if is_prepared(pipeline) else [_TRANSFORMED]
    columns = {}
    for column, values in zip(frame.columns, frame.values.T, strict=True):
        columns[column.name] = values
        if column.levels is not None:
            levels = range(len(column.levels))
            columns[column.name] = pd.Categorical.from_codes(values.astype(int), levels)
    variables = pd.DataFrame({each.label: columns[each.label] for each in formula.variables})
    terms = [np.array(term) + 1 for term in formula.terms]
    return design | {"variables": variables, "terms": terms}, []


def _frame_of(model: FittedModel, data: Any) -> ModelFrame:
    formula, columns = model.pipeline.formula, list(model.pipeline.features.columns)
    table, outcome = named_table(data), model.pipeline.model.outcome
    groups: Any = model.groups or False
    rows = model_frame(
        formula.text,
        table,
        kind=type(outcome),
        missing=model.missing,
        groups=groups,
        weights=model.settings.get("weights"),
        **outcome.settings,
    )
    if len(rows) != model.n:
        raise other_rows(model.n, len(rows))
    values = read_columns(table.iloc[rows.positions], columns, "data", compared=formula.compared)
    return replace(rows, formula=formula, columns=columns, values=values)
