"""The grids of curves, means and differences."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from textwrap import fill
from typing import TYPE_CHECKING, Any

import pandas as pd

from pyrheum.core.figures import GREY, PALETTE
from pyrheum.stats.figure_labels import wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_Y_LABELS = {"curves": "Relative mean", "means": "Mean", "differences": "Difference"}
_PAGE = (8.0, 10.2)  # Inches that a page shrinks so that 9 points stay at least 7.
_LETTERS_ACROSS = 84  # Of titles, in that width.


def grid_size(rows: int, columns: int) -> tuple[float, float]:
    """Fit the panels on a page, unless that would make them under an inch a side."""
    width = min(max(4.6, 1.0 + 1.8 * columns), max(_PAGE[0], 1.0 + 1.1 * columns), 60)
    height = min(max(3.6, 1.0 + 1.4 * rows), max(_PAGE[1], 1.0 + 1.1 * rows), 60)
    return width, height


def draw_grid(
    table: pd.DataFrame,
    ax: Axes,
    kind: str,
    *,
    groups: Mapping[Hashable, str],
    arms: Mapping[Hashable, str],
    titles: Mapping[Hashable, str],
    xlabel: str,
) -> None:
    """Draw a table of curves, means or differences, with a panel for each group and endpoint.

    ``groups`` and ``arms`` give their captions, empty for none. Arms are coloured in that order.
    ``titles`` are the endpoints'.
    """
    differences = kind == "differences"
    colors = {arm: PALETTE[number % len(PALETTE)] for number, arm in enumerate(arms)}
    drawn = table["arm"].unique().tolist()
    legend = [(text, colors[arm]) for arm, text in arms.items() if text and arm in drawn]
    shown, endpoints = table["group"].unique().tolist(), table["endpoint"].unique().tolist()
    letters = min(max(_LETTERS_ACROSS // len(endpoints) - 3, 11), 22)
    # The adjusted band of one small class would flatten the rest of its column.
    grid = _grid(ax, len(shown), len(endpoints), legend, "none" if differences else "col")
    for group, row in zip(shown, grid, strict=True):
        row[0].set_ylabel(_Y_LABELS[kind])
        if groups[group]:
            row[-1].annotate(groups[group], (1.04, 0.5), xycoords="axes fraction", va="center")
        for endpoint, panel in zip(endpoints, row, strict=True):
            if row is grid[0]:
                panel.set_title(fill(titles[endpoint], letters, break_long_words=False))
            if row is grid[-1]:
                panel.set_xlabel(fill(xlabel, letters, break_long_words=False))
            rows = table[(table["group"] == group) & (table["endpoint"] == endpoint)]
            _panel(panel, rows, colors, kind)


def _grid(
    ax: Axes, rows: int, columns: int, legend: list[tuple[str, str]], sharey: Any
) -> list[list[Axes]]:
    """Divide the axes into panels under a legend."""
    if rows == columns == 1:
        _legend(ax, legend, loc="best")
        return [[ax]]
    ax.set_axis_off()
    place = ax.get_subplotspec() or ax.figure.add_gridspec(1, 1, **_edges(ax))[0]
    parts = place.subgridspec(2, 1, height_ratios=[0.15, max(rows, 2)], hspace=0)
    key = ax.figure.add_subplot(parts[0])
    key.set_axis_off()
    _legend(key, legend, loc="center", ncols=min(columns + 1, 3))
    layout = parts[1].subgridspec(rows, columns)
    return list(layout.subplots(sharex=True, sharey=sharey, squeeze=False).tolist())


def _panel(panel: Axes, rows: pd.DataFrame, colors: dict[Hashable, str], kind: str) -> None:
    differences = kind == "differences"
    if rows["conf_low"].isna().all():
        text = "No band" if rows["estimate"].notna().any() else "Not estimable"
        panel.text(0.98, 0.96, text, transform=panel.transAxes, ha="right", va="top")
    if differences:
        panel.axhline(0, color="black", linewidth=0.6, linestyle="--")
    elif kind == "curves":
        panel.axhline(1, color=GREY, linewidth=0.6, linestyle=":")
    for arm, own in rows.groupby("arm", sort=False):
        _band(panel, own, colors[arm])
        if differences:
            found = own[own["significant"]]
            panel.plot(found["time"], found["estimate"], "o", color=colors[arm], markersize=3.5)


def _edges(ax: Axes) -> dict[str, float]:
    return dict(zip(["left", "bottom", "right", "top"], ax.get_position().extents, strict=True))


def _band(panel: Axes, rows: pd.DataFrame, color: str) -> None:
    time = rows["time"].to_numpy(dtype=float)
    # Joined across visits at which the endpoint was not due, but broken where a band is refused.
    due = (rows["problem"] != "no values").to_numpy()
    low, high = rows["conf_low"][due], rows["conf_high"][due]
    panel.fill_between(time[due], low, high, color=color, alpha=0.2, linewidth=0)
    panel.plot(time[due], rows["estimate"][due], color=color, linewidth=1.3)


def _legend(ax: Axes, entries: list[tuple[str, str]], **place: Any) -> None:
    from matplotlib.lines import Line2D

    if entries:
        lines = [Line2D([], [], color=color) for _, color in entries]
        ax.legend(lines, [wrapped(text) for text, _ in entries], **place)
