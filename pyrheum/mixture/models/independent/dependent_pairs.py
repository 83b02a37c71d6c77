"""The latent class model in which declared items may depend on each other within classes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pyrheum.core.account import Step
from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.codebook import Codebook
from pyrheum.core.prose import joined
from pyrheum.core.r_syntax import RProgram
from pyrheum.mixture.interface import MOST_STEPS, Optimiser, Run
from pyrheum.mixture.items import Items, stored_name
from pyrheum.mixture.models.independent.class_profiles import (
    IndependentParameters,
    independence_steps,
)
from pyrheum.mixture.models.independent.joint_items import JointItems
from pyrheum.mixture.models.independent.local_independence import IndependentMixture
from pyrheum.mixture.models.independent.r_classes import r_independent
from pyrheum.mixture.models.independent.residual_checks import ResidualMixture
from pyrheum.mixture.models.item_model import ItemParameters, Profiles
from pyrheum.mixture.models.residuals import Residuals
from pyrheum.mixture.roster import Roster

# Steps between fresh weights for the ways of filling gaps. More would polish stale ones.
_STEPS_AT_ONCE = 30


@dataclass(frozen=True, eq=False)
class PairedParameters(ItemParameters):
    model = "paired"

    joining: JointItems
    joint: IndependentParameters

    @property
    def items(self) -> Items:  # type: ignore[override]
        return self.joining.items

    @property
    def shares(self) -> Floats:  # type: ignore[override]
        return self.joint.shares

    @property
    def n_parameters(self) -> int:
        return self.joint.n_parameters

    def profiles(self) -> Profiles:
        joint = self.joint
        return Profiles(self.joining.margins(joint.probabilities), joint.means, joint.sds)

    def reordered(self, order: Integers) -> Self:
        return replace(self, joint=self.joint.reordered(order))

    def notes(self, codebook: Codebook) -> list[str]:
        declared = f"Declared dependent within classes, and so modelled: {self._groups(codebook)}."
        return [*super().notes(codebook), declared]

    def methods(self, codebook: Codebook) -> list[Step]:
        first, *rest = independence_steps(self, self.joint.equal_variances)
        exception = f"The exceptions had a joint table in each class: {self._groups(codebook)}."
        return [first, Step(exception), *rest]

    def _groups(self, codebook: Codebook) -> str:
        return "; ".join(joined(map(codebook.variable, group)) for group in self.joining.groups)

    def r_program(self) -> RProgram:
        return r_independent(self.items, self.shares, self.joint.profiles(), self.joining.groups)

    def stored(self) -> dict[str, Any]:
        groups = [[*map(stored_name, group)] for group in self.joining.groups]
        return self.joint.stored() | self.items.stored() | {"dependent": groups}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> Self:
        joining = JointItems.of(Items.restored(stored), stored["dependent"])
        return cls(joining, IndependentParameters.restored(stored | joining.joint.stored()))


@dataclass(frozen=True, eq=False)
class PairedMixture(ResidualMixture[PairedParameters]):
    """The independent model of the joint items, whose rows are patients with their gaps filled."""

    parameter_type = PairedParameters

    joining: JointItems
    equal_variances: bool = False

    @classmethod
    def declaring(cls, patients: IndependentMixture, dependent: Any) -> Self:
        joining = JointItems.of(patients.items, dependent)
        return cls(
            patients.roster, patients.items, patients.answers, joining, patients.equal_variances
        )

    @classmethod
    def of_new(cls, parameters: PairedParameters, table: pd.DataFrame, id: Any) -> Self:
        reading = replace(parameters.joint, items=parameters.items)
        patients = IndependentMixture.of_new(reading, table, id)
        return cls.declaring(patients, parameters.joining.groups)

    @cached_property
    def completed(self) -> tuple[IndependentMixture, Integers]:
        """The rows, and the patient of each."""
        answers, patients = self.joining.completed(self.answers)
        weights = (self.weights / np.bincount(patients))[patients]
        roster = replace(Roster.numbered(len(patients)), weights=weights)
        rows = IndependentMixture(
            roster, self.joining.joint, answers, equal_variances=self.equal_variances
        )
        return rows, patients

    def weighed(self, joint: IndependentParameters) -> tuple[Floats, Floats, Floats]:
        """Return each row's chance and posteriors, and each patient's log-likelihood."""
        rows, patients = self.completed
        posteriors, by_row = rows.classify(joint)
        log_liks = np.full(len(self.weights), -np.inf)
        np.logaddexp.at(log_liks, patients, by_row)
        return np.exp(by_row - log_liks[patients]), posteriors, log_liks

    def classify(self, parameters: PairedParameters) -> tuple[Floats, Floats]:
        chances, by_row, log_liks = self.weighed(parameters.joint)
        posteriors = np.zeros((len(log_liks), parameters.k))
        np.add.at(posteriors, self.completed[1], chances[:, None] * by_row)
        return posteriors, log_liks

    def optimiser(self, k: int, weights: Floats | None = None) -> Optimiser[PairedParameters]:
        return PairedOptimiser(self, self.weights if weights is None else weights, k)

    def simulated(self, parameters: PairedParameters, seed: int) -> tuple[Self, Integers]:
        rng, rows = np.random.default_rng(seed), self.repeated_rows()
        classes = rng.choice(parameters.k, len(rows), p=parameters.shares)
        answers = self.joining.parted(parameters.joint.draw(classes, rng))
        answers = answers.with_gaps_of(self.answers.at(rows))
        return replace(self, roster=Roster.numbered(len(rows)), answers=answers), classes

    def identified(self, k: int) -> bool:
        return self.completed[0].identified(k)

    def collapse(self) -> str:
        return self.completed[0].collapse()

    def residuals(self, parameters: PairedParameters) -> Residuals:
        residuals = super().residuals(parameters)
        for group in self.joining.groups:  # The model fits their table freely.
            places = [*map(self.items.names.index, group)]
            residuals.df[np.ix_(places, places)] = 0
        return residuals


class PairedOptimiser(Optimiser[PairedParameters]):
    """EM over the missing halves of pairs, around the independent model's own."""

    def __init__(self, mixture: PairedMixture, weights: Floats, k: int) -> None:
        (self.rows, self.patients), self.mixture = mixture.completed, mixture
        self.weights, self.k = weights, k
        self.even = self.rows.optimiser(k, (weights / np.bincount(self.patients))[self.patients])
        self.rough, self.hasty = self.even.rough, self.even.hasty
        self.first_starts, self.most_starts = self.even.first_starts, self.even.most_starts

    def start(self, seed: int, number: int) -> Run:
        return self.even.start(seed, number)

    def resume(self, parameters: PairedParameters) -> Run:
        return self.even.resume(parameters.joint)

    def restart(self, run: Run) -> Run | None:
        return self.even.restart(run)

    def climb(self, run: Run, tolerance: float, most_steps: int = MOST_STEPS) -> Run:
        if len(self.patients) == len(self.weights):
            return self.even.climb(run, tolerance, most_steps)
        chances, score = self._weighed(run)
        while run.steps < most_steps:
            optimiser = self.rows.optimiser(self.k, self.weights[self.patients] * chances)
            run = optimiser.climb(run, tolerance, min(run.steps + _STEPS_AT_ONCE, most_steps))
            if run.score == -np.inf:
                return run
            before, (chances, score) = score, self._weighed(run)
            run = replace(run, score=score, converged=score - before < tolerance)
            if run.converged:
                break
        return run

    def _weighed(self, run: Run) -> tuple[Floats, float]:
        chances, _, log_liks = self.mixture.weighed(self.even.parameters(run))
        return chances, float(self.weights @ log_liks)

    def parameters(self, run: Run) -> PairedParameters:
        return PairedParameters(self.mixture.joining, self.even.parameters(run))
