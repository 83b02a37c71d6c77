"""A model as a bedside score (Sullivan et al., Stat Med 2004;23:1631), and as a nomogram."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrheum.core.account import Answer, Step
from pyrheum.core.arguments import whole_number
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, quoted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, percent
from pyrheum.core.prose import capitalised
from pyrheum.core.references import SULLIVAN_2004
from pyrheum.data.levels import level_name
from pyrheum.prediction.figures.effect_plots import Ruler, nomogram
from pyrheum.prediction.interpretation.combinations import coefficients_of, linear_predictor
from pyrheum.prediction.interpretation.effects import Predictors
from pyrheum.prediction.interpretation.marks import band_cuts, round_numbers, ruler_marks
from pyrheum.prediction.interpretation.term_kinds import term_sources
from pyrheum.prediction.model_frame import ModelFrame
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.wording.names import ModelWords
from pyrheum.prediction.wording.subject import Diagnostic, Subject
from pyrheum.stats.measure_words import measure_headings, measure_name, measure_rows, measure_text

_RISKS = [0.001, 0.005, 0.01, 0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.98, 0.99]


@dataclass(frozen=True, eq=False)
class Item:
    """One predictor of the score. A band runs from one of the ``cuts`` to below the next."""

    name: str
    place: int  # In the filled rows.
    cuts: Floats
    labels: list[str]
    points: NDArray[np.int64]

    def of(self, filled: Floats) -> NDArray[np.int64]:
        """Return each row's points."""
        return self.points[self.cuts.searchsorted(filled[:, self.place], "right")]


def points(
    words: ModelWords,
    subject: Subject,
    frame: ModelFrame,
    read: Callable[[Any], tuple[Floats, pd.Index]],
    most: int,
    breaks: Mapping[str, Sequence[float]] | None,
) -> "Points":
    """Give each band the mean effect of its patients, in whole multiples of one unit."""
    pipeline = words.pipeline
    _refuse_unless_additive(pipeline)
    most, predictors = whole_number("most", most, most=1_000), Predictors.of(pipeline, frame.values)
    if not isinstance(breaks, Mapping | None):
        raise DataError('breaks must be a dict by column, such as {"age": [50, 65]}.')
    predictors.measured(list(breaks or {}), "breaks")
    banded = {
        name: _bands(predictors, name, (breaks or {}).get(name), frame.weights)
        for name in predictors.columns
    }
    widest = max((np.ptp(effects) for *_, effects in banded.values()), default=0.0)
    if not widest > 0:
        raise DataError("The model gives every patient the same prediction, so it has no points.")
    unit, items = float(widest / most), []
    for name, (cuts, labels, effects) in banded.items():
        whole = np.rint((effects - effects.min()) / unit).astype(np.int64)
        if labels is None:  # Neighbouring bands with the same points are one.
            cuts, whole = cuts[np.diff(whole) != 0], whole[np.append(True, np.diff(whole) != 0)]
        if whole.any():
            items.append(
                Item(name, predictors.columns[name][0], cuts, labels or _band_names(cuts), whole)
            )
    totals = sum(item.of(predictors.filled) for item in items)
    rest = linear_predictor(pipeline, predictors.filled) - unit * totals
    base = float(np.average(rest, weights=frame.weights))
    return Points(
        predictors=predictors,
        frame=frame,
        read=read,
        items=items,
        unit=unit,
        base=base,
        words=words,
        subject=subject,
        codebook=words.declared,
        settings={"most": most},
    )


def _refuse_unless_additive(pipeline: Pipeline) -> None:
    found, formula = coefficients_of(pipeline, "points()"), pipeline.formula
    if joined := [own for own in term_sources(formula) if len(own) > 1]:
        raise DataError(
            f"Points add up, but a term joins {quoted(sorted(joined[0]))}. Make one column of "
            "them, or use equation() or rh.calculator."
        )
    if formula.offsets or formula.strata:
        raise DataError("Points cannot hold an offset or strata. Use equation().")
    if pipeline.model.cautions() and found.covariance is not None:
        raise DataError(f"This fit cannot give points. {' '.join(pipeline.model.cautions())}")


def _effects(predictors: Predictors, j: int, values: Floats) -> Floats:
    return linear_predictor(predictors.pipeline, predictors.rows(j, values))


