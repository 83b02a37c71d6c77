"""Two fits of the same classes, side by side."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pyrheum.core.figures import GREY, PALETTE
from pyrheum.mixture.figures.class_axes import PAGE_HEIGHT, PAGE_WIDTH, class_title, panels, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ACROSS = 4


def size_of(classes: pd.Index) -> tuple[float, float]:
    across, rows = min(len(classes), _ACROSS), -(-len(classes) // _ACROSS)
    return min(0.8 + 2.0 * across, PAGE_WIDTH), min(0.5 + 1.9 * rows, PAGE_HEIGHT)


def draw_two_profiles(ax: Axes, traits: pd.DataFrame) -> None:
    """Draw a panel for each class, with a point for each trait: ``first_z``, and its ``shift``."""
    classes = traits.groupby("class", sort=False)
    shape = -(-len(classes) // _ACROSS), min(len(classes), _ACROSS)
    grid = panels(ax, *shape, sharex=True, sharey=True)
    for c, (panel, (name, own)) in enumerate(zip(grid.flat, classes, strict=False)):
        panel.axline((0, 0), slope=1, color=GREY, lw=0.8, ls="--")
        second, colour = own["first_z"] + own["shift"], PALETTE[c % len(PALETTE)]
        panel.plot(own["first_z"], second, "o", ms=3, alpha=0.7, color=colour)
        panel.set(title=wrapped(class_title(name), 16, 2), xlabel="First fit")
    for panel in grid.flat[len(classes) :]:
        panel.set_axis_off()
    for panel in grid[:, 0]:
        panel.set_ylabel("Second fit")


def draw_agreement(ax: Axes, crossed: pd.DataFrame) -> None:
    """Write the counts, shaded by their share of the row."""
    counts, names = crossed.to_numpy(), [class_title(name) for name in crossed.index]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        ax.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    ax.set_xticks(range(len(names)), names, rotation=30, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="Second fit", ylabel="First fit")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
