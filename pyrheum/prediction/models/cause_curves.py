"""What a Cox model keeps to give risks: the slopes and baseline hazard of each kind of event."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.r_syntax import r_call, r_matrix, r_value
from pyrheum.prediction import entries
from pyrheum.prediction.model_frame import Rows
from pyrheum.regression.baseline_hazard import BaselineHazard, absolute_risks, cumulative_hazard
from pyrheum.regression.event_times import SAME_TIME


class CauseCurve(NamedTuple):
    """One kind of event."""

    slopes: Floats
    baseline: BaselineHazard

    @classmethod
    def averaged(cls, curves: Sequence[Self], means: Floats) -> Self:
        """Pool the fits to several imputations, at the hazard of a patient with these ``means``."""
        first, slopes = curves[0].baseline, np.mean([each.slopes for each in curves], axis=0)
        shift = first.centre - means @ curves[0].slopes  # It keeps a large offset in range.
        hazards = [
            each.baseline.hazard * np.exp(means @ each.slopes + shift - each.baseline.centre)
            for each in curves
        ]
        if any(not np.array_equal(each.baseline.strata, first.strata) for each in curves):
            hazards = hazards[:1]  # The strata were imputed too, so the curves' steps differ.
        pooled = replace(first, hazard=np.mean(hazards, axis=0), centre=means @ slopes + shift)
        return cls(slopes, pooled)

    def only_at(self, at: float, n_strata: int) -> Self:
        """Keep each stratum's hazard by one time, which shows nobody's own time."""
        strata, centre = np.arange(n_strata), self.baseline.centre
        hazard = cumulative_hazard(self.baseline, np.full(n_strata, centre), np.array([at]), strata)
        return self._replace(
            baseline=BaselineHazard(np.full(n_strata, at), strata, hazard[:, 0], centre)
        )

    def encode(self) -> dict[str, Any]:
        """Return the entries of a model file."""
        own = {key: getattr(self.baseline, key).tolist() for key in ("times", "strata", "hazard")}
        return {"slopes": self.slopes.tolist(), **own, "centre": float(self.baseline.centre)}

    @classmethod
    def decode(cls, stored: dict[str, Any], n_terms: int, n_strata: int) -> Self:
        """Rebuild what ``encode`` returned."""
        strata = entries.whole(stored, "strata", 0, n_strata)
        times, hazard = (entries.numbers(stored, key, len(strata)) for key in ("times", "hazard"))
        rising = (np.diff(times) > 0) & (np.diff(hazard) >= 0)
        in_order = np.where(np.diff(strata) == 0, rising, np.diff(strata) > 0)
        entries.require(in_order.all() and (hazard >= 0).all(), "baseline hazard")
        slopes = entries.numbers(stored, "slopes", n_terms)
        return cls(slopes, BaselineHazard(times, strata, hazard, entries.number(stored, "centre")))


def risks_by(
    at: float, curves: Sequence[CauseCurve], predictors: Sequence[Floats], strata: Rows | None
) -> Floats:
    """Return each row's risk of the first kind of event, before any of the others."""
    baselines, times = [each.baseline for each in curves], np.array([at])
    if len(curves) > 1:
        return absolute_risks(baselines, predictors, times, strata)[0, :, 0]
    return -np.expm1(-cumulative_hazard(baselines[0], predictors[0], times, strata)[:, 0])


def r_risks_by(
    at: float, curves: Sequence[CauseCurve], predictors: Sequence[str], n_strata: int
) -> list[str]:
    """Write ``risks_by`` in R, given the code of each linear predictor."""
    baselines, tables = [each.baseline for each in curves], []
    for stratum in range(n_strata):
        times = np.unique(np.concatenate([b.times[b.strata == stratum] for b in baselines]))
        times, own = times[times <= at * (1 + SAME_TIME)], np.array([stratum])
        hazards = [cumulative_hazard(b, np.array([b.centre]), times, own)[0] for b in baselines]
        tables.append(r_matrix(np.diff(hazards, prepend=0).T))
    centres = r_value([each.centre for each in baselines])
    return [
        "# A linear predictor for each kind of event, the one of interest first.",
        f"lp <- {r_call('cbind', predictors)}",
        f"relative <- exp(pmin(sweep(lp, 2, {centres}), 600))",
        f"# By stratum, each kind's hazard (columns) at each time of an event up to {at:g}.",
        f"steps <- {r_call('list', tables)}",
        "vapply(seq_len(nrow(lp)), function(i) {",
        "  if (anyNA(lp[i, ])) return(NA_real_)",
        f"  own <- steps[[{'stratum[i]' if n_strata > 1 else 1}]]",
        "  total <- drop(own %*% relative[i, ])",
        "  any_event <- exp(total - cumsum(total)) * -expm1(-total)",
        "  sum((any_event * own[, 1] * relative[i, 1] / total)[total > 0])",
        "}, 0)",
    ]
