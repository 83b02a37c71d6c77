"""Classes' curves in time, over the observed means and the patients' own paths."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pyrheum.core.figures import PALETTE
from pyrheum.mixture.figures.class_axes import (
    MARKERS,
    PAGE_HEIGHT,
    PAGE_WIDTH,
    legend_above,
    panels,
    sized_titles,
    wrapped,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ACROSS = 4


@dataclass(frozen=True)
class Drawing:
    curves: pd.DataFrame  # class, score, time, estimate, conf_low, conf_high
    assigned: pd.Series
    time_label: str
    labels: dict[Hashable, str]  # Of the scores.
    logged: list[Hashable]  # The scores that get a log axis.

    @property
    def scores(self) -> list[Hashable]:
        return list(self.curves["score"].unique())

    def title(self, c: int, between: str = " ") -> str:
        return str(sized_titles(self.assigned, between).iloc[c])


def size_of(scores: int, panels: int = 1) -> tuple[float, float]:
    """Size a figure with so many ``panels`` for each score."""
    rows = scores * _shape(panels)[0]
    return PAGE_WIDTH, min(3.8 if rows == panels == 1 else 0.9 + 2.0 * rows, PAGE_HEIGHT)


def _shape(panels: int) -> tuple[int, int]:
    rows = -(-panels // _MOST_ACROSS)
    return rows, -(-panels // rows)


def draw_curves(ax: Axes, drawing: Drawing, means: pd.DataFrame | None = None) -> None:
    """Draw all classes together, in a panel for each score."""
    grid = _panels(ax, drawing, 1)
    for score, (panel,) in zip(drawing.scores, grid, strict=True):
        for c in range(len(drawing.assigned)):
            _class_curve(panel, drawing, means, score, c)
        _bands(dict.fromkeys(range(len(drawing.assigned)), panel), drawing, score)
    legend_above(grid[0][0])


def draw_paths(ax: Axes, drawing: Drawing, means: pd.DataFrame, visits: pd.DataFrame) -> None:
    """Draw a panel for each score and class. ``visits`` has class, score, patient, time, value."""
    grid = _panels(ax, drawing, len(drawing.assigned))
    for score, row in zip(drawing.scores, grid, strict=True):
        for c, panel in enumerate(row):
            own = _rows(visits, drawing, score, c)
            breaks = np.flatnonzero(np.diff(own["patient"])) + 1
            times, values = (
                np.insert(own[x].to_numpy(), breaks, np.nan) for x in ("time", "value")
            )
            panel.plot(times, values, color="0.55", lw=0.4, marker=".", ms=1, alpha=0.6, zorder=1)
            _class_curve(panel, drawing, means, score, c)
            if row is grid[0] or len(row) > _MOST_ACROSS:
                name, _, size = drawing.title(c, "\n").rpartition("\n")
                panel.set_title(f"{wrapped(name, 18, 2)}\n{size}", size=9)
        _bands(dict(enumerate(row)), drawing, score)


def _rows(table: pd.DataFrame, drawing: Drawing, score: Hashable, c: int) -> pd.DataFrame:
    return table[(table["score"] == score) & (table["class"] == drawing.assigned.index[c])]


def _class_curve(
    panel: Axes, drawing: Drawing, means: pd.DataFrame | None, score: Hashable, c: int
) -> None:
    curve, color = _rows(drawing.curves, drawing, score, c), PALETTE[c % len(PALETTE)]
    panel.plot(curve["time"], curve["estimate"], color=color, lw=2, label=drawing.title(c))
    if means is not None:
        seen, marker = _rows(means, drawing, score, c), MARKERS[c % len(MARKERS)]
        panel.plot(seen["time"], seen["mean"], marker, color=color, ms=5, mec="white", mew=0.6)


def _bands(axes: dict[int, Axes], drawing: Drawing, score: Hashable) -> None:
    """Add the limits last: where few patients remain, they must not stretch the axis."""
    low, high = axes[0].get_ylim()
    for c, panel in axes.items():
        curve, color = _rows(drawing.curves, drawing, score, c), PALETTE[c % len(PALETTE)]
        limits = curve["conf_low"].clip(lower=low), curve["conf_high"].clip(upper=high)
        panel.fill_between(curve["time"], *limits, color=color, alpha=0.22, lw=0, zorder=1.5)
        panel.set_ylim(low, high)


def _panels(ax: Axes, drawing: Drawing, each: int) -> list[list[Axes]]:
    """Divide the axes into so many panels for each score, which share their scales."""
    from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

    rows, columns = _shape(each)
    grid = panels(ax, len(drawing.scores) * rows, columns, sharex=True)
    blocks = grid.reshape(len(drawing.scores), -1)
    for score, block in zip(drawing.scores, blocks, strict=True):
        for place, panel in enumerate(block):
            if place:
                panel.sharey(block[0])
            if place % columns:
                panel.tick_params(labelleft=False)
            else:
                panel.set_ylabel(wrapped(drawing.labels[score], 40 if len(grid) == 1 else 20))
            panel.margins(y=0.08)
            panel.set_visible(place < each)
        if score in drawing.logged:
            block[0].set_yscale("log")
            block[0].yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            block[0].yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
            block[0].yaxis.set_minor_formatter(NullFormatter())
    for panel in blocks[-1][each - columns : each]:
        panel.tick_params(labelbottom=True)
        panel.set_xlabel(wrapped(drawing.time_label, 70 // columns))
    return [list(block[:each]) for block in blocks]
