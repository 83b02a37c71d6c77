"""The ROC curve, its area and its best cutoffs."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.arguments import one_of, proportion
from pyrheum.core.errors import DataError, warn
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.core.prose import estimate_text
from pyrheum.core.references import DELONG_1988, YOUDEN_1950
from pyrheum.core.result import Result
from pyrheum.regression.wald import normal_quantile
from pyrheum.stats import intervals, metrics, ranks, score_figures
from pyrheum.stats.areas import Area, bootstrap_areas
from pyrheum.stats.confusion import Confusion, confusion
from pyrheum.stats.measure_words import COUNTS, cutoff_text, measure_headings, plain_performance
from pyrheum.stats.scored_rows import EventWords, as_scores, name_of, scored_rows

if TYPE_CHECKING:
    from pyrheum.core.random import Seed

_FEWEST = 10  # Of each outcome. With fewer, DeLong's interval covers well under 95%.
_AT_CUTOFF = ["sensitivity", "specificity", "ppv", "npv", "accuracy"]


def roc(observed: Any, score: Any, *, event: Hashable | None = None) -> "RocCurve":
    """Trace how well a score tells the event from the other outcome.

    A higher score always means the event: this is ``pROC::roc(direction = "<")``. Negate a score
    that runs the other way. Rows with a missing value are left out and listed in ``left_out``.

    Parameters
    ----------
    observed : Series or array
        The outcome, with two labels.
    score : Series or array
        Numbers, or grades such as an ordered Categorical. Two Series are matched by index.
    event : label, optional
        The outcome that the score predicts. Not needed for 0/1, False/True or no/yes.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44:837.
    Robin et al. (2011), BMC Bioinformatics 12:77.

    Examples
    --------
    >>> curve = rh.roc([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6])
    >>> round(curve.auc, 3), [round(limit, 3) for limit in curve.ci()]
    (0.889, [0.581, 1.0])
    >>> curve.cutoff("youden")["threshold"].tolist()
    [2.5, 4.5]
    """
    name = name_of(score, "score")
    rows = scored_rows(observed, {name: score}, event)
    values = as_scores(rows.columns[name], name)
    counts = ranks.tally(rows.events, values)
    return RocCurve(
        auc=float(ranks.area(counts.controls, counts.cases)),
        name=name,
        labels=rows.labels,
        index=rows.observed.index,
        events=rows.events,
        values=values,
        counts=counts,
        settings={"event": rows.labels[1]},
        left_out=rows.left_out,
        codebook=rows.codebook,
        words=rows.words,
    )


@dataclass(kw_only=True, repr=False, eq=False)
class RocCurve(Result):
    """An ROC curve. ``tidy()`` has a row per threshold; at or above one, a score is positive.

    Attributes
    ----------
    auc : float
        The area under the curve.
    name : label
        The score's name.
    labels : tuple
        The outcome's labels, the event second.
    index, events, values : Index, array of bool, array of float
        The rows used, whether each had the event, and its score. ``observed`` and ``scores``
        give them as Series.
    """

    auc: float
    name: Hashable
    labels: tuple[Hashable, Hashable]
    index: pd.Index
    events: ranks.Events
    values: ranks.Floats
    counts: ranks.Tally
    words: EventWords

    @property
    def label(self) -> str:
        """The score's declared label, or else its name."""
        return self.codebook.variable(self.name)

    @property
    def observed(self) -> pd.Series:
        """The outcome of each row used."""
        return pd.Series(self.labels).take(self.events.astype(np.intp)).set_axis(self.index)

    @property
    def scores(self) -> pd.Series:
        """The score of each row used."""
        return pd.Series(self.values, index=self.index, name=self.name, copy=True)

    @property
    def n_cases(self) -> int:
        """The number of rows with the event."""
        return int(np.count_nonzero(self.events))

    @property
    def n_controls(self) -> int:
        """The number of rows without it."""
        return len(self.events) - self.n_cases

    @property
    def thresholds(self) -> ranks.Floats:
        """The midpoints between scores, rising from minus to plus infinity."""
        return ranks.thresholds(self.counts.scores)

    @property
    def sensitivities(self) -> ranks.Floats:
        """The sensitivity at each threshold."""
        return (self.n_cases - ranks.negatives(self.counts)[1]) / self.n_cases

    @property
    def specificities(self) -> ranks.Floats:
        """The specificity at each threshold."""
        return ranks.negatives(self.counts)[0] / self.n_controls

    @cached_property
    def variance(self) -> float:
        """DeLong's variance of the AUC, as ``pROC::var``."""
        return ranks.delong_variance(self.counts, self.auc)

    def partial_auc(
        self,
        *,
        specificity: tuple[float, float] | None = None,
        sensitivity: tuple[float, float] | None = None,
        standardize: bool = False,
    ) -> float:
        """Return the area over a range of one axis, as ``pROC::auc(partial.auc =)``.

        ``standardize`` applies McClish's correction (``partial.auc.correct``), under which chance
        is 0.5 and perfection 1. It is NaN where the curve is below the diagonal.
        """
        if specificity is None and sensitivity is None:
            raise DataError("Give the range of a partial AUC, such as specificity=(0.9, 1).")
        area = Area.chosen(specificity, sensitivity, standardize)
        return area.observed(self.counts)

    def ci(
        self,
        method: Literal["delong", "bootstrap"] | None = None,
        *,
        level: float = 0.95,
        times: int = 2000,
        seed: "Seed" = 1,
        specificity: tuple[float, float] | None = None,
        sensitivity: tuple[float, float] | None = None,
        standardize: bool = False,
    ) -> tuple[float, float]:
        """Return the confidence limits of the AUC, as ``pROC::ci.auc``.

        Parameters
        ----------
        method : {"delong", "bootstrap"}
            By default DeLong's, which is cut off at 0 and 1; for a partial AUC, the bootstrap.
        level : float
            The confidence level.
        times, seed : int
            The number of stratified samples, and the ``set.seed`` that precedes them.
        specificity, sensitivity, standardize
            As in ``partial_auc``.
        """
        area, level = Area.chosen(specificity, sensitivity, standardize), proportion("level", level)
        method_used = area.method(method)
        self.require_two_of_each()
        if self.variance == 0:
            warn(_NO_WIDTH)
        if method_used == "delong":
            return self._delong_limits(level)
        areas = bootstrap_areas([(self.events, self.values)], area, times, seed)
        return intervals.percentile(areas[0], level)

    def cutoff(
        self,
        rule: Literal["youden", "topleft"] = "youden",
        *,
        cost: float = 1.0,
        prevalence: float = 0.5,
    ) -> pd.DataFrame:
        """Return the best cutoff, a row for each if several tie, as ``pROC::coords("best")``.

        Parameters
        ----------
        rule : {"youden", "topleft"}
            The highest sum of sensitivity and specificity, or the point nearest to perfection.
        cost, prevalence : float
            The cost of a false negative relative to a false positive, and the prevalence: pROC's
            ``best.weights``. The defaults weigh sensitivity and specificity alike.
        """
        one_of("rule", rule, ranks.CUTOFF_RULES)
        if not isinstance(cost, Real) or not 0 < cost < np.inf:
            raise DataError(f"cost must be a number above 0, not {cost!r}.")
        weight = (1 - proportion("prevalence", prevalence)) / (cost * prevalence)
        return self._points(ranks.best_thresholds(self.counts, rule, weight))

    def confusion(
        self,
        cutoff: float | str,
        *,
        prevalence: float | None = None,
        method: Literal["wilson", "exact"] = "wilson",
        level: float = 0.95,
    ) -> Confusion:
        """Return the confusion table at a cutoff. The options are those of ``rh.confusion``."""
        table = confusion(
            self.events,
            self.values,
            cutoff=cutoff,
            prevalence=prevalence,
            method=method,
            level=level,
        )
        settings = table.settings | self.settings
        return replace(
            table,
            labels=self.labels,
            words=self.words,
            settings=settings,
            left_out=self.left_out,
            codebook=self.codebook,
        )

    def require_two_of_each(self) -> None:
        """Refuse to estimate uncertainty from a single case or control."""
        if min(self.n_cases, self.n_controls) < 2:
            raise DataError(
                f"Only one row has the outcome {self.labels[self.n_cases < 2]!r}, so the AUC of "
                f"{self.name!r} has no variance. It takes at least two of each outcome."
            )

    def tidy(self) -> pd.DataFrame:
        """Return a row per threshold, with its confusion table and measures."""
        return self._points(slice(None))

    def glance(self) -> pd.DataFrame:
        """Return the AUC with DeLong's 95% interval, and the numbers of cases and controls."""
        low, high = self._delong_limits(0.95)
        row = {"auc": self.auc, "std_error": self.variance**0.5, "conf_low": low, "conf_high": high}
        return pd.DataFrame([{**row, "n_cases": self.n_cases, "n_controls": self.n_controls}])

    def headline(self) -> str:
        return f"ROC curve of {self.label} for {self.words.name}"

    def answer(self) -> Answer:
        (low, high), cautions = self._delong_limits(0.95), self._doubts()
        if low <= 0.5 <= high:
            cautions.insert(0, "The interval includes 0.5, so it may be no better than chance.")
        return Answer(
            f'For "{self.words.name}", {self.label} has AUC {estimate_text(self.auc, low, high)}.',
            cautions + too_few(self),
            plain_performance({"auc": self.auc}, "score"),
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        best = self.cutoff().rename(columns={"threshold": "cutoff"})
        return {
            "Area under the curve": self.glance()
            .rename(columns={"auc": "estimate"})
            .drop(columns="std_error"),
            "Best cutoff by Youden's index (optimistic: chosen on these rows)": best[
                ["cutoff", *_AT_CUTOFF]
            ],
        }

    def headings(self) -> Mapping[str, Heading]:
        scores = self.counts.scores
        return measure_headings(_AT_CUTOFF) | {
            "estimate": measure_headings(["auc"])["auc"],
            "cutoff": Heading(
                "Cutoff", COUNTS["cutoff"].meaning, partial(cutoff_text, scores=scores)
            ),
            "n_cases": Heading("With the outcome"),
            "n_controls": Heading("Without"),
        }

    def methods(self) -> list[Step]:
        sentence = "The AUC had DeLong's interval, and the best cutoff was that of Youden's index."
        return [Step(sentence, [DELONG_1988, YOUDEN_1950])]

    def notes(self) -> list[str]:
        return [*super().notes(), *self._doubts()]

    def _doubts(self) -> list[str]:
        notes = []
        if self.auc < 0.5:
            notes.append(
                "The AUC is below 0.5. A higher score is always taken to mean the event: check "
                "event=, and negate the score if low values were expected to predict it."
            )
        if self.variance == 0:
            notes.append(_NO_WIDTH)
        return notes

    def plots(self) -> dict[str, Plot]:
        return {"roc": score_figures.ROC}

    def _delong_limits(self, level: float) -> tuple[float, float]:
        reach = normal_quantile(level) * self.variance**0.5
        return max(self.auc - reach, 0.0), min(self.auc + reach, 1.0)

    def _points(self, chosen: slice | ranks.Counts) -> pd.DataFrame:
        tn, fn = (count[chosen] for count in ranks.negatives(self.counts))
        tp, fp = self.n_cases - fn, self.n_controls - tn
        rates = metrics.table_metrics(tp, fp, fn, tn)
        return pd.DataFrame(
            {
                "threshold": self.thresholds[chosen],
                "sensitivity": rates.pop("sensitivity"),
                "specificity": rates.pop("specificity"),
                **metrics.predictive_values(tp, fp, fn, tn),
                **rates,
                "tp": tp,
                "fp": fp,
                "fn": fn,
                "tn": tn,
            }
        )


def too_few(*curves: RocCurve) -> list[str]:
    """Caution against an interval that rests on a handful of cases or controls."""
    fewest = min(min(curve.n_cases, curve.n_controls) for curve in curves)
    caution = f"With only {fewest} of one outcome, the interval may be too narrow."
    return [caution] if fewest < _FEWEST else []


_NO_WIDTH = (
    "The score is constant or separates the outcomes completely, so the AUC's interval has no "
    "width and understates the uncertainty."
)
