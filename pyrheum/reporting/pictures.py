"""A result's figure as an image, for a report."""

from __future__ import annotations

from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from pyrheum.core.errors import ignoring_warnings
from pyrheum.core.figures import Plot
from pyrheum.core.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Medium = Literal["screen", "print"]

_DOTS_PER_INCH = {"screen": 192, "print": 300}  # Twice what a screen shows; what journals ask for.
_PHONE = 4.1  # Inches. At this width, 9 points are 11 pixels on a phone.
_MOST_NARROWED = 7.5  # A wider figure has panels side by side, which a phone cannot hold.
_LEAST_PLOTTED = 0.3  # The share of a phone's width that must be left for the axes themselves.


@dataclass(frozen=True)
class Picture:
    """A PNG image, with the size in inches that it was drawn for, and perhaps one for a phone."""

    caption: str
    png: bytes
    width: float
    height: float
    narrow: Picture | None = None

    @classmethod
    def of(cls, plot: Plot, result: Result, medium: Medium) -> Self:
        """Draw a figure."""
        from matplotlib.figure import Figure

        figure = Figure(dpi=_DOTS_PER_INCH[medium])
        plot.on(figure, result)
        (width, height), png = figure.get_size_inches().tolist(), _png(figure)
        wanted = medium == "screen" and _PHONE < width <= _MOST_NARROWED
        narrow = _narrowed(figure) if wanted else None
        small = cls(plot.caption, narrow, _PHONE, height) if narrow else None
        return cls(plot.caption, png, width, height, small)

    @property
    def url(self) -> str:
        """The image itself, for a page that loads nothing."""
        return f"data:image/png;base64,{b64encode(self.png).decode()}"


def _png(figure: Figure) -> bytes:
    image = BytesIO()
    figure.savefig(image, format="png", dpi="figure", metadata={"Software": None})
    return image.getvalue()


def _narrowed(figure: Figure) -> bytes | None:
    """Lay a drawn figure out again for a phone, unless its labels would then clash or be cut."""
    clashes = _clashes(figure)
    figure.set_figwidth(_PHONE)
    with ignoring_warnings("constrained_layout not applied"):
        png = _png(figure)
    plotted = max(ax.get_position().width for ax in figure.axes)
    return png if plotted >= _LEAST_PLOTTED and _clashes(figure) <= clashes else None


def _clashes(figure: Figure) -> int:
    """Count the labels that run over each other or off the figure's side."""
    from matplotlib.text import Text

    # An axis keeps the labels of ticks that lie beyond its ends, and does not draw them.
    undrawn = set()
    for ax in figure.axes:
        for axis in ax.xaxis, ax.yaxis:
            low, high = sorted(axis.get_view_interval())
            places = axis.get_majorticklocs()
            ticks = axis.get_major_ticks(len(places))
            drawn = {x.label1 for x, at in zip(ticks, places, strict=True) if low <= at <= high}
            undrawn |= {tick.label1 for tick in axis.majorTicks} - (drawn if ax.axison else set())
    texts = [
        x for x in figure.findobj(Text) if x.get_visible() and x.get_text() and x not in undrawn
    ]
    left, bottom, right, top = np.reshape([x.get_window_extent().extents for x in texts], (-1, 4)).T
    across = (left[:, None] < right) & (left < right[:, None])
    down = (bottom[:, None] < top) & (bottom < top[:, None])
    return int(
        (across & down).sum() - len(texts) + (left < 0).sum() + (right > figure.bbox.x1).sum()
    )
