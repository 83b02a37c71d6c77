"""Which figures a fitted model's terms give."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from pyrheum.core.figures import Plot
from pyrheum.core.result import Result
from pyrheum.prediction.figures import effect_plots, terms
from pyrheum.prediction.figures.binding import drawing
from pyrheum.prediction.interpretation.effects import curves_size
from pyrheum.prediction.interpretation.term_kinds import curved_terms, curved_variables
from pyrheum.prediction.wording.names import ModelWords


def coefficient_plots(
    words: ModelWords, tidy: Callable[..., pd.DataFrame], curves: Callable[..., Result] | None
) -> dict[str, Plot]:
    """Return a forest of the straight terms, curves for the rest, and how a penalty was chosen."""
    pipeline, model, plots = words.pipeline, words.pipeline.risk_model, dict[str, Plot]()
    if not (model.ratio or model.coefficients()):
        return plots
    curved = curved_terms(pipeline)
    straight = {name: words.terms[name] for name in pipeline.features.terms if name not in curved}

    def draw_forest(_: object, ax: Any, *, top: int = terms.MOST_TERMS, **interval: Any) -> None:
        table = tidy(**interval)
        table = table[table["term"].isin(straight)]
        table = table.assign(term=table["term"].map(straight))
        terms.forest(ax, table, model.ratio, interval.get("level", 0.95), top=top)

    def draw_curves(_: object, ax: Any, **options: Any) -> None:
        assert curves is not None
        curves(**options).plot(ax=ax)

    if straight:
        caption = terms.axis_title(model.ratio, None)
        caption += "s for one unit of each term, or against the reference level."
        caption += " Splines and polynomials are left out." if curved else ""
        plots[f"{model.ratio or 'difference'}s"] = Plot(
            draw_forest, caption, terms.size(straight.values()), reported=len(straight) > 1
        )
    if curved and curves is not None:
        n = len({name for own in curved_variables(pipeline.formula).values() for name in own})
        caption = "The effect of each curved term, against the median, which is marked."
        plots["curves"] = Plot(draw_curves, caption, curves_size(n))
    if (path := getattr(pipeline.model.estimator, "path_", None)) is not None:
        draw = drawing(effect_plots.penalty_path, path, pipeline.model.estimator.penalty_)
        caption = "The held-out deviance, and the penalty that was chosen."
        plots["penalty"] = Plot(draw, caption, (5.0, 3.8), reported=False)
    return plots


def bar_plots(words: ModelWords, table: pd.DataFrame, positive: Any) -> dict[str, Plot]:
    """Return a figure for each column of ``tidy()`` that ranks the terms."""
    plots: dict[str, Plot] = {}
    table = table.assign(term=table["term"].map(words.terms))
    for column, (kind, label) in terms.BARS.items():
        if column in table:
            axis = label
            if column == "standardized":
                axis += f"; positive means {words.outcome.level(positive)}"
            draw, size = drawing(terms.bars, table, column, axis), terms.size(table["term"])
            plots[kind] = Plot(draw, f"{label}, largest first.", size, reported=not plots)
    return plots
