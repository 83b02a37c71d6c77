"""How a fitted model does on other patients, for any kind of outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from pyrheum.core.account import Answer, Step, Topic
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import counted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.core.prose import percent_text
from pyrheum.prediction.diagnostics.by_group import ByGroup, by_group, read_groups
from pyrheum.prediction.diagnostics.judging import (
    Judged,
    calibration_curves,
    curves_plot,
    end_levels,
    net_benefits,
)
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.wording.subject import Diagnostic
from pyrheum.stats import score_figures
from pyrheum.stats.calibration_verdict import CALIBRATION_STEP, calibration_verdict
from pyrheum.stats.decision_curve import DecisionCurve
from pyrheum.stats.measure_words import (
    measure_headings,
    measure_rows,
    plain_classification,
    plain_performance,
    with_interval,
)
from pyrheum.stats.measured import Measured, measure_table

COLUMNS = ["metric", "estimate", "conf_low", "conf_high"]


@dataclass(kw_only=True, repr=False, eq=False)
class Evaluation(Diagnostic):
    """A model's performance on a cohort.

    For two classes it also has ``roc``, which ``rh.roc_test`` compares with another model's,
    ``auc``, and ``confusion``, the table at the model's cutoff.

    Attributes
    ----------
    n_trained : int
        The number of rows that the model was trained on, which make its performance apparent.
    outside : dict
        By predictor, the number of rows outside its training range.
    """

    name: str
    judged: Judged
    predicted: Floats
    index: pd.Index
    n_trained: int = 0
    doubt_of_trained: str = ""
    outside: dict[str, int] = field(default_factory=dict)

    @property
    def patients(self) -> Rows | None:
        """Each row's patient, if they were named."""
        return self.judged.patients

    @cached_property
    def _measured(self) -> dict[str, Measured]:
        return self.judged.measures(self.predicted)

    @cached_property
    def measures(self) -> pd.DataFrame:
        """A row per measure, with its interval."""
        return measure_table(self._measured, self.settings["level"])

    @cached_property
    def calibration(self) -> Any:
        """The smooth curve of outcome on prediction, with its slope and intercept."""
        return calibration_curves(
            self.judged, self.subject.outcome, {self.name: self.predicted}, self.settings["level"]
        )

    def decision_curve(
        self, *, thresholds: Sequence[float] | None = None, prevalence: float | None = None
    ) -> DecisionCurve:
        """Return the net benefit of the risks; the options are ``rh.decision_curve``'s."""
        return net_benefits(
            self.judged, self.subject.outcome, {self.name: self.predicted}, thresholds, prevalence
        )

    @property
    def predictions(self) -> pd.DataFrame:
        """Each row's outcome and prediction."""
        outcome = self.judged.outcome
        columns = outcome.observed_columns(self.judged.y)
        columns |= outcome.prediction_columns(self.predicted, self.settings.get("cutoff"))
        return pd.DataFrame(columns).set_axis(self.index)

    def split_by(self, column: pd.Series) -> ByGroup:
        """Measure each group of the rows, as ``evaluate(by=)`` does.

        :meta private:
        """
        return by_group(
            self.judged.outcome,
            self.judged.y,
            read_groups(column),
            lambda rows: self.judged.among(rows).measures(self.predicted[rows]),
            subject=self.subject,
            remarks=Evaluation.notes(self),
            cautions=self._apparent,
            codebook=self.codebook,
            settings={"model": self.name, "by": column.name, "level": self.settings["level"]},
            left_out=self.left_out,
        )

    def tidy(self) -> pd.DataFrame:
        """Return a row per measure: metric, estimate, conf_low, conf_high."""
        return self.measures[COLUMNS].copy()

    def glance(self) -> pd.DataFrame:
        """Return the numbers of rows and events, and the estimates, in one row."""
        estimates = self.tidy().set_index("metric")["estimate"].to_dict()
        counts = self.judged.outcome.counts(self.judged.y)
        return pd.DataFrame([{"n": len(self.index), **counts, **estimates}])

    @property
    def _size(self) -> str:
        outcome, n = self.judged.outcome, len(self.index)
        size = outcome.size(n, outcome.counts(self.judged.y))
        return size + ("" if self.patients is None else f" of {self.patients.max() + 1:,} patients")

    def headline(self) -> str:
        return f"Evaluation of {self.subject.model} for {self.subject.outcome.name}: {self._size}"

    @property
    def _apparent(self) -> list[str]:
        caution = (
            f"Apparent performance: the model was trained on {self.n_trained:,} of these rows, "
            "so it will do worse on new patients. rh.validate estimates by how much."
        )
        return [f"{caution} {self.doubt_of_trained}".strip()] if self.n_trained else []

    def answer(self) -> Answer:
        table = self.measures.set_index("metric")
        level = self.settings["level"]
        words = self.subject.outcome
        main = self.judged.outcome.named_metric(table.index[0])
        estimates = table["estimate"].to_dict()
        apparent = {0: "", len(self.index): "apparent "}.get(self.n_trained, "partly apparent ")
        rows = "rows" if self.n_trained or self.doubt_of_trained else "other rows"
        conclusion = (
            f"In {len(self.index):,} {rows}, {self.subject.model} predicts "
            f'"{words.name}" with {apparent}{main.title} {with_interval(table.iloc[0], level)}.'
        )
        cautions, details = self._apparent, plain_performance(estimates)
        if main.chance is not None and table["conf_low"].iloc[0] <= main.chance:
            cautions.append(
                f"It is not shown to beat chance: the interval reaches {main.chance:g}."
            )
        # On its own patients a regression is calibrated by construction.
        if not self.n_trained:
            parts = end_levels(self.judged, self.predicted, words)
            verdict = calibration_verdict(parts or {words.predictions: self._measured}, level)
            cautions, details = cautions + verdict.cautions, details + verdict.details
        if (cutoff := self.settings.get("cutoff")) is not None:
            details += plain_classification(estimates, f"a cutoff of {percent_text(cutoff)}")
        return Answer(conclusion, cautions, details)

    def tables(self) -> dict[str, pd.DataFrame]:
        at = self.settings.get("at")
        horizon = "" if at is None else f"; the measures after the slope are of the risk by {at:g}"
        found = {f"Performance{horizon}": measure_rows(self.tidy())}
        has_levels = len(self.judged.paired(self.predicted)) > 1
        return found | (self.calibration.tables() if has_levels else {})

    def headings(self) -> Mapping[str, Heading]:
        of_levels = measure_headings(["slope", "intercept", "observed_to_expected"])
        return of_levels | measure_headings(self.measures["metric"]) | {"curve": Heading("Level")}

    def methods(self) -> list[Step]:
        own = f", of which {self.n_trained:,} had trained it" if self.n_trained else ""
        if len(self.left_out):
            own += f", after leaving out {counted(len(self.left_out), 'row')}"
        steps = [
            Step(f"The model was evaluated, unchanged, on {self._size}{own}."),
            self._intervals,
        ]
        is_drawn = bool(self.judged.paired(self.predicted))
        return [*super().methods(), *steps, *([CALIBRATION_STEP] if is_drawn else [])]

    @property
    def _intervals(self) -> Step:
        clustered = "" if self.patients is None else ", clustered by patient"
        censored = "" if self.settings.get("at") is None else "; risks were weighted for censoring"
        return Step(f"Its measures had analytic confidence intervals{clustered}{censored}.")

    def topics(self) -> set[Topic]:
        return {Topic.PERFORMANCE} | (set() if self.n_trained else {Topic.EXTERNAL_VALIDATION})

    def notes(self) -> list[str]:
        notes = [*self._apparent, *super().notes(), *self.subject.outcome.notes()]
        if self.doubt_of_trained and not self.n_trained:
            notes.append(self.doubt_of_trained)
        if self.outside:
            worst = sorted(self.outside.items(), key=lambda pair: -pair[1])
            listed = ", ".join(f"{self.codebook.variable(name)!r} ({n:,})" for name, n in worst[:6])
            rest = f" and {len(worst) - 6:,} more predictors" if len(worst) > 6 else ""
            notes.append(f"Rows outside the training range: {listed}{rest}.")
        return notes

    def plots(self) -> dict[str, Plot]:
        found = {}
        if pairs := self.judged.paired(self.predicted):
            found["calibration"] = of_part(curves_plot(len(pairs)), "calibration")
        if self.judged.has_risks(self.predicted):
            found["decision_curve"] = replace(score_figures.benefit_plot(1), draw=_net_benefit)
        return found


def _net_benefit(result: Evaluation, ax: Any, **options: Any) -> None:
    score_figures.net_benefit(result.decision_curve(**options), ax)


def of_part(plot: Plot, part: str) -> Plot:
    """Return a figure that draws one attribute of its result."""
    return replace(
        plot, draw=lambda whole, ax, **options: plot.draw(getattr(whole, part), ax, **options)
    )
