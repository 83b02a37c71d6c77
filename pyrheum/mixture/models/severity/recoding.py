"""Clinical items in a form whose shape cannot pass for classes.

A skewed measurement, a floor or an overdispersed count is no normal or Poisson variable, and a
mixture would spend classes on its shape. So a measurement becomes normal scores, and a count, or a
measurement with many ties, becomes grades. A few items that go together, such as a joint on
the left and the right, become one *bundle*, graded by their total (Wainer and Kiely 1987).
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Integers
from pyrheum.mixture.items import Answers, Items

# A spike of more tied patients than this share could be taken for a class.
_MANY_TIES = 0.05
# More grades lose less of a measurement, but each needs patients.
_MOST_GRADES, _PATIENTS_PER_GRADE = 10, 25
_KNOT_SPACING = 0.25  # In normal scores.


@dataclass(frozen=True)
class NormalScores:
    """A measurement, joined to its normal scores by straight lines between knots."""

    knots: Floats
    scores: Floats

    @classmethod
    def of(cls, distinct: Floats, counts: Floats) -> Self:
        scores = _normal_scores(counts)
        wanted = np.linspace(scores[0], scores[-1], int(np.ptp(scores) / _KNOT_SPACING) + 2)
        places = np.unique(np.interp(wanted, scores, np.arange(len(scores))).round().astype(int))
        return cls(distinct[places], scores[places])

    def forward(self, values: Floats) -> Floats:
        """A new patient beyond the fitted range counts as at its end."""
        return np.interp(values, self.knots, self.scores)

    def backward(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.knots)

    def log_jacobian(self, values: Floats) -> Floats:
        slopes = np.log(np.diff(self.scores) / np.diff(self.knots))
        return np.where(np.isnan(values), 0, slopes[np.searchsorted(self.knots[1:-1], values)])


@dataclass(frozen=True)
class Grades:
    """A count or a measurement, cut into grades of about equal size that never split a tie."""

    cuts: Floats
    scores: Floats  # Of each grade, as are the moments of its values.
    means: Floats
    variances: Floats

    @classmethod
    def of(cls, distinct: Floats, counts: Floats) -> Self:
        n, left = counts.sum(), counts.sum()
        wanted = int(np.clip(n / _PATIENTS_PER_GRADE, 3, _MOST_GRADES))
        grades, grade, filled = np.empty(len(distinct), dtype=int), 0, 0.0
        for i, count in enumerate(counts):
            # A floor that fills several shares leaves all the other grades to the rest.
            share = (left + filled) / max(wanted - grade, 1)
            if filled and filled + count / 2 > share:
                grade, filled = grade + 1, 0.0
            grades[i], filled, left = grade, filled + count, left - count
        sizes = np.bincount(grades, counts).astype(float)
        means = np.bincount(grades, counts * distinct) / sizes
        variances = np.bincount(grades, counts * (distinct - means[grades]) ** 2) / sizes
        cuts = ((distinct[1:] + distinct[:-1]) / 2)[np.diff(grades) > 0]
        return cls(cuts, _normal_scores(sizes), means, variances)

    def forward(self, values: Floats) -> Integers:
        return np.where(np.isnan(values), -1, np.searchsorted(self.cuts, values))


def _normal_scores(counts: Floats) -> Floats:
    return scipy.special.ndtri((counts.cumsum() - counts / 2) / counts.sum())


@dataclass(frozen=True)
class Bundle:
    """Graded items that count as one."""

    members: Integers  # Positions among the categorical items.
    signs: Integers
    centres: Floats
    grades: Grades
    chances: Floats  # Of each of the members' levels (columns), in each grade.

    @classmethod
    def of(
        cls, members: Integers, signs: Integers, items: Items, answers: Answers, weights: Floats
    ) -> Self:
        codes = answers.codes[members]
        centres = np.maximum(codes, 0) @ weights / ((codes >= 0) @ weights)
        totals = _totals(codes, signs, centres)
        grades = Grades.of(*_distinct(totals, weights))
        shares = (grades.forward(totals) == np.arange(len(grades.means))[:, None]) * weights
        levels = zip(codes, items.n_levels[members], strict=True)
        counts = [shares @ (row[:, None] == np.arange(size)) + 1e-9 for row, size in levels]
        chances = np.hstack([table / table.sum(axis=1, keepdims=True) for table in counts])
        return cls(members, signs, centres, grades, chances)

    def forward(self, codes: NDArray[np.int8]) -> Integers:
        return self.grades.forward(_totals(codes[self.members], self.signs, self.centres))


def _totals(codes: NDArray[np.int8], signs: Integers, centres: Floats) -> Floats:
    """Add up the answers, scaled for any that are missing."""
    answered = np.sum(codes >= 0, axis=0)
    totals = signs @ np.where(codes < 0, 0, codes - centres[:, None])
    return np.round(totals * len(codes) / np.where(answered, answered, np.nan), 9)


def _distinct(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    present = ~np.isnan(values)
    distinct, places = np.unique(values[present], return_inverse=True)
    return distinct, np.bincount(places, weights[present]).astype(float)


@dataclass(frozen=True, eq=False)
class Recoding:
    """Joins the user's ``items`` to the model's: single items, then bundles, grades and scores."""

    items: Items
    scales: list[NormalScores | Grades]  # For each continuous item.
    bundles: list[Bundle]
    omitted: list[str]  # Further columns of the user's, which the model does without.
    even_steps: bool = True  # Whether the user's grades are even steps on the scale of severity.

    @classmethod
    def of(cls, items: Items, answers: Answers, weights: Floats, omitted: list[str]) -> Self:
        scales: list[NormalScores | Grades] = []
        for name, values in zip(items.continuous, answers.measures, strict=True):
            distinct, counts = _distinct(values, weights)
            tied = counts.max() > max(_MANY_TIES * counts.sum(), 2)
            scale = Grades if tied or name in items.counts else NormalScores
            scales.append(scale.of(distinct, counts))
        return cls(items, scales, [], omitted)

    @cached_property
    def singles(self) -> list[int]:
        """The categorical items that vary, and are in no bundle."""
        bundled = {item for bundle in self.bundles for item in bundle.members}
        return [j for j, n in enumerate(self.items.n_levels) if n > 1 and j not in bundled]

    @cached_property
    def graded(self) -> dict[int, Grades]:
        return {m: scale for m, scale in enumerate(self.scales) if isinstance(scale, Grades)}

    @cached_property
    def scored(self) -> dict[int, NormalScores]:
        return {m: scale for m, scale in enumerate(self.scales) if isinstance(scale, NormalScores)}

    @cached_property
    def sources(self) -> list[list[Hashable]]:
        """The user's items that each of the model's is made from."""
        names, measured = self.items.names, self.items.continuous
        categorical = [[names[j]] for j in self.singles]
        categorical += [[names[j] for j in bundle.members] for bundle in self.bundles]
        return categorical + [[measured[m]] for m in [*self.graded, *self.scored]]

    @cached_property
    def coded(self) -> Items:
        """The model's items, named by their positions."""
        sizes = [*self.items.n_levels[self.singles], *map(len, self._grade_scores)]
        levels: dict[Hashable, list[Any]] = {j: [*range(size)] for j, size in enumerate(sizes)}
        nominal = [names[0] in self.items.unordered for names in self.sources]
        unordered: list[Hashable] = [j for j, size in enumerate(sizes) if size > 2 and nominal[j]]
        return Items(levels, [*range(len(sizes), len(self.sources))], unordered)

    @cached_property
    def free_slopes(self) -> list[Hashable]:
        """The model's items whose levels are no even steps, and so have a slope each."""
        made = list(self.coded.levels)[len(self.singles) if self.even_steps else 0 :]
        return [*{*self.coded.unordered, *(j for j in made if len(self.coded.levels[j]) > 2)}]

    @property
    def _grade_scores(self) -> list[Floats]:
        bundled = [bundle.grades for bundle in self.bundles]
        return [grades.scores for grades in [*bundled, *self.graded.values()]]

    @cached_property
    def scores(self) -> Floats:
        """The score of each level of the model's items."""
        singles = self.coded.code_of_level[: self.items.n_levels[self.singles].sum()]
        return np.concatenate([singles, *self._grade_scores], dtype=float)

    def forward(self, answers: Answers) -> Answers:
        codes, measures = answers
        rows: list[Any] = [
            *codes[self.singles],
            *(bundle.forward(codes) for bundle in self.bundles),
        ]
        rows += [scale.forward(measures[m]) for m, scale in self.graded.items()]
        scores = [scale.forward(measures[m]) for m, scale in self.scored.items()]
        n = codes.shape[1]
        return Answers(np.array(rows, np.int8).reshape(-1, n), np.array(scores).reshape(-1, n))

    def log_jacobian(self, answers: Answers) -> Floats:
        """Return what turns each patient's density of normal scores into one of their values."""
        terms = (scale.log_jacobian(answers.measures[m]) for m, scale in self.scored.items())
        return sum(terms, np.zeros(answers.codes.shape[1]))

    def user_profiles(self, chances: Floats) -> tuple[Floats, Floats, Floats]:
        """From each class's chances of the model's levels, return those of the user's levels.

        Then come the means and variances of the continuous items, filled in for graded ones.
        """
        k, n_levels = len(chances), self.items.n_levels
        blocks = iter(np.split(chances, self.coded.first_levels[1:], axis=1))
        by_item = dict.fromkeys(range(len(n_levels)), np.ones((k, 1)))
        by_item |= {j: next(blocks) for j in self.singles}
        for bundle in self.bundles:
            ends = np.cumsum(n_levels[bundle.members])[:-1]
            tables = np.split(next(blocks) @ bundle.chances, ends, axis=1)
            by_item |= dict(zip(bundle.members, tables, strict=True))
        means, variances = np.zeros((2, k, len(self.scales)))
        for m, grades in self.graded.items():
            shares = next(blocks)
            means[:, m] = shares @ grades.means
            spread = (grades.means - means[:, [m]]) ** 2 + grades.variances
            variances[:, m] = np.sum(shares * spread, axis=1)
        return np.hstack([np.empty((k, 0)), *by_item.values()]), means, variances
