"""The figures of ROC curves, confusion tables, calibration and net benefit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pyrheum.core.figures import Plot
from pyrheum.core.prose import p_text
from pyrheum.stats.figure_labels import wrapped
from pyrheum.stats.measure_words import cutoff_text
from pyrheum.stats.risk_figures import (
    REFERENCE,
    draw_calibration,
    draw_net_benefit,
    line_legend,
    unit_square,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Results import this module, so they are typed as Any here.


def roc_curve(
    curve: Any,
    ax: Axes,
    *,
    label: str | None = None,
    cutoff: Any = None,
    interval: str | None = None,
    **line: Any,
) -> None:
    """Draw a curve; ``cutoff`` marks a number or a rule's choice, and the rest styles the line."""
    if not any(drawn.get_gid() == REFERENCE for drawn in ax.lines):
        unit_square(ax, 1.0, "1 \N{MINUS SIGN} specificity", "Sensitivity")
    if interval is None:
        low, high = curve.glance().loc[0, ["conf_low", "conf_high"]]
        interval = f" (95% CI {low:.2f} to {high:.2f})" if high > low else ""
    text = f"{curve.label if label is None else label}: AUC {curve.auc:.2f}{interval}"
    (drawn,) = ax.plot(1 - curve.specificities, curve.sensitivities, label=text, **line)
    if cutoff is not None:
        table = curve.confusion(cutoff)
        point = (1 - table.specificity, table.sensitivity)
        ax.plot(*point, "o", color=drawn.get_color())
        ax.annotate(
            f"\N{GREATER-THAN OR EQUAL TO} {cutoff_text(table.cutoff, curve.counts.scores)}",
            point,
            xytext=(6, -11),
            textcoords="offset points",
            color=drawn.get_color(),
        )
    line_legend(ax, loc="lower right")


def compared_curves(test: Any, ax: Axes, *, labels: Any = (None, None)) -> None:
    """Draw the curves of a test under its p-value."""
    for curve, label in zip(test.curves, labels, strict=False):
        roc_curve(curve, ax, label=label)
    ax.set_title(f"Difference in area {test.estimate:.3f}, {p_text(test.p_value)}")


def confusion_table(result: Any, ax: Axes) -> None:
    """Draw the four counts, shaded by their share of each observed outcome."""
    counts = result.table.to_numpy()
    shares = counts / counts.sum(axis=0)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        text, color = f"{counts[row, column]:,}\n{share:.0%}", "white" if share > 0.6 else "black"
        ax.text(column, row, text, ha="center", va="center", color=color, fontsize=11)
    labels = [wrapped(label, 14) for label in (result.words.event, result.words.other)]
    ax.set_xticks([0, 1], labels)
    ax.set_yticks([0, 1], labels)
    ax.set(xlabel="Observed", ylabel="Predicted")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def calibration_labels(measures: Any, names: dict[str, str]) -> dict[Any, str]:
    """Name each curve, with its slope and intercept if it has them."""
    labels = {}
    for key, own in measures.items():
        slope, intercept = own["slope"].estimate, own["intercept"].estimate
        line = f": slope {slope:z.2f}, intercept {intercept:z.2f}" if np.isfinite(slope) else ""
        labels[key] = names[key] + line
    return labels


def calibration(
    result: Any, ax: Axes, *, bins: bool = True, histogram: bool = True, **layers: Any
) -> None:
    """Draw each model's bins and smooth curve, labelled with its slope and intercept."""
    labels = calibration_labels(result.measured(), result.names)
    draw_calibration(
        result.smooth,
        ax,
        bins=result.bins[result.bins["n"] > 0] if bins else None,
        histogram=result.histogram if histogram else None,
        labels=labels,
        **layers,
    )


def net_benefit(result: Any, ax: Axes) -> None:
    """Draw each model's net benefit beside those of treating all and treating none."""
    table = result.table.assign(model=result.table["model"].map(result.names))
    draw_net_benefit(table, ax, result.prevalence)


def benefit_plot(n_models: int) -> Plot:
    """Return that figure, with room for its legend."""
    caption = "Net benefit of treating at or above each risk, against treating all or none."
    return Plot(net_benefit, caption, (5.2, 4.0 + 0.18 * n_models))


ROC = Plot(roc_curve, "ROC curve, with the AUC and DeLong's interval.", (4.6, 4.6))
COMPARED_ROCS = Plot(compared_curves, "The ROC curves tested, with DeLong's intervals.", (4.6, 4.8))
