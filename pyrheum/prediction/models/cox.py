"""Cox's regression (JRSS B 1972;34:187), as ``survival::coxph``, with ``survfit``'s risks.

Each competing event gets a model of the same terms, which serves only the risks.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, FitError, ignoring_warnings
from pyrheum.core.r_syntax import r_refusal, r_value
from pyrheum.prediction import entries
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.models.adapter import Assumption, RJob, TrainingSet
from pyrheum.prediction.models.cause_curves import CauseCurve, r_risks_by, risks_by
from pyrheum.prediction.models.kernel_model import (
    KernelAdapter,
    KernelModel,
    Solved,
    likelihood_facts,
    predictor_of,
    refuse_given,
)
from pyrheum.prediction.models.r_inputs import RInputs
from pyrheum.prediction.models.rubin import Pooling
from pyrheum.prediction.outcomes.outcome import Coded
from pyrheum.prediction.outcomes.time_to_event import CAUSE, TIME, TimeToEvent
from pyrheum.regression.baseline_hazard import baseline_hazard
from pyrheum.regression.cox_fit import cox_regression
from pyrheum.regression.proportional_hazards import check_proportional_hazards
from pyrheum.regression.regression_fit import RegressionFit


class CoxModel(KernelModel):
    """The numbers of a Cox model."""

    curves_: list[CauseCurve]  # The event of interest first.
    means_: Floats  # Of the terms.
    ends_: Floats  # Of follow-up, by stratum; 0 where there was nobody.
    n_events_: int
    horizon_: float | None  # The fit's own.
    whole_: bool  # False if the curves hold only that horizon.
    unsound_: bool  # Whether a competing event's model has no maximum.


class CoxAdapter(KernelAdapter):
    predicts = TimeToEvent
    record = CoxModel
    allows: ClassVar = (*KernelAdapter.allows, "strata")
    routine = "coxph"
    label = "Cox regression"
    ratio = "hazard_ratio"
    assumes = True
    library = "lifelines"
    outcome: TimeToEvent

    def _cox(self, training: TrainingSet, cause: int, clusters: Rows | None) -> RegressionFit:
        times, weights = self.outcome.response(training.y, training.strata, cause), training.weights
        if clusters is None and weights is not None and (weights % 1).any():
            clusters = np.arange(len(weights))  # As in coxph, these are sampling weights.
        return cox_regression(
            training.x, times, weights=weights, offset=training.offset, clusters=clusters
        )

    def solved(self, training: TrainingSet, clusters: Rows | None = None) -> Solved:
        fit, n_events = self._cox(training, 1, clusters), (training.y[:, CAUSE] == 1).sum()
        return Solved.of(fit, null_log_lik=fit.null_log_lik, **likelihood_facts(fit, n_events))

    def keep(self, estimates: Solved, training: TrainingSet) -> None:
        super().keep(estimates, training)
        fit, y = self.estimator, training.y
        strata = np.zeros(len(y), np.intp) if training.strata is None else training.strata
        fit.means_, fit.ends_ = training.x.mean(axis=0), np.zeros(strata.max() + 1)
        np.maximum.at(fit.ends_, strata, y[:, TIME])
        fit.n_events_, fit.horizon_ = int((y[:, CAUSE] == 1).sum()), self.outcome.at
        fit.curves_, fit.whole_, fit.unsound_ = [self._curve(training, 1, fit.coef_)], True, False
        for cause in range(2, len(self.outcome.labels) + 1):
            if (y[:, CAUSE] == cause).any():
                other = self._cox(training, cause, None)
                fit.curves_.append(self._curve(training, cause, other.coefficients))
                fit.unsound_ |= not other.sound

    def _curve(self, training: TrainingSet, cause: int, slopes: Floats) -> CauseCurve:
        found = baseline_hazard(
            self.outcome.response(training.y, training.strata, cause),
            predictor_of(training.x, slopes, training.offset),
            weights=training.weights,
            ties="efron" if self.has_tests else "breslow",  # Breslow's are glmnet's.
        )
        return CauseCurve(slopes, found)

    def with_slopes(self, slopes: Floats, training: TrainingSet) -> Self:
        self._refuse_competing()
        return super().with_slopes(slopes, training)

    def _refuse_competing(self) -> None:
        if len(self.outcome.labels) > 1:
            raise DataError(
                "This needs one linear predictor, and with competing events a risk has several. "
                'Use the model "cox" as it is, or take any event as the outcome.'
            )

    def pool(self, fits: list[Self], n_clusters: int | None) -> Pooling:
        fit, parts = self.estimator, [each.estimator.curves_ for each in fits]
        fit.curves_ = [CauseCurve.averaged(own, fit.means_) for own in zip(*parts, strict=True)]
        return super().pool(fits, n_clusters)

    @property
    def residual_df(self) -> int:
        return int(super().residual_df - self.estimator.n_rows_ + self.estimator.n_events_)

    # Predicting

    def predict(self, x: Any, offset: Floats | None = None, strata: Rows | None = None) -> Floats:
        predictors = [predictor_of(x, each.slopes, offset) for each in self.estimator.curves_]
        return self._predictions(predictors, strata)

    def from_predictor(self, predictor: Floats, strata: Rows | None = None) -> Floats:
        if self.outcome.at is not None:
            self._refuse_competing()
        return self._predictions([predictor], strata)

    def _predictions(self, predictors: list[Floats], strata: Rows | None) -> Floats:
        fit = self.estimator
        strata = np.zeros(len(predictors[0]), np.intp) if strata is None else strata
        columns = [predictors[0] - fit.means_ @ fit.coef_, strata]
        if (at := self.outcome.at) is not None:
            self._require_follow_up(at, strata)
            columns.append(risks_by(at, fit.curves_, predictors, strata))
        return np.column_stack(columns)

    def _require_kept(self, at: float) -> None:
        fit = self.estimator
        if not fit.whole_ and at != fit.horizon_:
            raise DataError(
                f"This model's file holds only the risk by {fit.horizon_:g}. For other horizons, "
                "fit it without at=."
            )

    def _require_follow_up(self, at: float, strata: Rows) -> None:
        fit = self.estimator
        self._require_kept(at)
        end = np.append(fit.ends_, 0)[np.minimum(strata, len(fit.ends_))].min(initial=np.inf)
        if not end:
            raise DataError("No training row is in the stratum of some rows. Merge rare strata.")
        if at > end:
            whose = "a stratum's" if len(fit.ends_) > 1 else "the training rows'"
            raise DataError(
                f"The horizon {at:g} is beyond {whose} follow-up, which ends at {end:g}. Choose "
                "an earlier at=."
            )

    def _written_horizon(self, call: str) -> float:
        if (at := self.outcome.at) is None:
            raise DataError(f"A risk needs a horizon. Give at= to rh.fit, or to {call}.")
        self._require_kept(at)
        return at

    def r_lines(self, inputs: RInputs) -> list[str]:
        fit, at = self.estimator, self._written_horizon("to_r()")
        lines = []
        if len(fit.ends_) > 1:
            followed = r_value(np.flatnonzero(fit.ends_ >= at) + 1)
            message = f"Some row is in a stratum that was not followed up to {at:g}."
            lines.append(r_refusal(f"!is.na(stratum) & !stratum %in% {followed}", message))
        if len(self.outcome.labels) == 1:
            return [*lines, *super().r_lines(inputs)]
        predictors = [inputs.checked(each.slopes) for each in fit.curves_]
        return [*lines, *r_risks_by(at, fit.curves_, predictors, len(fit.ends_))]

    def r_disclosures(self) -> list[str]:
        return super().r_disclosures() if len(self.estimator.curves_) > 1 else []

    def r_prediction(self) -> list[str]:
        self._refuse_competing()
        fit, at = self.estimator, self._written_horizon("equation()")
        baseline = fit.curves_[0].only_at(at, len(fit.ends_)).baseline
        hazard = np.where(fit.ends_ >= at, baseline.hazard, np.nan)
        written = r_value(hazard[0]) if len(hazard) == 1 else f"{r_value(hazard)}[stratum]"
        centred = f"lp {'+' if baseline.centre < 0 else '-'} {r_value(abs(baseline.centre))}"
        return [
            f"hazard <- {written}  # Cumulative, by {at:g}",
            f"1 - exp(-hazard * exp({centred}))",
        ]

    # Inference and reporting

    def assumption(self, training: TrainingSet, terms: Sequence[Sequence[int]]) -> Assumption:
        self.require_plain()
        found = check_proportional_hazards(
            training.x,
            self.outcome.response(training.y, training.strata),
            self._cox(training, 1, None),
            terms=terms,
            weights=training.weights,
            offset=training.offset,
            clusters=training.patients,
        )
        test = "Schoenfeld residuals"
        return Assumption("proportional hazards", test, found.tests, found.times, found.effects)

    def _handed_over(self, training: TrainingSet, **options: Any) -> Any:
        from lifelines import CoxPHFitter

        self.require_plain()
        refuse_given("lifelines", offset=training.offset)
        times, kept = self.outcome.response(training.y), ~self.estimator.estimates_.aliased
        if not kept.any():
            raise FitError("lifelines needs at least one predictor.")
        table = pd.DataFrame(training.x, columns=training.terms).loc[:, kept]
        start = self.estimator.coef_[kept] * table.std().to_numpy()  # It standardises the terms.
        roles: dict[str, Any] = {
            "duration_col": times.time,
            "event_col": times.event,
            "entry_col": times.entry,
        }
        roles |= {"strata": training.strata, "weights_col": training.weights}
        names = {role: f"({role})" for role, values in roles.items() if values is not None}
        table = table.assign(**{name: roles[role] for role, name in names.items()})
        with ignoring_warnings(""):  # Its guesses at non-convergence: the fit starts at the summit.
            return CoxPHFitter().fit(table, initial_point=start, **names | options)

    def cautions(self) -> list[str]:
        caution = (
            "A competing event's model has no maximum, so some of its risks are 0 or 1. Merge "
            "rare levels or rare kinds of event."
        )
        return [*super().cautions(), caution] if self.estimator.unsound_ else super().cautions()

    # R, and model files

    def r_job(self, terms: list[str], y: Coded) -> RJob:
        return super().r_job(terms, y)._replace(settings={"at": self.outcome.at})

    @staticmethod
    def _one_horizon(estimator: Any) -> bool:
        """Say whether one hazard for each stratum gives the risks that the fit was made for."""
        return estimator.horizon_ is not None and len(estimator.curves_) == 1

    @classmethod
    def disclosures(cls, estimator: Any) -> list[str]:
        if cls._one_horizon(estimator):
            return []
        remedy = "; fit it with at= to keep one horizon" if len(estimator.curves_) == 1 else ""
        return [f"Each step of its baseline hazard gives one patient's time and risk{remedy}."]

    @classmethod
    def encode(cls, estimator: Any) -> dict[str, Any]:
        curves, ends, at = estimator.curves_, estimator.ends_, estimator.horizon_
        if cut := cls._one_horizon(estimator):
            curves, ends = [curves[0].only_at(at, len(ends))], np.minimum(ends, at)
        return super().encode(estimator) | {
            "curves": [each.encode() for each in curves],
            "means": estimator.means_.tolist(),
            "ends": ends.tolist(),
            "n_events": estimator.n_events_,
            "horizon": at,
            "whole": not cut,
            "unsound": bool(estimator.unsound_),
        }

    @classmethod
    def decode(cls, stored: dict[str, Any]) -> Any:
        fit = super().decode(stored)
        p, n_strata = fit.n_features_in_, len(stored["ends"])
        fit.curves_ = [CauseCurve.decode(each, p, n_strata) for each in stored["curves"]]
        entries.require(np.allclose(fit.curves_[0].slopes, fit.coef_), "slopes")
        fit.means_ = entries.numbers(stored, "means", p)
        fit.ends_ = entries.numbers(stored, "ends", n_strata)
        fit.n_events_ = entries.count(stored, "n_events", least=1)
        fit.whole_, fit.unsound_ = entries.flag(stored, "whole"), entries.flag(stored, "unsound")
        open_ended = fit.whole_ and stored["horizon"] is None
        fit.horizon_ = None if open_ended else entries.number(stored, "horizon", least=0)
        return fit


ADAPTER = CoxAdapter
