"""What figures of classes share: their titles, panels, and axes that run over patients."""

from __future__ import annotations

from textwrap import wrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats, Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARKERS = "os^Dv<>PX*"
PAGE_WIDTH, PAGE_HEIGHT = 6.3, 8.0  # In inches. A larger figure is shrunk in print.
_MOST_DRAWN_PATIENTS = 2_000


def class_title(name: object) -> str:
    return name if isinstance(name, str) else f"Class {name}"


def sized_titles(assigned: pd.Series, between: str = " ") -> pd.Series:
    """Title each class with its size."""
    names = map(class_title, assigned.index) if len(assigned) > 1 else ["All patients"]
    titles = [f"{name}{between}(n = {n:,.0f})" for name, n in zip(names, assigned, strict=True)]
    return pd.Series(titles, assigned.index)


def wrapped(label: object, width: int, most_lines: int = 3) -> str:
    """Break a label into lines. One that is too long loses its middle."""
    lines = wrap(str(label), width)
    if len(lines) > most_lines:  # Long names often differ only at the end: "left" and "right".
        lines = [*lines[: most_lines - 1], f"…{str(label)[1 - width :]}"]
    return "\n".join(lines)


def legend_above(ax: Axes, width: float = PAGE_WIDTH, **options: Any) -> None:
    """Put the legend outside the axes, where its marks cannot pass for data."""
    longest = max(map(len, ax.get_legend_handles_labels()[1]))
    across = max(int(11 * width / (longest + 7)), 1)  # About 11 characters and gaps to the inch.
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.2}
    ax.legend(ncols=across, columnspacing=1.2, **place, **options)


def panels(ax: Axes, rows: int, columns: int, *, width_ratios: Any = None, **sharing: Any) -> Any:
    """Divide the axes into an array of panels. A single panel is the axes themselves."""
    if rows * columns == 1:
        return np.array([[ax]])
    ax.set_axis_off()
    edges = dict(zip(["left", "bottom", "right", "top"], ax.get_position().extents, strict=True))
    place = ax.get_subplotspec() or ax.figure.add_gridspec(1, 1, **edges)[0]
    layout = place.subgridspec(rows, columns, width_ratios=width_ratios)
    return layout.subplots(squeeze=False, **sharing)


def evenly_spaced(rows: Integers, weights: Floats) -> Integers:
    """Take evenly spaced patients from rows in order, no more than a figure can show."""
    ends = np.cumsum(weights[rows])
    shown = int(min(ends[-1], _MOST_DRAWN_PATIENTS))
    return rows[np.searchsorted(ends, (np.arange(shown) + 0.5) * ends[-1] / shown)]


def label_classes(
    ax: Axes, labels: Integers, assigned: pd.Series
) -> tuple[dict[int, float], Floats]:
    """Name the classes, counted from 0, of the rows; return their middles and their edges."""
    present, counts = np.unique(labels, return_counts=True)
    edges = np.cumsum(counts, dtype=np.float64) - 0.5
    middles: dict[int, float] = {}
    for label, middle in zip(present, edges - counts / 2, strict=True):
        # Thin classes would have their names on top of each other.
        if not middles or middle - max(middles.values()) > len(labels) / 35:
            middles[label] = middle
    names = [f"{class_title(assigned.index[c])} (n = {assigned.iloc[c]:,.0f})" for c in middles]
    ax.set_yticks(list(middles.values()), names)
    for edge in edges[:-1]:
        ax.axhline(edge, color="black", lw=0.6)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(True)
    return middles, edges[:-1]
