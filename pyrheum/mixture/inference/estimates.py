"""The base of the results of inference on classes: a table of estimates, and a row about it."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from pyrheum.mixture.wording.side_by_side import ClassResult


@dataclass(kw_only=True, repr=False, eq=False)
class Estimates(ClassResult):
    """Estimates or tests about classes, in ``tidy()``.

    Attributes
    ----------
    tests : DataFrame
        Of outcomes and covariates: whether the classes differ.
    contrasts : DataFrame
        Of outcomes: each ``class`` minus another, ``against``; with a treatment, in its effect.
        ``p_holm`` allows for all the contrasts of an outcome.
    effects : DataFrame
        Of outcomes with a treatment: each arm minus the first, in each class.
    """

    table: pd.DataFrame
    overall: dict[str, Any]
    tests: pd.DataFrame | None = None
    contrasts: pd.DataFrame | None = None
    effects: pd.DataFrame | None = None
    remarks: list[str] = field(default_factory=list)

    def tidy(self) -> pd.DataFrame:
        return self.table.copy()

    def glance(self) -> pd.DataFrame:
        return pd.DataFrame([self.overall])

    def notes(self) -> list[str]:
        return [*super().notes(), *self.remarks]
