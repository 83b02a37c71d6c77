"""The ROC curve of each test set, and their mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, counted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.core.result import Result
from pyrheum.prediction.figures import curve_plots
from pyrheum.prediction.training.resamples import Resamples
from pyrheum.prediction.wording.names import OutcomeWords, candidate_names, in_sentence
from pyrheum.prediction.wording.training_steps import split_names
from pyrheum.stats import ranks
from pyrheum.stats.measure_words import measure_headings, with_interval
from pyrheum.stats.metrics import auc

_GRID = np.linspace(0, 1, 201)


def roc_curves(runs: Sequence[Resamples]) -> "RocCurves":
    """Find the curves; where no test set has both outcomes, one for all predictions."""
    frame, plan, outcome = runs[0].frame, runs[0].plan, runs[0].frame.outcome
    runs[0].require_classes("A ROC curve")
    events = [outcome.events(frame.y[split.test]) for split in plan.splits]
    names, pooled = list(plan.names), not any(map(outcome.varies, events))
    if pooled:
        events, names = [np.concatenate(events)], ["pooled"]
        if not outcome.varies(events[0]):
            raise DataError("Every test row has the same outcome. Validate with rh.kfold(5).")
    points, means, areas, overall = [], [], [], []
    for run in runs:
        model = str(run.candidate)
        risks = [np.concatenate(run.predictions)] if pooled else run.predictions
        own = []
        for name, observed, scores in zip(names, events, risks, strict=True):
            if outcome.varies(observed):
                key = {"model": model, "split": name}
                points.append(pd.DataFrame(key | _curve(observed, scores)))
                own.append(auc(observed, scores))
                areas.append(key | {"auc": own[-1]})
        # At each threshold. A mean at each specificity would credit a small test set's best
        # sensitivity to a specificity of 1, which it is too small to show.
        whole = _curve(np.concatenate(events), np.concatenate(risks))
        heights = np.interp(_GRID, 1 - whole["specificity"][::-1], whole["sensitivity"][::-1])
        means.append(
            pd.DataFrame({"model": model, "sensitivity": heights, "specificity": 1 - _GRID})
        )
        overall.append({"model": model, **plan.summarised(own, outcome.metric("auc"))})
    return RocCurves(
        points=pd.concat(points, ignore_index=True),
        means=pd.concat(means, ignore_index=True),
        areas=pd.DataFrame(areas),
        overall=pd.DataFrame(overall),
        n_splits=len(plan.splits),
        pooled=pooled,
        outcome=OutcomeWords.of(frame).name,
        names=candidate_names(runs),
        split_names=dict(zip(plan.names, split_names(runs[0]), strict=True)),
        codebook=frame.codebook,
        settings=outcome.settings | {"level": plan.level},
        left_out=frame.left_out,
    )


def _curve(events: np.ndarray, risks: Floats) -> dict[str, Floats]:
    counts = ranks.tally(events, risks)
    tn, fn = ranks.negatives(counts)
    rates = {"sensitivity": 1 - fn / fn[-1], "specificity": tn / tn[-1]}
    return {"threshold": ranks.thresholds(counts.scores), **rates}


def roc_plots(n_models: int) -> dict[str, Plot]:
    """Return the figure by split and, for several models, the one that compares them."""
    best = ", for the model with the best AUC" if n_models > 1 else ""
    caption = f"The ROC curve of each test set and their mean at each threshold{best}."
    plots = {"roc": Plot(_by_split, caption, (4.8, 5.4), reported=n_models == 1)}
    if n_models > 1:
        caption = "Each model's ROC curve, averaged over the test sets at each threshold."
        plots["roc_models"] = Plot(_by_model, caption, (4.6, 4.6 + 0.18 * n_models))
    return plots


def _by_split(curves: "RocCurves", ax: Any) -> None:
    tables = map(curves._worded, (curves.overall, curves.means, curves.points, curves.areas))
    overall, means, points, areas = tables
    curve_plots.roc_by_split(ax, overall, means, points, areas, curves.settings["level"])


def _by_model(curves: "RocCurves", ax: Any) -> None:
    overall, means = map(curves._worded, (curves.overall, curves.means))
    curve_plots.roc_by_model(ax, overall, means, curves.settings["level"])


@dataclass(kw_only=True, repr=False, eq=False)
class RocCurves(Result):
    """ROC curves by model and split.

    Attributes
    ----------
    points : DataFrame
        model, split, threshold, sensitivity, specificity. This is ``tidy()``.
    means : DataFrame
        Each model's curve over all test predictions, read at 201 specificities.
    areas : DataFrame
        model, split, auc.
    overall : DataFrame
        Each model's mean AUC with its corrected interval. This is ``glance()``.
    """

    points: pd.DataFrame
    means: pd.DataFrame
    areas: pd.DataFrame
    overall: pd.DataFrame
    n_splits: int
    pooled: bool
    outcome: str
    names: dict[str, str]  # Each model's, in words.
    split_names: dict[Any, Any]

    def tidy(self) -> pd.DataFrame:
        """Return a row per model, split and threshold."""
        return self.points.copy()

    def glance(self) -> pd.DataFrame:
        """Return a row per model."""
        return self.overall.copy()

    def _worded(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.assign(model=table["model"].map(self.names))
        named = "split" in table and not self.pooled
        return table.assign(split=table["split"].map(self.split_names)) if named else table

    def headline(self) -> str:
        return f"ROC curves for {self.outcome} in {counted(self.n_splits, 'split')}"

    def answer(self) -> Answer:
        overall = self._worded(self.overall)
        best = overall.loc[overall["estimate"].idxmax()]
        highest = ", the highest," if len(overall) > 1 else ""
        return Answer(
            f"The mean AUC of {in_sentence(best['model'])}{highest} is "
            f"{with_interval(best, self.settings['level'])}."
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        overall = self._worded(self.overall).drop(columns=["sd", "n_splits"])
        return {"Mean AUC": overall, "AUC in each test set": self._worded(self.areas)}

    def headings(self) -> Mapping[str, Heading]:
        area = measure_headings(["auc"])["auc"]
        return {"estimate": area, "auc": area, "split": Heading("Test set")}

    def methods(self) -> list[Step]:
        return [Step("ROC curves were averaged over the test sets at each threshold.")]

    def notes(self) -> list[str]:
        notes = super().notes()
        if self.pooled:
            notes.append(
                "No test set has both outcomes, so all are pooled; that AUC is biased low."
            )
        elif lacking := self.n_splits - self.overall["n_splits"].iloc[0]:
            notes.append(f"Test sets with only one outcome, and so no curve: {lacking:,}.")
        return notes

    def plots(self) -> dict[str, Plot]:
        return roc_plots(len(self.overall))
