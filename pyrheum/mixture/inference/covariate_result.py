"""What ``covariates`` returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyrheum.core import references
from pyrheum.core.account import Answer, Step, Topic
from pyrheum.core.figures import Plot
from pyrheum.core.headings import ratio_text
from pyrheum.core.prose import interval_name, joined
from pyrheum.mixture.figures.class_axes import class_title
from pyrheum.mixture.figures.estimate_figures import forest_plot
from pyrheum.mixture.inference import class_findings
from pyrheum.mixture.inference.estimates import Estimates
from pyrheum.mixture.wording.side_by_side import in_blocks

_RATIO = ["odds_ratio", "odds_ratio_low", "odds_ratio_high"]


@dataclass(kw_only=True, repr=False, eq=False)
class ClassOddsRatios(Estimates):
    """The odds of each class against one. The words are for each column, and each whole term."""

    tests: pd.DataFrame
    column_words: list[str]
    term_words: list[str]

    @property
    def _reference(self) -> str:
        return class_title(self.settings["reference"])

    def _ratios(self) -> pd.DataFrame:
        """Return the ratios a column at a time, in words, without the intercepts."""
        others = self.table["class"].nunique()
        table = self.table.assign(term=["", *self.column_words] * others)
        return in_blocks(table).iloc[others:].reset_index(drop=True)

    def headline(self) -> str:
        covariates = class_findings.named(self.term_words, "covariate")
        return f"The odds of each class against {self._reference}, by {covariates}"

    def answer(self) -> Answer:
        p_values, ratios = self.tests["p_value"].to_numpy(), self._ratios()
        claim = "a patient's class goes with {}"
        ends, details = np.cumsum(self.tests["df"].to_numpy()), []
        for j in class_findings.strongest(p_values):
            own = ratios.iloc[ends[j] - self.tests["df"].iloc[j] : ends[j]]
            row = own.iloc[own["statistic"].abs().argmax()]
            ratio, low, high = map(ratio_text, row[_RATIO])
            details.append(
                f"{row['term']}: odds ratio {ratio} ({interval_name(self.settings['level'])} {low} "
                f"to {high}) for {class_title(row['class'])} against {self._reference}."
            )
        cautions = [] if self.overall["converged"] else ["The fit of the odds did not converge."]
        conclusion = class_findings.conclusion(claim, self.term_words, p_values, "covariate")
        return Answer(conclusion, cautions, details)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            f"The odds of each class against {self._reference}": self._ratios()[
                ["term", "class", *_RATIO]
            ],
            "Tests that a covariate is unrelated to the classes": self.tests.assign(
                term=self.term_words
            ),
        }

    def notes(self) -> list[str]:
        units = "A number's odds ratio is for one unit more, with any other covariates held fixed."
        return [*super().notes(), units, *class_findings.allowance(len(self.tests), "covariate")]

    def plots(self) -> dict[str, Plot]:
        rows = self._ratios()
        terms = [f"{term}, {class_title(name)}" for term, name in rows[["term", "class"]].values]
        table = rows[_RATIO].set_axis(["estimate", "conf_low", "conf_high"], axis=1)
        caption = f"The odds of each class against {self._reference}."
        limits = interval_name(self.settings["level"])
        ratio = f"Odds ratio against {self._reference}"
        return forest_plot("odds_ratios", table.assign(term=terms), ratio, limits, caption)

    def methods(self) -> list[Step]:
        model = (
            f"Class membership was regressed on {joined(self.term_words)} in the "
            f"{self.overall['n']:,} patients with complete values, by multinomial logistic "
            f"regression against {self._reference}"
        )
        tests = Step("Each covariate had one Wald test across the classes.")
        if self.settings["method"] == "one_step":
            return [Step(f"{model}, with the classes refitted in the same step."), tests]
        corrected = f"{model}, corrected for misclassification by the three-step method."
        return [Step(corrected, [references.VERMUNT_2010]), tests]

    def topics(self) -> set[Topic]:
        return {Topic.CLASS_COVARIATES}
