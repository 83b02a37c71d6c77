"""The main figure of classes: their values written out, and shaded by how far each stands out."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.prose import capitalised
from pyrheum.mixture.figures.class_axes import (
    PAGE_HEIGHT,
    PAGE_WIDTH,
    class_title,
    sized_titles,
    wrapped,
)
from pyrheum.mixture.traits import by_domain, written

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# As many as can be taken in at once, or written across a page.
_MOST_ITEMS, _MOST_WITH_DOMAINS, _MOST_DOMAINS, _MOST_WRITTEN = 24, 14, 12, 12
_FULL_SHADE = 2  # In SDs.
# In inches, at 9 points.
_LETTER, _LINE, _PADDING, _COLUMN, _KEY, _MARGINS = 0.068, 0.145, 0.08, 0.8, 2.4, 1.4
_FEWEST_LETTERS, _MOST_LETTERS = 30, 48  # In a line of a label.


class _Row(NamedTuple):
    """A trait or a domain. One with no cells is a heading."""

    label: str
    cells: list[str]
    differences: Floats

    @property
    def height(self) -> float:
        return _PADDING + _LINE * (1 + self.label.count("\n"))


def shared_span(traits: pd.DataFrame) -> str:
    """Return the ends of the graded items, if all have the same. The caption then gives them."""
    spans = set(traits["span"]) - {""}
    return spans.pop() if len(spans) == 1 else ""


def table_size(traits: pd.DataFrame, k: int) -> tuple[float, float]:
    rows = _rows(traits, k)
    width = _label_width(rows) + max(_column_wanted(traits["class"].unique()) * k, _KEY)
    return min(width, PAGE_WIDTH), min(_MARGINS + sum(row.height for row in rows), PAGE_HEIGHT)


def _column_wanted(classes: Iterable[object]) -> float:
    """Return the width at which no word of a class's name is broken."""
    words = (word for name in classes for word in re.split(r"[ -]", class_title(name)))
    return max(_COLUMN, _LETTER * (1 + max(map(len, words))))


def draw_table(ax: Axes, traits: pd.DataFrame, assigned: pd.Series) -> None:
    """Draw the domains' totals, and the traits that differ most."""
    k, rows = len(assigned), _rows(traits, len(assigned))
    edges = np.cumsum([0, *(row.height for row in rows)])
    middles, shades = (edges[1:] + edges[:-1]) / 2, np.array([row.differences for row in rows])
    style: dict[str, Any] = {"vmin": -_FULL_SHADE, "vmax": _FULL_SHADE, "ec": "white", "lw": 0.6}
    mesh = ax.pcolormesh(np.arange(k + 1) - 0.5, edges, shades, cmap="RdBu_r", **style)
    column = min((PAGE_WIDTH - _label_width(rows)) / k, _column_wanted(assigned.index))
    size = 9 if column > 0.45 else 7
    for row, y in zip(rows, middles, strict=True):
        if not row.cells:
            ax.text(-0.5, y, row.label, va="center", weight="bold", in_layout=False)
        for c, cell in enumerate(row.cells if k <= _MOST_WRITTEN else []):
            colour = "white" if abs(row.differences[c]) > 0.6 * _FULL_SHADE else "black"
            ax.text(c, y, cell, ha="center", va="center", c=colour, size=size, in_layout=False)
    named = [j for j, row in enumerate(rows) if row.cells]
    ax.set_yticks(middles[named], [rows[j].label for j in named], linespacing=1.0)
    ax.set_ylim(edges[-1], 0)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    _name_classes(ax, assigned, letters=int(column / _LETTER + 0.01))
    if k > 1:
        below = ax.inset_axes((0.15, -0.2 / edges[-1], 0.7, 0.09 / edges[-1]))
        key = ax.figure.colorbar(mesh, cax=below, orientation="horizontal")
        key.set_ticks([-_FULL_SHADE, 0, _FULL_SHADE], labels=["Much lower", "Alike", "Much higher"])
        key.set_label("Compared with all other patients")


def _name_classes(ax: Axes, assigned: pd.Series, letters: int) -> None:
    names = [title.rpartition(" (")[0] for title in sized_titles(assigned)]
    sizes = [f"n={size:,.0f}" for size in assigned]
    words = [word for name in names for word in re.split(r"[ -]", name)]
    if max(map(len, [*words, *sizes])) <= letters:
        titles = [f"{wrapped(x, letters)}\n{y}" for x, y in zip(names, sizes, strict=True)]
        ax.set_xticks(range(len(names)), titles, size=8)
    else:
        lines = min(max(letters // 2, 1), 3)
        titles = [wrapped(f"{x}, {y}", 20, lines) for x, y in zip(names, sizes, strict=True)]
        ax.set_xticks(range(len(names)), titles, rotation=90, size=7)


def _label_width(rows: list[_Row]) -> float:
    lines = (line for row in rows if row.cells for line in row.label.split("\n"))
    return 0.2 + _LETTER * max(map(len, lines))


def _rows(traits: pd.DataFrame, k: int) -> list[_Row]:
    totals, n_traits = by_domain(traits), len(traits) // k
    domains = _most_different(totals, k, _MOST_DOMAINS) if len(totals) else []
    rows = [_heading("Mean total in each domain", k)] if domains else []
    for own in domains:
        domain, low, high = own[["domain", "low", "high"]].iloc[0]
        rows.append(
            _row(
                capitalised(domain),
                [f"{x:.1f}" for x in own["estimate"]],
                own,
                f"{low:g} to {high:g}",
            )
        )
    most = _MOST_WITH_DOMAINS if domains else _MOST_ITEMS
    spanned = not shared_span(traits)
    while True:
        items = [_trait_row(own, spanned) for own in _most_different(traits, k, most)]
        room = PAGE_HEIGHT - _MARGINS - _LINE - _PADDING - sum(row.height for row in rows)
        if most == 1 or sum(row.height for row in items) <= room:
            break
        most -= 1
    if len(items) < n_traits:
        words = f"The {len(items)} items that differ most" if k > 1 else "The first items"
        rows.append(_heading(words, k))
    elif domains:
        rows.append(_heading("Each item", k))
    return rows + items


def _most_different(table: pd.DataFrame, k: int, most: int) -> list[pd.DataFrame]:
    """Choose rows in turns, so that each class shows what sets it apart. Each has all classes."""
    differences = table["difference"].to_numpy().reshape(k, -1)
    turns = np.argsort(-np.abs(differences), axis=1, kind="stable").T.ravel()
    return [table.iloc[j :: differences.shape[1]] for j in np.sort(pd.unique(turns)[:most])]


def _trait_row(own: pd.DataFrame, spanned: bool) -> _Row:
    label, scale, span = own[["label", "scale", "span"]].iloc[0]
    cells = [written(value, scale) for value in own["estimate"]]
    return _row(label, cells, own, span if spanned else "")


def _row(label: str, cells: list[str], own: pd.DataFrame, span: str) -> _Row:
    room = PAGE_WIDTH - 0.2 - _column_wanted(own["class"]) * len(own)
    letters = int(np.clip(room / _LETTER, _FEWEST_LETTERS, _MOST_LETTERS))
    text = wrapped(label, letters)
    if span and len(text) + len(span) + 3 <= letters:
        text += f" ({span})"
    elif span:
        text += "\n" + wrapped(f"({span})", letters, 2)
    return _Row(text, cells, own["difference"].to_numpy())


def _heading(words: str, k: int) -> _Row:
    return _Row(words, [], np.full(k, np.nan))
