"""Curves relative to baseline, and the times at which arms differ."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyrheum.clinical.grouping import Groups
from pyrheum.clinical.trajectories.bands import BATCH
from pyrheum.clinical.trajectories.trajectory_figures import draw_grid, grid_size
from pyrheum.core.account import Answer, Step
from pyrheum.core.arguments import names_in, one_of
from pyrheum.core.errors import counted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, percent
from pyrheum.core.prose import joined, level_text, number_text, percent_text, timed
from pyrheum.core.result import Result
from pyrheum.stats.figure_labels import wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KEYS = ["group", "endpoint", "arm"]
_DROPOUT = {
    "available": "Each mean is of the patients seen then, over the baseline mean of all; if those "
    "who left differ, compare with dropout='paired' or 'carry'.",
    "paired": "Each mean is of the patients seen then, over their own baseline mean.",
}
_DENOMINATORS = {
    "available": "the baseline mean of all patients",
    "paired": "the baseline mean of the patients seen then",
    "carry": "the baseline mean, with each patient's last value carried forward",
}
_PERCENTILE = "Plain percentile bands find false differences in small classes."
_ROOM = 600  # Characters for an answer's details, on a phone's first screen.
_DIFFERENCE = {
    "estimate": "difference",
    "conf_low": "difference_low",
    "conf_high": "difference_high",
}
_HEADINGS = {
    "endpoint": Heading("Score"),
    "arm": Heading("Arm"),
    "direction": Heading("Direction"),
    "times": Heading("Times"),
    "largest_difference": Heading("Largest difference", "as a share of baseline", percent()),
    "difference": Heading(
        "Difference", "as a share of baseline, with limits adjusted for the comparisons", percent()
    ),
    "baseline_mean": Heading("Mean at baseline", written=number_text),
    "mean": Heading("Mean", written=number_text),
    "estimate": Heading("Share of baseline", written=percent()),
    "problem": Heading("Reason"),
    "n_times": Heading("Number of times"),
}


@dataclass(kw_only=True, repr=False, eq=False)
class Trajectories(Result):
    """Means relative to baseline by class and arm, and the differences between arms.

    Attributes
    ----------
    curves : DataFrame
        A row per group, arm, endpoint and time: n, mean, baseline_mean, estimate (their ratio),
        std_error, pointwise conf_low and conf_high, and the problem, if any, that allows no band.
        mean_low and mean_high are the mean's t limits, in the endpoint's own units.
    differences : DataFrame
        The same for each arm minus the reference, with adjusted limits and ``significant``.
    family_size : int
        The number of comparisons that each band is adjusted for.
    """

    curves: pd.DataFrame
    differences: pd.DataFrame
    classes: Groups
    arms: Groups
    family_size: int

    @property
    def significant(self) -> pd.DataFrame:
        """The times at which an arm's curve is lower, or higher, than the reference arm's."""
        found = self.differences[self.differences["significant"]]
        found = found.assign(direction=np.where(found["estimate"] < 0, "lower", "higher"))
        keys = [*_KEYS, "direction"]
        rows = [
            (*key, own["time"].tolist(), own["estimate"].iloc[own["estimate"].abs().argmax()])
            for key, own in found.groupby(keys, sort=False)
        ]
        return pd.DataFrame(rows, columns=[*keys, "times", "largest_difference"])

    def tidy(self) -> pd.DataFrame:
        """Return the differences between arms or, with one arm, the curves."""
        return (self.differences if self.family_size else self.curves).copy()

    def glance(self) -> pd.DataFrame:
        """Return the size of the study, of the family and of the bootstrap."""
        row = {"n": len(self.classes.codes), "n_groups": len(self.classes.labels)}
        row |= {"n_arms": len(self.arms.labels), "family_size": self.family_size}
        row |= {"replicates": self.settings["times"]}
        return pd.DataFrame([row | {"n_significant": self.differences["significant"].sum()}])

    def headline(self) -> str:
        """Say what was followed, and in whom."""
        given = {"by": self.classes, "arm": self.arms}
        by = joined(groups.variable for option, groups in given.items() if self.settings[option])
        return (
            f"Means relative to {self._timed(self.settings['baseline'])} in "
            f"{counted(len(self.classes.codes), 'patient')}{f', by {by}' if by else ''}"
        )

    def answer(self) -> Answer:
        """Say where arms differ or, with one arm, how far each score has moved by the end."""
        if not self.family_size:
            return Answer(self.headline(), details=_few(self._endings()))
        reference, found = self.arms.title(self.settings["reference"]), self._significant()
        later = self.differences[self.differences["time"] != self.settings["baseline"]]
        n_points = int((later["problem"] == "").sum())
        if not n_points:
            return Answer(f"There are too few values to compare any arm with {reference}.")
        allowing = f"allowing for {counted(self.family_size, 'comparison')}"
        if found.empty:
            what = self._scores(self.settings["endpoints"], "or")
            return Answer(f"No difference from {reference} was shown in {what}, {allowing}.")
        cautions = [_PERCENTILE] if self.settings["band"] == "percentile" else []
        if n_points > self.family_size:
            cautions.append(
                f"{n_points:,} points were compared, but each band allows for only "
                f"{self.family_size:,}, so a difference somewhere may well be chance."
            )
        lines = [
            f"{row['endpoint']}, relative to baseline, was {row['direction']} with {row['arm']}"
            f"{_within(row)} at {self._timed(row['times'])}."
            for row in found.to_dict("records")
        ]
        what = self._scores(self.significant["endpoint"].unique().tolist(), "and")
        n = f"{later['significant'].sum():,} of {counted(n_points, 'point')}"
        arms = found["arm"].unique().tolist()
        arm = joined(arms) if len(arms) < 3 else f"{len(arms)} arms"
        conclusion = f"With {arm}, the course of {what} differs from {reference} at {n}"
        return Answer(f"{conclusion}, {allowing}.", cautions, _few(lines))

    def _scores(self, names: list[Hashable], last: str) -> str:
        if len(names) > 2:
            return f"{len(names)} scores"
        return joined(map(self.codebook.variable, names), last)

    def _endings(self) -> list[str]:
        last = self.settings["at"][-1]
        final = self._worded(self.curves[self.curves["time"] == last].dropna(subset="estimate"))
        return [
            f"{row['endpoint']}{_within(row)} was {percent_text(row['estimate'])} of baseline at "
            f"{self._timed(last)} (n = {row['n']:,})."
            for row in final.to_dict("records")
        ]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return any significant times, the estimates at the last time, and what has no band."""
        tables, last = {}, self.settings["at"][-1]
        if self.family_size:
            reference = self.arms.title(self.settings["reference"])
            if len(found := self._significant()):
                tables[f"Significant differences from {reference}"] = found
            final = self.differences[self.differences["time"] == last].rename(columns=_DIFFERENCE)
            caption = f"Differences from {reference} at {self._timed(last)}"
            tables[caption] = self._worded(final[[*_KEYS, *_DIFFERENCE.values()]])
        final = self.curves[self.curves["time"] == last]
        shown = [*_KEYS, "n", "baseline_mean", "mean", "estimate", "conf_low", "conf_high"]
        tables[f"At {self._timed(last)}"] = self._worded(final[shown])
        unbanded = self.curves[self.curves["problem"] != ""]
        if len(unbanded):
            counts = unbanded.groupby([*_KEYS, "problem"], sort=False).size()
            tables["Without a band"] = self._worded(counts.reset_index(name="n_times"))
        return tables

    def headings(self) -> dict[str, Heading]:
        return _HEADINGS

    def notes(self) -> list[str]:
        """Say how the bands were adjusted, who dropped out and what could not be compared."""
        notes = super().notes()
        if self.family_size:
            notes.append(
                f"Differences have {level_text(self.settings['level'])} bands, Bonferroni-adjusted "
                f"for {counted(self.family_size, 'comparison')}, from "
                f"{self.settings['times']:,} resamples of patients."
            )
            notes += self.answer().cautions
        elif self.settings["arm"]:
            notes.append(
                f"Every patient has the same {self.arms.variable}, so nothing is compared."
            )
        seen = self.curves.groupby("time")["n"].sum()
        if self.settings["dropout"] in _DROPOUT and seen.min() < seen.iloc[0]:
            notes.append(
                f"At {self._timed(seen.idxmin())} there are "
                f"{1 - seen.min() / seen.iloc[0]:.1%} fewer values than at baseline. "
                + _DROPOUT[self.settings["dropout"]]
            )
        points = self.differences if self.family_size else self.curves
        points = points[(points["problem"] != "") & (points["time"] != self.settings["baseline"])]
        for problem, own in points.groupby("problem", sort=False):
            groups = ", ".join(map(self.classes.title, own["group"].unique().tolist()))
            where = f" in {groups}" if self.settings["by"] else ""
            notes.append(f"No band at {counted(len(own), 'point')}{where}: an arm has {problem}.")
        return notes

    def methods(self) -> list[Step]:
        settings = self.settings
        scores = joined(map(self.codebook.variable, settings["endpoints"]))
        baseline = _DENOMINATORS[settings["dropout"]]
        level, times = level_text(settings["level"]), settings["times"]
        sentences = [
            f"The mean of {scores} at each time was divided by {baseline}, taking "
            f"{self._timed(settings['baseline'])} as baseline.",
            f"Whole patients were resampled within groups (random seed {self.seed}), and each "
            f"curve's pointwise {level} band came from the percentiles of "
            f"{times if times <= BATCH + 1 else BATCH:,} resamples.",
        ]
        if self.family_size:
            guard = "; each was widened to Welch's or the pooled t band if that was wider"
            sentences.append(
                f"Differences from {self.arms.title(settings['reference'])} had {level} percentile "
                f"bands from {times:,} resamples, Bonferroni-adjusted for "
                f"{counted(self.family_size, 'comparison')}"
                f"{guard if settings['band'] == 'guarded' else ''}."
            )
        return list(map(Step, sentences))

    def plots(self) -> dict[str, Plot]:
        """Return the grids of curves and of differences: a row per class, a column per endpoint."""
        rows, columns = self.curves["group"].nunique(), self.curves["endpoint"].nunique()
        size = grid_size(rows, columns)
        level = level_text(self.settings["level"])
        curves = f"Mean relative to baseline, with pointwise {level} bootstrap bands."
        plots = {"curves": Plot(Trajectories._draw_curves, curves, size)}
        means = f"Mean in the endpoint's own units, with pointwise {level} t bands."
        plots["means"] = Plot(Trajectories._draw_means, means, size, reported=False)
        if self.family_size:
            caption = f"Difference between arms, with Bonferroni-adjusted {level} bootstrap bands. "
            caption += "Dots mark the times at which a band excludes zero."
            plots["differences"] = Plot(Trajectories._draw_differences, caption, size)
        return plots

    def plot(
        self,
        kind: str | None = None,
        ax: Axes | None = None,
        *,
        group: Hashable | list[Hashable] = None,
        endpoint: Hashable | list[Hashable] = None,
        **options: Any,
    ) -> Axes:
        """Draw "curves", "means" or "differences", for all groups and endpoints or those named."""
        curves, differences = self.curves, self.differences
        for column, option in {"group": group, "endpoint": endpoint}.items():
            if wanted := names_in(option):
                for name in wanted:
                    one_of(column, name, self.curves[column].unique().tolist())
                curves, differences = (x[x[column].isin(wanted)] for x in (curves, differences))
        shown = replace(self, curves=curves, differences=differences)
        return Result.plot(shown, kind, ax, **options)

    @property
    def _time(self) -> str:
        return self.codebook.variable(self.settings["time"])

    def _timed(self, times: object) -> str:
        return timed(str(times), self._time)

    def _significant(self) -> pd.DataFrame:
        found = self.significant
        return self._worded(found.assign(times=[", ".join(map(str, x)) for x in found["times"]]))

    def _worded(self, table: pd.DataFrame) -> pd.DataFrame:
        """Write the keys for a reader, and drop any that was not given."""
        words: dict[str, Any] = {"group": self.classes.title, "arm": self.arms.title}
        words["endpoint"] = self.codebook.variable
        table = table.assign(**{x: list(map(word, table[x].tolist())) for x, word in words.items()})
        unused = [key for key, x in {"group": "by", "arm": "arm"}.items() if not self.settings[x]]
        return table.drop(columns=unused)

    def _draw_curves(self, ax: Axes) -> None:
        self._draw(self.curves, ax, "curves")

    def _draw_means(self, ax: Axes) -> None:
        curves = self.curves
        own = {"estimate": curves["mean"], "conf_low": curves["mean_low"]}
        self._draw(curves.assign(**own, conf_high=curves["mean_high"]), ax, "means")

    def _draw_differences(self, ax: Axes) -> None:
        reference = self.arms.title(self.settings["reference"])
        self._draw(self.differences, ax, "differences", f" \N{MINUS SIGN} {reference}")

    def _draw(self, table: pd.DataFrame, ax: Axes, kind: str, suffix: str = "") -> None:
        groups, arms = dict.fromkeys(self.classes.labels, ""), dict.fromkeys(self.arms.labels, "")
        if self.settings["by"]:
            sizes = zip(groups, np.bincount(self.classes.codes), strict=True)
            groups = {
                group: f"{wrapped(self.classes.title(group), 12, 4)}\nn = {n:,}"
                for group, n in sizes
            }
        if self.settings["arm"]:
            arms = {arm: self.arms.title(arm) + suffix for arm in arms}
        titles = {name: self.codebook.variable(name) for name in self.settings["endpoints"]}
        draw_grid(table, ax, kind, groups=groups, arms=arms, titles=titles, xlabel=self._time)


def _within(row: dict[Any, Any]) -> str:
    return f" in {row['group']}" if "group" in row else ""


def _few(lines: list[str]) -> list[str]:
    n = max(1, sum(used <= _ROOM for used in accumulate(map(len, lines))))
    return lines if n >= len(lines) else [*lines[:n], f"The table has {len(lines) - n:,} more."]
