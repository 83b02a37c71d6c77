"""Partial dependence on the scale of the prediction, for any model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, quoted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.core.parallel import in_turn
from pyrheum.core.prose import percent_text
from pyrheum.core.references import FRIEDMAN_2001
from pyrheum.formula.columns import Column, read_columns
from pyrheum.prediction.figures import terms
from pyrheum.prediction.outcomes.outcome import Outcome
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.wording.names import ModelWords
from pyrheum.prediction.wording.subject import Diagnostic, Subject
from pyrheum.stats.figure_labels import wrapped
from pyrheum.stats.measure_words import measure_text

# The grid of Waljee et al.'s study of vedolizumab.
_MOST_VALUES = 50
_PERCENTILES = np.arange(1, 100, 2) / 100
_LONGEST_GRID = 10_000
# Several values are predicted in one call, up to this many cells.
_BATCH = 2**20


def partial_dependence(
    words: ModelWords,
    subject: Subject,
    values: Floats,
    names: str | Sequence[str] | None,
    grid: Sequence[Any] | None,
) -> "PartialDependence":
    """Average the predictions over the rows of ``values``, for each named column's grid."""
    pipeline = words.pipeline
    features, model = pipeline.features, pipeline.risk_model
    position = {features.columns[j].name: j for j in features.needed.tolist()}
    chosen = list(position) if names is None else [str(name) for name in np.ravel(names)]
    if not chosen or not set(chosen) <= set(position):
        unknown = quoted(name for name in chosen if name not in position) or "An empty list"
        raise DataError(f"{unknown} is not among the model's predictors: {quoted(position)}.")

    # A short cut knows nothing of recalibration, or of gaps that are filled from the changed value.
    plain = pipeline.last_step is None and not np.isnan(values).any()
    x, own, curves = pipeline.inputs(values), features.own_inputs() if plain else {}, {}
    for name in in_turn(chosen, "Partial dependence", "predictor"):
        j = position[name]
        column = features.columns[j]
        points = _grid(column, values[:, j]) if grid is None else _given_grid(column, grid)
        shown: Any = points if column.levels is None else [column.levels[int(i)] for i in points]
        means = model.averaged(x, own[j], shown) if j in own else None
        means = _by_predicting(pipeline, values, j, points) if means is None else means
        curves[name] = DependenceCurve(shown, means, column.levels is not None)
    settings = model.outcome.settings | {"n": len(values)}
    return PartialDependence(
        curves=curves,
        outcome=model.outcome,
        words=words,
        subject=subject,
        settings=settings,
        codebook=words.declared,
    )


def _grid(column: Column, values: Floats) -> Floats:
    if column.levels is not None:
        return np.arange(len(column.levels), dtype=float)
    values = values[~np.isnan(values)]
    if not len(values):
        raise DataError(f"{column.name!r} is missing in every row. Give its values with grid=.")
    distinct = np.unique(values)
    few = len(distinct) <= _MOST_VALUES
    return distinct if few else np.unique(np.quantile(values, _PERCENTILES))


def _given_grid(column: Column, grid: Any) -> Floats:
    if not pd.api.types.is_list_like(grid) or not 0 < len(grid) <= _LONGEST_GRID:
        raise DataError(f"grid must list from 1 to {_LONGEST_GRID:,} values of {column.name!r}.")
    table = pd.DataFrame({column.name: list(grid)})
    points = read_columns(table, [column], "grid", compared=[column.name])[:, 0]
    if np.isnan(points).any():
        raise DataError(f"The grid for {column.name!r} has a missing value. Remove it.")
    return np.unique(points)


