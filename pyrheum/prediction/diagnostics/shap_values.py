"""SHAP values of the test rows, pooled over the outer folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.errors import counted, ignoring_warnings
from pyrheum.core.extras import import_extra
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, decimals
from pyrheum.core.random import RRandom, Seed
from pyrheum.core.references import LUNDBERG_2017, LUNDBERG_2020
from pyrheum.formula.columns import Column
from pyrheum.formula.term_words import Choices, choices_in
from pyrheum.prediction.diagnostics.explainers import Explained, explain
from pyrheum.prediction.figures import rankings
from pyrheum.prediction.figures.binding import drawing
from pyrheum.prediction.model_frame import ModelFrame, Rows, rows_of
from pyrheum.prediction.outcomes.outcome import Outcome
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.training.resamples import Resamples, streams
from pyrheum.prediction.wording.subject import Diagnostic, Subject
from pyrheum.stats.measure_words import change_text

_MOST_NAMED = 3  # Predictors in the answer.
_STEADY = 0.5  # A correlation with the SHAP values that gives a predictor one direction.


def shap_values(
    run: Resamples,
    subject: Subject,
    *,
    rows: int,
    background: int,
    permutations: int,
    seed: Seed,
    n_jobs: int | None,
) -> "Shap":
    """Explain each tested row once, by a fit that had not seen its patient."""
    frame, splits, tested = run.frame, run.plan.splits, run.plan.tested
    predictors = run.predictors("shap()")
    random, *draws = streams(seed, len(splits) + 1)
    owners = np.arange(len(splits)).repeat([len(split.test) for split in splits])
    once = np.unique(tested, return_index=True)[1]  # The first split, so that few fits are read.
    picked = np.sort(once[random.sample(len(once), min(rows, len(once))) - 1])
    tasks = [
        (run.pipelines[k], splits[k].train, tested[picked[owners[picked] == k]], draws[k])
        for k in np.unique(owners[picked])
    ]
    work = partial(_explained, frame, background, permutations)
    found = run.run("Explaining", work, tasks, n_jobs)

    back = np.argsort(tested[picked])
    names, positions = [column.name for column in predictors], tested[picked][back]
    index = frame.index[positions]
    values = np.vstack([each.values for each in found])[back, : len(predictors)]
    columns = {
        "split": run.plan.names[owners[picked]],
        "base_value": np.concatenate([np.full(len(each.values), each.base) for each in found]),
        frame.outcome.main_column: frame.outcome.main(np.concatenate(run.predictions))[picked],
    }
    return Shap(
        values=pd.DataFrame(values, index, names),
        predictions=pd.DataFrame(columns).iloc[back].set_axis(index),
        codes=frame.values[positions, : len(predictors)],
        columns=predictors,
        explainers=sorted({each.explainer for each in found}),
        n_tested=len(once),
        outcome=frame.outcome,
        settings={"model": str(run.candidate), **frame.outcome.settings, "rows": rows, "seed": seed}
        | {"background": background, "permutations": permutations},
        left_out=frame.left_out,
        codebook=frame.codebook,
        subject=subject,
        choices=choices_in(frame.columns, frame.values, frame.codebook),
    )


def _explained(
    frame: ModelFrame, size: int, permutations: int, task: tuple[Pipeline, Rows, Rows, RRandom]
) -> Explained:
    pipeline, train, rows, random = task
    background = train[random.sample(len(train), min(size, len(train))) - 1]
    parts = (rows_of(frame.values, each) for each in (background, rows))
    return explain(pipeline, *parts, permutations=permutations, seed=random.seed)


@dataclass(kw_only=True, repr=False, eq=False)
class Shap(Diagnostic):
    """Each predictor's part in each test prediction, on the scale of the prediction.

    Attributes
    ----------
    values : DataFrame
        Row by predictor, on the data's index.
    predictions : DataFrame
        Each row's split, ``base_value`` and ``probability``, which is the base plus its values.
    codes : ndarray
        The predictors' own values in those rows; a factor's are its level numbers from 0.
    explainers : list of str
        Those that were used: "tree" and "exact" are exact, "permutation" samples.
    """

    values: pd.DataFrame
    predictions: pd.DataFrame
    codes: np.ndarray
    columns: list[Column]
    explainers: list[str]
    n_tested: int
    outcome: Outcome
    choices: Choices

    def tidy(self) -> pd.DataFrame:
        """Return each predictor's mean absolute value, the largest first.

        ``direction`` is Spearman's correlation of the predictor with its SHAP values.
        """
        values = self.values.to_numpy()
        heights = self.heights()
        parts = pd.DataFrame(values.round(12)).where(heights.notna()).rank()
        x, y = (each - each.mean() for each in (heights, parts))
        scale = np.sqrt((x**2).sum() * (y**2).sum())
        table = pd.DataFrame({"term": self.values.columns, "estimate": np.abs(values).mean(axis=0)})
        table["direction"] = (x * y).sum() / scale.where(scale > 1e-9)
        return table.sort_values("estimate", ascending=False, kind="stable", ignore_index=True)

    def heights(self) -> pd.DataFrame:
        """Return where each value lies in its column, from 0 to 1; NaN if it has no order."""
        unordered = [len(c.levels or ()) > 2 and not c.ordered for c in self.columns]
        ranks = pd.DataFrame(np.where(unordered, np.nan, self.codes)).rank()
        spans = ranks.max() - ranks.min()
        return (ranks - ranks.min()) / spans.where(spans > 0)

    def explanation(self) -> Any:
        """Return a ``shap.Explanation``, for that library's own plots."""
        with ignoring_warnings():
            shap = import_extra("shap", extra="boost", purpose="explanation()")
            return shap.Explanation(
                self.values.to_numpy(copy=True),
                base_values=self.predictions["base_value"].to_numpy(copy=True),
                data=self.codes.copy(),
                feature_names=list(self.values.columns),
            )

    def glance(self) -> pd.DataFrame:
        """Return the model, the number of rows, the mean base value and the explainer."""
        row = {"model": self.settings["model"], "n": len(self.values)}
        row |= {"base_value": self.predictions["base_value"].mean()}
        return pd.DataFrame([row | {"explainer": ", ".join(self.explainers)}])

    @property
    def _worded(self) -> pd.DataFrame:
        table = self.tidy()
        return table.assign(term=table["term"].map(self._labels))

    def _choices_of(self, column: Column) -> Sequence[Any]:
        return column.levels or self.choices.get(column.name, ())

    @property
    def _labels(self) -> dict[str, str]:
        """Each predictor's words. One with two values is called by the one that counts as high."""
        labels = {}
        for each in self.columns:
            values = self._choices_of(each)
            labels[each.name] = self.codebook.variable(each.name)
            if len(values) == 2:
                yes_no = set(values) == {0, 1}
                labels[each.name] = self.codebook.condition(each.name, values[1], yes_no=yes_no)
        return labels

    def headline(self) -> str:
        return (
            f"SHAP values of {self.subject.model} for the {self.subject.outcome.prediction}, "
            f"in {len(self.values):,} test rows"
        )

    def answer(self) -> Answer:
        if self.subject.at_chance:
            return self.subject.no_finding("The SHAP values are not a finding")
        leading = self._worded.head(_MOST_NAMED)
        details = []
        two_valued = {self._labels[x.name] for x in self.columns if len(self._choices_of(x)) == 2}
        for term, size, direction in leading.to_numpy():
            way = "raises" if direction > _STEADY else "lowers" if direction < -_STEADY else ""
            cause = "it" if term in two_valued else "a higher value"
            details.append(
                f"{term} moves a prediction by {change_text(size)} on average"
                + (f"; {cause} {way} the prediction." if way else ".")
            )
        return Answer(
            f"The predictions of {self.subject.model} move most with {leading['term'].iloc[0]}.",
            details=[*details, "These describe the model, and are not causes."],
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        table = self._worded
        if self.subject.at_chance:
            table = table.sort_values("term", ignore_index=True)
        return {self.subject.captioned("Each predictor's part in the predictions"): table}

    def headings(self) -> Mapping[str, Heading]:
        way = "near 1 if high values raise the prediction, and near -1 if they lower it"
        return {
            "estimate": Heading("Mean absolute SHAP value", written=change_text),
            "direction": Heading("Direction", way, decimals(2)),
        }

    def methods(self) -> list[Step]:
        sentence = (
            f"Interventional SHAP values of {self.subject.model} were computed for "
            f"{len(self.values):,} test rows, against up to {self.settings['background']:,} "
            "training rows"
        )
        if "permutation" in self.explainers:
            orders = counted(self.settings["permutations"], "random order")
            sentence += f", each with {orders} of the predictors, taken both ways"
        sources = [LUNDBERG_2017, LUNDBERG_2020] if "tree" in self.explainers else [LUNDBERG_2017]
        return [*super().methods(), Step(f"{sentence} (random seed {self.seed}).", sources)]

    def notes(self) -> list[str]:
        notes = super().notes()
        if len(self.values) < self.n_tested:
            notes.append(f"These are a random sample of the {self.n_tested:,} tested; see rows=.")
        if "permutation" in self.explainers:
            notes.append(
                "Each row's values sum to its prediction exactly, but how they are shared is "
                "estimated. Raise permutations= for less noise."
            )
        return notes

    def plots(self) -> dict[str, Plot]:
        swarm = "A dot for each test row. Grey marks a missing value or a factor with no order."
        subject, table = self.subject, self._worded
        order = self.values.columns.get_indexer(self.tidy()["term"])
        height = rankings.height(table["term"])
        values = self.values.iloc[:, order].set_axis(table["term"], axis=1)
        dots = drawing(
            rankings.beeswarm,
            values,
            self.heights()[order],
            subject.title,
            subject.outcome.prediction,
        )
        bars = drawing(rankings.shap_bars, table, subject.title)
        return {
            "beeswarm": Plot(dots, swarm, (6.6, height), reported=not subject.at_chance),
            "bar": Plot(bars, "Mean absolute SHAP value.", (6.0, height), reported=False),
        }
