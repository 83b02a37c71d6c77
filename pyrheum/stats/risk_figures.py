"""Calibration curves, net benefit and a measure by setting, from plain tables of any outcome."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyrheum.core.figures import BLUE, GREY, PALETTE, VERMILION
from pyrheum.stats.figure_labels import label_rows, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

REFERENCE = "reference"  # The id of a diagonal, so that curves which share axes draw one.
_MARGIN = 0.02  # Keeps a curve that runs along an axis clear of it.
_STRIP = 0.12  # The height of the histogram, below the curves, as a share of theirs.
_MOST_BANDS = 3  # More than this hide each other.
_LEGEND = 56  # Characters in a line of a legend, which then fits a phone.


def draw_calibration(
    curves: pd.DataFrame,
    ax: Axes,
    *,
    bins: pd.DataFrame | None = None,
    histogram: pd.DataFrame | None = None,
    labels: Mapping[Hashable, str] | None = None,
    risks: bool = True,
    smooth: bool = True,
    bands: bool | None = None,
) -> None:
    """Draw tables of model, predicted, observed, conf_low and conf_high, over a histogram.

    ``histogram`` has model, edge_low, edge_high and n. Numbers that are not ``risks`` get their
    own range.
    """
    shown = curves[["predicted", "observed"]].to_numpy()
    low, high = float(shown.min()), float(shown.max())
    names = ("Predicted", "Observed")
    if risks:  # With rare events, the unit square would squeeze everything into a corner.
        high = high if bins is None else max(high, bins["conf_high"].max())
        low, high, names = 0, min(1.0, 1.05 * high), ("Predicted risk", "Observed proportion")
    high = max(high, low + 1e-3)
    unit_square(ax, high, *names, low=low)
    models = list(dict.fromkeys(curves["model"]))
    floor, ceiling = (0, 1) if risks else (low, high)
    for number, model in enumerate(models):
        color, curve = PALETTE[number % len(PALETTE)], curves[curves["model"] == model]
        marker, line = "" if bins is None else "o", "-" if smooth else ""
        label = (labels or {}).get(model, str(model))
        ax.plot([], [], color=color, marker=marker, ms=4, ls=line, label=label)
        if smooth:
            ax.plot(curve["predicted"], curve["observed"].clip(floor, ceiling), color=color)
        if (
            smooth
            and "conf_low" in curve
            and (len(models) <= _MOST_BANDS if bands is None else bands)
        ):
            band = (curve[end].clip(floor, ceiling) for end in ("conf_low", "conf_high"))
            ax.fill_between(curve["predicted"], *band, color=color, alpha=0.15, linewidth=0)
        if bins is not None:
            own = bins[bins["model"] == model]
            ax.vlines(own["predicted"], own["conf_low"], own["conf_high"], color, lw=0.8, alpha=0.6)
            ax.plot(own["predicted"], own["observed"], "o", color=color, ms=4)
    if histogram is not None:
        _draw_histograms([histogram[histogram["model"] == x] for x in models], ax, low, high)
    line_legend(ax, loc="lower left", bbox_to_anchor=(0, 1))


def _draw_histograms(tables: list[pd.DataFrame], ax: Axes, low: float, high: float) -> None:
    height = _STRIP * (high - low)
    base = low - _MARGIN * (high - low) - height
    ax.set_yticks([tick for tick in ax.get_yticks() if low <= tick <= high])
    ax.set_ylim(base, high + _MARGIN * (high - low))
    for number, bars in enumerate(tables):
        edges = [*bars["edge_low"], bars["edge_high"].iloc[-1]]
        tops, color = base + height * bars["n"] / bars["n"].max(), PALETTE[number % len(PALETTE)]
        ax.stairs(tops, edges, baseline=base, fill=True, color=color, alpha=0.35)


def draw_net_benefit(table: pd.DataFrame, ax: Axes, prevalence: float) -> None:
    """Draw a table of model, threshold, net_benefit, treat_all and treat_none."""
    for model, own in table.groupby("model", sort=False):
        ax.plot(own["threshold"], own["net_benefit"], label=str(model), zorder=3)
    ax.plot(own["threshold"], own["treat_all"], color=GREY, lw=1, label="Treat all")
    ax.plot(own["threshold"], own["treat_none"], color="black", lw=1, ls=":", label="Treat none")
    ax.set(xlabel="Risk at which one would treat", ylabel="Net benefit")
    ax.set_ylim(-0.2 * prevalence, 1.08 * prevalence)
    line_legend(ax, loc="lower left", bbox_to_anchor=(0, 1))


def draw_settings(
    table: pd.DataFrame, ax: Axes, *, pooled: Any = None, ideal: float | None = None
) -> None:
    """Draw a forest of group, estimate, conf_low and conf_high over its ``MetaAnalysis``."""
    rows = [
        tuple(row) for row in table[["group", "estimate", "conf_low", "conf_high"]].to_numpy(object)
    ]
    if pooled is not None and np.isfinite(pooled.estimate):
        rows.append(("Mean", pooled.estimate, pooled.conf_low, pooled.conf_high))
        rows.append(("A new group", pooled.estimate, pooled.prediction_low, pooled.prediction_high))
    if ideal is not None:
        ax.axvline(ideal, color=GREY, linewidth=0.8, linestyle="--")
    for row, (_, estimate, low, high) in enumerate(rows):
        color, marker = (BLUE, "s") if row < len(table) else (VERMILION, "D")
        ax.plot([low, high], [row, row], color=color)
        ax.plot(estimate, row, marker, color=color, markersize=4)
        text = f"{estimate:z.2f}" if np.isfinite(estimate) else ""
        text += f" ({low:z.2f} to {high:z.2f})" if np.isfinite(low) else ""
        ax.annotate(text, (1.02, row), xycoords=ax.get_yaxis_transform(), va="center")
    label_rows(ax, [row[0] for row in rows])


def unit_square(ax: Axes, high: float, xlabel: str, ylabel: str, *, low: float = 0) -> None:
    """Give both axes one range, with its diagonal."""
    ax.plot([low, high], [low, high], color=GREY, lw=0.8, ls="--", gid=REFERENCE)
    limits = (low - _MARGIN * (high - low), high + _MARGIN * (high - low))
    ax.set(xlim=limits, ylim=limits, xlabel=xlabel, ylabel=ylabel, aspect="equal")
    ax.set_anchor("N")  # Else the layout misjudges the room that a tall legend above needs.


def line_legend(ax: Axes, **place: Any) -> None:
    # Left to itself, Matplotlib drops a user's label that starts with an underscore.
    named = [line for line in ax.lines if not str(line.get_label()).startswith("_child")]
    legend = ax.legend(named, [""] * len(named), fontsize=8, alignment="left", **place)
    for text, line in zip(legend.get_texts(), named, strict=True):
        label = str(line.get_label())
        name, colon, figures = label.rpartition(": ")
        if len(label) > _LEGEND:  # The figures stay together, under the name.
            label = f"{wrapped(name + colon, _LEGEND)}\n{wrapped(figures, _LEGEND)}".strip()
        text.set_text(label)
