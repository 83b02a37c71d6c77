"""Measures that need many patients, from all the test predictions of each repeat.

In a fold of a few dozen patients, even a perfect model's calibration slope averages well above 1.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Mask
from pyrheum.core.errors import DataError, quoted
from pyrheum.data.declarations import codebook_of
from pyrheum.data.levels import Factor
from pyrheum.prediction.diagnostics.by_group import ByGroup, by_group, read_groups
from pyrheum.prediction.diagnostics.judging import Judged, end_levels
from pyrheum.prediction.model_frame import ModelFrame, Rows
from pyrheum.prediction.training.resamples import Resamples
from pyrheum.prediction.training.splits import LeaveOut
from pyrheum.prediction.wording.names import OutcomeWords
from pyrheum.prediction.wording.subject import Subject
from pyrheum.stats.calibration_verdict import CalibrationVerdict, calibration_verdict
from pyrheum.stats.measured import Measured, measure_table


def judged_rows(frame: ModelFrame, rows: Rows) -> Judged:
    """Return some rows' outcomes, with all of a patient's predictions as one cluster."""
    named = frame.weights is None or isinstance(frame.groups, str)
    # Otherwise a weight counts patients, unless the row is itself repeated.
    clustered = named or len(np.unique(rows)) < len(rows)
    whole = Judged(frame.outcome, frame.y, frame.weights, frame.patients if clustered else None)
    return whole.among(rows)


def by_repeat(run: Resamples, wanted: Mask | None = None) -> list[dict[str, Measured]]:
    """Measure each repeat's predictions, of all the rows or of those ``wanted``."""
    tested, predictions, found = run.plan.tested, np.concatenate(run.predictions), []
    for own in run.plan.repeats:
        own = own if wanted is None else own[wanted[tested[own]]]
        found.append(judged_rows(run.frame, tested[own]).measures(predictions[own]))
    return found


def over_repeats(repeats: Sequence[dict[str, Measured]]) -> dict[str, Measured]:
    """Average the estimates and the variances: the patients are the same in every repeat."""
    found = {}
    for name, first in repeats[0].items():
        values = np.array([each[name][:2] for each in repeats], dtype=float)
        values = values[~np.isnan(values[:, 0])]
        means = (values[:, 0].mean(), np.sqrt(np.mean(values[:, 1] ** 2))) if len(values) else first
        found[name] = Measured(float(means[0]), float(means[1]), first.scale)
    return found


def pooled_means(run: Resamples) -> pd.DataFrame:
    """Return the outcome's pooled measures, whose ``sd`` is over repeats."""
    names = [metric.name for metric in run.frame.outcome.pooled_metrics]
    if not names:
        return pd.DataFrame()
    repeats = by_repeat(run)
    found = over_repeats(repeats)
    spread = pd.DataFrame([[each[name].estimate for name in names] for each in repeats]).std()
    widened = {name: with_training(found[name], name, run.plan.ratio) for name in names}
    table = measure_table(widened, run.plan.level)
    return table.assign(sd=spread, n_splits=len(run.plan.splits))


def repeat_measures(run: Resamples) -> dict[str, Measured]:
    """Return the measures with the estimates and errors that ``pooled_means`` gives them."""
    found = over_repeats(by_repeat(run))
    return {name: with_training(each, name, run.plan.ratio) for name, each in found.items()}


def with_training(measure: Measured, name: str, ratio: float) -> Measured:
    """Add the chance in training to that in testing; benchmarks/outcome_validity.py checks it.

    The variance grows as in Nadeau and Bengio's correction. A slope's doubles: the size of the
    fitted coefficients is as uncertain as the slope, since the same patients give both.
    """
    return measure._replace(
        std_error=measure.std_error * np.sqrt(2 if name == "slope" else 1 + ratio)
    )


def validated_calibration(run: Resamples, means: pd.DataFrame) -> CalibrationVerdict | None:
    """Judge a candidate's calibration, given its rows of ``tidy()`` by measure."""
    words = OutcomeWords.of(run.frame)
    if "slope" in means.index:
        rows = means[["estimate", "std_error"]].itertuples()
        parts = {words.predictions: {name: Measured(*own) for name, *own in rows}}
    else:
        judged, ratio = judged_rows(run.frame, run.plan.tested), run.plan.ratio
        parts = {
            subject: {name: with_training(each, name, ratio) for name, each in own.items()}
            for subject, own in end_levels(judged, np.concatenate(run.predictions), words).items()
        }
    return calibration_verdict(parts, run.plan.level) if parts else None


def by_groups(run: Resamples, subject: Subject, by: str | pd.Series | None) -> ByGroup:
    """Measure the test predictions in each group, by default in each that was left out."""
    frame, splitter = run.frame, run.plan.splitter
    if by is None:
        if not isinstance(splitter, LeaveOut):
            raise DataError("Name the groups with by=, or validate with rh.leave_out(column).")
        by = splitter.columns[0]
    groups = _groups(frame, by)
    tested = np.isin(np.arange(len(frame)), run.plan.tested)
    return by_group(
        frame.outcome,
        frame.y,
        Factor(np.where(tested, groups.codes, -1), groups.levels),
        lambda rows: over_repeats(by_repeat(run, rows)),
        subject=subject,
        remarks=subject.outcome.notes(),
        codebook=frame.codebook | codebook_of(by),
        settings=run.settings(by=by if isinstance(by, str) else str(by.name or "group")),
        left_out=frame.left_out,
    )


def _groups(frame: ModelFrame, by: str | pd.Series) -> Factor:
    if isinstance(by, pd.Series):
        whole = len(by) == len(frame) + len(frame.left_out)
        if whole and by.index[frame.positions].equals(frame.index):
            return read_groups(by.iloc[frame.positions])
        if not (by.index.is_unique and frame.index.isin(by.index).all()):
            raise DataError("by must have the index of the validated table. Take it from there.")
        return read_groups(by.loc[frame.index])
    names = [column.name for column in frame.columns]
    if not isinstance(by, str) or by not in [*frame.units, *names]:
        raise DataError(
            f"by must be one of {quoted([*frame.units, *names])}, or any column itself, such as "
            "data['sex']."
        )
    if by in frame.units:
        return frame.units[by]
    values, levels = frame.values[:, names.index(by)], frame.columns[names.index(by)].levels
    if levels is None:
        return read_groups(pd.Series(values, name=by).convert_dtypes())
    codes = np.nan_to_num(values, nan=-1).astype(int)
    return read_groups(pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels)), name=by))
