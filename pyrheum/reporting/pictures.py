"""A result's figure as an image, for a report."""

from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from typing import Self

from pyrheum.core.figures import Plot
from pyrheum.core.result import Result


@dataclass(frozen=True)
class Picture:
    """A PNG image, with the size in inches that it was drawn for."""

    caption: str
    png: bytes
    width: float
    height: float

    @classmethod
    def of(cls, plot: Plot, result: Result, dpi: int) -> Self:
        """Draw a figure."""
        from matplotlib.figure import Figure

        figure, image = Figure(), BytesIO()
        plot.on(figure, result)
        figure.savefig(image, format="png", dpi=dpi, metadata={"Software": None})
        return cls(plot.caption, image.getvalue(), figure.get_figwidth(), figure.get_figheight())

    @property
    def url(self) -> str:
        """The image itself, for a page that loads nothing."""
        return f"data:image/png;base64,{b64encode(self.png).decode()}"
