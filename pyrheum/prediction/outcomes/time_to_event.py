"""Time to an event, such as stopping a drug: the outcome ``Surv(time, status)``.

A row is coded as its entry, time and cause, where cause 0 is censoring, 1 the event and the rest
compete with it. A prediction is the linear predictor, the stratum and, given a horizon, the risk.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.errors import DataError, quoted
from pyrheum.data.follow_up import Endings, FollowUp
from pyrheum.prediction import entries
from pyrheum.prediction.outcomes.metric import Metric
from pyrheum.prediction.outcomes.outcome import Outcome, Paired
from pyrheum.regression.cox_fit import cox_regression
from pyrheum.regression.event_times import EventTimes, PartialLikelihood
from pyrheum.stats.concordance import Pairs
from pyrheum.stats.horizon import Horizon, require_within_follow_up
from pyrheum.stats.measured import Measured
from pyrheum.stats.patients_needed import size_note
from pyrheum.stats.risk_measures import risk_measure
from pyrheum.stats.risk_sets import RiskSets

ENTRY, TIME, CAUSE = range(3)
PREDICTOR, STRATUM, RISK = range(3)
# A fold that ends before the horizon has no Brier score, and leaving it out would flatter the mean.
_BY_FOLD, _POOLED = ("auc",), ("brier", "intercept", "observed_to_expected", "scaled_brier")
_UNDEFINED = Measured(np.nan, np.nan)


@dataclass(frozen=True, kw_only=True)
class TimeToEvent(Outcome):
    """The ``labels`` are the kinds of event, the one of interest first."""

    kind = "a time to an event"
    family = "cox"
    usual_model = "cox"
    censored: tuple[Hashable, ...]
    last: float  # The end of follow-up.
    late: bool  # Whether any row enters after time 0.
    at: float | None = None  # The horizon.

    @classmethod
    def suits(cls, column: pd.Series) -> bool:
        return False  # It takes Surv().

    @classmethod
    def learn(cls, column: tuple[str, FollowUp], event: Hashable | None) -> tuple[Self, Floats]:
        name, follow_up = column
        y, endings = _coded(follow_up), follow_up.endings
        if not (follow_up.cause == 1).any():
            raise DataError(
                f"{name} has no events: no row used has the status {quoted(endings.events[:1])}."
            )
        last, late = float(y[:, TIME].max()), bool(y[:, ENTRY].any())
        return cls(name, endings.events, censored=endings.censored, last=last, late=late), y

    def coded(self, column: FollowUp) -> Floats:
        return _coded(column)

    @property
    def endings(self) -> Endings:
        """What each status means."""
        return Endings(self.labels, self.censored)

    def at_horizon(self, at: float | None) -> Self:
        if at is None:
            return self
        if isinstance(at, bool) or not isinstance(at, Real):
            raise DataError(f"at must be one time, in the units of {self.name}, not {at!r}.")
        require_within_follow_up(np.array([self.last]), at)
        return replace(self, at=float(at))

    def response(self, y: Floats, strata: Any = None, cause: int = 1) -> EventTimes:
        """Return the times to one cause, as the kernels take them."""
        entry = y[:, ENTRY].copy() if y[:, ENTRY].any() else None
        strata = None if strata is None or not strata.any() else strata.astype(np.intp)
        return EventTimes(y[:, TIME].copy(), y[:, CAUSE] == cause, entry, strata)

    # Measures

    @property
    def judges_risks(self) -> bool:
        """Weights for censoring take everyone to be followed from time 0."""
        return self.at is not None and not self.late

    @property
    def metrics(self) -> tuple[Metric, ...]:
        names = _BY_FOLD if self.judges_risks else ()
        of_risks = (self.named_metric(name, partial(self._of_risks, name)) for name in names)
        return self.named_metric("c", self._c), *of_risks

    @property
    def pooled_metrics(self) -> tuple[Metric, ...]:
        return tuple(map(self.named_metric, ["slope", *(_POOLED if self.judges_risks else ())]))

    @property
    def deviance(self) -> Metric:
        return Metric("deviance", "deviance", self._deviance, False, (0.0, np.inf))

    def _pairs(self, y: Floats, predictions: Floats) -> Pairs:
        times = self.response(y, predictions[:, STRATUM])
        return Pairs(times.time, times.event, entry=times.entry, strata=times.strata)

    def _c(self, y: Floats, found: Floats, cutoff: Any, weights: Floats | None = None) -> float:
        return self._pairs(y, found).c(found[:, PREDICTOR].copy(), weights)

    def _deviance(
        self, y: Floats, found: Floats, cutoff: Any, weights: Floats | None = None
    ) -> float:
        if not self.varies(y):
            return np.nan
        weights = np.ones(len(y)) if weights is None else weights
        times = self.response(y, found[:, STRATUM])
        log_lik = PartialLikelihood(times, weights[None], "breslow").at(found[None, :, PREDICTOR])
        return float(-2 * log_lik[0][0] / weights.sum())

    def _horizon(
        self, y: Floats, weights: Floats | None, patients: Integers | None = None
    ) -> Horizon | None:
        """Return who had the event by the horizon, if these rows can tell."""
        if self.at is None or y[:, ENTRY].any() or y[:, TIME].max() < self.at:
            return None
        time, cause = y[:, TIME].copy(), y[:, CAUSE].astype(np.int64)
        return Horizon(time, cause, self.at, weights=weights, patients=patients)

    def _of_risks(
        self, name: str, y: Floats, found: Floats, cutoff: Any, weights: Floats | None = None
    ) -> float:
        if (known := self._horizon(y, weights)) is None:
            return np.nan
        return risk_measure(name, known.events, found[:, RISK].copy(), known.weights)

    def measures(
        self,
        y: Floats,
        predictions: Floats,
        weights: Floats | None = None,
        patients: Integers | None = None,
    ) -> dict[str, Measured]:
        found = {"c": _UNDEFINED, "slope": _UNDEFINED}
        if self.varies(y):
            predictor = predictions[:, PREDICTOR].copy()
            found["c"] = self._pairs(y, predictions).measured(predictor, weights, patients)
            times = self.response(y, predictions[:, STRATUM])
            line = cox_regression(predictor[:, None], times, weights=weights, clusters=patients)
            if line.sound and not line.aliased[0]:
                found["slope"] = Measured(float(line.coefficients[0]), float(line.std_errors[0]))
        if self.judges_risks:
            known = self._horizon(y, weights, patients)
            of_risks = known.measures(predictions[:, RISK].copy()) if known else {}
            found |= {name: of_risks.get(name, _UNDEFINED) for name in (*_BY_FOLD, *_POOLED)}
        return found

    def against_chance(self, y: Floats, predictions: Floats) -> tuple[Floats, Floats]:
        """Return the log-rank scores within each stratum, and the linear predictor."""
        excess, strata = np.zeros(len(y)), predictions[:, STRATUM]
        for rows in (strata == each for each in np.unique(strata)):
            if self.varies(y[rows]):
                events, expected, *_ = self.covariates(y[rows]).T
                excess[rows] = events - expected
        return excess, predictions[:, PREDICTOR]

    def paired(
        self, y: Floats, predictions: Floats, weights: Floats | None = None
    ) -> dict[str, Paired]:
        if (known := self._horizon(y, weights)) is None:
            return {}
        return {"": Paired(known.events, predictions[:, RISK].copy(), known.weights)}

    # Words and tables

    @property
    def settings(self) -> dict[str, Any]:
        plain = len(self.labels) == len(self.censored) == 1
        return {"event": self.labels[0] if plain else list(self.labels), "at": self.at}

    @property
    def prediction_shape(self) -> tuple[int, ...]:
        return (2 if self.at is None else 3,)

    def main(self, predictions: Floats) -> Floats:
        return predictions[..., PREDICTOR if self.at is None else RISK]

    @property
    def main_title(self) -> str:
        return "log hazard ratio" if self.at is None else f"risk by {self.at:g}"

    @property
    def main_column(self) -> str:
        return "predicted" if self.at is None else "probability"

    def probabilities(self, predictions: Floats) -> dict[Hashable, Floats]:
        if self.at is None:
            raise DataError(f"A risk needs a horizon. Give at=, a time of up to {self.last:g}.")
        return {"probability": predictions[:, RISK]}

    def covariates(self, y: Floats) -> Floats:
        """Each cause and its cumulative hazard (White and Royston, Stat Med 2009;28:1982)."""
        columns = []
        for cause in range(1, len(self.labels) + 1):
            times = self.response(y, cause=cause)
            sets = RiskSets(times.time, times.event.astype(np.int64), entry=times.entry)
            so_far = np.append(0, sets.hazard.cumsum())
            before, until = so_far[sets.times.searchsorted(y[:, [ENTRY, TIME]].T, "right")]
            columns += [times.event, until - before]
        return np.column_stack(columns)

    def patients_note(self, y: Floats, parameters: int) -> str | None:
        return size_note(len(y), parameters, events=self.counts(y)["n_events"])

    def observed(self, y: Floats, index: pd.Index) -> Any:
        statuses = np.array([(self.censored or ("censored",))[0], *self.labels], dtype=object)
        table = {"time": y[:, TIME], "status": statuses[self.strata(y)]}
        table = {"entry": y[:, ENTRY], **table} if self.late else table
        return pd.DataFrame(table, index).infer_objects()

    def observed_columns(self, y: Floats) -> dict[str, Any]:
        return dict(self.observed(y, pd.RangeIndex(len(y))).items())

    def prediction_columns(self, predictions: Floats, cutoffs: Any) -> dict[str, Any]:
        risk = {} if self.at is None else {"probability": predictions[:, RISK]}
        return risk | {"predicted": predictions[:, PREDICTOR]}

    def strata(self, y: Floats) -> NDArray[np.intp]:
        return y[:, CAUSE].astype(np.intp)

    def varies(self, y: Floats) -> bool:
        return bool((y[:, CAUSE] == 1).any())

    @property
    def lack(self) -> str:
        return "no events"

    def counts(self, y: Floats) -> dict[str, int]:
        counts = {"n_events": int((y[:, CAUSE] == 1).sum())}
        competing = {"n_competing": int((y[:, CAUSE] > 1).sum())}
        return counts | competing if len(self.labels) > 1 else counts

    def size(self, n: int, counts: dict[str, int]) -> str:
        competing = f" and {counts['n_competing']:,} competing" if "n_competing" in counts else ""
        return f"{counts['n_events']:,} events{competing} in {n:,} rows"

    def for_r(self, y: Floats) -> pd.DataFrame:
        return pd.DataFrame(y, columns=["entry", "time", "cause"])

    def encode(self) -> dict[str, Any]:
        own = {"censored": self.censored, "last": self.last, "late": self.late, "at": self.at}
        return super().encode() | own

    @classmethod
    def decode(cls, stored: dict[str, Any]) -> Self:
        last = entries.number(stored, "last", least=0)
        return cls(
            str(stored["name"]),
            tuple(entries.labels(stored, "labels")),
            censored=tuple(entries.labels(stored, "censored", 0)),
            last=last,
            late=entries.flag(stored, "late"),
            at=None if stored["at"] is None else entries.number(stored, "at", 0, last),
        )


def _coded(follow_up: FollowUp) -> Floats:
    entry = np.zeros(len(follow_up.time)) if follow_up.entry is None else follow_up.entry
    return np.column_stack([entry, follow_up.time, follow_up.cause])
