"""A regression model as lines of base R, with all that a reader needs to use it."""

from pyrheum.core.r_syntax import r_comment, r_value
from pyrheum.formula.r_code import r_columns, r_offset
from pyrheum.prediction.interpretation.combinations import coefficients_of
from pyrheum.prediction.interpretation.r_program import (
    missing_indicators,
    recalibrated,
    stratum,
    typical_values,
)
from pyrheum.prediction.models.r_inputs import RInputs
from pyrheum.prediction.preprocessing.features import Features
from pyrheum.prediction.training.pipeline import Pipeline


class Equation(str):
    """Text that a console or a notebook shows as it is."""

    def __repr__(self) -> str:
        return str(self)


def equation(
    pipeline: Pipeline, about: list[str], ranges: dict[str, tuple[float, float]]
) -> Equation:
    """Write the lines, whose last value is the prediction for the data frame ``newdata``."""
    slopes, features = coefficients_of(pipeline, "equation()").slopes, pipeline.features
    comments = [*about, pipeline.formula.text, *described_columns(features, ranges)]
    if features.imputer is not None and features.imputer.rule is not None:
        comments.append(f"The model fills gaps by {features.imputer.method}; here they give NA.")
    inputs = RInputs(r_columns(features.design), r_offset(features.design))
    lines = [
        *map(r_comment, comments),
        *missing_indicators(features),
        *typical_values(features, features.modelled),
        f"lp <- {inputs.predictor(slopes)}",
        *stratum(features),
        *recalibrated(pipeline, pipeline.risk_model.r_prediction()),
    ]
    return Equation("\n".join(lines))


def described_columns(features: Features, ranges: dict[str, tuple[float, float]]) -> list[str]:
    """Give each predictor's levels, or its range."""
    described = []
    for column in (features.columns[j] for j in features.modelled):
        if column.levels is not None:
            described.append(f"{column.name}: one of {', '.join(map(r_value, column.levels))}")
        elif column.name in ranges:
            described.append(
                "{}: fitted from {:.7g} to {:.7g}".format(column.name, *ranges[column.name])
            )
    return described
