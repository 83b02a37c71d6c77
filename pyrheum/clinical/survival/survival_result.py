"""Kaplan-Meier curves by group, their log-rank test and Cox's hazard ratios."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pyrheum.clinical.survival.curve_tables import values_at
from pyrheum.clinical.survival.event_curves import EventCurves
from pyrheum.clinical.survival.hazards import Hazards
from pyrheum.clinical.wording import time_text
from pyrheum.core.account import Answer, Step
from pyrheum.core.errors import quoted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, ratio_text
from pyrheum.core.prose import joined, level_text, p_text
from pyrheum.core.references import KAPLAN_1958
from pyrheum.stats.figure_labels import rows_height, wrapped
from pyrheum.stats.kaplan_meier import LogRank, median
from pyrheum.stats.survival_figures import draw_curves, draw_ratios

_BAND = ["estimate", "conf_low", "conf_high"]
_MOST_LINES = 8  # More groups than this are left to the table.
_MOST_NAMED = 4  # Of the covariates, which the table lists too.


@dataclass(kw_only=True, repr=False, eq=False)
class Survival(EventCurves):
    """Time to an event, by group.

    Attributes
    ----------
    curves : DataFrame
        A row per group and time: n_risk, n_event, n_censor, estimate (the share free of the
        event), std_error, conf_low, conf_high.
    log_rank : LogRank
        statistic, df and p_value.
    data : DataFrame
        The time, event and group of each patient used.
    cox, in_cox : Hazards, array
        The Cox model, whose ``design`` has a row for each patient marked by ``in_cox``.
    """

    log_rank: LogRank
    cox: Hazards

    @property
    def hazard_ratios(self) -> pd.DataFrame:
        """A row per term: the ratio and its limits, then the log ratio and its Wald test."""
        return self.cox.table

    @property
    def medians(self) -> pd.DataFrame:
        """A row per group: patients, events and the median time, missing if it is not reached."""
        rows = []
        for label, curve in self.each_curve():
            time = curve["time"].to_numpy()
            halves = [median(time, curve[name].to_numpy()) for name in _BAND]
            rows.append((label, curve["n_risk"].iloc[0], curve["n_event"].sum(), *halves))
        return pd.DataFrame(rows, columns=["group", "n", "events", "median", *_BAND[1:]])

    def each_curve(self) -> Iterator[tuple[Hashable, pd.DataFrame]]:
        """Yield each group's label and its rows of ``curves``."""
        for label in self.grouping.labels:
            yield label, self.curves[self.curves["group"] == label]

    def at(self, times: float | Iterable[float]) -> pd.DataFrame:
        """Return each group's number at risk and estimate at some times.

        Past a group's last patient the estimate is missing, unless the curve has reached zero.
        """
        return values_at(self.curves, times, start=1)

    def tidy(self) -> pd.DataFrame:
        """Return the hazard ratios or, with no groups or covariates, the curve."""
        return (self.hazard_ratios if self.cox.design.shape[1] else self.curves).copy()

    def glance(self) -> pd.DataFrame:
        """Return the counts, the log-rank test, and the Cox model's size and log-likelihood."""
        row = {"n": len(self.data), "events": self.data["event"].sum(), **self.log_rank._asdict()}
        return pd.DataFrame([row | {"n_cox": self.in_cox.sum(), "log_lik": self.cox.log_lik}])

    def headline(self) -> str:
        """Say what was followed, and in how many."""
        return f"Time to {self.event_name}{self._by} in {self._size}"

    @property
    def event_name(self) -> str:
        """The event, for a reader."""
        return self._name(self.settings["event"])

    def answer(self) -> Answer:
        """Say whether the groups differ, and give each one's events, median and hazard ratio."""
        cautions = [*self._label_cautions(), *self.cox.notes]
        if len(self.censored) > 1:
            cautions.append(
                f"{quoted(map(self._name, self.censored))} all count as censored. If one is a "
                "competing event, one minus the curve overstates the risk: list every kind of "
                "event, as in event=[..., ...]."
            )
        medians = self.medians.to_dict("records")
        for row, label in zip(medians, self.grouping.labels, strict=True):
            row["group"] = label  # In a column with 0.5, the group 1 would be 1.0.
        if not self._compared:
            return Answer(f"{self.headline()}: {self._course(medians[0])}.", cautions)
        lines = [f"{self.grouping.title(x['group'])}: {self._course(x)}." for x in medians]
        lines = lines if len(lines) <= _MOST_LINES else []
        what, n_events = f"time to {self.event_name}{self._by}", self.data["event"].sum()
        if not self.log_rank.df:
            return Answer(f"These data cannot compare {what}.", cautions, lines)
        p_value, test = self.log_rank.p_value, f"log-rank {p_text(self.log_rank.p_value)}"
        if self._adjusted_test:
            lines.append(f"Adjusted for {self._covariates}. Before adjustment, {test}.")
            p_value = self.cox.groups_p_value
            test = f"{p_text(p_value)}, after adjustment"
        elif self.adjusted_for:
            test += ", before adjustment"
        confounded = self.adjusted_for and not self._adjusted_test
        if self._convincing(p_value, n_events) and not confounded:
            conclusion = f"There is a difference in {what} ({test})."
        elif self._significant(p_value):
            conclusion = f"It is unclear whether there is a difference in {what} ({test})."
        else:
            conclusion = f"No difference was shown in {what} ({test})."
        return Answer(conclusion, [*cautions, *self._size_cautions(p_value, n_events)], lines)

    @property
    def _adjusted_test(self) -> bool:
        return bool(self.adjusted_for) and pd.notna(self.cox.groups_p_value)

    @property
    def _covariates(self) -> str:
        n = len(self.adjusted_for)
        return joined(self.adjusted_for) if n <= _MOST_NAMED else f"{n} covariates"

    def _course(self, group: dict[Any, Any]) -> str:
        half = "not reached" if pd.isna(group["median"]) else self._timed(group["median"])
        words = f"{group['events']:,} of {group['n']:,} had the event; median {half}"
        if self._compared and len(self.hazard_ratios):
            if group["group"] == self.settings["reference"]:
                return f"{words}; the reference"
            ratios = self.hazard_ratios.dropna()
            for ratio in ratios[ratios["term"] == self.grouping.term(group["group"])].itertuples():
                low, high = ratio_text(ratio.conf_low), ratio_text(ratio.conf_high)
                words += f"; {'adjusted ' if self.adjusted_for else ''}hazard ratio "
                words += f"{ratio_text(ratio.estimate)} ({self._interval} {low} to {high})"
        return words

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the medians, the hazard ratios and the log-rank test."""
        names = {"events": "n_events", "conf_low": "median_low", "conf_high": "median_high"}
        medians = self.medians.rename(columns=names)
        medians["group"] = [self.grouping.title(label) for label in self.grouping.labels]
        tables = {f"Events, and the median time ({self._time})": medians}
        if len(self.hazard_ratios):
            tables[self._ratios_caption("Hazard ratios")] = self.cox.shown()
        if self.log_rank.df:
            tables["Log-rank test"] = pd.DataFrame([self.log_rank])
        return tables

    def headings(self) -> dict[str, Heading]:
        meaning = "the time by which half had the event; NR, not reached"
        return {"median": Heading("Median", meaning, time_text, absent="NR")}

    def notes(self) -> list[str]:
        """Say who was left out, what was censored, and what the Cox model could not do."""
        return [*super().notes(), *self.answer().cautions]

    def methods(self) -> list[Step]:
        sentence = f"Time to {self.event_name} was described by Kaplan-Meier curves{self._by}, "
        sentence += f"with intervals on the {self.settings['limits']} scale"
        sentence += ", and compared by the log-rank test." if self.log_rank.df else "."
        models = "Hazard ratios came from Cox's regression"
        steps = [Step(sentence, [KAPLAN_1958]), *self._cox_steps(models, [self.cox])]
        if self._adjusted_test:
            steps.append(Step("The adjusted comparison of the groups was by Wald's joint test."))
        return steps

    def plots(self) -> dict[str, Plot]:
        """Return the curves and, if there are any, the hazard ratios."""
        level = level_text(self.settings["level"])
        caption = f"Kaplan-Meier curves with {level} limits; ticks mark censored patients."
        size = (6.4, 4.2 + 0.18 * len(self.grouping.labels))
        plots = {"curves": Plot(Survival._draw_curves, caption, size)}
        if self.hazard_ratios["estimate"].count():
            caption = f"Hazard ratios with {level} limits."
            size = (6.4, 1.2 + rows_height(self.cox.words))
            plots["hazard_ratios"] = Plot(Survival._draw_ratios, caption, size)
        return plots

    def _draw_curves(self, ax: Any, **options: Any) -> None:
        draw_curves(self._titled(self.curves), ax, **options)
        ax.set(
            xlabel=wrapped(self._time, 60),
            ylabel=wrapped(f"Share event-free ({self.event_name})", 40),
        )
        if self.log_rank.df:
            ax.set_title(f"Log-rank {p_text(self.log_rank.p_value)}", loc="right")

    def _draw_ratios(self, ax: Any) -> None:
        draw_ratios(self.hazard_ratios.assign(term=list(map(wrapped, self.cox.words))), ax)
        ax.set_xlabel(f"Hazard ratio ({self._interval})")