def _by_predicting(pipeline: Pipeline, values: Floats, j: int, points: Floats) -> Floats:
    n, means = len(values), []
    step = max(_BATCH // (n * max(len(pipeline.features.terms), values.shape[1])), 1)
    for first in range(0, len(points), step):
        batch = points[first : first + step]
        stacked = np.tile(values.T, len(batch)).T
        stacked[:, j] = batch.repeat(n)
        found = pipeline.model.outcome.main(pipeline.predict(stacked))
        means.append(found.reshape(len(batch), n).mean(axis=1))
    return np.concatenate(means)


@dataclass(frozen=True)
class DependenceCurve:
    """One predictor's values and the mean probability at each."""

    values: Any
    probabilities: Floats
    categorical: bool


@dataclass(kw_only=True, repr=False, eq=False)
class PartialDependence(Diagnostic):
    """The mean prediction when everyone is given the same value of a predictor."""

    curves: dict[str, DependenceCurve]
    outcome: Outcome
    words: ModelWords

    def tidy(self) -> pd.DataFrame:
        """Return a row per predictor and value: term, value, and probability or predicted."""
        curves = self.curves.values()
        return pd.DataFrame(
            {
                "term": [name for name, curve in self.curves.items() for _ in curve.values],
                "value": [value for curve in curves for value in curve.values],
                self.outcome.main_column: np.concatenate([each.probabilities for each in curves]),
            }
        )

    def ranges(self) -> pd.DataFrame:
        """Return each predictor's lowest and highest probability, the widest range first."""
        curves = self.tidy().groupby("term", sort=False)[self.outcome.main_column]
        table = curves.agg(low="min", high="max")
        table = table.assign(range=table["high"] - table["low"])
        return table.sort_values("range", ascending=False, kind="stable").reset_index()

    def glance(self) -> pd.DataFrame:
        """Return the numbers of rows averaged over and of predictors."""
        return pd.DataFrame([{"n": self.settings["n"], "n_terms": len(self.curves)}])

    def headline(self) -> str:
        return (
            f"Partial dependence of the {self.subject.outcome.prediction}, "
            f"averaged over {self.settings['n']:,} rows"
        )

    def _written(self, value: float) -> str:
        is_risk = self.outcome.main_column == "probability"
        return percent_text(value, 1) if is_risk else measure_text(value)

    def _worded(self, name: str) -> DependenceCurve:
        """Return a curve with the labels of any levels or codes."""
        curve, codes = self.curves[name], self.words.choices.get(name, ())
        if not (curve.categorical or set(curve.values) <= set(codes)):
            return curve
        labels = [self.words.value(name, each) for each in curve.values]
        return DependenceCurve(labels, curve.probabilities, True)

    def answer(self) -> Answer:
        if self.subject.at_chance:
            return self.subject.no_finding("These curves are not a finding")
        name, low, high, _ = self.ranges().iloc[0]
        most = " most" if len(self.curves) > 1 else ""
        return Answer(
            f"In {self.subject.model}, the mean prediction moves{most} with "
            f"{self.codebook.variable(name)}: from {self._written(low)} to {self._written(high)}.",
            details=["This describes the model, not a cause, nor how well the model predicts."],
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        if len(self.curves) == 1:
            curve = self._worded(next(iter(self.curves)))
            table = pd.DataFrame({"value": curve.values, "mean": curve.probabilities})
            return {self.subject.captioned("The mean prediction at each value"): table}
        table = self.ranges()
        table["term"] = table["term"].map(self.codebook.variable)
        return {self.subject.captioned("The range of the mean prediction"): table}

    def headings(self) -> Mapping[str, Heading]:
        names = {"mean": "Mean prediction", "low": "Lowest", "high": "Highest", "range": "Range"}
        found = {key: Heading(words, written=self._written) for key, words in names.items()}
        return found | {"value": Heading(self.codebook.variable(next(iter(self.curves))))}

    def methods(self) -> list[Step]:
        sentence = "Partial dependence was the mean prediction with everyone given the same value."
        return [*super().methods(), Step(sentence, [FRIEDMAN_2001])]

    def plots(self) -> dict[str, Plot]:
        n, reported = len(self.curves), not self.subject.at_chance
        return {"partial_dependence": dependence_plot(PartialDependence._draw, n, reported)}

    def _draw(self, ax: Any, *, top: int = terms.MOST_PANELS, **options: Any) -> None:
        if options:
            raise DataError(f"Pass {', '.join(options)} to partial_dependence(), not to its plot.")
        curves = {self.codebook.variable(x): vars(self._worded(x)) for x in self.ranges()["term"]}
        terms.dependence(ax, curves, f"Mean {self.subject.outcome.prediction}", top)
        if self.subject.at_chance:
            ax.set_title(wrapped(self.subject.title, 26), loc="left")


def dependence_plot(draw: Callable[..., None], n_predictors: int, reported: bool) -> Plot:
    """Return the figure, sized for its panels."""
    caption = "Mean prediction when every patient is given the same value."
    return Plot(draw, caption, terms.dependence_size(n_predictors), reported)
