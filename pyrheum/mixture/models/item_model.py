"""What all models of items share: their tables, figures and checks follow from the profiles."""

from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from pyrheum.core.account import Step
from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, counted, quoted
from pyrheum.core.figures import Plot
from pyrheum.core.prose import joined
from pyrheum.core.r_syntax import RProgram, r_column, r_refusal
from pyrheum.data.tables import indexed_by
from pyrheum.mixture.figures import item_figures
from pyrheum.mixture.figures.class_axes import evenly_spaced
from pyrheum.mixture.interface import Mixture, Parameters
from pyrheum.mixture.items import MOST_ANSWERS, Answers, Items, read_items
from pyrheum.mixture.roster import Roster, weighted_table
from pyrheum.mixture.traits import Traits, answer_words
from pyrheum.mixture.wording.side_by_side import class_by_class

# Integrating a patient's severities costs about as much as this many items.
_ITEMS_PER_PATIENT = 100
_ITEMS_PER_MEASUREMENT = 5  # Each is stretched in pieces.
_PAIRS_PER_CLASS = 8  # Seeking links among so many pairs of measurements costs as much as a class.
_QUICK_WORK, _QUICK_ITEMS = 6e6, 400
_QUICK_CLASSES = 15  # More take many rounds to merge, however few the patients.


@dataclass(frozen=True)
class Profiles:
    """The answers that each class gives. Each array has a row per class."""

    probabilities: Floats  # Of each level of each categorical item.
    means: Floats  # Of each continuous item.
    sds: Floats


class ItemParameters(Parameters):
    """A fit to items."""

    items: Items

    @abstractmethod
    def profiles(self) -> Profiles: ...

    @property
    def columns(self) -> list[Hashable]:
        return self.items.names

    def terms(self) -> pd.MultiIndex:
        rows = [(item, level) for item, levels in self.items.levels.items() for level in levels]
        rows += [(item, what) for item in self.items.continuous for what in ("mean", "sd")]
        return pd.MultiIndex.from_frame(pd.DataFrame(rows, None, ["item", "level"], dtype=object))

    def estimates(self) -> Floats:
        profiles = self.profiles()
        moments = np.stack([profiles.means, profiles.sds], axis=2).reshape(self.k, -1)
        return np.c_[profiles.probabilities, moments]

    def subject(self, codebook: Codebook) -> str:
        return counted(len(self.items.names), "item")

    def notes(self, codebook: Codebook) -> list[str]:
        constant = [item for item, levels in self.items.levels.items() if len(levels) == 1]
        named = quoted(map(codebook.variable, constant))
        return [f"Everyone gave the same answer to {named}."] if constant else []

    def item_kinds(self) -> str:
        """Count the items: "5 categorical items and 2 measurements"."""
        items = self.items
        counts = {"categorical item": len(items.levels), "count": len(items.counts)}
        counts["measurement"] = len(items.continuous) - len(items.counts)
        return joined(counted(n, kind) for kind, n in counts.items() if n)

    def term_words(self, codebook: Codebook) -> pd.DataFrame:
        items = self.items
        # The lower of two levels has only what the higher leaves.
        words = {
            first + code: (answer_words(name, levels, level, codebook), True)
            for first, (name, levels) in zip(items.first_levels, items.levels.items(), strict=True)
            for code, level in enumerate(levels)
            if code or len(levels) != 2
        }
        moments = [f"{codebook.variable(x)}: {y}" for x in items.continuous for y in ("mean", "SD")]
        words |= {j: (each, False) for j, each in enumerate(moments, items.n_levels.sum())}
        return pd.DataFrame([*words.values()], [*words], ["item", "is_share"])

    def tables(self, classes: pd.Index, codebook: Codebook) -> dict[str, pd.DataFrame]:
        items, profiles, tables = self.items, self.profiles(), {}
        if items.levels:
            terms = self.term_words(codebook)
            shown = terms.loc[terms["is_share"], ["item"]]
            shares = profiles.probabilities[:, shown.index].T.ravel().round(4)
            answers = class_by_class(shown, classes).assign(proportion=shares)
            tables["The answers of each class"] = answers
        if items.continuous:
            names = pd.DataFrame({"item": [*map(codebook.variable, items.continuous)]})
            moments = {"mean": profiles.means.T.ravel(), "sd": profiles.sds.T.ravel()}
            tables["The measurements of each class"] = class_by_class(names, classes).assign(
                **moments
            )
        return tables

    def traits(self, codebook: Codebook) -> Traits:
        own = self.profiles()
        return Traits.of_items(self.items, own.probabilities, own.means, own.sds, codebook)


def r_reading(items: Items, lines: list[str], **rest: Any) -> RProgram:
    """Return a program that reads these items."""
    counts = [
        r_refusal(f"{cell} < 0 | {cell} %% 1 > 0", f"The count {name!r} must be 0, 1, 2 and so on.")
        for name, cell in zip(items.counts, map(r_column, items.counts), strict=True)
    ]
    return RProgram(
        lines=[*counts, *lines],
        numbers=[str(name) for name in items.continuous],
        levels={str(name): levels for name, levels in items.levels.items()},
        **rest,
    )


