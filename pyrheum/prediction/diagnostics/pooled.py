"""Calibration and net benefit of all the test predictions together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pyrheum.core.errors import DataError
from pyrheum.core.figures import Plot
from pyrheum.core.result import Result
from pyrheum.prediction.diagnostics.judging import (
    CalibrationCurves,
    Judged,
    calibration_curves,
    net_benefits,
)
from pyrheum.prediction.diagnostics.pooled_measures import (
    judged_rows,
    repeat_measures,
    with_training,
)
from pyrheum.prediction.outcomes.binary import Binary
from pyrheum.prediction.training.resamples import Resamples
from pyrheum.prediction.wording.names import OutcomeWords, candidate_names
from pyrheum.stats import score_figures
from pyrheum.stats.calibration import Calibration, calibration
from pyrheum.stats.decision_curve import DecisionCurve
from pyrheum.stats.measured import Measured

_MOST_BINNED = 3  # Models whose bins can be told apart in one figure.


def pooled_calibration(
    runs: Sequence[Resamples], **options: Any
) -> "PooledCalibration | CalibrationCurves":
    """Calibrate, with all of a patient's predictions as one cluster."""
    (judged, words, predictions), level = _pooled(runs), runs[0].plan.level
    if not isinstance(judged.outcome, Binary) or judged.weights is not None:
        if options not in ({}, {"bins": 10, "strategy": "quantile"}):
            raise DataError("bins and strategy are for two classes, without weights.")
        curves = calibration_curves(judged, words, predictions, level, candidate_names(runs))
        if len(curves.measures) == len(runs):
            return replace(curves, measures=_as_validated(runs))
        widened = {  # A curve for each level.
            curve: {name: with_training(x, name, runs[0].plan.ratio) for name, x in own.items()}
            for curve, own in curves.measures.items()
        }
        return replace(curves, measures=widened)
    found = calibration(judged.y, predictions, groups=judged.patients, level=level, **options)
    return PooledCalibration(**_described(found, runs), validated=_as_validated(runs))


def _as_validated(runs: Sequence[Resamples]) -> dict[str, dict[str, Measured]]:
    """Return the validation's own slopes and intercepts, so that a report has one of each."""
    return {str(run.candidate): repeat_measures(run) for run in runs}


def pooled_decision_curve(runs: Sequence[Resamples], **options: Any) -> "PooledDecisionCurve":
    """Find the net benefit per prediction."""
    return PooledDecisionCurve(**_described(net_benefits(*_pooled(runs), **options), runs))


def _pooled(runs: Sequence[Resamples]) -> tuple[Judged, OutcomeWords, dict[str, Any]]:
    # A row's risks are not averaged: that would judge an ensemble which nobody will use.
    predictions = {str(each.candidate): np.concatenate(each.predictions) for each in runs}
    return (
        judged_rows(runs[0].frame, runs[0].plan.tested),
        OutcomeWords.of(runs[0].frame),
        predictions,
    )


def _described(found: Result, runs: Sequence[Resamples]) -> dict[str, Any]:
    run = runs[0]
    return vars(found) | {
        "outcome": OutcomeWords.of(run.frame).event,
        "names": candidate_names(runs),
        "codebook": run.frame.codebook,
        "settings": found.settings | run.frame.outcome.settings,
        "left_out": run.frame.left_out,
        "n_predictions": len(run.plan.tested),
        "n_rows": len(np.unique(run.plan.tested)),
    }


@dataclass(kw_only=True, repr=False, eq=False)
class Pooled(Result):
    """A result of ``n_predictions`` test predictions, for ``n_rows`` distinct rows."""

    outcome: str
    n_predictions: int
    n_rows: int

    def _headed(self, what: str) -> str:
        return (
            f"{what} for {self.outcome}: {self.n_predictions:,} test "
            f"predictions of {self.n_rows:,} rows"
        )

    def notes(self) -> list[str]:
        repeated = "Rows were tested in several splits, so the counts are of predictions."
        return [*super().notes(), repeated] if self.n_predictions > self.n_rows else super().notes()


@dataclass(kw_only=True, repr=False, eq=False)
class PooledCalibration(Pooled, Calibration):
    """The calibration of a validation's test predictions; see ``rh.calibration``."""

    validated: dict[str, dict[str, Measured]]

    def headline(self) -> str:
        return self._headed("Calibration")

    def notes(self) -> list[str]:
        clustered = "The intervals take all of a patient's predictions as one cluster."
        return [*super().notes(), clustered] if self.settings["grouped"] else super().notes()

    def measured(self) -> dict[str, dict[str, Measured]]:
        return self.validated

    def plots(self) -> dict[str, Plot]:
        return {"calibration": calibration_plot(len(self.measures))}


def calibration_plot(n_models: int) -> Plot:
    """Return the figure, which shows bins only while they can be read."""
    binned = n_models <= _MOST_BINNED
    bins = "by bin with intervals and " if binned else ""
    caption = (
        f"Observed against predicted risk in the test sets, {bins}"
        "as a smooth curve. The intercept is calibration in the large."
    )
    return Plot(
        partial(score_figures.calibration, bins=binned), caption, (4.6, 5.0 + 0.18 * n_models)
    )


@dataclass(kw_only=True, repr=False, eq=False)
class PooledDecisionCurve(Pooled, DecisionCurve):
    """The net benefit of a validation's test predictions; see ``rh.decision_curve``."""

    def headline(self) -> str:
        return self._headed("Decision curve")

    @property
    def _distinct_share(self) -> float:
        return self.n_rows / self.n_predictions
