"""Kaplan-Meier curves by group, their log-rank test and Cox's hazard ratios."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pyrheum.clinical.grouping import Groups
from pyrheum.clinical.survival.curve_tables import values_at
from pyrheum.clinical.survival.hazards import Hazards
from pyrheum.clinical.wording import LABELS_NOTE, row_unit
from pyrheum.core.arrays import Mask
from pyrheum.core.errors import counted, quoted
from pyrheum.core.figures import Plot
from pyrheum.core.prose import p_text
from pyrheum.core.result import Result
from pyrheum.stats.kaplan_meier import LogRank, median
from pyrheum.stats.survival_figures import draw_curves, draw_ratios


@dataclass(kw_only=True, repr=False, eq=False)
class Survival(Result):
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

    _brief_tables = None

    curves: pd.DataFrame
    log_rank: LogRank
    cox: Hazards
    in_cox: Mask
    data: pd.DataFrame
    grouping: Groups
    censored: list[Hashable]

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
        """Give the counts and the log-rank test."""
        by = f" by {self.settings['by']}" if self.settings["by"] else ""
        test = f"; log-rank {p_text(self.log_rank.p_value)}" if self.log_rank.df else ""
        size = counted(len(self.data), row_unit(self.settings["id"]))
        counts = f"{self.data['event'].sum():,} of {size} had the event"
        return f"Time to {self.event_name}{by}: {counts}{test}"

    @property
    def event_name(self) -> str:
        """The event, for a reader."""
        status, event = self.settings["status"], self.settings["event"]
        return str(status) if event == 1 and len(self.censored) < 2 else f"{status} = {event}"

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the medians, the hazard ratios and the log-rank test."""
        tables = {f"Median {self.settings['time']}": self.medians}
        if len(self.hazard_ratios):
            caption = "Adjusted hazard ratios" if self.settings["adjust"] else "Hazard ratios"
            if self.settings["assigned_labels"]:
                caption += " between assigned labels"
            if len(self.grouping.labels) > 1:
                caption += f", against {self.grouping.title(self.settings['reference'])}"
            tables[caption] = self.hazard_ratios
        if self.log_rank.df:
            tables["Log-rank test"] = pd.DataFrame([self.log_rank])
        return tables

    def notes(self) -> list[str]:
        """Say who was left out, what was censored, and what the Cox model could not do."""
        notes = [*super().notes(), *self.cox.notes]
        if self.settings["assigned_labels"]:
            notes.append(LABELS_NOTE)
        if self.medians["median"].isna().any():
            notes.append("A median is blank where the curve never falls to one half.")
        if len(self.censored) > 1:
            notes.append(
                f"{self.settings['status']} {quoted(self.censored)} all count as censored. If one "
                "is a competing event, one minus the curve overstates the risk: list every kind "
                "of event, as in event=[..., ...]."
            )
        return notes

    def plots(self) -> dict[str, Plot]:
        """Return the curves and, if there are any, the hazard ratios."""
        level = f"{100 * self.settings['level']:g}%"
        caption = f"Kaplan-Meier curves with {level} limits; ticks mark censored patients."
        size = (6.4, 4.2 + 0.18 * len(self.grouping.labels))
        plots = {"curves": Plot(Survival._draw_curves, caption, size)}
        if terms := self.hazard_ratios["estimate"].count():
            caption = f"Hazard ratios with {level} limits."
            plots["hazard_ratios"] = Plot(Survival._draw_ratios, caption, (6.4, 1.2 + 0.28 * terms))
        return plots

    def _draw_curves(self, ax: Any, **options: Any) -> None:
        titles = self.curves["group"].map(self.grouping.title)
        draw_curves(self.curves.assign(group=titles), ax, **options)
        ax.set(xlabel=str(self.settings["time"]), ylabel=f"Share event-free ({self.event_name})")
        if self.log_rank.df:
            ax.set_title(f"Log-rank {p_text(self.log_rank.p_value)}", loc="right")

    def _draw_ratios(self, ax: Any) -> None:
        draw_ratios(self.hazard_ratios, ax)
        ax.set_xlabel(f"Hazard ratio ({100 * self.settings['level']:g}% CI)")


_BAND = ["estimate", "conf_low", "conf_high"]
