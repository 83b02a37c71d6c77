"""What a reader calls a model, its outcome, its predictors and their values."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import quoted
from pyrheum.core.prose import BARE_STATUSES, capitalised, joined, timed
from pyrheum.data.levels import level_name
from pyrheum.formula.term_words import (
    Choices,
    condition_words,
    frame_words,
    term_words,
    variable_words,
    whole_term_words,
)
from pyrheum.formula.variables import Variable
from pyrheum.prediction.model_frame import ModelFrame
from pyrheum.prediction.models.adapter import Adapter
from pyrheum.prediction.outcomes.binary import Binary
from pyrheum.prediction.outcomes.ordered_levels import Graded
from pyrheum.prediction.outcomes.outcome import Outcome
from pyrheum.prediction.outcomes.time_to_event import TimeToEvent
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.training.resamples import Resamples
from pyrheum.stats.scored_rows import EventWords

# The first words of models' names that lose their capital in a sentence, as Cox does not.
_COMMON_WORDS = {"Elastic-net", "Gradient", "K-nearest", "Lasso", "Linear", "Logistic", "Naive"}
_COMMON_WORDS |= {"Proportional", "Ridge"}
_WITH_ARTICLE = ("Random forest", "Stacked model", "Support vector machine")


def model_name(model: Adapter) -> str:
    """Name a kind of model, without its size."""
    return "Stacked model" if model.stacks else capitalised(model.title.partition(" (")[0])


def in_sentence(name: str) -> str:
    """Write a model's name as it stands after a sentence's first word."""
    lowered = name[0].lower() + name[1:]
    if name.startswith(_WITH_ARTICLE):
        return f"the {lowered}"
    return lowered if name.partition(" ")[0] in _COMMON_WORDS else name


def opening(name: str) -> str:
    """Write a model's name as it opens a sentence."""
    return capitalised(in_sentence(name)) if name.startswith(_WITH_ARTICLE) else name


def _own_name(given: str, model: Adapter) -> str:
    """Keep a name that the user made up."""
    return model_name(model) if given in (model.name, type(model.estimator).__name__) else given


def candidate_names(runs: Sequence[Resamples]) -> dict[str, str]:
    """Name a validation's candidates, by their names in ``tidy()``."""
    names = {}
    for run in runs:
        formula, model = run.candidate
        name = _own_name(model, run.pipelines[0].model)
        names[str(run.candidate)] = f"{name} ({formula})" if formula else name
    uses = Counter(names.values())
    return {key: name if uses[name] == 1 else f"{name} ({key})" for key, name in names.items()}


def some(words: Sequence[str], most: int = 6) -> str:
    """List the first few of some words."""
    rest = [f"{len(words) - most:,} more"] if len(words) > most else []
    return joined([*words[:most], *rest])


@dataclass(frozen=True)
class OutcomeWords:
    """An outcome in the user's labels. ``variable`` is the formula's left side."""

    outcome: Outcome
    variable: Variable
    codebook: Codebook

    @classmethod
    def of(cls, frame: ModelFrame) -> Self:
        return cls(frame.outcome, frame.formula.outcome, frame.codebook)

    @property
    def name(self) -> str:
        """What is modelled: "Flare", "Outcome: Poor" or "time to Death"."""
        outcome, codebook = self.outcome, self.codebook
        if isinstance(outcome, Binary):
            yes_no = set(outcome.labels) == {0, 1}
            return condition_words(self.variable, outcome.labels[1], codebook, yes_no=yes_no)
        if isinstance(outcome, TimeToEvent):
            return f"time to {self._ending(outcome)}"
        return variable_words(self.variable, codebook)

    @property
    def event(self) -> str:
        """What a risk is of, which is ``name`` unless there is a horizon: "Death by 52 weeks"."""
        outcome = self.outcome
        if not isinstance(outcome, TimeToEvent) or outcome.at is None:
            return self.name
        time = variable_words(self.variable.arguments[-2], self.codebook)
        return f"{self._ending(outcome)} by {timed(f'{outcome.at:g}', time)}"

    def _ending(self, outcome: TimeToEvent) -> str:
        status, yes_no = self.variable.arguments[-1], {*outcome.labels, *outcome.censored} <= {0, 1}
        words = condition_words(status, outcome.labels[0], self.codebook, yes_no=yes_no)
        variable, _, level = words.partition(": ")
        if variable.casefold() not in BARE_STATUSES or level.isdigit() or level.casefold() == "no":
            return words
        return level or "the event"

    def level(self, label: Any) -> str:
        """Word one of the outcome's classes or levels."""
        is_timed = isinstance(self.outcome, TimeToEvent)
        variable = self.variable.arguments[-1] if is_timed else self.variable
        name = "" if variable.compares else variable.columns[0]
        yes_no = not is_timed and set(self.outcome.labels) == {0, 1}
        return self.codebook.level(name, label, yes_no=yes_no)

    @property
    def competing(self) -> str:
        """The kinds of event that compete with the one of interest, if there are any."""
        others = self.outcome.labels[1:] if isinstance(self.outcome, TimeToEvent) else ()
        return joined(f'"{self.level(label)}"' for label in others)

    def notes(self) -> list[str]:
        """Return what a reader must know about how the outcome was read."""
        outcome, notes = self.outcome, []
        if isinstance(outcome, Graded) and outcome.unused:
            unused = quoted(map(self.level, outcome.unused))
            notes.append(f"Nobody has {self.name} = {unused}, so that level is dropped.")
        if self.competing:
            notes.append(
                f'The status {self.competing} competes with "{self.level(outcome.labels[0])}". '
                "Risks allow for that; hazard ratios, C and the slope are cause-specific."
            )
        if isinstance(outcome, TimeToEvent) and outcome.at is not None:
            whole = "Counts of events, hazard ratios, C and the slope are of all follow-up."
            notes.append(f'Risks are of "{self.event}". {whole}')
            if outcome.late:
                notes.append("Some rows enter late, so those risks are given but not judged.")
        return notes

    @property
    def levels(self) -> dict[str, str]:
        """The words for each level, by the name that tables give it."""
        return {level_name(label): self.level(label) for label in self.outcome.labels}

    @property
    def for_curves(self) -> EventWords:
        """Two classes, as a ROC curve takes their words."""
        return EventWords(self.name, *self.levels.values())

    @property
    def prediction(self) -> str:
        """What ``Outcome.main`` gives, as it stands in a sentence."""
        outcome = self.outcome
        if isinstance(outcome, Graded):
            return f"probability of {self.name}: {self.level(outcome.labels[-1])}"
        if isinstance(outcome, TimeToEvent):
            return "log hazard ratio" if outcome.at is None else f"risk of {self.event}"
        return f"{'probability of' if isinstance(outcome, Binary) else 'predicted'} {self.name}"

    @property
    def predictions(self) -> str:
        """What the model gives, as a sentence's subject."""
        is_number = self.outcome.main_column == "predicted"
        return "The predictions" if is_number else "The predicted risks"


