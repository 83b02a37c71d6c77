"""What every mixture model provides. The search, inference, results and storage know no more.

``Mixture`` is a model bound to its patients, ``Optimiser`` climbs its likelihood for one number of
classes, and ``Parameters`` is a fit apart from any patients.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

import numpy as np
import pandas as pd

from pyrheum.core.account import Step
from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, FitError
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.core.r_syntax import RProgram
from pyrheum.mixture.roster import Roster
from pyrheum.mixture.traits import Traits

MOST_STEPS = 20_000
SUBSAMPLE_STARTS = 5  # With fewer random starts, missed optima pass for instability.
REFIT_TOLERANCE = 1e-3


class Parameters(ABC):
    """A fitted model that holds no patients: what a model file stores."""

    model: ClassVar[str]  # Its key in the registry of models.
    shares: Floats

    @property
    def name(self) -> str:
        """What the user calls the model."""
        return self.model

    @property
    def k(self) -> int:
        return len(self.shares)

    @property
    @abstractmethod
    def n_parameters(self) -> int:
        """The number of free parameters, as BIC counts them."""

    @property
    @abstractmethod
    def columns(self) -> list[Hashable]:
        """The columns that new patients need."""

    @abstractmethod
    def terms(self) -> pd.MultiIndex:
        """Name what describes a class, by ``item`` and ``level``."""

    @abstractmethod
    def estimates(self) -> Floats:
        """Return the value of each term (columns) in each class (rows)."""

    @abstractmethod
    def reordered(self, order: Integers) -> Self:
        """Put the classes in another order."""

    @abstractmethod
    def stored(self) -> dict[str, Any]:
        """Return plain data, in the layout of docs/model-files.md."""

    @classmethod
    @abstractmethod
    def restored(cls, stored: dict[str, Any]) -> Self:
        """Undo ``stored``. Kernels trust every shape, so raise ValueError for any damage."""

    @abstractmethod
    def subject(self, codebook: Codebook) -> str:
        """Say what the classes were formed on, such as "12 items"."""

    def r_program(self) -> RProgram:
        """Write R that leaves ``log_joint``: by patient and class, the log of share times density.

        It may lack any term that is the same in all classes.
        """
        raise DataError(f"The {self.name} model cannot be written in R.")

    def term_words(self, codebook: Codebook) -> pd.DataFrame:
        """Give the ``item`` in words, and whether it ``is_share``, of each term worth showing.

        The index has the terms' positions.
        """
        words = [f"{codebook.variable(item)}: {level}" for item, level in self.terms()]
        return pd.DataFrame({"item": words, "is_share": False})

    def traits(self, codebook: Codebook) -> Traits:
        """Return what the classes are like, in real units."""
        return Traits([], np.empty((self.k, 0)), np.empty((self.k, 0)))

    def curves(self, classes: pd.Index, at: Any = None, level: float = 0.95) -> pd.DataFrame:
        raise DataError(f"The {self.name} model has no curves in time.")

    def differences(self, classes: pd.Index) -> pd.DataFrame:
        raise DataError("These classes have no severities. Fit with model='severity'.")

    def variant(self) -> dict[str, Any]:
        """Return the cells that, with ``k``, tell this fit's row of a selection table."""
        return {}

    def details(self, codebook: Codebook) -> list[str]:
        """Return what the model adds to an answer, after the line for each class."""
        return []

    def cautions(self) -> list[str]:
        """Return the model's own reasons to doubt that its classes are subgroups."""
        return []

    def notes(self, codebook: Codebook) -> list[str]:
        return []

    def methods(self, codebook: Codebook) -> list[Step]:
        """Say what the model is, for a methods paragraph."""
        return []

    def tables(self, classes: pd.Index, codebook: Codebook) -> dict[str, pd.DataFrame]:
        """Return the model's own tables by caption, laid out as ``side_by_side`` takes them."""
        return {}

    def headings(self, codebook: Codebook) -> dict[str, Heading]:
        """Head the columns that only this model's tables have."""
        return {}

    def plots(self, assigned: pd.Series, codebook: Codebook) -> dict[str, Plot]:
        """Return the model's own figures, given the size of each class by its name."""
        return {}


P = TypeVar("P", bound=Parameters)


@dataclass(frozen=True)
class Evidence:
    """Whether classes are real."""

    verdict: Literal["none", "continuum", "subgroups"]
    answer: str  # One sentence.
    reasons: list[str]  # The comparisons behind it.
    cautions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    """Where one start has got to.

    ``score`` is the log-likelihood, less BIC's ``price`` of any parameters that the run chose for
    itself. It is minus infinity before the first climb, and where the likelihood has no maximum.
    """

    state: Any  # The optimiser's own.
    score: float = -np.inf
    steps: int = 0
    converged: bool = False
    price: float = 0.0


