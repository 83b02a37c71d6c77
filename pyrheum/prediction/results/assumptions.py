"""Whether a model's assumption holds: proportional hazards, or proportional odds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.errors import DataError
from pyrheum.core.figures import Plot
from pyrheum.core.prose import p_text
from pyrheum.core.references import GRAMBSCH_1994
from pyrheum.core.result import Result
from pyrheum.prediction.figures import drifts, terms
from pyrheum.prediction.model_frame import ModelFrame
from pyrheum.prediction.models.adapter import Adapter, Assumption
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.wording.names import ModelWords
from pyrheum.stats.smooth_curve import smooth_curve

_SIGNIFICANT = 0.05
# Rows times slopes times (slopes + 300) is in step with the test's time. This much takes about 2 s,
# which is as long as printing a model may wait.
_MOST_WORK, _PER_SLOPE = 4e9, 300


def assumptions(frame: ModelFrame, words: ModelWords) -> "Assumptions":
    """Test each term of the formula, and all of them together."""
    pipeline, features = words.pipeline, words.pipeline.features
    columns = features.design.term_columns(features.filled(frame.values)[:, features.used])
    if not columns:
        raise DataError("The model has no predictors, so there is no assumption to test.")
    found = pipeline.model.assumption(pipeline.training_set(frame), list(columns.values()))
    table = pd.DataFrame({"term": [*columns, "(Overall)"], **vars(found.tests)})
    known = pipeline.model.tidy(features.terms).set_index("term")["estimate"].dropna()
    return Assumptions(
        table=table,
        found=found,
        columns=[name for name in features.terms if name in known],
        estimates=known.reindex(features.terms),
        words=words,
        codebook=words.declared,
        settings={"formula": frame.formula.text},
    )


def is_testable(pipeline: Pipeline) -> bool:
    """Say whether a fit has an assumption, and the standard errors to test it."""
    model = pipeline.model
    is_sound = model.has_tests and not model.cautions()
    return model.assumes and is_sound and bool(pipeline.formula.terms)


def is_quick(pipeline: Pipeline, n_rows: int) -> bool:
    """Say whether the test is quick enough to be made unasked. Each cut has its own slopes."""
    outcome = pipeline.model.outcome
    n_cuts = len(outcome.labels) - 1 if outcome.family == "ordinal" else 1
    slopes = n_cuts * len(pipeline.features.terms)
    return n_rows * slopes * (slopes + _PER_SLOPE) <= _MOST_WORK


def assumption_step(model: Adapter) -> Step:
    """Say how a Cox or ordinal model's assumption is tested."""
    if model.outcome.family == "cox":
        sentence = "Proportional hazards were tested on the scaled Schoenfeld residuals."
        return Step(sentence, [GRAMBSCH_1994])
    return Step("Proportional odds were tested by Brant's test.")


@dataclass(kw_only=True, repr=False, eq=False)
class Assumptions(Result):
    """Tests that each term's effect is the same throughout. Small p-values say that it is not."""

    table: pd.DataFrame
    found: Assumption
    columns: list[str]  # Those of the design that have an estimate.
    estimates: pd.Series
    words: ModelWords

    @property
    def p_value(self) -> float:
        """That of the overall test."""
        return float(self.table["p_value"].iloc[-1])

    def tidy(self) -> pd.DataFrame:
        """Return a row per term and one for all: term, statistic, df, p_value."""
        return self.table.copy()

    def glance(self) -> pd.DataFrame:
        """Return the overall test."""
        return self.table.iloc[-1:, 1:].reset_index(drop=True)

    def headline(self) -> str:
        return f"Test of {self.found.name} in {self.words.about}"

    @property
    def _worded(self) -> pd.DataFrame:
        return self.table.assign(term=[*self.words.whole_terms.values(), "All terms"])

    def answer(self) -> Answer:
        name, test = self.found.name, f"{self.found.test}, {p_text(self.p_value)}"
        if np.isnan(self.p_value):
            return Answer(f"These rows cannot test {name}.")
        if self.p_value >= _SIGNIFICANT:
            return Answer(f"There is no evidence against {name} ({test}).")
        worst = self._worded["term"][self.table["p_value"].iloc[:-1].idxmin()]
        return Answer(
            f"There is evidence against {name} ({test}), most for {worst}, whose ratio is then "
            "only an average."
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Chi-squared tests that each effect is the same throughout": self._worded}

    def methods(self) -> list[Step]:
        return [assumption_step(self.words.pipeline.model)]

    def cautions(self) -> list[str]:
        """Return what the model's own answer must say.

        :meta private:
        """
        return [self.answer().conclusion] if self.p_value < _SIGNIFICANT else []

    def plots(self) -> dict[str, Plot]:
        caption = "Each coefficient by time or by cut. The model takes it to be the dashed line."
        return {
            "effects": Plot(Assumptions._draw, caption, terms.dependence_size(len(self.columns)))
        }

    def _draw(self, ax: Any, *, top: int = terms.MOST_PANELS) -> None:
        places, timed = self.found.places, self.found.places.dtype.kind == "f"
        curves = {}
        for name in self.columns:
            effects = self.found.effects[:, self.estimates.index.get_loc(name)]
            curves[self.words.terms[name]] = (
                smooth_curve(effects, places) if timed else {"observed": effects}
            )
        cuts = [f"over {each}" for each in self.words.outcome.levels.values()][:-1]
        estimates = self.estimates.rename(self.words.terms).to_dict()
        drifts.drifts(ax, curves, estimates, None if timed else cuts, top)
