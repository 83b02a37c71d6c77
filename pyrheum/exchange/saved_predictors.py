"""A regression, LDA or forest from R as a ``FittedModel``, by way of a model file's layout."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.codebook import level_key
from pyrheum.core.errors import DataError, counted, quoted
from pyrheum.core.result import left_out
from pyrheum.exchange.saved_design import Saved, SavedDesign
from pyrheum.exchange.saved_estimators import READERS, Parts, SavedFit
from pyrheum.formula import plain_data
from pyrheum.formula.columns import read_columns
from pyrheum.formula.variables import Variable
from pyrheum.prediction.model_frame import ModelFrame
from pyrheum.prediction.models.small_cells import size_reasons
from pyrheum.prediction.outcomes.reading import LeftSide
from pyrheum.prediction.results.fitted import FittedModel
from pyrheum.prediction.results.training_summary import TrainingSummary, row_hashes
from pyrheum.storage import risk_models

_NO_EVENT = ("a number", "graded")
_NO_INTERCEPT = ("coxph", "randomForest")  # To these, a formula's "- 1" means nothing.
_STATUS = "The status is taken to be 0 or 1. If it was 1 or 2, give from_r event=2."
_NO_ROWS = (
    "The file lacks the table that the model was fitted to, so evaluate() may take those "
    "patients for new ones, and rare values were not looked for. Give it to from_r as data=."
)


def predictor_from(
    saved: Saved, outcome: str | None, event: Any, at: float | None
) -> tuple[FittedModel, Floats, Floats]:
    """Return the model, and its predictions and R's for the made-up rows."""
    kind = saved["kind"][0]
    variable, notes = _outcome(saved, outcome)
    intercept = kind in _NO_INTERCEPT or bool(saved["intercept"][0])
    terms = SavedDesign.of(saved, variable, intercept=intercept)
    parts = READERS[kind](SavedFit(saved, terms, event, at))
    if event is not None and parts.outcome["kind"] in _NO_EVENT:
        raise DataError(f"its outcome is {parts.outcome['kind']}, so it has no event=")
    if "x" in saved and (terms.change_of_basis(saved["x"]) != np.eye(saved["x"].shape[1])).any():
        notes.append("R's contrasts are rewritten as comparisons with each first level.")
    if kind == "coxph" and event is None and saved["event"] is None:
        notes += [] if variable.arguments[-1].compares else [_STATUS]
    model = risk_models.decode(_stored(saved, terms, parts, [*_how_fitted(saved), *notes]), 2)
    model.pipeline.at_horizon(at)  # Refuses at= for any other outcome.
    return _with_rows(model, saved["rows"]), *_predictions(model, terms.values, saved)


def _outcome(saved: Saved, given: str | None) -> tuple[Variable, list[str]]:
    """Return the outcome as ``evaluate`` will read it, with a note if R's cannot be read."""
    is_timed, text = saved["kind"][0] == "coxph", given or saved["response"][0]
    with suppress(DataError):
        variable = Variable.expression(text)
        if is_timed == (variable.function == "Surv") and not (is_timed and not variable.arguments):
            if text.strip("`") == variable.columns[0]:
                variable = Variable.column(variable.columns[0])
            if given or not saved.get("grouped", [False])[0]:
                return variable, []
    if given and is_timed:
        raise DataError(f"outcome= must be like Surv(time, status), not {given!r}")
    if given:
        return Variable.column(given), []
    usual = Variable.expression("Surv(time, status)") if is_timed else Variable.column("outcome")
    note = (
        f"R's outcome was {text}. evaluate() reads it as {usual.label}, with a row for each "
        "patient, unless from_r is given another outcome=."
    )
    return usual, [note]


def _how_fitted(saved: Saved) -> list[str]:
    """Say what R did that the model's own numbers do not show."""
    notes = []
    if incomplete := int(saved["incomplete"][0]):
        notes.append(f"R left out {counted(incomplete, 'row')} with gaps.")
    if saved["weighted"][0] and not saved.get("grouped", [False])[0]:
        notes.append("R weighted the rows. The counts of patients and events are unweighted.")
    if fixed := [*saved["fixed"]]:
        notes.append(
            f"For {quoted(fixed)}, the values of the fit are kept. R's predict would work them "
            "out afresh."
        )
    levels = dict(saved["levels"])
    if blank := [name for name in levels if any(not str(x).strip() for x in levels[name])]:
        notes.append(
            f"R took a blank in {quoted(blank)} for a level. Here it is a gap, and gets no "
            "prediction."
        )
    return notes


