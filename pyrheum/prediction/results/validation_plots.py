"""A validation's figures: those that need only its stored predictions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.figures import Plot
from pyrheum.core.prose import capitalised, interval_name
from pyrheum.prediction.diagnostics import performance, pooled
from pyrheum.prediction.diagnostics.judging import curves_plot
from pyrheum.prediction.diagnostics.pooled_measures import by_groups, judged_rows
from pyrheum.prediction.diagnostics.roc_curves import roc_curves, roc_plots
from pyrheum.prediction.figures import comparisons
from pyrheum.prediction.figures.binding import drawing
from pyrheum.prediction.results.validation_answer import Contest
from pyrheum.prediction.training.resamples import Resamples
from pyrheum.prediction.wording.subject import Subject
from pyrheum.stats.figure_labels import rows_height
from pyrheum.stats.score_figures import benefit_plot

Matching = Callable[[str | None, str | None], list[Resamples]]


def plots(contest: Contest, matching: Matching) -> dict[str, Plot]:
    """Return them by kind. Where no model beats chance, a report has only the first."""
    first, n, title = contest.runs[0], len(contest.runs), contest.metric.title
    caption = f"The {title} in each test set (grey), and its mean with a confidence interval."
    caption += "" if contest.metric.chance is None else " The dashed line is chance."
    height = 1.1 + max(0.36 * n, rows_height(contest.names.values(), comparisons.NAME_WIDTH))
    found = {"performance": Plot(drawing(_performance, contest), caption, (6.0, height))}
    kinds: dict[str, tuple[Any, Plot]] = {}

    def in_groups(runs: Sequence[Resamples]) -> Any:
        run = performance.best(runs)
        return by_groups(run, Subject(contest.name(run), contest.outcome), None)

    if groups := contest.left_out_groups:
        kinds["forest"] = in_groups, groups.plots()["forest"]
    judged = judged_rows(first.frame, first.plan.tested)
    predictions = np.concatenate(first.predictions)
    if judged.outcome.varies(judged.y):
        if first.cutoffs[0] is not None and judged.weights is None:
            kinds |= {kind: (roc_curves, plot) for kind, plot in roc_plots(n).items()}
            kinds["calibration"] = pooled.pooled_calibration, pooled.calibration_plot(n)
        elif pairs := judged.paired(predictions):
            kinds["calibration"] = pooled.pooled_calibration, curves_plot(n * len(pairs))
        if judged.has_risks(predictions):
            kinds["decision_curve"] = pooled.pooled_decision_curve, benefit_plot(n)
    is_useful = any(contest.chance(run).beats_chance for run in contest.runs)
    outcome = contest.outcome
    horizon = "" if outcome.event == outcome.name else f' Risks are of "{outcome.event}".'
    for kind, (diagnose, plot) in kinds.items():
        draw = drawing(_diagnosed, kind, diagnose, plot, matching)
        caption = plot.caption + ("" if kind == "forest" else horizon)
        found[kind] = Plot(draw, caption, plot.size, plot.reported and is_useful)
    return found


def _diagnosed(
    ax: Any,
    kind: str,
    diagnose: Callable[[list[Resamples]], Any],
    plot: Plot,
    matching: Matching,
    *,
    model: str | None = None,
    formula: str | None = None,
    **options: Any,
) -> None:
    result = diagnose(matching(model, formula))
    result.plots().get(kind, plot).draw(result, ax, **options)


def _performance(ax: Any, contest: Contest, *, metric: str | None = None) -> None:
    measure, plan = contest.best.frame.outcome.metric(metric), contest.best.plan
    scores = pd.DataFrame({contest.name(each): each.measured(measure) for each in contest.runs})
    means = pd.DataFrame(plan.averaged(own, measure) for _, own in scores.items())
    label = f"{capitalised(measure.title)} ({interval_name(plan.level)})"
    if plan.test_cutoff and measure.needs_cutoff:
        label += ", optimistic"
    comparisons.performance(ax, means, scores, label, measure.chance)
