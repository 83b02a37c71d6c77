"""A regression model as a page that computes a patient's risk."""

from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from itertools import product
from typing import Any

import numpy as np

from pyrheum.core.errors import DataError, quoted
from pyrheum.data.levels import level_name
from pyrheum.formula.design import Design
from pyrheum.io.writing import FilePath, output_path, write_files
from pyrheum.prediction.models.adapter import Coefficients
from pyrheum.prediction.preprocessing.features import Features
from pyrheum.prediction.results.fitted import FittedModel
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.reporting.expressions import Computed, computed_offsets, computed_variables
from pyrheum.reporting.pages import render
from pyrheum.storage.model_file import permitted
from pyrheum.storage.pipeline_steps import encode_recalibration

_PREDICTORS = np.arange(-600.0, 600.0)  # Every log hazard whose exponential is safely a number.


def calculator(
    model: FittedModel,
    path: FilePath,
    *,
    title: str = "Risk calculator",
    labels: Mapping[str, str] | None = None,
    confidential: bool = False,
) -> None:
    """Write a regression model as one HTML page that gives its prediction for one patient.

    The page is marked as for research use and flags values outside the training range. It holds
    no patient rows, and loads and sends nothing. In R this takes a Shiny server, as with DynNom.

    Parameters
    ----------
    model : FittedModel
        A logistic, Firth, lasso, linear or ordinal model, or a Cox model fitted with ``at=``.
    path : str or Path
        Any earlier file there is replaced only once the new one is whole.
    title : str
    labels : dict, optional
        What to call each column on the page, with its unit: ``{"crp": "CRP (mg/L)"}``.
    confidential : bool
        As in ``rh.save``: whether to write a page from which individuals can be read back. Such a
        page says so.

    References
    ----------
    Guide to presenting clinical prediction models for use in clinical settings, BMJ 2019;365.
    """
    target = output_path(path, "A calculator", ".html", ".htm")
    if not isinstance(model, FittedModel):
        raise DataError(
            f"A calculator needs a model from rh.fit or rh.load, not a {type(model).__name__}. "
            'From a validation, take result.refit("logistic").'
        )
    pipeline, features = model.pipeline, model.pipeline.features
    if (line := pipeline.risk_model.coefficients()) is None:
        raise DataError(
            f"A calculator computes a regression's equation, and this model is: "
            f'{pipeline.model.title}. Fit with "logistic" or "lasso", for example.'
        )
    (equation, read), (shown, link) = (
        _equation(features.design, line.slopes),
        _result(pipeline, line),
    )
    equation |= link | encode_recalibration(pipeline.last_step)
    reasons = permitted(model.disclosures(), confidential, "calculator")
    known = [column.name for column in features.columns]
    if not isinstance(labels, Mapping | None):
        raise DataError('labels must be a dict by column, such as {"crp": "CRP (mg/L)"}.')
    if unknown := [name for name in labels or {} if name not in known]:
        raise DataError(f"labels names {quoted(unknown)}, but the predictors are {quoted(known)}.")
    asked, columns = _sources(features, read)
    ranges = model.ranges
    fields = [_field(features, j, labels or {}, ranges) for j in asked]
    script = (files(__package__) / "templates/calculator.js").read_text("utf-8")
    page = render(
        "calculator.html",
        title=title,
        shown=shown,
        fields=fields,
        data={"fields": fields, "columns": columns, **equation},
        model=model,
        cautions=pipeline.model.cautions(),
        disclosures=reasons,
        script=script,
        digest=b64encode(sha256(script.encode()).digest()).decode(),
        version=version("pyrheum"),
    )
    write_files({target: page})


def _sources(features: Features, read: set[str]) -> tuple[list[int], list[dict[str, Any] | None]]:
    """Return the columns to ask for, and the field behind each of the design's that is read."""
    sources, n = features.sources.tolist(), len(features.columns)
    wanted = {
        j: name in read for j, name in zip(features.used.tolist(), features.kept, strict=True)
    }
    asked = sorted({sources[j] for j in wanted if wanted[j]})
    return asked, [
        {"field": asked.index(sources[j]), "indicator": j >= n} if wanted[j] else None
        for j in wanted
    ]


def _result(pipeline: Pipeline, found: Coefficients) -> tuple[str, dict[str, Any]]:
    """Say what the page shows, and how that follows from the linear predictor."""
    model, outcome = pipeline.risk_model, pipeline.model.outcome
    if outcome.family == "binomial":
        event = f"{pipeline.formula.outcome.label} = {level_name(outcome.labels[1])}"
        return f"probability of {event}", {"link": "logit", "intercept": found.intercepts[0]}
    if outcome.family == "gaussian":
        return outcome.name, {"link": "identity", "intercept": found.intercepts[0]}
    if outcome.family == "ordinal":
        levels = {
            "thresholds": found.intercepts.tolist(),
            "levels": list(map(level_name, outcome.labels)),
        }
        return f"probability of each {outcome.name}", {"link": "ordinal", "intercept": 0, **levels}
    if pipeline.formula.strata:
        raise DataError("A calculator cannot hold strata. Fit each apart, or use equation().")
    # The baseline is read off at a middling risk, where rounding costs no digits.
    risks = outcome.probabilities(model.from_predictor(_PREDICTORS))["probability"]
    best = np.abs(np.log(risks.clip(1e-300) / 0.1)).argmin()
    intercept = np.log(max(-np.log1p(-risks[best]), 1e-300)) - _PREDICTORS[best]
    return f"{outcome.main_title} of {outcome.name}", {"link": "cloglog", "intercept": intercept}


def _field(
    features: Features, j: int, labels: Mapping[str, str], ranges: Mapping[str, Any]
) -> dict[str, Any]:
    column, imputer = features.columns[j], features.imputer
    # Neighbours and chained equations would need the training rows or every other predictor.
    fills = imputer is not None and (imputer.rule is None or j in imputer.indicated)
    return {
        "label": str(labels.get(column.name, column.name)),
        "levels": column.levels and [level_name(level) for level in column.levels],
        "range": ranges.get(column.name),
        "fill": float(imputer.typical[j]) if imputer and fills else None,
    }


def _equation(design: Design, slopes: np.ndarray) -> tuple[dict[str, Any], set[str]]:
    """Return the linear predictor, and the columns that it reads.

    It is a sum of products, each of one column of each of some variables, and of any offsets.
    """
    variables = computed_variables(design)
    factors = [each.every_level() if each.levels or each.logical else None for each in variables]
    products = []
    for term in design.codings(factors):
        parts = [[[i, k] for k in _columns(variables[i], full)] for i, full in reversed(term)]
        products += list(product(*parts))  # The first variable varies fastest.
    terms = [each for each in zip(slopes.tolist(), products, strict=True) if each[0]]
    formula, needed = design.formula, {i for _, parts in terms for i, _ in parts}
    nodes = [
        {
            "label": named.label,
            "node": each.node if i in needed else 0,
            "factor": factors[i] is not None,
        }
        for i, (named, each) in enumerate(zip(formula.variables, variables, strict=True))
    ]
    for named, node in zip(formula.offsets, computed_offsets(design), strict=True):
        terms.append((1.0, ([len(nodes), 0],)))
        nodes.append({"label": named.label, "node": node, "factor": False})
    read = [*formula.offsets, *(formula.variables[i] for i in needed)]
    return {"variables": nodes, "terms": terms}, {name for each in read for name in each.columns}


def _columns(variable: Computed, full: bool) -> range:
    if variable.levels or variable.logical:
        return range(not full, len(variable.every_level().levels))
    return range(variable.width or 1)
