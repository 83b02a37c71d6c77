"""The patients of a fit, joined to their other variables for comparisons between classes."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.arguments import one_of
from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, FitError, quoted
from pyrheum.core.result import left_out
from pyrheum.data.tables import as_frame, indexed_by
from pyrheum.mixture.inference.class_odds import ClassOdds, evidence_in
from pyrheum.mixture.inference.misclassification import Correction, correction
from pyrheum.mixture.interface import Mixture, Parameters

METHODS = ["three_step", "one_step"]
_MOST_CELLS = 1_000_000_000


@dataclass(frozen=True, eq=False)
class Membership:
    """Tables and arrays here have a row for each patient, so a weighted row is repeated."""

    mixture: Mixture
    parameters: Parameters
    classes: pd.Index  # Their names.
    seed: int
    codebook: Codebook
    elsewhere: bool = False  # Whether the parameters were fitted to other patients,
    source: Mixture | None = None  # and those, unless the model came from a file.

    @property
    def formed_by(self) -> list[Hashable]:
        return self.parameters.columns

    @property
    def remarks(self) -> list[str]:
        if self.elsewhere and self.source is None:
            return ["A saved model has no patients to refit, so its classes are taken as exact."]
        return []

    def position(self, reference: Hashable | None) -> int:
        """Return the place of the reference class, by default the first."""
        names = self.classes.tolist()
        if reference is not None:
            one_of("reference", reference, names)
        return 0 if reference is None else names.index(reference)

    def join(self, data: Any) -> pd.DataFrame:
        """Return the patients' rows of ``data``, if their classes can be compared."""
        roster, k = self.mixture.roster, self.parameters.k
        if k < 2:
            raise DataError("There is only one class, so there is nothing to compare.")
        if roster.n * (len(self.parameters.columns) + k**2) > _MOST_CELLS:
            raise DataError(
                f"{roster.n:,.0f} patients are too many for this analysis. Fit a sample."
            )
        if not (labelled := np.bincount(self.labels, minlength=k)).all():
            raise FitError(
                f"Class {self.classes[labelled.argmin()]} is nobody's likeliest class, so nothing "
                "can be said about it. Try fewer classes."
            )
        return roster.rows_of(_with_absent(data, roster.index)).take(self.rows)

    def refuse_items(self, columns: Iterable[Hashable]) -> None:
        if items := [column for column in columns if column in self.formed_by]:
            raise DataError(
                f"{quoted(items)} formed the classes, so cannot also be tested on them."
            )

    @cached_property
    def rows(self) -> Integers:
        """Each patient's row in the mixture."""
        return np.repeat(np.arange(len(self.mixture.weights)), self.mixture.weights.astype(int))

    @cached_property
    def fitted(self) -> Floats:
        """The posteriors as the fit gave them."""
        return self.mixture.posteriors(self.parameters)[self.rows]

    @cached_property
    def labels(self) -> Integers:
        return self.fitted.argmax(axis=1)

    @cached_property
    def corrected(self) -> Correction:
        if self.elsewhere and self.source is None:
            by_row = Correction(self.fitted, np.zeros((1, self.parameters.k, self.parameters.k)))
        else:
            # In one order of the classes, so that naming them changes no random draw.
            order = np.argsort(-self.parameters.shares, kind="stable")
            new = self.fitted[:, order] if self.elsewhere else None
            parameters, back = self.parameters.reordered(order), np.argsort(order)
            found = correction(self.source or self.mixture, parameters, self.seed, new)
            posteriors = found.posteriors if self.elsewhere else found.posteriors[self.rows]
            by_row = Correction(posteriors[:, back], found.distortions[:, back][:, :, back])
        if not self.elsewhere:
            return by_row
        # The classes have other shares in another cohort.
        evidence = by_row.posteriors / self.parameters.shares
        posteriors = ClassOdds.fit(np.ones((len(evidence), 1)), evidence).posteriors
        return Correction(posteriors, by_row.distortions)

    def among(self, kept: Mask, design: Floats | None = None) -> Floats:
        """Return some patients' corrected posteriors, given their rows of a design too.

        Some classes may lose more patients than others, or go with a covariate.
        """
        design = np.ones((kept.sum(), 1)) if design is None else design
        if kept.all() and design.shape[1] == 1:
            return self.corrected.posteriors
        return ClassOdds.fit(design, evidence_in(self.corrected.posteriors)[kept]).posteriors

    def require_each_class(self, kept: Mask, variables: Iterable[Hashable]) -> None:
        """Refuse a class in which one patient's value would pass for a mean with no error."""
        counts = np.bincount(self.labels[kept], minlength=self.parameters.k)
        if counts.min() < 2:
            raise FitError(
                f"Class {self.classes[counts.argmin()]} has fewer than two patients with a value "
                f"of {quoted(list(variables))}. Leave that out, or try fewer classes."
            )

    def left_out(self, kept: Mask, reason: str) -> pd.Series:
        roster = self.mixture.roster
        lacking = left_out(roster.patients[np.unique(self.rows[~kept])], reason)
        parts = [part for part in (roster.left_out(), lacking) if len(part)]
        return pd.concat(parts) if parts else lacking


def _with_absent(data: Any, patients: pd.Index) -> pd.DataFrame:
    """Give an empty row to patients who have none, such as those who missed a visit.

    A table that lacks most of them is more likely the wrong one, and is left to be refused.
    """
    table, id = as_frame(data), patients.name
    if id is None or id not in [*table.columns, table.index.name]:
        return table
    table = indexed_by(table, id)
    if not table.index.is_unique or not 0.5 <= patients.isin(table.index).mean() < 1:
        return table
    nullable = {"i": "Int64", "b": "boolean"}
    kinds = {x: nullable[dtype.kind] for x, dtype in table.dtypes.items() if dtype.kind in nullable}
    return table.astype(kinds).reindex(patients)
