"""Whether classes are found again: in a second cohort, or in disjoint halves of the first."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core import references
from pyrheum.core.account import Answer, Step
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import counted
from pyrheum.core.figures import Plot
from pyrheum.core.prose import percent_text
from pyrheum.mixture.figures.class_axes import class_title
from pyrheum.mixture.figures.replication_figures import draw_agreement, draw_two_profiles, size_of
from pyrheum.mixture.inference.matched_fits import MatchedFits
from pyrheum.mixture.inference.membership import Membership
from pyrheum.mixture.results.classified import Classified
from pyrheum.mixture.wording.search_words import seed_text
from pyrheum.mixture.wording.side_by_side import ClassResult, class_by_class
from pyrheum.mixture.wording.trust import classes_text

FOUND_AGAIN = 0.7  # A kappa. Two equal classes then trade no more than 15% of their patients.


@dataclass(kw_only=True, repr=False, eq=False)
class Replication(ClassResult):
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
        return f"Replication of {len(self.classes)} classes in {self._where}"

    def answer(self) -> Answer:
        k, lost, same = len(self.classes), self._lost, self.glance()["same_label"].iloc[0]
        found = k - len(lost)
        if not len(lost):
            which = "Both classes are" if k == 2 else f"All {k} classes are"
        elif found:
            which = f"Only {found} of the {k} classes {'is' if found == 1 else 'are'}"
        else:
            which = f"None of the {k} classes is"
        details = [
            f"The two fits put {percent_text(same)} of patients in the same class (adjusted Rand "
            f"index {self.adjusted_rand:z.2f}, where 0 is chance and 1 is perfect)."
        ]
        if found and len(lost):
            details.append(f"Not found again: {classes_text(lost)}.")
        if found:
            details.append(
                "That does not make them subgroups: slices of severity are found again too."
            )
        return Answer(f"{which} found again in {self._where}.", [], details)

    def tables(self) -> dict[str, pd.DataFrame]:
        crossed = class_by_class(
            pd.DataFrame({"first": self.classes.map(class_title)}), self.classes
        )
        return {
            "Each class in both fits": self.tidy(),
            "Patients by their class in both fits": crossed.assign(
                second=self.crossed.to_numpy().ravel()
            ),
        }

    def methods(self) -> list[Step]:
        matched = (
            "The two fits' classes were matched and compared by the adjusted Rand index, and a "
            f"class counted as found again if Cohen's kappa for being in it was at least "
            f"{FOUND_AGAIN}."
        )
        starts = self.settings["starts"]
        search = f"{counted(starts, 'start')}, " if starts else ""
        refitted = f"{self._refitted} ({search}{seed_text(self.seed)})."
        return [Step(refitted), Step(matched, [references.HUBERT_1985])]

    @property
    def _refitted(self) -> str:
        splits = counted(len(self.splits), "random split")
        return f"The model was fitted afresh to both halves of the cohort, in {splits}"

    def notes(self) -> list[str]:
        notes, indices = super().notes(), [fits.adjusted_rand for fits in self.splits]
        if len(indices) > 1:
            notes.append(
                f"Over {len(indices)} splits the index ran from {min(indices):z.2f} to "
                f"{max(indices):z.2f}. Kappas are medians, and the rest is of the middle split."
            )
        return [*notes, f"A class is found again if its kappa is at least {FOUND_AGAIN}."]

    def plots(self) -> dict[str, Plot]:
        profiles = (
            "Each class's means in both fits, in standard deviations from the first cohort's mean. "
            "Points on the line did not change."
        )
        agreement = "The second fit's patients, by their class in both fits."
        side = 3 + 0.35 * len(self.classes)
        return {
            "profiles": Plot(
                lambda _, ax: draw_two_profiles(ax, self._traits), profiles, size_of(self.classes)
            ),
            "agreement": Plot(
                lambda _, ax: draw_agreement(ax, self.crossed),
                agreement,
                (side + 1, side),
                reported=False,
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
    in_both: int  # Patients who were in the first fit too.

    @cached_property
    def _membership(self) -> Membership:
        return self.membership

    @property
    def _where(self) -> str:
        return f"{self.membership.mixture.roster.n:,.0f} new patients"

    @property
    def _refitted(self) -> str:
        return f"The model classified {self._where}, and was fitted to them afresh"

    def answer(self) -> Answer:
        doubts = [f"In the new patients: {doubt}" for doubt in self.refitted.doubts()]
        if self.in_both:
            doubts.append(
                f"{self.in_both:,} of these patients were in the first fit too, so this is no "
                "independent test. Leave them out."
            )
        return replace(super().answer(), cautions=doubts)
