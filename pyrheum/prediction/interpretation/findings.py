"""A table about a model, with its words and figures."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.prediction.wording.names import some
from pyrheum.prediction.wording.subject import Diagnostic, Subject

_SIGNIFICANT = 0.05


@dataclass(kw_only=True, repr=False, eq=False)
class Findings(Diagnostic):
    """What a model's ``anova``, ``effects``, ``curves`` and ``univariable`` return."""

    title: str
    caption: str
    table: pd.DataFrame
    shown: pd.DataFrame  # The same, laid out for reading.
    finding: Answer
    step: Step
    columns: Mapping[str, Heading] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    figures: dict[str, Plot] = field(default_factory=dict)

    def tidy(self) -> pd.DataFrame:
        """Return the table, with all its columns."""
        return self.table.copy()

    def glance(self) -> pd.DataFrame:
        """Return the number of terms."""
        return pd.DataFrame([{"n_terms": self.table["term"].nunique()}])

    def headline(self) -> str:
        return self.title

    def tables(self) -> dict[str, pd.DataFrame]:
        return {self.subject.captioned(self.caption): self.shown}

    def answer(self) -> Answer:
        return (
            self.subject.no_finding("These are not findings")
            if self.subject.at_chance
            else self.finding
        )

    def headings(self) -> Mapping[str, Heading]:
        return self.columns

    def methods(self) -> list[Step]:
        return [*super().methods(), self.step]

    def notes(self) -> list[str]:
        return self.remarks

    def plots(self) -> dict[str, Plot]:
        reported = not self.subject.at_chance
        return {kind: replace(plot, reported=reported) for kind, plot in self.figures.items()}


def clear_terms(table: pd.DataFrame, subject: Subject) -> Answer:
    """Name the terms of a worded table that pass Bonferroni's correction."""
    outcome = subject.outcome.name
    if "p_value" not in table or not (n := int(table["p_value"].count())):
        return Answer(f'These effects on "{outcome}" have no tests, so none can be called clear.')
    clear = table[n * table["p_value"] < _SIGNIFICANT].sort_values("p_value")
    names = list(dict.fromkeys(clear["term"]))
    verb = "are" if len(names) > 1 else "is"
    found = f'{some(names, 3) or "no predictor"} {verb} clearly associated with "{outcome}"'
    return Answer(f"Allowing for {n:,} tests, {found}." if n > 1 else f"In this model, {found}.")
