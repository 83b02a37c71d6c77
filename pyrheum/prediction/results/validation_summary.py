"""A validation's tables, notes and account of its measures."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from pyrheum.core.errors import quoted
from pyrheum.core.headings import Heading
from pyrheum.core.prose import capitalised, joined, p_cell
from pyrheum.prediction.diagnostics import performance, pooled
from pyrheum.prediction.diagnostics.representative import representative
from pyrheum.prediction.outcomes.ordered_levels import Graded
from pyrheum.prediction.results.validation_answer import OPTIMISTIC, Contest, commonest_fault
from pyrheum.prediction.training.resamples import Resamples
from pyrheum.prediction.training.splits import Holdout
from pyrheum.prediction.wording.estimator_steps import criterion_words, option_name, option_value
from pyrheum.prediction.wording.names import ModelWords, in_sentence
from pyrheum.prediction.wording.training_steps import split_names
from pyrheum.stats.measure_words import (
    COUNTS,
    change_text,
    measure_headings,
    measure_text,
    side_by_side,
)

_BESIDE = 3  # Models whose estimates and intervals fit across a page.
_BY_SPLIT = 3  # Measures that fit beside a split's name and size.
_DIFFERENCE = {"estimate": "gap", "conf_low": "gap_low", "conf_high": "gap_high"}


def glance(runs: Sequence[Resamples]) -> pd.DataFrame:
    """Return the sizes, and the best candidate's mean."""
    best = performance.best(runs)
    frame, name = best.frame, best.frame.outcome.metrics[0].name
    row: dict[str, Any] = {"n": len(frame), "n_patients": frame.n_patients}
    row |= frame.counts | {"n_splits": len(best.plan.splits)}
    return pd.DataFrame([row | {"best": str(best.candidate), name: best.mean}])


def tables(contest: Contest) -> dict[str, pd.DataFrame]:
    """Return the tables by caption, the one that compares the candidates first."""
    runs, first, title = contest.runs, contest.runs[0], contest.metric.title
    found = {"The models, on patients that they had not seen": _compared(contest)}
    if len(runs) == 1:
        found = {}
    for start in range(0, len(runs), _BESIDE):
        means = {contest.name(run): contest.means(run) for run in runs[start : start + _BESIDE]}
        caption = "All measures" if found else "Performance on patients that it had not seen"
        if len(runs) > _BESIDE:
            caption += f" of {joined(map(in_sentence, means))}"
        found[caption] = side_by_side(means)
    if groups := contest.left_out_groups:
        found |= {f"{groups.subject.name}: {k}": v for k, v in groups.tables().items()}
    if isinstance(first.frame.outcome, Graded):
        found |= pooled.pooled_calibration(runs).tables()
    if len(runs) > 2:
        pairs = contest.pairs[["model", "against", *_DIFFERENCE, "p_holm"]].rename(
            columns=_DIFFERENCE
        )
        found[f"Differences in {title}, the first model less the second"] = pairs.assign(
            model=pairs["model"].map(contest.names), against=pairs["against"].map(contest.names)
        )
    by_split = _by_split(contest, performance.by_split).drop(columns="cutoff", errors="ignore")
    spared = [x.name for x in first.frame.outcome.metrics if x.name != "accuracy"][:_BY_SPLIT]
    hidden = [x.name for x in first.frame.outcome.metrics if x.name not in spared]
    found["Each test set"] = by_split.drop(columns=hidden)
    if first.cutoffs[0] is not None:
        found["Patients classed in each test set"] = _by_split(contest, performance.confusion)
        holdout = isinstance(first.plan.splitter, Holdout) and first.frame.weights is None
        if holdout and first.scores[contest.metric.name].notna().any():
            typical = representative(runs, contest.best)
            found[typical.headline()] = next(iter(typical.tables().values()))
    if len(chosen := _choices(contest)):
        found["What the training sets chose"] = chosen
    return found


def _compared(contest: Contest) -> pd.DataFrame:
    rows, main = [], contest.metric.name
    for run in contest.runs:
        means, row = contest.means(run), dict[str, Any](model=contest.name(run))
        lead = None if run is contest.best else contest.lead_over(run)
        second = next((x for x in ("r_squared", "slope") if x in means.index), None)
        shown = {main: means.loc[main], "behind": lead}
        for name, own in (shown | ({second: means.loc[second]} if second else {})).items():
            for end, key in ("", "estimate"), ("_low", "conf_low"), ("_high", "conf_high"):
                row[name + end] = float("nan") if own is None else own[key]
        chance = contest.chance(run)
        chosen = run is contest.best and chance.beats_chance
        rows.append(row | {"p_chance": chance.p_value, "chosen": chosen})
    return pd.DataFrame(rows)


