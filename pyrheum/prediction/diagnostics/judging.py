"""Calibration curves and net benefit for any kind of outcome, from predictions and outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.arguments import proportion
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.core.result import Result
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.outcomes.outcome import Coded, Outcome, Paired
from pyrheum.prediction.wording.names import OutcomeWords
from pyrheum.stats.calibration_verdict import CALIBRATION_STEP, calibration_verdict
from pyrheum.stats.decision_curve import DecisionCurve, chosen_thresholds
from pyrheum.stats.measure_words import measure_headings
from pyrheum.stats.measured import Measured, measure_table
from pyrheum.stats.net_benefit import net_benefit
from pyrheum.stats.risk_figures import draw_calibration
from pyrheum.stats.risk_measures import risk_measures
from pyrheum.stats.score_figures import calibration_labels
from pyrheum.stats.scored_rows import stacked
from pyrheum.stats.smooth_curve import histogram, smooth_curve

_CALIBRATION = ("slope", "intercept", "observed_to_expected")


class Judged(NamedTuple):
    """The outcomes that predictions are judged by."""

    outcome: Outcome
    y: Coded
    weights: Floats | None = None
    patients: Rows | None = None  # Only where they repeat.

    def among(self, rows: Any) -> "Judged":
        """Keep some rows."""
        weights, patients = (None if each is None else each[rows] for each in self[2:])
        if patients is not None:
            distinct, patients = np.unique(patients, return_inverse=True)
            patients = patients if len(distinct) < len(patients) or weights is not None else None
        return Judged(self.outcome, self.y[rows], weights, patients)

    def measures(self, predictions: Floats) -> dict[str, Measured]:
        """Return every measure that needs no cutoff."""
        return self.outcome.measures(self.y, predictions, self.weights, self.patients)

    def paired(self, predictions: Floats) -> dict[str, Paired]:
        """Return what can be calibrated, which may be nothing."""
        return self.outcome.paired(self.y, predictions, self.weights)

    def has_risks(self, predictions: Floats) -> bool:
        """Say whether the predictions give the risk of one event, which some rows had."""
        pairs = list(self.paired(predictions).values())
        return len(pairs) == 1 and pairs[0].observed.dtype == bool and 0 < _share(pairs[0]) < 1


def _share(pair: Paired) -> float:
    return float(np.average(pair.observed, weights=pair.weights))


def end_levels(
    judged: Judged, predictions: Floats, words: OutcomeWords
) -> dict[str, dict[str, Measured]]:
    """Measure the risks of a graded outcome's least and greatest level; any other has none.

    The risk of a middle level hardly varies, so its slope is mostly noise.
    """
    pairs = [(name, pair) for name, pair in judged.paired(predictions).items() if name]
    rows: Any = {"weights": judged.weights, "patients": judged.patients}
    return {
        f'The predicted risks of "{words.levels[name]}"': risk_measures(*pair[:2], **rows)
        for name, pair in pairs[:1] + pairs[-1:]
    }


def net_benefits(
    judged: Judged,
    words: OutcomeWords,
    models: Mapping[str, Floats],
    thresholds: Sequence[float] | None = None,
    prevalence: float | None = None,
) -> DecisionCurve:
    """Weigh acting on each model's risks, which at a horizon allows for censoring."""
    if not judged.has_risks(next(iter(models.values()))):
        raise DataError(
            "A decision curve needs the risk of one event, and rows with and without it: two "
            "classes, or Surv(time, status) with at= and no late entry."
        )
    pairs = {name: judged.paired(own)[""] for name, own in models.items()}
    first = next(iter(pairs.values()))
    share = _share(first) if prevalence is None else proportion("prevalence", prevalence)
    grid = chosen_thresholds(thresholds, share)
    tables: Any = {
        name: net_benefit(events, risks, grid, weights=weights, prevalence=share)
        for name, (events, risks, weights) in pairs.items()
    }
    weights = np.ones(len(judged.y)) if first.weights is None else first.weights
    return DecisionCurve(
        table=stacked(tables),
        n=len(judged.y),
        n_events=int(first.observed.sum()),
        prevalence=share,
        totals=(float(weights @ first.observed), float(weights @ ~first.observed)),
        outcome=words.event,
        names={name: name for name in models},
        codebook=words.codebook,
        settings=judged.outcome.settings | {"thresholds": grid, "prevalence": prevalence},
    )


