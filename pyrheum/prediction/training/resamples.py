"""Training and testing in each split, and the plain record of it that diagnostics read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.core.parallel import run_tasks
from pyrheum.core.random import RRandom, Seed, generator
from pyrheum.formula.columns import Column
from pyrheum.prediction.model_frame import ModelFrame, Rows, rows_of
from pyrheum.prediction.outcomes.metric import Metric
from pyrheum.prediction.training.corrected import corrected_mean
from pyrheum.prediction.training.learning import train
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.training.recipe import Recipe
from pyrheum.prediction.training.splits import Split, Splitter
from pyrheum.stats.metrics import best_cutoff

_ESTIMATE = ("estimate", "conf_low", "conf_high")


class Candidate(NamedTuple):
    """A model with a formula, by name. The formula's is empty unless a dict named it."""

    formula: str
    model: str

    def __str__(self) -> str:
        return f"{self.formula}: {self.model}" if self.formula else self.model


class SplitFit(NamedTuple):
    """A split, with its model's seed and pipeline."""

    split: Split
    seed: Seed
    pipeline: Pipeline


@dataclass(frozen=True, eq=False)
class SplitPlan:
    """What all the candidates of a validation share."""

    splitter: Splitter
    seed: Seed
    splits: list[Split]
    patients: Rows
    level: float
    test_cutoff: str | None  # The rule, if each cutoff is chosen on the test set that it meets.

    @property
    def names(self) -> pd.Index:
        """The splits' numbers, or the trials that they left out."""
        return pd.Index([split.name for split in self.splits], name="split")

    @property
    def tested(self) -> Rows:
        """The row of each test prediction."""
        return np.concatenate([split.test for split in self.splits])

    @cached_property
    def repeats(self) -> list[Rows]:
        """The places in ``tested`` of each pass through the rows; all as one if there is none."""
        tested = self.tested
        places, rows = np.arange(len(tested)), np.unique(tested)
        if len(tested) % len(rows) or (np.sort(tested.reshape(-1, len(rows))) != rows).any():
            return [places]
        return list(places.reshape(-1, len(rows)))

    def averaged(self, scores: Any, metric: Metric | None = None) -> dict[str, float]:
        """Return the mean of a score for each split, with its interval and test.

        The interval stays within the range of any ``metric``.
        """
        found = corrected_mean(scores := np.asarray(scores, float), self.ratio, self.level)
        if metric and metric.is_root:
            squares = corrected_mean(scores**2, self.ratio, self.level)
            found |= {key: np.sqrt(np.maximum(squares[key], 0)) for key in _ESTIMATE}
        if metric:
            found |= {end: np.clip(found[end], *metric.limits) for end in ("conf_low", "conf_high")}
        return found

    def summarised(self, scores: Any, metric: Metric | None = None) -> dict[str, float]:
        """Return the part of ``averaged`` that a diagnostic's table shows."""
        found = self.averaged(scores, metric)
        return {key: found[key] for key in (*_ESTIMATE, "sd", "n_splits")}

    @cached_property
    def ratio(self) -> float:
        """The patients in a test set over those in a training set."""
        sizes = [[len(np.unique(self.patients[rows])) for rows in each[:2]] for each in self.splits]
        trained, tested = np.sum(sizes, axis=0)
        return float(tested / trained)


