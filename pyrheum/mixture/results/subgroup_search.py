"""The answer to "are there subgroups?", with the rival fits behind it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from pyrheum.core.account import Answer, Step, Topic
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.core.result import Result
from pyrheum.mixture.interface import Evidence
from pyrheum.mixture.results.class_names import Names
from pyrheum.mixture.results.latent_classes import LatentClasses
from pyrheum.mixture.results.stability import Consensus, stability_of
from pyrheum.mixture.wording.side_by_side import ClassResult


@dataclass(kw_only=True, repr=False, eq=False)
class Subgroups(ClassResult):
    """What ``subgroups`` returns.

    Attributes
    ----------
    verdict : {"none", "continuum", "subgroups"}
    selection : DataFrame
        A row for each model and k. ``separation`` is the distance, in SDs, between the two closest
        classes; they count only from 2. ``no_gap`` is the share of patients whose class runs into
        another that differs only in how much; it is missing for fits that lose anyway.
    classes : LatentClasses
        The best fit. It has one class unless there are subgroups.
    """

    selection: pd.DataFrame
    classes: LatentClasses
    evidence: Evidence

    @property
    def verdict(self) -> str:
        return self.evidence.verdict

    def named(self, names: Names) -> Self:
        """Return a copy whose ``classes`` are named, as by their own ``named``."""
        return replace(self, classes=self.classes.named(names))

    def consensus(
        self, *, times: int = 20, fraction: float = 0.8, n_jobs: int | None = None
    ) -> Consensus:
        """Refit the best model and k to subsamples, from fresh starts, as ``rh.consensus`` does."""
        return stability_of(self.classes, times, fraction, n_jobs)

    def tidy(self) -> pd.DataFrame:
        """Return the selection table."""
        return self.selection.copy()

    def glance(self) -> pd.DataFrame:
        row = self.selection[self.selection["chosen"]].drop(
            columns=["chosen", "identified", "no_gap"]
        )
        return row.reset_index(drop=True).assign(n=self.classes.n, verdict=self.verdict)

    def headline(self) -> str:
        return self.classes.headline()

    def answer(self) -> Answer:
        return self.classes.answer()

    def tables(self) -> dict[str, pd.DataFrame]:
        return self.classes.tables()

    def headings(self) -> Mapping[str, Heading]:
        return self.classes.headings()

    def notes(self) -> list[str]:
        return self.classes.notes()

    def parts(self) -> list[Result]:
        return [self.classes]

    def plots(self) -> dict[str, Plot]:
        plots = self.classes.plots()
        return {"bic": plots["bic"]} | plots

    def methods(self) -> list[Step]:
        return self.classes.methods()

    def topics(self) -> set[Topic]:
        return self.classes.topics()