def _by_split(contest: Contest, table: Callable[[Resamples], pd.DataFrame]) -> pd.DataFrame:
    splits = split_names(contest.best)
    parts = {contest.name(run): table(run).assign(split=splits) for run in contest.runs}
    whole = pd.concat(parts, names=["model"]).reset_index("model").reset_index(drop=True)
    return whole if len(parts) > 1 else whole.drop(columns="model")


def _choices(contest: Contest) -> pd.DataFrame:
    """Count how often each setting, and each predictor, was chosen."""
    rows = []
    for run in contest.runs:
        counts: Counter[tuple[str, str]] = Counter()
        for pipeline in run.pipelines:
            chosen = pipeline.tuning.chosen.items()
            counts.update((capitalised(option_name(k)), option_value(v)) for k, v in chosen)
            if pipeline.features.is_narrowed:
                labels = ModelWords(pipeline, run.frame.codebook).codebook
                counts.update(("Predictor", labels.variable(x)) for x in pipeline.features.kept)
        ordered = sorted(counts.most_common(), key=lambda pair: pair[0][0])
        rows += [(contest.name(run), *choice, n) for choice, n in ordered]
    return pd.DataFrame(rows, columns=["model", "option", "value", "n_splits"])


def headings(contest: Contest) -> dict[str, Heading]:
    """Head the columns of ``tables``."""
    outcome, groups = contest.best.frame.outcome, contest.left_out_groups
    names = [each.name for each in (*outcome.metrics, *outcome.pooled_metrics)]
    allowing = "allowing for the number of"
    return {
        **{name: Heading(name, written=measure_text) for name in contest.names.values()},
        **(groups.headings() if groups else {}),
        **measure_headings(["slope", "intercept", "observed_to_expected"]),
        **measure_headings(names),
        **COUNTS,
        "behind": Heading("Behind the best", f"in {contest.metric.title}", change_text),
        "p_chance": Heading("p against chance", f"{allowing} models", p_cell),
        "gap": Heading("Difference", written=change_text),
        "against": Heading("Against"),
        "p_holm": Heading("p", f"{allowing} pairs", p_cell),
        "curve": Heading("Predictions"),
        "split": Heading("Test set"),
        "n_competing": Heading("Competing events"),
        "option": Heading("Choice of"),
        "value": Heading("Chosen"),
        "n_splits": Heading("Splits"),
    }


def notes(contest: Contest) -> list[str]:
    """Return what a reader must know before relying on the numbers."""
    runs, first = contest.runs, contest.runs[0]
    found, n = contest.outcome.notes(), len(first.plan.splits)
    if first.plan.test_cutoff:
        found.append(OPTIMISTIC)
    criteria: dict[str, list[str]] = {}
    for run in runs:
        if criterion := run.pipelines[0].tuning.criterion:
            criteria.setdefault(criterion_words(criterion), []).append(contest.name(run))
    for how, who in criteria.items():
        found.append(f"Tuned in each split for {how}: {joined(map(in_sentence, who))}.")
    if lopsided := int(first.scores.iloc[:, 0].isna().sum()):
        found.append(
            f"{lopsided:,} of {n:,} test sets have only one outcome, and are left out of the "
            "measures that need both. pooled() uses every prediction."
        )
    if n == 1:
        found.append("One split has no interval over splits.")
        if first.cutoffs[0] is not None:
            found[-1] += " representative() gives DeLong's."
    if groups := contest.left_out_groups:
        found += groups.differences()
    found += _unseen_notes(runs)
    for run in runs:
        n_troubled, fault = commonest_fault(run)
        if n_troubled:
            found.append(f"{contest.name(run)}, in {n_troubled:,} of {n:,} splits. {fault}")
    return found


def _unseen_notes(runs: Sequence[Resamples]) -> list[str]:
    levels: dict[str, dict[Any, None]] = {}
    splits: dict[str, set[int]] = {}
    for run in runs:
        for position, pipeline in enumerate(run.pipelines):
            for j, codes, _ in pipeline.features.unseen:
                name, known = run.frame.columns[j].name, run.frame.columns[j].levels or ()
                levels.setdefault(name, {}).update(dict.fromkeys(known[code] for code in codes))
                splits.setdefault(name, set()).add(position)
    labels = runs[0].frame.codebook
    return [
        f"In {len(splits[name]):,} of {len(runs[0].seeds):,} splits a level of "
        f"{labels.variable(name)!r} ({quoted(labels.level(name, x) for x in levels[name])}) is "
        "only among the test rows, which are predicted as if they had the commonest level. Merge "
        "rare levels."
        for name in levels
    ]
