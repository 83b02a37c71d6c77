"""Users' labels in a figure: wrapped, so that they neither squash the axes nor run together."""

from __future__ import annotations

from collections.abc import Iterable
from textwrap import wrap
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH = 34  # Characters in a line of a row's label: a third of a page.
_LINE, _GAP = 0.12, 0.11  # Inches for a line of it, and between rows.
_TALLEST = 7.7  # Inches of rows. With their axis, a page shrinks 8 points to no less than 7.


def wrapped(label: object, width: int = _WIDTH, lines: int = 3) -> str:
    """Wrap a label. If it is still too long, cut its middle: names often differ only at one end."""
    text = str(label)
    kept, shown = min(len(text), width * lines), text
    while len(found := wrap(shown, width)) > lines:
        kept -= 2
        shown = f"{text[: kept // 2]}\N{HORIZONTAL ELLIPSIS}{text[-(kept // 2) :]}"
    return "\n".join(found)


def _row_labels(labels: Iterable[object], width: int) -> list[str]:
    labels = list(labels)
    lines = 3 if len(labels) * (3 * _LINE + _GAP) <= _TALLEST else 2
    return [wrapped(label, width, lines) for label in labels]


def rows_height(labels: Iterable[object], width: int = _WIDTH) -> float:
    """Return the inches that a row for each label needs."""
    shown = _row_labels(labels, width)
    lines = 1 + max((label.count("\n") for label in shown), default=0)
    return max(min(len(shown) * (lines * _LINE + _GAP), _TALLEST), len(shown) * (_LINE + _GAP))


def label_rows(ax: Axes, labels: Iterable[object], width: int = _WIDTH) -> np.ndarray:
    """Give each label a row, the first at the top, and return their places."""
    shown = _row_labels(labels, width)
    rows, size = np.arange(len(shown)), 8 if any("\n" in label for label in shown) else 9
    ax.set_yticks(rows, shown, fontsize=size, linespacing=1.0)
    ax.set_ylim(len(shown) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    return rows