ItemFit = TypeVar("ItemFit", bound=ItemParameters)


@dataclass(frozen=True, eq=False)
class ItemMixture(Mixture[ItemFit]):
    """Patients who answered items."""

    roster: Roster
    items: Items
    answers: Answers

    @classmethod
    def of(
        cls, items: Items, answers: Answers, weights: Floats, table: pd.DataFrame, **options: Any
    ) -> Self:
        """``answers`` are those of the rows that have weight."""
        answered = answers.answered()
        return cls(Roster.of(table, weights, answered), items, answers.of(answered), **options)

    @classmethod
    def read(
        cls,
        data: Any,
        *,
        id: Hashable | None,
        weights: Any,
        continuous: Any,
        counts: Any,
        **options: Any,
    ) -> Self:
        """Check and code what a user passes."""
        table, weights = weighted_table(data, id, weights)
        rows = table if weights.all() else table[weights > 0]
        return cls.of(*read_items(rows, continuous, counts), weights, table, **options)

    @classmethod
    def of_new(cls, parameters: ItemFit, table: pd.DataFrame, id: Hashable | None) -> Self:
        table = indexed_by(table, id if id in table.columns else None)
        items = parameters.items
        return cls.of(items, items.encode(table), np.ones(len(table)), table)

    def repeated_rows(self) -> Integers:
        """Return each row as often as its weight, for a simulation of the same size."""
        if self.roster.n * len(self.items.names) > MOST_ANSWERS:
            raise DataError(f"This would simulate over {MOST_ANSWERS:,} answers in each sample.")
        return np.repeat(np.arange(len(self.weights)), self.weights.astype(int))

    def quick_to_check(self, k: int) -> bool:
        """Whether comparing ``k`` classes with severity takes under three seconds."""
        n_items, measured = len(self.items.names), len(self.items.continuous)
        width = n_items - measured + _ITEMS_PER_MEASUREMENT * measured + _ITEMS_PER_PATIENT
        fits = max(k, 3) + measured**2 / _PAIRS_PER_CLASS
        few = n_items <= _QUICK_ITEMS and k <= _QUICK_CLASSES
        return few and len(self.weights) * width * fits <= _QUICK_WORK

    def observed(self) -> dict[Hashable, Mask]:
        answered = [*(self.answers.codes >= 0), *~np.isnan(self.answers.measures)]
        return dict(zip(self.items.names, answered, strict=True))

    def recorded(self) -> dict[str, Floats]:
        return {"missing_answers": 1 - np.mean([*self.observed().values()], axis=0)}

    def fewest_observed(self, labels: Integers) -> float:
        answered = self.observed().values()
        counts = np.concatenate([np.bincount(labels, self.weights * each) for each in answered])
        return float(counts[counts > 0].min())

    def methods(self, codebook: Codebook) -> list[Step]:
        steps, gaps = [], ~np.all([*self.observed().values()], axis=0)
        if (self.weights != 1).any():
            steps.append(Step("Each row counted for the number of patients given by its weight."))
        if not gaps.any():
            return [*steps, Step("No patient in the fit lacked an answer.")]
        sentence = (
            f"Patients with gaps ({self.weights @ gaps:,.0f} of {self.roster.n:,.0f}) were kept "
            "with the answers that they had, which assumes that the others were missing at random."
        )
        return [*steps, Step(sentence)]

    def plots(
        self, parameters: ItemFit, labels: Integers, assigned: pd.Series, codebook: Codebook
    ) -> dict[str, Plot]:
        def drawn() -> tuple[pd.DataFrame, Integers, pd.Series]:
            rows = evenly_spaced(np.argsort(labels, kind="stable"), self.weights)
            return self._shaded_answers(rows, codebook), labels[rows], assigned

        def heatmap(_: object, ax: Any, **options: Any) -> None:
            item_figures.draw_heatmap(ax, *drawn(), self.items.shared_scale(codebook), **options)

        def slices(_: object, ax: Any) -> None:
            item_figures.draw_slices(ax, *drawn())

        rows = "Patients' answers: a row per patient, ordered by class."
        spread = (
            "Patients from least to most affected, coloured by class. Classes that only cut one "
            "range into slices follow each other along it."
        )
        return {
            "heatmap": Plot(heatmap, rows, (8.5, 6.5), reported=False),
            "slices": Plot(slices, spread, (5.6, 3.6), reported=False),
        }

    def _shaded_answers(self, rows: Integers, codebook: Codebook) -> pd.DataFrame:
        measures = self.answers.measures
        low, high = np.nanmin(measures, axis=1), np.nanmax(measures, axis=1)
        codes = self.answers.codes[:, rows][self.items.item_of_level].T
        indicators = np.where(codes < 0, np.nan, codes == self.items.code_of_level)
        return self.items.shaded(indicators, (measures[:, rows].T - low) / (high - low), codebook)
