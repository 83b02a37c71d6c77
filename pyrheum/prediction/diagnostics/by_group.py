"""Does a model hold everywhere? Its measures in each subgroup, trial or region, and pooled."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step, Topic
from pyrheum.core.arguments import one_of
from pyrheum.core.arrays import Mask
from pyrheum.core.errors import DataError, counted, quoted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, percent
from pyrheum.core.prose import capitalised, p_cell, p_text
from pyrheum.data.coding import read_factor
from pyrheum.data.levels import Factor
from pyrheum.prediction.outcomes.outcome import Coded, Outcome
from pyrheum.prediction.wording.subject import Diagnostic
from pyrheum.stats.figure_labels import rows_height, wrapped
from pyrheum.stats.measure_words import measure_headings, measure_name, measure_rows, measure_text
from pyrheum.stats.measured import Measured, measure_table
from pyrheum.stats.meta_analysis import random_effects
from pyrheum.stats.risk_figures import draw_settings

_MOST_GROUPS = 200  # More are patients or measurements.
_FEWEST_POOLED = 3  # Two groups cannot show how a third would differ.
# Errors are estimated from a group's own rows. From fewer they are so often near 0 that the group
# would outweigh all the rest. The error of a ranking rests on the rarer outcome.
_FEWEST_ROWS, _FEWEST_RANKED = 10, 5
_SIGNIFICANT = 0.05
_MISSING = "(missing)"
_TALLEST = 9.3  # Inches of a figure that can still be read on a page.


def read_groups(column: pd.Series) -> Factor:
    """Code the column that ``by=`` names. Rows without a value make a group of their own."""
    groups = read_factor(column, insist=True)
    if len(groups.levels) > _MOST_GROUPS:
        raise DataError(
            f"{column.name!r} has {len(groups.levels):,} values, and by= takes {_MOST_GROUPS}. "
            "Make bands of it first, as with pd.cut."
        )
    if groups.codes.min() >= 0:
        return groups
    codes = np.where(groups.codes < 0, len(groups.levels), groups.codes)
    return Factor(codes, (*groups.levels, _MISSING))


def by_group(
    outcome: Outcome,
    y: Coded,
    groups: Factor,
    measure: Callable[[Mask], dict[str, Measured]],
    **result: Any,
) -> "ByGroup":
    """Measure the rows of each group."""
    rows = {label: groups.codes == code for code, label in enumerate(groups.levels)}
    rows = {label: own for label, own in rows.items() if own.any()}
    sizes = [{"group": g, "n": own.sum(), **outcome.counts(y[own])} for g, own in rows.items()]
    measures = {label: _trusted(measure(own), outcome, y[own]) for label, own in rows.items()}
    return ByGroup(outcome=outcome, sizes=pd.DataFrame(sizes), measures=measures, **result)


def _trusted(measures: dict[str, Measured], outcome: Outcome, y: Coded) -> dict[str, Measured]:
    """Take away the errors that a group is too small to estimate."""
    rarer = outcome.counts(y).get("n_events", len(y))
    rarer = min(rarer, len(y) - rarer) if y.dtype == bool else rarer
    unsure = {"auc", "c"} if rarer < _FEWEST_RANKED else set()
    if len(y) < _FEWEST_ROWS:
        unsure = set(measures)
    return {
        name: each._replace(std_error=np.nan) if name in unsure else each
        for name, each in measures.items()
    }


@dataclass(kw_only=True, repr=False, eq=False)
class ByGroup(Diagnostic):
    """A model's measures in each group, each with an interval from that group's patients.

    References
    ----------
    Riley et al., BMJ 2016;353:i3140. Debray et al., BMJ 2017;356:i6460.
    """

    outcome: Outcome
    sizes: pd.DataFrame
    measures: Mapping[Any, Mapping[str, Measured]]
    remarks: list[str]  # The notes of the evaluation or validation as a whole.
    cautions: Sequence[str] = ()

    @property
    def _names(self) -> list[str]:
        return list(next(iter(self.measures.values())))

    @property
    def _shown(self) -> list[str]:
        """Discrimination and calibration, which are what settings differ in."""
        return [self._names[0], *(name for name in ("slope", "intercept") if name in self._names)]

    def tidy(self) -> pd.DataFrame:
        """Return a row per group and measure, with the group's size."""
        parts = [measure_table(dict(own), self.settings["level"]) for own in self.measures.values()]
        sizes = self.sizes.loc[self.sizes.index.repeat(len(self._names))].reset_index(drop=True)
        return sizes.join(pd.concat(parts, ignore_index=True))

    def _pooled(self, name: str) -> Any:
        return random_effects([own[name] for own in self.measures.values()], self.settings["level"])

    def random_effects(self) -> pd.DataFrame:
        """Pool each measure over the groups by REML, as ``metafor::rma``.

        The prediction interval is where a new group's value is expected. An AUC or C index is
        pooled as a logit and a ratio as a log, the scales of ``std_error`` and ``tau_squared``.
        ``p_value`` tests that all groups are alike.
        """
        return pd.DataFrame(
            {"metric": name, **self._pooled(name)._asdict()} for name in self._names
        )

    def glance(self) -> pd.DataFrame:
        """Return the numbers of rows and groups, and the range of the main measures."""
        row = {"n": self.sizes["n"].sum(), "n_groups": len(self.sizes)}
        for name in self._shown:
            values = pd.Series([own[name].estimate for own in self.measures.values()])
            row |= {f"{name}_min": values.min(), f"{name}_max": values.max()}
        return pd.DataFrame([row])

    @property
    def _by(self) -> str:
        return self.codebook.variable(self.settings["by"])

    @property
    def _labels(self) -> list[str]:
        by, yes_no = self.settings["by"], set(self.measures) - {_MISSING} == {0, 1}
        return [self.codebook.level(by, label, yes_no=yes_no) for label in self.measures]

    def headline(self) -> str:
        subject = self.subject
        return f"{capitalised(subject.name)} for {subject.outcome.name}, by {self._by}"

    def answer(self) -> Answer:
        name, row = self._names[0], self.glance().iloc[0]
        ends = " to ".join(measure_text(row[f"{name}_{end}"]) for end in ("min", "max"))
        conclusion = (
            f"The {measure_name(name)} of {self.subject.model} runs from {ends} in "
            f"{counted(len(self.sizes), 'group')} by {self._by}."
        )
        if np.isnan(row[f"{name}_min"]):
            conclusion = f"No group by {self._by} has the patients to measure the model."
        differences, pooled, details = self.differences(), self._pooled(name), []
        if not differences and pooled.k > 1:
            details.append("The groups do not clearly differ, though small ones can hide much.")
        if pooled.k >= _FEWEST_POOLED:
            ends = (
                f"{measure_text(pooled.prediction_low)} to {measure_text(pooled.prediction_high)}"
            )
            details.append(f"In a new group, expect the {measure_name(name)} to be from {ends}.")
        return Answer(conclusion, [*self.subject.doubts, *self.cautions, *differences], details)

    def tables(self) -> dict[str, pd.DataFrame]:
        table, level = self.sizes.assign(group=self._labels), self.settings["level"]
        for name in self._shown:
            rows = [
                (own[name].estimate, *own[name].limits(level)) for own in self.measures.values()
            ]
            table[[name, f"{name}_low", f"{name}_high"]] = np.array(rows)
        found = {f"By {self._by}": table}
        if len(self.sizes) >= _FEWEST_POOLED:
            pooled = measure_rows(self.random_effects().query("k > 1"))
            pooled["new_group"] = [
                f"{measure_text(low)} to {measure_text(high)}"
                for low, high in zip(
                    pooled["prediction_low"], pooled["prediction_high"], strict=True
                )
            ]
            shown = ["metric", "estimate", "conf_low", "conf_high", "new_group", "i_squared"]
            found["The mean over groups"] = pooled[shown].assign(p_alike=pooled["p_value"])
        return found

    def headings(self) -> Mapping[str, Heading]:
        return measure_headings(self._names) | {
            "group": Heading(self._by),
            "n_competing": Heading("Competing events"),
            "new_group": Heading("In a new group", "the prediction interval"),
            "i_squared": Heading("I²", "the share of the spread that is beyond chance", percent()),
            "p_alike": Heading("p", "of the test that all groups are alike", p_cell),
        }

    def differences(self) -> list[str]:
        """Say in which of the main measures the groups differ, allowing for testing each.

        :meta private:
        """
        least = _SIGNIFICANT / len(self._shown)
        return [
            f"The {measure_name(name)} differs by {self._by} ({p_text(pooled.p_value)}), so an "
            "overall figure does not hold everywhere."
            for name in self._shown
            if (pooled := self._pooled(name)).p_value < least
        ]

    def notes(self) -> list[str]:
        notes = [*self.remarks, *self.differences()]
        lacking = [
            label
            for label, own in zip(self._labels, self.measures.values(), strict=True)
            if any(np.isnan(each.std_error) for each in own.values())
        ]
        if lacking:
            notes.append(
                f"Too few rows, events or follow-up for some intervals: {quoted(lacking)}."
            )
        return notes

    def plots(self) -> dict[str, Plot]:
        caption = f"The {measure_name(self._names[0])} by {self._by}"
        if len(self.sizes) >= _FEWEST_POOLED:
            caption += ", with the mean and the range expected in a new group"
        height = 1.5 + rows_height(self._labels)
        return {"forest": Plot(_forest, f"{caption}.", (6.0, height), height < _TALLEST)}

    def methods(self) -> list[Step]:
        sentence = f"Performance was measured by {self._by}, and compared by Cochran's test"
        if len(self.sizes) >= _FEWEST_POOLED:
            sentence += "; the groups were pooled by random effects (REML, Knapp-Hartung limits)"
        return [*super().methods(), Step(f"{sentence}.")]

    def topics(self) -> set[Topic]:
        return {Topic.PERFORMANCE_BY_GROUP}


def _forest(result: ByGroup, ax: Any, *, metric: str | None = None) -> None:
    name = result._names[0] if metric is None else metric
    one_of("metric", name, result._names)
    measure, table = result.outcome.named_metric(name), result.tidy()
    pooled = result._pooled(name) if len(result.sizes) >= _FEWEST_POOLED else None
    ideal = measure.chance if measure.ideal is None else measure.ideal
    draw_settings(
        table[table["metric"] == name].assign(group=result._labels), ax, pooled=pooled, ideal=ideal
    )
    level = 100 * result.settings["level"]
    ax.set(xlabel=f"{capitalised(measure.title)} ({level:g}% CI)", title=wrapped(result._by, 44))
