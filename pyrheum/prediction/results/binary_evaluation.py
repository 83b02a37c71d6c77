"""What an evaluation adds for two classes: the ROC curve, and the table at a cutoff."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyrheum.core.account import Step
from pyrheum.core.errors import DataError
from pyrheum.core.figures import Plot
from pyrheum.core.prose import interval_name, joined, percent_text
from pyrheum.core.references import DELONG_1988, WILSON_1927
from pyrheum.prediction.results.evaluation import COLUMNS, Evaluation, of_part
from pyrheum.regression.wald import normal_quantile
from pyrheum.stats.bootstrap import bootstrap_metrics
from pyrheum.stats.calibration import Calibration, calibration
from pyrheum.stats.confusion import Confusion
from pyrheum.stats.measure_words import measure_name, measure_rows
from pyrheum.stats.measured import measure_table
from pyrheum.stats.roc import RocCurve, roc

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def binary_evaluation(plain: Evaluation, interval: str, **bootstrap: Any) -> BinaryEvaluation:
    """Add the curve and the table, with intervals of the kind asked for."""
    event, cutoff, level = (plain.settings[name] for name in ("event", "cutoff", "level"))
    observed, patients = plain.judged.outcome.observed(plain.judged.y, plain.index), plain.patients
    curve = roc(observed, pd.Series(plain.predicted, plain.index, name=plain.name), event=event)
    curve = replace(curve, words=plain.subject.outcome.for_curves)
    confusion = curve.confusion(cutoff, level=level)
    settings = plain.settings | {"interval": interval}
    if interval == "bootstrap":
        options = {"groups": patients, "level": level, "predictive_values": True, **bootstrap}
        measures = bootstrap_metrics(curve.events, curve.values, cutoff, **options)
        settings |= bootstrap
    elif patients is not None and patients.max() + 1 < len(patients):
        raise DataError(
            'interval="analytic" takes rows to be independent, but patients repeat here. '
            'Use interval="bootstrap", which draws each patient whole.'
        )
    elif bootstrap["fraction"] != 1:
        raise DataError('fraction= is the size of a bootstrap sample: use interval="bootstrap".')
    else:
        measures = _analytic(curve, confusion, level)
    shared: dict[str, Any] = vars(plain) | {"settings": settings}
    return BinaryEvaluation(roc=curve, confusion=confusion, classification=measures, **shared)


def _analytic(curve: RocCurve, confusion: Confusion, level: float) -> pd.DataFrame:
    z, errors = normal_quantile(level), (curve.values - curve.events) ** 2

    def row(name: str, estimate: float, variance: float) -> pd.DataFrame:
        limits = np.clip(estimate + np.array([-z, z]) * variance**0.5, 0, 1)
        return pd.DataFrame([(name, estimate, *limits)], columns=COLUMNS)

    area = row("auc", curve.auc, curve.variance)
    brier = row("brier", errors.mean(), errors.var(ddof=1) / len(errors))
    return pd.concat([area, confusion.tidy(), brier], ignore_index=True)


@dataclass(kw_only=True, repr=False, eq=False)
class BinaryEvaluation(Evaluation):
    """A model's performance on a cohort with two classes.

    Attributes
    ----------
    roc : RocCurve
        The curve of the probabilities, which ``rh.roc_test`` compares with another model's.
    confusion : Confusion
        The table at the model's cutoff.
    """

    roc: RocCurve
    confusion: Confusion
    classification: pd.DataFrame  # The AUC, the measures at the cutoff, and the Brier score.

    @property
    def auc(self) -> float:
        """The area under the ROC curve."""
        return self.roc.auc

    @cached_property
    def measures(self) -> pd.DataFrame:
        more = {each.name: self._measured[each.name] for each in self.judged.outcome.pooled_metrics}
        table = measure_table(more, self.settings["level"])[COLUMNS]
        return pd.concat([self.classification, table], ignore_index=True)

    @cached_property
    def calibration(self) -> Calibration:
        """By decile and smooth, with the slope and intercept."""
        risks = pd.Series(self.predicted, self.index, name=self.name)
        options = {key: self.settings[key] for key in ("event", "level")}
        found = calibration(self.roc.observed, risks, groups=self.patients, **options)
        return replace(found, outcome=self.subject.outcome.name)

    @property
    def predictions(self) -> pd.DataFrame:
        return super().predictions.drop(columns="predicted")

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            f"Performance, at a cutoff of {self.settings['cutoff']:.3g}": measure_rows(self.tidy()),
            "Patients by prediction and outcome": self.confusion.counts(),
        }

    @property
    def _intervals(self) -> Step:
        settings = self.settings
        start = (
            f"A risk of {settings['cutoff']:.3g} or more counted as positive, and intervals were"
        )
        if settings["interval"] == "analytic":
            how = "DeLong's for the AUC and Wilson's for proportions"
            return Step(f"{start} {how}.", [DELONG_1988, WILSON_1927])
        share = (
            "the" if settings["fraction"] == 1 else f"{percent_text(settings['fraction'])} of the"
        )
        return Step(
            f"{start} percentiles of {settings['times']:,} bootstrap samples of {share} patients "
            f"(random seed {self.seed}), but analytic for calibration."
        )

    def notes(self) -> list[str]:
        return [*super().notes(), *self.confusion.notes(), *self._interval_notes()]

    def _interval_notes(self) -> list[str]:
        if "samples" not in self.classification:
            return []
        times, fraction = self.settings["times"], self.settings["fraction"]
        table, notes = self.classification, []
        if fraction < 1:
            notes.append(
                f"Each sample has {100 * fraction:g}% of the patients, so the intervals are about "
                f"{fraction**-0.5 - 1:.0%} wider than the whole cohort warrants."
            )
        if len(short := table[table["samples"].between(1, times - 1)]):
            notes.append(
                f"Up to {times - short['samples'].min():,} of {times:,} samples leave "
                f"{joined(map(measure_name, short['metric']))} undefined, and do not count "
                "towards those intervals."
            )
        if len(flat := table["metric"][table["conf_low"] == table["conf_high"]]):
            notes.append(
                f"Every sample gave the same {joined(map(measure_name, flat))}, so those intervals "
                'understate the uncertainty. For proportions, use interval="analytic".'
            )
        return notes

    def plots(self) -> dict[str, Plot]:
        curve = self.roc.plots()["roc"]
        return {
            "roc": replace(curve, draw=_roc, caption="ROC curve, with the AUC and its interval."),
            "calibration": of_part(next(iter(self.calibration.plots().values())), "calibration"),
            "confusion": replace(
                of_part(self.confusion.plots()["table"], "confusion"), reported=False
            ),
            "decision_curve": super().plots()["decision_curve"],
        }


def _roc(result: BinaryEvaluation, ax: Axes, *, label: str | None = None, **options: Any) -> None:
    """Draw the curve with the table's interval, as DeLong's ignores groups."""
    area, level = result.measures.iloc[0], result.settings["level"]
    limits = f" ({interval_name(level)} {area['conf_low']:.2f} to {area['conf_high']:.2f})"
    result.roc.plots()["roc"].draw(result.roc, ax, label=label, interval=limits, **options)
