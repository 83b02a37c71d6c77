"""A regression model as a page that computes a patient's risk."""

from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from itertools import product
from typing import Any

import numpy as np

from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, quoted, warn
from pyrheum.formula.design import Design
from pyrheum.formula.term_words import variable_words
from pyrheum.io.writing import FilePath, output_path, write_files
from pyrheum.prediction.models.adapter import Coefficients
from pyrheum.prediction.preprocessing.features import Features
from pyrheum.prediction.results.fitted import FittedModel
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.wording.names import OutcomeWords
from pyrheum.prediction.wording.subject import ONLY_NOISE
from pyrheum.reporting.calculator_fields import Form, Limits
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
    value_labels: Mapping[str, Mapping[Any, str]] | None = None,
    limits: Limits | None = None,
    confidential: bool = False,
) -> None:
    """Write a regression model as one HTML page that gives its prediction for one patient.

    The page is marked as for research use, flags values outside the training range, and gives no
    estimate for impossible ones. It holds no patient rows, and loads and sends nothing. In R this
    takes a Shiny server, as with DynNom.

    Parameters
    ----------
    model : FittedModel
        A logistic, Firth, lasso, linear or ordinal model, or a Cox model fitted with ``at=``.
    path : str or Path
        Any earlier file there is replaced only once the new one is whole.
    title : str
    labels : dict, optional
        What to call each column on the page, with its unit: ``{"crp": "CRP (mg/L)"}``. By
        default, the label from ``rh.declare`` or the data's file.
    value_labels : dict, optional
        Likewise for a column's values: ``{"smoker": {0: "No", 1: "Yes"}}``. The page then offers
        only those, as it does by itself for a column that had only 0 and 1.
    limits : dict, optional
        A column's lowest and highest possible value, or None for no limit: ``{"age": (18, 100)}``.
        By default a value is impossible if it is negative and no training value was, or if it is
        further outside the training range than that range is wide.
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
    form = Form.of(model, labels=labels, value_labels=value_labels, limits=limits)
    equation, read = _equation(features.design, line.slopes, form.words.codebook)
    equation |= _link(pipeline, line, form.words.outcome) | encode_recalibration(pipeline.last_step)
    reasons = permitted(model.disclosures(), confidential, "calculator")
    asked, columns = _sources(features, read)
    fields = [form.field(j) for j in asked]
    if unbounded := [x.name for j in asked if form.is_unbounded(x := features.columns[j])]:
        warn(
            f"The model has no training range for {quoted(unbounded, 30)}, so the page takes any "
            "number that is not negative. Say what is possible with limits=, or for a yes or a no "
            "with value_labels=."
        )
    alarms, remarks = _standing(model)
    outcome = form.words.outcome
    shown = f"probability of each {outcome.name}" if "levels" in equation else outcome.prediction
    script = (files(__package__) / "templates/calculator.js").read_text("utf-8")
    page = render(
        "calculator.html",
        title=title,
        shown=shown.removeprefix("predicted "),
        fields=fields,
        data={"fields": fields, "columns": columns, **equation},
        model=model,
        cautions=alarms,
        remarks=remarks,
        disclosures=reasons,
        script=script,
        digest=b64encode(sha256(script.encode()).digest()).decode(),
        version=version("pyrheum"),
    )
    write_files({target: page})


def _standing(model: FittedModel) -> tuple[list[str], list[str]]:
    """Return what a user must read first, and what else is known of the model."""
    answer, record = model.answer(), model.validated
    alarms = [*model.words.cautions, *(record.cautions if record else ())]
    if record is None:
        known = "This page has no record of a validation, so how well it predicts is unknown."
    else:
        known = f"Validated by {record.design}, it had {record.performance}."
        if not record.beats_chance:
            alarms.insert(0, "This model did not beat chance. Its estimates may be only noise.")
    return alarms, [known, *(x for x in answer.cautions if x not in [*alarms, ONLY_NOISE])]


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


def _link(pipeline: Pipeline, found: Coefficients, words: OutcomeWords) -> dict[str, Any]:
    """Say how what the page shows follows from the linear predictor."""
    model, outcome = pipeline.risk_model, pipeline.model.outcome
    if outcome.family == "binomial":
        return {"link": "logit", "intercept": found.intercepts[0]}
    if outcome.family == "gaussian":
        return {"link": "identity", "intercept": found.intercepts[0]}
    if outcome.family == "ordinal":
        levels = {"thresholds": found.intercepts.tolist(), "levels": list(words.levels.values())}
        return {"link": "ordinal", "intercept": 0, **levels}
    if pipeline.formula.strata:
        raise DataError("A calculator cannot hold strata. Fit each apart, or use equation().")
    # The baseline is read off at a middling risk, where rounding costs no digits.
    risks = outcome.probabilities(model.from_predictor(_PREDICTORS))["probability"]
    best = np.abs(np.log(risks.clip(1e-300) / 0.1)).argmin()
    intercept = np.log(max(-np.log1p(-risks[best]), 1e-300)) - _PREDICTORS[best]
    return {"link": "cloglog", "intercept": intercept}


def _equation(
    design: Design, slopes: np.ndarray, codebook: Codebook
) -> tuple[dict[str, Any], set[str]]:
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
            "label": variable_words(named, codebook),
            "node": each.node if i in needed else 0,
            "factor": factors[i] is not None,
        }
        for i, (named, each) in enumerate(zip(formula.variables, variables, strict=True))
    ]
    for named, node in zip(formula.offsets, computed_offsets(design), strict=True):
        terms.append((1.0, ([len(nodes), 0],)))
        nodes.append(
            {"label": variable_words(named.arguments[0], codebook), "node": node, "factor": False}
        )
    read = [*formula.offsets, *(formula.variables[i] for i in needed)]
    return {"variables": nodes, "terms": terms}, {name for each in read for name in each.columns}


def _columns(variable: Computed, full: bool) -> range:
    if variable.levels or variable.logical:
        return range(not full, len(variable.every_level().levels))
    return range(variable.width or 1)
