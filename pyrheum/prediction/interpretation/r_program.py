"""A pipeline as a program in R: its filling of gaps, its terms, its model and its recalibration."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pyrheum.core.errors import DataError
from pyrheum.core.r_syntax import (
    RProgram,
    indented,
    r_call,
    r_column,
    r_matrix,
    r_name,
    r_value,
    r_vector,
)
from pyrheum.formula.r_code import r_checks, r_columns, r_offset, r_strata, r_variables
from pyrheum.prediction.models.r_inputs import RInputs
from pyrheum.prediction.preprocessing.features import Features
from pyrheum.prediction.preprocessing.imputation import SWEEPS, Chain
from pyrheum.prediction.preprocessing.selection import indicator_columns
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.training.recalibration import Platt, Recalibration

_FINITE, _CHAIN = (Path(__file__).with_name(x) for x in ("finite_predictor.R", "chained_filling.R"))


def r_program(pipeline: Pipeline, about: list[str]) -> RProgram:
    """Write all that ``Pipeline.predict`` does."""
    features, objects = pipeline.features, dict[str, str]()
    predicting = _predicting(pipeline, "forest_pyrheum", objects)
    is_chained = features.imputer is not None and features.imputer.rule is not None
    columns = [features.columns[j] for j in features.needed]
    auxiliary = features.columns[len(features.columns) - features.n_auxiliary :]
    is_alone = features.imputer is None and pipeline.last_step is None and not pipeline.members
    return RProgram(
        lines=[*_filling(features), *predicting],
        numbers=[each.name for each in columns if each.levels is None],
        levels={each.name: each.levels for each in columns if each.levels is not None},
        optional=[each.name for each in auxiliary],
        about=about,
        helpers=[_FINITE, _CHAIN] if is_chained else [_FINITE],
        objects=objects,
        is_one_object=bool(objects) and is_alone,
    )


def _predicting(pipeline: Pipeline, name: str, objects: dict[str, str]) -> list[str]:
    design, model, lines = pipeline.features.design, pipeline.risk_model, []
    if pipeline.features.scaling is not None:
        raise model.not_in_r()
    if pipeline.members:
        scores = {
            member: "\n".join(_predicting(each, f"{name}_{number}", objects))
            for number, (member, each) in enumerate(pipeline.members.items(), 1)
        }
        blocks = {member: f"local({{\n{indented(code)}\n}})" for member, code in scores.items()}
        lines.append(f"newdata <- list2DF({r_call('list', blocks)})")
        columns = [r_name(member) for member in scores]
    else:
        lines += [*r_checks(design), *stratum(pipeline.features)]
        columns = r_variables(design) if model.takes == "variables" else r_columns(design)
    inputs = RInputs(columns, r_offset(design), name, objects)
    return [*lines, *recalibrated(pipeline, model.r_lines(inputs))]


def stratum(features: Features) -> list[str]:
    """Write the line that numbers each row's stratum, if there are any."""
    tests = r_strata(features.design)
    return [f"stratum <- with(newdata, max.col(cbind({', '.join(tests)})))"] if tests else []


def missing_indicators(features: Features) -> list[str]:
    """Write the columns of 0 and 1 that flag gaps."""
    if features.imputer is None:
        return []
    flags = indicator_columns(features.columns, features.imputer.indicated)
    return [
        f"{r_column(flag.name)} <- as.numeric(is.na({r_column(features.columns[j].name)}))"
        for place, (j, flag) in enumerate(zip(features.imputer.indicated, flags, strict=True))
        if len(features.columns) + place in features.used
    ]


def typical_values(features: Features, positions: Iterable[int], gaps: str = "") -> list[str]:
    """Write the filling of those columns that take their median or commonest level."""
    lines, imputer = [], features.imputer
    for j in positions:
        if imputer is not None and (imputer.rule is None or j in imputer.indicated):
            column, typical = features.columns[j], imputer.typical[j]
            value = typical if column.levels is None else column.levels[int(typical)]
            cell, written = r_column(column.name), r_value(value, exact=True)
            where = f"is.na({gaps}[[{r_value(column.name)}]])" if gaps else f"is.na({cell})"
            lines.append(f"{cell} <- replace(as.vector({cell}), {where}, {written})")
    return lines


def _filling(features: Features) -> list[str]:
    imputer, flags = features.imputer, missing_indicators(features)
    if imputer is None or imputer.rule is None:
        return [*flags, *typical_values(features, features.needed)]
    if not isinstance(chain := imputer.rule, Chain):
        raise DataError(
            f'A model fitted with missing="{imputer.method}" cannot be written in R: it fills gaps '
            'from the training patients\' rows. Use missing="mice" or "median".'
        )
    arguments = {
        "data": "given",
        "levels": "levels" if chain.coding.levels.any() else "NULL",
        "centres": r_vector(chain.coding.centre),
        "sds": r_vector(chain.coding.scale),
        "intercepts": r_vector(chain.means - chain.means @ chain.slopes),
        "slopes": r_matrix(chain.slopes),
        "limits": r_matrix(chain.limits),
        "sweeps": str(SWEEPS),
    }
    return [
        *flags,
        f"given <- newdata[{r_value([features.columns[j].name for j in imputer.reads])}]",
        f"newdata[names(given)] <- {r_call('pyrheum_chain', arguments)}",
        *typical_values(features, features.needed, "given"),
    ]


def recalibrated(pipeline: Pipeline, lines: list[str]) -> list[str]:
    """Follow the lines that give the model's own prediction with any recalibration."""
    if pipeline.last_step is None:
        return lines
    return [*lines[:-1], f"score <- {lines[-1]}", _curve(pipeline.last_step)]


def _curve(curve: Recalibration) -> str:
    if isinstance(curve, Platt):
        low, high, intercept, slope = map(
            r_value, (curve.lowest, curve.highest, curve.intercept, curve.slope)
        )
        return f"plogis({intercept} + {slope} * pmin(pmax(qlogis(score), {low}), {high}))"
    # A second knot, since approx needs two even for a flat curve.
    scores, risks = np.append(curve.scores, 2), np.append(curve.risks, curve.risks[-1])
    return f"approx({r_vector(scores, exact=True)}, {r_vector(risks)}, score, rule = 2)$y"
