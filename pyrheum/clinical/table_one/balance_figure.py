"""The figure of Table 1."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pyrheum.core.figures import BLUE, GREY
from pyrheum.stats.figure_labels import label_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_balance(table: pd.DataFrame, ax: Axes) -> None:
    """Draw a table of term and smd, largest on top, against the customary limit of 0.1."""
    rows = table.dropna(subset="smd").sort_values("smd", ascending=False, kind="stable")
    smd, places = rows["smd"].to_numpy(), label_rows(ax, rows["term"])
    finite = np.isfinite(smd)
    edge = 1.1 * smd[finite].max(initial=0.2)
    ax.hlines(places, 0, np.minimum(smd, edge), color=GREY, linewidth=0.6)
    ax.plot(smd[finite], places[finite], "o", color=BLUE, clip_on=False)
    ax.plot(np.full((~finite).sum(), edge), places[~finite], ">", color=BLUE, clip_on=False)
    ax.axvline(0.1, color=GREY, linestyle="--", linewidth=0.8)
    ax.set_xlim(0, edge)
    ax.set_xlabel("Absolute standardised difference")
