"""How much a model's performance on its own patients flatters it, by the bootstrap."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step, Topic
from pyrheum.core.arguments import listed, one_of, proportion, whole_number
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, FitError, counted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.core.parallel import in_turn, one_thread_each
from pyrheum.core.prose import joined
from pyrheum.core.random import Seed
from pyrheum.core.references import HARRELL_1996
from pyrheum.prediction.figures import bootstrap_plots
from pyrheum.prediction.model_frame import ModelFrame
from pyrheum.prediction.outcomes.metric import Metric
from pyrheum.prediction.outcomes.outcome import Coded, Outcome, Paired
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.training.recipe import Recipe, checked_seed
from pyrheum.prediction.training.replicates import Replicates, replicates
from pyrheum.prediction.wording.subject import Diagnostic, Subject
from pyrheum.regression.likelihoods import Family
from pyrheum.regression.refits import calibration_lines, ordinal_slopes
from pyrheum.stats.calibration_fits import log_odds
from pyrheum.stats.concordance import Pairs
from pyrheum.stats.measure_words import (
    change_text,
    measure_headings,
    measure_name,
    measure_rows,
    measure_text,
    plain_performance,
)
from pyrheum.stats.smooth_curve import smooth_curve

_FLATTERS = "The bootstrap tests each refit mostly on rows that it has seen, so it flatters"
_INSTEAD = "Use rh.validate, which tests only on other patients."
_CHECKED = 50  # Samples whose undrawn rows are scored: enough to know their mean to about 0.01.
# A corrected AUC, C or R² is usually within 0.03 of that on undrawn rows, whose models had a third
# fewer patients. Past the first gap it is in doubt, and past the second the model has memorised.
_DOUBTFUL, _MEMORISED = 0.06, 0.15
_OVERFITTED = 0.9  # The least calibration slope that Riley's criteria for a sample's size accept.
_NEAR_CHANCE = 0.55  # An AUC or C index on undrawn rows that noise often reaches.
_MIDDLE, _POINTS = [0.01, 0.99], 50  # The curve leaves out the ends, where few patients are.


def optimism(
    frame: ModelFrame,
    recipe: Recipe,
    fitted: Pipeline,
    subject: Subject,
    *,
    times: int,
    metrics: str | Sequence[str] | None,
    seed: Seed,
    n_jobs: int | None,
) -> "Optimism":
    """Repeat the recipe that gave ``fitted`` in bootstrap samples, and score each refit twice."""
    times, seed = whole_number("times", times, least=2, most=10_000), checked_seed(seed)
    for each in (fitted, *fitted.members.values()):
        if each.model.memorises_rows:
            raise DataError(
                f"{_FLATTERS} a model that can memorise them, as {each.model.title} can. {_INSTEAD}"
            )
    chosen, first = _chosen(frame.outcome, metrics), frame.outcome.discrimination
    samples = replicates(frame, recipe, fitted, times, seed, n_jobs)
    if 2 * len(samples.counts) < times:
        raise FitError(
            f"Only {len(samples.counts):,} of {times:,} bootstrap samples could be fitted; the "
            "rest lack events or a level. Merge rare levels, or use fewer predictors."
        )
    predictions, cutoff = fitted.predict(frame.values), fitted.decision.cutoff
    with one_thread_each():
        apparent = {m.name: m.score(frame.y, predictions, cutoff, frame.weights) for m in chosen}
        scores = {metric.name: _scores(metric, frame, samples) for metric in chosen}
        undrawn = _on_undrawn_rows(first, frame, samples)
    result = Optimism(
        frame=frame,
        pipeline=fitted,
        predictions=predictions,
        samples=samples,
        apparent=apparent,
        scores=scores,
        undrawn=undrawn,
        settings={"formula": frame.formula.text, "times": times, "seed": seed},
        left_out=frame.left_out,
        codebook=frame.codebook,
        subject=subject,
    )
    if result.gap > _MEMORISED:
        raise DataError(
            f"{_FLATTERS} this model, which has enough coefficients to memorise them: on rows that "
            f"a sample lacks, its {first.title} is only {undrawn:.2f}. {_INSTEAD}"
        )
    return result


def _chosen(outcome: Outcome, names: str | Sequence[str] | None) -> list[Metric]:
    """Return the outcome's discrimination and its slope, then the rest of those wanted."""
    known = {each.name: each for each in (*outcome.metrics, *outcome.pooled_metrics)}
    if outcome.family == "ordinal":
        known["slope"] = outcome.named_metric("slope", _common_slope)
    usual = [each.name for each in outcome.metrics if not each.needs_cutoff]
    wanted = usual if names is None else listed(names)
    for name in wanted:
        one_of("metrics", name, known)
    return [known[name] for name in dict.fromkeys([outcome.discrimination.name, "slope", *wanted])]


