"""A manikin for each class, with each joint shaded by the share of patients in whom it is found."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyrheum.core.figures import Plot
from pyrheum.mixture.figures.body_sites import FINGERS, LARGE_JOINTS, TOES, Place, Site, site_of
from pyrheum.mixture.figures.class_axes import PAGE_HEIGHT, PAGE_WIDTH, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEWEST_SITES, _MOST_ROWS, _MOST_ACROSS = 6, 4, 8
_WIDE, _HIGH, _TITLE = 14.2, 17.8, 5.0  # A manikin's space and a title's, in the units of places.
_MOST_INCHES, _INCHES_EACH = 9.0, 1.9  # Joints need a wider figure than a page, with larger text.
_SKIN, _EDGE = "#DDE3E8", "0.25"
_RADII = {"large": 0.56, "small": 0.32}
_TRUNK = [(0, 14.1), (1.5, 14.05), (2.3, 13.5), (1.8, 12.2), (1.4, 10.6), (1.72, 9), (0, 8.2)]
_PALM = [(3.45, 9.1), (4.35, 9.3), (5.85, 8.55), (5.3, 7.9), (5.4, 7.1), (4.3, 6.8), (2.7, 7.25)]
_SOLE = [(0.9, 3.75), (1.8, 3.75), (3.68, 2.2), (2.4, 1.4), (0.35, 1.5), (0.45, 2.8)]

Row = dict[Hashable, Site]  # By item.


def body_plot(traits: pd.DataFrame, titles: pd.Series) -> Plot | None:
    """Return the figure, if enough yes/no or graded items name a site and its side."""
    for scale in ("share", "grade"):
        table = traits[traits["adds"] & (traits["scale"] == scale)]
        if rows := _rows(list(table["item"].unique())):
            break
    else:
        return None
    blocks = -(-len(titles) // _MOST_ACROSS)
    across = -(-len(titles) // blocks)
    width = min(0.8 + _INCHES_EACH * across, _MOST_INCHES)
    height = 0.9 + (width - 0.4) / (_WIDE * across) * blocks * (_TITLE + _HIGH * len(rows))
    size = width, min(height, PAGE_HEIGHT * max(width / PAGE_WIDTH, 1)) if blocks == 1 else height
    font = max(9, 7.2 * width / PAGE_WIDTH)
    caption = "Body map: where each class is affected. The patient faces the reader."
    return Plot(
        lambda _, ax: _draw(ax, table, rows, titles, across, font), caption, size, blocks == 1
    )


def _rows(items: list[Hashable]) -> list[Row]:
    """Give each finding in joints a row of manikins. Entheses and digits share one."""
    findings: dict[str, Row] = {}
    for item in items:
        if site := site_of(item):
            findings.setdefault(site.finding, {})[item] = site
    rows: list[Row] = []
    for finding in findings.values():
        shapes = {site.shape for site in finding.values()}
        last = {site.shape for site in rows[-1].values()} if rows else set(_RADII)
        if (shapes | last) & _RADII.keys() or shapes & last:
            rows.append({})
        rows[-1] |= finding
    return [row for row in rows if len(row) >= _FEWEST_SITES][:_MOST_ROWS]


def _draw(
    ax: Axes, table: pd.DataFrame, rows: list[Row], titles: pd.Series, across: int, font: float
) -> None:
    """Draw all the manikins on one pair of axes, which is many times quicker than a panel each."""
    from matplotlib.collections import PolyCollection
    from matplotlib.colors import LinearSegmentedColormap

    silhouette, skin, marks, values = _silhouette(), [], [], []
    outlines = [[*map(_outline, row.values())] for row in rows]
    for c, (name, title) in enumerate(titles.items()):
        own, (block, column) = table[table["class"] == name], divmod(c, across)
        x, top = column * _WIDE, -block * (_TITLE + _HIGH * len(rows))
        title = "\n".join(wrapped(line, 14) for line in title.split("\n"))
        ax.text(x, top + 17.4, title, ha="center", va="bottom", size=font)
        estimates = dict(zip(own["item"], own["estimate"], strict=True))
        for r, row in enumerate(rows):
            origin = np.array([x, top - r * _HIGH])
            skin += [part + origin for part in silhouette]
            marks += [outline + origin for outline in outlines[r]]
            values += [estimates[item] for item in row]
            if not column:
                _name_row(ax, row, origin[1], font)
    ramp = LinearSegmentedColormap.from_list(
        "", ["white", "#FEE391", "#FD9A42", "#E3301F", "#7A0020"]
    )
    limits = table["low"].min(), table["high"].max()
    sites = PolyCollection(marks, array=values, cmap=ramp, clim=limits, ec=_EDGE, lw=0.35)
    for collection in (PolyCollection(skin, color=_SKIN, lw=0.3), sites):
        ax.add_collection(collection, autolim=False)
    ax.set(xlim=(-_WIDE / 2, (across - 0.5) * _WIDE), ylim=(origin[1] - 0.6, 17.2), aspect="equal")
    ax.set_axis_off()
    key = ax.figure.colorbar(sites, ax=ax, location="bottom", shrink=0.5, aspect=30, pad=0.02)
    key.ax.tick_params(labelsize=font)
    shared = (table["scale"] == "share").all()
    key.set_label("Patients affected" if shared else "Mean grade", size=font)
    if shared:
        key.ax.xaxis.set_major_formatter("{x:.0%}")


def _name_row(ax: Axes, row: Row, y: float, font: float) -> None:
    findings = ", ".join(dict.fromkeys(site.finding for site in row.values())).capitalize()
    style: dict[str, Any] = {"rotation": 90, "ha": "right", "va": "center", "size": font}
    ax.text(-7.3, y + 8.3, wrapped(findings, 18, 2), multialignment="center", **style)
    for x, side in [(-4.6, "R"), (4.6, "L")]:
        ax.text(x, y + 14.4, side, ha="center", color="0.45", size=font)


def _outline(site: Site) -> Any:
    if site.shape == "digit":
        return _limb(site.places[0], site.places[-1], 0.3, 0.27)
    corners, radius = (4, 0.62) if site.shape == "enthesis" else (20, _RADII[site.shape])
    turn = np.arange(corners) * 2 * np.pi / corners
    return np.array(site.places[0]) + radius * np.c_[np.cos(turn), np.sin(turn)]


def _silhouette() -> list[Any]:
    shoulder, elbow, wrist, hip, knee, ankle = LARGE_JOINTS.values()
    half = [np.array(outline) for outline in (_TRUNK, _PALM, _SOLE)]
    half += [_limb(shoulder, elbow, 0.7, 0.55), _limb(elbow, wrist, 0.55, 0.45)]
    half += [_limb((0.9, hip[1]), knee, 0.85, 0.62), _limb(knee, ankle, 0.62, 0.45)]
    half += [_limb(digit[0], digit[-1], 0.3, 0.27) for digit in [*FINGERS, *TOES]]
    middle = [_limb((0, 15.9), (0, 15.45), 1.0, 0.92), _limb((0, 15), (0, 13.8), 0.48, 0.55)]
    return [*middle, *half, *(outline * [-1, 1] for outline in half)]


def _limb(start: Place, end: Place, first: float, last: float) -> Any:
    """Outline a tapering bar with round ends, of the radii ``first`` and ``last``."""
    turn = np.arctan2(end[1] - start[1], end[0] - start[0]) + np.linspace(-0.5, 0.5, 13) * np.pi
    arc = np.c_[np.cos(turn), np.sin(turn)]
    return np.r_[np.array(end) + last * arc, np.array(start) - first * arc]
