"""Comparisons of classes: forests of ratios, and outcomes with their limits."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pyrheum.core.figures import PALETTE, Plot
from pyrheum.mixture.figures.class_axes import (
    MARKERS,
    PAGE_HEIGHT,
    PAGE_WIDTH,
    class_title,
    legend_above,
    panels,
    wrapped,
)
from pyrheum.stats.survival_figures import draw_ratios

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_RATIOS, _MOST_PANELS, _ACROSS = 120, 12, 3


def forest_plot(
    kind: str, table: pd.DataFrame, ratio: str, limits: str, caption: str
) -> dict[str, Plot]:
    """Offer a forest of term, estimate, conf_low and conf_high, if it has anything to show."""
    values = table[["estimate", "conf_low", "conf_high"]].to_numpy()
    table = table[np.all(np.isfinite(values) & (values > 0), axis=1)].head(_MOST_RATIOS)
    if table.empty:
        return {}
    terms = [wrapped(term, 38) for term in table["term"]]

    def draw(_: object, ax: Axes) -> None:
        draw_ratios(table.assign(term=terms), ax)
        ax.set_xlabel(wrapped(f"{ratio} ({limits})", 36))

    height = 0.9 + len(table) * (0.2 + 0.13 * max(term.count("\n") for term in terms))
    return {
        kind: Plot(draw, caption, (PAGE_WIDTH, height), len(table) > 1 and height <= PAGE_HEIGHT)
    }


def means_plot(table: pd.DataFrame, limits: str) -> Plot:
    """Draw each ``panel`` of a table, with a row for each class, marked by any ``arm``."""
    parts = list(table.groupby("panel", sort=False))[:_MOST_PANELS]
    classes, rows = table["class"].unique(), -(-len(parts) // _ACROSS)
    columns = -(-len(parts) // rows)

    def draw(_: object, ax: Axes) -> None:
        grid = panels(ax, rows, columns, sharey=True)
        for panel, (_, part) in zip(grid.flat, parts, strict=False):
            arms = list(part.groupby("arm", sort=False)) if "arm" in part else [("", part)]
            for a, (arm, own) in enumerate(arms):
                y = np.arange(len(own)) + (a - (len(arms) - 1) / 2) * 0.5 / len(arms)
                panel.hlines(y, own["conf_low"], own["conf_high"], color=PALETTE[a])
                panel.plot(own["estimate"], y, MARKERS[a], ms=4, c=PALETTE[a], label=str(arm))
            outcome, is_share = part[["outcome", "is_share"]].iloc[0]
            panel.set_xlabel(wrapped(outcome, 66 // columns), size=9)
            panel.locator_params(axis="x", nbins=4)
            if is_share:
                panel.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        for panel in grid.flat[len(parts) :]:
            panel.set_axis_off()
        grid[0, 0].set_yticks(
            range(len(classes)), [wrapped(class_title(x), 18, 2) for x in classes]
        )
        grid[0, 0].set_ylim(len(classes) - 0.5, -0.5)
        if "arm" in table:
            legend_above(grid[0, 0], 5.5 / columns)

    height = rows * (0.9 + 0.28 * len(classes)) + (0.5 if "arm" in table else 0)
    caption = f"Each class's mean or share ({limits}), allowing for patients in the wrong class."
    return Plot(draw, caption, (PAGE_WIDTH if columns > 1 else 5, min(height, PAGE_HEIGHT)))
