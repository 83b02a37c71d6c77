"""The figures of ROC curves, learning curves, missing values and reduced models."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyrheum.core.figures import BLUE, GREY, PALETTE, VERMILION
from pyrheum.core.prose import capitalised, interval_name
from pyrheum.stats.figure_labels import wrapped
from pyrheum.stats.score_figures import line_legend, unit_square

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 6  # Splits that get a colour and a line of the legend.
_DASHES = ["-", "--", ":"]


def roc_by_split(
    ax: Axes,
    overall: pd.DataFrame,
    means: pd.DataFrame,
    points: pd.DataFrame,
    areas: pd.DataFrame,
    level: float,
) -> None:
    """Draw the curves of the model with the best mean AUC, under their mean."""
    _roc_axes(ax)
    best = overall.loc[overall["estimate"].idxmax()]
    points, areas = (t[t["model"] == best["model"]] for t in (points, areas))
    curves = points.groupby("split", sort=False)
    for k, ((split, own), area) in enumerate(zip(curves, areas["auc"], strict=True)):
        style: dict[str, Any] = {"color": GREY, "lw": 0.6, "alpha": 0.4}
        if len(areas) <= _MOST_NAMED:
            name = f"Split {split}" if isinstance(split, int) else str(split)
            style = {"color": PALETTE[k], "lw": 1, "label": f"{name}: AUC {area:.2f}"}
        elif k == 0:
            style["label"] = f"Each of {len(areas):,} splits"
        ax.plot(1 - own["specificity"], own["sensitivity"], **style)
    if len(areas) > 1:
        _mean_roc(ax, means, level, best, "Mean", color="black", lw=2)
    line_legend(ax, loc="lower left", bbox_to_anchor=(0, 1), title=wrapped(best["model"], 44))


def roc_by_model(ax: Axes, overall: pd.DataFrame, means: pd.DataFrame, level: float) -> None:
    """Draw each model's mean curve."""
    _roc_axes(ax)
    for k, (_, row) in enumerate(overall.iterrows()):
        turn, colour = divmod(k, len(PALETTE))
        style = {"color": PALETTE[colour], "ls": _DASHES[turn % len(_DASHES)], "lw": 1.3}
        _mean_roc(ax, means, level, row, row["model"], **style)
    line_legend(ax, loc="lower left", bbox_to_anchor=(0, 1))


def _roc_axes(ax: Axes) -> None:
    unit_square(ax, 1.0, "1 \N{MINUS SIGN} specificity", "Sensitivity")


def _mean_roc(
    ax: Axes, means: pd.DataFrame, level: float, row: pd.Series, name: str, **style: Any
) -> None:
    mean, label = means[means["model"] == row["model"]], f"{name}: AUC"
    label += f" {row['estimate']:.2f}"
    if row["conf_high"] > row["conf_low"]:
        label += f" ({interval_name(level)} {row['conf_low']:.2f} to {row['conf_high']:.2f})"
    x, y = np.append(0, 1 - mean["specificity"]), np.append(0, mean["sensitivity"])
    ax.plot(x, y, label=label, **style)


def learning_curve(ax: Axes, table: pd.DataFrame, model: str, measure: str) -> None:
    """Draw the measure on training and test rows against the training size."""
    for part, name, color in [("train", "Training rows", VERMILION), ("test", "Test rows", BLUE)]:
        own = table[table["set"] == part]
        _banded(ax, own["n_rows"], own, color, name)
    ax.set(xlabel="Rows trained on", ylabel=capitalised(measure), title=wrapped(model, 44))
    ax.legend(fontsize=8)


def missing_values(ax: Axes, table: pd.DataFrame, model: str, measure: str) -> None:
    """Draw the measure against the share of values blanked."""
    _banded(ax, 100 * table["fraction"], table, BLUE, None)
    ax.set(xlabel="Values blanked (%)", ylabel=capitalised(measure), title=wrapped(model, 44))


def _banded(ax: Axes, x: pd.Series, table: pd.DataFrame, color: str, label: str | None) -> None:
    ax.fill_between(x, table["conf_low"], table["conf_high"], color=color, alpha=0.15, lw=0)
    ax.plot(x, table["estimate"], "o-", color=color, ms=4, label=label)


def by_size(ax: Axes, table: pd.DataFrame, model: str, measure: str) -> None:
    """Draw the measure for each number of predictors, from the fewest to the full model."""
    places = np.arange(len(table))
    ax.axhline(table["estimate"].iloc[-1], color=GREY, lw=0.8, ls="--")
    ax.vlines(places, table["conf_low"], table["conf_high"], BLUE)
    ax.plot(places, table["estimate"], "o", color=BLUE)
    ax.set_xticks(places, [*map(str, table["size"].iloc[:-1]), "All"])
    ax.set(xlabel="Predictors", ylabel=capitalised(measure), xlim=(-0.5, len(table) - 0.5))
    ax.set_title(wrapped(model, 44))
