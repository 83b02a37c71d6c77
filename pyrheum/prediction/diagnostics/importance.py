"""Permutation importance on the test folds, from the stored fits."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, counted, quoted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, decimals
from pyrheum.core.prose import joined
from pyrheum.core.random import RRandom, Seed
from pyrheum.core.references import BREIMAN_2001
from pyrheum.prediction.figures import rankings
from pyrheum.prediction.figures.binding import drawing
from pyrheum.prediction.model_frame import ModelFrame, Rows, rows_of
from pyrheum.prediction.outcomes.metric import Metric
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.training.resamples import Resamples, streams
from pyrheum.prediction.wording.names import opening
from pyrheum.prediction.wording.subject import Diagnostic, Subject
from pyrheum.prediction.wording.training_steps import split_names
from pyrheum.stats.measure_words import change_text, with_interval
from pyrheum.stats.metrics import ratio

_CELLS = 2**23  # Permuted values held at once.
_MOST_NAMED = 4  # Predictors in the answer.


def importance(
    run: Resamples,
    subject: Subject,
    *,
    metric: str | None,
    repeats: int,
    seed: Seed,
    n_jobs: int | None,
) -> "Importance":
    """Permute each predictor in each test set."""
    measure, predictors = run.usable_metric(metric), run.predictors("importance()")
    fits, tests = run.pipelines, [split.test for split in run.plan.splits]
    if max(map(len, tests)) < 2:
        raise DataError("A test set of one row cannot be permuted. Validate with rh.kfold(5).")
    tasks = list(zip(fits, tests, streams(seed, len(fits)), strict=True))
    found = run.run("Permuting", partial(_losses, run.frame, measure, repeats), tasks, n_jobs)
    terms = pd.Index([column.name for column in predictors], name="term")
    losses = pd.DataFrame(np.transpose(found)[: len(terms)], terms, run.plan.names)
    # A loss of 0 for a predictor that no model had would read as evidence against it.
    uses = np.bincount(
        np.concatenate([fit.features.modelled for fit in fits]), minlength=len(terms)
    )
    losses = losses[uses > 0]
    means = [run.plan.summarised(row) for row in losses.to_numpy()]
    table = pd.DataFrame(means, losses.index)
    table = table.sort_values("estimate", ascending=False, kind="stable")
    table["relative"] = ratio(table["estimate"], max(table["estimate"].max(), 0))
    table["mean_rank"] = _ranks(losses).mean(axis=1)
    return Importance(
        table=table.reset_index(),
        losses=losses.loc[table.index],
        n_used=pd.Series(uses, terms, name="n_used"),
        metric=measure,
        settings=run.settings(metric=measure.name, repeats=repeats, seed=seed),
        left_out=run.frame.left_out,
        codebook=run.frame.codebook,
        subject=subject,
        split_names=split_names(run),
    )


def _ranks(losses: pd.DataFrame) -> pd.DataFrame:
    # Rounded, so that equal losses tie; and ties share their mean rank, which flatters none.
    return losses.round(12).rank(ascending=False)


def _losses(
    frame: ModelFrame, metric: Metric, repeats: int, task: tuple[Pipeline, Rows, RRandom]
) -> Floats:
    """Return each column's mean loss in one test set."""
    pipeline, rows, random = task
    y, filled = frame.y[rows], pipeline.features.filled(rows_of(frame.values, rows))
    cutoff, totals = pipeline.decision.cutoff, np.zeros(len(frame.columns))
    weights = frame.weights_of(rows)
    whole = metric.score(y, pipeline.predict_filled(filled), cutoff, weights)
    if np.isnan(whole) or len(rows) < 2:
        return totals + np.nan
    with_indicator: list[list[int]] = [[] for _ in frame.columns]
    for position, source in enumerate(pipeline.features.sources):
        with_indicator[source].append(position)
    step = max(_CELLS // filled.size, 1)
    for first in range(0, repeats, step):
        orders = np.array([random.sample(len(rows)) - 1 for _ in range(min(step, repeats - first))])
        for j, answers in enumerate(pipeline.permuted(filled, with_indicator, orders)):
            scores = (metric.score(y, each, cutoff, weights) for each in answers)
            totals[j] += sum(metric.loss(whole, score) for score in scores)
    return totals / repeats


@dataclass(kw_only=True, repr=False, eq=False)
class Importance(Diagnostic):
    """How much worse a model tests when a predictor is permuted.

    Attributes
    ----------
    table : DataFrame
        A row per predictor, the most important first; this is ``tidy()``. ``estimate`` is the mean
        loss over splits, and ``relative`` is its ratio to the largest.
    losses : DataFrame
        Predictor by split.
    n_used : Series
        The number of splits whose model had each predictor. Those with none are not in the tables.
    """

    table: pd.DataFrame
    losses: pd.DataFrame
    n_used: pd.Series
    metric: Metric
    split_names: list[Any]

    @property
    def measure(self) -> str:
        """What a loss is."""
        return f"{'Fall' if self.metric.higher_is_better else 'Rise'} in {self.metric.title}"

    def tidy(self) -> pd.DataFrame:
        """Return a row per predictor, the most important first."""
        return self.table.copy()

    def ranks(self) -> pd.DataFrame:
        """Return each predictor's rank in each fold or trial, where 1 is the most important."""
        return _ranks(self.losses)

    def by_split(self) -> pd.DataFrame:
        """Return a row per split and predictor, with its loss and rank."""
        columns = {"estimate": self.losses.unstack(), "rank": self.ranks().unstack()}
        return pd.DataFrame(columns).reset_index()

    def glance(self) -> pd.DataFrame:
        """Return the model, the numbers of predictors and splits, and the top predictor."""
        row = {key: self.settings[key] for key in ("model", "metric", "repeats")}
        row |= {"n_predictors": len(self.table), "n_splits": self.table["n_splits"].iloc[0]}
        return pd.DataFrame([row | {"top": self.table["term"].iloc[0]}])

    @property
    def _worded(self) -> pd.DataFrame:
        return self.table.assign(term=self.table["term"].map(self.codebook.variable))

    def _listed(self, names: list[str]) -> str:
        return quoted(map(self.codebook.variable, names), most=30)

    def headline(self) -> str:
        return f"Permutation importance in {self.subject.model} for {self.subject.outcome.name}"

    def answer(self) -> Answer:
        if self.subject.at_chance:
            return self.subject.no_finding("No predictor can be called important")
        table, level = self._worded, self.settings["level"]
        clear = table[table["conf_low"] > 0].head(_MOST_NAMED)
        change = f"{'lowers' if self.metric.higher_is_better else 'raises'} the {self.metric.title}"
        first, *others = (row for _, row in (clear if len(clear) else table.head(1)).iterrows())
        if first.name != table.index[0] or not len(clear):
            top = table.iloc[0]
            conclusion = f"No predictor clearly leads in {self.subject.model}."
            lead = f"Shuffling {top['term']} {change} most, by {with_interval(top, level)}."
            rest = [f"It clearly uses {joined(clear['term'])}."] if len(clear) else []
            return Answer(conclusion, details=[lead, *rest])
        return Answer(
            f"{opening(self.subject.name)} relies most on {first['term']}: shuffling it "
            f"{change} by {with_interval(first, level)}.",
            details=[f"{x['term']}: by {with_interval(x, level)}." for x in others],
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        table = self._worded[["term", "estimate", "conf_low", "conf_high", "mean_rank"]]
        if self.subject.at_chance:
            table = table.drop(columns="mean_rank").sort_values("term", ignore_index=True)
        return {self.subject.captioned(f"{self.measure} when a predictor is shuffled"): table}

    def headings(self) -> Mapping[str, Heading]:
        return {
            "estimate": Heading(self.measure, "the mean over test sets", change_text),
            "mean_rank": Heading("Mean rank", "1 is the most important", decimals(1)),
        }

    def methods(self) -> list[Step]:
        sentence = (
            f"Each predictor's importance in {self.subject.model} was the {self.measure[0].lower()}"
            f"{self.measure[1:]} over {counted(self.settings['repeats'], 'permutation')} of it in "
            f"each test set (random seed {self.seed})."
        )
        return [*super().methods(), Step(sentence, [BREIMAN_2001])]

    def notes(self) -> list[str]:
        notes = [*super().notes(), "Correlated predictors share their importance."]
        uses = self.n_used
        if never := uses.index[uses == 0].tolist():
            notes.append(f"Not listed, since no split's model used them: {self._listed(never)}.")
        if some := uses.index[uses.between(1, self.losses.shape[1] - 1)].tolist():
            notes.append(
                f"Unused in some splits, where the loss counts as 0: {self._listed(some)}."
            )
        if lacking := int(self.losses.iloc[0].isna().sum()):
            notes.append(f"Test sets left out for having one row or one outcome: {lacking:,}.")
        return notes

    def plots(self) -> dict[str, Plot]:
        table, subject = self._worded, self.subject
        height, label = rankings.height(table["term"]), f"{self.measure} when shuffled"
        mean = f"{label}: each test set (grey), and the mean with its confidence interval."
        ranks = "The rank of the leading predictors in each split; 1 is the most important."
        by_loss = drawing(rankings.importance, table, self.losses, subject.title, label)
        places = self.ranks().set_axis(table["term"]).set_axis(self.split_names, axis=1)
        by_rank = drawing(rankings.ranks, places, subject.title)
        return {
            "importance": Plot(by_loss, mean, (6.0, height), reported=not subject.at_chance),
            "ranks": Plot(by_rank, ranks, (7.0, height + 0.3), reported=False),
        }
