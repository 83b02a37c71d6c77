"""Choosing the number of classes, and how stable they are."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.figures import BLUE, GREY, VERMILION
from pyrheum.mixture.figures.class_axes import MARKERS, label_classes, legend_above

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LINES, _MOST_TICKS = 500, 15
_CRITERIA = {"bic": "BIC", "sabic": "BIC adjusted for sample size", "aic": "AIC"}


def draw_criteria(ax: Axes, table: pd.DataFrame, k: int) -> None:
    for (criterion, name), marker in zip(_CRITERIA.items(), MARKERS, strict=False):
        ax.plot(table["k"], table[criterion], marker=marker, ms=4, label=name)
    _mark_choice(ax, table, k, "bic")
    ax.set_ylabel("Information criterion (lower is better)")
    legend_above(ax)


def draw_rivals(ax: Axes, table: pd.DataFrame, by: str, chosen: pd.Series) -> None:
    """Draw a line of BIC for each value of the column ``by``."""
    for (name, rows), marker in zip(table.groupby(by, sort=False), MARKERS, strict=False):
        ax.plot(rows["k"], rows["bic"], marker=marker, ms=4, label=str(name))
    ticks = table[~table["k"].isin(table["k"][chosen]) | chosen].drop_duplicates("k")
    _mark_choice(ax, ticks.sort_values("k"), table["k"][chosen].iloc[0], "bic")
    ax.set_ylabel("BIC (lower is better)")
    legend_above(ax)
    # One class of the worst model would flatten all the rest, so lines may run off the top.
    lowest, own = table["bic"].min(), table["bic"][table[by] == table[by][chosen].iloc[0]]
    gap = table.groupby(by)["bic"].min().max() - lowest
    reach = max(4 * (own.max() - own.min()), 1.5 * gap)
    if reach and lowest + reach < table["bic"].max():
        ax.set_ylim(lowest - 0.05 * reach, lowest + reach)
        ax.set_ylabel("BIC (lower is better;\nthe worst fits are off the top)")


def draw_subsample_bic(ax: Axes, table: pd.DataFrame, fits: pd.DataFrame, k: int) -> None:
    each = fits["bic"].to_numpy().reshape(-1, len(table))[:_MOST_LINES]
    lines = ax.plot(table["k"], each.T, color=GREY, lw=0.5, alpha=0.35, marker=".", ms=2)
    lines[0].set_label("Each subsample")
    ax.plot(table["k"], table["mean_bic"], color=BLUE, lw=2, marker="o", ms=4, label="Mean")
    _mark_choice(ax, table, k, "mean_bic")
    ax.set_ylabel("BIC (lower is better)")
    legend_above(ax)


def draw_pac(ax: Axes, table: pd.DataFrame, k: int) -> None:
    ax.plot(table["k"], table["pac"], marker="o", ms=4, clip_on=False)
    _mark_choice(ax, table, k, "pac")
    ax.set(ylabel="Ambiguous pairs of patients (PAC)", ylim=(0, 1.2 * table["pac"].max() or 0.01))
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def draw_matrix(ax: Axes, consensus: Floats, labels: Integers, assigned: pd.Series) -> None:
    image = ax.imshow(consensus, cmap="Blues", vmin=0, vmax=1, interpolation_stage="data")
    middles, edges = label_classes(ax, labels, assigned)
    ax.set_xticks(list(middles.values()), [str(assigned.index[c]) for c in middles])
    if assigned.index.dtype.kind not in "iu":
        ax.tick_params(axis="x", labelrotation=90)
    ax.vlines(edges, -0.5, len(labels) - 0.5, color="black", lw=0.6)
    ax.set_xlabel("Patients, by class")
    ax.figure.colorbar(image, ax=ax, shrink=0.6, label="Share of subsamples in the same class")


def _mark_choice(ax: Axes, table: pd.DataFrame, k: int, column: str) -> None:
    chosen = table[column][table["k"] == k]
    ring: dict[str, Any] = {"ms": 11, "mfc": "none", "mec": VERMILION, "mew": 1.5}
    ax.plot([k], chosen, "o", clip_on=False, **ring)
    ax.axvspan(k - 0.3, k + 0.3, color=VERMILION, alpha=0.08, lw=0)
    ax.text(
        k, 0.98, "Chosen", transform=ax.get_xaxis_transform(), ha="center", va="top", c=VERMILION
    )
    ax.set(xlabel="Number of classes", xticks=table["k"].iloc[:: -(-len(table) // _MOST_TICKS)])
    ax.yaxis.set_major_formatter("{x:,.10g}")
