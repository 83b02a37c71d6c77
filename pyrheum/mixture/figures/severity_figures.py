"""Severity in each domain, by class and by patient."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.figures import PALETTE
from pyrheum.core.prose import capitalised
from pyrheum.mixture.figures.class_axes import class_title, legend_above, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SCALE = "Severity (SDs from the mean)"


def draw_class_severities(ax: Axes, differences: pd.DataFrame) -> None:
    """``differences`` has a row for each domain of each class: severity, and differs_in."""
    classes, domains = differences["class"].unique(), differences["domain"].unique()
    values = differences["severity"].to_numpy().reshape(len(classes), -1)
    own = differences["differs_in"].isin(["which sites", "both"]).to_numpy().reshape(values.shape)
    most = max(np.abs(values).max(), 1.0)
    image = ax.imshow(values, cmap="RdBu_r", vmin=-most, vmax=most, aspect="auto")
    for (c, d), value in np.ndenumerate(values):
        text = f"{value:+z.1f}*" if own[c, d] else f"{value:+z.1f}"
        colour = "white" if abs(value) > 0.6 * most else "black"
        ax.text(d, c, text, ha="center", va="center", color=colour)
    ax.set_yticks(range(len(classes)), [class_title(name) for name in classes])
    ax.set_xticks(range(len(domains)), domains, rotation=30, ha="right", rotation_mode="anchor")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    if own.any():
        ax.set_xlabel("* The class also differs in which sites")
    ax.figure.colorbar(image, ax=ax, label="Severity (SDs)")


def draw_severities(
    ax: Axes, severities: pd.DataFrame, labels: Integers, weights: Floats, assigned: pd.Series
) -> None:
    """Draw a histogram for each domain, with the classes stacked."""
    low, high = np.quantile(severities, [0.001, 0.999])
    edges = np.linspace(low - 1e-6, high + 1e-6, 41)
    floors = 1.15 * np.arange(severities.shape[1])[::-1]
    bins = [np.arange(len(assigned) + 1) - 0.5, edges]
    for floor, (_, values) in zip(floors, severities.items(), strict=True):
        counts = np.histogram2d(labels, values.clip(low, high), bins, weights=weights)[0]
        tops = floor + counts.cumsum(axis=0) / counts.sum(axis=0).max()
        for c, (name, top) in enumerate(zip(assigned.index, tops, strict=True)):
            label, below = None if floor else class_title(name), tops[c - 1] if c else floor
            colour = PALETTE[c % len(PALETTE)]
            ax.stairs(top, edges, baseline=below, fill=True, color=colour, label=label)
    ax.set_yticks(floors + 0.4, [wrapped(capitalised(str(domain)), 26) for domain in severities])
    ax.set(xlabel=_SCALE, ylim=(0, floors[0] + 1.05))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    if len(assigned) > 1:
        legend_above(ax, 5)