def _bands(
    predictors: Predictors, name: str, given: Any, weights: Floats | None
) -> tuple[Floats, list[str] | None, Floats]:
    """Return a column's cuts, the labels if each band is one value, and each band's effect."""
    j, column = predictors.columns[name]
    values = predictors.filled[:, j]
    distinct, codes = np.unique(values, return_inverse=True)
    if column.levels is not None:
        distinct = np.arange(len(column.levels), dtype=float)
    effects = _effects(predictors, j, distinct)
    if column.levels is not None or (given is None and len(distinct) <= 2):
        labels = list(map(level_name, column.levels or distinct.tolist()))
        return (distinct[1:] + distinct[:-1]) / 2, labels, effects
    weights = np.ones(len(values)) if weights is None else weights
    if given is None:
        cuts = band_cuts(values, effects[codes], weights)
    else:
        cuts = np.unique(pd.to_numeric(np.ravel(given), errors="coerce")).astype(float)
    band = cuts.searchsorted(values, "right")
    sizes = np.bincount(band, weights, len(cuts) + 1)
    if not len(cuts) or not sizes.all():
        raise DataError(
            f"The breaks of {name!r} must be numbers that leave patients in every band. Its values "
            f"run from {distinct[0]:g} to {distinct[-1]:g}."
        )
    return cuts, None, np.bincount(band, weights * effects[codes]) / sizes


def _band_names(cuts: Floats) -> list[str]:
    edges = [f"{cut:.10g}" for cut in cuts]
    between = (f"{low} to below {high}" for low, high in pairwise(edges))
    return [f"below {edges[0]}", *between, f"{edges[-1]} or more"]


