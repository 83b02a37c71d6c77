"""The figures of a regression's effects, of its penalty, and its nomogram."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.figures import BLUE, GREY, VERMILION
from pyrheum.prediction.figures.terms import (
    axis_title,
    limit_columns,
    panels_of,
    ratio_axis,
    term_axis,
)
from pyrheum.stats.figure_labels import wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LETTER = 1.3  # The width of a character of a nomogram's label, in hundredths of an axis.


def curves(ax: Axes, table: pd.DataFrame, ratio: str | None, level: float) -> None:
    """Draw a panel for each predictor: its effect against its reference value, with any band."""
    names = list(dict.fromkeys(table["term"]))
    middle, *ends = limit_columns(ratio)
    for name, panel in zip(names, panels_of(ax, len(names), share=False), strict=True):
        own = table[table["term"] == name]
        panel.plot(own["value"], own[middle], color=BLUE)
        if banded := ends[0] in own:
            panel.fill_between(
                own["value"], own[ends[0]], own[ends[1]], color=BLUE, alpha=0.15, lw=0
            )
        reference, nothing = own["reference"].iloc[0], 1 if ratio else 0
        panel.axhline(nothing, color=GREY, lw=0.8, ls="--")
        panel.plot(reference, nothing, "o", color=BLUE, ms=4)
        if ratio:
            panel.set_yscale("log")
            ratio_axis(panel.yaxis, *panel.get_ylim())
        panel.set(
            xlabel=wrapped(f"{name}, against {reference:.4g}", 28),
            ylabel=wrapped(axis_title(ratio, level if banded else None), 24),
        )


def side_by_side(ax: Axes, table: pd.DataFrame, ratio: str | None, level: float) -> None:
    """Draw each effect alone and adjusted."""
    columns = limit_columns(ratio)
    for shift, color, (name, own) in zip(
        (-0.15, 0.15), (GREY, BLUE), table.groupby("model", sort=False), strict=True
    ):
        rows = term_axis(ax, own["term"], len(own)) + shift
        middle, low, high = own[columns].where(own[columns].notna().all(axis=1)).to_numpy().T
        ax.plot(middle, rows, "s", color=color, ms=4, label=name)
        ax.hlines(rows, low, high, color=color, lw=1.2)
    ax.axvline(1 if ratio else 0, color=GREY, lw=0.8, ls="--")
    if ratio:
        ax.set_xscale("log")
        ratio_axis(ax.xaxis, *ax.get_xlim())
    ax.set_xlabel(axis_title(ratio, level))
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)


def penalty_path(ax: Axes, path: pd.DataFrame, chosen: float) -> None:
    """Draw the held-out deviance and its standard error, with the number of terms above."""
    low, high = path["deviance"] - path["std_error"], path["deviance"] + path["std_error"]
    ax.fill_between(path["penalty"], low, high, color=BLUE, alpha=0.15, lw=0)
    ax.plot(path["penalty"], path["deviance"], color=BLUE)
    ax.axvline(chosen, color=VERMILION, lw=1, ls="--")
    ax.set(xscale="log", xlabel="Penalty", ylabel="Cross-validated deviance")
    ratio_axis(ax.xaxis, *ax.get_xlim())
    marked, top = path.iloc[:: -(-len(path) // 10)], ax.secondary_xaxis("top")
    top.set_xticks(marked["penalty"], marked["n_terms"].astype(str))
    top.minorticks_off()
    top.set_xlabel("Terms kept")


class Ruler(NamedTuple):
    """One axis of a nomogram: where each label is, from 0 to 100."""

    name: str
    places: Floats
    labels: list[str]
    ordered: bool = True  # Whether the labels are numbers, of which some may be left out.


def nomogram(ax: Axes, rulers: list[Ruler]) -> None:
    """Draw the rulers downwards. Where a curved effect turns back, its labels change sides."""
    for row, ruler in enumerate(rulers):
        places = ruler.places
        ax.hlines(row, places.min(), places.max(), color="black", lw=0.9)
        if ruler.ordered:
            turns = np.sign(np.gradient(places)) if len(places) > 1 else np.ones(1)
            sides = np.where(turns == turns[0], -1, 1)
        else:
            sides = np.where(places.argsort().argsort() % 2, 1, -1)
        free = {-1: -np.inf, 1: -np.inf}  # On each side, where the last label ended.
        for i in places.argsort():
            place, label, side = places[i], ruler.labels[i], sides[i]
            half = _LETTER * (len(label) + 1) / 2
            if ruler.ordered and place - half < free[side]:
                continue
            middle = max(place, free[side] + half)  # A level's name moves along, on a leader.
            free[side] = middle + half
            ax.plot([place, middle], [row, row + 0.1 * side], color="black", lw=0.7)
            ax.text(
                middle,
                row + 0.13 * side,
                label,
                ha="center",
                va="bottom" if side < 0 else "top",
                size=8,
            )
    ax.set_yticks(range(len(rulers)), [wrapped(each.name, 24) for each in rulers])
    ax.set(xlim=(-6, 104), ylim=(len(rulers) - 0.5, -0.6), xticks=[])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