class Optimiser(ABC, Generic[P]):
    """Fits ``k`` classes to weighted patients. Tolerances are in units of log-likelihood."""

    k: int
    rough: float  # The tolerance at which the leading starts can be told from the rest.
    hasty: float  # The same, where only the one best is wanted.
    finest: float = 1e-10  # The tolerance of a final fit.
    refit: float = REFIT_TOLERANCE  # That of a refit that is only one of many.
    same_optimum: float = 0.1  # Scores this close are one optimum.
    unfinished: float = 0.0  # How much more the leader may gain, by alone climbing to the end.
    replications: int = 3  # By default, starts go on until so many reach the best optimum,
    first_starts: int  # beginning with so many,
    most_starts: int  # and never passing so many.

    @abstractmethod
    def start(self, seed: int, number: int) -> Run:
        """Return the start of this number, whose random draws follow from ``seed``."""

    @abstractmethod
    def resume(self, parameters: P) -> Run:
        """Return a start at given parameters."""

    @abstractmethod
    def climb(self, run: Run, tolerance: float, most_steps: int = MOST_STEPS) -> Run:
        """Go on until the gain falls below the tolerance, or the run has had its steps."""

    @abstractmethod
    def parameters(self, run: Run) -> P:
        """Return the fit that a run has reached."""

    def for_subsamples(self, scores: Floats) -> list[int]:
        """Number the starts of a subsample's fit, given the scores of the whole cohort's."""
        return list(range(min(self.first_starts, SUBSAMPLE_STARTS)))

    def restart(self, run: Run) -> Run | None:
        """Return a start near a run's end, from which it may escape a poor optimum."""
        return None


class Mixture(ABC, Generic[P]):
    """A model and its patients. Arrays have a row for each patient that the roster uses."""

    parameter_type: ClassVar[type[Parameters]]
    roster: Roster

    @classmethod
    @abstractmethod
    def of_new(cls, parameters: P, table: pd.DataFrame, id: Hashable | None) -> Self:
        """Read new patients as those of a fit were read."""

    @abstractmethod
    def optimiser(self, k: int, weights: Floats | None = None) -> Optimiser[P]:
        """Set up a fit to these patients, or to the subsample or resample that ``weights`` pick."""

    @abstractmethod
    def classify(self, parameters: P) -> tuple[Floats, Floats]:
        """Return each patient's posterior probabilities, and their log-likelihood."""

    @abstractmethod
    def simulated(self, parameters: P, seed: int) -> tuple[Self, Integers]:
        """Draw patients with these patients' gaps, a row each; and their classes, from 0."""

    @abstractmethod
    def fewest_observed(self, labels: Integers) -> float:
        """Count the patients behind the class estimate that has the fewest, but has any."""

    @property
    def weights(self) -> Floats:
        return self.roster.weights

    def posteriors(self, parameters: P) -> Floats:
        return self.classify(parameters)[0]

    def posterior_table(self, parameters: P, classes: pd.Index) -> pd.DataFrame:
        """Return the posteriors on the user's index. With no answers, they are the shares."""
        posteriors = self.roster.spread(self.posteriors(parameters), parameters.shares)
        return pd.DataFrame(posteriors, self.roster.index, classes)

    def identified(self, k: int) -> bool:
        """Whether the data have as many free cells as ``k`` classes have parameters."""
        return True

    def collapse(self) -> str:
        """Say how a fit comes to have no maximum, and what to do."""
        return "a class that closed in on a few patients. Lower k."

    def no_maximum(self, k: int) -> FitError:
        return FitError(f"With {k} classes, every start ended with {self.collapse()}")

    def recorded(self) -> dict[str, Floats]:
        """Say how much is known of each patient, in columns that ``quality`` averages by class."""
        return {}

    def observed(self) -> dict[Hashable, Mask]:
        """Mark, for each item, the patients who answered it."""
        return {}

    def severities(self, parameters: P) -> pd.DataFrame:
        raise DataError("These classes have no severities. Fit with model='severity'.")

    def residual_pairs(self, parameters: P) -> pd.DataFrame:
        raise DataError(f"The {parameters.model} model has no residuals for pairs of items.")

    def cautions(self, parameters: P, codebook: Codebook) -> list[str]:
        """Say how these patients belie the model, if that could create classes."""
        return []

    def methods(self, codebook: Codebook) -> list[Step]:
        """Say how the patients entered the fit, and what was done about their gaps."""
        return []

    def plots(
        self, parameters: P, labels: Integers, assigned: pd.Series, codebook: Codebook
    ) -> dict[str, Plot]:
        """Return the model's figures that show patients. ``labels`` count from 0."""
        return {}