def _stored(saved: Saved, terms: SavedDesign, parts: Parts, notes: list[str]) -> dict[str, Any]:
    design, source = terms.design, f"R's {saved['kind'][0]}"
    n = int(saved["patients" if "patients" in saved else "n"][0])
    # As JSON would give it.
    encoded = json.loads(json.dumps(plain_data.encode(design)))
    opened = f"Fitted by {source}. It predicts as R does on {len(terms.values):,} made-up rows."
    return {
        "outcome": parts.outcome,
        "columns": encoded["columns"],
        "missing": "drop" if saved["incomplete"][0] else None,
        "imputer": None,
        "pipeline": {
            "used": list(range(len(design.columns))),
            "design": encoded,
            "scaling": None,
            "members": {},
            "estimator": parts.estimator,
            "decision": {"cutoff": parts.cutoff, "cutoff_rule": None},
            "chosen": {},
            "chosen_for": None,
            "selected": False,
            "pooling": None,
        },
        "groups": None,
        "labels": _labels(saved),
        "history": [opened, *notes],
        "training": {
            "n": n,
            "counts": parts.counts,
            "ranges": {},
            "checksum": None,
            "disclosures": size_reasons([n], len(design.matrix(terms.values)[1]) + 1) if n else [],
            "notes": [_NO_ROWS],
        },
        "settings": {"formula": design.formula.text, "model": parts.estimator["name"]}
        | {"source": source},
    }


def _labels(saved: Saved) -> dict[str, Any]:
    """Return the labels that haven or Hmisc left on the columns of the fit's table."""
    variables = {name: " ".join(x[0].split()) for name, x in dict(saved["column_labels"]).items()}
    levels = {
        name: {level_key(code): label for code, label in zip(*pair, strict=True) if label}
        for name, pair in dict(saved["value_labels"]).items()
    }
    return {"variables": {name: x for name, x in variables.items() if x}, "levels": levels}


def _with_rows(model: FittedModel, rows: pd.DataFrame | None) -> FittedModel:
    """Sum up the training rows, if R had them and we can read them."""
    pipeline, formula = model.pipeline, model.pipeline.formula
    if rows is None or not set(formula.outcome.columns) <= set(rows):
        return model
    columns, positions = list(pipeline.features.columns), np.arange(len(rows))
    try:
        values = read_columns(rows, columns, "The fit's table", compared=formula.compared)
        y = LeftSide(formula.outcome, rows).coded(pipeline.model.outcome, positions)
    except DataError as error:
        return replace(model, history=(*model.history, f"In the fit's own table: {error}"))
    frame = ModelFrame(
        formula=formula,
        columns=columns,
        values=values,
        outcome=pipeline.model.outcome,
        y=y,
        index=rows.index,
        positions=positions,
        left_out=left_out(),
        groups=None,
        patients=positions,
        units={},
    )
    summary = TrainingSummary.of(frame, pipeline, [], [])
    return replace(model, training=replace(summary, hashes=row_hashes(values, y, pipeline)))


def _predictions(model: FittedModel, values: Floats, saved: Saved) -> tuple[Floats, Floats]:
    """Put both on a scale on which a difference shows, however extreme the made-up rows."""
    pipeline, theirs = model.pipeline, saved["predictions"]
    adapter, features = pipeline.model, pipeline.features
    if saved["kind"][0] in ("polr", "lda", "randomForest"):
        ours = pipeline.predict(values)
        return (1 - ours if getattr(adapter.outcome, "event_first", False) else ours), theirs
    found = adapter.coefficients()
    assert found is not None
    ours = features.inputs(values) @ found.slopes + features.given(values).get("offset", 0)
    if not len(found.intercepts):  # Hazards are relative.
        return ours - ours.mean(), theirs - theirs.mean()
    return ours + found.intercepts[0], theirs