@dataclass(kw_only=True, repr=False, eq=False)
class Points(Diagnostic):
    """A score in whole points, what each total predicts, and what the rounding costs.

    Attributes
    ----------
    unit, base : float
        A total stands for the linear predictor ``base + unit * total``, before any intercept.
    """

    predictors: Predictors
    frame: ModelFrame
    read: Callable[[Any], tuple[Floats, pd.Index]]
    items: list[Item]
    unit: float
    base: float
    words: ModelWords

    def _totals(self, filled: Floats) -> NDArray[np.int64]:
        return np.sum([item.of(filled) for item in self.items], axis=0)

    def _predictions(self, predictor: Floats) -> Floats:
        pipeline = self.predictors.pipeline
        return pipeline.recalibrated(pipeline.risk_model.from_predictor(predictor))

    def _predicted(self, totals: Any) -> Floats:
        return self.frame.outcome.main(self._predictions(self.base + self.unit * totals))

    def tidy(self) -> pd.DataFrame:
        """Return the points for each band or level: term, level, points."""
        rows = [
            (item.name, *each)
            for item in self.items
            for each in zip(item.labels, item.points, strict=True)
        ]
        return pd.DataFrame(rows, columns=["term", "level", "points"])

    def risks(self) -> pd.DataFrame:
        """Return for each total what it predicts, and how many training patients have it."""
        totals = np.arange(self._highest + 1)
        counts = np.bincount(self._totals(self.predictors.filled), minlength=len(totals))
        return pd.DataFrame({"total": totals, "predicted": self._predicted(totals), "n": counts})

    def score(self, new: Any) -> pd.DataFrame:
        """Return each new row's total, and what that predicts."""
        values, index = self.read(new)
        totals = self._totals(self.predictors.pipeline.features.filled(values))
        return pd.DataFrame({"total": totals, "predicted": self._predicted(totals)}, index)

    @property
    def _highest(self) -> int:
        return int(sum(item.points.max() for item in self.items))

    @cached_property
    def _both(self) -> tuple[Floats, Floats]:
        """The predictions of the model and of the score, for the training rows."""
        filled = self.predictors.filled
        rounded = self._predictions(self.base + self.unit * self._totals(filled))
        return self.predictors.pipeline.predict_filled(filled), rounded

    def accuracy(self) -> pd.DataFrame:
        """Return the apparent measures of the model and of the score, and the loss."""
        frame, rows = self.frame, []
        metrics = {
            each.name: each for each in (frame.outcome.discrimination, *frame.outcome.metrics)
        }
        for metric in (each for each in metrics.values() if not each.needs_cutoff):
            whole, rounded = (metric.score(frame.y, x, None, frame.weights) for x in self._both)
            rows.append((metric.name, whole, rounded, metric.loss(whole, rounded)))
        return pd.DataFrame(rows, columns=["metric", "model", "score", "loss"])

    def glance(self) -> pd.DataFrame:
        """Return the highest total, and how far the score's predictions are from the model's."""
        moved = np.abs(np.subtract(*map(self.frame.outcome.main, self._both)))
        row = {"n_terms": len(self.items), "highest": self._highest, "unit": self.unit}
        return pd.DataFrame(
            [row | {"mean_difference": moved.mean(), "max_difference": moved.max()}]
        )

    def headline(self) -> str:
        return f"A score of 0 to {self._highest} points for {self.subject.outcome.event}"

    def answer(self) -> Answer:
        if self.subject.at_chance:
            return self.subject.no_finding("This score should not be used")
        first, ends = self.accuracy().iloc[0], self._predicted(np.array([0, self._highest]))
        low, high = map(self.headings()["predicted"].written or str, ends)
        return Answer(
            f"{self.headline()} has an apparent {measure_name(first['metric'])} of "
            f"{measure_text(first['score'])}, against the model's {measure_text(first['model'])}.",
            details=[
                f"The {self.subject.outcome.prediction} runs from {low} to {high}.",
                "Apparent means on the model's own patients, which flatters both.",
            ],
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        rows = []
        for item in self.items:
            levels, labels = self.predictors.columns[item.name][1].levels, item.labels
            if levels or len(item.cuts) == 1:
                values = levels or np.unique(self.predictors.filled[:, item.place]).tolist()
                if list(map(level_name, values)) == labels:
                    labels = [self.words.value(item.name, each) for each in values]
            name = self.words.codebook.variable(item.name)
            rows += [(name, *each) for each in zip(labels, item.points, strict=True)]
        return {
            self.subject.captioned("Points"): pd.DataFrame(
                rows, columns=["term", "level", "points"]
            ),
            "What each total predicts": self.risks(),
            "Apparent accuracy of the model and of the score": measure_rows(self.accuracy()),
        }

    def headings(self) -> Mapping[str, Heading]:
        is_risk = self.frame.outcome.main_column == "probability"
        predicted = capitalised(self.subject.outcome.prediction)
        return measure_headings(self.accuracy()["metric"]) | {
            "points": Heading("Points"),
            "total": Heading("Total"),
            "predicted": Heading(predicted, written=percent(1) if is_risk else measure_text),
            "n": Heading("Training rows"),
            "score": Heading("Score"),
            "loss": Heading("Loss"),
        }

    def methods(self) -> list[Step]:
        sentence = (
            "The model was turned into a score in whole points, of which the strongest predictor "
            f"spanned {self.settings['most']}."
        )
        return [*super().methods(), Step(sentence, [SULLIVAN_2004])]

    def notes(self) -> list[str]:
        row, scored = self.glance().iloc[0], {item.name for item in self.items}
        notes = [
            f"Bands and whole points move a patient's {self.subject.outcome.prediction} by "
            f"{row['mean_difference']:.2g} on average, and by up to {row['max_difference']:.2g}."
        ]
        if idle := [name for name in self.predictors.columns if name not in scored]:
            named = quoted(map(self.words.codebook.variable, idle), 30)
            notes.append(f"No points for {named}, whose effect rounds to none.")
        return notes

    def plots(self) -> dict[str, Plot]:
        caption = (
            "Read each predictor's points off the top scale, add them, and read down from the "
            "total. Unlike the score, it neither bands nor rounds."
        )
        return {
            "nomogram": Plot(
                Points._draw,
                caption,
                (7.0, 0.55 * (len(self.items) + 3.5)),
                not self.subject.at_chance,
            )
        }

    def rulers(self) -> list[Ruler]:
        """Return the nomogram's axes, on which the strongest predictor spans 100 points.

        :meta private:
        """
        predictors, pipeline, found = self.predictors, self.predictors.pipeline, []
        for name, (j, column) in predictors.columns.items():
            effect = partial(_effects, predictors, j)
            if column.levels is None:
                values, shown = ruler_marks(np.unique(predictors.filled[:, j]), effect)
                labels = [self.words.value(name, each) for each in shown.tolist()]
            else:
                values = np.arange(len(column.levels), dtype=float)
                labels = [self.words.value(name, each) for each in column.levels]
            is_number = column.levels is None and name not in self.words.choices
            found.append(
                Ruler(self.words.codebook.variable(name), effect(values), labels, is_number)
            )
        typical = linear_predictor(pipeline, predictors.typical[np.newaxis])[0]
        lowest = typical + sum(each.places.min() - typical for each in found)
        unit = max(np.ptp(each.places) for each in found) / 100
        found = [
            x._replace(places=(x.places - x.places.min()) / unit) for x in found if np.ptp(x.places)
        ]
        highest = (linear_predictor(pipeline, predictors.filled).max() - lowest) / unit
        top = max(100.0, 20 * np.ceil(highest / 20))
        tens, totals = np.arange(0.0, 101, 10), round_numbers(0, top, 12)
        return [
            Ruler("Points", tens, [f"{x:g}" for x in tens]),
            *found,
            Ruler("Total points", 100 * totals / top, [f"{x:g}" for x in totals]),
            self._last_ruler(lowest, unit * top),
        ]

    def _last_ruler(self, lowest: float, span: float) -> Ruler:
        outcome, places = self.frame.outcome, np.linspace(0, 100, 2001)
        predictions = self._predictions(lowest + span * places / 100)
        predicted = outcome.main(predictions)
        ticks = round_numbers(predicted[0], predicted[-1], 10)
        if outcome.family == "binomial" or outcome.settings.get("at") is not None:
            usual = np.array([x for x in _RISKS if predicted[0] <= x <= predicted[-1]])
            ticks = usual if len(usual) > 3 else ticks
        return Ruler(
            capitalised(self.subject.outcome.prediction),
            np.interp(ticks, predicted, places),
            [f"{x:g}" for x in ticks],
        )

    def _draw(self, ax: Any) -> None:
        nomogram(ax, self.rulers())
