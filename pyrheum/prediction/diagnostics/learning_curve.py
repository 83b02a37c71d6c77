"""Performance with fewer training patients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.errors import DataError, FitError
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, decimals, percent
from pyrheum.core.prose import capitalised, joined, percent_text
from pyrheum.core.random import Seed
from pyrheum.prediction.diagnostics.by_fraction import ByFraction, read_fractions, score
from pyrheum.prediction.figures import curve_plots
from pyrheum.prediction.figures.binding import drawing
from pyrheum.prediction.model_frame import ModelFrame, Rows, rows_of
from pyrheum.prediction.outcomes.metric import Metric
from pyrheum.prediction.training.learning import train
from pyrheum.prediction.training.recipe import Recipe
from pyrheum.prediction.training.resamples import Resamples, SplitFit, streams
from pyrheum.prediction.training.splits import highest_stratum, patient_strata
from pyrheum.prediction.wording.subject import Subject
from pyrheum.stats.measure_words import measure_text


def learning_curve(
    run: Resamples,
    subject: Subject,
    *,
    fractions: Sequence[float],
    metric: str | None,
    seed: Seed,
    n_jobs: int | None,
) -> "LearningCurve":
    """Train on growing shares of each split's training patients."""
    measure, shares, frame = run.usable_metric(metric), read_fractions(fractions), run.frame
    if shares[0] == 0:
        raise DataError("fractions must be above 0: no model can be trained on no patients.")
    tasks = [
        (fit, share, _some_patients(frame, fit.split.train, share, order))
        for fit, random in zip(run.fits, streams(seed, len(run.seeds)), strict=True)
        for order in [random.sample(frame.n_patients) - 1]
        for share in shares
    ]
    work = partial(_learnt, frame, run.recipe, measure)
    found = pd.DataFrame(run.run("Retraining", work, tasks, n_jobs))
    failures = found.pop("failure").dropna()
    if len(failures) == len(found):
        raise FitError(f"No fraction leaves enough rows to train on. {failures.iloc[-1]}")
    keys = ["split", "fraction", "n_rows", "n_patients"]
    scores = found.melt(keys, var_name="set", value_name="estimate")
    table = pd.DataFrame(
        {"fraction": share, **own[keys[2:]].mean(), "set": part}
        | run.plan.summarised(own["estimate"], measure)
        for (part, share), own in scores.groupby(["set", "fraction"])
    )
    # The correction is for test sets; training sets have only their spread.
    table.loc[table["set"] == "train", ["conf_low", "conf_high"]] = np.nan
    return LearningCurve(
        table=table,
        scores=scores,
        failures=failures.tolist(),
        measure=measure.title,
        settings=run.settings(metric=measure.name, fractions=shares.tolist(), seed=seed),
        left_out=frame.left_out,
        codebook=frame.codebook,
        subject=subject,
    )


def _some_patients(frame: ModelFrame, rows: Rows, share: float, order: Rows) -> Rows:
    """Keep the rows of the first patients in ``order``, from each stratum of the outcome."""
    patients, strata = frame.patients[rows], np.full(frame.n_patients, -1)
    strata[pd.unique(patients)] = highest_stratum(patient_strata(frame, rows)[1])
    queues = [order[strata[order] == each] for each in np.unique(strata[patients])]
    kept = [queue[: max(round(share * len(queue)), 1)] for queue in queues]
    return rows[np.isin(patients, np.concatenate(kept))]


def _learnt(
    frame: ModelFrame, recipe: Recipe, metric: Metric, task: tuple[SplitFit, float, Rows]
) -> dict[str, Any]:
    (split, seed, pipeline), share, rows = task
    row = {"split": split.name, "fraction": share, "n_rows": len(rows)}
    row["n_patients"] = len(np.unique(frame.patients[rows]))
    try:
        if len(rows) < len(split.train):
            (pipeline,) = train(frame, recipe, seed, rows).values()
        for part, own in ("train", rows), ("test", split.test):
            values, weights = rows_of(frame.values, own), frame.weights_of(own)
            row[part] = score(metric, pipeline, values, frame.y[own], weights)
    except (DataError, FitError) as error:
        return row | {"train": np.nan, "test": np.nan, "failure": str(error)}
    return row | {"failure": None}


@dataclass(kw_only=True, repr=False, eq=False)
class LearningCurve(ByFraction):
    """A measure on training and test rows, by the share of training patients used.

    ``failures`` holds the reason for each fit that had too few rows.
    """

    failures: list[str]

    def glance(self) -> pd.DataFrame:
        """Return the test measure at the smallest and the largest fraction."""
        return self._ends(self.table[self.table["set"] == "test"])

    def headline(self) -> str:
        return f"Learning curve of {self.subject.model} for {self.subject.outcome.name}"

    def answer(self) -> Answer:
        tested = self.table[(self.table["set"] == "test") & self.table["estimate"].notna()]
        points = dict.fromkeys(
            f"{measure_text(row['estimate'])} with {row['n_rows']:,.0f}"
            for _, row in pd.concat([tested.head(1), tested.tail(1)]).iterrows()
        )
        conclusion = (
            f"The {self.measure} of {self.subject.model} is {joined(points)} rows to train on."
        )
        return Answer(conclusion if points else self.headline(), self.subject.doubts)

    def tables(self) -> dict[str, pd.DataFrame]:
        test, train = (self.table[self.table["set"] == part] for part in ("test", "train"))
        table = test[["fraction", "n_rows", "estimate", "conf_low", "conf_high"]]
        return {
            f"{capitalised(self.measure)} by training size": table.assign(
                train=train["estimate"].to_numpy()
            )
        }

    def headings(self) -> Mapping[str, Heading]:
        return {
            "fraction": Heading("Share of training patients", written=percent()),
            "n_rows": Heading("Rows", written=decimals(0)),
            "estimate": Heading("In test rows", written=measure_text),
            "train": Heading("In training rows", written=measure_text),
        }

    def methods(self) -> list[Step]:
        shares = joined(map(percent_text, self.settings["fractions"]))
        sentence = (
            f"For a learning curve, {self.subject.model} was refitted to {shares} of each training "
            f"set (random seed {self.seed})."
        )
        return [*super().methods(), Step(sentence)]

    def notes(self) -> list[str]:
        notes = super().notes()
        if self.failures:
            notes.append(
                f"{len(self.failures):,} fits failed and are left out. "
                f"The first: {self.failures[0]}"
            )
        return notes

    def plots(self) -> dict[str, Plot]:
        level = 100 * self.settings["level"]
        caption = f"Mean {self.measure} by training size, with the test sets' {level:g}% interval."
        draw = drawing(curve_plots.learning_curve, self.table, self.subject.title, self.measure)
        return {"learning_curve": Plot(draw, caption, reported=len(self.settings["fractions"]) > 1)}