def calibration_curves(
    judged: Judged,
    words: OutcomeWords,
    models: Mapping[str, Floats],
    level: float,
    names: Mapping[str, str] | None = None,
) -> "CalibrationCurves":
    """Smooth the outcome on each model's predictions, or each level on its probability."""
    curves: Any = {}
    bars: Any = {}
    tables, shown, subjects = [], {}, {}
    for model, predictions in models.items():
        if not (pairs := judged.paired(predictions)):
            raise DataError(
                "A calibration curve needs a horizon within follow-up, at=, and no late entry."
            )
        for part, (observed, predicted, weights) in pairs.items():
            name = ": ".join(filter(None, [model if len(models) > 1 or not part else "", part]))
            worded = (names or {}).get(model, model) if len(models) > 1 or not part else ""
            shown[name] = ": ".join(filter(None, [worded, words.levels.get(part, "")]))
            rows: Any = {"weights": weights, "patients": judged.patients}
            curves[name] = smooth_curve(observed, predicted, level, **rows)
            bars[name] = histogram(predicted)
            found = (
                risk_measures(observed, predicted, **rows) if part else judged.measures(predictions)
            )
            subjects[name] = found
            own = {key: found[key] for key in _CALIBRATION if key in found}
            tables.append(measure_table(own, level).assign(model=name))
    table = pd.concat(tables, ignore_index=True)
    return CalibrationCurves(
        table=table[["model", *table.columns[:-1]]],
        smooth=stacked(curves),
        histogram=stacked(bars),
        of_risks=observed.dtype == bool,
        title=words.event,
        names=shown,
        measures=subjects,
        codebook=words.codebook,
        settings=judged.outcome.settings | {"level": level},
    )


@dataclass(kw_only=True, repr=False, eq=False)
class CalibrationCurves(Result):
    """Observed against predicted, for a number, each level, or the risk by a horizon.

    Attributes
    ----------
    table : DataFrame
        Each curve's slope and intercept, with intervals. This is ``tidy()``.
    smooth, histogram : DataFrame
        The knots of each curve with a pointwise band, and the counts of its predictions.
    """

    table: pd.DataFrame
    smooth: pd.DataFrame
    histogram: pd.DataFrame
    of_risks: bool
    title: str
    names: dict[str, str]  # Each curve's, in words.
    measures: dict[str, dict[str, Measured]]

    def tidy(self) -> pd.DataFrame:
        """Return a row per curve and measure."""
        return self.table.copy()

    def glance(self) -> pd.DataFrame:
        """Return a row per curve."""
        wide = self.table.pivot(index="model", columns="metric", values="estimate")
        order = self.table["model"].unique(), self.table["metric"].unique()
        return wide.loc[order].rename_axis(columns=None).reset_index()

    def headline(self) -> str:
        return f"Calibration for {self.title}"

    def answer(self) -> Answer:
        what = "The predicted risks" if self.of_risks else "The predictions"
        parts = {
            what + (f" ({self.names[name]})" if len(self.names) > 1 else ""): own
            for name, own in self.measures.items()
        }
        return Answer(calibration_verdict(parts, self.settings["level"]).sentence)

    def tables(self) -> dict[str, pd.DataFrame]:
        rows = []
        for name, own in self.measures.items():
            row: dict[str, Any] = {"curve": self.names[name]}
            for metric in (each for each in _CALIBRATION if each in own):
                values = own[metric].estimate, *own[metric].limits(self.settings["level"])
                row |= zip([metric, f"{metric}_low", f"{metric}_high"], values, strict=True)
            rows.append(row)
        return {"Calibration": pd.DataFrame(rows)}

    def headings(self) -> Mapping[str, Heading]:
        return measure_headings(_CALIBRATION) | {"curve": Heading("Predictions")}

    def methods(self) -> list[Step]:
        return [CALIBRATION_STEP]

    def plots(self) -> dict[str, Plot]:
        return {"calibration": curves_plot(self.table["model"].nunique())}


def curves_plot(n_curves: int) -> Plot:
    """Return the figure, with room for its legend."""
    caption = "Observed against predicted, as a smooth curve over a histogram of the predictions."
    return Plot(_draw, caption, (4.6, 5.1 + 0.2 * n_curves))


def _draw(result: CalibrationCurves, ax: Any, **options: Any) -> None:
    labels = calibration_labels(result.measures, result.names)
    options |= {"histogram": result.histogram, "labels": labels, "risks": result.of_risks}
    draw_calibration(result.smooth, ax, **options)
