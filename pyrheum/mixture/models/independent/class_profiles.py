"""The parameters of a latent class model, in the user's order of items and levels."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy

from pyrheum.core import references
from pyrheum.core.account import Step
from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.codebook import Codebook
from pyrheum.core.r_syntax import RProgram
from pyrheum.mixture.items import Answers, Items
from pyrheum.mixture.models.independent.em.answer_sums import sums_over_answers
from pyrheum.mixture.models.independent.em.patterns import Patterns
from pyrheum.mixture.models.independent.em.steps import SMALLEST, in_blocks
from pyrheum.mixture.models.independent.r_classes import r_independent
from pyrheum.mixture.models.item_model import ItemParameters, Profiles


@dataclass(frozen=True, eq=False)
class IndependentParameters(ItemParameters):
    """Each array has a row per class."""

    model = "independent"

    items: Items
    shares: Floats
    probabilities: Floats  # Of each level of each categorical item.
    means: Floats  # Of each continuous item.
    sds: Floats
    equal_variances: bool = False

    @classmethod
    def from_tallies(cls, items: Items, table: Floats, patterns: Patterns) -> Self:
        """Take the M step from a table of classes by slots."""
        sizes = np.maximum(table[:, :1], SMALLEST)
        counts = np.maximum(table[:, patterns.level_slots], sizes * SMALLEST)
        present, added, squares = (table[:, patterns.measure_slots + i] for i in range(3))
        present, equal = np.maximum(present, SMALLEST), patterns.layout.equal_variances
        mean = added / present
        variances = np.maximum(squares / present - mean**2, 0)
        if equal:
            variances[:] = np.sum(present * variances, axis=0) / present.sum(axis=0)
        return cls(
            items,
            sizes[:, 0] / sizes.sum(),
            counts / items.by_item(counts)[:, items.item_of_level],
            mean * patterns.unit + patterns.origin,
            np.sqrt(np.where(items.is_count, np.maximum(mean, SMALLEST), variances))
            * patterns.unit,
            equal,
        )

    def tallies(self, patterns: Patterns) -> Floats:
        """Return tallies from which the M step gives these parameters."""
        slots = patterns.measure_slots
        table = np.zeros((self.k, patterns.layout.n_slots))
        table[:, 0], table[:, patterns.level_slots] = 1, self.probabilities
        mean = (self.means - patterns.origin) / patterns.unit
        table[:, slots], table[:, slots + 1] = 1, mean
        table[:, slots + 2] = (self.sds / patterns.unit) ** 2 + mean**2
        return in_blocks(table * self.shares[:, None] * len(patterns.pattern_of_row))

    def log_joint(self, answers: Answers) -> Floats:
        """Return the log probability of each class (a row) together with each patient's answers."""
        joint = sums_over_answers(answers.codes, self.items.n_levels, np.log(self.probabilities))
        joint += np.log(self.shares)[:, None]
        for j, values in enumerate(answers.measures):
            means, sds = self.means[:, j, None], self.sds[:, j, None]
            if self.items.is_count[j]:
                terms = values * np.log(np.maximum(means, SMALLEST)) - means
                terms -= scipy.special.gammaln(values + 1)
            else:
                terms = -(((values - means) / sds) ** 2) / 2 - np.log(np.sqrt(2 * np.pi) * sds)
            np.add(joint, terms, out=joint, where=~np.isnan(values))
        return joint

    @property
    def n_parameters(self) -> int:
        return count_parameters(self.items, self.k, self.equal_variances)

    def profiles(self) -> Profiles:
        return Profiles(self.probabilities, self.means, self.sds)

    def methods(self, codebook: Codebook) -> list[Step]:
        return independence_steps(self, self.equal_variances)

    def reordered(self, order: Integers) -> Self:
        arrays = "shares", "probabilities", "means", "sds"
        return replace(self, **{name: getattr(self, name)[order] for name in arrays})

    def draw(self, classes: Integers, rng: np.random.Generator) -> Answers:
        """Simulate the answers of patients of given classes."""
        n_levels, firsts = self.items.n_levels, self.items.first_levels
        codes = np.zeros((len(n_levels), len(classes)), dtype=np.int8)
        left = rng.random(codes.shape)
        for level in range(n_levels.max(initial=0) - 1):
            items = np.flatnonzero(n_levels > level + 1)
            left[items] -= self.probabilities.T[firsts[items] + level][:, classes]
            codes[items] += left[items] > 0
        means = self.means.T[:, classes]
        measures = rng.normal(means, self.sds.T[:, classes])
        measures[self.items.is_count] = rng.poisson(means[self.items.is_count])
        return Answers(codes, measures)

    def r_program(self) -> RProgram:
        return r_independent(self.items, self.shares, self.profiles())

    def stored(self) -> dict[str, Any]:
        return self.items.stored() | {
            "shares": self.shares.tolist(),
            "probabilities": self.probabilities.tolist(),
            "means": self.means.tolist(),
            "sds": self.sds.tolist(),
            "equal_variances": self.equal_variances,
        }

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> Self:
        items, names = Items.restored(stored), ["shares", "probabilities", "means", "sds"]
        shares, probabilities, means, sds = arrays = [np.array(stored[x], float) for x in names]
        k = len(shares)
        shapes = [(k,), (k, items.n_levels.sum()), *[(k, len(items.continuous))] * 2]
        if [array.shape for array in arrays] != shapes:
            raise ValueError("its parameters do not fit its items")
        positive = all(np.all(array > 0) for array in (shares, probabilities, sds))
        totals = [shares.sum(), *items.by_item(probabilities).flat]
        if not (positive and np.isfinite([means, sds]).all() and np.allclose(totals, 1)):
            raise ValueError("its parameters are not probabilities, means and SDs")
        return cls(items, shares, probabilities, means, sds, bool(stored["equal_variances"]))


def independence_steps(fit: ItemParameters, equal_variances: bool = False) -> list[Step]:
    """Say what the latent class model is."""
    sentence = f"A latent class model took {fit.item_kinds()} as independent within each class."
    steps, items = [Step(sentence, [references.GOODMAN_1974])], fit.items
    if len(items.continuous) > len(items.counts):
        variances = "one variance in all" if equal_variances else "its own variance in each"
        steps.append(Step(f"Each measurement was normal, with {variances} of the classes."))
    if items.counts:
        steps.append(Step("Each count had a Poisson distribution in each class."))
    return steps


def count_parameters(items: Items, k: int, equal_variances: bool = False) -> int:
    variances = (len(items.continuous) - len(items.counts)) * (1 if equal_variances else k)
    return k - 1 + k * (int(np.sum(items.n_levels - 1)) + len(items.continuous)) + variances
