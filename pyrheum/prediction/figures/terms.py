"""The figures of a fitted model: its terms, and partial dependence."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyrheum.core.arguments import whole_number
from pyrheum.core.errors import DataError
from pyrheum.core.figures import BLUE, GREY
from pyrheum.core.prose import interval_name
from pyrheum.stats.figure_labels import label_rows, rows_height, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# What can be read on one page.
MOST_TERMS = 30
MOST_PANELS = 12
# The kind of figure that a column of the tidy table gives, and its axis label.
BARS = {
    "standardized": ("coefficients", "Discriminant coefficient per SD within classes"),
    "mean_decrease_gini": ("importance", "Mean decrease in Gini impurity"),
    "mean_decrease_accuracy": ("accuracy", "Mean decrease in accuracy"),
    "importance": ("importance", "Importance"),
}


def size(labels: Iterable[str], row: float = 0.0, most: int = MOST_TERMS) -> tuple[float, float]:
    """Return the inches that a row for each label needs, if a ``row`` needs at least so much."""
    longest = sorted(labels, key=len)[-most:]  # Which of too many are shown is not yet known.
    return 6.0, 1.2 + max(rows_height(longest), row * len(longest))


def forest(
    ax: Axes, table: pd.DataFrame, ratio: str | None, level: float, *, top: int = MOST_TERMS
) -> None:
    """Draw ratios, or else differences, in the formula's order."""
    tested = "statistic" in table
    strength = table["statistic" if tested else "estimate"].abs().fillna(-1)
    shown = table[strength.rank(method="first", ascending=False) <= whole_number("top", top)]
    found = drawable(shown.filter(regex=ratio or "^estimate$|^conf_"), ratio)
    rows = term_axis(ax, shown["term"], len(table))
    ax.set_xscale("log" if ratio else "linear")
    ax.axvline(1 if ratio else 0, color=GREY, lw=0.8, ls="--")
    ax.plot(found[:, 0], rows, "s", color=BLUE, ms=4.5)
    if tested:
        ax.hlines(rows, found[:, 1], found[:, 2], color=BLUE, lw=1.2)
    if ratio:
        ratio_axis(ax.xaxis, *ax.get_xlim())
    ax.set_xlabel(axis_title(ratio, level if tested else None))

    texts = ax.secondary_yaxis("right")
    texts.set_yticks(rows, [written(*row) for row in found])
    texts.tick_params(length=0)
    texts.spines[:].set_visible(False)


def limit_columns(ratio: str | None) -> list[str]:
    """Name the columns of a ratio, or else of a difference, and of its limits."""
    if ratio:
        return [ratio, f"{ratio}_low", f"{ratio}_high"]
    return ["estimate", "conf_low", "conf_high"]


def drawable(limits: pd.DataFrame, ratio: str | None) -> np.ndarray:
    """Return estimates and any limits, with NaN for a whole row if one of them is off any scale."""
    found = limits.to_numpy(copy=True)
    found[~((found > (1e-30 if ratio else -1e30)) & (found < 1e30)).all(axis=1)] = np.nan
    return found


def axis_title(ratio: str | None, level: float | None) -> str:
    """Name a column such as "odds_ratio", and the level of any intervals."""
    name = (ratio or "difference").replace("_", " ").capitalize()
    return name if level is None else f"{name} ({interval_name(level)})"


def ratio_axis(axis: Any, low: float, high: float) -> None:
    """Put plain numbers on a logarithmic axis."""
    from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

    steps = LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,))
    # Each of these steps divides 1, so the line of no effect has a label.
    axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]) if high / low < 5 else steps)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def written(estimate: float, *limits: float) -> str:
    """Write an estimate and its limits as a journal does."""
    if np.isnan(estimate):
        return "not estimable"
    # A ratio for one unit of a measurement would otherwise read 1.00 (1.00 to 1.00).
    width = limits[1] - limits[0] if limits else 0
    places = int(min(-np.floor(np.log10(width)) + 1, 6)) if 0 < width < 0.05 else 2
    values = estimate, *limits
    point, *ends = (f"{x:.{places}f}" if 0.1 <= abs(x) < 100 else f"{x:.3g}" for x in values)
    return f"{point} ({' to '.join(ends)})" if ends else point


def bars(ax: Axes, table: pd.DataFrame, column: str, label: str, *, top: int = MOST_TERMS) -> None:
    """Draw one column of the tidy table, largest first."""
    signed = column == "standardized"
    shown = table.sort_values(
        column, key=np.abs if signed else None, ascending=False, kind="stable"
    )
    shown = shown.head(whole_number("top", top))
    ax.barh(term_axis(ax, shown["term"], len(table)), shown[column], height=0.65, color=BLUE)
    if signed:
        ax.axvline(0, color=GREY, lw=0.8)
    ax.set_xlabel(wrapped(label, 44))


def term_axis(ax: Axes, terms: pd.Series, total: int) -> np.ndarray:
    """Give each term a row, the first at the top."""
    rows = label_rows(ax, terms)
    if len(terms) < total:
        ax.set_title(f"The strongest {len(terms)} of {total:,} terms")
    return rows


def dependence_size(n_panels: int) -> tuple[float, float]:
    """Return the inches that the default number of panels needs."""
    down, across = panel_layout(min(n_panels, MOST_PANELS))
    return (4.6, 3.4) if n_panels == 1 else (0.6 + 2.2 * across, 0.4 + 2.0 * down)


def panel_layout(panels: int) -> tuple[int, int]:
    """Return how many panels go down, and how many across."""
    across = min(panels, 2 if panels == 4 else 3)
    return -(-panels // across), across


def panels_of(ax: Axes, n: int, *, share: bool) -> list[Axes]:
    """Divide the place of some axes among panels, which may ``share`` their vertical axis."""
    if n == 1:
        return [ax]
    if (whole := ax.get_subplotspec()) is None:
        raise DataError("Several panels need axes from plt.subplots, or no ax at all.")
    cells = whole.subgridspec(*panel_layout(n))
    ax.set_subplotspec(cells[0])
    return [
        ax,
        *(ax.figure.add_subplot(cells[i], sharey=ax if share else None) for i in range(1, n)),
    ]


def dependence(ax: Axes, curves: dict[str, dict[str, Any]], label: str, top: int) -> None:
    """Draw a panel for each of the first curves."""
    names = list(curves)[: whole_number("top", top, most=60)]
    label = wrapped(label, 20)
    panels, across = panels_of(ax, len(names), share=True), panel_layout(len(names))[1]
    for i, (name, panel) in enumerate(zip(names, panels, strict=True)):
        _curve(panel, **curves[name])
        panel.set(xlabel=wrapped(name, 26), ylabel="" if i % across else label)
        panel.tick_params(labelleft=not i % across)
    if len(names) < len(curves):
        ax.set_title(f"Widest {len(names)} of {len(curves):,} curves", loc="left")


def _curve(ax: Axes, values: Any, probabilities: Any, categorical: bool) -> None:
    if not categorical:
        marker = "o" if len(values) <= 10 else ""
        ax.plot(values, probabilities, color=BLUE, marker=marker, ms=4)
        if len(values) == 2:
            ax.set_xticks(values)
        return
    labels = [wrapped(level, 18, 2) for level in values]
    crowded = len(labels) * max(map(len, labels)) > 26
    ax.plot(probabilities, "o", color=BLUE)
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(labels)), labels, **(slant if crowded else {}))
    ax.set_xlim(-0.5, len(labels) - 0.5)
