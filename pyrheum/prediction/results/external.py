"""From a fitted pipeline and an external cohort to its evaluation."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.account import Step
from pyrheum.core.arguments import one_of, proportion
from pyrheum.core.errors import DataError
from pyrheum.data.tables import column_or_index, require_columns
from pyrheum.prediction.diagnostics.by_group import ByGroup
from pyrheum.prediction.diagnostics.judging import Judged
from pyrheum.prediction.model_frame import Groups, ModelFrame, read_patients, read_weights
from pyrheum.prediction.outcomes.binary import Binary
from pyrheum.prediction.outcomes.reading import LeftSide
from pyrheum.prediction.outcomes.time_to_event import TIME, TimeToEvent
from pyrheum.prediction.results.binary_evaluation import binary_evaluation
from pyrheum.prediction.results.evaluation import Evaluation
from pyrheum.prediction.results.training_summary import (
    TrainingSummary,
    count_trained,
    doubt_of_count,
)
from pyrheum.prediction.wording.names import ModelWords
from pyrheum.prediction.wording.subject import Subject
from pyrheum.stats.horizon import require_within_follow_up


def evaluated(
    words: ModelWords,
    external: pd.DataFrame,
    read: Callable[[Any], Any],
    *,
    training: ModelFrame | TrainingSummary,
    steps: list[Step],
    ranges: Mapping[str, tuple[float, float]],
    groups: Groups,
    weights: str | None,
    by: str | None,
    interval: str | None,
    level: float,
    **bootstrap: Any,
) -> Evaluation | ByGroup:
    """Judge the pipeline. ``read`` gives the values, positions and omissions of the wanted rows."""
    one_of("interval", interval, [None, "bootstrap", "analytic"])
    pipeline = words.pipeline
    outcome, variable = pipeline.model.outcome, pipeline.formula.outcome
    if not isinstance(by, str | None):
        raise DataError(f"by must be the name of a column, not a {type(by).__name__}.")
    if by in variable.columns:
        raise DataError(f"{by!r} is the outcome, so measures cannot be split by it.")
    require_columns(external, variable.columns, "external")
    left, sizes = LeftSide(variable, external), read_weights(external, weights)
    values, rows, omitted = read(left.known if sizes is None else left.known & (sizes > 0))
    if sizes is not None:
        omitted[np.delete(sizes == 0, rows)] = "its weight is 0"
    y, index = left.coded(outcome, rows), external.index[rows]
    if isinstance(outcome, TimeToEvent) and outcome.at is not None:
        require_within_follow_up(y[:, TIME], outcome.at)
    if isinstance(groups, str) and groups not in [*external.columns, *external.index.names]:
        raise DataError(
            f"external has no column {groups!r} to name its patients. Give that column as "
            "groups=, or set groups=False if each row is another patient."
        )
    exempt = [*variable.columns, *filter(None, [by])]
    patients = read_patients(external, groups, rows, values, y, exempt)
    outside = {
        column.name: int(((x < limits[0]) | (x > limits[1])).sum())
        for column, x in zip(pipeline.features.columns, values.T, strict=True)
        if (limits := ranges.get(column.name))
    }
    n_trained = count_trained(training, pipeline, values, y, index)
    found = Evaluation(
        name=pipeline.model.title,
        judged=Judged(
            outcome,
            y,
            None if sizes is None else sizes[rows],
            patients if isinstance(groups, str) else None,
        ),
        predicted=pipeline.predict(values),
        index=index,
        n_trained=n_trained,
        doubt_of_trained=doubt_of_count(training, n_trained),
        outside={name: n for name, n in outside.items() if n},
        settings=outcome.settings | {"level": proportion("level", level)},
        left_out=omitted,
        codebook=words.declared,
        subject=Subject(words.name, words.outcome, steps=steps),
    )
    if isinstance(outcome, Binary):
        found.settings["cutoff"] = pipeline.decision.cutoff
        if by is None and sizes is None:
            return binary_evaluation(found, interval or "bootstrap", **bootstrap)
    if interval == "bootstrap" or bootstrap["fraction"] != 1:
        raise DataError(
            "The bootstrap is for two classes, without by= or weights. Leave out interval= and "
            "fraction= for analytic intervals, which allow for groups."
        )
    if not outcome.varies(y):
        raise DataError(f"external has {outcome.lack}, so there is nothing to judge a model by.")
    return found if by is None else found.split_by(column_or_index(external, by).iloc[rows])
