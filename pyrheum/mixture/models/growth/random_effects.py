"""The ways in which the patients of one class may differ."""

from dataclasses import dataclass

import numpy as np

from pyrheum.core.arrays import Mask


@dataclass(frozen=True)
class RandomEffects:
    """A structure of random effects. Those of several scores are all correlated."""

    name: str
    words: str  # Completes "Patients of a class ...".
    terms: int  # None, the level, or the level and the slope.
    bent: bool = False  # One more normal factor, which may take any shape that a curve can.
    skewed: bool = False  # A skewed factor, which moves whatever else is random.

    @property
    def brief(self) -> str:
        """What differs, for a table's cell."""
        what = ["Nothing", "Level", "Level, slope", "Level, slope, bend"][self.terms + self.bent]
        return f"{what} (skewed)" if self.skewed else what

    def free(self, scores: int, terms: int) -> Mask:
        """Mark the loadings that are estimated, by score, random term and factor."""
        normal = scores * self.terms
        factors = normal + int(self.bent) + int(self.skewed)
        free = np.zeros((scores, terms if self.bent else self.terms, factors), dtype=bool)
        free[:, : self.terms, :normal] = np.tri(normal).reshape(scores, self.terms, normal)
        free[:, :, normal:] = True
        return free


# The models of lcmm::hlme.
USUAL = [
    RandomEffects("none", "differ only by noise", 0),
    RandomEffects("intercept", "differ in level", 1),
    RandomEffects("slope", "differ in level and slope", 2),
]
# Classes can mimic any variation that the usual models lack, so one class gets these too.
RIVALS = [
    RandomEffects("skewed intercept", "differ in level, which is skewed", 1, skewed=True),
    RandomEffects("skewed slope", "differ in level and slope, with skew", 2, skewed=True),
    RandomEffects("curve", "differ in level, slope and bend", 2, bent=True),
    RandomEffects("skewed curve", "differ in level, slope and bend, with skew", 2, True, True),
]
STRUCTURES = {each.name: each for each in [*USUAL, *RIVALS]}
