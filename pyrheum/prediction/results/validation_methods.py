"""How a validation measured and compared its models, for a methods paragraph."""

from pyrheum.core import references as cite
from pyrheum.core.account import Step
from pyrheum.core.prose import joined
from pyrheum.prediction.outcomes.ordered_levels import Graded
from pyrheum.prediction.outcomes.time_to_event import TimeToEvent
from pyrheum.prediction.results.validation_answer import Contest
from pyrheum.prediction.training.resamples import Resamples
from pyrheum.prediction.wording.names import OutcomeWords
from pyrheum.stats.measure_words import CUTOFF_WORDS, measure_name


def measuring_steps(contest: Contest) -> list[Step]:
    """Say how performance was measured, and the models compared."""
    best, groups = contest.best, contest.left_out_groups
    steps = [*_measures(best), *_cutoff(best), *_tests(contest)]
    return steps + (groups.methods() if groups else [])


def _measures(run: Resamples) -> list[Step]:
    plan, outcome, known = run.plan, run.frame.outcome, run.scores.notna().any()
    averaged = joined(map(measure_name, known.index[known]))
    steps = []
    if averaged and len(plan.splits) == 1:
        steps.append(Step(f"The test set gave the {averaged}."))
    elif averaged:
        sentence = f"The test sets gave the mean {averaged}, with corrected resampled t intervals"
        if len(set(plan.tested)) < len(plan.tested):
            sentence += " that gave no credit for repeats"
        steps.append(Step(f"{sentence}.", [cite.NADEAU_2003]))
    main = outcome.metrics[0].name
    if not known[main]:
        steps.append(Step(f"No test set had its own {measure_name(main)}, so they were pooled."))
    if whole := joined(measure_name(each.name) for each in outcome.pooled_metrics):
        sentence = f"The {whole} came from all the test predictions"
        sentence += " of each repeat" if len(plan.repeats) > 1 else ""
        sources = [] if isinstance(outcome, Graded) else [cite.VAN_CALSTER_2016]
        steps.append(Step(f"{sentence}, with intervals widened for chance in training.", sources))
    if isinstance(outcome, TimeToEvent) and outcome.judges_risks:
        risk = OutcomeWords.of(run.frame).prediction
        steps.append(Step(f"Measures of the {risk} were weighted for censoring."))
    return steps


def _cutoff(run: Resamples) -> list[Step]:
    if rule := run.plan.test_cutoff:
        return [Step(f"The cutoff was chosen by {CUTOFF_WORDS[rule]} in each test set.")]
    if run.cutoffs[0] is None or run.pipelines[0].decision.rule:
        return []
    return [Step(f"A risk of {run.cutoffs[0]:g} or more counted as positive.")]


def _tests(contest: Contest) -> list[Step]:
    has_several = len(contest.best.plan.splits) > 1
    sentence = (
        "Performance was tested against chance by a score test of the outcome on the ranks of the "
        "test predictions"
    )
    sentence += ", its variance doubled for the overlap of splits" if has_several else ""
    if contest.n_tried > 1:
        sentence += f", with Bonferroni's correction for {contest.n_tried} models"
    steps = [Step(f"{sentence}.")]
    if len(contest.runs) > 1 and contest.pairs["p_value"].notna().any():
        holm = ", with Holm's correction" if len(contest.runs) > 2 else ""
        how = f"by paired corrected t tests of the {contest.metric.title}{holm}"
        steps.append(Step(f"Models were compared {how}."))
    return steps
