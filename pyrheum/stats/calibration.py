"""Whether predicted risks match the proportions observed."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.arguments import one_of, proportion, whole_number
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, decimals, percent
from pyrheum.core.result import Result
from pyrheum.data.numbers import at_least, lowered
from pyrheum.regression.wald import wald_limits
from pyrheum.stats import calibration_fits as fits
from pyrheum.stats import intervals, metrics, score_figures
from pyrheum.stats.calibration_verdict import CALIBRATION_STEP, calibration_verdict
from pyrheum.stats.measure_words import measure_headings, places_for
from pyrheum.stats.measured import Measured, RowSample
from pyrheum.stats.metrics import ratio
from pyrheum.stats.ranks import Counts
from pyrheum.stats.scored_rows import ScoredRows, by_model, rising_proportions, scored_rows, stacked
from pyrheum.stats.smooth_curve import histogram, smooth_curve

_MOST_BINS = 1000
_MOST_NAMED = 5  # Models in the answer.


def calibration(
    observed: Any,
    probability: Any,
    *,
    event: Hashable | None = None,
    bins: int | Sequence[float] = 10,
    strategy: Literal["quantile", "uniform"] = "quantile",
    groups: Any = None,
    level: float = 0.95,
) -> "Calibration":
    """Compare predicted risks with outcomes: by bin, as a smooth curve, and as logistic lines.

    With ``x`` the log odds of the risk, ``intercept_in_the_large`` is that of R's
    ``glm(y ~ offset(x), binomial)``; ``intercept_with_slope`` and ``slope`` are those of
    ``glm(y ~ x, binomial)``. The curve is ``lowess(risk, y, iter = 0)``.

    No row is dropped for a risk of exactly 0 or 1. In the logistic lines alone, 0 counts as 0.001,
    or as the smallest other risk if that is smaller; and likewise 1 as 0.999 or the largest.

    Parameters
    ----------
    observed : Series or array
        The outcome, with two labels.
    probability : Series or array, or a dict or DataFrame of them
        The risk of the event, by one model or several. Series are matched by index. A row that
        lacks any model's risk is left out for all.
    event : label, optional
        The outcome whose risk is given. Not needed for 0/1, False/True or no/yes.
    bins : int or sequence of float
        The number of bins, or their edges. A bin includes its upper edge, as with R's ``cut``.
    strategy : {"quantile", "uniform"}
        Bins of equal counts, or of equal width from 0 to 1.
    groups : Series or array, optional
        Each row's patient. Intervals then allow for a patient's rows being alike.
    level : float
        The confidence level.

    References
    ----------
    Cox (1958), Biometrika 45:562. Van Calster et al. (2016), J Clin Epidemiol 74:167.
    Austin and Steyerberg (2019), Stat Med 38:4051.

    Examples
    --------
    >>> result = rh.calibration([0, 0, 0, 1, 0, 1, 1, 1], [0.25] * 4 + [0.75] * 4, bins=2)
    >>> result.tidy()[["n", "predicted", "observed"]]
       n  predicted  observed
    0  4       0.25      0.25
    1  4       0.75      0.75
    """
    one_of("strategy", strategy, ["quantile", "uniform"])
    level = proportion("level", level)
    rows = scored_rows(observed, by_model(probability), event, groups)
    if rows.patients is not None and not rows.patients.any():
        raise DataError("groups names only one patient. Intervals take at least two.")

    binned, coefficients, smooth, bars, measures = {}, {}, {}, {}, {}
    for model, risks in rows.risks().items():
        binned[model] = _by_bin(rows, risks, _edges(risks, bins, strategy), level)
        x, sample = fits.log_odds(risks), RowSample(patients=rows.patients)
        lines = [fits.in_the_large(rows.events, x, sample), *fits.line(rows.events, x, sample)]
        estimates, errors = np.transpose([each[:2] for each in lines])
        low, high = wald_limits(estimates, errors, level)
        coefficients[model] = {
            "term": np.array(fits.TERMS),
            "estimate": estimates,
            "std_error": errors,
            "conf_low": low,
            "conf_high": high,
        }
        curve = smooth[model] = smooth_curve(rows.events, risks, level, patients=rows.patients)
        bars[model] = histogram(risks)
        rising = np.sort(risks)
        gaps = np.abs(np.interp(rising, curve["predicted"], curve["observed"]) - rising)
        e50, e90 = np.quantile(gaps, [0.5, 0.9])
        measures[model] = {
            "n": len(risks),
            "n_events": np.count_nonzero(rows.events),
            **dict(zip(fits.TERMS, estimates, strict=True)),
            "observed_to_expected": ratio(int(rows.events.sum()), float(risks.sum())),
            "brier": metrics.brier(rows.events, risks),
            "ici": gaps.mean(),
            "e50": e50,
            "e90": e90,
            "e_max": gaps.max(),
            "n_certain": np.count_nonzero((risks == 0) | (risks == 1)),
        }
    settings = {"event": rows.labels[1], "bins": bins, "strategy": strategy, "level": level}
    return Calibration(
        bins=stacked(binned),
        coefficients=stacked(coefficients),
        smooth=stacked(smooth),
        histogram=stacked(bars),
        measures=stacked(measures),
        settings=settings | {"grouped": groups is not None},
        left_out=rows.left_out,
        codebook=rows.codebook,
        outcome=rows.words.name,
        names=rows.names,
    )


def _edges(risks: Floats, bins: Any, strategy: str) -> Floats:
    if not pd.api.types.is_list_like(bins):
        count = whole_number("bins", bins, most=_MOST_BINS)
        even = np.arange(count + 1) / count
        return np.quantile(risks, even) if strategy == "quantile" else even
    edges = rising_proportions("bins", bins, most=_MOST_BINS + 1)
    if len(edges) < 2 or not (at_least(risks.min(), edges[0]) and at_least(edges[-1], risks.max())):
        raise DataError(
            f"The edges in bins must span the risks, which run from {risks.min():g} to "
            f"{risks.max():g}. Start them at 0 and end them at 1."
        )
    return edges


def _by_bin(rows: ScoredRows, risks: Floats, edges: Floats, level: float) -> dict[str, Any]:
    count, where = len(edges) - 1, edges[1:-1].searchsorted(lowered(risks))
    n, n_events = (np.bincount(own, minlength=count) for own in (where, where[rows.events]))
    observed = ratio(n_events, n)
    effective = n / _design_effect(rows, where, n, observed)
    low, high = intervals.wilson(observed * effective, effective, level)
    return {
        "bin": np.arange(1, count + 1),
        "edge_low": edges[:-1],
        "edge_high": edges[1:],
        "n": n,
        "n_events": n_events,
        "predicted": ratio(np.bincount(where, risks, count), n),
        "observed": observed,
        "conf_low": low,
        "conf_high": high,
    }


def _design_effect(rows: ScoredRows, where: Counts, n: Counts, observed: Floats) -> Floats | float:
    """Return how many times each bin's variance grows because a patient's rows are alike."""
    if rows.patients is None:
        return 1.0
    pairs, pair = np.unique(rows.patients * len(n) + where, return_inverse=True)

    def squared_totals(values: Floats) -> Floats:
        return np.bincount(pairs % len(n), np.bincount(pair, values) ** 2, len(n)).astype(float)

    effect = ratio(squared_totals(rows.events - observed[where]), n * observed * (1 - observed))
    # A bin with one outcome says nothing of the likeness, so take each patient's rows as copies.
    copies = ratio(squared_totals(np.ones(len(where))), n)
    return np.maximum(np.where(np.isnan(effect), copies, effect), 1)


@dataclass(kw_only=True, repr=False, eq=False)
class Calibration(Result):
    """The calibration of one or more models. Every table starts with a ``model`` column.

    Attributes
    ----------
    bins : DataFrame
        Each bin, empty ones too: its edges, counts, mean risk, observed proportion and Wilson's
        interval. This is ``tidy()``.
    coefficients : DataFrame
        Both intercepts and the slope, with Wald intervals. Perfect values are 0, 0 and 1.
    smooth : DataFrame
        The knots of the smooth curve, with a pointwise band.
    histogram : DataFrame
        How many rows have their risk between each pair of edges.
    measures : DataFrame
        A row per model; this is ``glance()``. ``ici``, ``e50``, ``e90`` and ``e_max`` are the mean,
        median, 90th centile and largest gap between a row's risk and the smooth curve.
        ``n_certain`` counts risks of exactly 0 or 1.
    """

    bins: pd.DataFrame
    coefficients: pd.DataFrame
    smooth: pd.DataFrame
    histogram: pd.DataFrame
    measures: pd.DataFrame
    outcome: str
    names: dict[str, str]  # Each model's, in words.

    def tidy(self) -> pd.DataFrame:
        """Return a row per model and bin."""
        return self.bins.copy()

    def glance(self) -> pd.DataFrame:
        """Return a row per model."""
        return self.measures.copy()

    def headline(self) -> str:
        n, n_events = self.measures.loc[0, ["n", "n_events"]]
        return f"Calibration for {self.outcome}: {n_events:,} events in {n:,} rows"

    def measured(self) -> dict[str, dict[str, Measured]]:
        """Return each model's slope, intercept in the large, and events over those expected.

        :meta private:
        """
        lines = self.coefficients.set_index(["model", "term"])[["estimate", "std_error"]].T
        return {
            row.model: {
                "slope": Measured(*lines[row.model, "slope"]),
                "intercept": Measured(*lines[row.model, "intercept_in_the_large"]),
                "observed_to_expected": Measured(row.observed_to_expected, np.nan),
            }
            for row in self.measures.itertuples()
        }

    def answer(self) -> Answer:
        several, level = len(self.names) > 1, self.settings["level"]
        verdicts = [
            calibration_verdict(
                {f"The risks ({self.names[model]})" if several else "The predicted risks": own},
                level,
            )
            for model, own in self.measured().items()
        ]
        if not several:
            return Answer(verdicts[0].sentence)
        faults = sum(each.is_fault for each in verdicts)
        sentences = [each.sentence for each in sorted(verdicts, key=lambda x: not x.is_fault)]
        return Answer(
            f"Of the {len(verdicts)} models, {faults or 'none'} {'have' if faults > 1 else 'has'} "
            "risks that are clearly miscalibrated.",
            details=sentences[:_MOST_NAMED],
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        table = self.measures[["model", "observed_to_expected", "brier", "ici"]].copy()
        for name in "intercept", "slope":
            limits = [
                (x[name].estimate, *x[name].limits(self.settings["level"]))
                for x in self.measured().values()
            ]
            for end, column in zip(("", "_low", "_high"), np.transpose(limits), strict=True):
                table.insert(1, name + end, column)
        bins = self.bins[self.bins["n"] > 0].drop(columns=["edge_low", "edge_high"])
        bins = bins.rename(columns={"conf_low": "observed_low", "conf_high": "observed_high"})
        found = {"Calibration": table, "By band of predicted risk": bins}
        if len(self.names) == 1:
            return {caption: each.drop(columns="model") for caption, each in found.items()}
        return {caption: x.assign(model=x["model"].map(self.names)) for caption, x in found.items()}

    def headings(self) -> Mapping[str, Heading]:
        gap = "the integrated calibration index, the mean gap between a risk and the curve"
        n, n_events = self.measures.loc[0, ["n", "n_events"]]
        places = places_for(n_events / n, 1)
        return measure_headings(["slope", "intercept", "observed_to_expected", "brier"]) | {
            "ici": Heading("ICI", gap, decimals(places + 2)),
            "bin": Heading("Band"),
            "predicted": Heading("Mean predicted risk", written=percent(places)),
            "observed": Heading("Observed", written=percent(places)),
        }

    def methods(self) -> list[Step]:
        grouped = Step("Intervals of calibration allowed for a patient's several predictions.")
        return [CALIBRATION_STEP, grouped] if self.settings["grouped"] else [CALIBRATION_STEP]

    def notes(self) -> list[str]:
        notes = super().notes()
        for row in self.measures.itertuples():
            if row.n_certain:
                notes.append(
                    f"{self.names[row.model]!r} gives a risk of exactly 0 or 1 in "
                    f"{row.n_certain:,} of {row.n:,} predictions. For the intercepts and slope "
                    f"they count as {fits.CERTAINTY} and {1 - fits.CERTAINTY}, or as the most "
                    "extreme other risk if that is further out."
                )
            if np.isnan(row.slope):
                notes.append(
                    f"{self.names[row.model]!r} has no slope: its risks are constant or "
                    "separate the outcomes."
                )
        return notes

    def plots(self) -> dict[str, Plot]:
        caption = (
            "Observed against predicted risk, by bin with intervals and as a smooth curve with "
            "its band, over a histogram of the risks. The intercept is calibration in the large."
        )
        height = 4.9 + 0.17 * len(self.measures)
        return {"calibration": Plot(score_figures.calibration, caption, (4.6, height))}
