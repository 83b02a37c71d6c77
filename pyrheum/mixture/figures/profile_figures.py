"""What each class is like, in real units. Tables are those of ``Traits.table``."""

from __future__ import annotations

import re
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyrheum.core.figures import PALETTE
from pyrheum.mixture.figures.class_axes import MARKERS, panels
from pyrheum.mixture.figures.item_figures import label_items, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# As many as can be read at the figures' size.
_MOST_LINED_ITEMS, _MOST_LINES, _MOST_PANELS = 20, 6, 8
_COMPARABLE = 4  # Measurements share an axis if their spreads are within this factor.
_AXES = {"share": "Share of patients", "grade": "Mean grade", "measure": "Mean"}


def profiles_size(traits: pd.DataFrame, k: int) -> tuple[float, float]:
    width = min(6.5 + 1.1 * len(_by_axis(traits)), 14)
    return (width, 4.4) if _lined(traits, k) else (width + 1.5, max(4.4, 1.6 + 0.95 * k))


def draw_profiles(ax: Axes, traits: pd.DataFrame, titles: pd.Series) -> None:
    """Draw a panel for each scale: with all classes if they are few, else with a row for each."""
    k, parts = len(titles), _by_axis(traits)
    lined, sizes = _lined(traits, k), np.array([len(part) / k for part in parts])
    widths = sizes + sizes.sum() / 6
    grid = panels(ax, 1 if lined else k, len(parts), sharey="col", width_ratios=widths)
    for part, column, width in zip(parts, grid.T, widths / widths.sum(), strict=True):
        first, scale = part[part["class"] == titles.index[0]], part["scale"].iloc[0]
        for c, (name, title) in enumerate(titles.items()):
            own, colour = part[part["class"] == name], PALETTE[c % len(PALETTE)]
            if lined:
                _line(column[0], own, (c - (k - 1) / 2) * 0.35 / k, colour, MARKERS[c], title)
            else:
                _bars(column[c], own, colour)
        domains = first.groupby("domain", sort=False).size().drop("", errors="ignore").to_dict()
        for panel in column:
            ends = {"names_shown": panel is column[-1], "domains_shown": panel is column[0]}
            label_items(panel, list(first["label"]), domains, width=width, **ends)
        if scale != "measure":
            column[0].set_ylim(first["low"].min(), first["high"].max())
        if scale == "share":
            column[0].yaxis.set_major_formatter("{x:.0%}")
        column[len(column) // 2].set_ylabel(_AXES[scale])
    if lined:
        grid[0, -1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    for panel, title in zip([] if lined else grid[:, -1], titles, strict=False):
        panel.annotate(fill(title, 16), (1.04, 0.5), xycoords="axes fraction", va="center")


def _lined(traits: pd.DataFrame, k: int) -> bool:
    return len(traits) <= _MOST_LINED_ITEMS * k and k <= _MOST_LINES


def _by_axis(traits: pd.DataFrame) -> list[pd.DataFrame]:
    """Part the traits that can share an axis. Of too many parts, keep those that differ most."""
    axes: dict[Any, Any] = {}
    spreads: dict[Any, float] = {}
    for item, rows in traits[traits["scale"] == "measure"].groupby("item", sort=False):
        stem, spread = (
            re.split(r"[\W\d_]", str(item))[0],
            rows["sd"].max() + rows["estimate"].abs().max(),
        )
        alike = (x for x, first in spreads.items() if x[0] == stem and _close(first, spread))
        axes[item] = next(alike, (stem, len(spreads)))
        spreads.setdefault(axes[item], spread)
    keys = [str(axes.get(row.item, row.scale)) for row in traits.itertuples()]
    parts = [part for _, part in traits.groupby(np.array(keys), sort=False)]
    ranks = np.argsort([-part["difference"].abs().max() for part in parts], kind="stable")
    return [parts[place] for place in sorted(ranks[:_MOST_PANELS])]


def _close(one: float, other: float) -> bool:
    return max(one, other) <= _COMPARABLE * min(one, other)


def _line(ax: Axes, own: pd.DataFrame, shift: float, colour: str, marker: str, title: str) -> None:
    x = np.arange(len(own)) + shift
    style: dict[str, Any] = {"ms": 4, "lw": 1.1, "clip_on": False}
    ax.plot(x, own["estimate"].to_numpy(), marker=marker, color=colour, label=title, **style)
    if "conf_low" in own:
        ax.vlines(x, own["conf_low"], own["conf_high"], color=colour, lw=1)


def _bars(ax: Axes, own: pd.DataFrame, colour: str) -> None:
    x = np.arange(len(own))
    if own["scale"].iloc[0] == "measure":
        ax.plot(x, own["estimate"].to_numpy(), "o", color=colour, ms=3)
    else:
        edges, floor = np.arange(len(own) + 1) - 0.5, own["low"].min()
        ax.stairs(own["estimate"], edges, baseline=floor, fill=True, color=colour, alpha=0.6)
    if "conf_low" in own:
        ax.vlines(x, own["conf_low"], own["conf_high"], color=colour, lw=0.8)
    ax.locator_params(axis="y", nbins=2)
    ax.tick_params(axis="y", labelsize=8)
    ax.grid(axis="y", color="0.88", lw=0.5)
    ax.set_axisbelow(True)


def draw_totals(ax: Axes, totals: pd.DataFrame, titles: pd.Series) -> None:
    """Draw a panel for each domain, with a bar for each class's mean total."""
    domains = totals.groupby("domain", sort=False)
    colours = [PALETTE[c % len(PALETTE)] for c in range(len(titles))]
    row = panels(ax, 1, len(domains), sharey=True)[0]
    for panel, (domain, own) in zip(row, domains, strict=True):
        low, high = own["low"].iloc[0], own["high"].iloc[0]
        bars = panel.barh(range(len(own)), own["estimate"] - low, left=low, color=colours)
        panel.bar_label(bars, [f"{value:.1f}" for value in own["estimate"]], padding=2, size=8)
        panel.set(title=short(domain), xlabel=f"{low:g} to {high:g}", xlim=(low, high))
        panel.tick_params(axis="y", length=0)
    row[0].set_yticks(range(len(titles)), list(titles))
    row[0].set_ylim(len(titles) - 0.4, -0.6)
