"""The one visual style. Matplotlib is imported only when something is drawn."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colour-blind safe palette, then three of Paul Tol's.
BLUE, VERMILION, GREY = "#0072B2", "#D55E00", "#8C8C8C"
PALETTE = [BLUE, VERMILION, "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000"]
PALETTE += ["#882255", "#999933", "#332288"]

_STYLE: dict[Any, Any] = {
    "axes.labelsize": 10,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # A label such as $x$ is the user's text, not a formula.
}


@dataclass(frozen=True)
class Plot:
    """A kind of figure: ``draw(result, ax, **options)``, its caption and its size in inches.

    A report leaves out a figure that is not ``reported``, such as a second view of the same thing.
    """

    draw: Callable[..., None]
    caption: str
    size: tuple[float, float] = (6.0, 4.2)
    reported: bool = True

    def on(self, ax: Axes | Figure | None, result: object, **options: Any) -> Axes:
        """Draw on the given axes, on a given empty figure, or on a new pyplot figure."""
        import matplotlib as mpl
        from matplotlib.figure import Figure

        if ax is None:
            from matplotlib import pyplot

            # Outside the style: a notebook's first figure changes settings that must last.
            ax = pyplot.figure()
        with mpl.rc_context({**_STYLE, "axes.prop_cycle": mpl.rcsetup.cycler(color=PALETTE)}):
            if not isinstance(ax, Figure):
                self.draw(result, ax, **options)
                return ax
            figure = ax
            figure.set_size_inches(self.size)
            figure.set_layout_engine("constrained")
            self.draw(result, ax := figure.add_subplot(), **options)
        if len(figure.axes) == 1 and ax.get_aspect() != "auto":
            figure.set_layout_engine("compressed")  # Or a legend above pushes the x label off.
        return ax
