"""Performance with more missing values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.arguments import one_of
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, counted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, percent
from pyrheum.core.prose import capitalised, joined, percent_text
from pyrheum.core.random import RRandom, Seed
from pyrheum.prediction.diagnostics.by_fraction import ByFraction, read_fractions, score
from pyrheum.prediction.figures import curve_plots
from pyrheum.prediction.figures.binding import drawing
from pyrheum.prediction.model_frame import ModelFrame, rows_of
from pyrheum.prediction.outcomes.metric import Metric
from pyrheum.prediction.preprocessing.imputation import learn_imputer
from pyrheum.prediction.training.learning import train
from pyrheum.prediction.training.recipe import Recipe
from pyrheum.prediction.training.resamples import Resamples, SplitFit, streams
from pyrheum.prediction.wording.subject import Subject
from pyrheum.prediction.wording.training_steps import FILLED
from pyrheum.stats.measure_words import change_text, measure_text, with_interval


def missing_sensitivity(
    run: Resamples,
    subject: Subject,
    *,
    fractions: Sequence[float],
    missing: str | None,
    where: str,
    metric: str | None,
    repeats: int,
    seed: Seed,
    n_jobs: int | None,
) -> "MissingSensitivity":
    """Blank growing shares of the predictors' values at random."""
    measure = run.usable_metric(metric)
    one_of("missing", missing, [None, "median", "knn", "mice"])
    one_of("where", where, ["test", "both"])
    shares = np.union1d(0.0, read_fractions(fractions))
    if shares[-1] == 1:
        raise DataError("fractions must be below 1, which would leave nothing to predict from.")
    method = missing or run.recipe.options.impute or "median"
    work = partial(
        _blanked, run.frame, run.recipe, method, where == "both", shares, measure, repeats
    )
    tasks = list(zip(run.fits, streams(seed, len(run.seeds)), strict=True))
    found, rows = np.array(run.run("Blanking values", work, tasks, n_jobs)), []
    for share, own in zip(shares, found.T, strict=True):
        lost = run.plan.averaged(measure.loss(found[:, 0], own))
        row = {"fraction": share, **run.plan.summarised(own, measure)}
        ends = {"loss_low": lost["conf_low"], "loss_high": lost["conf_high"]}
        rows.append(row | {"loss": lost["estimate"], **ends})
    scores = pd.DataFrame(found, run.plan.names, pd.Index(shares, name="fraction"))
    options = {"missing": method, "where": where, "repeats": repeats}
    return MissingSensitivity(
        table=pd.DataFrame(rows),
        scores=scores.unstack().swaplevel().reset_index(name="estimate"),
        measure=measure.title,
        settings=run.settings(metric=measure.name, fractions=shares.tolist(), seed=seed, **options),
        left_out=run.frame.left_out,
        codebook=run.frame.codebook,
        subject=subject,
    )


def _blanked(
    frame: ModelFrame,
    recipe: Recipe,
    method: str,
    retrain: bool,
    shares: Floats,
    metric: Metric,
    repeats: int,
    task: tuple[SplitFit, RRandom],
) -> Floats:
    """Return one split's mean score for each share, of which the first is 0."""
    (split, seed, pipeline), random = task
    test, y = rows_of(frame.values, split.test), frame.y[split.test]
    values, imputer = frame.values if retrain else test, None
    if not retrain and method != recipe.options.impute:
        training = rows_of(frame.values, split.train)
        imputer = learn_imputer(method, frame.columns, training, ())
        if recipe.confined:  # A reduced model's other predictors would not be measured.
            imputer = imputer.confined(frame.columns, training, pipeline.features.modelled)
    weights = frame.weights_of(split.test)
    scores = np.full((repeats, len(shares)), score(metric, pipeline, test, y, weights))
    for repeat in range(repeats):
        # One draw serves every share, so a larger share only adds gaps and the curve is smooth.
        draws = random.runif(values.size).reshape(values.shape, order="F")
        for k, share in enumerate(shares[1:], 1):
            blanked = (draws < share) & ~np.isnan(values)
            gappy = np.where(blanked, np.nan, values)
            if retrain:
                poorer, imputing = replace(frame, values=gappy), recipe.changed(missing=method)
                (pipeline,) = train(poorer, imputing, seed, split.train).values()
                gappy = rows_of(gappy, split.test)
            elif imputer:  # The data's own gaps are still left to the model's imputer.
                gappy = np.where(blanked, imputer.filled(gappy), values)
            scores[repeat, k] = score(metric, pipeline, gappy, y, weights)
    return scores.mean(axis=0)


@dataclass(kw_only=True, repr=False, eq=False)
class MissingSensitivity(ByFraction):
    """A measure by the share of values blanked. ``loss`` is paired with that of blanking none."""

    def glance(self) -> pd.DataFrame:
        """Return the measure with no value blanked, and at the largest fraction."""
        return self._ends(self.table)

    @property
    def _rows(self) -> str:
        return "test rows" if self.settings["where"] == "test" else "training and test rows"

    def headline(self) -> str:
        return f"Sensitivity of {self.subject.model} to values missing in {self._rows}"

    def answer(self) -> Answer:
        if self.subject.at_chance:
            return self.subject.no_finding("There is no performance to lose")
        first, last = self.table.iloc[0], self.table.iloc[-1]
        loss = {
            "estimate": last["loss"],
            "conf_low": last["loss_low"],
            "conf_high": last["loss_high"],
        }
        return Answer(
            f"With {percent_text(last['fraction'])} of values missing, the {self.measure} of "
            f"{self.subject.model} goes from {measure_text(first['estimate'])} to "
            f"{measure_text(last['estimate'])}.",
            details=[f"That is a loss of {with_interval(loss, self.settings['level'])}."],
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        caption = f"{capitalised(self.measure)} as values are blanked"
        return {caption: self.table.drop(columns=["sd", "n_splits"])}

    def headings(self) -> Mapping[str, Heading]:
        return {
            "fraction": Heading("Values blanked", written=percent()),
            "estimate": Heading(capitalised(self.measure), written=measure_text),
            "loss": Heading("Loss", "against blanking none", change_text),
        }

    def methods(self) -> list[Step]:
        settings = self.settings
        sentence = (
            f"To see how {self.subject.model} bears missing values, "
            f"{joined(map(percent_text, settings['fractions'][1:])) or 'none'} of those in "
            f"{self._rows} were blanked at random, {counted(settings['repeats'], 'time')} each, "
            f"and filled in from {FILLED[settings['missing']]} (random seed {self.seed})."
        )
        return [*super().methods(), Step(sentence)]

    def notes(self) -> list[str]:
        return [*super().notes(), "Values are blanked completely at random; real gaps may not be."]

    def plots(self) -> dict[str, Plot]:
        level = 100 * self.settings["level"]
        caption = f"Mean {self.measure} as values are blanked, with its {level:g}% interval."
        draw = drawing(curve_plots.missing_values, self.table, self.subject.title, self.measure)
        return {"missing_sensitivity": Plot(draw, caption, reported=not self.subject.at_chance)}
