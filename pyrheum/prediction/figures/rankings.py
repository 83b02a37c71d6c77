"""Figures with a row for each of the leading predictors."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyrheum.core.arguments import whole_number
from pyrheum.core.figures import BLUE, GREY, VERMILION
from pyrheum.stats.figure_labels import label_rows, rows_height, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TOP = 20  # Rows that can be read on one page.
_MOST_NUMBERED = 15  # Splits whose cells have room for a number.


def height(labels: Iterable[object]) -> float:
    """Return the inches that the default number of rows needs."""
    return 1.5 + rows_height(list(labels)[:TOP])


def _rows(ax: Axes, labels: Iterable[object], total: int, title: str) -> None:
    n = len(label_rows(ax, labels))
    ax.set_ylim(n - 0.5, -0.5)
    ax.set_title(wrapped(title + (f": top {n} of {total:,} predictors" if n < total else ""), 44))


def importance(
    ax: Axes, means: pd.DataFrame, by_split: pd.DataFrame, model: str, label: str, *, top: int = TOP
) -> None:
    """Draw each split's loss behind the mean and its interval."""
    table = means.head(whole_number("top", top))
    losses, places = by_split.to_numpy()[: len(table)], np.arange(len(table))
    ax.axvline(0, color=GREY, lw=0.8)
    spread = places[:, None] + np.linspace(-0.2, 0.2, losses.shape[1] + 2)[1:-1]
    ax.plot(losses.ravel(), spread.ravel(), "o", color=GREY, ms=2.5, mew=0, alpha=0.5)
    ax.hlines(places, table["conf_low"], table["conf_high"], BLUE, zorder=3)
    ax.plot(table["estimate"], places, "o", color=BLUE, ms=5, zorder=4)
    ax.set_xlabel(label)
    _rows(ax, table["term"], len(means), model)


def ranks(ax: Axes, by_split: pd.DataFrame, model: str, *, top: int = TOP) -> None:
    """Shade each predictor's rank in each split."""
    from matplotlib.ticker import MaxNLocator

    table = by_split.head(whole_number("top", top))
    total, n = len(by_split), table.shape[1]
    last = max(min(total, max(top, TOP)), 2)
    image = ax.imshow(table, cmap="Blues_r", vmin=1, vmax=last, aspect="auto", interpolation="none")
    if n <= _MOST_NUMBERED:
        for (row, split), rank in np.ndenumerate(table.to_numpy()):
            color, text = "white" if rank < 1 + 0.4 * (last - 1) else "black", f"{rank:g}"
            if not np.isnan(rank):
                ax.text(split, row, text, ha="center", va="center", color=color, fontsize=7)
    else:
        ticks, extend = MaxNLocator(5, integer=True), "max" if total > last else "neither"
        bar = ax.figure.colorbar(image, ax=ax, label="Rank", ticks=ticks, extend=extend, aspect=30)
        bar.ax.invert_yaxis()
    ticked = range(0, n, -(-n // (15 if table.columns.dtype.kind == "i" else 25)))
    labels = [wrapped(table.columns[k], 20, 1) for k in ticked]
    slanted = sum(len(label) + 1 for label in labels) > 65
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(ticked, labels, **(slant if slanted else {}))
    ax.set_xlabel("Test set")
    ax.spines[:].set_visible(False)
    _rows(ax, table.index, total, model)


def shap_bars(ax: Axes, means: pd.DataFrame, model: str, *, top: int = TOP) -> None:
    """Draw the mean absolute SHAP values."""
    table = means.head(whole_number("top", top))
    ax.barh(range(len(table)), table["estimate"], 0.7, color=BLUE)
    ax.set_xlabel("Mean absolute SHAP value")
    _rows(ax, table["term"], len(means), model)


def beeswarm(
    ax: Axes, shap: pd.DataFrame, levels: pd.DataFrame, model: str, label: str, *, top: int = TOP
) -> None:
    """Draw every row's SHAP values, coloured by the predictor's own value."""
    from matplotlib.colors import LinearSegmentedColormap

    shown = slice(whole_number("top", top))
    values, heights = shap.to_numpy()[:, shown], levels.to_numpy()[:, shown]
    width = (np.ptp(values) or 1.0) / 100
    places = np.column_stack([k + _swarm(own, width) for k, own in enumerate(values.T)])
    colours = LinearSegmentedColormap.from_list("", [BLUE, "#B48EAD", VERMILION])
    ax.axvline(0, color=GREY, lw=0.8, zorder=0)
    dots = ax.scatter(
        values,
        places,
        s=9 if len(values) < 300 else 5,
        c=heights,
        cmap=colours.with_extremes(bad=GREY),
        vmin=0,
        vmax=1,
        lw=0,
        plotnonfinite=True,
    )
    bar = ax.figure.colorbar(dots, ax=ax, aspect=40)
    bar.set_ticks([0, 1], labels=["Low", "High"])
    bar.set_label("Value of the predictor", labelpad=-12)
    ax.set_xlabel(wrapped(f"SHAP value: change in the {label}", 44))
    _rows(ax, shap.columns[shown], shap.shape[1], model)


def _swarm(values: np.ndarray, width: float) -> np.ndarray:
    """Stack dots that would overlap, by turns above and below their line."""
    bins = np.round(values / width)
    order = np.argsort(bins, kind="stable")
    layers = np.empty(len(values))
    layers[order] = np.arange(len(values)) - bins[order].searchsorted(bins[order])
    steps = np.ceil(layers / 2) * (-1) ** layers
    return 0.4 * steps / max(np.abs(steps).max(), 4)


def chosen(ax: Axes, counts: pd.DataFrame, model: str, *, top: int = TOP) -> None:
    """Draw how often each predictor was kept, at each size."""
    shares = counts.pivot(index="term", columns="size", values="share").fillna(0)
    table = shares.loc[shares.sum(axis=1).nlargest(whole_number("top", top)).index]
    thickness = 0.8 / table.shape[1]
    for k, size in enumerate(table):
        places = np.arange(len(table)) - 0.4 + (k + 0.5) * thickness
        ax.barh(places, 100 * table[size], thickness, label=f"Top {size}")
    ax.set(xlabel="Training folds that kept it (%)", xlim=(0, 100))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
    _rows(ax, table.index, len(shares), model)
