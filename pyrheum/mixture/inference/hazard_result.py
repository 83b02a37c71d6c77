"""What ``survival`` returns for classes."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from pyrheum.core import references
from pyrheum.core.account import Answer, Step
from pyrheum.core.figures import Plot
from pyrheum.core.prose import estimate_text, interval_name, joined, p_text
from pyrheum.mixture.figures.class_axes import PAGE_WIDTH, class_title, wrapped
from pyrheum.mixture.figures.estimate_figures import forest_plot
from pyrheum.mixture.inference import class_findings
from pyrheum.mixture.wording.side_by_side import ClassResult, in_blocks, with_limits_as
from pyrheum.stats.survival_figures import draw_curves

_MOST_RATIOS = 7  # In an answer.


@dataclass(kw_only=True, repr=False, eq=False)
class ClassSurvival(ClassResult):
    """What ``classes.survival`` returns.

    Attributes
    ----------
    hazard_ratios : DataFrame
        A row per term: the ratio and its limits, then the log ratio and its Wald test.
    tests : DataFrame
        Likelihood-ratio tests of the classes and, with a treatment, of class by treatment.
    effects : DataFrame
        With a treatment: each arm's hazard ratio against the first, in each class.
    curves : DataFrame
        A row per class and time: the share free of the event or, with competing events, its
        cumulative incidence. They are not adjusted, and end where too few patients remain.
    """

    _brief_tables = None

    hazard_ratios: pd.DataFrame
    tests: pd.DataFrame
    effects: pd.DataFrame | None
    curves: pd.DataFrame
    competing: bool
    overall: dict[str, Any]
    cautions: list[str]
    remarks: list[str]
    event_words: str
    term_words: list[str]  # For each hazard ratio.
    adjusted_for: list[str]

    def tidy(self) -> pd.DataFrame:
        return self.hazard_ratios.copy()

    def glance(self) -> pd.DataFrame:
        return pd.DataFrame([self.overall])

    @property
    def _k(self) -> int:
        return int(self.tests["df"].iloc[0]) + 1

    @property
    def _treatment(self) -> str:
        return self.codebook.variable(self.settings["treatment"])

    def _ratios(self) -> pd.DataFrame:
        return self.hazard_ratios.assign(term=self.term_words)

    def _effects(self, effects: pd.DataFrame) -> pd.DataFrame:
        arms = self.term_words[self._k - 1 :][: len(effects) // self._k]
        return in_blocks(effects.assign(term=arms * self._k))

    def headline(self) -> str:
        events, n = self.overall["events"], self.overall["n"]
        return f"Time to {self.event_words} by class: {events:,} events in {n:,} patients"

    def answer(self) -> Answer:
        p_values, level = self.tests["p_value"].to_numpy(), self.settings["level"]
        claim = "the classes differ in time to {}"
        conclusion = class_findings.conclusion(claim, [self.event_words], p_values[:1], "event")
        ratios = self._ratios().head(self._k - 1).dropna(subset="estimate")
        details = [
            f"{term}: hazard ratio {estimate_text(ratio, low, high, level)}."
            for term, ratio, low, high in ratios[
                ["term", "estimate", "conf_low", "conf_high"]
            ].values
            if len(ratios) <= _MOST_RATIOS
        ]
        if self.effects is not None:
            differs = (
                f"effect of {self._treatment} differs between the classes ({p_text(p_values[1])})."
            )
            clear = p_values[1] < class_findings.ALPHA
            details.append(
                f"The {differs}" if clear else f"There is no clear sign that the {differs}"
            )
        return Answer(conclusion, self.cautions, details)

    def tables(self) -> dict[str, pd.DataFrame]:
        kind = "Cause-specific hazard ratios" if self.competing else "Hazard ratios"
        tables = {kind: with_limits_as(self._ratios(), ["term"], "hazard_ratio", "p_value")}
        tests = [f"In time to {self.event_words}"]
        if self.effects is not None:
            effects = with_limits_as(
                self._effects(self.effects), ["term", "class"], "hazard_ratio", "p_value"
            )
            tables[f"The effect of {self._treatment} in each class"] = effects
            tests.append(f"In the effect of {self._treatment}")
        tested = self.tests.assign(term=tests).rename(columns={"term": "test"})
        return tables | {"Tests that the classes are alike": tested}

    def notes(self) -> list[str]:
        return [*super().notes(), *self.remarks]

    def plots(self) -> dict[str, Plot]:
        limits = interval_name(self.settings["level"])
        caption = (
            f"Time to {self.event_words} in each class, allowing for patients in the wrong class. "
            f"Any bands are the {limits}, and numbers at risk are estimates."
        )
        size = PAGE_WIDTH, 3.8 + 0.18 * self._k
        plots = {"curves": Plot(ClassSurvival._draw_curves, caption, size)}
        caption = "Hazard ratios. Over 1, the event comes sooner."
        plots |= forest_plot("hazard_ratios", self._ratios(), "Hazard ratio", limits, caption)
        if self.effects is not None:
            effects = self._effects(self.effects)
            terms = [f"{term}, {class_title(x)}" for term, x in effects[["term", "class"]].values]
            caption = f"The effect of {self._treatment} in each class."
            plots |= forest_plot(
                "effects", effects.assign(term=terms), "Hazard ratio", limits, caption
            )
        return plots

    def _draw_curves(self, ax: Any, **options: Any) -> None:
        groups = self.curves["class"].map(class_title).astype(object)
        table = self.curves.assign(group=groups, n_censor=0)
        draw_curves(table, ax, rising=self.competing, **options)
        share = "Cumulative incidence of" if self.competing else "Share free of"
        ax.set_ylabel(wrapped(f"{share} {self.event_words}", 40))
        ax.set_xlabel(self.codebook.variable(self.settings["time"]))

    def methods(self) -> list[Step]:
        adjusted = [*([] if self.effects is None else [self._treatment]), *self.adjusted_for]
        model = (
            f"Time to {self.event_words} was compared between classes by a "
            f"{'cause-specific ' if self.competing else ''}Cox model"
            f"{f', adjusted for {joined(adjusted)},' if adjusted else ''} in which each patient's "
            "class was known only by its probabilities, with a likelihood-ratio test."
        )
        steps = [Step(model, [references.COX_1972])]
        if self.effects is not None:
            steps.append(
                Step(f"A second test was of the interaction of class and {self._treatment}.")
            )
        name, source = (
            ("Aalen-Johansen", references.AALEN_1978)
            if self.competing
            else ("Kaplan-Meier", references.KAPLAN_1958)
        )
        return [*steps, Step(f"{name} curves were corrected for misclassification.", [source])]
