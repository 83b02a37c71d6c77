"""Figures with an axis of items. Their tables have columns by item and label."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Integers, Mask
from pyrheum.core.figures import PALETTE
from pyrheum.mixture.domains import Domains, named_domains
from pyrheum.mixture.figures.class_axes import class_title, label_classes, legend_above, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# As many as can be read at the figures' width.
_MOST_NAMED_ITEMS, _MOST_WRAPPED_ITEMS, _MOST_SHADES, _MOST_BARS = 60, 20, 11, 40


def draw_heatmap(
    ax: Axes,
    answers: pd.DataFrame,
    labels: Integers,
    assigned: pd.Series,
    scale: list[Any],
    domains: Domains | None = None,
) -> None:
    """``answers`` run from 0 to 1, and ``scale`` has the levels that all items share, if any."""
    from matplotlib import colormaps

    table, groups = _by_domain(answers, domains)
    cells = table.to_numpy()[np.lexsort([-table.mean(axis=1), labels])]
    keyed = 1 < len(scale) <= _MOST_SHADES
    colours = colormaps["YlOrRd"].resampled(len(scale) if keyed else 256).with_extremes(bad="0.6")
    image = ax.imshow(cells, cmap=colours, vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    label_classes(ax, labels, assigned)
    label_items(ax, list(table.columns.get_level_values(1)), groups)
    key = ax.figure.colorbar(image, ax=ax, shrink=0.4, aspect=12, pad=0.02)
    if keyed:
        middles = (np.arange(len(scale)) + 0.5) / len(scale)
        key.set_ticks(list(middles), labels=[short(level) for level in scale])
    else:
        key.set_ticks([0, 1], labels=["Lowest", "Highest"])
    key.set_label("Answer (grey: missing)" if np.isnan(cells).any() else "Answer")


def draw_slices(ax: Axes, answers: pd.DataFrame, labels: Integers, assigned: pd.Series) -> None:
    """Draw the spread of patients' mean answers, from 0 to 1, with the classes stacked."""
    rising = _rise_together(answers)
    means = np.nanmean(np.where(rising, answers, 1 - answers), axis=1).round(9)
    # Bars of whole steps, since a few yes/no items allow only a few means.
    steps = np.diff(np.unique(means[answers.notna().all(axis=1)]))
    step = max(steps.min() if len(steps) else 0, 1e-3)
    step *= max(np.ceil(np.ptp(means) / step / _MOST_BARS), 1)
    edges = np.arange(means.min() - step / 2 - 1e-6, means.max() + step, step)
    counts = np.histogram2d(labels, means, [np.arange(len(assigned) + 1) - 0.5, edges])[0]
    tops = counts.cumsum(axis=0) / len(means)
    for c, (name, top) in enumerate(zip(assigned.index, tops, strict=True)):
        style: dict[str, Any] = {"color": PALETTE[c % len(PALETTE)], "label": class_title(name)}
        ax.stairs(top, edges, baseline=tops[c - 1] if c else 0, fill=True, lw=0, **style)
    turned = "" if rising.all() else "; items that run the other way are reversed"
    ax.set_xlabel(
        wrapped(f"A patient's mean answer (0 is the lowest and 1 the highest{turned})", 70)
    )
    ax.set_ylabel("Share of patients")
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    legend_above(ax)


def _rise_together(answers: pd.DataFrame) -> Mask:
    """Mark the items that go with the majority on the first principal component."""
    centred = (answers - answers.mean()).fillna(0).to_numpy()
    loadings = np.ones(centred.shape[1])
    for _ in range(20):
        loadings = centred.T @ (centred @ loadings)
        loadings /= np.abs(loadings).max() or 1
    # An item that hardly goes with the rest stays as it is.
    return np.asarray(loadings * np.sign(np.sign(loadings).sum() + 0.5) > -0.1)


