"""Whether classes are found again: in a second cohort, or in disjoint halves of the first."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import quoted
from pyrheum.core.figures import Plot
from pyrheum.core.result import Result
from pyrheum.mixture.figures.class_axes import class_heading
from pyrheum.mixture.figures.replication_figures import draw_agreement, draw_two_profiles, size_of
from pyrheum.mixture.inference.matched_fits import MatchedFits
from pyrheum.mixture.inference.membership import Membership
from pyrheum.mixture.results.classified import Classified

FOUND_AGAIN = 0.7  # A kappa. Two equal classes then trade no more than 15% of their patients.


@dataclass(kw_only=True, repr=False, eq=False)
class Replication(Result):
    """Two fits that shared no patients. ``tidy()`` has each class's shares and agreement.

    Attributes
    ----------
    adjusted_rand : float
        The agreement of the two fits' labels for the second one's patients; 0 is chance.
    profiles : DataFrame
        Each class's means in the ``first`` fit and in the ``second``.
    crossed : DataFrame
        Those patients, by their label from the first fit (rows) and the second (columns).
    """

    classes: pd.Index
    splits: list[MatchedFits]

    @cached_property
    def _fits(self) -> MatchedFits:
        """Of several splits, the one in the middle."""
        ranked = sorted(self.splits, key=lambda fits: fits.adjusted_rand)
        return ranked[(len(ranked) - 1) // 2]

    @property
    def adjusted_rand(self) -> float:
        return self._fits.adjusted_rand

    @property
    def crossed(self) -> pd.DataFrame:
        counts = self._fits.counts.round().astype(int)
        return pd.DataFrame(counts, self.classes.rename("first"), self.classes.rename("second"))

    @property
    def profiles(self) -> pd.DataFrame:
        return self._traits[["class", "item", "label", "first", "second", "shift"]]

    @cached_property
    def _traits(self) -> pd.DataFrame:
        fits = self._fits.first, self._fits.second
        first, second = (x.traits(Codebook()).table(self.classes, x.shares, None) for x in fits)
        # An answer that nobody gave has an SD that is only the floor under its probability.
        unit = first["cohort_sd"].where((first["cohort_sd"] > 1e-6) | (first["scale"] == "measure"))
        return first.assign(
            first=first["estimate"],
            second=second["estimate"],
            shift=(second["estimate"] - first["estimate"]) / unit,
            first_z=(first["estimate"] - first["cohort"]) / unit,
        )

    def tidy(self) -> pd.DataFrame:
        """Return each class's share in both fits, their kappa, and how far its profile moved.

        ``profile_shift`` is the root mean square change of its means, in SDs of the first cohort.
        """
        fits, squares = self._fits, self._traits["shift"] ** 2
        shifts = np.sqrt(squares.groupby(self._traits["class"], sort=False).mean())
        return pd.DataFrame(
            {
                "class": self.classes,
                "share_first": fits.first.shares,
                "share_classified": fits.counts.sum(axis=1) / fits.counts.sum(),
                "share_second": fits.second.shares,
                "kappa": np.median([each.kappas for each in self.splits], axis=0),
                "profile_shift": shifts.to_numpy(),
            }
        )

    def glance(self) -> pd.DataFrame:
        counts = self._fits.counts
        row = {"k": len(self.classes), "found_again": len(self.classes) - len(self._lost)}
        agreement = {
            "same_label": counts.trace() / counts.sum(),
            "adjusted_rand": self.adjusted_rand,
        }
        return pd.DataFrame([row | {"n": round(counts.sum())} | agreement])

    @property
    def _lost(self) -> pd.Index:
        return self.classes[self.tidy()["kappa"].to_numpy() < FOUND_AGAIN]

    @property
    def _where(self) -> str:
        return "disjoint halves"

    def headline(self) -> str:
        k = len(self.classes)
        return (
            f"Found again in {self._where}: {k - len(self._lost)} of {k} classes "
            f"(adjusted Rand index {self.adjusted_rand:z.2f})"
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        crossed = self.crossed.rename(columns=class_heading).rename_axis(columns=None)
        return {
            "Each class in both fits": self.tidy(),
            "Patients by their class in the first fit (rows) and the second": crossed.reset_index(),
            "Overall": self.glance(),
        }

    def notes(self) -> list[str]:
        notes, indices = super().notes(), [fits.adjusted_rand for fits in self.splits]
        if len(self._lost):
            notes.append(
                f"Not found again, with a kappa under {FOUND_AGAIN}: {quoted(self._lost)}."
            )
        if len(indices) > 1:
            notes.append(
                f"Over {len(indices)} splits the index ran from {min(indices):z.2f} to "
                f"{max(indices):z.2f}. Kappas are medians, and the rest is of the middle split."
            )
        return [*notes, "Slices of a continuum are found again too. The verdict tells them apart."]

    def plots(self) -> dict[str, Plot]:
        profiles = "Each class's means in both fits, in SDs from the first cohort's mean."
        agreement = "The second fit's patients, by their class in both fits."
        side = 3 + 0.35 * len(self.classes)
        return {
            "profiles": Plot(
                lambda _, ax: draw_two_profiles(ax, self._traits), profiles, size_of(self.classes)
            ),
            "agreement": Plot(
                lambda _, ax: draw_agreement(ax, self.crossed), agreement, (side + 1, side)
            ),
        }


@dataclass(kw_only=True, repr=False, eq=False)
class SecondCohort(Classified, Replication):
    """A ``Replication`` with its new patients, as the first fit classifies them.

    ``labels``, ``posterior``, ``quality``, ``describe``, ``covariates``, ``outcomes`` and
    ``survival`` are theirs.

    Attributes
    ----------
    refitted : LatentClasses
        The fresh fit to the new patients, with its classes matched and named. From a saved model
        it is a ``ClassModel``.
    """

    refitted: Any
    membership: Membership

    @cached_property
    def _membership(self) -> Membership:
        return self.membership

    @property
    def _where(self) -> str:
        return f"{self.membership.mixture.roster.n:,.0f} new patients"

    def notes(self) -> list[str]:
        return [*super().notes(), *self.refitted.doubts()]