def _common_slope(y: Coded, chances: Floats, cutoff: Any, weights: Floats | None = None) -> float:
    """Return the slope of a proportional-odds model's linear predictor, which all levels share."""
    top = np.flatnonzero(chances.any(axis=0))[-1]  # A sample may lack the highest level.
    return float(ordinal_slopes(log_odds(chances[:, top].copy())[None], y, weights=weights)[0])


def _scores(metric: Metric, frame: ModelFrame, samples: Replicates) -> Floats:
    """Return each refit's score in its own sample, and then in the original rows."""
    y, weights = frame.y, frame.weights
    if samples.predictors is not None and metric.name in _OF_PREDICTORS:
        return _OF_PREDICTORS[metric.name](frame, samples, samples.predictors)
    found = np.empty((2, len(samples.counts)))
    for i in in_turn(range(len(samples.counts)), "Scoring", "sample"):
        own, cutoff, rows = samples.predictions[i], samples.cutoffs[i], samples.rows(i)
        found[0, i] = metric.score(y[rows], own[rows], cutoff, frame.weights_of(rows))
        found[1, i] = metric.score(y, own, cutoff, weights)
    return found


def _slopes(frame: ModelFrame, samples: Replicates, predictors: Floats) -> Floats:
    y, family, weights = samples.response, frame.outcome.family, frame.weights
    if family == "ordinal":
        slopes = ordinal_slopes(predictors, y, weights=weights)
    else:
        lines = calibration_lines(predictors, y, cast(Family, family), weights=weights)
        slopes = np.where(lines.sound, lines.coefficients[:, -1], np.nan)
    return np.array([np.ones(len(slopes)), slopes])


def _concordances(frame: ModelFrame, samples: Replicates, predictors: Floats) -> Floats:
    y, weights = samples.response, np.ones(len(frame)) if frame.weights is None else frame.weights
    if frame.outcome.family == "ordinal":
        pairs = Pairs.of_grades(y)
    else:
        pairs = Pairs(y.time, y.event, entry=y.entry, strata=y.strata)
    each, drawn = in_turn(range(len(predictors)), "Scoring", "sample"), samples.counts
    return np.transpose([pairs.each_c(predictors[i], [drawn[i] * weights, weights]) for i in each])


_OF_PREDICTORS = {"slope": _slopes, "c": _concordances}  # Short cuts for maximum-likelihood fits.


def _on_undrawn_rows(metric: Metric, frame: ModelFrame, samples: Replicates) -> float:
    scores = [
        metric.score(frame.y[rows], own[rows], None, frame.weights_of(rows))
        for rows, own in zip(samples.counts[:_CHECKED] == 0, samples.predictions, strict=False)
        if frame.outcome.varies(frame.y[rows])
    ]
    return float(_mean(np.array(scores)))


def _mean(values: Floats) -> Any:
    """Average over the first axis, ignoring what is undefined."""
    known = np.isfinite(values)
    return np.where(known, values, 0).sum(axis=0) / np.where(
        known.any(axis=0), known.sum(axis=0), np.nan
    )


