"""What a validation found: which model is best, how well it does, or that none beats chance."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer
from pyrheum.core.prose import p_text, percent_text
from pyrheum.formula.term_words import choices_in
from pyrheum.prediction.diagnostics import performance
from pyrheum.prediction.diagnostics.by_group import ByGroup
from pyrheum.prediction.diagnostics.chance import AgainstChance, against_chance
from pyrheum.prediction.diagnostics.pooled_measures import by_groups, validated_calibration
from pyrheum.prediction.outcomes.metric import Metric
from pyrheum.prediction.results.fit_notes import too_few
from pyrheum.prediction.results.training_summary import Validated
from pyrheum.prediction.training.resamples import Resamples
from pyrheum.prediction.training.splits import LeaveOut
from pyrheum.prediction.wording.names import (
    ModelWords,
    OutcomeWords,
    candidate_names,
    in_sentence,
    opening,
    some,
)
from pyrheum.prediction.wording.subject import ONLY_NOISE, Subject
from pyrheum.prediction.wording.training_steps import splits_words
from pyrheum.stats.measure_words import (
    measure_text,
    plain_classification,
    plain_performance,
    with_interval,
)

MOST_SETTINGS = 50  # Left out in turn. More are patients, too small to be measured alone.
OPTIMISTIC = (
    "Optimistic: each cutoff was chosen on the test set that it is judged on, which flatters "
    "accuracy, sensitivity, specificity, F1 and MCC."
)
_LEAK = "It is almost never wrong. Check that no predictor gives the outcome away."
_SIGNIFICANT = 0.05
_ROUNDING = 1e-12
_TOO_GOOD = 0.995  # An AUC or C index that clinical predictors almost never reach honestly.


@dataclass(frozen=True, eq=False)
class Contest:
    """A validation's candidates, of ``n_tried`` in all, and what was worked out about each."""

    runs: Sequence[Resamples]
    n_tried: int

    @cached_property
    def best(self) -> Resamples:
        return performance.best(self.runs)

    @property
    def metric(self) -> Metric:
        return self.best.frame.outcome.metrics[0]

    @property
    def level(self) -> float:
        return self.best.plan.level

    @property
    def outcome(self) -> OutcomeWords:
        return OutcomeWords.of(self.best.frame)

    @cached_property
    def names(self) -> dict[str, str]:
        return candidate_names(self.runs)

    def name(self, run: Resamples) -> str:
        return self.names[str(run.candidate)]

    @cached_property
    def _known(self) -> dict[tuple[str, Resamples], Any]:
        return {}

    def chance(self, run: Resamples) -> AgainstChance:
        """Test one candidate, allowing for all that were tried."""
        if ("chance", run) not in self._known:
            self._known["chance", run] = against_chance(run, self.n_tried)
        found: AgainstChance = self._known["chance", run]
        return found

    def means(self, run: Resamples) -> pd.DataFrame:
        """Return one candidate's rows of ``tidy()``, by measure."""
        if ("means", run) not in self._known:
            self._known["means", run] = performance.means(run).set_index("metric")
        return self._known["means", run]

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The differences between candidates in the main measure."""
        return performance.differences(self.runs, self.metric.name)

    def lead_over(self, run: Resamples) -> dict[str, float]:
        """Return by how much the best beats another, with Holm's p-value."""
        lead = self.metric.loss(self.best.scores[self.metric.name], run.scores[self.metric.name])
        both = [str(self.best.candidate), str(run.candidate)]
        pair = self.pairs[self.pairs["model"].isin(both) & self.pairs["against"].isin(both)]
        return run.plan.averaged(lead) | {"p_value": pair["p_holm"].iloc[0]}

    @cached_property
    def left_out_groups(self) -> ByGroup | None:
        """The best candidate's measures in each trial that was left out, if any were."""
        return self._by_left_out(self.best)

    def _by_left_out(self, run: Resamples) -> ByGroup | None:
        if not isinstance(run.plan.splitter, LeaveOut) or len(run.plan.splits) > MOST_SETTINGS:
            return None
        return by_groups(run, Subject(self.name(run), self.outcome), None)

    def _alarms(self, run: Resamples) -> list[str]:
        """Return the doubts that pass to the final model: a leak, or trials that differ."""
        groups = self.left_out_groups if run is self.best else self._by_left_out(run)
        found = groups.differences() if groups else []
        if self.metric.chance is not None and run.mean >= _TOO_GOOD:
            return [_LEAK, *found]
        return found

    def _main(self, run: Resamples) -> str:
        """Give the main measure with its interval, or pooled if no test set has it."""
        row, title = self.means(run).loc[self.metric.name], self.metric.title
        if np.isnan(row["estimate"]):
            return f"pooled {title} {measure_text(performance.pooled(run)['pooled'][0]) or 'none'}"
        return f"{title} {with_interval(row, self.level)}"

    def record(self, run: Resamples) -> Validated:
        """Sum up one candidate, for the model that is then fitted to all the rows."""
        design = splits_words(run.plan.splitter, run.frame.codebook)
        beats = self.chance(run).beats_chance
        verdict = validated_calibration(run, self.means(run)) if beats else None
        cautions = [*(self._alarms(run) if beats else []), *(verdict.cautions if verdict else [])]
        performance = self._main(run)
        if not beats:  # The interval alone may well leave out chance.
            performance += f"; against chance, {p_text(self.chance(run).p_value)}"
            performance += f", allowing for {self.n_tried} models" if self.n_tried > 1 else ""
        return Validated(performance, design, beats, cautions)

    def answer(self) -> Answer:
        """Say what was found."""
        best = self.best
        passed = [run for run in self.runs if self.chance(run).beats_chance]
        if not passed:
            return self._at_chance()
        conclusion, comparison = self._compared()
        means, cautions = self.means(best), self._doubts(passed)
        estimates = means["estimate"].to_dict()
        details = [*comparison, *plain_performance(estimates)]
        if verdict := validated_calibration(best, means):
            cautions, details = cautions + verdict.cautions, details + verdict.details
        if best.cutoffs[0] is not None:
            fixed = len(set(best.cutoffs)) == 1
            at = f"a cutoff of {percent_text(best.cutoffs[0])}" if fixed else "its chosen cutoff"
            details += plain_classification(estimates, at)
        # A rare level may be absent from some training sets.
        fullest = max(best.pipelines, key=lambda each: len(each.features.terms))
        return Answer(conclusion, cautions + too_few(fullest, best.frame), details)

    def _at_chance(self) -> Answer:
        best, outcome, n = self.best, self.outcome.name, len(self.runs)
        p_value = p_text(self.chance(best).p_value)
        if n == 1:
            start = f'{opening(self.name(best))} does not clearly beat chance for "{outcome}"'
            conclusion, test = f"{start}: {self._main(best)}.", f"Against chance, {p_value}."
        else:
            none = "Neither model" if n == 2 else f"None of the {n} models"
            conclusion = f'{none} clearly beats chance at predicting "{outcome}".'
            test = (
                f"The {self._rank}, {in_sentence(self.name(best))}, has {self._main(best)}; "
                f"against chance, {p_value}, allowing for picking the best of {n}."
            )
        size = best.frame.outcome.size(len(best.frame), best.frame.counts)
        rest = f"That does not prove that nothing predicts it: {size} can miss a weak signal."
        return Answer(conclusion, [ONLY_NOISE, *self._optimistic], [test, rest])

    def _compared(self) -> tuple[str, list[str]]:
        """Return the conclusion, and the details of how the best stands among the others."""
        best, outcome, title = self.best, self.outcome.name, self.metric.title
        name, main = opening(self.name(best)), self._main(best)
        if len(self.runs) == 1:
            return f'{name} predicts "{outcome}" better than chance: {main}.', []
        leads = {run: self.lead_over(run) for run in self.runs if run is not best}
        if any(np.isnan(x["p_value"]) and not _is_tie(x) for x in leads.values()):
            return (
                f'These splits cannot test which model of "{outcome}" is better; the {self._rank}, '
                f"{in_sentence(self.name(best))}, has {main}."
            ), []
        level = [run for run, lead in leads.items() if not lead["p_value"] < _SIGNIFICANT]
        second = performance.best(level or list(leads))
        details = [
            f"{name} leads {in_sentence(self.name(second))} in {title} by "
            f"{with_interval(leads[second], self.level)}."
        ]
        if self.chance(best).beats_chance:
            details.append(
                f"It beats chance "
                f"({p_text(self.chance(best).p_value)}, allowing for picking the best of "
                f"{len(self.runs)})."
            )
        if not level:
            among = f"best of the {len(self.runs)} models" if len(leads) > 1 else "better"
            return f'{name} predicts "{outcome}" {among}: {main}.', details
        if behind := [in_sentence(self.name(run)) for run in leads if run not in level]:
            details.insert(1, f"It is clearly better than {some(behind, 4)}.")
        which = f"{len(level) + 1} {'leading ' if behind else ''}models"
        return (
            f'The data cannot tell the {which} of "{outcome}" apart; the best has {main}.',
            details,
        )

    @property
    def _rank(self) -> str:
        """Where no test set has the main measure, ``best`` is only the first."""
        return "first" if np.isnan(self.best.mean) else "best"

    @property
    def _optimistic(self) -> list[str]:
        return [OPTIMISTIC] if self.best.plan.test_cutoff else []

    def _doubts(self, passed: Sequence[Resamples]) -> list[str]:
        """Return what would make it wrong to rely on the best model."""
        best, found, means = self.best, [], self.means(self.best)
        main, chance = means.loc[self.metric.name], self.metric.chance
        if best not in passed:
            found.append(
                f"{opening(self.name(best))} is not shown to beat chance; only "
                f"{some([in_sentence(self.name(run)) for run in passed])} did."
            )
        elif chance is not None and main["conf_low"] <= chance:
            found.append(
                f"How well it does is very uncertain: the interval of its {self.metric.title} "
                f"reaches down to chance, {chance:g}."
            )
        if "r_squared" in means.index and means["estimate"]["r_squared"] <= 0:
            found.append("Its predictions are no closer than giving everyone the mean.")
        found += self._alarms(best)
        n_troubled, fault = commonest_fault(best)
        if 2 * n_troubled > len(best.pipelines):
            found.append(f"Most of its fits had a fault. {fault}")
        return found + self._optimistic


def commonest_fault(run: Resamples) -> tuple[int, str]:
    """Count the splits whose fit went wrong, and word the way in which most of them did."""
    faults = {each: found[0] for each in run.pipelines if (found := each.model.cautions())}
    if not faults:
        return 0, ""
    counts, frame = Counter(faults.values()), run.frame
    typical = max(faults, key=lambda each: counts[faults[each]])
    choices = choices_in(frame.columns, frame.values, frame.codebook)
    return len(faults), ModelWords(typical, frame.codebook, choices).cautions[0]


def _is_tie(lead: dict[str, float]) -> bool:
    """Say whether two models scored the same in each of several splits."""
    return lead["n_splits"] > 1 and abs(lead["estimate"]) < _ROUNDING
