"""Models on the few leading predictors, which each training fold chooses for itself."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.arguments import listed, one_of, whole_number
from pyrheum.core.errors import DataError, counted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, percent
from pyrheum.core.prose import capitalised, estimate_text, joined, level_text
from pyrheum.prediction.diagnostics import performance
from pyrheum.prediction.figures import curve_plots, rankings
from pyrheum.prediction.figures.binding import drawing
from pyrheum.prediction.outcomes.metric import Metric
from pyrheum.prediction.results.fitted import FittedModel
from pyrheum.prediction.training.resamples import Resamples, resample
from pyrheum.prediction.wording.names import ModelWords, some
from pyrheum.prediction.wording.subject import Diagnostic
from pyrheum.stats.measure_words import change_text, measure_text, with_interval

FULL = "full"


def reduced_resamples(
    run: Resamples, sizes: Any, by: str | None, n_jobs: int | None
) -> dict[int, Resamples]:
    """Validate one model again on the same splits, for each number of predictors."""
    one_of("by", by, [None, "permutation", "forest"])
    (formula, model), width = run.candidate, len(run.predictors("reduced()"))
    members = run.recipe.models[model].members
    if members and by == "permutation":
        raise DataError('A stack\'s members must share their predictors. Use by="forest".')
    by = by or ("forest" if members else "permutation")
    sizes = sorted({whole_number("sizes", size) for size in listed(sizes)}, reverse=True)
    if not sizes or sizes[0] >= width:
        raise DataError(
            f"sizes must be one or more numbers below the number of predictors, {width:,}, "
            f"not {sizes}."
        )
    found, recipe = {}, replace(run.recipe, confined=True)
    for size in sizes:
        smaller = recipe.changed(select=(size,), select_by=by)
        (found[size],) = resample(
            {formula: run.frame}, smaller, run.plan, {formula: run.seeds}, n_jobs
        )
    return found


@dataclass(kw_only=True, repr=False, eq=False)
class Reduced(Diagnostic):
    """A model against its reduced forms, on the same splits.

    Attributes
    ----------
    validations : dict
        By size, and "full". Each is a whole result of ``rh.validate``, with all its diagnostics.
    """

    validations: dict[int | str, Any]  # Validation imports this module, so is not named here.

    @property
    def _runs(self) -> dict[int | str, Resamples]:
        return {size: each.resamples[0] for size, each in self.validations.items()}

    @property
    def _metric(self) -> Metric:
        return self._runs[FULL].frame.outcome.metrics[0]

    def tidy(self) -> pd.DataFrame:
        """Return each size's measures, and their paired differences from the full model's."""
        full, parts = self._runs[FULL], []
        for size, run in self._runs.items():
            table = performance.flagged(performance.means(run), run)
            changes = [run.plan.averaged(own) for _, own in (run.scores - full.scores).items()]
            paired = pd.DataFrame(changes)[["estimate", "conf_low", "conf_high"]]
            paired.columns = ["difference", "difference_low", "difference_high"]
            table.insert(0, "size", size)
            parts.append(table.drop(columns=["std_error", "n_splits"]).join(paired))
        return pd.concat(parts, ignore_index=True)

    def chosen(self) -> pd.DataFrame:
        """Return how often each predictor was kept: size, term, n_splits, share."""
        rows = []
        for size, run in list(self._runs.items())[1:]:
            counts = Counter(name for each in run.pipelines for name in each.features.kept)
            rows += [(size, name, n, n / len(run.pipelines)) for name, n in counts.most_common()]
        return pd.DataFrame(rows, columns=["size", "term", "n_splits", "share"])

    def refit(self, size: int) -> FittedModel:
        """Choose the predictors and fit the model on all rows, for use with new patients."""
        one_of("size", size, self.validations)
        return self.validations[size].refit()

    def glance(self) -> pd.DataFrame:
        """Return the mean AUC at each size."""
        name = self._metric.name
        means = {f"{name}_{size}": run.scores[name].mean() for size, run in self._runs.items()}
        return pd.DataFrame([{"model": self.settings["model"], **means}])

    def headline(self) -> str:
        return f"Reduced models of {self.subject.model} for {self.subject.outcome.name}"

    def _main(self) -> pd.DataFrame:
        tidy = self.tidy()
        main = tidy[tidy["metric"] == self._metric.name]
        return main.drop(columns=["metric", "sd", "optimistic"], errors="ignore")

    def _kept(self) -> pd.DataFrame:
        labels = self.codebook
        for run in self._runs.values():
            labels |= ModelWords(run.pipelines[0], self.codebook).codebook
        return (chosen := self.chosen()).assign(term=chosen["term"].map(labels.variable))

    def answer(self) -> Answer:
        smaller = list(self.validations.values())[1:]
        if self.subject.at_chance and not any(each.beats_chance for each in smaller):
            return self.subject.no_finding("No set of predictors can be recommended")
        (_, full), *others = self._main().iterrows()
        title, level, fewest = self._metric.title, self.settings["level"], others[-1][1]
        details = []
        for _, row in others:
            middle, low, high = row[["difference", "difference_low", "difference_high"]]
            change = estimate_text(middle, low, high, level, 3)
            details.append(f"With {row['size']}, the {title} changes by {change}.")
        kept = self._kept().query(f"size == {fewest['size']}")
        if usual := kept["term"][kept["share"] > 0.5].tolist():
            each = "each of " if len(usual) > 1 else ""
            details.append(
                f"Most training sets had {each}{some(usual)} in their top {fewest['size']}."
            )
        return Answer(
            f"With {counted(fewest['size'], 'predictor')}, {self.subject.model} has {title} "
            f"{with_interval(fewest, level)}, against {measure_text(full['estimate'])} with all.",
            [f"With all its predictors, {self.subject.model} did not beat chance."]
            if self.subject.at_chance
            else [],
            details,
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        main = self._main()
        main["size"] = ["All" if size == FULL else str(size) for size in main["size"]]
        main.loc[main["size"] == "All", "difference"] = float("nan")
        kept = self._kept().drop(columns="n_splits")
        return {
            f"{capitalised(self._metric.title)} by number of predictors": main,
            self.subject.captioned("Predictors kept"): kept,
        }

    def headings(self) -> Mapping[str, Heading]:
        return {
            "size": Heading("Predictors"),
            "estimate": Heading(capitalised(self._metric.title), written=measure_text),
            "difference": Heading("Difference", "from the model with all", change_text),
            "share": Heading("Training sets that kept it", written=percent()),
        }

    def methods(self) -> list[Step]:
        way = "permutation" if self.settings["by"] == "permutation" else "a random forest's Gini"
        sentence = (
            f"Reduced forms of {self.subject.model} kept the top "
            f"{joined(self.settings['sizes'], 'or')} predictors, ranked by {way} importance within "
            "each training set, and were tested on the same splits."
        )
        return [*super().methods(), Step(sentence)]

    def notes(self) -> list[str]:
        notes: list[str] = self.validations[FULL].notes()
        for size, validation in list(self.validations.items())[1:]:
            notes += [f"Top {size}: {each}" for each in validation.notes() if each not in notes]
        return notes

    def plots(self) -> dict[str, Plot]:
        name, title, chosen = self.subject.title, self._metric.title, self._kept()
        level, height = level_text(self.settings["level"]), rankings.height(chosen["term"].unique())
        means = f"Mean {title} by number of predictors, with {level} intervals."
        kept = "The share of training folds that kept each predictor."
        by_size = drawing(curve_plots.by_size, self._main().iloc[::-1], name, title)
        return {
            self._metric.name: Plot(by_size, means, (4.6, 3.6)),
            "chosen": Plot(drawing(rankings.chosen, chosen, name), kept, (6.0, height), False),
        }