@dataclass(kw_only=True, repr=False, eq=False)
class Optimism(Diagnostic):
    """A model's apparent performance, corrected by the bootstrap, and how unstable it is."""

    frame: ModelFrame
    pipeline: Pipeline
    predictions: Floats
    samples: Replicates
    apparent: dict[str, float]
    scores: dict[str, Floats]
    undrawn: float

    @cached_property
    def _rows(self) -> dict[str, dict[str, float]]:
        rows = {}
        for name, scores in self.scores.items():
            training, test = _mean(scores.T[np.isfinite(scores).all(axis=0)])
            apparent, excess = self.apparent[name], training - test
            rows[name] = {
                "apparent": apparent,
                "training": training,
                "test": test,
                "optimism": excess,
                "estimate": apparent - excess,
            }
        return rows

    @property
    def slope(self) -> float:
        """The corrected calibration slope: below 1, predictions are too extreme."""
        return float(self._rows["slope"]["estimate"])

    @property
    def gap(self) -> float:
        """How far the corrected discrimination is above its value on undrawn rows.

        :meta private:
        """
        metric, corrected = (
            self.frame.outcome.discrimination,
            next(iter(self._rows.values()))["estimate"],
        )
        # R² spans twice the range of an AUC, and a model that is worse than none counts as none.
        chance = metric.chance or 0.0
        return (corrected - max(self.undrawn, chance)) / (2 * (1 - chance))

    def tidy(self) -> pd.DataFrame:
        """Return a row per measure: apparent, training, test, optimism and corrected estimate."""
        return pd.DataFrame([{"metric": name, **row} for name, row in self._rows.items()])

    def glance(self) -> pd.DataFrame:
        """Return the number of samples used, and each corrected measure."""
        corrected = {name: row["estimate"] for name, row in self._rows.items()}
        return pd.DataFrame(
            [{"n": len(self.frame), "times": len(self.samples.counts), **corrected}]
        )

    def calibration(self) -> pd.DataFrame:
        """Return the apparent and the corrected smooth curve, as ``rms::calibrate``.

        The columns are predicted, apparent and observed, after ``level`` for a graded outcome.
        """
        return self._curves.copy()

    def _paired(self, predictions: Floats, rows: Any = slice(None)) -> dict[str, Paired]:
        frame = self.frame
        return frame.outcome.paired(frame.y[rows], predictions[rows], frame.weights_of(rows))

    @cached_property
    def _curves(self) -> pd.DataFrame:
        if not (whole := self._paired(self.predictions)):
            raise DataError("A calibration curve needs a horizon. Fit the model with at=.")
        grids = {name: _grid(each.predicted) for name, each in whole.items()}
        excess: dict[str, list[Floats]] = {name: [] for name in whole}
        for i in in_turn(range(len(self.samples.counts)), "Calibration curves", "sample"):
            predictions = self.samples.predictions[i]
            test = self._paired(predictions)
            for name, training in self._paired(predictions, self.samples.rows(i)).items():
                excess[name].append(
                    _smooth(training, grids[name]) - _smooth(test[name], grids[name])
                )
        parts = []
        for name, grid in grids.items():
            apparent = _smooth(whole[name], grid)
            corrected = apparent - _mean(np.array(excess[name]))
            corrected = corrected.clip(0, 1) if whole[name].observed.dtype == bool else corrected
            level = {"level": name} if name else {}
            parts.append(
                pd.DataFrame(
                    {**level, "predicted": grid, "apparent": apparent, "observed": corrected}
                )
            )
        return pd.concat(parts, ignore_index=True)

    def instability(self, *, level: float = 0.95) -> pd.DataFrame:
        """Return each row's prediction, and how the models of other samples would change it.

        ``low`` and ``high`` hold ``level`` of those models' predictions, and ``mean_difference``
        is their mean absolute difference from it (Riley and Collins, Biom J 2023;65:e2200302).
        """
        tail, (own, others) = (1 - proportion("level", level)) / 2, self._own_and_others()
        low, high = np.quantile(others, [tail, 1 - tail], axis=0)
        table = {
            "estimate": own,
            "low": low,
            "high": high,
            "mean_difference": np.abs(others - own).mean(axis=0),
        }
        return pd.DataFrame(table, self.frame.index)

    def _own_and_others(self) -> tuple[Floats, Floats]:
        """Return the model's main prediction for each row, and every sample's."""
        outcome = self.frame.outcome
        own, others = outcome.main(self.predictions), outcome.main(self.samples.predictions)
        if outcome.family == "cox" and outcome.settings["at"] is None:  # Only differences count.
            return own - own.mean(), others - others.mean(axis=1, keepdims=True)
        return own, others

    def headline(self) -> str:
        return f"Optimism of {self.subject.model} for {self.subject.outcome.name}, by the bootstrap"

    @property
    def _doubts(self) -> list[str]:
        metric = self.frame.outcome.discrimination
        undrawn = f"on rows that a sample lacks, the {metric.title} is {self.undrawn:.3f}."
        if self.undrawn <= (_NEAR_CHANCE if metric.chance else 0):
            return [f"It may be no better than chance: {undrawn} rh.validate tests that."]
        doubt = f"The correction may be too small: {undrawn} {_INSTEAD}"
        return [doubt] if self.gap > _DOUBTFUL else []

    def answer(self) -> Answer:
        metric, (first, *_) = self.frame.outcome.discrimination, self._rows.values()
        cautions = self.subject.doubts or self._doubts
        details = plain_performance({metric.name: first["estimate"]})
        if self.slope < _OVERFITTED:
            cautions.append(
                f"Its predictions are too extreme for new patients: the corrected calibration "
                f"slope is {self.slope:z.2f}."
            )
        elif not np.isnan(self.slope):
            details.append(f"The corrected calibration slope is {self.slope:.2f}; 1 is ideal.")
        return Answer(
            f"Corrected for optimism, {self.subject.model} has {metric.title} "
            f"{measure_text(first['estimate'])}, against an apparent "
            f"{measure_text(first['apparent'])} on its own patients.",
            cautions,
            details,
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        caption = f"From {len(self.samples.counts):,} bootstrap samples of the patients"
        return {caption: measure_rows(self.tidy().drop(columns=["training", "test"]))}

    def headings(self) -> Mapping[str, Heading]:
        return measure_headings(self._rows) | {
            "apparent": Heading("Apparent", "on the model's own patients", measure_text),
            "optimism": Heading("Optimism", "how much that flatters it", change_text),
            "estimate": Heading("Corrected", written=measure_text),
        }

    def methods(self) -> list[Step]:
        sentence = (
            f"The {joined(map(measure_name, self._rows))} were corrected for optimism by repeating "
            f"the whole fit in {self.settings['times']:,} bootstrap samples of the patients "
            f"(random seed {self.seed})."
        )
        return [*super().methods(), Step(sentence, [HARRELL_1996])]

    def topics(self) -> set[Topic]:
        return {Topic.INTERNAL_VALIDATION}

    def notes(self) -> list[str]:
        notes, samples = [*super().notes(), *self._doubts], self.samples
        if failed := self.settings["times"] - len(samples.counts):
            notes.append(f"{counted(failed, 'sample')} left out, for lack of events or of a level.")
        if samples.n_troubled:
            notes.append(
                f"{counted(samples.n_troubled, 'sample')} had separation or did not converge."
            )
        if self.frame.weights is not None:
            notes.append(
                "Rows are drawn whole, with their weights. If a row stands for several patients, "
                "that overstates optimism: give each patient a row."
            )
        own, others = self._own_and_others()
        moved = np.mean([np.abs(each - own).mean() for each in others])
        return [
            *notes,
            f"Another sample would move a patient's {self.subject.outcome.prediction} by "
            f"{moved:.2g}, on average.",
        ]

    def plots(self) -> dict[str, Plot]:
        plots = {}
        if self._paired(self.predictions):
            caption = "Calibration on the training patients, and corrected for optimism."
            plots["calibration"] = Plot(Optimism._draw_calibration, caption, (4.6, 4.6))
        caption = "Each patient's prediction, and the range of 95% of the bootstrap models'."
        instability = Plot(Optimism._draw_instability, caption, (4.6, 4.6), reported=not plots)
        return plots | {"instability": instability}

    def _draw_calibration(self, ax: Any) -> None:
        risks = self.frame.outcome.family != "gaussian"
        curves = self._curves
        if "level" in curves:
            curves = curves.assign(level=curves["level"].map(self.subject.outcome.levels))
        bootstrap_plots.corrected_calibration(ax, curves, risks)

    def _draw_instability(self, ax: Any, *, level: float = 0.95) -> None:
        bootstrap_plots.instability(
            ax, self.instability(level=level), self.subject.outcome.prediction, level
        )


def _grid(predicted: Floats) -> Floats:
    low, high = np.quantile(predicted, _MIDDLE)
    return np.linspace(low, high, _POINTS)


def _smooth(pair: Paired, grid: Floats) -> Floats:
    curve = smooth_curve(pair.observed, pair.predicted, weights=pair.weights)
    return np.interp(grid, curve["predicted"], curve["observed"], left=np.nan, right=np.nan)
