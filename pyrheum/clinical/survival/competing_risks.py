"""Several kinds of event by group: cumulative incidence, Gray's test and cause-specific ratios."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.clinical.survival.curve_tables import by_event, values_at
from pyrheum.clinical.survival.event_curves import EventCurves
from pyrheum.clinical.survival.hazards import Hazards
from pyrheum.core.account import Answer, Step
from pyrheum.core.arguments import one_of
from pyrheum.core.errors import counted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, percent
from pyrheum.core.prose import joined, level_text, p_text, percent_text
from pyrheum.core.references import AALEN_1978, GRAY_1988
from pyrheum.stats.figure_labels import rows_height, wrapped
from pyrheum.stats.survival_figures import draw_curves, draw_ratios

_FOLLOWED = 0.1  # A curve is unsteady once under this share of its patients is at risk.


@dataclass(kw_only=True, repr=False, eq=False)
class CompetingRisks(EventCurves):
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

    gray: pd.DataFrame
    cox: dict[Hashable, Hazards]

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
        """Say what was followed, and in how many."""
        return f"Competing events{self._by} in {self._size}"

    def answer(self) -> Answer:
        """Say which kinds of event differ between groups, and give each one's count and test."""
        cautions = self._label_cautions()
        cautions += [f"For {self._name(x)}: {y}" for x, cox in self.cox.items() for y in cox.notes]
        counts = np.bincount(self.data["cause"], minlength=len(self.cox) + 1)[1:].tolist()
        tests, late = list(zip(self.gray.itertuples(), counts, strict=True)), self._late()
        lines = [
            f"{n:,} had {self._name(test.event)}: {self._incidence(test.event, late)}"
            + (f"; Gray's {p_text(test.p_value)}." if test.df else ".")
            for test, n in tests
        ]
        n_tests = sum(bool(test.df) for test, _ in tests)
        if not n_tests:
            conclusion = (
                f"{sum(counts):,} of {self._size} had one of {len(tests)} competing events."
            )
            return Answer(conclusion, cautions, lines)
        adjusted = [(self._name(x.event), x.p_value * n_tests, n) for x, n in tests if x.df]
        if found := [name for name, p_value, n in adjusted if self._convincing(p_value, n)]:
            conclusion = f"The incidence of {joined(found)} differs"
        elif found := [name for name, p_value, _ in adjusted if self._significant(p_value)]:
            conclusion = f"It is unclear whether the incidence of {joined(found, 'or')} differs"
        else:
            conclusion = "No event's incidence was shown to differ"
        allowing = f"allowing for {counted(n_tests, 'test')}"
        allowing += ", before adjustment" if self.adjusted_for else ""
        small = {each for _, p_value, n in adjusted for each in self._size_cautions(p_value, n)}
        return Answer(f"{conclusion}{self._by} ({allowing}).", [*cautions, *small], lines)

    def _late(self) -> float:
        """Find the last time at which every group's curve is steady."""
        times = self.data.groupby("group", observed=True)["time"]
        return times.quantile(1 - _FOLLOWED, interpolation="lower").min()

    def _incidence(self, event: Hashable, time: float) -> str:
        shares = values_at(self._curves_of(event), time, start=0)["estimate"].to_numpy()
        ends = [percent_text(shares.min())]
        if shares.min() < shares.max():
            titles = list(map(self.grouping.title, self.grouping.labels))
            places = shares.argmin(), shares.argmax()
            ends = [f"{percent_text(shares[at])} ({titles[at]})" for at in places]
        return f"{' to '.join(ends)} by {self._timed(time)}"

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the incidence late in follow-up, the hazard ratios and Gray's tests."""
        late = self._late()
        incidence = self.at(late)[["estimate", "conf_low", "conf_high"]]
        counts = self.counts.rename(columns={"events": "n_events"}).join(incidence)
        counts["group"] = [self.grouping.title(label) for label in counts["group"].tolist()]
        tables = {f"Events in all, and their incidence by {self._timed(late)}": counts}
        if len(self.hazard_ratios):
            ratios = by_event({event: cox.shown() for event, cox in self.cox.items()})
            tables[self._ratios_caption("Cause-specific hazard ratios")] = ratios
        if self.gray["df"].any():
            tables["Gray's tests"] = self.gray
        return {
            caption: table.assign(event=[self._name(x) for x in table["event"].tolist()])
            for caption, table in tables.items()
        }

    def headings(self) -> dict[str, Heading]:
        incidence = Heading("Cumulative incidence", written=percent(1))
        return {"event": Heading("Event"), "estimate": incidence}

    def notes(self) -> list[str]:
        """Say who was left out, what was censored, and what the Cox models could not do."""
        notes = [*super().notes(), *self.answer().cautions]
        if (censored := joined(map(self._name, self.censored))).lower() not in ("", "censored"):
            notes.append(f"Censored: {censored}.")
        if len(self.hazard_ratios):
            notes.append(
                "A cause-specific ratio compares rates among those still free of every event. A "
                "group's incidence also depends on its other events, so the two can disagree."
            )
        return notes

    def methods(self) -> list[Step]:
        sentence = f"The cumulative incidence of {joined(map(self._name, self.cox))}, as competing "
        sentence += f"events, was estimated{self._by} by the Aalen-Johansen method, with intervals "
        steps = [Step(f"{sentence}on the {self.settings['limits']} scale.", [AALEN_1978])]
        if self.gray["df"].any():
            sentence = "Groups were compared by Gray's test of each event, and the conclusion was "
            steps.append(Step(f"{sentence}drawn with Bonferroni's adjustment.", [GRAY_1988]))
        models = "Cause-specific hazard ratios came from a Cox regression of each event"
        return [*steps, *self._cox_steps(models, list(self.cox.values()))]

    def plots(self) -> dict[str, Plot]:
        """Return each event's curves and, if there are any, the hazard ratios."""
        level, plots = level_text(self.settings["level"]), {}
        size = (6.4, 4.2 + 0.18 * len(self.grouping.labels))
        for kind, event in enumerate(self.cox, 1):
            caption = f"Cumulative incidence of {self._name(event)}, with {level} limits."
            draw = partial(CompetingRisks._draw_curves, event=event)
            plots["curves" if kind == 1 else f"curves_{kind}"] = Plot(draw, caption, size)
        if self.hazard_ratios["estimate"].count():
            caption = f"Cause-specific hazard ratios with {level} limits."
            size = (6.4, 1.2 + rows_height(self._terms()))
            plots["hazard_ratios"] = Plot(CompetingRisks._draw_ratios, caption, size)
        return plots

    def _curves_of(self, event: Hashable) -> pd.DataFrame:
        return self.curves[self.curves["event"] == event]

    def _draw_curves(self, ax: Any, *, event: Hashable, **options: Any) -> None:
        one_of("event", event, self.cox)
        draw_curves(self._titled(self._curves_of(event)), ax, rising=True, **options)
        ylabel = f"Cumulative incidence of {self._name(event)}"
        ax.set(xlabel=wrapped(self._time, 60), ylabel=wrapped(ylabel, 40))
        test = self.gray.iloc[list(self.cox).index(event)]
        if test["df"]:
            ax.set_title(f"Gray's {p_text(test['p_value'])}", loc="right")

    def _terms(self) -> list[str]:
        return [f"{y}, for {self._name(x)}" for x, cox in self.cox.items() for y in cox.words]

    def _draw_ratios(self, ax: Any) -> None:
        draw_ratios(self.hazard_ratios.assign(term=list(map(wrapped, self._terms()))), ax)
        ax.set_xlabel(f"Cause-specific hazard ratio ({self._interval})")