@dataclass(frozen=True, eq=False)
class ModelWords:
    """A pipeline in the user's labels."""

    pipeline: Pipeline
    declared: Codebook
    choices: Choices = field(default_factory=dict)

    @property
    def name(self) -> str:
        return model_name(self.pipeline.model)

    @property
    def outcome(self) -> OutcomeWords:
        pipeline = self.pipeline
        return OutcomeWords(pipeline.model.outcome, pipeline.formula.outcome, self.declared)

    @property
    def about(self) -> str:
        """The model and its outcome, for a headline."""
        return f"{in_sentence(self.name)} for {self.outcome.name}"

    @cached_property
    def _indicators(self) -> dict[str, str]:
        """The column that each missing indicator flags."""
        features = self.pipeline.features
        sources, n = features.sources, len(features.columns)
        places = range(len(sources)) if self.pipeline.members else features.used
        return {
            column.name: features.columns[sources[j]].name
            for j, column in zip(places, features.design.columns, strict=True)
            if j >= n
        }

    @cached_property
    def codebook(self) -> Codebook:
        """The declared labels, and one for each missing indicator."""
        flags = self._indicators.items()
        return self.declared | Codebook(
            {flag: f"{self.declared.variable(source)} missing" for flag, source in flags}
        )

    @cached_property
    def _levels(self) -> dict[str, tuple[Any, ...] | None]:
        return {column.name: column.levels for column in self.pipeline.features.columns}

    def is_yes_no(self, name: str) -> bool:
        """Say whether a column has only 0 and 1."""
        values = self._levels.get(name) or self.choices.get(name, ())
        return set(values) == {0, 1} or name in self._indicators

    def value(self, name: str, value: Any) -> str:
        """Word a predictor's level or number."""
        return self.codebook.level(name, value, yes_no=self.is_yes_no(name))

    @cached_property
    def terms(self) -> dict[str, str]:
        """The words for each ``term`` of the model's ``tidy()``."""
        pipeline, features, outcome = self.pipeline, self.pipeline.features, self.outcome
        if pipeline.members:
            words = [_own_name(name, each.model) for name, each in pipeline.members.items()]
        elif features.takes == "variables":
            words = frame_words(features.design, self.codebook)
        else:
            words = term_words(features.design, self.codebook, self.choices)
        thresholds = {
            f"{low}|{high}": f"Threshold from {outcome.levels[low]} to {outcome.levels[high]}"
            for low, high in pairwise(outcome.levels)
        }
        own = dict(zip(features.terms, words, strict=True))
        return {"(Intercept)": "Intercept"} | thresholds | own

    def reworded(self, sentences: Sequence[str]) -> list[str]:
        """Put words in place of the terms that an estimator quotes, which knows only R's names."""
        if not sentences:
            return []
        words = {quoted([term]): quoted([own]) for term, own in self.terms.items()}
        known = re.compile("|".join(map(re.escape, words)))
        return [known.sub(lambda found: words[found[0]], each) for each in sentences]

    @property
    def cautions(self) -> list[str]:
        """What went wrong in the fit."""
        return self.reworded(self.pipeline.model.cautions())

    @cached_property
    def whole_terms(self) -> dict[str, str]:
        """The words for each term of the formula, with a factor's levels taken together."""
        return whole_term_words(self.pipeline.formula, self.codebook)
