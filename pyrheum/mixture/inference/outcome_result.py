"""What ``outcomes`` returns."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyrheum.core import references
from pyrheum.core.account import Answer, Step
from pyrheum.core.figures import Plot
from pyrheum.core.prose import interval_name, joined, number_text, p_text, percent_text
from pyrheum.mixture.figures.class_axes import class_title
from pyrheum.mixture.figures.estimate_figures import means_plot
from pyrheum.mixture.inference import class_findings
from pyrheum.mixture.inference.estimates import Estimates
from pyrheum.mixture.inference.permutation_test import PERMUTATIONS
from pyrheum.mixture.wording.side_by_side import with_limits_as

# By outcome and term, for those worth showing: the words, and whether it is a share of patients.
TermWords = dict[tuple[Hashable, str], tuple[str, bool]]


@dataclass(kw_only=True, repr=False, eq=False)
class ClassOutcomes(Estimates):
    """Outcomes by class, with the words for their terms, arms and covariates."""

    tests: pd.DataFrame
    contrasts: pd.DataFrame
    term_words: TermWords
    arm_words: dict[Hashable, str]
    adjusted_for: list[str]

    @property
    def _names(self) -> list[str]:
        return [*map(self.codebook.variable, self.settings["columns"])]

    @property
    def _treatment(self) -> str:
        return self.codebook.variable(self.settings["treatment"])

    def _worded(self, table: pd.DataFrame) -> pd.DataFrame:
        """Keep the terms worth showing, in words, with the classes of a term and arm together."""
        places = {key: place for place, key in enumerate(self.term_words)}
        keys = zip(table["outcome"], table["term"], strict=True)
        table = table.assign(name=table["outcome"], panel=[places.get(key, -1) for key in keys])
        table = table[table["panel"] >= 0]
        arms = pd.factorize(table["arm"])[0] if self.arm_words else np.zeros(len(table))
        table = table.iloc[np.lexsort([arms, table["panel"]])]
        words = pd.DataFrame([*self.term_words.values()], columns=["outcome", "is_share"])
        table = table.assign(**{x: words[x].to_numpy()[table["panel"]] for x in words})
        return table.assign(arm=table["arm"].map(self.arm_words)) if self.arm_words else table

    def headline(self) -> str:
        by = f"class and {self._treatment}" if self.arm_words else "class"
        adjusted = class_findings.named(self.adjusted_for, "covariate")
        return f"Outcomes by {by}" + (f", adjusted for {adjusted}" if adjusted else "")

    def answer(self) -> Answer:
        """Say whether the classes differ in each outcome or, with a treatment, in its effect."""
        if self.effects is None:
            claim, tests, table = "the classes differ in {}", self.tests, self.table
        else:
            treatment = self._treatment.replace("{", "{{").replace("}", "}}")
            claim = f"the effect of {treatment} on {{}} differs between the classes"
            tests, table = self.tests.iloc[1::2], self.effects
        p_values, rows = tests["p_value"].to_numpy(), self._worded(table)
        details = [
            self._extremes(rows[rows["name"] == self.settings["columns"][j]], p_values[j])
            for j in class_findings.strongest(p_values)
        ]
        return Answer(
            class_findings.conclusion(claim, self._names, p_values, "outcome"), [], details
        )

    def _extremes(self, rows: pd.DataFrame, p_value: float) -> str:
        """Give an outcome's lowest and highest class, in the term and arm that vary most."""
        parts = [
            part for _, part in rows.groupby(rows.columns.intersection(["panel", "arm"]).tolist())
        ]
        own = max(parts, key=lambda part: np.ptp(part["estimate"])).sort_values("estimate")
        first, last = own.iloc[0], own.iloc[-1]
        what, share = first["outcome"], _points if self.arm_words else percent_text
        if self.arm_words:
            what += f", {self._against(first['arm'])}"

        def written(value: float) -> str:
            return share(value) if first["is_share"] else number_text(value)

        ends = (f"{written(x['estimate'])} in {class_title(x['class'])}" for x in (first, last))
        return f"{what}: from {' to '.join(ends)} ({p_text(p_value)})."

    def _against(self, arm: str) -> str:
        return f"{arm} minus {next(iter(self.arm_words.values()))}"

    def tables(self) -> dict[str, pd.DataFrame]:
        names, contrasts = (
            ["outcome", "arm"] if self.arm_words else ["outcome"],
            self._worded(self.contrasts),
        )
        tables = _by_kind(
            "{} in each class", self._worded(self.table), [*names, "class"], "mean", "proportion"
        )
        tests = self.tests.assign(outcome=self.tests["outcome"].map(self.codebook.variable))
        differences = "{}: differences between classes"
        if self.effects is not None:
            effects, contrasts = (
                x.assign(arm=x["arm"].map(self._against))
                for x in (self._worded(self.effects), contrasts)
            )
            caption = "{}: the effect of treatment in each class"
            tables |= _by_kind(
                caption, effects, [*names, "class"], "difference", "points", "p_value"
            )
            kinds = ["In the outcome", f"In the effect of {self._treatment}"]
            tests = tests.assign(term=np.resize(kinds, len(tests))).rename(columns={"term": "test"})
            differences += " in the effect of treatment"
        tables["Tests that the classes are alike"] = tests
        pairs = contrasts[["class", "against"]].map(class_title)
        contrasts = contrasts.assign(comparison=pairs["class"] + " minus " + pairs["against"])
        columns = "difference", "points", "p_value", "p_holm"
        return tables | _by_kind(differences, contrasts, [*names, "comparison"], *columns)

    def notes(self) -> list[str]:
        return [*super().notes(), *class_findings.allowance(len(self._names), "outcome")]

    def plots(self) -> dict[str, Plot]:
        return {
            "means": means_plot(self._worded(self.table), interval_name(self.settings["level"]))
        }

    def methods(self) -> list[Step]:
        by = f"class and {self._treatment}" if self.arm_words else "class"
        names = "; ".join(self._names)
        what = f"Outcomes ({names}) were estimated by {by} in the patients who had them"
        if self.adjusted_for:
            what += f", adjusted for {joined(self.adjusted_for)}"
        if self.settings["method"] == "one_step":
            estimated = Step(f"{what}, with the classes refitted together with each outcome.")
        else:
            sentence = f"{what}, and corrected for misclassification by the BCH method."
            estimated = Step(sentence, [references.BOLCK_2004, references.BAKK_2016])
        tested = (
            f"All classes were compared by a test of {PERMUTATIONS:,} permutations, drawn from the "
            "fit's seed; and two at a time by z tests, with Holm's adjustment."
        )
        return [estimated, Step(tested)]


def _by_kind(
    caption: str, rows: pd.DataFrame, names: list[str], mean: str, share: str, *more: str
) -> dict[str, pd.DataFrame]:
    """Make one table of the means and one of the shares, each under its own heading."""
    kinds = {"Means": (mean, ~rows["is_share"]), "Shares": (share, rows["is_share"])}
    return {
        caption.format(kind): with_limits_as(rows[own], names, heading, *more)
        for kind, (heading, own) in kinds.items()
        if own.any()
    }


def _points(difference: float) -> str:
    return f"{100 * difference:z.0f} percentage points"