def draw_residuals(
    ax: Axes, residuals: pd.DataFrame, labels: list[str], domains: Domains | None = None
) -> None:
    order, groups = _arranged(list(residuals.index), domains)
    values, names = residuals.to_numpy()[order][:, order], [labels[j] for j in order]
    image = ax.imshow(values, cmap="Purples", vmin=0, vmax=15, interpolation="nearest")
    label_items(ax, names, groups)
    if len(names) <= _MOST_NAMED_ITEMS:
        size = 9 if len(names) <= 25 else 6
        ax.set_yticks(range(len(names)), [short(name) for name in names], fontsize=size)
    else:
        sizes = np.array(list(groups.values()))
        ax.set_yticks(np.cumsum(sizes) - sizes / 2, [short(domain) for domain in groups])
        ax.hlines(np.cumsum(sizes)[:-1] - 0.5, -0.5, len(names) - 0.5, color="black", lw=0.6)
    ax.spines[:].set_visible(True)
    label = "Bivariate residual (about 1 if independent)"
    ax.figure.colorbar(image, ax=ax, shrink=0.6, extend="max", label=label)


def _by_domain(table: pd.DataFrame, domains: Domains | None) -> tuple[pd.DataFrame, dict[str, int]]:
    order, sizes = _arranged(list(table.columns.get_level_values(0)), domains)
    return table.iloc[:, order], sizes


def _arranged(
    items: Sequence[Hashable], domains: Domains | None
) -> tuple[list[int], dict[str, int]]:
    """Return the positions of items, which may repeat, by domain; and the size of each domain."""
    places: dict[Hashable, list[int]] = {}
    for place, item in enumerate(items):
        places.setdefault(item, []).append(place)
    groups = {
        domain: [place for item in members for place in places[item]]
        for domain, members in named_domains(list(places), domains).items()
    }
    order = [place for members in groups.values() for place in members] or [*range(len(items))]
    return order, {domain: len(members) for domain, members in groups.items()}


def label_items(
    ax: Axes,
    names: Sequence[Hashable],
    domains: dict[str, int],
    *,
    width: float = 1,
    names_shown: bool = True,
    domains_shown: bool = True,
) -> None:
    """Name the items below and their domains above, in axes of this share of a figure's width."""
    ax.set_xlim(-0.5, len(names) - 0.5)
    if not names_shown:
        ax.set_xticks([])
    elif len(names) == 1:
        ax.set_xticks([0], [wrapped(names[0], max(int(80 * width), 12), 8)])
    elif len(names) <= _MOST_NAMED_ITEMS * width:
        roomy = len(names) <= _MOST_WRAPPED_ITEMS * width
        labels = [wrapped(name, 30, 2) if roomy else short(name) for name in names]
        crowded = max(map(len, labels)) * len(names) > 60 * width
        size = 9 if len(names) <= 40 * width else 7
        ax.set_xticks(range(len(names)), labels, rotation=90 if crowded else 0, fontsize=size)
    else:
        ax.set(xticks=[], xlabel=f"{len(names):,} items")
    if domains:
        sizes = np.array(list(domains.values()))
        edges = np.cumsum(sizes) - 0.5
        for edge in edges[:-1]:
            ax.axvline(edge, color="black", lw=0.6)
    if domains and domains_shown:
        top, labels = ax.secondary_xaxis("top"), [short(domain) for domain in domains]
        crowded = any(np.array([len(label) for label in labels]) / 80 > width * sizes / len(names))
        slant: dict[str, Any] = {"rotation": 45, "ha": "left", "rotation_mode": "anchor"}
        top.set_xticks(edges - sizes / 2, labels, **(slant if crowded else {}))
        top.tick_params(length=0)
        top.spines["top"].set_visible(False)


def short(label: object, most: int = 24) -> str:
    text = f"{label:g}" if isinstance(label, float) else str(label)
    # Long names often differ only at the end, as in "left" and "right".
    return text if len(text) <= most else f"{text[: most - 11]}…{text[-10:]}"
