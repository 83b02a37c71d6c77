"""What a result says of itself in words: its answer, how it was reached, and what it reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from pyrheum.core.prose import filled


@dataclass(frozen=True)
class Answer:
    """What a reader came for, in plain words and short enough for a phone's first screen.

    Attributes
    ----------
    conclusion : str
        One sentence.
    cautions : list of str
        What would make it wrong to rely on the conclusion.
    details : list of str
        What supports it or fills it out, such as a line for each class.
    """

    conclusion: str
    cautions: Sequence[str] = ()
    details: Sequence[str] = ()

    def sentences(self) -> list[str]:
        """Return all of it, in the order in which it is read."""
        return [self.conclusion, *self.cautions, *self.details]

    def __str__(self) -> str:
        lines = [filled(self.conclusion)]
        lines += [filled(caution, "! ") for caution in self.cautions]
        lines += [filled(detail, "- ") for detail in self.details]
        return "\n".join(lines)


@dataclass(frozen=True)
class Step:
    """A sentence of the methods paragraph, in the past tense.

    ``sources`` are from ``references``. ``software`` names the distributions, other than pyrheum,
    that did the step, so that their versions are given.
    """

    sentence: str
    sources: Sequence[str] = ()
    software: Sequence[str] = ()


class Topic(Enum):
    """What a result can put into a report that TRIPOD+AI or GRoLTS asks for."""

    # Either of these brings in TRIPOD+AI.
    MODEL_BUILDING = auto()  # The kind of model, its predictors' coding, tuning and selection.
    PERFORMANCE = auto()  # Measures with intervals, and how the predictions were made.
    INTERNAL_VALIDATION = auto()  # How the data were split or resampled.
    EXTERNAL_VALIDATION = auto()
    FULL_MODEL = auto()  # Enough to predict for a new patient.
    THRESHOLD = auto()  # What the model gives, and how any cutoff was chosen.
    PERFORMANCE_BY_GROUP = auto()
    UPDATING = auto()
    SAMPLE_SIZE = auto()  # A calculation of the size that is needed.
    PARTICIPANT_FLOW = auto()
    CHARACTERISTICS = auto()
    MISSING_DATA = auto()  # How gaps were handled, and how many rows were left out.

    # This one brings in GRoLTS: starts, criteria, the models tried and the chosen one's estimates.
    CLASSES = auto()
    ENTROPY = auto()
    SIZES_IN_EACH_MODEL = auto()  # The patients in each class, for every model tried.
    CLASS_COVARIATES = auto()
    # GRoLTS's items on time and curves apply only with this: the time metric and the mean curves.
    TRAJECTORIES = auto()
    VISIT_TIMES = auto()  # The mean and spread of the times of each visit.
    OBSERVED_DISTRIBUTION = auto()
    WITHIN_CLASS_VARIANCES = auto()  # Rival random effects were compared.
    INDIVIDUAL_CURVES = auto()
