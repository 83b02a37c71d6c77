"""The latent class model of Goodman (1974), bound to its patients."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pyrheum.core import references
from pyrheum.core.account import Step
from pyrheum.core.arguments import one_of
from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.codebook import Codebook
from pyrheum.core.compiled import running_kernels
from pyrheum.core.errors import DataError, quoted
from pyrheum.mixture.interface import Optimiser
from pyrheum.mixture.models.independent.class_profiles import (
    IndependentParameters,
    count_parameters,
)
from pyrheum.mixture.models.independent.em.patterns import Patterns, find_patterns
from pyrheum.mixture.models.independent.em_optimiser import EmOptimiser
from pyrheum.mixture.models.independent.residual_checks import ResidualMixture
from pyrheum.mixture.roster import Roster


@dataclass(frozen=True, eq=False)
class IndependentMixture(ResidualMixture[IndependentParameters]):
    parameter_type = IndependentParameters

    engine: str = "pyrheum"
    equal_variances: bool = False

    def __post_init__(self) -> None:
        one_of("engine", self.engine, ["pyrheum", "stepmix"])
        one_of("equal_variances", self.equal_variances, [False, True])
        if self.engine == "stepmix" and (self.equal_variances or self.items.counts):
            raise DataError("StepMix has neither counts nor equal variances. Leave out engine=.")

    @classmethod
    def of_new(cls, parameters: IndependentParameters, table: pd.DataFrame, id: Any) -> Self:
        patients = super().of_new(parameters, table, id)
        return replace(patients, equal_variances=parameters.equal_variances)

    @cached_property
    def patterns(self) -> Patterns:
        codes, measures = self.answers
        with running_kernels("the latent class engine"):
            return find_patterns(
                codes,
                self.items.n_levels,
                measures,
                self.weights,
                self.items.is_count,
                bool(self.equal_variances),
            )

    def optimiser(self, k: int, weights: Floats | None = None) -> Optimiser[IndependentParameters]:
        weights = self.weights if weights is None else weights
        if self.engine == "stepmix":
            from pyrheum.mixture.models.independent.stepmix_engine import StepMixOptimiser

            return StepMixOptimiser(self.items, self.answers, weights, k)
        return EmOptimiser(self.items, self.patterns, weights, k)

    def classify(self, parameters: IndependentParameters) -> tuple[Floats, Floats]:
        joint = parameters.log_joint(self.answers)
        largest = joint.max(axis=0)
        odds = np.exp(np.subtract(joint, largest, out=joint), out=joint)
        total = odds.sum(axis=0)
        return np.ascontiguousarray((odds / total).T), largest + np.log(total)

    def simulated(self, parameters: IndependentParameters, seed: int) -> tuple[Self, Integers]:
        rng, rows = np.random.default_rng(seed), self.repeated_rows()
        classes = rng.choice(parameters.k, len(rows), p=parameters.shares)
        answers = parameters.draw(classes, rng).with_gaps_of(self.answers.at(rows))
        return replace(self, roster=Roster.numbered(len(rows)), answers=answers), classes

    def identified(self, k: int) -> bool:
        return count_parameters(self.items, k, self.equal_variances) < self.items.cells

    def methods(self, codebook: Codebook) -> list[Step]:
        steps = super().methods(codebook)
        if self.engine == "stepmix":
            steps.append(Step("StepMix did the fitting.", [references.MORIN_2025], ["stepmix"]))
        return steps

    def collapse(self) -> str:
        return (
            f"a class that has a single value of a continuous item ({quoted(self.items.continuous)}"
            "), so the likelihood has no maximum. Lower k, correct any outlier, or cut into "
            "categories an item that has many tied values or that a whole class lacks."
        )
