"""The results' figures as images, for a report."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pyrheum.core.errors import ignoring_warnings
from pyrheum.core.garbage import no_garbage_collection
from pyrheum.core.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Medium = Literal["screen", "phone", "print"]

# Twice what a screen shows, and what journals ask for.
_DOTS_PER_INCH = {"screen": 192, "print": 300}
_PHONE = 4.1  # Inches. At this width, 9 points are 11 pixels on a phone.
_WIDEST = 7.5  # A wider figure has panels side by side, which a phone cannot hold.
_LEAST_PLOTTED = 0.3  # The share of a phone's width that must be left for the axes themselves.


@dataclass(frozen=True)
class Picture:
    """A figure's size in inches, and a PNG image for each medium. It may have none for a phone."""

    caption: str
    width: float
    height: float
    pngs: dict[Medium, bytes]

    def url(self, medium: Medium) -> str:
        """Return an image itself, for a page that loads nothing."""
        return f"data:image/png;base64,{b64encode(self.pngs[medium]).decode()}"


@dataclass
class Painter:
    """Draws for the screen, for print, or for both in that order. The screen brings the phone."""

    media: Sequence[Medium]
    shown: set[bytes] = field(default_factory=set)

    def new_pictures(self, result: Result) -> Iterator[Picture]:
        """Yield a result's figures, but for any that another result has drawn already."""
        first, *others = self.media
        for plot in result.plots().values():
            if not plot.reported:
                continue
            figure = _blank(_DOTS_PER_INCH[first])
            plot.on(figure, result)
            (width, height), pngs = figure.get_size_inches().tolist(), {first: _png(figure)}
            if pngs[first] in self.shown:
                continue
            self.shown.add(pngs[first])
            # Counted now, since a legend's labels stay where they were last drawn.
            clashes = _clashes(figure) if first == "screen" and _PHONE < width <= _WIDEST else None
            pngs |= {medium: _rescaled(figure, _DOTS_PER_INCH[medium]) for medium in others}
            pngs |= {} if clashes is None else _narrowed(figure, clashes)
            yield Picture(plot.caption, width, height, pngs)


@no_garbage_collection()
def _blank(dots_per_inch: int) -> Figure:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    return FigureCanvasAgg(Figure(dpi=dots_per_inch)).figure


def _png(figure: Figure) -> bytes:
    """Draw a figure once, where ``savefig`` would draw it twice."""
    from matplotlib.image import imsave

    canvas: Any = figure.canvas
    canvas.draw()
    file = BytesIO()
    imsave(file, canvas.buffer_rgba(), format="png", dpi=figure.dpi)
    return file.getvalue()


def _rescaled(figure: Figure, dots_per_inch: int) -> bytes:
    """Draw a figure at another resolution, as it is already laid out."""
    engine, usual = figure.get_layout_engine(), figure.dpi
    figure.set(layout_engine="none", dpi=dots_per_inch)
    png = _png(figure)
    figure.set(layout_engine=engine, dpi=usual)
    return png


def _narrowed(figure: Figure, clashes: int) -> dict[Medium, bytes]:
    """Lay a figure out again for a phone, unless more labels would then clash or be cut."""
    figure.set_figwidth(_PHONE)
    with ignoring_warnings("constrained_layout not applied"):
        png = _png(figure)
    plotted = max(ax.get_position().width for ax in figure.axes)
    return {"phone": png} if plotted >= _LEAST_PLOTTED and _clashes(figure) <= clashes else {}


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
