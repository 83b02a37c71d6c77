"""What the results for one kind of event and for several have in common."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd

from pyrheum.clinical.grouping import Groups
from pyrheum.clinical.survival.hazards import Hazards
from pyrheum.clinical.wording import LABELS_NOTE, row_unit
from pyrheum.core.account import Step
from pyrheum.core.arrays import Mask
from pyrheum.core.codebook import level_key
from pyrheum.core.errors import counted
from pyrheum.core.prose import interval_name, joined
from pyrheum.core.references import COX_1972
from pyrheum.core.result import Result


@dataclass(kw_only=True, repr=False, eq=False)
class EventCurves(Result):
    """Curves by group, with Cox's models. ``adjusted_for`` has the covariates' labels."""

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
        return counted(len(self.data), row_unit(self.settings["id"]))

    @property
    def _interval(self) -> str:
        return interval_name(self.settings["level"])

    def _name(self, event: Hashable) -> str:
        """Name a kind of event, to whose bare code a reader could give no meaning."""
        status = self.settings["status"]
        words, variable = self.codebook.level(status, event), self.codebook.variable(status)
        if words.casefold() in ("1", "yes") and len(self.censored) < 2 and self._one_kind:
            return variable
        named = isinstance(event, str) or words != level_key(event)
        return words if named and words.casefold() not in ("yes", "no") else f"{variable} {words}"

    @property
    def _one_kind(self) -> bool:
        return not isinstance(self.settings["event"], list)

    def _differs(self, p_value: float, n_tests: int = 1) -> bool:
        return p_value * n_tests < 1 - self.settings["level"]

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
