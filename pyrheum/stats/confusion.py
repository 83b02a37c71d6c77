"""The confusion table and its measures, with intervals."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.arguments import one_of, proportion
from pyrheum.core.errors import DataError, quoted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, percent
from pyrheum.core.prose import interval_name
from pyrheum.core.references import WILSON_1927
from pyrheum.core.result import Result
from pyrheum.data.levels import distinct_values, plain_level, positions_among
from pyrheum.data.numbers import at_least
from pyrheum.regression.wald import normal_quantile
from pyrheum.stats import intervals, metrics, ranks, score_figures
from pyrheum.stats.measure_words import (
    CUTOFF_WORDS,
    measure_headings,
    measure_name,
    measure_rows,
    places_for,
)
from pyrheum.stats.metrics import ratio
from pyrheum.stats.scored_rows import EventWords, ScoredRows, as_scores, name_of, scored_rows

_NEAR_END = 0.02  # Closer than this to 0 or 1, a whole percentage says too little.
_INTERVALS = {"wilson": intervals.wilson, "exact": intervals.clopper_pearson}


def confusion(
    observed: Any,
    predicted: Any,
    *,
    cutoff: float | str | None = None,
    event: Hashable | None = None,
    prevalence: float | None = None,
    method: Literal["wilson", "exact"] = "wilson",
    level: float = 0.95,
) -> "Confusion":
    """Cross predictions with outcomes: sensitivity, specificity, accuracy, F1, MCC, PPV and NPV.

    The estimates are those of ``pROC::coords``.

    Parameters
    ----------
    observed : Series or array
        The outcome, with two labels.
    predicted : Series or array
        The predicted labels or, with ``cutoff``, scores. Two Series are matched by index.
    cutoff : float, "youden" or "topleft", optional
        A score at or above it is positive. A rule picks it from these same rows, which flatters.
    event : label, optional
        The outcome that is predicted. Not needed for 0/1, False/True or no/yes.
    prevalence : float, optional
        Also give the PPV and NPV where this share of patients has the event.
    method : {"wilson", "exact"}
        The interval of a proportion: ``prop.test(correct = FALSE)`` or ``binom.test``.
    level : float
        The confidence level.

    References
    ----------
    Wilson (1927), J Am Stat Assoc 22:209. Mercaldo, Lau and Zhou (2007), Stat Med 26:2170.

    Examples
    --------
    >>> table = rh.confusion([0, 0, 0, 1, 1], [0.1, 0.2, 0.7, 0.5, 0.9], cutoff=0.5)
    >>> table.tp, table.fp, table.fn, table.tn, table.accuracy
    (2, 1, 0, 2, 0.8)
    """
    one_of("method", method, _INTERVALS)
    settings: dict[str, Any] = {
        "prevalence": None if prevalence is None else proportion("prevalence", prevalence),
        "method": method,
        "level": proportion("level", level),
        "cutoff": cutoff,
    }
    name = name_of(predicted, "predicted")
    rows = scored_rows(observed, {name: predicted}, event)
    threshold = None
    if cutoff is None:
        positive = _called_positive(rows, name)
    else:
        scores = as_scores(rows.columns[name], name)
        threshold = _threshold(cutoff, rows.events, scores)
        positive = at_least(scores, threshold)
    tp, fp, fn, tn = metrics.confusion_counts(rows.events, positive)
    return Confusion(
        tp=tp,
        fp=fp,
        fn=fn,
        tn=tn,
        cutoff=threshold,
        labels=rows.labels,
        settings={**settings, "event": rows.labels[1]},
        left_out=rows.left_out,
        codebook=rows.codebook,
        words=rows.words,
    )


def _threshold(cutoff: object, events: ranks.Events, scores: ranks.Floats) -> float:
    if isinstance(cutoff, str):
        return metrics.best_cutoff(events, scores, cutoff)
    if not isinstance(cutoff, Real) or np.isnan(float(cutoff)):
        given = repr(cutoff) if np.isscalar(cutoff) else f"a {type(cutoff).__name__}"
        raise DataError(f"cutoff must be one number, 'youden' or 'topleft', not {given}.")
    return float(cutoff)


def _called_positive(rows: ScoredRows, name: Hashable) -> ranks.Events:
    predicted = rows.columns[name]
    codes, found = distinct_values(predicted)
    places = positions_among(found, [plain_level(label) for label in rows.labels])
    strange = [label for label, place in zip(found, places, strict=True) if place < 0]
    if not strange:
        return np.equal(places, 1)[codes]
    if predicted.dtype.kind == "b" and not {0, 1} & set(rows.labels):
        return predicted.to_numpy(dtype=bool)
    raise DataError(
        f"{name!r} has {quoted(strange, most=3)}, but the outcome's labels are "
        f"{quoted(rows.labels)}. Use those labels or, if these are scores, give cutoff=."
    )


def _estimate(name: str) -> Any:
    return property(lambda self: self._estimates()[name], doc=f"The estimate of {name}.")


@dataclass(kw_only=True, repr=False, eq=False)
class Confusion(Result):
    """A confusion table. ``tidy()`` has each measure with its interval.

    Attributes
    ----------
    tp, fp, fn, tn : int
        True positives, false positives, false negatives and true negatives.
    cutoff : float or None
        The cutoff, if scores were given.
    labels : tuple
        The outcome's labels, the event second.
    """

    tp: int
    fp: int
    fn: int
    tn: int
    cutoff: float | None
    labels: tuple[Hashable, Hashable]
    words: EventWords

    sensitivity = _estimate("sensitivity")
    specificity = _estimate("specificity")
    accuracy = _estimate("accuracy")
    f1 = _estimate("f1")
    mcc = _estimate("mcc")
    ppv = _estimate("ppv")
    npv = _estimate("npv")

    @property
    def table(self) -> pd.DataFrame:
        """The counts: predicted down, observed across, the event first."""
        labels = list(self.labels[::-1])
        return pd.DataFrame(
            [[self.tp, self.fp], [self.fn, self.tn]],
            index=pd.Index(labels, name="predicted"),
            columns=pd.Index(labels, name="observed"),
        )

    def tidy(self) -> pd.DataFrame:
        """Return a row per measure: metric, estimate, conf_low, conf_high."""
        limits = self._limits()
        rows = [
            (name, value, *map(float, limits[name])) for name, value in self._estimates().items()
        ]
        return pd.DataFrame(rows, columns=["metric", "estimate", "conf_low", "conf_high"])

    def glance(self) -> pd.DataFrame:
        """Return the cutoff, the counts and the estimates in one row."""
        counts = {"tp": self.tp, "fp": self.fp, "fn": self.fn, "tn": self.tn}
        return pd.DataFrame([{"cutoff": self.cutoff, **counts, **self._estimates()}])

    def headline(self) -> str:
        at = "" if self.cutoff is None else f", at scores of {self.cutoff:g} or more"
        return f"Confusion table for {self.words.name}{at}"

    def answer(self) -> Answer:
        limits, estimates = self._limits(), self._estimates()
        interval, stated = interval_name(self.settings["level"]), self.settings["prevalence"]
        details = []
        for name in "sensitivity", "specificity", "ppv", "npv":
            opening, key = "The", name
            if stated is not None and name in ("ppv", "npv"):
                opening, key = f"At a prevalence of {100 * stated:g}%, the", f"{name}_at_prevalence"
            if not np.isnan(share := estimates[key]):
                nearest = min(share, 1 - share)
                written = percent(places_for(nearest, 1) if 0 < nearest < _NEAR_END else 0)
                details.append(
                    f"{opening} {measure_name(name)} is {written(share)} ({interval} "
                    f"{' to '.join(map(written, limits[key]))})."
                )
        return Answer(
            f'It finds {self.tp:,} of the {self.tp + self.fn:,} with "{self.words.name}", and '
            f"clears {self.tn:,} of the {self.tn + self.fp:,} without.",
            self._optimistic,
            details,
        )

    def counts(self) -> pd.DataFrame:
        """Return ``table`` in the user's labels.

        :meta private:
        """
        _, other, event = self.words
        observed = {
            f"Observed: {event}": [self.tp, self.fn],
            f"Observed: {other}": [self.fp, self.tn],
        }
        return pd.DataFrame({"Predicted": [event, other], **observed})

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "Patients by prediction and outcome": self.counts(),
            "Measures": measure_rows(self.tidy()),
        }

    def headings(self) -> Mapping[str, Heading]:
        return measure_headings(self._estimates())

    def methods(self) -> list[Step]:
        steps, rule = [], self.settings["cutoff"]
        if self.cutoff is not None:
            chosen = (
                f", chosen in the same rows by {CUTOFF_WORDS[rule]}," if self._optimistic else ""
            )
            steps = [Step(f"A score of {self.cutoff:g} or more{chosen} counted as positive.")]
        if (stated := self.settings["prevalence"]) is not None:
            sentence = f"Predictive values were also found for a prevalence of {stated:g}"
            steps.append(Step(f"{sentence}, with intervals on the logit scale."))
        if self.settings["method"] == "wilson":
            return [*steps, Step("Proportions had Wilson's intervals.", [WILSON_1927])]
        return [*steps, Step("Proportions had exact binomial intervals.")]

    @property
    def _optimistic(self) -> list[str]:
        caution = "The cutoff was chosen on these same rows, so the measures are optimistic."
        return [caution] if isinstance(self.settings["cutoff"], str) else []

    def notes(self) -> list[str]:
        notes = [*super().notes(), *self._optimistic]
        if not (self.tp + self.fp and self.tn + self.fn):
            notes.append(
                "Every row has the same prediction: MCC is 0, and PPV or NPV is undefined."
            )
        if self.settings["prevalence"] is not None:
            notes.append(f"The stated prevalence is {self.settings['prevalence']:g}.")
        return notes

    def plots(self) -> dict[str, Plot]:
        caption = "Predicted against observed outcomes, with the share of each observed outcome."
        return {"table": Plot(score_figures.confusion_table, caption, (3.6, 3.2))}

    def _proportions(self) -> dict[str, tuple[int, int]]:
        tp, fp, fn, tn = self.tp, self.fp, self.fn, self.tn
        return {
            "sensitivity": (tp, tp + fn),
            "specificity": (tn, tn + fp),
            "accuracy": (tp + tn, tp + fp + fn + tn),
            "ppv": (tp, tp + fp),
            "npv": (tn, tn + fn),
        }

    def _estimates(self) -> dict[str, float]:
        estimates = {name: ratio(*counts) for name, counts in self._proportions().items()}
        estimates |= metrics.table_metrics(self.tp, self.fp, self.fn, self.tn)
        if (prevalence := self.settings["prevalence"]) is not None:
            tp, fn = (prevalence * n / (self.tp + self.fn) for n in (self.tp, self.fn))
            tn, fp = ((1 - prevalence) * n / (self.tn + self.fp) for n in (self.tn, self.fp))
            estimates["ppv_at_prevalence"] = ratio(tp, tp + fp)
            estimates["npv_at_prevalence"] = ratio(tn, tn + fn)
        return estimates

    def _limits(self) -> dict[str, tuple[float, float]]:
        interval, level = _INTERVALS[self.settings["method"]], self.settings["level"]
        limits = {name: interval(*counts, level) for name, counts in self._proportions().items()}
        # F1 is 2J / (1 + J), where J is a proportion: the hits among all but true negatives.
        low, high = interval(self.tp, self.tp + self.fp + self.fn, level)
        limits["f1"] = (2 * low / (1 + low), 2 * high / (1 + high))

        z = normal_quantile(level)
        cells = np.array([self.tp, self.fp, self.fn, self.tn], dtype=float)
        if not cells.all():  # The delta method finds no variance in an empty cell.
            cells += z**2 / 4
        approximate = {"mcc": _mcc_limits(cells, z)}
        if (prevalence := self.settings["prevalence"]) is not None:
            approximate["ppv_at_prevalence"] = _ppv_limits(cells, prevalence, z)
            approximate["npv_at_prevalence"] = _ppv_limits(cells[::-1], 1 - prevalence, z)
        estimates = self._estimates()
        for name, (low, high) in approximate.items():
            limits[name] = (np.minimum(low, estimates[name]), np.maximum(high, estimates[name]))
        return limits


def _mcc_limits(cells: ranks.Floats, z: float) -> tuple[float, float]:
    """Apply the delta method to the four multinomial counts, on Fisher's scale."""
    tp, fp, fn, tn = cells
    mcc = metrics.table_metrics(tp, fp, fn, tn)["mcc"]
    called, seen = np.repeat([tp + fp, fn + tn], 2), np.tile([tp + fn, fp + tn], 2)
    spread = (called.prod() * seen.prod()) ** 0.25
    gradient = np.array([tn, -fn, -fp, tp]) / spread - mcc / 2 * (1 / called + 1 / seen)
    reach = z * np.sqrt(cells @ gradient**2) / (1 - mcc**2)
    return np.tanh(np.arctanh(mcc) - reach), np.tanh(np.arctanh(mcc) + reach)


def _ppv_limits(cells: ranks.Floats, prevalence: float, z: float) -> tuple[float, float]:
    """Return Mercaldo's logit interval."""
    tp, fp, fn, tn = cells
    odds = prevalence / (1 - prevalence) * (tp / (tp + fn)) / (fp / (fp + tn))
    factor = np.exp(z * np.sqrt(1 / tp - 1 / (tp + fn) + 1 / fp - 1 / (fp + tn)))
    return odds / (odds + factor), odds / (odds + 1 / factor)
