"""How coefficients drift with time, or with where an ordered outcome is cut."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyrheum.core.arguments import whole_number
from pyrheum.core.figures import BLUE, GREY
from pyrheum.prediction.figures.terms import panel_layout, panels_of
from pyrheum.stats.figure_labels import wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def drifts(
    ax: Axes, curves: dict[str, Any], estimates: dict[Any, float], cuts: Any, top: int
) -> None:
    """Draw a panel for each term: a smooth curve over time, or a point for each of the ``cuts``."""
    names = list(curves)[: whole_number("top", top, most=60)]
    panels = panels_of(ax, len(names), share=False)
    across = panel_layout(len(names))[1]
    for i, (name, panel) in enumerate(zip(names, panels, strict=True)):
        own = curves[name]
        panel.axhline(0, color=GREY, lw=0.5)
        panel.axhline(estimates[name], color="black", lw=0.8, ls="--")
        if cuts is None:
            band = own["predicted"], own["conf_low"], own["conf_high"]
            panel.fill_between(*band, color=BLUE, alpha=0.15, lw=0)
            panel.plot(own["predicted"], own["observed"], color=BLUE)
            panel.set_xlabel("Time")
        else:
            panel.plot(own["observed"], "o-", color=BLUE, ms=4)
            panel.set_xticks(range(len(cuts)), [wrapped(cut, 12) for cut in cuts])
            panel.set_xlim(-0.5, len(cuts) - 0.5)
        panel.set_title(wrapped(name, 26), fontsize=9)
        panel.set_ylabel("" if i % across else f"Log {'hazard' if cuts is None else 'odds'} ratio")
