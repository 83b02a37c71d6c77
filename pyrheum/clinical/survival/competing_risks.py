"""Several kinds of event by group: cumulative incidence, Gray's test and cause-specific ratios."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from pyrheum.clinical.grouping import Groups
from pyrheum.clinical.survival.curve_tables import by_event, values_at
from pyrheum.clinical.survival.hazards import Hazards
from pyrheum.clinical.wording import LABELS_NOTE, row_unit
from pyrheum.core.arguments import one_of
from pyrheum.core.arrays import Mask
from pyrheum.core.errors import counted, quoted
from pyrheum.core.figures import Plot
from pyrheum.core.prose import p_text
from pyrheum.core.result import Result
from pyrheum.stats.survival_figures import draw_curves, draw_ratios

_FOLLOWED = 0.1  # A curve is unsteady once under this share of its patients is at risk.


@dataclass(kw_only=True, repr=False, eq=False)
class CompetingRisks(Result):
    """Time to the first of several kinds of event, by group.

    Attributes
    ----------
    curves : DataFrame
        A row per event, group and time: n_risk, n_event, n_censor, estimate (the cumulative
        incidence), std_error, conf_low, conf_high.
    gray : DataFrame
        A row per event: statistic, df and p_value of Gray's test.
    data : DataFrame
        The time, cause (0 if censored, then 1 for the first event) and group of each patient used.
    cox, in_cox : dict, array
        Each event's Cox model, and the patients in them.
    """

    _brief_tables = None

    curves: pd.DataFrame
    gray: pd.DataFrame
    cox: dict[Hashable, Hazards]
    in_cox: Mask
    data: pd.DataFrame
    grouping: Groups
    censored: list[Hashable]

    @property
    def hazard_ratios(self) -> pd.DataFrame:
        """A row per event and term: the cause-specific ratio, its limits and its Wald test."""
        return by_event({event: cox.table for event, cox in self.cox.items()})

    @property
    def counts(self) -> pd.DataFrame:
        """A row per event and group: the numbers of patients and of events."""
        curves = self.curves.groupby(["event", "group"], sort=False)
        return curves.agg(n=("n_risk", "first"), events=("n_event", "sum")).reset_index()

    def at(self, times: float | Iterable[float]) -> pd.DataFrame:
        """Return each event's and group's number at risk and cumulative incidence at some times.

        Past a group's last patient it is missing, unless that patient had an event.
        """
        return by_event({x: values_at(self._curves_of(x), times, start=0) for x in self.cox})

    def tidy(self) -> pd.DataFrame:
        """Return the hazard ratios or, with no groups or covariates, the curves."""
        modelled = any(cox.design.shape[1] for cox in self.cox.values())
        return self.hazard_ratios if modelled else self.curves.copy()

    def glance(self) -> pd.DataFrame:
        """Return the numbers of patients, of events of any kind, and of kinds."""
        row = {"n": len(self.data), "events": (self.data["cause"] > 0).sum()}
        return pd.DataFrame([row | {"kinds": len(self.cox), "n_cox": self.in_cox.sum()}])

    def headline(self) -> str:
        """Give each event's count and test."""
        by = f" by {self.settings['by']}" if self.settings["by"] else ""
        parts = [
            f"{(self.data['cause'] == kind).sum():,} had {self._name(test.event)}"
            + (f" (Gray's {p_text(test.p_value)})" if test.df else "")
            for kind, test in enumerate(self.gray.itertuples(), 1)
        ]
        size = counted(len(self.data), row_unit(self.settings["id"]))
        return f"Competing events{by}: of {size}, {', '.join(parts)}"

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the incidence late in follow-up, the hazard ratios and Gray's tests."""
        late = self.data.groupby("group", observed=True)["time"].quantile(
            1 - _FOLLOWED, interpolation="lower"
        )
        incidence = self.at(late.min())[["estimate", "conf_low", "conf_high"]]
        caption = f"Cumulative incidence at {self.settings['time']} = {late.min():g}"
        tables = {f"{caption}; at() gives any time": self.counts.join(incidence)}
        if len(ratios := self.hazard_ratios):
            caption = "Cause-specific hazard ratios" + (
                ", adjusted" if self.settings["adjust"] else ""
            )
            if len(self.grouping.labels) > 1:
                caption += f", against {self.grouping.title(self.settings['reference'])}"
            tables[caption] = ratios
        if self.gray["df"].any():
            tables["Gray's tests"] = self.gray
        return tables

    def notes(self) -> list[str]:
        """Say who was left out, what was censored, and what the Cox models could not do."""
        notes = super().notes()
        if self.settings["assigned_labels"]:
            notes.append(LABELS_NOTE)
        if self.censored:
            notes.append(f"Censored: {self.settings['status']} {quoted(self.censored)}.")
        notes += [
            f"For {self._name(x)}: {note}" for x, cox in self.cox.items() for note in cox.notes
        ]
        if len(self.hazard_ratios):
            notes.append(
                "A cause-specific ratio compares rates among those still free of every event. A "
                "group's incidence also depends on its other events, so the two can disagree."
            )
        return notes

    def plots(self) -> dict[str, Plot]:
        """Return each event's curves and, if there are any, the hazard ratios."""
        level, plots = f"{100 * self.settings['level']:g}%", {}
        size = (6.4, 4.2 + 0.18 * len(self.grouping.labels))
        for kind, event in enumerate(self.cox, 1):
            caption = f"Cumulative incidence of {self._name(event)}, with {level} limits."
            draw = partial(CompetingRisks._draw_curves, event=event)
            plots["curves" if kind == 1 else f"curves_{kind}"] = Plot(draw, caption, size)
        if terms := self.hazard_ratios["estimate"].count():
            caption = f"Cause-specific hazard ratios with {level} limits."
            size = (7.2, 1.2 + 0.28 * terms)
            plots["hazard_ratios"] = Plot(CompetingRisks._draw_ratios, caption, size)
        return plots

    def _name(self, event: Hashable) -> str:
        return event if isinstance(event, str) else f"{self.settings['status']} {event}"

    def _curves_of(self, event: Hashable) -> pd.DataFrame:
        return self.curves[self.curves["event"] == event]

    def _draw_curves(self, ax: Any, *, event: Hashable, **options: Any) -> None:
        one_of("event", event, self.cox)
        curves = self._curves_of(event)
        titled = curves.assign(group=curves["group"].map(self.grouping.title))
        draw_curves(titled, ax, rising=True, **options)
        ylabel = f"Cumulative incidence of {self._name(event)}"
        ax.set(xlabel=str(self.settings["time"]), ylabel=ylabel)
        test = self.gray.iloc[list(self.cox).index(event)]
        if test["df"]:
            ax.set_title(f"Gray's {p_text(test['p_value'])}", loc="right")

    def _draw_ratios(self, ax: Any) -> None:
        table = self.hazard_ratios
        draw_ratios(table.assign(term=table["event"].map(self._name) + ": " + table["term"]), ax)
        ax.set_xlabel(f"Cause-specific hazard ratio ({100 * self.settings['level']:g}% CI)")
