"""What the results for one kind of event and for several have in common."""

from collections.abc import Hashable
from dataclasses import dataclass
from textwrap import shorten

import numpy as np
import pandas as pd

from pyrheum.clinical.grouping import Groups
from pyrheum.clinical.survival.hazards import Hazards
from pyrheum.clinical.wording import LABELS_NOTE, row_unit, time_text
from pyrheum.core.account import Step
from pyrheum.core.arrays import Mask
from pyrheum.core.codebook import level_key
from pyrheum.core.errors import counted
from pyrheum.core.prose import BARE_STATUSES, interval_name, joined, timed
from pyrheum.core.references import COX_1972
from pyrheum.core.result import Result
from pyrheum.data.follow_up import names_censoring

_TITLE_WIDTH = 30  # Characters: a third of the figure.
# In a group with fewer patients, or fewer expected events, the log-rank and Gray's tests find up to
# three times too many differences, so a conclusion needs a p-value this many times smaller.
# benchmarks/survival_error.py measures both.
_FEWEST_PATIENTS, _FEWEST_EVENTS, _STRICTER = 20, 5, 20


@dataclass(kw_only=True, repr=False, eq=False)
class EventCurves(Result):
    """Curves by group, with Cox's models. ``adjusted_for`` has the covariates in words."""

    _brief_tables = None

    curves: pd.DataFrame
    in_cox: Mask
    data: pd.DataFrame
    grouping: Groups
    censored: list[Hashable]
    adjusted_for: list[str]

    @property
    def _compared(self) -> bool:
        return len(self.grouping.labels) > 1

    @property
    def _time(self) -> str:
        return self.codebook.variable(self.settings["time"])

    @property
    def _by(self) -> str:
        return f" by {self.grouping.variable}" if self.settings["by"] else ""

    @property
    def _size(self) -> str:
        return counted(len(self.data), row_unit(self.settings["id"], self.data.index))

    @property
    def _interval(self) -> str:
        return interval_name(self.settings["level"])

    def _timed(self, time: float) -> str:
        return timed(time_text(time), self._time)

    def _name(self, event: Hashable) -> str:
        """Name a kind of event, to whose bare code a reader could give no meaning."""
        status = self.settings["status"]
        words, variable = self.codebook.level(status, event), self.codebook.variable(status)
        is_code = words == level_key(event) and not isinstance(event, str)
        if not is_code and words.casefold() not in ("yes", "no"):
            return words
        if event == self.settings["event"]:  # There is only this kind.
            if variable.casefold() in BARE_STATUSES or names_censoring(status):
                return "the event"
            if words.casefold() == "yes" or (event == 1 and self.censored == [0]):
                return variable
        return f"{variable} {words}" if is_code else f"{variable}: {words}"

    def _smallest_group(self, n_events: int) -> str:
        """Name the smallest group, if it is too small for the test of so many events."""
        sizes = np.bincount(self.grouping.codes)
        if sizes.min() >= max(_FEWEST_PATIENTS, _FEWEST_EVENTS * sizes.sum() / max(n_events, 1)):
            return ""
        return f"{self.grouping.title(self.grouping.labels[sizes.argmin()])} (n = {sizes.min():,})"

    def _significant(self, p_value: float) -> bool:
        return p_value < 1 - self.settings["level"]

    def _convincing(self, p_value: float, n_events: int) -> bool:
        return self._significant(p_value * (_STRICTER if self._smallest_group(n_events) else 1))

    def _size_cautions(self, p_value: float, n_events: int) -> list[str]:
        smallest = self._smallest_group(n_events)
        if not (smallest and self._significant(p_value)):
            return []
        return [f"With so few patients or events in {smallest}, the p-value may well be too small."]

    def _titled(self, curves: pd.DataFrame) -> pd.DataFrame:
        """Name the groups for a figure, each short enough for its row of numbers at risk."""
        titles = {label: self.grouping.title(label) for label in self.grouping.labels}
        short = {label: shorten(x, _TITLE_WIDTH, placeholder="...") for label, x in titles.items()}
        distinct = len(set(short.values()) - {"..."}) == len(short)
        return curves.assign(group=curves["group"].map(short if distinct else titles))

    def _label_cautions(self) -> list[str]:
        return [LABELS_NOTE] if self.settings["assigned_labels"] else []

    def _ratios_caption(self, kind: str) -> str:
        caption = kind
        if self.settings["assigned_labels"]:
            caption += " between assigned labels"
        if self._compared:
            caption += f", against {self.grouping.title(self.settings['reference'])}"
        return f"{caption}, each adjusted for the others" if self.adjusted_for else caption

    def _cox_steps(self, models: str, fitted: list[Hazards]) -> list[Step]:
        if not any(len(each.table) for each in fitted):
            return []
        terms = [self.grouping.variable] if self._compared else []
        sentence = f"{models} on {joined([*terms, *self.adjusted_for])}, with Efron's handling of "
        sentence += "ties and Wald intervals"
        if lacking := (~self.in_cox).sum():
            sentence += f", leaving out {lacking:,} who lacked a covariate"
        return [Step(f"{sentence}.", [COX_1972])]