@dataclass(frozen=True, eq=False)
class Resamples:
    """One candidate's seed, pipeline and test predictions in each split."""

    candidate: Candidate
    frame: ModelFrame
    recipe: Recipe  # For this model alone.
    plan: SplitPlan
    seeds: list[Seed]
    pipelines: list[Pipeline]
    predictions: list[Floats]

    @property
    def fits(self) -> list[SplitFit]:
        """What it takes to use or repeat each split's training."""
        return list(map(SplitFit, self.plan.splits, self.seeds, self.pipelines))

    @cached_property
    def cutoffs(self) -> list[Any]:
        """The cutoff used in each split."""
        if (rule := self.plan.test_cutoff) is None:
            return [each.decision.cutoff for each in self.pipelines]
        events = self.frame.outcome.events(self.frame.y)
        tests = zip(self.plan.splits, self.predictions, strict=True)
        return [best_cutoff(events[split.test], risks, rule) for split, risks in tests]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The outcome's measures, split by metric."""
        return pd.DataFrame({each.name: self.measured(each) for each in self.frame.outcome.metrics})

    @property
    def mean(self) -> float:
        """The first measure, over all the splits."""
        metric = self.frame.outcome.metrics[0]
        return self.plan.averaged(self.scores[metric.name], metric)["estimate"]

    def measured(self, metric: Metric) -> Floats:
        """Return a measure in each split, or NaN where it needs outcomes that the split lacks."""
        picky = metric.needs_variation or (metric.needs_cutoff and self.plan.test_cutoff)
        frame, scores = self.frame, np.full(len(self.predictions), np.nan)
        for i, (split, cutoff) in enumerate(zip(self.plan.splits, self.cutoffs, strict=True)):
            y, weights = frame.y[split.test], frame.weights_of(split.test)
            if not picky or frame.outcome.varies(y):
                scores[i] = metric.score(y, self.predictions[i], cutoff, weights)
        return scores

    def require_classes(self, purpose: str) -> None:
        """Refuse what counts each row once, in one of two classes."""
        self.frame.outcome.events(self.frame.y)
        if self.frame.weights is not None:
            raise DataError(f"{purpose} would ignore weights=. tidy() has the weighted AUC.")

    def predictors(self, purpose: str) -> list[Column]:
        """Return the formula's own columns, which come before any auxiliary ones."""
        if not self.frame.formula.terms:
            raise DataError(f"{purpose} needs predictors, and the formula has none.")
        return self.frame.columns[: len(self.frame.formula.columns)]

    def usable_metric(self, name: str | None) -> Metric:
        """Return a measure, by default the first, unless no test set can give it fairly."""
        outcome = self.frame.outcome
        metric = outcome.metric(name)
        tests = (self.frame.y[split.test] for split in self.plan.splits)
        if metric.needs_variation and not any(map(outcome.varies, tests)):
            raise DataError(
                f"No test set has both outcomes, so none has an {metric.title}. Validate with "
                'larger folds, such as rh.kfold(5), or use metric="brier".'
            )
        if metric.needs_cutoff and self.plan.test_cutoff:
            raise DataError(
                f"{metric.title} needs a cutoff, and these were chosen on the test sets. Use "
                'metric="auc" or "brier", or validate with cutoff_from="training".'
            )
        return metric

    def settings(self, **options: Any) -> dict[str, Any]:
        """Return what a diagnostic shows of its call."""
        return {"model": str(self.candidate), **options, "level": self.plan.level}

    def run(
        self, doing: str, work: Callable[[Any], Any], tasks: Sequence[Any], n_jobs: int | None
    ) -> list[Any]:
        """Do a diagnostic's tasks under a progress bar, on the workers that suit the model."""
        prefer = self.recipe.workers(self.frame)
        return list(
            run_tasks(work, tasks, n_jobs=n_jobs, progress=doing, unit="step", prefer=prefer)
        )


def resample(
    frames: Mapping[str, ModelFrame],
    recipe: Recipe,
    plan: SplitPlan,
    seeds: Mapping[str, list[Seed]],
    n_jobs: int | None,
) -> list[Resamples]:
    """Train and test every model, with every formula, in every split."""
    tasks = [
        (name, *each) for name in frames for each in zip(plan.splits, seeds[name], strict=True)
    ]
    prefer = recipe.workers(next(iter(frames.values())))
    work, found = partial(_one_split, frames, recipe), []
    done = list(
        run_tasks(work, tasks, n_jobs=n_jobs, progress="Validating", unit="split", prefer=prefer)
    )
    for name, frame in frames.items():
        own = [answers for task, answers in zip(tasks, done, strict=True) if task[0] == name]
        for model in recipe.shown:
            pipelines, predictions = map(list, zip(*(each[model] for each in own), strict=True))
            candidate, alone = Candidate(name, model), recipe.only(model)
            found.append(
                Resamples(candidate, frame, alone, plan, seeds[name], pipelines, predictions)
            )
    return found


def _one_split(
    frames: Mapping[str, ModelFrame], recipe: Recipe, task: tuple[str, Split, Seed]
) -> dict[str, tuple[Pipeline, Floats]]:
    name, split, seed = task
    pipelines = train(frames[name], recipe, seed, split.train)
    features = next(iter(pipelines.values())).features  # All of them fill rows alike.
    filled = features.filled(rows_of(frames[name].values, split.test))
    return {model: (each, each.predict_filled(filled)) for model, each in pipelines.items()}


def streams(seed: Seed, n: int) -> list[RRandom]:
    """Return a generator for each of ``n`` tasks, so that their order does not matter."""
    return [RRandom(int(each)) for each in generator(seed).sample(2**31 - 1, n, replace=True)]
