"""The figures of the optimism bootstrap."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from pyrheum.core.figures import BLUE, GREY, PALETTE
from pyrheum.core.prose import level_text
from pyrheum.stats.figure_labels import wrapped
from pyrheum.stats.risk_figures import unit_square

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PATIENTS = 400  # More bars would only overlap.


def corrected_calibration(ax: Axes, curves: pd.DataFrame, risks: bool) -> None:
    """Draw each curve before and after correction."""
    shown = curves[["predicted", "apparent", "observed"]]
    low, high = shown.min().min(), shown.max().max()
    if risks:
        unit_square(ax, min(1.0, 1.05 * high), "Predicted risk", "Observed proportion")
    else:
        unit_square(ax, high, "Predicted", "Observed", low=low)
    levels = curves.groupby("level", sort=False) if "level" in curves else [("", curves)]
    for i, (level, curve) in enumerate(levels):
        color, lead = PALETTE[i % len(PALETTE)], f"{level}: " if level else ""
        ax.plot(curve["predicted"], curve["apparent"], ":", color=color, label=f"{lead}Apparent")
        ax.plot(curve["predicted"], curve["observed"], color=color, label=f"{lead}Corrected")
    ax.legend(loc="upper left")


def instability(ax: Axes, table: pd.DataFrame, what: str, level: float) -> None:
    """Draw a bar for each patient, or for some that are evenly spread among them."""
    shown = table.sort_values("estimate").iloc[:: -(-len(table) // _MOST_PATIENTS)]
    ax.vlines(shown["estimate"], shown["low"], shown["high"], color=BLUE, lw=0.8, alpha=0.4)
    ax.plot(shown["estimate"], shown["estimate"], color=GREY, lw=1)
    ax.set_xlabel(wrapped(f"This model's {what}", 44))
    ax.set_ylabel(f"{level_text(level)} of the bootstrap models")
