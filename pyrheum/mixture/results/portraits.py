"""The figures that show what classes are like, and which of them leads a report."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from pyrheum.core.figures import Plot
from pyrheum.mixture.domains import Domains
from pyrheum.mixture.figures import profile_figures, shaded_table
from pyrheum.mixture.figures.body_map import body_plot
from pyrheum.mixture.figures.class_axes import sized_titles
from pyrheum.mixture.traits import by_domain

# Gives ``Traits.table`` for the user's domains; with a level, it adds limits if it can.
Tabulate = Callable[[Domains | None, float | None], pd.DataFrame]

# The main figure is the first of these that a fit has.
_FOR_SUBGROUPS = ["curves", "table"]
_FOR_ONE_CLASS = ["severity", "paths", "curves", "table"]
_FOR_SLICES = ["severity", "slices", "paths", "curves", "table"]


def portraits(tabulate: Tabulate, assigned: pd.Series, own: dict[str, Plot]) -> dict[str, Plot]:
    """Return these figures around a model's ``own``."""
    traits, k, titles = tabulate(None, None), len(assigned), sized_titles(assigned)
    if traits.empty:
        return own

    def profiles(_: object, ax: Any, domains: Domains | None = None, level: float = 0.95) -> None:
        profile_figures.draw_profiles(ax, tabulate(domains, level), titles)

    def totals(_: object, ax: Any, domains: Domains | None = None) -> None:
        profile_figures.draw_totals(ax, by_domain(tabulate(domains, None)), titles)

    def table(_: object, ax: Any, domains: Domains | None = None) -> None:
        shaded_table.draw_table(ax, tabulate(domains, None), assigned)

    plots, of_items = {}, not (traits["scale"] == "course").any()
    if of_items:
        caption = "Each item's mean in each class. Any 95% limits take the classes as fitted."
        size = profile_figures.profiles_size(traits, k)
        plots["profiles"] = Plot(profiles, caption, size, reported=False)
    who = "each class is" if k > 1 else "the patients are"
    caption = (
        f"What {who} like, as the model estimates it. A percentage is a share of patients; other "
        "values are means."
    )
    if span := shaded_table.shared_span(traits):
        caption += f" Grades run from {span}."
    plots["table"] = Plot(table, caption, shaded_table.table_size(traits, k), of_items and k > 1)
    if body := body_plot(traits, sized_titles(assigned, "\n")):
        plots["body"] = body
    if n_domains := by_domain(traits)["domain"].nunique():
        caption = "Each class's mean total of the yes/no and graded items in each domain."
        size = 2 + 1.5 * n_domains, 1.3 + 0.32 * k
        plots["totals"] = Plot(totals, caption, size, reported=False)
    return plots | own if of_items else own | plots


def for_a_report(plots: dict[str, Plot], k: int, *, slices: bool) -> dict[str, Plot]:
    """Make the main figure the first that is reported. The default stays first of all."""
    kinds = _FOR_ONE_CLASS if k == 1 else _FOR_SLICES if slices else _FOR_SUBGROUPS
    default = next(iter(plots))
    main = next((kind for kind in kinds if kind in plots), default)
    # A body map of slices would show them as kinds of disease.
    hidden = {default, "body"} if slices else {default}
    plots = {x: replace(y, reported=False) if x in hidden else y for x, y in plots.items()}
    first = {default: plots[default], main: replace(plots[main], reported=True)}
    return first | {kind: plot for kind, plot in plots.items() if kind not in first}
