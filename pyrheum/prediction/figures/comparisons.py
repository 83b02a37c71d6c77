"""The figures that set a validation's models side by side."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyrheum.core.figures import BLUE, GREY
from pyrheum.stats.figure_labels import label_rows
from pyrheum.stats.measure_words import measure_text
from pyrheum.stats.score_figures import roc_curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NAME_WIDTH = 19  # Characters in a line of a model's name, with which the figure fits a phone.


def performance(
    ax: Axes, table: pd.DataFrame, by_split: pd.DataFrame, label: str, chance: float | None
) -> None:
    """Draw a row for each model: its mean and interval, over its scores ``by_split``."""
    rows, scores = np.arange(len(table)), by_split.to_numpy().T
    if chance is not None:
        ax.axvline(chance, color=GREY, lw=0.8, ls="--")
    below = rows.repeat(scores.shape[1]) + 0.24
    ax.plot(scores.ravel(), below, "o", color=GREY, ms=3, alpha=0.6, mew=0)
    ax.hlines(rows, table["conf_low"], table["conf_high"], color=BLUE, lw=1.2)
    ax.plot(table["estimate"], rows, "s", color=BLUE, ms=5)
    label_rows(ax, by_split.columns, NAME_WIDTH)
    ax.set_xlabel(label)

    texts = ax.secondary_yaxis("right")
    limits = table[["estimate", "conf_low", "conf_high"]].to_numpy()
    texts.set_yticks(rows, [_written(*row) for row in limits])
    texts.tick_params(length=0)
    texts.spines[:].set_visible(False)


def _written(mean: float, low: float, high: float) -> str:
    return "undefined" if np.isnan(mean) else f"{measure_text(mean)}{_interval(low, high)}"


def _interval(low: float, high: float) -> str:
    return f" ({measure_text(low)} to {measure_text(high)})" if high > low else ""


def split_curves(ax: Axes, measures: pd.DataFrame, curves: dict[str, Any]) -> None:
    """Draw each model's ROC curve in one split, with a dot at its cutoff."""
    table = measures.set_index("metric")
    for i, (name, curve) in enumerate(curves.items()):
        # These intervals follow the groups and the level, which a curve's own do not.
        low, high = table.loc[["auc"], ["conf_low", "conf_high"]].iloc[i]
        roc_curve(curve, ax, label=name, interval=_interval(low, high))
        point = [table.loc[[each], "estimate"].iloc[i] for each in ("specificity", "sensitivity")]
        ax.scatter(1 - point[0], point[1], color=ax.lines[-1].get_color(), s=22, zorder=3)
