"""What the results that look into one model share."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyrheum.core.account import Answer, Step
from pyrheum.core.result import Result
from pyrheum.prediction.wording.names import OutcomeWords, in_sentence, opening

ONLY_NOISE = "Any ranking of the predictors, or risk for a patient, may be only noise."


@dataclass(frozen=True)
class Subject:
    """A model in words, with the steps that made it. ``at_chance`` if a validation found it so."""

    name: str
    outcome: OutcomeWords
    at_chance: bool = False
    steps: Sequence[Step] = ()

    @property
    def model(self) -> str:
        """Its name as it stands in a sentence."""
        return in_sentence(self.name)

    @property
    def title(self) -> str:
        """Its name over a figure, which may be shown without its caption."""
        return f"{self.name} (no better than chance)" if self.at_chance else self.name

    @property
    def doubts(self) -> list[str]:
        """The caution that every account of such a model needs."""
        doubt = f"{opening(self.name)} did not beat chance in validation."
        return [doubt] if self.at_chance else []

    def no_finding(self, what: str) -> Answer:
        """Answer for a ranking of predictors, or the like, from a model at chance."""
        return Answer(
            f"{what}: {self.model} did not beat chance, so it may have learnt only noise."
        )

    def captioned(self, caption: str) -> str:
        """Mark a table or a figure that could be taken for a finding."""
        return (
            f"Not a finding, as the model did not beat chance. {caption}"
            if self.at_chance
            else caption
        )


@dataclass(kw_only=True, repr=False, eq=False)
class Diagnostic(Result):
    """A result about one model."""

    subject: Subject

    def methods(self) -> list[Step]:
        return list(self.subject.steps)
